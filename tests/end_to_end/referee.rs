//! A relay that runs the games too: its rulings, snapshots and results, modules that misbehave, and thin clients.

use std::fs;

use faulty::fault;
use phalanx_netcode::{
    Ruling,
    file::{Record, Timeline},
};
use serde_json::{Value, json};

use crate::{bot::*, support::*, web::*};

/// A relay with a referee and the admin API, which offers the faulty game too.
fn refereed(flags: &str) -> Relay {
    let games = tempfile::tempdir().unwrap();
    fs::copy(faulty_module(), games.path().join("faulty.wasm")).unwrap();
    let words = format!("{flags} --referee --watch-every 0 --games");
    Relay::with(|serve| serve.args(words.split_whitespace()).arg(games.path()).env("PHALANX_ADMIN_TOKEN", ADMIN_TOKEN))
}

fn faulty_bot(relay: &Relay, flags: &str) -> Bot {
    Bot::of(relay.bot(&format!("{flags} --game")).arg(faulty_module()))
}

fn result(relay: &Relay, room: &str) -> Value {
    let results = || relay.web().admin().get(&format!("/admin/rooms/{room}/results")).json(200);
    eventually("there is a result", || results().get(0).cloned())
}

fn reaches(relay: &Relay, room: &str, turn: u64) {
    let now = || serde_json::from_slice::<Value>(&relay.web().admin().get(&format!("/admin/rooms/{room}")).body);
    eventually("the room plays", || (now().unwrap()["turn"].as_u64() >= Some(turn)).then_some(()));
}

#[test]
fn the_referee_rules_against_a_corrupt_majority_and_records_the_result() {
    let relay = refereed("");
    let flags = format!("--room a --seats 3 --rate 100 --prints --rule turn=150 --rule fault={}", fault::WIN);
    let bots = ["--seat 0 --corrupt 30:total", "--seat 1 --corrupt 30:total", "--seat 2 --name Ada"];
    let [a, b, honest] = bots.map(|own| faulty_bot(&relay, &format!("{flags} {own}"))).map(Bot::finish);
    let print = |prints: &str, turn: u64| prints.lines().rfind(|line| turn_of(line) == turn).map(String::from);
    assert!(print(&a.0, 30) == print(&b.0, 30) && print(&a.0, 30) != print(&honest.0, 30));
    assert!([&a, &b].iter().all(|odd| odd.1.contains("repaired as of") && print(&odd.0, 150) == print(&honest.0, 150)));
    assert!(!honest.1.contains("this client's print"), "{}", honest.1);

    let journal = Timeline::read(fs::read(&relay.journals()[0]).unwrap()).unwrap();
    let rulings = journal.notes().iter().filter_map(|(_, note)| match note {
        Record::Report(report) => Some(report.desync.ruling),
        _ => None,
    });
    assert_eq!(Vec::from_iter(rulings), [Ruling::Referee; 2]);
    let result = result(&relay, "a");
    assert_eq!(print(&honest.0, 150), Some(format!("{} {}", result["turn"], result["print"].as_str().unwrap())));
    assert_eq!((&result["winners"][0]["seat"], &result["players"][2]["name"]), (&json!(0), &json!("Ada")));
}

#[test]
fn a_module_that_traps_loops_or_grows_harms_only_its_own_room() {
    let relay = refereed("--referee-turn-time 2s --referee-memory 64MiB");
    let mut healthy = faulty_bot(&relay, "--room healthy --seats 1 --rate 100 --prints --rule turn=1000000");
    healthy.reach(1);
    let faults = [
        (fault::PANIC, "the planted panic"),
        (fault::RECURSE, "runs out of stack"),
        (fault::LOOP, "ran for more than 2s"),
        (fault::GROW, "more than 64 MiB of memory"),
    ];
    // In a thin-only room nothing but the referee runs the module.
    let room = |fault: i64| format!("--room {fault} --seats 1 --rate 100 --rule turn=5 --rule fault={fault}");
    for (bot, cause) in
        faults.map(|(fault, cause)| (faulty_bot(&relay, &format!("{} --thin-only", room(fault))), cause))
    {
        bot.end().fails_with(cause);
    }
    // A client with more memory than the referee plays on without it.
    let (prints, told) = faulty_bot(
        &relay,
        &format!("{} --turns 60 --prints", room(fault::GROW).replacen("--room ", "--room mixed", 1)),
    )
    .finish();
    assert_eq!(prints.lines().count(), 60, "{told}");

    let turn = healthy.turn() + 50;
    healthy.reach(turn);
    assert_eq!((&relay.get_json("/rooms/healthy")["refereed"], relay.get("/healthz").0), (&json!(true), 200));
    healthy.process.kill();
    assert!(!healthy.told.all().contains("referee"), "{}", healthy.told.seen);
}

#[test]
fn a_thin_bot_plays_in_a_mixed_room_whose_late_joiner_gets_the_referees_snapshot() {
    let relay = refereed("");
    let bot = |flags: &str| Bot::of(&mut relay.bot(&format!("--game minimal --room a --rate 200 {flags}")));
    let mut thin = bot("--thin --seats 2 --drop-in");
    thin.tell("playing seat 0");
    reaches(&relay, "a", 100);

    // No client has a world to give.
    let mut late = bot("--prints");
    late.reach(1);
    let first = turn_of(&late.prints.seen);
    late.reach(first + 100);
    late.tell("fetching a snapshot");
    thin.tell("seat 1 (bot) is played");
    let replayed = phalanx("replay --prints").arg(&relay.journals()[0]).finish().ok();
    assert!(first > 1 && replayed.contains(&late.prints.seen));
    let log = phalanx("log").arg(&relay.journals()[0]).finish().ok();
    println!("{log}");

    Relay::start().bot("--game minimal --room a --thin").finish().fails_with("referee");
}

#[test]
fn a_thin_only_room_refuses_a_simulating_bot_and_keeps_its_replay_until_the_end() {
    let (relay, folder) = (refereed(""), tempfile::tempdir().unwrap());
    // The room pauses for the second seat, so it cannot end before the test lets it.
    let flags = format!("--room a --rate 200 --drop-time 600 --rule turn=600 --rule fault={}", fault::WIN);
    let second = || {
        Bot::of(
            relay.bot(&format!("{flags} --thin --token-file token --game")).arg(faulty_module()).current_dir(&folder),
        )
    };
    let mut first = faulty_bot(&relay, &format!("{flags} --thin-only --json"));
    first.tell("1 of 2 seats");
    second().tell("playing seat 1");
    first.tell("waiting up to");

    faulty_bot(&relay, "--room a --observe").end().fails_with("thin");
    let id = relay.web().admin().get("/admin/rooms/a").json(200)["id"].as_str().unwrap().to_owned();
    let download = |words: &str| {
        phalanx(&format!("matches {} {id} --out a.phx {words}", relay.url())).current_dir(&folder).finish()
    };
    download("").fails_with("a thin-only match must have ended");
    download("--token-file token").fails_with("a thin-only match must have ended");
    assert_eq!(relay.get_json("/matches.json"), json!([]));

    second().finish();
    let summary = first.end();
    assert_eq!((summary.code, &summary.json()["print"]), (Some(0), &Value::Null), "{summary:#?}");
    let result = result(&relay, "a");
    download("").ok();
    let replay = phalanx("replay a.phx --from 0 --to 600 --json").current_dir(&folder).finish();
    assert_eq!((replay.code, &replay.json()["print"]), (Some(0), &result["print"]), "{replay:#?}");
    assert!(replay.json()["checked"].as_u64() > Some(0), "{replay:#?}");
}
