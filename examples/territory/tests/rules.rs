//! The rules, on small maps.

use phalanx_core::{pack::Asset, *};
use phalanx_inspect::{SelfTest, TestMatch};
use std::collections::BTreeSet;
use territory::map::{self, Ground, Land};
use territory::{Order, Territory, WILD};

const GRACE: u64 = 20;

/// A plain of 60 by 20, with sea in column 0 and mountains in column 40.
fn valley() -> Vec<u8> {
    let mut row = [Ground::Plain; 60];
    (row[0], row[40]) = (Ground::Sea, Ground::Mountain);
    map::encode(60, 20, &row.repeat(20))
}

fn start(seats: u16) -> TestMatch<Territory> {
    SelfTest::of::<Territory>().asset(map::FILE, &valley()).seats(seats).rule("grace", GRACE as i64).start().unwrap()
}

fn play(game: &mut TestMatch<Territory>, turns: u64) {
    (0..turns).for_each(|_| drop(game.step()));
}

fn spawn(x: i32) -> Order {
    Order::Spawn(Cell::new(x, 10))
}

#[test]
fn a_bad_map_says_what_is_wrong() {
    let good = valley();
    for (bytes, error) in [
        (&b"GIF89a"[..], "does not begin with TMAP"),
        (&good[..6], "cut off at byte 6"),
        (&good[..11], "cut off at byte 11"),
        (&good[..10], "hold 1 tiles, but 60 by 20 is 1200"),
        (&map::encode(1, 1, &[Ground::Plain; 2]), "hold 2 tiles"),
        (&map::encode(0, 5, &[]), "from 1 to 2048"),
        (&map::encode(9000, 5, &[]), "from 1 to 2048"),
        (&map::encode(1, 1, &[Ground::Sea]), "no land"),
    ] {
        let said = Land::parse(bytes).err().unwrap();
        assert!(said.contains(error), "{said}");
    }
    let missing = Engine::<Territory>::new().start(&Setup::new(1, 1)).unwrap_err();
    assert!(missing.to_string().contains("needs the pack world.map"));
}

#[test]
fn a_nation_spawns_once_on_free_land() {
    let mut game = start(2);
    game.send(Seat(0), &spawn(10)).unwrap();
    assert_eq!(game.send(Seat(0), &spawn(30)).unwrap_err().0, "you already have a nation");
    for x in [0, 10, 40, -1, i32::MAX] {
        assert_eq!(game.send(Seat(1), &spawn(x)).unwrap_err().0, "pick free land");
    }
}

#[test]
fn conquest_stops_at_sea_and_mountains() {
    let mut game = start(2);
    game.send(Seat(0), &spawn(10)).unwrap();
    game.send(Seat(1), &spawn(30)).unwrap();
    assert!(game.send(Seat(0), &Order::Attack { target: 1, percent: 50 }).is_err());
    for target in [WILD, 1] {
        for _ in 0..20 {
            // It is refused once nothing is left to take.
            game.send(Seat(0), &Order::Attack { target, percent: 100 }).ok();
            play(&mut game, 100);
        }
    }
    assert_eq!(game.world().nations.tiles[..], [39 * 20, 0]);
    game.send(Seat(1), &spawn(50)).unwrap();
}

#[test]
fn a_leaver_crumbles_and_a_newcomer_starts_afresh() {
    let mut game = start(1);
    game.send(Seat(0), &spawn(10)).unwrap();
    game.send(Seat(0), &Order::Attack { target: WILD, percent: 100 }).unwrap();
    play(&mut game, 10);
    game.change_seat(SeatChange::new(Seat(0), Holder::Empty));
    play(&mut game, GRACE);
    assert!(game.world().nations.tiles[0] > 0);
    play(&mut game, 2);
    assert!(game.world().owners.cells().iter().all(|&owner| owner == WILD));
    assert!(game.world().armies.is_empty() && game.world().fronts.is_empty());
    game.change_seat(SeatChange::new(Seat(0), Holder::Player));
    play(&mut game, 1);
    game.send(Seat(0), &spawn(10)).unwrap();
}

#[test]
fn the_ai_and_a_returning_player_keep_a_nation_and_a_newcomer_does_not() {
    let mut game = start(1);
    game.send(Seat(0), &spawn(10)).unwrap();
    play(&mut game, 1);
    game.change_seat(SeatChange::new(Seat(0), Holder::Ai));
    play(&mut game, 1);
    game.change_seat(SeatChange::new(Seat(0), Holder::Empty));
    game.change_seat(SeatChange::back(Seat(0)));
    play(&mut game, GRACE + 5);
    assert!(game.world().nations.tiles[0] > 0);
    game.change_seat(SeatChange::new(Seat(0), Holder::Player));
    assert!(game.send(Seat(0), &Order::Retreat).is_err());
    play(&mut game, 1);
    assert_eq!(game.world().nations.tiles[0], 0);
}

#[test]
fn the_fronts_are_those_that_a_search_finds() {
    let mut game = start(8);
    (0..8).for_each(|seat| game.change_seat(SeatChange::new(Seat(seat), Holder::Ai)));
    for _ in 0..30 {
        play(&mut game, 30);
        let (Territory { owners, fronts, .. }, map) = (game.world(), Land::parse(&valley()).unwrap());
        let land = (0..1200).map(|at| Cell::new(at % 60, at / 60)).filter(|&cell| map.is_open(cell));
        let pairs =
            land.flat_map(|cell| cell.neighbours().map(|next| (owners[cell], owners.get(next).unwrap_or(WILD), cell)));
        let found: BTreeSet<_> = pairs.filter(|(owner, facing, _)| owner != facing).collect();
        assert_eq!(found, fronts.keys().map(|front| (front.owner, front.facing, front.cell)).collect());
    }
}
