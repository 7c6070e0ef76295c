//! The encoding is postcard's, and only its canonical form decodes.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    fmt::Debug,
};

use phalanx_core::{
    DecodeError::{self, *},
    Portable,
    limits::MAX_DEPTH,
    schema::{Body, Registry, Shape},
};
use proptest::{
    collection::{btree_map, btree_set, vec, vec_deque},
    prelude::*,
};
use serde::Serialize;

use crate::for_all;

#[derive(Clone, Debug, PartialEq, Portable, Serialize)]
pub struct Marker;

#[derive(Clone, Debug, PartialEq, Portable, Serialize)]
pub struct Pair<A, B>(A, B);

#[derive(Clone, Debug, PartialEq, Portable, Serialize)]
pub enum Tree {
    Empty,
    Leaf(i16),
    Fork { left: Box<Tree>, rest: Vec<Tree> },
}

type Integers = ((u8, u16, u32, u64), (i8, i16, i32, i64));

#[derive(Clone, Debug, PartialEq, Portable, Serialize)]
pub struct Everything {
    integers: Integers,
    r#type: Pair<String, [bool; 2]>,
    nothing: (Option<Marker>, ()),
    maybe: Option<Option<u8>>,
    queue: VecDeque<u16>,
    set: BTreeSet<i8>,
    map: BTreeMap<u16, Vec<u8>>,
    tree: Tree,
}

pub fn everything() -> impl Strategy<Value = Everything> {
    let tree = prop_oneof![Just(Tree::Empty), any::<i16>().prop_map(Tree::Leaf)].prop_recursive(3, 8, 2, |tree| {
        (tree.clone(), vec(tree, 0..3)).prop_map(|(left, rest)| Tree::Fork { left: Box::new(left), rest })
    });
    let plain = any::<(Integers, [bool; 2], bool, Option<Option<u8>>)>();
    let map = btree_map(any::<u16>(), vec(any::<u8>(), 0..3), 0..3);
    (plain, vec(any::<char>(), 0..4), vec_deque(any::<u16>(), 0..3), btree_set(any::<i8>(), 0..4), map, tree).prop_map(
        |((integers, flags, marked, maybe), text, queue, set, map, tree)| {
            let (r#type, nothing) = (Pair(String::from_iter(text), flags), (marked.then_some(Marker), ()));
            Everything { integers, r#type, nothing, maybe, queue, set, map, tree }
        },
    )
}

#[test]
fn the_encoding_is_postcards_and_reads_back() {
    for_all(300, everything(), |value| {
        let bytes = value.to_bytes();
        assert_eq!(bytes, postcard::to_allocvec(&value).unwrap());
        assert!(bytes.len() >= Everything::MIN_BYTES);
        assert_eq!(Everything::from_bytes(&bytes), Ok(value));
    });
}

#[track_caller]
fn refused<T: Portable + Debug>(bytes: &[u8], why: DecodeError) {
    assert_eq!(T::from_bytes(bytes).unwrap_err(), why);
}

#[test]
fn every_other_form_is_refused() {
    refused::<u16>(&[0x80, 0], Padded);
    refused::<i32>(&[0x81, 0x80, 0], Padded);
    refused::<u64>(&[0xff, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0], Padded);
    refused::<Tree>(&[0x80, 0], Padded);
    refused::<String>(&[0x81, 0, b'a'], Padded);
    refused::<Vec<u8>>(&[0x81, 0x80, 0x80, 0x80, 0x80, 0, 7], Invalid);
    refused::<u16>(&[0xff, 0xff, 4], Invalid);
    refused::<bool>(&[2], Invalid);
    refused::<Option<u8>>(&[2, 0], Invalid);
    refused::<String>(&[2, 0xc0, 0x80], Invalid);
    refused::<Tree>(&[3], UnknownVariant(3));
    refused::<BTreeSet<u8>>(&[2, 5, 4], Unsorted);
    refused::<BTreeSet<u8>>(&[2, 5, 5], Unsorted);
    refused::<BTreeMap<u8, u8>>(&[2, 5, 0, 4, 1], Unsorted);
    refused::<BTreeMap<u8, u8>>(&[2, 5, 0, 5, 1], Unsorted);
    refused::<u8>(&[1, 0], Trailing);
    refused::<[u8; 3]>(&[1, 2], Short);
    refused::<Vec<[u64; 1000]>>(&[0xff, 0xff, 0xff, 0xff, 0x0f, 0], Short);
}

#[test]
fn nesting_stops_at_the_limit() {
    let nested = |depth: u32| [vec![2; depth as usize - 1], vec![0; depth as usize]].concat();
    assert_eq!(Tree::from_bytes(&nested(MAX_DEPTH)).unwrap().to_bytes(), nested(MAX_DEPTH));
    refused::<Tree>(&nested(MAX_DEPTH + 1), TooDeep);
    refused::<Tree>(&nested(100_000), TooDeep);
    let wide = vec![Tree::Empty; 3 * MAX_DEPTH as usize];
    assert_eq!(Vec::from_bytes(&wide.to_bytes()), Ok(wide));
}

#[test]
fn damaged_bytes_are_refused_or_are_the_encoding_of_what_they_give() {
    let byte = prop_oneof![0..4u8, Just(0x80), any::<u8>()];
    for_all(200, (everything(), vec((any::<prop::sample::Index>(), byte), 20)), |(value, damage)| {
        let bytes = value.to_bytes();
        for (at, byte) in damage {
            let (at, mut changed, mut longer) = (at.index(bytes.len()), bytes.clone(), bytes.clone());
            changed[at] = byte;
            longer.insert(at, byte);
            for damaged in [changed, longer] {
                assert!(Everything::from_bytes(&damaged).ok().is_none_or(|value| value.to_bytes() == damaged));
            }
            assert!(Everything::from_bytes(&bytes[..at]).is_err());
        }
    });
}

#[test]
fn random_bytes_are_refused_or_encode_back_the_same() {
    for_all(2000, vec(prop_oneof![3 => 0..3u8, 1 => any::<u8>()], 0..8), |bytes| {
        assert!(Tree::from_bytes(&bytes).ok().is_none_or(|value| value.to_bytes() == bytes));
        assert!(BTreeMap::<i16, String>::from_bytes(&bytes).ok().is_none_or(|value| value.to_bytes() == bytes));
    });
}

#[test]
fn recursive_and_generic_types_describe_themselves() {
    let mut registry = Registry::default();
    let shapes = [Tree::shape, Pair::<u8, Tree>::shape, Pair::<u8, bool>::shape, Tree::shape];
    assert_eq!(shapes.map(|shape| shape(&mut registry)), [0, 1, 2, 0].map(Shape::Named));
    let Body::Enum(variants) = &registry.types()[0].body else { panic!("a tree is an enum") };
    let fork = vec![("left".into(), Shape::Named(0)), ("rest".into(), Shape::List(Box::new(Shape::Named(0))))];
    assert_eq!(variants[2], ("Fork".into(), fork));
    assert_eq!(registry.types()[2].body, Body::Struct(vec![("0".into(), Shape::U8), ("1".into(), Shape::Bool)]));
}
