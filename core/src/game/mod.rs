//! What a game's author implements, and what the engine hands to it.

mod constants;
mod migration;
mod read;
mod seat;
mod setup;
mod sight;
mod turn;

use alloc::{string::String, vec::Vec};

pub use self::{
    constants::Constants,
    migration::{Handover, Leftover, Migration},
    read::{Outcome, Queries},
    seat::{Holder, Seat, SeatChange, SeatInfo},
    setup::{Rule, SeatOption, Setup, SetupError},
    sight::{Hidden, Sight},
    turn::Turn,
};
use crate::{Calendar, Portable, World, pack::Intake};

/// The rules of a game. The engine does all hashing, saving, rollback and networking.
///
/// Every method must depend only on its arguments and the world: no statics, clocks or addresses.
pub trait Game: World {
    /// The game's name, as rooms and files show it.
    const NAME: &'static str;
    /// The game's version, for people. The module's digest is what identifies a game.
    const VERSION: &'static str = "0.1.0";
    /// The fewest and most seats in a match.
    const SEATS: (u16, u16) = (1, u16::MAX);
    /// The numbers that a match may set.
    const RULES: &'static [Rule] = &[];
    /// What maps turns to dates.
    const CALENDAR: Calendar = Calendar::new(1, 1, 1, 1);

    /// What a seat can send.
    type Command: Portable;
    /// What a turn tells the page or the log, or `()` for nothing. Events are not state.
    type Event: Portable;

    /// Says what the game takes from [packs](crate::pack). By default it refuses data packs, and takes any asset.
    fn packs(_intake: &mut Intake) {}

    /// The choices that the lobby offers each seat, in a match with these rules.
    fn seat_options(_setup: &Setup) -> Vec<SeatOption> {
        Vec::new()
    }

    /// Makes the world before the first turn.
    fn start(setup: &Setup) -> Result<Self, SetupError>;

    /// Carries out or refuses one command. Check everything: its target may have died since it was sent, and a client
    /// can send any value of the type.
    fn command(&mut self, seat: Seat, command: Self::Command, turn: &mut Turn<Self::Event>) -> Result<(), Refusal>;

    /// Hears that a seat has changed hands, before any command of its new holder.
    fn change_seat(&mut self, _change: SeatChange, _turn: &mut Turn<Self::Event>) {}

    /// Advances the world by one turn, after that turn's commands.
    fn step(&mut self, _turn: &mut Turn<Self::Event>) {}

    /// What a seat might do in this turn. It plays AI seats, bots and test runs.
    fn suggest(&self, _seat: Seat, _turn: &Turn<Self::Event>) -> Vec<Self::Command> {
        Vec::new()
    }

    /// Lists the read-only questions that the world answers.
    fn queries(_queries: &mut Queries<Self>) {}

    /// Lists the constants that pages share with the rules. `phalanx build` writes them into `constants.js`.
    fn constants(_constants: &mut Constants) {}

    /// How the match ended, once it has. Turns and commands go on for as long as clients stay.
    fn outcome(&self) -> Option<Outcome> {
        None
    }

    /// Whether the host's speed cap applies now.
    fn caps_speed(&self, _seats: &[SeatInfo]) -> bool {
        false
    }

    /// In a game whose seats take turns, the one whose move it is. Then only that seat's AI is asked, and not in the
    /// turn in which a player passed the move to it, so that each move shows by itself.
    fn mover(&self) -> Option<Seat> {
        None
    }

    /// Whether the match has something to do without any player's command. While it has, a turn-based room seals turns
    /// at its rate; other rooms never ask. By default it has while an undecided match's [mover](Self::mover) is an AI.
    fn is_busy(&self, seats: &[SeatInfo]) -> bool {
        let mover = self.mover().and_then(|seat| seats.get(seat.index()));
        mover.is_some_and(|mover| mover.holder == Holder::Ai) && self.outcome().is_none()
    }

    /// Hides what a seat may not see. Only thin clients are held to it: one that simulates has the whole world.
    /// `None` is an observer in a room that keeps secrets, and may be any of its players in another window.
    fn sight(&self, _seat: Option<Seat>, _sight: &mut Sight<'_, Self::Event>) {}

    /// Finishes taking over a save from another version of the game, or one with other packs. All that has kept its
    /// name is in place, and what is new has its default. As in [`start`](Self::start), spawns take effect at once and
    /// whole parts may be replaced.
    fn migrate(&mut self, _old: &mut Migration<'_>) -> Result<(), SetupError> {
        Ok(())
    }
}

/// Why a command was not carried out. Its sender is told. Make one from text with `.into()` or `?`.
#[derive(Clone, Debug, PartialEq, Eq, Portable, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

impl From<&str> for Refusal {
    fn from(reason: &str) -> Self {
        Self(reason.into())
    }
}

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Self(reason)
    }
}
