//! Compares the seats' prints.

use std::collections::{BTreeMap, VecDeque};

use phalanx_core::{Print, Seat};

use crate::{limits::KEPT_PRINTS, log::push_tightly};

#[derive(Default)]
pub(super) struct Jury {
    /// Reports for the turns that have no verdict yet. None of the lists is empty.
    pending: BTreeMap<u64, Vec<(Seat, Print)>>,
    /// The latest agreed turns, ascending, each with its print.
    agreed: VecDeque<(u64, Print)>,
}

impl Jury {
    /// The last turn on which all agreed.
    pub fn agreed(&self) -> Option<u64> {
        self.agreed.back().map(|agreed| agreed.0)
    }

    /// The agreed print of a turn, while it is kept.
    pub fn print(&self, turn: u64) -> Option<Print> {
        self.agreed.binary_search_by_key(&turn, |agreed| agreed.0).ok().map(|index| self.agreed[index].1)
    }

    /// The agreed turns after this one, with their prints.
    pub fn since(&self, turn: u64) -> impl Iterator<Item = (u64, Print)> {
        self.agreed.range(self.agreed.partition_point(|agreed| agreed.0 <= turn)..).copied()
    }

    /// Notes that a later turn than any so far is agreed.
    pub fn agree(&mut self, turn: u64, print: Print) {
        if self.agreed() < Some(turn) {
            if self.agreed.len() == KEPT_PRINTS {
                self.agreed.pop_front();
            }
            push_tightly(&mut self.agreed, (turn, print));
        }
    }

    /// Forgets the prints before this turn, but never the last.
    pub fn forget(&mut self, turn: u64) {
        let old = self.agreed.partition_point(|agreed| agreed.0 < turn);
        self.agreed.drain(..old.min(self.agreed.len().saturating_sub(1)));
    }

    /// Takes back the verdicts from this turn on.
    pub fn retract(&mut self, turn: u64) {
        self.agreed.retain(|agreed| agreed.0 < turn);
        self.pending.clear();
    }

    /// Forgets an odd seat's reports of later turns.
    pub fn strike(&mut self, seat: Seat) {
        self.pending.retain(|_, reports| {
            reports.retain(|report| report.0 != seat);
            !reports.is_empty()
        });
    }

    /// Takes a report, and returns whether no other of its turn contradicts it. The error is the agreed print, if the
    /// turn has another.
    pub fn report(&mut self, seat: Seat, turn: u64, print: Print) -> Result<bool, Print> {
        if self.agreed() < Some(turn) {
            let reports = self.pending.entry(turn).or_default();
            reports.retain(|report| report.0 != seat);
            reports.push((seat, print));
            return Ok(reports[0].1 == print);
        }
        self.print(turn).filter(|&agreed| agreed != print).map_or(Ok(true), Err)
    }

    /// Takes out the oldest open turn with its reports, if it is no later than `complete`.
    pub fn take(&mut self, complete: u64) -> Option<(u64, Vec<(Seat, Print)>)> {
        self.pending.first_entry().filter(|first| *first.key() <= complete).map(|first| first.remove_entry())
    }

    /// The reports of a turn that came after it was taken out.
    pub fn take_late(&mut self, turn: u64) -> Vec<(Seat, Print)> {
        self.pending.remove(&turn).unwrap_or_default()
    }
}
