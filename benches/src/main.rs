//! The benchmarks, each beside its floor and its peers. `docs/performance.md` gives the method.

mod frames;
mod games;
mod joins;
mod link;
mod load;
mod memory;
mod node;
mod peers;
mod report;
mod sample;
mod server;
mod tables;
mod thin;
mod traffic;

use std::{
    io::{self, Write},
    path::Path,
    process::ExitCode,
    time::Duration,
};

use anyhow::Result;
use clap::{Parser, builder::PossibleValuesParser, value_parser};

use self::report::{Measure, Row};

type Run = fn(&mut Vec<Row>) -> Result<()>;

/// Each measure's name, what it measures, and what adds its rows.
const MEASURES: [(&str, &str, Run); 22] = [
    ("checkpoint", "checkpoint + print", tables::checkpoint),
    ("restore", "restore a checkpoint", tables::restore),
    ("pass", "one pass over a table, checkpoints off", tables::pass),
    ("one-row", "print after one row changed", tables::one_row),
    ("wasmtime", "a turn with its print under wasmtime", games::wasmtime),
    ("threads", "a realms day with its print on 2 threads", games::threads),
    ("day", "a realms day with its print on one thread", games::day),
    ("snapshot", "snapshot write and load, before compression", games::snapshot),
    ("chromium", "a skirmish turn with its print in Chromium", games::chromium),
    ("frame", "main-thread script time for a frame of skirmish with 20,000 units", frames::script),
    ("rollback", "a skirmish rollback in Chromium", games::rollback),
    ("traffic", "bytes per turn for one player, given the same orders", traffic::bytes),
    ("memory", "peak memory of `phalanx run realms`, checkpoints off", memory::peak),
    ("scale", "realms with 20,000,000 pops against 2,000,000", memory::scale),
    ("join", "the slowest join to a running match", joins::age),
    ("browser-join", "the players' pace while a browser joins 2,000,000 pops", joins::browser),
    ("download", "the download for skirmish: page, host and module", link::download),
    ("order", "own order to first visible effect, at 150 ms round trip", link::order),
    ("rooms", "500 rooms of 4 at 20 Hz: turns, CPU, memory and payload", load::rooms),
    ("crowd", "one room with 128 seats and 500 observers", load::crowd),
    ("abuse", "healthy rooms beside clients that flood, never read, stall or send rubbish", load::abuse),
    ("thin", "bytes to a thin client with 1,000 units marching in its sight", thin::marching),
];

/// Measures Phalanx beside its floors and its peers.
///
/// Exit status: 0 if every target holds, 1 if one is missed, 2 if something was not run.
#[derive(Parser)]
struct Arguments {
    /// Run only this measure; may be repeated
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(MEASURES.map(|measure| measure.0)))]
    only: Vec<String>,
    /// Write JSON in place of the table
    #[arg(long)]
    json: bool,
    /// Run only the soak, which watches the relay's memory while rooms and players come and go
    #[arg(long, value_name = "MINUTES", num_args = 0..=1, default_missing_value = "30", conflicts_with = "only")]
    #[arg(value_parser = value_parser!(u16).range(1..))]
    soak: Option<u16>,
    /// The rooms that the soak keeps open
    #[arg(long, value_name = "N", default_value_t = 100, requires = "soak")]
    #[arg(value_parser = value_parser!(u16).range(1..=1000))]
    soak_rooms: u16,
}

/// The checkout that this program was built in.
fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn measure(name: &'static str, about: &'static str, run: impl FnOnce(&mut Vec<Row>) -> Result<()>) -> Measure {
    eprintln!("measuring {name}: {about}");
    let mut rows = Vec::new();
    let not_run = run(&mut rows).err().map(|error| format!("{error:#}"));
    Measure { name, about, rows, not_run }
}

fn main() -> ExitCode {
    let Arguments { only, json, soak, soak_rooms } = Arguments::parse();
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build, so its figures say nothing");
    }
    let measures = match soak.map(|minutes| Duration::from_secs(60) * minutes.into()) {
        Some(length) => {
            let about = "the relay's memory while rooms and players come and go";
            vec![measure("soak", about, |rows| load::soak(rows, length, soak_rooms.into()))]
        }
        None => {
            let wanted = MEASURES.into_iter().filter(|it| only.is_empty() || only.iter().any(|name| name == it.0));
            wanted.map(|(name, about, run)| measure(name, about, run)).collect()
        }
    };
    let text = if json { format!("{:#}\n", report::json(&measures)) } else { report::table(&measures) };
    if let Err(error) = io::stdout().write_all(text.as_bytes()) {
        eprintln!("cannot write the results: {error}");
        return ExitCode::from(2);
    }
    ExitCode::from(report::status(&measures))
}
