//! The scale world. With `PHALANX_LONG` set it has its full size; else it is smaller, and still spans several chunks.

use crate::{proxy::Proxy, support::*};

const YEAR: u32 = 365;

fn world() -> &'static str {
    let small = "realms --seed 9 --rule pops=50000 --rule locations=750 --rule countries=15";
    if std::env::var_os("PHALANX_LONG").is_some() { "realms --seed 9" } else { small }
}

#[test]
fn ten_years_are_the_same_on_any_threads_and_across_a_save() {
    let dir = tempfile::tempdir().unwrap();
    let run = |words: String| phalanx(&format!("run {} --prints {words}", world())).current_dir(&dir).finish().ok();
    let (five, ten) = (5 * YEAR + 1, 10 * YEAR + 2);
    let whole = run(format!("--turns {ten} --threads 1"));
    assert_eq!(whole.lines().count(), ten as usize);
    let first = run(format!("--turns {five} --threads 8 --save half.phx"));
    let second = run(format!("--turns {} --threads 16 --load half.phx", ten - five));
    assert_eq!(whole.lines().zip(first.lines().chain(second.lines())).find(|(a, b)| a != b), None);
    assert_eq!(whole.len(), first.len() + second.len());
}

#[test]
fn one_year_is_the_same_on_both_processors_under_wasmtime_and_in_chromium() {
    let targets = "x86_64-release,aarch64,wasmtime,chromium";
    let table = phalanx(&format!("verify {} --turns {} --targets {targets}", world(), YEAR + 1)).finish().ok();
    assert!(table.contains("4 agree, 0 differ, 0 failed, 0 not run"), "{table}");
}

#[test]
fn four_processes_play_a_century_with_one_delayed() {
    let years = if std::env::var_os("PHALANX_LONG").is_some() { 100 } else { 2 };
    let (relay, turns) = (Relay::start(), years * 1461 / 4);
    let slow = Proxy::to(&relay.address);
    slow.delay(std::time::Duration::from_millis(1));
    let flags = format!(
        "--game realms --room a --seats 4 --rate 0 --turns {turns} --prints --rule pops=2000 --rule locations=60 --rule countries=6"
    );
    let bots = [(relay.url(), "native"), (relay.url(), "wasmtime"), (relay.url(), "native"), (slow.url(), "native")];
    let [a, b, c, d] =
        finish_all(bots.map(|(url, engine)| phalanx(&format!("bot {url} {flags} --engine {engine}")).start()))
            .map(Finished::ok);
    assert!(a == b && b == c && c == d && a.lines().count() == turns);

    // A print is journalled once all four have reported it, so none was ever further ahead than this.
    use phalanx_netcode::{
        Entry,
        file::{Reader, Record},
    };
    let journal = std::fs::read(&relay.journals()[0]).unwrap();
    let (mut sealed, mut agreed, mut lead) = (0, 0, 0);
    for record in Reader::open(&journal).unwrap() {
        match record.unwrap() {
            Record::Entry(Entry::Turn(_)) => sealed += 1,
            Record::Print(turn, _) => agreed = turn,
            _ => {}
        }
        lead = lead.max(sealed - agreed);
    }
    assert_eq!((sealed, agreed, lead), (turns as u64, turns as u64, 2));
}
