//! Every limit of the relay, with its reason.

use std::time::Duration;

use phalanx_netcode::{
    RoomLimits,
    limits::{CREDIT_PIECES, MAX_CLIENT_MESSAGE_BYTES, MAX_PRINTS_PER_PACKET, PIECE_BYTES},
};

/// What a relay allows. An address is an IPv4 address or an IPv6 /64, and behind a proxy the forwarded one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The limits within a room. Its `handshake` also bounds a TLS handshake and the arrival of a request, and its
    /// `idle` how long a response may wait for its reader.
    pub room: RoomLimits,
    /// Bytes in a message from a client. The relay holds a message whole before it looks at it.
    pub message_bytes: usize,
    /// Messages a second on one link, so that a flood takes little from other rooms. A faster link is not closed but
    /// read more slowly, as an honest client may be catching up or playing with no clock.
    pub message_rate: u32,
    /// Bytes a second on one link, likewise. It sets how fast a snapshot can be uploaded.
    pub byte_rate: u64,
    /// Bytes that may wait for one client besides the largest message, so that one which never reads costs bounded
    /// memory. Beyond that its link is dropped.
    pub send_queue_bytes: usize,
    /// Bytes of snapshots, saves and modules that are arriving, in all. Each is held in memory until it is whole.
    pub upload_bytes: u64,
    /// Connections of all kinds. Each takes a file descriptor.
    pub connections: usize,
    /// Connections from one address, so that one machine cannot take them all. A browser makes up to eight, and a
    /// hall full of players may share an address.
    pub connections_per_address: usize,
    /// Rooms with clients in them, and rooms that are booked and have not begun. Each keeps its recent turns and a
    /// snapshot in memory.
    pub rooms: usize,
    /// Rooms that one address has opened, so that one machine cannot take them all.
    pub rooms_per_address: usize,
    /// Referees at once. Each takes a thread, and the memory of its game.
    pub referees: usize,
    /// Referees of the rooms that one address has opened, so that one machine cannot take them all. Booked rooms do
    /// not count.
    pub referees_per_address: usize,
    /// How long an HTTP connection stays open with no request.
    pub keep_alive: Duration,
    /// Wrong passwords and admin tokens a minute from one address: enough for typing errors, and too few for guessing.
    pub password_attempts: u32,
    /// Requests a minute from one address that read the store, resuming a match included. They cost the relay far more
    /// than the asker.
    pub store_requests: u32,
    /// Requests that read the store at once, and as many rooms. Each may hold a whole journal in memory.
    pub store_readers: usize,
    /// Bytes of JSON in a request to the admin API.
    pub admin_body_bytes: usize,
    /// Bytes in the store. From there on rooms pause, and no match begins.
    pub disk_bytes: u64,
    /// Free bytes that the relay leaves on the store's disk, for the system and for pausing in good order.
    pub disk_reserve_bytes: u64,
    /// Bytes in one journal, so that one match cannot push out all others. A match that would have more is closed.
    pub journal_bytes: u64,
    /// Bytes an hour that the rooms which one address has opened may store, so that many matches cannot either.
    /// Beyond that they pause, and no more begin. Booked rooms do not count.
    pub stored_bytes_per_address: u64,
    /// How long a match is kept after it was last played, with its reports and its result, and how long an upload is
    /// kept that no match needs. Zero is for ever.
    pub keep_for: Duration,
    /// The share of `disk_bytes` above which the oldest are deleted early, so that rooms need not pause. So they are
    /// when less than twice the reserve is free. With 100, nothing is deleted to make room.
    pub keep_percent: u8,
    /// What was played this lately is never deleted, nor anything this soon after the relay's start. Its players may
    /// be about to come back.
    pub keep_at_least: Duration,
    /// How often the disk is looked at, and a write is tried again that it had no room for.
    pub disk_check: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        let mut room = RoomLimits::default();
        room.snapshot_bytes = SNAPSHOT_BYTES;
        Self {
            room,
            message_bytes: MAX_CLIENT_MESSAGE_BYTES,
            message_rate: 20_000,
            byte_rate: 32 << 20,
            send_queue_bytes: 4 << 20,
            upload_bytes: 1 << 30,
            connections: 10_000,
            connections_per_address: 256,
            rooms: 2000,
            rooms_per_address: 64,
            referees: 64,
            referees_per_address: 8,
            keep_alive: Duration::from_secs(15),
            password_attempts: 10,
            store_requests: 600,
            store_readers: 8,
            admin_body_bytes: 64 << 10,
            disk_bytes: 10 << 30,
            disk_reserve_bytes: 256 << 20,
            keep_for: Duration::from_secs(30 * 24 * 3600),
            journal_bytes: 2 << 30,
            stored_bytes_per_address: 2 << 30,
            keep_percent: 80,
            keep_at_least: Duration::from_secs(600),
            disk_check: Duration::from_secs(1),
        }
    }
}

impl Limits {
    /// Says what is wrong with these limits, if anything: honest clients must fit within them.
    pub(crate) fn check(&self) -> Result<(), String> {
        self.room.check()?;
        let message = (PIECE_BYTES + 2048).max(self.room.turn_bytes + MAX_PRINTS_PER_PACKET * 16 + 1024) as u64;
        let (count, bytes) = (1 << 24, 1 << 30);
        let ranges = [
            ("message_bytes", self.message_bytes as u64, message, bytes),
            ("message_rate", self.message_rate.into(), 1, u64::MAX),
            ("byte_rate", self.byte_rate, self.message_bytes as u64, u64::MAX),
            ("send_queue_bytes", self.send_queue_bytes as u64, 2 * PIECE_BYTES as u64 * CREDIT_PIECES as u64, bytes),
            // A client needs a second link for a snapshot.
            ("connections", self.connections as u64, 2, count),
            ("connections_per_address", self.connections_per_address as u64, 2, count),
            ("rooms", self.rooms as u64, 1, count),
            ("rooms_per_address", self.rooms_per_address as u64, 1, count),
            ("referees", self.referees as u64, 1, count),
            ("referees_per_address", self.referees_per_address as u64, 1, count),
            ("upload_bytes", self.upload_bytes, self.room.snapshot_bytes.max(self.room.asset_bytes), 1 << 40),
            ("journal_bytes", self.journal_bytes, 4096, u64::MAX),
            ("stored_bytes_per_address", self.stored_bytes_per_address, 4096, u64::MAX),
            ("password_attempts", self.password_attempts.into(), 1, u64::MAX),
            ("store_requests", self.store_requests.into(), 1, u64::MAX),
            ("store_readers", self.store_readers as u64, 1, count),
            ("admin_body_bytes", self.admin_body_bytes as u64, 64, bytes),
            ("disk_bytes", self.disk_bytes, 1, u64::MAX),
            ("keep_percent", self.keep_percent.into(), 1, 100),
        ];
        for (name, value, least, most) in ranges {
            if value < least {
                return Err(format!("the limit {name} must be at least {least}, not {value}"));
            } else if value > most {
                return Err(format!("the limit {name} must be at most {most}, not {value}"));
            }
        }
        let waits = [
            ("keep_alive", self.keep_alive),
            ("disk_check", self.disk_check),
            ("handshake", self.room.handshake),
            ("idle", self.room.idle),
        ];
        let (least, most) = (Duration::from_millis(1), Duration::from_secs(24 * 3600));
        match waits.iter().find(|(_, wait)| !(least..=most).contains(wait)) {
            Some((name, wait)) => Err(format!("the limit {name} must be from {least:?} to {most:?}, not {wait:?}")),
            None => Ok(()),
        }
    }
}

/// The default for a snapshot. It takes a world of some millions of entities, and a relay may hold one for each room.
const SNAPSHOT_BYTES: u64 = 256 << 20;

/// Live rooms that are listed in passing. A longer list counts as a request that reads the store.
pub(crate) const CHEAP_ROOMS: usize = 100;

/// Connections over a limit that are kept open to be told so. Any more are closed without a word.
pub(crate) const REFUSALS: usize = 256;

/// Those of them that one address may have.
pub(crate) const REFUSALS_PER_ADDRESS: usize = 16;

/// How long such a connection has to make its request.
pub(crate) const REFUSAL_TIME: Duration = Duration::from_secs(3);

/// Bytes in the head of a request, and of a response that wait in memory. A browser's head has one or two thousand.
pub(crate) const HTTP_BUFFER_BYTES: usize = 32 << 10;

/// How long a closing link has to take its last messages.
pub(crate) const CLOSE_TIME: Duration = Duration::from_secs(5);

/// Bytes that are read from a closing link: twice what an honest client may have under way.
pub(crate) const CLOSE_BYTES: usize = 2 * PIECE_BYTES * CREDIT_PIECES as usize;

/// How long a relay that stops waits for clients to take their last messages.
pub(crate) const STOP_TIME: Duration = Duration::from_secs(1);

/// The least and the most time between syncs of a journal, and so how much a power cut can take from the relay.
/// Clients hold those turns too, and give them back.
pub(crate) const SYNC_INTERVALS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(5)];

/// What each live room adds to that time, so that the disk gets about a hundred syncs a second. Each costs as much as
/// some ten messages, and holds up the other journals' writes.
pub(crate) const SYNC_SPACING: Duration = Duration::from_millis(10);

/// Journals that are synced at once in the background. Each takes a thread, and the disk gains nothing from more.
pub(crate) const SYNCS: usize = 4;

/// Bytes that a paused room's comings and goings may add to what waits for the disk. Then it takes no more links.
pub(crate) const UNWRITTEN_BYTES: usize = 1 << 20;

/// Bytes of messages that a thin-only room holds back while it cannot sync. Then it sends its clients away to retry.
pub(crate) const WITHHELD_BYTES: usize = 64 << 20;

/// Messages from a referee that may wait for its room. Then the referee waits.
pub(crate) const REFEREE_QUEUE: usize = 16;

/// How long a room waits for a place among the referees. The one that it has just dismissed may still be leaving.
pub(crate) const REFEREE_WAIT: Duration = Duration::from_secs(2);

/// The most matches, reports or results in a list, so that it stays a small page however long the relay has run.
pub(crate) const LISTED: usize = 200;

/// Seconds by which the clock of whoever signs tickets may differ from the relay's.
pub(crate) const TICKET_LEEWAY: u64 = 30;

/// The least bytes in a secret that signs tickets. Any holder of a ticket can guess at it as fast as they can hash.
pub(crate) const TICKET_SECRET_BYTES: usize = 32;

/// The least bytes in the admin token.
pub(crate) const ADMIN_TOKEN_BYTES: usize = 16;
