//! The map.

use crate::*;

#[test]
fn every_seat_starts_alike_and_all_open_ground_is_joined() {
    for (seats, seed) in (1..=8).flat_map(|seats| (0..6).map(move |seed| (seats, seed))) {
        let mut game = Match::new(seed, seats, 100);
        game.assert_sound();
        let (tiles, case) = (&game.world().tiles, format!("{seats} seats, seed {seed}"));
        let field =
            Terrain::new(tiles, |tile: Tile| tile.is_open().then_some(1)).flow_field([game.cell(game.middle())]);
        assert!(game.cells().all(|cell| tiles[cell].is_open() == field.cost(cell).is_some()), "{case}");
        let count = |tile| tiles.cells().iter().filter(|&&other| other == tile).count();
        assert_eq!(count(Tile::Gold), 8 * usize::from(seats), "{case}");
        assert!(count(Tile::Tree) > 36 * usize::from(seats) && count(Tile::Rock) + count(Tile::Water) > 0, "{case}");

        let near = |seat, tile, tiles: i32| {
            let within = |&cell: &Cell| game.centre(cell).within(game.home(seat), Fix32::int(2 * tiles));
            game.cells().filter(|&cell| game.world().tiles[cell] == tile).filter(within).count()
        };
        for seat in 0..seats {
            assert!(near(seat, Tile::Gold, 8) == 4 && near(seat, Tile::Tree, 12) >= 36, "{case}");
            assert_eq!(game.army(seat).len(), 100 / usize::from(seats));
        }
        if seed == 0 {
            game.play(MINUTE);
            let gathered =
                Vec::from_iter((0..seats).map(|seat| game.player(seat)).map(|it| it.gold_gathered + it.wood_gathered));
            let (least, most) = (gathered.iter().min().unwrap(), gathered.iter().max().unwrap());
            assert!(least * 100 >= most * 85, "{case}: {gathered:?}");
        }
    }
}

#[test]
fn an_island_for_two_or_four_is_the_same_turned_about() {
    for (seats, seed) in [2, 4].into_iter().flat_map(|seats| (0..6).map(move |seed| (seats, seed))) {
        let game = Match::new(seed, seats, 0);
        let (tiles, last) = (&game.world().tiles, game.world().tiles.width() as i32 - 1);
        let turned = |Cell { x, y }| if seats == 2 { Cell::new(last - x, last - y) } else { Cell::new(last - y, x) };
        let odd = game.cells().filter(|&cell| tiles[cell] != tiles[turned(cell)]).count();
        assert!(odd <= 4, "{seats} seats, seed {seed}: {odd} tiles");
    }
}

#[test]
fn the_rules_hold_at_the_ends_of_their_ranges() {
    for (seats, units, quick) in [(1, 0, 1), (1, 2_000, 0), (8, 1_499, 0), (8, 2_000, 1), (3, 100_000, 0)] {
        let setup = Setup::new(2, seats).with_rule("units", units).with_rule("quick", quick);
        let mut game = Match::start(Engine::new(), &setup).with_ai(0..seats);
        game.play(2);
        game.assert_sound();
        assert_eq!(game.army(0).len() as i64, if quick == 1 { units } else { units / i64::from(seats) });
    }
}
