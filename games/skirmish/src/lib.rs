//! A real-time strategy game on an island, at 20 turns a second. The last seat with a hall wins.
//!
//! Workers cut wood, mine gold and build. Soldiers beat riders, riders beat archers, archers beat soldiers, and
//! catapults beat buildings. `docs/skirmish.md` has the rules.

mod act;
mod ai;
mod balance;
mod battle;
mod buildings;
mod crowd;
mod deploy;
mod events;
mod foes;
mod fog;
mod ground;
mod island;
mod losses;
mod march;
mod obey;
mod order;
mod state;
mod tuning;
mod ways;
mod work;

use phalanx_core::*;

pub use self::{
    balance::{Balance, BuildingStats, Cost, UnitStats, Weapon},
    events::{Event, MAX_EVENTS_OF_A_SORT},
    order::{Group, Order, Plan},
    state::*,
};
use self::{ground::Ground, tuning::Tuning, ways::Ways};

/// The whole state of a match.
#[derive(World)]
pub struct Skirmish {
    /// The numbers of this match.
    pub balance: Value<Balance>,
    /// The island: a square of 31 to 63 tiles a side.
    pub tiles: Grid<Tile>,
    /// The wood or gold that is left in each tile.
    pub stock: Grid<u32>,
    /// One row for each seat, in order. A seat that is out keeps its row.
    pub players: Table<Player>,
    /// Every building and site.
    pub buildings: Table<Building>,
    /// Every living unit.
    pub units: Table<Unit>,
    ways: Cache<Ways>,
}

impl Skirmish {
    fn ground(&self) -> Ground<'_> {
        Ground::new(&self.tiles, self.balance.tile)
    }

    /// The seats that are in play.
    fn playing(&self) -> impl Iterator<Item = Seat> {
        (0..).map(Seat).zip(&self.players.place).filter(|&(_, &place)| place == 0).map(|(seat, _)| seat)
    }

    fn is_over(&self) -> bool {
        self.playing().next().is_none()
    }
}

impl Game for Skirmish {
    const NAME: &str = "skirmish";
    /// A lone seat has nobody to beat, and builds in peace.
    const SEATS: (u16, u16) = (1, 8);
    const RULES: &[Rule] = &[
        Rule::new("units", "fighters at the start, shared evenly among the seats", 12, 0..=100_000),
        Rule::new("difficulty", "the computer player: 0 is easy, 1 is normal", 1, 0..=1),
        Rule::new("quick", "1 for a drill of some seconds, in which the first seat has the only army", 0, 0..=1),
    ];
    type Command = Order;
    type Event = Event;

    fn packs(intake: &mut pack::Intake) {
        intake.data::<Tuning>();
    }

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        Ok(deploy::world(setup))
    }

    fn migrate(&mut self, old: &mut Migration<'_>) -> Result<(), SetupError> {
        // The map was laid out for these.
        let mut balance = Balance { tile: self.balance.tile, ..Balance::new(old.setup()) };
        balance.buildings.iter_mut().zip(&self.balance.buildings).for_each(|(new, old)| new.size = old.size);
        *self.balance = balance;
        Ok(())
    }

    fn command(&mut self, seat: Seat, order: Order, _: &mut Turn<Event>) -> Result<(), Refusal> {
        self.obey(seat, order)
    }

    fn step(&mut self, turn: &mut Turn<Event>) {
        if !self.is_over() {
            let blows = self.fight(turn);
            self.work(turn);
            self.count_losses(blows, turn);
            self.run_buildings(turn);
        }
    }

    fn suggest(&self, seat: Seat, turn: &Turn<Event>) -> Vec<Order> {
        ai::think(self, seat, turn)
    }

    fn queries(queries: &mut Queries<Self>) {
        // These two answer with the refusal that the order would get now, if any. What is in the fog is not counted.
        queries.add("can_build", |world, seat, plan: Plan| world.seems_buildable(seat, plan).err());
        queries.add("can_train", |world, seat, (building, kind)| world.can_train(seat, building, kind).err());
        queries.add("balance", |world, _, ()| Balance::clone(&world.balance));
    }

    fn sight(&self, seat: Option<Seat>, sight: &mut Sight<'_, Event>) {
        self.hide_from(seat, sight);
    }

    fn outcome(&self) -> Option<Outcome> {
        let winners = (0..).map(Seat).zip(&self.players.place).filter(|&(_, &place)| place == 1);
        self.is_over().then(|| Outcome::won_by(winners.map(|(seat, _)| seat)))
    }
}

export_game!(Skirmish);
