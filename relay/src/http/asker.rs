//! Who may see a private room and its files.

use std::{io, net::IpAddr};

use hyper::{HeaderMap, Uri};
use percent_encoding::percent_decode_str;
use phalanx_netcode::{Digest, Stored, Token};

use super::reply::Problem;
use crate::{Key, Shared, addresses::Rationed, catalog::StoredMatch, rooms::Listing};

/// What a request shows. The secrets are headers and not part of the address, which proxies and browsers would log.
pub(super) struct Asker {
    address: IpAddr,
    /// The room that a list is wanted of.
    pub room: Option<String>,
    password: Option<String>,
    token: Option<Digest>,
    /// The room that it has a good ticket for.
    ticket: Option<String>,
    /// Whether its password has opened anything, once it has been tried.
    opened: Option<bool>,
}

impl Asker {
    pub fn new(shared: &Shared, address: IpAddr, uri: &Uri, headers: &HeaderMap) -> Self {
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let text = |name| headers.get(name).and_then(|value| value.to_str().ok()).filter(|text| !text.is_empty());
        let mut query = uri.query().unwrap_or_default().split('&');
        let room = query.find_map(|pair| pair.strip_prefix("room=")).map(|room| decode(&room.replace('+', " ")));
        let password = text("phalanx-password").map(decode);
        let token = text("phalanx-token").and_then(|token| token.parse().ok()).as_ref().map(Token::digest);
        let ticket = text("phalanx-ticket").zip(shared.config.tickets.as_ref());
        let ticket = ticket.and_then(|(ticket, tickets)| tickets.read(ticket).ok()).map(|(room, _)| room);
        Self { address, room, password, token, ticket, opened: None }
    }

    /// Counts the request as one wrong guess, if its password was tried and opened nothing.
    pub fn finish(self, shared: &Shared) {
        if self.opened == Some(false) {
            shared.addresses.charge(self.address, Rationed::Passwords);
        }
    }

    fn try_password(
        &mut self,
        shared: &Shared,
        secrets: impl FnOnce() -> io::Result<Option<Vec<u8>>>,
    ) -> Result<bool, Problem> {
        let Some(password) = &self.password else { return Ok(false) };
        shared.addresses.allow(self.address, Rationed::Passwords)?;
        let opens = secrets()?.is_some_and(|secrets| Stored::unlocks(&secrets, password));
        self.opened = self.opened.max(Some(opens));
        Ok(opens)
    }

    fn holds(&self, tokens: &[Digest]) -> bool {
        self.token.is_some_and(|token| tokens.contains(&token))
    }

    /// Whether it needs no secret of the room's own.
    fn is_welcome(&self, shared: &Shared, room: &str, locked: bool) -> bool {
        let private = locked || shared.config.tickets.as_ref().is_some_and(|tickets| tickets.required);
        !private || self.ticket.as_deref() == Some(room)
    }

    /// Whether a list may name a room. A secret counts only with its room's name, so that one request cannot try it on
    /// every room.
    pub fn may_list(&self, shared: &Shared, room: &str, locked: bool) -> bool {
        self.room.as_deref().map_or_else(|| self.is_welcome(shared, room, locked), |wanted| wanted == room)
    }

    pub fn may_see(
        &mut self,
        shared: &Shared,
        room: &str,
        Listing { info, secrets }: &Listing,
    ) -> Result<bool, Problem> {
        Ok(self.is_welcome(shared, room, info.locked)
            || self.holds(&info.tokens)
            || self.try_password(shared, || Ok(secrets.clone()))?)
    }

    /// Whether [`may_read`](Self::may_read) would look into the store.
    pub fn needs_store(&self, shared: &Shared, stored: &StoredMatch) -> bool {
        let has_secret = self.password.is_some() || self.token.is_some();
        has_secret && !self.is_welcome(shared, &stored.facts.room, stored.facts.locked)
    }

    pub fn may_read(&mut self, shared: &Shared, StoredMatch { facts, .. }: &StoredMatch) -> Result<bool, Problem> {
        let live = shared.rooms.find(&facts.room).filter(|live| live.info.id == facts.id);
        let tokens = || live.map_or_else(|| shared.catalog.tokens(facts.id), |live| Ok(live.info.tokens.clone()));
        Ok(self.is_welcome(shared, &facts.room, facts.locked)
            || self.token.is_some() && self.holds(&tokens()?)
            || self.try_password(shared, || shared.catalog.get(Key::Secrets(facts.id)))?)
    }
}
