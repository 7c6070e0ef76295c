//! Who may come in, and what a room becomes for the first who does.

use super::{Action, Cause, Chronicle, Link, Lobby, Member, Phase, Recovery, Room, Stored};
use crate::{
    Denial, DenialKind,
    limits::{MAX_TEXT_BYTES, MAX_TICKET_BYTES, check_name},
    stream::check_values,
    wire::{Down, Join, Origin},
};

impl Room {
    pub(super) fn join(&mut self, link: Link) -> Result<(), Denial> {
        self.links.ping(self.now, link);
        let Some(Member { join, pass, former, .. }) = self.links.member(link) else { return Ok(()) };
        check_name("a player's name", &join.name)?;
        match (&self.phase, &join.origin, join.position) {
            (Phase::Empty, Origin::Save(_), _) if self.booking.is_none() => self.open(None),
            (Phase::Empty, origin, _) => {
                let lobby = if let Origin::Lobby(_, lobby) = origin { *lobby } else { None };
                self.phase = Phase::Recalling;
                let id = self.booking.as_ref().map(|booking| booking.id).or(*former);
                self.links.actions.push_back(Action::Recall(id.or(lobby)));
            }
            (Phase::Recalling, ..) => {}
            // This lobby was made by clients who missed the start of the match that now arrives.
            (Phase::Lobby(lobby), _, Some(position))
                if lobby.former == Some(position.id) && pass.is_ok() && !lobby.header.settings.thin_only =>
            {
                self.phase = Phase::Recovery(Box::new(Recovery::new(self.now, position.id, None)));
            }
            _ => return self.admit(link),
        }
        Ok(())
    }

    /// Sets the room up for the first member that can be served, and lets the others in.
    pub(super) fn open(&mut self, mut stored: Option<Stored>) {
        for link in self.links.member_links() {
            match self.first_phase(link, stored.take()) {
                Ok(phase) => {
                    self.phase = phase;
                    break;
                }
                Err(cause) => self.links.close(link, cause),
            }
        }
        self.admit_all();
    }

    fn first_phase(&mut self, link: Link, stored: Option<Stored>) -> Result<Phase, Cause> {
        let member = self.links.member(link).ok_or(Cause::Lost)?;
        let Join { origin, position, wish, .. } = &member.join;
        if let Some(booking) = &self.booking {
            return Ok(match stored.filter(|stored| stored.id() == booking.id) {
                Some(stored) => {
                    let chronicle = Chronicle::resume(stored, &mut self.links);
                    Phase::Recovery(Box::new(Recovery::new(self.now, booking.id, Some(chronicle))))
                }
                None => Phase::Lobby(Box::new(Lobby::booked(&self.name, booking))),
            });
        }
        // A new match may take the name of one that everybody gave up. That one stays in the store.
        let anew = matches!(origin, Origin::Lobby(_, None)) && !wish.observe && wish.seat_password.is_none();
        let unknown = format!("there is no room {:?}", self.name);
        let (id, chronicle) = match (stored.filter(|stored| !(anew && stored.is_abandoned(member))), position, origin) {
            (Some(stored), ..) => {
                let chronicle = Chronicle::resume(stored, &mut self.links);
                (chronicle.header.id, Some(chronicle))
            }
            (None, ..) if member.pass.is_err() => {
                return Err(member.pass.clone().err().map_or(Cause::Lost, Cause::Denied));
            }
            (None, Some(position), _) => (position.id, None),
            (None, None, Origin::Lobby(plan, former)) => {
                let lobby = Lobby::new(self.id, &self.name, member, (**plan).clone(), *former);
                return lobby.map(|lobby| Phase::Lobby(Box::new(lobby))).map_err(|why| Cause::Denied(why.into()));
            }
            // It has no copy of the match, which another client may yet bring here.
            (None, None, Origin::Known) => return Err(Cause::Retry(unknown)),
            (None, None, _) => return Err(Cause::Denied(Denial::new(DenialKind::NoRoom, unknown))),
        };
        Ok(Phase::Recovery(Box::new(Recovery::new(self.now, id, chronicle))))
    }

    pub(super) fn admit_all(&mut self) {
        for link in self.links.member_links() {
            self.admit(link).unwrap_or_else(|reason| self.remove(link, Cause::Denied(reason)));
        }
    }

    fn admit(&mut self, link: Link) -> Result<(), Denial> {
        let Some(member @ Member { join, .. }) = self.links.member(link).filter(|_| !link.is_referee()) else {
            return if let Phase::Play(play) = &mut self.phase {
                play.admit(self.now, link, &mut self.links)
            } else {
                Ok(())
            };
        };
        let id = if let Phase::Recovery(recovery) = &self.phase { Some(recovery.id) } else { None };
        let id = id.or(self.header().map(|(header, _)| header.id));
        if member.former.is_some_and(|former| Some(former) != id) && !matches!(join.origin, Origin::Save(_)) {
            return Err(format!("room {:?} has another match now", self.name).into());
        }
        if let Some((header, secrets)) = self.header() {
            if let Some(difference) = header.game.difference("the room", &join.game) {
                // A stranger to a private room learns nothing of its game, and cannot write to its players.
                let seats = self.chronicle().map_or(&[][..], |chronicle| &chronicle.ledger().seats);
                if seats.iter().all(|seat| seat.token != Some(member.token)) {
                    secrets.check_entry(member)?;
                }
                let notice = Down::Notice(format!("{:?} could not join: {difference}", join.name));
                let seated = self.links.members().filter(|(_, member)| member.seat.is_some()).map(|(link, _)| link);
                self.links.broadcast(seated.collect::<Vec<_>>(), &notice);
                return Err(Denial::new(DenialKind::OtherGame, difference));
            }
            self.links.limits.allow(header)?;
            if !self.links.refereed && (join.wish.thin || header.settings.thin_only) {
                return Err(Denial::new(DenialKind::NoReferee, "thin clients need a referee, and this relay has none"));
            } else if header.settings.thin_only && !join.wish.thin {
                return Err(Denial::new(DenialKind::ThinOnly, "the room admits only thin clients"));
            }
        }
        let observes = |(other, it): &(Link, &Member)| it.join.wish.observe && it.admitted && *other != link;
        let most = self.links.limits.observers;
        if join.wish.observe && self.links.members().filter(observes).count() >= most {
            return Err(Denial::new(DenialKind::Limit, format!("the room has {most} observers already")));
        }
        match &mut self.phase {
            Phase::Lobby(lobby) => lobby.admit(link, &mut self.links),
            Phase::Recovery(recovery) => recovery.admit(link, &mut self.links),
            Phase::Play(play) => play.admit(self.now, link, &mut self.links),
            Phase::Empty | Phase::Recalling => Ok(()),
        }
    }
}

pub(super) fn check_join(join: &Join) -> Result<(), String> {
    check_name("the name of a platform", &join.platform.name)?;
    if [&join.wish.password, &join.wish.seat_password]
        .into_iter()
        .flatten()
        .any(|password| password.len() > MAX_TEXT_BYTES)
    {
        return Err(format!("a password has at most {MAX_TEXT_BYTES} bytes"));
    }
    if join.wish.ticket.as_ref().is_some_and(|ticket| ticket.len() > MAX_TICKET_BYTES) {
        return Err(format!("a ticket has at most {MAX_TICKET_BYTES} bytes"));
    } else if join.wish.thin && matches!(join.origin, Origin::Save(_)) {
        return Err("a thin client has no copy of a match to bring".into());
    }
    check_values(join.wish.options.keys()).and_then(|()| join.game.check())
}
