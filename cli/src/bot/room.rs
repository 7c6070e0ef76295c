//! The flags of `phalanx bot` for a room that it creates.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, ensure};
use phalanx_core::{Holder, Seat};
use phalanx_netcode::{DesyncRule, Opening, Patience, PauseRule, SavedSeats, Settings};

use super::random_seed;
use crate::{
    games::Running,
    match_file::{MatchFile, Reading},
    options::{SetupOptions, seconds},
};

#[derive(clap::Args)]
pub struct NewRoom {
    /// Give the last N seats to the AI
    #[arg(long, value_name = "N", default_value_t = 0)]
    ai_seats: u16,
    /// Turns a second; 0 is as fast as the clients go [default: 20]
    #[arg(long, value_name = "HZ")]
    rate: Option<f64>,
    /// The most turns a second while the game's speed condition holds; 0 is no cap [default: 0]
    #[arg(long, value_name = "HZ")]
    cap: Option<f64>,
    /// Seal a turn when a command arrives, and by the clock only while the game is busy
    #[arg(long, value_name = "false", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    turn_based: Option<bool>,
    /// How long a turn waits for a late seat [default: unlimited]
    #[arg(long, value_name = "TURNS|unlimited")]
    patience: Option<Patience>,
    /// Who may pause [default: anyone]
    #[arg(long, value_name = "anyone|host|host-holds")]
    pause: Option<PauseRule>,
    /// How long the room pauses for a player who dropped, before the AI takes the seat [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    drop_time: Option<Duration>,
    /// The silence after which a connection counts as dead [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Start at once, and let players drop in and out
    #[arg(long, value_name = "false", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    drop_in: Option<bool>,
    /// Compare prints every N turns [default: 1]
    #[arg(long, value_name = "N")]
    print_every: Option<u16>,
    /// When prints differ, repair the odd client or stop the match [default: repair]
    #[arg(long, value_name = "repair|halt")]
    on_desync: Option<DesyncRule>,
    /// Journal a snapshot every N turns [default: 1000]
    #[arg(long, value_name = "N")]
    snapshot_every: Option<u32>,
    /// Admit only thin clients, so that the game's secrets hold; this bot is then one too
    #[arg(long, value_name = "false", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    thin_only: Option<bool>,
    /// Send thin clients all that they see every N turns [default: 600]
    #[arg(long, value_name = "N")]
    sync_every: Option<u32>,
    /// Where clients go if the relay is gone; may be repeated
    #[arg(long = "next-relay", value_name = "ws://ADDR")]
    relays: Vec<String>,
    /// Go on from the end of a save, replay or journal
    #[arg(long, value_name = "FILE")]
    pub load: Option<PathBuf>,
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
    /// The game's usual settings, with these flags laid over them.
    pub fn settings(&self, game: &Running) -> Result<Settings> {
        let millis = |time: Duration| u32::try_from(time.as_millis()).context(format!("{time:?} is more than 49 days"));
        let mut settings = game.offer.settings().clone();
        settings.turn_micros = self.rate.map_or(Ok(settings.turn_micros), Settings::micros_at)?;
        settings.cap_micros = self.cap.map_or(Ok(settings.cap_micros), Settings::micros_at)?;
        settings.drop_millis = self.drop_time.map_or(Ok(settings.drop_millis), millis)?;
        settings.timeout_millis = self.timeout.map_or(Ok(settings.timeout_millis), millis)?;
        if self.turn_based == Some(true) || settings.turn_micros == 0 {
            settings.patience = Patience::Unlimited;
        }
        // Whoever has a save knows all of its secrets.
        settings.thin_only &= self.load.is_none();
        macro_rules! copy {
            ($($field:ident),*) => { $(settings.$field = self.$field.unwrap_or(settings.$field);)* };
        }
        copy!(turn_based, patience, pause, drop_in, print_every, on_desync, snapshot_every, thin_only, sync_every);
        if !self.relays.is_empty() {
            settings.relays.clone_from(&self.relays);
        }
        Ok(settings.check().map(|()| settings)?)
    }

    pub fn opening(&self, game: &Running, setup: &SetupOptions, settings: Settings) -> Result<Opening> {
        if let Some(path) = &self.load {
            let file = MatchFile::open(path, &Reading::default())?;
            file.check_game(&game.id)?;
            let (ending, mut seats) = (file.timeline.ending(), SavedSeats::default());
            setup.check_against(path, &ending.header().setup, &game.description)?;
            (seats.open, seats.passwords) = (self.open_seats, self.lock_seat.iter().cloned().collect());
            return Ok(Opening::Save(Box::new(ending), settings, seats));
        }
        let mut setup = setup.setup(game, random_seed()?)?;
        ensure!(usize::from(self.ai_seats) < setup.seats.len(), "--ai-seats must leave a seat for a player");
        setup.seats.iter_mut().rev().take(self.ai_seats.into()).for_each(|seat| seat.holder = Holder::Ai);
        Ok(Opening::Lobby(setup, settings))
    }
}
