//! A match as its room keeps it: the stream, the journal, the agreed prints, and who may sit where.

use std::sync::Arc;

use phalanx_core::{Holder, Portable, Seat};

use super::{
    Action, Pass,
    jury::Jury,
    links::{Links, Member},
    secrets::Secrets,
};
use crate::{
    Denial, DenialKind, Digest, Entry, Header, Ledger, MatchId, StreamError,
    file::{self, Ending, Reader, Record, Snapshot, Writer},
    log::Log,
};

/// A match as it was read back from the relay's storage.
#[derive(Debug)]
pub struct Stored {
    ending: Ending,
    secrets: Secrets,
    /// What was wrong with the journal's first bad record, if it had one. The match resumes from before it.
    pub damage: Option<file::Error>,
}

impl Stored {
    /// Reads a journal, and the bytes of its last [`Action::Secrets`] if it had any. For a long match this takes a
    /// while, so do it where blocking is allowed.
    pub fn read(journal: &[u8], secrets: Option<&[u8]>) -> Result<Self, file::Error> {
        let (ending, damage) = Ending::salvage(Reader::open(journal)?);
        let secrets = secrets.map_or_else(|| Ok(Secrets::new(ending.header.id, None)), Secrets::from_bytes);
        let unreadable = |_| file::Error::Damaged { offset: 0, problem: "the match's passwords cannot be read".into() };
        Ok(Self { ending, secrets: secrets.map_err(unreadable)?, damage })
    }

    /// Whether the token with this digest gives a seat back.
    pub fn knows(&self, token: Digest) -> bool {
        self.ending.ledger().seats.iter().any(|seat| seat.token == Some(token))
    }

    pub(super) fn id(&self) -> MatchId {
        self.ending.header.id
    }

    /// Whether every seat was given up on purpose, and none by this client.
    pub(super) fn is_abandoned(&self, by: &Member) -> bool {
        !self.knows(by.token) && self.ending.ledger().seats.iter().all(|seat| !seat.is_reserved())
    }
}

pub(super) struct Chronicle {
    pub header: Header,
    pub log: Log,
    pub jury: Jury,
    pub secrets: Secrets,
    /// The latest snapshot that is not known to be bad.
    pub snapshot: Option<Arc<Snapshot>>,
    /// Whether the journal's stream starts at the setup, so that a client can play it from there.
    pub from_setup: bool,
    pub has_result: bool,
    writer: Writer,
}

impl Chronicle {
    /// A match with a new journal.
    pub fn begin(header: Header, secrets: Secrets, links: &mut Links) -> Self {
        let mut bytes = Vec::new();
        let writer = Writer::begin(&header, &mut bytes).expect("a header is small");
        // The passwords go first, so that no crash leaves the match without them.
        links.actions.extend((!secrets.is_empty()).then(|| Action::Secrets(header.id, secrets.to_bytes())));
        links.actions.extend([Action::Begin(Box::new(header.clone())), Action::Journal(bytes)]);
        // No client could give such a match back, so none is let in before its header is safe.
        links.actions.extend(header.settings.thin_only.then_some(Action::Sync));
        let (log, jury) = (Log::new(Ledger::new(&header)), Jury::default());
        Self { header, log, jury, secrets, snapshot: None, from_setup: true, has_result: false, writer }
    }

    pub fn resume(Stored { ending, secrets, .. }: Stored, links: &mut Links) -> Self {
        let Ending { header, snapshot, log, prints, has_result, writer, len } = ending;
        links.actions.push_back(Action::Resume(header.id, len as u64));
        let mut jury = Jury::default();
        prints.range(..=log.head().turn).for_each(|(&turn, &print)| jury.agree(turn, print));
        Self {
            header,
            log,
            jury,
            secrets,
            from_setup: snapshot.is_none(),
            snapshot: snapshot.map(Arc::new),
            has_result,
            writer,
        }
    }

    /// Goes on from a client's save, whatever came before.
    /// `lead_up` is a ledger and the entries from there to the save, which are kept if they really lead to it.
    pub fn rebase(&mut self, lead_up: (Ledger, Vec<Entry>), save: Ending, snapshot: Snapshot, links: &mut Links) {
        let ((base, entries), header) = (lead_up, &self.header);
        let mut log = Log::new(base);
        let leads = log.head().fits(header) && entries.into_iter().all(|entry| log.append(entry).is_ok());
        self.log = if leads && *log.head() == snapshot.ledger { log } else { Log::new(snapshot.ledger.clone()) };
        (self.jury, self.from_setup) = (Jury::default(), false);
        self.jury.agree(snapshot.ledger.turn, snapshot.print);
        self.journal(&Record::Rebase(snapshot.clone()), links);
        for kept in save.log.after(snapshot.ledger.entries).into_iter().flatten() {
            self.append(kept.entry(), links).expect("the save's reader took this entry in");
        }
        self.snapshot = Some(Arc::new(snapshot));
    }

    pub fn ledger(&self) -> &Ledger {
        self.log.head()
    }

    pub fn append(&mut self, entry: Entry, links: &mut Links) -> Result<(), StreamError> {
        self.log.append(entry.clone())?;
        self.journal(&Record::Entry(entry), links);
        Ok(())
    }

    pub fn journal(&mut self, record: &Record, links: &mut Links) {
        let mut bytes = Vec::new();
        self.writer.record(record, &mut bytes).expect("the limits on what comes in keep a record small enough");
        links.journal(bytes);
    }

    pub fn journal_snapshot(&mut self, snapshot: &Snapshot, links: &mut Links) {
        let mut bytes = Vec::new();
        self.writer.snapshot(snapshot, &mut bytes).expect("the limit on snapshots keeps a record small enough");
        links.journal(bytes);
    }

    /// Makes a snapshot what the stream goes on from. That voids the records since its turn, so they are written again.
    /// `doubted` is the first turn whose print the stream may not give.
    pub fn journal_rebase(&mut self, doubted: u64, snapshot: &Snapshot, links: &mut Links) {
        let Some(entries) = self.log.after(snapshot.ledger.entries) else { return };
        let entries = entries.map(|kept| Record::Entry(kept.entry()));
        let prints = self.jury.since(snapshot.ledger.turn).map(|(turn, print)| Record::Print(turn, print));
        let records = Vec::from_iter(
            [Record::Unproven(doubted), Record::Rebase(snapshot.clone())].into_iter().chain(entries).chain(prints),
        );
        records.iter().for_each(|record| self.journal(record, links));
    }

    /// Changes the secrets. `change` returns whether it did, in which case they are stored anew.
    pub fn change_secrets(&mut self, links: &mut Links, change: impl FnOnce(&mut Secrets) -> bool) {
        if change(&mut self.secrets) {
            links.actions.push_back(Action::Secrets(self.header.id, self.secrets.to_bytes()));
        }
    }

    /// The seat that a member is entitled to; none for an observer. `taken` says which seats have a client now.
    pub fn seat_for(&self, member: &Member, taken: impl Fn(Seat) -> bool) -> Result<Option<Seat>, Denial> {
        let (join, wish, ledger) = (&member.join, &member.join.wish, self.ledger());
        let wished = wish.seat.and_then(|seat| Some((seat, ledger.seats.get(seat.index())?)));
        if let Some(((seat, record), claimed)) = wished.zip(join.claimed)
            && record.session != join.session
            && record.claimed > claimed
        {
            let (kind, what) = match record.token {
                Some(_) => (DenialKind::Replaced, "another client has taken it"),
                None => (DenialKind::Removed, "the host has removed its player"),
            };
            return Err(Denial::new(kind, format!("seat {seat} is no longer this client's: {what}")));
        }
        if let Some((seat, _)) = ledger.each_seat().find(|(_, record)| record.token == Some(member.token)) {
            return Ok((!wish.observe).then_some(seat));
        }
        let pass = self.secrets.check_entry(member)?;
        let own = pass.and_then(|pass| self.secrets.seat_of(pass)).filter(|seat| seat.index() < ledger.seats.len());
        if wish.observe || own.is_some() {
            return Ok(own.filter(|_| !wish.observe));
        }
        if let Some(((seat, _), password)) =
            wished.zip(wish.seat_password.as_ref()).filter(|claim| self.secrets.guards(claim.0.0))
        {
            return self
                .secrets
                .opens(seat, password)
                .then_some(Some(seat))
                .ok_or(Denial::new(DenialKind::WrongPassword, format!("the password of seat {seat} is wrong")));
        }
        let free = ledger
            .each_seat()
            .filter(|&(seat, record)| !taken(seat) && !record.is_reserved() && !self.secrets.guards(seat));
        // Of the rest, first a seat that waits for a player, and last one that somebody may come back to.
        let best = free.min_by_key(|&(seat, record)| {
            (
                wish.seat != Some(seat),
                record.holder != Holder::Player,
                record.token.is_some(),
                record.holder != Holder::Empty,
            )
        });
        let full = "every seat is taken, or kept for its token or password; join as an observer instead";
        match (best.map(|(seat, _)| seat), pass) {
            (best, Some(&Pass { seat: Some(bound), .. })) if best != Some(bound) => {
                Err(Denial::new(DenialKind::Full, format!("the ticket is for seat {bound}, which is not free")))
            }
            (best, _) => best.map(Some).ok_or(Denial::new(DenialKind::Full, full)),
        }
    }
}
