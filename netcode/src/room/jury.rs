//! Compares the seats' prints.

use std::collections::{BTreeMap, VecDeque};

use phalanx_core::{Print, Seat};

use crate::{Desync, limits::KEPT_PRINTS};

#[derive(Default)]
pub(super) struct Jury {
    /// Reports for the turns that have no verdict yet.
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

    /// Notes that a later turn than any so far is agreed.
    pub fn agree(&mut self, turn: u64, print: Print) {
        if self.agreed() < Some(turn) {
            if self.agreed.len() == KEPT_PRINTS {
                self.agreed.pop_front();
            }
            self.agreed.push_back((turn, print));
        }
    }

    /// Takes a report, and returns whether nothing that is known of its turn contradicts it.
    pub fn report(&mut self, seat: Seat, turn: u64, print: Print) -> Result<bool, Desync> {
        if self.agreed() < Some(turn) {
            let reports = self.pending.entry(turn).or_default();
            reports.retain(|report| report.0 != seat);
            reports.push((seat, print));
            return Ok(reports[0].1 == print);
        }
        match self.print(turn) {
            Some(agreed) if agreed != print => Err(Desync {
                turn,
                prints: vec![(seat, print)],
                odd: vec![seat],
                agreed,
                ruling: crate::Ruling::Agreed,
                halted: true,
            }),
            _ => Ok(true),
        }
    }

    /// The verdict on the oldest open turn, if it is no later than `complete`.
    pub fn judge(&mut self, complete: u64) -> Option<Result<(u64, Print), Desync>> {
        let (turn, mut prints) = self.pending.first_entry().filter(|first| *first.key() <= complete)?.remove_entry();
        let first = prints[0].1;
        if prints.iter().all(|&(_, print)| print == first) {
            self.agree(turn, first);
            return Some(Ok((turn, first)));
        }
        prints.sort();
        let backers = |print| prints.iter().filter(|report| report.1 == print).count();
        let majority = prints.iter().map(|report| report.1).find(|&print| 2 * backers(print) > prints.len());
        let odd = prints.iter().filter(|report| majority.is_some_and(|print| print != report.1));
        Some(Err(Desync {
            turn,
            odd: odd.map(|report| report.0).collect(),
            agreed: majority.unwrap_or(first),
            prints,
            ruling: crate::Ruling::Majority,
            halted: true,
        }))
    }
}
