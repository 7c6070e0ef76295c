//! The monthly and yearly rules of countries, and land changing hands.

use phalanx_core::*;

use crate::{
    CountryId, Event, LocationId, Realms,
    numbers::{part, price, share, soldiers},
};

impl Realms {
    /// Whether there is such a country, and it holds land.
    pub fn lives(&self, country: CountryId) -> bool {
        self.countries.locations.get(usize::from(country)).is_some_and(|&locations| locations > 0)
    }

    pub(crate) fn count_people(&mut self) {
        let people = self.countries.people.as_mut_slice();
        people.fill(0);
        for (&owner, count) in self.locations.owner.iter().zip(&self.locations.people) {
            people[usize::from(owner)] += count;
        }
    }

    pub(crate) fn begin_month(&mut self, turn: &mut Turn<Event>) {
        self.count_people();
        let (numbers, countries, today) = (&*self.numbers, &mut self.countries, turn.date());
        for row in 0..countries.len() {
            let most = part(countries.people[row], numbers.manpower);
            let recruits = part(most, numbers.recruitment).max(1);
            countries.manpower[row] = soldiers(most.min(u64::from(countries.manpower[row]) + recruits));
        }
        for row in 0..self.armies.len() {
            let (strength, treasury) =
                (self.armies.soldiers[row], &mut countries.treasury[self.armies.owner[row].into()]);
            let pay = price(strength, numbers.soldier_pay);
            if pay <= *treasury {
                *treasury -= pay;
            } else {
                self.armies.soldiers[row] = soldiers(part(strength.into(), Fix32::ONE - numbers.desertion));
            }
        }
        self.truces.retain(|_, &mut end| today < end);
    }

    pub(crate) fn begin_year(&mut self, turn: &mut Turn<Event>) {
        self.invest_and_sow(turn);
        self.revolt(turn);
    }

    fn invest_and_sow(&mut self, turn: &mut Turn<Event>) {
        let (numbers, weather) = (&*self.numbers, turn.dice("harvest"));
        let (_, countries) = self.countries.split();
        let invest = |(treasury, &people): (&mut Fix64, &u64)| {
            let spent = *treasury * numbers.investment;
            *treasury -= spent;
            share(spent.floor().max(0) as u64, people).min(Fix32::ONE) * numbers.development
        };
        let gains: Vec<_> = countries.treasury.iter_mut().zip(&countries.people).map(invest).collect();
        let (ids, locations) = self.locations.split();
        let lanes = (ids, &locations.owner, &mut locations.development, &mut locations.harvest);
        turn.pass(lanes, |_, (ids, owner, development, harvest)| {
            for row in 0..ids.len() {
                development[row] += gains[usize::from(owner[row])] - (development[row] - Fix32::ONE) * numbers.decay;
                harvest[row] = Fix32::ONE + (weather.of(ids[row]).fraction() * 2 - Fix32::ONE) * numbers.harvest_swing;
            }
        });
    }

    /// A people rises all at once: its unhappy locations under foreign rule return to it, even if it had fallen.
    fn revolt(&mut self, turn: &mut Turn<Event>) {
        let dice = turn.dice("revolt");
        for row in 0..self.locations.len() {
            let homeland = self.locations.homeland[row];
            let unhappy = self.locations.owner[row] != homeland && self.locations.mood[row] < Fix32::ZERO;
            if unhappy && dice.of(homeland).fraction() < self.numbers.revolt {
                self.counters.revolts += 1;
                turn.emit(Event::Revolted(homeland, row as LocationId));
                self.hand_over(row as LocationId, homeland, turn);
            }
        }
    }

    pub(crate) fn hand_over(&mut self, location: LocationId, to: CountryId, turn: &mut Turn<Event>) {
        let from = std::mem::replace(&mut self.locations.owner[location as usize], to);
        if !self.lives(to) {
            self.countries.capital[to.into()] = location;
        }
        self.countries.locations[to.into()] += 1;
        self.countries.locations[from.into()] -= 1;
        if self.countries.capital[usize::from(from)] != location {
            return;
        }
        let held = (0..self.locations.len()).filter(|&row| self.locations.owner[row] == from);
        if let Some(largest) = held.max_by_key(|&row| self.locations.people[row]) {
            self.countries.capital[from.into()] = largest as LocationId;
        } else {
            let loot = std::mem::take(&mut self.countries.treasury[from.into()]);
            self.countries.treasury[to.into()] += loot;
            turn.emit(Event::CountryFell(from));
            let wars: Vec<_> = self.wars.keys().copied().filter(|pair| pair.other(from).is_some()).collect();
            wars.into_iter().for_each(|pair| self.end_war(pair, turn));
        }
    }
}
