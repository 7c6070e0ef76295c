//! Skirmish, played through the engine as a host would.

mod ai;
mod combat;
mod determinism;
mod economy;
mod fog;
mod hostile;
mod island;
mod marching;
mod packs;

use phalanx_core::*;
use skirmish::*;

/// Turns in a minute.
const MINUTE: u64 = 1_200;

/// A match under test.
struct Match {
    engine: Engine<Skirmish>,
    turn: u64,
}

impl Match {
    /// A match whose seats give only the orders that the test gives.
    fn new(seed: u64, seats: u16, units: i64) -> Self {
        Self::start(Engine::new(), &Setup::new(seed, seats).with_rule("units", units))
    }

    fn start(mut engine: Engine<Skirmish>, setup: &Setup) -> Self {
        engine.start(setup).unwrap();
        Self { engine, turn: 0 }
    }

    /// A match of two seats under a pack.
    fn with_pack(units: i64, text: &str) -> Result<Self, String> {
        Ok(Self::start(engine_with_pack(text)?, &Setup::new(1, 2).with_rule("units", units)))
    }

    /// Hands these seats to the computer player.
    fn with_ai(mut self, seats: std::ops::Range<u16>) -> Self {
        seats.for_each(|seat| self.engine.change_seat(SeatChange::new(Seat(seat), Holder::Ai)).unwrap());
        self
    }

    fn world(&self) -> &Skirmish {
        self.engine.world().unwrap()
    }

    fn player(&self, seat: u16) -> Player {
        self.world().players.at(seat.into())
    }

    fn unit(&self, id: Id<Unit>) -> Unit {
        self.world().units.get(id).unwrap()
    }

    fn building(&self, id: Id<Building>) -> Building {
        self.world().buildings.get(id).unwrap()
    }

    fn units(&self, seat: u16, accept: impl Fn(Kind) -> bool) -> Vec<Id<Unit>> {
        let units = self.world().units.iter();
        units.filter(|(_, unit)| unit.owner == Seat(seat) && accept(unit.kind)).map(|(id, _)| id).collect()
    }

    fn army(&self, seat: u16) -> Vec<Id<Unit>> {
        self.units(seat, |kind| kind != Kind::Worker)
    }

    fn workers(&self, seat: u16) -> Vec<Id<Unit>> {
        self.units(seat, |kind| kind == Kind::Worker)
    }

    fn find(&self, seat: u16, kind: Structure) -> Option<Id<Building>> {
        self.world().buildings.iter().find(|(_, it)| it.owner == Seat(seat) && it.kind == kind).map(|(id, _)| id)
    }

    fn hall(&self, seat: u16) -> Id<Building> {
        self.find(seat, Structure::Hall).unwrap()
    }

    fn home(&self, seat: u16) -> Vec2 {
        self.building(self.hall(seat)).pos
    }

    fn centre(&self, cell: Cell) -> Vec2 {
        cell.centre() * i32::from(self.world().balance.tile)
    }

    fn middle(&self) -> Vec2 {
        let half = self.world().tiles.width() as i32 / 2;
        self.centre(Cell::new(half, half))
    }

    fn cell(&self, point: Vec2) -> Cell {
        let tile = i32::from(self.world().balance.tile);
        Cell::new(point.x.floor() / tile, point.y.floor() / tile)
    }

    fn cells(&self) -> impl Iterator<Item = Cell> + use<> {
        let side = self.world().tiles.width() as i32;
        (0..side).flat_map(move |y| (0..side).map(move |x| Cell::new(x, y)))
    }

    /// The middle of the nearest tile of a kind.
    fn nearest(&self, tile: Tile, to: Vec2) -> Vec2 {
        let cells = self.cells().filter(|&cell| self.world().tiles[cell] == tile);
        cells.map(|cell| self.centre(cell)).min_by_key(|centre| centre.distance_squared(to)).unwrap()
    }

    fn ask<A: Portable>(&mut self, query: &str, seat: u16, question: impl Portable) -> A {
        A::from_bytes(&self.engine.query(query, Seat(seat), &question.to_bytes()).unwrap()).unwrap()
    }

    /// The place nearest to a point at which a seat can build.
    fn plan(&mut self, seat: u16, kind: Structure, near: Vec2) -> Plan {
        let mut corners: Vec<_> = self.cells().collect();
        corners.sort_by_key(|&corner| self.centre(corner).distance_squared(near));
        let mut plans = corners.into_iter().map(|corner| Plan { kind, corner });
        plans.find(|&plan| self.ask::<Option<Refusal>>("can_build", seat, plan).is_none()).unwrap()
    }

    /// Has all workers build something near a point, and waits until it stands.
    fn build(&mut self, seat: u16, kind: Structure, near: Vec2) -> Id<Building> {
        let (who, plan) = (Group::Units(self.workers(seat)), self.plan(seat, kind, near));
        self.order(seat, Order::Build { who, plan }).unwrap();
        let at = self.until(|event| if let Event::Built { at, .. } = *event { Some(at) } else { None });
        self.world().buildings.iter().find(|(_, building)| building.pos == at).unwrap().0
    }

    fn order(&mut self, seat: u16, order: Order) -> Result<(), String> {
        self.engine.command(Seat(seat), &order.to_bytes()).unwrap().map_or(Ok(()), |refusal| Err(refusal.0))
    }

    #[track_caller]
    fn refuses(&mut self, seat: u16, order: Order, reason: &str) {
        assert_eq!(self.order(seat, order), Err(reason.into()));
    }

    /// Plays some turns, and returns their events.
    fn play(&mut self, turns: u64) -> Vec<Event> {
        self.turn += turns;
        let events = (0..turns).flat_map(|_| self.engine.step().unwrap().events);
        events.map(|event| Event::from_bytes(&event).unwrap()).collect()
    }

    /// Plays until an event is picked.
    #[track_caller]
    fn until<T>(&mut self, pick: impl Fn(&Event) -> Option<T>) -> T {
        (0..3 * MINUTE).find_map(|_| self.play(1).iter().find_map(&pick)).expect("it happens within three minutes")
    }

    /// Plays until something holds, and returns the events on the way.
    #[track_caller]
    fn play_until(&mut self, turns: u64, done: impl Fn(&Self) -> bool) -> Vec<Event> {
        let (end, mut events) = (self.turn + turns, Vec::new());
        while !done(self) {
            assert!(self.turn < end, "it has not happened by turn {end}");
            events.extend(self.play(1));
        }
        events
    }

    /// Plays to the end, and returns the winners.
    #[track_caller]
    fn finish(&mut self, turns: u64) -> Vec<Seat> {
        self.play_until(turns, |game| game.world().outcome().is_some());
        self.world().outcome().unwrap().winners
    }

    fn next_print(&mut self) -> Print {
        self.play(1);
        self.engine.print(self.turn).unwrap()
    }

    /// Checks what must hold after every turn.
    #[track_caller]
    fn assert_sound(&self) {
        let world = self.world();
        for (id, unit) in world.units.iter() {
            assert!(unit.hp > 0 && world.tiles[self.cell(unit.pos)].is_open(), "{id:?} in turn {}", self.turn);
        }
        let sizes = world.buildings.kind.iter().map(|&kind| usize::from(world.balance.building(kind).size).pow(2));
        assert_eq!(world.tiles.cells().iter().filter(|&&tile| tile == Tile::Building).count(), sizes.sum::<usize>());
        for (seat, population) in (0..).zip(&world.players.population) {
            let own = world.buildings.iter().filter(|(_, building)| building.owner == Seat(seat));
            let queued = own.flat_map(|(_, building)| building.queue).flatten().map(|kind| world.balance.batch(kind));
            assert_eq!(*population, self.units(seat, |_| true).len() as u32 + queued.sum::<u32>());
        }
    }
}

fn engine_with_pack(text: &str) -> Result<Engine<Skirmish>, String> {
    let (folder, mut engine) = (tempfile::tempdir().unwrap(), Engine::new());
    let path = folder.path().join("mod.toml");
    std::fs::write(&path, text).unwrap();
    phalanx_pack::load(&[path], &mut engine).map_err(|error| error.to_string())?;
    Ok(engine)
}

fn one(unit: Id<Unit>) -> Group {
    Group::Units(vec![unit])
}

fn deaths(events: &[Event]) -> usize {
    events.iter().filter(|event| matches!(event, Event::Died { .. })).count()
}
