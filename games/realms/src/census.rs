//! A summary of the world, and what it takes for a world to count as alive.

use std::fmt;

use phalanx_core::{Fix32, Fix64, Portable};

use crate::Realms;

/// How often each thing has happened since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Portable)]
pub struct Counters {
    /// Pops that split in two.
    pub splits: u64,
    /// Pops that joined another.
    pub merges: u64,
    /// Groups that left for another location.
    pub migrations: u64,
    /// Locations taken by siege.
    pub conquests: u64,
    /// Locations that revolted.
    pub revolts: u64,
    /// Wars declared.
    pub wars_begun: u64,
    /// Wars ended, by peace or by a country's fall.
    pub wars_ended: u64,
}

impl Counters {
    pub(crate) fn add(&mut self, more: &Self) {
        self.splits += more.splits;
        self.merges += more.merges;
        self.migrations += more.migrations;
        self.conquests += more.conquests;
        self.revolts += more.revolts;
        self.wars_begun += more.wars_begun;
        self.wars_ended += more.wars_ended;
    }
}

/// The world in a few numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub struct Census {
    /// All people.
    pub people: u64,
    /// The pops that they make up.
    pub pops: u64,
    /// The countries that hold land.
    pub countries: u64,
    /// The wars being fought.
    pub wars: u64,
    /// The armies in the field.
    pub armies: u64,
    /// The largest treasury, in crowns.
    pub richest_treasury: Fix64,
    /// The least and the greatest size of a pop.
    pub size: (Fix32, Fix32),
    /// The least and the greatest wealth of a pop.
    pub wealth: (Fix32, Fix32),
    /// What has happened so far.
    pub counters: Counters,
}

fn extremes(values: &[Fix32]) -> (Fix32, Fix32) {
    values.iter().fold((Fix32::MAX, Fix32::MIN), |(least, greatest), &value| (least.min(value), greatest.max(value)))
}

impl Realms {
    /// Counts the world as it is now. This reads every pop.
    pub fn census(&self) -> Census {
        Census {
            people: self.pops.size.iter().map(|size| size.to_bits().max(0) as u64).sum::<u64>() >> 16,
            pops: self.pops.len() as u64,
            countries: self.countries.locations.iter().filter(|&&locations| locations > 0).count() as u64,
            wars: self.wars.len() as u64,
            armies: self.armies.len() as u64,
            richest_treasury: self.countries.treasury.iter().copied().max().unwrap_or_default(),
            size: extremes(&self.pops.size),
            wealth: extremes(&self.pops.wealth),
            counters: *self.counters,
        }
    }
}

impl Census {
    /// What has died out or saturated, judged against the `first` census; nothing if the world is alive.
    /// Everything that is counted must also have happened again since the `recent` one.
    pub fn ailments(&self, first: &Self, recent: &Self) -> Vec<&'static str> {
        let steady = |now: u64, then: u64| (then / 2..=then * 2).contains(&now);
        let roomy = |(least, greatest)| Fix32::ZERO < least && least < greatest && greatest < Fix32::MAX / 4;
        let (now, then) = (&self.counters, &recent.counters);
        let signs = [
            (steady(self.people, first.people), "the people have halved or doubled"),
            (steady(self.pops, first.pops), "the pops have halved or doubled"),
            (self.people != recent.people, "the people stand still"),
            (self.countries * 2 > first.countries, "half of the countries have fallen"),
            (self.richest_treasury > Fix64::ONE, "every treasury is empty"),
            (self.richest_treasury < Fix64::MAX / 4, "a treasury is near its limit"),
            (roomy(self.size), "the sizes of pops are all alike, or near a limit"),
            (roomy(self.wealth), "the savings of pops are all alike, or near a limit"),
            (now.splits > then.splits, "no pop splits"),
            (now.merges > then.merges, "no pops merge"),
            (now.migrations > then.migrations, "nobody migrates"),
            (now.conquests > then.conquests, "nothing is conquered"),
            (now.wars_begun > then.wars_begun, "no war begins"),
            (now.wars_ended > then.wars_ended, "no war ends"),
        ];
        signs.into_iter().filter(|(healthy, _)| !healthy).map(|(_, ailment)| ailment).collect()
    }
}

impl fmt::Display for Census {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { people, pops, countries, wars, armies, richest_treasury, size, wealth, counters } = self;
        let Counters { splits, merges, migrations, conquests, revolts, wars_begun, wars_ended } = counters;
        write!(
            f,
            "{people} people in {pops} pops of {:.0} to {:.0}, saving {:.0} to {:.0} pence; {countries} countries, \
             the richest with {richest_treasury:.0} crowns; {wars} wars, {armies} armies; so far {splits} splits, \
             {merges} merges, {migrations} migrations, {conquests} conquests, {revolts} revolts, {wars_begun} wars \
             begun and {wars_ended} ended",
            size.0, size.1, wealth.0, wealth.1,
        )
    }
}
