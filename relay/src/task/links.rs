//! A room's sockets. The room's task reads and writes them itself, and each has a waker that says which one is ready.

use std::{
    collections::BTreeMap,
    net::IpAddr,
    sync::{Arc, Mutex},
    task::{Context, Poll, Wake, Waker},
    time::Duration,
};

use bytes::Bytes;
use phalanx_netcode::{
    Link,
    wire::{self, Up},
};
use tokio::sync::OwnedSemaphorePermit;

use crate::{
    Limits, Shared, lock,
    metrics::{Counted, Metrics},
    socket::{Breach, Frame, Socket},
};

/// What a link may send at once, as the time in which its rates allow that much.
const BURST: Duration = Duration::from_secs(1);

/// The least that a link rests once it is too fast, so that slowing it takes few wake-ups.
const REST: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(super) struct Links {
    peers: BTreeMap<Link, Box<Peer>>,
    opened: u64,
    woken: Arc<Mutex<Woken>>,
    /// The links that have something to write, each once.
    unflushed: Vec<Link>,
    /// The links that are too fast, each with when it is read again.
    resting: Vec<(Duration, Link)>,
    /// Sockets whose last messages wait for the journal like any others.
    closing: Vec<Socket>,
    /// Messages and bytes since the metrics were last told. Rooms on other cores share those.
    received: [u64; 2],
    sent: [u64; 2],
}

struct Peer {
    socket: Socket,
    address: IpAddr,
    waker: Waker,
    /// When its rations of messages and of bytes will be whole again.
    rested: [Duration; 2],
    was_slowed: bool,
    is_unflushed: bool,
    /// Whether the last flush had to wait.
    is_blocked: bool,
    messages: u64,
    /// If it brings an upload: that one's share of the relay's memory for uploads.
    upload: Option<OwnedSemaphorePermit>,
    _counted: Counted,
}

#[derive(Default)]
struct Woken {
    links: Vec<Link>,
    task: Option<Waker>,
}

struct LinkWaker(Link, Arc<Mutex<Woken>>);

impl Wake for LinkWaker {
    fn wake(self: Arc<Self>) {
        let mut woken = lock(&self.1);
        woken.links.push(self.0);
        let task = woken.task.take();
        drop(woken);
        task.into_iter().for_each(Waker::wake);
    }
}

/// What came of reading a link.
pub(super) enum Read {
    /// A message was handed over. With `true` it was one of the link's first two, which may make it a member.
    Message(bool),
    /// Nothing more for now. The link will be woken.
    Done,
    Ended,
    /// The relay has no memory left for its upload.
    Crowded,
    Breach(Breach),
}

impl Links {
    pub fn open(&mut self, socket: Socket, address: IpAddr, metrics: &Metrics) -> Link {
        let link = Link(self.opened);
        let waker = Waker::from(Arc::new(LinkWaker(link, self.woken.clone())));
        waker.wake_by_ref();
        let peer = Peer {
            socket,
            address,
            waker,
            rested: [Duration::ZERO; 2],
            was_slowed: false,
            is_unflushed: false,
            is_blocked: false,
            messages: 0,
            upload: None,
            _counted: Counted::new(&metrics.links),
        };
        self.peers.insert(link, Box::new(peer));
        self.opened += 1;
        link
    }

    pub fn all(&self) -> Vec<Link> {
        self.peers.keys().copied().collect()
    }

    pub fn address(&self, link: Link) -> Option<IpAddr> {
        self.peers.get(&link).map(|peer| peer.address)
    }

    /// Moves the links that were woken to `ready`. With none, `task` is woken with the next.
    pub fn poll_woken(&mut self, task: Option<&Waker>, ready: &mut Vec<Link>) {
        let mut woken = lock(&self.woken);
        ready.append(&mut woken.links);
        woken.task = task.filter(|_| ready.is_empty()).map(|task| woken.task.take().unwrap_or_else(|| task.clone()));
    }

    /// When the next link has rested enough.
    pub fn deadline(&self) -> Option<Duration> {
        self.resting.iter().map(|&(until, _)| until).min()
    }

    /// Adds the links that have rested enough to `ready`, and leaves each there once.
    pub fn gather(&mut self, now: Duration, ready: &mut Vec<Link>) {
        ready.extend(self.resting.extract_if(.., |&mut (until, _)| until <= now).map(|(_, link)| link));
        ready.sort_unstable();
        ready.dedup();
    }

    /// Gives the link's next message to `take`. It uses up `reads`, so that a flood leaves the others their turn.
    pub fn read(
        &mut self,
        link: Link,
        now: Duration,
        reads: &mut u32,
        shared: &Shared,
        take: impl FnOnce(&[u8]),
    ) -> Read {
        let Some(peer) = self.peers.get_mut(&link) else { return Read::Done };
        let Limits { message_bytes, message_rate, byte_rate, .. } = *shared.limits();
        let price = |count: usize, rate: u64| Duration::from_nanos(count as u64 * 1_000_000_000 / rate);
        let read = loop {
            let [messages, bytes] = peer.rested;
            if messages.max(bytes) > now + BURST {
                if !std::mem::replace(&mut peer.was_slowed, true) {
                    shared.metrics.refused(if messages > bytes { "message_rate" } else { "byte_rate" }, peer.address);
                }
                self.resting.retain(|&(_, other)| other != link);
                self.resting.push(((messages.max(bytes) - BURST).max(now + REST), link));
                break Read::Done;
            }
            let frame = match peer.socket.next(message_bytes) {
                Ok(Some(frame)) => frame,
                Ok(None) if *reads == 0 => {
                    peer.waker.wake_by_ref();
                    break Read::Done;
                }
                Ok(None) => match peer.socket.poll_read(&mut Context::from_waker(&peer.waker)) {
                    Poll::Pending => break Read::Done,
                    Poll::Ready(Ok(0) | Err(_)) => break Read::Ended,
                    Poll::Ready(Ok(read)) => {
                        (peer.rested[1], *reads) = (bytes.max(now) + price(read, byte_rate), *reads - 1);
                        continue;
                    }
                },
                Err(breach) => break Read::Breach(breach),
            };
            peer.rested[0] = messages.max(now) + price(1, message_rate.into());
            let message = match &frame {
                Frame::Message(range) => peer.socket.bytes(range.clone()),
                Frame::Assembled(message) => message,
                Frame::Other => continue,
                Frame::Close => break Read::Ended,
            };
            self.received = [self.received[0] + 1, self.received[1] + message.len() as u64];
            // A room skips optional messages, so they must not hide which one is the second.
            peer.messages += u64::from(message.first().is_none_or(|&tag| tag < wire::FIRST_OPTIONAL));
            let reserve = |bytes: usize| shared.arriving.clone().try_acquire_many_owned(bytes as u32).ok();
            if let Some(upload) = &mut peer.upload {
                let Some(more) = reserve(message.len()) else { break Read::Crowded };
                upload.merge(more);
            } else if peer.messages <= 2 && matches!(wire::decode(message), Ok(Some(Up::Supply(..)))) {
                peer.upload = reserve(0);
            }
            take(message);
            break Read::Message(peer.messages <= 2);
        };
        // It may have been woken to write, or have a pong to send.
        if (peer.is_blocked || peer.socket.waiting() > 0) && !std::mem::replace(&mut peer.is_unflushed, true) {
            self.unflushed.push(link);
        }
        read
    }

    /// Queues a message. Returns whether the link is within its limit; if not, it is time to flush.
    pub fn send(&mut self, link: Link, message: Bytes, limits: &Limits) -> bool {
        let Some(peer) = self.peers.get_mut(&link) else { return true };
        self.sent = [self.sent[0] + 1, self.sent[1] + message.len() as u64];
        peer.socket.send(message);
        if !std::mem::replace(&mut peer.is_unflushed, true) {
            self.unflushed.push(link);
        }
        !peer.socket.is_over(limits.send_queue_bytes)
    }

    /// Closes a link with the next flush, once what was queued has gone out.
    pub fn close(&mut self, link: Link) {
        self.closing.extend(self.peers.remove(&link).map(|peer| peer.socket));
    }

    pub fn wants_flush(&self) -> bool {
        !self.unflushed.is_empty() || !self.closing.is_empty()
    }

    /// Writes what the sockets take now. Returns the links that it has dropped.
    pub fn flush(&mut self, shared: &Shared) -> Vec<Link> {
        let mut lost = Vec::new();
        for link in self.unflushed.drain(..) {
            let Some(peer) = self.peers.get_mut(&link) else { continue };
            let flushed = peer.socket.poll_flush(&mut Context::from_waker(&peer.waker));
            (peer.is_unflushed, peer.is_blocked) = (false, flushed.is_pending());
            let over = peer.socket.is_over(shared.limits().send_queue_bytes);
            if over {
                shared.metrics.refused("send_queue_bytes", peer.address);
            }
            if over || matches!(flushed, Poll::Ready(Err(_))) {
                self.peers.remove(&link);
                lost.push(link);
            }
        }
        std::mem::take(&mut self.closing).into_iter().for_each(|socket| socket.close(shared));
        lost
    }

    pub fn report(&mut self, metrics: &Metrics) {
        let counters =
            [&metrics.received_messages, &metrics.received_bytes, &metrics.sent_messages, &metrics.sent_bytes];
        for (counter, count) in counters.into_iter().zip(self.received.iter_mut().chain(&mut self.sent)) {
            counter.inc_by(std::mem::take(count));
        }
    }
}
