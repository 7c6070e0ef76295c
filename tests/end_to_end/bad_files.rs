//! Match files that are cut, damaged, newer or something else, and saves that fail.

use std::fs;

use crate::{files::Desk, support::*};

/// Each command that reads a match file, given the one called `x`.
const READERS: [&str; 6] =
    ["replay x", "log x", "dump x", "diff good.phx x", "migrate x --save out.phx", "run minimal --turns 1 --load x"];

fn recorded() -> (Desk, Vec<u8>, String) {
    let desk = Desk::new();
    let prints = desk.run("run minimal --turns 40 --prints --snapshot-every 16 --record good.phx").ok();
    let bytes = desk.read("good.phx");
    (desk, bytes, prints)
}

#[test]
fn a_cut_file_gives_every_whole_turn_with_a_warning() {
    let (desk, bytes, prints) = recorded();
    let mut turns = Vec::new();
    for cut in (1..bytes.len()).step_by(bytes.len() / 40) {
        desk.write("x", &bytes[..cut]);
        let replay = desk.run("replay x --prints");
        if replay.code == Some(0) {
            assert!(prints.starts_with(&replay.out), "cut at {cut}");
            turns.push(replay.out.lines().count());
        } else {
            replay.fails_with("x: it is cut off before the end of its header");
            assert!(turns.is_empty());
        }
    }
    assert!(turns.is_sorted() && turns.last() > Some(&37), "{turns:?}");

    // The last record is the print of turn 40, and takes 25 bytes.
    desk.write("x", &bytes[..bytes.len() - 30]);
    for words in READERS {
        let finished = desk.run(words);
        assert!(finished.err.contains("warning: x is cut off after turn 39"), "{finished:#?}");
        finished.ok();
    }
}

#[test]
fn each_kind_of_bad_file_gets_its_own_message_and_no_result() {
    let (desk, bytes, _) = recorded();
    let changed = |at: usize, byte: u8| [&bytes[..at], &[byte], &bytes[at + 1..]].concat();
    let middle = bytes.len() / 2;
    for (file, message) in [
        (changed(middle, !bytes[middle]), "is damaged: its "),
        (changed(30, !bytes[30]), "x: the record at byte 12 is damaged"),
        (changed(8, 2), "x is from a newer release: it has format version 2"),
        (Vec::new(), "x is no match file: it is empty"),
        (fs::read(faulty_module()).unwrap(), "it is a WebAssembly module"),
        (b"\x1f\x8b\x08\0".into(), "it is compressed with gzip"),
        (b"<!doctype html><title>404</title>".into(), "it is a web page"),
        ("max_tax = 70 # é\n".repeat(99).into(), "x is no match file: it is text"),
        (vec![0; 4096], "it is of a kind that is not known"),
    ] {
        desk.write("x", file);
        for words in READERS {
            let failed = desk.run(words);
            failed.fails_with(message);
            assert!(failed.out.is_empty() && !desk.path("out.phx").exists(), "{failed:#?}");
        }
    }
    desk.run("replay .").fails_with("is a folder");
    desk.run("replay missing.phx").fails_with("cannot read missing.phx");
}

#[test]
fn a_damaged_file_can_be_saved_up_to_the_damage() {
    let (desk, mut bytes, prints) = recorded();
    let at = bytes.len() - 30;
    bytes[at] ^= 1;
    desk.write("x", bytes);
    desk.run("replay x").fails_with("It is whole up to turn 39");
    desk.run("replay x --salvage --record saved.phx").ok();
    assert!(prints.ends_with(&desk.run("run minimal --load saved.phx --turns 1 --prints").ok()));
}

#[test]
fn another_module_is_refused_with_both_digests() {
    let (desk, ..) = recorded();
    for words in ["replay good.phx", "log good.phx", "dump good.phx", "diff good.phx good.phx"] {
        let failed = desk.run(&format!("{words} --game {}", faulty_module()));
        failed.fails_with("good.phx has minimal");
        assert!(failed.err.matches("module ").count() == 2 && failed.out.is_empty(), "{failed:#?}");
    }
    desk.run("dump good.phx --game good.phx").fails_with("it is no WebAssembly module");
}

/// The shell limits the size of files, so the write fails part of the way, or the system ends the process there.
#[cfg(unix)]
#[test]
fn a_save_that_fails_or_is_killed_half_way_leaves_the_previous_one_whole() {
    let desk = Desk::new();
    let world = "realms --rule pops=2000 --rule locations=60 --rule countries=6";
    desk.run(&format!("run {world} --turns 3 --record a.phx --save save.phx")).ok();
    let previous = desk.read("save.phx");
    let writers = ["run realms --load a.phx --turns 1 --save", "replay a.phx --to 1 --record", "migrate a.phx --save"];
    for (prelude, code) in [("trap '' XFSZ;", Some(2)), ("ulimit -c 0;", None)] {
        for words in writers {
            let script = format!("{prelude} ulimit -f 8; exec \"$0\" {words} save.phx");
            let mut shell = std::process::Command::new("sh");
            let failed = shell.args(["-c", &script, env!("CARGO_BIN_EXE_phalanx")]).current_dir(desk.path("")).output();
            assert_eq!(failed.as_ref().unwrap().status.code(), code, "{words}: {failed:?}");
            assert!(desk.read("save.phx") == previous, "{words}");
            assert!(code.is_none() || fs::read_dir(desk.path("")).unwrap().count() == 2, "{words} left a draft");
        }
    }
}
