//! What a room shows of itself.

use phalanx_core::{Portable, Seat};

use super::{Phase, Room, secrets::Secrets};
use crate::{Digest, GameId, Header, MatchId};

/// What a list of rooms shows, what a browser needs in order to fetch the game, and what an operator wants to know.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RoomInfo {
    /// The id that its match has, or will have.
    pub id: MatchId,
    /// The game that is played, with its packs.
    pub game: GameId,
    /// The seats that clients are in.
    pub taken: u16,
    /// All seats.
    pub seats: u16,
    /// The clients that only watch.
    pub observers: usize,
    /// Whether the match has begun.
    pub started: bool,
    /// The last sealed turn.
    pub turn: u64,
    /// Whether the room has a password, or admits only passes.
    pub locked: bool,
    /// Whether it admits only thin clients.
    pub thin_only: bool,
    /// Whether it has a referee, or will have.
    pub refereed: bool,
    /// The last player of each seat that has had one.
    pub players: Vec<PlayerInfo>,
    /// The digests of the tokens that hold seats.
    pub tokens: Vec<Digest>,
}

/// A seat's player.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlayerInfo {
    /// The seat.
    pub seat: Seat,
    /// The player's name.
    pub name: String,
    /// The account of its [`Pass`](super::Pass), if it came with one.
    pub account: Option<String>,
    /// Whether its client is here.
    pub connected: bool,
}

impl RoomInfo {
    /// That of a room with nobody in it.
    pub(super) fn of(header: &Header, secrets: &Secrets) -> Self {
        Self {
            id: header.id,
            game: header.game.clone(),
            taken: 0,
            seats: header.setup.seats.len() as u16,
            observers: 0,
            started: false,
            turn: header.setup.first_turn.saturating_sub(1),
            locked: secrets.is_locked(),
            thin_only: header.settings.thin_only,
            refereed: false,
            players: Vec::new(),
            tokens: Vec::new(),
        }
    }
}

impl Room {
    /// The bytes for [`Stored::unlocks`](super::Stored::unlocks), while it has a lobby or a match.
    pub fn secrets(&self) -> Option<Vec<u8>> {
        self.header().map(|(_, secrets)| secrets.to_bytes())
    }

    /// What to show of this room, while it has a lobby or a match.
    pub fn info(&self) -> Option<RoomInfo> {
        let (header, secrets) = self.header()?;
        let mut info = RoomInfo::of(header, secrets);
        let mut here = vec![None; info.seats.into()];
        for (_, member) in self.links.members().filter(|(_, member)| member.admitted) {
            match member.seat {
                Some(seat) => (here[seat.index()], info.taken) = (Some(member), info.taken + 1),
                None => info.observers += 1,
            }
        }
        let ledger = self.chronicle().map(|chronicle| chronicle.ledger());
        for (seat, member) in header.setup.seats().zip(here) {
            let (name, token) = match (ledger.map(|ledger| &ledger.seats[seat.index()]), member) {
                (Some(record), _) if !record.name.is_empty() => (&record.name, record.token),
                (_, Some(member)) => (&member.join.name, Some(member.token)),
                _ => continue,
            };
            let account = secrets.account(seat).map(String::from);
            info.players.push(PlayerInfo { seat, name: name.clone(), account, connected: member.is_some() });
            info.tokens.extend(token);
        }
        (info.started, info.turn) = (ledger.is_some(), ledger.map_or(info.turn, |ledger| ledger.turn));
        info.refereed = if let Phase::Play(play) = &self.phase { play.is_refereed() } else { self.links.refereed };
        Some(info)
    }
}
