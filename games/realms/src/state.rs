//! The rows of the world's tables.

use phalanx_core::*;

/// A row of [`Realms::locations`](crate::Realms::locations).
pub type LocationId = u32;
/// A row of [`Realms::countries`](crate::Realms::countries).
pub type CountryId = u16;

/// What a pop does for a living.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub enum Job {
    /// Earns by the harvest and the season.
    Farmer,
    /// Earns little, and needs little.
    Labourer,
    /// Earns more, and needs more.
    Artisan,
    /// Earns most, and has the fewest posts.
    Merchant,
}

impl Job {
    /// Every job, in the order of the arrays that have an item for each.
    pub const ALL: [Self; JOBS] = [Self::Farmer, Self::Labourer, Self::Artisan, Self::Merchant];
}

pub const JOBS: usize = 4;

/// People who share a home, a job and a culture.
#[derive(Row, Clone, Copy, Debug)]
pub struct Pop {
    /// How many they are.
    pub size: Fix32,
    /// The savings of each, in pence.
    pub wealth: Fix32,
    /// Above 0 if they are content. It follows their standard of living, their taxes and who rules them.
    pub mood: Fix32,
    /// Where they live.
    pub home: LocationId,
    /// The country that they feel part of.
    pub culture: CountryId,
    /// What they do.
    pub job: Job,
}

/// What a location offers to one job this month.
#[derive(Clone, Copy, Debug, Default, Portable)]
pub struct Offer {
    /// Pence for one person's day of work.
    pub wage: Fix32,
    /// The share of a day's needs that one penny buys.
    pub buys: Fix32,
}

/// A place on the map.
#[derive(Row, Clone, Copy, Debug)]
pub struct Location {
    /// Who rules it.
    pub owner: CountryId,
    /// Who ruled it at the start, and whom it joins in a revolt.
    pub homeland: CountryId,
    /// The extra days that it takes to leave or to conquer.
    pub roughness: u8,
    /// The people that it feeds before any development.
    pub land: u64,
    /// What multiplies its land: 1, and more with investment.
    pub development: Fix32,
    /// This year's harvest, around 1.
    pub harvest: Fix32,
    /// The share of its wages that war has destroyed.
    pub ruin: Fix32,
    /// Its people, at its last review.
    pub people: u64,
    /// Their average mood.
    pub mood: Fix32,
    /// What it offers to each job.
    pub offers: [Offer; JOBS],
}

/// A country. One that holds no location is dead until a revolt restores it.
#[derive(Row, Clone, Copy, Debug)]
pub struct Country {
    /// The seat that plays it.
    pub seat: Option<Seat>,
    /// The location that it rules from.
    pub capital: LocationId,
    /// How many locations it holds.
    pub locations: u32,
    /// Its people, on the first of the month.
    pub people: u64,
    /// The share of every income that it takes.
    pub tax: Fix32,
    /// Its money, in crowns of 1,000 pence.
    pub treasury: Fix64,
    /// The soldiers that it can still raise.
    pub manpower: u32,
    /// How many armies it has, counting those raised today.
    pub armies: u8,
}

pub const PENCE_IN_CROWN: i32 = 1000;

/// Soldiers in the field.
#[derive(Row, Clone, Copy, Debug)]
pub struct Army {
    /// Whom it serves.
    pub owner: CountryId,
    /// Where it stands.
    pub at: LocationId,
    /// Where it is marching to.
    pub goal: LocationId,
    /// Its strength. With none left it is removed at the end of the day.
    pub soldiers: u32,
    /// The days spent on the present step of its march, or on its siege.
    pub days: u32,
}
