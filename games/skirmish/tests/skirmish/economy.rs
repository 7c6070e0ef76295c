//! Gathering, building and training.

use crate::*;

const RICH: &str = "gold = 5000\nwood = 5000\nincome = 0\n";

/// A match in which nobody gathers.
fn still(pack: &str) -> Match {
    let mut game = Match::with_pack(4, pack).unwrap();
    game.order(0, Order::Stop { who: Group::Units(game.workers(0)) }).unwrap();
    game.order(1, Order::Stop { who: Group::Units(game.workers(1)) }).unwrap();
    game
}

fn purse(game: &Match) -> (u32, u32) {
    (game.player(0).gold, game.player(0).wood)
}

#[test]
fn workers_bring_in_exactly_what_leaves_the_ground() {
    let mut game = Match::with_pack(0, "income = 0").unwrap();
    let stock = |game: &Match| game.world().stock.cells().iter().sum::<u32>();
    let (before, (gold, wood)) = (stock(&game), purse(&game));
    let events = game.play(2 * MINUTE);
    let (players, carried) = (&game.world().players, game.world().units.load.iter().map(|&load| u32::from(load)));
    let gathered = players.gold_gathered.iter().chain(&players.wood_gathered).sum::<u32>();
    assert_eq!(before - stock(&game), gathered + carried.sum::<u32>());
    assert_eq!(purse(&game), (gold + players.gold_gathered[0], wood + players.wood_gathered[0]));
    assert!(players.gold_gathered[0] > 500 && players.wood_gathered[0] > 250);
    let felled = events
        .iter()
        .filter_map(|event| if let Event::TreeCut { at, felled: true } = *event { Some(at) } else { None });
    let stumps = Vec::from_iter(felled.map(|at| game.world().tiles[game.cell(at)]));
    assert!(stumps.len() > 6 && stumps.iter().all(|&tile| tile == Tile::Stump), "{stumps:?}");
}

#[test]
fn a_miner_goes_on_until_the_vein_is_empty_and_then_rests() {
    let mut game = still("vein = 13\nincome = 0");
    let (worker, at) = (game.workers(0)[0], game.nearest(Tile::Gold, game.home(0)));
    game.refuses(0, Order::Gather { who: one(worker), at: game.middle() }, "there is nothing to gather there");
    game.refuses(0, Order::Gather { who: Group::Army, at }, "only workers can do that");
    game.order(0, Order::Gather { who: one(worker), at }).unwrap();
    game.play_until(MINUTE, |game| game.unit(worker).task == Task::Guard);
    assert_eq!((game.player(0).gold_gathered, game.world().tiles[game.cell(at)]), (4 * 13, Tile::Rubble));
}

#[test]
fn a_building_is_paid_for_blocks_its_tiles_and_is_built_faster_by_more() {
    let turns = [1, 4].map(|crew| {
        let mut game = still(RICH);
        let (workers, housing) = (game.workers(0), game.player(0).housing);
        // It is laid out where the workers stand.
        let plan = game.plan(0, Structure::House, game.unit(workers[2]).pos);
        game.order(0, Order::Build { who: Group::Units(workers[..crew].into()), plan }).unwrap();
        game.play(1);
        game.assert_sound();
        let (house, stats) = (game.find(0, Structure::House).unwrap(), *game.world().balance.building(plan.kind));
        assert_eq!((purse(&game), game.player(0).housing), ((5_000, 5_000 - stats.cost.wood), housing));
        assert!(game.building(house).hp < stats.hp / 5);
        game.play_until(MINUTE, |game| game.building(house).work_left == 0);
        assert_eq!((game.building(house).hp, game.player(0).housing), (stats.hp, housing + stats.housing));
        game.play(1);
        assert_eq!((game.player(0).buildings_built, game.unit(workers[0]).task), (1, Task::Gather));
        game.turn
    });
    assert!(turns[0] > 2 * turns[1], "{turns:?}");
}

#[test]
fn the_query_and_the_order_refuse_a_place_alike() {
    // With no sight of their own the enemies stay where they are, while a worker looks at them.
    let mut game = still("gold = 0\nsight = 0");
    game.order(1, Order::Move { who: Group::Army, to: game.middle() }).unwrap();
    let lookout = game.middle().towards(game.home(0), Fix32::int(11));
    game.order(0, Order::Move { who: one(game.workers(0)[0]), to: lookout }).unwrap();
    game.play(400);
    let (gold, who) = (game.cell(game.nearest(Tile::Gold, game.home(0))), Group::Units(game.workers(0)));
    let mut beside = (-2..=1).flat_map(|x| (-2..=1).map(move |y| gold.offset(x, y)));
    let open = |corner: &Cell| {
        [(0, 0), (0, 1), (1, 0), (1, 1)].iter().all(|&(x, y)| game.world().tiles[corner.offset(x, y)].is_open())
    };
    let (beside, free) = (beside.find(open).unwrap(), game.plan(0, Structure::House, game.home(0)).corner);
    for (kind, corner, reason) in [
        (Structure::House, game.cell(game.home(0)), "something is in the way"),
        (Structure::House, game.cell(game.nearest(Tile::Tree, game.home(0))), "something is in the way"),
        (Structure::House, Cell::new(i32::MAX, i32::MIN), "something is in the way"),
        (Structure::House, beside, "that is too close to the gold"),
        (Structure::House, game.cell(game.unit(game.army(1)[0]).pos), "an enemy is in the way"),
        (Structure::Tower, free, "that costs 50 gold, and you have 20"),
    ] {
        let plan = Plan { kind, corner };
        assert_eq!(game.ask::<Option<Refusal>>("can_build", 0, plan), Some(reason.into()));
        game.refuses(0, Order::Build { who: who.clone(), plan }, reason);
    }
    let plan = Plan { kind: Structure::House, corner: free };
    game.refuses(0, Order::Build { who: Group::Army, plan }, "only workers can do that");
    game.order(0, Order::Build { who: who.clone(), plan }).unwrap();
    game.refuses(0, Order::Build { who, plan }, "something is in the way");
}

#[test]
fn a_builder_goes_on_to_the_next_site() {
    let mut game = still(RICH);
    for _ in 0..3 {
        let plan = game.plan(0, Structure::House, game.home(0));
        game.order(0, Order::Build { who: one(game.workers(0)[0]), plan }).unwrap();
    }
    game.play_until(MINUTE, |game| game.player(0).buildings_built == 3);
}

#[test]
fn a_queue_trains_in_order_and_cancelling_pays_back() {
    let mut game = still(RICH);
    let building = game.build(0, Structure::Barracks, game.home(0).towards(game.middle(), Fix32::int(8)));
    game.order(0, Order::Stop { who: Group::Units(game.workers(0)) }).unwrap();
    let (before, population) = (purse(&game), game.player(0).population);
    for kind in [Kind::Soldier, Kind::Archer, Kind::Archer, Kind::Soldier, Kind::Soldier] {
        game.order(0, Order::Train { building, kind }).unwrap();
    }
    game.refuses(0, Order::Train { building, kind: Kind::Archer }, "that building's queue is full");
    game.play(50);
    game.order(0, Order::Cancel { building, index: 2 }).unwrap();
    assert_eq!(game.building(building).progress, 50);
    [3, 0].into_iter().for_each(|index| game.order(0, Order::Cancel { building, index }).unwrap());
    assert_eq!(game.building(building).queue, [Some(Kind::Archer), Some(Kind::Soldier), None, None, None]);
    for index in [2, 5, 255] {
        game.refuses(0, Order::Cancel { building, index }, "nothing waits at that place in the queue");
    }
    let [archer, soldier] = [Kind::Archer, Kind::Soldier].map(|kind| *game.world().balance.unit(kind));
    let spent = (archer.cost.gold + soldier.cost.gold, archer.cost.wood + soldier.cost.wood);
    assert_eq!((purse(&game), game.player(0).population), ((before.0 - spent.0, before.1 - spent.1), population + 2));
    for (kind, stats) in [(Kind::Archer, archer), (Kind::Soldier, soldier)] {
        let start = game.turn;
        let trained = game.until(|event| if let Event::Trained { kind, .. } = *event { Some(kind) } else { None });
        assert_eq!((trained, game.turn - start), (kind, stats.training.into()));
    }
    assert_eq!((game.army(0).len(), game.player(0).units_trained), (4, 2));
}

#[test]
fn training_is_refused_with_its_reason() {
    let mut game = still("gold = 160\nincome = 0\nhall.housing = 8\nmax_housing = 10\nwood = 500");
    let (hall, worker) = (game.hall(0), Kind::Worker);
    let refuses = |game: &mut Match, building, kind, reason: &str| {
        assert_eq!(game.ask::<Option<Refusal>>("can_train", 0, (building, kind)), Some(reason.into()));
        game.refuses(0, Order::Train { building, kind }, reason);
    };
    let theirs = game.hall(1);
    refuses(&mut game, theirs, worker, "that building is not yours");
    refuses(&mut game, Id::NONE, worker, "that building is gone");
    refuses(&mut game, hall, Kind::Rider, "that is not trained there");
    (0..2).for_each(|_| game.order(0, Order::Train { building: hall, kind: worker }).unwrap());
    refuses(&mut game, hall, worker, "you need another house");
    game.build(0, Structure::House, game.home(0));
    game.order(0, Order::Stop { who: Group::Units(game.workers(0)) }).unwrap();
    game.order(0, Order::Train { building: hall, kind: worker }).unwrap();
    refuses(&mut game, hall, worker, "that costs 50 gold, and you have 10");
    let plan = game.plan(0, Structure::Barracks, game.home(0));
    game.order(0, Order::Build { who: one(game.workers(0)[0]), plan }).unwrap();
    game.play(1);
    let site = game.find(0, Structure::Barracks).unwrap();
    refuses(&mut game, site, Kind::Soldier, "that building is not finished");
    let mut game = still("max_housing = 6");
    let hall = game.hall(0);
    refuses(&mut game, hall, worker, "you cannot have more units");
}

#[test]
fn new_units_go_to_the_rally_point_and_workers_gather_there() {
    let mut game = still(RICH);
    let building = game.hall(0);
    let recruit = |game: &mut Match, to| {
        game.order(0, Order::Rally { building, to }).unwrap();
        game.order(0, Order::Train { building, kind: Kind::Worker }).unwrap();
        game.play(500);
        game.unit(*game.workers(0).last().unwrap())
    };
    let (middle, home, tree) = (game.middle(), game.home(0), game.nearest(Tile::Tree, game.home(0)));
    assert!(recruit(&mut game, middle).pos.within(middle, Fix32::int(2)));
    assert!(recruit(&mut game, home + Vec2::int(1, 1)).pos.within(home, Fix32::int(6)));
    assert_eq!((game.building(building).rally, game.player(0).wood_gathered), (home, 0));
    recruit(&mut game, tree);
    assert!(game.player(0).wood_gathered > 0);
    game.refuses(0, Order::Rally { building, to: Vec2::int(-1, 5) }, "that is off the map");
    game.refuses(1, Order::Rally { building, to: middle }, "that building is not yours");
}

#[test]
fn demolishing_pays_back_what_is_not_yet_built_and_only_once() {
    let mut game = still(RICH);
    let plan = game.plan(0, Structure::Hall, game.middle());
    game.order(0, Order::Build { who: one(game.workers(0)[0]), plan }).unwrap();
    game.play(1);
    game.refuses(0, Order::Demolish { building: game.hall(0) }, "that is your last hall");
    let building = *game.world().buildings.ids().last().unwrap();
    game.order(0, Order::Demolish { building }).unwrap();
    game.refuses(0, Order::Demolish { building }, "that building is gone");
    game.play(1);
    assert_eq!((purse(&game), game.world().tiles[plan.corner]), ((5_000, 5_000), Tile::Rubble));

    // With a second hall the first can go. Only its queue is paid back.
    let first = game.hall(0);
    game.build(0, Structure::Hall, game.middle());
    let before = purse(&game);
    game.order(0, Order::Train { building: first, kind: Kind::Worker }).unwrap();
    game.order(0, Order::Demolish { building: first }).unwrap();
    game.play(1);
    assert_eq!((purse(&game), game.player(0).place, game.player(0).buildings_lost), (before, 0, 0));
    game.assert_sound();
}

#[test]
fn workers_repair() {
    let mut game = still("worker.weapon.damage = [0, 0]");
    let (building, who) = (game.hall(0), Group::Units(game.workers(0)));
    game.refuses(0, Order::Repair { who: who.clone(), building }, "that building needs no work");
    game.refuses(0, Order::Repair { who: who.clone(), building: game.hall(1) }, "that building is not yours");
    game.order(1, Order::Raze { who: Group::Army, building }).unwrap();
    game.play_until(MINUTE, |game| game.army(1).is_empty());
    let whole = game.world().balance.building(Structure::Hall).hp;
    assert!(game.building(building).hp < whole);
    game.order(0, Order::Repair { who, building }).unwrap();
    game.play_until(MINUTE, |game| game.building(building).hp == whole);
}

#[test]
fn in_a_large_battle_fighters_come_in_squads() {
    let mut game = Match::new(1, 2, 600);
    let building = game.build(0, Structure::Barracks, game.home(0));
    game.order(0, Order::Train { building, kind: Kind::Soldier }).unwrap();
    game.play(200);
    assert_eq!((game.world().balance.squad, game.army(0).len()), (3, 303));
    game.assert_sound();
}
