//! Values on their way to and from JavaScript. They are built and read in place, as JSON macros and a parser would add
//! much to the download.

use std::{collections::BTreeMap, time::Duration};

use js_sys::{Array, Object};
use phalanx_core::{Holder, Print, Seat};
use serde_json::Value;
use wasm_bindgen::{JsCast, JsValue};

use crate::Outcome;

/// Arrays and objects within one another in what a page gives. Reading them recurses.
const MAX_NESTING: u32 = 256;

/// A plain object, from fields as in a struct expression.
macro_rules! object {
    ($($key:ident $(: $value:expr)?),* $(,)?) => {
        $crate::js::object_of(concat!($(stringify!($key), " "),*), &[$(&object!(@value $key $($value)?)),*])
    };
    (@value $key:ident) => { $key };
    (@value $key:ident $value:expr) => { $value };
}

pub(crate) trait ToJs {
    fn to_js(&self) -> JsValue;
}

macro_rules! to_js {
    ($($($ty:ty),+ => |$this:ident| $body:expr;)*) => {$($(
        impl ToJs for $ty {
            fn to_js(&self) -> JsValue {
                let $this = self;
                $body
            }
        }
    )+)*};
}

to_js! {
    JsValue => |value| value.clone();
    bool => |flag| JsValue::from_bool(*flag);
    u8, u16, u32, u64, usize, i64 => |number| JsValue::from_f64(*number as f64);
    f64 => |number| JsValue::from_f64(*number);
    str, String => |text| JsValue::from_str(text);
    Seat => |seat| seat.0.to_js();
    Print => |print| print.to_string().to_js();
    Duration => |time| (time.as_secs_f64() * 1000.0).to_js();
    Value => |value| parse(&value.to_string());
    Holder => |holder| ["Player", "Ai", "Empty"][*holder as usize].to_js();
    BTreeMap<String, i64> => |map| {
        // Unlike an assignment, this makes a field even of the name `__proto__`.
        Object::from_entries(&list(map.iter())).map_or(JsValue::NULL, JsValue::from)
    };
}

impl<T: ToJs + ?Sized> ToJs for &T {
    fn to_js(&self) -> JsValue {
        T::to_js(self)
    }
}

impl<T: ToJs> ToJs for Option<T> {
    fn to_js(&self) -> JsValue {
        self.as_ref().map_or(JsValue::NULL, T::to_js)
    }
}

impl<T: ToJs> ToJs for Vec<T> {
    fn to_js(&self) -> JsValue {
        list(self)
    }
}

impl<A: ToJs, B: ToJs> ToJs for (A, B) {
    fn to_js(&self) -> JsValue {
        Array::of2(&self.0.to_js(), &self.1.to_js()).into()
    }
}

pub(crate) fn object_of(keys: &str, values: &[&dyn ToJs]) -> JsValue {
    let object = Object::new().into();
    keys.split_ascii_whitespace().zip(values).for_each(|(key, value)| set(&object, key, value));
    object
}

pub(crate) fn list(items: impl IntoIterator<Item: ToJs>) -> JsValue {
    let array = Array::new();
    items.into_iter().for_each(|item| _ = array.push(&item.to_js()));
    array.into()
}

/// The value of JSON text. Other text stays as it is.
pub(crate) fn parse(text: &str) -> JsValue {
    js_sys::JSON::parse(text).unwrap_or_else(|_| text.to_js())
}

pub(crate) fn get(object: &JsValue, key: &str) -> JsValue {
    js_sys::Reflect::get(object, &key.into()).unwrap_or_default()
}

pub(crate) fn set(object: &JsValue, key: &str, value: &dyn ToJs) {
    // It fails only on what is no object.
    _ = js_sys::Reflect::set(object, &key.into(), &value.to_js());
}

/// The text of something that JavaScript threw.
pub(crate) fn thrown(error: &JsValue) -> String {
    let message = error.dyn_ref::<js_sys::Error>().map(|error| String::from(error.message()));
    message.or_else(|| error.as_string()).unwrap_or_else(|| "an unknown error".into())
}

/// Reads what `JSON.parse` could have made.
pub(crate) fn read(value: &JsValue) -> Outcome<Value> {
    nested(value, MAX_NESTING)
}

fn nested(value: &JsValue, room: u32) -> Outcome<Value> {
    let room = room.checked_sub(1).ok_or("the value nests too deep")?;
    Ok(if let Some(number) = value.as_f64() {
        if (number as i64) as f64 == number { (number as i64).into() } else { number.into() }
    } else if let Some(text) = value.as_string() {
        text.into()
    } else if let Some(flag) = value.as_bool() {
        flag.into()
    } else if let Some(array) = value.dyn_ref::<Array>() {
        let mut items = Vec::new();
        for item in array.iter() {
            items.push(nested(&item, room)?);
        }
        items.into()
    } else if value.is_object() {
        let mut fields = serde_json::Map::new();
        for key in Object::keys(value.unchecked_ref::<Object>()).iter().filter_map(|key| key.as_string()) {
            let field = nested(&get(value, &key), room)?;
            fields.insert(key, field);
        }
        fields.into()
    } else {
        Value::Null
    })
}
