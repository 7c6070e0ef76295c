//! A room before its match: clients take seats, choose options, and get ready.

use std::collections::{BTreeMap, BTreeSet};

use phalanx_core::{Holder, Seat};

use super::{
    Booking, Link, MANAGED,
    links::{Cause, Links, Member},
    secrets::Secrets,
};
use crate::{
    Denial, DenialKind, GameId, Header, MatchId,
    wire::{self, Control, Down, LobbySeat, Plan},
};

pub(super) struct Lobby {
    pub header: Header,
    pub secrets: Secrets,
    /// The match whose lobby this repeats, after its relay was lost.
    pub former: Option<MatchId>,
    plan: Plan,
    /// The seated clients, in the order in which they joined.
    players: Vec<Player>,
    /// Whether the host has said to start now.
    forced: bool,
}

struct Player {
    link: Link,
    seat: Seat,
    ready: bool,
    wishes: BTreeMap<String, i64>,
}

impl Lobby {
    pub fn new(id: MatchId, room: &str, member: &Member, plan: Plan, former: Option<MatchId>) -> Result<Self, String> {
        let secrets = Secrets::opened_by(id, member, member.join.wish.password.as_deref());
        let lobby = Self { former, ..Self::of(id, room, member.join.game.clone(), plan, secrets) };
        lobby.header.check().and_then(|()| lobby.plan.check()).map(|()| lobby)
    }

    pub fn booked(room: &str, booking: &Booking) -> Self {
        Self::of(booking.id, room, booking.game.clone(), booking.plan.clone(), booking.secrets.clone())
    }

    fn of(id: MatchId, room: &str, game: GameId, plan: Plan, secrets: Secrets) -> Self {
        let (setup, settings, locked) = (plan.setup.clone(), plan.settings.clone(), secrets.is_locked());
        let header = Header { id, room: room.into(), game, setup, settings, claims: Vec::new(), host: None, locked };
        Self { header, secrets, former: None, plan, players: Vec::new(), forced: false }
    }

    pub fn admit(&mut self, link: Link, links: &mut Links) -> Result<(), Denial> {
        let Some(member) = links.member(link) else { return Ok(()) };
        let (wish, session) = (member.join.wish.clone(), member.join.session);
        let pass = self.secrets.check_entry(member)?.cloned();
        self.check_options(&wish.options)?;
        let own = pass.as_ref().and_then(|pass| self.secrets.seat_of(pass));
        let twin = |player: &Player| {
            links.member(player.link).filter(|it| it.token == member.token || own == Some(player.seat))
        };
        let earlier =
            self.players.iter().enumerate().find_map(|(index, player)| Some((index, twin(player)?.join.session)));
        let seat = match earlier {
            _ if wish.observe => None,
            Some((index, old_session)) => {
                let reason = format!("another connection has taken seat {}", self.players[index].seat);
                let cause = if old_session == session {
                    Cause::Retry(reason)
                } else {
                    Cause::Denied(Denial::new(DenialKind::Replaced, reason))
                };
                links.close(std::mem::replace(&mut self.players[index].link, link), cause);
                Some(self.players[index].seat)
            }
            None => {
                let seat = self.free_seats().min_by_key(|&seat| wish.seat != Some(seat));
                let seat =
                    seat.ok_or(Denial::new(DenialKind::Full, "every seat is taken; join as an observer instead"))?;
                if let Some(bound) = pass.as_ref().and_then(|pass| pass.seat).filter(|&bound| bound != seat) {
                    return Err(Denial::new(
                        DenialKind::Full,
                        format!("the ticket is for seat {bound}, which is not free"),
                    ));
                }
                if let Some(wished) = wish.seat.filter(|&wished| wished != seat) {
                    links.send(link, &Down::Notice(format!("seat {wished} is not free, so you have seat {seat}")));
                }
                self.players.push(Player { link, seat, ready: !wish.unready, wishes: wish.options });
                self.secrets.set_seat(seat, wish.seat_password.as_ref());
                self.secrets.set_account(seat, pass.as_ref());
                Some(seat)
            }
        };
        links.admit(link, seat);
        self.announce(links);
        Ok(())
    }

    pub fn remove(&mut self, link: Link, links: &mut Links) {
        if let Some(index) = self.players.iter().position(|player| player.link == link) {
            let seat = self.players.remove(index).seat;
            self.secrets.set_seat(seat, None);
            self.secrets.set_account(seat, None);
            self.announce(links);
        }
    }

    pub fn control(&mut self, seat: Seat, control: Control, links: &mut Links) -> Result<(), String> {
        let own = self.position(seat).ok_or("you have no seat")?;
        match control {
            Control::Ready(ready) => self.players[own].ready = ready,
            Control::Choose(wishes) => self.players[own].wishes = self.check_options(&wishes).map(|()| wishes)?,
            Control::SetAi(..) | Control::Begin | Control::Kick(_) if self.header.host != Some(seat) => {
                return Err("only the host can do that".into());
            }
            Control::SetAi(..) | Control::Begin | Control::Kick(_) if self.secrets.managed => {
                return Err(MANAGED.into());
            }
            Control::SetAi(other, ai) => {
                let taken = self.position(other).is_some();
                let info = self.plan.setup.seats.get_mut(other.index()).filter(|_| !taken);
                info.ok_or(format!("seat {other} is not free"))?.holder = if ai { Holder::Ai } else { Holder::Player };
            }
            Control::Begin => self.forced = true,
            Control::Kick(other) if other == seat => return Err(format!("seat {other} has no other player")),
            Control::Kick(other) => return self.kick(other, "the host removed you from the room", links),
            _ => return Err("the match has not started".into()),
        }
        self.announce(links);
        Ok(())
    }

    pub fn kick(&mut self, seat: Seat, why: &str, links: &mut Links) -> Result<(), String> {
        let link = self.players[self.position(seat).ok_or(format!("seat {seat} has no other player"))?].link;
        let theirs = links.of_player(links.member(link).map(|member| member.token), self.secrets.account(seat));
        self.secrets.bar(seat);
        for link in theirs {
            links.close(link, Cause::Denied(Denial::new(DenialKind::Removed, why)));
            self.remove(link, links);
        }
        Ok(())
    }

    /// What the match starts from, once it can.
    pub fn start(&self, links: &Links) -> Option<Header> {
        let drop_in = self.plan.settings.drop_in;
        let ready = self.players.iter().all(|player| player.ready) && (drop_in || self.free_seats().next().is_none());
        (!self.players.is_empty() && (self.forced || ready)).then_some(())?;
        let mut header = self.header.clone();
        for (info, seat) in header.setup.seats.iter_mut().zip(self.seats(links)) {
            let unfilled = if drop_in { Holder::Empty } else { Holder::Ai };
            info.holder = if seat.holder == Holder::Player && seat.name.is_none() { unfilled } else { seat.holder };
            info.options = seat.options;
        }
        header.claims =
            self.players.iter().filter_map(|player| Some(links.member(player.link)?.claim(player.seat))).collect();
        Some(header)
    }

    fn position(&self, seat: Seat) -> Option<usize> {
        self.players.iter().position(|player| player.seat == seat)
    }

    fn free_seats(&self) -> impl Iterator<Item = Seat> {
        let (setup, taken) = (&self.plan.setup, BTreeSet::from_iter(self.players.iter().map(|player| player.seat)));
        setup.seats().filter(move |seat| setup.seats[seat.index()].holder == Holder::Player && !taken.contains(seat))
    }

    fn check_options(&self, wishes: &BTreeMap<String, i64>) -> Result<(), String> {
        let offered = &self.plan.options;
        let valid = |(name, value): &(&String, &i64)| {
            offered.iter().any(|option| option.name == **name && (option.min..=option.max).contains(*value))
        };
        let Some((name, value)) = wishes.iter().find(|wish| !valid(wish)) else { return Ok(()) };
        let list: Vec<_> =
            offered.iter().map(|option| format!("{} ({} to {})", option.name, option.min, option.max)).collect();
        Err(format!(
            "the option {name:?} cannot be {value}; the game offers {}",
            if list.is_empty() { "none".into() } else { list.join(", ") }
        ))
    }

    /// Each seat as it stands. Of those who want the same exclusive choice, the first to join has it.
    fn seats(&self, links: &Links) -> Vec<LobbySeat> {
        let blank = |info: &phalanx_core::SeatInfo| LobbySeat {
            holder: info.holder,
            name: None,
            ready: false,
            options: info.options.clone(),
        };
        let mut seats: Vec<_> = self.plan.setup.seats.iter().map(blank).collect();
        let mut given: BTreeSet<_> = self.plan.setup.seats.iter().flat_map(|info| &info.options).collect();
        for player in &self.players {
            let seat = &mut seats[player.seat.index()];
            (seat.name, seat.ready) = (links.member(player.link).map(|member| member.join.name.clone()), player.ready);
            for (name, value) in &player.wishes {
                let exclusive = self.plan.options.iter().any(|option| option.exclusive && option.name == *name);
                if given.insert((name, value)) || !exclusive {
                    seat.options.insert(name.clone(), *value);
                }
            }
        }
        seats
    }

    fn announce(&mut self, links: &mut Links) {
        let lowest = self.players.iter().map(|player| player.seat).min();
        self.header.host = self.header.host.filter(|&host| self.position(host).is_some()).or(lowest);
        let (id, host, seats, refereed) = (self.header.id, self.header.host, self.seats(links), links.refereed);
        let admitted = links.members().filter(|(_, member)| member.admitted).map(|(link, member)| (link, member.seat));
        for (link, you) in admitted.collect::<Vec<_>>() {
            links.send(
                link,
                &Down::Lobby(Box::new(wire::Lobby {
                    id,
                    plan: self.plan.clone(),
                    you,
                    host,
                    seats: seats.clone(),
                    refereed,
                })),
            );
        }
    }
}
