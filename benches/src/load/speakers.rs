//! The generator's two kinds of client: the real one with a game that costs nothing, and its likeness for the peers.

use std::{net::SocketAddr, time::Duration};

use anyhow::Result;
use phalanx_core::{Fault, Portable, Print, Refusal, Seat, Setup, Simulation, Stepped};
use phalanx_host_native::client_config;
use phalanx_netcode::{Client, ClientConfig, Digest, Event, GameId, Lane, Opening, Settings, Transmit};

use super::generator::{Speaker, Step};

/// A game whose world is its turn and a print of the commands so far.
#[derive(Default, Portable)]
pub struct Counter {
    turn: u64,
    commands: u64,
}

impl Simulation for Counter {
    fn start(&mut self, setup: &Setup) -> Result<(), Fault> {
        *self = Self { turn: setup.first_turn - 1, commands: 0 };
        Ok(())
    }

    fn command(&mut self, _: Seat, command: &[u8]) -> Result<Option<Refusal>, Fault> {
        self.commands = self.commands.rotate_left(1) ^ Print::of(command).0;
        Ok(None)
    }

    fn step(&mut self) -> Result<Stepped, Fault> {
        self.turn += 1;
        Ok(Stepped::new(self.turn))
    }

    fn save(&mut self, turn: u64) -> Result<Vec<u8>, Fault> {
        if turn == self.turn { Ok(self.to_bytes()) } else { Err(Fault::NotRetained(turn)) }
    }

    fn load(&mut self, snapshot: &[u8]) -> Result<u64, Fault> {
        *self = Self::from_bytes(snapshot).map_err(|error| Fault::Snapshot(error.to_string()))?;
        Ok(self.turn)
    }

    fn print(&mut self, turn: u64) -> Result<Print, Fault> {
        let print = Print::of(&(turn ^ self.commands).to_le_bytes());
        if turn == self.turn { Ok(print) } else { Err(Fault::NotRetained(turn)) }
    }
}

/// How to join a room of [`Counter`] as an observer.
pub fn observer(address: SocketAddr, room: &str) -> Result<ClientConfig> {
    let (name, version, engine) = ("counter".into(), "1".into(), phalanx_core::VERSION.into());
    let game = GameId { name, version, engine, module: Digest::of(b"counter"), packs: Vec::new() };
    let mut config = client_config(&format!("ws://{address}"), room, game)?;
    config.wish.observe = true;
    Ok(config)
}

/// How to take a seat in one, and to open it if need be.
pub fn seated(address: SocketAddr, room: &str, seats: u16, settings: &Settings) -> Result<ClientConfig> {
    let mut config = observer(address, room)?;
    (config.wish.observe, config.opening) = (false, Opening::Lobby(Setup::new(1, seats), settings.clone()));
    Ok(config)
}

/// The real client, which checks the chain of every entry.
pub struct Player {
    client: Client<Counter>,
    /// What it gives after each turn whose number is a multiple of this.
    pub command: Option<(u64, Vec<u8>)>,
    /// When it gives up its seat.
    pub leaves: Duration,
    /// When it drops its sockets without a word.
    pub vanishes: Duration,
    failed: bool,
}

impl Player {
    pub fn new(config: ClientConfig) -> Result<Self> {
        let client = Client::new(Counter::default(), config)?;
        Ok(Self { client, command: None, leaves: Duration::MAX, vanishes: Duration::MAX, failed: false })
    }
}

impl Speaker for Player {
    fn opened(&mut self, now: Duration, lane: Lane) {
        self.client.handle_open(now, lane);
    }

    fn heard(&mut self, now: Duration, lane: Lane, bytes: &[u8]) {
        self.client.handle_message(now, lane, bytes);
    }

    fn closed(&mut self, now: Duration, lane: Lane, why: &str) {
        self.client.handle_close(now, lane, why);
    }

    fn poll(&mut self, now: Duration) -> Option<Step> {
        if self.failed || now >= self.vanishes {
            return Some(Step::Done);
        } else if now >= self.leaves {
            self.client.leave();
        }
        loop {
            return match self.client.poll_event(now) {
                Ok(Some(Event::Turn { stepped, .. })) => {
                    if let Some((_, command)) = self.command.as_ref().filter(|it| stepped.turn.is_multiple_of(it.0)) {
                        _ = self.client.send(command.clone());
                    }
                    Some(Step::Turn(stepped.turn))
                }
                Ok(Some(event @ (Event::Reconnecting(_) | Event::Diverged | Event::Desync(_)))) => {
                    Some(Step::Trouble(format!("{event:?}")))
                }
                Ok(Some(Event::Left)) => Some(Step::Done),
                Ok(Some(_)) => continue,
                Ok(None) => self.client.poll_transmit(now).map(Step::Transmit),
                Err(error) => {
                    self.failed = true;
                    Some(Step::Trouble(error.to_string()))
                }
            };
        }
    }
}

/// Takes each message for a turn, and answers it with so many bytes.
pub struct Echo {
    bytes: usize,
    turn: u64,
    /// Last first.
    steps: Vec<Step>,
}

impl Echo {
    pub fn new(bytes: usize) -> Self {
        Self { bytes, turn: 0, steps: vec![Step::Transmit(Transmit::Connect(Lane::Turns, String::new()))] }
    }
}

impl Speaker for Echo {
    fn opened(&mut self, _: Duration, _: Lane) {}

    fn heard(&mut self, _: Duration, lane: Lane, _: &[u8]) {
        self.turn += 1;
        self.steps.extend([Step::Transmit(Transmit::Send(lane, vec![0; self.bytes])), Step::Turn(self.turn)]);
    }

    fn closed(&mut self, _: Duration, _: Lane, why: &str) {
        self.steps.extend([Step::Done, Step::Trouble(why.into())]);
    }

    fn poll(&mut self, _: Duration) -> Option<Step> {
        self.steps.pop()
    }
}
