//! The version that writes the saves.

use std::collections::{BTreeMap, BTreeSet};

use phalanx_core::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Portable)]
pub enum Mood {
    Calm,
    Hungry { days: u8 },
    Asleep,
    Lost,
}

#[derive(Row)]
pub struct Cow {
    pub milk: u16,
    pub pos: Vec2,
    pub mood: Mood,
    pub mother: Option<Id<Cow>>,
    pub months: u16,
}

#[derive(Row)]
pub struct Wolf {
    pub teeth: u8,
}

#[derive(Clone, Portable)]
pub struct Barn {
    pub label: String,
    pub hay: i32,
    pub price: Fix32,
    pub gate: Angle,
    pub bins: [u8; 2],
    pub stalls: BTreeMap<Mood, u32>,
    pub bells: BTreeSet<i16>,
    pub keeper: Seat,
}

#[derive(World)]
pub struct Farm {
    pub cows: Table<Cow>,
    pub wolves: Table<Wolf>,
    pub field: Grid<u8>,
    pub barn: Value<Barn>,
    pub songs: Map<Mood, Vec<i16>>,
}

#[derive(Portable)]
pub enum Order {
    Feed {
        cow: Id<Cow>,
        hay: i32,
    },
    Sell(Id<Cow>),
    /// Does all that the new version has no place for.
    Spoil,
}

#[derive(Portable)]
pub enum News {
    Born { calf: Id<Cow> },
}

impl Game for Farm {
    const NAME: &str = "farm";
    const VERSION: &str = "1";
    const RULES: &[Rule] = &[
        Rule::new("herd", "cows at the start", 3, 1..=100_000),
        Rule::new("wolves", "wolves at the start", 0, 0..=9),
        Rule::new("rain", "millimetres a turn", 4, 0..=99),
    ];
    type Command = Order;
    type Event = News;

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        let cow = |number| {
            let mood = [Mood::Calm, Mood::Hungry { days: 2 }, Mood::Asleep][number as usize % 3];
            let pos = Vec2::new(Fix32::ratio(number % 100, 2), Fix32::int(-1));
            Cow { milk: (number * 7) as u16, pos, mood, mother: None, months: 12 * (number % 5) as u16 }
        };
        let barn = Barn {
            label: "Old \"red\"\nbarn".into(),
            hay: 100,
            price: Fix32::ratio(5, 4),
            gate: Angle::degrees(Fix32::int(90)),
            bins: [1, 2],
            stalls: [(Mood::Calm, 1), (Mood::Asleep, 2)].into(),
            bells: [-3, 300].into(),
            keeper: Seat(0),
        };
        let songs = (0..40).map(|days| (Mood::Hungry { days }, vec![days.into(), -1]));
        Ok(Self {
            cows: (0..setup.rule("herd") as i32).map(cow).collect(),
            wolves: (0..setup.rule("wolves")).map(|_| Wolf { teeth: 42 }).collect(),
            field: Grid::from_fn(2, 2, |cell| (cell.x + 10 * cell.y) as u8),
            barn: Value::new(barn),
            songs: songs.chain([(Mood::Calm, vec![]), (Mood::Asleep, vec![5])]).collect(),
        })
    }

    fn command(&mut self, _: Seat, order: Order, _: &mut Turn<News>) -> Result<(), Refusal> {
        match order {
            Order::Feed { cow, hay } => {
                let row = self.cows.row(cow).ok_or("there is no such cow")?;
                self.cows.milk[row] = self.cows.milk[row].wrapping_add(hay as u16);
            }
            Order::Sell(cow) => _ = self.cows.despawn(cow),
            Order::Spoil => (self.cows.mood[0], self.barn.hay) = (Mood::Lost, -5),
        }
        Ok(())
    }

    fn step(&mut self, turn: &mut Turn<News>) {
        self.cows.pos[0].y += Fix32::ratio(1, 4);
        if turn.number().is_multiple_of(10) {
            let calf = self.cows.spawn(Cow { mother: Some(self.cows.ids()[0]), months: 0, ..self.cows.at(0) });
            turn.emit(News::Born { calf });
        }
    }

    fn suggest(&self, seat: Seat, turn: &Turn<News>) -> Vec<Order> {
        let due = turn.number() % 4 == u64::from(seat.0);
        let hay = turn.dice("hay").of(seat).between(1, 9);
        Vec::from_iter(due.then_some(Order::Feed { cow: self.cows.ids()[0], hay }))
    }
}
