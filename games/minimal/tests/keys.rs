//! Held keys are state: one command moves a dot for many turns.

use minimal::{Chase, Order};
use phalanx_core::*;

/// A match whose one dot rests in the middle of the field.
fn centred() -> Engine<Chase> {
    let mut engine = Engine::new();
    engine.start(&Setup::new(1, 1)).unwrap();
    assert_eq!(play(&mut engine, &Order::MoveTo(Vec2::int(16, 16)), 100), Vec2::int(16, 16));
    engine
}

/// Gives one order, plays some turns, and says where the dot is.
fn play(engine: &mut Engine<Chase>, order: &Order, turns: u32) -> Vec2 {
    assert_eq!(engine.command(Seat(0), &order.to_bytes()).unwrap(), None);
    for _ in 0..turns {
        engine.step().unwrap();
    }
    engine.world().unwrap().dots.pos[0]
}

#[test]
fn a_held_key_moves_the_dot_until_it_is_let_go() {
    let mut engine = centred();
    assert_eq!(play(&mut engine, &Order::Hold(Vec2::int(1, 0)), 20), Vec2::int(21, 16));
    assert_eq!(play(&mut engine, &Order::Hold(Vec2::ZERO), 20), Vec2::int(21, 16));
}

#[test]
fn a_tap_ends_a_hold_and_a_hold_ends_a_tap() {
    let mut engine = centred();
    play(&mut engine, &Order::Hold(Vec2::int(0, -1)), 4);
    assert_eq!(play(&mut engine, &Order::MoveTo(Vec2::int(16, 20)), 40), Vec2::int(16, 20));
    play(&mut engine, &Order::MoveTo(Vec2::int(0, 20)), 4);
    assert_eq!(play(&mut engine, &Order::Hold(Vec2::ZERO), 40), Vec2::int(15, 20));
}

#[test]
fn no_direction_is_faster_than_another_or_leaves_the_field() {
    for way in [Vec2::int(1, 1), Vec2::new(Fix32::MAX, Fix32::MAX), Vec2::new(Fix32::EPSILON, Fix32::EPSILON)] {
        let mut engine = centred();
        let gone = play(&mut engine, &Order::Hold(way), 20).distance(Vec2::int(16, 16));
        assert!((Fix32::ratio(499, 100)..=Fix32::int(5)).contains(&gone), "{way:?} went {gone}");
        assert_eq!(play(&mut engine, &Order::Hold(way), 100), Vec2::int(32, 32));
    }
}
