//! Lockstep without I/O: the wire messages, the [`Client`] and [`Room`] state machines, and the match [`mod@file`].
//!
//! Both machines take `handle_*` calls in and give `poll_*` results out. Time is passed in, as a [`Duration`] since any
//! fixed moment, so the same code runs on sockets, in browsers and on a virtual clock.
//!
//! [`Duration`]: std::time::Duration

mod bulk;
mod client;
pub mod file;
mod identity;
mod ledger;
pub mod limits;
mod log;
mod room;
mod settings;
mod stream;
pub mod wire;

pub use self::{
    client::{Client, ClientConfig, ClientError, Delay, Event, Lane, Opening, Progress, SendError, Transmit},
    identity::{Digest, GameId, MatchId, PackId, Token},
    ledger::{Epoch, Ledger, Position, SeatRecord, StreamError},
    room::{Action, Link, Room, RoomInfo, Stored},
    settings::{Patience, PauseRule, Settings},
    stream::{Claim, Command, Desync, Entry, Header, Pause, Speed},
};
