//! One connection, from its accept until it closes or goes to a room.

use std::{
    convert::Infallible,
    future::poll_fn,
    io::{self, IoSlice},
    net::IpAddr,
    pin::{Pin, pin},
    sync::{Arc, Mutex},
    task::{Context, Poll},
};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf},
    net::TcpStream,
    time::{Instant, sleep_until, timeout, timeout_at},
};

use crate::{
    Shared,
    addresses::{Held, Over, Place, Scope, is_within},
    http::{self, Upgrade},
    limits::{CLOSE_TIME, HTTP_BUFFER_BYTES, REFUSAL_TIME},
    lock, rooms,
    socket::Socket,
    stream::Stream,
};

/// What the requests on a connection know of it.
pub(crate) struct Caller {
    pub peer: IpAddr,
    pub is_proxy: bool,
    /// The limit that it is over, if it is only here to be told so.
    pub over: Option<Over>,
    /// Set by a request that makes it a websocket.
    pub upgrade: Mutex<Option<Upgrade>>,
    waits: Mutex<Waits>,
}

/// What the relay is waiting for. Each wait has its limit.
struct Waits {
    /// Since when a request has been arriving.
    request: Option<Instant>,
    /// Since when a response has waited for its reader.
    reader: Option<Instant>,
    /// Since when nothing has happened; none while the relay works on a request.
    quiet: Option<Instant>,
}

pub(crate) fn accept(shared: &Arc<Shared>, stream: TcpStream, peer: IpAddr) {
    let peer = peer.to_canonical();
    let is_proxy = is_within(&shared.config.proxies, peer);
    let take = |what| shared.addresses.take(what, peer, if is_proxy { Scope::Total } else { Scope::Both });
    let (place, over) = match take(Held::Connection) {
        Ok(place) => (place, None),
        Err(over) => {
            shared.metrics.refused(over.limit, peer);
            let Ok(place) = take(Held::Refusal) else { return };
            (place, Some(over))
        }
    };
    // Nagle's algorithm would hold each small turn back for the last one's acknowledgement.
    _ = stream.set_nodelay(true);
    let waits = Mutex::new(Waits { request: Some(Instant::now()), reader: None, quiet: None });
    let caller = Arc::new(Caller { peer, is_proxy, over, upgrade: Mutex::default(), waits });
    let (shared, mut stopping) = (shared.clone(), shared.stopping.subscribe());
    tokio::spawn(async move {
        let stopped = async {
            _ = stopping.wait_for(|&stopping| stopping).await;
            // A request that is under way may finish.
            while lock(&caller.waits).is_answering() {
                tokio::time::sleep(std::time::Duration::from_millis(10)).await;
            }
        };
        tokio::select! {
            _ = serve(&shared, stream, &caller, place) => {}
            () = stopped => {}
        }
    });
}

impl Waits {
    fn is_answering(&self) -> bool {
        self.request.is_none() && self.quiet.is_none()
    }
}

impl Caller {
    /// When the present wait is too long, and the limit that says so.
    fn deadline(&self, shared: &Shared) -> Option<(Instant, &'static str)> {
        let (waits, limits) = (lock(&self.waits), shared.limits());
        let longest = if self.over.is_some() { REFUSAL_TIME } else { std::time::Duration::MAX };
        let until = |since: Option<Instant>, wait, limit| Some((since? + longest.min(wait), limit));
        (until(waits.reader, limits.room.idle, "idle"))
            .or(until(waits.request, limits.room.handshake, "handshake"))
            .or(until(waits.quiet, limits.keep_alive, "keep_alive"))
    }
}

async fn serve(shared: &Arc<Shared>, stream: TcpStream, caller: &Arc<Caller>, place: Place) -> Option<()> {
    let late = |limit| shared.metrics.refused(limit, caller.peer);
    let (deadline, limit) = caller.deadline(shared)?;
    let stream = match &shared.config.tls {
        Some(tls) => {
            let accepted = timeout_at(deadline, Box::pin(tls.acceptor().accept(stream))).await;
            Stream::Tls(Box::new(accepted.map_err(|_| late(limit)).ok()?.ok()?))
        }
        None => Stream::Plain(stream),
    };
    let service = service_fn(|request| {
        let (shared, caller) = (shared.clone(), caller.clone());
        let mut waits = lock(&caller.waits);
        (waits.request, waits.quiet) = (None, None);
        drop(waits);
        Box::pin(async move {
            let response = http::respond(&shared, &caller, request).await;
            lock(&caller.waits).quiet = Some(Instant::now());
            Ok::<_, Infallible>(response)
        })
    });
    let mut connection = (http1::Builder::new()
        .max_buf_size(HTTP_BUFFER_BYTES)
        .max_header_size(HTTP_BUFFER_BYTES)
        .header_read_timeout(None))
    .serve_connection(TokioIo::new(Watched { stream, caller: caller.clone() }), service);
    let mut timer = pin!(sleep_until(deadline));
    let served = poll_fn(|cx| {
        if let Poll::Ready(served) = connection.poll_without_shutdown(cx) {
            return Poll::Ready(served.ok());
        }
        let Some((deadline, limit)) = caller.deadline(shared) else { return Poll::Pending };
        timer.as_mut().reset(deadline);
        // An idle connection's end is routine.
        timer.as_mut().poll(cx).map(|()| (limit != "keep_alive").then(|| late(limit)).and(None))
    });
    served.await?;
    let http1::Parts { io, read_buf, .. } = connection.into_parts();
    let (mut stream, upgrade) = (io.into_inner().stream, lock(&caller.upgrade).take());
    let Some(Upgrade { room, address, forwarded, refusal }) = upgrade else {
        return timeout(CLOSE_TIME, stream.shutdown()).await.ok()?.ok();
    };
    let socket = Socket::new(stream, &read_buf, [place].into_iter().chain(forwarded).collect());
    match refusal {
        Some(refusal) => rooms::turn_away(shared, socket, &refusal),
        None => rooms::enter(shared, &room, socket, address),
    }
    Some(())
}

/// A stream that notes what it waits for.
struct Watched {
    stream: Stream,
    caller: Arc<Caller>,
}

impl Watched {
    fn wrote<T>(&self, written: Poll<T>, progress: bool) -> Poll<T> {
        let mut waits = lock(&self.caller.waits);
        if written.is_pending() {
            waits.reader.get_or_insert_with(Instant::now);
        } else if waits.reader.take().is_some() || progress {
            waits.quiet = waits.quiet.map(|_| Instant::now());
        }
        written
    }
}

impl AsyncRead for Watched {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let (before, read) = (buffer.filled().len(), Pin::new(&mut self.stream).poll_read(cx, buffer));
        let mut waits = lock(&self.caller.waits);
        if buffer.filled().len() > before && waits.quiet.is_some() {
            waits.request.get_or_insert_with(Instant::now);
        }
        read
    }
}

impl AsyncWrite for Watched {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write(cx, bytes);
        self.wrote(written, true)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        all: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(cx, all);
        self.wrote(written, true)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        let flushed = Pin::new(&mut self.stream).poll_flush(cx);
        self.wrote(flushed, false)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
