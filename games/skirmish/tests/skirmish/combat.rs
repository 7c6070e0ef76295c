//! Fighting.

use crate::*;

/// Armies of the same price meet in the middle. Returns the units that each has left.
fn duel(kinds: [Kind; 2]) -> [usize; 2] {
    let balance: Balance = Match::new(1, 2, 0).ask("balance", 0, ());
    let wave = |kind: Kind| {
        let cost = balance.unit(kind).cost;
        format!("waves.{kind:?} = {{ turn = 1, kind = '{kind:?}', count = {} }}\n", 1_200 / (cost.gold + cost.wood))
    };
    let mut game = Match::with_pack(0, &kinds.map(wave).concat()).unwrap();
    game.play(1);
    let left = |game: &Match| [0, 1].map(|seat| game.units(seat, |kind| kind == kinds[usize::from(seat)]));
    // They form up first, so that the faster does not arrive strung out.
    for (seat, units) in (0..).zip(left(&game)) {
        let to = game.middle().towards(game.home(seat), Fix32::int(11));
        game.order(seat, Order::Move { who: Group::Units(units), to }).unwrap();
    }
    game.play(400);
    for (seat, units) in (0..).zip(left(&game)) {
        game.order(seat, Order::AttackMove { who: Group::Units(units), to: game.middle() }).unwrap();
    }
    game.play_until(MINUTE, |game| left(game).iter().any(Vec::is_empty));
    left(&game).map(|units| units.len())
}

#[test]
fn the_fighters_counter_one_another() {
    use Kind::*;
    for (winner, loser) in [(Soldier, Rider), (Rider, Archer), (Archer, Soldier), (Rider, Catapult)] {
        let (first, second) = (duel([winner, loser]), duel([loser, winner]));
        assert!(first[0] > 3 && second[1] > 3, "{winner:?} against {loser:?}: {first:?} {second:?}");
    }
}

#[test]
fn move_ignores_enemies_and_attack_move_fights_them() {
    let blows = [false, true].map(|attack| {
        let mut game = Match::new(1, 2, 24);
        let (who, to) = (Group::Army, game.home(1));
        game.order(0, if attack { Order::AttackMove { who, to } } else { Order::Move { who, to } }).unwrap();
        game.play_until(MINUTE, |game| game.player(0).alarm > 0);
        game.play(20);
        game.player(1).alarm > 0
    });
    assert_eq!(blows, [false, true]);
}

#[test]
fn attack_chases_one_unit_past_others() {
    let mut game = Match::with_pack(20, "soldier.hp = 9999\nrider.hp = 9999\narcher.hp = 9999").unwrap();
    let target = game.workers(1)[0];
    game.order(0, Order::Attack { who: Group::Army, target }).unwrap();
    game.play_until(MINUTE, |game| game.world().units.get(target).is_none());
    let whole = |id: &Id<Unit>| game.unit(*id).hp == game.world().balance.unit(game.unit(*id).kind).hp;
    assert!(game.units(1, |_| true).iter().all(whole));
    assert_eq!((game.player(0).units_killed, game.player(1).units_lost), (1, 1));
    game.refuses(0, Order::Attack { who: Group::Army, target }, "that unit is dead");
    game.refuses(0, Order::Attack { who: Group::Army, target: game.workers(0)[0] }, "that unit is yours");
}

#[test]
fn a_catapult_razes_a_hall_from_beyond_its_range_and_wins() {
    let mut game =
        Match::with_pack(0, "waves.siege = { turn = 1, kind = 'Catapult', count = 1 }\nworkers = 0").unwrap();
    game.play(1);
    let (catapult, hall, at) = (game.army(0)[0], game.hall(1), game.home(1));
    game.order(1, Order::Move { who: Group::Army, to: game.nearest(Tile::Gold, at) }).unwrap();
    game.refuses(0, Order::Raze { who: Group::Army, building: game.hall(0) }, "that building is yours");
    game.order(0, Order::Raze { who: Group::Army, building: hall }).unwrap();
    let events = game.play_until(2 * MINUTE, |game| game.world().outcome().is_some());
    assert!(events.contains(&Event::Destroyed { owner: Seat(1), kind: Structure::Hall, at }));
    assert!(events.iter().any(|event| matches!(event, Event::Shot { blast, .. } if *blast > Fix32::ZERO)));
    assert_eq!(game.unit(catapult).hp, game.world().balance.unit(Kind::Catapult).hp);
    assert_eq!((game.finish(0), game.player(0).buildings_razed), (vec![Seat(0)], 1));
    assert_eq!(game.world().tiles[game.cell(at)], Tile::Rubble);
}

#[test]
fn a_stone_hurts_several_enemies_and_no_friend() {
    let pack = "waves.siege = { turn = 1, kind = 'Catapult', count = 1 }\n\
                soldier.weapon.damage = [0, 0]\narcher.weapon.damage = [0, 0]\nrider.weapon.damage = [0, 0]";
    let mut game = Match::with_pack(40, pack).unwrap();
    game.play(1);
    let who = Group::Units(game.units(1, |kind| !matches!(kind, Kind::Worker | Kind::Catapult)));
    game.order(1, Order::Move { who, to: game.middle() }).unwrap();
    game.play(300);
    game.order(0, Order::AttackMove { who: Group::Army, to: game.middle() }).unwrap();
    game.until(|event| matches!(event, Event::Shot { blast, .. } if *blast > Fix32::ZERO).then_some(()));
    let hurt = |seat| {
        let units = game.army(seat).into_iter().map(|id| game.unit(id));
        units.filter(|unit| unit.hp < game.world().balance.unit(unit.kind).hp).count()
    };
    assert!(hurt(0) == 0 && hurt(1) > 1, "{} {}", hurt(0), hurt(1));
}

#[test]
fn a_tower_shoots_once_it_is_finished_and_the_alarm_is_not_repeated() {
    let mut game = Match::with_pack(2, "soldier.hp = 9999").unwrap();
    game.order(0, Order::Move { who: Group::Army, to: game.nearest(Tile::Gold, game.home(0)) }).unwrap();
    let tower = game.build(0, Structure::Tower, game.middle());
    game.order(0, Order::Move { who: Group::Units(game.workers(0)), to: game.home(0) }).unwrap();
    game.order(1, Order::AttackMove { who: Group::Army, to: game.middle() }).unwrap();
    let from = game.until(|event| if let Event::Shot { from, .. } = *event { Some(from) } else { None });
    assert_eq!(from, game.building(tower).pos);
    let events = game.play(390);
    let alarms = events.iter().filter(|event| matches!(event, Event::UnderAttack { owner: Seat(1), .. }));
    assert_eq!(alarms.count(), 1);
    assert!(game.unit(game.army(1)[0]).hp < 9_999 - 200);
    assert!(game.building(tower).hp < game.world().balance.building(Structure::Tower).hp);
}

#[test]
fn guards_fight_what_comes_near_and_go_back_to_their_posts() {
    let mut game = Match::new(1, 2, 6);
    game.order(0, Order::Move { who: Group::Army, to: game.middle() }).unwrap();
    game.play(400);
    let posts = Vec::from_iter(game.army(0).into_iter().map(|id| (id, game.unit(id).pos)));
    let to = game.middle().towards(game.home(1), Fix32::int(8));
    game.order(1, Order::Move { who: one(game.workers(1)[0]), to }).unwrap();
    game.play_until(MINUTE, |game| game.player(1).units_lost == 1);
    assert!(posts.iter().any(|&(id, post)| !game.unit(id).pos.within(post, Fix32::int(3))));
    game.play(100);
    assert!(posts.iter().all(|&(id, post)| game.unit(id).pos.within(post, Fix32::int(2))));
}

#[test]
fn a_mass_battle_is_joined_at_once_and_tells_few_events() {
    let mut game = Match::new(1, 2, 20_000);
    assert_eq!([0, 1].map(|seat| game.army(seat).len()), [10_000; 2]);
    let busiest = (0..100).map(|_| game.play(1).len()).max().unwrap();
    assert!((MAX_EVENTS_OF_A_SORT..3 * MAX_EVENTS_OF_A_SORT).contains(&busiest), "{busiest}");
    assert!(game.player(0).units_lost > 100 && game.player(1).units_lost > 100);
    game.assert_sound();
}
