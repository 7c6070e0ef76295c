//! A room before its match: clients take the seats.

use phalanx_core::{Holder, Seat};

use super::{Link, Links};
use crate::{
    Header, MatchId,
    limits::check_name,
    wire::{Down, Join},
};

pub(super) struct Lobby {
    pub header: Header,
    links: Vec<Option<Link>>,
}

impl Lobby {
    pub fn new(id: MatchId, room: &str, join: &Join) -> Result<Self, String> {
        let (setup, settings) = join.create.clone().ok_or_else(|| format!("there is no room {room:?}"))?;
        let (links, names) = (vec![None; setup.seats.len()], vec![String::new(); setup.seats.len()]);
        let header = Header { id, room: room.into(), game: join.game.clone(), setup, settings, names };
        header.check()?;
        Ok(Self { header, links })
    }

    /// Gives the lowest free seat.
    pub fn join(&mut self, link: Link, join: &Join, links: &mut Links) -> Result<Seat, String> {
        check_name("a player's name", &join.name)?;
        if join.game != self.header.game {
            return Err(format!("the room plays {}, but the client has {}", self.header.game, join.game));
        }
        let seat = self.free_seats().next().ok_or("the room has no seat for a player")?;
        self.links[seat.index()] = Some(link);
        self.header.names[seat.index()].clone_from(&join.name);
        self.announce(links);
        Ok(seat)
    }

    pub fn leave(&mut self, seat: Seat, links: &mut Links) {
        self.links[seat.index()] = None;
        self.announce(links);
    }

    pub fn is_empty(&self) -> bool {
        self.links.iter().all(Option::is_none)
    }

    /// What the match starts from, once every seat is filled.
    pub fn full(&self) -> Option<(Header, Vec<Option<Link>>)> {
        self.free_seats().next().is_none().then(|| (self.header.clone(), self.links.clone()))
    }

    fn free_seats(&self) -> impl Iterator<Item = Seat> {
        let setup = &self.header.setup;
        setup
            .seats()
            .filter(|seat| setup.seats[seat.index()].holder == Holder::Player && self.links[seat.index()].is_none())
    }

    fn announce(&self, links: &mut Links) {
        let names: Vec<_> =
            self.links.iter().zip(&self.header.names).map(|(link, name)| link.map(|_| name.clone())).collect();
        for (seat, link) in self.header.setup.seats().zip(&self.links) {
            link.inspect(|&link| links.send(link, &Down::Lobby { seat, names: names.clone() }));
        }
    }
}
