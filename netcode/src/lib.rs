//! Lockstep without I/O: the wire messages, the [`Client`], [`Room`] and [`Referee`] state machines, and the match
//! [`mod@file`].
//!
//! The machines take `handle_*` calls in and give `poll_*` results out. Time is passed in, as a [`Duration`] since any
//! fixed moment, so the same code runs on sockets, in browsers and on a virtual clock.
//!
//! [`Duration`]: std::time::Duration

mod bulk;
mod client;
mod denial;
pub mod file;
mod identity;
mod ledger;
pub mod limits;
mod log;
mod referee;
mod report;
mod room;
mod settings;
mod stream;
mod thin;
pub mod trace;
pub mod wire;

pub use self::{
    client::{
        Client, ClientConfig, ClientError, Cue, CueState, Delay, Event, Lane, Opening, Progress, Repair, SendError,
        Stats, Transmit,
    },
    denial::{Denial, DenialKind},
    identity::{Digest, GameId, MatchId, PackId, Token},
    ledger::{Epoch, Ledger, Position, SeatRecord, StreamError},
    referee::{FromReferee, MatchResult, Referee, Referees, ToReferee},
    report::{Desync, Findings, Fork, Level, Moment, Platform, Remedy, Report, ReportName, Ruling, Side},
    room::{Action, Booking, Doorman, Link, Pass, PlayerInfo, Room, RoomInfo, RoomLimits, Stored},
    settings::{DesyncRule, Patience, PauseRule, Settings},
    stream::{Claim, Command, Entry, Header, Pause, Speed},
    thin::Mirror,
};
