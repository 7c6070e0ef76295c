//! Running ahead of the sealed turns, and rolling back when one differs from its guess.
//!
//! There is one simulation. The sealed world lies in its checkpoints, and is printed and saved from there. The guess is
//! always that other seats give no new command, so a turn that is sealed as guessed need not be played again.

mod births;
mod cues;

use std::{collections::VecDeque, time::Duration};

use phalanx_core::{Fault, Refusal, Simulation, Stepped};

pub(super) use self::{
    births::{Births, Name, Standing},
    cues::Cues,
};
use super::{Client, ClientError, Delay, Event, Link};
use crate::{Command, Entry, Patience, limits::MAX_PREDICTION};

#[derive(Default)]
pub(super) struct Prediction {
    /// The turns after the last one played, in order.
    guesses: VecDeque<Guess>,
    /// None until the first guess, and for a simulation that does not describe itself.
    pub births: Option<Births>,
    pub cues: Cues,
    /// Whether guesses were taken back, and the world has yet to run ahead again.
    unsettled: bool,
    /// Whether the next step must be a sealed one.
    pub suspended: bool,
}

pub(super) struct Guess {
    commands: Vec<Command>,
    pub stepped: Stepped,
    pub refusals: Vec<(u64, Refusal)>,
}

impl Prediction {
    /// How many turns the world is ahead.
    pub fn lead(&self) -> u64 {
        self.guesses.len() as u64
    }

    /// The guesses hold no longer, whether the world is restored or replaced.
    pub fn discard(&mut self) {
        self.unsettled |= !self.guesses.is_empty();
        self.guesses.clear();
        self.cues.doubt();
        self.births.iter_mut().for_each(Births::doubt);
    }
}

impl<S: Simulation> Client<S> {
    /// The most turns that this client predicts now.
    pub(super) fn window(&self) -> u16 {
        let able = self.seat.is_some()
            && !self.is_thin()
            && self.replica.as_ref().is_some_and(|replica| replica.past.has_checkpoints());
        if able { self.config.predict.min(MAX_PREDICTION) } else { 0 }
    }

    /// By how many turns its packets run ahead, and how many of those a player feels as input delay.
    pub(super) fn delays(&self) -> (u16, u16) {
        let Some(replica) = &self.replica else { return (0, 0) };
        let delay = |delay| self.outgoing.delay(delay, replica.log.head());
        let (chosen, window) = (delay(self.config.input_delay), self.window());
        let felt = if self.config.input_delay == Delay::Adaptive { chosen.saturating_sub(window) } else { chosen };
        match replica.header.settings.patience {
            _ if window == 0 => (chosen, chosen),
            // Strict lockstep has no clock to run ahead by, so the packets cover the round trip, and guesses hide that.
            Patience::Unlimited => (chosen.max(delay(Delay::Adaptive)), felt),
            Patience::Turns(_) => (felt, felt),
        }
    }

    /// The turn to run ahead to, if the client is to predict at all.
    fn horizon(&self) -> Option<u64> {
        let replica = self.replica.as_ref()?;
        let (window, played) = (u64::from(self.window()), replica.played.turn);
        let still = self.halted || self.leaving || replica.played.is_paused() || replica.header.settings.turn_based;
        let current = self.started && played >= self.newest && !self.cases.is_odd() && !self.prediction.suspended;
        let promised = if self.link == Link::Playing { self.outgoing.upto() } else { played + self.prediction.lead() };
        (window > 0 && current && !still).then(|| promised.saturating_sub(self.delays().1.into()).min(played + window))
    }

    /// Whether [`Self::predict`] has anything to do.
    pub(super) fn should_predict(&self) -> bool {
        let (Some(shown), prediction) = (self.shown_turn(), &self.prediction) else { return false };
        let due = self.horizon().map_or(prediction.lead() > 0, |horizon| shown < horizon || self.has_missed_command());
        due || prediction.unsettled || prediction.cues.has_overdue(self.last_chance(shown))
    }

    /// The turn by which an event that was taken back must have happened again.
    fn last_chance(&self, shown: u64) -> u64 {
        if self.halted || self.leaving { u64::MAX } else { shown }
    }

    /// The sequence number of the last own command that the world has run.
    fn guessed_up_to(&self) -> u64 {
        let last = self.prediction.guesses.iter().rev().find_map(|guess| guess.commands.last());
        last.map_or(0, |command| command.sequence)
    }

    /// Whether a command was sent for a turn that had been guessed without it, as after a reconnect.
    fn has_missed_command(&self) -> bool {
        let (Some(shown), Some(seat)) = (self.shown_turn(), self.seat) else { return false };
        let last_is_empty = self.prediction.guesses.back().is_some_and(|guess| guess.commands.is_empty());
        last_is_empty && !self.outgoing.due(seat, self.guessed_up_to(), shown).is_empty()
    }

    /// Takes the world back to the entries that were played.
    pub(super) fn drop_predictions(&mut self) -> Result<(), Fault> {
        if let Some(replica) = self.replica.as_ref().filter(|_| self.prediction.lead() > 0) {
            (self.stats.rollbacks, self.stats.rolled_back) =
                (self.stats.rollbacks + 1, self.stats.rolled_back + self.prediction.lead());
            self.simulation.restore(replica.played.turn)?;
            replica.replay(&mut self.simulation, replica.played.turn, None)?;
            self.prediction.discard();
        }
        Ok(())
    }

    /// Readies the world for the next entry. Returns its guess if it is a turn that was guessed right.
    pub(super) fn meet_next_entry(&mut self) -> Result<Option<Guess>, ClientError> {
        let guesses = &mut self.prediction.guesses;
        match self.replica.as_ref().and_then(|replica| replica.next()).map(|kept| kept.entry()) {
            Some(Entry::Turn(commands)) if guesses.front().is_some_and(|guess| guess.commands == commands) => {
                return Ok(guesses.pop_front());
            }
            Some(Entry::Turn(_) | Entry::Early(_) | Entry::Seat(_)) => self.drop_predictions()?,
            _ => {}
        }
        Ok(None)
    }

    /// A sealed turn has been played, or was found to be as guessed.
    pub(super) fn confirm(&mut self, now: Duration, stepped: &Stepped, guessed: bool) -> Result<(), ClientError> {
        let prediction = &mut self.prediction;
        prediction.suspended = false;
        prediction.cues.confirm(stepped.turn, &stepped.events);
        match &mut prediction.births {
            Some(births) if guessed => births.confirm(stepped.turn),
            Some(births) => births.played(now, &mut self.simulation, stepped.turn, true)?,
            None => {}
        }
        self.tell_outcomes();
        Ok(())
    }

    /// Runs ahead as far as the packets have promised. All entries that have come are played by now.
    pub(super) fn predict(&mut self, now: Duration) -> Result<(), ClientError> {
        let horizon = self.horizon();
        if horizon.is_none() || self.has_missed_command() {
            self.drop_predictions()?;
        }
        while let Some((shown, seat)) = self.shown_turn().zip(self.seat).filter(|(shown, _)| Some(*shown) < horizon) {
            self.retain()?;
            if self.window() == 0 {
                break;
            }
            let (commands, mut refusals) = (self.outgoing.due(seat, self.guessed_up_to(), shown + 1), Vec::new());
            for command in &commands {
                refusals.extend(self.simulation.command(seat, &command.bytes)?.map(|why| (command.sequence, why)));
            }
            let (stepped, prediction) = (self.simulation.step()?, &mut self.prediction);
            if prediction.births.is_none() {
                prediction.births = self.simulation.describe().ok().map(Births::new);
            }
            if let Some(births) = &mut prediction.births {
                births.played(now, &mut self.simulation, shown + 1, false)?;
            }
            prediction.cues.predict(shown + 1, &stepped.events);
            prediction.guesses.push_back(Guess { commands, stepped, refusals });
        }
        self.prediction.unsettled = false;
        let last_chance = self.last_chance(self.shown_turn().unwrap_or(0));
        self.prediction.cues.cancel_overdue(last_chance);
        self.prediction.births.iter_mut().for_each(|births| births.cancel_doubted(now));
        self.tell_outcomes();
        self.events.extend(self.shown_turn().map(Event::Predicted));
        Ok(())
    }

    /// Passes on what has become of events, and of the entities that waiting commands name.
    fn tell_outcomes(&mut self) {
        self.prediction.births.iter().for_each(|births| self.outgoing.review(births));
        self.events.extend(self.prediction.cues.take_news().map(Event::Cues));
    }
}
