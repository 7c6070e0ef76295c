//! A room in play. This file holds its state, and the stream's way out.

mod control;
mod court;
mod referee;
mod seats;
mod snapshots;
mod thin;
mod turns;

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
    time::Duration,
};

use phalanx_core::{Print, Seat};

use self::{court::Court, referee::Chair, snapshots::Depot, thin::Thin, turns::Queued};
use super::{
    Action, Link,
    chronicle::Chronicle,
    links::{Cause, Links},
};
use crate::{
    Denial, Desync, Entry, Ledger, Patience, Settings,
    file::Snapshot,
    limits::*,
    wire::{self, Down, Gauge, Status, Up},
};

/// How often the status is looked at, and the log trimmed.
const TICK: Duration = Duration::from_millis(250);

/// How long a seat is shown as holding up turns after it last did, so that the mark does not flicker.
const BLAME_TIME: Duration = Duration::from_secs(1);

pub(super) struct Play {
    pub chronicle: Chronicle,
    players: Vec<Player>,
    /// The seats whose last claim is by somebody who has not played them yet.
    newcomers: BTreeSet<Seat>,
    feeds: BTreeMap<Link, Feed>,
    depot: Depot,
    court: Court,
    chair: Chair,
    /// Whether a thin client may have come that the referee has not been told of.
    thin_waiting: bool,
    /// When the next turn is due; none while the match stands still.
    due: Option<Duration>,
    /// Whether the next turn is due and waits, and one of the seats that it then waits for.
    held: bool,
    straggler: usize,
    /// When something will happen even if no message comes. Whatever can wait a moment waits for the tick.
    pub deadline: Duration,
    /// When commands may next cause an entry at once.
    prompt: Duration,
    /// In a turn-based room: when the last turn was sealed, and whether the game wants the next without a command.
    last_sealed: Duration,
    busy: bool,
    halted: Option<Desync>,
    /// Whether the clients that waited for this epoch are being let in.
    resuming: bool,
    status: Status,
    next_tick: Duration,
    /// The last sealed turn at each of the last ticks, oldest first.
    recent: [u64; 4],
    /// The most bytes that the log keeps. A resumed room starts with all since its last snapshot, however much.
    log_limit: usize,
}

/// A seat, and what its client has sent.
#[derive(Default)]
struct Player {
    link: Option<Link>,
    /// All its commands up to this turn are in.
    upto: u64,
    /// Whether turns wait for it, and whether verdicts on prints do.
    awaited: bool,
    voter: bool,
    /// Commands that wait to be sealed, and their weight.
    queue: VecDeque<Queued>,
    queued: usize,
    /// The turn of the first of them that is still with the referee, which holds up that turn as a late packet would.
    untranslated: Option<u64>,
    /// The sequence number of the last command that it sent.
    sequence: u64,
    /// Since which turn its packets have been timed, and their least lateness in microseconds.
    timing: Option<(u64, i64)>,
    /// When it last held up a turn.
    blamed: Option<Duration>,
    /// When the room stops pausing for it.
    expires: Option<Duration>,
}

/// The stream's way to one client.
struct Feed {
    seat: Option<Seat>,
    stage: Stage,
    /// The number of entries that it has.
    cursor: u64,
    /// The last turn whose print it reported; none until it is ready.
    reported: Option<u64>,
    /// The first turn whose print it reported with the world that it has now.
    since: u64,
    /// An observer's reports that wait for the seats' verdict.
    unchecked: VecDeque<(u64, Print)>,
    /// Whether its world is known to be wrong, so that its prints count for nothing.
    odd: bool,
    /// Once it has joined again after a desync, the turn of that. An earlier snapshot might lead it there again.
    needs: Option<u64>,
    /// Whether its last print is at odds with the others'.
    contradicted: bool,
    /// Whether its own copy is of another history.
    diverged: bool,
}

enum Stage {
    /// For a snapshot, since this time.
    Waiting(Duration),
    /// It was welcomed, and gets its world, perhaps from this snapshot.
    Loading(Option<Arc<Snapshot>>),
    /// It plays past entries, and will ask for more.
    CatchingUp,
    Live,
    /// It gets the referee's frames, and nothing of the stream.
    Thin(Thin),
    /// It is let go by this time, even without a verdict on its last prints.
    Leaving(Duration),
}

impl Play {
    fn new(now: Duration, chronicle: Chronicle) -> Self {
        Self {
            players: chronicle.ledger().seats.iter().map(|_| Player::default()).collect(),
            newcomers: BTreeSet::new(),
            feeds: BTreeMap::new(),
            depot: Depot::new(&chronicle),
            court: Court::default(),
            chair: Chair::None,
            thin_waiting: false,
            due: None,
            held: false,
            straggler: 0,
            deadline: now,
            prompt: now,
            last_sealed: now,
            busy: false,
            halted: None,
            resuming: false,
            status: Status::default(),
            next_tick: now + TICK,
            recent: [chronicle.ledger().turn; 4],
            log_limit: chronicle.log.bytes() + MAX_LOG_BYTES,
            chronicle,
        }
    }

    fn ledger(&self) -> &Ledger {
        self.chronicle.ledger()
    }

    fn settings(&self) -> &Settings {
        &self.chronicle.header.settings
    }

    pub fn handle(&mut self, now: Duration, link: Link, message: Up, links: &mut Links) -> Result<(), Denial> {
        let Some(feed) = self.feeds.get_mut(&link) else { return Ok(()) };
        match (message, &feed.stage) {
            (_, Stage::Leaving(_)) => {}
            (Up::Leave, _) => self.leave(now, link, links),
            (message, Stage::Thin(_)) => self.thin_message(now, link, message, links)?,
            (Up::Ready(turn, print), Stage::Loading(_)) if turn <= self.chronicle.ledger().turn => {
                feed.since = turn;
                feed.seat.inspect(|seat| self.players[seat.index()].upto = turn);
                self.send_backlog(now, link, links);
                self.halted.iter().for_each(|desync| links.send(link, &Down::Desync(desync.clone())));
                self.report(now, link, turn, print, links);
                self.send_status(now, link, links);
            }
            (Up::BadSnapshot, Stage::Loading(Some(snapshot))) => {
                let snapshot = snapshot.clone();
                feed.stage = Stage::Waiting(now);
                self.discredit(&snapshot, links);
            }
            (Up::More, Stage::CatchingUp) => {
                self.send_backlog(now, link, links);
                // The rest may hold no turn, and so bring no further print.
                self.take_in_if_near(link, links);
            }
            (Up::Packet(packet), Stage::CatchingUp | Stage::Live) => self.packet(now, link, packet, links)?,
            (Up::Case(number, said), _) => self.testify(now, link, number, said, links),
            _ => return Err("a message came out of order".into()),
        }
        Ok(())
    }

    /// Tells a client that has just become ready, and everybody else if the status has changed.
    fn send_status(&mut self, now: Duration, link: Link, links: &mut Links) {
        if !self.publish_status(now, links) {
            links.send(link, &Down::Status(self.status(now)));
        }
    }

    pub fn advance(&mut self, now: Duration, held: Option<&String>, links: &mut Links) {
        if self.ledger().held.as_ref() != held {
            self.append(Entry::Hold(held.cloned()), links);
        }
        self.tend_referee(now, links);
        self.tend_thin_clients(links);
        self.judge(now, links);
        self.tend_seats(now, links);
        self.seal(now, links);
        self.tend_snapshots(now, links);
        let (agreed, halted) = (self.chronicle.jury.agreed(), self.halted.is_some());
        let settled =
            |feed: &Feed| matches!(feed.stage, Stage::Leaving(by) if halted || agreed >= feed.reported || now >= by);
        for (link, _) in self.feeds.extract_if(.., |_, feed| settled(feed)) {
            links.send(link, &Down::Farewell(agreed));
            links.close(link, Cause::Done);
        }
        if now >= self.next_tick {
            self.next_tick = now + TICK;
            self.tick(now, links);
        }
        let expiries = self.players.iter().filter_map(|player| player.expires);
        self.deadline = expiries.chain(self.turn_deadline()).fold(self.next_tick, Duration::min);
    }

    /// Tells everybody the status if it has changed, and returns whether it has.
    fn publish_status(&mut self, now: Duration, links: &mut Links) -> bool {
        let status = self.status(now);
        let timeless =
            |status: &Status| Status { away: status.away.iter().map(|away| (away.0, 0)).collect(), ..status.clone() };
        let changed = timeless(&status) != timeless(&self.status);
        if changed {
            let ready = self.feeds.iter().filter(|(_, feed)| {
                matches!(feed.stage, Stage::CatchingUp | Stage::Live | Stage::Thin(Thin::Watching { .. }))
            });
            links.broadcast(ready.map(|(&link, _)| link), &Down::Status(status.clone()));
            self.status = status;
        }
        changed
    }

    fn tick(&mut self, now: Duration, links: &mut Links) {
        (0..self.players.len()).for_each(|index| self.blame(now, index));
        // Packets go by the clock, so only its prints show that a client cannot step fast enough.
        for seat in self.chronicle.header.setup.seats() {
            let reported = self.players[seat.index()].link.and_then(|link| self.feeds.get(&link)?.reported);
            if self.settings().patience != Patience::Unlimited && reported.is_some_and(|at| !self.is_near(seat, at)) {
                self.players[seat.index()].awaited = false;
            }
        }
        self.publish_status(now, links);
        self.recent = [self.recent[1], self.recent[2], self.recent[3], self.ledger().turn];
        let served = self.feeds.values().filter(|feed| matches!(feed.stage, Stage::Loading(_) | Stage::CatchingUp));
        let source = self.chronicle.snapshot.as_ref().map_or(0, |snapshot| snapshot.ledger.entries);
        let needed = served
            .map(|feed| feed.cursor)
            .fold(source.min(self.ledger().entries.saturating_sub(ROOM_ENTRIES)), u64::min);
        self.chronicle.log.trim(|dropped, bytes| dropped < needed || bytes > self.log_limit);
        self.chronicle.jury.forget(self.chronicle.log.start_turn());
    }

    fn status(&self, now: Duration) -> Status {
        let seats = |chosen: &dyn Fn(&Player) -> bool| {
            (0..).map(Seat).zip(&self.players).filter(|(_, player)| chosen(player)).map(|(seat, _)| seat).collect()
        };
        let left = |player: &Player| Some(player.expires?.saturating_sub(now).as_millis() as u32);
        let still = self.settings().turn_based || self.ledger().is_paused();
        Status {
            holding: seats(&|player| player.blamed.is_some_and(|blamed| now < blamed + BLAME_TIME)),
            behind: seats(&|player| player.link.is_some() && !player.awaited),
            away: (0..).map(Seat).zip(&self.players).filter_map(|(seat, player)| Some((seat, left(player)?))).collect(),
            agreed: self.chronicle.jury.agreed().filter(|_| still),
        }
    }

    pub fn gauges(&self, links: &Links) -> Vec<Gauge> {
        let gauge = |(seat, player): (Seat, &Player)| {
            let (member, feed) = (links.member(player.link?)?, self.feeds.get(&player.link?)?);
            let due = feed.reported.map_or(0, |turn| {
                self.ledger().turn + 1 - self.settings().next_print(turn).min(self.ledger().turn + 1)
            });
            Some(Gauge {
                seat,
                round_trip_micros: member.round_trip_micros(),
                lag_turns: due.try_into().unwrap_or(u32::MAX),
            })
        };
        (0..).map(Seat).zip(&self.players).filter_map(gauge).collect()
    }

    /// Adds an entry to the stream: to the journal first, and then to every client that is up to date.
    fn append(&mut self, entry: Entry, links: &mut Links) {
        self.chronicle.append(entry.clone(), links).expect("the room makes only entries that can follow");
        // No client could give such a room an entry back, so none takes effect before it is safe.
        links.actions.extend(self.settings().thin_only.then_some(Action::Sync));
        let Ledger { turn, chain, entries, .. } = *self.ledger();
        if let (Entry::Turn(_), Some(sitting)) = (&entry, self.chair.sitting_mut()) {
            sitting.last_turn = entries;
        }
        let unproven = self.chronicle.jury.agreed().and_then(|agreed| (turn - agreed).try_into().ok());
        let live = self.feeds.iter().filter(|(_, feed)| matches!(feed.stage, Stage::Live)).map(|(&link, _)| link);
        links.broadcast(live, &Down::Entry { entry, check: wire::check(chain), unproven });
    }

    /// Sends a client the next of the entries that it lacks.
    fn send_backlog(&mut self, now: Duration, link: Link, links: &mut Links) {
        let Some(feed) = self.feeds.get_mut(&link) else { return };
        let Some(mut backlog) = self.chronicle.log.after(feed.cursor) else {
            links.close(link, Cause::Retry("the client fell too far behind to catch up".into()));
            return self.unlink(now, link, true, links);
        };
        // The match has gone on while the client got its world, and its progress is measured against that.
        links.send(link, &Down::Backlog(self.chronicle.ledger().turn));
        let mut sent = 0;
        while sent < BACKLOG_WINDOW
            && let Some(kept) = backlog.next()
        {
            links.send(link, &Down::Entry { entry: kept.entry(), check: wire::check(kept.chain), unproven: None });
            (sent, feed.cursor) = (sent + kept.weight(), feed.cursor + 1);
        }
        feed.stage = if backlog.next().is_some() { Stage::CatchingUp } else { Stage::Live };
        if matches!(feed.stage, Stage::CatchingUp) {
            links.send(link, &Down::More);
        }
    }

    fn take_in_if_near(&mut self, link: Link, links: &mut Links) {
        if let Some(&Feed {
            seat: Some(seat),
            stage: Stage::Live | Stage::Thin(_),
            reported: Some(turn),
            contradicted: false,
            odd: false,
            ..
        }) = self.feeds.get(&link)
            && !self.players[seat.index()].awaited
            && self.is_near(seat, turn)
        {
            self.take_in(seat, links);
        }
    }

    /// Whether a seat that has printed `turn` is close enough for turns to wait for it.
    fn is_near(&self, seat: Seat, turn: u64) -> bool {
        let (ledger, settings) = (self.ledger(), self.settings());
        // About a second, since a print is a round trip old when it arrives. In a fast match only the ticks tell.
        let turns = (1_000_000 / ledger.speed.period().as_micros().max(1) as u64).clamp(8, 64)
            + u64::from(settings.print_every);
        let punctual = settings.patience == Patience::Unlimited
            || self.due.is_none()
            || self.players[seat.index()].upto >= ledger.turn;
        (turn + turns >= ledger.turn || turn >= self.recent[0]) && punctual
    }
}
