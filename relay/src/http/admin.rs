//! The admin API. Each route but the list has its room's name in the path, so that a load balancer can place it.

use std::{io, sync::Arc, time::Duration};

use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::{
    HeaderMap, Method, Request, StatusCode,
    body::{Body, Incoming},
    header,
};
use phalanx_core::Seat;
use phalanx_netcode::{Digest, MatchId, PlayerInfo, RoomInfo, limits::MAX_ASSET_BYTES};
use serde_json::{Value, json};

use super::{
    Call, decode, listing,
    order::Order,
    reply::{self, BINARY, NO_STORE, Problem, Reply},
    room_name,
};
use crate::{Key, Shared, addresses::Rationed, disk, limits::LISTED, rooms::Input};

/// Whether a request has the admin token. A wrong one counts as a wrong password.
pub(super) fn is_admin(call: &Call<'_>, headers: &HeaderMap) -> Result<bool, Problem> {
    let given = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let Some((admin, (_, token))) = call.shared.config.admin.as_ref().zip(given) else { return Ok(false) };
    call.shared.addresses.allow(call.address, Rationed::Passwords)?;
    let right = admin.token == Digest::of(token.trim().as_bytes());
    if !right {
        call.shared.addresses.charge(call.address, Rationed::Passwords);
        call.shared.metrics.refused("admin_token", call.address);
    }
    Ok(right)
}

pub(super) async fn respond(call: &Call<'_>, request: Request<Incoming>) -> Result<Reply, Problem> {
    if !is_admin(call, request.headers())? {
        return Err(Problem::new(StatusCode::UNAUTHORIZED, "the admin token is missing or wrong"));
    }
    let (shared, address, (head, body)) = (call.shared, call.address, request.into_parts());
    let path = Vec::from_iter(head.uri.path().split('/').skip(2));
    let no_route = || Problem::not_found("the admin API has no such route");
    let (room, rest) = match path[..] {
        ["rooms"] if head.method == Method::GET => return Ok(list(shared)),
        ["rooms", room, ref rest @ ..] => (room_name(decode(room)?)?, rest),
        _ => return Err(no_route()),
    };
    match (&head.method, rest) {
        (&Method::GET, []) => Ok(reply::json(StatusCode::OK, &show(shared, &room).ok_or_else(no_room)?)),
        (&Method::PUT, []) => {
            let body =
                read(call, body, "admin_body_bytes", shared.limits().admin_body_bytes, shared.limits().room.handshake)
                    .await?;
            let order = serde_json::from_slice(&body).map_err(|error| Problem::bad(error.to_string()))?;
            tracing::info!(room = &*room, %address, "an admin books a room");
            finished(book(shared.clone(), room, order)).await
        }
        (&Method::DELETE, []) => {
            tracing::info!(room = &*room, %address, "an admin closes a room");
            finished(close(shared.clone(), room)).await
        }
        (&Method::DELETE, ["seats", seat]) => {
            let seat = seat.parse().map_err(|_| Problem::bad("a seat is a number from 0"))?;
            tracing::info!(room = &*room, seat, %address, "an admin removes a player");
            show(shared, &room).ok_or_else(no_room)?;
            let kicked = shared.rooms.ask(&room, |answer| Input::Kick(Seat(seat), answer)).await;
            kicked.unwrap_or(Err("nobody is in the room".into())).map(|()| reply::empty()).map_err(conflict)
        }
        (&Method::GET, ["results"]) => call.read(move |shared| results(shared, &room)).await,
        (&Method::GET, ["matches", file]) => {
            let id = file.strip_suffix(".phx").and_then(|id| id.parse().ok());
            let id = id.filter(|&id| shared.catalog.find(id).is_some_and(|stored| *stored.facts.room == *room));
            let open =
                move |shared: &Shared| Ok(id.map_or(Ok(None), |id| shared.catalog.store.read(Key::Journal(id)))?);
            let file = call.read(open).await?.ok_or(Problem::not_found("the room has no such match"))?;
            Ok(reply::download(file, BINARY, NO_STORE))
        }
        (&Method::POST, ["packs"]) => {
            let pack = read(call, body, "asset_bytes", MAX_ASSET_BYTES as usize, shared.limits().room.idle).await?;
            check_disk(shared)?;
            let keep = move |shared: &Shared| {
                let digest = Digest::of(&pack);
                shared.catalog.put_anew(Key::Asset(digest), &pack).map(|()| digest)
            };
            Ok(reply::json(StatusCode::CREATED, &json!({ "digest": shared.blocking(keep).await?.to_string() })))
        }
        (_, [] | ["seats" | "matches", _] | ["results" | "packs"]) => {
            Err(Problem::new(StatusCode::METHOD_NOT_ALLOWED, "that route does not take this method"))
        }
        _ => Err(no_route()),
    }
}

/// Sees a change through, even if its asker hangs up.
async fn finished(change: impl Future<Output = Result<Reply, Problem>> + Send + 'static) -> Result<Reply, Problem> {
    tokio::spawn(change).await.map_err(io::Error::from)?
}

fn no_room() -> Problem {
    Problem::not_found("there is no such room")
}

fn conflict(reason: impl Into<String>) -> Problem {
    Problem::new(StatusCode::CONFLICT, reason)
}

fn check_disk(shared: &Shared) -> Result<(), Problem> {
    if shared.disk.is_full() { Err(Problem::new(StatusCode::INSUFFICIENT_STORAGE, disk::FULL)) } else { Ok(()) }
}

async fn read(
    call: &Call<'_>,
    body: Incoming,
    limit: &'static str,
    most: usize,
    wait: Duration,
) -> Result<Bytes, Problem> {
    let refuse = |limit, status, text: String| {
        call.shared.metrics.refused(limit, call.address);
        Problem(status, text)
    };
    let too_large = || refuse(limit, StatusCode::PAYLOAD_TOO_LARGE, format!("the body has at most {most} bytes"));
    if body.size_hint().lower() > most as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(wait, Limited::new(body, most).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(_)) => Err(Problem::bad("the body is cut short or malformed")),
        Err(_) => {
            Err(refuse("handshake", StatusCode::REQUEST_TIMEOUT, format!("the body must arrive within {wait:?}")))
        }
    }
}

fn with_state(mut row: Value, id: MatchId, state: &str) -> Value {
    (row["id"], row["state"]) = (id.to_string().into(), state.into());
    row
}

fn live(name: &str, info: &RoomInfo) -> Value {
    let player = |player: &PlayerInfo| {
        let PlayerInfo { seat, name, account, connected, .. } = player;
        json!({ "seat": seat.0, "name": name, "account": account, "connected": connected })
    };
    let mut row = with_state(listing::live(name, info), info.id, if info.started { "playing" } else { "lobby" });
    (row["turn"], row["observers"]) = (info.turn.into(), info.observers.into());
    row["players"] = info.players.iter().map(player).collect();
    row
}

fn booked(shared: &Shared, name: &str, info: &RoomInfo) -> Value {
    with_state(listing::booked(shared, name, info), info.id, "booked")
}

fn list(shared: &Shared) -> Reply {
    let waiting = shared.catalog.waiting().into_iter();
    let waiting = waiting.map(|(name, booking)| (Arc::from(&*name), booked(shared, &name, &booking.info())));
    let mut rooms = std::collections::BTreeMap::from_iter(waiting);
    rooms.extend(shared.rooms.list().into_iter().map(|(name, room)| (name.clone(), live(&name, &room.info))));
    reply::json(StatusCode::OK, &rooms.into_values().collect())
}

fn show(shared: &Shared, name: &str) -> Option<Value> {
    let catalog = &shared.catalog;
    let waiting = || catalog.booking(name).filter(|booking| catalog.find(booking.id()).is_none());
    let stored = || {
        let stored = catalog.newest(name)?;
        let state = if stored.closed { "closed" } else { "stored" };
        Some(with_state(listing::stored(shared, &stored.facts), stored.facts.id, state))
    };
    (shared.rooms.find(name).map(|room| live(name, &room.info)))
        .or_else(|| waiting().map(|booking| booked(shared, name, &booking.info())))
        .or_else(stored)
}

async fn book(shared: Arc<Shared>, room: String, order: Order) -> Result<Reply, Problem> {
    let (_one_at_a_time, catalog) = (shared.booking.lock().await, &shared.catalog);
    let in_use = || conflict("the room is in use; close it first");
    let booked_before = catalog.booking(&room).is_some_and(|booking| catalog.find(booking.id()).is_none());
    if booked_before || shared.rooms.find(&room).is_some() || catalog.newest(&room).is_some_and(|last| !last.is_over())
    {
        return Err(in_use());
    } else if catalog.waiting().len() >= shared.limits().rooms {
        shared.metrics.refused_room("rooms");
        let reason =
            format!("the relay has {} bookings that have not begun, which is its limit", shared.limits().rooms);
        return Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, reason));
    }
    check_disk(&shared)?;
    let (name, admin) = (room.clone(), shared.config.admin.clone().ok_or_else(no_room)?);
    let booking = shared.blocking(move |shared| Ok(order.book(shared, &admin, &name))).await??;
    // Somebody may have opened the room meanwhile.
    if shared.rooms.find(&room).is_some_and(|live| live.info.id != booking.id()) {
        shared.blocking(move |shared| shared.catalog.unbook(&room)).await?;
        return Err(in_use());
    }
    Ok(reply::json(StatusCode::CREATED, &booked(&shared, &room, &booking.info())))
}

async fn close(shared: Arc<Shared>, room: String) -> Result<Reply, Problem> {
    let (_one_at_a_time, catalog) = (shared.booking.lock().await, &shared.catalog);
    let id = (shared.rooms.find(&room).map(|live| live.info.id))
        .or_else(|| catalog.booking(&room).map(|booking| booking.id()))
        .or_else(|| catalog.newest(&room).map(|stored| stored.facts.id))
        .ok_or_else(no_room)?;
    let name = room.clone();
    // The booking is gone before its clients are, so that none of them makes its lobby again.
    shared.blocking(move |shared| shared.catalog.unbook(&name)).await?;
    shared.rooms.ask(&room, |answer| Input::Close(id, answer)).await;
    if catalog.find(id).is_some() {
        catalog.change(id, |stored| stored.closed = true);
        // A client may have resumed it since it was found to be empty.
        shared.rooms.ask(&room, |answer| Input::Close(id, answer)).await;
        shared.blocking(move |shared| shared.catalog.put(Key::Closed(id), &[])).await?;
    }
    Ok(reply::empty())
}

fn results(shared: &Shared, room: &str) -> Result<Reply, Problem> {
    let mut results = Vec::new();
    for stored in shared.catalog.of_room(room).iter().filter(|stored| stored.ended).take(LISTED) {
        let result = shared.catalog.get(Key::Result(stored.facts.id))?;
        results.extend(result.and_then(|result| serde_json::from_slice::<Value>(&result).ok()));
    }
    Ok(reply::json(StatusCode::OK, &results.into()))
}
