//! The smallest Phalanx game: each seat steers a dot, and the first to reach the coin scores.

use phalanx_core::*;

const SIDE: i32 = 32;
const CORNER: Vec2 = Vec2::int(SIDE, SIDE);
/// How far a dot goes in a turn. At 60 turns a second it crosses the field in two seconds.
const SPEED: Fix32 = Fix32::ratio(1, 4);

/// One seat's piece on the field.
#[derive(Row)]
pub struct Dot {
    /// Where it is.
    pub pos: Vec2,
    /// Where it is heading.
    pub goal: Vec2,
    /// The step that its seat's held keys make in each turn, or zero.
    pub held: Vec2,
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
    /// Go in a direction until the next order. It is sent when the keys change, so "no news" predicts that they stay.
    Hold(Vec2),
}

fn anywhere(mut rolls: Rolls) -> Vec2 {
    Vec2::int(rolls.between(0, SIDE), rolls.between(0, SIDE))
}

impl Game for Chase {
    const NAME: &str = "minimal";
    type Command = Order;
    /// The seat that took the coin.
    type Event = Seat;

    fn constants(constants: &mut Constants) {
        constants.add("SIDE", SIDE);
    }

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        let places = setup.seats().map(|seat| anywhere(setup.dice("dots").of(seat)));
        let dots = places.map(|pos| Dot { pos, goal: pos, held: Vec2::ZERO, score: 0 }).collect();
        Ok(Self { dots, coin: Value::new(anywhere(setup.dice("coin").of(0))) })
    }

    fn command(&mut self, seat: Seat, order: Order, _: &mut Turn<Seat>) -> Result<(), Refusal> {
        let row = seat.index();
        (self.dots.goal[row], self.dots.held[row]) = match order {
            Order::MoveTo(to) if to != to.clamped(Vec2::ZERO, CORNER) => return Err("that is off the field".into()),
            Order::MoveTo(to) => (to, Vec2::ZERO),
            Order::Hold(way) => (self.dots.pos[row], way.with_length(SPEED)),
        };
        Ok(())
    }

    fn step(&mut self, turn: &mut Turn<Seat>) {
        for row in 0..self.dots.len() {
            if self.dots.held[row] != Vec2::ZERO {
                self.dots.goal[row] = (self.dots.pos[row] + self.dots.held[row]).clamped(Vec2::ZERO, CORNER);
            }
            self.dots.pos[row] = self.dots.pos[row].towards(self.dots.goal[row], SPEED);
            if self.dots.pos[row].within(*self.coin, Fix32::ONE) {
                self.dots.score[row] += 1;
                *self.coin = anywhere(turn.dice("coin").of(Seat(row as u16)));
                turn.emit(Seat(row as u16));
            }
        }
    }

    fn suggest(&self, seat: Seat, turn: &Turn<Seat>) -> Vec<Order> {
        let (pos, mut rolls) = (self.dots.pos[seat.index()], turn.dice("alert").of(seat));
        let (alert, slip) = (rolls.chance(1, 8), Vec2::int(rolls.between(-4, 4), rolls.between(-4, 4)));
        let near = pos.within(*self.coin, Fix32::int(4));
        let order = if near { Order::MoveTo(*self.coin) } else { Order::Hold(*self.coin + slip - pos) };
        if alert { vec![order] } else { Vec::new() }
    }
}

export_game!(Chase);
