//! What each fuzz target does with an input, and the seeds that it starts from. `docs/fuzzing.md` is the guide.
//!
//! This is a member of the workspace, so that the ordinary tests build every target and run it on its seeds.

pub mod description;
pub mod match_file;
pub mod pack;
mod reshape;
pub mod snapshot;
mod specimen;
pub mod wire;

use std::{fs, path::Path};

/// What stands between the fields of an input. With lengths instead, most insertions would spoil all that follows.
const SEPARATOR: &[u8] = b"\xf1\xe1\xd5";

/// One parser's fuzz target.
pub struct Target {
    /// The name of its program and its corpus.
    pub name: &'static str,
    /// Takes any input without a panic, and says whether it passed every check on the way.
    pub run: fn(&[u8]) -> bool,
    /// Makes inputs that pass every check, from real values.
    seeds: fn() -> Vec<Vec<u8>>,
}

impl Target {
    /// The seeds. It panics if one is turned away, since the fuzzer would get no further from there.
    pub fn checked_seeds(&self) -> Vec<Vec<u8>> {
        let seeds = (self.seeds)();
        let refused = Vec::from_iter((0..seeds.len()).filter(|&index| !(self.run)(&seeds[index])));
        assert!(refused.is_empty(), "{} turns away its seeds {refused:?}", self.name);
        seeds
    }

    /// Writes the seeds to `corpus/NAME` in a folder.
    pub fn sow(&self, folder: &str) {
        let corpus = Path::new(folder).join("corpus").join(self.name);
        fs::create_dir_all(&corpus).expect("the corpus can be made");
        for (index, seed) in self.checked_seeds().iter().enumerate() {
            fs::write(corpus.join(format!("seed-{index}")), seed).expect("the corpus can be written");
        }
    }
}

/// The fields of an input. There is at least one.
fn split(mut input: &[u8]) -> Vec<&[u8]> {
    let mut fields = Vec::new();
    while let Some(end) = input.windows(SEPARATOR.len()).position(|window| window == SEPARATOR) {
        fields.push(&input[..end]);
        input = &input[end + SEPARATOR.len()..];
    }
    fields.push(input);
    fields
}

fn join(fields: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    Vec::from_iter(fields).join(SEPARATOR)
}

/// A result's value. An error is put into words, as a host would, since that can go wrong too.
fn shown<T>(result: Result<T, impl ToString>) -> Option<T> {
    result.map_err(|error| std::hint::black_box(error.to_string())).ok()
}
