//! A relay's stored matches, listed and downloaded, and the trace of the wire.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::Path,
    thread,
};

use phalanx_netcode::Digest;
use serde_json::{Value, json};

use crate::support::{Finished, Launch, Relay, finish_all, phalanx};

const ALONE: &str = "--game minimal --seats 1 --rate 0 --turns 5";

fn matches(relay: &Relay, folder: &Path, words: &str) -> Finished {
    phalanx(&format!("matches {} {words}", relay.url())).current_dir(folder).finish()
}

fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn matches_are_listed_newest_first_and_downloaded_with_module_and_packs() {
    let (mut relay, folder) = (Relay::start(), tempfile::tempdir().unwrap());
    assert_eq!(matches(&relay, folder.path(), "").ok(), "no matches\n");
    relay.bot(&format!("{ALONE} --room older --name Ann --drop-in")).finish().ok();
    let packed = "--game realms --pack games/realms/packs/example.toml --seats 1 --rate 0 --turns 5 --rule pops=30000";
    relay.bot(&format!("{packed} --room newer --name Bo")).finish().ok();
    let listed = relay.get_json("/matches.json");
    assert_eq!(column(&listed, "room"), json!(["newer", "older"]));
    assert_eq!(column(&listed, "players"), json!([["Bo"], ["Ann"]]));
    assert_eq!(column(&relay.get_json("/matches.json?room=older"), "game"), json!(["minimal"]));
    relay.restart();
    assert_eq!(column(&relay.get_json("/matches.json"), "players"), column(&listed, "players"));

    let id = listed[0]["id"].as_str().unwrap();
    let text = matches(&relay, folder.path(), "").ok();
    assert!(text.lines().nth(1).is_some_and(|line| line.starts_with(id) && line.ends_with("Bo")), "{text}");
    assert_eq!(matches(&relay, folder.path(), id).ok(), format!("{id}.phx\n"));
    let journal = fs::read(relay.data.path().join(format!("matches/{id}.phx"))).unwrap();
    assert_eq!(fs::read(folder.path().join(format!("{id}.phx"))).unwrap(), journal);
    assert_eq!(relay.get_json("/matches.json")[0]["bytes"], journal.len());
    for (digest, ending) in [(&listed[0]["module"], "wasm"), (&listed[0]["packs"][0]["digest"], "pack")] {
        let bytes = fs::read(folder.path().join(format!("{}.{ending}", digest.as_str().unwrap()))).unwrap();
        assert_eq!(*digest, Digest::of(&bytes).to_string());
    }

    assert_eq!(phalanx("replay --json").arg(folder.path().join(format!("{id}.phx"))).finish().code, Some(0));
    matches(&relay, folder.path(), &format!("{id}-/../x")).fails_with("neither a match's id nor a report's name");

    fs::remove_file(relay.data.path().join(format!("matches/{id}.phx"))).unwrap();
    assert_eq!(column(&relay.get_json("/matches.json"), "room"), json!(["older"]));
    matches(&relay, folder.path(), id).fails_with("the relay has no match");
    assert_eq!(fs::read(folder.path().join(format!("{id}.phx"))).unwrap(), journal);
}

#[test]
fn a_locked_rooms_match_needs_its_password_and_an_id_is_no_path() {
    let (relay, folder) = (Relay::start(), tempfile::tempdir().unwrap());
    relay.bot(&format!("{ALONE} --room vault --password s%20é")).finish().ok();
    let journal = relay.journals().remove(0);
    let id = journal.file_stem().unwrap().to_str().unwrap();
    let listed =
        |words: &str| column(&matches(&relay, folder.path(), &format!("--json {words}")).json()["matches"], "id");
    for words in ["", "--room vault", "--room vault --password wrong", "--room other --password s%20é"] {
        assert_eq!(listed(words), json!([]), "{words}");
    }
    assert_eq!(listed("--room vault --password s%20é"), json!([id]));
    matches(&relay, folder.path(), id).fails_with("--password");
    matches(&relay, folder.path(), &format!("{id} --password wrong")).fails_with("--password");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    matches(&relay, folder.path(), &format!("{id} --password s%20é --out won.phx")).ok();
    assert_eq!(fs::read(folder.path().join("won.phx")).unwrap()[..8], *b"PHXMATCH");

    fs::copy(&journal, relay.data.path().join("loose.phx")).unwrap();
    for path in ["../loose.phx", "%2e%2e%2floose.phx", &format!("../secrets/{id}"), &format!("{id}.phx"), ".phx"] {
        assert_eq!(relay.get(&format!("/matches/{path}")).0, 404, "{path}");
    }
}

#[test]
fn a_report_is_listed_and_downloaded_for_check_and_verify() {
    let (relay, folder) = (Relay::start(), tempfile::tempdir().unwrap());
    let bot =
        |flags: &str| relay.bot(&format!("--game minimal --room a --seats 3 --rate 0 --turns 200 {flags}")).start();
    finish_all([bot("--corrupt 30:dots.score:1"), bot(""), bot("")]).into_iter().for_each(|bot| _ = bot.ok());
    let listed = matches(&relay, folder.path(), "--json").json();
    let name = listed["reports"][0].as_str().unwrap();
    assert!(matches(&relay, folder.path(), "").ok().ends_with(&format!("\n\nreport\n{name}\n")));
    matches(&relay, folder.path(), &format!("{name} --out report.phx")).ok();
    let report = folder.path().join("report.phx");
    assert_eq!(fs::read(&report).unwrap(), relay.get(&format!("/reports/{name}.phx")).1);
    assert!(phalanx("check minimal --commands").arg(&report).finish().ok().contains("8 pass"));
    assert!(phalanx("verify --targets wasmtime").arg(&report).finish().ok().contains("1 agree"));
}

#[test]
fn matches_explains_a_server_that_is_no_relay() {
    for (answer, cause) in [
        ("SSH-2.0\r\n", "its answer is not HTTP"),
        ("HTTP/1.0 503 Busy\r\n\r\n", "the status 503"),
        ("HTTP/1.0 200 OK\r\n\r\n<html>", "it has no list of matches"),
        ("HTTP/1.0 200 OK\r\nContent-Length: 9\r\n\r\n[]", "the connection closed after 2 bytes"),
        ("HTTP/1.0 200 OK\r\nContent-Length: 99999999999\r\n\r\n", "it is larger than"),
    ] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let server = thread::spawn(move || {
            let mut stream = listener.accept().unwrap().0;
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            stream.write_all(answer.as_bytes()).unwrap();
        });
        phalanx(&format!("matches ws://{address}")).finish().fails_with(cause);
        server.join().unwrap();
    }
    phalanx("matches nowhere").finish().fails_with("expected a relay's address");
}

#[test]
fn a_trace_shows_each_message_on_both_sides_and_no_secret() {
    let folder = tempfile::tempdir().unwrap();
    let (log, token) = (folder.path().join("log"), folder.path().join("token"));
    let mut relay = phalanx("serve --trace --listen 127.0.0.1:0 --data");
    let mut relay = relay.arg(folder.path()).stderr(fs::File::create(&log).unwrap()).start();
    let address = relay.line().replace("listening on ", "ws://");
    let words = format!("bot {address} {ALONE} --trace --room r --password sesame --seat-password simsim --token-file");
    let bot = phalanx(&words).arg(&token).finish();
    let token = fs::read_to_string(token).unwrap();
    let bytes = token.trim().parse::<phalanx_netcode::Token>().unwrap().0;
    let secrets = ["sesame", "simsim", token.trim(), &format!("{:?}", &bytes[..8]).replace(']', "")];
    for (trace, up, down) in [(&bot.err, "sent", "received"), (&fs::read_to_string(log).unwrap(), "received", "sent")] {
        let count = |way: &str, message: &str| trace.matches(&format!(" {way} {message}")).count();
        assert_eq!((count(up, "Join("), count(down, "Welcome("), count(up, "Leave")), (1, 1, 1), "{trace}");
        assert!(count(down, "Entry { entry: Turn(") >= 5 && count(up, "Packet(") > 0, "{trace}");
        assert!(secrets.iter().all(|secret| !trace.contains(secret)), "{trace}");
    }
    assert!(bot.ok().starts_with("left after turn 5"));
}
