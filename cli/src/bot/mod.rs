//! `phalanx bot`.

mod corruption;
mod flags;
mod news;
mod room;

use std::{
    fs::File,
    io::Write,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Error, Result, ensure};
use phalanx_core::{Print, Simulation, Spot, schema::Description};
use phalanx_host_native::Connection;
use phalanx_inspect::improvise;
use phalanx_netcode::{Desync, Event, Mirror, Remedy, Repair, SendError, wire::Control};
use serde_json::json;

pub use self::flags::Arguments;
use crate::{
    files::Replacement,
    games::Game,
    interrupt::{self, interrupted},
    output::{self, Output, Status, note},
};

/// A bot that is further behind than this gives no commands: they would be for a world that is long gone.
const MAX_BEHIND: u64 = 16;

/// A thin bot has no world to ask the game for commands with, so it makes one up every so many turns.
const IMPROVISE_EVERY: u64 = 10;

/// How soon an idle bot notices Ctrl-C.
const INTERRUPT_CHECK: Duration = Duration::from_millis(200);

/// How long a bot stays in a match that has halted, for the reports. One that joins after them would wait for ever.
const REPORT_WAIT: Duration = Duration::from_secs(30);

struct Bot<'a> {
    arguments: &'a Arguments,
    game: Description,
    connection: Connection<Box<dyn Simulation>>,
    recording: Option<Recording<'a>>,
    /// Whether it has been in the match. Until then its world is at most that of `--load`.
    started: bool,
    last_print: Option<Print>,
    commands: usize,
    refused: usize,
    corruptions: Vec<(u64, Spot)>,
    /// The desync that has stopped the match, or in which this bot is odd and not yet repaired.
    desync: Option<Desync>,
    /// The names of the reports that it was sent.
    reports: Vec<String>,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let game = Game::find(&arguments.game)?;
    let running = arguments.with_packs(game.run(&arguments.engine)?)?;
    let config = arguments.config(&running)?;
    let corruptions = arguments.corrupt.iter().map(|it| it.find(&running.description)).collect::<Result<_>>()?;
    let save = arguments.save.as_deref().map(Replacement::create).transpose()?;
    let recording = arguments.record.as_deref().map(Recording::open).transpose()?;
    interrupt::watch()?;
    let world = if config.wish.thin { Box::new(Mirror::new(running.simulation)?) } else { running.simulation };
    let connection = Connection::open(world, config)?;
    let mut bot = Bot {
        arguments,
        game: running.description,
        connection,
        recording,
        started: false,
        last_print: None,
        commands: 0,
        refused: 0,
        corruptions,
        desync: None,
        reports: Vec::new(),
    };

    let played = bot.play();
    let client = bot.connection.client();
    // A world that the room contradicts must not take the place of a good save.
    let sound = bot.started && client.turn().is_some() && !matches!(played, Ok(Some(_)));
    let saved = save.filter(|_| sound).map(|file| file.finish(&client.save()?));
    let desync = played?;
    saved.transpose()?;
    ensure!(!interrupted(), "interrupted, so the bot left after turn {}", client.turn().unwrap_or(0));

    let (seat, turn, agreed) = (client.seat().map(|seat| seat.0), client.turn(), client.agreed());
    let (print, commands, refused) = (bot.last_print.map(|print| print.to_string()), bot.commands, bot.refused);
    let stats = client.stats();
    let json = json!({ "seat": seat, "turn": turn, "print": print, "agreed": agreed, "commands": commands,
        "refused": refused, "desync": desync.as_ref().map(|desync| desync.turn), "repairs": stats.repairs,
        "reports": bot.reports, "rollbacks": stats.rollbacks, "thin": client.is_thin(),
        "received": stats.received });
    if let Some(desync) = desync {
        note(format_args!("error: {desync}"));
        return output.json.then(|| output::line(json)).transpose().map(|_| Status::Difference);
    }
    let agreement = match agreed {
        _ if client.is_thin() => format!("as a thin client, it was sent {} bytes", stats.received),
        Some(turn) => format!("the room agreed up to turn {turn}"),
        None => "no print was compared".into(),
    };
    let repairs = if stats.repairs > 0 { format!("; repairs: {}", stats.repairs) } else { String::new() };
    let text =
        format!("left after turn {}; {agreement}; {commands} commands ({refused} refused){repairs}", turn.unwrap_or(0));
    output.summary(&json, text, arguments.prints).map(|()| Status::Success)
}

impl Bot<'_> {
    fn give_commands(&mut self) -> Result<()> {
        let client = self.connection.client();
        if !client.is_thin() {
            return give_suggested(&mut self.connection);
        }
        let Some((seat, (header, turn))) = client.seat().zip(client.header().zip(client.turn())) else { return Ok(()) };
        if (header.settings.turn_based || turn.is_multiple_of(IMPROVISE_EVERY)) && client.behind() <= MAX_BEHIND {
            let seats = header.setup.seats.len();
            // One that is not taken is no loss.
            _ = improvise(&self.game, client.simulation(), seat, seats, turn).map(|command| client.send(command));
        }
        Ok(())
    }

    fn play(&mut self) -> Result<Option<Desync>> {
        let mut news = news::News::default();
        // In a match that has halted: the reports that are still to come, and until when.
        let mut awaited: Option<(usize, Instant)> = None;
        loop {
            if awaited.is_some_and(|(reports, until)| reports == 0 || Instant::now() >= until) {
                return Ok(self.desync.take());
            }
            if interrupted() {
                self.connection.client().leave();
            }
            let Some(event) = self.connection.poll()? else {
                self.connection.wait(INTERRUPT_CHECK)?;
                continue;
            };
            let client = self.connection.client();
            self.recording.as_mut().map(|file| file.append(&client.take_recorded())).transpose()?;
            news.tell(&event, client);
            if let Some(turn) = client.turn().filter(|_| matches!(event, Event::Started | Event::Turn { .. })) {
                self.corruptions
                    .extract_if(.., |it| it.0 <= turn + 1)
                    .try_for_each(|(_, spot)| client.corrupt(spot))?;
            }
            match event {
                Event::Started => {
                    self.started = true;
                    if client.header().is_some_and(|header| header.settings.turn_based) {
                        note(
                            "the room is turn-based: whenever the game suggests no command, the bot waits for another player's",
                        );
                    }
                    self.give_commands()?;
                }
                Event::Turn { stepped, print, commands } => {
                    self.commands += commands.iter().filter(|command| Some(command.seat) == client.seat()).count();
                    if !client.is_thin() {
                        let print = print.map_or_else(|| client.simulation().print(stepped.turn), Ok)?;
                        self.last_print = Some(print);
                        self.arguments.prints.then(|| output::print_line(stepped.turn, print)).transpose()?;
                    }
                    if stepped.outcome.is_some() && self.arguments.turns.is_none() {
                        client.leave();
                    }
                    self.give_commands()?;
                }
                Event::Waiting(waiting) if waiting.needs_confirmation && self.arguments.confirm_fork => {
                    // If the link has gone meanwhile, the room will ask again.
                    _ = client.control(Control::Begin);
                }
                Event::Refused { .. } => self.refused += 1,
                Event::Desync(desync) if desync.halted => {
                    awaited = Some((desync.odd.len(), Instant::now() + REPORT_WAIT));
                    self.desync = Some(desync);
                }
                Event::Desync(desync)
                    if client.seat().map_or(desync.odd.is_empty(), |seat| desync.odd.contains(&seat)) =>
                {
                    self.desync = Some(desync);
                }
                Event::Repair(Repair::Done(_)) if awaited.is_none() => self.desync = None,
                Event::Report(report) => {
                    self.reports.push(report.name());
                    awaited.iter_mut().for_each(|(reports, _)| *reports = reports.saturating_sub(1));
                    if report.remedy == Remedy::Removed && self.desync.as_ref() == Some(&report.desync) {
                        return Ok(self.desync.take());
                    }
                }
                Event::Left => return Ok(self.desync.take()),
                _ => {}
            }
        }
    }
}

/// The bot's own match file. It is written as the match goes, so a bot that is killed leaves a replay.
struct Recording<'a> {
    path: &'a Path,
    file: File,
    begun: bool,
}

impl<'a> Recording<'a> {
    fn open(path: &'a Path) -> Result<Self> {
        let file = File::options().write(true).create(true).truncate(false).open(path);
        Ok(Self { path, file: file.with_context(|| format!("cannot write {}", path.display()))?, begun: false })
    }

    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        // What the file held is kept until there is a match to put in its place.
        if !bytes.is_empty() && !std::mem::replace(&mut self.begun, true) && self.path.is_file() {
            self.file.set_len(0)?;
        }
        self.file.write_all(bytes).with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// A seed that is an exact number in any JSON reader.
pub fn random_seed() -> Result<u64> {
    getrandom::u32().map(u64::from).map_err(Error::msg).context("the system has no random source")
}

/// Gives the commands that the game suggests for this client's seat.
pub fn give_suggested(connection: &mut Connection<Box<dyn Simulation>>) -> Result<()> {
    let client = connection.client();
    let Some(seat) = client.seat().filter(|_| client.behind() <= MAX_BEHIND) else { return Ok(()) };
    for command in client.simulation().suggest(seat)? {
        // If there is no room for it now, the game will suggest it again.
        if let Err(error @ SendError::TooLarge(..)) = client.send(command) {
            note(format_args!("warning: {error}"));
        }
    }
    Ok(())
}
