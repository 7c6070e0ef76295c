//! What goes into a [`Client`](super::Client), and what comes out.

use std::{sync::Arc, time::Duration};

use phalanx_core::{Fault, Print, Refusal, Setup, Stepped};

use crate::{
    Command, Denial, Desync, Entry, GameId, Platform, Report, Settings, SettingsError, Token,
    file::{Ending, ReplayError},
    limits::{CHECKPOINT_BYTES, MAX_BAD_SNAPSHOTS, MAX_TEXT_BYTES},
    wire::{Gauge, Lobby, Said, SavedSeats, Status, Waiting, Wish},
};

/// How a client joins and plays.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClientConfig {
    /// The relay, as `ws://ADDR`.
    pub relay: String,
    /// The room's name.
    pub room: String,
    /// The player's name.
    pub name: String,
    /// The game that the client runs.
    pub game: GameId,
    /// The secret that gives its seat back: from the system's random source, or kept from an earlier run.
    pub token: Token,
    /// A random number, new for each client even if its token is not.
    pub session: u64,
    /// What it wants to be in the room.
    pub wish: Wish,
    /// What to do if the room does not exist.
    pub opening: Opening,
    /// Turns from giving a command to its running.
    pub input_delay: Delay,
    /// The most turns by which its world runs ahead of the sealed ones, with its own commands and no new ones of
    /// others; 0 does not predict. With prediction, set the input delay to 0, or it is felt all the same.
    pub predict: u16,
    /// The bytes of checkpoints that it keeps in order to find and repair a desync, unless it predicts.
    pub checkpoint_bytes: u64,
    /// What it runs on, for reports and for breaking ties.
    pub platform: Platform,
    /// The turn after which to leave.
    pub last_turn: Option<u64>,
    /// How long to keep trying after the connection is lost.
    pub reconnect_for: Duration,
    /// Whether to keep its own match file, for [`Client::take_recorded`](super::Client::take_recorded).
    pub record: bool,
    /// The module and the packs, in any order, for a relay that lacks them. Browsers then fetch them from there.
    pub assets: Vec<Arc<[u8]>>,
}

impl ClientConfig {
    /// Takes a seat in a room that exists, with an input delay of 2 turns, and tries to reconnect for a minute.
    /// `random` must come from the system's random source: it makes the token and the session.
    pub fn new(relay: &str, room: &str, game: GameId, random: [u8; 40]) -> Self {
        let [a, b, c, d, e, f, g, h, token @ ..] = random;
        Self {
            relay: relay.into(),
            room: room.into(),
            name: "player".into(),
            game,
            token: Token(token),
            session: u64::from_le_bytes([a, b, c, d, e, f, g, h]),
            wish: Wish::default(),
            opening: Opening::None,
            input_delay: Delay::Turns(2),
            predict: 0,
            checkpoint_bytes: CHECKPOINT_BYTES,
            platform: Platform { name: format!("{} {}", std::env::consts::ARCH, std::env::consts::OS), module: false },
            last_turn: None,
            reconnect_for: Duration::from_secs(60),
            record: false,
            assets: Vec::new(),
        }
    }
}

/// How a client opens a room that does not exist.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Opening {
    /// It does not.
    None,
    /// With a lobby for a new match.
    Lobby(Setup, Settings),
    /// With a new match that goes on from the end of a save, replay or journal.
    Save(Box<Ending>, Settings, SavedSeats),
}

/// Turns from giving a command to its running. More hides a longer round trip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delay {
    /// Always this many. Strict lockstep takes 0 as 1.
    Turns(u16),
    /// As many as this client's round trip needs.
    Adaptive,
}

impl std::str::FromStr for Delay {
    type Err = SettingsError;

    fn from_str(text: &str) -> Result<Self, SettingsError> {
        let turns = text.parse().ok().filter(|&turns| turns <= crate::limits::MAX_DELAY).map(Self::Turns);
        let expected = || SettingsError(format!("expected 0 to {} turns, or `adaptive`", crate::limits::MAX_DELAY));
        turns.or((text == "adaptive").then_some(Self::Adaptive)).ok_or_else(expected)
    }
}

/// One of a client's two websockets. Both go to the room's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// For the stream.
    Turns,
    /// For one snapshot or asset at a time.
    Bulk,
}

/// What a client needs done on the network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transmit {
    /// Open a websocket to the room on this relay. Drop any that the lane had, and deliver nothing more from it.
    Connect(Lane, String),
    /// Send a binary message. This comes only after the lane has opened.
    Send(Lane, Vec<u8>),
    /// Drop the lane's websocket, and deliver nothing more from it.
    Close(Lane),
}

/// What happened to a client, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The client is in the lobby, which has changed.
    Lobby(Box<Lobby>),
    /// The room is resuming, and waits for seats.
    Waiting(Waiting),
    /// The client is on its way into a running match.
    Progress(Progress),
    /// The client has a world: the starting one, or a snapshot. It comes again if another takes that one's place.
    Started,
    /// A sealed turn was played. Unless the client predicts, the world stays at this turn until the next poll.
    Turn {
        /// Its number, events and outcome.
        stepped: Stepped,
        /// Its print, if it is a turn that is compared.
        print: Option<Print>,
        /// Every seat's commands in it. A thin client gets only its own, without their bytes.
        commands: Vec<Command>,
    },
    /// The world has run ahead to this turn, or was rolled back and has run to it again. Draw it as it is now.
    Predicted(u64),
    /// Some of the game's events, or news of earlier ones. Sounds and effects follow these, and not [`Event::Turn`].
    Cues(Vec<Cue>),
    /// An entry other than a turn was played. [`Client::ledger`](super::Client::ledger) shows what follows from it.
    Entry(Entry),
    /// The game refused one of this client's commands.
    Refused {
        /// The number that [`Client::send`](super::Client::send) gave it.
        sequence: u64,
        /// Why.
        refusal: Refusal,
    },
    /// Who is slow or away has changed.
    Status(Status),
    /// Chat or an opaque message arrived, perhaps this client's own.
    Said(Said),
    /// Something for the player to read.
    Notice(String),
    /// The connection was lost for this reason, and the client tries again by itself.
    Reconnecting(String),
    /// The client is back in the match.
    Reconnected,
    /// The match went on from an earlier point than this client had seen. It drops its history and joins by snapshot;
    /// its commands that only that history held are lost.
    Diverged,
    /// Prints differ, perhaps only those of others. A [`Report`](Self::Report) follows if the match has stopped.
    Desync(Desync),
    /// This client is the odd one, and its repair has come so far.
    Repair(Repair),
    /// What was found out about a desync in which this client was odd or the donor, or which stopped the match. The
    /// relay serves the whole file at `/reports/NAME.phx`.
    Report(Box<Report>),
    /// The answer to [`Client::ask_gauges`](super::Client::ask_gauges): each seat that has a client.
    Gauges(Vec<Gauge>),
    /// The answer to the question with this number from [`Client::ask`](super::Client::ask), or why there is none.
    Answer(u32, Result<Vec<u8>, String>),
    /// The client has left, and nothing more will happen.
    Left,
}

/// One of the game's events, as it reaches a page.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cue {
    /// A number that is this event's alone, and the same when it is confirmed or cancelled.
    pub id: u64,
    /// The turn that it happened on, or was predicted for.
    pub turn: u64,
    /// Its encoding.
    pub event: Vec<u8>,
    /// Whether it holds.
    pub state: CueState,
    /// Whether this is the first word of it. That is when to play its sound.
    pub first: bool,
}

/// Whether a game's event holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CueState {
    /// It happened in a predicted turn. It will be confirmed or cancelled, once.
    Predicted,
    /// It happened in a sealed turn.
    Confirmed,
    /// It was predicted, and did not happen.
    Cancelled,
}

/// How far a client's repair has come. Its world stands still until the end, and its commands wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Repair {
    /// Its print of this turn was wrong, and it walks down the print tree with a donor.
    Locating(u64),
    /// It fetches this many differing pieces.
    Patching(u32),
    /// Pieces will not do, so it joins again by snapshot.
    Rejoining,
    /// It has the right world again, as of this turn, and catches up. After a snapshot, turns go on from that one's.
    Done(u64),
}

/// What a client has counted since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The bytes of its messages, on both lanes.
    pub sent: u64,
    /// The bytes of the room's.
    pub received: u64,
    /// The times that a prediction was taken back.
    pub rollbacks: u64,
    /// The turns that were taken back in them.
    pub rolled_back: u64,
    /// The times that it was repaired.
    pub repairs: u64,
    /// Its round trip as the room last measured it.
    pub round_trip: Duration,
}

/// How far a join has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// This many bytes of the snapshot have arrived, of this many.
    Snapshot(u64, u64),
    /// This turn has been played, of those up to this one.
    CatchUp(u64, u64),
}

/// What ends a client's match.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    /// The first connection did not come about.
    #[error("cannot reach a relay at {0}: {1}")]
    Unreachable(String, String),
    /// The connection was lost, and trying again did not help.
    #[error("lost the relay at {0}: {1}")]
    Lost(String, String),
    /// The room closed the link for good, and said why.
    #[error("the relay refused: {0}")]
    Denied(Denial),
    /// The relay sent what it must not.
    #[error("the relay broke the protocol: {0}")]
    Protocol(String),
    /// No snapshot would load.
    #[error("{MAX_BAD_SNAPSHOTS} snapshots were bad; the last: {0}")]
    Snapshot(String),
    /// The save cannot be played.
    #[error(transparent)]
    Save(#[from] ReplayError),
    /// The game failed.
    #[error(transparent)]
    Game(#[from] Fault),
}

/// Why a command, control or message was not taken. The client plays on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// There is no match to give a command in.
    #[error("the match is not running")]
    NotPlaying,
    /// The client has no seat.
    #[error("an observer cannot give commands")]
    Observer,
    /// Controls and messages are not kept for later, as commands are.
    #[error("the client is not connected")]
    NotConnected,
    /// The command has so many bytes, and the relay's limit is so many.
    #[error("the command has {0} bytes, and the limit is {1}")]
    TooLarge(usize, usize),
    /// The message is over [`MAX_TEXT_BYTES`].
    #[error("the message has {0} bytes, and the limit is {MAX_TEXT_BYTES}")]
    TooLong(usize),
    /// Several turns' worth of commands wait to be sealed, or too many questions for their answers.
    #[error("too many commands wait to be played; try again after a few turns")]
    Backlog,
}
