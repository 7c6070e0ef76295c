//! Change tracking, on rows of 32 bytes of which 8 change each turn.

use std::hint::black_box;

use anyhow::{Result, ensure};
use phalanx_core::{Engine, Game, Print, Refusal, Retention, Seat, Setup, SetupError, Simulation, Table, Turn, Value};

use crate::{
    peers::Peer,
    report::{Row, Target},
    sample::{Plan, median, time, try_time},
};

const SIZES: [(usize, &str); 2] = [(100_000, "100,000 rows"), (2_000_000, "2,000,000 rows")];
const ROW_BYTES: usize = 32;
const CHANGED_BYTES: usize = 8;
const CHECKPOINTS: u32 = 8;

/// The untimed turns go once round the checkpoints, so no timed one pays for fresh memory.
const TURNS: Plan = Plan { rounds: 9, warm: CHECKPOINTS as usize + 2, timed: 18 };
/// For peers that take up to seconds for a turn.
const SLOW_TURNS: Plan = Plan { warm: 1, timed: 1, ..TURNS };

type Pair = [i32; 2];

#[derive(phalanx_core::Row)]
struct Body {
    pos: Pair,
    vel: Pair,
    goal: Pair,
    rest: Pair,
}

/// The same values as the peers' rows have.
fn body(row: usize) -> Body {
    let i = row as i32;
    Body { pos: [i, -i], vel: [i % 7 + 1, i % 5 + 1], goal: [i / 2, i / 3], rest: [100, i % 8] }
}

/// The step, and the very same machine code for tables and plain vectors.
#[inline(never)]
fn advance(pos: &mut [Pair], vel: &[Pair]) {
    // A loop over pairs is so short that its speed halves when the linker lays it across two cache lines.
    for (pos, &vel) in pos.as_flattened_mut().iter_mut().zip(vel.as_flattened()) {
        *pos = pos.wrapping_add(vel);
    }
}

#[derive(phalanx_core::World)]
struct Swarm {
    bodies: Table<Body>,
    /// Whether a turn moves one row, in place of all.
    lazy: Value<bool>,
}

impl Game for Swarm {
    const NAME: &str = "swarm";
    const RULES: &[phalanx_core::Rule] = &[
        phalanx_core::Rule::new("rows", "rows in the table", 1, 1..=i32::MAX as i64),
        phalanx_core::Rule::new("lazy", "1 to move one row in a turn", 0, 0..=1),
    ];
    type Command = ();
    type Event = ();

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        let bodies = (0..setup.rule("rows") as usize).map(body).collect();
        Ok(Self { bodies, lazy: Value::new(setup.rule("lazy") == 1) })
    }

    fn command(&mut self, _: Seat, (): (), _: &mut Turn) -> Result<(), Refusal> {
        Err("a swarm takes no commands".into())
    }

    fn step(&mut self, turn: &mut Turn) {
        let (ids, bodies) = self.bodies.split();
        if *self.lazy {
            let row = turn.dice("row").of(0).below(ids.len() as u32) as usize;
            advance(bodies.pos.slice_mut(row..row + 1), &bodies.vel[row..]);
        } else {
            turn.pass((&mut bodies.pos, &bodies.vel), |_, (pos, vel)| advance(pos, vel));
        }
    }
}

fn swarm(rows: usize, lazy: bool, checkpoints: u32) -> Result<Engine<Swarm>> {
    let mut engine = Engine::new();
    engine.start(&Setup::new(1, 1).with_rule("rows", rows as i64).with_rule("lazy", lazy.into()))?;
    engine.keep_checkpoints(Retention::turns(checkpoints))?;
    engine.print(0)?;
    Ok(engine)
}

/// Times the step on plain vectors.
fn plain(rows: usize) -> impl FnMut() -> Result<f64> {
    let (mut pos, vel): (Vec<_>, Vec<_>) = (0..rows).map(body).map(|body| (body.pos, body.vel)).unzip();
    move || Ok(time(|| advance(black_box(&mut pos), &vel)).0)
}

/// Times a copy into warm memory.
pub fn copy(bytes: usize) -> impl FnMut() -> Result<f64> {
    let (from, mut to) = (vec![1u8; bytes], vec![2u8; bytes]);
    move || Ok(time(|| black_box(&mut to).copy_from_slice(black_box(&from))).0)
}

/// Times copying and hashing the changed bytes. It has one buffer to copy into, where checkpoints need eight.
fn floor(rows: usize) -> impl FnMut() -> Result<f64> {
    let (from, mut to) = (vec![1u8; rows * CHANGED_BYTES], vec![2u8; rows * CHANGED_BYTES]);
    move || {
        let (ms, _) = time(|| {
            black_box(&mut to).copy_from_slice(black_box(&from));
            Print::of(&from)
        });
        Ok(ms)
    }
}

pub fn checkpoint(out: &mut Vec<Row>) -> Result<()> {
    for (rows, case) in SIZES {
        let mut engine = swarm(rows, false, CHECKPOINTS)?;
        let [mut ggrs, mut hecs] = ["ggrs-save", "hecs-save"].map(|work| Peer::start(work, rows, SLOW_TURNS));
        let mut turn = || try_time(|| engine.step().and_then(|stepped| engine.print(stepped.turn)));
        let peers = || [&mut ggrs, &mut hecs].into_iter().for_each(Peer::round);
        let [turn, step, floor] = TURNS.medians_with([&mut turn, &mut plain(rows), &mut floor(rows)], peers)?;
        ensure!(turn > step, "a turn seemed quicker than its step alone, so the machine is too busy");
        out.push(
            Row::ms(case, turn - step)
                .against("floor: copy and hash the changed bytes", floor, Target::Within(2.0))
                .against_peer("bevy_ggrs", ggrs.median(), Target::Faster(200.0))
                .against_peer("hecs + postcard + XXH3", hecs.median(), Target::Faster(20.0)),
        );
    }
    Ok(())
}

pub fn restore(out: &mut Vec<Row>) -> Result<()> {
    for (rows, case) in SIZES {
        let (mut engine, mut ggrs) = (swarm(rows, false, CHECKPOINTS)?, Peer::start("ggrs-restore", rows, SLOW_TURNS));
        // Two turns forward and one back, so that the checkpoints are all in use and keep moving on.
        let mut restore = || {
            let kept = engine.step()?.turn;
            let print = engine.print(kept)?;
            engine.step().and_then(|stepped| engine.print(stepped.turn))?;
            let ms = try_time(|| engine.restore(kept))?;
            ensure!(engine.print(kept)? == print, "the restored world has another print");
            Ok(ms)
        };
        let [ours, floor] = TURNS.medians_with([&mut restore, &mut copy(rows * CHANGED_BYTES)], || ggrs.round())?;
        let row = Row::ms(case, ours).against("floor: copy the changed bytes", floor, Target::Beside);
        out.push(row.against_peer("bevy_ggrs", ggrs.median(), Target::Faster(200.0)));
    }
    Ok(())
}

pub fn pass(out: &mut Vec<Row>) -> Result<()> {
    /// Where the system puts a world's pages moves this figure by a fifth, so each trial makes its worlds anew.
    const TRIALS: usize = 21;
    let plan = Plan { rounds: 3, ..TURNS };
    for (rows, case) in SIZES {
        let (mut ours, mut plains, mut theirs) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..TRIALS {
            let (mut engine, mut hecs) = (swarm(rows, false, 0)?, Peer::start("hecs-pass", rows, plan));
            let mut step = || try_time(|| engine.step());
            let [step, plain] = plan.medians_with([&mut step, &mut plain(rows)], || hecs.round())?;
            ours.push(step);
            plains.push(plain);
            theirs.push(hecs.median());
        }
        let row = Row::ms(case, median(ours)).against("plain Vec columns", median(plains), Target::Within(1.1));
        let hecs = theirs.into_iter().collect::<Result<_, _>>().map(median);
        out.push(row.against_peer("hecs", hecs, Target::Within(1.0)));
    }
    Ok(())
}

pub fn one_row(out: &mut Vec<Row>) -> Result<()> {
    let [_, (rows, case)] = SIZES;
    let (mut engine, world) = (swarm(rows, true, CHECKPOINTS)?, vec![1u8; rows * ROW_BYTES]);
    let mut turn = || try_time(|| engine.step().and_then(|stepped| engine.print(stepped.turn)));
    let [ours, whole] = TURNS.medians([&mut turn, &mut || Ok(time(|| Print::of(black_box(&world))).0)])?;
    out.push(Row::ms(case, ours).against("hashing the whole world", whole, Target::UnderPercent(1.0)));
    Ok(())
}
