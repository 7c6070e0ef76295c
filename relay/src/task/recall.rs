//! Finding the stored match that a room's first client has come for.

use std::io;

use phalanx_netcode::{
    Denial, DenialKind, Digest, MatchId, MatchResult, Room, Stored,
    file::{self, Reader, Record},
    wire::{self, Down, Origin, Up},
};

use super::{CLOSED, Task};
use crate::{Key, Shared, addresses::Rationed, disk};

/// Tells a room that has no match yet of its booking, which may have been made since its task began.
pub(super) fn book(room: &mut Room, shared: &Shared, name: &str) {
    if let Some(booking) = shared.catalog.booking(name) {
        room.book((*booking).clone());
    }
}

/// Keeps a stranger from bringing another match to an empty room while the players of its private one may come back.
/// No password would be asked of it, and they would find the room taken.
pub(super) fn guard(shared: &Shared, name: &str, message: &[u8]) -> Option<Down> {
    let Ok(Some(Up::Join(join))) = wire::decode(message) else { return None };
    let kept = shared.catalog.newest(name).filter(|last| last.facts.locked && !last.is_over())?;
    let former = if let Origin::Lobby(_, former) = join.origin { former } else { None };
    let (is_save, brought) = (matches!(join.origin, Origin::Save(_)), join.position.map(|at| at.id).or(former));
    let intrudes = (is_save || brought.is_some_and(|id| id != kept.facts.id))
        && shared.is_recent(kept.played)
        && !kept.facts.first_tokens.contains(&join.token.digest());
    let reason = || format!("room {name:?} is kept for the players of its private match");
    intrudes.then(|| if is_save { Down::Denied(reason().into()) } else { Down::Retry(reason()) })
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
                match shared.blocking(move |shared| choose(shared, found, own)).await {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {
                        return Box::pin(self.recall(wanted)).await;
                    }
                    stored => Some(stored?),
                }
            }
            (None, None) => None,
        };
        let (stored, result) = stored.unzip();
        if let Some(damage) = stored.as_ref().and_then(|stored| stored.damage.as_ref()) {
            tracing::warn!(room = &*self.name, %damage, "the journal is damaged, and resumes from before the damage");
        }
        self.recalled = pins;
        self.room.handle_recall(self.now(), stored);
        self.stale = true;
        match (self.room.info(), result.flatten()) {
            (Some(info), _) if !info.started => _ = self.refuses_match(),
            (Some(_), Some(result)) => self.ended(&result),
            _ => {}
        }
        Ok(())
    }
}

/// A stored match, and a result that is in its journal but whose own file was never written.
type Found = (Stored, Option<MatchResult>);

/// The newest match, unless the client's token holds a seat only in its `own`.
fn choose(shared: &Shared, newest: MatchId, own: Option<(Digest, MatchId)>) -> io::Result<Found> {
    let stored = read(shared, newest)?;
    match own.filter(|&(token, id)| id != newest && !stored.0.knows(token)) {
        Some((token, id)) => read(shared, id).map(|own| if own.0.knows(token) { own } else { stored }),
        None => Ok(stored),
    }
}

/// A journal that was deleted or never written is `NotFound`, and is not found from then on.
fn read(shared: &Shared, id: MatchId) -> io::Result<Found> {
    let catalog = &shared.catalog;
    let begun = |journal: &Vec<u8>| !journal.is_empty() && !matches!(Reader::open(journal), Err(file::Error::NoHeader));
    let journal = if catalog.has(Key::Journal(id))? { catalog.get(Key::Journal(id))? } else { None };
    let Some(journal) = journal.filter(begun) else {
        catalog.forget(id);
        return Err(io::ErrorKind::NotFound.into());
    };
    let secrets = catalog.get(Key::Secrets(id))?;
    let stored = Stored::read(&journal, secrets.as_deref());
    let may_lack = shared.config.referees.is_some() && catalog.find(id).is_some_and(|stored| !stored.ended);
    let mut records = Reader::open(&journal).ok().filter(|_| may_lack).into_iter().flatten();
    let result = records.find_map(|record| if let Ok(Record::Result(result)) = record { Some(result) } else { None });
    Ok((stored.map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))?, result))
}
