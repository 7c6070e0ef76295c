//! The day of every pop: work, tax, spending, mood and growth. This pass is most of a turn.

use std::ops::Range;

use phalanx_core::*;

use crate::{Event, LocationId, Realms, state::PENCE_IN_CROWN};

const DAY: Fix32 = Fix32::ratio(1, 365);
/// A day's work is worth from this share of the wage to one more.
const WORST_DAY: Fix32 = Fix32::ratio(1, 2);

/// A pop's home and its row.
pub type Resident = (LocationId, u32);

/// The crowns that each country collects.
#[derive(Default)]
struct Revenue(Vec<Fix64>);

impl Merge for Revenue {
    fn merge(&mut self, later: Self) {
        self.0.resize(later.0.len(), Fix64::ZERO);
        self.0.iter_mut().zip(later.0).for_each(|(sum, more)| *sum += more);
    }
}

impl Realms {
    /// Plays the day of every pop, and returns those who live in `district`, in the order of their rows.
    pub(crate) fn live_a_day(&mut self, district: Range<LocationId>, turn: &mut Turn<Event>) -> Vec<Resident> {
        let (numbers, dice) = (&*self.numbers, turn.dice("work"));
        let (offers, owners, taxes) = (&self.locations.offers[..], &self.locations.owner[..], &self.countries.tax[..]);
        let (ids, pops) = self.pops.split();
        let lanes = (ids, &pops.home, &pops.culture, &pops.job, &mut pops.size, &mut pops.wealth, &mut pops.mood);
        let (Revenue(revenue), residents) = turn.pass(lanes, |chunk, (ids, home, culture, job, size, wealth, mood)| {
            let mut pence = vec![Fix64::ZERO; taxes.len()];
            for row in 0..ids.len() {
                let (offer, owner) = (offers[home[row] as usize][job[row] as usize], owners[home[row] as usize]);
                let rate = taxes[usize::from(owner)];
                let income = offer.wage * (WORST_DAY + dice.of(ids[row]).fraction());
                let tax = income * rate;
                pence[usize::from(owner)] += Fix64::from(size[row] * tax);
                let purse = wealth[row] + income - tax;
                let spent = purse * numbers.spending;
                wealth[row] = purse - spent;
                let plenty = (spent * offer.buys - Fix32::ONE).min(Fix32::ONE);
                let foreign = if culture[row] == owner { Fix32::ZERO } else { numbers.foreign_rule };
                mood[row] = mood[row] + (plenty - rate - foreign - mood[row]) * numbers.mood_speed;
                size[row] = size[row] + size[row] * DAY * (plenty * numbers.growth);
            }
            let residents = home.iter().copied().zip(chunk.rows().start as u32..);
            let residents: Vec<_> = residents.filter(|(home, _)| district.contains(home)).collect();
            (Revenue(pence.into_iter().map(|pence| pence / PENCE_IN_CROWN).collect()), residents)
        });
        self.countries.treasury.iter_mut().zip(revenue).for_each(|(treasury, crowns)| *treasury += crowns);
        residents
    }
}
