//! A websocket that never blocks its caller.

use std::{
    io,
    net::{TcpStream, ToSocketAddrs},
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use mio::{Interest, Registry, Token, Waker};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use phalanx_netcode::limits::MAX_RELAY_MESSAGE_BYTES;
use tungstenite::{
    Bytes, Message, WebSocket,
    http::Uri,
    protocol::{Role, WebSocketConfig},
};

/// How long connecting, and then the handshake, may take.
const DIAL_TIMEOUT: Duration = Duration::from_secs(10);

/// Where a room is.
#[derive(Clone, Debug)]
pub(crate) struct Address {
    uri: Uri,
    /// Host and port.
    socket: String,
}

impl Address {
    pub fn new(relay: &str, room: &str) -> Result<Self, String> {
        let expected = || format!("expected a relay's address such as ws://127.0.0.1:7070, found {relay:?}");
        let base = relay.strip_prefix("ws://").ok_or_else(expected)?.trim_end_matches('/');
        let uri = format!("ws://{base}/rooms/{}", utf8_percent_encode(room, NON_ALPHANUMERIC));
        let uri: Uri = uri.parse().map_err(|_| expected())?;
        let authority = uri.authority().filter(|authority| !authority.host().is_empty()).ok_or_else(expected)?.as_str();
        let socket = if uri.host() == Some(authority) { format!("{authority}:80") } else { authority.into() };
        Ok(Self { uri, socket })
    }

    /// Connects and shakes hands, blocking.
    fn dial(&self) -> Result<TcpStream, Box<dyn std::error::Error>> {
        let mut connected = Err(io::Error::other("the name has no address"));
        for address in self.socket.to_socket_addrs()? {
            connected = connected.or_else(|_| TcpStream::connect_timeout(&address, DIAL_TIMEOUT));
        }
        let stream = connected?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(DIAL_TIMEOUT))?;
        match tungstenite::client(&self.uri, &stream) {
            Ok(_) => {}
            Err(tungstenite::HandshakeError::Interrupted(_)) => return Err("it does not answer".into()),
            Err(tungstenite::HandshakeError::Failure(error)) => return Err(format!("it is no relay: {error}").into()),
        }
        stream.set_nonblocking(true)?;
        Ok(stream)
    }
}

pub(crate) enum Socket {
    /// A thread is connecting, since looking up a name can only block.
    Dialling(mpsc::Receiver<Result<TcpStream, String>>),
    Open(Box<WebSocket<mio::net::TcpStream>>),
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
                let mut stream = mio::net::TcpStream::from_std(stream?);
                registry
                    .register(&mut stream, Token(1), Interest::READABLE | Interest::WRITABLE)
                    .map_err(|error| error.to_string())?;
                let config = WebSocketConfig::default().read_buffer_size(16 << 10);
                let config = config
                    .max_message_size(Some(MAX_RELAY_MESSAGE_BYTES))
                    .max_frame_size(Some(MAX_RELAY_MESSAGE_BYTES));
                // The relay says nothing before the client has, so the handshake has read no frame's bytes.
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
        Err(tungstenite::Error::Protocol(tungstenite::error::ProtocolError::ResetWithoutClosingHandshake)) => {
            Err("it closed the connection".into())
        }
        Err(error) => Err(error.to_string()),
    }
}
