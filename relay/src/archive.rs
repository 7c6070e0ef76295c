//! Stored matches and desync reports over HTTP. Those of a room with a password do not exist for whoever lacks it.

use std::{io, time::UNIX_EPOCH};

use hyper::{Request, body::Incoming};
use percent_encoding::percent_decode_str;
use phalanx_netcode::{GameId, MatchId, ReportName, Stored, file::Timeline};
use serde_json::{Value, json};

use crate::{Store, StoredMatch};

/// The most matches in a list, so that it stays a small page however long the relay has run.
const MAX_LISTED: usize = 200;

/// A header and not a part of the address, which proxies and browsers would log.
const PASSWORD_HEADER: &str = "phalanx-password";

/// What a request says of the matches that it wants.
pub(crate) struct Asker {
    room: Option<String>,
    password: Option<String>,
}

impl Asker {
    pub fn new(request: &Request<Incoming>) -> Self {
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let mut query = request.uri().query().unwrap_or_default().split('&');
        let room = query.find_map(|pair| pair.strip_prefix("room=")).map(|room| decode(&room.replace('+', " ")));
        let password = request.headers().get(PASSWORD_HEADER).and_then(|value| value.to_str().ok()).map(decode);
        Self { room, password }
    }

    /// Whether it may have the files of a match. It may block.
    pub fn may_read(&self, store: &dyn Store, stored: &StoredMatch) -> io::Result<bool> {
        Ok(match &self.password {
            _ if !stored.locked => true,
            Some(password) => store.secrets(stored.id)?.is_some_and(|secrets| Stored::unlocks(&secrets, password)),
            None => false,
        })
    }

    /// Whether a list may show it a match. A password counts only with its room's name, so that one request cannot
    /// try it on every room. It may block.
    pub fn may_see(&self, store: &dyn Store, stored: &StoredMatch) -> io::Result<bool> {
        Ok(self.room.as_ref().map_or(!stored.locked, |room| *room == stored.room) && self.may_read(store, stored)?)
    }
}

/// The matches that were played last, newest first.
pub(crate) fn list(store: &dyn Store, asker: &Asker) -> io::Result<Value> {
    let mut rows = Vec::new();
    for stored in store.matches()? {
        if rows.len() == MAX_LISTED {
            break;
        }
        if asker.may_see(store, &stored)?
            && let Some(summary) = store.summary(stored.id)?
        {
            let StoredMatch { id, room, game, seats, locked, .. } = &stored;
            let played = summary.played.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
            rows.push(json!({ "id": id.to_string(), "room": room, "game": game.name, "version": game.version,
                "module": game.module.to_string(), "packs": packs(game), "seats": seats, "players": summary.players,
                "bytes": summary.bytes, "played": played, "locked": locked }));
        }
    }
    Ok(rows.into())
}

/// A match's journal as it is now.
pub(crate) fn file(store: &dyn Store, asker: &Asker, id: MatchId) -> io::Result<Option<Vec<u8>>> {
    match store.find_by_id(id) {
        Some(stored) if asker.may_read(store, &stored)? => store.copy(id),
        _ => Ok(None),
    }
}

/// The names of the newest reports.
pub(crate) fn reports(store: &dyn Store, asker: &Asker) -> io::Result<Value> {
    let mut names = Vec::new();
    for name in store.reports()? {
        if let Some(stored) = store.find_by_id(name.id).filter(|_| names.len() < MAX_LISTED)
            && asker.may_see(store, &stored)?
        {
            names.push(name.to_string());
        }
    }
    Ok(names.into())
}

/// A report's file. A client that has just been told its name may ask before it is written.
pub(crate) fn report(store: &dyn Store, asker: &Asker, name: &ReportName) -> io::Result<Option<Vec<u8>>> {
    match store.find_by_id(name.id) {
        Some(stored) if asker.may_read(store, &stored)? => {
            store.report(name)?.map_or_else(|| keep_report(store, name), |file| Ok(Some(file)))
        }
        _ => Ok(None),
    }
}

/// Cuts a report's file from its journal, if that holds it, and keeps it.
pub(crate) fn keep_report(store: &dyn Store, name: &ReportName) -> io::Result<Option<Vec<u8>>> {
    let Some(journal) = store.copy(name.id)? else { return Ok(None) };
    let file =
        Timeline::salvage(journal).and_then(|(journal, _)| journal.report_file(name)).map_err(io::Error::other)?;
    file.map(|file| store.keep_report(name, &file).map(|()| file)).transpose()
}

pub(crate) fn packs(game: &GameId) -> Value {
    game.packs.iter().map(|pack| json!({ "name": pack.name, "digest": pack.digest.to_string() })).collect()
}
