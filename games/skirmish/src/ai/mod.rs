//! The computer player. It remembers nothing, so it can take over any seat in any turn, and it gives only the orders
//! that a person could.

mod economy;
mod war;

use phalanx_core::*;

use crate::{Event, Group, Kind, Order, Skirmish, Structure};

/// The most units in one order. An id takes at most 8 bytes, so an order stays under 8 KB.
const MAX_GROUP: usize = 1_000;
/// Turns in a minute.
const MINUTE: u32 = 1_200;

/// How a seat plays: by the match's difficulty, and by its own temper, so that no two play alike.
struct Habits {
    /// It thinks once in this many turns.
    think_every: u64,
    /// The workers that it wants.
    workers: usize,
    /// The most buildings that it trains fighters in.
    schools: usize,
    /// The most fighters that it keeps, and how many make a wave, in squads.
    army: usize,
    wave: usize,
    /// The army that it wants before it attacks, in tenths of its rival's. That falls by one in each minute.
    lead: u32,
    /// It attacks nobody before this turn of the match.
    peace: u32,
    /// The fighter that it likes best.
    favourite: Kind,
    towers: usize,
}

impl Habits {
    fn new(turn: &Turn<Event>, temper: u32, age: u32) -> Self {
        let pick = |shift: u32, choices: u32| ((temper >> shift & 0xff) % choices) as usize;
        let favourite = [Kind::Soldier, Kind::Archer, Kind::Rider][pick(0, 3)];
        let normal = Self {
            think_every: 10,
            workers: 13 + pick(8, 8),
            schools: 6,
            army: usize::MAX,
            wave: 8 + pick(16, 14),
            lead: 11 + pick(4, 4) as u32,
            peace: 0,
            favourite,
            towers: pick(24, 2),
        };
        if turn.rule("quick") == 1 {
            Self { workers: 8, schools: 0, towers: 0, peace: u32::MAX, ..normal }
        } else if turn.rule("difficulty") == 0 {
            // It grows slowly, and so leaves a newcomer time to learn.
            let army = (2 * age / MINUTE) as usize;
            let (schools, wave) = (1 + army / 12, army * (3 + pick(16, 3)) / 6);
            Self {
                think_every: 40,
                workers: 8 + pick(8, 3),
                schools,
                army,
                wave,
                peace: 4 * MINUTE,
                towers: 0,
                ..normal
            }
        } else {
            normal
        }
    }
}

/// What a seat knows as it thinks, and the orders that it has decided on.
struct Mind<'a> {
    world: &'a Skirmish,
    seat: Seat,
    habits: Habits,
    rolls: Rolls,
    /// The turns that it has played.
    age: u32,
    /// The middle of its oldest hall.
    home: Vec2,
    /// The rows of what it has.
    workers: Vec<usize>,
    fighters: Vec<usize>,
    buildings: Vec<usize>,
    /// How many of each kind each seat has.
    census: [[u32; Kind::ALL.len()]; 8],
    orders: Vec<Order>,
}

pub(crate) fn think(world: &Skirmish, seat: Seat, turn: &Turn<Event>) -> Vec<Order> {
    if !world.playing().any(|other| other == seat) {
        return Vec::new();
    }
    let age = world.players.turns[seat.index()];
    let habits = Habits::new(turn, world.players.temper[seat.index()], age);
    // Seats think in different turns, which spreads the work.
    if !(turn.number() + u64::from(seat.0)).is_multiple_of(habits.think_every) {
        return Vec::new();
    }
    let stands = |&row: &usize| world.buildings.owner[row] == seat && world.buildings.hp[row] > 0;
    let buildings: Vec<_> = (0..world.buildings.len()).filter(stands).collect();
    let halls = buildings.iter().filter(|&&row| world.is_hall(row));
    let Some(&hall) = halls.min_by_key(|&&row| world.buildings.ids()[row]) else { return Vec::new() };

    let (mut workers, mut fighters, mut census) = (Vec::new(), Vec::new(), [[0; Kind::ALL.len()]; 8]);
    for (row, (&owner, &kind)) in world.units.owner.iter().zip(&world.units.kind).enumerate() {
        census[owner.index() % 8][kind as usize] += 1;
        if owner == seat {
            if kind == Kind::Worker { workers.push(row) } else { fighters.push(row) }
        }
    }
    let (rolls, home, orders) = (turn.dice("ai").of(seat), world.buildings.pos[hall], Vec::new());
    let mut mind = Mind { world, seat, habits, rolls, age, home, workers, fighters, buildings, census, orders };
    mind.run_economy();
    mind.wage_war();
    mind.orders
}

impl Mind<'_> {
    #[inline(never)]
    fn group(&self, rows: &[usize]) -> Group {
        Group::Units(rows.iter().take(MAX_GROUP).map(|&row| self.world.units.ids()[row]).collect())
    }

    /// How many it has of a kind of building, sites included.
    #[inline(never)]
    fn count(&self, kind: Structure) -> usize {
        self.buildings.iter().filter(|&&row| self.world.buildings.kind[row] == kind).count()
    }

    /// The open ground in front of its home.
    #[inline(never)]
    fn yard(&self) -> Vec2 {
        let ground = self.world.ground();
        ground.nearest_open(self.home.towards(ground.middle(), ground.span(6)))
    }
}
