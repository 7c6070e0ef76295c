//! The patched version.

use std::collections::{BTreeMap, BTreeSet};

use phalanx_core::*;

/// In another order, with a new variant and a new field, and without `Lost`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Portable)]
pub enum Mood {
    Asleep,
    Playful,
    Hungry { loud: bool, days: u32 },
    Calm,
}

#[derive(Row, Debug, PartialEq)]
pub struct Cow {
    pub mood: Mood,
    pub pos: Vec2,
    pub milk: u64,
    pub mother: Option<Id<Cow>>,
    /// It replaces `months`, through the hook.
    pub years: u8,
    pub bell: Option<Angle>,
}

#[derive(Row)]
pub struct Dog {
    pub age: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Portable)]
pub struct Bales(pub u64);

#[derive(Clone, Debug, PartialEq, Portable)]
pub struct Barn {
    pub doors: u8,
    pub label: String,
    pub hay: Bales,
    pub price: Fix64,
    pub gate: Angle,
    pub bins: [u8; 3],
    pub stalls: BTreeMap<Mood, Fix32>,
    pub bells: BTreeSet<i64>,
    pub keeper: Option<Seat>,
}

#[derive(World)]
pub struct Farm {
    pub weather: Value<(u8, bool)>,
    pub songs: Map<Mood, Vec<i32>>,
    pub barn: Value<Barn>,
    pub cows: Table<Cow>,
    pub dogs: Table<Dog>,
    pub field: Grid<u32>,
    pub fences: Grid<bool>,
    pub debts: Map<Seat, u32>,
}

#[derive(Portable)]
pub enum Order {
    Sell(Id<Cow>),
    Feed { hay: i64, cow: Id<Cow> },
}

impl Game for Farm {
    const NAME: &str = "farm";
    const VERSION: &str = "2";
    const RULES: &[Rule] = &[
        Rule::new("herd", "cows at the start", 3, 1..=100_000),
        Rule::new("wolves", "wolves at the start", 0, 0..=2),
        Rule::new("hook", "how the hook goes wrong, if at all", 0, 0..=2),
    ];
    type Command = Order;
    type Event = ();

    fn start(_: &Setup) -> Result<Self, SetupError> {
        let barn = Barn {
            doors: 2,
            label: String::new(),
            hay: Bales(50),
            price: Fix64::ZERO,
            gate: Angle::default(),
            bins: [9; 3],
            stalls: BTreeMap::new(),
            bells: BTreeSet::new(),
            keeper: None,
        };
        Ok(Self {
            weather: Value::new((20, true)),
            songs: Map::new(),
            barn: Value::new(barn),
            cows: Table::new(),
            dogs: [Dog { age: 1 }].into_iter().collect(),
            field: Grid::new(1, 1, 0),
            fences: Grid::new(3, 1, true),
            debts: [(Seat(0), 1)].into_iter().collect(),
        })
    }

    fn migrate(&mut self, old: &mut Migration<'_>) -> Result<(), SetupError> {
        match old.setup().rule("hook") {
            1 => _ = old.take::<i16>("cows.months")?,
            2 => return Err(format!("version {} of turn {} is too old", old.version(), old.turn()).into()),
            _ => {}
        }
        for (row, months) in old.take::<u16>("cows.months")?.into_iter().flatten().enumerate() {
            self.cows.years[row] = (months / 12) as u8;
        }
        if let Some([rain]) = old.take::<i64>("$rules.rain")?.as_deref() {
            self.weather.1 = *rain > 5;
            self.dogs.spawn(Dog { age: 3 });
            self.fences = Grid::new(self.field.width(), self.field.height(), self.fences.cells()[0]);
        }
        Ok(())
    }

    fn command(&mut self, _: Seat, order: Order, _: &mut Turn) -> Result<(), Refusal> {
        match order {
            Order::Feed { cow, hay } => {
                let row = self.cows.row(cow).ok_or("there is no such cow")?;
                self.cows.milk[row] = self.cows.milk[row].wrapping_add_signed(hay);
            }
            Order::Sell(cow) => _ = self.cows.despawn(cow),
        }
        Ok(())
    }

    fn step(&mut self, _: &mut Turn) {
        self.weather.0 = self.weather.0.wrapping_add(1);
    }
}
