//! Carrying the old farm's saves over to the new farm.

use farm::{
    new::{self, Bales, Barn, Cow, Mood},
    old::{self, Order},
};
use phalanx_core::*;
use phalanx_inspect::{
    Error, OfflineMatch,
    files::{Change, Migrated, OldSave, migrate},
};
use phalanx_netcode::file::Timeline;

use crate::support::*;

fn carry_to<G: Game>(author: &Author, with_module: bool, rules: &[(&str, i64)]) -> Result<Migrated, Error> {
    let mut old = author.open();
    let world = &old.world(old.file().last())?;
    let old = OldSave { file: old.file(), world, game: with_module.then(|| old.game()) };
    let rules = rules.iter().map(|&(name, value)| (name.into(), value)).collect();
    migrate(old, &mut Engine::<G>::new(), &id_of::<G>(), &rules)
}

fn carry(author: &Author) -> Migrated {
    carry_to::<new::Farm>(author, true, &[]).unwrap()
}

/// The new game with a save loaded, and any commands after it played.
fn load(save: &[u8]) -> Engine<new::Farm> {
    let (file, mut engine) = (Timeline::read(save).unwrap(), Engine::new());
    file.playhead(&id_of::<new::Farm>()).unwrap().seek(&file, &mut engine, file.last()).unwrap();
    file.open_entries().iter().for_each(|entry| _ = entry.play(&mut engine, |_, why| panic!("{why}")).unwrap());
    engine
}

fn dropped(migrated: &Migrated) -> Vec<String> {
    migrated.changes.iter().filter(|change| change.drops()).map(Change::to_string).collect()
}

#[test]
fn all_that_keeps_its_name_is_carried_over_and_the_hook_does_the_rest() {
    let mut author = Author::<old::Farm>::with(Setup::new(7, 2).with_rule("herd", 5000));
    let migrated = carry(author.play(10).order(&Order::Sell(cow(2))).play(12));
    let engine = load(migrated.save(|_| false).unwrap());
    let (before, farm) = (author.world.world().unwrap(), engine.world().unwrap());

    assert_eq!(farm.cows.len(), 5000);
    for ((old_id, old), (id, cow)) in before.cows.iter().zip(farm.cows.iter()) {
        let mood = match old.mood {
            old::Mood::Hungry { days } => Mood::Hungry { loud: false, days: days.into() },
            old::Mood::Calm => Mood::Calm,
            _ => Mood::Asleep,
        };
        let (mother, years) = (old.mother.map(|id| Id::from_bits(id.to_bits())), (old.months / 12) as u8);
        let expected = Cow { mood, pos: old.pos, milk: old.milk.into(), mother, years, bell: None };
        assert_eq!((id.to_bits(), cow), (old_id.to_bits(), expected));
    }
    let barn = Barn {
        doors: 2,
        label: before.barn.label.clone(),
        hay: Bales(100),
        price: Fix64::ratio(5, 4),
        gate: before.barn.gate,
        bins: [1, 2, 9],
        stalls: [(Mood::Asleep, Fix32::int(2)), (Mood::Calm, Fix32::ONE)].into(),
        bells: [-3, 300].into(),
        keeper: Some(Seat(0)),
    };
    assert_eq!(*farm.barn, barn);
    assert_eq!((farm.songs.len(), &farm.songs[&Mood::Hungry { loud: false, days: 39 }]), (42, &vec![39, -1]));
    assert_eq!((&farm.field.cells()[..], farm.debts.len()), (&[0, 1, 10, 11][..], 0));
    assert_eq!((*farm.weather, &farm.dogs.age[..], &farm.fences.cells()[..]), ((20, false), &[3][..], &[true; 4][..]));

    let lines = Vec::from_iter(migrated.changes.iter().map(Change::to_string));
    for line in [
        "added     $rules.hook (1 value)",
        "handled   $rules.rain (1 value): by the game's hook",
        "added     cows.bell (5000 values)",
        "converted cows.milk (5000 values)",
        "handled   cows.months (5000 values): by the game's hook",
        "added     cows.mood.Hungry.loud (1666 values)",
        "added     dogs (1 value)",
    ] {
        assert!(lines.contains(&line.into()), "{line:?} is not in {lines:#?}");
    }
}

#[test]
fn the_new_save_is_of_the_new_game_and_plays_on() {
    let migrated = carry(Author::new().play(12));
    let file = Timeline::read(migrated.save(|_| false).unwrap()).unwrap();
    assert_eq!((&file.header().game, file.first(), file.print(12)), (&id_of::<new::Farm>(), 12, Some(migrated.print)));
    let mut game = OfflineMatch::resume(Engine::<new::Farm>::new(), &id_of::<new::Farm>(), &file).unwrap();
    assert_eq!(game.play_turn().unwrap().stepped.turn, 13);
}

#[test]
fn a_save_that_goes_to_its_own_game_keeps_its_print() {
    let mut author = Author::new();
    let migrated = carry_to::<old::Farm>(author.play(25), true, &[]).unwrap();
    assert_eq!((migrated.print, migrated.changes), (author.print(), Vec::new()));
}

#[test]
fn what_would_be_dropped_is_listed_and_refused_unless_allowed() {
    let mut author = Author::<old::Farm>::with(Setup::new(7, 2).with_rule("wolves", 3));
    let migrated = carry(author.order(&Order::Spoil).play(5));
    let expected = [
        "dropped   $rules.wolves (1 value): out of the new range",
        "dropped   barn.hay (1 value): out of the new range",
        "dropped   cows.mood.Lost (1 value): the new game has no place for it",
        "dropped   wolves.teeth (3 values): the new game has no place for it",
    ];
    assert_eq!(dropped(&migrated), expected);
    let refusal = migrated.save(|change| ["wolves", "$rules", "barn.ha"].iter().any(|name| change.is_under(name)));
    assert_eq!(refusal.unwrap_err().to_string(), "the new save would drop barn.hay, cows.mood.Lost");

    let engine = load(migrated.save(|_| true).unwrap());
    assert_eq!((engine.world().unwrap().barn.hay, engine.world().unwrap().cows.mood[0]), (Bales(50), Mood::Asleep));
    assert_eq!(dropped(&carry_to::<new::Farm>(&author, true, &[("wolves", 1)]).unwrap()), expected[1..]);
}

#[test]
fn commands_from_a_pause_are_carried_over_if_the_old_module_can_read_them() {
    let mut author = Author::new();
    author.play(3).order(&Order::Spoil).command(vec![9]).order(&Order::Feed { cow: cow(2), hay: 100 });
    let migrated = carry(&author);
    assert_eq!(dropped(&migrated), ["dropped   $commands.Spoil (1 value): the new game has no place for it"]);
    assert_eq!(load(migrated.save(|_| true).unwrap()).world().unwrap().cows.milk[..], [0, 107, 14]);

    let blind = carry_to::<new::Farm>(&author, false, &[]).unwrap();
    assert_eq!(dropped(&blind), ["dropped   $commands (3 values): only the old module can read them"]);
    assert_eq!(load(blind.save(|_| true).unwrap()).world().unwrap().cows.milk[..], [0, 7, 14]);
}

#[test]
fn a_hook_that_refuses_or_asks_for_another_type_stops_the_migration() {
    let failure =
        |rule, value| carry_to::<new::Farm>(Author::new().play(4), true, &[(rule, value)]).unwrap_err().to_string();
    assert_eq!(failure("hook", 1), r#"the old values of "cows.months" are of another type than the one asked for"#);
    assert_eq!(failure("hook", 2), "version 1 of turn 4 is too old");
    assert!(failure("snow", 1).starts_with(r#"farm has no rule "snow""#));
}
