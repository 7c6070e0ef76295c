//! `replay`, `log` and `dump`.

use std::ops::RangeInclusive;

use farm::old::{Farm, Order};
use phalanx_core::{Engine, Holder, Seat, SeatChange, Setup, Simulation};
use phalanx_inspect::{
    Error, OfflineMatch,
    files::{self, Recording, Style},
};
use phalanx_netcode::{Entry, Header, file::ReplayError};
use serde_json::{Value, json};

use crate::support::*;

fn log(mut recording: Recording, turns: RangeInclusive<u64>, style: Style) -> (String, Option<ReplayError>) {
    let mut out = Vec::new();
    let failure = files::log(&mut recording, turns, style, &mut out).unwrap();
    (String::from_utf8(out).unwrap(), failure)
}

fn body(log: &str) -> Vec<&str> {
    log.lines().filter(|line| !line.starts_with('#')).collect()
}

#[test]
fn a_seek_plays_as_few_turns_in_a_long_recording_as_in_a_short_one() {
    let mut header = Header::offline(id_of::<Farm>(), Setup::new(7, 2));
    header.settings.snapshot_every = 50;
    let mut game = OfflineMatch::start(Engine::<Farm>::new(), header).unwrap();
    game.record().unwrap();
    let prints = Vec::from_iter((0..2000).map(|_| game.play_turn().unwrap().print));
    let bytes = game.take_recorded();
    let replay = |from, to| open::<Farm>(&bytes).replay(from, to, |_, _| Ok::<_, Error>(())).unwrap();
    for (to, from) in [(49, 0), (99, 50), (1999, 1950)] {
        let done = replay(None, to);
        assert_eq!((done.from, done.played, done.checked, done.print), (from, 49, 50, prints[to as usize - 1]));
    }
    let whole = replay(Some(0), 2000);
    assert_eq!((whole.played, whole.checked, whole.print), (2000, 2001, prints[1999]));
}

#[test]
fn a_log_interleaves_commands_refusals_events_seats_and_prints() {
    let mut author = Author::new();
    author.play(9).order(&Order::Feed { cow: cow(77), hay: -2 }).command(vec![0xff, 0]);
    let tenth = author.enter(Entry::Seat(SeatChange::new(Seat(1), Holder::Empty))).play(10).print();
    let eleventh = author.play(11).print();
    author.order(&Order::Sell(cow(2)));
    let (text, failure) = log(author.open(), 10..=u64::MAX, Style::Text);
    let expected = [
        "10 command seat 1 Feed{cow: #77v0, hay: -2}",
        "10 refused seat 1 there is no such cow",
        "10 command seat 1 <malformed ff00>",
        "10 refused seat 1 the command is malformed: a number is not in its shortest form",
        "10 seat 1 empty",
        "10 event Born{calf: #4v0}",
        &format!("10 print {tenth}"),
        &format!("11 print {eleventh}"),
        "12 command seat 1 Sell(#2v0)",
    ];
    assert_eq!((body(&text), failure), (expected.into(), None));
    assert!(text.contains("# setup seed=7\n# seat 0 player\n"), "{text}");

    let lines = serde_json::from_str::<Value>(&log(author.open(), 8..=8, Style::Json).0).unwrap()["lines"].take();
    let commands = Vec::from_iter(lines.as_array().unwrap().iter().filter(|line| line["kind"] == "command"));
    let (text, value) = ("Feed{cow: #1v0, hay: 3}", json!({ "Feed": { "cow": 1, "hay": 3 } }));
    assert_eq!(commands, [&json!({ "turn": 8, "kind": "command", "seat": 0, "text": text, "value": value })]);
}

#[test]
fn a_command_that_changes_nothing_adds_only_its_own_lines_to_a_log() {
    let plain = log(Author::new().play(40).open(), 0..=40, Style::Text).0;
    let more = log(Author::new().play(5).order(&Order::Sell(cow(99))).play(40).open(), 0..=40, Style::Text).0;
    assert_eq!(more.replace("6 command seat 1 Sell(#99v0)\n", ""), plain);
    assert_ne!(more, plain);
}

#[test]
fn a_log_shows_no_events_of_a_world_that_it_cannot_reproduce() {
    let mut author = Author::new();
    author.corrupt(15).play(25).write_snapshot().play(30);
    let (text, failure) = log(author.open(), 0..=30, Style::Text);
    assert!(matches!(failure, Some(ReplayError::OtherPrint { turn: 15, .. })));
    let turns = |kind: &str| Vec::from_iter(text.lines().filter_map(|line| Some(line.split_once(kind)?.0)));
    assert_eq!((turns(" event "), turns(" mismatch ")), (vec!["10", "30"], vec!["15"]));
    assert_eq!((turns(" print ").len(), turns(" command ").len()), (31 + 1, 7));
}

#[test]
fn a_dump_has_a_line_for_each_entity_cell_entry_and_value_in_order() {
    let mut author = Author::new();
    author.play(10).order(&Order::Sell(cow(2))).play(11);
    let world = author.open().world(11).unwrap();
    let text = dump(&world, &[], Style::Text).unwrap();
    let expected = format!(
        r#"# farm, turn 11, print {}
$match {{seed: 7, first_turn: 1, seats: [{{holder: Player, options: {{}}}}, {{holder: Player, options: {{}}}}], rules: {{"herd": 3, "rain": 4, "wolves": 0}}}}
barn {{label: "Old \"red\"\nbarn", hay: 100, price: 1.25, gate: 90°, bins: [1, 2], stalls: {{Calm: 1, Asleep: 2}}, bells: [-3, 300], keeper: 0}}
cows #1v0 milk=6 pos=(0, 1.75) mood=Calm mother=none months=0 $row=0
cows #3v0 milk=14 pos=(1, -1) mood=Asleep mother=none months=24 $row=2
cows #4v0 milk=6 pos=(0, 1.5) mood=Calm mother=#1v0 months=0 $row=1
cows.$slots 5, free: #2v1
field [0, 0] 0
field [1, 0] 1
field [0, 1] 10
field [1, 1] 11
songs [Calm] []
songs [Hungry{{days: 0}}] [0, -1]
songs [Hungry{{days: 1}}] [1, -1]
"#,
        author.print()
    );
    assert_eq!(&text[..expected.len()], expected);
    assert!(
        text.ends_with("songs [Hungry{days: 39}] [39, -1]\nsongs [Asleep] [5]\nwolves.$slots 0, free:\n"),
        "{text}"
    );

    assert_eq!(dump(&world, &["cows"], Style::Text).unwrap().lines().count(), 3);
    let unknown = dump(&world, &["goats"], Style::Text).unwrap_err().to_string();
    assert_eq!(unknown, r#"the world has no "goats"; it has $match, barn, cows, field, songs, wolves"#);
}

#[test]
fn a_dump_as_json_is_one_document_across_pieces() {
    let world = Author::<Farm>::with(Setup::new(7, 2).with_rule("herd", 5000)).world.save(0).unwrap();
    let parts = serde_json::from_str::<Value>(&dump(&world, &[], Style::Json).unwrap()).unwrap()["parts"].take();
    let cow = json!({ "id": 4100, "$row": 4099, "milk": 28693, "pos": { "x": 49.5, "y": -1.0 },
        "mood": { "Hungry": { "days": 2 } }, "mother": null, "months": 48 });
    assert_eq!((parts["cows"].as_array().unwrap().len(), &parts["cows"][4099]), (5000, &cow));
    assert_eq!(parts["field"], json!({ "width": 2, "height": 2, "cells": [0, 1, 10, 11] }));
    assert_eq!((&parts["songs"][41], &parts["barn"]["hay"]), (&json!(["Asleep", [5]]), &json!(100)));
    assert_eq!(parts["wolves"], json!([]));
}
