//! What a client keeps of the turns that it has played, in case of a desync or a rollback.

use std::collections::VecDeque;

use phalanx_core::{Fault, Node, Retention, Simulation};

use crate::limits::{MAX_CHECKPOINTS, REPORT_LINES, REPORT_TURNS};

/// Prints that are closer together than this get no snapshots of their own, as those would cost more than the steps.
const MIN_ANCHOR_SPACING: u64 = 8;

/// A larger event is counted and not kept. A report shows far less of one, and hundreds of turns' are held.
const MAX_NOTED_EVENT_BYTES: usize = 4 << 10;

#[derive(Default)]
pub(super) struct Past {
    /// What the simulation was last told, and whether it has no checkpoints.
    retention: Option<Retention>,
    unsupported: bool,
    /// The most checkpoints that it was ever told to keep.
    depth: u32,
    /// The snapshots of the last two printed turns, for a world whose checkpoints are too heavy to reach back to them.
    anchors: VecDeque<(u64, Vec<u8>)>,
    /// The recent turns that had events, each with the first of them and their number.
    events: VecDeque<(u64, Vec<Vec<u8>>, usize)>,
}

impl Past {
    /// Whether a simulation's checkpoints reach a turn.
    pub fn reaches(simulation: &mut dyn Simulation, turn: u64) -> bool {
        simulation.branch(turn, Node::Part(0)).is_ok()
    }

    pub fn has_checkpoints(&self) -> bool {
        !self.unsupported
    }

    pub fn depth(&self) -> u64 {
        self.depth.into()
    }

    /// Sets what the simulation keeps from its next turn on.
    pub fn retain(&mut self, simulation: &mut dyn Simulation, retention: Retention) -> Result<(), Fault> {
        if !self.unsupported && self.retention.replace(retention) != Some(retention) {
            match simulation.keep_checkpoints(retention) {
                Err(Fault::Unsupported) => self.unsupported = true,
                result => result.map(|()| self.depth = self.depth.max(retention.turns))?,
            }
        }
        Ok(())
    }

    /// A turn is about to be printed, and `before` was the last.
    pub fn anchor(&mut self, simulation: &mut dyn Simulation, before: u64, turn: u64) -> Result<(), Fault> {
        if self.unsupported || turn - before < MIN_ANCHOR_SPACING || Self::reaches(simulation, before) {
            self.anchors.clear();
        } else {
            self.anchors.drain(..self.anchors.len().saturating_sub(1));
            self.anchors.push_back((turn, simulation.save(turn)?));
        }
        Ok(())
    }

    /// The snapshot of a printed turn, if it is within reach.
    pub fn snapshot(&self, simulation: &mut dyn Simulation, turn: u64) -> Option<Vec<u8>> {
        let anchor = self.anchors.iter().find(|anchor| anchor.0 == turn);
        anchor.map(|anchor| anchor.1.clone()).or_else(|| simulation.save(turn).ok())
    }

    /// The world was replaced, so what was kept of it is wrong.
    pub fn forget_worlds(&mut self) {
        self.anchors.clear();
    }

    pub fn note(&mut self, turn: u64, events: &[Vec<u8>]) {
        let horizon = turn.saturating_sub(self.depth().min(MAX_CHECKPOINTS) + REPORT_TURNS);
        while self.events.pop_front_if(|noted| noted.0 < horizon).is_some() {}
        if !events.is_empty() {
            let first = events.iter().take(REPORT_LINES).take_while(|event| event.len() <= MAX_NOTED_EVENT_BYTES);
            self.events.push_back((turn, first.cloned().collect(), events.len()));
        }
    }

    /// The first events of a recent turn, and how many it had.
    pub fn events(&self, turn: u64) -> (&[Vec<u8>], usize) {
        self.events.iter().find(|noted| noted.0 == turn).map_or((&[], 0), |noted| (&noted.1, noted.2))
    }
}
