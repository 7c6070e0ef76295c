//! Changing the relay or its games under running matches.

use std::fs;

use phalanx_netcode::Digest;

use crate::{bot::*, support::*};

#[test]
#[cfg(unix)]
fn a_relay_that_is_told_to_stop_exits_cleanly_and_its_match_resumes_with_no_turn_lost() {
    use rustix::process::Signal;
    let (mut relay, dir) = (Relay::start(), tempfile::tempdir().unwrap());
    let front = crate::proxy::Proxy::to(&relay.address);
    let mut bots = [(); 2].map(|()| Bot::start(&front.url(), dir.path(), "--rate 200"));
    for signal in [Signal::TERM, Signal::INT] {
        let turn = bots[0].turn();
        bots.iter_mut().for_each(|bot| bot.reach(turn + 100));
        front.retarget(None);
        relay.process.signal(signal);
        assert_eq!(relay.process.0.wait().unwrap().code(), Some(0), "{}", relay.log());

        // The journal has every turn that a client has, with no help from them.
        let replay = phalanx("replay --prints").arg(&relay.journals()[0]).finish();
        assert!(!replay.err.contains("warning"), "{replay:#?}");
        let prints = replay.ok();
        assert!(bots.iter_mut().all(|bot| bot.turn() > 0 && prints.starts_with(&bot.prints.seen)));
        relay.restart();
        front.retarget(Some(&relay.address));
    }
    let turn = bots[0].turn() + 100;
    bots.iter_mut().for_each(|bot| bot.reach(turn));
    bots.iter_mut().for_each(|bot| bot.process.kill());
    let [a, b] = bots.map(Bot::end);
    assert!((a.out.starts_with(&b.out) || b.out.starts_with(&a.out)) && relay.journals().len() == 1);
    assert!(a.out.lines().map(turn_of).eq(1..=a.out.lines().count() as u64));
    assert!(
        a.err.contains("stopping") && !a.err.contains("the AI takes") && !a.err.contains("joins anew"),
        "{}",
        a.err
    );
}

#[test]
fn modules_come_change_and_go_while_a_match_and_its_replay_keep_their_own() {
    let (games, dir) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    // The relay takes no uploads, so whatever it keeps has come from the folder.
    let flags = "--referee --asset-bytes 0 --watch-every 20ms --games".split(' ');
    let relay =
        Relay::with(|serve| serve.args(flags).arg(games.path()).env("PHALANX_ADMIN_TOKEN", crate::web::ADMIN_TOKEN));
    let old = fs::read(faulty_module()).unwrap();
    // The same game with an empty custom section, and so with another digest.
    let new = [&old[..], &[0, 2, 1, b'x']].concat();
    let offered = || {
        let listed = relay.get_json("/games.json");
        let game = listed.as_array().unwrap().iter().find(|game| game["name"] == "faulty");
        game.map(|game| game["module"].as_str().unwrap().parse::<Digest>().unwrap())
    };
    let offers =
        |module: Option<&[u8]>| eventually("it is offered", || (offered() == module.map(Digest::of)).then_some(()));
    let bot = |module: &str, flags: &str| {
        Bot::of(relay.bot(&format!("--seats 1 --rate 200 --rule turn=1000000 --prints {flags} --game")).arg(module))
    };

    let file = games.path().join("any name.wasm");
    assert_eq!(offered(), None);
    fs::write(&file, &old).unwrap();
    offers(Some(&old));
    let mut playing = bot(faulty_module(), "--room old");
    playing.reach(1);

    fs::write(&file, &new[..new.len() / 2]).unwrap();
    eventually("it is logged", || relay.log().contains("a module was not picked up").then_some(()));
    assert_eq!(offered(), Some(Digest::of(&old)));
    fs::write(&file, &new).unwrap();
    offers(Some(&new));
    let booked = relay.web().admin().put("/admin/rooms/new", &serde_json::json!({ "game": "faulty", "seats": 1 }));
    assert_eq!(booked.json(201)["module"], Digest::of(&new).to_string());
    bot(file.to_str().unwrap(), "--room new --turns 3").finish();
    bot(file.to_str().unwrap(), "--room old --observe").end().fails_with(&Digest::of(&old).to_string());
    fs::remove_file(&file).unwrap();
    offers(None);

    let turn = playing.turn() + 50;
    playing.reach(turn);
    assert_eq!(relay.get_json("/rooms/old")["refereed"], true);
    assert!(relay.get(&format!("/modules/{}.wasm", Digest::of(&old))).1 == old);
    let id = relay.get_json("/matches.json?room=old")[0]["id"].as_str().unwrap().to_owned();
    phalanx(&format!("matches {} {id} --out old.phx", relay.url())).current_dir(&dir).finish().ok();
    let replayed = phalanx(&format!("replay old.phx --prints --to {turn}")).current_dir(&dir).finish().ok();
    assert!(playing.prints.seen.starts_with(&replayed) && replayed.lines().count() as u64 == turn);
}
