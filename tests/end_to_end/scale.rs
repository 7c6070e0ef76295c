//! The scale world. With `PHALANX_LONG` set it has its full size; else it is smaller, and still spans several chunks.

use crate::support::*;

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
