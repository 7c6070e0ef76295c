//! A game with planted faults, each of which strikes on the turn that the rule `turn` names.

use std::hint::black_box;

use phalanx_core::*;

/// The values of the rule `fault`.
pub mod fault {
    /// The result depends on the width of a pointer.
    pub const WIDTH: i64 = 0;
    /// The game panics.
    pub const PANIC: i64 = 1;
    /// The game loops for ever.
    pub const LOOP: i64 = 2;
    /// An integer overflows, which only a debug build notices.
    pub const OVERFLOW: i64 = 3;
    /// The game recurses for ever.
    pub const RECURSE: i64 = 4;
    /// The game asks for 256 MiB of memory.
    pub const GROW: i64 = 5;
    /// Nothing goes wrong, and the first seat wins.
    pub const WIN: i64 = 6;
}

/// A counter that commands add to.
#[derive(World, Default)]
pub struct Faulty {
    total: Value<u64>,
    won: Value<bool>,
}

fn recurse(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { 0 } else { black_box(recurse(depth + 1)) + 1 }
}

impl Game for Faulty {
    const NAME: &str = "faulty";
    const RULES: &[Rule] = &[
        Rule::new("fault", "which fault strikes", fault::WIDTH, 0..=6),
        Rule::new("turn", "when it strikes", 37, 1..=1_000_000),
    ];
    type Command = u8;
    type Event = ();

    fn start(_: &Setup) -> Result<Self, SetupError> {
        Ok(Self::default())
    }

    fn command(&mut self, _: Seat, add: u8, _: &mut Turn) -> Result<(), Refusal> {
        *self.total += u64::from(add);
        Ok(())
    }

    fn step(&mut self, turn: &mut Turn) {
        if turn.number() != turn.rule("turn") as u64 {
            return;
        }
        *self.total += match turn.rule("fault") {
            fault::WIDTH => black_box(70_000usize).wrapping_mul(70_000) as u64,
            fault::PANIC => panic!("the planted panic"),
            fault::LOOP => (0..=u64::MAX).filter(|&count| black_box(count) == u64::MAX).sum(),
            fault::OVERFLOW => u64::from(black_box(200u8) + 100),
            fault::RECURSE => recurse(0),
            fault::GROW => black_box(Vec::<u8>::with_capacity(256 << 20)).len() as u64,
            _ => 0,
        };
        *self.won = turn.rule("fault") == fault::WIN;
    }

    fn outcome(&self) -> Option<Outcome> {
        self.won.then(|| Outcome::won_by([Seat(0)]))
    }

    fn suggest(&self, seat: Seat, turn: &Turn) -> Vec<u8> {
        vec![turn.dice("add").of(seat).below(100) as u8]
    }
}

export_game!(Faulty);
