//! The games that are played, and a simulation that can be made to misbehave.

use phalanx_core::{
    Branch, Engine, Fault, Hidden, Node, Patch, PieceId, Print, Refusal, Retention, Seat, SeatChange, SeatOption,
    Setup, Simulation, Spot, Stepped, schema::Description,
};
use phalanx_netcode::{Digest, GameId, Mirror};

/// A game, with rules that keep its world small.
#[derive(Clone, Debug)]
pub struct Game {
    /// What its clients say that they run. Its module is the bytes of its name.
    pub id: GameId,
    pub(crate) rules: &'static [(&'static str, i64)],
    make: fn() -> Box<dyn Simulation>,
}

impl Game {
    /// Any linked game, with these rules.
    pub fn of<G: phalanx_core::Game>(rules: &'static [(&'static str, i64)]) -> Self {
        let make = || Box::new(Engine::<G>::new()) as Box<dyn Simulation>;
        let description = make().describe().expect("a linked game describes itself");
        Self { id: GameId::new(&description, Digest::of(G::NAME.as_bytes())), rules, make }
    }

    /// Dots that chase a coin.
    pub fn minimal() -> Self {
        Self::of::<minimal::Chase>(&[])
    }

    /// A battle of a dozen units.
    pub fn skirmish() -> Self {
        Self::of::<skirmish::Skirmish>(&[("units", 12)])
    }

    /// Six countries.
    pub fn realms() -> Self {
        Self::of::<realms::Realms>(&[("locations", 24), ("countries", 6), ("pops", 96)])
    }

    /// Bees that are born and die, in a world with every kind of part.
    pub fn hive() -> Self {
        Self::of::<crate::hive::Hive>(&[])
    }

    /// What a thin client has in place of a simulation.
    pub fn mirror(&self) -> World {
        World { inner: Box::new(Mirror::new((self.make)()).expect("the game can be mirrored")), ..self.world() }
    }

    /// A fresh simulation, with no match.
    pub fn world(&self) -> World {
        World {
            inner: (self.make)(),
            spoils_snapshots: false,
            wrong_from: None,
            flips: None,
            has_checkpoints: true,
            steps: 0,
        }
    }
}

/// A client's simulation.
pub struct World {
    /// The game itself. Put another in its place for any fault that the switches below do not give.
    pub inner: Box<dyn Simulation>,
    /// Whether the snapshots that it saves are damaged.
    pub spoils_snapshots: bool,
    /// The turn from which its prints are wrong, though its world is not.
    pub wrong_from: Option<u64>,
    /// A field that it gets wrong in every step, as a platform would that computes differently.
    pub flips: Option<Spot>,
    /// Whether it offers checkpoints, the print tree and twins, which a team's own simulation need not.
    pub has_checkpoints: bool,
    /// The steps that it has taken, for good or as guesses.
    pub steps: u64,
}

impl World {
    fn full(&mut self) -> Result<&mut dyn Simulation, Fault> {
        if self.has_checkpoints { Ok(&mut *self.inner) } else { Err(Fault::Unsupported) }
    }
}

impl Simulation for World {
    fn start(&mut self, setup: &Setup) -> Result<(), Fault> {
        self.inner.start(setup)
    }

    fn command(&mut self, seat: Seat, command: &[u8]) -> Result<Option<Refusal>, Fault> {
        self.inner.command(seat, command)
    }

    fn step(&mut self) -> Result<Stepped, Fault> {
        self.steps += 1;
        self.flips.map(|spot| self.inner.corrupt(spot)).transpose()?;
        self.inner.step()
    }

    fn save(&mut self, turn: u64) -> Result<Vec<u8>, Fault> {
        let mut bytes = self.inner.save(turn)?;
        bytes.truncate(bytes.len() - usize::from(self.spoils_snapshots));
        Ok(bytes)
    }

    fn load(&mut self, snapshot: &[u8]) -> Result<u64, Fault> {
        self.inner.load(snapshot)
    }

    fn print(&mut self, turn: u64) -> Result<Print, Fault> {
        Ok(Print(self.inner.print(turn)?.0 ^ u64::from(self.wrong_from.is_some_and(|from| turn >= from))))
    }

    fn change_seat(&mut self, change: SeatChange) -> Result<(), Fault> {
        self.inner.change_seat(change)
    }

    fn suggest(&mut self, seat: Seat) -> Result<Vec<Vec<u8>>, Fault> {
        self.inner.suggest(seat)
    }

    fn seat_options(&mut self, setup: &Setup) -> Result<Vec<SeatOption>, Fault> {
        self.inner.seat_options(setup)
    }

    fn describe(&mut self) -> Result<Description, Fault> {
        self.inner.describe()
    }

    fn is_busy(&mut self) -> Result<bool, Fault> {
        self.inner.is_busy()
    }

    fn query(&mut self, name: &str, seat: Seat, question: &[u8]) -> Result<Vec<u8>, Fault> {
        self.inner.query(name, seat, question)
    }

    fn sight(&mut self, seat: Option<Seat>) -> Result<Vec<Hidden>, Fault> {
        self.inner.sight(seat)
    }

    fn keep_checkpoints(&mut self, retention: Retention) -> Result<(), Fault> {
        self.full()?.keep_checkpoints(retention)
    }

    fn restore(&mut self, turn: u64) -> Result<(), Fault> {
        self.full()?.restore(turn)
    }

    fn branch(&mut self, turn: u64, node: Node) -> Result<Branch, Fault> {
        self.full()?.branch(turn, node)
    }

    fn piece(&mut self, turn: u64, piece: PieceId) -> Result<Vec<u8>, Fault> {
        self.full()?.piece(turn, piece)
    }

    fn patch(&mut self, turn: u64, patch: &Patch) -> Result<(), Fault> {
        self.full()?.patch(turn, patch)
    }

    fn corrupt(&mut self, spot: Spot) -> Result<(), Fault> {
        self.inner.corrupt(spot)
    }

    fn twin(&mut self) -> Result<Box<dyn Simulation>, Fault> {
        Ok(Box::new(Self { inner: self.full()?.twin()?, ..*self }))
    }
}
