//! The relay: many rooms, their journals, and the site, all on one port. It needs no game code.
//!
//! | Route | Gives |
//! |---|---|
//! | `/rooms/NAME`, as a websocket | a link to that room |
//! | `/rooms/NAME` | that room or its stored match, as JSON |
//! | `/rooms.json` | the rooms that clients are in |
//! | `/matches.json`, `/matches/ID.phx` | the stored matches, and one's journal |
//! | `/games.json` | the games whose modules are served |
//! | `/modules/DIGEST.wasm`, `/packs/DIGEST` | a module or pack |
//! | anything else | a file of the site |

mod archive;
mod http;
mod link;
mod resource;
mod rooms;
mod site;
mod store;
mod task;

use std::{sync::Arc, time::Duration};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;

use self::rooms::Rooms;
pub use self::{
    site::Site,
    store::{Directory, Journal, Store, StoredMatch, Summary},
};

/// How long a connection may take over the head of a request, so that one which stalls is not held for ever.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// The pause after a failed accept. The usual cause, having no file descriptor left, takes time to pass.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// A relay, ready to serve.
#[derive(Clone)]
pub struct Relay {
    rooms: Arc<Rooms>,
}

impl Relay {
    /// A relay that journals to `store` and serves `site`.
    pub fn new(store: impl Store, site: Site) -> Self {
        Self { rooms: Arc::new(Rooms::new(Arc::new(store), site)) }
    }

    /// Serves connections until this future is dropped. It needs a tokio runtime with I/O and time.
    pub async fn serve(self, listener: TcpListener) -> std::convert::Infallible {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => {
                    // Nagle's algorithm would hold each small turn back for the last one's acknowledgement.
                    _ = stream.set_nodelay(true);
                    let rooms = self.rooms.clone();
                    let service = service_fn(move |request| http::respond(rooms.clone(), request));
                    let mut server = http1::Builder::new();
                    server.timer(TokioTimer::new()).header_read_timeout(HANDSHAKE_TIMEOUT);
                    tokio::spawn(server.serve_connection(TokioIo::new(stream), service).with_upgrades());
                }
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            }
        }
    }
}
