//! One websocket, pumped to and from its room.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use hyper_tungstenite::HyperWebsocketStream;
use phalanx_netcode::limits::{MAX_CLIENT_MESSAGE_BYTES, MAX_RELAY_MESSAGE_BYTES};
use tokio::sync::{mpsc, oneshot};
use tokio_tungstenite::tungstenite::{Message, protocol::WebSocketConfig};

use crate::{rooms::Rooms, task::Input};

/// Bytes that may wait for one client before it is dropped, so that one which never reads costs bounded memory.
/// A single message may be larger, up to [`MAX_RELAY_MESSAGE_BYTES`].
const MAX_QUEUED_BYTES: usize = 4 << 20;

/// What a queued message weighs on top of its bytes.
const MESSAGE_OVERHEAD: usize = 64;

/// How long a closing link has to take its last messages.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(5);

/// Most messages are a dozen bytes. The library's default of 128 KiB would be most of a connection's memory.
const READ_BUFFER_BYTES: usize = 2 << 10;

pub(crate) fn config() -> WebSocketConfig {
    (WebSocketConfig::default().read_buffer_size(READ_BUFFER_BYTES))
        .max_write_buffer_size(2 * MAX_RELAY_MESSAGE_BYTES)
        .max_message_size(Some(MAX_CLIENT_MESSAGE_BYTES))
        .max_frame_size(Some(MAX_CLIENT_MESSAGE_BYTES))
}

/// The room's end of a link. Dropping it closes the link, once what was queued has gone out.
pub(crate) struct Outbox {
    queue: mpsc::UnboundedSender<Bytes>,
    queued: Arc<AtomicUsize>,
    _open: oneshot::Sender<()>,
}

impl Outbox {
    /// Queues a message, unless too much is waiting already.
    pub fn send(&self, message: Bytes) -> bool {
        self.queued.fetch_add(message.len() + MESSAGE_OVERHEAD, Relaxed) < MAX_QUEUED_BYTES
            && self.queue.send(message).is_ok()
    }
}

pub(crate) async fn run(socket: HyperWebsocketStream, rooms: &Arc<Rooms>, room: &str) {
    let ((queue, mut waiting), (open, closed)) = (mpsc::unbounded_channel(), oneshot::channel());
    let queued = Arc::new(AtomicUsize::new(0));
    let (link, room) = rooms.enter(room, Outbox { queue, queued: queued.clone(), _open: open }).await;
    let (mut sink, mut stream) = socket.split();

    let read = async {
        while let Some(Ok(message)) = stream.next().await {
            match message {
                // Text is not part of the protocol: the room refuses it as it does any empty message.
                Message::Text(_) => _ = room.send(Input::Message(link, Bytes::new())).await,
                Message::Binary(bytes) => _ = room.send(Input::Message(link, bytes)).await,
                _ => {}
            }
        }
    };
    let write = async {
        while let Some(message) = waiting.recv().await {
            queued.fetch_sub(message.len() + MESSAGE_OVERHEAD, Relaxed);
            sink.feed(Message::Binary(message)).await?;
            if waiting.is_empty() {
                sink.flush().await?;
            }
        }
        sink.close().await?;
        // Go on reading until the client closes too. Unread bytes would reset the link, and lose the last messages.
        std::future::pending::<Result<(), tokio_tungstenite::tungstenite::Error>>().await
    };
    let overdue = async {
        _ = closed.await;
        tokio::time::sleep(CLOSE_TIMEOUT).await;
    };
    tokio::select! {
        () = read => {}
        _ = write => {}
        () = overdue => {}
    }
    _ = room.send(Input::Close(link)).await;
}
