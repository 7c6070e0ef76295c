//! The core, through its public interface. These tests also run emulated and unoptimised, so they stay small.

mod abi;
mod calendar;
mod checkpoints;
mod compare;
mod dice;
mod game;
mod json;
mod lab;
mod model;
mod numbers;
mod open_turn;
mod packs;
mod passes;
mod portable;
mod snapshots;
mod space;
mod stored;

use proptest::{
    strategy::Strategy,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};

/// Runs `test` on the same `cases` values every time, and shrinks one that fails.
#[track_caller]
fn for_all<S: Strategy>(cases: u32, values: S, test: impl Fn(S::Value)) {
    let config = Config { cases, failure_persistence: None, max_shrink_iters: 200, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let result = runner.run(&values, |value| {
        test(value);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}

/// Asserts that a call failed, with a message that holds `text`.
#[track_caller]
fn fails_with<T, E: std::fmt::Display>(result: Result<T, E>, text: &str) {
    let message = result.err().expect("the call should have failed").to_string();
    assert!(message.contains(text), "{message:?} lacks {text:?}");
}
