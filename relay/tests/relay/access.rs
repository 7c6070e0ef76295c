//! Origins, private rooms and tickets.

use std::fs;

use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp};
use phalanx_core::Seat;
use phalanx_netcode::{
    ClientConfig, DenialKind, Token,
    file::{Reader, Writer},
};
use phalanx_relay::{Config, Tickets};
use rcgen::KeyPair;
use serde_json::{Value, json};

use crate::{
    clients::{Player, settings},
    server::{Response, Server, column},
};

const SECRET: &[u8] = b"thirty-two bytes to sign tickets";

pub fn with_tickets(config: &mut Config) {
    config.tickets = Some(Tickets::with_secret(SECRET).unwrap());
}

/// A ticket for Ann and the room `a`, with these claims changed. Null takes one out.
fn signed(algorithm: Algorithm, key: &EncodingKey, changes: &Value) -> String {
    let mut claims = json!({ "sub": "ann", "room": "a", "exp": get_current_timestamp() + 600 });
    let fields = claims.as_object_mut().unwrap();
    fields.extend(changes.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    jsonwebtoken::encode(&Header::new(algorithm), &claims, key).unwrap()
}

pub fn ticket(changes: &Value) -> String {
    signed(Algorithm::HS256, &EncodingKey::from_secret(SECRET).unwrap(), changes)
}

pub fn holding(mut config: ClientConfig, ticket: String) -> ClientConfig {
    config.wish.ticket = Some(ticket);
    config
}

#[test]
fn only_the_relays_own_pages_and_the_listed_ones_are_served() {
    let server = Server::start(|config| config.origins = vec!["https://Play.example:443".into()]);
    let own = format!("http://{}", server.address);
    for (origin, cors) in [(&*own, None), ("https://play.example", Some("https://play.example"))] {
        let header = format!("Origin: {origin}");
        server.joining(server.client("a", 8), &[&header]).admitted();
        for (path, status) in [("/games.json", 200), ("/matches.json", 200), ("/rooms/none", 404)] {
            let response = server.get_with(path, &[&header]);
            assert_eq!((response.status, response.header("access-control-allow-origin")), (status, cors));
            assert!(response.head.contains("vary: origin"));
        }
    }
    let asked = Response::read(server.send("OPTIONS /rooms/a", &["Origin: https://play.example"], b""));
    assert_eq!(asked.header("access-control-allow-origin"), Some("https://play.example"));
    assert!(asked.header("access-control-allow-headers").unwrap().contains("phalanx-password"));

    let foreign =
        ["http://play.example", "https://play.example:8443", "https://play.example.test", "http://127.0.0.1", "null"];
    for header in foreign.map(|origin| format!("Origin: {origin}")) {
        server.joining(server.client("a", 8), &[&header]).is_denied(DenialKind::Other, "origin");
        let response = server.get_with("/rooms.json", &[&header]);
        assert_eq!((response.status, response.header("access-control-allow-origin")), (403, None), "{header}");
    }
    assert_eq!(server.refusals("origin"), 10);

    let open = Server::start(|config| config.origins = vec!["*".into()]);
    assert_eq!(open.get_with("/", &["Origin: http://any.example"]).status, 200);
    for origin in ["play.example", "https://play.example/", "https://*.example", ""] {
        let mut config = Config::default();
        config.origins.push(origin.into());
        assert!(config.check().is_err(), "{origin}");
    }
}

#[test]
fn a_private_room_shows_nothing_without_its_secret() {
    let mut server = Server::start(|config| {
        with_tickets(config);
        config.limits.password_attempts = 1000;
    });
    let mut config = server.client("a", 2);
    config.wish.password = Some("sésame".into());
    let mut late = server.client("a", 2);
    late.wish.password = config.wish.password.clone();
    let token = |token: Token| format!("Phalanx-Token: {}", token.reveal());
    let shown = |changes| format!("Phalanx-Ticket: {}", ticket(&changes));
    let mut right = vec!["Phalanx-Password: s%C3%A9same".into(), token(config.token), shown(json!({}))];
    let wrong = [
        "Accept: */*".into(),
        "Phalanx-Password: sesame".into(),
        token(Token([1; 32])),
        "Phalanx-Token: x".into(),
        format!("Phalanx-Token: {}", config.token.digest()),
        shown(json!({ "room": "b" })),
        shown(json!({ "exp": 1 })),
    ];
    let check = |server: &Server, right: &[String], list: &str, file: Option<&str>| {
        for (header, allowed) in right.iter().map(|line| (line, true)).chain(wrong.iter().map(|line| (line, false))) {
            let get = |path: &str| server.get_with(path, &[header]);
            if allowed {
                get("/rooms/a").is(200, r#""locked":true"#)
            } else {
                get("/rooms/a").is(401, "private")
            }
            assert_eq!(
                get(&format!("{list}?room=a")).json().as_array().unwrap().len(),
                usize::from(allowed),
                "{header}"
            );
            assert!(header.contains("Ticket") && allowed || get(list).json() == json!([]), "{header}");
            assert!(file.is_none_or(|file| get(file).status == if allowed { 200 } else { 404 }), "{header}");
        }
    };
    let lobby = server.joining(config.clone(), &[]).admitted();
    check(&server, &right, "/rooms.json", None);
    drop(lobby);
    server.await_metric("rooms", 0);

    settings(&mut config).drop_in = true;
    let first = Player::start(config);
    let file = format!("/matches/{}.phx", first.plays_on().id.unwrap());
    let second = Player::start(late);
    second.plays_on();
    right.push(token(second.token));
    check(&server, &right, "/rooms.json", Some(&file));
    drop((first, second));
    server.restart();
    check(&server, &right, "/matches.json", Some(&file));
}

#[test]
fn a_rooms_name_is_no_path() {
    let server = Server::start(|_| {});
    let id = server.played(server.client("../../up", 1));
    assert_eq!(column(&server.get("/matches.json").json(), "room"), json!(["../../up"]));
    assert_eq!(server.get("/rooms/..%2F..%2Fup").json()["name"], "../../up");
    let folders = fs::read_dir(server.path("")).unwrap().map(|entry| entry.unwrap().path());
    let files = folders.flat_map(fs::read_dir).flatten().map(|file| file.unwrap().file_name());
    assert!(
        files
            .map(|name| name.into_string().unwrap())
            .all(|name| name.ends_with(".wasm") || name == format!("{id}.phx"))
    );
    for path in ["/../lock", "/matches/../lock", "/packs/..%2Flock", &format!("/secrets/{id}")] {
        assert_eq!(server.get(path).status, 404, "{path}");
    }
}

#[test]
fn a_ticket_must_be_signed_in_time_and_for_this_room() {
    let server = Server::start(|config| {
        let mut tickets = Tickets::with_secret(SECRET).unwrap();
        (tickets.required, tickets.audience, tickets.issuer) = (true, Some("relay".into()), Some("studio".into()));
        config.tickets = Some(tickets);
    });
    assert_eq!(server.get("/relay.json").json(), json!({ "referee": false, "tickets": "required" }));
    let (now, claims) = (get_current_timestamp(), json!({ "aud": "relay", "iss": "studio" }));
    let with = |claim: &str, value| {
        let mut claims = claims.clone();
        claims[claim] = value;
        ticket(&claims)
    };
    let good = ticket(&claims);
    let unsigned = format!("eyJhbGciOiJub25lIn0.{}.", good.split('.').nth(1).unwrap());
    for (ticket, reason) in [
        (with("exp", json!(now - 60)), "expired"),
        (with("exp", Value::Null), "lacks the claim exp"),
        (with("nbf", json!(now + 600)), "not valid yet"),
        (with("room", json!("b")), "another room"),
        (with("room", Value::Null), "lacks the claim"),
        (with("sub", Value::Null), "lacks the claim"),
        (with("sub", json!("")), "account"),
        (with("name", json!("a\nb")), "name"),
        (with("seat", json!(-1)), "malformed"),
        (with("aud", json!("shop")), "audience"),
        (with("aud", Value::Null), "lacks the claim aud"),
        (with("iss", json!("rival")), "issuer"),
        (with("iss", Value::Null), "lacks the claim iss"),
        (signed(Algorithm::HS256, &EncodingKey::from_secret(&[1; 32]).unwrap(), &claims), "not signed with"),
        (signed(Algorithm::HS512, &EncodingKey::from_secret(SECRET).unwrap(), &claims), "not signed with"),
        (unsigned, "malformed"),
    ] {
        server.joining(holding(server.client("a", 2), ticket), &[]).is_denied(DenialKind::Ticket, reason);
    }
    server.joining(server.client("a", 2), &[]).is_denied(DenialKind::Ticket, "without a ticket");

    let ann = Player::start(holding(server.client("a", 2), with("seat", json!(1))));
    let bo = Player::start(holding(
        server.client("a", 2),
        ticket(&json!({ "aud": "relay", "iss": "studio", "sub": "bo", "seat": 0, "name": "Bo" })),
    ));
    assert_eq!([ann.plays_on().seat, bo.plays_on().seat], [Some(Seat(1)), Some(Seat(0))]);
    assert_eq!((server.get("/rooms.json").json(), server.get("/rooms/a").status), (json!([]), 401));
    let listed = server.get_with("/matches.json", &[&format!("Phalanx-Ticket: {good}")]).json();
    assert_eq!(listed[0]["players"], json!(["Bo", "player"]));
}

#[test]
fn tickets_may_be_optional_or_off() {
    let (optional, off) = (Server::start(with_tickets), Server::start(|_| {}));
    assert_eq!(
        [&optional, &off].map(|server| server.get("/relay.json").json()["tickets"].clone()),
        ["optional", "off"]
    );
    let _open = optional.joining(optional.client("b", 2), &[]).admitted();
    let _private = optional.joining(holding(optional.client("a", 2), ticket(&json!({}))), &[]).admitted();
    optional.joining(optional.client("a", 2), &[]).is_denied(DenialKind::Ticket, "ticket");
    assert_eq!(column(&optional.get("/rooms.json").json(), "name"), json!(["b"]));
    off.joining(holding(off.client("a", 2), ticket(&json!({}))), &[]).is_denied(DenialKind::Ticket, "takes no tickets");
}

#[test]
fn a_public_key_decides_the_algorithm() {
    type Read = fn(&[u8]) -> jsonwebtoken::errors::Result<EncodingKey>;
    for (kind, algorithm, read) in [
        (&rcgen::PKCS_ED25519, Algorithm::EdDSA, EncodingKey::from_ed_pem as Read),
        (&rcgen::PKCS_ECDSA_P256_SHA256, Algorithm::ES256, EncodingKey::from_ec_pem),
        (&rcgen::PKCS_RSA_SHA256, Algorithm::RS256, EncodingKey::from_rsa_pem),
    ] {
        let pair = KeyPair::generate_for(kind).unwrap();
        let (public, private) = (pair.public_key_pem().into_bytes(), pair.serialize_pem().into_bytes());
        let server = Server::start(|config| config.tickets = Some(Tickets::with_public_key(&public).unwrap()));
        let join =
            |algorithm, key| server.joining(holding(server.client("a", 2), signed(algorithm, &key, &json!({}))), &[]);
        join(algorithm, read(&private).unwrap()).admitted();
        join(Algorithm::HS256, EncodingKey::from_secret(&public).unwrap())
            .is_denied(DenialKind::Ticket, "not signed with");
        assert!(Tickets::with_public_key(&private).is_err() && Tickets::with_secret(&public).is_err());
    }
    let p384 = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap().public_key_pem();
    assert!(Tickets::with_public_key(p384.as_bytes()).is_err() && Tickets::with_secret(&SECRET[1..]).is_err());
}

#[test]
fn a_client_that_restores_a_match_cannot_overwrite_another_of_the_same_id() {
    let mut server = Server::start(|_| {});
    let mut config = server.client("a", 1);
    config.wish.password = Some("mine".into());
    let player = Player::start(config);
    let id = player.plays_on().id.unwrap();
    server.stop();
    // The id now belongs to a match in another room.
    let files = [format!("matches/{id}.phx"), format!("secrets/{id}")].map(|path| server.path(&path));
    let (mut header, mut journal) = (Reader::open(&fs::read(&files[0]).unwrap()).unwrap().header().clone(), Vec::new());
    header.room = "b".into();
    Writer::begin(&header, &mut journal).unwrap();
    let theirs = [journal, b"their secrets".into()];
    files.iter().zip(&theirs).for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
    server.resume();
    player.is_denied(DenialKind::Other, "already exists");
    assert_eq!(files.map(|path| fs::read(path).unwrap()), theirs);
}
