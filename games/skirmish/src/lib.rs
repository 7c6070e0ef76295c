//! A real-time battle on an island, for 1 to 8 seats at 20 turns a second. The last base standing wins.
//!
//! Each base earns gold and trains squads. Soldiers beat riders, riders beat archers, and archers beat soldiers.

mod ai;
mod balance;
mod bases;
mod battle;
mod deploy;
mod island;
mod march;
mod orders;
mod tuning;
mod ways;

use std::collections::VecDeque;

use phalanx_core::*;

pub use self::{
    balance::{Balance, Kind, Stats},
    bases::{Base, BaseColumns},
    island::Tile,
    orders::Order,
};
use self::{island::Ground, tuning::Tuning, ways::Ways};

/// What a unit is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub enum Stance {
    /// It stays where it is until it sees an enemy.
    Guard,
    /// It walks to its goal and ignores enemies.
    Move,
    /// It walks to its goal and fights whatever it meets.
    Attack,
}

/// One fighter.
#[derive(Row)]
pub struct Unit {
    /// The seat that commands it.
    pub owner: Seat,
    /// What it is.
    pub kind: Kind,
    /// Where it is.
    pub pos: Vec2,
    /// The damage that it can still take.
    pub hp: i32,
    /// What it is doing.
    pub stance: Stance,
    /// Its own place in the group at the end of its march.
    pub goal: Vec2,
    /// The tile that its group is marching to, so that all of them share one flow field.
    pub way: Cell,
    /// How far from there its group may spread. Within this, a unit that is stuck in the crowd settles where it is.
    pub room: Fix32,
    /// The enemy that it is after, or [`Id::NONE`].
    pub target: Id<Unit>,
    /// Where its last blow or arrow went.
    pub aim: Vec2,
    /// Turns until it can strike again.
    pub reload: u8,
}

/// What a turn tells the page.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub enum Event {
    /// A unit died.
    Died {
        /// Whose it was.
        owner: Seat,
        /// What it was.
        kind: Kind,
        /// Where it fell.
        at: Vec2,
    },
    /// A squad left its base.
    Trained {
        /// Whose it is.
        owner: Seat,
        /// What it is made of.
        kind: Kind,
    },
    /// A base was destroyed, and its seat is out of the match.
    BaseDestroyed {
        /// Whose it was.
        owner: Seat,
    },
}

/// The whole state of a match.
#[derive(World)]
pub struct Skirmish {
    /// The numbers of this match.
    pub balance: Value<Balance>,
    /// The island. A tile's side is [`Balance::tile`].
    pub tiles: Grid<Tile>,
    /// One row for each seat, in order. A destroyed base keeps its row.
    pub bases: Table<Base>,
    /// The squads that each seat has paid for, the one in training first.
    pub queues: Map<Seat, VecDeque<Kind>>,
    /// Every living unit.
    pub units: Table<Unit>,
    ways: Cache<Ways>,
}

impl Skirmish {
    fn ground(&self) -> Ground<'_> {
        Ground::new(&self.tiles, self.balance.tile)
    }

    /// The seats whose bases stand.
    fn standing(&self) -> impl Iterator<Item = Seat> {
        (0..).map(Seat).zip(&self.bases.hp).filter(|&(_, &hp)| hp > 0).map(|(seat, _)| seat)
    }
}

impl Game for Skirmish {
    const NAME: &str = "skirmish";
    const SEATS: (u16, u16) = (1, 8);
    const RULES: &[Rule] = &[Rule::new("units", "units at the start, shared evenly among the seats", 300, 0..=100_000)];
    type Command = Order;
    type Event = Event;

    fn packs(intake: &mut pack::Intake) {
        intake.data::<Tuning>();
    }

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        let (units, seats) = (setup.rule("units") as u32, setup.seats.len() as u32);
        let balance = Balance::new(units, seats, setup.packs().data());
        let tiles = island::generate(setup);
        let ground = Ground::new(&tiles, balance.tile);
        let bases = setup.seats().map(|seat| Base::new(island::home(seat, seats), units / seats, ground, &balance));
        let bases = bases.collect();
        let units = deploy::armies(units / seats, seats, ground, &balance);
        let queues = setup.seats().map(|seat| (seat, VecDeque::new())).collect();
        Ok(Self { balance: Value::new(balance), tiles, bases, queues, units, ways: Cache::new() })
    }

    fn command(&mut self, seat: Seat, order: Order, _: &mut Turn<Event>) -> Result<(), Refusal> {
        self.obey(seat, order)
    }

    fn step(&mut self, turn: &mut Turn<Event>) {
        self.fight(turn);
        self.run_bases(turn);
    }

    fn suggest(&self, seat: Seat, turn: &Turn<Event>) -> Vec<Order> {
        self.think(seat, turn)
    }

    fn queries(queries: &mut Queries<Self>) {
        // The answer is the refusal that the order would get now, if any.
        queries.add("can_train", |world, seat, kind: Kind| world.can_train(seat, kind).err());
    }

    fn outcome(&self) -> Option<Outcome> {
        // A lone seat has nobody to beat, and plays on.
        (self.bases.len() > 1 && self.standing().count() <= 1).then(|| Outcome::won_by(self.standing()))
    }

    fn sight(&self, seat: Seat, sight: &mut Sight) {
        sight.hide_entries(&self.queues, |&owner, _| owner != seat);
    }
}

export_game!(Skirmish);
