//! Ants carry crumbs home. The game is there to use much of the engine, and is never changed: see `../README.md`.

use std::collections::BTreeMap;

use phalanx_core::{
    pack::{Data, Intake, Key, Mistake},
    *,
};

const SIDE: i32 = 16;
const NEST: Cell = Cell::new(0, 0);

#[derive(Portable, Default)]
struct Tuning {
    speed: Fix32,
    names: BTreeMap<String, String>,
}

impl Data for Tuning {
    fn check(&self, at: &Key) -> Result<(), Mistake> {
        at.range("speed", self.speed, Fix32::ZERO..=Fix32::ONE)
    }
}

#[derive(Row)]
pub struct Ant {
    pub owner: Seat,
    pub pos: Vec2,
    pub heading: Angle,
    pub laden: bool,
    pub age: u16,
}

#[derive(Portable, Clone, Default)]
pub struct Store {
    pub crumbs: Fix64,
    pub motto: String,
    pub visits: Vec<u64>,
}

#[derive(World)]
pub struct Heirloom {
    pub ants: Table<Ant>,
    /// 0 is a stone, and any other tile costs that much.
    pub ground: Grid<u8>,
    pub stores: Map<Seat, Store>,
    pub goal: Value<i64>,
    pub days: Value<u32>,
    home: Cache<FlowField>,
}

#[derive(Portable)]
pub enum Order {
    Hatch,
    Turn { ant: Id<Ant>, to: Angle },
    Motto(String),
}

#[derive(Portable)]
pub enum News {
    Hatched(Id<Ant>),
    Delivered { seat: Seat },
}

impl Heirloom {
    fn terrain(&self) -> Terrain<'_, u8, impl Fn(u8) -> Option<u16>> {
        Terrain::new(&self.ground, |tile| (tile > 0).then_some(tile.into()))
    }
}

impl Game for Heirloom {
    const NAME: &str = "heirloom";
    const VERSION: &str = "1.0";
    const SEATS: (u16, u16) = (1, 4);
    const RULES: &[Rule] = &[Rule::new("crumbs", "The crumbs that win", 10, 1..=1000)];
    const CALENDAR: Calendar = Calendar::new(2000, 2, 27, 10);
    type Command = Order;
    type Event = News;

    fn packs(intake: &mut Intake) {
        intake.data::<Tuning>();
    }

    fn seat_options(_: &Setup) -> Vec<SeatOption> {
        vec![SeatOption::shared("team", 0..=1)]
    }

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        let (dice, tuning) = (setup.dice("ground"), setup.packs().data::<Tuning>());
        let tile = |cell: Cell| if cell == NEST { 1 } else { dice.of(cell).below(8) as u8 };
        let motto = tuning.names.get("first").cloned().unwrap_or_default();
        let mut stores = Map::new();
        setup.seats().for_each(|seat| _ = stores.insert(seat, Store { motto: motto.clone(), ..Store::default() }));
        Ok(Self {
            ants: Table::new(),
            ground: Grid::from_fn(SIDE as u32, SIDE as u32, tile),
            stores,
            goal: Value::new(setup.rule("crumbs")),
            days: Value::new(0),
            home: Cache::new(),
        })
    }

    fn command(&mut self, seat: Seat, order: Order, turn: &mut Turn<News>) -> Result<(), Refusal> {
        match order {
            Order::Hatch => {
                let heading = turn.dice("hatch").of(seat).angle();
                let id = self.ants.spawn(Ant { owner: seat, pos: NEST.centre(), heading, laden: false, age: 0 });
                turn.emit(News::Hatched(id));
            }
            Order::Turn { ant, to } => {
                let row =
                    self.ants.row(ant).filter(|&row| self.ants.owner[row] == seat).ok_or("that is not your ant")?;
                self.ants.heading[row] = to;
            }
            Order::Motto(text) if text.len() > 40 => return Err(format!("{} bytes are too many", text.len()).into()),
            Order::Motto(text) => self.stores.get_or_insert_with(seat, Store::default).motto = text,
        }
        Ok(())
    }

    fn change_seat(&mut self, change: SeatChange, turn: &mut Turn<News>) {
        if change.holder == Holder::Player && !change.returning {
            self.stores.get_or_insert_with(change.seat, Store::default).visits.push(turn.number());
        }
    }

    fn step(&mut self, turn: &mut Turn<News>) {
        *self.days += u32::from(turn.date().day() == 29);
        turn.pass(&mut self.ants.age, |_, ages| ages.iter_mut().for_each(|age| *age += 1));
        let (speed, dice) = (turn.packs().data::<Tuning>().speed, turn.dice("find"));
        for (row, (id, mut ant)) in Vec::from_iter(self.ants.iter()).into_iter().enumerate() {
            let home = self.home.get(|| self.terrain().flow_field([NEST]));
            let ahead = ant.pos + Vec2::int(1, 0).rotated(ant.heading);
            let goal = if ant.laden { home.next(Cell::at(ant.pos)).unwrap_or(NEST).centre() } else { ahead };
            ant.pos = ant.pos.towards(goal, speed).clamped(Vec2::ZERO, Vec2::int(SIDE - 1, SIDE - 1));
            if ant.laden && Cell::at(ant.pos) == NEST {
                self.stores.get_or_insert_with(ant.owner, Store::default).crumbs += Fix64::ONE;
                turn.emit(News::Delivered { seat: ant.owner });
                ant.laden = false;
            } else {
                ant.laden |= dice.of(id).chance(1, 10);
            }
            if ant.age > 50 {
                self.ants.despawn(id);
            }
            self.ants.put(row, ant);
        }
    }

    fn suggest(&self, seat: Seat, turn: &Turn<News>) -> Vec<Order> {
        let mut rolls = turn.dice("mind").of(seat);
        let index = SpatialIndex::new(Fix32::int(4), self.ants.pos.iter().copied().enumerate());
        let own = index.nearest(NEST.centre(), Fix32::int(SIDE), |row| self.ants.owner[row] == seat);
        match (rolls.below(12), own) {
            (0 | 1, _) => vec![Order::Hatch],
            (2, Some((row, _))) => vec![Order::Turn { ant: self.ants.ids()[row], to: rolls.angle() }],
            (3, _) => vec![Order::Motto(format!("<b>{}</b>", turn.number()))],
            _ => Vec::new(),
        }
    }

    fn queries(queries: &mut Queries<Self>) {
        queries.add("steps", |world, _, to: Vec2| world.terrain().path(NEST, Cell::at(to)).map(|way| way.len() as u32));
    }

    fn outcome(&self) -> Option<Outcome> {
        let has_won = |store: &Store| store.crumbs >= Fix64::int(*self.goal as i32);
        self.stores.iter().find(|(_, store)| has_won(store)).map(|(&seat, _)| Outcome::won_by([seat]))
    }

    fn caps_speed(&self, seats: &[SeatInfo]) -> bool {
        seats.iter().any(|seat| seat.holder == Holder::Ai)
    }

    fn is_busy(&self, _: &[SeatInfo]) -> bool {
        !self.ants.is_empty()
    }

    fn sight(&self, seat: Option<Seat>, sight: &mut Sight<'_, News>) {
        sight.hide_fields(&self.ants.laden, |row| Some(self.ants.owner[row]) != seat);
        sight.hide_value(&self.days);
    }

    fn migrate(&mut self, old: &mut Migration<'_>) -> Result<(), SetupError> {
        old.discard("nothing");
        Ok(())
    }
}

export_game!(Heirloom);
