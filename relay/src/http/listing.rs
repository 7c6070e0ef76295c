//! Rooms as JSON.

use phalanx_netcode::{GameId, RoomInfo};
use serde_json::{Value, json};

use crate::{Shared, catalog::Facts};

pub(super) fn live(name: &str, room: &RoomInfo) -> Value {
    let RoomInfo { game, taken, seats, started, locked, thin_only, refereed, .. } = room;
    json!({ "name": name, "game": game.name, "module": game.module.to_string(), "packs": packs(game), "taken": taken,
        "seats": seats, "started": started, "locked": locked, "thinOnly": thin_only, "refereed": refereed })
}

/// A room that nobody has come to yet.
pub(super) fn booked(shared: &Shared, name: &str, room: &RoomInfo) -> Value {
    let mut row = live(name, room);
    row["refereed"] = shared.config.referees.is_some().into();
    row
}

pub(super) fn stored(shared: &Shared, Facts { room, game, seats, locked, thin_only, .. }: &Facts) -> Value {
    json!({ "name": **room, "game": game.name, "module": game.module.to_string(), "packs": packs(game), "taken": 0,
        "seats": seats, "started": true, "locked": locked, "thinOnly": thin_only,
        "refereed": shared.config.referees.is_some() })
}

pub(super) fn packs(game: &GameId) -> Value {
    game.packs.iter().map(|pack| json!({ "name": pack.name, "digest": pack.digest.to_string() })).collect()
}
