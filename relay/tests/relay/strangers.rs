//! What one client could otherwise take from all the others.

use std::{fs, time::Duration};

use phalanx_core::{Portable, Print};
use phalanx_netcode::{
    ClientConfig, DenialKind, Epoch, MatchId, Opening, Position, Settings,
    file::{Ending, Reader},
    limits::{MAX_LOG_BYTES, PIECE_BYTES},
    wire::{Cargo, Down, Origin, SavedSeats, Up},
};
use serde_json::json;

use crate::{
    access::{holding, ticket, with_tickets},
    clients::{Bare, Player, greeting},
    server::{Server, column, eventually, with_admin, with_proxy},
};

/// A client that says it has a match, as a save or as a copy, with whatever id.
fn bringing(server: &Server, config: ClientConfig, origin: Origin) -> Bare {
    let (mut bare, [hello, join]) = (server.socket(&config.room, &[]), greeting(config).try_into().unwrap());
    let Ok(Up::Join(mut join)) = Up::from_bytes(&join) else { panic!("no join") };
    let position = Position { id: MatchId([9; 8]), entries: 1, chain: Print::of(b""), epoch: Epoch::default() };
    (join.origin, join.position) = (origin, Some(position));
    bare.send(hello);
    bare.send(Up::Join(join).to_bytes());
    bare
}

/// The two links of a client that has begun to upload a save of `len` bytes.
fn uploading(server: &Server, room: &str, len: usize) -> (Bare, Bare) {
    let config = server.client(room, 1);
    let owner = bringing(server, config.clone(), Origin::Save(SavedSeats::default())).admitted();
    let mut bulk = server.socket(room, &[]);
    bulk.send(greeting(config.clone()).remove(0));
    bulk.send(Up::Supply(config.token, Cargo::Save, len as u64).to_bytes());
    (owner, bulk)
}

#[test]
fn a_few_bytes_cannot_make_a_room_unpack_gigabytes() {
    let server = Server::start(|_| {});
    for (len, reason) in [(MAX_LOG_BYTES, "does not unpack"), (MAX_LOG_BYTES + PIECE_BYTES, "more than any could")] {
        let (mut owner, mut bulk) = uploading(&server, &format!("of-{len}"), len);
        (0..len / PIECE_BYTES).for_each(|_| bulk.send(Up::Piece(vec![0xff]).to_bytes()));
        owner.is_denied(DenialKind::Other, reason);
    }
    uploading(&server, "huge", (256 << 20) + 1).0.is_denied(DenialKind::Limit, "this relay takes");
}

#[test]
fn uploads_share_one_budget() {
    let server = Server::start(|config| {
        let limits = &mut config.limits;
        (limits.upload_bytes, limits.room.snapshot_bytes, limits.room.asset_bytes) = (200_000, 200_000, 0);
    });
    let send = |room, pieces| {
        let (owner, mut bulk) = uploading(&server, room, 200_000);
        (0..pieces).for_each(|_| bulk.send(Up::Piece(vec![0xff; 60_000]).to_bytes()));
        (owner, bulk)
    };
    let first = send("a", 3);
    eventually("they have arrived", || server.metric("received_bytes_total") > 180_000);
    send("b", 1).1.must_retry("no room for more uploads");
    drop(first);
    server.await_metric("rooms", 0);
    let (mut owner, mut bulk) = send("c", 3);
    bulk.send(Up::Piece(vec![0xff]).to_bytes());
    owner.is_denied(DenialKind::Other, "does not unpack");
    assert_eq!(server.refusals("upload_bytes"), 1);
}

#[test]
fn a_match_whose_journal_is_too_long_is_closed_alone() {
    let server = Server::start(|config| config.limits.journal_bytes = 4096);
    let (_other, config) = (server.joining(server.client("b", 2), &[]).admitted(), server.client("a", 1));
    let player = Player::start(config.clone());
    player.is_denied(DenialKind::Limit, "at most 4096 bytes");
    let seen = player.seen();
    server.assert_journal(&seen);
    let len = fs::metadata(server.path(&format!("matches/{}.phx", seen.id.unwrap()))).unwrap().len();
    assert!((3900..=4096).contains(&len), "{len}");
    assert_eq!(["/rooms/a", "/rooms/b"].map(|path| server.get(path).status), [404, 200]);
    assert_eq!(server.refusals("journal_bytes"), 1);
}

#[test]
fn the_rooms_of_an_address_pause_when_they_have_stored_too_much() {
    let server = Server::start(|config| {
        with_admin(config);
        with_proxy(config);
        config.limits.stored_bytes_per_address = 4096;
    });
    let player = Player::start(server.client("a", 1));
    let seen = player.until("it is held", |seen| seen.held.is_some());
    assert!(seen.held.unwrap().contains("stored too much") && server.metric("journal_bytes_total") >= 4096);
    server.joining(server.client("b", 2), &[]).is_denied(DenialKind::Limit, "stored too much");
    server.joining(server.client("c", 2), &["X-Forwarded-For: 192.0.2.1"]).admitted();
    server.get("/healthz").is(200, "ok");
    server.admin("PUT d", r#"{ "game": "minimal", "seats": 1, "settings": { "rate": 500 } }"#).is(201, "");
    Player::start(server.client("d", 1)).until("a booked room plays on", |seen| seen.turn > 300);
}

fn loading(server: &Server, room: &str, from: MatchId) -> ClientConfig {
    let (mut config, file) = (server.client(room, 1), fs::read(server.path(&format!("matches/{from}.phx"))).unwrap());
    let save = Ending::read(Reader::open(&file).unwrap()).unwrap();
    config.opening =
        Opening::Save(Box::new(save), Settings::default().with_rate(500.0).unwrap(), SavedSeats::default());
    config
}

#[test]
fn a_save_cannot_take_the_id_of_another_rooms_lobby() {
    let server = Server::start(|_| {});
    let (mut thief, mut host) =
        (loading(&server, "b", server.played(server.client("old", 1))), server.joining(server.client("a", 2), &[]));
    let Some(Down::Lobby(lobby)) = host.verdict() else { panic!("no lobby") };
    thief.session = u64::from_le_bytes(lobby.id.0);
    Player::start(thief).is_denied(DenialKind::Other, "already exists");
    let second = Player::start(server.client("a", 2));
    assert_eq!(second.until("it has begun", |seen| seen.id.is_some()).id, Some(lobby.id));
}

#[test]
fn an_empty_private_room_is_kept_for_its_players() {
    let mut server = Server::start(|_| {});
    let mut own = server.client("a", 1);
    own.wish.password = Some("sesame".into());
    server.played(own.clone());
    let save = || Origin::Save(SavedSeats::default());
    bringing(&server, server.client("a", 1), save()).is_denied(DenialKind::Other, "is kept for the players");
    bringing(&server, server.client("a", 1), Origin::Existing).must_retry("is kept for the players");
    bringing(&server, own, save()).admitted();
    server.config.limits.keep_at_least = Duration::ZERO;
    server.restart();
    bringing(&server, server.client("a", 1), save()).admitted();
}

#[test]
fn a_ticket_opens_only_the_current_match_and_its_accounts_own() {
    let server = Server::start(|config| {
        with_admin(config);
        with_tickets(config);
    });
    let of = |account: &str| ticket(&json!({ "sub": account }));
    let header = |account| format!("Phalanx-Ticket: {}", of(account));
    let listed = |account| column(&server.get_with("/matches.json?room=a", &[&header(account)]).json(), "id");
    let earlier = server.played(holding(server.client("a", 1), of("ann"))).to_string();
    server.admin("DELETE a", "").is(204, "");
    let players = ["bo", "cy"].map(|account| Player::start(holding(server.client("a", 2), of(account))));
    let (seen, _) = (players[1].plays_on(), players[0].plays_on());
    let current = seen.id.unwrap().to_string();
    assert_eq!([listed("ann"), listed("cy")], [json!([current, earlier]), json!([current])]);
    server.get_with(&format!("/matches/{earlier}.phx"), &[&header("cy")]).is(404, "no such file");
    server.admin(&format!("DELETE a/seats/{}", seen.seat.unwrap().0), "").is(204, "");
    assert_eq!(listed("cy"), json!([]));
    assert_eq!(["bo", "cy"].map(|account| server.get_with("/rooms/a", &[&header(account)]).status), [200, 401]);
}

#[test]
fn a_long_list_of_rooms_is_rationed() {
    let server = Server::start(|config| (config.limits.rooms_per_address, config.limits.store_requests) = (200, 1));
    let mut held =
        Vec::from_iter((0..100).map(|room| server.joining(server.client(&room.to_string(), 2), &[]).admitted()));
    assert_eq!([(); 2].map(|()| server.get("/rooms.json").status), [200, 200]);
    held.push(server.joining(server.client("more", 2), &[]).admitted());
    assert_eq!([(); 2].map(|()| server.get("/rooms.json").status), [200, 429]);
}
