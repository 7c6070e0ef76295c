//! What a country can do, and what the world reports. Seats and the AI go through the same checks.

use phalanx_core::*;

use crate::{Army, CountryId, LocationId, Realms, numbers::price};

/// What a country can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub enum Command {
    /// Takes this share of every income from now on.
    SetTax {
        /// The share, in per cent.
        percent: u8,
    },
    /// Turns manpower and money into an army.
    RaiseArmy {
        /// One of the country's own locations.
        at: LocationId,
        /// Its strength.
        soldiers: u32,
    },
    /// Sends an army somewhere. If that is enemy land, it lays siege there.
    March {
        /// The army.
        army: Id<Army>,
        /// Its goal.
        to: LocationId,
    },
    /// Sends an army's soldiers home, to the country's manpower.
    Disband {
        /// The army.
        army: Id<Army>,
    },
    /// Starts a war.
    DeclareWar {
        /// The enemy.
        on: CountryId,
    },
    /// Offers peace, or accepts the enemy's offer. Each keeps the land that it holds.
    MakePeace {
        /// The enemy.
        with: CountryId,
    },
}

/// What a day reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub enum Event {
    /// The first country declared war on the second.
    WarDeclared(CountryId, CountryId),
    /// The first country offered peace to the second.
    PeaceOffered(CountryId, CountryId),
    /// The war between two countries is over.
    WarEnded(CountryId, CountryId),
    /// A country lost an army in a location.
    ArmyDestroyed(CountryId, LocationId),
    /// A country took a location by siege.
    Conquered(CountryId, LocationId),
    /// A country regained a location by revolt.
    Revolted(CountryId, LocationId),
    /// A country lost its last location.
    CountryFell(CountryId),
}

impl Realms {
    pub(crate) fn carry_out(&mut self, by: CountryId, command: Command, turn: &mut Turn<Event>) -> Result<(), Refusal> {
        if !self.lives(by) {
            return Err("your country holds no land".into());
        }
        match command {
            Command::SetTax { percent } if percent > self.numbers.max_tax => {
                return Err(format!("the highest tax is {}%", self.numbers.max_tax).into());
            }
            Command::SetTax { percent } => self.countries.tax[by.into()] = Fix32::ratio(percent.into(), 100),
            Command::RaiseArmy { at, soldiers } => self.raise_army(by, at, soldiers)?,
            Command::March { army, to } => {
                let row = self.own_army(by, army)?;
                if !self.atlas().contains(to) {
                    return Err(format!("there is no location {to}").into());
                }
                if self.armies.goal[row] != to {
                    (self.armies.goal[row], self.armies.days[row]) = (to, 0);
                }
            }
            Command::Disband { army } => {
                let row = self.own_army(by, army)?;
                if self.locations.owner[self.armies.at[row] as usize] != by {
                    return Err("an army disbands only on its own land".into());
                }
                let manpower = &mut self.countries.manpower[by.into()];
                *manpower = manpower.saturating_add(std::mem::take(&mut self.armies.soldiers[row]));
            }
            Command::DeclareWar { on } => self.declare_war(by, on, turn)?,
            Command::MakePeace { with } => self.offer_peace(by, with, turn)?,
        }
        Ok(())
    }

    fn own_army(&self, owner: CountryId, army: Id<Army>) -> Result<usize, Refusal> {
        let row = self.armies.row(army).filter(|&row| self.armies.soldiers[row] > 0).ok_or("there is no such army")?;
        if self.armies.owner[row] == owner { Ok(row) } else { Err("that army is not yours".into()) }
    }

    /// The largest army that a country can raise now.
    pub(crate) fn levy(&self, country: CountryId) -> u32 {
        let country = self.countries.at(country.into());
        let affordable = (country.treasury / Fix64::from(self.numbers.soldier_cost)).floor().max(0) as u32;
        if country.armies < self.numbers.max_armies { country.manpower.min(affordable) } else { 0 }
    }

    fn raise_army(&mut self, owner: CountryId, at: LocationId, soldiers: u32) -> Result<(), Refusal> {
        let (row, levy) = (usize::from(owner), self.levy(owner));
        if self.locations.owner.get(at as usize) != Some(&owner) {
            return Err("an army is raised only on your own land".into());
        }
        if self.countries.armies[row] >= self.numbers.max_armies {
            return Err(format!("a country has at most {} armies", self.numbers.max_armies).into());
        }
        if soldiers == 0 {
            return Err("an army needs soldiers".into());
        }
        if soldiers > levy {
            return Err(format!("your manpower and treasury allow {levy} soldiers").into());
        }
        self.countries.treasury[row] -= price(soldiers, self.numbers.soldier_cost);
        self.countries.manpower[row] -= soldiers;
        self.countries.armies[row] += 1;
        self.armies.spawn(Army { owner, at, goal: at, soldiers, days: 0 });
        Ok(())
    }
}
