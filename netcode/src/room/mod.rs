//! The relay's side of one match.

mod admission;
mod chronicle;
mod door;
mod format;
mod info;
mod jury;
mod limits;
mod links;
mod lobby;
mod play;
mod recovery;
mod referee;
mod secrets;
mod transfer;

use std::{collections::BTreeSet, time::Duration};

use bytes::Bytes;
use phalanx_core::{Print, Seat};

use self::{
    admission::check_join,
    chronicle::Chronicle,
    links::{Cause, Links, Member, Peer, Role},
    lobby::Lobby,
    play::Play,
    recovery::Recovery,
};
pub use self::{
    chronicle::Stored,
    door::{Booking, Doorman, Pass},
    info::{PlayerInfo, RoomInfo},
    limits::RoomLimits,
};
use crate::{
    Denial, DenialKind, Desync, Digest, GameId, Header, MatchId, MatchResult, Report, Settings, ToReferee,
    limits::*,
    referee::Failure,
    wire::{self, Control, Down, PROTOCOL, Said, Talk, Up},
};

/// One connection to a room. The caller numbers them in the order in which they open, and below 2⁶³.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Link(pub u64);

/// What a room needs done, in this order. So an entry is in the journal before any client has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Look for this room's stored match, the one with this id or else the newest, and call [`Room::handle_recall`].
    Recall(Option<MatchId>),
    /// A match begins on this relay: create its journal.
    Begin(Box<Header>),
    /// A stored match goes on: cut its journal to this many bytes, and append to it from now on.
    Resume(MatchId, u64),
    /// Append these bytes to the journal.
    Journal(Vec<u8>),
    /// Make the journal outlive a power cut, before any later action.
    Sync,
    /// Keep these bytes beside a match's journal, in place of any before, where nobody else can read them.
    Secrets(MatchId, Vec<u8>),
    /// Keep this in place of the room's booking.
    Rebook(Box<Booking>),
    /// Call [`Room::handle_missing`] unless the relay can serve the module or pack with this digest.
    Check(Digest),
    /// Keep this module or pack, and serve it by its digest.
    Keep(Digest, Vec<u8>),
    /// Send a message.
    Send(Link, Bytes),
    /// Close a link once what was sent has gone out. The reason is for the log; none if it ended in peace.
    Close(Link, Option<String>),
    /// The link is about to be closed with a refusal of this kind.
    Denied(Link, DenialKind),
    /// A turn was sealed, this long after it was due.
    Sealed(Duration),
    /// Start a referee for this game, with the module and packs that were kept. Hand its messages to
    /// [`Room::handle_referee`].
    CallReferee(Box<GameId>),
    /// Send this to the referee.
    Referee(ToReferee),
    /// Drop the link to the referee, and hand in nothing more from it.
    DismissReferee,
    /// The referee has stopped, for this reason.
    RefereeFailed(String),
    /// The referee's result is in the journal. This comes once in a match, which may be played on.
    Ended(Box<MatchResult>),
    /// Prints differ.
    Desync(Desync),
    /// This report is in the journal. Keep its [own file](crate::file::Timeline::report_file), without holding up the room.
    Report(Box<Report>),
}

/// A room: it seats clients, seals their commands into turns, and compares their prints. It needs no game code.
pub struct Room {
    name: String,
    /// The id of the next match or epoch that begins here.
    id: MatchId,
    phase: Phase,
    links: Links,
    /// The game's assets that the relay lacks; none until they have been checked.
    missing: Option<BTreeSet<Digest>>,
    booking: Option<Booking>,
    /// What the seeds of thin-only matches are drawn from.
    entropy: Digest,
    /// Why the relay holds the match, if it does.
    held: Option<String>,
    next_heartbeat: Duration,
    now: Duration,
}

enum Phase {
    Empty,
    /// The relay is looking for a stored match.
    Recalling,
    Lobby(Box<Lobby>),
    Recovery(Box<Recovery>),
    Play(Box<Play>),
}

impl Room {
    /// A room that its first client will set up or resume. `id` must be random.
    pub fn new(name: String, id: MatchId) -> Self {
        Self {
            name,
            id,
            phase: Phase::Empty,
            links: Links::default(),
            missing: None,
            booking: None,
            entropy: Digest([0; 32]),
            held: None,
            next_heartbeat: Duration::ZERO,
            now: Duration::ZERO,
        }
    }

    /// The room with lower limits, which must have passed their [check](RoomLimits::check).
    pub fn with_limits(mut self, limits: RoomLimits) -> Self {
        self.links.limits = limits;
        self
    }

    /// The room with a referee for each of its matches. `secret` must come from the system's random source: the seeds
    /// of thin-only matches are drawn from it.
    pub fn with_referee(mut self, secret: [u8; 32]) -> Self {
        (self.links.refereed, self.entropy) = (true, Digest(secret));
        self
    }

    /// Keeps the room for a booked match, whatever its first client asks for. Call it before any link opens, and answer
    /// [`Action::Recall`] with that match alone.
    pub fn book(&mut self, booking: Booking) {
        self.booking = Some(booking);
    }

    /// A client connected.
    pub fn handle_open(&mut self, now: Duration, link: Link) {
        self.links.peers.insert(link, Peer { role: Role::Silent, heard: now, opened: now, doorman: None });
        self.advance(now);
    }

    /// A client connected, whose ticket and passwords are for `doorman` to judge.
    pub fn handle_guarded_open(&mut self, now: Duration, link: Link, doorman: Box<dyn Doorman>) {
        self.links.peers.insert(link, Peer { role: Role::Silent, heard: now, opened: now, doorman: Some(doorman) });
        self.advance(now);
    }

    /// A message arrived. One that breaks the protocol closes its own link, and no other.
    pub fn handle_message(&mut self, now: Duration, link: Link, bytes: &[u8]) {
        let Some(peer) = self.links.peers.get_mut(&link) else { return };
        (peer.heard, self.now) = (now, now);
        let message = wire::decode(bytes);
        let routine = matches!(message, Ok(Some(Up::Packet(_) | Up::Pong)));
        let handled = match message {
            Ok(Some(message)) => self.dispatch(link, message),
            Ok(None) => Ok(()),
            Err(error) => Err(format!("a message is malformed: {error}").into()),
        };
        // An advance looks at every seat. After every packet, its cost would grow with the square of their number.
        if routine && handled.is_ok() && matches!(&self.phase, Phase::Play(play) if play.next_turn_waits(now)) {
            return;
        }
        handled.unwrap_or_else(|reason| self.remove(link, Cause::Denied(reason)));
        self.advance(now);
    }

    /// A link closed.
    pub fn handle_close(&mut self, now: Duration, link: Link) {
        self.now = now;
        self.remove(link, Cause::Lost);
        self.advance(now);
    }

    /// The digest of the token of the client that [`Action::Recall`] is for. It may be of an earlier match of this room.
    pub fn first_token(&self) -> Option<Digest> {
        self.links.members().next().map(|(_, member)| member.token)
    }

    /// The answer to [`Action::Recall`].
    pub fn handle_recall(&mut self, now: Duration, stored: Option<Stored>) {
        self.now = now;
        // Reading a long journal is not the clients' silence.
        self.links.peers.values_mut().for_each(|peer| peer.heard = now);
        if matches!(self.phase, Phase::Recalling) {
            self.phase = Phase::Empty;
            self.open(stored);
        }
        self.advance(now);
    }

    /// The answer to [`Action::Check`] if the relay lacks that asset. The room then asks a client for it.
    pub fn handle_missing(&mut self, digest: Digest) {
        self.missing.get_or_insert_default().insert(digest);
        self.ask_for_assets();
    }

    /// The time from [`poll_timeout`](Self::poll_timeout) has come.
    pub fn handle_timeout(&mut self, now: Duration) {
        self.now = now;
        if now >= self.next_heartbeat {
            self.heartbeat();
        }
        self.advance(now);
    }

    /// Closes every link, telling each client why, and whether to try again. Nothing else that was pending is done.
    pub fn abort(&mut self, reason: &str, retry: bool) {
        self.close_all(|| if retry { Cause::Retry(reason.into()) } else { Cause::Denied(reason.into()) });
    }

    /// Sends every client away for good, as the relay's operator has closed the room.
    pub fn close(&mut self, reason: &str) {
        self.close_all(|| Cause::Denied(Denial::new(DenialKind::Closed, reason)));
    }

    fn close_all(&mut self, cause: impl Fn() -> Cause) {
        self.links.actions.retain(|action| matches!(action, Action::Close(..) | Action::DismissReferee));
        while let Some(&link) = self.links.peers.keys().next().filter(|link| !link.is_referee()) {
            self.links.close(link, cause());
        }
        self.vacate();
    }

    /// Removes a seat's player on the word of the relay's operator, or says why not.
    pub fn kick(&mut self, now: Duration, seat: Seat) -> Result<(), String> {
        const WHY: &str = "the relay's operator removed you from the room";
        match &mut self.phase {
            Phase::Lobby(lobby) => lobby.kick(seat, WHY, &mut self.links),
            Phase::Play(play) => play.kick(seat, WHY, &mut self.links),
            _ => Err("the match is resuming".into()),
        }?;
        // A lobby is gone with its last member, and the next is made from the booking again.
        if let (Phase::Lobby(lobby), Some(booking)) = (&self.phase, &mut self.booking) {
            booking.secrets.barred.clone_from(&lobby.secrets.barred);
            self.links.actions.push_back(Action::Rebook(Box::new(booking.clone())));
        }
        self.advance(now);
        Ok(())
    }

    /// Holds the match for a reason that its players are told, such as a full disk; none lets it go on. Meanwhile only
    /// comings and goings are journalled.
    pub fn hold(&mut self, now: Duration, reason: Option<String>) {
        if self.held != reason {
            self.held = reason;
            self.advance(now);
        }
    }

    /// The next thing to do.
    pub fn poll_action(&mut self) -> Option<Action> {
        self.links.actions.pop_front().map(Action::routed).or_else(|| self.call_referee())
    }

    /// When to call [`handle_timeout`](Self::handle_timeout); never once the room is deserted.
    pub fn poll_timeout(&self) -> Option<Duration> {
        let phase = match &self.phase {
            Phase::Play(play) => Some(play.deadline),
            Phase::Recovery(recovery) => recovery.deadline(self.now),
            _ => None,
        };
        (!self.is_deserted()).then(|| phase.unwrap_or(Duration::MAX).min(self.next_heartbeat))
    }

    /// A time, close at hand, until which messages and the timeout can wait without any client's loss. Taking all of a
    /// turn's in one go costs a relay less than waking for each.
    pub fn poll_slack(&self, now: Duration) -> Option<Duration> {
        let Phase::Play(play) = &self.phase else { return None };
        // A transfer and a join go by round trips, and a pong is timed.
        let is_quiet = |peer: &Peer| matches!(&peer.role, Role::Member(member) if member.pinged.is_none());
        play.slack().filter(|&due| now < due && due <= now + MAX_SLACK && self.links.peers.values().all(is_quiet))
    }

    /// Whether no link is left, and no referee at work. The match is then all in its journal, and the room can be dropped.
    pub fn is_deserted(&self) -> bool {
        self.links.peers.is_empty() && !matches!(self.phase, Phase::Play(_))
    }

    fn chronicle(&self) -> Option<&Chronicle> {
        match &self.phase {
            Phase::Recovery(recovery) => recovery.chronicle.as_ref(),
            Phase::Play(play) => Some(&play.chronicle),
            _ => None,
        }
    }

    fn header(&self) -> Option<(&Header, &secrets::Secrets)> {
        match &self.phase {
            Phase::Lobby(lobby) => Some((&lobby.header, &lobby.secrets)),
            _ => self.chronicle().map(|chronicle| (&chronicle.header, &chronicle.secrets)),
        }
    }

    fn timeout(&self) -> Duration {
        let own = self.header().map_or_else(|| Settings::default().timeout(), |(header, _)| header.settings.timeout());
        own.min(self.links.limits.idle)
    }

    /// A client that has not learnt the room's timeout yet goes by the default.
    fn heartbeat_interval(&self) -> Duration {
        self.timeout().min(Settings::default().timeout()) / HEARTBEATS_PER_TIMEOUT
    }

    fn dispatch(&mut self, link: Link, message: Up) -> Result<(), Denial> {
        let Some(peer) = self.links.peers.get_mut(&link) else { return Ok(()) };
        let replies = match (message, &mut peer.role) {
            (Up::Hello { protocol: (oldest, newest), .. }, Role::Silent) => {
                let ((from, to), protocol) = (PROTOCOL, newest.min(PROTOCOL.1));
                if protocol < oldest.max(from) {
                    return Err(format!(
                        "the client speaks protocol {oldest} to {newest}, and the relay {from} to {to}"
                    )
                    .into());
                }
                peer.role = Role::Greeted;
                vec![Down::Hello { protocol, capabilities: 0 }]
            }
            (Up::Join(join), Role::Greeted) => {
                check_join(&join)?;
                peer.role = Role::Member(Box::new(Member::new(*join, peer.doorman.take().as_deref())));
                return self.join(link);
            }
            (Up::Fetch(token), Role::Greeted) => return self.attach(link, token, None),
            (Up::Supply(token, cargo, len), Role::Greeted) => return self.attach(link, token, Some((cargo, len))),
            (Up::Credit(credit), Role::Bulk(transfer)) => transfer.flow.grant(credit)?,
            (Up::Piece(piece), Role::Bulk(transfer)) => transfer.flow.receive(piece)?,
            (message, Role::Member(_)) => return self.member_message(link, message),
            _ => return Err("a message came out of order".into()),
        };
        replies.iter().for_each(|reply| self.links.send(link, reply));
        self.deliver_if_whole(link);
        Ok(())
    }

    fn member_message(&mut self, link: Link, message: Up) -> Result<(), Denial> {
        let (now, links) = (self.now, &mut self.links);
        let Some(member) = links.member_mut(link) else { return Ok(()) };
        let seat = member.seat;
        let refused = match (message, &mut self.phase) {
            (Up::Pong, _) => {
                member.pong(now);
                Ok(())
            }
            (
                Up::Say(..)
                | Up::Gauges
                | Up::Control(
                    Control::Ready(_)
                    | Control::Choose(_)
                    | Control::SetAi(..)
                    | Control::Pause(_)
                    | Control::Speed(_)
                    | Control::Cap(_),
                ),
                _,
            ) if !member.may_talk(now) => Err("that was too much at once; wait a moment".into()),
            (Up::Say(to, talk), _) => self.say(link, to.as_deref(), talk),
            (Up::Gauges, phase) => {
                let gauges = if let Phase::Play(play) = phase { play.gauges(links) } else { Vec::new() };
                links.send(link, &Down::Gauges(gauges));
                Ok(())
            }
            (Up::Busy(turn), phase) => {
                if let (Phase::Play(play), true) = (phase, seat.is_some() || link.is_referee()) {
                    play.note_busy(turn);
                }
                Ok(())
            }
            (Up::Control(Control::Begin), Phase::Recovery(recovery)) => recovery.confirm(link, links),
            (Up::Control(control), Phase::Lobby(lobby)) => {
                seat.ok_or(OBSERVING.into()).and_then(|seat| lobby.control(seat, control, links))
            }
            (Up::Control(control), Phase::Play(play)) => {
                seat.ok_or(OBSERVING.into()).and_then(|seat| play.control(now, seat, control, links))
            }
            (Up::Control(_), _) => Err("the match is resuming".into()),
            (message, Phase::Play(play)) => return play.handle(now, link, message, links),
            (Up::Leave, _) => {
                links.send(link, &Down::Farewell(None));
                self.remove(link, Cause::Done);
                Ok(())
            }
            _ => return Err("a message came out of order".into()),
        };
        refused.unwrap_or_else(|reason| self.links.send(link, &Down::Notice(reason)));
        Ok(())
    }

    fn say(&mut self, link: Link, to: Option<&[Seat]>, talk: Talk) -> Result<(), String> {
        let sender = self.links.member(link).filter(|member| member.admitted).ok_or("you are not in the room yet")?;
        if talk.len() > MAX_TEXT_BYTES {
            return Err(format!("a message has at most {MAX_TEXT_BYTES} bytes"));
        }
        let said = Said { seat: sender.seat, name: sender.join.name.clone(), private: to.is_some(), talk };
        let chosen = to.map(|seats| seats.iter().copied().collect::<BTreeSet<_>>());
        let hears = |member: &Member| {
            chosen.as_ref().is_none_or(|chosen| member.seat.is_some_and(|seat| chosen.contains(&seat)))
        };
        let audience =
            self.links.members().filter(|&(other, member)| member.admitted && (other == link || hears(member)));
        self.links.broadcast(audience.map(|(link, _)| link).collect::<Vec<_>>(), &Down::Said(said));
        Ok(())
    }

    fn remove(&mut self, link: Link, cause: Cause) {
        let returning = matches!(cause, Cause::Lost | Cause::Retry(_));
        if let (Phase::Play(play), true) = (&mut self.phase, link.is_referee() && self.links.member(link).is_some()) {
            let why = if let Cause::Denied(denial) = &cause { &denial.reason } else { "its link was closed" };
            return play.lose_referee(self.now, Failure::new(&why, false), &mut self.links);
        }
        self.links.close(link, cause);
        match &mut self.phase {
            Phase::Lobby(lobby) => lobby.remove(link, &mut self.links),
            Phase::Play(play) => play.unlink(self.now, link, returning, &mut self.links),
            _ => {}
        }
    }

    fn advance(&mut self, now: Duration) {
        self.now = now;
        let timeout = self.timeout();
        self.next_heartbeat = self.next_heartbeat.min(now + self.heartbeat_interval());
        if let Some((header, _)) = self.header().filter(|_| self.missing.is_none()) {
            let checks: Vec<_> = header.game.assets().map(Action::Check).collect();
            self.links.actions.extend(checks);
            self.missing = Some(BTreeSet::new());
        }
        self.phase = match std::mem::replace(&mut self.phase, Phase::Empty) {
            Phase::Lobby(lobby) => match lobby.start(&self.links) {
                Some(mut header) => {
                    if header.settings.thin_only {
                        header.setup.seed = self.draw_seed();
                    }
                    let chronicle = Chronicle::begin(header, lobby.secrets, &mut self.links);
                    Phase::Play(Box::new(Play::begin(now, chronicle, &mut self.links)))
                }
                None => Phase::Lobby(lobby),
            },
            Phase::Recovery(mut recovery) => {
                match recovery.advance(now, timeout, &mut self.links).then(|| recovery.chronicle.take()) {
                    Some(Some(chronicle)) => {
                        self.phase = Phase::Play(Box::new(Play::resume(
                            now,
                            chronicle,
                            self.id,
                            recovery.from_save,
                            &mut self.links,
                        )));
                        self.admit_all();
                        return self.advance(now);
                    }
                    _ => Phase::Recovery(recovery),
                }
            }
            phase => phase,
        };
        if let Phase::Play(play) = &mut self.phase {
            play.advance(now, self.held.as_ref(), &mut self.links);
        }
        let lingers = matches!(&self.phase, Phase::Play(play) if play.may_bring_result());
        if !matches!(self.phase, Phase::Empty | Phase::Recalling) && !lingers && self.links.members().next().is_none() {
            self.vacate();
        }
    }

    /// Whoever comes next finds the match in its journal, and begins another epoch or match.
    fn vacate(&mut self) {
        self.links.dismiss_referee(matches!(&self.phase, Phase::Play(play) if play.has_called()));
        (self.phase, self.missing) = (Phase::Empty, None);
        self.id = MatchId(Print::of(&self.id.0).0.to_le_bytes());
    }

    /// A seed that tells nothing of any other, even once its replay is public.
    fn draw_seed(&mut self) -> u64 {
        let drawn = |purpose: u8| Digest::of(&[&self.entropy.0[..], &[purpose]].concat());
        let (Digest(seed), next) = (drawn(0), drawn(1));
        self.entropy = next;
        u64::from_le_bytes(std::array::from_fn(|byte| seed[byte]))
    }

    fn heartbeat(&mut self) {
        let (now, timeout) = (self.now, self.timeout());
        let handshake = self.links.limits.handshake;
        let overdue = self.links.peers.iter().filter(|(link, _)| !link.is_referee()).filter_map(|(&link, peer)| {
            if now.saturating_sub(peer.heard) >= timeout {
                return Some((link, format!("the client was silent for {timeout:?}")));
            }
            let stalls = matches!(peer.role, Role::Silent | Role::Greeted) && now >= peer.opened + handshake;
            stalls.then(|| (link, format!("the client did not ask to join within {handshake:?}")))
        });
        for (link, reason) in overdue.collect::<Vec<_>>() {
            self.remove(link, Cause::Retry(reason));
        }
        self.links.member_links().into_iter().for_each(|link| self.links.ping(now, link));
        self.ask_for_assets();
        self.next_heartbeat = now + self.heartbeat_interval();
    }
}

const OBSERVING: &str = "an observer cannot do that";
const MANAGED: &str = "the relay's operator says who plays in this room";
