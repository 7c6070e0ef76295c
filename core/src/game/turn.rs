//! What the rules may know and do in a turn, besides changing the world.

use alloc::vec::Vec;

use super::{SeatInfo, Setup};
use crate::{Calendar, Chunk, Date, Dice, Lanes, Merge, Workers, pack::Packs, schedule};

/// The turn being played. `E` is the game's [`Event`](crate::Game::Event).
pub struct Turn<'a, E = ()> {
    pub(crate) number: u64,
    pub(crate) setup: &'a Setup,
    pub(crate) packs: &'a Packs,
    pub(crate) calendar: Calendar,
    pub(crate) events: &'a mut Vec<E>,
    pub(crate) workers: &'a Workers,
}

impl<'a, E: Send> Turn<'a, E> {
    /// This turn's number.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// This turn's date, by the game's [`CALENDAR`](crate::Game::CALENDAR).
    pub fn date(&self) -> Date {
        self.calendar.date(self.number)
    }

    /// This turn's dice for one purpose. Give each use its own purpose, or the uses get the same rolls.
    pub fn dice(&self, purpose: &str) -> Dice {
        Dice::new(self.setup.seed, self.number, purpose)
    }

    /// The value of one of the game's [`RULES`](crate::Game::RULES).
    pub fn rule(&self, name: &str) -> i64 {
        self.setup.rule(name)
    }

    /// The data and assets of this match. They never change.
    pub fn packs(&self) -> &'a Packs {
        self.packs
    }

    /// Every seat as it is now.
    pub fn seats(&self) -> &'a [SeatInfo] {
        &self.setup.seats
    }

    /// Tells pages and logs that something happened.
    pub fn emit(&mut self, event: E) {
        self.events.push(event);
    }

    /// Runs `work` on each chunk of 16,384 rows, on several threads if the engine has them.
    ///
    /// Each call gets its chunk's slice of every one of the [`Lanes`], and may read anything else. What it cannot write
    /// itself it returns: sums, [`Edits`](crate::Edits), or messages for [`Table::deliver`](crate::Table::deliver).
    /// Results and events [`Merge`] in chunk order, so the number of threads never shows.
    ///
    /// ```
    /// # use phalanx_core::*;
    /// # #[derive(Row)] struct Unit { hp: i32, poison: i32 }
    /// # fn step(units: &mut Table<Unit>, turn: &mut Turn) {
    /// let (ids, columns) = units.split();
    /// let deaths = turn.pass((ids, &mut columns.hp, &columns.poison), |_, (ids, hp, poison)| {
    ///     let mut deaths = Edits::default();
    ///     for row in 0..ids.len() {
    ///         hp[row] -= poison[row];
    ///         if hp[row] <= 0 {
    ///             deaths.despawn(ids[row]);
    ///         }
    ///     }
    ///     deaths
    /// });
    /// units.apply(deaths);
    /// # }
    /// ```
    pub fn pass<L: Lanes, M: Merge>(&mut self, lanes: L, work: impl Fn(&mut Chunk<E>, L::Slices) -> M + Sync) -> M {
        schedule::pass(self.workers, self.events, lanes, work)
    }
}
