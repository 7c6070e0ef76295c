//! The one byte-level trait between a game and everything that hosts it.

use alloc::{boxed::Box, string::String, vec::Vec};

use crate::{
    Handover, Hidden, Outcome, Portable, Print, Refusal, Seat, SeatChange, SeatOption, Setup, SetupError,
    pack::PackError, schema::Description,
};

/// A game being played, seen as bytes. A linked [`Engine`](crate::Engine), a wasmtime instance and a browser instance
/// all implement it, and the netcode drives it.
///
/// A simulation of your own needs only the first six methods to get the netcode, the relay and `phalanx verify`.
///
/// A turn opens with its first command and closes with its step. Reads name the turn after which they look at the
/// world: the last whole turn, or with [checkpoints](Self::keep_checkpoints) an earlier one. While a turn is open, even
/// the last whole turn needs checkpoints. The open turn itself has no print, but its pieces and its parts' heads can be
/// read as they stand, so that a page shows orders that were given in a pause.
pub trait Simulation {
    /// Starts a new match, in place of any other.
    fn start(&mut self, setup: &Setup) -> Result<(), Fault>;

    /// Runs one command of the coming turn. Returns why it was refused, if it was; malformed bytes are refused too.
    fn command(&mut self, seat: Seat, command: &[u8]) -> Result<Option<Refusal>, Fault>;

    /// Finishes the turn.
    fn step(&mut self) -> Result<Stepped, Fault>;

    /// A snapshot of the world after `turn`.
    fn save(&mut self, turn: u64) -> Result<Vec<u8>, Fault>;

    /// Goes on from a snapshot, and returns its turn. If it is refused, nothing has changed.
    fn load(&mut self, snapshot: &[u8]) -> Result<u64, Fault>;

    /// The print of the world after `turn`.
    fn print(&mut self, turn: u64) -> Result<Print, Fault>;

    /// Tells the game, in the coming turn, that a seat changed hands.
    fn change_seat(&mut self, _change: SeatChange) -> Result<(), Fault> {
        Ok(())
    }

    /// The commands that the game's AI would give for a seat now.
    fn suggest(&mut self, _seat: Seat) -> Result<Vec<Vec<u8>>, Fault> {
        Ok(Vec::new())
    }

    /// The choices that the lobby offers each seat of a match with this setup.
    fn seat_options(&mut self, _setup: &Setup) -> Result<Vec<SeatOption>, Fault> {
        Ok(Vec::new())
    }

    /// Takes the canonical bytes of some [packs](crate::pack), in load order, for every later start or load. A match
    /// in play keeps those that it began with. If they are refused, nothing has changed.
    fn use_packs(&mut self, packs: &[Vec<u8>]) -> Result<(), Fault> {
        if packs.is_empty() { Ok(()) } else { Err(Fault::Unsupported) }
    }

    /// The game's [data](crate::pack::Data), encoded, as the packs that were last given leave it.
    fn data(&mut self) -> Result<Vec<u8>, Fault> {
        Err(Fault::Unsupported)
    }

    /// The game's [constants](crate::Game::constants), as the module ABI has them.
    #[doc(hidden)]
    fn constants(&mut self) -> Result<Vec<u8>, Fault> {
        Err(Fault::Unsupported)
    }

    /// What the game says about itself. Give at least its name, with [`Description::new`].
    fn describe(&mut self) -> Result<Description, Fault> {
        Ok(Description::new("unnamed", "0"))
    }

    /// Whether a turn-based room should seal a turn though no command has come.
    fn is_busy(&mut self) -> Result<bool, Fault> {
        Ok(false)
    }

    /// Asks one of the game's queries, by name, about the world as it is now.
    fn query(&mut self, _name: &str, _seat: Seat, _question: &[u8]) -> Result<Vec<u8>, Fault> {
        Err(Fault::Unsupported)
    }

    /// What is hidden from a seat or an observer now, the last step's events included.
    fn sight(&mut self, _seat: Option<Seat>) -> Result<Vec<Hidden>, Fault> {
        Err(Fault::Unsupported)
    }

    /// Sets how many past turns stay within reach, from the next turn that opens. At first none do.
    fn keep_checkpoints(&mut self, _retention: Retention) -> Result<(), Fault> {
        Err(Fault::Unsupported)
    }

    /// Rolls back to the world after `turn`, dropping all that came since.
    fn restore(&mut self, _turn: u64) -> Result<(), Fault> {
        Err(Fault::Unsupported)
    }

    /// One node of the print tree after `turn`.
    fn branch(&mut self, _turn: u64, _node: Node) -> Result<Branch, Fault> {
        Err(Fault::Unsupported)
    }

    /// The bytes of a piece after `turn`.
    fn piece(&mut self, _turn: u64, _piece: PieceId) -> Result<Vec<u8>, Fault> {
        Err(Fault::Unsupported)
    }

    /// Goes on from the world after `turn` with some pieces replaced, and with no checkpoints. The result is checked
    /// like a snapshot; if it is refused, nothing has changed.
    fn patch(&mut self, _turn: u64, _patch: &Patch) -> Result<(), Fault> {
        Err(Fault::Unsupported)
    }

    /// Drops every [`Cache`](crate::Cache), which must change nothing but speed. Only between turns.
    fn drop_caches(&mut self) -> Result<(), Fault> {
        Ok(())
    }

    /// For tests and demos of repair: flips one bit of a field at the end of the next step, as a fault would. Ids, maps
    /// and a grid's size cannot be corrupted, and a row that is not there by then is left alone.
    fn corrupt(&mut self, _spot: Spot) -> Result<(), Fault> {
        Err(Fault::Unsupported)
    }

    /// Goes on from a snapshot that a host has carried over to this game's schema, and so has no print yet, and lets the
    /// game [finish the work](crate::Game::migrate). Returns the names of the leftovers that the game dealt with. If it
    /// is refused, nothing has changed.
    #[doc(hidden)]
    fn migrate(&mut self, _snapshot: &[u8], _old: &Handover) -> Result<Vec<String>, Fault> {
        Err(Fault::Unsupported)
    }

    /// A fresh instance of the same game, with the packs that were last given and no match. A tie between two clients
    /// is settled by a replay in it.
    fn twin(&mut self) -> Result<Box<dyn Simulation>, Fault> {
        Err(Fault::Unsupported)
    }
}

/// Implements [`Simulation`] for a wrapper, by running each call through one expression.
///
/// In `forward_simulation!(|this, call| expression)`, `this` is the wrapper, and `call` is a closure that takes the
/// inner `&mut dyn Simulation`. `twin` is left out, as only the wrapper knows what to put round it.
#[doc(hidden)]
#[macro_export]
macro_rules! forward_simulation {
    (|$this:ident, $call:ident| $body:expr) => {
        $crate::forward_simulation! { @each $this, $call, $body;
            start(setup: &$crate::Setup) -> ();
            command(seat: $crate::Seat, command: &[u8]) -> Option<$crate::Refusal>;
            step() -> $crate::Stepped;
            save(turn: u64) -> $crate::__private::Vec<u8>;
            load(snapshot: &[u8]) -> u64;
            print(turn: u64) -> $crate::Print;
            change_seat(change: $crate::SeatChange) -> ();
            suggest(seat: $crate::Seat) -> $crate::__private::Vec<$crate::__private::Vec<u8>>;
            seat_options(setup: &$crate::Setup) -> $crate::__private::Vec<$crate::SeatOption>;
            use_packs(packs: &[$crate::__private::Vec<u8>]) -> ();
            describe() -> $crate::schema::Description;
            is_busy() -> bool;
            data() -> $crate::__private::Vec<u8>;
            constants() -> $crate::__private::Vec<u8>;
            query(name: &str, seat: $crate::Seat, question: &[u8]) -> $crate::__private::Vec<u8>;
            sight(seat: Option<$crate::Seat>) -> $crate::__private::Vec<$crate::Hidden>;
            keep_checkpoints(retention: $crate::Retention) -> ();
            restore(turn: u64) -> ();
            branch(turn: u64, node: $crate::Node) -> $crate::Branch;
            piece(turn: u64, piece: $crate::PieceId) -> $crate::__private::Vec<u8>;
            patch(turn: u64, patch: &$crate::Patch) -> ();
            drop_caches() -> ();
            corrupt(spot: $crate::Spot) -> ();
            migrate(snapshot: &[u8], old: &$crate::Handover) -> $crate::__private::Vec<$crate::__private::String>;
        }
    };
    (@each $this:ident, $call:ident, $body:expr; $($name:ident($($argument:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        fn $name(&mut self, $($argument: $ty),*) -> Result<$result, $crate::Fault> {
            let ($this, $call) = (self, |inner: &mut dyn $crate::Simulation| inner.$name($($argument),*));
            $body
        }
    )*};
}

impl Simulation for Box<dyn Simulation + '_> {
    forward_simulation!(|this, call| call(&mut **this));

    fn twin(&mut self) -> Result<Box<dyn Simulation>, Fault> {
        (**self).twin()
    }
}

/// What a step gives back.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Stepped {
    /// The turn that was played.
    pub turn: u64,
    /// Its events, each encoded.
    pub events: Vec<Vec<u8>>,
    /// How the match ended, if it has.
    pub outcome: Option<Outcome>,
    /// Whether the host's speed cap applies.
    pub caps_speed: bool,
}

impl Stepped {
    /// A turn with nothing to report.
    pub fn new(turn: u64) -> Self {
        Self { turn, events: Vec::new(), outcome: None, caps_speed: false }
    }
}

/// How far back checkpoints reach. The oldest go first when either bound is passed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Portable)]
pub struct Retention {
    /// The most turns that can be taken back. With 0, checkpoints are off and cost nothing.
    pub turns: u32,
    /// The most bytes that the undo log keeps between turns.
    pub bytes: u64,
}

impl Retention {
    /// Checkpoints for this many turns, whatever they weigh.
    pub const fn turns(turns: u32) -> Self {
        Self { turns, bytes: u64::MAX }
    }
}

/// A node of the print tree. Parts are numbered as in the game's description.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub enum Node {
    /// The root. Its head is the turn, and its children are the parts.
    World,
    /// A part. Its head is each column's number of rows, and its children are the chunks.
    Part(u32),
    /// A part and a chunk of it. Its children are the chunk's pieces, column by column.
    Chunk(u32, u32),
}

/// What a node's print is the hash of: the head's words, then the children's prints.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct Branch {
    /// The node's own words.
    pub head: Vec<u64>,
    /// The prints of its children.
    pub children: Vec<Print>,
}

/// The address of a piece, numbered as in the game's description.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Portable)]
pub struct PieceId {
    /// The part of the world.
    pub part: u32,
    /// The column of that part.
    pub column: u32,
    /// The piece of that column.
    pub index: u32,
}

/// One field of one row, numbered as in the game's description.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub struct Spot {
    /// The part of the world.
    pub part: u32,
    /// The column of that part.
    pub column: u32,
    /// The row of that column; 0 for a value.
    pub row: u32,
}

/// New bytes for some pieces. A piece just past a column's last extends it. In a table or grid an empty piece ends the
/// column there.
pub type Patch = alloc::collections::BTreeMap<PieceId, Vec<u8>>;

/// Why a call on a [`Simulation`] failed. After a panic or a trap, drop the simulation.
#[derive(Clone, Debug, PartialEq, Eq, Portable, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The simulation does not offer this call.
    #[error("the game does not offer this call")]
    Unsupported,
    /// The call needs a match, and none was started or loaded.
    #[error("no match has been started")]
    NotStarted,
    /// The match cannot start from this setup.
    #[error("{0}")]
    Setup(SetupError),
    /// The turn is not within reach.
    #[error("turn {0} is not among the kept checkpoints")]
    NotRetained(u64),
    /// A snapshot or patch was refused.
    #[error("the snapshot cannot be loaded: {0}")]
    Snapshot(String),
    /// The call's arguments make no sense.
    #[error("{0}")]
    BadCall(String),
    /// The game panicked, or broke a rule of the engine.
    #[error("the game panicked: {0}")]
    Panic(String),
    /// The host could not run the game, or stopped it. This says nothing about the turn on other hosts.
    #[error("{0}")]
    Host(String),
    /// Packs were refused.
    #[error("{0}")]
    Pack(PackError),
}

impl From<SetupError> for Fault {
    fn from(error: SetupError) -> Self {
        Self::Setup(error)
    }
}
