//! `replay`, `log`, `dump`, `diff` and `migrate` on the files that `run`, `bot` and the relay write.

use std::{fs, path::PathBuf, sync::OnceLock};

use phalanx_build::Crate;
use phalanx_core::{Engine, Setup, Simulation};
use phalanx_inspect::OfflineMatch;
use phalanx_netcode::{
    Digest, GameId, Header,
    file::{Reader, Record, Writer},
};
use serde_json::json;
use tempfile::TempDir;

use crate::support::*;

const SMALL_REALMS: &str = "realms --rule pops=2000 --rule locations=60 --rule countries=6";

/// A folder in which the binary runs.
pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn run(&self, words: &str) -> Finished {
        self.command(words).finish()
    }

    pub fn command(&self, words: &str) -> std::process::Command {
        let mut command = phalanx(words);
        command.current_dir(&self.0);
        command
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).with_file_name("")).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }
}

/// The module of the patched farm.
fn new_farm() -> &'static [u8] {
    static MODULE: OnceLock<Vec<u8>> = OnceLock::new();
    MODULE
        .get_or_init(|| fs::read(Crate::open(root().join("tests/games/farm")).unwrap().module().unwrap().path).unwrap())
}

#[test]
fn a_replay_gives_the_prints_again_and_a_save_cut_from_it_forks() {
    let desk = Desk::new();
    let whole = desk.run("run minimal --seed 5 --turns 2500 --prints --record a.phx").ok();
    assert_eq!(desk.run("replay a.phx --prints --engine wasmtime").ok(), whole);
    assert_eq!(desk.run("replay a.phx --json").json()["checked"], 2501);

    let sought = desk.run("replay a.phx --to 2040 --record fork.phx --json").json();
    assert_eq!([&sought["from"], &sought["played"], &sought["turn"]], [2000, 40, 2040]);
    let first = desk.run("replay a.phx --to 2040 --prints").ok();
    assert_eq!(first + &desk.run("run minimal --load fork.phx --turns 460 --prints").ok(), whole);
    let relay = Relay::start();
    let bot = "--game minimal --room fork --rate 0 --turns 2060";
    let opener = relay.bot(&format!("{bot} --load fork.phx --record forked.phx")).current_dir(desk.path("")).start();
    while relay.get("/rooms/fork").0 != 200 {
        std::thread::yield_now();
    }
    _ = finish_all([opener, relay.bot(bot).start()]).map(Finished::ok);
    assert_eq!(desk.run("replay forked.phx --json").json()["from"], 2040);

    desk.run("replay a.phx --to 2501").fails_with("there is no turn 2501: the file runs from turn 0 to 2500");
    desk.run("dump fork.phx --turn 7").fails_with("the file runs from turn 2040 to 2040");
}

#[test]
fn a_print_that_does_not_come_out_is_a_difference() {
    let desk = Desk::new();
    desk.run("run minimal --turns 30 --record a.phx").ok();
    let mut bytes = desk.read("a.phx");
    let mut reader = Reader::open(&bytes).unwrap();
    reader.by_ref().for_each(drop);
    let mut writer: Writer = reader.writer();
    writer.record(&Record::Print(17, phalanx_core::Print(1)), &mut bytes).unwrap();
    desk.write("b.phx", bytes);
    for words in ["replay b.phx --record new.phx", "dump b.phx --turn 20", "log b.phx"] {
        let failed = desk.run(words);
        assert!(failed.code == Some(1) && failed.err.contains("b.phx: turn 17 was recorded with"), "{failed:#?}");
    }
    assert!(!desk.path("new.phx").exists());
}

#[test]
fn a_journal_is_read_with_the_module_and_packs_in_the_relays_data() {
    let (relay, desk) = (Relay::start(), Desk::new());
    desk.write("map.bin", [1, 2, 3]);
    let flags = format!("--game {} --room a --rate 0 --turns 30 --rule turn=999 --pack map.bin", faulty_module());
    let bots = ["--record a.phx", "--record b.phx"]
        .map(|record| relay.bot(&format!("{flags} {record} --prints")).current_dir(desk.path("")).start());
    let [prints, _] = finish_all(bots).map(Finished::ok);
    let journal = relay.journals()[0].display().to_string();
    assert_eq!(desk.run(&format!("replay {journal} --to 30 --prints")).ok(), prints);
    let log = desk.run(&format!("log {journal}")).ok();
    assert!(log.contains("# pack \"map.bin\"") && log.contains(" command seat 1 "), "{log}");
    assert!(log.contains(&format!("30 print {}", &prints[prints.len() - 17..])), "{log}");

    // A recording that lies elsewhere needs to be told, or to have them beside it.
    desk.run("dump a.phx").fails_with("which is not built in, beside it or in a relay's data; name it with --game");
    let data = relay.data.path().display();
    assert!(desk.run(&format!("diff a.phx {journal} --data {data}")).ok().starts_with("the files agree from turn 0"));
    desk.write("any name.wasm", fs::read(faulty_module()).unwrap());
    desk.run("diff a.phx b.phx").ok();
    desk.write("map.bin", [4]);
    desk.run("dump a.phx").fails_with("was played with the pack \"map.bin\"");
}

/// Three bots, of which one flips a bit on turn 30. Gives their desk, the relay, and its journal and report.
fn desync(flags: &str) -> (Desk, Relay, [String; 2]) {
    let (relay, desk) = (Relay::start(), Desk::new());
    let flags = format!("--game minimal --room a --seats 3 --rate 100 --turns 400 --snapshot-every 100 {flags}");
    let bots = ["--record odd.phx --name Odd --corrupt 30:dots.score:1", "--record good.phx", ""];
    finish_all(bots.map(|own| relay.bot(&format!("{flags} {own}")).current_dir(desk.path("")).start()));
    let report = relay.report();
    let files = [&relay.journals()[0], &report].map(|path| path.display().to_string());
    (desk, relay, files)
}

#[test]
fn a_desync_is_told_by_the_recordings_the_journal_and_the_report() {
    for (flags, earliest) in [("", 30), ("--print-every 20", 21), ("--on-desync halt", 30)] {
        let (desk, _relay, [journal, report]) = desync(flags);
        for (words, odd) in [("diff odd.phx good.phx".into(), "a"), (format!("diff {journal} odd.phx"), "b")] {
            let found = desk.run(&format!("{words} --json"));
            let (result, field) = (found.json(), &found.json()["fields"][0]);
            assert_eq!((found.code, &result["cause"]), (Some(1), &json!("state")), "{flags}: {found:#?}");
            assert!(
                Some(earliest) <= result["earliest"].as_u64() && result["earliest"].as_u64() <= Some(30),
                "{result}"
            );
            assert!(result["turn"].as_u64() >= Some(30), "{result}");
            assert_eq!(field["field"], "dots.score of #2v0 (row 1)", "{flags}: {result}");
            let (good, turn) = (if odd == "a" { "b" } else { "a" }, &result["compared"]);
            let dots = desk.run(&format!("dump {report} --turn {turn} --table dots --json")).json();
            assert_eq!(field[good], dots["parts"]["dots"][1]["score"].to_string(), "{flags}: {result}");
        }
        let log = desk.run(&format!("log {report}")).ok();
        for part in [" report seat ", "\"Odd\"", " finding field dots.score of #2v0", " finding likely cause: "] {
            assert!(log.contains(part), "{part:?} is not in {log}");
        }
        desk.run(&format!("replay {report}")).ok();
        desk.run(&format!("diff good.phx {journal}")).ok();
        if !flags.contains("halt") {
            let sought = desk.run("replay good.phx --to 350 --json").json();
            assert_eq!([&sought["from"], &sought["played"]], [300, 50]);
        }
    }
}

#[test]
fn diff_names_the_turn_and_fields_and_runs_each_file_with_its_own_packs() {
    let desk = Desk::new();
    desk.write("harsh.toml", "max_tax = 70\n");
    desk.run(&format!("run {SMALL_REALMS} --turns 20 --record a.phx")).ok();
    desk.run(&format!("run {SMALL_REALMS} --turns 20 --record b.phx --pack harsh.toml")).ok();
    desk.run("diff a.phx a.phx").ok();
    let found = desk.run("diff a.phx b.phx --json");
    let (result, field) = (found.json(), &found.json()["fields"][0]);
    assert_eq!((found.code, &result["turn"], &result["cause"]), (Some(1), &json!(0), &json!("state")));
    assert_eq!([&field["field"], &field["b"]], ["numbers.max_tax", "70"]);
    desk.run("diff a.phx b.phx --game minimal").fails_with("a.phx has realms");
}

#[test]
fn a_dump_of_the_scale_world_has_every_row_and_ends_quietly_when_its_reader_does() {
    let pops = if std::env::var_os("PHALANX_LONG").is_some() { 2_000_000 } else { 40_000 };
    let desk = Desk::new();
    desk.run(&format!("run realms --rule pops={pops} --rule locations=750 --rule countries=9 --turns 0 --save a.phx"))
        .ok();
    let dump = desk.run("dump a.phx --turn 0 --table pops").ok();
    assert!(dump.lines().zip(1..).all(|(line, slot)| line.starts_with(&format!("pops #{slot}v0 "))));
    assert_eq!(dump.lines().count(), pops);
    let countries = desk.run("dump a.phx --table countries --json").json();
    assert_eq!(countries["parts"]["countries"].as_array().map(Vec::len), Some(9));

    let mut head = desk.command("dump a.phx").start();
    assert!(head.line().starts_with("# realms, turn 0, print "));
    drop(head.0.stdout.take());
    let errors = std::io::read_to_string(head.0.stderr.take().unwrap()).unwrap();
    assert_eq!((errors.as_str(), head.0.wait().unwrap().code()), ("", Some(0)));
}

#[test]
fn a_save_whose_module_is_lost_moves_to_a_patched_module() {
    let (desk, mut old) = (Desk::new(), Engine::<farm::old::Farm>::new());
    let id = GameId::new(&old.describe().unwrap(), Digest::of(b"lost"));
    let mut game = OfflineMatch::start(old, Header::offline(id, Setup::new(1, 2).with_rule("wolves", 2))).unwrap();
    (0..12).for_each(|_| _ = game.play_turn().unwrap());
    desk.write("old.phx", game.save().unwrap());
    desk.write("new.wasm", new_farm());
    desk.write("out.phx", "the previous save");
    desk.run("run new.wasm --load old.phx --turns 1").fails_with("old.phx has farm 1");
    assert!(desk.run("dump old.phx --table wolves").ok().starts_with("wolves #1v0 teeth=42"));

    for allowed in ["", "--allow-drop=cows,barn.hay"] {
        let refused = desk.run(&format!("migrate old.phx --game new.wasm --save out.phx {allowed}"));
        refused.fails_with("the new save would drop wolves.teeth");
        assert!(refused.out.contains("dropped   wolves.teeth (2 values)"), "{refused:#?}");
        assert_eq!(desk.read("out.phx"), b"the previous save");
    }
    let done = desk.run("migrate old.phx --game new.wasm --save out.phx --allow-drop=wolves --json").json();
    assert_eq!(desk.run("migrate old.phx --allow-drop --game new.wasm --json").json()["print"], done["print"]);
    assert_eq!(desk.run("replay out.phx --json").json()["print"], done["print"]);
    let cows = desk.run("dump out.phx --table cows").ok();
    assert!(cows.contains("cows #3v0 mood=Asleep pos=(1, -1) milk=14 mother=none years=2 bell=none"), "{cows}");
    assert_eq!(desk.run("run new.wasm --load out.phx --turns 5 --json").json()["turn"], 17);
    desk.run("migrate old.phx --game minimal").fails_with(r#"old.phx is of the game "farm", not "minimal""#);
}

#[test]
fn a_replay_moves_to_other_packs_and_back() {
    let desk = Desk::new();
    desk.write("harsh.toml", "max_tax = 70\n");
    let before = desk.run(&format!("run {SMALL_REALMS} --turns 20 --record a.phx --json")).json();
    desk.run("migrate a.phx --pack harsh.toml --save b.phx").ok();
    assert!(desk.run("dump b.phx --table numbers").ok().contains("max_tax: 70,"));
    desk.run("run realms --load b.phx --turns 5 --pack harsh.toml").ok();
    assert_eq!(desk.run("migrate b.phx --no-packs --save b.phx --json").json()["print"], before["print"]);
}
