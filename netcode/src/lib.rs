//! Lockstep without I/O: the wire messages, the [`Client`] and [`Room`] state machines, and the match [`file`].
//!
//! Both machines take `handle_*` calls in and give `poll_*` results out. Time is passed in, as a [`Duration`] since any
//! fixed moment, so the same code runs on sockets, in browsers and on a virtual clock.
//!
//! [`Duration`]: std::time::Duration

mod client;
pub mod file;
mod identity;
pub mod limits;
mod room;
mod settings;
mod stream;
pub mod wire;

pub use self::{
    client::{Client, ClientConfig, ClientError, Event, SendError},
    identity::{Digest, GameId, MatchId},
    room::{Action, Link, Room, RoomInfo},
    settings::{Patience, Settings},
    stream::{Command, Desync, Entry, Header, Ledger, StreamError},
};
