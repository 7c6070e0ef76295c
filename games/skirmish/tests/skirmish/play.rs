//! Whole matches: the start, the computer player, and the end.

use crate::*;

#[test]
fn every_seat_starts_with_the_same_army_and_a_like_way_to_the_middle() {
    for (seed, seats) in (0..3).flat_map(|seed| (1..=8).map(move |seats| (seed, seats))) {
        let game = Match::new(seed, seats, 300);
        let world = game.world();
        let kinds = |seat| Vec::from_iter(game.army(seat).into_iter().map(|id| world.units.get(id).unwrap().kind));
        assert!((0..seats).all(|seat| kinds(seat) == kinds(0)) && kinds(0).len() == 300 / usize::from(seats));
        assert!(world.units.pos.iter().all(|&pos| game.tile_at(pos).is_some_and(Tile::is_open)));
        assert!(world.tiles.cells().contains(&Tile::Rock));

        let middle = [(23, 23), (23, 24), (24, 23), (24, 24)].map(|(x, y)| Cell::new(x, y));
        let field = Terrain::new(&world.tiles, |tile| tile.is_open().then_some(1)).flow_field(middle);
        let ways: Vec<_> = world.bases.rally.iter().map(|&yard| field.cost(Cell::at(yard / 2)).unwrap()).collect();
        let (shortest, longest) = (ways.iter().min().unwrap(), ways.iter().max().unwrap());
        assert!(longest * 4 <= shortest * 5, "seed {seed}: {ways:?}");
    }
}

#[test]
fn the_largest_armies_fit_on_the_island() {
    let game = Match::new(1, 8, 100_000);
    let spots: std::collections::BTreeSet<_> = game.world().units.pos.iter().collect();
    assert_eq!(spots.len(), 100_000);
}

#[test]
fn computer_players_keep_fighting_with_few_and_valid_orders() {
    for seats in [2, 4, 7] {
        let mut game = Match::new(seats.into(), seats, 300);
        for period in 0..6 {
            let (mut events, mut given) = (Vec::new(), vec![0; seats.into()]);
            for _ in 0..500 {
                for seat in 0..seats {
                    for order in game.engine.suggest(Seat(seat)).unwrap() {
                        game.order(seat, Order::from_bytes(&order).unwrap()).unwrap();
                        given[usize::from(seat)] += 1;
                    }
                }
                events.extend(game.play(1));
            }
            assert!(given.iter().all(|orders| (5..=100).contains(orders)), "{seats} seats gave {given:?}");
            assert!(deaths(&events) >= 20, "{seats} seats, period {period}: {} deaths", deaths(&events));
            assert!(events.iter().any(|event| matches!(event, Event::Trained { .. })));
        }
    }
}

#[test]
fn a_mass_battle_is_joined_at_once_and_its_orders_stay_small() {
    let mut game = Match::new(2, 2, 20_000).with_ai(1..2);
    let (mut fallen, mut largest) = (0, 0);
    for _ in 0..100 {
        largest = game.engine.suggest(Seat(0)).unwrap().iter().map(Vec::len).fold(largest, usize::max);
        fallen += deaths(&game.play(1));
    }
    let fighting = game.world().units.reload.iter().filter(|&&reload| reload > 0).count();
    assert!(fighting > 700 && fallen > 50, "{fighting} fighting, {fallen} fallen");
    assert!((100..8_192).contains(&largest), "an order of {largest} bytes");
}

#[test]
fn an_idle_seat_loses_and_the_match_goes_on_harmlessly() {
    let (mut game, mut events) = (Match::new(3, 2, 300).with_ai(1..2), Vec::new());
    while game.world().outcome().is_none() {
        events.extend(game.play(1));
        assert!(game.turn < 6_000);
    }
    assert_eq!(game.world().outcome(), Some(Outcome::won_by([Seat(1)])));
    assert_eq!(events.iter().filter(|&event| *event == Event::BaseDestroyed { owner: Seat(0) }).count(), 1);
    assert_eq!(game.order(1, Order::Train(Kind::Soldier)), Err("the match is over".into()));
    assert_eq!(game.play(100), []);
    assert_eq!(game.world().outcome(), Some(Outcome::won_by([Seat(1)])));
}

#[test]
fn a_fallen_seat_loses_its_army_and_its_voice() {
    let mut game = Match::new(4, 3, 300).with_ai(1..2);
    while !game.world().bases.hp.contains(&0) {
        game.play(1);
        assert!(game.turn < 9_000);
    }
    let fallen = game.world().bases.hp.iter().position(|&hp| hp == 0).unwrap() as u16;
    assert_eq!(game.army(fallen), []);
    assert_eq!(game.order(fallen, Order::Rally(game.middle())), Err("your base is destroyed".into()));
    assert_eq!(game.world().outcome(), None);
}

#[test]
fn a_player_who_holds_and_then_strikes_beats_the_computer() {
    let (mut game, mut striking) = (Match::new(5, 2, 300).with_ai(1..2), false);
    let (home, enemy) = (game.world().bases.pos[0], game.world().bases.pos[1]);
    while game.world().outcome().is_none() {
        _ = game.order(0, Order::Train(Kind::ALL[(game.turn / 60 % 3) as usize]));
        let [mine, theirs] = [0, 1].map(|seat| game.world().bases.army[seat]);
        striking = mine > theirs + if striking { 0 } else { 50 };
        _ = game.order(0, Order::Attack { units: game.army(0), to: if striking { enemy } else { home } });
        game.play(60);
        assert!(game.turn < 12_000, "no victory in ten minutes");
    }
    assert_eq!(game.world().outcome(), Some(Outcome::won_by([Seat(0)])));
}
