//! What a thin client is told.

use crate::*;

/// What is hidden from a seat, with columns by their names.
struct Fog {
    names: Vec<String>,
    hidden: Vec<Hidden>,
}

impl Fog {
    fn of(game: &mut Match, seat: Option<u16>) -> Self {
        let parts = game.engine.describe().unwrap().parts;
        let names = parts.iter().flat_map(|part| part.columns.iter().map(|it| format!("{}.{}", part.name, it.name)));
        Self { names: names.collect(), hidden: game.engine.sight(seat.map(Seat)).unwrap() }
    }

    /// For a table's `id`, whether the whole row is hidden.
    #[track_caller]
    fn hides(&self, name: &str, row: usize) -> bool {
        let place = self.names.iter().position(|known| known == name).expect("there is such a column") as u32;
        self.hidden.iter().any(|hidden| match hidden {
            Hidden::Column(column) => *column == place,
            Hidden::Rows(column, mask) => *column == place && is_set(mask, row),
            _ => false,
        })
    }

    fn hides_event(&self, index: usize) -> bool {
        self.hidden.iter().any(|hidden| matches!(hidden, Hidden::Events(mask) if is_set(mask, index)))
    }

    /// The columns of a table that show in a row.
    fn shown(&self, table: &str, row: usize) -> String {
        let own = self.names.iter().filter_map(|name| Some((name, name.strip_prefix(table)?.strip_prefix('.')?)));
        let shown = own.filter(|&(name, column)| !["id", "$slots"].contains(&column) && !self.hides(name, row));
        shown.map(|(_, column)| column).collect::<Vec<_>>().join(" ")
    }
}

fn is_set(mask: &[u8], index: usize) -> bool {
    mask[index / 8] >> (index % 8) & 1 == 1
}

/// The rule as the manual gives it, with the usual numbers.
fn sees(game: &Match, seat: u16) -> impl Fn(Cell) -> bool + use<> {
    let (world, tile) = (game.world(), u32::from(game.world().balance.tile));
    let units = world.units.iter().filter(|(_, unit)| unit.owner == Seat(seat)).map(|(_, unit)| game.cell(unit.pos));
    let finished = world.buildings.iter().filter(|(_, it)| it.owner == Seat(seat) && it.work_left == 0);
    let mut eyes: Vec<_> = units.chain(finished.flat_map(|(_, building)| footprint(game, &building))).collect();
    eyes.sort_by_key(|eye| (eye.x, eye.y));
    eyes.dedup();
    let radius = 12u32.div_ceil(tile) as i32 + 1;
    move |cell| eyes.iter().any(|eye| (eye.x - cell.x).pow(2) + (eye.y - cell.y).pow(2) <= radius * (radius + 1))
}

fn footprint(game: &Match, building: &Building) -> Vec<Cell> {
    let balance = &game.world().balance;
    let half = Fix32::ratio(i32::from(balance.building(building.kind).size) * i32::from(balance.tile), 2);
    let gap = |cell| game.centre(cell) - building.pos;
    game.cells().filter(|&cell| gap(cell).x.abs() < half && gap(cell).y.abs() < half).collect()
}

/// Checks every tile, unit and building, and counts the enemies that are hidden and those that are seen.
fn check(game: &mut Match, seat: u16) -> [usize; 2] {
    let (fog, sees, mut enemies) = (Fog::of(game, Some(seat)), sees(game, seat), [0; 2]);
    for (index, cell) in game.cells().enumerate() {
        assert_eq!([fog.hides("tiles.cells", index), fog.hides("stock.cells", index)], [!sees(cell); 2], "{cell:?}");
    }
    for (row, (_, unit)) in game.world().units.iter().enumerate() {
        let seen = sees(game.cell(unit.pos));
        assert_eq!(fog.hides("units.id", row), !seen);
        enemies[usize::from(seen)] += usize::from(unit.owner != Seat(seat));
        if let Some(target) = game.world().units.row(unit.target).filter(|_| unit.owner == Seat(seat)) {
            assert!(unit.activity != Activity::Fighting || !fog.hides("units.id", target), "a unit sees what it hits");
        }
    }
    for (row, (_, building)) in game.world().buildings.iter().enumerate() {
        let seen = building.owner == Seat(seat) || footprint(game, &building).into_iter().any(&sees);
        assert_eq!(fog.hides("buildings.id", row), !seen);
    }
    enemies
}

#[test]
fn a_seat_sees_a_disc_round_each_unit_and_finished_building() {
    for (setup, checks, every) in [(Match::new(3, 8, 240), 8, 150), (Match::new(5, 2, 4_000), 1, 20)] {
        let (seats, mut enemies) = (setup.world().players.len() as u16, [0; 2]);
        let mut game = setup.with_ai(0..seats);
        for round in 0..checks {
            game.play(every);
            let [hidden, seen] = check(&mut game, round % seats);
            enemies = [enemies[0] + hidden, enemies[1] + seen];
        }
        assert!(enemies[0] > 0 && enemies[1] > 0, "{enemies:?}");
    }
}

#[test]
fn looking_changes_nothing() {
    let [mut watched, mut alone] = [(); 2].map(|()| Match::new(3, 2, 60).with_ai(0..2));
    for _ in 0..200 {
        assert_eq!(watched.next_print(), alone.next_print());
        assert_eq!(watched.engine.sight(Some(Seat(0))), watched.engine.sight(Some(Seat(0))));
    }
}

#[test]
fn an_enemy_in_sight_keeps_its_orders_and_its_purse() {
    let mut game = Match::new(1, 2, 12);
    game.order(0, Order::Move { who: Group::Army, to: game.home(1) }).unwrap();
    game.order(1, Order::Move { who: Group::Army, to: game.home(0) }).unwrap();
    let (friend, foe) = (game.army(0)[0], game.army(1)[0]);
    game.play_until(MINUTE, |game| game.unit(friend).pos.within(game.unit(foe).pos, Fix32::int(11)));
    let fog = Fog::of(&mut game, Some(0));
    let [friend, foe] = [friend, foe].map(|id| game.world().units.row(id).unwrap());
    assert!(!fog.hides("units.id", foe));
    assert_eq!(fog.shown("units", friend), "owner kind pos hp activity aim reload load cargo task");
    assert_eq!(fog.shown("units", foe), "owner kind pos hp activity reload load");
    assert_eq!(fog.shown("buildings", 0), "owner kind pos hp work_left queue progress rally");
    assert_eq!(fog.shown("buildings", 1), "owner kind pos hp work_left");
    assert!(fog.shown("players", 0).starts_with("gold wood population housing place turns gold_gathered"));
    assert_eq!((fog.shown("players", 1).as_str(), fog.hides("players.id", 1)), ("place turns", false));
}

#[test]
fn an_observer_and_a_seat_that_is_out_see_nothing_until_the_end() {
    let mut game = Match::new(2, 3, 30);
    let hidden_rows = |game: &mut Match, seat| {
        let (fog, world) = (Fog::of(game, seat), game.world());
        let lengths = [world.units.len(), world.buildings.len(), world.tiles.cells().len()];
        let parts = ["units.id", "buildings.id", "tiles.cells"].into_iter().zip(lengths);
        parts.flat_map(|(name, rows)| (0..rows).map(move |row| (name, row))).map(|it| fog.hides(it.0, it.1)).collect()
    };
    game.order(2, Order::Surrender).unwrap();
    game.play(1);
    for seat in [None, Some(2)] {
        let rows: Vec<bool> = hidden_rows(&mut game, seat);
        assert!(!rows.contains(&false));
        assert_eq!(Fog::of(&mut game, seat).shown("players", 0), "place turns");
    }
    let observer = Fog::of(&mut game, None).hidden;
    assert!(["can_build", "can_train"].iter().all(|&name| observer.contains(&Hidden::Query(name.into()))));

    game.order(1, Order::Surrender).unwrap();
    game.finish(1);
    for seat in [None, Some(0), Some(2)] {
        assert!(!hidden_rows(&mut game, seat).contains(&true));
        assert!(Fog::of(&mut game, seat).shown("players", 1).ends_with("buildings_razed buildings_lost"));
    }
}

#[test]
fn events_in_the_fog_and_news_for_others_are_not_told() {
    let (mut game, mut met) = (Match::new(3, 4, 120).with_ai(0..4), std::collections::BTreeSet::new());
    for _ in 0..3 * MINUTE {
        let events = game.play(1);
        if events.is_empty() || game.world().outcome().is_some() {
            continue;
        }
        let (fog, nobody, sees) = (Fog::of(&mut game, Some(0)), Fog::of(&mut game, None), sees(&game, 0));
        for (index, event) in events.iter().enumerate() {
            let (own, seen) = (|owner| owner == Seat(0), |at| sees(game.cell(at)));
            let (sort, told) = match *event {
                Event::TreeCut { at, .. } => ("cut", seen(at)),
                Event::Shot { owner, from, to, .. } => ("shot", own(owner) || seen(from) && seen(to)),
                Event::Died { owner, at, .. } => ("died", own(owner) || seen(at)),
                Event::Built { owner, at, .. } | Event::Destroyed { owner, at, .. } => ("site", own(owner) || seen(at)),
                Event::Trained { owner, .. } | Event::UnderAttack { owner, .. } => ("news", own(owner)),
                Event::Defeated { .. } => ("defeat", true),
            };
            assert_eq!((fog.hides_event(index), nobody.hides_event(index)), (!told, sort != "defeat"), "{event:?}");
            met.insert((sort, told));
        }
    }
    for sort in ["cut", "shot", "died", "site", "news"] {
        assert!(met.contains(&(sort, true)) && met.contains(&(sort, false)), "{sort} is missing from {met:?}");
    }
}

#[test]
fn the_query_and_the_reasons_of_refusals_do_not_tell_what_is_in_the_fog() {
    let mut game = Match::with_pack(12, "gold = 0").unwrap();
    let who = Group::Units(game.workers(0));
    let places = [game.home(1), game.nearest(Tile::Gold, game.home(1)), game.unit(game.army(1)[0]).pos];
    let (blocked, free) = (places.map(|at| game.cell(at)), game.cell(game.middle()));
    for corner in blocked.into_iter().chain([free]) {
        let [house, tower] = [Structure::House, Structure::Tower].map(|kind| Plan { kind, corner });
        assert_eq!(game.ask::<Option<Refusal>>("can_build", 0, house), None);
        game.refuses(0, Order::Build { who: who.clone(), plan: tower }, "that costs 50 gold, and you have 0");
        let refusal = game.order(0, Order::Build { who: who.clone(), plan: house }).err();
        assert_eq!(refusal.as_deref(), (corner != free).then_some("something in the fog is in the way"));
    }
    game.play(1);
    let (fog, side) = (Fog::of(&mut game, Some(0)), game.world().tiles.width() as i32);
    assert!(fog.hides("tiles.cells", (free.y * side + free.x) as usize), "a site is no scout");
    assert!(!fog.hides("buildings.id", 2));
}
