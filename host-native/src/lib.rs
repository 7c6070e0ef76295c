//! Runs a game natively, and connects it to a relay.
//!
//! A [`Linked`] game and a module under wasmtime ([`Compiled::instantiate`]) are both a
//! [`Simulation`](phalanx_core::Simulation). A [`Connection`] plays either in a room, from your own loop:
//!
//! ```no_run
//! # use phalanx_core::*;
//! # use phalanx_host_native::{Connection, Linked, client_config};
//! # use phalanx_netcode::{Event, GameId};
//! # fn play<G: Game>(game: GameId, draw: impl Fn(&G)) -> Result<(), phalanx_host_native::Error> {
//! let config = client_config("ws://127.0.0.1:7070", "friday", game)?;
//! let mut connection = Connection::open(Linked::<G>::new(), config)?;
//! loop {
//!     while let Some(event) = connection.poll()? {
//!         if let Event::Desync(desync) = event {
//!             eprintln!("{desync}");
//!         }
//!     }
//!     if let Some(world) = connection.world() {
//!         draw(world);
//!     }
//! }
//! # }
//! ```

mod connection;
mod endpoint;
mod linked;
#[cfg(feature = "wasmtime")]
mod referee;
mod socket;
#[cfg(feature = "tls")]
mod tls;
mod upgrade;
#[cfg(feature = "wasmtime")]
mod wasm;

#[doc(hidden)]
pub use self::endpoint::Endpoint;
#[cfg(feature = "wasmtime")]
#[doc(hidden)]
pub use self::wasm::WasmInstance;
pub use self::{
    connection::{Connection, Error, client_config},
    linked::Linked,
};
#[cfg(feature = "wasmtime")]
pub use self::{
    referee::{RefereeLimits, WasmReferees},
    wasm::{Compiled, DEFAULT_TIME_LIMIT, WasmGame},
};
