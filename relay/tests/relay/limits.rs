//! Each limit: what is just within it passes, and what is over is told why not.

use std::{
    io::{Read, Write},
    time::{Duration, Instant},
};

use phalanx_netcode::{DenialKind, Digest};
use phalanx_relay::{Config, Limits};

use crate::{
    clients::{Player, filler, settings},
    server::{Response, Server, eventually, game, with_proxy},
    sockets::frame,
};

const BRIEF: Duration = Duration::from_millis(300);

#[test]
fn limits_that_no_client_fits_in_are_refused_by_name() {
    type Change = fn(&mut Limits);
    let changes: [(&str, Change); 22] = [
        ("message_bytes", |limits| limits.message_bytes = 64 << 10),
        ("message_bytes", |limits| limits.message_bytes = usize::MAX),
        ("message_rate", |limits| limits.message_rate = 0),
        ("byte_rate", |limits| limits.byte_rate = limits.message_bytes as u64 - 1),
        ("send_queue_bytes", |limits| limits.send_queue_bytes = (2 << 20) - 1),
        ("connections", |limits| limits.connections = 1),
        ("connections_per_address", |limits| limits.connections_per_address = 1),
        ("rooms", |limits| limits.rooms = 0),
        ("rooms_per_address", |limits| limits.rooms_per_address = 0),
        ("referees", |limits| limits.referees = usize::MAX),
        ("referees_per_address", |limits| limits.referees_per_address = 0),
        ("upload_bytes", |limits| limits.upload_bytes = limits.room.snapshot_bytes - 1),
        ("journal_bytes", |limits| limits.journal_bytes = 4095),
        ("stored_bytes_per_address", |limits| limits.stored_bytes_per_address = 0),
        ("keep_alive", |limits| limits.keep_alive = Duration::MAX),
        ("password_attempts", |limits| limits.password_attempts = 0),
        ("store_requests", |limits| limits.store_requests = 0),
        ("store_readers", |limits| limits.store_readers = 0),
        ("admin_body_bytes", |limits| limits.admin_body_bytes = 0),
        ("disk_bytes", |limits| limits.disk_bytes = 0),
        ("keep_percent", |limits| limits.keep_percent = 101),
        ("disk_check", |limits| limits.disk_check = Duration::ZERO),
    ];
    Config::default().check().unwrap();
    for (name, change) in changes {
        let mut config = Config::default();
        change(&mut config.limits);
        assert!(
            config.check().is_err_and(|problem| problem.to_string().contains(&format!("limit {name} must"))),
            "{name}"
        );
    }
}

#[test]
fn a_message_may_have_exactly_its_limit() {
    const LIMIT: usize = 100_000;
    let server = Server::start(|config| config.limits.message_bytes = LIMIT);
    for (bytes, fragmented) in
        [LIMIT - 1, LIMIT, LIMIT + 1].into_iter().flat_map(|bytes| [(bytes, false), (bytes, true)])
    {
        let mut bare = server.socket("a", &[]);
        if fragmented {
            _ = bare
                .0
                .get_mut()
                .write_all(&[frame(0x02, &filler(50_000)), frame(0x80, &filler(bytes - 50_000))].concat());
        } else {
            bare.send(filler(bytes));
        }
        bare.join(server.client("a", 8));
        if bytes > LIMIT { bare.is_denied(DenialKind::Limit, "at most 100000 bytes") } else { _ = bare.admitted() }
    }
    assert_eq!(server.refusals("message_bytes"), 2);
}

#[test]
fn a_fast_link_is_slowed_and_loses_nothing() {
    let server = Server::start(|config| (config.limits.message_rate, config.limits.byte_rate) = (1000, 1 << 20));
    for (limit, within, over, bytes) in [("message_rate", 990, 1300, 1), ("byte_rate", 16, 23, 60_000)] {
        for count in [within, over] {
            let (began, mut bare) = (Instant::now(), server.socket("a", &[]));
            bare.0.get_mut().write_all(&frame(0x82, &filler(bytes)).repeat(count)).unwrap();
            bare.join(server.client("a", 8));
            bare.admitted();
            // No load on the machine can make it faster than its rate.
            assert!(if count == within { server.refusals(limit) == 0 } else { began.elapsed() > BRIEF / 2 }, "{limit}");
        }
    }
}

#[test]
fn a_client_with_no_clock_plays_on_at_the_rate() {
    let server = Server::start(|config| config.limits.message_rate = 100);
    let mut config = server.client("a", 1);
    settings(&mut config).turn_micros = 0;
    let player = Player::start(config);
    eventually("it is slowed", || server.refusals("message_rate") == 1);
    assert!(player.plays_on().outages.is_empty());
}

#[test]
fn a_client_that_never_reads_is_dropped() {
    let server =
        Server::start(|config| (config.limits.send_queue_bytes, config.limits.message_rate) = (2 << 20, u32::MAX));
    let (player, mut config) = (server.playing("a"), server.client("a", 1));
    config.wish.observe = true;
    let (mut deaf, pings) = (server.joining(config, &[]).admitted(), frame(0x89, &[0; 125]).repeat(1000));
    let sent = (0..1000).take_while(|_| deaf.0.get_mut().write_all(&pings).is_ok()).count();
    assert!((16..1000).contains(&sent), "it was dropped after {sent} thousand pongs");
    assert_eq!(server.refusals("send_queue_bytes"), 1);
    assert!(player.plays_on().outages.is_empty());
}

#[test]
fn connections_are_limited_in_all_and_for_each_address() {
    for (limit, status, reason) in [
        ("connections", 503, "the relay has 3 connections"),
        ("connections_per_address", 429, "your address has 3 connections"),
    ] {
        let server = Server::start(|Config { limits, .. }| {
            *(if status == 503 { &mut limits.connections } else { &mut limits.connections_per_address }) = 3;
        });
        let join = || server.joining(server.client("a", 8), &[]);
        let (_idle, _first, second) = (server.connect(), join().admitted(), join().admitted());
        join().must_retry(reason);
        server.get("/").is(status, reason);
        server.get("/healthz").is(200, "ok");
        assert!(server.refusals(limit) >= 2);
        drop(second);
        eventually("there is room again", || server.get("/").status == 200);
    }
}

#[test]
fn connections_far_over_the_limit_are_closed_at_once() {
    let server = Server::start(|config| config.limits.connections_per_address = 2);
    let _held = Vec::from_iter((0..2 + 16).map(|_| server.connect()));
    assert_eq!(server.send("GET /", &[], b"").read(&mut [0; 16]).unwrap_or(0), 0);
}

#[test]
fn behind_a_proxy_the_forwarded_address_counts_and_ipv6_by_its_network() {
    let server = Server::start(|config| {
        config.proxies = ["127.0.0.1/32", "198.51.100.0/24"].map(|network| network.parse().unwrap()).into();
        config.limits.connections_per_address = 2;
    });
    let join = |hops: &str| server.joining(server.client("a", 16), &[&format!("X-Forwarded-For: {hops}")]);
    let _held = ["192.0.2.1", "192.0.2.1:4000", "2001:db8::1", "[2001:db8::ffff:2]:80", "2001:db8:0:1::1", "192.0.2.2"]
        .map(|hops| join(hops).admitted());
    for hops in ["192.0.2.1", "192.0.2.9, 192.0.2.1", "192.0.2.1, 198.51.100.7", "::ffff:192.0.2.1", "2001:db8::3"] {
        join(hops).must_retry("your address has 2 connections");
    }
    join("192.0.2.1, 192.0.2.3").admitted();
    server.get_with("/", &["X-Forwarded-For: 192.0.2.3", "X-Forwarded-For: 192.0.2.1"]).is(429, "your address");
    for hops in ["192.0.2.2", "192.0.2.2", "192.0.2.2", "192.0.2.1, rubbish"] {
        server.get_with("/", &[&format!("X-Forwarded-For: {hops}")]).is(200, "a page");
    }
}

#[test]
fn a_stranger_cannot_claim_another_address() {
    let server = Server::start(|config| config.limits.connections_per_address = 2);
    let join = |last: u8| server.joining(server.client("a", 8), &[&format!("X-Forwarded-For: 192.0.2.{last}")]);
    let _held = [join(1).admitted(), join(2).admitted()];
    join(3).must_retry("your address has 2 connections");
}

#[test]
fn rooms_are_limited_in_all_and_for_each_address() {
    let server = Server::start(|config| {
        with_proxy(config);
        (config.limits.rooms, config.limits.rooms_per_address) = (3, 2);
    });
    server.played(server.client("stored", 1));
    server.await_metric("rooms", 0);
    let join = |room, last: u8| server.joining(server.client(room, 8), &[&format!("X-Forwarded-For: 192.0.2.{last}")]);
    let (first, _second) = (join("a", 1).admitted(), join("b", 1).admitted());
    join("c", 1).is_denied(DenialKind::Limit, "your address has 2 rooms");
    let _third = join("c", 2).admitted();
    join("d", 3).is_denied(DenialKind::Limit, "the relay has 3 rooms");
    join("stored", 3).must_retry("the relay has 3 rooms");
    join("c", 1).admitted();
    assert_eq!([server.refusals("rooms"), server.refusals("rooms_per_address")], [2, 1]);
    drop(first);
    server.await_metric("rooms", 2);
    join("d", 1).admitted();
}

#[test]
fn a_handshake_that_stalls_is_ended_however_it_trickles() {
    let server = Server::start(|config| {
        (config.limits.room.handshake, config.limits.keep_alive) = (BRIEF, Duration::from_secs(3600))
    });
    let (mut silent, mut unjoined) = (server.connect(), server.socket("a", &[]));
    let mut trickling = [server.connect(), server.connect()];
    trickling[1].write_all(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n").unwrap();
    assert!(trickling[1].read(&mut [0; 1000]).unwrap() > 0);
    for mut stream in trickling {
        _ = stream.write_all(b"GET /");
        let before = server.refusals("handshake");
        eventually("it is closed", || stream.write_all(b"a").is_err());
        assert!(server.refusals("handshake") >= before.max(1));
    }
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);
    assert!(server.refusals("handshake") >= 3);
    assert!(unjoined.last().is_some());
    server.get_with("/", &[&format!("Cookie: {}", "a".repeat(40_000))]).is(431, "");
}

#[test]
fn an_idle_connection_and_a_reader_that_stalls_are_closed() {
    let server = Server::start(|config| (config.limits.keep_alive, config.limits.room.idle) = (BRIEF, BRIEF));
    let mut idle = server.connect();
    idle.write_all(&b"GET / HTTP/1.1\r\nHost: a\r\n\r\n".repeat(2)).unwrap();
    assert_eq!(Response::read(&idle).text().matches("a page").count(), 2);
    assert_eq!(idle.read(&mut [0]).unwrap(), 0);

    // It is too large to be kept in memory, or in the kernel's buffers.
    let (pack, digest) = (Vec::from_iter((0..24 << 20).map(|index: u32| (index >> 10) as u8)), Digest([1; 32]));
    std::fs::write(server.path(&format!("packs/{digest}")), &pack).unwrap();
    let stalled = server.send(&format!("GET /packs/{digest}"), &[], b"");
    eventually("it is dropped", || server.refusals("idle") == 1);
    let part = Response::read(stalled).body;
    assert!(part.len() < pack.len() && pack.starts_with(&part));
}

#[test]
fn wrong_passwords_are_rationed_over_websockets_and_http_together() {
    let server = Server::start(|config| {
        with_proxy(config);
        config.limits.password_attempts = 3;
    });
    let client = |password: &str| {
        let mut config = server.client("a", 8);
        config.wish.password = Some(password.into());
        config
    };
    let (guesser, host) = ("X-Forwarded-For: 192.0.2.1", client("right"));
    let ask = |password: &str| server.get_with("/rooms/a", &[guesser, &format!("Phalanx-Password: {password}")]);
    let _host = server.joining(host.clone(), &[]).admitted();
    for _ in 0..4 {
        ask("right").is(200, "minimal");
        server.joining(client("right"), &[guesser]).admitted();
    }
    server.joining(client("one"), &[guesser]).is_denied(DenialKind::WrongPassword, "wrong");
    ask("two").is(401, "private");
    ask("right").is(200, "minimal");
    server.joining(client("three"), &[guesser]).is_denied(DenialKind::WrongPassword, "wrong");

    ask("right").is(429, "too many wrong passwords");
    server.joining(client("right"), &[guesser]).is_denied(DenialKind::Limit, "password");
    assert_eq!(server.refusals("password_attempts"), 2);
    server.get_with("/rooms/a", &[guesser, &format!("Phalanx-Token: {}", host.token.reveal())]).is(200, "minimal");
    server.joining(client("right"), &["X-Forwarded-For: 192.0.2.2"]).admitted();
}

#[test]
fn requests_that_read_the_store_are_rationed() {
    let server = Server::start(|config| {
        with_proxy(config);
        config.limits.store_requests = 4;
    });
    let (id, from) = (server.played(server.client("a", 1)), ["X-Forwarded-For: 192.0.2.1"]);
    let paths = [
        "/matches.json".into(),
        format!("/matches/{id}.phx"),
        "/reports.json".into(),
        format!("/packs/{}", Digest([1; 32])),
    ];
    assert_eq!(paths.each_ref().map(|path| server.get_with(path, &from).status), [200, 200, 200, 404]);
    paths.iter().for_each(|path| server.get_with(path, &from).is(429, "too many stored files"));
    server.joining(server.client("a", 1), &from).must_retry("too many stored files");
    server.joining(server.client("new", 2), &from).admitted();
    for path in ["/", "/rooms.json", "/rooms/a"] {
        assert_eq!(server.get_with(path, &from).status, 200, "{path}");
    }

    let reads = server.disk(|disk| disk.journal_reads);
    server.get(&format!("/reports/{id}-5-00000000.phx")).is(404, "no such file");
    assert_eq!(server.disk(|disk| disk.journal_reads), reads, "a made-up report reads no journal");
}

#[test]
fn only_so_many_requests_read_the_store_at_once() {
    let server = Server::start(|config| (config.limits.store_readers, config.limits.room.handshake) = (2, 3 * BRIEF));
    let request = format!("GET /matches/{}.phx", server.played(server.client("a", 1)));
    let reads = server.disk(|disk| (disk.stalled = true, disk.journal_reads).1);
    let waiting = [(); 2].map(|()| server.send(&request, &[], b""));
    eventually("both read", || server.disk(|disk| disk.journal_reads) == reads + 2);
    Response::read(server.send(&request, &[], b"")).is(503, "too many requests wait");
    server.playing("b");
    server.disk(|disk| disk.stalled = false);
    waiting.into_iter().for_each(|stream| Response::read(stream).is(200, "PHXMATCH"));
}

#[test]
fn the_rooms_limits_apply_and_are_counted() {
    let server = Server::start(|config| (config.limits.room.observers, config.limits.room.asset_bytes) = (1, 100));
    let upload = |bytes: usize| {
        let (mut config, module) = (server.client(&format!("of-{bytes}"), 1), filler(bytes));
        (config.game, config.assets) = (game(&module), vec![module[..].into()]);
        (Player::start(config), format!("/packs/{}", Digest::of(&module)))
    };
    let ((over, refused), (_within, kept)) = (upload(101), upload(100));
    eventually("the smaller is kept", || server.path(&kept[1..]).exists());
    over.plays_on();
    assert_eq!([server.get(&kept).status, server.get(&refused).status], [200, 404]);

    let observer = || {
        let mut config = server.client("a", 2);
        config.wish.observe = true;
        server.joining(config, &[])
    };
    let (_host, _first) = (server.joining(server.client("a", 2), &[]).admitted(), observer().admitted());
    let before = server.refusals("room");
    observer().is_denied(DenialKind::Limit, "1 observers");
    assert!(server.refusals("room") > before);
}
