//! Real [`Room`](phalanx_netcode::Room)s and [`Client`](phalanx_netcode::Client)s, with real games, on a virtual clock
//! and an in-memory network. Nothing here sleeps, and the same calls always give the same run.
//!
//! ```
//! use phalanx_simulator::{Game, Net};
//!
//! let mut net = Net::new(Game::minimal(), 2);
//! let [a, b] = net.begin();
//! net.play(20);
//! net.cut(b);
//! net.play(20);
//! net.assert_agreement();
//! assert!(net[a].turn() >= 40);
//! ```

mod game;
pub mod hive;
mod net;
mod peer;
mod relay;
mod run;
mod wire;

use std::time::Duration;

pub use self::{
    game::{Game, World},
    net::{Message, Net, ROOM, Raw, Watch, Who},
    peer::Peer,
    relay::{Door, Journal, Relay, SEND_QUEUE_BYTES, Store},
    wire::Line,
};

/// So many milliseconds.
pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// So many seconds.
pub const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}
