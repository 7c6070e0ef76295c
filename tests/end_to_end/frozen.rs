//! What the first release stored and spoke, from `tests/frozen`, still opens and works.

use std::{
    fs,
    net::TcpListener,
    path::{Path, PathBuf},
    process::Command,
    thread,
};

use phalanx_core::Portable;
use phalanx_netcode::{
    Digest,
    wire::{Down, Up},
};
use serde_json::json;
use tungstenite::Message;

use crate::{bot::*, support::*, web::ADMIN_TOKEN};

const GAME: &str = "built/heirloom.wasm";

fn frozen() -> PathBuf {
    root().join("tests/frozen")
}

fn text(file: &str) -> String {
    fs::read_to_string(frozen().join(file)).unwrap()
}

fn run(words: &str) -> Command {
    let mut command = phalanx(words);
    command.current_dir(frozen());
    command
}

/// The lines of `prints.txt` after a turn.
fn prints_after(turn: usize) -> String {
    text("prints.txt").split_inclusive('\n').skip(turn).collect()
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() { copy(&from, &to) } else { _ = fs::copy(from, to).unwrap() }
    }
}

#[test]
fn the_fixtures_are_as_they_were() {
    let sums = text("SHA256SUMS");
    assert_eq!(
        Digest::of(sums.as_bytes()).to_string(),
        "aecf8cc722b6aed204918b540a19cbd307db91d918edbdfd135f3d74fbb1117e"
    );
    for (digest, file) in sums.lines().map(|line| line.split_once("  ").unwrap()) {
        assert_eq!(Digest::of(&fs::read(frozen().join(file)).unwrap()).to_string(), digest, "{file}");
    }
}

#[test]
fn every_command_has_its_flags() {
    for line in text("flags.txt").lines() {
        let (command, flags) = line.split_once(' ').unwrap();
        let help = phalanx(&format!("{command} --help")).finish().ok();
        let words = Vec::from_iter(help.split(|letter: char| !letter.is_alphanumeric() && letter != '-'));
        assert!(flags.split(' ').all(|flag| words.contains(&flag)), "{line}\n{help}");
    }
}

#[test]
fn the_module_the_replay_and_the_save_give_the_same_prints() {
    assert_eq!(run(&format!("replay replay.phx --game {GAME} --prints")).finish().ok(), prints_after(0));
    assert_eq!(run(&format!("diff replay.phx replay.phx --game {GAME}")).finish().code, Some(0));
    let world = |file: &str| run(&format!("dump {file} --turn 60 --game {GAME}")).finish().ok();
    assert!(world("save.phx") == world("replay.phx") && world("save.phx").contains("motto"));
    assert_eq!(run(&format!("run {GAME} --load save.phx --turns 9 --json")).finish().json()["turn"], 69);

    let targets = "--targets wasmtime,chromium,jsc --json";
    let verified = run(&format!("verify replay.phx --game {GAME} {targets}")).finish();
    assert!(verified.code == Some(0) && verified.json()["turns"] == 120, "{verified:#?}");
    // The crate, built on today's engine, is the same game.
    let migrated = run("migrate save.phx --game game --json").finish().json();
    let print = format!("60 {}\n", migrated["print"].as_str().unwrap());
    assert!(prints_after(59).starts_with(&print) && migrated["changes"] == json!([]), "{migrated}");
}

#[test]
fn the_report_names_its_field_and_replays() {
    let report = fs::read_dir(frozen().join("data/reports")).unwrap().next().unwrap().unwrap().path();
    let log = run("log").arg(&report).finish().ok();
    assert!(log.contains("desync") && log.contains("goal"), "{log}");
    run("replay").arg(&report).finish().ok();
}

#[test]
fn a_relay_goes_on_from_the_data_folder() {
    let mut relay = Relay::with(|serve| serve.arg("--referee").env("PHALANX_ADMIN_TOKEN", ADMIN_TOKEN));
    relay.kill();
    copy(&frozen().join("data"), relay.data.path());
    relay.restart();
    let admin = |path: &str| relay.web().admin().get(&format!("/admin/rooms/{path}")).json(200);
    assert_eq!(["kept", "shut", "booked"].map(|room| admin(room)["state"].take()), ["stored", "closed", "booked"]);
    assert_eq!(admin("won/results")[0]["winners"], json!([{ "seat": 0, "name": "bot", "account": null }]));

    let bot = |flags: &str| run(&format!("bot {} --game {GAME} --prints {flags}", relay.url()));
    bot("--room kept --observe").finish().fails_with("password");
    let token = relay.data.path().join("token");
    fs::copy(frozen().join("token"), &token).unwrap();
    let mut back = Bot::of(bot("--room kept --token-file").arg(&token));
    back.reach(300);
    back.process.kill();
    assert!(turn_of(&back.prints.seen) > 40, "{}", back.prints.seen);
    let observed = bot("--room booked --password sesame --turns 5").finish().ok();
    assert_eq!(observed.lines().count(), 5);
}

/// Each message of the transcript, and whether it goes up.
fn transcript() -> Vec<(bool, Vec<u8>)> {
    let bytes = |hex: &str| {
        Vec::from_iter((0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..][..2], 16).unwrap()))
    };
    let text = text("transcript.txt");
    text.lines().map(|line| (line.starts_with('>'), bytes(&line[2..]))).collect()
}

#[test]
fn the_transcript_decodes_and_encodes_alike() {
    for (is_up, bytes) in transcript() {
        let again = if is_up {
            Up::from_bytes(&bytes).unwrap().to_bytes()
        } else {
            Down::from_bytes(&bytes).unwrap().to_bytes()
        };
        assert_eq!(again, bytes);
    }
}

#[test]
fn the_transcripts_client_plays_on_this_relay() {
    let relay = Relay::with(|serve| serve.arg("--games").arg(frozen().join("built")));
    let (mut socket, _) = tungstenite::connect(format!("{}/rooms/spoken", relay.url())).unwrap();
    // Welcome, Entry and Farewell. What else comes depends on timing.
    let is_step = |bytes: &[u8]| matches!(bytes[0], 5 | 6 | 10);
    for (is_up, bytes) in transcript() {
        if is_up {
            socket.send(Message::binary(bytes)).unwrap();
        } else if is_step(&bytes) {
            let came = std::iter::repeat_with(|| socket.read().unwrap().into_data()).find(|it| is_step(it)).unwrap();
            assert_eq!(came[0], bytes[0]);
        }
    }
    assert_eq!(run("replay --prints").arg(&relay.journals()[0]).finish().ok(), text("transcript-prints.txt"));
}

#[test]
fn this_client_follows_the_transcripts_relay() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let relay = thread::spawn(move || {
        let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
        for (is_up, bytes) in transcript() {
            // Join, Ready and Leave are waited for.
            if is_up && matches!(bytes[0], 1 | 2 | 5) {
                while socket.read().unwrap().into_data()[0] != bytes[0] {}
            } else if !is_up {
                socket.send(Message::binary(bytes)).unwrap();
            }
        }
        while socket.read().is_ok() {}
    });
    let flags = "--room spoken --seats 1 --seed 7 --rate 0 --turns 30 --prints";
    assert_eq!(run(&format!("bot ws://{address} --game {GAME} {flags}")).finish().ok(), text("transcript-prints.txt"));
    relay.join().unwrap();
}
