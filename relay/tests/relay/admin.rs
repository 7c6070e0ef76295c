//! The admin API.

use std::io::Write;

use phalanx_netcode::{DenialKind, Digest, Opening, limits::MAX_ASSET_BYTES};
use phalanx_relay::Admin;
use serde_json::json;

use crate::{
    access::{holding, ticket, with_tickets},
    clients::Player,
    server::{ADMIN_TOKEN, Response, Server, column, eventually, with_admin},
};

const PAIR: &str = r#"{ "game": "minimal", "seats": 2, "settings": { "rate": 500 } }"#;

#[test]
fn it_is_off_by_default_and_needs_its_token() {
    let off = Server::start(|_| {});
    assert_eq!(["GET", "PUT a", "DELETE a"].map(|request| off.admin(request, "").status), [404; 3]);
    assert!(Admin::new("fifteen-letters", |_, _, _| Err(phalanx_core::Fault::Unsupported)).is_err());

    let server = Server::start(|config| {
        with_admin(config);
        config.limits.password_attempts = 3;
    });
    let routes = [
        "GET ",
        "PUT /a",
        "GET /a",
        "DELETE /a",
        "DELETE /a/seats/0",
        "GET /a/results",
        "POST /a/packs",
        "GET /a/matches/0.phx",
    ];
    for route in routes {
        Response::read(server.send(&route.replace(' ', " /admin/rooms"), &[], b"")).is(401, "token");
    }
    assert_eq!(server.admin("GET", "").json(), json!([]));
    for token in [&ADMIN_TOKEN[1..], &format!("{ADMIN_TOKEN}x"), &ADMIN_TOKEN.to_uppercase()] {
        assert_eq!(server.admin("GET", "").status, 200);
        server.get_with("/admin/rooms", &[&format!("Authorization: Bearer {token}")]).is(401, "token");
    }
    server.admin("GET", "").is(429, "too many");
}

#[test]
fn a_bad_booking_is_refused_with_the_reason() {
    let server = Server::start(|config| {
        with_admin(config);
        (config.limits.admin_body_bytes, config.limits.rooms, config.limits.room.seats) = (200, 2, 4);
    });
    for (extra, reason) in [
        (json!({ "colour": 1 }), "unknown field `colour`"),
        (json!({ "settings": { "turn_based": true } }), "unknown field `turn_based`"),
        (json!({ "game": "chess" }), "no game"),
        (json!({ "seats": 0 }), "1 to 4 seats"),
        (json!({ "seats": 5 }), "1 to 4 seats"),
        (json!({ "ai": [2] }), "no seat 2"),
        (json!({ "rules": { "fog": 1 } }), "no rule fog"),
        (json!({ "packs": [{ "name": "p", "digest": "../lock" }] }), "upload it first"),
        (json!({ "password": "" }), "a password has"),
        (json!({ "tickets": true }), "takes no tickets"),
        (json!({ "settings": { "rate": -1 } }), "the rate must"),
        (json!({ "settings": { "pause": "never" } }), "pause: expected"),
        (json!({ "settings": { "thinOnly": true } }), "needs a referee"),
    ] {
        let mut body = json!({ "game": "minimal", "seats": 2 });
        body.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        server.admin("PUT a", &body.to_string()).is(400, reason);
    }
    server.admin("PUT a", "{").is(400, "EOF");
    server.admin("PUT %0A", PAIR).is(400, "control characters");
    server.admin("POST a", "").is(405, "method");
    server.admin("GET a/x", "").is(404, "no such route");
    ["GET a", "DELETE a", "DELETE a/seats/0"]
        .iter()
        .for_each(|request| server.admin(request, "").is(404, "no such room"));

    server.admin("PUT a", &format!("{PAIR:201}")).is(413, "at most 200 bytes");
    let chunked = format!(
        "PUT /admin/rooms/a HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {ADMIN_TOKEN}\r\n\
        Connection: close\r\nTransfer-Encoding: chunked\r\n\r\nc9\r\n{PAIR:201}\r\n0\r\n\r\n"
    );
    let mut stream = server.connect();
    stream.write_all(chunked.as_bytes()).unwrap();
    Response::read(stream).is(413, "at most 200 bytes");
    server.admin("PUT a", &format!("{PAIR:200}")).is(201, "booked");
    server.admin("PUT a", PAIR).is(409, "in use");
    server.admin("PUT b%2Fc", &format!("{PAIR:199}")).is(201, r#""name":"b/c""#);
    server.admin("PUT c", PAIR).is(429, "2 bookings");
    server.admin("DELETE a", "").is(204, "");
    server.admin("PUT c", PAIR).is(201, "booked");
    assert_eq!(column(&server.admin("GET", "").json(), "name"), json!(["b/c", "c"]));
}

#[test]
fn a_booking_outlives_a_restart_and_decides_the_match() {
    let mut server = Server::start(with_admin);
    let body = json!({ "game": "minimal", "seats": 3, "ai": [1, 2], "seed": 99, "password": "sesame",
        "settings": { "rate": 500 } });
    let id = server.admin("PUT a", &body.to_string()).json()["id"].clone();
    server.restart();
    assert_eq!(column(&server.admin("GET", "").json(), "state"), json!(["booked"]));
    server.get("/rooms/a").is(401, "private");
    assert_eq!(server.get_with("/rooms/a", &["Phalanx-Password: sesame"]).json()["seats"], 3);
    let stored = std::fs::read(server.path(&format!("bookings/{}", id.as_str().unwrap()))).unwrap();
    assert!(!stored.windows(6).any(|window| window == b"sesame"));

    server.joining(server.client("a", 8), &[]).is_denied(DenialKind::PasswordNeeded, "password");
    let mut config = server.client("a", 8);
    (config.wish.password, config.name) = (Some("sesame".into()), "Ann".into());
    let player = Player::start(config);
    assert_eq!(id, player.plays_on().id.unwrap().to_string());
    let room = server.admin("GET a", "").json();
    assert_eq!((&room["state"], &room["seats"]), (&json!("playing"), &json!(3)));
    assert_eq!(room["players"], json!([{ "seat": 0, "name": "Ann", "account": null, "connected": true }]));
    server.restart();
    player.plays_on();

    let file = format!("matches/{}.phx", id.as_str().unwrap());
    let journal = server.admin(&format!("GET a/{file}"), "").body;
    assert_eq!(phalanx_netcode::file::Reader::open(&journal).unwrap().header().setup.seed, 99);
    server.admin(&format!("GET b/{file}"), "").is(404, "no such match");
    drop(player);
    eventually("it is stored", || server.admin("GET a", "").json()["state"] == "stored");
    server.admin("PUT a", PAIR).is(409, "in use");
}

#[test]
fn a_booking_names_the_packs_that_were_uploaded() {
    let server = Server::start(with_admin);
    let digest = server.admin("POST a/packs", "a pack").json()["digest"].clone();
    assert_eq!(digest, Digest::of(b"a pack").to_string());
    let packs = json!([{ "name": "map", "digest": digest }]);
    server.admin("PUT a", &json!({ "game": "minimal", "seats": 2, "packs": packs }).to_string()).is(201, "");
    assert_eq!(server.get("/rooms/a").json()["packs"], packs);
    server.get(&format!("/packs/{}", digest.as_str().unwrap())).is(200, "a pack");
    server.joining(server.client("a", 2), &[]).is_denied(DenialKind::OtherGame, "packs differ");
}

#[test]
fn a_kicked_account_stays_out() {
    let server = Server::start(|config| {
        with_admin(config);
        with_tickets(config);
    });
    server.admin("PUT a", &PAIR.replace("\"seats\"", "\"tickets\": true, \"seats\"")).is(201, "");
    server.admin("DELETE a/seats/1", "").is(409, "nobody");
    server.joining(server.client("a", 2), &[]).is_denied(DenialKind::Ticket, "ticket");
    let client = |sub: &str, seat: u16| holding(server.client("a", 2), ticket(&json!({ "sub": sub, "seat": seat })));
    let (ann, bo) = (Player::start(client("ann", 0)), Player::start(client("bo", 1)));
    bo.plays_on();
    assert_eq!(column(&server.admin("GET a", "").json()["players"], "account"), json!(["ann", "bo"]));
    server.admin("DELETE a/seats/x", "").is(400, "a seat is");
    server.admin("DELETE a/seats/7", "").is(409, "7");
    server.admin("DELETE a/seats/1", "").is(204, "");
    bo.is_denied(DenialKind::Removed, "");
    server.joining(client("bo", 1), &[]).is_denied(DenialKind::Removed, "");
    server.get_with("/rooms/a", &[&format!("Phalanx-Token: {}", bo.token.reveal())]).is(401, "private");
    ann.plays_on();
}

#[test]
fn a_closed_match_never_resumes_and_frees_its_name() {
    let mut server = Server::start(with_admin);
    let lobby = &mut server.joining(server.client("lobby", 2), &[]).admitted();
    server.admin("DELETE lobby", "").is(204, "");
    lobby.is_denied(DenialKind::Closed, "closed");

    let config = server.client("live", 1);
    let live = Player::start(config.clone());
    let id = live.plays_on().id.unwrap();
    server.admin("PUT live", PAIR).is(409, "in use");
    server.admin("DELETE live", "").is(204, "");
    live.is_denied(DenialKind::Closed, "closed");
    server.assert_journal(&live.seen());

    // This player has a copy of its match, and looks for the relay at its old port while that is closed elsewhere.
    let (away, address) = (server.playing("stored"), server.address);
    server.stop();
    server.address.set_port(0);
    server.resume();
    assert_eq!(server.admin("GET stored", "").json()["state"], "stored");
    server.admin("DELETE stored", "").is(204, "");
    server.stop();
    server.address = address;
    server.resume();
    away.is_denied(DenialKind::Closed, "closed");

    assert_eq!(server.admin("GET live", "").json()["state"], "closed");
    server.get("/rooms/live").is(404, "no such room");
    server.get(&format!("/matches/{id}.phx")).is(200, "PHXMATCH");
    let mut back = config.clone();
    back.opening = Opening::None;
    server.joining(back, &[]).is_denied(DenialKind::NoRoom, "no room");
    assert_ne!(Player::start(config).plays_on().id, Some(id));
    server.admin("PUT stored", PAIR).is(201, "booked");
}

#[test]
fn a_body_must_be_small_enough_and_arrive_in_time() {
    let server = Server::start(|config| {
        with_admin(config);
        config.limits.room.idle = std::time::Duration::from_secs(1);
    });
    let announce = |bytes: u64| {
        let head = format!("Authorization: Bearer {ADMIN_TOKEN}\r\nConnection: close\r\nContent-Length: {bytes}");
        let mut stream = server.connect();
        stream
            .write_all(format!("POST /admin/rooms/a/packs HTTP/1.1\r\nHost: a\r\n{head}\r\n\r\n").as_bytes())
            .unwrap();
        Response::read(stream)
    };
    announce(MAX_ASSET_BYTES).is(408, "must arrive within");
    announce(MAX_ASSET_BYTES + 1).is(413, "at most");
}
