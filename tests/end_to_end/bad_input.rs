//! Each kind of bad input gets one clear message, and exit status 2.

use std::{fs, net::TcpListener};

use faulty::fault;

use crate::support::*;

fn run_module(bytes: &[u8]) -> Finished {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    phalanx("run --seed 1 --turns 1 --time-limit 0.2").arg(file.path()).finish()
}

fn run_text(text: &str) -> Finished {
    run_module(&wat::parse_str(text).unwrap())
}

#[test]
fn files_that_are_no_game() {
    run_module(b"hello").fails_with("no WebAssembly module");
    run_module(b"").fails_with("no WebAssembly module");
    run_module(&fs::read(faulty_module()).unwrap()[..1000]).fails_with("the module is not valid");
    run_text("(module)").fails_with("does not export `phalanx_abi_version`");
    phalanx("run chess --turns 1").finish().fails_with("one of minimal, realms, skirmish");
    phalanx("run docs --turns 1").finish().fails_with("docs is no game's crate");
    phalanx("verify README.md").finish().fails_with("no WebAssembly module and no match file");
}

#[test]
fn modules_with_imports_or_another_abi() {
    run_text(r#"(module (import "env" "now" (func)))"#).fails_with(r#"imports "now" from "env""#);
    run_text(r#"(module (func (export "phalanx_abi_version") (result i32) i32.const 9))"#)
        .fails_with("ABI version 9, and this host runs version 1");
    run_text("(module (func $spin (loop br 0)) (start $spin))").fails_with("does it loop for ever?");
}

#[test]
fn modules_that_lie_about_their_output() {
    let module = |address: i32| {
        format!(
            r#"(module (memory (export "memory") 1)
            (func (export "phalanx_abi_version") (result i32) i32.const 1)
            (func (export "phalanx_input") (param i32) (result i32) i32.const 0)
            (func (export "phalanx_call") (param i32) (result i32) i32.const 0)
            (func (export "phalanx_output") (result i32) i32.const {address})
            (func (export "phalanx_output_len") (result i32) i32.const 3))"#
        )
    };
    run_text(&module(0)).fails_with("the module's answer to Describe is malformed");
    run_text(&module(-2)).fails_with("out of bounds");
}

#[test]
fn games_that_panic_loop_or_recurse() {
    for (fault, limit, cause) in [
        (fault::PANIC, "100", "turn 5: the game panicked: the planted panic (at tests/games/faulty/src/lib.rs:"),
        (fault::LOOP, "1", "turn 5: the game ran for more than 1s in one call"),
        (fault::RECURSE, "100", "turn 5: the game trapped, as when it runs out of stack"),
    ] {
        let flags = format!("run --turns 9 --prints --time-limit {limit} --rule turn=5 --rule fault={fault}");
        let finished = phalanx(&flags).arg(faulty_module()).finish();
        finished.fails_with(cause);
        assert_eq!(finished.out.lines().count(), 4);
    }
}

#[test]
fn a_linked_games_panic_is_a_fault() {
    use phalanx_core::{Fault, Setup, Simulation};
    let mut game = phalanx_host_native::Linked::<faulty::Faulty>::new();
    game.start(&Setup::new(1, 1).with_rule("fault", fault::PANIC).with_rule("turn", 1)).unwrap();
    assert_eq!(game.step(), Err(Fault::Panic("the planted panic".into())));
    assert_eq!(game.print(0), Err(Fault::Panic("the planted panic".into())));
    assert!(game.world().is_none());
}

#[test]
fn a_taken_port_and_a_data_folder_that_is_a_file() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, dir) = (taken.local_addr().unwrap(), tempfile::tempdir().unwrap());
    phalanx(&format!("serve --listen {address} --data")).arg(dir.path()).finish().fails_with("Address already in use");
    phalanx(&format!("demo --listen {address}")).finish().fails_with(&format!("cannot listen on {address}"));
    phalanx("serve --listen 127.0.0.1:0 --data README.md").finish().fails_with("cannot keep matches in README.md");
    fs::write(dir.path().join("junk.wasm"), "junk").unwrap();
    let mut serve = phalanx("serve --listen 127.0.0.1:0 --data");
    serve.arg(dir.path()).arg("--games").arg(dir.path()).finish().fails_with("junk.wasm: it is no WebAssembly module");
}

#[test]
fn a_relay_that_is_not_there() {
    let bot = |relay: &str| phalanx(&format!("bot {relay} --game minimal --room a"));
    // Bound and never listening, so that nothing else can be on this port.
    let reserved = tokio::net::TcpSocket::new_v4().unwrap();
    reserved.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = format!("ws://{}", reserved.local_addr().unwrap());
    bot(&address).finish().fails_with(&format!("cannot reach a relay at {address}: Connection refused"));
    bot("http://127.0.0.1:1").finish().fails_with("expected a relay's address");

    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    let process = bot(&format!("ws://{}", other.local_addr().unwrap())).start();
    let (mut stream, _) = other.accept().unwrap();
    std::io::Write::write_all(&mut stream, b"HTTP/1.1 404 Not Found\r\n\r\n").unwrap();
    process.finish().fails_with("it is no relay");
}

#[test]
fn flags_that_make_no_sense() {
    for (words, cause) in [
        ("run skirmish --turns 1 --rule unit=5", "skirmish has no rule \"unit\"; the rules are:\n  units: "),
        ("run skirmish --turns 1 --rule units=-1", "units cannot be -1; the rules are:\n  units: "),
        ("run realms --turns 1 --rule pops=many", "\n  pops: "),
        ("run minimal --turns 1 --rule a=1", "it has no rules"),
        ("run skirmish --turns 1 --seats 9", "1 to 8 seats, not 9"),
        ("run minimal --turns 1 --threads 0", "from 1 to"),
        ("run minimal --turns 1 --save no/such/folder", "cannot write no/such/folder"),
        ("run minimal --turns 1 --load README.md", "README.md is no match file: it is text"),
        ("bot ws://127.0.0.1:1 --game minimal --room a --rate=-3", "the rate must be 0, or from"),
        ("bot ws://127.0.0.1:1 --game minimal --room a --rate 0 --patience 2", "limited patience needs a clock"),
        ("verify minimal --targets safari", "the targets are x86_64-debug, "),
    ] {
        phalanx(words).finish().fails_with(cause);
    }
    phalanx("run --turns 1 --engine native").arg(faulty_module()).finish().fails_with("is not built in");
    assert!(phalanx("run chess --turns 1 --json").finish().json()["error"].as_str().unwrap().contains("chess"));
}
