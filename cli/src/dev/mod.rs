//! `phalanx dev`.

mod watch;

use std::{net::SocketAddr, path::PathBuf, sync::Arc, thread};

use anyhow::{Result, ensure};
use phalanx_core::Holder;
use phalanx_netcode::limits::MAX_SEATS;
use phalanx_pack::Manifest;
use phalanx_relay::{Offer, Relay, Site};
use serde_json::{Value, json};

use self::watch::Watcher;
use crate::{
    bot::random_seed,
    build::{self, DIST},
    options::usual_setup,
    output::{Output, Status, note},
    project::{self, Built},
    serve,
    site::Contents,
    standing::{self, Room, Standing},
};

/// Each bot runs the game on a thread of its own. Seats beyond these go to the game's AI.
const USUAL_MAX_BOTS: u16 = 3;

const SCRIPT: &str = "\n<script type=\"module\" src=\"/dev/reload.js\"></script>\n";

#[derive(clap::Args, Clone)]
#[command(after_help = "Example: phalanx dev my-game --players 2 --bots 1")]
pub struct Arguments {
    /// The folder of the game's crate
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The seats that wait for a page
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u16).range(1..=i64::from(MAX_SEATS)))]
    players: u16,
    /// The seats that bots play [default: the rest of the usual room, up to 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..i64::from(MAX_SEATS)))]
    bots: Option<u16>,
    /// The address and port to listen on [default: 127.0.0.1:7070, or a free port if that is taken]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Let in the pages of this origin too, such as a bundler's server; may be repeated
    #[arg(long = "origin", value_name = "URL")]
    origins: Vec<String>,
    /// Keep the matches and desync reports in this folder [default: none are kept]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    project::open(&arguments.dir)?;
    let (listener, scratch) = (serve::listen_locally(arguments.listen.as_deref())?, tempfile::tempdir()?);
    let watcher = Watcher::new(&arguments.dir)?;
    let relay = serve::local_relay(arguments.data.as_deref().unwrap_or(scratch.path()), site()?, &arguments.origins)?;
    serve::serve(relay.clone(), listener, |address| {
        let session = Session { arguments: arguments.clone(), relay, address: standing::reachable(address), now: None };
        thread::spawn(move || session.run(watcher, output).map_err(|error| output.failure(&error)));
        Ok(())
    })
}

/// The built-in pages, each with the script that reloads it.
fn site() -> Result<Site> {
    let mut site = Contents::default().pages()?;
    site.add_file("dev/index.html", "<!doctype html><title>phalanx dev</title>");
    for (path, page) in Vec::from_iter(reloading(&site)) {
        site.add_file(&path, page);
    }
    site.add_file("dev/reload.js", &include_bytes!("reload.js")[..]);
    Ok(site)
}

fn reloading(site: &Site) -> impl Iterator<Item = (String, Vec<u8>)> {
    let pages = site.files().filter(|(path, _)| path.ends_with(".html"));
    pages.map(|(path, page)| (path, [&page, SCRIPT.as_bytes()].concat()))
}

struct Session {
    arguments: Arguments,
    relay: Relay,
    address: SocketAddr,
    now: Option<Offered>,
}

/// The last good build.
struct Offered {
    /// All its files, to tell a save that changed nothing.
    files: Vec<(String, bytes::Bytes)>,
    offer: Offer,
    /// Its room and where that is played.
    dev: Value,
    _bots: Option<Standing>,
}

impl Session {
    fn run(mut self, mut watcher: Watcher, output: Output) -> Result<()> {
        loop {
            let is_first = self.now.is_none();
            // A pack that is missing fails the build, and must still be waited for.
            watcher.add(&Manifest::of(&self.arguments.dir).unwrap_or_default().packs);
            let built = project::build(&self.arguments.dir).inspect(|built| watcher.add(&built.sources));
            let error = built.and_then(|built| self.take(built)).err().map(|error| format!("{error:#}"));
            if let Some(Offered { offer, dev, .. }) = &mut self.now {
                dev["error"] = error.clone().into();
                self.relay.set_games(vec![with_dev(offer, dev)?]);
            }
            match error {
                Some(error) => note(format_args!("error: {error}\nWaiting for the next save.")),
                None if is_first => {
                    let url = format!("http://{}/dev/", self.address);
                    output.result(&json!({ "url": url }), &url)?;
                    note("Open that address to play. Each save starts a new match. Ctrl-C stops it.");
                }
                None => note("Built."),
            }
            watcher.wait()?;
        }
    }

    /// Opens a room for a build, unless it is the one that is being played.
    fn take(&mut self, Built { game, description, constants, warnings, .. }: Built) -> Result<()> {
        warnings.lines().for_each(note);
        let (name, mut site) = (game.offer.name().to_owned(), Site::default());
        project::check_name(&name)?;
        site.add_game(game.offer.clone());
        let files = Vec::from_iter(site.files());
        if self.now.as_ref().is_some_and(|now| now.files == files) {
            return Ok(());
        }
        build::write_types(&self.arguments.dir.join(DIST), &description, constants)?;
        let folder = format!("games/{name}/");
        let offer = reloading(&site)
            .fold(game.offer.clone(), |offer, (path, page)| offer.with_page(&path[folder.len()..], page));

        let (players, settings) = (self.arguments.players, offer.settings().clone());
        let mut setup = usual_setup(&offer, &description, 0);
        let usual = setup.seats.len() as u16;
        // A thin-only room admits no client that simulates, as these bots do.
        let most = if settings.thin_only { 0 } else { USUAL_MAX_BOTS };
        let bots = self.arguments.bots.unwrap_or(usual.saturating_sub(players).min(most));
        ensure!(
            bots == 0 || !settings.thin_only,
            "a thin-only room takes no --bots; the game's AI plays its other seats"
        );
        let seats = if self.arguments.bots.is_some() && !settings.drop_in { 0 } else { usual }.max(players + bots);
        setup.seats = phalanx_core::Setup::new(0, seats).seats;
        let ai = if settings.drop_in { 0 } else { seats - players - bots };
        setup.seats.iter_mut().rev().take(ai.into()).for_each(|seat| seat.holder = Holder::Ai);
        let setup = setup.checked(&description)?;

        let (room, listing) = (format!("dev-{:06x}", random_seed()? & 0xff_ffff), offer.listing());
        let page = if listing["page"] == true && listing["view"] != true { &folder } else { "play.html" };
        let ai = Vec::from_iter((seats - ai..seats).map(|seat| seat.to_string())).join(",");
        let opening = if bots > 0 { "standing".into() } else { format!("seats={seats}&ai={ai}") };
        let dev = json!({ "room": room, "address": format!("/{page}?game={name}&room={room}&{opening}") });
        // The relay must have the module before the bots ask for it, and the pages must not go before the bots are in.
        let before = self.now.as_ref().map_or(Value::Null, |now| now.dev.clone());
        self.relay.set_games(vec![with_dev(&offer, &before)?]);
        let room = Room { relay: self.address, name: room, game: Arc::new(game), setup, settings, bots };
        let standing = (bots > 0).then(|| room.open()).transpose()?;
        self.now = Some(Offered { files, offer, dev, _bots: standing });
        Ok(())
    }
}

/// A game whose listing tells `reload.js` how its build stands.
fn with_dev(offer: &Offer, dev: &Value) -> Result<Offer> {
    let mut card = offer.listing();
    card["dev"] = dev.clone();
    Ok(offer.clone().with_card(card)?)
}
