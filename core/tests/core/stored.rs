//! Stored forms have no padding, zero what they do not use, and load from nothing else.

use std::fmt::Debug;

use phalanx_core::*;
use proptest::{collection::vec, prelude::*};

use crate::{for_all, lab::Unit};

#[derive(Clone, Copy, Debug, PartialEq, Portable)]
enum Task {
    Idle,
    Wait(u8),
    Build { kind: bool, cost: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Portable)]
struct Tagged<T> {
    tag: u8,
    inner: T,
}

#[track_caller]
fn stored_as<T: Stored + PartialEq + Debug>(value: T, form: &[u8]) {
    let mut dirty = vec![0xaa; T::SIZE];
    value.store(&mut dirty);
    assert_eq!((&dirty[..], T::load(form)), (form, Some(value)));
}

#[test]
fn each_kind_of_type_has_its_documented_form() {
    stored_as(-2i16, &[0xfe, 0xff]);
    stored_as(true, &[1]);
    stored_as(Vec2::int(1, -1), &[0, 0, 1, 0, 0, 0, 0xff, 0xff]);
    stored_as(Fix64::ONE, &[0, 0, 0, 0, 1, 0, 0, 0]);
    stored_as((Angle::QUARTER, Seat(3)), &[0, 0x40, 3, 0]);
    stored_as(Id::<Unit>::from_bits(2 << 32 | 5), &[5, 0, 0, 0, 2, 0, 0, 0]);
    stored_as([Some(7u16), None], &[1, 7, 0, 0, 0, 0]);
    stored_as(Task::Idle, &[0; 6]);
    stored_as(Task::Wait(9), &[1, 9, 0, 0, 0, 0]);
    stored_as(Task::Build { kind: true, cost: 258 }, &[2, 1, 2, 1, 0, 0]);
    stored_as(Tagged { tag: 1, inner: 2u32 }, &[1, 2, 0, 0, 0]);
    stored_as(Tagged { tag: 1, inner: None::<Task> }, &[1, 0, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn no_other_bytes_load() {
    assert_eq!(bool::load(&[2]), None);
    assert_eq!(Option::<u8>::load(&[0, 1]), None);
    assert_eq!(Option::<u8>::load(&[2, 0]), None);
    assert_eq!(<[bool; 2]>::load(&[1, 3]), None);
    for form in [[3, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0, 1], [1, 9, 1, 0, 0, 0], [2, 2, 0, 0, 0, 0]] {
        assert_eq!(Task::load(&form), None);
    }
    for_all(1000, vec(prop_oneof![2 => Just(0), 1 => 0..4u8], 7), |form| {
        Option::<Task>::load(&form).into_iter().for_each(|value| stored_as(value, &form));
    });
}
