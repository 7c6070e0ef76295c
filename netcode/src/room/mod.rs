//! The relay's side of one match.

mod jury;
mod lobby;
mod play;

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use bytes::Bytes;
use phalanx_core::{Portable, Seat};

use self::{lobby::Lobby, play::Play};
use crate::{
    Desync, GameId, Header, MatchId,
    limits::{HEARTBEAT, SILENCE},
    wire::{self, Down, PROTOCOL, Up},
};

/// One connection to a room. The caller picks the numbers, and never uses one twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Link(pub u64);

/// What a room needs done, in this order. So an entry is in the journal before any client has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// The match begins: create its journal.
    Begin(Box<Header>),
    /// Append these bytes to the journal.
    Journal(Vec<u8>),
    /// Send a message.
    Send(Link, Bytes),
    /// Close a link once what was sent has gone out. The reason is for the log; none if the client left in peace.
    Close(Link, Option<String>),
    /// Prints differ, and the match has stopped.
    Desync(Desync),
}

/// What a list of rooms shows.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RoomInfo {
    /// The game that is played.
    pub game: GameId,
    /// The seats that clients hold.
    pub taken: u16,
    /// All seats.
    pub seats: u16,
    /// Whether the match has begun.
    pub started: bool,
}

/// A room: it seats clients, seals their commands into turns, and compares their prints. It needs no game code.
pub struct Room {
    name: String,
    id: MatchId,
    phase: Phase,
    links: Links,
}

enum Phase {
    Empty,
    Lobby(Box<Lobby>),
    Play(Box<Play>),
}

/// The open links, and what is to be done on them.
#[derive(Default)]
struct Links {
    peers: BTreeMap<Link, Peer>,
    actions: VecDeque<Action>,
    next_heartbeat: Duration,
}

struct Peer {
    greeted: bool,
    seat: Option<Seat>,
    heard: Duration,
    /// Whether it was sent anything since the last heartbeat.
    served: bool,
}

impl Links {
    fn send(&mut self, link: Link, message: &Down) {
        self.broadcast([link], message);
    }

    fn broadcast(&mut self, links: impl IntoIterator<Item = Link>, message: &Down) {
        let bytes = Bytes::from(message.to_bytes());
        for link in links {
            if let Some(peer) = self.peers.get_mut(&link) {
                peer.served = true;
                self.actions.push_back(Action::Send(link, bytes.clone()));
            }
        }
    }

    fn close(&mut self, link: Link, reason: Option<String>) {
        if let Some(reason) = &reason {
            self.send(link, &Down::Denied(reason.clone()));
        }
        if self.peers.remove(&link).is_some() {
            self.actions.push_back(Action::Close(link, reason));
        }
    }
}

impl Room {
    /// A room that its first client will set up. `id` should be random.
    pub fn new(name: String, id: MatchId) -> Self {
        Self { name, id, phase: Phase::Empty, links: Links::default() }
    }

    /// A client connected.
    pub fn handle_open(&mut self, now: Duration, link: Link) {
        if self.links.peers.is_empty() {
            self.links.next_heartbeat = now + HEARTBEAT;
        }
        self.links.peers.insert(link, Peer { greeted: false, seat: None, heard: now, served: false });
    }

    /// A message arrived. One that breaks the protocol closes its own link, and no other.
    pub fn handle_message(&mut self, now: Duration, link: Link, bytes: &[u8]) {
        let Some(peer) = self.links.peers.get_mut(&link) else { return };
        peer.heard = now;
        let handled = match wire::decode(bytes) {
            Ok(Some(message)) => self.dispatch(now, link, message),
            Ok(None) => Ok(()),
            Err(error) => Err(format!("a message is malformed: {error}")),
        };
        if let Err(reason) = handled {
            self.remove(link, Some(reason));
        }
        self.advance(now);
    }

    /// A link closed.
    pub fn handle_close(&mut self, now: Duration, link: Link) {
        self.remove(link, None);
        self.advance(now);
    }

    /// The time from [`poll_timeout`](Self::poll_timeout) has come.
    pub fn handle_timeout(&mut self, now: Duration) {
        if now >= self.links.next_heartbeat {
            self.heartbeat(now);
        }
        self.advance(now);
    }

    /// Closes every link, telling each client why.
    pub fn abort(&mut self, reason: &str) {
        self.links.actions.retain(|action| matches!(action, Action::Close(..)));
        self.phase = Phase::Empty;
        while let Some((&link, _)) = self.links.peers.first_key_value() {
            self.links.close(link, Some(reason.into()));
        }
    }

    /// The next thing to do.
    pub fn poll_action(&mut self) -> Option<Action> {
        self.links.actions.pop_front()
    }

    /// When to call [`handle_timeout`](Self::handle_timeout); never once the room is deserted.
    pub fn poll_timeout(&self) -> Option<Duration> {
        let turn = if let Phase::Play(play) = &self.phase { play.deadline() } else { None };
        (!self.is_deserted())
            .then(|| turn.map_or(self.links.next_heartbeat, |turn| turn.min(self.links.next_heartbeat)))
    }

    /// Whether no link is left. Drop the room then.
    pub fn is_deserted(&self) -> bool {
        self.links.peers.is_empty()
    }

    /// What to show of this room, once it has been set up.
    pub fn info(&self) -> Option<RoomInfo> {
        let (header, started) = match &self.phase {
            Phase::Empty => return None,
            Phase::Lobby(lobby) => (&lobby.header, false),
            Phase::Play(play) => (&play.header, true),
        };
        let taken = self.links.peers.values().filter(|peer| peer.seat.is_some()).count() as u16;
        Some(RoomInfo { game: header.game.clone(), taken, seats: header.setup.seats.len() as u16, started })
    }

    fn dispatch(&mut self, now: Duration, link: Link, message: Up) -> Result<(), String> {
        let Some(peer) = self.links.peers.get_mut(&link) else { return Ok(()) };
        match (message, peer.greeted, peer.seat, &mut self.phase) {
            (Up::Hello { protocol: (oldest, newest), .. }, false, ..) => {
                let protocol = newest.min(PROTOCOL.1);
                if protocol < oldest.max(PROTOCOL.0) {
                    let (from, to) = PROTOCOL;
                    return Err(format!(
                        "the client speaks protocol {oldest} to {newest}, and the relay {from} to {to}"
                    ));
                }
                peer.greeted = true;
                self.links.send(link, &Down::Hello { protocol, capabilities: 0 });
            }
            (Up::Join(join), true, None, _) => self.join(link, &join)?,
            (Up::Pong, true, ..) => {}
            (Up::Leave, _, Some(_), Phase::Lobby(_)) => {
                self.links.send(link, &Down::Farewell(None));
                self.remove(link, None);
            }
            (Up::Leave, _, Some(seat), Phase::Play(play)) => play.leave(now, seat, &mut self.links),
            (Up::Ready(print), _, Some(seat), Phase::Play(play)) => play.ready(seat, print, &mut self.links)?,
            (Up::Packet(packet), _, Some(seat), Phase::Play(play)) => {
                play.packet(now, seat, packet, &mut self.links)?
            }
            _ => return Err("a message came out of order".into()),
        }
        Ok(())
    }

    fn join(&mut self, link: Link, join: &wire::Join) -> Result<(), String> {
        if matches!(self.phase, Phase::Empty) {
            self.phase = Phase::Lobby(Box::new(Lobby::new(self.id, &self.name, join)?));
        }
        let Phase::Lobby(lobby) = &mut self.phase else {
            return Err(format!("the match in room {:?} has already started", self.name));
        };
        let seat = lobby.join(link, join, &mut self.links)?;
        self.links.peers.entry(link).and_modify(|peer| peer.seat = Some(seat));
        if let Some((header, links)) = lobby.full() {
            self.phase = Phase::Play(Box::new(Play::begin(header, links, &mut self.links)));
        }
        Ok(())
    }

    fn remove(&mut self, link: Link, reason: Option<String>) {
        let seat = self.links.peers.get(&link).and_then(|peer| peer.seat);
        self.links.close(link, reason);
        match (&mut self.phase, seat) {
            (Phase::Lobby(lobby), Some(seat)) => lobby.leave(seat, &mut self.links),
            (Phase::Play(play), Some(seat)) => play.unlink(seat, &mut self.links),
            _ => {}
        }
        if matches!(&self.phase, Phase::Lobby(lobby) if lobby.is_empty()) {
            self.phase = Phase::Empty;
        }
    }

    fn advance(&mut self, now: Duration) {
        if let Phase::Play(play) = &mut self.phase {
            play.advance(now, &mut self.links);
        }
    }

    fn heartbeat(&mut self, now: Duration) {
        let (mut dead, mut quiet) = (Vec::new(), Vec::new());
        for (&link, peer) in &mut self.links.peers {
            let silence = now.saturating_sub(peer.heard);
            if silence >= SILENCE {
                dead.push(link);
            } else if !std::mem::take(&mut peer.served) || silence >= HEARTBEAT {
                quiet.push(link);
            }
        }
        dead.into_iter().for_each(|link| self.remove(link, Some(format!("the client was silent for {SILENCE:?}"))));
        self.links.broadcast(quiet, &Down::Ping);
        self.links.next_heartbeat = now + HEARTBEAT;
    }
}
