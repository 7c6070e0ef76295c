//! Skirmish, played through the engine as a host would.

mod determinism;
mod orders;
mod packs;
mod play;

use phalanx_core::*;
use skirmish::*;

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

    /// Hands these seats to the computer player.
    fn with_ai(mut self, seats: std::ops::Range<u16>) -> Self {
        seats.for_each(|seat| self.engine.change_seat(SeatChange { seat: Seat(seat), holder: Holder::Ai }).unwrap());
        self
    }

    fn world(&self) -> &Skirmish {
        self.engine.world().unwrap()
    }

    fn army(&self, seat: u16) -> Vec<Id<Unit>> {
        self.world().units.iter().filter(|(_, unit)| unit.owner == Seat(seat)).map(|(id, _)| id).collect()
    }

    fn middle(&self) -> Vec2 {
        Vec2::int(1, 1) * (self.world().tiles.width() as i32 / 2 * i32::from(self.world().balance.tile))
    }

    fn tile_at(&self, point: Vec2) -> Option<Tile> {
        self.world().tiles.get(Cell::at(point / i32::from(self.world().balance.tile)))
    }

    fn order(&mut self, seat: u16, order: Order) -> Result<(), String> {
        self.engine.command(Seat(seat), &order.to_bytes()).unwrap().map_or(Ok(()), |refusal| Err(refusal.0))
    }

    /// Plays some turns, and returns their events.
    fn play(&mut self, turns: u64) -> Vec<Event> {
        self.turn += turns;
        let events = (0..turns).flat_map(|_| self.engine.step().unwrap().events);
        events.map(|event| Event::from_bytes(&event).unwrap()).collect()
    }

    fn next_print(&mut self) -> Print {
        self.play(1);
        self.engine.print(self.turn).unwrap()
    }
}

fn deaths(events: &[Event]) -> usize {
    events.iter().filter(|event| matches!(event, Event::Died { .. })).count()
}
