//! The floor for the relay's cost: tokio-tungstenite, passing a relay's messages with none of its work.
//!
//! Usage: `phalanx-bare BYTES`. Each path is a room, whose one task sends every client so many bytes at 20 Hz and
//! reads what they send. It ends when its standard input does.

use std::{
    collections::HashMap,
    env, io,
    sync::{Arc, Mutex, PoisonError},
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use bytes::Bytes;
use futures_util::{SinkExt, StreamExt, stream::SelectAll};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::mpsc::{self, UnboundedReceiver, UnboundedSender},
};
use tokio_tungstenite::{
    WebSocketStream, accept_hdr_async_with_config,
    tungstenite::{
        Message,
        handshake::server::{Request, Response},
        protocol::WebSocketConfig,
    },
};

const TURN: Duration = Duration::from_millis(50);

/// The library clears its buffer for each read, so the default of 128 KiB would cost time as well as memory.
const READ_BUFFER_BYTES: usize = 512;

type Socket = WebSocketStream<TcpStream>;
type Rooms = Arc<Mutex<HashMap<String, UnboundedSender<Socket>>>>;

async fn room(mut joins: UnboundedReceiver<Socket>, turn: Bytes) {
    let (mut sockets, mut clock) = (SelectAll::<Socket>::new(), tokio::time::interval(TURN));
    loop {
        tokio::select! {
            biased;
            _ = clock.tick() => for socket in &mut sockets {
                _ = socket.send(Message::Binary(turn.clone())).await;
            },
            Some(_) = sockets.next() => {}
            Some(socket) = joins.recv() => sockets.push(socket),
        }
    }
}

#[allow(clippy::result_large_err, reason = "the library sets the callback's type")]
async fn admit(stream: TcpStream, rooms: Rooms, turn: Bytes) -> Result<()> {
    stream.set_nodelay(true)?;
    let mut path = String::new();
    let note_path = |request: &Request, response: Response| {
        path = request.uri().path().into();
        Ok(response)
    };
    let config = WebSocketConfig::default().read_buffer_size(READ_BUFFER_BYTES);
    let socket = accept_hdr_async_with_config(stream, note_path, Some(config)).await?;
    let mut rooms = rooms.lock().unwrap_or_else(PoisonError::into_inner);
    let joins = rooms.entry(path).or_insert_with(|| {
        let (sender, receiver) = mpsc::unbounded_channel();
        tokio::spawn(room(receiver, turn));
        sender
    });
    joins.send(socket).ok().context("the room has ended")
}

async fn serve(turn: Bytes) -> Result<()> {
    let (listener, rooms) = (TcpListener::bind("127.0.0.1:0").await?, Rooms::default());
    println!("listening on {}", listener.local_addr()?);
    loop {
        tokio::spawn(admit(listener.accept().await?.0, rooms.clone(), turn.clone()));
    }
}

fn main() -> Result<()> {
    let bytes = env::args().nth(1).context("usage: phalanx-bare BYTES")?.parse()?;
    thread::spawn(|| {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(0);
    });
    tokio::runtime::Runtime::new()?.block_on(serve(vec![0; bytes].into()))
}
