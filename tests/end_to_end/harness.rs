//! The cross-target harness, with all seven targets required.

use std::fs;

use faulty::fault;
use serde_json::Value;

use crate::support::*;

/// Each target's name and result.
fn results(report: &Value) -> Vec<(&str, &str)> {
    let rows = report["targets"].as_array().unwrap().iter();
    rows.map(|row| (row["target"].as_str().unwrap(), row["result"].as_str().unwrap())).collect()
}

const ALL: [&str; 7] = ["x86_64-debug", "x86_64-release", "aarch64", "wasmtime", "chromium", "firefox", "jsc"];

#[test]
fn the_demo_games_agree_on_all_seven_targets() {
    for (game, turns) in [
        ("minimal", 500),
        ("skirmish --seats 4", 1000),
        ("realms --rule pops=40000 --rule locations=600 --rule countries=12", 70),
    ] {
        let finished = phalanx(&format!("verify {game} --targets all --turns {turns} --json")).finish();
        let report = finished.json();
        assert_eq!(results(&report), ALL.map(|target| (target, "agrees")), "{finished:#?}");
        assert_eq!((finished.code, &report["turns"]), (Some(0), &turns.into()));
        assert!(report["vectors"].as_u64().unwrap() > 200 && report["commands"].as_u64().unwrap() > 8);
    }
}

#[test]
fn a_pointer_width_fault_fails_on_its_turn() {
    let finished = phalanx("verify tests/games/faulty --targets all --turns 60 --rule turn=41 --json").finish();
    let report = finished.json();
    assert_eq!((finished.code, &report["firstDifference"]), (Some(1), &41.into()), "{finished:#?}");
    for (index, row) in report["targets"].as_array().unwrap().iter().enumerate() {
        let (result, turn) = if index < 3 { ("differs", 41.into()) } else { ("agrees", Value::Null) };
        assert_eq!((&row["result"], &row["turn"]), (&result.into(), &turn), "{row}");
    }
}

#[test]
fn an_overflow_that_only_debug_sees_is_a_difference() {
    let flags =
        format!("--targets x86_64-debug,x86_64-release --turns 9 --rule turn=3 --rule fault={}", fault::OVERFLOW);
    let finished = phalanx(&format!("verify tests/games/faulty {flags}")).finish();
    assert_eq!(finished.code, Some(1));
    assert!(
        finished.out.contains("differs on turn 3: the game panicked: attempt to add with overflow"),
        "{finished:#?}"
    );
    assert!(finished.out.contains("1 agree, 1 differ, 0 failed, 0 not run; the first turn that differs is 3"));
}

#[test]
fn a_target_that_cannot_run_is_never_passed() {
    let without_tools = |words: &str| {
        let mut command = phalanx(words);
        ["CARGO", "CHROMIUM", "FIREFOX", "JSC"].iter().for_each(|name| _ = command.env_remove(name));
        command.env("PATH", "").finish()
    };
    let optional = without_tools("verify minimal --turns 5 --json");
    let report = optional.json();
    let ran: Vec<_> = results(&report).into_iter().filter(|(_, result)| *result != "not run").collect();
    assert_eq!((optional.code, ran.len(), ran.last()), (Some(0), 2, Some(&("wasmtime", "agrees"))));

    let required = without_tools("verify minimal --turns 5 --targets wasmtime,firefox");
    assert_eq!(required.code, Some(2));
    assert!(required.out.contains("not run: install firefox-esr"), "{required:#?}");

    let broken = phalanx("verify minimal --turns 5 --targets jsc --json").env("JSC", "true").finish();
    assert_eq!((broken.code, results(&broken.json())), (Some(2), vec![("jsc", "failed")]));
}

#[test]
fn a_replay_is_held_to_its_recorded_prints() {
    use phalanx_netcode::file::{Reader, Record, Writer};
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("match.phx");
    phalanx("run skirmish --seed 3 --turns 50 --record").arg(&path).finish().ok();
    let verify = || phalanx("verify --targets wasmtime,jsc --json").arg(&path).finish();
    assert_eq!((verify().code, &verify().json()["turns"]), (Some(0), &50.into()));

    let (bytes, mut forged) = (fs::read(&path).unwrap(), Vec::new());
    let reader = Reader::open(&bytes).unwrap();
    let mut writer = Writer::begin(reader.header(), &mut forged).unwrap();
    for mut record in reader.map(Result::unwrap) {
        if let Record::Print(20, print) = &mut record {
            print.0 ^= 1;
        }
        writer.record(&record, &mut forged).unwrap();
    }
    fs::write(&path, forged).unwrap();
    assert_eq!((verify().code, &verify().json()["firstDifference"]), (Some(1), &20.into()));
    assert_eq!(phalanx("run skirmish --turns 1 --load").arg(&path).finish().code, Some(1));
}
