//! Flags that several commands share.

use std::{
    num::NonZero,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use phalanx_core::{Setup, schema::Description};
use phalanx_netcode::limits::MAX_SEATS;
use phalanx_relay::Offer;

use crate::games::Running;

/// More threads than this is a slip of the keyboard, and could exhaust the system's.
const MAX_THREADS: usize = 1024;

#[derive(Clone, Copy, ValueEnum)]
pub enum Engine {
    /// The game's module, under wasmtime
    Wasmtime,
    /// The game linked into this program
    Native,
}

#[derive(Args)]
pub struct EngineOptions {
    /// What runs the game [default: native for a built-in game, else wasmtime]
    #[arg(long)]
    pub engine: Option<Engine>,
    /// Threads for the native engine; their number never changes a print
    #[arg(long, value_name = "N", default_value = "1", value_parser = threads)]
    pub threads: NonZero<usize>,
    #[command(flatten)]
    pub limit: TimeLimit,
}

#[derive(Args)]
pub struct TimeLimit {
    /// Stop a module that takes longer than this over one call
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub time_limit: Duration,
}

/// What a new match starts from.
#[derive(Args)]
pub struct SetupOptions {
    /// What all dice derive from
    #[arg(long, value_name = "S")]
    pub seed: Option<u64>,
    /// The number of seats [default: the game's usual number, or 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=i64::from(MAX_SEATS)))]
    pub seats: Option<u16>,
    /// Set one of the game's rules; may be repeated
    #[arg(long = "rule", value_name = "KEY=VALUE")]
    pub rules: Vec<String>,
    /// Load a pack, after the game's own: TOML data, or a binary asset; may be repeated, and later ones override earlier ones
    #[arg(long = "pack", value_name = "FILE")]
    pub packs: Vec<PathBuf>,
}

impl SetupOptions {
    pub fn setup(&self, game: &Running, default_seed: u64) -> Result<Setup> {
        self.apply(usual_setup(&game.offer, &game.description, default_seed), &game.description)
    }

    /// Checks that these flags set nothing that a saved match does not have.
    pub fn check_against(&self, path: &Path, saved: &Setup, game: &Description) -> Result<()> {
        let saved = saved.clone().checked(game)?;
        let (path, seed, seats, rules) = (path.display(), saved.seed, saved.seats.len(), &saved.rules);
        ensure!(
            self.apply(saved.clone(), game)? == saved,
            "{path} has seed {seed}, {seats} seats and the rules {rules:?}, and these cannot change in mid-match"
        );
        Ok(())
    }

    /// `base` with whatever these flags set.
    fn apply(&self, mut base: Setup, game: &Description) -> Result<Setup> {
        base.seed = self.seed.unwrap_or(base.seed);
        if let Some(seats) = self.seats.filter(|&seats| usize::from(seats) != base.seats.len()) {
            base.seats = Setup::new(0, seats).seats;
        }
        for rule in &self.rules {
            let parsed = assignment(rule).ok();
            let (key, value) =
                parsed.ok_or_else(|| game.rule_error(format_args!("{rule:?} is not KEY=WHOLE-NUMBER")))?;
            base.rules.insert(key, value);
        }
        Ok(base.checked(game)?)
    }
}

/// What a match starts from if nothing but its game's `phalanx.toml` has a say.
pub fn usual_setup(offer: &Offer, game: &Description, seed: u64) -> Setup {
    let mut setup = Setup::new(seed, offer.seats().unwrap_or(game.usual_seats()));
    setup.rules = offer.rules().clone();
    setup
}

pub fn assignment(text: &str) -> Result<(String, i64), &'static str> {
    let parts = text
        .split_once('=')
        .and_then(|(key, value)| Some((key.trim().into(), value.trim().replace('_', "").parse().ok()?)));
    parts.ok_or("expected KEY=WHOLE-NUMBER")
}

fn threads(text: &str) -> Result<NonZero<usize>, String> {
    let count = text.parse().ok().filter(|count: &NonZero<usize>| count.get() <= MAX_THREADS);
    count.ok_or(format!("expected a number from 1 to {MAX_THREADS}"))
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("expected a number of seconds")
}
