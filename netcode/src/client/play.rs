//! Playing the stream on the simulation, one entry at a time.

use std::time::Duration;

use phalanx_core::{Fault, Print, Retention, Simulation, Stepped};

use super::{Client, ClientError, Event, Lane, Link, Progress};
use crate::{
    Entry,
    file::Record,
    limits::*,
    wire::{Control, Up},
};

impl<S: Simulation> Client<S> {
    /// Plays one entry, if one has come.
    pub(super) fn play_next(&mut self, now: Duration) -> Result<(), ClientError> {
        let playable = |turn: &u64| self.started && !self.leaving && self.cases.may_play(*turn);
        let Some(turn) = self.turn().filter(playable) else { return Ok(()) };
        if self.config.last_turn.is_some_and(|last| turn >= last) {
            self.leaving = true;
            return Ok(());
        } else if self.replica.as_ref().is_none_or(|replica| replica.next().is_none()) {
            return Ok(());
        } else if self.is_thin() {
            return self.play_frame(now);
        }
        let (guessed, mut refusals) = self.meet_next_entry()?.map(|guess| (guess.stepped, guess.refusals)).unzip();
        let was_guessed = guessed.is_some();
        self.retain()?;
        let Some(replica) = &mut self.replica else { return Ok(()) };
        let played = replica.play_next(&mut self.simulation, guessed, |command, refusal| {
            if Some(command.seat) == self.seat {
                refusals.get_or_insert_default().push((command.sequence, refusal));
            } else if let Some(overheard) = &mut self.overheard {
                let reason = &refusal.0[..refusal.0.floor_char_boundary(MAX_TEXT_BYTES)];
                overheard.push((command.seat, command.sequence, reason.into()));
            }
        })?;
        let Some((entry, stepped)) = played else { return Ok(()) };
        let (turn, (printed, print)) = (replica.played.turn, replica.printed);
        self.tell_refusals(refusals.unwrap_or_default());
        if self.recorder.is_some() {
            self.record(&Record::Entry(entry.clone()))?;
        }
        let print = (stepped.is_some() && printed == turn).then_some(print);
        if let Some(print) = print {
            self.outgoing.prints.extend((self.link == Link::Playing && !self.cases.is_odd()).then_some(print));
            self.record(&Record::Print(turn, print))?;
        }
        if stepped.is_some() {
            self.record_world(turn)?;
        }
        self.announce(now, entry, stepped, print, was_guessed)
    }

    /// Tells of an entry that was played.
    pub(super) fn announce(
        &mut self,
        now: Duration,
        entry: Entry,
        stepped: Option<Stepped>,
        print: Option<Print>,
        was_guessed: bool,
    ) -> Result<(), ClientError> {
        match (entry, stepped) {
            (Entry::Turn(commands), Some(stepped)) => {
                let turn = stepped.turn;
                self.caps_speed = Some(stepped.caps_speed);
                self.confirm(now, &stepped, was_guessed)?;
                self.events.push_back(Event::Turn { stepped, print, commands });
                if turn == self.newest || (turn < self.newest && turn.is_multiple_of(FRESH_TURNS / 4)) {
                    self.events.push_back(Event::Progress(Progress::CatchUp(turn, self.newest)));
                }
            }
            (entry, _) => {
                if matches!(entry, Entry::Speed(_) | Entry::Host(_)) {
                    self.asked_cap = None;
                }
                self.events.push_back(Event::Entry(entry));
            }
        }
        self.ask_for_cap();
        Ok(())
    }

    /// Records the world after the turn that was just played, if it was repaired or a snapshot is due.
    fn record_world(&mut self, turn: u64) -> Result<(), ClientError> {
        let rebase = std::mem::take(&mut self.owes_rebase);
        let due = rebase || (self.recorder.is_some() && turn >= self.snapshot_due);
        let Some(replica) = self.replica.as_ref().filter(|_| due) else { return Ok(()) };
        let snapshot = replica.snapshot(&mut self.simulation)?;
        self.snapshot_due = turn + snapshot.spacing(&replica.header.settings);
        self.record(&if rebase { Record::Rebase(snapshot) } else { Record::Snapshot(snapshot) })
    }

    /// Has the simulation keep, through its next step, the last agreed world and whatever a case has pinned.
    pub(super) fn retain(&mut self) -> Result<(), Fault> {
        let (lead, predicts) = (self.prediction.lead(), self.window() > 0);
        let Some(replica) = &mut self.replica else { return Ok(()) };
        let (played, settings) = (replica.played.turn, &replica.header.settings);
        // Agreement is no news to a client that catches up, and its prints are checked as they come.
        let agreed = if played < self.newest { played } else { self.agreed.unwrap_or(self.newest).min(played) };
        let trip = self.outgoing.round_trip.as_micros() / replica.played.speed.period().max(MIN_PERIOD).as_micros();
        let spare = SPARE_CHECKPOINTS + u64::from(settings.print_every) + trip.min(MAX_DELAY.into()) as u64;
        let floor = self.cases.pinned().unwrap_or(u64::MAX).min(agreed.saturating_sub(spare));
        let most = if predicts && self.cases.pinned().is_none() { MAX_PREDICTING_CHECKPOINTS } else { MAX_CHECKPOINTS };
        let turns = ((played - floor).min(most) + lead + 1) as u32;
        let bytes = match self.cases.pinned() {
            // No budget may take the sealed world from under the guesses.
            _ if predicts || lead > 0 => u64::MAX,
            Some(_) => PINNED_BYTES,
            None => self.config.checkpoint_bytes,
        };
        replica.past.retain(&mut self.simulation, Retention { turns, bytes })
    }

    /// Asks a turn-based room for a turn that the game wants without a command. For thin clients the referee does.
    pub(super) fn tell_if_busy(&mut self) -> Result<(), Fault> {
        let speaks = self.link == Link::Playing && !self.is_thin() && (self.seat.is_some() || self.overheard.is_some());
        let replica = self.replica.as_ref().filter(|it| speaks && it.header.settings.turn_based && it.next().is_none());
        let Some(played) = replica.map(|it| &it.played).filter(|_| !self.cases.is_odd()) else { return Ok(()) };
        if self.asked_busy.replace(played.entries) != Some(played.entries) && self.simulation.is_busy()? {
            self.transmit(Lane::Turns, &Up::Busy(played.turn));
        }
        Ok(())
    }

    /// The host's client tells the room when the game's speed condition begins or ceases to hold.
    fn ask_for_cap(&mut self) {
        let Some(replica) =
            self.replica.as_ref().filter(|replica| self.link == Link::Playing && replica.played.turn >= self.newest)
        else {
            return;
        };
        let head = replica.log.head();
        if let Some(capped) =
            self.caps_speed.filter(|&capped| capped != head.speed.capped && self.asked_cap != Some(capped))
            && self.seat.is_some_and(|seat| head.host == Some(seat))
        {
            self.asked_cap = Some(capped);
            self.transmit(Lane::Turns, &Up::Control(Control::Capped(capped)));
        }
    }
}
