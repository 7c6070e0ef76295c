//! The network, and what a test can do to it.

use std::{
    collections::BTreeMap,
    ops::{Index, IndexMut},
    time::Duration,
};

use phalanx_core::{Dice, Portable, Rolls, Setup};
use phalanx_netcode::{
    Action, Client, ClientConfig, Event, Lane, Opening, Settings,
    wire::{self, Down, Up},
};

use crate::{
    Game, Line, Peer, Relay, secs,
    wire::{Item, Wire},
};

/// The room that clients join unless they are told otherwise.
pub const ROOM: &str = "room";

/// The virtual time after which waiting for something fails the test.
const GIVE_UP_AFTER: Duration = secs(600);

/// Names a [`Peer`]: `net[who]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Who(pub usize);

/// A link with no client behind it, for hand-made messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Raw(pub(crate) u64);

/// A client's message, or one to it, as it is sent.
pub struct Message {
    /// The client.
    pub who: Who,
    /// Its lane.
    pub lane: Lane,
    /// Whether it goes from the client to the room.
    pub upward: bool,
    /// Its encoding. If this is left empty, the message is dropped.
    pub bytes: Vec<u8>,
}

impl Message {
    /// What it says, if it is from the client.
    pub fn up(&self) -> Option<Up> {
        self.upward.then(|| wire::decode(&self.bytes).ok()?)?
    }

    /// What it says, if it is from the room.
    pub fn down(&self) -> Option<Down> {
        (!self.upward).then(|| wire::decode(&self.bytes).ok()?)?
    }
}

/// Is shown everything as it happens.
pub trait Watch {
    /// A client gave an event, and has done nothing since.
    fn event(&mut self, who: Who, peer: &mut Peer, event: &Event);

    /// A relay is about to carry out an action.
    fn action(&mut self, now: Duration, relay: usize, action: &Action);
}

impl Watch for () {
    fn event(&mut self, _: Who, _: &mut Peer, _: &Event) {}
    fn action(&mut self, _: Duration, _: usize, _: &Action) {}
}

type Tamper = Box<dyn FnMut(&mut Message)>;

/// Relays, clients and the links between them. Time passes only in the `run` and `play` calls, which panic if a room
/// or client keeps asking for a timeout that has passed.
pub struct Net<W = ()> {
    /// The game that new clients run.
    pub game: Game,
    /// The setup with which a new client opens a room that does not exist.
    pub setup: Setup,
    /// The settings with which it does.
    pub settings: Settings,
    /// The line that new clients and raw links get.
    pub line: Line,
    /// Three relays, all running. Clients go to the first.
    pub relays: Vec<Relay>,
    /// Every client that was ever started.
    pub peers: Vec<Peer>,
    /// What is shown everything.
    pub watch: W,
    /// Whether to print all that happens. `PHALANX_TRACE` in the environment turns it on.
    pub trace: bool,
    pub(crate) now: Duration,
    pub(crate) rolls: Rolls,
    pub(crate) wires: Vec<Wire>,
    /// Numbers the wires and links.
    pub(crate) counter: u64,
    pub(crate) inboxes: BTreeMap<Raw, Vec<Down>>,
    pub(crate) tamper: Option<Tamper>,
}

impl Net {
    /// A network for a match of so many seats, with the default settings and no clients yet.
    pub fn new(game: Game, seats: u16) -> Self {
        Self::watched(game, seats, 1, ())
    }
}

impl<W: Watch> Net<W> {
    /// The same with a watch, and a seed for the match, the tokens and the jitter.
    pub fn watched(game: Game, seats: u16, seed: u64, watch: W) -> Self {
        Self {
            setup: game.rules.iter().fold(Setup::new(seed, seats), |setup, rule| setup.with_rule(rule.0, rule.1)),
            game,
            settings: Settings::default(),
            line: Line::default(),
            relays: (0..3).map(Relay::new).collect(),
            peers: Vec::new(),
            watch,
            trace: std::env::var_os("PHALANX_TRACE").is_some(),
            now: Duration::ZERO,
            rolls: Dice::new(seed, 0, "network").of(0),
            wires: Vec::new(),
            counter: 0,
            inboxes: BTreeMap::new(),
            tamper: None,
        }
    }

    /// The virtual time.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// The configuration of a new player, named `p0`, `p1` and so on, who opens the room if need be.
    pub fn config(&mut self) -> ClientConfig {
        let random = std::array::from_fn(|_| self.rolls.word() as u8);
        let mut config = ClientConfig::new(&self.relays[0].address, ROOM, self.game.id.clone(), random);
        config.name = format!("p{}", self.peers.len());
        config.opening = Opening::Lobby(self.setup.clone(), self.settings.clone());
        config
    }

    /// Starts a player. It connects once time passes; clients that start together join in order.
    pub fn join(&mut self) -> Who {
        self.join_with(|_| ())
    }

    /// Starts a thin player.
    pub fn join_thin(&mut self) -> Who {
        self.join_with(|config| config.wish.thin = true)
    }

    /// Starts an observer.
    pub fn observe(&mut self) -> Who {
        self.join_with(|config| (config.wish.observe, config.opening) = (true, Opening::None))
    }

    /// Starts a client with a changed [configuration](Self::config).
    pub fn join_with(&mut self, change: impl FnOnce(&mut ClientConfig)) -> Who {
        let mut config = self.config();
        change(&mut config);
        let world = if config.wish.thin { self.game.mirror() } else { self.game.world() };
        self.peers.push(Peer {
            client: Client::new(world, config.clone()).expect("the client can open its room"),
            config,
            line: self.line.clone(),
            clock: Duration::ZERO,
            step_cost: Duration::ZERO,
            busy_until: Duration::ZERO,
            bot: false,
            events: Vec::new(),
            error: None,
            recording: Vec::new(),
            sent: (0, 0),
            received: (0, 0),
            crashed: false,
            wake: self.now,
        });
        Who(self.peers.len() - 1)
    }

    /// Starts so many players, and runs until each has its world.
    #[track_caller]
    pub fn begin<const N: usize>(&mut self) -> [Who; N] {
        let players = std::array::from_fn(|_| self.join());
        self.run_until(|net| players.iter().all(|&who| net[who].client.turn().is_some()));
        players
    }

    /// The clients that have neither crashed, left nor failed.
    pub fn living(&self) -> impl Iterator<Item = Who> {
        (0..self.peers.len()).map(Who).filter(|&who| self[who].is_alive())
    }

    /// Lets time pass.
    pub fn run_for(&mut self, time: Duration) {
        self.run_within(time, |_| false);
    }

    /// Runs until something holds, or for this long. Returns whether it holds.
    pub fn run_within(&mut self, time: Duration, mut holds: impl FnMut(&Self) -> bool) -> bool {
        let end = self.now + time;
        // The test may have called any client since the last run.
        self.peers.iter_mut().for_each(|peer| peer.wake = self.now);
        while !holds(self) {
            if !self.step(end) {
                return false;
            }
        }
        true
    }

    /// Runs until something holds, which it must within ten minutes. Returns the time that it took.
    #[track_caller]
    pub fn run_until(&mut self, holds: impl FnMut(&Self) -> bool) -> Duration {
        let began = self.now;
        assert!(self.run_within(GIVE_UP_AFTER, holds), "what was awaited never came about\n{}", self.summary());
        self.now - began
    }

    /// Runs until every living client is so many turns past the foremost. Returns the time that it took.
    #[track_caller]
    pub fn play(&mut self, turns: u64) -> Duration {
        let foremost = self.living().map(|who| self[who].turn()).fold(self.setup.first_turn - 1, u64::max);
        let done = |net: &Self| net.living().map(|who| net[who].turn()).min() >= Some(foremost + turns);
        self.run_until(done)
    }

    /// Checks that nobody reported a desync, and that all clients have the same print for each turn that they share.
    #[track_caller]
    pub fn assert_agreement(&self) {
        let mut prints = BTreeMap::new();
        for peer in &self.peers {
            assert!(!peer.saw(|event| matches!(event, Event::Desync(_))), "{} saw a desync", peer.config.name);
            for (turn, print) in peer.prints() {
                assert_eq!(*prints.entry(turn).or_insert(print), print, "{} on turn {turn}", peer.config.name);
            }
        }
        assert!(!prints.is_empty(), "no turn was played");
    }

    /// A line on each client, for a failure's message.
    pub fn summary(&self) -> String {
        let line = |peer: &Peer| {
            let state = match &peer.error {
                Some(error) => error.to_string(),
                None if peer.crashed => "crashed".into(),
                None => format!("last {:.200}", format!("{:?}", peer.events.last())),
            };
            format!("  {} in {:?} on turn {}: {state}\n", peer.config.name, peer.client.seat(), peer.turn())
        };
        self.peers.iter().map(line).collect()
    }

    /// Breaks a client's links. Both ends are told, and what was under way is lost.
    pub fn cut(&mut self, who: Who) {
        [Lane::Turns, Lane::Bulk].into_iter().for_each(|lane| self.cut_lane(who, lane));
    }

    /// Breaks one of them.
    pub fn cut_lane(&mut self, who: Who, lane: Lane) {
        for index in self.wires_where(|wire| wire.who == Some(who) && wire.lane == lane && wire.held) {
            let wire = &mut self.wires[index];
            (wire.up, wire.down, wire.dead) = Default::default();
            self.send_up(index, Item::Close("cut"));
            self.send_down(index, Item::Close("cut"));
        }
    }

    /// Breaks a client's links and tells only the client, so that its next connection finds the old one still there.
    pub fn cut_unnoticed(&mut self, who: Who) {
        self.cut(who);
        for wire in self.wires.iter_mut().filter(|wire| wire.who == Some(who) && wire.held) {
            wire.up.pop();
            wire.up.severed = true;
        }
    }

    /// Nothing more gets through a client's present links, and neither end is told. New links work.
    pub fn half_open(&mut self, who: Who) {
        self.wires.iter_mut().filter(|wire| wire.who == Some(who)).for_each(|wire| wire.dead = true);
    }

    /// Cuts a client off, and keeps it from every relay until it is [plugged](Self::plug) in again.
    pub fn unplug(&mut self, who: Who) {
        self[who].line.blocked = (0..self.relays.len()).collect();
        self.cut(who);
    }

    /// Lets a client connect to every relay.
    pub fn plug(&mut self, who: Who) {
        self[who].line.blocked.clear();
    }

    /// Holds up all of a client's traffic for a time. Nothing is lost.
    pub fn stall(&mut self, who: Who, time: Duration) {
        self[who].line.stalled_until = self.now + time;
    }

    /// Kills a client's process. Its links close.
    pub fn crash(&mut self, who: Who) {
        self[who].crashed = true;
        [Lane::Turns, Lane::Bulk].into_iter().for_each(|lane| self.hang_up(who, lane));
    }

    /// Starts another process with a client's configuration and token, whether or not the first still runs.
    pub fn restart(&mut self, who: Who) -> Who {
        let (old, line, bot) = (self[who].config.clone(), self[who].line.clone(), self[who].bot);
        let new = self.join_with(|config| (*config, config.session) = (old, config.session));
        (self[new].line, self[new].bot) = (line, bot);
        new
    }

    /// Kills a relay's process. What it had sent arrives, its links close, and new ones are refused.
    pub fn crash_relay(&mut self, relay: usize) {
        self.relays[relay].running = false;
        self.relays[relay].rooms.clear();
        for index in self.wires_where(|wire| wire.relay == relay && wire.link.is_some()) {
            self.wires[index].link = None;
            self.send_down(index, Item::Close("the connection was reset"));
        }
    }

    /// Cuts a relay's power: its links go silent, and each journal that was being written loses its last bytes.
    pub fn cut_power(&mut self, relay: usize, lost_bytes: usize) {
        let Relay { rooms, store, .. } = &mut self.relays[relay];
        let open = |id| rooms.values().any(|hosted| hosted.writing == Some(id));
        store.journals.iter_mut().filter(|journal| open(journal.id)).for_each(|journal| journal.lose_tail(lost_bytes));
        self.wires.iter_mut().filter(|wire| wire.relay == relay).for_each(|wire| wire.dead = true);
        self.crash_relay(relay);
    }

    /// Starts a relay again on its store. One that is never restarted is gone for good.
    pub fn restart_relay(&mut self, relay: usize) {
        self.relays[relay].running = true;
    }

    /// Shows every client's messages to `tamper` from now on, both ways. It may change them.
    pub fn tamper(&mut self, tamper: impl FnMut(&mut Message) + 'static) {
        self.tamper = Some(Box::new(tamper));
    }

    /// Opens a raw link to [`ROOM`] on a relay.
    pub fn raw(&mut self, relay: usize) -> Raw {
        let raw = Raw(self.connect(None, Lane::Turns, relay, ROOM.into()));
        self.inboxes.insert(raw, Vec::new());
        raw
    }

    /// Sends a message on a raw link.
    pub fn raw_send(&mut self, raw: Raw, message: &Up) {
        self.raw_send_bytes(raw, &message.to_bytes());
    }

    /// Sends any bytes as a message on a raw link.
    pub fn raw_send_bytes(&mut self, raw: Raw, bytes: &[u8]) {
        for index in self.wires_where(|wire| wire.id == raw.0 && wire.held) {
            self.send_up(index, Item::Message(bytes.to_vec().into()));
        }
    }

    /// Closes a raw link.
    pub fn raw_close(&mut self, raw: Raw) {
        self.wires_where(|wire| wire.id == raw.0 && wire.held).into_iter().for_each(|index| self.release(index));
    }

    /// All that has arrived on a raw link.
    pub fn raw_received(&self, raw: Raw) -> &[Down] {
        &self.inboxes[&raw]
    }

    /// Whether a raw link is open still.
    pub fn raw_is_open(&self, raw: Raw) -> bool {
        self.wires.iter().any(|wire| wire.id == raw.0 && wire.held)
    }
}

impl<W> Index<Who> for Net<W> {
    type Output = Peer;

    fn index(&self, who: Who) -> &Peer {
        &self.peers[who.0]
    }
}

impl<W> IndexMut<Who> for Net<W> {
    fn index_mut(&mut self, who: Who) -> &mut Peer {
        &mut self.peers[who.0]
    }
}
