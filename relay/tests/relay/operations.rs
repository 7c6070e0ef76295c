//! Stopping, TLS, metrics, and changing the games.

use std::{
    io::{Read, Write},
    net::TcpStream,
    sync::Arc,
    time::Duration,
};

use phalanx_netcode::{DenialKind, Digest};
use phalanx_relay::Offer;
use phalanx_relay::Tls;
use rustls::{ClientConnection, RootCertStore, StreamOwned, crypto::aws_lc_rs};
use serde_json::json;

use crate::{
    clients::{Bare, Player, filler, settings},
    server::{ADMIN_TOKEN, MODULE, Response, Server, column, eventually, with_admin, with_proxy},
    sockets::{assert_nothing_is_lost_to_a_late_reader, with_long_queues},
};

#[test]
fn after_a_clean_stop_the_rooms_resume() {
    let mut server = Server::start(|_| {});
    let players = [(); 2].map(|()| Player::start(server.client("a", 2)));
    let (mut lobby, mut idle) = (server.joining(server.client("b", 2), &[]).admitted(), server.connect());
    players[0].plays_on();
    std::thread::scope(|scope| {
        scope.spawn(move || lobby.must_retry("the relay is stopping"));
        server.stop();
    });
    assert_eq!(idle.read(&mut [0]).unwrap_or(0), 0);
    assert!(server.disk(|disk| disk.synced == disk.written.len()));
    for player in &players {
        let seen = player.until("it is told", |seen| !seen.outages.is_empty());
        assert_eq!(seen.outages[0], "the relay is stopping");
        server.assert_journal(&seen);
    }
    server.resume();
    players.iter().for_each(|player| _ = player.plays_on());
    let [a, b] = players.map(Player::leave);
    assert!(!a.diverged && !b.diverged && a.prints.iter().zip(&b.prints).all(|(a, b)| a == b));
    server.stop();
    server.assert_journal(&a);
}

#[test]
fn a_journal_is_synced_while_its_match_runs() {
    let server = Server::start(|_| {});
    let _player = server.playing("a");
    let written = server.disk(|disk| disk.written.len());
    eventually("it is synced", || server.disk(|disk| disk.synced) >= written);
}

struct Certificate(rcgen::CertifiedKey<rcgen::KeyPair>);

impl Certificate {
    fn new() -> Self {
        Self(rcgen::generate_simple_self_signed(["localhost".into()]).unwrap())
    }

    fn pem(&self) -> [Vec<u8>; 2] {
        [self.0.cert.pem().into(), self.0.signing_key.serialize_pem().into()]
    }

    /// A connection that trusts only this certificate.
    fn connect(&self, server: &Server) -> StreamOwned<ClientConnection, TcpStream> {
        let mut roots = RootCertStore::empty();
        roots.add(self.0.cert.der().clone()).unwrap();
        let config = rustls::ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()));
        let config = config.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
        let connection = ClientConnection::new(Arc::new(config.with_no_client_auth()), "localhost".try_into().unwrap());
        StreamOwned::new(connection.unwrap(), server.connect())
    }

    fn get(&self, server: &Server, path: &str) -> Option<Response> {
        let mut stream = self.connect(server);
        stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).ok().map(|()| Response::read(stream))
    }
}

#[test]
fn tls_serves_pages_and_rooms_and_its_certificate_can_be_replaced() {
    let (old, new) = (Certificate::new(), Certificate::new());
    let ([chain, key], [new_chain, new_key]) = (old.pem(), new.pem());
    let tls = Tls::from_pem(&chain, &key).unwrap();
    let server = Server::start(|config| {
        (config.tls, config.limits.room.handshake) = (Some(tls.clone()), Duration::from_secs(1))
    });
    let mut stalled = server.connect();
    stalled.write_all(&[22, 3, 1]).unwrap();
    let mut bare = Bare::over(old.connect(&server), "ws://localhost/rooms/a", &[]);
    bare.send(filler(100_000));
    bare.join(server.client("a", 2));
    let mut bare = bare.admitted();
    old.get(&server, "/rooms/a").unwrap().is(200, "minimal");
    assert!(new.get(&server, "/").is_none());
    let mut plain = Vec::new();
    _ = server.send("GET /", &[], b"").read_to_end(&mut plain);
    assert!(!plain.starts_with(b"HTTP"));

    for (chain, key, problem) in
        [(&new_chain, &key, "do not go together"), (&key, &key, "no certificate"), (&chain, &chain, "no private key")]
    {
        assert!(tls.replace(chain, key).is_err_and(|error| error.to_string().contains(problem)), "{problem}");
    }
    old.get(&server, "/").unwrap().is(200, "a page");
    tls.replace(&new_chain, &new_key).unwrap();
    assert!(old.get(&server, "/").is_none());
    bare.send(Vec::new());
    bare.is_denied(DenialKind::Other, "malformed");
    assert_eq!(stalled.read(&mut [0]).unwrap(), 0);
    new.get(&server, "/metrics").unwrap().is(200, r#"phalanx_refusals_total{limit="handshake"} 1"#);
}

#[test]
fn a_late_reader_gets_everything_through_tls() {
    let certificate = Certificate::new();
    let server = Server::start(|config| {
        let [chain, key] = certificate.pem();
        config.tls = Some(Tls::from_pem(&chain, &key).unwrap());
        with_long_queues(config);
    });
    let (mut bare, mut config) =
        (Bare::over(certificate.connect(&server), "ws://localhost/rooms/a", &[]), server.client("a", 2));
    settings(&mut config).timeout_millis = 60_000;
    bare.join(config);
    assert_nothing_is_lost_to_a_late_reader(bare.admitted());
}

#[test]
fn the_metrics_add_up_and_name_no_room() {
    let server = Server::start(|_| {});
    let player = server.playing("a-telling-name");
    assert_eq!(["rooms", "links", "matches_total"].map(|name| server.metric(name)), [1, 1, 1]);
    assert!(!server.get("/metrics").text().contains("telling"));
    let seen = player.leave();
    server.await_metric("rooms", 0);
    server.await_metric("connections", 1);
    let journal = std::fs::read(server.path(&format!("matches/{}.phx", seen.id.unwrap()))).unwrap();
    let mut file = phalanx_netcode::file::Reader::open(&journal).unwrap();
    file.by_ref().for_each(drop);
    for name in ["turns_total", "seal_lateness_seconds_count"] {
        assert_eq!(server.metric(name), file.ledger().turn, "{name}");
    }
    server.get("/metrics").is(200, r#"phalanx_seal_lateness_seconds_bucket{le="0.01"}"#);
    assert_eq!(server.metric("journal_bytes_total"), journal.len() as u64);
    server.await_metric("disk_used_bytes", (journal.len() + MODULE.len()) as u64);

    let names = ["received_messages_total", "received_bytes_total", "sent_messages_total"];
    let (before, mut bare) = (names.map(|name| server.metric(name)), server.socket("b", &[]));
    bare.send(filler(1000));
    bare.send(Vec::new());
    bare.is_denied(DenialKind::Other, "malformed");
    server.await_metric("rooms", 0);
    assert_eq!(names.map(|name| server.metric(name)), [before[0] + 2, before[1] + 1000, before[2] + 1]);
    assert_eq!(server.metric(r#"denials_total{kind="other"}"#), 1);
}

#[test]
fn the_metrics_are_for_this_machine_and_the_admin() {
    let (far, token) = ("X-Forwarded-For: 192.0.2.1", format!("Authorization: Bearer {ADMIN_TOKEN}"));
    for set_up in [with_proxy as fn(&mut _), |_| {}] {
        let server = Server::start(|config| {
            with_admin(config);
            set_up(config);
        });
        assert_eq!(
            [&[][..], &[far], &[far, &token]].map(|headers| server.get_with("/metrics", headers).status),
            [200, 403, 200]
        );
        server.get_with("/healthz", &[far]).is(200, "ok");
    }
    let server = Server::start(|config| {
        with_proxy(config);
        config.metrics_from = vec!["192.0.2.0/24".parse().unwrap()];
    });
    assert_eq!(
        [&[][..], &[far], &[&*token]].map(|headers| server.get_with("/metrics", headers).status),
        [403, 200, 403]
    );
}

#[test]
fn the_games_can_be_replaced_while_a_match_keeps_its_module() {
    let (server, newer) = (Server::start(|_| {}), &b"\0asm of a newer game"[..]);
    let player = server.playing("a");
    server.relay().set_games([Offer::new("minimal", newer), Offer::new("unplayed", &b"\0asm unplayed"[..])]);
    assert_eq!(column(&server.get("/games.json").json(), "name"), json!(["minimal", "unplayed"]));
    server.relay().set_games([Offer::new("minimal", newer)]);
    assert_eq!(column(&server.get("/games.json").json(), "module"), json!([Digest::of(newer).to_string()]));
    let module = |bytes| server.get(&format!("/modules/{}.wasm", Digest::of(bytes)));
    assert_eq!([module(MODULE).body, module(newer).body], [MODULE, newer]);
    assert_eq!(module(b"\0asm unplayed").status, 404);
    assert_eq!(server.get("/rooms/a").json()["module"], Digest::of(MODULE).to_string());
    server.get("/").is(200, "a page");
    assert!(player.plays_on().outages.is_empty());
}
