//! What must not change a print.

use crate::*;

#[test]
fn dropping_the_caches_in_every_turn_changes_nothing() {
    let [mut kept, mut dropped] = [(); 2].map(|()| Match::new(3, 3, 120).with_ai(0..3));
    for turn in 1..=3 * MINUTE {
        dropped.engine.drop_caches().unwrap();
        assert_eq!(kept.next_print(), dropped.next_print(), "turn {turn}");
    }
    let world = kept.world();
    assert!(world.tiles.cells().contains(&Tile::Stump) && world.players.buildings_built[0] > 0, "tiles have changed");
    assert!(world.players.units_lost.iter().sum::<u32>() > 0, "armies have marched");
}

#[test]
fn a_loaded_snapshot_has_the_same_future() {
    let mut original = Match::new(4, 4, 300).with_ai(0..4);
    for _ in 0..8 {
        original.play(137);
        let mut engine = Engine::new();
        let turn = engine.load(&original.engine.save(original.turn).unwrap()).unwrap();
        let mut loaded = Match { engine, turn };
        (0..60).for_each(|_| assert_eq!(original.next_print(), loaded.next_print()));
    }
}

#[test]
fn a_wrong_guess_that_is_rolled_back_leaves_no_trace() {
    let [mut straight, mut guessing] = [(); 2].map(|()| Match::new(6, 2, 60).with_ai(0..2));
    guessing.engine.keep_checkpoints(Retention::turns(8)).unwrap();
    for _ in 0..60 {
        let (turn, who) = (guessing.turn, Group::Units(guessing.workers(0)));
        let plan = Plan { kind: Structure::House, corner: guessing.cell(guessing.middle()) };
        _ = guessing.order(0, Order::Build { who, plan });
        guessing.order(1, Order::Move { who: Group::Units(guessing.workers(1)), to: guessing.home(0) }).unwrap();
        guessing.play(8);
        guessing.engine.restore(turn).unwrap();
        guessing.turn = turn;
        if turn == 0 {
            guessing = guessing.with_ai(0..2);
        }
        (0..13).for_each(|_| assert_eq!(straight.next_print(), guessing.next_print()));
    }
}

#[test]
fn a_mass_battle_is_the_same_on_one_thread_and_on_eight() {
    let setup = Setup::new(5, 4).with_rule("units", 20_000);
    let [mut one, mut eight] = [1, 8].map(|threads: usize| {
        let workers = Workers::new(threads.try_into().unwrap()).unwrap();
        Match::start(Engine::with_workers(workers), &setup).with_ai(0..4)
    });
    for turn in 1..=40 {
        assert_eq!(one.next_print(), eight.next_print(), "turn {turn}");
    }
    let last_chunk = &one.world().units.reload[limits::CHUNK_ROWS..];
    assert!(last_chunk.iter().filter(|&&reload| reload > 0).count() > 50, "the second chunk is fighting too");
}

#[test]
fn the_seed_decides_the_island_and_the_dice() {
    let [mut a, mut b] = [1, 2].map(|seed| Match::new(seed, 2, 300).with_ai(0..2));
    assert_ne!(a.world().tiles.cells()[..], b.world().tiles.cells()[..]);
    assert_ne!(a.play(400), b.play(400));
}
