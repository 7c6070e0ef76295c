//! Matches that outlive their connections, clients and relays, with real processes and sockets.
//! `tests/simulator` has the same situations, and many more, on a virtual clock.

use std::{collections::BTreeMap, fs, net::TcpStream, path::Path};

use minimal::{Chase, Order};
use phalanx_core::{Portable, Setup, Vec2};
use phalanx_host_native::{Connection, Linked};
use phalanx_netcode::{
    Entry, Event, Opening, Settings,
    file::{Reader, Record},
    wire::{Control, Join, Origin, PROTOCOL, Up, Wish},
};
use tungstenite::Message;

use crate::{bot::*, proxy::Proxy, support::*};

fn prints_of(file: &Path) -> BTreeMap<u64, String> {
    let bytes = fs::read(file).unwrap();
    let print = |record| {
        if let Ok(Record::Print(turn, print)) = record { Some((turn, format!("{turn} {print}\n"))) } else { None }
    };
    Reader::open(&bytes).unwrap().filter_map(print).collect()
}

/// Slow enough that a match lasts while a test acts on it.
const PACE: &str = "--rate 200 --turns 900";

#[test]
fn the_relay_is_killed_with_or_without_the_tail_of_its_journal() {
    for lost_bytes in [0, 3001] {
        let (mut relay, dir) = (Relay::start(), tempfile::tempdir().unwrap());
        let front = Proxy::to(&relay.address);
        let mut bots = ["native", "wasmtime"]
            .map(|engine| Bot::start(&front.url(), dir.path(), &format!("{PACE} --engine {engine} --record {engine}")));
        bots[0].reach(200);
        front.retarget(None);
        relay.kill();
        let journal = fs::File::options().write(true).open(&relay.journals()[0]).unwrap();
        journal.set_len(journal.metadata().unwrap().len() - lost_bytes).unwrap();
        relay.restart();
        front.retarget(Some(&relay.address));

        let [(a, told), (b, _)] = bots.map(Bot::finish);
        assert!(
            a == b && a.lines().count() == 900 && told.contains("reconnected") && !told.contains("the AI takes"),
            "{told}"
        );
        assert_eq!(relay.journals().len(), 1);
        assert_replays_to(&relay.journals()[0], &a);
        assert_eq!(prints_of(&dir.path().join("wasmtime")).into_values().skip(1).collect::<String>(), a);
        assert_replays_to(&dir.path().join("wasmtime"), &a);
    }
}

#[test]
fn the_relay_is_gone_for_good_and_the_match_moves() {
    let (mut first, second, dir) = (Relay::start(), Relay::start(), tempfile::tempdir().unwrap());
    let front = Proxy::to(&first.address);
    let flags = format!("--rate 200 --next-relay {} --password sesame", second.url());
    let mut bots = [(); 2].map(|()| Bot::start(&front.url(), dir.path(), &flags));
    bots[0].reach(100);
    front.retarget(None);
    first.kill();

    bots.iter_mut().for_each(|bot| bot.tell("reconnected"));
    second.bot("--game skirmish --room a --observe").finish().fails_with("the room needs a password");
    let mut late = Bot::start(&second.url(), dir.path(), "--observe --password sesame");
    late.reach(1);
    let moved = turn_of(&late.prints.seen);
    bots.iter_mut().for_each(|bot| bot.reach(moved + 200));
    let [a, b] = bots.each_ref().map(|bot| &bot.prints.seen);
    assert!((a.starts_with(b) || b.starts_with(a)) && a.lines().map(turn_of).eq(1..=a.lines().count() as u64));
    assert!(a.contains(&late.prints.seen) && a.contains(&prints_of(&second.journals()[0])[&(moved + 100)]));
}

#[test]
fn a_killed_client_gets_its_seat_back_with_its_token() {
    let (relay, dir) = (Relay::start(), tempfile::tempdir().unwrap());
    let start = |flags: &str| Bot::start(&relay.url(), dir.path(), &format!("{PACE} --drop-time 600 {flags}"));
    let (mut stays, mut goes) = (start("--seat 0"), start("--seat 1 --name Ada --token-file token"));
    goes.reach(150);
    goes.process.kill();
    stays.tell("waiting up to");
    relay.bot("--game skirmish --room a").finish().fails_with("kept for its token");

    let ((back, told), (whole, seen)) = (start("--name Ada --token-file token").finish(), stays.finish());
    assert!(told.contains("playing seat 1") && told.contains("fetching a snapshot"), "{told}");
    assert!(whole.ends_with(&back) && back.contains("\n900 ") && !seen.contains("the AI takes"), "{seen}");
    let token = fs::read_to_string(dir.path().join("token")).unwrap().trim().parse::<phalanx_netcode::Token>().unwrap();
    assert!(!fs::read(&relay.journals()[0]).unwrap().windows(32).any(|window| window == token.0));
}

#[test]
fn the_ai_takes_a_dropped_seat_and_others_join_late() {
    let (relay, dir) = (Relay::start(), tempfile::tempdir().unwrap());
    let start = |flags: &str| {
        Bot::start(&relay.url(), dir.path(), &format!("--rate 200 --seats 3 --ai-seats 1 --drop-time 0 {flags}"))
    };
    let (mut stays, mut goes) = (start("--seat 1"), start("--seat 0"));
    goes.reach(100);
    goes.process.kill();
    stays.reach(200);
    let mut late = [start("--engine wasmtime --record late"), start("--observe")];
    stays.tell("the AI takes seat 0");
    stays.tell("seat 2 (bot) is played");
    for bot in &mut late {
        bot.reach(400);
        stays.reach(turn_of(bot.prints.seen.lines().last().unwrap()));
        assert!(stays.prints.seen.contains(&bot.prints.seen) && !bot.prints.seen.starts_with("1 "));
    }
    assert!(stays.prints.seen.contains(prints_of(&dir.path().join("late")).values().next().unwrap()));
}

#[test]
fn everyone_leaves_and_the_match_resumes_here_or_from_a_save_elsewhere() {
    let (mut relay, other, dir) = (Relay::start(), Relay::start(), tempfile::tempdir().unwrap());
    let play = |relay: &Relay, flags: [&str; 2]| {
        let [(a, told), (b, _)] = flags
            .map(|flags| Bot::start(&relay.url(), dir.path(), &format!("--rate 0 --drop-time 600 {flags}")))
            .map(Bot::finish);
        assert!(a.ends_with(&b) || b.ends_with(&a), "{told}");
        (a, told)
    };
    play(
        &relay,
        [
            "--turns 100 --seat 0 --token-file a --save save",
            "--turns 100 --seat 1 --token-file b --seat-password bumble-bee-12",
        ],
    );
    relay.restart();
    assert_eq!(relay.get_json("/rooms/a")["game"], "skirmish");
    relay
        .bot("--game skirmish --room a --seat 1 --seat-password wasp")
        .finish()
        .fails_with("password of seat 1 is wrong");
    let (prints, told) =
        play(&relay, ["--turns 200 --seat 1 --seat-password bumble-bee-12", "--turns 200 --token-file a"]);
    assert!(told.contains("playing seat 1") && prints.contains("\n200 "), "{told}");
    assert_replays_to(&relay.journals()[0], &prints);
    assert!(!fs::read(&relay.journals()[0]).unwrap().windows(13).any(|window| window == b"bumble-bee-12"));

    let (prints, told) =
        play(&other, ["--turns 150 --load save --token-file b", "--turns 150 --load save --token-file a"]);
    assert!(told.contains("playing seat 1 after turn 100") && prints.starts_with("101 "), "{told}");
    assert_replays_to(&other.journals()[0], &prints);
}

#[test]
fn an_offline_save_opens_a_room_that_waits_for_its_seats() {
    let (relay, dir) = (Relay::start(), tempfile::tempdir().unwrap());
    phalanx("run skirmish --turns 50 --save save").current_dir(&dir).finish().ok();
    let [(a, _), (b, _)] =
        [(); 2].map(|()| Bot::start(&relay.url(), dir.path(), "--load save --rate 0 --turns 80")).map(Bot::finish);
    assert!(a == b && a.starts_with("51 ") && a.lines().count() == 30);
}

#[test]
fn a_match_that_was_given_up_makes_way_for_a_new_one_and_its_token_still_resumes_it() {
    let (relay, dir) = (Relay::start(), tempfile::tempdir().unwrap());
    let [old, new, resumed] =
        ["--turns 9 --seed 1 --token-file token", "--turns 5 --seed 2", "--turns 12 --token-file token"].map(|flags| {
            let mut bot = relay.bot(&format!("--game minimal --room a --seats 1 --rate 0 --prints {flags}"));
            bot.current_dir(&dir).finish().ok()
        });
    assert!(new.starts_with("1 ") && !old.starts_with(&new) && resumed.starts_with(&old) && resumed.contains("\n12 "));
    assert_eq!(relay.journals().len(), 2);
    phalanx("serve --listen 127.0.0.1:0 --data")
        .arg(relay.data.path())
        .finish()
        .fails_with("another relay is using it");
}

#[test]
fn a_deleted_journal_frees_its_room() {
    let relay = Relay::start();
    for _ in 0..2 {
        relay.bot("--game minimal --room a --seats 1 --rate 0 --turns 5 --reconnect-for 0").finish().ok();
        fs::remove_file(&relay.journals()[0]).unwrap();
    }
}

#[test]
fn a_bot_that_never_played_leaves_the_save_alone() {
    let (relay, dir) = (Relay::start(), tempfile::tempdir().unwrap());
    phalanx("run skirmish --turns 20 --record file").current_dir(&dir).finish().ok();
    let before = fs::read(dir.path().join("file")).unwrap();
    let mut holder = Bot::start(&relay.url(), dir.path(), "--password p");
    holder.tell("1 of 2 seats");
    relay.bot("--game skirmish --room a --load file --save file").current_dir(&dir).finish().fails_with("password");
    assert_eq!(fs::read(dir.path().join("file")).unwrap(), before);
}

#[test]
#[cfg(unix)]
fn ctrl_c_makes_a_bot_save_and_give_up_its_seat() {
    let (relay, dir) = (Relay::start(), tempfile::tempdir().unwrap());
    let [mut stays, mut goes] = ["--seat 0", "--seat 1 --save save"]
        .map(|flags| Bot::start(&relay.url(), dir.path(), &format!("--drop-time 9999 {flags}")));
    goes.reach(5);
    goes.process.signal(rustix::process::Signal::INT);
    stays.tell("the AI takes seat 1");
    let prints = goes.prints.all();
    assert_eq!(goes.process.0.wait().unwrap().code(), Some(2));
    assert_replays_to(&dir.path().join("save"), &prints);
}

#[test]
fn packs_are_compared_and_the_relay_serves_them() {
    let (relay, dir) = (Relay::start(), tempfile::tempdir().unwrap());
    fs::copy(root().join("games/skirmish/packs/example.toml"), dir.path().join("a.toml")).unwrap();
    fs::write(dir.path().join("map"), vec![7; 300_000]).unwrap();
    let flags = "--rate 0 --turns 400 --pack a.toml --pack map";
    let mut bot = Bot::start(&relay.url(), dir.path(), flags);
    bot.tell("1 of 2 seats");
    let join =
        |packs: &str| relay.bot(&format!("--game skirmish --room a --observe {packs}")).current_dir(&dir).finish();
    join("--pack a.toml").fails_with("only the room has \"map\" (");
    join("--pack map --pack a.toml").fails_with("the packs differ in order");
    bot.tell("could not join: the packs differ");
    for pack in relay.get_json("/rooms/a")["packs"].as_array().unwrap() {
        let digest = pack["digest"].as_str().unwrap();
        // The bot hands them over in the background, so ask until they are there, as a browser does.
        let served =
            eventually("it is served", || Some(relay.get(&format!("/packs/{digest}"))).filter(|it| it.0 == 200));
        assert_eq!(phalanx_netcode::Digest::of(&served.1).to_string(), digest);
    }
    let (prints, _) = Bot::start(&relay.url(), dir.path(), flags).finish();
    assert_eq!(bot.finish().0, prints);
    assert_replays_to(&relay.journals()[0], &prints);
}

fn reach(game: &mut Connection<Linked<Chase>>, wanted: impl Fn(&Event) -> bool) {
    until(game, |event| wanted(&event).then_some(()));
}

#[test]
fn a_proxy_that_discards_or_cuts_in_lobby_pause_and_play_loses_no_command() {
    for fault in [Proxy::discard, Proxy::cut] {
        let relay = Relay::start();
        let proxy = Proxy::to(&relay.address);
        let mut settings = Settings::default().with_rate(200.0).unwrap();
        settings.timeout_millis = 1500;
        let mut game = relay.connect::<Chase>("a", &relay.module("minimal"), |config| {
            (config.relay, config.opening, config.wish.unready) =
                (proxy.url(), Opening::Lobby(Setup::new(1, 1), settings), true);
        });
        reach(&mut game, |event| matches!(event, Event::Lobby(_)));
        fault(&proxy);
        reach(&mut game, |event| matches!(event, Event::Reconnecting(_)));
        reach(&mut game, |event| matches!(event, Event::Lobby(_)));
        game.client().control(Control::Ready(true)).unwrap();
        reach(&mut game, |event| matches!(event, Event::Turn { .. }));

        for (number, paused) in [(1, true), (2, false)] {
            game.client().control(Control::Pause(paused)).unwrap();
            reach(&mut game, |event| matches!(event, Event::Entry(Entry::Pause(_))));
            fault(&proxy);
            game.send(&Order::MoveTo(Vec2::int(number, 0))).unwrap();
            reach(&mut game, |event| *event == Event::Reconnected);
            while game.world().unwrap().dots.goal[0] != Vec2::int(number, 0) {
                game.next_event().unwrap();
            }
            assert_eq!(game.client().ledger().unwrap().seats[0].accepted, number as u64);
        }
    }
}

#[test]
fn a_client_that_never_reads_is_dropped_and_holds_nobody_up() {
    let relay = Relay::start();
    let mut game = relay.connect::<Chase>("a", &relay.module("minimal"), |config| config.opening = unclocked(1));
    reach(&mut game, |event| *event == Event::Started);

    let (mut wish, id) = (Wish::default(), game.client().header().unwrap().game.clone());
    wish.observe = true;
    let (name, token, origin) = ("deaf".into(), phalanx_netcode::Token([1; 32]), Origin::Existing);
    let join = Join {
        name,
        platform: phalanx_netcode::Platform { name: "test".into(), module: false },
        game: id,
        token,
        session: 1,
        wish,
        origin,
        claimed: None,
        position: None,
        needs_world: false,
        has_assets: false,
    };
    let (mut deaf, _) =
        tungstenite::client(format!("{}/rooms/a", relay.url()), TcpStream::connect(&relay.address).unwrap()).unwrap();
    let print = phalanx_core::Simulation::print(game.client().simulation(), 0).unwrap();
    for message in [Up::Hello { protocol: PROTOCOL, capabilities: 0 }, Up::Join(Box::new(join)), Up::Ready(0, print)] {
        deaf.send(Message::binary(message.to_bytes())).unwrap();
    }
    let is_status = |message: Message| {
        matches!(phalanx_netcode::wire::decode(&message.into_data()), Ok(Some(phalanx_netcode::wire::Down::Status(_))))
    };
    while !is_status(deaf.read().unwrap()) {}

    // Far more than the relay's queue and the system's buffers hold. Its pongs keep the heartbeat from dropping it.
    for _ in 0..800 {
        game.client().send(vec![0xff; 60_000]).unwrap();
        reach(&mut game, |event| matches!(event, Event::Refused { .. }));
        _ = deaf.send(Message::binary(Up::Pong.to_bytes()));
    }
    let mut received = 0;
    while let Ok(message) = deaf.read() {
        received += message.len();
    }
    assert!(received < 400 * 60_000, "{received}");
}
