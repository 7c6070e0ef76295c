//! Joining a lobby, seats and talk.

use std::collections::BTreeMap;

use phalanx_core::{Holder, Seat};
use phalanx_netcode::{
    Digest, Entry, Event, GameId, Opening, PackId, SendError,
    limits::{MAX_TEXT_BYTES, TALK_BURST},
    wire::{Control, Talk},
};
use phalanx_simulator::{Game, Net, ROOM, Who, ms, secs};

use crate::support::*;

fn pack(name: &str) -> PackId {
    PackId { name: name.into(), digest: Digest::of(name.as_bytes()) }
}

/// A lobby whose players are not ready.
fn gathered<const N: usize>(game: Game, seats: u16) -> (Net, [Who; N]) {
    let mut net = Net::new(game, seats);
    let players = [(); N].map(|()| net.join_with(|config| config.wish.unready = true));
    net.run_for(ms(100));
    (net, players)
}

#[test]
fn another_engine_module_pack_or_pack_order_is_refused_and_both_sides_see_both_values() {
    let mut game = Game::minimal();
    game.id.packs = vec![pack("a"), pack("b")];
    let (own, [a, b, c]) = (game.id.clone(), ["a", "b", "c"].map(|name| pack(name).digest));
    let cases = [
        (GameId { engine: "9.9.9".into(), ..own.clone() }, [own.engine.clone(), "engine 9.9.9".into()]),
        (GameId { module: c, ..own.clone() }, [own.module.to_string(), c.to_string()]),
        (GameId { packs: vec![pack("a"), pack("c")], ..own.clone() }, [b.to_string(), c.to_string()]),
        (GameId { packs: vec![pack("a")], ..own.clone() }, [b.to_string(), "none".into()]),
        (
            GameId { packs: vec![pack("b"), pack("a")], ..own.clone() },
            [format!("\"a\" ({a}), \"b\" ({b})"), format!("\"b\" ({b}), \"a\" ({a})")],
        ),
    ];
    for started in [false, true] {
        let (mut net, [host]) = gathered(game.clone(), 2);
        if started {
            ask(&mut net, host, Control::Begin);
        }
        for (other, values) in &cases {
            let stranger = net.join_with(|config| config.game = other.clone());
            let reason = refusal(&mut net, stranger);
            assert!(values.iter().all(|value| reason.contains(value)), "{reason}");
            assert!(net[host].was_told(&format!("{:?} could not join: {reason}", net[stranger].config.name)));
        }
        let renamed = net.join_with(|config| config.game.packs[0].name = "copy of a".into());
        net.run_for(secs(1));
        assert_eq!(net[renamed].seat(), Seat(1), "a pack is known by its digest alone");
    }
}

#[test]
fn the_relay_gets_the_module_and_packs_for_browsers_to_fetch_by_digest() {
    let (module, map) = (b"minimal".to_vec(), noise(3 << 20));
    let mut net = Net::new(Game::minimal(), 2);
    net.game.id.packs = vec![PackId { name: "map".into(), digest: Digest::of(&map) }];
    net.join_with(|config| config.assets = vec![map.clone().into(), module.clone().into()]);
    net.run_for(secs(1));
    assert_eq!(net.relays[0].room(ROOM).unwrap().info().unwrap().game, net.game.id);
    assert!(net.relays[0].store.assets == BTreeMap::from([module, map].map(|bytes| (Digest::of(&bytes), bytes))));
}

#[test]
fn a_client_that_leaves_at_once_first_hands_over_its_pack() {
    let (map, mut net) = (noise(3 << 20), Net::new(Game::minimal(), 1));
    (net.game.id.packs, net.settings.turn_micros) = (vec![PackId { name: "map".into(), digest: Digest::of(&map) }], 0);
    let who = net.join_with(|config| (config.assets, config.last_turn) = (vec![map.clone().into()], Some(1)));
    net.run_until(|net| net[who].events.contains(&Event::Left));
    assert!(net.relays[0].store.assets.get(&Digest::of(&map)) == Some(&map));
}

#[test]
fn the_lobby_shows_names_and_ready_marks_and_all_start_from_one_package() {
    let (mut net, [a, b]) = gathered(Game::skirmish(), 2);
    let marks = |net: &Net| Vec::from_iter(net[b].lobby().seats.iter().map(|seat| (seat.name.clone(), seat.ready)));
    assert_eq!(marks(&net), [(Some("p0".into()), false), (Some("p1".into()), false)]);
    ask(&mut net, a, Control::Ready(true));
    assert_eq!(marks(&net), [(Some("p0".into()), true), (Some("p1".into()), false)]);
    ask(&mut net, a, Control::Ready(false));
    ask(&mut net, b, Control::Ready(true));
    assert_eq!(net[a].client.turn(), None);
    ask(&mut net, a, Control::Ready(true));
    assert_eq!(net[a].client.header(), net[b].client.header());
    assert_eq!(net[b].client.header().unwrap().setup, net.setup);
    assert_eq!(net[a].ledger().seats[1].name, "p1");
}

#[test]
fn a_joiners_own_setup_yields_to_the_rooms() {
    let mut net = Net::new(Game::skirmish(), 2);
    net.setup.first_turn = 500;
    let (first, setup) = (net.join(), net.setup.clone());
    (net.setup.seed, net.setup.first_turn) = (99, 1);
    let second = net.join();
    net.run_until(|net| net[second].turn() >= 500);
    assert_eq!([first, second].map(|who| net[who].client.header().unwrap().setup.clone()), [setup.clone(), setup]);
}

#[test]
fn the_first_to_join_gets_a_seat_that_two_want() {
    let mut net = Net::new(Game::minimal(), 3);
    let [first, second] = [(); 2].map(|()| net.join_with(|config| config.wish.seat = Some(Seat(2))));
    net.run_for(ms(100));
    assert_eq!([first, second].map(|who| net[who].seat()), [Seat(2), Seat(0)]);
    assert!(net[second].was_told("seat 2 is not free, so you have seat 0"));
    let [_, surplus] = [net.join(), net.join()];
    assert!(refusal(&mut net, surplus).contains("every seat is taken"));
}

#[test]
fn the_first_to_join_gets_a_country_that_two_want() {
    let (mut net, [a, b]) = gathered(Game::realms(), 2);
    let choose = |country| Control::Choose([("country".into(), country)].into());
    let countries = |net: &Net| [0, 1].map(|seat| net[b].lobby().seats[seat].options.get("country").copied());
    ask(&mut net, b, choose(4));
    assert_eq!(countries(&net), [None, Some(4)]);
    ask(&mut net, a, choose(4));
    assert_eq!(countries(&net), [Some(4), None]);
    ask(&mut net, b, choose(6));
    assert!(net[b].was_told("\"country\" cannot be 6; the game offers country (0 to 5)"));
    ask(&mut net, b, choose(5));
    ask(&mut net, a, Control::Begin);
    let seats = &net[a].client.header().unwrap().setup.seats;
    assert_eq!([0, 1].map(|seat| seats[seat].options["country"]), [4, 5]);
    assert_sound(&mut net, 0);
}

#[test]
fn a_rooms_password_holds_in_the_lobby_in_play_and_after_a_restart() {
    let mut net = Net::new(Game::minimal(), 2);
    let join = |net: &mut Net, password: Option<&str>, observe| {
        net.join_with(|config| (config.wish.password, config.wish.observe) = (password.map(Into::into), observe))
    };
    let knock = |net: &mut Net| {
        for (password, reason) in [(None, "the room needs a password"), (Some("no"), "the room's password is wrong")] {
            for observe in [false, true] {
                let stranger = join(net, password, observe);
                assert_eq!(refusal(net, stranger), reason);
            }
        }
    };
    join(&mut net, Some("sesame"), false);
    knock(&mut net);
    join(&mut net, Some("sesame"), false);
    net.play(10);
    knock(&mut net);
    net.crash_relay(0);
    net.restart_relay(0);
    knock(&mut net);
    let friend = join(&mut net, Some("sesame"), true);
    assert_sound(&mut net, 0);
    assert!(net[friend].is_alive() && net.relays[0].room(ROOM).unwrap().info().unwrap().locked);
}

#[test]
fn only_the_host_kicks_in_the_lobby() {
    let (mut net, [host, b]) = gathered(Game::minimal(), 2);
    ask(&mut net, b, Control::Kick(Seat(0)));
    assert!(net[b].was_told("only the host") && net[host].is_alive());
    ask(&mut net, host, Control::Kick(Seat(1)));
    assert_eq!(refusal(&mut net, b), "the host removed you from the room");
    assert_eq!(net[host].lobby().seats[1].name, None);
}

#[test]
fn a_kick_in_play_gives_the_seat_to_the_ai_even_if_its_player_is_away() {
    for away in [false, true] {
        let (mut net, [host, b]) = playing(|_| ());
        ask(&mut net, b, Control::Kick(Seat(0)));
        assert!(net[b].was_told("only the host"));
        if away {
            net.unplug(b);
            net.run_for(secs(1));
        }
        ask(&mut net, host, Control::Kick(Seat(1)));
        net.plug(b);
        assert!(refusal(&mut net, b).contains("removed"));
        assert!(net[host].events.contains(&Event::Entry(Entry::Kick(Seat(1)))));
        assert_eq!((net[host].ledger().seats[1].holder, net[host].ledger().is_paused()), (Holder::Ai, false));
        assert_sound(&mut net, 0);
    }
}

#[test]
fn ai_seats_are_played_on_every_client_and_their_commands_never_travel() {
    let prints = [Holder::Ai, Holder::Empty].map(|holder| {
        let mut net = Net::new(Game::minimal(), 3);
        net.setup.seats[1].holder = holder;
        let [a, b] = net.begin();
        net.play(200);
        assert_eq!((net[b].seat(), net[a].commands().len()), (Seat(2), 0));
        assert_sound(&mut net, 0);
        let dots = phalanx_core::PieceId { part: 1, column: 1, index: 0 };
        let turn = net[a].turn();
        net[a].client.simulation().inner.piece(turn, dots).unwrap()
    });
    assert_ne!(prints[0], prints[1], "the AI has moved its dot");
}

#[test]
fn the_host_gives_seats_to_the_ai_or_starts_without_players() {
    let (mut net, [host, b]) = gathered(Game::minimal(), 4);
    ask(&mut net, b, Control::SetAi(Seat(2), true));
    ask(&mut net, b, Control::Begin);
    assert_eq!(net[b].count(|event| *event == Event::Notice("only the host can do that".into())), 2);
    ask(&mut net, host, Control::SetAi(Seat(1), true));
    assert!(net[host].was_told("seat 1 is not free"));
    ask(&mut net, host, Control::SetAi(Seat(2), true));
    let holders = Vec::from_iter(net[b].lobby().seats.iter().map(|seat| seat.holder));
    assert_eq!(holders, [Holder::Player, Holder::Player, Holder::Ai, Holder::Player]);
    ask(&mut net, host, Control::Begin);
    let holders = Vec::from_iter(net[b].ledger().seats.iter().map(|seat| seat.holder));
    assert_eq!(holders, [Holder::Player, Holder::Player, Holder::Ai, Holder::Ai]);
}

#[test]
fn the_lowest_seat_runs_a_lobby_that_its_host_has_left() {
    let (mut net, [host, b, c]) = gathered(Game::minimal(), 4);
    leave(&mut net, &[host]);
    assert_eq!([b, c].map(|who| net[who].lobby().host), [Some(Seat(1)); 2]);
}

#[test]
fn a_room_that_does_not_exist_is_named() {
    let mut net = Net::new(Game::minimal(), 2);
    let lost = net.join_with(|config| config.opening = Opening::None);
    assert_eq!(refusal(&mut net, lost), "there is no room \"room\"");
}

#[test]
fn talk_goes_to_all_or_to_chosen_seats_and_not_into_the_stream() {
    for started in [false, true] {
        let run = |talks: bool| {
            let (mut net, [a, b, c]) = gathered(Game::minimal(), 3);
            let observer = net.observe();
            if started {
                ask(&mut net, a, Control::Begin);
            }
            net.run_for(secs(1));
            let (chat, ping) = (Talk::Chat("<b>hello</b>".into()), Talk::Signal(vec![0, 255, 7]));
            if talks {
                for to in [None, Some(vec![Seat(2)])] {
                    net[b].client.say(to.clone(), chat.clone()).unwrap();
                    net[b].client.say(to, ping.clone()).unwrap();
                }
            }
            ask(&mut net, a, Control::Begin);
            net.run_for(secs(1));
            let all = [(false, &chat), (false, &ping), (true, &chat), (true, &ping)];
            for (who, heard) in [(a, 2), (b, 4), (c, 4), (observer, 2)].into_iter().filter(|_| talks) {
                let said =
                    net[who].events.iter().filter_map(|it| if let Event::Said(it) = it { Some(it) } else { None });
                assert!(said.clone().all(|said| (said.seat, &*said.name) == (Some(Seat(1)), "p1")));
                assert_eq!(Vec::from_iter(said.map(|said| (said.private, &said.talk))), all[..heard]);
            }
            net.relays[0].journal().bytes.clone()
        };
        assert!(run(true) == run(false), "talk leaves no trace in the journal");
    }
}

#[test]
fn talk_is_limited_in_length_and_rate() {
    let (mut net, [a, b]) = playing(|_| ());
    let line = |len| Talk::Chat("x".repeat(len));
    assert_eq!(net[a].client.say(None, line(MAX_TEXT_BYTES + 1)), Err(SendError::TooLong(MAX_TEXT_BYTES + 1)));
    (0..100).for_each(|_| net[a].client.say(None, line(MAX_TEXT_BYTES)).unwrap());
    assert_sound(&mut net, 0);
    assert_eq!(net[b].count(|event| matches!(event, Event::Said(_))), TALK_BURST as usize);
    assert!(net[a].was_told("too much at once") && net[a].reconnects() == 0);
}
