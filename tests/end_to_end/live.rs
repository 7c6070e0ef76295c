//! Matches through the real relay.

use std::net::TcpStream;

use minimal::{Chase, Order};
use phalanx_core::{Holder, Seat, SeatChange, Vec2};
use phalanx_netcode::{Digest, Entry, Event, limits::MAX_CLIENT_MESSAGE_BYTES};
use tungstenite::Message;

use crate::support::*;

#[test]
fn both_engines_play_one_match_and_its_journal_replays() {
    let relay = Relay::start();
    let bot = |engine| {
        relay.bot(&format!("--game skirmish --room a --seats 3 --rate 0 --turns 500 --prints --engine {engine}"))
    };
    let [a, b, c] = finish_all(["native", "wasmtime", "native"].map(|engine| bot(engine).start())).map(Finished::ok);
    assert!(a == b && b == c && a.lines().count() == 500);

    let [journal] = &relay.journals()[..] else { panic!("one journal") };
    let report = phalanx("verify --targets wasmtime --json").arg(journal).finish().json();
    assert!(a.ends_with(&format!("500 {}\n", report["targets"][0]["print"].as_str().unwrap())), "{report}");
    assert!(report["commands"].as_u64().unwrap() > 10);
}

#[test]
fn every_patience_plays_to_the_end_in_many_rooms_at_once() {
    let relay = Relay::start();
    let rooms = ["unlimited", "0", "3"];
    let bot = |patience| {
        let mut bot = relay.bot(&format!("--game minimal --rate 200 --turns 200 --json --patience {patience} --room"));
        bot.arg(format!("../ö {patience}/?#")).start()
    };
    let results = finish_all([0, 0, 1, 1, 2, 2].map(|room| bot(rooms[room]))).map(|bot| (bot.json(), bot.ok()).0);
    for pair in results.chunks(2) {
        assert_eq!((&pair[0]["turn"], &pair[0]["print"]), (&200.into(), &pair[1]["print"]));
        assert!(pair.iter().all(|bot| bot["agreed"].as_u64() >= Some(200)), "{pair:?}");
    }
    assert_eq!(relay.journals().len(), 3);
}

#[test]
fn a_game_loop_polls_sends_typed_commands_and_reads_the_typed_world() {
    let relay = Relay::start();
    let mut game = relay.connect::<Chase>("a", &relay.module("minimal"), |config| config.opening = unclocked(2));
    until(&mut game, |event| matches!(event, Event::Lobby { .. }).then_some(()));
    // Nothing can come until the second seat is filled, so a poll that blocked would never return.
    assert!(game.poll().unwrap().is_none() && game.world().is_none());

    let bot = relay.bot("--game minimal --room a --turns 180").start();
    until(&mut game, |event| (event == Event::Started).then_some(()));
    let off_field = game.send(&Order::MoveTo(Vec2::int(-1, 0))).unwrap();
    let padded = game.client().send(vec![0x80, 0, 0, 0]).unwrap();
    game.send(&Order::MoveTo(Vec2::int(3, 4))).unwrap();
    for (expected, reason) in [
        (off_field, "that is off the field"),
        (padded, "the command is malformed: a number is not in its shortest form"),
    ] {
        let refused =
            |event| if let Event::Refused { sequence, refusal } = event { Some((sequence, refusal.0)) } else { None };
        assert_eq!(until(&mut game, refused), (expected, reason.into()));
    }
    until(&mut game, |event| (event == Event::Entry(Entry::Seat(SeatChange::new(Seat(1), Holder::Ai)))).then_some(()));
    assert_eq!(game.world().unwrap().dots.pos[0], Vec2::int(3, 4));
    bot.finish().ok();
    until(&mut game, |event| matches!(event, Event::Turn { stepped, .. } if stepped.turn == 200).then_some(()));
}

#[test]
fn a_client_that_sends_rubbish_loses_its_own_connection_only() {
    let relay = Relay::start();
    let mut first = relay.connect::<Chase>("a", &relay.module("minimal"), |config| config.opening = unclocked(2));
    until(&mut first, |event| matches!(event, Event::Lobby { .. }).then_some(()));
    let bot = relay.bot("--game minimal --room a --turns 300").start();
    let binary = |bytes: &[u8]| Message::binary(bytes.to_vec());
    for rubbish in [
        binary(&[]),
        binary(&[0, 1]),
        binary(&[3, 1, 0, 0]),
        Message::text("hi"),
        binary(&[7; MAX_CLIENT_MESSAGE_BYTES + 1]),
    ] {
        let stream = TcpStream::connect(&relay.address).unwrap();
        let (mut socket, _) = tungstenite::client(format!("{}/rooms/a", relay.url()), stream).unwrap();
        _ = socket.send(rubbish);
        while socket.read().is_ok() {}
        until(&mut first, |event| matches!(event, Event::Turn { .. }).then_some(()));
    }
    until(&mut first, |event| matches!(event, Event::Entry(Entry::Seat(_))).then_some(()));
    assert!(bot.finish().ok().contains("the room agreed up to turn 300"));
}

#[test]
fn another_game_is_refused_with_both_values() {
    let relay = Relay::start();
    let mut first = relay.connect::<Chase>("a", b"another build", |config| config.opening = unclocked(2));
    until(&mut first, |event| matches!(event, Event::Lobby { .. }).then_some(()));
    let refused = relay.bot("--game minimal --room a").finish();
    refused.fails_with(&Digest::of(b"another build").to_string());
    refused.fails_with(&Digest::of(&relay.module("minimal")).to_string());
    let notice = until(&mut first, |event| if let Event::Notice(text) = event { Some(text) } else { None });
    assert!(refused.err.contains(notice.strip_prefix("\"bot\" could not join: ").unwrap()), "{notice}");
    assert_eq!(relay.get_json("/rooms.json")[0]["taken"], 1);
}

#[test]
fn a_relay_that_goes_away_ends_the_bot_with_a_message() {
    let mut relay = Relay::start();
    let mut bot = relay.bot("--game minimal --room a --seats 1 --prints --reconnect-for 0").start();
    assert!(bot.line().starts_with("1 "));
    relay.kill();
    bot.finish().fails_with("lost the relay");
}

#[test]
fn the_site_and_modules_come_from_the_relays_port() {
    let relay = Relay::start();
    assert!(String::from_utf8(relay.get("/").1).unwrap().contains("Phalanx"));
    for path in ["/play.html?room=a", "/phalanx/phalanx.js", "/phalanx/host_bg.wasm"] {
        assert_eq!(relay.get(path).0, 200, "{path}");
    }
    for (path, status) in [("/../Cargo.toml", 404), ("/modules/00.wasm", 404), ("/%ff", 400), ("/rooms/a", 404)] {
        assert_eq!(relay.get(path).0, status, "{path}");
    }
    assert_eq!(relay.get_json("/games.json")[0]["module"], Digest::of(&relay.module("minimal")).to_string());
}
