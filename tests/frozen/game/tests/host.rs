//! A program that embeds the engine, as it could be written against the first release.

use std::{sync::Arc, thread};

use heirloom::{Heirloom, Order};
use phalanx_core::{Portable, Retention, Seat, Setup, Simulation};
use phalanx_host_native::{Compiled, Connection, DEFAULT_TIME_LIMIT, Linked, WasmReferees, client_config};
use phalanx_inspect::SelfTest;
use phalanx_netcode::{Delay, Digest, Event, GameId, Opening, Patience, Settings};
use phalanx_relay::{Config, Directory, Offer, Relay, Site};

const FROZEN: &str = "../built/heirloom.wasm";

fn with_packs<S: Simulation>(mut game: S) -> S {
    phalanx_pack::load(&["tuning.toml".into()], &mut game).unwrap();
    game
}

#[test]
fn it_passes_the_self_test() {
    SelfTest::of::<Heirloom>().seed(3).turns(120).seats(3).rule("crumbs", 500).run().unwrap();
}

#[test]
fn linked_rebuilt_and_frozen_it_is_one_game() {
    let rebuilt = phalanx_build::Crate::open(".").unwrap().module().unwrap().path;
    let instance =
        |path| Compiled::new(&std::fs::read(path).unwrap()).unwrap().instantiate(DEFAULT_TIME_LIMIT).unwrap();
    let games: [Box<dyn Simulation>; 3] =
        [Box::new(Linked::<Heirloom>::new()), Box::new(instance(rebuilt)), Box::new(instance(FROZEN.into()))];
    let [linked, rebuilt, frozen] = games.map(with_packs).map(|mut game| {
        game.start(&Setup::new(5, 2).with_rule("crumbs", 500)).unwrap();
        game.keep_checkpoints(Retention::turns(8)).unwrap();
        for _ in 0..100 {
            for command in game.suggest(Seat(0)).unwrap().into_iter().chain([Order::Hatch.to_bytes()]) {
                game.command(Seat(0), &command).unwrap();
            }
            game.step().unwrap();
        }
        game.restore(95).unwrap();
        (game.print(95).unwrap(), game.save(95).unwrap())
    });
    assert!(linked == frozen && rebuilt == frozen);
}

#[test]
fn a_native_client_plays_on_an_embedded_relay() {
    let (offer, data) = (Offer::read(FROZEN).unwrap(), tempfile::tempdir().unwrap());
    let (mut site, mut config) = (Site::default(), Config::default());
    site.add_file("index.html", "hello");
    site.add_game(offer.clone());
    config.referees = Some(Arc::new(WasmReferees::default()));
    config.limits.rooms = 4;
    let relay = Relay::new(Directory::open(data.path()).unwrap(), site, config).unwrap();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let (url, (stop, stopped)) = (format!("ws://{}", listener.local_addr().unwrap()), tokio::sync::oneshot::channel());
    let served = thread::spawn(move || runtime.block_on(relay.serve(listener, async { _ = stopped.await })));

    let mut game = with_packs(Linked::<Heirloom>::new());
    let described = Compiled::new(offer.module()).unwrap().instantiate(DEFAULT_TIME_LIMIT).unwrap().describe().unwrap();
    assert_eq!(described.parts, game.describe().unwrap().parts);
    let id = GameId::new(&described, Digest::of(offer.module()));
    let id = offer.packs().fold(id, |id, (name, bytes)| id.with_pack(name, bytes));
    let (mut config, mut settings) =
        (client_config(&url, "attic", id).unwrap(), Settings::default().with_rate(200.0).unwrap());
    settings.patience = Patience::Unlimited;
    config.opening = Opening::Lobby(Setup::new(1, 1), settings);
    (config.name, config.input_delay) = ("Ann".into(), Delay::Turns(1));
    let mut connection = Connection::open(game, config).unwrap();
    while connection.world().is_none_or(|world| world.ants.is_empty()) {
        if connection.next_event().unwrap() == Event::Started {
            connection.send(&Order::Hatch).unwrap();
        }
    }
    assert_eq!(connection.client().seat(), Some(Seat(0)));
    connection.client().leave();
    while connection.next_event().unwrap() != Event::Left {}
    stop.send(()).unwrap();
    served.join().unwrap();
}
