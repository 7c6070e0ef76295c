//! Who may see a private room and its files.

use std::{io, net::IpAddr};

use hyper::{HeaderMap, Uri};
use percent_encoding::percent_decode_str;
use phalanx_netcode::{Digest, Pass, Stored, Token};

use super::reply::Problem;
use crate::{Key, Shared, addresses::Rationed, catalog::StoredMatch, rooms::Listing};

/// What a request shows. The secrets are headers and not part of the address, which proxies and browsers would log.
pub(super) struct Asker {
    address: IpAddr,
    /// The room that a list is wanted of.
    pub room: Option<String>,
    password: Option<String>,
    token: Option<Digest>,
    /// The room that it has a good ticket for, and who it is there.
    ticket: Option<(String, Pass)>,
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
        let ticket = ticket.and_then(|(ticket, tickets)| tickets.read(ticket).ok());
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

    /// The account of its ticket, if that is for this room.
    fn account(&self, room: &str) -> Option<&str> {
        self.ticket.as_ref().filter(|(named, _)| named == room).map(|(_, pass)| &*pass.account)
    }

    /// Whether a list may name a room. A secret counts only with its room's name, so that one request cannot try it on
    /// every room.
    pub fn may_list(&self, shared: &Shared, room: &str, locked: bool) -> bool {
        let open = || !is_private(shared, locked) || self.account(room).is_some();
        self.room.as_deref().map_or_else(open, |wanted| wanted == room)
    }

    pub fn may_see(
        &mut self,
        shared: &Shared,
        room: &str,
        Listing { info, secrets }: &Listing,
    ) -> Result<bool, Problem> {
        Ok(!is_private(shared, info.locked)
            || self.account(room).is_some_and(|account| !is_barred(secrets.as_deref(), account))
            || self.holds(&info.tokens)
            || self.try_password(shared, || Ok(secrets.clone()))?)
    }

    /// Whether [`may_read`](Self::may_read) would look into the store.
    pub fn needs_store(&self, shared: &Shared, stored: &StoredMatch) -> bool {
        let has_secret = self.password.is_some() || self.token.is_some() || self.ticket.is_some();
        has_secret && is_private(shared, stored.facts.locked)
    }

    pub fn may_read(&mut self, shared: &Shared, StoredMatch { facts, .. }: &StoredMatch) -> Result<bool, Problem> {
        if !is_private(shared, facts.locked) {
            return Ok(true);
        }
        let (catalog, live) = (&shared.catalog, shared.rooms.find(&facts.room));
        let secrets = || catalog.get(Key::Secrets(facts.id));
        if let Some(account) = self.account(&facts.room) {
            // Names are used again, so a ticket opens only the match that it would join, and the account's own.
            let current = (live.as_ref().map(|live| live.info.id))
                .or_else(|| catalog.booking(&facts.room).map(|booking| booking.id()))
                .or_else(|| catalog.newest(&facts.room).filter(|last| !last.closed).map(|last| last.facts.id));
            let secrets = secrets()?;
            if current == Some(facts.id) && !is_barred(secrets.as_deref(), account)
                || secrets.is_some_and(|secrets| Stored::seats(&secrets, account))
            {
                return Ok(true);
            }
        }
        let live = live.filter(|live| live.info.id == facts.id);
        let tokens = || live.map_or_else(|| catalog.tokens(facts.id), |live| Ok(live.info.tokens.clone()));
        Ok(self.token.is_some() && self.holds(&tokens()?) || self.try_password(shared, secrets)?)
    }
}

fn is_private(shared: &Shared, locked: bool) -> bool {
    locked || shared.config.tickets.as_ref().is_some_and(|tickets| tickets.required)
}

fn is_barred(secrets: Option<&[u8]>, account: &str) -> bool {
    secrets.is_some_and(|secrets| Stored::bars(secrets, account))
}
