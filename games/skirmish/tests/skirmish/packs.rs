//! What packs change, and what they cannot.

use crate::*;

#[test]
fn the_example_changes_numbers_and_adds_a_wave() {
    let mut modded = Match::with_pack(20, include_str!("../../packs/example.toml")).unwrap();
    let mut plain = Match::new(1, 2, 20);
    let mut archer = *plain.ask::<Balance>("balance", 0, ()).unit(Kind::Archer);
    (archer.cost.gold, archer.weapon.range, archer.weapon.damage) = (60, Fix32::lit("8.25"), (8, 12));
    assert_eq!(*modded.ask::<Balance>("balance", 0, ()).unit(Kind::Archer), archer);
    modded.play(199);
    assert_eq!(modded.army(0).len(), 10);
    modded.play(1);
    plain.play(200);
    let purse = |game: &Match| game.player(1).gold - game.player(1).gold_gathered;
    assert_eq!([&modded, &plain].map(|game| (game.army(1).len(), purse(game))), [(12, 420), (10, 160)]);
}

#[test]
fn a_migrated_save_takes_new_numbers_but_keeps_the_sizes_of_its_buildings() {
    let mut old = Match::new(1, 2, 20).with_ai(0..2);
    old.play(600);
    let mut engine = engine_with_pack("archer.hp = 77\nbarracks.size = 5").unwrap();
    engine.migrate(&old.engine.save(old.turn).unwrap(), &Handover::default()).unwrap();
    let mut new = Match { engine, turn: old.turn };
    assert!(new.find(0, Structure::Barracks).is_some());
    assert_eq!(new.world().balance.unit(Kind::Archer).hp, 77);
    new.play(100);
    new.assert_sound();
}

#[test]
fn the_wildest_packs_play() {
    let most = u32::MAX;
    let weapon = "{ range = 32, damage = [1000, 1000], reload = 0, blast = 4 }";
    let strong = format!(
        "gold = {most}\nwood = {most}\nincome = {most}\ntree = {most}\nsight = 32\nbonus_percent = 1000\nworkers = 50\n\
         load = 255\nstroke = 255\nstroke_turns = 0\nwaves.flood = {{ turn = 1, kind = 'Archer', count = 40 }}\n\
         hall = {{ hp = 1000000, housing = 1000, weapon = {weapon} }}\nhouse = {{ work = 1, hp = 1, size = 5 }}\n\
         barracks = {{ work = {most}, hp = 1000000, cost = {{ gold = {most}, wood = {most} }} }}\n\
         archer = {{ training = 0, hp = 1, speed = 1, siege_percent = 1000, weapon = {weapon} }}\nworker.speed = 1"
    );
    let feeble = "workers = 0\nmax_housing = 0\nsight = 0\nhall.hp = 1\nsoldier.speed = 0\narcher.weapon.range = 0";
    let lost = [&strong[..], feeble].map(|pack| {
        let mut game = Match::with_pack(20, pack).unwrap().with_ai(0..2);
        for _ in 0..40 {
            game.play(10);
            game.assert_sound();
        }
        game.player(0).units_lost + game.player(1).units_lost
    });
    assert!(lost[0] > 10 * lost[1], "{lost:?}");
}

#[test]
fn values_that_could_break_the_rules_are_refused() {
    for (text, message) in [
        ("[rider]\nspeed = 1.5", "mod.toml:2: rider.speed: must be from 0 to 1, not 1.5"),
        ("hall.hp = 2_000_000_000", "mod.toml:1: hall.hp: must be from 1 to 1000000"),
        ("hall.size = 4", "mod.toml:1: hall.size: must be from 3 to 3"),
        ("house.work = 0", "mod.toml:1: house.work: must be from 1 to"),
        ("archer.weapon.damage = [9, 4]", "mod.toml:1: archer.weapon.damage.0: the least damage comes first"),
        ("[waves.late]\nturn = 9", "mod.toml:1: waves.late: this is new, so it needs all its keys"),
    ] {
        let error = Match::with_pack(20, text).err().unwrap();
        assert!(error.contains(message), "{error}");
    }
}
