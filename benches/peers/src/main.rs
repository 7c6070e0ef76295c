//! The benchmark's work, done by other engines: rows of 32 bytes, of which 8 change each turn.
//!
//! `phalanx-peers WORK ROWS` builds the world. Then, for each line of input, it does the work once and prints
//! `{"ms":TIME}`, so that the caller can interleave these samples with its own.

#[cfg(feature = "ggrs")]
mod with_ggrs;
mod with_hecs;

use std::{
    env, io,
    process::ExitCode,
    time::{Duration, Instant},
};

/// The past turns that every engine keeps.
const CHECKPOINTS: usize = 8;

/// Does the work once, and returns how long its measured part took.
type Sample = Box<dyn FnMut() -> Duration>;

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// A row's position, velocity, goal and the rest, as the benchmark fills its own rows.
fn row(index: i32) -> [[i32; 2]; 4] {
    [[index, -index], [index % 7 + 1, index % 5 + 1], [index / 2, index / 3], [100, index % 8]]
}

fn advance(pos: &mut [i32; 2], vel: [i32; 2]) {
    *pos = [pos[0].wrapping_add(vel[0]), pos[1].wrapping_add(vel[1])];
}

fn prepare(work: &str, rows: i32) -> Option<Sample> {
    match work {
        "hecs-pass" => Some(with_hecs::pass(rows)),
        "hecs-save" => Some(with_hecs::save(rows)),
        #[cfg(feature = "ggrs")]
        "ggrs-save" => Some(with_ggrs::save(rows)),
        #[cfg(feature = "ggrs")]
        "ggrs-restore" => Some(with_ggrs::restore(rows)),
        _ => None,
    }
}

fn main() -> ExitCode {
    let mut arguments = env::args().skip(1);
    let (work, rows) = (arguments.next(), arguments.next().and_then(|rows| rows.parse().ok()));
    let Some(mut sample) = work.zip(rows).and_then(|(work, rows)| prepare(&work, rows)) else {
        eprintln!(
            "usage: phalanx-peers hecs-pass|hecs-save|ggrs-save|ggrs-restore ROWS (ggrs-* need the feature ggrs)"
        );
        return ExitCode::from(2);
    };
    for _ in io::stdin().lines().map_while(Result::ok) {
        println!(r#"{{"ms":{}}}"#, sample().as_secs_f64() * 1e3);
    }
    ExitCode::SUCCESS
}
