//! What packs change, and what they cannot.

use phalanx_core::*;
use skirmish::*;

use crate::{Match, deaths};

fn with_pack(text: &str) -> Result<Match, String> {
    let (folder, mut engine) = (tempfile::tempdir().unwrap(), Engine::new());
    let path = folder.path().join("mod.toml");
    std::fs::write(&path, text).unwrap();
    phalanx_pack::load(&[path], &mut engine).map_err(|error| error.to_string())?;
    Ok(Match::start(engine, &Setup::new(1, 2).with_rule("units", 20)))
}

#[test]
fn the_example_changes_numbers_and_adds_a_wave() {
    let (mut modded, mut plain) = (with_pack(include_str!("../../packs/example.toml")).unwrap(), Match::new(1, 2, 20));
    let archer =
        Stats { cost: 75, range: Fix32::lit("8.25"), damage: (5, 11), ..plain.world().balance.kinds[1].clone() };
    assert_eq!(*modded.world().balance.of(Kind::Archer), archer);
    assert_eq!((modded.play(199), plain.play(200)), (vec![], vec![]));
    assert_eq!(modded.play(1), [0, 0, 1, 1].map(|seat| Event::Trained { owner: Seat(seat), kind: Kind::Rider }));
    assert_eq!([&modded, &plain].map(|game| (game.army(0).len(), game.world().bases.gold[0])), [(16, 800), (10, 400)]);
}

#[test]
fn the_wildest_pack_plays_within_the_army_limit() {
    let kind = "{ cost = 0, training = 0, hp = 1, speed = 1, range = 32, damage = [1000, 1000], reload = 0 }";
    let mut game = with_pack(&format!(
        "gold = 4294967295\nincome = 4294967295\nsight = 32\nbonus_percent = 1000\nqueue_limit = 100\n\
         base_hp = 1000000\nsoldier = {kind}\narcher = {kind}\nrider = {kind}\n\
         waves.flood = {{ turn = 1, kind = 'Archer', squads = 40 }}"
    ))
    .unwrap()
    .with_ai(0..2);
    game.play(1);
    assert_eq!(game.army(0).len() as u32, game.world().balance.army_limit);
    assert!(deaths(&game.play(120)) > 0);
}

#[test]
fn values_that_could_break_the_rules_are_refused() {
    for (text, message) in [
        ("[rider]\nspeed = 1.5", "mod.toml:2: rider.speed: must be from 0 to 1, not 1.5"),
        ("base_hp = 2_000_000_000", "mod.toml:1: base_hp: must be from 1 to 1000000"),
        ("archer.damage = [9, 4]", "mod.toml:1: archer.damage.0: the least damage comes first"),
        ("[waves.late]\nturn = 9", "mod.toml:1: waves.late: this is new, so it needs all its keys"),
    ] {
        let error = with_pack(text).err().unwrap();
        assert!(error.contains(message), "{error}");
    }
}
