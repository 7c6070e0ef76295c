//! Compares the seats' prints.

use std::collections::{BTreeMap, VecDeque};

use phalanx_core::{Print, Seat};

use crate::{Desync, limits::KEPT_PRINTS};

#[derive(Default)]
pub(super) struct Jury {
    /// Reports for the turns that have no verdict yet.
    pending: BTreeMap<u64, Vec<(Seat, Print)>>,
    /// The latest agreed turns, ascending, each with its print and one seat that had it.
    agreed: VecDeque<(u64, Print, Seat)>,
}

impl Jury {
    /// The last turn on which all agreed.
    pub fn agreed(&self) -> Option<u64> {
        self.agreed.back().map(|agreed| agreed.0)
    }

    /// Takes a report, and returns whether it matches all that is known of its turn.
    pub fn report(&mut self, seat: Seat, turn: u64, print: Print) -> Result<bool, Desync> {
        if self.agreed().is_none_or(|agreed| turn > agreed) {
            let reports = self.pending.entry(turn).or_default();
            reports.push((seat, print));
            return Ok(reports[0].1 == print);
        }
        match self.agreed.binary_search_by_key(&turn, |agreed| agreed.0).map(|index| self.agreed[index]) {
            Ok((_, agreed, witness)) if agreed != print => {
                Err(Desync { turn, prints: vec![(witness, agreed), (seat, print)], odd: vec![seat] })
            }
            known => Ok(known.is_ok()),
        }
    }

    /// The verdict on the oldest open turn, if it is no later than `complete`.
    pub fn judge(&mut self, complete: u64) -> Option<Result<(u64, Print), Desync>> {
        let (turn, mut prints) = self.pending.first_entry().filter(|first| *first.key() <= complete)?.remove_entry();
        let (witness, first) = prints[0];
        if prints.iter().all(|&(_, print)| print == first) {
            if self.agreed.len() == KEPT_PRINTS {
                self.agreed.pop_front();
            }
            self.agreed.push_back((turn, first, witness));
            return Some(Ok((turn, first)));
        }
        prints.sort();
        let backers = |print| prints.iter().filter(|report| report.1 == print).count();
        let majority = prints.iter().map(|report| report.1).find(|&print| 2 * backers(print) > prints.len());
        let odd = prints.iter().filter(|report| majority.is_some_and(|print| print != report.1));
        Some(Err(Desync { turn, odd: odd.map(|report| report.0).collect(), prints }))
    }
}
