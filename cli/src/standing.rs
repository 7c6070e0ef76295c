//! Bots that keep a room open on this machine's relay, for one visitor after another.

use std::{
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{self, Sender},
    },
    thread,
    time::Duration,
};

use anyhow::{Result, bail};
use phalanx_core::{Holder, Setup, Workers};
use phalanx_host_native::{Connection, DEFAULT_TIME_LIMIT, client_config};
use phalanx_netcode::{Control, Entry, Event, Opening, Settings};

use crate::{
    bot::{give_suggested, random_seed},
    games::Game,
    output::note,
};

const NAMES: [&str; 8] = ["Alpha", "Bravo", "Charlie", "Delta", "Echo", "Foxtrot", "Golf", "Hotel"];

/// The pause before the bots try again after a failure, and how soon an idle one notices that it is to stop.
const PAUSE: Duration = Duration::from_millis(200);

/// Failed matches in a row after which the bots give up. A game that panics would do so again and again.
const MAX_FAILURES: u32 = 3;

pub struct Room {
    pub relay: SocketAddr,
    pub name: String,
    pub game: Arc<Game>,
    /// Each match gets a seed of its own.
    pub setup: Setup,
    pub settings: Settings,
    pub bots: u16,
}

/// The bots leave when this is dropped.
pub struct Standing(Arc<AtomicBool>);

impl Drop for Standing {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// Where this machine reaches a relay that listens on `address`, which may stand for all of its own.
pub fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    address
}

impl Room {
    /// Returns once every bot has its seat, or one has failed.
    pub fn open(self) -> Result<Standing> {
        let (standing, (seated, news)) = (Standing(Arc::default()), mpsc::channel());
        let (stop, bots) = (standing.0.clone(), self.bots);
        thread::Builder::new().spawn(move || self.keep(&seated, &stop))?;
        news.iter().take(bots.into()).collect::<Result<(), _>>().map(|()| standing)
    }

    fn keep(&self, seated: &Sender<Result<()>>, stop: &AtomicBool) {
        let mut failures = 0;
        while self.bots > 0 && !stop.load(Relaxed) && failures < MAX_FAILURES {
            let bot = |number| {
                // Once the room is open, nobody listens.
                let unheard = |error| seated.send(Err(error)).err().and_then(|unsent| unsent.0.err());
                self.play(number, seated, stop).err().and_then(unheard)
            };
            let failure = thread::scope(|scope| {
                let bots = Vec::from_iter((0..self.bots).map(|number| scope.spawn(move || bot(number))));
                bots.into_iter().filter_map(|bot| bot.join().ok()?).reduce(|first, _| first)
            });
            failures = if failure.is_some() { failures + 1 } else { 0 };
            if let Some(error) = failure {
                note(format_args!("a bot stopped: {error:#}"));
                thread::sleep(PAUSE);
            }
        }
    }

    fn play(&self, number: u16, seated: &Sender<Result<()>>, stop: &AtomicBool) -> Result<()> {
        let linked = self.game.link.map(|link| self.game.running(link(Workers::default())));
        let game = linked.unwrap_or_else(|| self.game.instantiate(DEFAULT_TIME_LIMIT))?.with_packs(&[])?;
        let mut config = client_config(&format!("ws://{}", self.relay), &self.name, game.id.clone())?;
        config.name =
            NAMES.get(usize::from(number)).map_or(format!("Bot {}", number + 1), |name| format!("{name} bot"));
        config.platform = game.platform(&config.platform);
        let mut setup = self.setup.clone();
        setup.seed = random_seed()?;
        config.opening = Opening::Lobby(setup, self.settings.clone());
        let mut connection = Connection::open(game.simulation, config)?;
        let (mut seated, mut saw_lobby) = (Some(seated), false);
        loop {
            if stop.load(Relaxed) {
                connection.client().leave();
            }
            let Some(event) = connection.poll()? else {
                connection.wait(PAUSE)?;
                continue;
            };
            if matches!(event, Event::Lobby(_) | Event::Started) {
                seated.take().map(|seated| seated.send(Ok(())));
            }
            match event {
                Event::Lobby(_) => saw_lobby = !self.settings.drop_in,
                Event::Started | Event::Turn { .. } => give_suggested(&mut connection)?,
                // A bot that saw no lobby has joined a match that an observer kept alive, and just plays on.
                Event::Entry(Entry::Seat(change)) if change.holder == Holder::Ai && saw_lobby => {
                    // The visitor has gone. A seat that was kept for them would keep the room's name from a new match.
                    _ = connection.client().control(Control::Kick(change.seat));
                    connection.client().leave();
                }
                Event::Desync(desync) if desync.halted => bail!("{desync}"),
                Event::Report(report) => note(format_args!("a desync: {report}")),
                Event::Left => return Ok(()),
                _ => {}
            }
        }
    }
}
