//! The body of a request to book a room.

use std::collections::BTreeMap;

use phalanx_core::{Holder, Setup};
use phalanx_netcode::{
    Booking, Choices, Digest, MatchId, Plan,
    limits::{MAX_PACKS, MAX_TEXT_BYTES},
};
use serde::Deserialize;

use super::reply::Problem;
use crate::{Admin, Key, Shared, random};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Order {
    game: String,
    seats: Option<u16>,
    #[serde(default)]
    ai: Vec<u16>,
    seed: Option<u64>,
    #[serde(default)]
    rules: BTreeMap<String, i64>,
    #[serde(default)]
    packs: Vec<Pack>,
    password: Option<String>,
    #[serde(default)]
    tickets: bool,
    #[serde(default)]
    settings: Choices,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pack {
    name: String,
    digest: String,
}

impl Order {
    /// Checks it, and books the room. It may block.
    pub fn book(self, shared: &Shared, admin: &Admin, room: &str) -> Result<Booking, Problem> {
        let (catalog, site, limits) = (&shared.catalog, shared.site(), &shared.limits().room);
        let offer =
            site.games.get(&self.game).ok_or_else(|| Problem::bad(format!("there is no game {:?}", self.game)))?;
        let seats =
            self.seats.or(offer.seats()).ok_or(Problem::bad("`seats` is missing, and the game names no number"))?;
        let settings =
            self.settings.apply(offer.settings().clone()).map_err(|problem| Problem::bad(problem.to_string()))?;
        let turn = std::time::Duration::from_micros(settings.turn_micros.into());
        let problem = if !(1..=limits.seats).contains(&seats) {
            Some(format!("a room has 1 to {} seats, not {seats}", limits.seats))
        } else if turn < limits.shortest_turn && !settings.turn_based {
            Some(format!("a turn on this relay lasts at least {:?}", limits.shortest_turn))
        } else if settings.thin_only && shared.config.referees.is_none() {
            Some("a thin-only room needs a referee, and this relay has none".into())
        } else if self.tickets && shared.config.tickets.is_none() {
            Some("this relay takes no tickets".into())
        } else if self.password.as_ref().is_some_and(|password| !(1..=MAX_TEXT_BYTES).contains(&password.len())) {
            Some(format!("a password has 1 to {MAX_TEXT_BYTES} bytes"))
        } else {
            (self.packs.len() > MAX_PACKS).then(|| format!("a match has at most {MAX_PACKS} packs"))
        };
        problem.map_or(Ok(()), |problem| Err(Problem::bad(problem)))?;

        let mut setup = Setup::new(self.seed.unwrap_or_else(|| u64::from_le_bytes(random())), seats);
        setup.rules = offer.rules().clone().into_iter().chain(self.rules).collect();
        for seat in self.ai {
            let info = setup.seats.get_mut(usize::from(seat));
            info.ok_or_else(|| Problem::bad(format!("there is no seat {seat} for the AI")))?.holder = Holder::Ai;
        }
        let mut pins = Vec::from_iter(offer.assets().map(|bytes| catalog.pin(Key::Asset(Digest::of(bytes)))));
        let mut packs = Vec::from_iter(offer.packs().map(|(name, bytes)| (name.to_owned(), bytes.to_vec())));
        for Pack { name, digest } in self.packs {
            let unknown = || Problem::bad(format!("the relay does not have the pack {name:?}; upload it first"));
            let key = Key::Asset(digest.parse().map_err(|_| unknown())?);
            pins.push(catalog.pin(key));
            let bytes = if catalog.has(key)? { catalog.get(key)? } else { None }.ok_or_else(unknown)?;
            // The list that `phalanx pack` gives has the game's own too.
            if offer.packs().all(|(_, own)| own != bytes) {
                packs.push((name, bytes));
            }
        }
        let (game, options) =
            (admin.describe)(offer.module(), &packs, &setup).map_err(|fault| Problem::bad(fault.to_string()))?;
        let plan = Plan::new(setup, settings, options);
        let booking = Booking::new(MatchId(random()), game, plan, self.password.as_deref(), self.tickets);
        let booking = booking.map_err(Problem::bad)?;
        // The game may be replaced before anybody comes.
        offer.assets().try_for_each(|bytes| catalog.put(Key::Asset(Digest::of(bytes)), bytes))?;
        catalog.book(room, booking.clone())?;
        Ok(booking)
    }
}
