//! A room's open links, and what is to be done on them.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use bytes::Bytes;
use phalanx_core::{Portable, Seat};

use super::{Action, Doorman, Link, Pass, RoomLimits, transfer::Transfer};
use crate::{
    Claim, Denial, DenialKind, Digest, MatchId, ToReferee,
    limits::{TALK_BURST, TALK_INTERVAL},
    referee::{Errand, Request},
    wire::{Down, Join},
};

#[derive(Default)]
pub(super) struct Links {
    pub peers: BTreeMap<Link, Peer>,
    pub actions: VecDeque<Action>,
    pub limits: RoomLimits,
    /// Whether the relay has referees.
    pub refereed: bool,
}

pub(super) struct Peer {
    pub role: Role,
    pub opened: Duration,
    pub heard: Duration,
    /// Until it has asked to join.
    pub doorman: Option<Box<dyn Doorman>>,
}

pub(super) enum Role {
    /// It has not said `Hello`.
    Silent,
    Greeted,
    Member(Box<Member>),
    Bulk(Transfer),
}

/// A client that has asked to join.
pub(super) struct Member {
    pub join: Join,
    pub token: Digest,
    /// The match that it has been in.
    pub former: Option<MatchId>,
    /// What its ticket says, or why it may have no place that its token does not hold already.
    pub pass: Result<Option<Pass>, Denial>,
    /// Whether it has been let in, so that it may talk and hear.
    pub admitted: bool,
    pub seat: Option<Seat>,
    /// When the unanswered ping was sent, and the smoothed round trip.
    pub pinged: Option<Duration>,
    pub round_trip: Duration,
    /// When its ration of talk will be whole again.
    rested: Duration,
}

/// Why a link ends.
pub(super) enum Cause {
    /// It did what it came for.
    Done,
    /// It closed by itself, or was found dead.
    Lost,
    Denied(Denial),
    Retry(String),
}

impl Cause {
    pub fn fenced() -> Self {
        Self::Retry("another connection has taken this one's place".into())
    }
}

impl Member {
    pub fn new(mut join: Join, doorman: Option<&dyn Doorman>) -> Self {
        let (ticket, wish) = (join.wish.ticket.take(), &mut join.wish);
        let guesses = wish.password.is_some() || wish.seat_password.is_some();
        let pass = match doorman.map_or(Ok(None), |doorman| doorman.pass(ticket.as_deref())) {
            Ok(None) if guesses && doorman.is_some_and(|doorman| !doorman.may_try_password()) => {
                Err(Denial::new(DenialKind::Limit, "too many wrong passwords came from this address; try again later"))
            }
            pass => pass,
        };
        if let Ok(Some(pass)) = &pass {
            // A pass has no use for a seat's password, and must not be a way to guess at others'.
            (wish.seat, wish.observe, wish.seat_password) =
                (pass.seat.or(wish.seat), wish.observe || pass.observe, None);
            join.name = pass.name.clone().unwrap_or(join.name);
        }
        let (token, zero) = (join.token.digest(), Duration::ZERO);
        let former = join.position.map(|position| position.id);
        // Only the match's id means anything in a thin client's position.
        join.position.take_if(|_| join.wish.thin);
        Self { join, token, former, pass, admitted: false, seat: None, pinged: None, round_trip: zero, rested: zero }
    }

    pub fn claim(&self, seat: Seat) -> Claim {
        Claim { seat, name: self.join.name.clone(), token: self.token, session: self.join.session }
    }

    /// Takes one from its ration of chat, messages and controls, if any is left.
    pub fn may_talk(&mut self, now: Duration) -> bool {
        let rested = self.rested.max(now) + TALK_INTERVAL;
        let allowed = rested <= now + TALK_INTERVAL * TALK_BURST;
        if allowed {
            self.rested = rested;
        }
        allowed
    }

    pub fn round_trip_micros(&self) -> u32 {
        self.round_trip.as_micros().try_into().unwrap_or(u32::MAX)
    }

    pub fn pong(&mut self, now: Duration) {
        if let Some(sample) = self.pinged.take().map(|sent| now.saturating_sub(sent)) {
            self.round_trip = if self.round_trip.is_zero() { sample } else { (self.round_trip + sample) / 2 };
        }
    }
}

impl Links {
    pub fn member(&self, link: Link) -> Option<&Member> {
        if let Role::Member(member) = &self.peers.get(&link)?.role { Some(member) } else { None }
    }

    pub fn member_mut(&mut self, link: Link) -> Option<&mut Member> {
        if let Role::Member(member) = &mut self.peers.get_mut(&link)?.role { Some(member) } else { None }
    }

    /// Every member but the referee, in the order in which they connected.
    pub fn members(&self) -> impl DoubleEndedIterator<Item = (Link, &Member)> {
        self.peers.range(..Link::of_referee(0)).filter_map(|(&link, peer)| match &peer.role {
            Role::Member(member) => Some((link, &**member)),
            _ => None,
        })
    }

    pub fn member_links(&self) -> Vec<Link> {
        self.members().map(|(link, _)| link).collect()
    }

    /// The other links of the same client process.
    pub fn twins(&self, link: Link) -> Vec<Link> {
        let client = |member: &Member| (member.token, member.join.session);
        let own = self.member(link).filter(|_| !link.is_referee()).map(client);
        let twins = self.members().filter(|&(other, member)| other != link && Some(client(member)) == own);
        twins.map(|(other, _)| other).collect()
    }

    pub fn admit(&mut self, link: Link, seat: Option<Seat>) {
        if let Some(member) = self.member_mut(link) {
            (member.admitted, member.seat) = (true, seat);
        }
    }

    /// The links of a player who is being kicked, under any session: those with its token or its account.
    pub fn of_player(&self, token: Option<Digest>, account: Option<&str>) -> Vec<Link> {
        let is_theirs = |member: &Member| {
            Some(member.token) == token || matches!(&member.pass, Ok(Some(pass)) if Some(&*pass.account) == account)
        };
        self.members().filter(|(_, member)| is_theirs(member)).map(|(link, _)| link).collect()
    }

    /// The bulk link that a member has open.
    pub fn bulk_of(&self, owner: Link) -> Option<Link> {
        let owned = |peer: &Peer| matches!(&peer.role, Role::Bulk(transfer) if transfer.owner == owner);
        self.peers.iter().find(|(_, peer)| owned(peer)).map(|(&link, _)| link)
    }

    pub fn send(&mut self, link: Link, message: &Down) {
        self.broadcast([link], message);
    }

    pub fn broadcast(&mut self, links: impl IntoIterator<Item = Link>, message: &Down) {
        let bytes = Bytes::from(message.to_bytes());
        let open = links.into_iter().filter(|link| self.peers.contains_key(link));
        self.actions.extend(open.map(|link| Action::Send(link, bytes.clone())));
    }

    /// Asks a member for a sign of life, unless it still owes one.
    pub fn ping(&mut self, now: Duration, link: Link) {
        if let Some(member) = self.member_mut(link).filter(|member| member.pinged.is_none()) {
            member.pinged = Some(now);
            let round_trip = member.round_trip_micros();
            self.send(link, &Down::Ping(round_trip));
        }
    }

    /// Closes a link, and with a member's its bulk link.
    pub fn close(&mut self, link: Link, cause: Cause) {
        let reason = match cause {
            Cause::Done | Cause::Lost => None,
            Cause::Denied(denial) => {
                let is_client = self.peers.contains_key(&link) && !link.is_referee();
                self.actions.extend(is_client.then_some(Action::Denied(link, denial.kind)));
                Some((Down::Denied(denial.clone()), denial.reason))
            }
            Cause::Retry(reason) => Some((Down::Retry(reason.clone()), reason)),
        };
        reason.iter().for_each(|(message, _)| self.send(link, message));
        if self.peers.remove(&link).is_some() {
            self.actions.push_back(Action::Close(link, reason.map(|reason| reason.1)));
            self.bulk_of(link).into_iter().for_each(|bulk| self.close(bulk, Cause::Done));
        }
    }

    pub fn ask_referee(&mut self, link: Link, errand: Errand) {
        self.actions.push_back(Action::Referee(ToReferee(Request::Thin(link, errand))));
    }

    /// Drops the referee's links. `called` says whether the relay has been asked for it.
    pub fn dismiss_referee(&mut self, called: bool) {
        self.peers.retain(|link, _| !link.is_referee());
        self.actions.extend(called.then_some(Action::DismissReferee));
    }

    pub fn journal(&mut self, mut bytes: Vec<u8>) {
        match self.actions.back_mut() {
            Some(Action::Journal(earlier)) => earlier.append(&mut bytes),
            _ => self.actions.push_back(Action::Journal(bytes)),
        }
    }
}
