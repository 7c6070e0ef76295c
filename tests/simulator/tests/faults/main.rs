//! The fault simulator: one seed picks a match's settings and its faults. Then all heals, and everybody must get on.
//!
//! `PHALANX_LONG=1` runs 10,000 seeds, `PHALANX_SEED=n` one with a trace, and `PHALANX_SEED=n..m` those without.

mod audit;
mod chaos;
mod history;
mod plan;

use std::{
    env, panic,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
    thread,
};

use crate::{audit::Tally, chaos::Chaos};

/// Failures after which no more seeds are begun.
const MAX_FAILURES: usize = 20;

#[test]
fn matches_survive_seeded_faults() {
    let chosen = env::var("PHALANX_SEED").ok();
    let number = |text: &str| text.parse::<u64>().expect("PHALANX_SEED is a number or a range");
    let seeds = match chosen.as_deref().map(|text| (text, text.split_once(".."))) {
        Some((_, Some((from, to)))) => number(from)..number(to),
        Some((seed, None)) => number(seed)..number(seed) + 1,
        None if env::var_os("PHALANX_LONG").is_some() => 0..10_000,
        None => 0..300,
    };
    let trace = seeds.end - seeds.start == 1;
    let (next, failures, tally) = (AtomicU64::new(seeds.start), Mutex::new(Vec::new()), Mutex::new(Tally::new()));
    let work = || {
        while let Some(seed) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|seed| seeds.contains(seed))
            && failures.lock().unwrap().len() < MAX_FAILURES
        {
            let cast = |chaos: Chaos| if seed % 4 == 3 { chaos.refereed() } else { chaos };
            match panic::catch_unwind(|| cast(Chaos::new(seed, trace, false)).run()) {
                Ok(counts) => {
                    let mut tally = tally.lock().unwrap();
                    counts.into_iter().for_each(|(what, count)| *tally.entry(what).or_default() += count);
                }
                Err(panic) => {
                    let text = panic.downcast_ref::<String>().map(String::as_str);
                    let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
                    failures.lock().unwrap().push((seed, text.to_owned()));
                }
            }
        }
    };
    let threads = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(work)));

    let (mut failures, tally) = (failures.into_inner().unwrap(), tally.into_inner().unwrap());
    println!("seeds {seeds:?}: {tally:?}");
    failures.sort();
    let lines: Vec<_> = failures.iter().map(|(seed, text)| format!("PHALANX_SEED={seed}: {text}")).collect();
    assert!(lines.is_empty(), "{} seeds failed\n{}", lines.len(), lines.join("\n"));
    // A simulator that no longer reaches the hard cases would pass for no good reason.
    let streams = ["bad snapshots", "divergences", "early commands", "lockstep checks", "moves", "restored histories"];
    let worlds = ["late desyncs", "majorities", "ties", "patches", "repairs by snapshot", "predicting clients"];
    for what in streams.into_iter().chain(worlds).chain(["rulings by a referee"]) {
        assert!(chosen.is_some() || tally.contains_key(what), "no seed had any {what}");
    }
}

/// A power cut loses a client's claim, and another process with its token plays the seat before it is back.
#[test]
fn a_client_whose_seat_was_played_meanwhile_is_told_so() {
    assert!(Chaos::new(19_202, false, true).run().contains_key("divergences"));
}

/// A donor turns odd itself; a client is sent the same wrong way again, with no donor and with one that sleeps; a
/// rebase does not load.
#[test]
fn repairs_end_though_their_donors_fail() {
    for seed in [1139, 1300, 2679, 9189] {
        assert!(Chaos::new(seed, false, false).run().contains_key("repairs by snapshot"));
    }
}

/// A referee's snapshot carries a client past commands, or past its own claim, which no client has played.
#[test]
fn commands_that_only_the_referee_played_ran_once() {
    for seed in [2195, 5459, 6379, 7527, 8027, 9951] {
        assert!(Chaos::new(seed, false, false).refereed().run().contains_key("entries that no client played"));
    }
}
