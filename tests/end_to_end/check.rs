//! `check` and `verify` on real modules: each planted flaw is caught with a message that leads to it, and sound games pass.

use std::process::Command;

use flawed::flaw;
use serde_json::{Value, json};

use crate::support::*;

fn check(flaw: i64, flags: &str) -> Command {
    let mut command = phalanx(&format!("check --turns 40 --rule flaw={flaw} {flags}"));
    command.arg(flawed_module());
    command
}

fn texts<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|row| row[key].as_str().unwrap()).collect()
}

/// The finding of a check that fails with this status, in this trial, for this cause.
#[track_caller]
fn finding(flaw: i64, status: i32, trial: &str, cause: &str) -> Value {
    let finished = check(flaw, "--json").finish();
    let finding = finished.json()["finding"].take();
    let found = (finished.code, &finding["trial"], &finding["cause"], &finding["minimal"]);
    assert_eq!(found, (Some(status), &trial.into(), &cause.into(), &true.into()), "{}", finished.err);
    finding
}

#[track_caller]
fn says(text: &Value, words: &str) {
    assert!(text.as_str().unwrap().contains(words), "{words:?} is not in {text}");
}

fn number(value: &Value) -> u64 {
    value.as_str().unwrap().trim_matches('"').parse().unwrap()
}

#[test]
fn the_shipped_games_pass_and_accept_commands() {
    for game in ["minimal", "skirmish --seats 4", "realms --rule pops=4000 --rule locations=60 --rule countries=6"] {
        let finished = phalanx(&format!("check {game} --json")).finish();
        let report = finished.json();
        assert_eq!(
            (finished.code, texts(&report["trials"], "result")),
            (Some(0), vec!["passes"; 8]),
            "{}",
            finished.err
        );
        let kinds = report["kinds"].as_array().unwrap();
        assert!(kinds.iter().all(|kind| kind["given"] != 0), "{}", finished.err);
        assert!(2 * kinds.iter().filter(|kind| kind["accepted"] != 0).count() > kinds.len(), "{}", finished.err);
    }
}

#[test]
fn a_large_world_is_reloaded_less_often_and_says_so() {
    let finished =
        phalanx("check realms --turns 6 --rule pops=300000 --rule locations=600 --rule countries=12").finish();
    assert!(finished.out.contains("so it is reloaded and reprinted every"), "{finished:#?}");
    assert!(finished.ok().contains("8 pass"));
}

#[test]
fn a_game_without_suggest_gets_every_kind_of_command_from_its_schema() {
    let checked = check(flaw::NONE, "--json").finish();
    let verified = phalanx("verify --turns 40 --targets wasmtime --json").arg(flawed_module()).finish();
    assert_eq!((checked.code, verified.code), (Some(0), Some(0)), "{checked:#?} {verified:#?}");
    let (kinds, malformed) = (&checked.json()["kinds"], &checked.json()["malformed"]);
    assert_eq!(texts(kinds, "kind"), ["Hire", "Raise", "Dismiss", "Paint", "Note"]);
    assert!(kinds.as_array().unwrap().iter().all(|kind| kind["accepted"].as_u64() > Some(4)), "{kinds}");
    assert!(kinds[3]["accepted"].as_u64() < kinds[3]["given"].as_u64());
    assert_eq!((kinds, malformed), (&verified.json()["kinds"], &4.into()));
}

#[test]
fn an_empty_run_does_not_pass() {
    let verify = format!("verify --turns 40 --targets wasmtime --rule flaw={}", flaw::REFUSES_ALL);
    for finished in [check(flaw::REFUSES_ALL, "").finish(), phalanx(&verify).arg(flawed_module()).finish()] {
        finished.fails_with("the game accepted no command");
        assert!(finished.out.contains("never accepted, as in: the workshop is closed"), "{finished:#?}");
        assert!(finished.out.ends_with("but no command was accepted\n"), "{finished:#?}");
    }
}

#[test]
fn a_static_counter_is_caught_with_the_one_command_that_uses_it() {
    let found = finding(flaw::STATIC_COUNTER, 1, "twice", "static");
    let expected = json!({ "field": "workers.badge of #501v0 (row 500)", "part": "workers", "column": "badge", "row": 500,
        "entity": 501, "path": "", "ours": "501", "theirs": "500" });
    assert_eq!(found["fields"], json!([expected]));
    assert!(matches!(texts(&found["inputs"], "input")[..], [hire] if hire.contains("Hire")), "{found}");
    assert_eq!(found["inputs"][0]["turn"], found["turn"]);
}

#[test]
fn a_static_that_outlives_its_match_is_caught() {
    let found = finding(flaw::STATIC_SEED, 1, "restart", "static");
    assert_eq!((&found["turn"], texts(&found["fields"], "field")), (&0.into(), vec!["books.luck"]));
}

#[test]
fn a_stale_cache_is_caught_with_the_command_that_forgets_to_clear_it() {
    let found = finding(flaw::STALE_CACHE, 1, "caches", "stale-cache");
    let (inputs, field) = (texts(&found["inputs"], "input"), &found["fields"][0]);
    assert!(inputs.len() == 1 && found["shrunkFrom"].as_u64() > Some(3), "{found}");
    let raise: Value = serde_json::from_str(inputs[0].split_once(" gives ").unwrap().1).unwrap();
    assert_eq!(field["field"], "books.paid");
    assert_eq!(raise["Raise"][1], number(&field["ours"]) - number(&field["theirs"]));
}

#[test]
fn a_read_that_changes_the_future_is_named() {
    for (flaw, cause, advice, field) in [
        (flaw::QUERY_CELL, "read-writes", "the query `wage` changes state, through a Cell", "books.paid"),
        (flaw::QUERY_ATOMIC, "read-writes", "the query `wage` changes state", "books.hits"),
        (flaw::SIGHT_ATOMIC, "read-writes", "`sight` changes state", "books.hits"),
        (flaw::QUERY_FILLS_CACHE, "stale-cache", "the query `payroll` fills or changes a Cache", "books.paid"),
    ] {
        let found = finding(flaw, 1, "many-reads", cause);
        assert!(found["advice"].as_str().unwrap().starts_with(advice), "{found}");
        assert_eq!(texts(&found["fields"], "field"), [field]);
    }
}

#[test]
fn a_write_that_the_kept_hashes_miss_is_caught() {
    let found = finding(flaw::UNTRACKED_WRITE, 1, "hashes", "untracked-write");
    let field = &found["fields"][0];
    assert_eq!((&field["field"], &field["ours"], &field["theirs"]), (&"books.hits".into(), &"1".into(), &"0".into()));
    assert_eq!((&found["turn"], &found["inputs"]), (&1.into(), &json!([])));
}

#[test]
fn a_field_that_is_not_saved_shows_in_the_turn_after_a_reload() {
    let found = finding(flaw::UNSAVED_FIELD, 1, "reload", "unsaved");
    assert_eq!(texts(&found["fields"], "field"), ["books.paid"]);
    assert_eq!(found["turn"], found["inputs"][0]["turn"].as_u64().unwrap() + 1);
}

#[test]
fn a_panic_is_a_failure_with_the_command_or_question_behind_it() {
    let found = finding(flaw::UNCHECKED_COMMAND, 2, "plain", "panic");
    says(&found["symptom"], "the brush is off the floor");
    assert!(matches!(texts(&found["inputs"], "input")[..], [paint] if paint.contains("Paint")), "{found}");
    let found = finding(flaw::UNCHECKED_QUESTION, 2, "many-reads", "panic");
    says(&found["symptom"], "in the query `colour` for seat");
    let looping = format!("check --time-limit 0.2 --rule turn=3 --rule fault={}", faulty::fault::LOOP);
    phalanx(&looping).arg(faulty_module()).finish().fails_with("turn 3: the game ran for more than");
}

#[test]
fn the_commands_that_matter_are_written_as_a_replay_that_shows_the_fault_again() {
    let folder = tempfile::tempdir().unwrap();
    let (replay, save) = (folder.path().join("few.phx"), folder.path().join("save.phx"));
    let first = check(flaw::STALE_CACHE, "").arg("--record").arg(&replay).finish();
    let explanation = |text: &str| text[text.find("  turn ").unwrap()..text.rfind("\n\n").unwrap()].to_owned();
    for words in ["It takes 1 of the", "\n  books.paid: ", "Likely cause: a stale Cache feeds the rules"] {
        assert!(first.code == Some(1) && first.out.contains(words), "{first:#?}");
    }
    phalanx("replay --game").arg(flawed_module()).arg(&replay).finish().ok();
    let again = phalanx("check").arg(flawed_module()).arg("--commands").arg(&replay).finish();
    assert_eq!((again.code, explanation(&again.out)), (Some(1), explanation(&first.out)));
    phalanx("check minimal --commands").arg(&replay).finish().fails_with(r#"is a match of "flawed", not of "minimal""#);

    let hurried = check(flaw::STALE_CACHE, "--shrink-for 0").finish();
    assert!(hurried.code == Some(1) && hurried.out.contains("Shrinking ran out of time"), "{hurried:#?}");

    // A file that starts from a snapshot, as a report may.
    phalanx("run minimal --turns 30 --save").arg(&save).finish().ok();
    phalanx("run minimal --turns 50 --load").arg(&save).arg("--record").arg(&replay).finish().ok();
    let resumed = phalanx("check minimal --json --commands").arg(&replay).finish();
    assert_eq!((resumed.code, &resumed.json()["turns"]), (Some(0), &50.into()), "{resumed:#?}");
}

#[test]
fn verify_names_the_field_and_the_cause_where_a_native_build_differs() {
    for (flaw, turn, column, cause) in [
        (flaw::UNSTABLE_SORT, 5, "workers.rank", "an unstable sort"),
        (
            flaw::POINTER_WIDTH,
            1,
            "books.paid",
            "the values agree in their low 32 bits, so the rules depend on pointer width",
        ),
        (flaw::HASH_ORDER, 5, "workers.rank", "the order of a HashMap"),
    ] {
        let words =
            format!("verify tests/games/flawed --targets wasmtime,x86_64-release --turns 20 --rule flaw={flaw} --json");
        let finished = phalanx(&words).finish();
        let found = &finished.json()["finding"];
        assert_eq!((finished.code, &found["turn"]), (Some(1), &turn.into()), "{}", finished.err);
        let field = &found["fields"][0];
        says(&field["field"], column);
        assert_ne!(number(&field["ours"]), number(&field["theirs"]));
        says(&found["advice"], cause);
        assert!(finished.err.contains(&format!("x86_64-release against wasmtime:\n  {column}")), "{}", finished.err);
    }
}
