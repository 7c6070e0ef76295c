//! Lockstep without I/O: a [`Client`] with its [`Event`]s, a room's [`Settings`], and the match [`mod@file`].
//!
//! `phalanx_host_native` puts a client on a socket, and `phalanx_relay` serves rooms.

// The state machines take `handle_*` calls in and give `poll_*` results out. Time is passed in, as a `Duration` since any
// fixed moment, so the same code runs on sockets, in browsers and on a virtual clock.

mod bulk;
mod choices;
mod client;
mod denial;
pub mod file;
mod identity;
mod ledger;
#[doc(hidden)]
pub mod limits;
mod log;
mod referee;
mod report;
mod room;
mod settings;
mod stream;
mod thin;
#[doc(hidden)]
pub mod trace;
#[doc(hidden)]
pub mod wire;

#[doc(inline)]
pub use self::wire::{Control, Gauge, Lobby, LobbySeat, Plan, Said, SavedSeats, Status, Talk, Waiting, Wish};
pub use self::{
    client::{
        Client, ClientConfig, ClientError, Cue, CueState, Delay, Event, Opening, Progress, Repair, SendError, Stats,
    },
    denial::{Denial, DenialKind},
    identity::{Digest, GameId, MatchId, PackId, Token},
    ledger::{Epoch, Ledger, SeatRecord},
    referee::{MatchResult, Referees},
    report::{Desync, Findings, Fork, Level, Moment, Platform, Remedy, Report, ReportName, Ruling, Side},
    room::RoomLimits,
    settings::{DesyncRule, Patience, PauseRule, Settings, SettingsError},
    stream::{Claim, Command, Entry, Header, Pause, Speed},
    thin::Mirror,
};
#[doc(inline)]
pub use phalanx_core::compare::Difference;
// For the engine's own relay, hosts and tools.
#[doc(hidden)]
pub use self::{
    choices::Choices,
    client::{Lane, Transmit},
    ledger::{Position, StreamError},
    referee::{FromReferee, Referee, ToReferee},
    room::{Action, Booking, Doorman, Link, Pass, PlayerInfo, Room, RoomInfo, Stored},
    thin::glance,
};
