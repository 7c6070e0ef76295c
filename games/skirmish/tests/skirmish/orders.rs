//! What each order does, and when it is refused.

use crate::*;

#[track_caller]
fn refused(result: Result<(), String>, words: &str) {
    assert!(result.as_ref().is_err_and(|reason| reason.contains(words)), "expected {words:?}, got {result:?}");
}

#[test]
fn a_group_finds_its_way_anywhere_and_never_stands_on_blocked_ground() {
    let mut game = Match::new(6, 1, 30);
    // The corners are sea, so these orders also lead to the nearest shore.
    for to in [Vec2::int(95, 95), Vec2::int(48, 8), Vec2::int(0, 95)] {
        game.order(0, Order::Move { units: game.army(0), to }).unwrap();
        for _ in 0..1_300 {
            game.play(1);
            assert!(game.world().units.pos.iter().all(|&pos| game.tile_at(pos).is_some_and(Tile::is_open)));
        }
        for (_, unit) in game.world().units.iter() {
            assert_eq!(unit.stance, Stance::Guard);
            assert!(unit.pos.within((unit.way.centre()) * 2, Fix32::int(8)) && unit.pos.within(to, Fix32::int(30)));
            let close = game.world().units.pos.iter().filter(|pos| pos.within(unit.pos, Fix32::ratio(1, 2)));
            assert_eq!(close.count(), 1, "units stand apart");
        }
    }
}

#[test]
fn attackers_fight_on_the_way_and_movers_do_not() {
    let wounded_enemies = |order: fn(Vec<Id<Unit>>, Vec2) -> Order| {
        let mut game = Match::new(7, 2, 40);
        game.order(0, order(game.army(0), game.world().bases.pos[1])).unwrap();
        while game.world().units.iter().all(|(_, unit)| unit.hp == game.world().balance.of(unit.kind).hp) {
            assert!(game.play(1).is_empty() && game.turn < 1_000);
        }
        game.play(30);
        let world = game.world();
        world.units.iter().filter(|(_, unit)| unit.owner == Seat(1) && unit.hp < world.balance.of(unit.kind).hp).count()
    };
    assert!(wounded_enemies(|units, to| Order::Attack { units, to }) > 0);
    assert_eq!(wounded_enemies(|units, to| Order::Move { units, to }), 0);
}

#[test]
fn a_squad_is_paid_for_trained_and_sent_to_the_rally_point() {
    let mut game = Match::new(8, 2, 0);
    let (balance, rally) = (Balance::clone(&game.world().balance), game.middle());
    let archer = balance.of(Kind::Archer);
    game.order(0, Order::Rally(rally)).unwrap();
    game.order(0, Order::Train(Kind::Archer)).unwrap();
    assert_eq!(game.play(u64::from(archer.training) - 1), []);
    assert_eq!(game.play(1), [Event::Trained { owner: Seat(0), kind: Kind::Archer }]);
    assert_eq!(game.world().bases.gold[0], balance.gold - archer.cost + u32::from(archer.training) * balance.income);
    game.play(500);
    assert_eq!(game.army(0).len() as u32, balance.squad);
    assert!(
        game.world().units.iter().all(|(_, unit)| unit.kind == Kind::Archer && unit.pos.within(rally, Fix32::int(4)))
    );
}

#[test]
fn the_query_gives_the_refusal_that_training_would_get() {
    let train_until_refused = |units, wait, pause, words| {
        let mut game = Match::new(9, 1, units);
        game.play(wait);
        loop {
            let answer = game.engine.query("can_train", Seat(0), &Kind::Rider.to_bytes()).unwrap();
            let result = game.order(0, Order::Train(Kind::Rider));
            assert_eq!(Option::<String>::from_bytes(&answer).unwrap(), result.clone().err());
            if result.is_err() {
                return refused(result, words);
            }
            game.play(pause);
        }
    };
    train_until_refused(0, 0, 0, "cannot afford that: it costs 80 gold, and you have 40");
    train_until_refused(0, 400, 0, "5 squads waiting");
    train_until_refused(90, 400, 50, "cannot grow past 108 units");
}

#[test]
fn a_bad_order_is_refused_and_changes_nothing() {
    let [mut game, mut untouched] = [(); 2].map(|()| Match::new(10, 2, 20));
    let (mine, theirs, to) = (game.army(0), game.army(1), game.middle());
    refused(game.order(0, Order::Move { units: vec![], to }), "no units");
    refused(game.order(0, Order::Move { units: vec![mine[0], theirs[0]], to }), "not all yours");
    refused(game.order(0, Order::Attack { units: vec![Id::NONE, Id::from_bits(1 << 40)], to }), "dead");
    let inside = Fix32::int(40);
    for outside in [Fix32::MIN, -Fix32::EPSILON, Fix32::int(96), Fix32::MAX] {
        for to in [Vec2::new(outside, inside), Vec2::new(inside, outside), Vec2::new(outside, outside)] {
            refused(game.order(0, Order::Move { units: mine.clone(), to }), "off the map");
            refused(game.order(0, Order::Rally(to)), "off the map");
        }
    }
    assert_eq!(game.next_print(), untouched.next_print());
}

#[test]
fn the_dead_are_left_out_of_an_order() {
    let mut game = Match::new(11, 2, 100).with_ai(0..2);
    let veterans = game.army(0);
    game.play(450);
    let (living, dead): (Vec<_>, Vec<_>) = veterans.iter().partition(|&&id| game.world().units.row(id).is_some());
    refused(game.order(0, Order::Move { units: dead, to: game.middle() }), "dead");
    game.order(0, Order::Move { units: veterans, to: game.middle() }).unwrap();
    assert!(living.iter().all(|&id| game.world().units.get(id).unwrap().stance == Stance::Move));
}

#[test]
fn random_orders_break_nothing() {
    let (mut game, mut rolls, mut accepted) = (Match::new(12, 3, 60), Dice::new(12, 0, "orders").of(0), 0);
    for _ in 0..600 {
        let seat = rolls.below(3) as u16;
        let mut along = || Fix32::from_bits(rolls.between(-5 << 16, 101 << 16));
        let (to, army) = (Vec2::new(along(), along()), game.army(seat));
        let units = (0..rolls.below(30)).map(|_| rolls.pick(&army).copied().unwrap_or_default()).collect();
        let order = match rolls.below(4) {
            0 => Order::Move { units, to },
            1 => Order::Attack { units, to },
            2 => Order::Rally(to),
            _ => Order::Train(*rolls.pick(&Kind::ALL).unwrap()),
        };
        accepted += u32::from(game.order(seat, order).is_ok());
        game.play(1);
        assert_eq!(game.world().bases.army[usize::from(seat)] as usize, game.army(seat).len());
    }
    assert!((200..600).contains(&accepted), "{accepted} orders were accepted");
}

#[test]
fn a_seat_sees_only_its_own_queue() {
    let sight = Match::new(13, 3, 0).engine.sight(Seat(1)).unwrap();
    let hidden: Vec<_> = sight.entries.into_values().flatten().collect();
    assert_eq!(hidden, [Seat(0).to_bytes(), Seat(2).to_bytes()]);
}
