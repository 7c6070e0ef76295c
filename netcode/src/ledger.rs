//! What follows from a match's entries, except the world.

use phalanx_core::{Holder, Portable, Print, Seat, limits::MAX_FIRST_TURN};
use twox_hash::XxHash3_64;

use crate::{Claim, Command, Digest, Entry, Header, MatchId, Pause, Speed, limits::KEPT_EPOCHS};

/// An entry that cannot follow those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct StreamError(&'static str);

/// One stretch of a match in which a single room process wrote the stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Portable)]
pub struct Epoch {
    /// How often the match has resumed.
    pub number: u32,
    /// Random, so that two rooms which resume from the same point begin different histories.
    pub id: [u8; 8],
}

/// A point in one history of a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub struct Position {
    /// The match.
    pub id: MatchId,
    /// The number of entries.
    pub entries: u64,
    /// The chain after them.
    pub chain: Print,
    /// The epoch of the last.
    pub epoch: Epoch,
}

/// All that follows from a match's entries so far, except the world. The room, its clients and readers of its file
/// each keep one, and get the same.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Ledger {
    /// The number of entries.
    pub entries: u64,
    /// The hash of the header and every entry.
    pub chain: Print,
    /// The last sealed turn.
    pub turn: u64,
    /// Each seat, in order.
    pub seats: Vec<SeatRecord>,
    /// The seat that runs the room.
    pub host: Option<Seat>,
    /// The pause that a player asked for.
    pub pause: Option<Pause>,
    /// Why the relay holds the match, if it does.
    pub held: Option<String>,
    /// How fast the match runs.
    pub speed: Speed,
    /// The current epoch.
    pub epoch: Epoch,
    /// The latest epochs before it, each with the number of entries at its end.
    pub(crate) earlier: Vec<(Epoch, u64)>,
}

/// What the stream says of a seat.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct SeatRecord {
    /// Who plays it.
    pub holder: Holder,
    /// The sequence number of its last accepted command.
    pub accepted: u64,
    /// The name of the last client that took it.
    pub name: String,
    /// Whether the room pauses for its player.
    pub away: bool,
    /// The digest of the token that gives it back.
    pub(crate) token: Option<Digest>,
    /// The turn on which it was given up, unless it has been taken since.
    pub(crate) released: Option<u64>,
    /// The session that took it, and the number of entries when it last changed owner.
    pub(crate) session: u64,
    pub(crate) claimed: u64,
}

impl SeatRecord {
    /// Whether the seat is kept for a client that has its token.
    pub fn is_reserved(&self) -> bool {
        self.token.is_some() && self.released.is_none()
    }

    fn claim(&mut self, claim: &Claim, entries: u64) {
        self.name.clone_from(&claim.name);
        (self.token, self.released, self.session, self.claimed) = (Some(claim.token), None, claim.session, entries);
    }
}

impl Ledger {
    /// The ledger before the first entry.
    #[doc(hidden)]
    pub fn new(header: &Header) -> Self {
        let Header { setup, settings, host, .. } = header;
        let record = |holder| SeatRecord {
            holder,
            accepted: 0,
            name: String::new(),
            away: false,
            token: None,
            released: None,
            session: 0,
            claimed: 0,
        };
        let mut seats: Vec<_> = setup.seats.iter().map(|seat| record(seat.holder)).collect();
        header.claims.iter().for_each(|claim| seats[claim.seat.index()].claim(claim, 0));
        Self {
            entries: 0,
            chain: Print::of(&header.to_bytes()),
            turn: setup.first_turn.saturating_sub(1),
            seats,
            host: *host,
            pause: None,
            held: None,
            speed: Speed { turn_micros: settings.turn_micros, cap_micros: settings.cap_micros, capped: false },
            epoch: Epoch::default(),
            earlier: Vec::new(),
        }
    }

    /// Whether turns stand still, for a player's pause, for a player who dropped, or for the relay.
    pub fn is_paused(&self) -> bool {
        self.pause.is_some() || self.held.is_some() || self.seats.iter().any(|seat| seat.away)
    }

    /// The digests of the tokens that give seats back.
    #[doc(hidden)]
    pub fn tokens(&self) -> Vec<Digest> {
        self.seats.iter().filter_map(|seat| seat.token).collect()
    }

    /// Every seat with its record.
    pub fn each_seat(&self) -> impl Iterator<Item = (Seat, &SeatRecord)> {
        (0..).map(Seat).zip(&self.seats)
    }

    /// The ledger for a thin client. The chain hashes the seed, and the counts would tell of other seats' commands.
    pub(crate) fn as_known_to(&self, seat: Option<Seat>) -> Self {
        let seats = self.each_seat().map(|(other, record)| SeatRecord {
            accepted: if Some(other) == seat { record.accepted } else { 0 },
            token: record.token.map(|_| Digest([0; 32])),
            session: 0,
            claimed: 0,
            ..record.clone()
        });
        Self { entries: 0, chain: Print::default(), seats: seats.collect(), earlier: Vec::new(), ..self.clone() }
    }

    pub(crate) fn position(&self, id: MatchId) -> Position {
        Position { id, entries: self.entries, chain: self.chain, epoch: self.epoch }
    }

    /// Whether a position lies on this history. It needs none of the entries, as an epoch has only one stream.
    pub(crate) fn follows(&self, position: &Position) -> bool {
        let mut epochs = self.earlier.iter().copied().chain([(self.epoch, self.entries)]);
        epochs.any(|(epoch, end)| epoch == position.epoch && position.entries <= end)
    }

    /// Whether a ledger from outside could be one of this match, with room for its counters to grow.
    pub(crate) fn fits(&self, header: &Header) -> bool {
        let counters = [self.entries, self.turn].into_iter().chain(self.seats.iter().map(|seat| seat.accepted));
        let named = self.host.max(self.pause.map(|pause| pause.by));
        self.seats.len() == header.setup.seats.len()
            && self.earlier.len() <= KEPT_EPOCHS
            && counters.max() < Some(2 * MAX_FIRST_TURN)
            && named.is_none_or(|seat| seat.index() < self.seats.len())
    }

    /// Takes in the next entry, and returns its size in bytes. If it cannot follow, nothing changes.
    #[doc(hidden)]
    pub fn append(&mut self, entry: &Entry) -> Result<usize, StreamError> {
        let mut last: Option<&Command> = None;
        for command in entry.commands() {
            let accepted = self.seat(command.seat)?.accepted;
            let before = last.filter(|last| last.seat == command.seat).map_or(accepted, |last| last.sequence);
            if before + 1 != command.sequence || last.is_some_and(|last| last.seat > command.seat) {
                return Err(StreamError("commands are missing, repeated or out of order"));
            }
            last = Some(command);
        }
        let (turn, entries) = (self.turn, self.entries + 1);
        match entry {
            Entry::Turn(_) => self.turn += 1,
            Entry::Early(_) => {}
            Entry::Seat(change) => self.seat(change.seat)?.holder = change.holder,
            Entry::Claim(claim) => self.seat(claim.seat)?.claim(claim, entries),
            Entry::Release(seat) => self.seat(*seat)?.released = Some(turn),
            Entry::Kick(seat) => {
                let record = self.seat(*seat)?;
                (record.token, record.released, record.session, record.claimed) = (None, None, 0, entries);
            }
            Entry::Away(seat, away) => self.seat(*seat)?.away = *away,
            Entry::Pause(pause) => self.pause = pause.map(|pause| self.seat(pause.by).map(|_| pause)).transpose()?,
            Entry::Hold(reason) => self.held.clone_from(reason),
            Entry::Speed(speed) => self.speed = *speed,
            Entry::Host(seat) => self.host = self.seat(*seat).map(|_| Some(*seat))?,
            Entry::Epoch(epoch) => {
                self.earlier.push((std::mem::replace(&mut self.epoch, *epoch), self.entries));
                self.earlier.drain(..self.earlier.len().saturating_sub(KEPT_EPOCHS));
            }
        }
        entry.commands().iter().for_each(|command| self.seats[command.seat.index()].accepted = command.sequence);
        let bytes = entry.to_bytes();
        (self.chain, self.entries) = (Print(XxHash3_64::oneshot_with_seed(self.chain.0, &bytes)), entries);
        Ok(bytes.len())
    }

    fn seat(&mut self, seat: Seat) -> Result<&mut SeatRecord, StreamError> {
        self.seats.get_mut(seat.index()).ok_or(StreamError("an entry names a seat that the match does not have"))
    }
}
