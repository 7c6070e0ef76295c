//! What a client does with the room's messages and entries.

use std::time::Duration;

use phalanx_core::{Print, Simulation, limits::MAX_FIRST_TURN};

use super::{Client, ClientError, Event, Lane, Link, Replica, replica::too_large, transfer::World};
use crate::{
    Entry, Header, Ledger, Settings,
    file::{Record, Snapshot, Writer},
    limits::{MAX_LOG_BYTES, MOVE_AFTER},
    wire::{self, Down, Origin, PROTOCOL, Source, Up, Want, Welcome},
};

pub(super) fn broken<T>(problem: impl ToString) -> Result<T, ClientError> {
    Err(ClientError::Protocol(problem.to_string()))
}

impl<S: Simulation> Client<S> {
    pub(super) fn receive(&mut self, now: Duration, message: Down, bytes: usize) -> Result<(), ClientError> {
        let event = match message {
            Down::Hello { protocol, .. } if (PROTOCOL.0..=PROTOCOL.1).contains(&protocol) => {
                // Until the room has the match, it does not know the match's timeout either.
                self.timeout = self.timeout.max(Settings::default().timeout());
                None
            }
            Down::Denied(reason) => return Err(ClientError::Denied(reason)),
            Down::Retry(reason) => {
                self.lose(now, reason.replace(char::is_control, " "));
                None
            }
            Down::Ping(round_trip) => {
                self.outgoing.round_trip = Duration::from_micros(round_trip.into());
                self.transmit(Lane::Turns, &Up::Pong);
                None
            }
            Down::Farewell(agreed) if self.link == Link::Leaving => {
                self.agreed = self.agreed.max(agreed);
                self.finish();
                None
            }
            Down::Desync(_) if self.halted => None,
            Down::Desync(desync) => {
                self.halted = desync.halted;
                Some(Event::Desync(desync))
            }
            Down::Report(report) => Some(self.reported(report)?),
            _ if self.link == Link::Leaving => None,
            Down::Entry { .. } | Down::Backlog(_) | Down::More if self.cases.is_rejoining() => None,
            Down::Case(number, summons) if !self.is_thin() => {
                self.summoned(now, number, summons);
                None
            }
            Down::Lobby(lobby) => {
                lobby.plan.settings.check_all().or_else(broken)?;
                self.dial.arrived(&lobby.plan.settings.relays);
                (self.timeout, self.seat) = (lobby.plan.settings.timeout(), lobby.you);
                // With this the client can make the lobby again, should the relay lose it.
                self.origin = Origin::Lobby(Box::new(lobby.plan.clone()), Some(lobby.id));
                Some(Event::Lobby(lobby))
            }
            Down::Waiting(waiting) => {
                Settings { relays: waiting.relays.clone(), ..Settings::default() }.check().or_else(broken)?;
                self.dial.parked(&waiting.relays);
                if self.origin == Origin::Existing && !waiting.relays.is_empty() {
                    self.origin = Origin::Known;
                }
                // Too few are here, so the others may be at another relay.
                let few = waiting.needs_confirmation || waiting.unattended;
                self.move_at = few.then(|| now + self.dial.jittered(2 * MOVE_AFTER));
                Some(Event::Waiting(waiting))
            }
            Down::Welcome(welcome) if self.link == Link::Joining => return self.welcome(now, *welcome),
            Down::Entry { entry, check, unproven } => return self.entry(now, entry, check, unproven),
            Down::Frame(frame) => return self.take_frame(now, *frame, bytes),
            Down::Answer(number, answer) => {
                self.answered(number, Ok(answer));
                None
            }
            Down::Unanswered(number, why) => {
                self.answered(number, Err(why));
                None
            }
            Down::Timing { since, lateness } => {
                self.outgoing.correct(since, lateness, self.delays().0);
                None
            }
            Down::Status(status) => {
                self.agreed = self.agreed.max(status.agreed);
                Some(Event::Status(status))
            }
            Down::Gauges(gauges) => Some(Event::Gauges(gauges)),
            Down::Said(said) => Some(Event::Said(said)),
            Down::Notice(text) => Some(Event::Notice(text)),
            Down::Wanted(want) => {
                let known = if let Want::Asset(digest) = want {
                    self.config.game.assets().any(|own| own == digest)
                } else {
                    !self.is_thin()
                };
                self.wanted.retain(|earlier| *earlier != want && !matches!(earlier, Want::History(_)));
                self.wanted.extend(known.then_some(want));
                None
            }
            Down::Backlog(newest) if self.link == Link::Playing => {
                self.newest = newest;
                None
            }
            Down::More if self.link == Link::Playing => {
                self.owes_more = true;
                None
            }
            _ => return broken("a message came out of order"),
        };
        self.events.extend(event);
        Ok(())
    }

    fn welcome(&mut self, now: Duration, welcome: Welcome) -> Result<(), ClientError> {
        let Welcome { header, seat, source, newest, diverged, budget } = welcome;
        header.check().or_else(broken)?;
        if header.game.difference("the room", &self.config.game).is_some()
            || seat
                .is_some_and(|own| own.seat.index() >= header.setup.seats.len() || own.accepted >= 2 * MAX_FIRST_TURN)
        {
            return broken("the match is not the one that was joined");
        }
        if matches!(self.origin, Origin::Save(_))
            && self.replica.as_ref().is_some_and(|saved| saved.header.setup != header.setup)
        {
            return Err(ClientError::Denied(format!("room {:?} has another match than the save", header.room).into()));
        }
        self.dial.arrived(&header.settings.relays);
        self.events.extend(std::mem::take(&mut self.interrupted).then_some(Event::Reconnected));
        if diverged {
            self.drop_world();
            self.prediction.cues.told = 0;
            self.events.push_back(Event::Diverged);
        }
        if let Some(seating) = seat {
            self.outgoing.seated(seating, self.claimed.is_some() && self.seat == Some(seating.seat));
        }
        self.outgoing.set_budget(budget);
        (self.seat, self.claimed) = (seat.map(|seating| seating.seat), seat.map(|seating| seating.claimed));
        (self.timeout, self.origin, self.newest, self.move_at) =
            (header.settings.timeout(), Origin::Known, newest, None);
        self.wanted.retain(|want| matches!(want, Want::Asset(_)));
        match source {
            Source::View(view) if self.is_thin() && view.ledger.fits(&header) => self.take_view(header, *view)?,
            _ if self.is_thin() => return broken("a thin client was welcomed without a view"),
            Source::Own if self.replica.as_ref().is_some_and(|own| own.header == header) => self.ready(),
            Source::Setup => {
                self.simulation.start(&header.setup)?;
                let ledger = Ledger::new(&header);
                let print = self.simulation.print(ledger.turn)?;
                self.adopt(header, ledger, print, None)?;
                self.ready();
            }
            Source::Snapshot(ledger, print, len) if ledger.fits(&header) => {
                self.fetch_world(now, World { header, ledger, print }, len);
            }
            _ => return broken("the welcome names a world that cannot be had"),
        }
        Ok(())
    }

    /// The simulation has a new world, from the setup or from this snapshot.
    pub(super) fn adopt(
        &mut self,
        header: Header,
        ledger: Ledger,
        print: Print,
        world: Option<&[u8]>,
    ) -> Result<(), ClientError> {
        if self.config.record {
            let goes_on = self.recorder.as_ref().is_some_and(|recorder| recorder.0 == header.id);
            let first = match world {
                Some(world) => Record::Rebase(Snapshot::pack(ledger.clone(), print, world)),
                None if goes_on => {
                    Record::Rebase(Snapshot::pack(ledger.clone(), print, &self.simulation.save(ledger.turn)?))
                }
                None => Record::Print(ledger.turn, print),
            };
            if !goes_on {
                self.recorded.clear();
                self.recorder = Some((header.id, Writer::begin(&header, &mut self.recorded).map_err(too_large)?));
            }
            self.record(&first)?;
            self.snapshot_due = ledger.turn + u64::from(header.settings.snapshot_every);
        }
        self.outgoing.acknowledge(self.seat, &ledger);
        self.prediction.discard();
        (self.replica, self.agreed, self.caps_speed) = (Some(Replica::new(header, ledger, print)), None, None);
        (self.started, self.bad_snapshots) = (false, (0, 0));
        Ok(())
    }

    pub(super) fn drop_world(&mut self) {
        self.replica = None;
        self.prediction.discard();
    }

    pub(super) fn ready(&mut self) {
        let (repaired, _) = (std::mem::take(&mut self.needs_world), std::mem::take(&mut self.cases));
        if let Some((turn, print)) = self.replica.as_ref().map(|replica| replica.printed) {
            self.outgoing.ready(turn);
            (self.link, self.halted, self.asked_cap, self.asked_busy) = (Link::Playing, false, None, None);
            self.transmit(Lane::Turns, &Up::Ready(turn, print));
            self.events.extend((!std::mem::replace(&mut self.started, true)).then_some(Event::Started));
            if repaired {
                self.announce_repair(turn);
            }
        }
    }

    fn entry(&mut self, now: Duration, entry: Entry, check: [u8; 2], unproven: Option<u32>) -> Result<(), ClientError> {
        let Some(replica) = self.replica.as_mut().filter(|_| self.link == Link::Playing && !self.config.wish.thin)
        else {
            return broken("an entry came out of order");
        };
        replica.log.append(entry.clone()).or_else(broken)?;
        let head = replica.log.head();
        if check != wire::check(head.chain) {
            return broken("the chain of entries does not match");
        }
        self.agreed = self.agreed.max(unproven.and_then(|turns| head.turn.checked_sub(turns.into())));
        self.outgoing.arrived(now, &entry, self.seat, head, &replica.header.settings);
        if replica.log.bytes() > 2 * MAX_LOG_BYTES {
            self.drop_world();
            self.lose(now, "this client fell too far behind, and joins again by snapshot".into());
        }
        Ok(())
    }

    pub(super) fn record(&mut self, record: &Record) -> Result<(), ClientError> {
        let written = self.recorder.as_mut().map(|(_, writer)| writer.record(record, &mut self.recorded));
        Ok(written.unwrap_or(Ok(())).map_err(too_large)?)
    }
}
