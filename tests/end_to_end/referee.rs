//! A relay that runs the games too: its rulings, snapshots and results, modules that misbehave, and thin clients.

use std::{
    fs,
    path::PathBuf,
    sync::{Arc, Mutex, Weak},
};

use faulty::fault;
use phalanx_core::Seat;
use phalanx_netcode::{
    Ruling,
    file::{Record, Timeline},
};
use serde_json::{Value, json};

use crate::{bot::*, support::*, web::*};

/// A relay with a referee and the admin API, which offers the faulty game too.
/// Tests that run at the same time share it, since it begins by compiling every game.
fn refereed() -> Arc<Relay> {
    static SHARED: Mutex<Weak<Relay>> = Mutex::new(Weak::new());
    let mut shared = SHARED.lock().unwrap();
    let relay = shared.upgrade().unwrap_or_else(|| {
        let games = tempfile::tempdir().unwrap();
        fs::copy(faulty_module(), games.path().join("faulty.wasm")).unwrap();
        let flags = "--referee --referee-turn-time 2s --referee-memory 64MiB --watch-every 0 --games".split(' ');
        Arc::new(Relay::with(|serve| serve.args(flags).arg(games.path()).env("PHALANX_ADMIN_TOKEN", ADMIN_TOKEN)))
    });
    *shared = Arc::downgrade(&relay);
    relay
}

fn match_id(relay: &Relay, room: &str) -> String {
    relay.web().admin().get(&format!("/admin/rooms/{room}")).json(200)["id"].as_str().unwrap().into()
}

fn journal(relay: &Relay, room: &str) -> PathBuf {
    relay.data.path().join(format!("matches/{}.phx", match_id(relay, room)))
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
    let relay = refereed();
    // They stay after the match is decided, so a slow repair ends too.
    let flags =
        format!("--room odd --seats 3 --rate 100 --turns 999999 --prints --rule turn=90 --rule fault={}", fault::WIN);
    let bots = ["--seat 0 --corrupt 30:total", "--seat 1 --corrupt 30:total", "--seat 2 --name Ada"];
    let [mut a, mut b, mut honest] = bots.map(|own| faulty_bot(&relay, &format!("{flags} {own}")));
    [&mut a, &mut b].into_iter().for_each(|odd| odd.tell("repaired as of"));
    let print = |bot: &mut Bot, turn: u64| {
        bot.reach(turn);
        bot.prints.seen.lines().find(|line| turn_of(line) == turn).unwrap().to_owned()
    };
    assert!(print(&mut a, 30) == print(&mut b, 30) && print(&mut a, 30) != print(&mut honest, 30));
    let later = honest.turn().max(a.turn()).max(b.turn()) + 20;
    assert!([&mut a, &mut b].into_iter().all(|odd| print(odd, later) == print(&mut honest, later)));

    let rulings = eventually("both are reported", || {
        let journal = Timeline::read(fs::read(journal(&relay, "odd")).unwrap()).unwrap();
        let rulings = journal.notes().iter().filter_map(|(_, note)| match note {
            Record::Report(report) => Some((report.desync.ruling, report.desync.odd.contains(&Seat(2)))),
            _ => None,
        });
        Some(Vec::from_iter(rulings)).filter(|rulings| rulings.len() >= 2)
    });
    assert_eq!(rulings, [(Ruling::Referee, false); 2]);
    let result = result(&relay, "odd");
    assert_eq!(print(&mut honest, 90), format!("{} {}", result["turn"], result["print"].as_str().unwrap()));
    assert_eq!((&result["winners"][0]["seat"], &result["players"][2]["name"]), (&json!(0), &json!("Ada")));
}

#[test]
fn a_module_that_traps_loops_or_grows_harms_only_its_own_room() {
    let relay = refereed();
    let mut healthy = faulty_bot(&relay, "--room healthy --seats 1 --rate 100 --prints --rule turn=1000000");
    healthy.reach(1);
    let faults = [
        // The game's own words could tell its secrets.
        (fault::PANIC, "the relay's log says how"),
        (fault::RECURSE, "runs out of stack"),
        (fault::LOOP, "ran for more than 2s"),
        (fault::GROW, "more than 64 MiB of memory"),
    ];
    // In a thin-only room nothing but the referee runs the module.
    let rules = |fault: i64| format!("--seats 1 --rate 100 --rule turn=5 --rule fault={fault}");
    for (bot, cause) in faults
        .map(|(fault, cause)| (faulty_bot(&relay, &format!("--room {fault} {} --thin-only", rules(fault))), cause))
    {
        bot.end().fails_with(cause);
    }
    eventually("the panic in the log", || relay.log().contains("the planted panic").then_some(()));
    // A client with more memory than the referee plays on without it.
    let mut mixed = faulty_bot(&relay, &format!("--room roomy {} --prints", rules(fault::GROW)));
    mixed.tell("the referee has stopped");
    let turn = mixed.turn() + 50;
    mixed.reach(turn);

    let turn = healthy.turn() + 50;
    healthy.reach(turn);
    assert_eq!((&relay.get_json("/rooms/healthy")["refereed"], relay.get("/healthz").0), (&json!(true), 200));
    healthy.process.kill();
    assert!(!healthy.told.all().contains("referee"), "{}", healthy.told.seen);
}

#[test]
fn a_thin_bot_plays_in_a_mixed_room_whose_late_joiner_gets_the_referees_snapshot() {
    let relay = refereed();
    let bot = |flags: &str| Bot::of(&mut relay.bot(&format!("--game minimal --room mixed --rate 200 {flags}")));
    let mut thin = bot("--thin --seats 2 --drop-in");
    thin.tell("playing seat 0");
    reaches(&relay, "mixed", 100);

    // No client has a world to give.
    let mut late = bot("--prints");
    late.reach(1);
    let first = turn_of(&late.prints.seen);
    late.reach(first + 200);
    late.tell("fetching a snapshot");
    thin.tell("seat 1 (bot) is played");
    let replayed = phalanx("replay --prints").arg(journal(&relay, "mixed")).finish().ok();
    assert!(first > 1 && replayed.contains(&late.prints.seen));
    let log = phalanx("log").arg(journal(&relay, "mixed")).finish().ok();
    assert!(log.contains(" command seat 0 ") && log.contains(" command seat 1 "), "{log}");

    Relay::start().bot("--game minimal --room a --thin").finish().fails_with("thin clients need a referee");
}

#[test]
fn a_thin_only_room_refuses_a_simulating_bot_and_keeps_its_replay_until_the_end() {
    let (relay, folder) = (refereed(), tempfile::tempdir().unwrap());
    // The room pauses for the second seat, so it cannot end before the test lets it.
    let flags = format!("--room secret --rate 200 --drop-time 600 --rule turn=600 --rule fault={}", fault::WIN);
    let second = || {
        Bot::of(
            relay.bot(&format!("{flags} --thin --token-file token --game")).arg(faulty_module()).current_dir(&folder),
        )
    };
    let mut first = faulty_bot(&relay, &format!("{flags} --thin-only --json"));
    first.tell("1 of 2 seats");
    second().tell("playing seat 1");
    first.tell("waiting up to");

    faulty_bot(&relay, "--room secret --observe").end().fails_with("the room admits only thin clients");
    let id = match_id(&relay, "secret");
    let download = |words: &str| {
        phalanx(&format!("matches {} {id} --out a.phx {words}", relay.url())).current_dir(&folder).finish()
    };
    download("").fails_with("a thin-only match must have ended");
    download("--token-file token").fails_with("a thin-only match must have ended");
    assert_eq!(relay.get_json("/matches.json?room=secret"), json!([]));

    second().finish();
    let summary = first.end();
    assert_eq!((summary.code, &summary.json()["print"]), (Some(0), &Value::Null), "{summary:#?}");
    let result = result(&relay, "secret");
    download("").ok();
    let replay = phalanx("replay a.phx --from 0 --to 600 --json").current_dir(&folder).finish();
    assert_eq!((replay.code, &replay.json()["print"]), (Some(0), &result["print"]), "{replay:#?}");
    assert!(replay.json()["checked"].as_u64() > Some(0), "{replay:#?}");
}
