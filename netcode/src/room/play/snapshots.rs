//! Getting snapshots from the seats, for joiners and for the journal.
//!
//! The relay cannot check a snapshot. It takes one only with the print that the room agreed on, and a joiner checks that
//! the world has that print. The journal keeps every earlier one to fall back on.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use phalanx_core::{Print, Seat};

use super::{Cause, Chronicle, Feed, Link, Links, Play, Stage};
use crate::{
    bulk::Packed,
    file::{Record, Snapshot},
    limits::{FRESH_TURNS, FRESH_WAIT, SNAPSHOT_PAUSE},
    wire::{Down, Source, Want},
};

#[derive(Default)]
pub(super) struct Depot {
    /// Who is being asked, and since when.
    asked: Option<(Link, Duration)>,
    /// When the next request may go out, and the seat that had the last. Seats take turns.
    rested: Duration,
    last_donor: Option<Seat>,
    /// A snapshot whose turn has no verdict yet, with its donor's seat; none for the referee.
    candidate: Option<(Snapshot, Option<Seat>)>,
    /// The donor of the chronicle's snapshot, and when it came.
    origin: Option<(Option<Seat>, Duration)>,
    /// Seats whose snapshots were bad. They are asked again only if nobody else can be.
    suspects: BTreeSet<Seat>,
    /// The turn from which the journal wants another snapshot.
    journal_due: u64,
    rebase: Option<Rebase>,
}

/// The agreed world may not follow from the stream, so the next snapshot is journalled as a rebase.
#[derive(Clone, Copy)]
struct Rebase {
    /// The first and the last turn on which it may have left the stream.
    first: u64,
    last: u64,
    /// Who has kept the last of them.
    holder: Option<Link>,
}

impl Depot {
    pub fn new(chronicle: &Chronicle) -> Self {
        let last =
            chronicle.snapshot.as_ref().map_or(chronicle.header.setup.first_turn - 1, |snapshot| snapshot.ledger.turn);
        Self { journal_due: last + u64::from(chronicle.header.settings.snapshot_every), ..Self::default() }
    }

    /// Stops waiting for a client's snapshot.
    pub fn excuse(&mut self, link: Link) {
        self.asked.take_if(|asked| asked.0 == link);
    }
}

impl Play {
    pub fn is_asking(&self, link: Link) -> bool {
        self.depot.asked.is_some_and(|(asked, _)| asked == link)
    }

    /// The snapshot that a client was told to fetch.
    pub fn snapshot_for(&self, link: Link) -> Option<Arc<Snapshot>> {
        if let Stage::Loading(snapshot) = &self.feeds.get(&link)?.stage { snapshot.clone() } else { None }
    }

    /// Has the world of this turn or a later one journalled as a rebase. Until then no earlier one is given out.
    pub(super) fn want_rebase(&mut self, turn: u64, holder: Option<Link>) {
        let (first, last) = self.depot.rebase.map_or((turn, turn), |it| (it.first.min(turn), it.last.max(turn)));
        (self.depot.rebase, self.depot.rested) = (Some(Rebase { first, last, holder }), Duration::ZERO);
        self.chronicle.from_setup = false;
        self.chronicle.snapshot.take_if(|snapshot| snapshot.ledger.turn < last);
    }

    pub fn deliver(&mut self, link: Link, entries: u64, print: Print, packed: Packed) {
        self.depot.asked = None;
        // The ledger is the room's own, so that a donor has no say in who holds which seat.
        let snapshot = self.chronicle.log.ledger_at(entries).map(|ledger| Snapshot { ledger, print, packed });
        self.depot.candidate = snapshot.zip(self.feeds.get(&link).map(|feed| feed.seat));
    }

    pub(super) fn discredit(&mut self, snapshot: &Arc<Snapshot>, links: &mut Links) {
        if self.chronicle.snapshot.take_if(|current| Arc::ptr_eq(current, snapshot)).is_some() {
            self.depot.suspects.extend(self.depot.origin.take().and_then(|(donor, _)| donor));
            self.depot.journal_due = 0;
            self.chronicle.journal(&Record::Discredited(snapshot.ledger.entries), links);
        }
    }

    pub(super) fn tend_snapshots(&mut self, now: Duration, links: &mut Links) {
        self.accept_candidate(now, links);
        let timeout = self.settings().timeout();
        let gone = |link| !self.feeds.contains_key(&link);
        self.depot
            .asked
            .take_if(|&mut (link, since)| gone(link) || (now >= since + timeout && links.bulk_of(link).is_none()));

        let waiting = self.feeds.iter().filter_map(|(&link, feed)| {
            if let Stage::Waiting(since) = feed.stage { Some((link, since)) } else { None }
        });
        let mut wanted = self.ledger().turn >= self.depot.journal_due || self.depot.rebase.is_some();
        for (link, since) in waiting.collect::<Vec<_>>() {
            wanted |= !self.serve(now, link, since, links);
        }
        if wanted
            && self.ledger().held.is_none()
            && self.depot.asked.is_none()
            && self.depot.candidate.is_none()
            && now >= self.depot.rested
            && let Some((seat, link)) = self.donor()
        {
            (self.depot.asked, self.depot.last_donor, self.depot.rested) =
                (Some((link, now)), seat, now + SNAPSHOT_PAUSE);
            links
                .send(link, &Down::Wanted(self.depot.rebase.map_or(Want::Snapshot, |rebase| Want::World(rebase.last))));
        }
    }

    fn accept_candidate(&mut self, now: Duration, links: &mut Links) {
        let (jury, held) = (&self.chronicle.jury, self.chronicle.ledger().held.is_some());
        let Some((snapshot, donor)) =
            self.depot.candidate.take_if(|(snapshot, _)| jury.agreed() >= Some(snapshot.ledger.turn) && !held)
        else {
            return;
        };
        let turn = snapshot.ledger.turn;
        if jury.print(turn) != Some(snapshot.print) || self.depot.rebase.is_some_and(|rebase| turn < rebase.last) {
            return;
        }
        if let Some(rebase) = self.depot.rebase.take() {
            self.chronicle.journal_rebase(rebase.first, &snapshot, links);
        } else if self.ledger().turn >= self.depot.journal_due {
            self.depot.journal_due = self.ledger().turn + snapshot.spacing(self.settings());
            self.chronicle.journal_snapshot(&snapshot, links);
        }
        (self.chronicle.snapshot, self.depot.origin) = (Some(Arc::new(snapshot)), Some((donor, now)));
    }

    /// The next seat that is up to date and could give its world. Where there is a referee, no seat is trusted with that.
    fn donor(&self) -> Option<(Option<Seat>, Link)> {
        if self.is_refereed() {
            let able =
                self.referee_feed().filter(|(_, feed)| matches!(feed.stage, Stage::Live) && self.halted.is_none());
            return able.map(|(link, _)| (None, link));
        }
        let able = (0..).map(Seat).zip(&self.players).filter(|(_, player)| player.voter && self.halted.is_none());
        let able = able.filter_map(|(seat, player)| Some((seat, player.link?, !player.awaited)));
        let best = able.min_by_key(|&(seat, link, behind)| {
            let holds = self.depot.rebase.is_some_and(|rebase| rebase.holder == Some(link));
            (self.depot.suspects.contains(&seat), !holds, behind, Some(seat) <= self.depot.last_donor)
        });
        best.map(|(seat, link, _)| (Some(seat), link))
    }

    /// Welcomes a client that has waited since `since`, unless a better snapshot is worth waiting for.
    fn serve(&mut self, now: Duration, link: Link, since: Duration, links: &mut Links) -> bool {
        let Chronicle { log, snapshot, from_setup, header, .. } = &self.chronicle;
        let source = match snapshot {
            Some(snapshot) => {
                let Snapshot { ledger, print, packed } = &**snapshot;
                Some((Source::Snapshot(ledger.clone(), *print, packed.len), ledger.entries, ledger.turn))
            }
            None => from_setup.then_some((Source::Setup, 0, header.setup.first_turn - 1)),
        };
        let Some((source, entries, turn)) = source.filter(|(_, entries, _)| *entries >= log.start()) else {
            // A seat with a world of its own becomes a donor once it has caught up.
            let has_world = |feed: &Feed| matches!(feed.stage, Stage::Loading(None) | Stage::CatchingUp | Stage::Live);
            let coming = match self.chair.sitting() {
                Some(_) => self.referee_feed().is_some_and(|(_, feed)| !matches!(feed.stage, Stage::Waiting(_))),
                None => self.feeds.values().any(|feed| feed.seat.is_some() && has_world(feed)),
            };
            if !coming && self.halted.is_none() {
                // Only the journal reaches back to a good snapshot, and the room reads that when it is next opened.
                for link in std::mem::take(&mut self.feeds).into_keys() {
                    links.close(link, Cause::Retry("the room goes back to its journal for a good snapshot".into()));
                }
            } else if let Some(desync) = &self.halted {
                links.close(link, Cause::Denied(format!("the match has stopped: {desync}").into()));
                self.unlink(now, link, false, links);
            }
            return false;
        };
        let fresh =
            turn + FRESH_TURNS >= self.ledger().turn || self.depot.origin.is_some_and(|(_, came)| came >= since);
        let suits = self.feeds.get(&link).is_none_or(|feed| feed.needs <= Some(turn));
        let coming = self.depot.asked.is_some_and(|(donor, _)| links.bulk_of(donor).is_some());
        let ready = (suits && (fresh || self.donor().is_none())) || (!coming && now >= since + FRESH_WAIT);
        if ready {
            self.welcome(link, source, entries, links);
        }
        ready
    }
}
