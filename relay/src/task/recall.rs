//! Finding the stored match that a room's first client has come for.

use std::io;

use phalanx_netcode::{
    Denial, DenialKind, Digest, MatchId, Room, Stored,
    file::{self, Reader},
    wire::Down,
};

use super::{CLOSED, Task};
use crate::{Key, Shared, addresses::Rationed, catalog::Catalog, disk};

/// Tells a room that has no match yet of its booking, which may have been made since its task began.
pub(super) fn book(room: &mut Room, shared: &Shared, name: &str) {
    if let Some(booking) = shared.catalog.booking(name) {
        room.book((*booking).clone());
    }
}

impl Task {
    pub(super) async fn recall(&mut self, wanted: Option<MatchId>) -> io::Result<()> {
        self.commit().await;
        let shared = self.shared.clone();
        let (catalog, address) = (&shared.catalog, self.links.address(self.speaker));
        let (matches, id) =
            (catalog.of_room(&self.name), catalog.booking(&self.name).map(|booking| booking.id()).or(wanted));
        let found =
            matches.iter().find(|stored| id.is_none_or(|id| id == stored.facts.id)).filter(|stored| !stored.closed);
        // Other players may have used the room's name since this client's match.
        let token = self.room.first_token().filter(|_| id.is_none());
        let own = token.and_then(|token| {
            let own = matches.iter().find(|stored| !stored.closed && stored.facts.first_tokens.contains(&token))?;
            Some((token, own.facts.id))
        });
        let found = found.map(|stored| stored.facts.id).or(own.map(|(_, id)| id));
        let is_closed = |id| catalog.find(id).is_some_and(|stored| stored.closed);

        let refusal = if wanted.is_some_and(is_closed) || id.is_some_and(is_closed) {
            Some(Down::Denied(Denial::new(DenialKind::Closed, CLOSED)))
        } else if found.is_some() && self.scribe.retry_at().is_some()
            || shared.disk.is_full() && found.is_none() && wanted.is_some()
        {
            // The journal lacks its end, or there is no room for the client's copy. Another relay may do.
            shared.metrics.refused_room("disk");
            Some(Down::Retry(disk::FULL.into()))
        } else {
            let spent =
                address.filter(|_| found.is_some()).map(|from| shared.addresses.spend(from, Rationed::StoreRequests));
            spent.and_then(Result::err).map(|over| Down::Retry(over.reason))
        };
        let pins =
            Vec::from_iter(found.into_iter().chain(own.map(|(_, id)| id)).map(|id| catalog.pin(Key::Journal(id))));
        let stored = match (refusal, found) {
            (Some(refusal), _) => {
                self.refuse(self.speaker, &refusal);
                None
            }
            (None, Some(found)) => {
                let _turn = shared.room_readers.acquire().await;
                match shared.blocking(move |shared| choose(&shared.catalog, found, own)).await {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {
                        return Box::pin(self.recall(wanted)).await;
                    }
                    stored => Some(stored?),
                }
            }
            (None, None) => None,
        };
        if let Some(damage) = stored.as_ref().and_then(|stored| stored.damage.as_ref()) {
            tracing::warn!(room = ?self.name, %damage, "the journal is damaged, and resumes from before the damage");
        }
        self.recalled = pins;
        self.room.handle_recall(self.now(), stored);
        self.stale = true;
        if shared.disk.is_full() && self.room.info().is_some_and(|info| !info.started) {
            self.refuse_match();
        }
        Ok(())
    }
}

/// The newest match, unless the client's token holds a seat only in its `own`.
fn choose(catalog: &Catalog, newest: MatchId, own: Option<(Digest, MatchId)>) -> io::Result<Stored> {
    let stored = read(catalog, newest)?;
    match own.filter(|&(token, id)| id != newest && !stored.knows(token)) {
        Some((token, id)) => read(catalog, id).map(|own| if own.knows(token) { own } else { stored }),
        None => Ok(stored),
    }
}

/// A journal that was deleted or never written is `NotFound`, and is not found from then on.
fn read(catalog: &Catalog, id: MatchId) -> io::Result<Stored> {
    let begun = |journal: &Vec<u8>| !journal.is_empty() && !matches!(Reader::open(journal), Err(file::Error::NoHeader));
    let journal = if catalog.has(Key::Journal(id))? { catalog.get(Key::Journal(id))? } else { None };
    let Some(journal) = journal.filter(begun) else {
        catalog.forget(id);
        return Err(io::ErrorKind::NotFound.into());
    };
    let secrets = catalog.get(Key::Secrets(id))?;
    Stored::read(&journal, secrets.as_deref()).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}
