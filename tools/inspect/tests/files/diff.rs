//! Where two files part.

use farm::old::{Farm, Order};
use phalanx_core::{Holder, Seat, SeatChange, Setup};
use phalanx_inspect::files::{Cause, Comparison, Recording, diff};
use phalanx_netcode::Entry;

use crate::support::*;

fn compare(mut a: Recording, mut b: Recording) -> Comparison {
    diff(&mut a, &mut b, 10).unwrap()
}

/// When and why two files part, the turn whose worlds were compared, and the fields.
fn parting(a: Recording, b: Recording) -> ((u64, u64), Cause, Option<u64>, Vec<String>) {
    let parting = compare(a, b).parting.unwrap();
    (parting.turns, parting.cause, parting.compared, parting.fields.iter().map(ToString::to_string).collect())
}

fn sparse() -> Author {
    let mut author = Author::new();
    author.print_every = 30;
    author
}

const FLIPPED: &str = "cows.milk of #2v0 (row 1): 6 against 7";

#[test]
fn files_of_one_match_agree_whatever_their_prints_lengths_and_pauses() {
    let mut whole = Author::new().play(100).open();
    let save = open::<Farm>(&whole.save(47).unwrap());
    let mut paused = sparse();
    paused.play(20).enter(Entry::Host(Seat(1))).play(70);
    let found = compare(paused.open(), whole);
    assert_eq!((found.shared, found.parting, found.notes), ((0, 70), None, vec!["B runs from turn 0 to 100".into()]));
    assert_eq!(
        compare(save, paused.open()).to_string(),
        "the files agree from turn 47 to 47\nnote: B runs from turn 0 to 70"
    );

    let mut late = open::<Farm>(&Author::new().play(100).open().save(90).unwrap());
    let apart = diff(&mut paused.open(), &mut late, 10).unwrap_err().to_string();
    assert!(apart.contains("no turn in common"), "{apart}");
}

#[test]
fn commands_that_part_first_are_shown_with_the_fields_that_they_change() {
    let fed = sparse().play(43).order(&Order::Feed { cow: cow(3), hay: 5 }).play(70).open();
    let expected = "the files part on turn 44: the commands parted first\n  B: command seat 1 Feed{cow: #3v0, hay: 5}\n\
        after turn 44, A against B:\n  cows.milk of #3v0 (row 2): 14 against 19";
    assert_eq!(compare(sparse().play(70).open(), fed).to_string(), expected);

    let idle = sparse().play(9).order(&Order::Sell(cow(99))).play(70).open();
    assert_eq!(parting(idle, sparse().play(70).open()), ((10, 10), Cause::Commands, Some(10), vec![]));
    let left = sparse().play(9).enter(Entry::Seat(SeatChange::new(Seat(1), Holder::Empty))).play(70).open();
    assert_eq!(compare(left, sparse().play(70).open()).parting.unwrap().inputs, [vec!["seat 1 empty"], vec![]]);
}

#[test]
fn setups_that_differ_part_at_the_start() {
    let rainy = Author::<Farm>::with(Setup::new(8, 2)).play(5).open();
    let fields = vec![r#"$match.seed: "8" against "7""#.into()];
    assert_eq!(parting(rainy, Author::new().play(5).open()), ((0, 0), Cause::State, Some(0), fields));
}

#[test]
fn a_state_that_cannot_be_reproduced_gets_its_fields_from_a_snapshot() {
    let good = || Author::new().play(70).open();
    let bare = Author::new().corrupt(37).play(70).open();
    assert_eq!(parting(bare, good()), ((37, 37), Cause::State, None, vec![]));
    let odd = Author::new().corrupt(37).play(50).write_snapshot().play(70).open();
    assert_eq!(parting(odd, good()), ((37, 37), Cause::State, Some(50), vec![FLIPPED.into()]));
    let sparse = sparse().corrupt(37).play(65).write_snapshot().open();
    assert_eq!(parting(sparse, good()), ((31, 60), Cause::State, Some(65), vec![FLIPPED.into()]));

    let save = open::<Farm>(&Author::new().corrupt(37).play(50).write_snapshot().open().save(50).unwrap());
    assert_eq!(parting(save, good()), ((50, 50), Cause::Unknown, Some(50), vec![FLIPPED.into()]));
}

#[test]
fn state_that_parts_before_the_commands_is_named_first() {
    let odd = Author::new().corrupt(12).play(20).order(&Order::Spoil).play(30).write_snapshot().open();
    let found = compare(odd, Author::new().play(30).open());
    assert_eq!(found.parting.as_ref().map(|parting| (parting.turns, parting.cause)), Some(((12, 12), Cause::State)));
    assert!(found.to_string().contains("by when the commands have parted too"), "{found}");
}

#[test]
fn a_client_that_was_repaired_still_shows_where_it_parted() {
    let right = Author::new().play(37).snapshot();
    let mut odd = Author::new();
    odd.corrupt(37).play(40).rebase(right).play(70);
    let found = compare(Author::new().play(70).open(), odd.open());
    assert_eq!(found.parting.as_ref().map(|parting| (parting.turns, parting.cause)), Some(((37, 37), Cause::State)));
    assert!(found.to_string().contains("B recorded does not follow from its commands; it was repaired"), "{found}");
    assert_eq!(compare(odd.open(), odd.open()).parting, None);
}

#[test]
fn worlds_of_other_forms_are_told_apart_by_their_columns() {
    let new = Author::<farm::new::Farm>::with(Setup::new(7, 2)).open();
    let found = compare(Author::new().open(), new).to_string();
    assert!(found.starts_with("the files part on turn 0: the state parted first"), "{found}");
    assert!(found.contains("cows.milk, cows.months, cows.mood, cows.years") && !found.contains("cows.pos"), "{found}");
}
