//! What packs change and what they cannot, and what the lobby offers.

use phalanx_core::*;
use realms::{Command, Realms};

const POPS: usize = 120;

fn setup() -> Setup {
    Setup::new(5, 1).with_rule("locations", 12).with_rule("countries", 3).with_rule("pops", POPS as i64)
}

fn with_pack(text: &str) -> Result<Engine<Realms>, String> {
    let (folder, mut engine) = (tempfile::tempdir().unwrap(), Engine::new());
    let path = folder.path().join("mod.toml");
    std::fs::write(&path, text).unwrap();
    phalanx_pack::load(&[path], &mut engine).map_err(|error| error.to_string())?;
    engine.start(&setup()).unwrap();
    Ok(engine)
}

fn after(engine: &mut Engine<Realms>, days: u32) -> &Realms {
    (0..days).for_each(|_| _ = engine.step().unwrap());
    engine.world().unwrap()
}

#[test]
fn the_example_changes_play() {
    let [mut modded, mut plain] = [include_str!("../packs/example.toml"), ""].map(|text| with_pack(text).unwrap());
    let savings = |world: &Realms| world.pops.wealth.iter().map(|&each| Fix64::from(each)).sum::<Fix64>();
    assert!(savings(after(&mut modded, 40)) < savings(after(&mut plain, 40)), "the winter should be harder");
    let tax = Command::SetTax { percent: 70 }.to_bytes();
    assert_eq!(modded.command(Seat(0), &tax), Ok(None));
    assert_eq!(plain.command(Seat(0), &tax), Ok(Some("the highest tax is 50%".into())));
}

#[test]
fn the_wildest_packs_play() {
    let all = |item: &str, count| format!("[{}]", vec![item; count].join(","));
    let boom = format!(
        "jobs = {}\nseasons = {}\ngrowth = 0.25\nmigration = 0.25\ntemptation = 1\nmerge_size = 100\nsplit_size = 200\n\
         development = 1\ndecay = 0.25\nsoldier_cost = 0\nmanpower = 1\nmax_armies = 255\ntruce_days = 0\nsiege_days = 1",
        all("{ posts = 1, wage = 4, needs = 2 }", 4),
        all("1.5", 12),
    );
    let bust = format!(
        "jobs = {}\ngrowth = 0.25\nspending = 1\nmax_tax = 0\nmax_armies = 0\nruin = 1\nharvest_swing = 0.5",
        all("{ posts = 0, wage = 0, needs = 4 }", 4),
    );
    assert!((POPS + 1..4 * POPS).contains(&after(&mut with_pack(&boom).unwrap(), 1_100).pops.len()));
    assert!((1..POPS).contains(&after(&mut with_pack(&bust).unwrap(), 1_100).pops.len()));
}

#[test]
fn values_that_could_break_the_rules_are_refused() {
    for (text, message) in [
        ("\nsplit_size = 1", "mod.toml:2: split_size: must be from 200 to 1000, not 1"),
        ("merge_size = 500", "mod.toml:1: merge_size: split_size must be at least twice merge_size"),
        ("decay = 0", "mod.toml:1: decay: development can be at most four times decay"),
        ("[jobs.0]\nneeds = 0.25", "mod.toml:2: jobs.0.needs: wage can be at most twice needs"),
    ] {
        let error = with_pack(text).err().unwrap();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn each_country_is_offered_to_one_seat() {
    assert_eq!(Engine::<Realms>::new().seat_options(&setup()), Ok(vec![SeatOption::exclusive("country", 0..=2)]));
}
