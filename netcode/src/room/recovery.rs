//! A room that is resuming: it waits for its seats, and takes from them whatever history it lacks.
//!
//! No entry is made here. Until every tail is in, one would begin a history that some client contradicts.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use phalanx_core::{Holder, Portable, Seat};

use super::{
    Link,
    chronicle::Chronicle,
    links::{Cause, Links, Member},
    secrets::Secrets,
};
use crate::{
    Denial, DenialKind, Entry, MatchId, Position,
    bulk::Packed,
    file::{Ending, Reader},
    limits::{GATHER_WAIT, HISTORY_RATIO, MAX_LOG_BYTES, MIN_RECOVERY_WAIT, RECENT_TURNS},
    wire::{Cargo, Down, Origin, Waiting, Want},
};

pub(super) struct Recovery {
    pub id: MatchId,
    /// None until a client has restored a match that this relay never had.
    pub chronicle: Option<Chronicle>,
    /// Whether a player loaded this match from a save, which makes it a new one.
    pub from_save: bool,
    began: Duration,
    /// When the wait for the other seats ends; none until the first is here.
    deadline: Option<Duration>,
    /// Who is being asked for history, and since when; and all who have been.
    asked: Option<(Link, Duration)>,
    tried: BTreeSet<Link>,
    confirmed: bool,
    /// What each member was last told.
    told: BTreeMap<Link, Waiting>,
}

impl Recovery {
    pub fn new(now: Duration, id: MatchId, chronicle: Option<Chronicle>) -> Self {
        let (tried, told) = (BTreeSet::new(), BTreeMap::new());
        Self { id, chronicle, from_save: false, began: now, deadline: None, asked: None, tried, confirmed: false, told }
    }

    /// Refuses a newcomer at once if it can have no place. One that reconnects may have its claim in a lost tail.
    pub fn admit(&self, link: Link, links: &mut Links) -> Result<(), Denial> {
        // A client's own old link must not keep it out of the last free seat.
        links.twins(link).into_iter().filter(|&old| old < link).for_each(|old| links.close(old, Cause::fenced()));
        if let Some((chronicle, member)) = self.chronicle.as_ref().zip(links.member(link)) {
            let present = self.present(links);
            let seat = chronicle.seat_for(member, |seat| present.get(&seat).is_some_and(|&other| other != link));
            // No tail can hold a claim in a room that takes none, and none makes a wrong password right.
            let is_guess = seat.as_ref().is_err_and(|denial| denial.kind == DenialKind::WrongPassword);
            if member.join.claimed.is_none() || member.join.wish.thin || is_guess {
                links.admit(link, seat?);
            }
        } else if let Some(member) = links.member(link) {
            member.pass.clone()?;
        }
        Ok(())
    }

    pub fn confirm(&mut self, link: Link, links: &Links) -> Result<(), String> {
        self.present(links).values().find(|&&seated| seated == link).ok_or("only a player can do that")?;
        self.confirmed = true;
        Ok(())
    }

    pub fn is_asking(&self, link: Link) -> bool {
        self.asked.is_some_and(|(asked, _)| asked == link)
    }

    pub fn deliver(
        &mut self,
        room: &str,
        link: Link,
        cargo: Cargo,
        packed: &Packed,
        links: &mut Links,
    ) -> Result<(), String> {
        self.asked = None;
        if packed.len > MAX_LOG_BYTES as u64 + HISTORY_RATIO * packed.packed_len() {
            return Err("the history unpacks to more than any could".into());
        }
        let bytes = packed.unpack().ok_or("the history does not unpack")?;
        let Some(member) = links.member(link) else { return Ok(()) };
        let join = member.join.clone();
        if let (Cargo::Tail, Some(chronicle)) = (cargo, &mut self.chronicle) {
            let tail = Vec::<Entry>::from_bytes(&bytes).map_err(|error| format!("the tail is malformed: {error}"))?;
            return tail
                .into_iter()
                .try_for_each(|entry| chronicle.append(entry, links))
                .map_err(|error| error.to_string());
        }
        let mut input = phalanx_core::Reader::new(&bytes);
        let lead_up = input.read().map_err(|error| format!("the entries before the save are malformed: {error}"))?;
        let mut save = Reader::open(input.rest())
            .and_then(Ending::read)
            .map_err(|error| format!("the save cannot be read: {error}"))?;
        let snapshot = save.snapshot.take().ok_or("the save holds no world")?;
        let expected = self.chronicle.as_ref().is_none_or(|chronicle| chronicle.header == save.header);
        if !expected
            || save.header.id != self.id
            || save.header.room != room
            || Some(save.ledger().position(self.id)) != join.position
        {
            return Err("the save is not the one that was announced".into());
        }
        if save.header.settings.thin_only {
            return Err("a thin-only room cannot start from a save, whose world its owner knows".into());
        }
        links.limits.allow(&save.header).map_err(|denial| denial.reason)?;
        // A client that came back by its token alone lacks the password. The room then opens to tokens only.
        let password = save.header.locked.then(|| join.wish.password.clone().unwrap_or_else(|| join.token.reveal()));
        let mut secrets = Secrets::opened_by(self.id, member, password.as_deref());
        let chronicle = self.chronicle.get_or_insert_with(|| {
            if let Origin::Save(seats) = &join.origin {
                seats.passwords.iter().for_each(|(&seat, password)| _ = secrets.set_seat(seat, Some(password)));
            }
            Chronicle::begin(save.header.clone(), secrets, links)
        });
        chronicle.rebase(lead_up, save, snapshot, links);
        if let Origin::Save(seats) = &join.origin {
            self.from_save = true;
            // A save begins a new match, so no client holds a tail that these entries could contradict.
            let kept = chronicle.ledger().each_seat().filter(|(_, record)| seats.open && record.is_reserved());
            for seat in kept.map(|(seat, _)| seat).collect::<Vec<_>>() {
                chronicle.append(Entry::Release(seat), links).map_err(|error| error.to_string())?;
            }
        }
        Ok(())
    }

    /// When something will happen even if no message comes.
    pub fn deadline(&self, now: Duration) -> Option<Duration> {
        self.deadline.into_iter().chain([self.began + GATHER_WAIT]).filter(|&at| at > now).min()
    }

    /// Returns whether the match can go on.
    pub fn advance(&mut self, now: Duration, timeout: Duration, links: &mut Links) -> bool {
        // One that is asked has a while to open its bulk link, which then has a timeout of its own.
        let failed = self.asked.take_if(|&mut (link, since)| {
            links.member(link).is_none() || (now >= since + timeout && links.bulk_of(link).is_none())
        });
        if let Some((link, _)) = failed {
            // It must not count as here while the room lacks its history. On a new link it is asked again.
            links.close(link, Cause::Retry("the client's history did not arrive".into()));
        }
        if self.chronicle.is_none() && links.members().all(|(_, member)| member.join.position.is_none()) {
            // Those who could have restored the match have gone. Only a lobby's clients have reason to stay.
            let stranded = links.members().filter(|(_, member)| !matches!(member.join.origin, Origin::Lobby(..)));
            for link in stranded.map(|(link, _)| link).collect::<Vec<_>>() {
                links.close(link, Cause::Retry("nobody here has the match".into()));
            }
        }
        let present = self.present(links);
        let gathering = self.ask(now, &present, links);
        let mut waiting = Waiting { unattended: present.is_empty() && !gathering, ..Waiting::default() };
        if let Some(chronicle) = &self.chronicle {
            let (settings, ledger) = (&chronicle.header.settings, chronicle.ledger());
            if !present.is_empty() {
                self.deadline.get_or_insert(now + settings.drop_time().max(MIN_RECOVERY_WAIT));
            }
            let players = || ledger.each_seat().filter(|(_, record)| record.holder == Holder::Player);
            let recent = |turn: u64| !settings.drop_in && ledger.turn.saturating_sub(turn) <= RECENT_TURNS;
            let absent = ledger.each_seat().filter(|(seat, _)| !present.contains_key(seat));
            let missing =
                absent.filter(|(_, record)| record.holder == Holder::Player || record.released.is_some_and(recent));
            waiting.missing = missing.map(|(seat, record)| (seat, record.name.clone())).collect();

            // A save's open seats wait for players as a lobby's do.
            let unfilled =
                self.from_save && players().any(|(seat, record)| !record.is_reserved() && !present.contains_key(&seat));
            let overdue = !unfilled && self.deadline.is_some_and(|deadline| now >= deadline);
            let (here, all) = (players().filter(|(seat, _)| present.contains_key(seat)).count(), players().count());
            let entitled = settings.relays.is_empty() || self.from_save || 2 * here > all || all == 0;
            if !gathering
                && !present.is_empty()
                && (waiting.missing.is_empty() || self.confirmed || (overdue && entitled))
            {
                return true;
            }
            waiting.needs_confirmation = overdue && !entitled;
            waiting.relays.clone_from(&settings.relays);
        }
        self.told.retain(|&link, _| links.member(link).is_some());
        for link in links.member_links() {
            if self.told.insert(link, waiting.clone()).as_ref() != Some(&waiting) {
                links.send(link, &Down::Waiting(waiting.clone()));
            }
        }
        false
    }

    /// The seats whose clients are here.
    fn present(&self, links: &Links) -> BTreeMap<Seat, Link> {
        let mut present = BTreeMap::new();
        for ((link, member), chronicle) in
            links.members().zip(std::iter::repeat(&self.chronicle).map_while(Option::as_ref))
        {
            if let Ok(Some(seat)) = chronicle.seat_for(member, |seat| {
                // Two processes with one token will end up in one seat.
                present
                    .get(&seat)
                    .and_then(|&other| links.member(other))
                    .is_some_and(|other| other.token != member.token)
            }) {
                present.insert(seat, link);
            }
        }
        present
    }

    /// Asks for the best history that a seat has and the room lacks. Returns whether any is still to come.
    fn ask(&mut self, now: Duration, present: &BTreeMap<Seat, Link>, links: &mut Links) -> bool {
        if self.asked.is_some() {
            return true;
        }
        // Where accounts play for a referee's result, a forged history would be worse than the seconds that a power
        // cut takes. A match that can move has to take what was played elsewhere.
        let counts = |it: &Chronicle| it.secrets.passes_only && it.header.settings.relays.is_empty();
        if links.refereed && self.chronicle.as_ref().is_some_and(counts) {
            return false;
        }
        self.tried.retain(|&link| links.member(link).is_some());
        let position = |member: &Member| member.join.position.filter(|position| position.id == self.id);
        let untried = links.members().filter(|(link, _)| !self.tried.contains(link));
        let offers = untried.filter_map(|(link, member)| Some((link, member, position(member)?)));
        let own = self.chronicle.as_ref().map(|chronicle| chronicle.ledger().position(self.id));
        let best = match own {
            Some(own) => {
                // Two processes may have one seat's token, and either may have the longer history.
                let tokens = BTreeSet::from_iter(present.values().filter_map(|&link| Some(links.member(link)?.token)));
                let seated =
                    offers.filter(|(_, member, offer)| tokens.contains(&member.token) && outranks(offer, &own));
                seated.max_by_key(|(.., offer)| (offer.epoch.number, offer.entries))
            }
            None => {
                let loads = |member: &Member| matches!(member.join.origin, Origin::Save(_));
                let able = offers.filter(|(_, member, _)| loads(member) || member.join.claimed.is_some());
                let lowest = able.min_by_key(|(_, member, _)| member.join.wish.seat);
                lowest.filter(|(_, member, _)| {
                    loads(member) || member.join.wish.seat == Some(Seat(0)) || now >= self.began + GATHER_WAIT
                })
            }
        };
        self.asked = best.map(|(link, ..)| (link, now));
        if let Some((link, _)) = self.asked {
            self.tried.insert(link);
            links.send(link, &Down::Wanted(Want::History(own)));
        }
        self.asked.is_some()
    }
}

/// Whether a client's history is a later one than the room's. Within an epoch there is only one.
fn outranks(offer: &Position, own: &Position) -> bool {
    offer.epoch.number > own.epoch.number || (offer.epoch == own.epoch && offer.entries > own.entries)
}
