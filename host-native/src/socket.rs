//! A websocket that never blocks its caller.

use std::{
    io,
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use mio::{Interest, Registry, Token, Waker, net::TcpStream};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use phalanx_netcode::limits::MAX_RELAY_MESSAGE_BYTES;
use tungstenite::{
    Bytes, Message, WebSocket,
    protocol::{Role, WebSocketConfig},
};

use crate::{
    endpoint::{Endpoint, Stream},
    upgrade::upgrade,
};

/// How long connecting, and then each step of the handshakes, may take.
const DIAL_TIMEOUT: Duration = Duration::from_secs(10);

/// Where a room is.
#[derive(Clone, Debug)]
pub(crate) struct Address {
    relay: Endpoint,
    path: String,
}

impl Address {
    pub fn new(relay: &str, room: &str) -> Result<Self, String> {
        Ok(Self { relay: relay.parse()?, path: format!("/rooms/{}", utf8_percent_encode(room, NON_ALPHANUMERIC)) })
    }

    /// Connects and shakes hands, blocking. The stream that it gives blocks no more.
    fn dial(&self) -> io::Result<Stream<TcpStream>> {
        let tcp = self.relay.dial(DIAL_TIMEOUT)?;
        let mut stream = self.relay.wrap(TcpStream::from_std(tcp.try_clone()?))?;
        upgrade(&mut stream, &self.relay, &self.path).map_err(io::Error::other)?;
        tcp.set_nonblocking(true).map(|()| stream)
    }
}

pub(crate) enum Socket {
    /// A thread is connecting, since looking up a name can only block.
    Dialling(mpsc::Receiver<Result<Stream<TcpStream>, String>>),
    Open(Box<WebSocket<Stream<TcpStream>>>),
}

/// What a socket has to tell.
pub(crate) enum News {
    Opened,
    Message(Bytes),
}

impl Socket {
    /// Starts to connect. `waker` is woken when that has worked or failed.
    pub fn dial(address: Address, waker: Arc<Waker>) -> io::Result<Self> {
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new().name("phalanx-dial".into()).spawn(move || {
            // Both fail only if the connection was dropped meanwhile.
            _ = sender.send(address.dial().map_err(|error| error.to_string()));
            _ = waker.wake();
        })?;
        Ok(Self::Dialling(receiver))
    }

    /// The next news, if there is any yet. An error is why the socket closed.
    pub fn poll(&mut self, registry: &Registry) -> Result<Option<News>, String> {
        match self {
            Self::Dialling(receiver) => {
                let Ok(stream) = receiver.try_recv() else { return Ok(None) };
                let mut stream = stream?;
                registry
                    .register(stream.tcp(), Token(1), Interest::READABLE | Interest::WRITABLE)
                    .map_err(|error| error.to_string())?;
                let config = WebSocketConfig::default().read_buffer_size(16 << 10);
                let config = config
                    .max_message_size(Some(MAX_RELAY_MESSAGE_BYTES))
                    .max_frame_size(Some(MAX_RELAY_MESSAGE_BYTES));
                *self = Self::Open(Box::new(WebSocket::from_raw_socket(stream, Role::Client, Some(config))));
                Ok(Some(News::Opened))
            }
            Self::Open(socket) => loop {
                match unblocked(socket.read())? {
                    Some(Message::Binary(bytes)) => return Ok(Some(News::Message(bytes))),
                    Some(Message::Close(_)) => return Err("it closed the connection".into()),
                    Some(_) => {}
                    None => return Ok(None),
                }
            },
        }
    }

    /// Queues a message. A failure is left for [`poll`](Self::poll) to find, after any reason that the relay sent.
    pub fn send(&mut self, message: Vec<u8>) {
        if let Self::Open(socket) = self {
            _ = socket.write(Message::Binary(message.into()));
        }
    }

    /// Sends what it can of the queued messages, and keeps the rest for the next call.
    pub fn flush(&mut self) {
        if let Self::Open(socket) = self {
            _ = socket.flush();
        }
    }
}

fn unblocked<T>(result: tungstenite::Result<T>) -> Result<Option<T>, String> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(tungstenite::Error::Io(error)) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
        // This is how TLS reports a peer that just goes.
        Err(tungstenite::Error::Io(error)) if error.kind() == io::ErrorKind::UnexpectedEof => {
            Err("it closed the connection".into())
        }
        Err(tungstenite::Error::Protocol(tungstenite::error::ProtocolError::ResetWithoutClosingHandshake)) => {
            Err("it closed the connection".into())
        }
        Err(error) => Err(error.to_string()),
    }
}
