//! The flags of `phalanx bot`, and the client that they describe.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Error, Result, ensure};
use phalanx_core::{Holder, Seat};
use phalanx_host_native::client_config;
use phalanx_netcode::{
    ClientConfig, Delay, DesyncRule, Opening, Patience, PauseRule, Platform, Settings, Token, limits::MAX_PREDICTION,
    wire::SavedSeats,
};

use super::{corruption::Corruption, random_seed};
use crate::{
    games::Running,
    match_file::{MatchFile, Reading},
    options::{EngineOptions, SetupOptions, assignment, seconds},
};

/// The flags that need the whole world.
const SIMULATING: [&str; 6] = ["prints", "record", "save", "corrupt", "predict", "load"];

#[derive(clap::Args)]
#[command(after_help = "The first bot creates the room. A bot that names a running room joins it late.\n\n\
    Example: phalanx bot ws://127.0.0.1:7070 --game skirmish --room friday --seats 2")]
pub struct Arguments {
    /// The relay, as ws://ADDR or wss://ADDR
    relay: String,
    /// A built-in game, or the path of a .wasm
    #[arg(long)]
    pub game: PathBuf,
    /// The room to join or create
    #[arg(long, value_name = "NAME")]
    room: String,
    /// The player's name
    #[arg(long, default_value = "bot")]
    name: String,
    /// Leave after this turn [default: when the match is decided]
    #[arg(long, value_name = "N")]
    pub turns: Option<u64>,
    /// Write each turn's number and print
    #[arg(long)]
    pub prints: bool,
    /// Write this client's own copy of the match, with its own prints
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Write a save when the bot leaves, is interrupted or loses its relay
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// To try out repair: flip one bit of this bot's world in a turn, as in 100:units.hp:7; may be repeated
    #[arg(long, value_name = "TURN:PART[.COLUMN][:ROW]")]
    pub corrupt: Vec<Corruption>,
    #[command(flatten)]
    pub engine: EngineOptions,

    /// Watch, without a seat
    #[arg(long, help_heading = "Joining")]
    observe: bool,
    /// Simulate nothing, and be sent what the seat sees; the relay needs a referee
    #[arg(long, help_heading = "Joining", conflicts_with_all = SIMULATING)]
    thin: bool,
    /// A signed join ticket
    #[arg(long, value_name = "JWT", env = "PHALANX_TICKET", hide_env_values = true, help_heading = "Joining")]
    ticket: Option<String>,
    /// Keep the seat's token in this file, and use it to get the seat back
    #[arg(long, value_name = "FILE", help_heading = "Joining")]
    token_file: Option<PathBuf>,
    /// The room's password; the first bot sets it
    #[arg(long, help_heading = "Joining")]
    password: Option<String>,
    /// The seat to ask for, from 0
    #[arg(long, value_name = "N", help_heading = "Joining")]
    seat: Option<u16>,
    /// Set a password for this seat, or with --seat claim that seat by its password
    #[arg(long, value_name = "PASSWORD", help_heading = "Joining")]
    seat_password: Option<String>,
    /// Choose one of the game's seat options, such as a country; may be repeated
    #[arg(long = "option", value_name = "KEY=VALUE", value_parser = assignment, help_heading = "Joining")]
    options: Vec<(String, i64)>,
    /// Turns from giving a command to its running [default: 2, or 0 with --predict]
    #[arg(long, value_name = "TURNS|adaptive", help_heading = "Joining")]
    input_delay: Option<Delay>,
    /// Run up to so many turns ahead of the sealed ones, and roll back when a guess was wrong
    #[arg(long, value_name = "TURNS", default_value_t = 0, help_heading = "Joining",
        value_parser = clap::value_parser!(u16).range(..=i64::from(MAX_PREDICTION)))]
    predict: u16,
    /// How long to keep trying after the connection is lost
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds, help_heading = "Joining")]
    reconnect_for: Duration,
    /// Go on as a fork if most seats do not come to the relay that the match moved to
    #[arg(long, help_heading = "Joining")]
    pub confirm_fork: bool,

    #[command(flatten, next_help_heading = "A new room")]
    pub setup: SetupOptions,
    #[command(flatten)]
    new_room: NewRoom,
}

#[derive(clap::Args)]
struct NewRoom {
    /// Give the last N seats to the AI
    #[arg(long, value_name = "N", default_value_t = 0)]
    ai_seats: u16,
    /// Turns a second; 0 is as fast as the clients go
    #[arg(long, value_name = "HZ", default_value_t = 20.0)]
    rate: f64,
    /// The most turns a second while the game's speed condition holds; 0 is no cap
    #[arg(long, value_name = "HZ", default_value_t = 0.0)]
    cap: f64,
    /// Have no clock, and seal a turn when a command arrives
    #[arg(long)]
    turn_based: bool,
    /// How long a turn waits for a late seat
    #[arg(long, value_name = "TURNS|unlimited", default_value = "unlimited")]
    patience: Patience,
    /// Who may pause
    #[arg(long, value_name = "anyone|host|host-holds", default_value = "anyone")]
    pause: PauseRule,
    /// How long the room pauses for a player who dropped, before the AI takes the seat
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    drop_time: Duration,
    /// The silence after which a connection counts as dead
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
    /// Start at once, and let players drop in and out
    #[arg(long)]
    drop_in: bool,
    /// Compare prints every N turns
    #[arg(long, value_name = "N", default_value_t = 1)]
    print_every: u16,
    /// When prints differ, repair the odd client or stop the match
    #[arg(long, value_name = "repair|halt", default_value = "repair")]
    on_desync: DesyncRule,
    /// Journal a snapshot every N turns
    #[arg(long, value_name = "N", default_value_t = 1000)]
    snapshot_every: u32,
    /// Admit only thin clients, so that the game's secrets hold; this bot is then one too
    #[arg(long, conflicts_with_all = SIMULATING)]
    thin_only: bool,
    /// Send thin clients all that they see every N turns
    #[arg(long, value_name = "N", default_value_t = Settings::default().sync_every)]
    sync_every: u32,
    /// Where clients go if the relay is gone; may be repeated
    #[arg(long = "next-relay", value_name = "ws://ADDR")]
    relays: Vec<String>,
    /// Go on from the end of a save, replay or journal
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,
    /// Let anybody take the save's seats, without their tokens
    #[arg(long, requires = "load")]
    open_seats: bool,
    /// Let a seat of the save be claimed by this password; may be repeated
    #[arg(long, value_name = "SEAT=PASSWORD", requires = "load", value_parser = seat_password)]
    lock_seat: Vec<(Seat, String)>,
}

fn seat_password(text: &str) -> Result<(Seat, String), &'static str> {
    let parts = text.split_once('=').and_then(|(seat, password)| Some((Seat(seat.parse().ok()?), password.into())));
    parts.ok_or("expected SEAT=PASSWORD")
}

impl NewRoom {
    fn settings(&self) -> Result<Settings, String> {
        let millis =
            |time: Duration| u32::try_from(time.as_millis()).map_err(|_| format!("{time:?} is more than 49 days"));
        let mut settings = Settings::default().with_rate(self.rate)?;
        (settings.cap_micros, settings.turn_based) = (Settings::micros_at(self.cap)?, self.turn_based);
        (settings.patience, settings.pause, settings.drop_in) = (self.patience, self.pause, self.drop_in);
        (settings.drop_millis, settings.timeout_millis) = (millis(self.drop_time)?, millis(self.timeout)?);
        (settings.print_every, settings.snapshot_every, settings.relays) =
            (self.print_every, self.snapshot_every, self.relays.clone());
        (settings.on_desync, settings.thin_only, settings.sync_every) =
            (self.on_desync, self.thin_only, self.sync_every);
        settings.check().map(|()| settings)
    }
}

impl Arguments {
    pub fn config(&self, game: &Running, module: &[u8]) -> Result<ClientConfig> {
        let mut config = client_config(&self.relay, &self.room, game.id.clone())?;
        (config.name, config.opening) = (self.name.clone(), self.opening(game)?);
        config.input_delay =
            self.input_delay.unwrap_or(if self.predict > 0 { Delay::Turns(0) } else { config.input_delay });
        (config.predict, config.last_turn, config.reconnect_for) = (self.predict, self.turns, self.reconnect_for);
        let name = format!("{} on {}", if game.is_module { "wasmtime" } else { "linked" }, config.platform.name);
        config.platform = Platform { name, module: game.is_module };
        config.record = self.record.is_some();
        config.assets = [module].into_iter().chain(game.packs.iter().map(Vec::as_slice)).map(Into::into).collect();
        let wish = &mut config.wish;
        (wish.observe, wish.seat, wish.options) =
            (self.observe, self.seat.map(Seat), self.options.iter().cloned().collect());
        (wish.password, wish.seat_password) = (self.password.clone(), self.seat_password.clone());
        (wish.thin, wish.ticket) = (self.thin || self.new_room.thin_only, self.ticket.clone());
        if let Some(path) = &self.token_file {
            config.token =
                kept_token(path, config.token).with_context(|| format!("the token file {}", path.display()))?;
        }
        Ok(config)
    }

    fn opening(&self, game: &Running) -> Result<Opening> {
        let (room, settings) = (&self.new_room, self.new_room.settings().map_err(Error::msg)?);
        if let Some(path) = &room.load {
            let file = MatchFile::open(path, &Reading::default())?;
            file.check_game(&game.id)?;
            let (ending, mut seats) = (file.timeline.ending(), SavedSeats::default());
            self.setup.check_against(path, &ending.header().setup, &game.description)?;
            (seats.open, seats.passwords) = (room.open_seats, room.lock_seat.iter().cloned().collect());
            return Ok(Opening::Save(Box::new(ending), settings, seats));
        }
        let mut setup = self.setup.setup(&game.description, random_seed()?)?;
        ensure!(usize::from(room.ai_seats) < setup.seats.len(), "--ai-seats must leave a seat for a player");
        setup.seats.iter_mut().rev().take(room.ai_seats.into()).for_each(|seat| seat.holder = Holder::Ai);
        Ok(Opening::Lobby(setup, settings))
    }
}

/// The token in a file, or else `new`, which is then written there. That happens before the room hears of it, so no
/// crash can leave a seat without its token.
fn kept_token(path: &Path, new: Token) -> Result<Token> {
    let text = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        read => read?,
    };
    let text = text.trim_start_matches('\u{feff}').trim();
    if !text.is_empty() {
        return text.parse().ok().context("it does not hold a token, which is 64 hex digits");
    }
    // A temporary file is readable by its owner alone.
    let mut file = tempfile::NamedTempFile::new_in(std::path::absolute(path)?.with_file_name(""))?;
    writeln!(file, "{}", new.reveal())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(new)
}
