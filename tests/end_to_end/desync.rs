//! Desyncs in live matches: found, repaired and reported.

use std::fs;

use phalanx_core::Seat;
use phalanx_netcode::{
    DesyncRule, Entry, Event, Opening, Remedy, Report, Ruling,
    file::{Record, Timeline},
};

use crate::{proxy::Proxy, support::*};

/// The relay's only report, by way of its routes.
fn report(relay: &Relay) -> (Report, Vec<u8>) {
    let names = relay.get_json("/reports.json");
    let [name] = &names.as_array().unwrap()[..] else { panic!("{names}") };
    let name = name.as_str().unwrap();
    let (status, bytes) = relay.get(&format!("/reports/{name}.phx"));
    let kept = relay.report();
    assert!(kept.ends_with(format!("reports/{name}.phx")), "{kept:?}");
    assert_eq!((status, &bytes), (200, &fs::read(kept).unwrap()));
    let file = Timeline::read(&bytes[..]).unwrap();
    let Some((_, Record::Report(report))) = file.notes().last() else { panic!("{:?}", file.notes()) };
    ((**report).clone(), bytes.clone())
}

#[test]
fn one_field_among_two_million_rows_is_named_and_repaired_with_a_few_bytes() {
    let relay = Relay::start();
    let proxy = Proxy::to(&relay.address);
    let flags = "--game realms --room a --seats 3 --rate 5 --timeout 120 --turns 30 --prints --rule pops=2000000";
    let bot = |more: &str| phalanx(&format!("bot {} {flags} {more}", proxy.url())).start();
    let [odd, a, b] = finish_all([bot("--name odd --corrupt 7:pops.mood:1234567"), bot(""), bot("--engine wasmtime")]);
    assert!(odd.err.contains("diverged on turn 7, in pops.mood of #1234568v0 (row 1234567)"), "{odd:#?}");
    let [odd, a, b] = [odd, a, b].map(Finished::ok);

    let (report, _) = report(&relay);
    let (findings, field) = (&report.findings, &report.findings.fields[0]);
    assert_eq!((findings.turns, findings.fields.len(), &*report.odd.name), ((7, 7), 1, "odd"));
    assert_eq!((&*field.part, &*field.column, field.entity), ("pops", "mood", Some(1_234_568)));
    assert_eq!((report.remedy, report.desync.ruling), (Remedy::Patched, Ruling::Majority));
    // This is every byte of all three clients in the whole match. One per cent of the world is over 500 KB.
    assert!(
        proxy.passed() < 256_000 && findings.walk_bytes + findings.patch_bytes < proxy.passed() as u64,
        "{}",
        proxy.passed()
    );
    println!(
        "{} bytes in all; {} to find it, {} to repair it",
        proxy.passed(),
        findings.walk_bytes,
        findings.patch_bytes
    );

    assert!(a == b && a.lines().count() == 30);
    assert!(odd.lines().take(6).eq(a.lines().take(6)) && odd.lines().last() == a.lines().last());
    assert_ne!(odd.lines().nth(6), a.lines().nth(6));
    let journal = Timeline::read(fs::read(&relay.journals()[0]).unwrap()).unwrap();
    let mut entries = (1..=30).flat_map(|turn| journal.entries(turn));
    assert!(!entries.any(|entry| matches!(entry, Entry::Away(..) | Entry::Pause(_) | Entry::Seat(_))));
}

#[test]
fn of_two_clients_the_corrupt_host_is_found_by_a_replay_and_repaired() {
    let relay = Relay::start();
    let flags = "--game minimal --room a --seats 2 --rate 100 --turns 400 --json --engine wasmtime";
    let host = relay.bot(&format!("{flags} --corrupt 30:dots.score:1")).start();
    eventually("the room is open", || (relay.get("/rooms/a").0 == 200).then_some(()));
    let [host, other] = finish_all([host, relay.bot(&format!("{flags} --predict 8")).start()]);
    assert_eq!((host.code, other.code), (Some(0), Some(0)), "{host:#?} {other:#?}");
    let (report, bytes) = report(&relay);
    let (host, other) = (host.json(), other.json());
    assert_eq!((&host["seat"], &host["repairs"], &other["repairs"]), (&0.into(), &1.into(), &0.into()));
    assert_eq!((&host["print"], &host["reports"][0]), (&other["print"], &report.name().into()));
    assert_eq!(
        (report.desync.ruling, &report.desync.odd[..], report.findings.turns),
        (Ruling::Replay, &[Seat(0)][..], (30, 30))
    );
    assert!(report.findings.fields[0].to_string().starts_with("dots.score of #2v0 (row 1)"));
    assert!(report.odd.platform.module && report.odd.platform.name.starts_with("wasmtime on "));

    // The report runs the turn again with nothing else named.
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    assert!(phalanx("verify --targets wasmtime").arg(file.path()).finish().ok().contains("1 agree"));
    for name in [format!("{}-30-0", report.id), "..%2Fsecrets%2F1".into()] {
        assert_eq!(relay.get(&format!("/reports/{name}.phx")).0, 404);
    }
}

#[test]
fn a_pointer_width_fault_halts_a_mixed_room_that_chose_to() {
    let games = tempfile::tempdir().unwrap();
    fs::copy(faulty_module(), games.path().join("any name.wasm")).unwrap();
    let relay = Relay::with(|serve| serve.arg("--games").arg(games.path()));
    let mut linked = relay.connect::<faulty::Faulty>("a", &relay.module("faulty"), |config| {
        config.opening = unclocked(3);
        if let Opening::Lobby(_, settings) = &mut config.opening {
            settings.on_desync = DesyncRule::Halt;
        }
    });
    until(&mut linked, |event| matches!(event, Event::Lobby { .. }).then_some(()));
    let bots = [(); 2].map(|()| relay.bot("--room a --turns 100 --json --game").arg(faulty_module()).start());

    let report = until(&mut linked, |event| if let Event::Report(report) = event { Some(report) } else { None });
    assert_eq!((report.desync.turn, &report.desync.odd[..], report.remedy), (37, &[Seat(0)][..], Remedy::Halted));
    assert_eq!((&*report.findings.fields[0].part, report.odd.repeats), ("total", Some(true)));
    assert!(report.likely_cause().contains("usize"));
    for bot in finish_all(bots) {
        assert_eq!((bot.code, &bot.json()["desync"]), (Some(1), &37.into()));
        assert!(bot.err.contains("desync on turn 37: seat 0 has ") && bot.err.contains(&report.name()), "{bot:#?}");
    }
    // The relay kept the module, so the journal replays with nothing else named.
    assert!(phalanx("verify --targets wasmtime").arg(&relay.journals()[0]).finish().ok().contains("1 agree"));
}

#[test]
fn a_field_that_cannot_be_corrupted_is_refused_before_joining() {
    let bot = |spot: &str| phalanx(&format!("bot ws://127.0.0.1:1 --game minimal --room a --corrupt {spot}")).finish();
    bot("5:dot.pos:0").fails_with("it has dots, coin");
    bot("5:dots.id:0").fails_with("dots has no such column; it has pos");
    bot("5:coin:1").fails_with("has no rows");
    bot("dots").fails_with("TURN:TABLE.COLUMN:ROW");
}
