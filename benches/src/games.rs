//! The real games: natively, on two threads, under wasmtime and in Chromium.

use std::{fs, hint::black_box, num::NonZero, path::PathBuf};

use anyhow::{Context, Result, ensure};
use phalanx_build::Crate;
use phalanx_core::{Engine, Game, Holder, Portable, Print, Retention, Setup, Simulation, Workers};
use phalanx_host_native::{Compiled, DEFAULT_TIME_LIMIT};
use realms::Realms;
use serde_json::{Value, json};
use skirmish::{Activity, Skirmish};

use crate::{
    node,
    report::{Row, Target},
    root,
    sample::{Plan, median, time, try_time},
    tables::copy,
};

/// The days before any is timed. In its second month realms has migrants to merge, and its first wars.
const OPENING_DAYS: u64 = 35;
/// Three months, so that every kind of day has its share.
pub const DAYS: Plan = Plan { rounds: 23, warm: 1, timed: 3 };

/// The units that fight in a battle, and those that start it, as some die before the whole front is engaged.
const MASS_BATTLE: (usize, i64) = (20_000, 22_000);
const ROLLBACK_BATTLE: (usize, i64) = (2_000, 2_600);
const ROLLBACK_TURNS: u32 = 8;
/// A battle with fewer turns than this gives no median worth having.
const FEWEST_BATTLE_TURNS: usize = 50;
/// Where the search for the battle's end gives up.
const LAST_BATTLE_TURN: u64 = 2000;

/// A match whose seats the AI plays.
pub struct Match<S> {
    simulation: S,
    turn: u64,
    print: Print,
}

/// A game's default match, with two seats.
pub fn setup() -> Setup {
    let mut setup = Setup::new(1, 2);
    setup.seats.iter_mut().for_each(|seat| seat.holder = Holder::Ai);
    setup
}

impl<S: Simulation> Match<S> {
    fn after(turns: u64, mut simulation: S, setup: &Setup) -> Result<Self> {
        simulation.start(setup)?;
        let mut game = Self { simulation, turn: 0, print: Print::default() };
        (0..turns).try_for_each(|_| game.play().map(drop))?;
        Ok(game)
    }

    /// Times a turn with its print.
    pub fn play(&mut self) -> Result<f64> {
        self.turn += 1;
        try_time(|| {
            self.simulation.step().and_then(|_| self.simulation.print(self.turn)).map(|print| self.print = print)
        })
    }

    pub fn save(&mut self) -> Result<Vec<u8>> {
        Ok(self.simulation.save(self.turn)?)
    }
}

pub fn realms(setup: &Setup, workers: Workers) -> Result<Match<Engine<Realms>>> {
    Match::after(OPENING_DAYS, Engine::with_workers(workers), setup)
}

/// The part of a skirmish in which units are dying, a quarter or more are on the march, and enough are left.
struct Battle {
    setup: Setup,
    opening: u64,
    turns: usize,
    last_print: Print,
}

impl Battle {
    fn find((fighters, deployed): (usize, i64)) -> Result<Self> {
        let setup = setup().with_rule("units", deployed);
        let mut game = Match::after(0, Engine::<Skirmish>::new(), &setup)?;
        let mut battle = Self { setup, opening: 0, turns: 0, last_print: Print::default() };
        while game.turn < LAST_BATTLE_TURN {
            game.play()?;
            let world = game.simulation.world().context("the match has started")?;
            let walking = world.units.activity.iter().filter(|&&activity| activity == Activity::Walking).count();
            if world.players.units_lost.iter().all(|&lost| lost == 0) {
                battle.opening = game.turn;
            } else if world.units.len() < fighters || walking < fighters / 4 {
                break;
            } else {
                (battle.turns, battle.last_print) = (battle.turns + 1, game.print);
            }
        }
        ensure!(battle.turns >= FEWEST_BATTLE_TURNS, "{fighters} units fought for only {} turns", battle.turns);
        Ok(battle)
    }

    /// The median and the slowest of the battle's turns in Chromium, or of a rollback after each.
    fn in_chromium(&self, rollback: Option<Value>) -> Result<(f64, f64)> {
        let job =
            json!({ "setup": self.setup.to_bytes(), "turns": self.opening + self.turns as u64, "rollback": rollback });
        let answer = node::run("chromium.mjs", &[&module(Skirmish::NAME)?, &job.to_string()])?;
        ensure!(answer["print"] == self.last_print.to_string(), "skirmish has another print in Chromium");
        let times: Vec<f64> = serde_json::from_value(answer["ms"].clone())?;
        let times = Vec::from_iter(times.into_iter().skip(self.opening as usize));
        let slowest = times.iter().copied().fold(0.0, f64::max);
        Ok((median(times), slowest))
    }
}

fn module(game: &str) -> Result<PathBuf> {
    Ok(Crate::open(root().join("games").join(game))?.module()?.path)
}

fn against_native<G: Game>(case: &str, setup: &Setup, opening: u64, plan: Plan) -> Result<Row> {
    let instance = Compiled::new(&fs::read(module(G::NAME)?)?)?.instantiate(DEFAULT_TIME_LIMIT)?;
    let mut wasm = Match::after(opening, instance, setup)?;
    let mut native = Match::after(opening, Engine::<G>::new(), setup)?;
    let [wasm_ms, native_ms] = plan.medians([&mut || wasm.play(), &mut || native.play()])?;
    ensure!(wasm.print == native.print, "{} has another print under wasmtime", G::NAME);
    Ok(Row::ms(case, wasm_ms).against("native, one thread", native_ms, Target::Within(1.5)))
}

pub fn wasmtime(out: &mut Vec<Row>) -> Result<()> {
    out.push(against_native::<Realms>("realms", &setup(), OPENING_DAYS, DAYS)?);
    let battle = Battle::find(MASS_BATTLE)?;
    let plan = Plan { rounds: battle.turns / (DAYS.warm + DAYS.timed), ..DAYS };
    out.push(against_native::<Skirmish>("skirmish, 20,000 units", &battle.setup, battle.opening, plan)?);
    Ok(())
}

pub fn threads(out: &mut Vec<Row>) -> Result<()> {
    const TWO: NonZero<usize> = NonZero::new(2).unwrap();
    ensure!(std::thread::available_parallelism()? >= TWO, "this machine has one core");
    let (mut two, mut one) = (realms(&setup(), Workers::new(TWO)?)?, realms(&setup(), Workers::default())?);
    let [two_ms, one_ms] = DAYS.medians([&mut || two.play(), &mut || one.play()])?;
    ensure!(two.print == one.print, "realms has another print on two threads");
    out.push(Row::ms("realms, 2 threads", two_ms).against("one thread", one_ms, Target::Faster(1.6)));
    Ok(())
}

pub fn day(out: &mut Vec<Row>) -> Result<()> {
    let mut game = realms(&setup(), Workers::default())?;
    let mut copy = copy(game.save()?.len());
    let [day, copy] = DAYS.medians([&mut || game.play(), &mut copy])?;
    out.push(Row::ms("realms, one thread", day).against("copy of the world's bytes", copy, Target::Within(8.0)));
    Ok(())
}

/// Times `make`, and keeps what it made, so that the allocator cannot hand the same memory to the next sample.
fn fresh<T>(mut make: impl FnMut() -> Result<T>) -> impl FnMut() -> Result<f64> {
    let mut kept = Vec::new();
    move || {
        let (ms, made) = time(&mut make);
        kept.push(made?);
        Ok(ms)
    }
}

pub fn snapshot(out: &mut Vec<Row>) -> Result<()> {
    let mut game = realms(&setup(), Workers::default())?;
    let bytes = game.save()?;
    let load = || {
        let mut engine = Engine::<Realms>::new();
        engine.load(&bytes)?;
        Ok(engine)
    };
    let plan = Plan { rounds: 9, warm: 0, timed: 1 };
    // In a virtual machine, memory that was never used is slower still, which would flatter the ratios.
    drop(black_box(vec![1u8; 4 * plan.rounds * bytes.len()]));
    let [write, load, copy] =
        plan.medians([&mut fresh(|| game.save()), &mut fresh(load), &mut fresh(|| Ok(bytes.clone()))])?;
    for (case, ms) in [("realms, write", write), ("realms, load", load)] {
        out.push(Row::ms(case, ms).against("copy into fresh memory", copy, Target::Within(2.0)));
    }
    Ok(())
}

pub fn chromium(out: &mut Vec<Row>) -> Result<()> {
    let (usual, slowest) = Battle::find(MASS_BATTLE)?.in_chromium(None)?;
    for (case, ms, target) in
        [("skirmish, 20,000 units", usual, Target::Within(0.5)), ("its slowest turn", slowest, Target::Beside)]
    {
        out.push(Row::ms(case, ms).against("a turn at 20 Hz", 50.0, target));
    }
    Ok(())
}

pub fn rollback(out: &mut Vec<Row>) -> Result<()> {
    let rollback = json!({ "turns": ROLLBACK_TURNS, "retention": Retention::turns(ROLLBACK_TURNS).to_bytes() });
    let (usual, slowest) = Battle::find(ROLLBACK_BATTLE)?.in_chromium(Some(rollback))?;
    for (case, ms, target) in
        [("8 turns, 2,000 units", usual, Target::Within(1.0)), ("the slowest", slowest, Target::Beside)]
    {
        out.push(Row::ms(case, ms).against("a frame at 60 Hz", 1000.0 / 60.0, target));
    }
    Ok(())
}
