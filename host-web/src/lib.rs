//! The browser's host. It runs in a Worker, where it owns the websockets, the client and the game's module.
//!
//! `js/worker.js` starts it, and `js/phalanx.js` is what pages use.

mod clock;
mod driver;
mod events;
mod instance;
mod lanes;
mod options;
mod session;
mod view;

use phalanx_core::Fault;
use serde_json::Value;
use wasm_bindgen::{JsCast, JsValue};

pub use self::session::Session;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// The text of something that JavaScript threw.
fn thrown(error: &JsValue) -> String {
    let message = error.dyn_ref::<js_sys::Error>().map(|error| String::from(error.message()));
    message.or_else(|| error.as_string()).unwrap_or_else(|| "an unknown error".into())
}

fn host_fault(what: &str, error: &JsValue) -> Fault {
    Fault::Host(format!("{what}: {}", thrown(error)))
}

fn to_js(value: &Value) -> JsValue {
    js_sys::JSON::parse(&value.to_string()).unwrap_or(JsValue::NULL)
}

fn get(object: &JsValue, key: &str) -> JsValue {
    js_sys::Reflect::get(object, &key.into()).unwrap_or_default()
}

fn set(object: &JsValue, key: &str, value: &JsValue) {
    // It fails only on what is no object.
    _ = js_sys::Reflect::set(object, &key.into(), value);
}
