//! Every target on its seeds, so that none can fall behind the formats unnoticed.

use phalanx_fuzz_harness::*;

fn check(target: &Target) {
    let seeds = target.checked_seeds();
    assert!(seeds.len() >= 5);
    assert!(seeds.iter().any(|seed| !(target.run)(&seed[..seed.len() / 4])), "nothing is ever turned away");
}

#[test]
fn description() {
    check(&description::TARGET);
}

#[test]
fn match_file() {
    check(&match_file::TARGET);
}

#[test]
fn pack() {
    check(&pack::TARGET);
}

#[test]
fn snapshot() {
    check(&snapshot::TARGET);
}

#[test]
fn wire() {
    check(&wire::TARGET);
}
