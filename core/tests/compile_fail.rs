//! What differs between targets cannot enter a game, and the compiler's error says what to use.
//!
//! Only our own notes are looked for, so the tests hold whatever the compiler's wording.

use std::{collections::BTreeMap, fs, path::Path, process::Command};

/// Each place where a type can enter a game, with a type that is allowed there.
const PLACES: [(&str, &str); 8] = [
    ("ROW", "Fix32"),
    ("GRID", "u8"),
    ("VALUE", "BTreeMap<u8, u8>"),
    ("MAP", "Vec<u32>"),
    ("FIELD", "Id<Unit>"),
    ("COMMAND", "Order"),
    ("EVENT", "Fix64"),
    ("QUESTION", "String"),
];

const GAME: &str = "
#![allow(unused)]
use std::collections::*;
use phalanx_core::*;

#[derive(Row)] struct Unit { field: ROW }
#[derive(Portable)] enum Order { Go { field: FIELD } }
#[derive(World)] struct Field { units: Table<Unit>, grid: Grid<GRID>, value: Value<VALUE>, map: Map<u8, MAP>, PART }

impl Game for Field {
    const NAME: &str = \"field\";
    type Command = COMMAND;
    type Event = EVENT;
    fn start(_: &Setup) -> Result<Self, SetupError> { Err(\"no\".into()) }
    fn command(&mut self, _: Seat, _: Self::Command, _: &mut Turn<Self::Event>) -> Result<(), Refusal> { Ok(()) }
    fn step(&mut self, _: &mut Turn<Self::Event>) {}
    fn queries(queries: &mut Queries<Self>) { queries.add(\"ask\", |_, _, _: QUESTION| true); }
}

fn main() {}
";

/// Each forbidden type, with the advice for it where data may vary in size, and in a row or grid.
const FORBIDDEN: [(&str, &str, &str, &str); 6] = [
    ("float", "f32", "for a float use `Fix32` or `Fix64`", "for a float use `Fix32` or `Fix64`"),
    ("nested", "Option<[f64; 2]>", "for a float use `Fix32` or `Fix64`", "for a float use `Fix32` or `Fix64`"),
    ("usize", "usize", "for `usize` or `isize` use `u32`", "for `usize` or `isize` use `u32`"),
    ("hash_map", "HashMap<u8, u8>", "use `BTreeMap`", "keep text, lists and maps in a `Value`"),
    ("heap", "BinaryHeap<u8>", "or a sorted `Vec`", "keep text, lists and maps in a `Value`"),
    ("pointer", "*const u8", "for a pointer use an `Id`", "for a pointer use an `Id`"),
];

fn source(place: &str, ty: &str) -> String {
    let places = PLACES.into_iter().chain([("PART", "")]);
    places.fold(GAME.into(), |source, (name, allowed)| source.replace(name, if name == place { ty } else { allowed }))
}

/// Checks each source as a program of one scratch crate. Returns each one's errors, or none if it compiled.
fn check<'a>(sources: impl Iterator<Item = (&'a str, &'a str)>) -> BTreeMap<String, Option<String>> {
    let (core, scratch) = (env!("CARGO_MANIFEST_DIR"), Path::new(env!("CARGO_TARGET_TMPDIR")).join("compile-fail"));
    let programs = scratch.join("src/bin");
    _ = fs::remove_dir_all(&programs);
    fs::create_dir_all(&programs).unwrap();
    sources.for_each(|(name, source)| fs::write(programs.join(format!("{name}.rs")), source).unwrap());
    let package = "[workspace]\n[package]\nname = \"scratch\"\nedition = \"2024\"";
    let manifest = format!("{package}\n[dependencies]\nphalanx-core = {{ path = {} }}\n", serde_json::json!(core));
    fs::write(scratch.join("Cargo.toml"), manifest).unwrap();
    // The workspace's versions are the ones that are already downloaded.
    fs::copy(Path::new(core).join("../Cargo.lock"), scratch.join("Cargo.lock")).unwrap();

    let arguments = ["check", "--bins", "--offline", "--keep-going", "--message-format=json", "--target-dir=target"];
    let output = Command::new(env!("CARGO")).args(arguments).current_dir(&scratch).output().unwrap();
    let mut verdicts = BTreeMap::<_, Option<String>>::new();
    for line in String::from_utf8(output.stdout).unwrap().lines() {
        let line: serde_json::Value = line.parse().unwrap();
        let name = line["target"]["name"].as_str().unwrap_or_default().to_owned();
        if line["reason"] == "compiler-artifact" {
            verdicts.insert(name, None);
        } else if line["message"]["level"] == "error" {
            *verdicts.entry(name).or_default().get_or_insert_default() += line["message"]["rendered"].as_str().unwrap();
        }
    }
    assert!(verdicts.contains_key("control"), "cargo failed: {}", String::from_utf8_lossy(&output.stderr));
    verdicts
}

#[test]
fn compile_fail_cases_say_what_to_use() {
    let mut cases = vec![("untracked".to_owned(), source("PART", "score: u32"), "wrap it in `Value`")];
    for (place, _) in PLACES {
        for (name, ty, anywhere, in_row) in FORBIDDEN {
            let advice = if matches!(place, "ROW" | "GRID") { in_row } else { anywhere };
            cases.push((format!("{name}_in_{}", place.to_lowercase()), source(place, ty), advice));
        }
    }
    let control = source("", "");
    let verdicts = check(cases.iter().map(|(name, source, _)| (&**name, &**source)).chain([("control", &*control)]));
    assert_eq!(verdicts["control"], None);
    let wrong = cases.iter().filter_map(|(name, _, advice)| match &verdicts[name] {
        Some(errors) if errors.contains(advice) => None,
        Some(errors) => Some(format!("{name} does not say {advice:?}:\n{errors}\n")),
        None => Some(format!("{name} compiles\n")),
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}
