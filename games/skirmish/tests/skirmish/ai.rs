//! The computer player, and how matches end.

use crate::*;

#[test]
fn computer_players_end_their_match_in_a_victory_within_minutes() {
    for seats in 2..=8 {
        let mut game = Match::new(seats.into(), seats, 12).with_ai(0..seats);
        while game.world().outcome().is_none() {
            assert!(game.turn < 9 * MINUTE, "{seats} seats");
            game.play(100);
            game.assert_sound();
        }
        let (winners, players) = (game.finish(0), &game.world().players);
        let mut places = players.place.to_vec();
        assert_eq!((winners.len(), places[winners[0].index()]), (1, 1));
        places.sort_unstable();
        assert!(places.into_iter().eq(1..=seats.into()));
        let sum = |column: &[u32]| column.iter().sum::<u32>();
        assert_eq!(sum(&players.units_killed), sum(&players.units_lost));
        assert_eq!(sum(&players.buildings_razed), sum(&players.buildings_lost));
        let winner = game.player(winners[0].0);
        assert!(winner.gold_gathered > 1_000 && winner.wood_gathered > 500 && winner.buildings_built > 4);
        assert!(winner.units_trained > 30 && winner.units_killed > 10 && winner.buildings_razed > 0);
        assert_eq!(players.turns.iter().max(), Some(&winner.turns));
    }
}

#[test]
fn it_beats_an_idle_player_and_on_easy_leaves_a_newcomer_time() {
    let [easy, normal] = [0, 1].map(|difficulty| {
        let setup = Setup::new(9, 2).with_rule("difficulty", difficulty);
        let mut game = Match::start(Engine::new(), &setup).with_ai(1..2);
        game.play_until(6 * MINUTE, |game| game.player(0).alarm > 0);
        let first_blow = game.turn;
        assert_eq!(game.finish(4 * MINUTE), [Seat(1)]);
        (first_blow, game.turn)
    });
    assert!(normal.1 < 3 * MINUTE && easy.0 > 4 * MINUTE, "{normal:?} {easy:?}");
}

#[test]
fn its_orders_are_seldom_refused() {
    let (mut game, mut given, mut refused) = (Match::new(5, 2, 12), 0, Vec::new());
    for _ in 0..3 * MINUTE {
        for seat in [0, 1] {
            for order in game.engine.suggest(Seat(seat)).unwrap() {
                given += 1;
                refused.extend(game.order(seat, Order::from_bytes(&order).unwrap()).err());
            }
        }
        game.play(1);
    }
    assert!(given > 100 && refused.len() * 50 < given, "{given} {refused:?}");
}

#[test]
fn it_sends_its_army_against_a_raider_that_no_guard_can_see() {
    let survives = [0..0, 1..2].map(|ai| {
        let mut game = Match::with_pack(24, "sight = 0\nhall.weapon.damage = [0, 0]\narcher.weapon.range = 3").unwrap();
        let (raider, to) = (game.units(0, |kind| kind == Kind::Rider)[0], game.nearest(Tile::Gold, game.home(1)));
        game.order(0, Order::Move { who: one(raider), to }).unwrap();
        game.play_until(MINUTE, |game| game.unit(raider).task == Task::Guard);
        let mut game = game.with_ai(ai);
        game.play(400);
        game.world().units.get(raider).is_some()
    });
    assert_eq!(survives, [true, false]);
}

#[test]
fn a_drill_is_won_in_seconds_by_one_order_and_not_without() {
    for seats in [2, 3, 8] {
        let mut game =
            Match::start(Engine::new(), &Setup::new(seats.into(), seats).with_rule("quick", 1)).with_ai(1..seats);
        assert_eq!(deaths(&game.play(MINUTE)), 0);
        assert_eq!((game.army(0).len(), game.army(1).len(), game.player(1).alarm), (12, 0, 0));
        game.order(0, Order::AttackMove { who: Group::Army, to: game.home(1) }).unwrap();
        game.play_until(200, |game| game.player(1).place > 0);
        assert_eq!(game.world().outcome(), (seats == 2).then(|| Outcome::won_by([Seat(0)])));
    }
}

#[test]
fn a_seat_that_surrenders_is_out_with_all_that_it_has() {
    let mut game = Match::new(1, 3, 12);
    game.order(1, Order::Train { building: game.hall(1), kind: Kind::Worker }).unwrap();
    game.order(1, Order::Surrender).unwrap();
    assert!(game.play(1).contains(&Event::Defeated { owner: Seat(1) }));
    assert_eq!((game.units(1, |_| true), game.find(1, Structure::Hall), game.world().outcome()), (vec![], None, None));
    game.assert_sound();
    game.refuses(1, Order::Surrender, "you are out of the match");
    game.order(0, Order::Surrender).unwrap();
    assert_eq!(game.finish(1), [Seat(2)]);
    assert_eq!(game.world().players.place[..], [2, 3, 1]);
    game.refuses(2, Order::Stop { who: Group::Army }, "the match is over");
    assert_eq!(game.play(100), []);
}

#[test]
fn the_last_two_going_out_together_is_a_draw_and_a_lone_seat_plays_on() {
    let mut game = Match::new(1, 2, 0);
    [0, 1].into_iter().for_each(|seat| game.order(seat, Order::Surrender).unwrap());
    assert_eq!(game.finish(1), []);
    let mut alone = Match::new(1, 1, 12).with_ai(0..1);
    alone.play(MINUTE);
    assert!(alone.world().outcome().is_none() && alone.player(0).buildings_built > 0);
}
