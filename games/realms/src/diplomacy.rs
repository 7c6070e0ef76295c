//! Wars, peace and truces.

use phalanx_core::*;

use crate::{CountryId, Event, Realms};

/// Two countries, in either order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Portable)]
pub struct Pair {
    /// The one with the lower number.
    pub low: CountryId,
    /// The other.
    pub high: CountryId,
}

impl Pair {
    /// The pair of two countries.
    pub fn of(a: CountryId, b: CountryId) -> Self {
        Self { low: a.min(b), high: a.max(b) }
    }

    /// The other country, if `one` is in the pair.
    pub fn other(self, one: CountryId) -> Option<CountryId> {
        (self.low == one).then_some(self.high).or((self.high == one).then_some(self.low))
    }
}

/// A war between a [`Pair`].
#[derive(Clone, Copy, Debug, Portable)]
pub struct War {
    /// The day on which it was declared.
    pub began: Date,
    /// The locations that have changed hands in it.
    pub conquests: u32,
    /// The country that has offered peace.
    pub offered_by: Option<CountryId>,
}

impl Realms {
    /// Whether two countries are at war with each other.
    pub fn at_war(&self, a: CountryId, b: CountryId) -> bool {
        a != b && self.wars.contains_key(&Pair::of(a, b))
    }

    pub(crate) fn may_declare(&self, by: CountryId, on: CountryId, today: Date) -> Result<(), Refusal> {
        if on == by || !self.lives(on) {
            return Err(format!("there is no other living country {on}").into());
        }
        if self.at_war(by, on) {
            return Err(format!("you are at war with country {on} already").into());
        }
        match self.truces.get(&Pair::of(by, on)) {
            Some(&end) if today < end => Err(format!("your truce with country {on} lasts until {end}").into()),
            _ => Ok(()),
        }
    }

    pub(crate) fn declare_war(&mut self, by: CountryId, on: CountryId, turn: &mut Turn<Event>) -> Result<(), Refusal> {
        self.may_declare(by, on, turn.date())?;
        self.wars.insert(Pair::of(by, on), War { began: turn.date(), conquests: 0, offered_by: None });
        self.counters.wars_begun += 1;
        turn.emit(Event::WarDeclared(by, on));
        Ok(())
    }

    pub(crate) fn offer_peace(&mut self, by: CountryId, to: CountryId, turn: &mut Turn<Event>) -> Result<(), Refusal> {
        let pair = Pair::of(by, to);
        let war = self.wars.get_mut(&pair).ok_or_else(|| format!("you are not at war with country {to}"))?;
        match war.offered_by.replace(by) {
            None => turn.emit(Event::PeaceOffered(by, to)),
            Some(offerer) if offerer == by => return Err("you have offered peace already".into()),
            Some(_) => self.end_war(pair, turn),
        }
        Ok(())
    }

    pub(crate) fn end_war(&mut self, pair: Pair, turn: &mut Turn<Event>) {
        self.wars.remove(&pair);
        self.truces.insert(pair, turn.date().plus_days(self.numbers.truce_days));
        self.counters.wars_ended += 1;
        turn.emit(Event::WarEnded(pair.low, pair.high));
    }
}
