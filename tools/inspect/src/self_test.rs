//! The trials of `phalanx check`, for `cargo test`.

use std::{fmt, path::PathBuf};

use phalanx_core::{Engine, Fault, Game, Print, Setup, Simulation};
use phalanx_netcode::{Digest, GameId, Header};
use phalanx_pack::Manifest;

use crate::{
    Script,
    check::{Checker, Trial, Verdict},
};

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
pub struct SelfTest {
    make: Box<dyn Fn() -> Box<dyn Simulation>>,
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

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl SelfTest {
    /// A test of 200 turns with seed 1.
    pub fn of<G: Game>() -> Self {
        Self::of_simulation(Engine::<G>::new)
    }

    /// The same for a simulation of your own, of which `make` gives fresh ones.
    pub fn of_simulation<S: Simulation + 'static>(make: impl Fn() -> S + 'static) -> Self {
        let make = Box::new(move || Box::new(make()) as Box<dyn Simulation>);
        Self { make, folder: PathBuf::new(), seed: 1, turns: 200, seats: None, rules: Vec::new() }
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
        self.try_run().map_err(|error| Failure(error.to_string()))
    }

    fn try_run(&self) -> Result<Print, Box<dyn std::error::Error>> {
        let (manifest, mut game) = (Manifest::of(&self.folder)?, (self.make)());
        let packs = Vec::from_iter(phalanx_pack::load(&manifest.packs, &mut game)?.into_iter().map(|pack| pack.bytes));
        let description = game.describe()?;
        let mut setup = Setup::new(self.seed, self.seats.or(manifest.seats).unwrap_or(description.usual_seats()));
        setup.rules = manifest.rules.into_iter().chain(self.rules.clone()).collect();
        let header = Header::offline(GameId::new(&description, Digest::of(&[])), setup.checked(&description)?);
        let script = Script::seeded(&mut game, header, self.turns)?;
        let fresh = || -> Result<_, Fault> {
            let mut game = (self.make)();
            game.use_packs(&packs).map(|()| game)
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
