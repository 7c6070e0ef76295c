//! Long matches: the same on any number of threads, and alive at the end.

mod lockstep;

use phalanx_core::{Setup, limits::CHUNK_ROWS};

fn setup(seed: u64, locations: i64, countries: i64, pops: i64) -> Setup {
    Setup::new(seed, 2).with_rule("locations", locations).with_rule("countries", countries).with_rule("pops", pops)
}

#[test]
fn ten_years_of_several_chunks_are_the_same_on_1_8_and_16_threads() {
    let several = |_, census: &realms::Census| assert!(census.pops > 2 * CHUNK_ROWS as u64);
    lockstep::play(setup(1, 900, 40, 40_000), &[1, 8, 16], (10, 1), several).unwrap();
}

#[test]
fn a_review_of_several_chunks_is_the_same_on_1_and_8_threads() {
    use phalanx_core::{Engine, Simulation, Workers};
    let prints = [1, 8].map(|threads| {
        let mut engine = Engine::<realms::Realms>::with_workers(Workers::new(threads.try_into().unwrap()).unwrap());
        engine.start(&setup(2, 280, 4, 28 * 2 * CHUNK_ROWS as i64)).unwrap();
        let prints: Vec<_> = (1..=3).map(|turn| engine.step().and_then(|_| engine.print(turn)).unwrap()).collect();
        assert!(engine.world().unwrap().counters.migrations > 0);
        prints
    });
    assert_eq!(prints[0], prints[1]);
}

#[test]
fn a_small_world_is_alive_after_a_century() {
    for seed in 1..=2 {
        lockstep::play(setup(seed, 60, 6, 2000), &[1], (100, 10), |year, census| {
            if year % 20 == 0 {
                println!("seed {seed}, year {year}: {census}");
            }
        })
        .unwrap();
    }
}

#[test]
fn a_world_without_neighbours_is_found_to_have_no_wars() {
    let alone = Setup::new(1, 1).with_rule("locations", 1).with_rule("countries", 1).with_rule("pops", 1);
    let error = lockstep::play(alone, &[1], (2, 1), |_, _| {}).unwrap_err().to_string();
    assert!(error.contains("no war begins") && error.contains("nobody migrates"), "{error}");
}
