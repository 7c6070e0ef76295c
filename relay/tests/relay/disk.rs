//! A full disk, and the retention rule.

use std::{
    fs::{self, File},
    io::ErrorKind,
    time::{Duration, SystemTime},
};

use phalanx_netcode::{DenialKind, Digest, MatchId};

use crate::{
    clients::Player,
    server::{Server, column, eventually, game, with_admin},
};

const DAY: Duration = Duration::from_secs(24 * 3600);

/// Fills the disk under two rooms, sees what that does, frees it, and sees that nothing is lost.
fn pause_and_go_on(server: &Server, fill: impl FnOnce(), free: impl FnOnce()) {
    let players = [server.playing("a"), server.playing("b")];
    let lobby = &mut server.joining(server.client("lobby", 2), &[]).admitted();
    fill();
    let is_held =
        |player: &Player| player.until("it is held", |seen| seen.held.as_deref() == Some("the relay's disk is full"));
    players.iter().for_each(|player| _ = is_held(player));
    server.get("/healthz").is(503, "disk is full");
    let turns = server.metric("turns_total");
    assert!(server.metric("disk_full") == 1 && server.metric("held_rooms") >= 2);
    server.joining(server.client("new", 1), &[]).is_denied(DenialKind::Limit, "disk is full, so no match can begin");
    server.joining(server.client("lobby", 2), &[]).is_denied(DenialKind::Limit, "disk is full, so no match can begin");
    lobby.is_denied(DenialKind::Limit, "disk is full");
    server.admin("PUT booked", r#"{ "game": "minimal", "seats": 2 }"#).is(507, "disk is full");
    server.sweep();
    assert_eq!(server.metric("turns_total"), turns);

    free();
    players.iter().for_each(|player| assert_eq!(player.plays_on().held, None));
    server.get("/healthz").is(200, "ok");
    server.await_metric("held_rooms", 0);
    let seen = players.map(Player::leave);
    server.await_metric("rooms", 0);
    for seen in seen {
        assert!(seen.outages.is_empty() && seen.prints.len() as u64 == seen.turn);
        server.assert_journal(&seen);
    }
    server.playing("new");
}

#[test]
fn a_write_that_fails_in_the_middle_of_a_record_pauses_the_rooms_and_loses_nothing() {
    for room in [0, 11] {
        let server = &Server::start(with_admin);
        pause_and_go_on(server, || server.disk(|disk| disk.room = Some(room)), || server.disk(|disk| disk.room = None));
    }
}

#[test]
fn the_reserve_pauses_the_rooms() {
    let server = Server::start(|config| {
        with_admin(config);
        config.limits.disk_reserve_bytes = 1000;
    });
    pause_and_go_on(
        &server,
        || server.disk(|disk| disk.free = Some(999)),
        || server.disk(|disk| disk.free = Some(1000)),
    );
    assert_eq!(server.metric("disk_free_bytes"), 1000);
}

#[test]
fn the_quota_pauses_the_rooms_until_somebody_makes_room() {
    let server = Server::start(|config| {
        with_admin(config);
        (config.limits.disk_bytes, config.limits.keep_percent) = (8 << 20, 100);
    });
    let upload = server.path(&format!("packs/{}", Digest([1; 32])));
    let fill = || File::create(&upload).unwrap().set_len(8 << 20).unwrap();
    pause_and_go_on(&server, fill, || fs::remove_file(&upload).unwrap());
}

#[test]
fn a_journal_that_reaches_the_quota_is_paused_and_not_deleted() {
    let server =
        Server::start(|config| (config.limits.disk_bytes, config.limits.keep_at_least) = (4000, Duration::ZERO));
    let player = Player::start(server.client("a", 1));
    let id = player.until("it is held", |seen| seen.held.is_some()).id.unwrap();
    server.sweep();
    assert!(server.metric("disk_used_bytes") >= 4000 && is_kept(&server, id));
    drop(player);
    eventually("it is deleted", || !is_kept(&server, id) && server.get("/healthz").status == 200);
}

#[test]
fn a_room_that_is_left_on_a_full_disk_keeps_its_end_until_there_is_room() {
    let server = Server::start(|_| {});
    let config = server.client("a", 1);
    let player = Player::start(config.clone());
    player.plays_on();
    server.disk(|disk| disk.room = Some(5));
    let seen = player.until("it is held", |seen| seen.held.is_some());
    drop(player);
    server.await_metric("links", 0);
    server.joining(config.clone(), &[]).must_retry("disk is full");
    server.disk(|disk| disk.room = None);
    server.await_metric("rooms", 0);
    server.assert_journal(&seen);
    // The journal ends in the pause, which the resumed room must lift.
    let back = Player::start(config);
    assert_eq!(back.until("it plays on", |back| back.turn > seen.turn + 20).id, seen.id);
}

#[test]
fn another_failure_sends_the_clients_away_to_retry() {
    let server = Server::start(|_| {});
    let player = server.playing("a");
    server.disk(|disk| disk.write_error = Some(ErrorKind::PermissionDenied));
    let seen = player.until("it is sent away", |seen| !seen.outages.is_empty());
    assert!(seen.outages[0].contains("cannot read or write the match's journal"), "{:?}", seen.outages);
    assert!(server.metric("store_errors_total") > 0 && server.get("/healthz").status == 200);
    server.disk(|disk| disk.write_error = None);
    assert!(!player.plays_on().diverged);
    let seen = player.leave();
    server.await_metric("rooms", 0);
    server.assert_journal(&seen);
}

fn is_kept(server: &Server, id: MatchId) -> bool {
    server.path(&format!("matches/{id}.phx")).exists()
}

/// Makes every file whose name has this in it so many days old.
fn age(server: &Server, name: &dyn ToString, days: u32) {
    let folders = fs::read_dir(server.path("")).unwrap().flat_map(|entry| fs::read_dir(entry.unwrap().path()));
    for path in folders.flatten().map(|file| file.unwrap().path()) {
        if path.file_name().unwrap().to_str().unwrap().contains(&name.to_string()) {
            File::options().append(true).open(path).unwrap().set_modified(SystemTime::now() - DAY * days).unwrap();
        }
    }
}

/// A match whose module is uploaded by its player.
fn played_with(server: &Server, room: &str, module: &[u8]) -> MatchId {
    let mut config = server.client(room, 1);
    (config.game, config.assets, config.wish.password) = (game(module), vec![module.into()], Some("sesame".into()));
    let player = Player::start(config);
    eventually("the module is kept", || server.path(&format!("modules/{}.wasm", Digest::of(module))).exists());
    player.plays_on();
    let id = player.leave().id.unwrap();
    server.await_metric("rooms", 0);
    id
}

#[test]
fn old_matches_go_with_all_that_only_they_need() {
    let mut server = Server::start(with_admin);
    let (own, common) = (&b"\0asm of one"[..], &b"\0asm of two"[..]);
    let [old, also_old, young] =
        [("a", own), ("b", common), ("c", common)].map(|(room, module)| played_with(&server, room, module));
    let booking = server.admin("PUT d", r#"{ "game": "minimal", "seats": 2 }"#).json()["id"].clone();
    let (report, broken, stray) =
        (format!("reports/{old}-5-00000000.phx"), "matches/0000000000000000.phx", "packs/notes");
    [&report, broken, stray].iter().for_each(|path| fs::write(server.path(path), "text").unwrap());
    let mut paused = server.client("live", 1);
    crate::clients::settings(&mut paused).turn_based = true;
    server.stop();
    age(&server, &"", 31);
    age(&server, &young, 29);
    server.resume();
    server.sweep();
    assert!(is_kept(&server, old), "its players have had no time to come back");
    server.config.limits.keep_at_least = Duration::ZERO;
    server.restart();
    server.await_metric("deleted_matches_total", 2);
    server.sweep();

    assert_eq!([old, also_old, young].map(|id| is_kept(&server, id)), [false, false, true]);
    assert_eq!(
        [own, common].map(|module| server.get(&format!("/modules/{}.wasm", Digest::of(module))).status),
        [404, 200]
    );
    let there = |path: &str| server.path(path).exists();
    assert!(
        !there(&report)
            && !there(&format!("secrets/{old}"))
            && !there(&format!("bookings/{}", booking.as_str().unwrap()))
    );
    assert!(there(&format!("secrets/{young}")) && there(broken) && there(stray));
    assert_eq!(["a", "c", "d"].map(|room| server.get(&format!("/rooms/{room}")).status), [404, 401, 404]);

    let player = Player::start(paused);
    let live = player.until("it has begun", |seen| seen.id.is_some()).id.unwrap();
    age(&server, &live, 31);
    server.sweep();
    assert!(is_kept(&server, live));
}

#[test]
fn the_oldest_go_first_when_the_store_is_crowded() {
    let mut server = Server::start(|_| {});
    let ids = ["a", "b", "c", "d"].map(|room| server.played(server.client(room, 1)));
    server.stop();
    // Each match takes a million bytes and a little, and so does an upload that nobody needs.
    let upload = server.path(&format!("packs/{}", Digest([1; 32])));
    let cuts = ids.map(|id| server.path(&format!("matches/{id}.phx.cut")));
    cuts.iter().chain([&upload]).for_each(|path| File::create(path).unwrap().set_len(1_000_000).unwrap());
    age(&server, &Digest([1; 32]), 1);
    [(ids[0], 2), (ids[1], 3), (ids[2], 1)].iter().for_each(|(id, days)| age(&server, id, *days));

    let limits = &mut server.config.limits;
    (limits.disk_bytes, limits.keep_percent, limits.keep_at_least) = (10_000_000, 35, Duration::ZERO);
    server.resume();
    server.sweep();
    assert!(!upload.exists());
    assert_eq!(column(&server.get("/matches.json").json(), "room"), serde_json::json!(["d", "c", "a"]));

    // The file system may fill up long before the quota does.
    let twice = 2 * server.config.limits.disk_reserve_bytes;
    server.disk(|disk| disk.free = Some(twice));
    server.sweep();
    assert_eq!(server.metric("deleted_matches_total"), 1);
    server.disk(|disk| disk.free = Some(twice - 1));
    server.await_metric("deleted_matches_total", 4);
}

#[test]
fn a_pack_that_is_posted_again_counts_as_new() {
    let server = Server::start(with_admin);
    let digest = server.admin("POST a/packs", "a pack").json()["digest"].as_str().unwrap().to_owned();
    age(&server, &digest, 2);
    server.admin("POST a/packs", "a pack").is(201, &digest);
    assert!(
        fs::metadata(server.path(&format!("packs/{digest}"))).unwrap().modified().unwrap() > SystemTime::now() - DAY
    );
}
