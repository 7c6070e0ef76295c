//! Stored matches and desync reports. Those of a private room do not exist for whoever lacks its secret, and those of a
//! thin-only match for anybody until it is over. All of this may block.

use std::time::UNIX_EPOCH;

use hyper::StatusCode;
use phalanx_netcode::{MatchId, ReportName};
use serde_json::json;

use super::{
    asker::Asker,
    listing::packs,
    reply::{self, BINARY, NO_STORE, Problem, Reply},
};
use crate::{
    Key, Shared,
    catalog::{Facts, StoredMatch},
    limits::LISTED,
};

fn absent() -> Problem {
    Problem::not_found("there is no such file, or its room has a password, or its thin-only match is not over")
}

fn is_listed(shared: &Shared, asker: &mut Asker, stored: &StoredMatch) -> Result<bool, Problem> {
    Ok(!stored.is_secret()
        && asker.may_list(shared, &stored.facts.room, stored.facts.locked)
        && asker.may_read(shared, stored)?)
}

fn check(shared: &Shared, asker: &mut Asker, id: MatchId) -> Result<(), Problem> {
    let stored = shared.catalog.find(id).filter(|stored| !stored.is_secret()).ok_or_else(absent)?;
    if asker.may_read(shared, &stored)? { Ok(()) } else { Err(absent()) }
}

/// The matches that were played last, newest first.
pub(super) fn matches(shared: &Shared, asker: &mut Asker) -> Result<Reply, Problem> {
    let mut rows = Vec::new();
    for stored in asker.room.as_ref().map_or_else(|| shared.catalog.matches(), |room| shared.catalog.of_room(room)) {
        if rows.len() == LISTED {
            break;
        }
        let Facts { id, room, game, seats, locked, thin_only, .. } = &*stored.facts;
        if is_listed(shared, asker, &stored)?
            && let Some((file, players)) = shared.catalog.summary(*id)?
        {
            let played = file.modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
            let row = json!({ "id": id.to_string(), "room": **room, "game": game.name, "version": game.version,
                "module": game.module.to_string(), "packs": packs(game), "seats": seats, "players": players,
                "bytes": file.bytes, "played": played, "locked": locked, "thinOnly": thin_only });
            rows.push((file.modified, row));
        }
    }
    rows.sort_by_key(|&(played, _)| std::cmp::Reverse(played));
    Ok(reply::json(StatusCode::OK, &rows.into_iter().map(|(_, row)| row).collect()))
}

/// A match's journal as it is now. It may end within a record that is being written.
pub(super) fn journal(shared: &Shared, asker: &mut Asker, id: MatchId) -> Result<Reply, Problem> {
    check(shared, asker, id)?;
    Ok(reply::download(shared.catalog.store.read(Key::Journal(id))?.ok_or_else(absent)?, BINARY, NO_STORE))
}

/// The names of the newest reports.
pub(super) fn reports(shared: &Shared, asker: &mut Asker) -> Result<Reply, Problem> {
    let mut names = Vec::new();
    for name in shared.catalog.reports() {
        if let Some(stored) = shared.catalog.find(name.id).filter(|_| names.len() < LISTED)
            && is_listed(shared, asker, &stored)?
        {
            names.push(name.to_string());
        }
    }
    Ok(reply::json(StatusCode::OK, &names.into()))
}

/// A report's file. A client that has just been told its name may ask before it is written.
pub(super) fn report(shared: &Shared, asker: &mut Asker, name: ReportName) -> Result<Reply, Problem> {
    let (catalog, key) = (&shared.catalog, Key::Report(name));
    check(shared, asker, name.id)?;
    if catalog.has_report(&name)
        && catalog.item(key)?.is_none()
        && let Some(file) = catalog.cut_report(&name)?
    {
        catalog.put(key, &file)?;
    }
    Ok(reply::download(catalog.store.read(key)?.ok_or_else(absent)?, BINARY, NO_STORE))
}
