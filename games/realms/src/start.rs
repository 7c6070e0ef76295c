//! The world before the first day.

use std::collections::VecDeque;

use phalanx_core::*;

use crate::{
    Country, CountryId, Job, Location, LocationId, Numbers, Pop, Realms,
    land::Atlas,
    numbers::{part, price, soldiers},
    state::JOBS,
};

const FIRST_TAX: Fix32 = Fix32::ratio(15, 100);

pub fn world(setup: &Setup, numbers: Numbers) -> Result<Realms, SetupError> {
    let [locations, countries, pops] = ["locations", "countries", "pops"].map(|rule| setup.rule(rule) as u32);
    if countries > locations {
        return Err(format!("{countries} countries need a location each, but locations is {locations}").into());
    }
    if pops < locations {
        return Err(format!("{locations} locations need a pop each, but pops is {pops}").into());
    }
    let seats = seat_countries(setup, countries as CountryId)?;
    let capitals = capitals(setup, locations, countries);
    let mut world = Realms {
        pops: Table::new(),
        locations: Table::new(),
        countries: capitals.iter().map(|&capital| country(capital)).collect(),
        armies: Table::new(),
        wars: Value::default(),
        truces: Value::default(),
        seats: Value::new(seats),
        numbers: Value::new(numbers),
        counters: Value::default(),
    };
    world.settle(setup, &borders(Atlas::new(locations), locations, &capitals), pops);
    world.count_people();
    for (seat, &country) in setup.seats().zip(world.seats.iter()) {
        world.countries.seat[country.into()] = Some(seat);
    }
    for row in 0..world.countries.len() {
        let manpower = soldiers(part(world.countries.people[row], world.numbers.manpower));
        world.countries.manpower[row] = manpower;
        world.countries.treasury[row] = price(manpower, world.numbers.soldier_cost);
    }
    Ok(world)
}

/// The country of each seat. Choices come first, so that no seat loses its choice to one that made none.
fn seat_countries(setup: &Setup, countries: CountryId) -> Result<Vec<CountryId>, SetupError> {
    let mut taken = vec![false; countries.into()];
    let choices = || setup.seats.iter().map(|seat| seat.options.get("country").copied());
    for choice in choices().flatten() {
        match usize::try_from(choice).ok().and_then(|country| taken.get_mut(country)) {
            None => return Err(format!("there is no country {choice}: they are 0 to {}", countries - 1).into()),
            Some(true) => return Err(format!("two seats chose country {choice}").into()),
            Some(taken) => *taken = true,
        }
    }
    let mut free = (0..countries).filter(|&country| !taken[usize::from(country)]);
    let seats = choices().map(|choice| choice.map(|country| country as CountryId).or_else(|| free.next()));
    let crowded = || format!("{} seats need a country each, but countries is {countries}", setup.seats.len()).into();
    seats.collect::<Option<_>>().ok_or_else(crowded)
}

/// One capital in each of as many stretches of the map, so no two are the same.
fn capitals(setup: &Setup, locations: u32, countries: u32) -> Vec<LocationId> {
    let dice = setup.dice("capitals");
    let border = |country: u32| (u64::from(country) * u64::from(locations) / u64::from(countries)) as u32;
    (0..countries).map(|index| border(index) + dice.of(index).below(border(index + 1) - border(index))).collect()
}

fn country(capital: LocationId) -> Country {
    let treasury = Fix64::ZERO;
    Country { seat: None, capital, locations: 0, people: 0, tax: FIRST_TAX, treasury, manpower: 0, armies: 0 }
}

/// Gives each location to the nearest capital.
fn borders(atlas: Atlas, locations: u32, capitals: &[LocationId]) -> Vec<CountryId> {
    let mut owners = vec![None; locations as usize];
    let mut frontier: VecDeque<_> = capitals.iter().copied().zip(0..).collect();
    while let Some((location, country)) = frontier.pop_front() {
        if owners[location as usize].is_none() {
            owners[location as usize] = Some(country);
            frontier.extend(atlas.neighbours(location).map(|next| (next, country)));
        }
    }
    owners.into_iter().flatten().collect()
}

impl Realms {
    /// Makes the locations and their pops: one pop for each, and the rest shared out unevenly.
    fn settle(&mut self, setup: &Setup, owners: &[CountryId], pops: u32) {
        let (sites, folk, numbers) = (setup.dice("sites"), setup.dice("folk"), &*self.numbers);
        let date = <Self as Game>::CALENDAR.date(setup.first_turn);
        let weights = || (0..owners.len() as u32).map(|location| u64::from(sites.of(location).below(4)) + 2);
        let (mut spare, mut weight_left) = (u64::from(pops) - owners.len() as u64, weights().sum::<u64>());
        // With room to grow, the first splits do not copy the table.
        self.pops.reserve(pops as usize + pops as usize / 8);
        self.locations.reserve(owners.len());
        for ((home, &owner), weight) in (0..).zip(owners).zip(weights()) {
            let extra = spare * weight / weight_left;
            (spare, weight_left) = (spare - extra, weight_left - weight);
            let (first, mut workers) = (self.pops.len() as u64, [0; JOBS]);
            self.pops.extend((first..=first + extra).map(|row| {
                let pop = settler(home, owner, folk.of(row), numbers);
                workers[pop.job as usize] += pop.size.ceil().max(0) as u64;
                pop
            }));
            let (mut rolls, people) = (sites.of(home).skip(1), workers.iter().sum());
            let site = Location {
                owner,
                homeland: owner,
                roughness: rolls.below(6) as u8,
                land: part(people, Fix32::ONE + rolls.fraction() / 4),
                development: Fix32::ONE,
                harvest: Fix32::ONE,
                ruin: Fix32::ZERO,
                people,
                mood: Fix32::ZERO,
                offers: Default::default(),
            };
            self.locations.spawn(Location { offers: site.market(workers, date, numbers), ..site });
            self.countries.locations[owner.into()] += 1;
        }
    }
}

fn settler(home: LocationId, culture: CountryId, mut rolls: Rolls, numbers: &Numbers) -> Pop {
    let size = numbers.merge_size + (numbers.split_size - numbers.merge_size) * rolls.fraction();
    let mut draw = rolls.fraction();
    let job = Job::ALL.into_iter().find(|&job| {
        draw -= numbers.jobs[job as usize].posts;
        draw < Fix32::ZERO
    });
    let job = job.unwrap_or(Job::Farmer);
    let wealth = numbers.jobs[job as usize].needs / numbers.spending;
    Pop { size, wealth, mood: Fix32::ZERO, home, culture, job }
}
