//! The rates and costs of the game, and the arithmetic on whole people.

use phalanx_core::{Fix32, Fix64, Portable};

use crate::state::JOBS;

/// The numbers of one job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub struct JobNumbers {
    /// The share of a location's posts that are for this job.
    pub posts: Fix32,
    /// Pence for a day's work, when there are as many workers as posts.
    pub wage: Fix32,
    /// Pence for a day's needs, when the land is just full.
    pub needs: Fix32,
}

/// The rates and costs that the rules use. A standard of living is the share of its needs that a pop can buy.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct Numbers {
    /// The numbers of each [`Job`](crate::Job).
    pub jobs: [JobNumbers; JOBS],
    /// What multiplies a farmer's wage in each month.
    pub seasons: [Fix32; 12],
    /// A year's growth at twice the needs. Below the needs a pop shrinks at the same slope.
    pub growth: Fix32,
    /// The share of its savings that a pop spends in a day.
    pub spending: Fix32,
    /// The share of the way to its new level that a mood goes in a day.
    pub mood_speed: Fix32,
    /// The mood that foreign rule costs.
    pub foreign_rule: Fix32,
    /// A pop above this size splits in two.
    pub split_size: Fix32,
    /// A pop below this size joins its kin, and below half of it joins anybody.
    pub merge_size: Fix32,
    /// A pop's monthly chance to look for a better home next door.
    pub migration: Fix32,
    /// The share of a pop that leaves for it.
    pub migrants: Fix32,
    /// A pop's monthly chance to look for a better job.
    pub retraining: Fix32,
    /// How many times better life must be for a pop to move or retrain.
    pub temptation: Fix32,
    /// A pop's monthly chance to take its ruler's culture.
    pub assimilation: Fix32,
    /// The highest tax, in per cent.
    pub max_tax: u8,
    /// The soldiers that a country can keep ready for each of its people.
    pub manpower: Fix32,
    /// The share of those that it gains in a month.
    pub recruitment: Fix32,
    /// The most armies of one country.
    pub max_armies: u8,
    /// Crowns to raise a soldier.
    pub soldier_cost: Fix32,
    /// Crowns to keep a soldier for a month.
    pub soldier_pay: Fix32,
    /// The share of an unpaid army that deserts.
    pub desertion: Fix32,
    /// The enemies that a soldier kills in an average day of battle.
    pub lethality: Fix32,
    /// The soldiers that a siege needs for each of a location's people.
    pub garrison: Fix32,
    /// Days to leave an even location.
    pub march_days: u32,
    /// Days to conquer an even location.
    pub siege_days: u32,
    /// Days from a peace to the next war between the same two.
    pub truce_days: i32,
    /// A location's ruin when it is conquered.
    pub ruin: Fix32,
    /// The share of its ruin that it repairs in a month.
    pub repair: Fix32,
    /// How far a harvest can be from 1.
    pub harvest_swing: Fix32,
    /// The share of its treasury that a country invests each year.
    pub investment: Fix32,
    /// The development gained by investing a crown for each person.
    pub development: Fix32,
    /// The share of its development that a location loses in a year.
    pub decay: Fix32,
    /// The yearly chance that a country's lost and unhappy locations return to it.
    pub revolt: Fix32,
}

impl Default for Numbers {
    fn default() -> Self {
        let cents = |hundredths| Fix32::ratio(hundredths, 100);
        let job = |posts, wage, needs| JobNumbers { posts: cents(posts), wage: cents(wage), needs: cents(needs) };
        Self {
            jobs: [job(55, 120, 100), job(25, 132, 110), job(14, 195, 160), job(6, 310, 250)],
            seasons: [85, 85, 90, 95, 100, 105, 115, 120, 120, 105, 95, 85].map(cents),
            growth: cents(8),
            spending: Fix32::ratio(1, 32),
            mood_speed: Fix32::ratio(1, 64),
            foreign_rule: cents(20),
            split_size: Fix32::int(900),
            merge_size: Fix32::int(240),
            migration: cents(3),
            migrants: cents(10),
            retraining: Fix32::ratio(1, 500),
            temptation: cents(105),
            assimilation: Fix32::ratio(1, 500),
            max_tax: 50,
            manpower: cents(1),
            recruitment: cents(4),
            max_armies: 8,
            soldier_cost: cents(50),
            soldier_pay: cents(20),
            desertion: cents(25),
            lethality: cents(4),
            garrison: Fix32::ratio(1, 500),
            march_days: 4,
            siege_days: 40,
            truce_days: 3 * 365,
            ruin: cents(35),
            repair: cents(8),
            harvest_swing: cents(15),
            investment: cents(50),
            development: cents(12),
            decay: cents(5),
            revolt: cents(15),
        }
    }
}

/// `count * share`, rounded down. A world can hold more people than a [`Fix64`] can.
pub fn part(count: u64, share: Fix32) -> u64 {
    count.saturating_mul(share.to_bits().max(0) as u64) >> 16
}

/// `count / whole`, taking an empty whole as 1.
pub fn share(count: u64, whole: u64) -> Fix32 {
    Fix32::from_bits((count.saturating_mul(1 << 16) / whole.max(1)).try_into().unwrap_or(i32::MAX))
}

/// The crowns for some soldiers at a price for each.
pub fn price(soldiers: u32, each: Fix32) -> Fix64 {
    Fix64::int(soldiers.try_into().unwrap_or(i32::MAX)) * each
}

/// A count as a number of soldiers.
pub fn soldiers(count: u64) -> u32 {
    count.min(i32::MAX as u64) as u32
}
