//! `phalanx bot`.

use std::path::PathBuf;

use anyhow::{Context, Error, Result};
use phalanx_core::Simulation;
use phalanx_host_native::Connection;
use phalanx_netcode::{ClientConfig, Event, Patience, SendError, Settings, limits::MAX_DELAY};
use serde_json::json;

use crate::{
    games::{Game, Running},
    options::{EngineOptions, SetupOptions},
    output::{self, Output, Status, note},
};

#[derive(clap::Args)]
#[command(after_help = "The first bot creates the room, and its seed, seats, rules, rate and patience count.\n\n\
    Example: phalanx bot ws://127.0.0.1:7070 --game skirmish --room friday --seats 2")]
pub struct Arguments {
    /// The relay, as ws://ADDR
    relay: String,
    /// A built-in game, or the path of a .wasm
    #[arg(long)]
    game: PathBuf,
    /// The room to join or create
    #[arg(long, value_name = "NAME")]
    room: String,
    /// The player's name
    #[arg(long, default_value = "bot")]
    name: String,
    #[command(flatten)]
    setup: SetupOptions,
    /// Turns a second; 0 is as fast as the clients go
    #[arg(long, value_name = "HZ", default_value_t = 20.0)]
    rate: f64,
    /// How long a turn waits for a late seat
    #[arg(long, value_name = "TURNS|unlimited", default_value = "unlimited")]
    patience: Patience,
    /// Turns from giving a command to its running
    #[arg(long, value_name = "TURNS", default_value_t = 2, value_parser = clap::value_parser!(u16).range(..=i64::from(MAX_DELAY)))]
    input_delay: u16,
    /// Leave after this turn [default: when the match is decided]
    #[arg(long, value_name = "N")]
    turns: Option<u64>,
    #[command(flatten)]
    engine: EngineOptions,
    /// Write each turn's number and print
    #[arg(long)]
    prints: bool,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let Running { simulation, description, id } = Game::find(&arguments.game)?.run(&arguments.engine)?;
    let mut settings = Settings::default().with_rate(arguments.rate).map_err(Error::msg)?;
    settings.patience = arguments.patience;
    settings.check().map_err(Error::msg)?;
    let mut config = ClientConfig::new(&arguments.name, id);
    config.create = Some((arguments.setup.setup(&description, random_seed()?)?, settings));
    (config.input_delay, config.last_turn) = (arguments.input_delay, arguments.turns);
    let mut connection = Connection::open(&arguments.relay, &arguments.room, simulation, config)?;

    let (mut last, mut commands, mut refused) = (None, 0, 0);
    let desync = loop {
        match connection.next_event()? {
            Event::Lobby(names) => {
                note(format_args!("{} of {} seats are filled", names.iter().flatten().count(), names.len()))
            }
            Event::Started => give_suggested(&mut connection)?,
            Event::Turn { stepped, print, commands: sealed } => {
                let client = connection.client();
                commands += sealed.iter().filter(|command| Some(command.seat) == client.seat()).count();
                let print = print.map_or_else(|| client.simulation().print(stepped.turn), Ok)?;
                last = Some(print.to_string());
                if arguments.prints {
                    output::print_line(stepped.turn, print)?;
                }
                if stepped.outcome.is_some() && arguments.turns.is_none() {
                    client.leave();
                }
                give_suggested(&mut connection)?;
            }
            Event::Refused { .. } => refused += 1,
            Event::Desync(desync) => break Some(desync),
            Event::Left => break None,
            _ => {}
        }
    };

    let client = connection.client();
    let (seat, turn, agreed) = (client.seat().map(|seat| seat.0), client.turn(), client.agreed());
    let json = json!({ "seat": seat, "turn": turn, "print": last, "agreed": agreed, "commands": commands,
        "refused": refused, "desync": desync.as_ref().map(|desync| desync.turn) });
    if let Some(desync) = desync {
        note(format_args!("error: {desync}"));
        return output.json.then(|| output::line(json)).transpose().map(|_| Status::Difference);
    }
    let agreement = agreed.map_or("no print was compared".into(), |turn| format!("the room agreed up to turn {turn}"));
    let text = format!("left after turn {}; {agreement}; {commands} commands ({refused} refused)", turn.unwrap_or(0));
    output.summary(&json, text, arguments.prints).map(|()| Status::Success)
}

/// A seed that is an exact number in any JSON reader.
pub fn random_seed() -> Result<u64> {
    getrandom::u32().map(u64::from).map_err(Error::msg).context("the system has no random source")
}

/// Gives the commands that the game suggests for this client's seat.
pub fn give_suggested(connection: &mut Connection<Box<dyn Simulation>>) -> Result<()> {
    let client = connection.client();
    let Some(seat) = client.seat() else { return Ok(()) };
    for command in client.simulation().suggest(seat)? {
        // If there is no room for it now, the game will suggest it again.
        if let Err(error @ SendError::TooLarge(_)) = client.send(command) {
            note(format_args!("warning: {error}"));
        }
    }
    Ok(())
}
