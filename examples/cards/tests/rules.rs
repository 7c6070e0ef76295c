//! The rules, and what each seat is shown.

use cards::{Card, Cards, MAX_TEXT, News, Order};
use phalanx_core::*;
use phalanx_inspect::{SelfTest, TestMatch};

fn deal(seats: u16) -> TestMatch<Cards> {
    SelfTest::of::<Cards>().seats(seats).start().unwrap()
}

#[test]
fn a_seat_draws_once_and_may_then_pass() {
    let mut play = deal(2);
    assert_eq!(play.send(Seat(1), &Order::Draw), Err("it is not your move".into()));
    assert_eq!(play.send(Seat(0), &Order::Pass), Err("draw before you pass".into()));
    play.send(Seat(0), &Order::Draw).unwrap();
    assert_eq!(play.send(Seat(0), &Order::Draw), Err("you have drawn already".into()));
    play.send(Seat(0), &Order::Pass).unwrap();
    assert_eq!((play.world().hands[&Seat(0)].len(), play.world().mover()), (8, Some(Seat(1))));
}

#[test]
fn a_card_must_be_held_and_match_and_has_its_effect() {
    let [ace, two, five, six, eight, queen] = [0, 1, 4, 5, 7, 11];
    // On the five of suit 0: a card, its call, and then the mover and seat 1's cards.
    for (suit, rank, call, after) in [
        (0, six, None, Some((1, 7))),
        (2, five, None, Some((1, 7))),
        (2, six, None, None),
        (0, six, Some(1), None),
        (2, eight, None, None),
        (2, eight, Some(4), None),
        (2, eight, Some(3), Some((1, 7))),
        (0, ace, None, Some((3, 7))),
        (0, queen, None, Some((2, 7))),
        (0, two, None, Some((2, 9))),
    ] {
        let (mut play, card, top) = (deal(4), Card { suit, rank }, Card { suit: 0, rank: five });
        let order = Order::Play { card, call, line: String::new() };
        let world = play.world_mut();
        (world.hands[&Seat(0)], *world.discards, world.round.suit) = (vec![top], vec![top], 0);
        assert!(play.send(Seat(0), &order).is_err());
        play.world_mut().hands[&Seat(0)].push(card);
        let taken = play.send(Seat(0), &order).ok();
        let Cards { round, hands, .. } = play.world();
        assert_eq!(taken.map(|()| (round.mover.0, hands[&Seat(1)].len())), after, "{card:?}");
        assert_eq!(round.suit, taken.map_or(0, |()| call.unwrap_or(suit)));
    }
}

#[test]
fn typed_text_is_one_short_line() {
    let mut play = deal(2);
    let taken = ["é".repeat(MAX_TEXT), "é".repeat(MAX_TEXT + 1), "two\nlines".into()]
        .map(|text| play.send(Seat(1), &Order::Name(text)).is_ok());
    assert_eq!(taken, [true, false, false]);
}

#[test]
fn the_ai_plays_through_reshuffles_to_the_end_and_no_card_is_lost() {
    let mut play = SelfTest::of::<Cards>().seats(5).rule("hand", 10).start().unwrap();
    (0..5).for_each(|seat| play.change_seat(SeatChange::new(Seat(seat), Holder::Ai)));
    let all = |Cards { pile, hands, discards, .. }: &Cards| {
        let mut all = Vec::from_iter(hands.values().flatten().chain(pile.iter()).chain(discards.iter()).copied());
        all.sort();
        all
    };
    let (deck, mut events) = (all(play.world()), Vec::new());
    for _ in 0..2000 {
        events.extend(play.step());
        assert_eq!(all(play.world()), deck);
        assert_eq!(play.engine().is_busy().unwrap(), play.world().outcome().is_none());
    }
    assert!(deck.len() == 52 && play.world().outcome().is_some() && events.contains(&News::Reshuffled));
    assert_eq!(play.query::<Vec<Card>>("playable", Seat(0), &()), []);
}

#[test]
fn a_seat_sees_its_own_cards_and_only_the_number_of_the_others() {
    let mut play = deal(3);
    play.send(Seat(0), &Order::Draw).unwrap();
    play.step();
    let blank = |cards| vec![Card { suit: 0, rank: 0 }; cards];
    let own = |seat| play.world().hands[&Seat(seat)].clone();
    let cases = [
        (Some(Seat(0)), [own(0), blank(7), blank(7), blank(29)], 1),
        (Some(Seat(1)), [blank(8), own(1), blank(7), blank(29)], 0),
        (None, [blank(8), blank(7), blank(7), blank(29)], 0),
    ];
    for (seat, expected, events) in cases {
        let seen = play.seen_by(seat);
        let hand = |seat: u16| &seen["hands"].as_array().unwrap().iter().find(|hand| hand[0] == seat).unwrap()[1];
        let lists = [hand(0), hand(1), hand(2), &seen["pile"]].map(|list| {
            let field = |index: usize, name: &str| list[index][name].as_u64().unwrap() as u8;
            let indices = 0..list.as_array().unwrap().len();
            Vec::from_iter(indices.map(|index| Card { suit: field(index, "suit"), rank: field(index, "rank") }))
        });
        assert_eq!((lists, seen["$events"].as_array().unwrap().len()), (expected, events));
    }
}
