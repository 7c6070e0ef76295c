//! The AI. It reads the world and gives commands like any seat.

use phalanx_core::*;

use crate::{
    Command, Country, CountryId, Event, LocationId, Realms, War,
    land::Atlas,
    numbers::{part, soldiers},
};

/// A country's council meets once in this many days, each country on its own day.
const COUNCIL_DAYS: u64 = 10;
/// The councils in peace for each one that looks for a war.
const PATIENCE: u32 = 50;
/// The days after which a war is not worth its cost.
const LONG_WAR: i32 = 500;
/// The armies that the AI shares its manpower among.
const WAR_ARMIES: u8 = 3;
/// How many steps away an army looks for land to take, before it heads for the enemy's capital.
const SCOUTING: i32 = 8;

impl Realms {
    pub(crate) fn play_unseated(&mut self, turn: &mut Turn<Event>) {
        for country in 0..self.countries.len() as CountryId {
            if self.countries.seat[usize::from(country)].is_none() {
                for command in self.advise(country, turn) {
                    // A refusal has nobody to reach.
                    _ = self.carry_out(country, command, turn);
                }
            }
        }
    }

    pub(crate) fn advise(&self, id: CountryId, turn: &Turn<Event>) -> Vec<Command> {
        if !(turn.number() + u64::from(id)).is_multiple_of(COUNCIL_DAYS) || !self.lives(id) {
            return Vec::new();
        }
        let wars = self.wars.iter().filter_map(|(pair, war)| Some((pair.other(id)?, *war))).collect();
        let (country, rolls) = (self.countries.at(id.into()), turn.dice("council").of(id));
        let mut council = Council { world: self, id, country, wars, today: turn.date(), rolls, commands: Vec::new() };
        council.set_tax();
        if council.wars.is_empty() {
            council.stand_down();
            council.seek_war();
        } else {
            council.raise_army();
            council.attack();
            council.seek_peace();
        }
        council.commands
    }
}

struct Council<'a> {
    world: &'a Realms,
    id: CountryId,
    country: Country,
    wars: Vec<(CountryId, War)>,
    today: Date,
    rolls: Rolls,
    commands: Vec<Command>,
}

impl Council<'_> {
    fn armies(&self) -> Vec<usize> {
        let armies = &self.world.armies;
        (0..armies.len()).filter(|&row| armies.owner[row] == self.id).collect()
    }

    fn owner(&self, location: LocationId) -> CountryId {
        self.world.locations.owner[location as usize]
    }

    /// Moves the tax a point towards what war or peace calls for.
    fn set_tax(&mut self) {
        let wanted = if self.wars.is_empty() { self.rolls.between(10, 18) } else { self.rolls.between(18, 26) };
        let now = (self.country.tax * 100).round();
        let percent = (now + (wanted - now).signum()).clamp(0, self.world.numbers.max_tax.into());
        if percent != now {
            self.commands.push(Command::SetTax { percent: percent as u8 });
        }
    }

    fn stand_down(&mut self) {
        let armies = &self.world.armies;
        for row in self.armies() {
            let army = armies.ids()[row];
            if self.owner(armies.at[row]) == self.id {
                self.commands.push(Command::Disband { army });
            } else if armies.goal[row] != self.country.capital {
                self.commands.push(Command::March { army, to: self.country.capital });
            }
        }
    }

    /// Now and then looks one way from the capital, and attacks the first neighbour there unless it is much larger.
    fn seek_war(&mut self) {
        let (world, atlas) = (self.world, self.world.atlas());
        let Some(&way) = self.rolls.pick(&Atlas::DIRECTIONS).filter(|_| self.rolls.chance(1, PATIENCE)) else { return };
        let road = std::iter::successors(Some(self.country.capital), |&at| atlas.offset(at, way));
        if let Some(on) = road.map(|at| self.owner(at)).find(|&owner| owner != self.id)
            && world.countries.people[usize::from(on)] < 2 * self.country.people
            && world.may_declare(self.id, on, self.today).is_ok()
        {
            self.commands.push(Command::DeclareWar { on });
        }
    }

    fn raise_army(&mut self) {
        let soldiers = soldiers(part(self.country.people, self.world.numbers.manpower) / u64::from(WAR_ARMIES + 1));
        if self.country.armies < WAR_ARMIES && (1..=self.world.levy(self.id)).contains(&soldiers) {
            self.commands.push(Command::RaiseArmy { at: self.country.capital, soldiers });
        }
    }

    /// Sends each army that has no enemy land for a goal to the nearest that no other is heading for.
    fn attack(&mut self) {
        let (world, rows) = (self.world, self.armies());
        let mut goals: Vec<_> = rows.iter().map(|&row| world.armies.goal[row]).collect();
        for (index, &row) in rows.iter().enumerate() {
            let hostile = |location| self.wars.iter().any(|&(enemy, _)| enemy == self.owner(location));
            let capital = world.countries.capital[usize::from(self.wars[index % self.wars.len()].0)];
            if goals[index] == capital || !hostile(goals[index]) {
                let free = |location| location == goals[index] || !goals.contains(&location);
                let mut near = world.atlas().around(world.armies.at[row], SCOUTING);
                let to = near.find(|&location| hostile(location) && free(location)).unwrap_or(capital);
                if std::mem::replace(&mut goals[index], to) != to {
                    self.commands.push(Command::March { army: world.armies.ids()[row], to });
                }
            }
        }
    }

    /// Wants peace once a war is long, or has moved land worth a quarter of the smaller side.
    fn seek_peace(&mut self) {
        for &(with, war) in &self.wars {
            let smaller = self.country.locations.min(self.world.countries.locations[usize::from(with)]);
            let tired = self.today.days_since(war.began) > LONG_WAR || war.conquests > smaller / 4;
            if tired && war.offered_by != Some(self.id) {
                self.commands.push(Command::MakePeace { with });
            }
        }
    }
}
