//! The flags of `phalanx bot`, and the client that they describe.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use phalanx_core::Seat;
use phalanx_host_native::client_config;
use phalanx_netcode::{ClientConfig, Delay, Token, limits::MAX_PREDICTION};

use super::{corruption::Corruption, room::NewRoom};
use crate::{
    games::Running,
    match_file::{MatchFile, Reading},
    options::{EngineOptions, SetupOptions, assignment, seconds},
};

#[derive(clap::Args)]
#[command(after_help = "The first bot creates the room. A bot that names a running room joins it late.\n\
    For a new room, what the game's phalanx.toml says takes the place of the defaults.\n\n\
    Example: phalanx bot ws://127.0.0.1:7070 --game skirmish --room friday --seats 2")]
pub struct Arguments {
    /// The relay, as ws://ADDR or wss://ADDR
    relay: String,
    /// A built-in game, a .wasm, or the folder of a game's crate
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
    #[arg(long, help_heading = "Joining")]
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

impl Arguments {
    pub fn with_packs(&self, game: Running) -> Result<Running> {
        match &self.new_room.load {
            Some(path) => MatchFile::open(path, &Reading::default())?.join(game, &self.setup.packs),
            None => game.with_packs(&self.setup.packs),
        }
    }

    /// The first flag that was given of those that need the whole world.
    fn simulating_flag(&self) -> Option<&str> {
        let flags = [
            ("prints", self.prints),
            ("record", self.record.is_some()),
            ("save", self.save.is_some()),
            ("corrupt", !self.corrupt.is_empty()),
            ("predict", self.predict > 0),
            ("load", self.new_room.load.is_some()),
        ];
        flags.into_iter().find_map(|(name, given)| given.then_some(name))
    }

    pub fn config(&self, game: &Running) -> Result<ClientConfig> {
        let settings = self.new_room.settings(game)?;
        let thin = self.thin || settings.thin_only;
        if let Some(flag) = self.simulating_flag().filter(|_| thin) {
            bail!("--{flag} cannot be used with a thin client, which has no world of its own");
        }
        let mut config = client_config(&self.relay, &self.room, game.id.clone())?;
        (config.name, config.opening) = (self.name.clone(), self.new_room.opening(game, &self.setup, settings)?);
        config.input_delay =
            self.input_delay.unwrap_or(if self.predict > 0 { Delay::Turns(0) } else { config.input_delay });
        (config.predict, config.last_turn, config.reconnect_for) = (self.predict, self.turns, self.reconnect_for);
        config.platform = game.platform(&config.platform);
        config.record = self.record.is_some();
        config.assets = game.assets();
        let wish = &mut config.wish;
        (wish.observe, wish.seat, wish.options) =
            (self.observe, self.seat.map(Seat), self.options.iter().cloned().collect());
        (wish.password, wish.seat_password) = (self.password.clone(), self.seat_password.clone());
        (wish.thin, wish.ticket) = (thin, self.ticket.clone());
        if let Some(path) = &self.token_file {
            config.token =
                kept_token(path, config.token).with_context(|| format!("the token file {}", path.display()))?;
        }
        Ok(config)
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
