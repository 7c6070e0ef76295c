//! What the builder promises of a module.

use std::fs;

use crate::support::*;

fn holds(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

#[test]
fn modules_use_simd_and_name_no_local_path() {
    use wasmparser::{Validator, WasmFeatures};
    let relay = Relay::start();
    for module in ["minimal", "realms", "skirmish"].map(|game| relay.module(game)) {
        let validate = |features| Validator::new_with_features(features).validate_all(&module).map(drop);
        validate(WasmFeatures::WASM2).unwrap();
        assert!(validate(WasmFeatures::WASM2 - WasmFeatures::SIMD).unwrap_err().message().contains("SIMD"));
        let paths = [root().join("core/src"), root().join("games"), std::env::home_dir().unwrap().join(".cargo")];
        assert!(paths.iter().all(|path| !holds(&module, path.to_str().unwrap().as_bytes())));
    }
}

#[test]
fn the_built_in_module_is_the_one_that_the_builder_makes_whatever_the_flags() {
    let mut verify = phalanx("verify ./games/minimal --targets wasmtime --turns 1 --json");
    let built =
        verify.env("RUSTFLAGS", "-Copt-level=1").env("CARGO_PROFILE_RELEASE_OVERFLOW_CHECKS", "true").finish().json();
    assert_eq!(built["module"], phalanx_netcode::Digest::of(&Relay::start().module("minimal")).to_string());
}

#[test]
fn the_readme_shows_the_minimal_game_as_it_is() {
    let source = fs::read_to_string(root().join("games/minimal/src/lib.rs")).unwrap();
    assert!(source.lines().count() < 100);
    assert!(fs::read_to_string(root().join("README.md")).unwrap().contains(&source));
}
