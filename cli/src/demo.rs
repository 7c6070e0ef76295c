//! `phalanx demo`.

use std::{net::SocketAddr, path::Path, sync::Arc, thread};

use anyhow::Result;
use phalanx_core::Setup;
use phalanx_netcode::{Patience, Settings};
use serde_json::json;

use crate::{
    games::Game,
    output::{Output, Status, note},
    serve,
    site::Contents,
    standing::{self, Room},
};

const ROOM: &str = "demo";
const BOTS: u16 = 3;

/// As in the site's own rooms of skirmish. With limited patience, a visitor who adds delay holds up no bot.
const PATIENCE: Patience = Patience::Turns(4);

#[derive(clap::Args)]
#[command(after_help = "Example: phalanx demo --listen 127.0.0.1:8080")]
pub struct Arguments {
    /// The address and port to listen on [default: 127.0.0.1:7070, or a free port if that is taken]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let (listener, scratch) = (serve::listen_locally(arguments.listen.as_deref())?, tempfile::tempdir()?);
    let relay = serve::local_relay(scratch.path(), Contents::default().gather()?, &[])?;
    serve::serve(relay, listener, |address| {
        thread::spawn(move || host(standing::reachable(address), output).map_err(|error| output.failure(&error)));
        Ok(())
    })
}

fn host(relay: SocketAddr, output: Output) -> Result<()> {
    // The visitor has never played, and has a network panel to try.
    let (setup, mut settings) = (Setup::new(0, BOTS + 1).with_rule("difficulty", 0), Settings::default());
    settings.patience = PATIENCE;
    let game = Arc::new(Game::find(Path::new("skirmish"))?);
    // The address leads into play only once the bots have made the room. They stay for as long as the process.
    std::mem::forget(Room { relay, name: ROOM.into(), game, setup, settings, bots: BOTS }.open()?);
    let url = format!("http://{relay}/play.html?room={ROOM}&standing");
    output.result(&json!({ "url": url }), &url)?;
    note(format_args!("Open that address to play. The other games are at http://{relay}/. Ctrl-C stops the demo."));
    Ok(())
}
