//! The browser's host. It runs in a Worker, where it owns the websocket, the client and the game's module.
//!
//! `js/worker.js` starts it, and `js/phalanx.js` is what pages use.

mod instance;
mod session;
mod view;

use phalanx_core::Fault;
use serde_json::Value;
use wasm_bindgen::{JsCast, JsValue};

pub use self::session::Session;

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

fn set(object: &JsValue, key: &str, value: &JsValue) {
    // It fails only on what is no object.
    _ = js_sys::Reflect::set(object, &key.into(), value);
}
