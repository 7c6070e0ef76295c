//! `phalanx run`: golden prints, replays and saves.

use std::fs;

use crate::support::*;

/// Each golden file's first line is the command that gives the rest. A change in them changes every stored match.
#[test]
fn golden_prints_hold_on_both_engines() {
    for game in ["minimal", "realms", "skirmish"] {
        let golden = fs::read_to_string(root().join(format!("tests/golden/{game}.txt"))).unwrap();
        let (command, prints) = golden.strip_prefix("# phalanx ").unwrap().split_once('\n').unwrap();
        for engine in ["native", "wasmtime"] {
            let mut run = phalanx(&format!("{command} --engine {engine}"));
            let found = run.env("LANG", "tr_TR.UTF-8").env("TZ", "Pacific/Chatham").finish().ok();
            let first = found.lines().zip(prints.lines()).find(|(found, golden)| found != golden);
            assert_eq!((first, found.len()), (None, prints.len()), "{game} on {engine}");
        }
    }
}

#[test]
fn prints_are_one_line_for_each_turn_and_follow_the_seed() {
    let run = |seed: u32| phalanx(&format!("run skirmish --seed {seed} --turns 30 --prints")).finish().ok();
    assert_eq!(run(1).lines().count(), 30);
    for (line, turn) in run(1).lines().zip(1..) {
        let print = line.strip_prefix(&format!("{turn} ")).unwrap();
        assert_eq!(format!("{:016x}", u64::from_str_radix(print, 16).unwrap()), print);
    }
    assert_ne!(run(1), run(2));
    let result = phalanx("run skirmish --seed 1 --turns 30 --json").finish().json();
    assert!(run(1).ends_with(&format!("30 {}\n", result["print"].as_str().unwrap())));
    assert!(result["commands"].as_u64() > result["refused"].as_u64());
}

#[test]
fn a_match_goes_on_from_a_save_a_replay_or_a_cut_replay() {
    let dir = tempfile::tempdir().unwrap();
    let run = |words: &str| phalanx(&format!("run skirmish --prints {words}")).current_dir(&dir).finish();
    let whole = run("--seed 5 --turns 200").ok();
    let first = run("--seed 5 --turns 120 --save a.phx --record b.phx").ok();
    for flags in ["--load a.phx --engine wasmtime --record c.phx", "--load b.phx", "--load a.phx --seed 5 --save a.phx"]
    {
        assert_eq!(first.clone() + &run(&format!("--turns 80 {flags}")).ok(), whole, "{flags}");
    }
    assert_eq!(run("--turns 1 --load a.phx").ok(), run("--turns 1 --load c.phx").ok());
    run("--turns 1 --load a.phx --seed 6").fails_with("has seed 5");
    phalanx("run minimal --turns 1 --load a.phx").current_dir(&dir).finish().fails_with("a.phx has skirmish");

    let mut replay = fs::read(dir.path().join("b.phx")).unwrap();
    fs::write(dir.path().join("cut.phx"), &replay[..replay.len() - 40]).unwrap();
    let cut = run("--turns 1 --load cut.phx");
    assert!(cut.err.contains("warning: cut.phx is cut off") && whole.contains(&cut.ok()));
    let middle = replay.len() / 2;
    replay[middle] ^= 1;
    fs::write(dir.path().join("damaged.phx"), replay).unwrap();
    run("--turns 1 --load damaged.phx").fails_with("is damaged");
}

#[test]
fn a_failed_run_keeps_the_old_save_and_leaves_a_replay_of_the_failure() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("save"), "old").unwrap();
    let run = |words: &str| phalanx(words).arg(faulty_module()).current_dir(&dir).finish();
    run("run --turns 50 --rule fault=1 --save save --record replay").fails_with("turn 37");
    assert_eq!(fs::read_to_string(dir.path().join("save")).unwrap(), "old");
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 2);
    run("run --turns 1 --load replay").fails_with("the planted panic");
}

#[test]
fn packs_change_the_match_and_a_save_opens_only_with_its_own() {
    let dir = tempfile::tempdir().unwrap();
    for (game, rules) in [("skirmish", ""), ("realms", "--rule pops=2000 --rule locations=60 --rule countries=6")] {
        let text = fs::read_to_string(root().join(format!("games/{game}/packs/example.toml"))).unwrap();
        fs::write(dir.path().join("a.toml"), &text).unwrap();
        fs::write(dir.path().join("windows.toml"), format!("\u{feff}# mine\n{text}").replace('\n', "\r\n")).unwrap();
        fs::write(dir.path().join("map.bin"), [1, 2, 3]).unwrap();
        fs::write(dir.path().join("typo.toml"), "\n\nspeeed = 1\n").unwrap();
        let run = |words: &str| phalanx(&format!("run {game} {rules} --prints {words}")).current_dir(&dir).finish();

        let whole = run("--turns 60 --pack a.toml --pack map.bin").ok();
        assert_ne!(whole, run("--turns 60").ok());
        let first = run("--turns 40 --pack a.toml --pack map.bin --save s.phx").ok();
        assert_eq!(
            first + &run("--turns 20 --load s.phx --pack windows.toml --pack map.bin --engine wasmtime").ok(),
            whole
        );
        run("--turns 1 --load s.phx --pack map.bin").fails_with("only s.phx has \"a.toml\" (");
        run("--turns 1 --load s.phx --pack map.bin --pack a.toml").fails_with("the packs differ in order");
        let typo = run("--turns 1 --pack typo.toml");
        ["typo.toml", "3", "speeed"].into_iter().for_each(|part| typo.fails_with(part));
    }
}
