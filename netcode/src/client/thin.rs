//! What a thin client does in place of playing: it hands the referee's changes to its mirror.

use std::{collections::VecDeque, time::Duration};

use phalanx_core::{Fault, Print, Refusal, Simulation, Stepped};

use super::{Client, ClientError, Event, Link, SendError, receive::broken};
use crate::{
    Header,
    limits::{MAX_LOG_BYTES, MAX_OPEN_QUESTIONS},
    wire::{Frame, Up, View},
};

#[derive(Default)]
pub(super) struct Thin {
    /// One for each entry that has come and is not played, with the bytes of its message.
    frames: VecDeque<(Frame, usize)>,
    bytes: usize,
    /// The number of the last question, and those that have no answer yet.
    asked: u32,
    open: Vec<u32>,
}

impl<S: Simulation> Client<S> {
    /// Whether it simulates nothing, and is sent what its seat sees.
    pub fn is_thin(&self) -> bool {
        self.config.wish.thin
    }

    /// For a thin client: asks the referee one of the game's queries. [`Event::Answer`] will bear the number that this
    /// returns. A client that simulates asks its own [simulation](Self::simulation).
    pub fn ask(&mut self, name: &str, question: Vec<u8>) -> Result<u32, SendError> {
        if self.link != Link::Playing || !self.is_thin() {
            return Err(SendError::NotPlaying);
        } else if self.thin.open.len() >= MAX_OPEN_QUESTIONS {
            return Err(SendError::Backlog);
        }
        self.outgoing.check_size(name.len() + question.len())?;
        self.thin.asked = self.thin.asked.wrapping_add(1);
        self.thin.open.push(self.thin.asked);
        self.tell(&Up::Question(self.thin.asked, name.into(), question)).map(|()| self.thin.asked)
    }

    pub(super) fn answered(&mut self, number: u32, answer: Result<Vec<u8>, String>) {
        if let Some(index) = self.thin.open.iter().position(|&open| open == number) {
            self.events.push_back(Event::Answer(self.thin.open.remove(index), answer));
        }
    }

    pub(super) fn drop_questions(&mut self) {
        while let Some(&number) = self.thin.open.first() {
            self.answered(number, Err(SendError::NotConnected.to_string()));
        }
    }

    pub(super) fn take_view(&mut self, header: Header, view: View) -> Result<(), ClientError> {
        if self.show(&view.changes)? != view.ledger.turn {
            return broken("the view is of another turn");
        }
        (self.thin.frames, self.thin.bytes) = Default::default();
        self.adopt(header, view.ledger, Print::default(), None)?;
        self.ready();
        self.tell_refusals(view.refusals);
        Ok(())
    }

    pub(super) fn take_frame(&mut self, now: Duration, frame: Frame, bytes: usize) -> Result<(), ClientError> {
        let Some(replica) = self.replica.as_mut().filter(|_| self.link == Link::Playing && self.config.wish.thin)
        else {
            return broken("a frame came out of order");
        };
        replica.log.append(frame.entry.clone()).or_else(broken)?;
        self.outgoing.arrived(now, &frame.entry, self.seat, replica.log.head(), &replica.header.settings);
        self.thin.frames.push_back((frame, bytes));
        self.thin.bytes += bytes;
        if self.thin.bytes + replica.log.bytes() > 2 * MAX_LOG_BYTES {
            self.drop_world();
            self.lose(now, "this client fell too far behind, and joins again".into());
        }
        Ok(())
    }

    /// Plays the next frame.
    pub(super) fn play_frame(&mut self, now: Duration) -> Result<(), ClientError> {
        let Some(((frame, bytes), replica)) = self.thin.frames.pop_front().zip(self.replica.as_mut()) else {
            return Ok(());
        };
        let Frame { entry, refusals, events, outcome, caps_speed, changes } = frame;
        self.thin.bytes -= bytes;
        let turn = replica.pass(&entry, &mut self.simulation)?;
        self.show(&changes)?;
        self.tell_refusals(refusals);
        let mut stepped = Stepped::new(turn);
        (stepped.events, stepped.outcome, stepped.caps_speed) = (events, outcome, caps_speed);
        self.announce(now, entry, Some(stepped), None, false)
    }

    fn show(&mut self, changes: &[u8]) -> Result<u64, ClientError> {
        self.simulation.load(changes).or_else(|fault| match fault {
            Fault::BadCall(problem) => broken(problem),
            fault => Err(fault.into()),
        })
    }

    pub(super) fn tell_refusals(&mut self, refusals: Vec<(u64, Refusal)>) {
        for (sequence, refusal) in refusals {
            let refusal = self.outgoing.explain(sequence, refusal);
            self.events.extend(refusal.map(|refusal| Event::Refused { sequence, refusal }));
        }
    }
}
