//! The day of every pop: work, tax, spending, mood and growth. This pass is most of a turn.
//!
//! Pops go through it in batches, and each batch through a few short loops. So the look-ups, which cannot use SIMD,
//! stay apart from the arithmetic, which can.

use std::ops::Range;

use phalanx_core::*;

use crate::{
    CountryId, Event, Job, LocationId, Numbers, Offer, Realms,
    quick::{Quick, quick},
    state::{JOBS, PENCE_IN_CROWN},
};

/// Pops in a batch: few enough for it to stay in the first-level cache.
const BATCH: usize = 512;
/// Pops in one round of a loop that cannot use SIMD. Under wasmtime each round checks the time limit.
const ROUND: usize = 8;
const DAY: Fix32 = Fix32::ratio(1, 365);
/// A day's work earns from this share of the wage to one more.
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

/// What pops look up about their homes.
struct Surroundings<'a> {
    offers: &'a [[Offer; JOBS]],
    owners: &'a [CountryId],
    taxes: &'a [Fix32],
}

/// What each loop leaves for the next, for each pop of a batch. The loops are never inlined: wasmtime keeps far more
/// in registers in a small function.
struct Batch {
    ruler: [CountryId; BATCH],
    rate: [Quick; BATCH],
    offer: [Offer; BATCH],
    luck: [[u16; 4]; BATCH / 4],
    paid: [Quick; BATCH],
}

impl Batch {
    fn new() -> Self {
        let (zeros, offer) = ([Quick(0); BATCH], [Offer::default(); BATCH]);
        Self { ruler: [0; BATCH], rate: zeros, offer, luck: [[0; 4]; BATCH / 4], paid: zeros }
    }

    #[inline(never)]
    fn look_up(&mut self, homes: &[LocationId], jobs: &[Job], world: &Surroundings<'_>) {
        let (offers, owners, taxes) = (world.offers, &world.owners[..world.offers.len()], world.taxes);
        let mut look_up = |pop: usize, home: LocationId, job: Job| {
            let (offer, ruler) = (offers[home as usize][job as usize], owners[home as usize]);
            (self.offer[pop], self.ruler[pop], self.rate[pop]) = (offer, ruler, quick(taxes[usize::from(ruler)]));
        };
        let (home_rounds, job_rounds) = (homes.as_chunks::<ROUND>().0, jobs.as_chunks::<ROUND>().0);
        for (round, (homes, jobs)) in (0..BATCH / ROUND).zip(home_rounds.iter().zip(job_rounds)) {
            (0..ROUND).for_each(|step| look_up(round * ROUND + step, homes[step], jobs[step]));
        }
        (home_rounds.len() * ROUND..homes.len()).for_each(|pop| look_up(pop, homes[pop], jobs[pop]));
    }

    /// One roll has the luck of four pops.
    #[inline(never)]
    fn roll(&mut self, mut rolls: Rolls) {
        for luck in &mut self.luck {
            let word = rolls.word();
            *luck = [0, 16, 32, 48].map(|shift| (word >> shift) as u16);
        }
    }

    #[inline(never)]
    fn live(
        &mut self,
        cultures: &[CountryId],
        sizes: &mut [Fix32],
        wealth: &mut [Fix32],
        moods: &mut [Fix32],
        numbers: &Numbers,
    ) {
        let [spending, mood_speed, growth, foreign_rule] =
            [numbers.spending, numbers.mood_speed, numbers.growth, numbers.foreign_rule].map(quick);
        let (one, luck) = (quick(Fix32::ONE), self.luck.as_flattened());
        for pop in 0..cultures.len().min(sizes.len()).min(wealth.len()).min(moods.len()).min(BATCH) {
            let (size, mood, offer, rate) = (quick(sizes[pop]), quick(moods[pop]), self.offer[pop], self.rate[pop]);
            let income = quick(offer.wage) * (quick(WORST_DAY) + Quick(luck[pop].into()));
            let tax = income * rate;
            let purse = quick(wealth[pop]) + income - tax;
            let spent = purse * spending;
            let plenty = (spent * quick(offer.buys) - one).min(one);
            let grievance = rate + if cultures[pop] == self.ruler[pop] { Quick(0) } else { foreign_rule };
            self.paid[pop] = size * tax;
            wealth[pop] = (purse - spent).fix();
            moods[pop] = (mood + (plenty - grievance - mood) * mood_speed).fix();
            sizes[pop] = (size + size * quick(DAY) * (plenty * growth)).fix();
        }
    }

    /// Adds the taxes of the first `pops` to each country's sum, in steps of a [`Fix32`] penny.
    #[inline(never)]
    fn collect(&self, pops: usize, sums: &mut [i64]) {
        let mut add = |pop: usize| sums[usize::from(self.ruler[pop])] += i64::from(self.paid[pop].0);
        for round in 0..pops.min(BATCH) / ROUND {
            (0..ROUND).for_each(|step| add(round * ROUND + step));
        }
        (pops / ROUND * ROUND..pops).for_each(add);
    }
}

#[inline(never)]
fn find_residents(homes: &[LocationId], first_row: u32, district: Range<LocationId>, found: &mut Vec<Resident>) {
    let inside = |home: LocationId| home.wrapping_sub(district.start) < district.end - district.start;
    // Most stretches have nobody, and SIMD finds that out quickly.
    let (stretches, rest) = homes.as_chunks::<32>();
    let mut search = |homes: &[LocationId], offset: usize| {
        found.extend(homes.iter().copied().zip(first_row + offset as u32..).filter(|&(home, _)| inside(home)));
    };
    for (index, stretch) in stretches.iter().enumerate() {
        if stretch.iter().fold(0, |count, &home| count + u32::from(inside(home))) > 0 {
            search(stretch, index * stretch.len());
        }
    }
    search(rest, homes.len() - rest.len());
}

impl Realms {
    /// Plays the day of every pop, and returns those who live in `district`, in the order of their rows.
    pub(crate) fn live_a_day(&mut self, district: Range<LocationId>, turn: &mut Turn<Event>) -> Vec<Resident> {
        let (numbers, dice, locations) = (&*self.numbers, turn.dice("work"), &self.locations);
        let world = Surroundings { offers: &locations.offers, owners: &locations.owner, taxes: &self.countries.tax };
        let (_, pops) = self.pops.split();
        let lanes = (&pops.home, &pops.job, &pops.culture, &mut pops.size, &mut pops.wealth, &mut pops.mood);
        let (Revenue(revenue), residents) = turn.pass(lanes, |chunk, (homes, jobs, cultures, sizes, wealth, moods)| {
            let (mut batch, mut sums, mut residents) = (Batch::new(), vec![0; world.taxes.len()], Vec::new());
            for start in (0..homes.len()).step_by(BATCH) {
                let (end, first_row) = (homes.len().min(start + BATCH), (chunk.rows().start + start) as u32);
                batch.look_up(&homes[start..end], &jobs[start..], &world);
                batch.roll(dice.of(first_row));
                batch.live(
                    &cultures[start..end],
                    &mut sizes[start..],
                    &mut wealth[start..],
                    &mut moods[start..],
                    numbers,
                );
                batch.collect(end - start, &mut sums);
                find_residents(&homes[start..end], first_row, district.clone(), &mut residents);
            }
            let crowns = |sum: i64| Fix64::from_bits(sum << 16) / PENCE_IN_CROWN;
            (Revenue(sums.into_iter().map(crowns).collect()), residents)
        });
        self.countries.treasury.iter_mut().zip(revenue).for_each(|(treasury, crowns)| *treasury += crowns);
        residents
    }
}
