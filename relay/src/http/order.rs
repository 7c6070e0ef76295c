//! The body of a request to book a room.

use std::collections::BTreeMap;

use phalanx_core::{Holder, Setup};
use phalanx_netcode::{
    Booking, MatchId, Patience, Settings,
    limits::{MAX_PACKS, MAX_TEXT_BYTES},
    wire::Plan,
};
use serde::Deserialize;

use super::reply::Problem;
use crate::{Admin, Key, Shared, random};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Order {
    game: String,
    seats: u16,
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

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Choices {
    rate: Option<f64>,
    turn_based: Option<bool>,
    patience: Option<u16>,
    print_every: Option<u16>,
    on_desync: Option<String>,
    pause: Option<String>,
    drop_millis: Option<u32>,
    timeout_millis: Option<u32>,
    drop_in: Option<bool>,
    snapshot_every: Option<u32>,
    thin_only: Option<bool>,
    sync_every: Option<u32>,
}

impl Choices {
    fn settings(self) -> Result<Settings, String> {
        let mut settings = self.rate.map_or(Ok(Settings::default()), |rate| Settings::default().with_rate(rate))?;
        settings.patience = self.patience.map_or(settings.patience, Patience::Turns);
        if let Some(rule) = self.on_desync {
            settings.on_desync = rule.parse().map_err(|problem| format!("onDesync: {problem}"))?;
        }
        if let Some(rule) = self.pause {
            settings.pause = rule.parse().map_err(|problem| format!("pause: {problem}"))?;
        }
        macro_rules! copy {
            ($($field:ident),*) => { $(settings.$field = self.$field.unwrap_or(settings.$field);)* };
        }
        copy!(turn_based, print_every, drop_millis, timeout_millis, drop_in, snapshot_every, thin_only, sync_every);
        settings.check().map(|()| settings)
    }
}

impl Order {
    /// Checks it, and books the room. It may block.
    pub fn book(self, shared: &Shared, admin: &Admin, room: &str) -> Result<Booking, Problem> {
        let (catalog, site, limits) = (&shared.catalog, shared.site(), &shared.limits().room);
        let settings = self.settings.settings().map_err(Problem::bad)?;
        let turn = std::time::Duration::from_micros(settings.turn_micros.into());
        let problem = if !(1..=limits.seats).contains(&self.seats) {
            Some(format!("a room has 1 to {} seats, not {}", limits.seats, self.seats))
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

        let mut setup = Setup::new(self.seed.unwrap_or_else(|| u64::from_le_bytes(random())), self.seats);
        setup.rules = self.rules;
        for seat in self.ai {
            let info = setup.seats.get_mut(usize::from(seat));
            info.ok_or_else(|| Problem::bad(format!("there is no seat {seat} for the AI")))?.holder = Holder::Ai;
        }
        let digest =
            site.games.get(&self.game).ok_or_else(|| Problem::bad(format!("there is no game {:?}", self.game)))?;
        let (module, mut pins, mut packs) =
            (&site.modules[digest].bytes, vec![catalog.pin(Key::Asset(*digest))], Vec::new());
        for Pack { name, digest } in self.packs {
            let unknown = || Problem::bad(format!("the relay does not have the pack {name:?}; upload it first"));
            let key = Key::Asset(digest.parse().map_err(|_| unknown())?);
            pins.push(catalog.pin(key));
            let bytes = if catalog.has(key)? { catalog.get(key)? } else { None }.ok_or_else(unknown)?;
            packs.push((name, bytes));
        }
        let (game, options) = (admin.describe)(module, &packs, &setup).map_err(Problem::bad)?;
        let plan = Plan { setup, settings, options };
        let booking = Booking::new(MatchId(random()), game, plan, self.password.as_deref(), self.tickets);
        let booking = booking.map_err(Problem::bad)?;
        // The game may be replaced before anybody comes.
        catalog.put(Key::Asset(*digest), module)?;
        catalog.book(room, booking.clone())?;
        Ok(booking)
    }
}
