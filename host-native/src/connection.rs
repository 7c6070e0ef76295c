//! A client on a websocket, for a game loop to poll.

use std::{
    io,
    sync::Arc,
    time::{Duration, Instant},
};

use mio::{Events, Poll, Token, Waker};
use phalanx_core::{Game, Portable, Simulation};
use phalanx_netcode::{Client, ClientConfig, ClientError, Event, SendError, limits::check_name};

use crate::{
    Linked,
    socket::{Address, Socket},
};

/// What ends a connection.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The address or the room's name will not do.
    #[error("{0}")]
    Address(String),
    /// No connection came about.
    #[error("cannot reach a relay at {0}: {1}")]
    Unreachable(String, String),
    /// The connection broke.
    #[error("lost the relay at {0}: {1}")]
    Lost(String, String),
    /// The room or the game ended the match.
    #[error(transparent)]
    Client(#[from] ClientError),
    /// The system gave no socket or thread.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// A seat in a room. It has no runtime of its own: all work happens in [`poll`](Self::poll), which never blocks.
pub struct Connection<S> {
    client: Client<S>,
    relay: String,
    socket: Socket,
    readiness: Poll,
    _waker: Arc<Waker>,
    began: Instant,
}

impl<S: Simulation> Connection<S> {
    /// Starts to connect to a room on a relay such as `ws://127.0.0.1:7070`. A failure to connect comes from `poll`.
    pub fn open(relay: &str, room: &str, simulation: S, config: ClientConfig) -> Result<Self, Error> {
        let address =
            check_name("a room's name", room).and_then(|()| Address::new(relay, room)).map_err(Error::Address)?;
        let readiness = Poll::new()?;
        let waker = Arc::new(Waker::new(readiness.registry(), Token(0))?);
        let (socket, client) = (Socket::dial(address, waker.clone())?, Client::new(Duration::ZERO, simulation, config));
        Ok(Self { client, relay: relay.into(), socket, readiness, _waker: waker, began: Instant::now() })
    }

    /// The next event, if there is one yet. It plays at most one turn. Call it until it gives none, and often:
    /// it also sends the commands given so far, and answers the room's heartbeats.
    pub fn poll(&mut self) -> Result<Option<Event>, Error> {
        let open = self.socket.poll_open(self.readiness.registry());
        if !open.map_err(|why| Error::Unreachable(self.relay.clone(), why))? || self.client.has_left() {
            return Ok(None);
        }
        // A send can fail because the relay has closed, while its reason still waits to be read.
        let mut broken = self.flush().err();
        loop {
            match self.socket.receive() {
                Ok(Some(bytes)) => self.client.handle_message(self.began.elapsed(), &bytes)?,
                Ok(None) => break,
                Err(why) => break broken = Some(why),
            }
        }
        match self.client.poll_event(self.began.elapsed())? {
            Some(event) => Ok(Some(event)),
            None => {
                broken.or_else(|| self.flush().err()).map_or(Ok(None), |why| Err(Error::Lost(self.relay.clone(), why)))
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
                None if self.client.has_left() => return Ok(Event::Left),
                None => self.wait(Duration::MAX)?,
            }
        }
    }

    /// The client: its seat and turn, its simulation, and sending encoded commands.
    pub fn client(&mut self) -> &mut Client<S> {
        &mut self.client
    }

    fn flush(&mut self) -> Result<(), String> {
        let now = self.began.elapsed();
        self.socket.send(std::iter::from_fn(|| self.client.poll_transmit(now)))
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
