//! Territory: up to 100 seats drop in, settle on a large map, and spend troops to push their borders.

mod fronts;
pub mod map;

pub use fronts::Front;
use fronts::WAVES;
use map::{Ground, Land};
use phalanx_core::{pack::Intake, *};

/// A seat's number or [`WILD`]. It is one byte, since every tile has one.
pub type Owner = u8;
/// The owner of all that no nation holds.
pub const WILD: Owner = Owner::MAX;

const SPAWN_RADIUS: i32 = 5;
const SPAWN_TROOPS: u32 = 1000;
/// The troops that each tile adds to what a nation can keep at home.
const TROOPS_PER_TILE: u32 = 10;
/// The most tiles that an abandoned nation loses in a turn.
const CRUMBLE: usize = 1000;

/// One seat's nation.
#[derive(Row, Default)]
pub struct Nation {
    /// The tiles that it holds. With none, its seat may spawn.
    pub tiles: u32,
    /// The troops at home, which defend it.
    pub troops: u32,
    /// Whether its ruler has gone, and its land is going back to the wild.
    pub crumbling: bool,
    /// The turn since which its seat has stood empty.
    pub absent_since: Option<u64>,
    /// The sum of its tiles' columns, from which the view finds its middle.
    pub sum_x: i64,
    /// The sum of its tiles' rows.
    pub sum_y: i64,
}

/// The whole state of a match.
#[derive(World)]
pub struct Territory {
    /// Who holds each tile.
    pub owners: Grid<Owner>,
    /// One row for each seat, in order.
    pub nations: Table<Nation>,
    /// The troops in the field, by attacker and target.
    pub armies: Map<(Owner, Owner), u32>,
    /// Every border tile. As a `Cache` it would take a search of the whole map after each load or rollback.
    pub fronts: Map<Front, ()>,
}

/// What a seat can do.
#[derive(Portable)]
pub enum Order {
    /// Found a nation on free land.
    Spawn(Cell),
    /// Send troops across the whole border with a neighbour.
    Attack {
        /// The neighbour, or [`WILD`] for free land.
        target: Owner,
        /// The share of the troops at home that goes, from 1 to 100.
        percent: u8,
    },
    /// Call every army home.
    Retreat,
    /// Give the nation up, to start again elsewhere.
    Abandon,
}

/// The event of a nation losing its last tile to another.
#[derive(Portable)]
pub struct Conquest {
    /// Who took the tile.
    pub winner: Seat,
    /// Who lost it.
    pub loser: Seat,
}

fn land<'a>(turn: &Turn<'a, Conquest>) -> &'a Land {
    turn.packs().get().expect("`start` has found the map")
}

impl Territory {
    fn spawn(&mut self, land: &Land, me: Owner, at: Cell) -> Result<(), Refusal> {
        if !self.is_free(land, at) {
            return Err("pick free land".into());
        }
        let span = || -SPAWN_RADIUS..=SPAWN_RADIUS;
        for (dx, dy) in span().flat_map(|dy| span().map(move |dx| (dx, dy))) {
            if dx * dx + dy * dy <= SPAWN_RADIUS * (SPAWN_RADIUS + 1) && self.is_free(land, at.offset(dx, dy)) {
                self.transfer(land, at.offset(dx, dy), me);
            }
        }
        self.nations.troops[usize::from(me)] = SPAWN_TROOPS;
        Ok(())
    }

    fn attack(&mut self, me: Owner, target: Owner, percent: u8) -> Result<(), Refusal> {
        if !(1..=100).contains(&percent) {
            return Err("send from 1 to 100 percent".into());
        }
        if !self.reaches(me, target) {
            return Err("you have no border with that land".into());
        }
        let home = &mut self.nations.troops[usize::from(me)];
        let sent = (u64::from(*home) * u64::from(percent) / 100) as u32;
        *home -= sent;
        let army = self.armies.get_or_insert_with((me, target), || 0);
        *army = army.saturating_add(sent);
        Ok(())
    }

    fn retreat(&mut self, me: Owner) {
        for (key, army) in Vec::from_iter(self.armies.range((me, 0)..=(me, WILD)).map(|(&key, &army)| (key, army))) {
            self.disband(key, army);
        }
    }

    /// Ends an attack, and brings home what is left of its army.
    fn disband(&mut self, key: (Owner, Owner), left: u32) {
        self.armies.remove(&key);
        let home = &mut self.nations.troops[usize::from(key.0)];
        *home = home.saturating_add(left);
    }

    fn abandon(&mut self, me: Owner) {
        self.retreat(me);
        let row = usize::from(me);
        self.nations.troops[row] = 0;
        self.nations.crumbling[row] = self.nations.tiles[row] > 0;
    }

    /// Peels layers off an abandoned nation.
    fn crumble(&mut self, land: &Land, me: Owner) {
        let (row, mut budget) = (usize::from(me), CRUMBLE);
        while budget > 0 && self.nations.tiles[row] > 0 {
            for cell in Vec::from_iter(self.border(me, 0, 0).take(budget).map(|front| front.cell)) {
                budget -= 1;
                // A tile that faces two owners is listed twice.
                if self.owners[cell] == me {
                    self.transfer(land, cell, WILD);
                }
            }
        }
        self.nations.crumbling[row] = self.nations.tiles[row] > 0;
    }

    /// The troops that defend each tile of an owner.
    fn garrison(&self, owner: Owner) -> u32 {
        let row = usize::from(owner);
        if owner == WILD { 0 } else { self.nations.troops[row] / self.nations.tiles[row].max(1) }
    }

    /// Takes one wave of a front, as far as the army can pay for it.
    fn advance(&mut self, (me, target): (Owner, Owner), wave: u8, turn: &mut Turn<Conquest>) {
        let Some(&(mut army)) = self.armies.get(&(me, target)) else { return };
        let (land, garrison) = (land(turn), self.garrison(target));
        let price = if target == WILD { 2 } else { garrison.saturating_mul(2).saturating_add(4) };
        let due = self.border(target, me, wave).take_while(|front| (front.facing, front.wave) == (me, wave));
        for cell in Vec::from_iter(due.map(|front| front.cell)) {
            let cost = if land.0[cell] == Ground::Hill { price.saturating_mul(2) } else { price };
            if army < cost {
                return self.disband((me, target), army);
            }
            army -= cost;
            self.transfer(land, cell, me);
            if target != WILD {
                self.nations.troops[usize::from(target)] -= garrison;
                if self.nations.tiles[usize::from(target)] == 0 {
                    self.abandon(target);
                    turn.emit(Conquest { winner: Seat(me.into()), loser: Seat(target.into()) });
                }
            }
        }
        if self.reaches(me, target) {
            self.armies.insert((me, target), army);
        } else {
            self.disband((me, target), army);
        }
    }
}

impl Game for Territory {
    const NAME: &str = "territory";
    const SEATS: (u16, u16) = (1, 100);
    const RULES: &[Rule] = &[Rule::new("grace", "The turns for which a nation waits for its player", 300, 0..=100_000)];
    type Command = Order;
    type Event = Conquest;

    fn packs(intake: &mut Intake) {
        intake.asset::<Land>();
    }

    fn constants(constants: &mut Constants) {
        constants.add("WILD", WILD);
    }

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        let Land(ground) = setup.packs().get()?;
        let owners = Grid::new(ground.width(), ground.height(), WILD);
        let nations = setup.seats().map(|_| Nation::default()).collect();
        Ok(Self { owners, nations, armies: Map::new(), fronts: Map::new() })
    }

    fn command(&mut self, seat: Seat, order: Order, turn: &mut Turn<Conquest>) -> Result<(), Refusal> {
        let (me, nation) = (seat.0 as Owner, self.nations.at(seat.index()));
        if nation.crumbling {
            return Err("wait until the seat's old land has crumbled".into());
        }
        match order {
            Order::Spawn(at) if nation.tiles == 0 => self.spawn(land(turn), me, at)?,
            Order::Spawn(_) => return Err("you already have a nation".into()),
            _ if nation.tiles == 0 => return Err("you have no nation yet".into()),
            Order::Attack { target, percent } => self.attack(me, target, percent)?,
            Order::Retreat => self.retreat(me),
            Order::Abandon => self.abandon(me),
        }
        Ok(())
    }

    fn change_seat(&mut self, change: SeatChange, turn: &mut Turn<Conquest>) {
        let (me, row) = (change.seat.0 as Owner, change.seat.index());
        self.nations.absent_since[row] = (change.holder == Holder::Empty).then_some(turn.number());
        // The AI rules on where a player stopped, but a newcomer starts afresh.
        if change.holder == Holder::Player && !change.returning {
            self.abandon(me);
        }
    }

    fn step(&mut self, turn: &mut Turn<Conquest>) {
        for row in 0..self.nations.len() {
            if self.nations.absent_since[row].is_some_and(|since| turn.number() == since + turn.rule("grace") as u64) {
                self.abandon(row as Owner);
            }
            let Nation { tiles, troops, crumbling, .. } = self.nations.at(row);
            if crumbling {
                self.crumble(land(turn), row as Owner);
            } else if tiles > 0 {
                let room = (SPAWN_TROOPS + tiles * TROOPS_PER_TILE).saturating_sub(troops);
                self.nations.troops[row] += room.min(tiles.isqrt());
            }
        }
        let wave = (turn.number() % u64::from(WAVES)) as u8;
        for key in Vec::from_iter(self.armies.keys().copied()) {
            self.advance(key, wave, turn);
        }
    }

    fn suggest(&self, seat: Seat, turn: &Turn<Conquest>) -> Vec<Order> {
        let (me, nation) = (seat.0 as Owner, self.nations.at(seat.index()));
        let mut rolls = turn.dice("suggest").of(seat);
        if nation.crumbling || !rolls.chance(1, 20) {
            return Vec::new();
        }
        if nation.tiles == 0 {
            let (land, mut places) = (land(turn), (0..20).map(|_| self.owners.any_cell(&mut rolls)));
            return Vec::from_iter(places.find(|&cell| self.is_free(land, cell)).map(Order::Spawn));
        }
        let rivals = (0..self.nations.len() as Owner).chain([WILD]).filter(|&other| self.reaches(me, other));
        let at_war = self.armies.range((me, 0)..=(me, WILD)).next().is_some();
        let order = match rivals.min_by_key(|&other| (other != WILD, self.garrison(other))) {
            _ if nation.tiles < 500 && rolls.chance(1, 50) => Order::Abandon,
            _ if at_war && rolls.chance(1, 10) => Order::Retreat,
            Some(WILD) => Order::Attack { target: WILD, percent: 50 },
            Some(target) if self.garrison(target) <= self.garrison(me) => Order::Attack { target, percent: 30 },
            _ => return Vec::new(),
        };
        vec![order]
    }
}

export_game!(Territory);
