//! Finding the way, keeping apart, and whom an order is for.

use crate::*;

fn at_rest(game: &Match) -> bool {
    game.army(0).iter().all(|&id| game.unit(id).task == Task::Guard)
}

#[test]
fn a_unit_reaches_any_open_tile_by_nearly_the_shortest_way() {
    let mut detours = 0;
    for seed in 0..6 {
        let mut game = Match::new(seed, 1, 1);
        game.order(0, Order::Stop { who: Group::Units(game.workers(0)) }).unwrap();
        let open = Vec::from_iter(game.cells().filter(|&cell| game.world().tiles[cell].is_open()));
        let (unit, mut rolls) = (game.army(0)[0], Dice::new(seed, 0, "goals").of(0));
        for _ in 0..8 {
            let (from, goal) = (game.unit(unit).pos, *rolls.pick(&open).unwrap());
            let field = Terrain::new(&game.world().tiles, |tile: Tile| tile.is_open().then_some(1)).flow_field([goal]);
            let (shortest, to) = (Fix32::ratio(field.cost(game.cell(from)).unwrap() as i32 * 2, 10), game.centre(goal));
            detours += i32::from(shortest > from.distance(to) * 23 / 20);
            game.order(0, Order::Move { who: one(unit), to }).unwrap();
            let turns = (shortest * 13 / 10 / game.world().balance.unit(Kind::Soldier).speed).ceil() + 20;
            game.play_until(turns as u64, at_rest);
            assert!(game.unit(unit).pos.within(to, Fix32::int(3)), "seed {seed}, {goal:?}");
        }
    }
    assert!(detours > 5, "{detours}");
}

#[test]
fn a_group_arrives_and_stands_apart_and_still() {
    let mut game = Match::new(3, 1, 200);
    let to = game.middle().towards(game.home(0), Fix32::int(-25));
    game.order(0, Order::Move { who: Group::Army, to }).unwrap();
    for _ in 0..100 {
        game.play(10);
        game.assert_sound();
    }
    assert!(at_rest(&game));
    let places = |game: &Match| Vec::from_iter(game.army(0).into_iter().map(|id| game.unit(id).pos));
    let spots = places(&game);
    for (index, spot) in spots.iter().enumerate() {
        assert!(spot.within(to, Fix32::int(22)));
        assert!(spots[..index].iter().all(|other| !other.within(*spot, Fix32::lit("0.5"))), "{spot:?}");
    }
    game.play(1);
    assert!(places(&game).iter().zip(&spots).filter(|(now, before)| now != before).count() < 20);
}

#[test]
fn units_on_one_spot_spread_out() {
    let mut game = Match::with_pack(0, "waves.heap = { turn = 1, kind = 'Soldier', count = 40 }").unwrap();
    game.play(200);
    let spots = Vec::from_iter(game.army(0).into_iter().map(|id| game.unit(id).pos));
    assert_eq!(spots.len(), 40);
    assert!((0..40).all(|a| (0..a).all(|b| !spots[a].within(spots[b], Fix32::lit("0.5")))));
}

#[test]
fn a_unit_goes_round_a_new_building_and_gives_up_at_a_closed_wall() {
    let mut game = Match::with_pack(2, "wood = 5000").unwrap();
    let (unit, middle, worker) = (game.army(0)[0], game.middle(), game.workers(0)[0]);
    let wall = |game: &mut Match, (x, y)| {
        let plan = Plan { kind: Structure::House, corner: game.cell(middle).offset(x, y) };
        game.order(0, Order::Build { who: one(worker), plan }).unwrap();
        game.order(0, Order::Stop { who: one(worker) }).unwrap();
    };
    // Four houses lie round the middle tile like the sails of a mill.
    game.order(0, Order::Move { who: one(unit), to: middle }).unwrap();
    game.play(20);
    [(-2, -1), (0, -2), (-1, 1)].into_iter().for_each(|corner| wall(&mut game, corner));
    game.play_until(MINUTE, at_rest);
    assert!(game.unit(unit).pos.within(middle, Fix32::ONE));
    wall(&mut game, (1, 0));
    game.order(0, Order::Move { who: one(unit), to: game.home(0) }).unwrap();
    game.play(1);
    game.play_until(100, at_rest);
    assert_eq!(game.cell(game.unit(unit).pos), game.cell(middle));
}

#[test]
fn stop_stops() {
    let mut game = Match::new(1, 2, 2);
    let unit = game.army(0)[0];
    game.order(0, Order::Move { who: one(unit), to: game.middle() }).unwrap();
    game.play(30);
    assert_eq!(game.unit(unit).activity, Activity::Walking);
    let pos = game.unit(unit).pos;
    game.order(0, Order::Stop { who: one(unit) }).unwrap();
    game.play(30);
    assert_eq!((game.unit(unit).pos, game.unit(unit).activity), (pos, Activity::Idle));
}

#[test]
fn a_group_is_a_list_a_box_or_the_army() {
    let mut game = Match::new(1, 2, 40);
    let (army, to) = (game.army(0), game.middle());
    let line = game.unit(army[10]).pos.x;
    let marching = |game: &Match| {
        Vec::from_iter(game.units(0, |_| true).into_iter().filter(|&id| game.unit(id).task == Task::Move))
    };
    let who = Group::Area(Vec2::new(line, Fix32::MAX), Vec2::new(Fix32::MIN, Fix32::MIN));
    game.order(0, Order::Move { who, to }).unwrap();
    assert_eq!(marching(&game), Vec::from_iter(army.iter().copied().filter(|&id| game.unit(id).pos.x <= line)));
    game.order(0, Order::Move { who: Group::Army, to }).unwrap();
    assert_eq!(marching(&game), army);
    game.order(0, Order::Stop { who: Group::Units(vec![army[0], Id::NONE, army[0]]) }).unwrap();
    assert_eq!(marching(&game), army[1..]);
    for (who, reason) in [
        (Group::Units(vec![]), "the order names no units"),
        (Group::Units(vec![Id::from_bits(77_777)]), "those units are dead"),
        (Group::Units(vec![army[1], game.army(1)[0]]), "those units are not all yours"),
        (Group::Area(Vec2::ZERO, Vec2::int(1, 1)), "you have no fighters there"),
    ] {
        game.refuses(0, Order::Stop { who }, reason);
    }
    game.refuses(0, Order::Move { who: Group::Army, to: Vec2::int(9_999, 0) }, "that is off the map");
    assert_eq!(marching(&game), army[1..]);
}
