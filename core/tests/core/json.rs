//! JSON for described types.

use std::collections::BTreeMap;

use phalanx_core::{
    json::{decode, decode_all, encode},
    schema::{Body, Registry, Shape, Type},
    *,
};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{fails_with, for_all, lab::Unit, portable::everything};

#[derive(Portable)]
enum Order {
    Halt,
    Face(Angle),
    Pay(Seat, Fix64),
    Move { units: Vec<Id<Unit>>, to: Vec2, speed: Option<u8> },
}

fn described<T: Portable>() -> (Vec<Type>, Shape) {
    let mut registry = Registry::default();
    let shape = T::shape(&mut registry);
    (registry.types().into(), shape)
}

/// The JSON of a value, after checking that its text encodes back to the same bytes.
#[track_caller]
fn round_trip<T: Portable>(value: T) -> Value {
    let (types, shape) = described::<T>();
    let json = decode(&types, &shape, &value.to_bytes()).unwrap();
    assert_eq!(encode(&types, &shape, &json.to_string().parse().unwrap()), Ok(value.to_bytes()));
    json
}

fn encoded<T: Portable>(json: Value) -> Result<Vec<u8>, json::Error> {
    let (types, shape) = described::<T>();
    encode(&types, &shape, &json)
}

#[test]
fn any_value_survives_the_trip_through_text() {
    for_all(100, everything(), |value| _ = round_trip(value));
    for_all(500, any::<(i32, i64, u16, u64)>(), |(small, large, angle, id)| {
        round_trip((
            Fix32::from_bits(small),
            Fix64::from_bits(large),
            Angle::from_bits(angle),
            Id::<Unit>::from_bits(id),
        ));
    });
}

#[test]
fn each_shape_has_its_documented_form() {
    assert_eq!(round_trip(Order::Halt), json!("Halt"));
    assert_eq!(round_trip(Order::Face(Angle::QUARTER)), json!({ "Face": 90.0 }));
    assert_eq!(round_trip(Order::Pay(Seat(2), Fix64::lit("-0.1"))), json!({ "Pay": [2, "-0.1"] }));
    let order = Order::Move { units: vec![Id::from_bits(1 << 32 | 3)], to: Vec2::int(1, -2), speed: None };
    let fields = json!({ "units": [4_294_967_299u64], "to": { "x": 1.0, "y": -2.0 }, "speed": null });
    assert_eq!(round_trip(order), json!({ "Move": fields }));
    assert_eq!(round_trip((u64::MAX, (), [true])), json!(["18446744073709551615", null, [true]]));
    assert_eq!(round_trip([None, Some(None), Some(Some(1u8))]), json!([null, [null], [1]]));
    assert_eq!(round_trip(BTreeMap::from([(1u8, String::from("é"))])), json!([[1, "é"]]));
    assert_eq!(decode_all(&[], &Shape::U16, &[1, 0x80, 1]), Ok(vec![json!(1), json!(128)]));
}

#[test]
fn numbers_may_be_text_and_options_may_be_left_out() {
    let order =
        Order::Move { units: Vec::new(), to: Vec2::new(Fix32::lit("0.1"), Fix32::lit("0.0000153")), speed: None };
    assert_eq!(
        encoded::<Order>(json!({ "Move": { "units": [], "to": { "x": "0.1", "y": 1.53e-5 } } })),
        Ok(order.to_bytes())
    );
    assert_eq!(encoded::<(i64, u8)>(json!([-5, 2.0])), Ok((-5i64, 2u8).to_bytes()));
}

#[test]
fn an_error_says_where_and_what_was_expected() {
    let to = json!({ "x": 0, "y": 0 });
    let cases = [
        (json!("Stop"), r#"expected one of Halt, Face, Pay, Move, found "Stop""#),
        (json!({ "Pay": [1] }), "Pay: expected an array of 2, found [1]"),
        (json!({ "Pay": [70_000, 1] }), "Pay.0: expected a seat, found 70000"),
        (json!({ "Move": { "units": [1, -1], "to": to } }), "Move.units.1: expected an id, found -1"),
        (json!({ "Move": { "units": [] } }), "Move.to: expected an object, found null"),
        (json!({ "Move": { "units": [], "to": to, "sped": 1 } }), "Move.sped: there is no such field"),
        (json!({ "Move": { "units": [], "to": to, "speed": 1.5 } }), "Move.speed: expected a u8, found 1.5"),
        (
            json!({ "Move": { "units": [], "to": { "x": 40_000 } } }),
            "Move.to.x: expected a number within ±32768, found 40000",
        ),
    ];
    for (json, message) in cases {
        assert_eq!(encoded::<Order>(json).unwrap_err().to_string(), message);
    }
    let (types, shape) = described::<Order>();
    fails_with(decode(&types, &shape, &[9]), "there is no variant 9");
    fails_with(decode(&types, &shape, &[0, 0]), "left over");
    fails_with(decode(&types, &shape, &[3, 0, 2]), "to: the bytes end too soon");
}

#[test]
fn a_broken_description_is_an_error() {
    fails_with(decode(&[], &Shape::Named(0), &[]), "names a type that it lacks");
    let nothing = Shape::Tuple(Vec::new());
    fails_with(decode_all(&[], &nothing, &[0]), "too many empty values");
    fails_with(decode(&[], &Shape::Array(Box::new(nothing), u32::MAX), &[]), "too many empty values");
}

#[test]
fn long_names_cannot_multiply_the_memory_that_a_value_takes() {
    let (list, bytes) = (|item| Shape::List(Box::new(item)), vec![(0_u32, 0_u32); 100].to_bytes());
    let item = list(Shape::Tuple(vec![Shape::Named(0), Shape::U8]));
    for (len, allowed) in [(1000, true), (100_000, false)] {
        let name = "n".repeat(len);
        let field = Body::Struct(vec![(name.clone(), Shape::U8)]);
        let variants = [Vec::new(), vec![("0".into(), Shape::Tuple(Vec::new()))]];
        for body in variants.map(|fields| Body::Enum(vec![(name.clone(), fields)])).into_iter().chain([field]) {
            assert_eq!(decode(&[Type { name: "Item".into(), body }], &item, &bytes).is_ok(), allowed);
        }
        assert_eq!(json::ids(&[], &list(Shape::Id(name)), &bytes).is_ok(), allowed);
    }
}

#[test]
fn endless_nesting_is_refused_within_the_smallest_stack() {
    /// What a wasm module and a main thread on Windows get.
    const STACK_BYTES: usize = 1 << 20;
    let endless = || {
        let itself = |name: &str| vec![(name.to_owned(), Shape::Named(0))];
        let deep =
            (0..300).fold(Value::Null, |inner, _| Value::Object([("in".to_owned(), inner)].into_iter().collect()));
        for body in
            [Body::Struct(itself("0")), Body::Struct(itself("in")), Body::Enum(vec![("in".into(), itself("0"))])]
        {
            let types = [Type { name: "Endless".into(), body }];
            fails_with(decode(&types, &Shape::Named(0), &[0; 300]), "nest");
            fails_with(encode(&types, &Shape::Option(Box::new(Shape::Named(0))), &deep), "nest");
        }
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(endless).unwrap().join().unwrap();
}
