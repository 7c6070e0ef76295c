//! One connection: two ordered pipes.

use std::{collections::VecDeque, time::Duration};

use bytes::Bytes;
use phalanx_core::Rolls;
use phalanx_netcode::{Lane, Link};

use crate::{Who, ms};

/// A client's way to the relays. Changes apply to what is sent from then on.
#[derive(Clone, Debug)]
pub struct Line {
    /// The least time that a message takes, each way.
    pub delay: Duration,
    /// The most that is added to it at random. Messages stay in order.
    pub jitter: Duration,
    /// Bytes a second each way, for the turns' lane and the bulk lane; none is unlimited.
    pub bandwidth: [Option<u64>; 2],
    /// Whether the client reads the turns' lane and the bulk lane. What it does not read queues up at the relay.
    pub reads: [bool; 2],
    /// Nothing arrives at either end before this time.
    pub stalled_until: Duration,
    /// The relays, by number, that it cannot connect to.
    pub blocked: Vec<usize>,
}

impl Default for Line {
    fn default() -> Self {
        let (delay, zero) = (ms(10), Duration::ZERO);
        Self { delay, jitter: zero, bandwidth: [None; 2], reads: [true; 2], stalled_until: zero, blocked: Vec::new() }
    }
}

pub(crate) enum Item {
    Open,
    Message(Bytes),
    Close(&'static str),
}

#[derive(Default)]
pub(crate) struct Pipe {
    queue: VecDeque<(Duration, Item)>,
    pub bytes: usize,
    /// When the last byte so far has left.
    free: Duration,
    /// Whether all that is sent is lost.
    pub severed: bool,
}

impl Pipe {
    pub fn push(&mut self, now: Duration, item: Item, line: &Line, lane: Lane, rolls: &mut Rolls) {
        if self.severed {
            return;
        }
        let len = if let Item::Message(bytes) = &item { bytes.len() } else { 0 };
        let sending = line.bandwidth[lane as usize].map_or(0, |rate| len as u64 * 1_000_000 / rate);
        self.free = self.free.max(now) + Duration::from_micros(sending);
        let jitter = Duration::from_micros(rolls.below(line.jitter.as_micros() as u32 + 1).into());
        // Some time always passes, so that a match with no clock cannot stop the virtual one.
        let arrives = self.free + (line.delay + jitter).max(Duration::from_micros(1));
        self.bytes += len;
        self.queue.push_back((arrives, item));
    }

    pub fn next(&self) -> Option<Duration> {
        self.queue.front().map(|front| front.0)
    }

    pub fn pop(&mut self) -> Option<Item> {
        let (_, item) = self.queue.pop_front()?;
        self.bytes -= if let Item::Message(bytes) = &item { bytes.len() } else { 0 };
        Some(item)
    }
}

pub(crate) struct Wire {
    pub id: u64,
    /// Whose it is; none for a raw link.
    pub who: Option<Who>,
    pub lane: Lane,
    pub relay: usize,
    pub room: String,
    /// Whether the client still holds its end, and the relay's name for the other while it holds that.
    pub held: bool,
    pub link: Option<Link>,
    /// Whether nothing gets through any more, with neither end told.
    pub dead: bool,
    pub up: Pipe,
    pub down: Pipe,
}

impl Wire {
    /// Whether it can still matter to either end.
    pub fn matters(&self) -> bool {
        self.held || self.link.is_some() || (!self.dead && self.up.next().is_some())
    }
}
