//! A grand strategy world: by default 30,000 locations, 250 countries and 2,000,000 pops. One turn is one day.
//!
//! | When | What |
//! |---|---|
//! | every day | each pop works, pays tax, spends and grows; armies march, fight and lay siege |
//! | on one of the first 28 days of each month | a location's pops migrate, retrain, split and merge; its wages are set |
//! | on the first of the month | countries count their people, gain manpower and pay their armies |
//! | on the first of January | harvests, investment and revolts |
//!
//! A seat plays the country in its option `country`, or else the lowest free one. The AI plays all others.

mod ai;
mod armies;
mod bounds;
mod census;
mod commands;
mod countries;
mod diplomacy;
mod land;
mod life;
mod numbers;
mod quick;
mod review;
mod site;
mod start;
mod state;

use std::collections::BTreeMap;

use phalanx_core::*;

pub use self::{
    census::{Census, Counters},
    commands::{Command, Event},
    diplomacy::{Pair, War},
    numbers::{JobNumbers, Numbers},
    site::Site,
    state::{Army, Country, CountryId, Job, Location, LocationId, Offer, Pop},
};

/// The most countries. Every chunk of pops keeps a sum of taxes for each.
const MAX_COUNTRIES: u16 = 4096;
/// The most locations: a map of 1,000 by 1,000.
const MAX_LOCATIONS: i64 = 1_000_000;
/// The most pops at the start. They take under half of the 4 GiB that a module can address.
const MAX_POPS: i64 = 40_000_000;

/// The whole state of a match. Locations and countries are never despawned, so their rows name them.
#[derive(World)]
pub struct Realms {
    /// The people, in groups that share a home, a job and a culture.
    pub pops: Table<Pop>,
    /// The map, row by row. It is as near to a square as their number allows.
    pub locations: Table<Location>,
    /// Every country, also those that hold no land now.
    pub countries: Table<Country>,
    /// The armies in the field.
    pub armies: Table<Army>,
    /// The wars being fought.
    pub wars: Value<BTreeMap<Pair, War>>,
    /// The day on which each truce ends.
    pub truces: Value<BTreeMap<Pair, Date>>,
    /// The country of each seat.
    pub seats: Value<Vec<CountryId>>,
    /// The rates and costs that the rules use.
    pub numbers: Value<Numbers>,
    /// What has happened so far.
    pub counters: Value<Counters>,
}

impl Game for Realms {
    const NAME: &str = "realms";
    const SEATS: (u16, u16) = (1, MAX_COUNTRIES);
    const RULES: &[Rule] = &[
        Rule::new("locations", "places on the map", 30_000, 1..=MAX_LOCATIONS),
        Rule::new("countries", "countries, at most one for each location", 250, 1..=MAX_COUNTRIES as i64),
        Rule::new("pops", "population units, at least one for each location", 2_000_000, 1..=MAX_POPS),
    ];
    const CALENDAR: Calendar = Calendar::new(1400, 1, 1, 1);

    type Command = Command;
    type Event = Event;

    fn packs(intake: &mut pack::Intake) {
        intake.data::<Numbers>();
    }

    fn seat_options(setup: &Setup) -> Vec<SeatOption> {
        vec![SeatOption::exclusive("country", 0..=setup.rule("countries") - 1)]
    }

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        start::world(setup, setup.packs().data::<Numbers>().clone())
    }

    fn migrate(&mut self, old: &mut Migration<'_>) -> Result<(), SetupError> {
        *self.numbers = old.setup().packs().data::<Numbers>().clone();
        Ok(())
    }

    fn command(&mut self, seat: Seat, command: Command, turn: &mut Turn<Event>) -> Result<(), Refusal> {
        self.carry_out(self.country_of(seat)?, command, turn)
    }

    fn step(&mut self, turn: &mut Turn<Event>) {
        self.play_unseated(turn);
        let district = self.atlas().district(turn.date());
        let residents = self.live_a_day(district.clone(), turn);
        self.review(district, &residents, turn);
        self.campaign(turn);
        if Self::CALENDAR.begins_month(turn.number()) {
            self.begin_month(turn);
        }
        if Self::CALENDAR.begins_year(turn.number()) {
            self.begin_year(turn);
        }
    }

    fn suggest(&self, seat: Seat, turn: &Turn<Event>) -> Vec<Command> {
        self.country_of(seat).map_or(Vec::new(), |country| self.advise(country, turn))
    }

    fn queries(queries: &mut Queries<Self>) {
        queries.add("census", |world, _, (): ()| world.census());
        queries.add("levy", |world, seat, (): ()| world.country_of(seat).map_or(0, |country| world.levy(country)));
        queries.add("site", |world, _, location: LocationId| world.site(location));
    }

    fn caps_speed(&self, seats: &[SeatInfo]) -> bool {
        let played = |country: CountryId| {
            let seat = self.countries.seat[usize::from(country)].and_then(|seat| seats.get(seat.index()));
            seat.is_some_and(|seat| seat.holder == Holder::Player)
        };
        self.wars.keys().any(|pair| played(pair.low) && played(pair.high))
    }
}

impl Realms {
    fn country_of(&self, seat: Seat) -> Result<CountryId, Refusal> {
        self.seats.get(seat.index()).copied().ok_or_else(|| "this seat has no country".into())
    }
}

export_game!(Realms);
