//! Referees, results and thin-only rooms.

use std::{
    io::ErrorKind,
    sync::{
        Arc, Mutex,
        mpsc::{Receiver, TryRecvError},
    },
    thread,
};

use phalanx_core::{Game, Outcome, Refusal, Seat, Setup, SetupError, Turn, Value, World};
use phalanx_host_native::Linked;
use phalanx_netcode::{
    ClientConfig, DenialKind, FromReferee, GameId, Opening, Platform, Referee, Referees, ToReferee, file::Reader,
};
use phalanx_relay::Config;
use serde_json::json;

use crate::{
    access::{holding, ticket, with_tickets},
    clients::{Player, settings},
    server::{MODULE, Server, column, eventually, game, with_admin},
};

/// The first seat to give a command has won.
#[derive(World)]
struct Snap {
    winner: Value<Option<Seat>>,
    /// 12 MiB that do not compress, if the match starts late.
    ballast: Value<Vec<u8>>,
}

impl Game for Snap {
    const NAME: &str = "snap";
    type Command = u8;
    type Event = u8;

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        let (mut rolls, bytes) = (setup.dice("ballast").of(0), if setup.first_turn > 1 { 12 << 20 } else { 0 });
        let ballast = (0..bytes / 4).flat_map(|_| rolls.below(u32::MAX).to_le_bytes()).collect();
        Ok(Self { winner: Value::new(None), ballast: Value::new(ballast) })
    }

    fn command(&mut self, seat: Seat, _: u8, _: &mut Turn<u8>) -> Result<(), Refusal> {
        self.winner.get_or_insert(seat);
        Ok(())
    }

    fn step(&mut self, _: &mut Turn<u8>) {}

    fn outcome(&self) -> Option<Outcome> {
        self.winner.map(|seat| Outcome::won_by([seat]))
    }
}

/// Linked referees, and the assets that each room's was given. That of the room `deserted` ends without a word.
#[derive(Default)]
struct Bench(Mutex<Vec<Vec<Vec<u8>>>>);

impl Referees for Bench {
    fn call(
        &self,
        room: &str,
        game: GameId,
        assets: Vec<Vec<u8>>,
        inbox: Receiver<ToReferee>,
        mut reply: Box<dyn FnMut(FromReferee) -> bool + Send>,
    ) {
        self.0.lock().unwrap().push(assets);
        let stays = room != "deserted";
        thread::spawn(move || {
            let platform = Platform { name: "test".into(), module: true };
            let mut referee = Referee::new(Linked::<Snap>::new(), game, platform, 1 << 20);
            while stays && !referee.has_failed() {
                let worked = referee.work();
                std::iter::from_fn(|| referee.poll()).for_each(|message| _ = reply(message));
                match if worked { inbox.try_recv() } else { inbox.recv().map_err(TryRecvError::from) } {
                    Ok(message) => referee.handle(message),
                    Err(TryRecvError::Empty) => {}
                    Err(TryRecvError::Disconnected) => return,
                }
            }
        });
    }
}

fn refereed(config: &mut Config) {
    with_admin(config);
    config.referees = Some(Arc::new(Bench::default()));
}

fn thin(mut config: ClientConfig) -> Player {
    (config.wish.thin, settings(&mut config).thin_only) = (true, true);
    Player::of::<Snap>(config)
}

#[test]
fn a_result_names_the_winners_and_outlives_a_restart() {
    let mut server = Server::start(|config| {
        refereed(config);
        with_tickets(config);
    });
    assert_eq!(server.get("/relay.json").json()["referee"], true);
    let booking = r#"{ "game": "minimal", "seats": 2, "tickets": true, "settings": { "rate": 500 } }"#;
    let id = server.admin("PUT a", booking).json()["id"].clone();
    let players = [("ann", "Ann", 0), ("bo", "Bo", 1)].map(|(sub, name, seat)| {
        Player::of::<Snap>(holding(server.client("a", 2), ticket(&json!({ "sub": sub, "name": name, "seat": seat }))))
    });
    players[1].plays_on();
    assert_eq!(server.admin("GET a/results", "").json(), json!([]));
    players[1].give(&0u8);
    eventually("there is a result", || server.admin("GET a/results", "").json() != json!([]));
    players[0].plays_on();
    let [seen, _] = players.map(Player::leave);
    server.await_metric("referees", 0);
    assert_eq!([server.metric("results_total"), server.metric("referee_failures_total")], [1, 0]);

    server.restart();
    let results = server.admin("GET a/results", "").json();
    assert_eq!(column(&results, "id"), json!([id]));
    assert_eq!(results[0]["winners"], json!([{ "seat": 1, "name": "Bo", "account": "bo" }]));
    assert_eq!(column(&results[0]["players"], "account"), json!(["ann", "bo"]));
    assert_eq!(results[0]["print"], seen.prints[&results[0]["turn"].as_u64().unwrap()].to_string());

    // As if the relay had died between the journal and the result's own file.
    server.stop();
    std::fs::remove_file(server.path(&format!("results/{}.json", id.as_str().unwrap()))).unwrap();
    server.resume();
    assert_eq!(server.admin("GET a/results", "").json(), json!([]));
    server.joining(holding(server.client("a", 2), ticket(&json!({}))), &[]).admitted();
    let (before, results) = (results, server.admin("GET a/results", "").json());
    assert!(
        ["id", "turn", "print", "winners", "players"].iter().all(|key| column(&results, key) == column(&before, key))
    );
    server.await_metric("rooms", 0);

    assert_ne!(server.admin("PUT a", booking).json()["id"], id);
    assert_eq!(server.admin("GET a/results", "").json(), results);
}

#[test]
fn a_referee_gets_the_module_that_its_match_began_with() {
    let (bench, upload) = (Arc::new(Bench::default()), &b"\0asm of a client"[..]);
    let server = Server::start(|config| config.referees = Some(bench.clone()));
    let mut config = server.client("uploaded", 1);
    (config.game, config.assets) = (game(upload), vec![upload.into()]);
    thin(config).plays_on();

    let config = server.client("served", 1);
    thin(config.clone()).plays_on();
    server.await_metric("rooms", 0);
    server.relay().set_games([phalanx_relay::Offer::new("minimal", &b"\0asm of a newer game"[..])]);
    thin(config).plays_on();
    assert_eq!(*bench.0.lock().unwrap(), [[upload], [MODULE], [MODULE]]);
}

#[test]
fn a_room_plays_on_without_a_referee_that_stops_or_has_no_place() {
    let server = Server::start(|config| {
        refereed(config);
        config.limits.referees = 2;
    });
    let play = |room| Player::of::<Snap>(server.client(room, 1));
    let is_told = |player: &Player, why: &str| {
        player.until("it is told", |seen| seen.notices.iter().any(|notice| notice.contains(why)));
        player.plays_on();
    };
    is_told(&play("deserted"), "the referee has stopped");
    server.await_metric("rooms", 0);
    let [first, _second] = ["a", "b"].map(|room| thin(server.client(room, 1)));
    server.await_metric("referees", 2);
    is_told(&play("c"), "2 referees at work");
    assert!(server.refusals("referees") >= 1 && server.metric("referee_failures_total") >= 2);
    drop(first);
    thin(server.client("d", 1)).plays_on();
}

#[test]
fn a_frame_that_is_larger_than_the_send_queue_passes() {
    let server = Server::start(|config| {
        refereed(config);
        config.limits.send_queue_bytes = 2 << 20;
    });
    let mut config = server.client("a", 1);
    let Opening::Lobby(setup, _) = &mut config.opening else { unreachable!() };
    setup.first_turn = 2;
    assert!(thin(config).plays_on().outages.is_empty());
    server.await_metric("rooms", 0);
    assert!(server.metric("sent_bytes_total") > 12 << 20 && server.refusals("send_queue_bytes") == 0);
}

#[test]
fn a_thin_only_match_is_not_served_until_it_has_a_result_or_is_closed() {
    let mut server = Server::start(refereed);
    let players = ["won", "closed", "left"].map(|room| thin(server.client(room, 1)));
    let ids = players.each_ref().map(|player| player.plays_on().id.unwrap());
    let tokens = players.each_ref().map(|player| format!("Phalanx-Token: {}", player.token.reveal()));
    let served = |server: &Server| {
        let listed = server.get("/matches.json").json();
        let served =
            [0, 1, 2].map(|at| server.get_with(&format!("/matches/{}.phx", ids[at]), &[&tokens[at]]).status == 200);
        assert!(listed.as_array().unwrap().len() <= served.iter().filter(|&&served| served).count());
        served
    };
    assert_eq!(served(&server), [false; 3]);
    let room = server.get("/rooms/won").json();
    assert_eq!((&room["thinOnly"], &room["refereed"]), (&json!(true), &json!(true)));
    server.admin(&format!("GET left/matches/{}.phx", ids[2]), "").is(200, "PHXMATCH");

    players[0].give(&0u8);
    eventually("the result opens it", || served(&server) == [true, false, false]);
    server.admin("DELETE closed", "").is(204, "");
    drop(players);
    server.restart();
    assert_eq!(served(&server), [true, true, false]);
    assert_eq!(column(&server.get("/matches.json").json(), "thinOnly"), json!([true, true]));
}

/// The last turn of the one journal that has been synced.
fn synced_turn(server: &Server) -> u64 {
    let synced = server.disk(|disk| disk.written[..disk.synced].to_vec());
    let mut file = Reader::open(&synced).unwrap();
    file.by_ref().for_each(|record| _ = record.unwrap());
    file.ledger().turn
}

#[test]
fn a_thin_only_room_sends_nothing_that_is_not_synced() {
    for syncs_fail in [true, false] {
        let server = Server::start(refereed);
        let mut config = server.client("a", 1);
        // Then heartbeats come often enough to wait for.
        settings(&mut config).timeout_millis = 2500;
        let player = thin(config);
        for _ in 0..3 {
            assert!(player.plays_on().turn <= synced_turn(&server));
        }
        server
            .disk(|disk| if syncs_fail { disk.sync_error = Some(ErrorKind::StorageFull) } else { disk.room = Some(3) });
        player.until("it is told", |seen| seen.notices.iter().any(|notice| notice.contains("disk is full")));
        server.get("/healthz").is(503, "disk is full");
        let heard = server.metric("received_messages_total");
        eventually("it has answered heartbeats", || server.metric("received_messages_total") >= heard + 2);
        let (seen, sealed) = (player.seen(), server.metric("turns_total"));
        assert!(seen.turn <= synced_turn(&server) && synced_turn(&server) < sealed, "{} of {sealed}", seen.turn);
        assert_eq!(seen.held, None, "the pause's own entry is not synced either");

        server.disk(|disk| (disk.sync_error, disk.room) = (None, None));
        let seen = player.plays_on();
        assert!(seen.turn <= synced_turn(&server) && seen.held.is_none());
    }
}

#[test]
fn a_thin_only_room_sends_its_clients_away_when_a_sync_fails_otherwise() {
    let server = Server::start(refereed);
    let player = thin(server.client("a", 1));
    player.plays_on();
    server.disk(|disk| disk.sync_error = Some(ErrorKind::Other));
    let seen = player.until("it is sent away", |seen| seen.outages.len() >= 2);
    assert!(seen.turn <= synced_turn(&server) && seen.outages[0].contains("cannot read or write"));
    server.disk(|disk| disk.sync_error = None);
    player.plays_on();
}

#[test]
fn one_address_cannot_take_every_referee() {
    let server = Server::start(|config| {
        refereed(config);
        config.limits.referees_per_address = 2;
    });
    let players = ["a", "b"].map(|room| thin(server.client(room, 1)));
    players.iter().for_each(|player| _ = player.plays_on());
    thin(server.client("c", 1)).is_denied(DenialKind::NoReferee, "have 2 referees");
    server.admin("PUT d", r#"{ "game": "minimal", "seats": 1, "settings": { "rate": 500 } }"#).is(201, "");
    let _booked = thin(server.client("d", 1)).plays_on();
    drop(players);
    server.await_metric("rooms", 0);
    thin(server.client("e", 1)).plays_on();
}
