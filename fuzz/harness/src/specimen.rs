//! A tiny game with every kind of part and shape. Its rules hold in any world that loads, so a panic is the engine's.

use std::collections::{BTreeMap, BTreeSet};

use phalanx_core::{
    pack::{Data, Intake, Key, Mistake},
    *,
};
use phalanx_netcode::GameId;

/// The `hp` of the first ant.
pub const HP: Spot = Spot { part: 1, column: 2, row: 0 };

#[derive(Clone, Copy, Portable)]
pub enum Job {
    Idle,
    Follow(Id<Ant>),
    Carry { load: Fix64, facing: Option<Angle> },
}

#[derive(Row)]
pub struct Ant {
    at: Vec2,
    hp: i16,
    owner: Seat,
    job: Job,
    marks: [bool; 2],
}

#[derive(Clone, Default, Portable)]
pub struct Tunnel {
    name: String,
    users: BTreeSet<u8>,
    branches: Vec<Tunnel>,
}

#[derive(World)]
pub struct Nest {
    ants: Table<Ant>,
    soil: Grid<Option<u8>>,
    tunnel: Value<Tunnel>,
    stores: Map<u16, Vec<Id<Ant>>>,
}

#[derive(Portable)]
pub enum Order {
    Hatch(Vec2),
    Squash(Id<Ant>),
    Employ(Id<Ant>, Job),
    Dig(Cell, Option<u8>),
    Store(u16, Id<Ant>),
    Rebuild(Tunnel),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Portable)]
enum Season {
    #[default]
    Warm,
    Cold,
}

#[derive(Portable)]
enum Hazard {
    Rain(Fix32),
    Boot { size: u8, at: Vec2 },
}

#[derive(Default, Portable)]
struct Climate {
    hp: i16,
    wild: bool,
    sums: ((u16, u32, u64), (i8, i32, i64)),
    wind: Option<(Angle, Fix64)>,
    days: [u8; 2],
    hazards: BTreeMap<Season, Vec<Hazard>>,
    names: BTreeMap<i16, String>,
    tunnels: BTreeMap<String, Tunnel>,
}

impl Data for Climate {
    fn check(&self, at: &Key) -> Result<(), Mistake> {
        at.range("hp", self.hp, 0..=100)?;
        at.join("days").require(self.days[0] <= self.days[1], &["0", "1"], "the days must ascend")
    }
}

/// A pack that sets all of the game's data.
pub const CLIMATE: &str = r#"
hp = 0x10
wild = true
sums = [[1, 2_000, 3e6], [-4, 5, -6]]
wind = [22.5, -0.125]
days.1 = 9
hazards.Cold = [{ Rain = 1.5e-1 }, { Boot = { size = 44, at = { x = 1, y = 2 } } }]
names = { -3 = "a\u00e9", 7 = 'b' }

[tunnels.north]
name = """two
lines"""
users = [3, 1]

[[tunnels.north.branches]]
name = ""
users = []
branches = []
"#;

impl Game for Nest {
    const NAME: &str = "nest";
    const SEATS: (u16, u16) = (1, 4);
    const RULES: &[Rule] = &[Rule::new("ants", "ants at the start", 4, 0..=2100)];
    type Command = Order;
    type Event = (Seat, Id<Ant>);

    fn packs(intake: &mut Intake) {
        intake.data::<Climate>();
    }

    fn seat_options(_: &Setup) -> Vec<SeatOption> {
        vec![SeatOption::exclusive("colour", 0..=3)]
    }

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        let ants = (0..setup.rule("ants") as i32).map(|n| ant(Seat(n as u16 % 2), Vec2::int(n % 9, 1))).collect();
        Ok(Self { ants, soil: Grid::new(3, 2, None), tunnel: Value::default(), stores: Map::new() })
    }

    fn command(&mut self, seat: Seat, order: Order, turn: &mut Turn<Self::Event>) -> Result<(), Refusal> {
        match order {
            Order::Hatch(at) => turn.emit((seat, self.ants.spawn(ant(seat, at)))),
            Order::Squash(id) => _ = self.ants.despawn(id),
            Order::Employ(id, job) => {
                let row = self.ants.row(id).ok_or("there is no such ant")?;
                self.ants.job[row] = job;
            }
            Order::Dig(cell, depth) => *self.soil.get_mut(cell).ok_or("that is off the soil")? = depth,
            Order::Store(store, id) => self.stores.get_or_insert_with(store, Vec::new).push(id),
            Order::Rebuild(tunnel) => *self.tunnel = tunnel,
        }
        Ok(())
    }

    fn step(&mut self, _: &mut Turn<Self::Event>) {
        if !self.ants.is_empty() {
            let at = &mut self.ants.at[0];
            at.x = Fix32::from_bits(at.x.to_bits().wrapping_add(1 << 14));
        }
    }

    fn suggest(&self, seat: Seat, turn: &Turn<Self::Event>) -> Vec<Order> {
        let mut rolls = turn.dice("orders").of(seat);
        let [one, other] = [(); 2].map(|()| rolls.pick(self.ants.ids()).copied().unwrap_or_default());
        let tunnel = Tunnel { name: "way".into(), users: [1, 2].into(), branches: vec![Tunnel::default()] };
        vec![match rolls.below(8) {
            0 | 1 => Order::Hatch(Vec2::int(rolls.below(9) as i32, 2)),
            2 => Order::Squash(one),
            3 => Order::Employ(one, Job::Follow(other)),
            4 => Order::Employ(one, Job::Carry { load: Fix64::ratio(3, 2), facing: Some(Angle::from_bits(9)) }),
            5 => Order::Dig(Cell::new(rolls.below(4) as i32, 1), Some(7)),
            6 => Order::Store(rolls.below(3) as u16, one),
            _ => Order::Rebuild(tunnel),
        }]
    }

    fn sight(&self, seat: Option<Seat>, sight: &mut Sight<'_, Self::Event>) {
        let foreign = |row: usize| Some(self.ants.owner[row]) != seat;
        sight.extrapolate(&self.ants.at, Fix32::ratio(1, 8));
        sight.hide_rows(&self.ants, |row| foreign(row) && self.ants.at[row].x > Fix32::int(2));
        sight.hide_fields(&self.ants.hp, foreign);
        sight.hide_cells(&self.soil, |cell| cell.x == 0);
        sight.hide_entries(&self.stores, |&store, _| store == 0);
        sight.disguise_entries(&self.stores, |&store, held| (store == 1).then(|| held.iter().rev().copied().collect()));
        sight.hide_events(|event| Some(event.0) != seat);
        if self.ants.len().is_multiple_of(3) {
            sight.hide_column(&self.ants.marks);
            sight.hide_value(&self.tunnel);
        } else if self.ants.len().is_multiple_of(2) {
            sight.disguise_value(&self.tunnel, Tunnel::default());
        }
    }

    fn queries(queries: &mut Queries<Self>) {
        queries.add("hp", |nest, _, id: Id<Ant>| nest.ants.get(id).map(|ant| ant.hp));
    }
}

fn ant(owner: Seat, at: Vec2) -> Ant {
    Ant { at, hp: 10, owner, job: Job::Idle, marks: [true, false] }
}

pub fn game() -> phalanx_simulator::Game {
    phalanx_simulator::Game::of::<Nest>(&[])
}

pub fn id() -> GameId {
    game().id
}

/// A match of two seats, so many turns in.
pub fn played(ants: i64, turns: u64) -> Engine<Nest> {
    let mut engine = Engine::new();
    engine.start(&Setup::new(7, 2).with_rule("ants", ants)).expect("the setup is allowed");
    (0..turns).for_each(|_| _ = play(&mut engine));
    engine
}

/// Plays a turn of the first seat's suggestions, and returns its number.
pub fn play(engine: &mut Engine<Nest>) -> u64 {
    for command in engine.suggest(Seat(0)).expect("a match has a first seat") {
        engine.command(Seat(0), &command).expect("the match has started");
    }
    engine.step().expect("the game keeps the engine's rules").turn
}
