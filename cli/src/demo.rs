//! `phalanx demo`.

use std::{net::SocketAddr, path::Path, sync::mpsc, thread, time::Duration};

use anyhow::{Context, Result, bail};
use phalanx_core::{Holder, Setup, Workers};
use phalanx_host_native::{Connection, client_config};
use phalanx_netcode::{Entry, Event, Opening, Patience, Settings, wire::Control};
use serde_json::json;

use crate::{
    bot::{give_suggested, random_seed},
    games::Game,
    output::{Output, Status, note},
    serve,
};

const ROOM: &str = "demo";
const BOTS: [&str; 3] = ["Alpha bot", "Bravo bot", "Charlie bot"];

/// As in the site's own rooms of skirmish. With limited patience, a visitor who adds delay holds up no bot.
const PATIENCE: Patience = Patience::Turns(4);

/// The pause before the bots try again after a failure.
const RETRY_PAUSE: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Arguments {
    /// The address and port to listen on [default: 127.0.0.1:7070, or a free port if that is taken]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let listener = match &arguments.listen {
        Some(address) => serve::listen(address)?,
        None => serve::listen(serve::DEFAULT_ADDRESS).or_else(|_| serve::listen("127.0.0.1:0"))?,
    };
    let scratch = tempfile::tempdir()?;
    let relay = serve::local_relay(scratch.path())?;
    serve::serve(relay, listener, |address| {
        let (seated, waiting) = mpsc::channel();
        thread::spawn(move || keep_room(address, &seated));
        thread::spawn(move || {
            // The address leads into play only once the bots have made the room.
            if waiting.iter().nth(BOTS.len() - 1).is_some() {
                let url = format!("http://{address}/play.html?room={ROOM}&standing");
                _ = output.result(&json!({ "url": url }), &url);
                note(format_args!(
                    "Open that address to play. The other games are at http://{address}/. Ctrl-C stops the demo."
                ));
            }
        });
        Ok(())
    })
}

/// Keeps bots waiting in the room, for one visitor after another.
fn keep_room(address: SocketAddr, seated: &mpsc::Sender<()>) {
    loop {
        let results = thread::scope(|scope| {
            BOTS.map(|name| scope.spawn(move || play(address, name, seated))).map(|bot| bot.join())
        });
        if let Some(error) = results.into_iter().flatten().find_map(Result::err) {
            note(format_args!("a bot stopped: {error:#}"));
            thread::sleep(RETRY_PAUSE);
        }
    }
}

fn play(address: SocketAddr, name: &str, seated: &mpsc::Sender<()>) -> Result<()> {
    let game = Game::find(Path::new("skirmish"))?;
    let game = game.running(game.link.context("skirmish is built in")?(Workers::default()))?;
    let mut config = client_config(&format!("ws://{address}"), ROOM, game.id)?;
    config.name = name.into();
    let (mut setup, mut settings) = (Setup::new(random_seed()?, BOTS.len() as u16 + 1), Settings::default());
    // The visitor has never played, and has a network panel to try.
    setup.rules.insert("difficulty".into(), 0);
    settings.patience = PATIENCE;
    config.opening = Opening::Lobby(setup, settings);
    let mut connection = Connection::open(game.simulation, config)?;
    let mut seated = Some(seated);
    loop {
        match connection.next_event()? {
            Event::Lobby(_) => _ = seated.take().map(|seated| seated.send(())),
            Event::Started | Event::Turn { .. } => give_suggested(&mut connection)?,
            // A bot that saw no lobby has joined a match that an observer kept alive, and just plays on.
            Event::Entry(Entry::Seat(change)) if change.holder == Holder::Ai && seated.is_none() => {
                // The visitor has gone. A seat that was kept for them would keep the room's name from a new match.
                _ = connection.client().control(Control::Kick(change.seat));
                connection.client().leave();
            }
            Event::Desync(desync) if desync.halted => bail!("{desync}"),
            Event::Left => return Ok(()),
            _ => {}
        }
    }
}
