//! The smallest Phalanx game: each seat steers a dot, and the first to reach the coin scores.

use phalanx_core::*;

const SIDE: i32 = 32;

/// One seat's piece on the field.
#[derive(Row)]
pub struct Dot {
    /// Where it is.
    pub pos: Vec2,
    /// Where it is heading.
    pub goal: Vec2,
    /// The coins that it has taken.
    pub score: u32,
}

/// The whole state of a match.
#[derive(World)]
pub struct Chase {
    /// One row for each seat, in order.
    pub dots: Table<Dot>,
    /// Where the coin lies.
    pub coin: Value<Vec2>,
}

/// What a seat can do.
#[derive(Portable)]
pub enum Order {
    /// Head for a point.
    MoveTo(Vec2),
}

fn anywhere(mut rolls: Rolls) -> Vec2 {
    Vec2::int(rolls.between(0, SIDE), rolls.between(0, SIDE))
}

impl Game for Chase {
    const NAME: &str = "minimal";
    type Command = Order;
    /// The seat that took the coin.
    type Event = Seat;

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        let places = setup.seats().map(|seat| anywhere(setup.dice("dots").of(seat)));
        let dots = places.map(|pos| Dot { pos, goal: pos, score: 0 }).collect();
        Ok(Self { dots, coin: Value::new(anywhere(setup.dice("coin").of(0))) })
    }

    fn command(&mut self, seat: Seat, Order::MoveTo(to): Order, _: &mut Turn<Seat>) -> Result<(), Refusal> {
        if to != to.clamped(Vec2::ZERO, Vec2::int(SIDE, SIDE)) {
            return Err("that is off the field".into());
        }
        self.dots.goal[seat.index()] = to;
        Ok(())
    }

    fn step(&mut self, turn: &mut Turn<Seat>) {
        for row in 0..self.dots.len() {
            self.dots.pos[row] = self.dots.pos[row].towards(self.dots.goal[row], Fix32::ratio(1, 2));
            if self.dots.pos[row].within(*self.coin, Fix32::ONE) {
                self.dots.score[row] += 1;
                *self.coin = anywhere(turn.dice("coin").of(Seat(row as u16)));
                turn.emit(Seat(row as u16));
            }
        }
    }

    fn suggest(&self, seat: Seat, turn: &Turn<Seat>) -> Vec<Order> {
        let alert = turn.dice("alert").of(seat).chance(1, 8);
        if alert { vec![Order::MoveTo(*self.coin)] } else { Vec::new() }
    }
}

export_game!(Chase);
