//! A client on a websocket, for a game loop to poll.

use std::{
    collections::BTreeMap,
    io,
    sync::Arc,
    time::{Duration, Instant},
};

use mio::{Events, Poll, Token, Waker};
use phalanx_core::{Game, Portable, Simulation};
use phalanx_netcode::{
    Client, ClientConfig, ClientError, Event, GameId, Lane, SendError, Transmit,
    limits::check_name,
    trace,
    wire::{Down, Up},
};

use crate::{
    Linked,
    socket::{Address, News, Socket},
};

/// What ends a connection.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The address or the room's name will not do.
    #[error("{0}")]
    Address(String),
    /// The relay, the room or the game ended the match.
    #[error(transparent)]
    Client(#[from] ClientError),
    /// The system gave no socket, thread or random bytes.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The default way to join a room on a relay such as `ws://127.0.0.1:7070` or `wss://example.com`, with a new token.
pub fn client_config(relay: &str, room: &str, game: GameId) -> Result<ClientConfig, Error> {
    let mut random = [0; 40];
    getrandom::fill(&mut random)
        .map_err(|error| io::Error::other(format!("the system has no random source: {error}")))?;
    Ok(ClientConfig::new(relay, room, game, random))
}

/// A place in a room. It has no runtime of its own: all work happens in [`poll`](Self::poll), which never blocks.
/// It reconnects by itself.
pub struct Connection<S> {
    client: Client<S>,
    room: String,
    sockets: BTreeMap<Lane, Socket>,
    readiness: Poll,
    waker: Arc<Waker>,
    began: Instant,
}

impl<S: Simulation> Connection<S> {
    /// Prepares to connect. A failure to connect comes from `poll`.
    pub fn open(simulation: S, config: ClientConfig) -> Result<Self, Error> {
        let room = config.room.clone();
        check_name("a room's name", &room).and_then(|()| Address::new(&config.relay, &room)).map_err(Error::Address)?;
        let (readiness, client) = (Poll::new()?, Client::new(simulation, config)?);
        let waker = Arc::new(Waker::new(readiness.registry(), Token(0))?);
        Ok(Self { client, room, sockets: BTreeMap::new(), readiness, waker, began: Instant::now() })
    }

    /// The next event, if there is one yet. It plays at most one turn. Call it until it gives none, and often:
    /// it also sends the commands given so far, and answers the room's heartbeats.
    pub fn poll(&mut self) -> Result<Option<Event>, Error> {
        self.transmit()?;
        loop {
            // Read first: taking in a message can take long, as when it starts a large world, and that is no silence.
            let now = self.began.elapsed();
            self.receive();
            if let Some(event) = self.client.poll_event(now)? {
                return Ok(Some(event));
            }
            if !self.transmit()? {
                return Ok(None);
            }
        }
    }

    /// Blocks until there may be something to poll, or for at most `longest`. Call it after `poll` gave none.
    pub fn wait(&mut self, longest: Duration) -> Result<(), Error> {
        let timeout = self.client.poll_timeout().saturating_sub(self.began.elapsed()).min(longest);
        match self.readiness.poll(&mut Events::with_capacity(4), Some(timeout)) {
            Err(error) if error.kind() != io::ErrorKind::Interrupted => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Blocks until the next event, for a program with nothing else to do. Once it has left, that is [`Event::Left`].
    pub fn next_event(&mut self) -> Result<Event, Error> {
        loop {
            match self.poll()? {
                Some(event) => return Ok(event),
                None if self.client.has_ended() => return Ok(Event::Left),
                None => self.wait(Duration::MAX)?,
            }
        }
    }

    /// The client: its seat and turn, its simulation, and sending encoded commands.
    pub fn client(&mut self) -> &mut Client<S> {
        &mut self.client
    }

    fn receive(&mut self) {
        self.sockets.retain(|&lane, socket| {
            loop {
                match socket.poll(self.readiness.registry()) {
                    Ok(Some(News::Opened)) => self.client.handle_open(self.began.elapsed(), lane),
                    Ok(Some(News::Message(bytes))) => {
                        tracing::trace!(target: trace::TARGET, "{lane:?} received {}", trace::line::<Down>(&bytes));
                        self.client.handle_message(self.began.elapsed(), lane, &bytes);
                    }
                    Ok(None) => break true,
                    Err(why) => {
                        self.client.handle_close(self.began.elapsed(), lane, &why);
                        break false;
                    }
                }
            }
        });
    }

    /// Returns whether there was anything to do.
    fn transmit(&mut self) -> Result<bool, Error> {
        let mut any = false;
        while let Some(transmit) = self.client.poll_transmit(self.began.elapsed()) {
            match transmit {
                Transmit::Send(lane, message) => {
                    if let Some(socket) = self.sockets.get_mut(&lane) {
                        tracing::trace!(target: trace::TARGET, "{lane:?} sent {}", trace::line::<Up>(&message));
                        socket.send(message);
                    }
                }
                Transmit::Close(lane) => _ = self.sockets.remove(&lane),
                Transmit::Connect(lane, relay) => match Address::new(&relay, &self.room) {
                    Ok(address) => _ = self.sockets.insert(lane, Socket::dial(address, self.waker.clone())?),
                    Err(why) => self.client.handle_close(self.began.elapsed(), lane, &why),
                },
            }
            any = true;
        }
        self.sockets.values_mut().for_each(Socket::flush);
        Ok(any)
    }
}

impl<G: Game> Connection<Linked<G>> {
    /// The world after the last turn played, once the match has started.
    pub fn world(&self) -> Option<&G> {
        self.client.simulation_ref().world()
    }

    /// Gives a command, and returns its sequence number.
    pub fn send(&mut self, command: &G::Command) -> Result<u64, SendError> {
        self.client.send(command.to_bytes())
    }
}
