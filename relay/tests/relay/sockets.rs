//! Websocket framing, and rooms beside clients that misbehave.

use std::{
    io::{Read, Write},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::Duration,
};

use phalanx_core::{Dice, Portable, Rolls};
use phalanx_netcode::{
    DenialKind,
    wire::{self, Down, Said, Talk, Up},
};
use phalanx_relay::Config;
use tokio_tungstenite::tungstenite::{
    Message,
    protocol::frame::{
        Frame,
        coding::{Data, OpCode},
    },
};

use crate::{
    clients::{Bare, Player, filler, greeting, settings},
    server::{Response, Server, eventually},
};

/// A client's frame of less than 65,536 bytes. `first` has its flags and kind.
pub fn frame(first: u8, payload: &[u8]) -> Vec<u8> {
    let (mask, len) = ([7, 0x5a, 0xff, 1], payload.len());
    let head = if len < 126 { vec![first, 0x80 | len as u8] } else { vec![first, 0xfe, (len >> 8) as u8, len as u8] };
    head.into_iter()
        .chain(mask)
        .chain(payload.iter().zip(mask.iter().cycle()).map(|(byte, mask)| byte ^ mask))
        .collect()
}

#[test]
fn a_message_may_come_in_fragments_with_pings_between_and_a_byte_at_a_time() {
    let server = Server::start(|_| {});
    let (mut bare, [hello, join]) = (server.socket("a", &[]), greeting(server.client("a", 2)).try_into().unwrap());
    let frames = [
        frame(0x82, &hello),
        frame(0x82, &filler(3000)),
        frame(0x02, &join[..5]),
        frame(0x89, b"there?"),
        frame(0x00, &[]),
        frame(0x8a, b"unasked"),
        frame(0x80, &join[5..]),
    ];
    frames.concat().chunks(1).for_each(|byte| bare.0.get_mut().write_all(byte).unwrap());
    let pong = std::iter::repeat_with(|| bare.0.read().unwrap()).find(Message::is_pong);
    assert_eq!(pong, Some(Message::Pong("there?".into())));
    let mut bare = bare.admitted();
    bare.0.close(None).unwrap();
    assert!(std::iter::repeat_with(|| bare.0.read().unwrap()).any(|message| message.is_close()));
    server.await_metric("rooms", 0);
}

#[test]
fn frames_that_come_with_the_request_are_not_lost() {
    let server = Server::start(|_| {});
    let head = "GET /rooms/a HTTP/1.1\r\nHost: a\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\
        Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
    let frames = greeting(server.client("a", 2)).into_iter().flat_map(|message| frame(0x82, &message));
    let mut stream = server.connect();
    stream.write_all(&Vec::from_iter(head.bytes().chain(frames))).unwrap();
    eventually("it has joined", || server.get("/rooms/a").status == 200);

    let mut keyless = server.connect();
    keyless.write_all(head.replace("Key", "Lock").replace(": upgrade", ": upgrade, close").as_bytes()).unwrap();
    Response::read(keyless).is(400, "handshake is malformed");
}

#[test]
fn a_malformed_frame_is_answered_with_the_reason() {
    let server = Server::start(|_| {});
    for (bytes, reason) in [
        (vec![0x82, 1, 0x7f], "no mask"),
        (frame(0xc2, &[0x7f]), "extension"),
        (frame(0x83, &[]), "no known kind"),
        (frame(0x81, b"hello"), "it is text"),
        (frame(0x80, &[0x7f]), "out of order"),
        ([frame(0x02, &[0x7f]), frame(0x82, &[0x7f])].concat(), "out of order"),
        (frame(0x89, &[0; 126]), "control frame"),
        (frame(0x09, &[]), "control frame"),
        (frame(0x82, &[]), "malformed"),
    ] {
        let mut bare = server.socket("a", &[]);
        bare.0.get_mut().write_all(&bytes).unwrap();
        bare.is_denied(DenialKind::Other, reason);
    }
    let mut bare = server.socket("a", &[]);
    bare.0.get_mut().write_all(&[&[0x82][..], &[0xff; 13]].concat()).unwrap();
    bare.is_denied(DenialKind::Limit, "a message has at most");
}

#[test]
fn a_turn_takes_one_write_of_the_journal() {
    let server = Server::start(|_| {});
    let players = [(); 3].map(|()| Player::start(server.client("a", 3)));
    players[0].plays_on();
    let count = || (server.disk(|disk| disk.journal_writes) as u64, server.metric("turns_total"));
    let before = count();
    players[0].until("many turns are played", |seen| seen.turn > before.1 + 200);
    let (writes, turns) = (count().0 - before.0, count().1 - before.1);
    // An entry and a print are journalled for each turn. The rest are for heartbeats and chores.
    assert!(writes < turns * 3 / 2, "{writes} writes for {turns} turns");
}

#[test]
fn rooms_play_on_beside_clients_that_flood_never_read_stall_or_send_rubbish() {
    let server = Server::start(|config| {
        // Fairness must not rest on the rates.
        (config.limits.message_rate, config.limits.byte_rate) = (u32::MAX, u64::MAX);
    });
    let players = ["flooded", "flooded", "quiet", "quiet"].map(|room| Player::start(server.client(room, 2)));
    players.iter().for_each(|player| _ = player.plays_on());
    let observer = || {
        let mut config = server.client("flooded", 2);
        config.wish.observe = true;
        server.joining(config, &[]).admitted()
    };
    let (done, _deaf) = (AtomicBool::new(false), observer());
    let mut stalled = Vec::from_iter((0..20).map(|_| server.connect()));
    stalled.iter_mut().step_by(2).for_each(|stream| stream.write_all(b"GET /rooms/flooded HTT").unwrap());
    let mut half = server.socket("flooded", &[]);
    half.0.get_mut().write_all(&frame(0x82, &filler(60_000))[..30_000]).unwrap();
    thread::scope(|scope| {
        for burst in [frame(0x82, &filler(1)).repeat(2000), frame(0x82, &filler(60_000))] {
            let (mut flooder, done) = (observer(), &done);
            scope.spawn(move || while !done.load(Relaxed) && flooder.0.get_mut().write_all(&burst).is_ok() {});
        }
        scope.spawn(|| {
            for round in (0..200).take_while(|_| !done.load(Relaxed)) {
                let mut rolls = Dice::new(round, 0, "rubbish").of(0);
                let rubbish = Vec::from_iter((0..1 + rolls.below(300)).map(|_| rolls.below(256) as u8));
                let mut stream =
                    if round % 3 == 0 { server.connect() } else { server.socket("flooded", &[]).0.into_inner() };
                _ = stream.write_all(&if round % 3 == 1 { frame(0x82, &rubbish) } else { rubbish });
                stream.set_read_timeout(Some(Duration::from_millis(2))).unwrap();
                _ = stream.read(&mut [0; 256]);
            }
        });
        let watched = scope.spawn(|| {
            let flood = || server.metric("received_messages_total");
            for _ in 0..2 {
                let before = flood();
                eventually("the flood is read", || flood() > before + 20_000);
                (0..3).flat_map(|_| &players).for_each(|player| _ = player.plays_on());
            }
        });
        let watched = watched.join();
        done.store(true, Relaxed);
        watched.unwrap();
    });
    for seen in players.map(Player::leave) {
        assert!(seen.outages.is_empty() && seen.prints.len() as u64 == seen.turn, "{:?}", seen.outages);
    }
}

/// Has more pongs queued than the kernel takes, and only then reads them.
pub fn assert_nothing_is_lost_to_a_late_reader(mut bare: Bare<impl Read + Write>) {
    let payloads = || (0..80_000u32).map(|number| number.to_le_bytes().repeat(31));
    let pings = Vec::from_iter(payloads().flat_map(|payload| frame(0x89, &payload)));
    bare.0.get_mut().write_all(&pings).and(bare.0.get_mut().flush()).unwrap();
    let pongs = std::iter::repeat_with(|| bare.0.read().unwrap()).filter(Message::is_pong).map(Message::into_data);
    assert!(pongs.take(payloads().len()).eq(payloads()));
}

pub fn with_long_queues(Config { limits, .. }: &mut Config) {
    (limits.send_queue_bytes, limits.message_rate) = (16 << 20, u32::MAX);
}

#[test]
fn a_late_reader_gets_everything_in_order() {
    let server = Server::start(with_long_queues);
    let mut config = server.client("a", 2);
    settings(&mut config).timeout_millis = 60_000;
    assert_nothing_is_lost_to_a_late_reader(server.joining(config, &[]).admitted());
}

/// Messages to be echoed and pings, and their frames as the library makes them, in random fragments.
fn conversation(rolls: &mut Rolls) -> (Vec<Vec<u8>>, Vec<Vec<u8>>, Vec<u8>) {
    let (mut said, mut pings, mut frames) = (Vec::new(), Vec::new(), Vec::new());
    let random = |rolls: &mut Rolls, most| Vec::from_iter((0..rolls.below(most)).map(|_| rolls.below(256) as u8));
    for _ in 0..12 {
        // Around each size at which the length takes more bytes.
        let skipped = filler([1, 124, 1020, 65_534][rolls.below(4) as usize] + rolls.below(4) as usize);
        let opaque = random(rolls, 1025);
        for message in [skipped, Up::Say(None, Talk::Signal(opaque.clone())).to_bytes()] {
            let (mut rest, mut kind, mut last) = (&message[..], Data::Binary, false);
            while !last {
                last = rolls.chance(1, 2);
                let part;
                (part, rest) =
                    rest.split_at(if last { rest.len() } else { rolls.below(rest.len() as u32 + 1) as usize });
                frames.push(Frame::message(
                    part.to_vec(),
                    OpCode::Data(std::mem::replace(&mut kind, Data::Continue)),
                    last,
                ));
                if rolls.chance(1, 4) {
                    pings.push(random(rolls, 126));
                    frames.push(Frame::ping(pings[pings.len() - 1].clone()));
                }
            }
        }
        said.push(opaque);
    }
    let mut bytes = Vec::new();
    for mut frame in frames {
        frame.header_mut().mask = Some(rolls.below(u32::MAX).to_le_bytes());
        frame.format(&mut bytes).unwrap();
    }
    (said, pings, bytes)
}

#[test]
fn any_fragments_and_cuts_give_the_same_messages_and_damage_ends_only_its_own_link() {
    let server = Server::start(|_| {});
    let bystander = server.playing("a");
    for seed in 0..120 {
        let (mut rolls, mut config) = (Dice::new(seed, 0, "frames").of(0), server.client("a", 1));
        config.wish.observe = true;
        let (mut bare, (said, pings, mut bytes)) = (server.joining(config, &[]).admitted(), conversation(&mut rolls));
        let damaged = seed % 3 > 0;
        if damaged {
            // Most bytes are payload, so the damage is kept near the start and moves the later headers too.
            let at = rolls.below(if seed % 2 == 0 { 14 } else { 300 }) as usize;
            bytes.splice(
                at..at + rolls.below(3) as usize,
                Vec::from_iter((0..=rolls.below(9)).map(|_| rolls.below(256) as u8)),
            );
        }
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            let most = [3, 20, 2000, 70_000][rolls.below(4) as usize];
            let part;
            (part, rest) = rest.split_at(rest.len().min(1 + rolls.below(most) as usize));
            assert!(bare.0.get_mut().write_all(part).is_ok() || damaged, "seed {seed}");
        }
        _ = bare.0.get_ref().shutdown(std::net::Shutdown::Write);
        let (mut heard, mut pongs) = (Vec::new(), Vec::new());
        while let Ok(message) = bare.0.read() {
            match (&message, wire::decode(&message.clone().into_data())) {
                (Message::Pong(payload), _) => pongs.push(payload.to_vec()),
                (Message::Binary(_), Ok(Some(Down::Said(Said { talk: Talk::Signal(bytes), .. })))) => heard.push(bytes),
                _ => {}
            }
        }
        assert!(damaged || (heard, pongs) == (said, pings), "seed {seed}");
    }
    // A panic would have taken the room along.
    assert!(bystander.plays_on().outages.is_empty());
    assert!(server.metric(r#"denials_total{kind="other"}"#) > 20);
}
