//! The trials of `phalanx check`, for `cargo test`.

use std::{fmt, path::PathBuf};

use phalanx_core::{Engine, Fault, Game, Print, Setup, Simulation, pack::Content};
use phalanx_netcode::{Digest, GameId, Header};
use phalanx_pack::Manifest;

use crate::{
    Script, TestMatch,
    check::{Checker, Trial, Verdict},
};

type Tried<T> = Result<T, Box<dyn std::error::Error>>;

/// Plays a linked game in each way in which the clients of one match differ, none of which may show in its world.
///
/// The packs, seats and rules are those of the `phalanx.toml` in the current folder, where cargo runs a crate's tests.
///
/// ```no_run
/// # fn test<MyGame: phalanx_core::Game>() -> Result<(), phalanx_inspect::Failure> {
/// phalanx_inspect::SelfTest::of::<MyGame>().seed(7).turns(500).run()?;
/// # Ok(()) }
/// ```
#[must_use]
pub struct SelfTest<S> {
    make: Box<dyn Fn() -> S>,
    assets: Vec<Vec<u8>>,
    folder: PathBuf,
    seed: u64,
    turns: u64,
    seats: Option<u16>,
    rules: Vec<(String, i64)>,
}

/// What a [`SelfTest`] found, or why it could not run. `Debug` gives the same text as `Display`, for a test's output.
#[derive(Clone, thiserror::Error)]
#[error("{0}")]
pub struct Failure(String);

impl Failure {
    fn of(problem: impl ToString) -> Self {
        Self(problem.to_string())
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl SelfTest<()> {
    /// A test of 200 turns with seed 1.
    pub fn of<G: Game>() -> SelfTest<Engine<G>> {
        SelfTest::of_simulation(Engine::new)
    }
}

impl<G: Game> SelfTest<Engine<G>> {
    /// In place of the trials, starts the match for a test to play by hand.
    pub fn start(&self) -> Result<TestMatch<G>, Failure> {
        let (mut engine, _, setup) = self.prepare().map_err(Failure::of)?;
        engine.start(&setup).map_err(Failure::of)?;
        Ok(TestMatch::new(engine, setup.first_turn - 1))
    }
}

impl<S: Simulation + 'static> SelfTest<S> {
    /// A test of a simulation of your own, of which `make` gives fresh ones.
    pub fn of_simulation(make: impl Fn() -> S + 'static) -> Self {
        let (assets, folder, rules) = Default::default();
        Self { make: Box::new(make), assets, folder, seed: 1, turns: 200, seats: None, rules }
    }

    /// Loads an asset after the game's own packs, and so in place of one of its name.
    pub fn asset(mut self, name: &str, bytes: &[u8]) -> Self {
        self.assets.push(Content::Asset { name: name.into(), bytes: bytes.into() }.to_pack());
        self
    }

    /// Takes the `phalanx.toml` of another folder.
    pub fn folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), ..self }
    }

    /// Sets the seed, from which the commands follow too.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the number of turns.
    pub fn turns(self, turns: u64) -> Self {
        Self { turns, ..self }
    }

    /// Sets the number of seats.
    pub fn seats(self, seats: u16) -> Self {
        Self { seats: Some(seats), ..self }
    }

    /// Sets one of the game's rules.
    pub fn rule(mut self, name: &str, value: i64) -> Self {
        self.rules.push((name.into(), value));
        self
    }

    /// Runs every trial, and returns the last turn's print. A failure names the trial, the turn, the fields and the
    /// likely cause. A panic of the game's is not caught.
    pub fn run(&self) -> Result<Print, Failure> {
        self.try_run().map_err(Failure::of)
    }

    /// An instance with the packs, those packs, and the setup.
    fn prepare(&self) -> Tried<(S, Vec<Vec<u8>>, Setup)> {
        let (manifest, mut game) = (Manifest::of(&self.folder)?, (self.make)());
        let own = phalanx_pack::load(&manifest.packs, &mut game)?.into_iter().map(|pack| pack.bytes);
        let (packs, description) = (Vec::from_iter(own.chain(self.assets.clone())), game.describe()?);
        game.use_packs(&packs)?;
        let mut setup = Setup::new(self.seed, self.seats.or(manifest.seats).unwrap_or(description.usual_seats()));
        setup.rules = manifest.rules.into_iter().chain(self.rules.clone()).collect();
        Ok((game, packs, setup.checked(&description)?))
    }

    fn try_run(&self) -> Tried<Print> {
        let (mut game, packs, setup) = self.prepare()?;
        let header = Header::offline(GameId::new(&game.describe()?, Digest::of(&[])), setup);
        let script = Script::seeded(&mut game, header, self.turns)?;
        let fresh = || -> Result<_, Fault> {
            let mut game = (self.make)();
            game.use_packs(&packs).map(|()| Box::new(game) as Box<dyn Simulation>)
        };
        let checker = Checker::new(&fresh, script)?;
        for trial in Trial::ALL {
            if let Verdict::Fails(turn) = checker.trial(trial)? {
                // Shrinking needs instances that share no statics, which only `phalanx check` has.
                let found = checker.explain(trial, || false)?.map(|finding| {
                    let fields = String::from_iter(finding.fields.iter().map(|field| format!("  {field}\n")));
                    format!(": {}.\n{fields}Likely cause: {}", finding.symptom, finding.cause)
                });
                return Err(
                    format!("the trial `{}` fails on turn {turn}{}", trial.name(), found.unwrap_or_default()).into()
                );
            }
        }
        checker.ensure_whole()?;
        if checker.tally().is_empty_run() {
            return Err("the game accepted no command, so this test shows little; write `suggest`".into());
        }
        Ok(game.print(self.turns)?)
    }
}
