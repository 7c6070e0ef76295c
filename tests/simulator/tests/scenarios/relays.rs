//! Relays are killed, lose their journals, or are gone for good.

use phalanx_core::{Holder, Seat};
use phalanx_netcode::{
    Entry, Event, Patience,
    wire::{Control, Down, Want},
};
use phalanx_simulator::{Game, Net, Who, ms, secs};

use crate::support::*;

/// Checks that the match went on with one history, and with every command once.
#[track_caller]
fn assert_unbroken(net: &mut Net, relay: usize, orders: &Orders) {
    assert_sound(net, relay);
    for peer in &net.peers {
        assert!(peer.is_alive() && !peer.events.contains(&Event::Diverged), "{}", net.summary());
        assert!(peer.prints().into_keys().eq(1..=peer.turn()));
        assert!(peer.ledger().seats.iter().all(|seat| seat.holder == Holder::Player));
        orders.assert_ran(peer);
    }
}

/// A match whose room lists the other two relays.
fn listed<const N: usize>() -> (Net, [Who; N]) {
    playing(|settings| settings.relays = vec!["ws://relay-1".into(), "ws://relay-2".into()])
}

#[test]
fn after_a_kill_the_room_resumes_and_clients_return_by_themselves() {
    for patience in [Patience::Unlimited, Patience::Turns(0), Patience::Turns(4)] {
        let (mut net, players) = playing::<3>(|settings| settings.patience = patience);
        let mut orders = Orders::default();
        for offset in [0, 13, 29, 47] {
            orders.give(&mut net, &players, secs(3));
            net.run_for(ms(offset));
            net.crash_relay(0);
            orders.give(&mut net, &players, secs(1));
            net.restart_relay(0);
        }
        assert_unbroken(&mut net, 0, &orders);
        assert_eq!(net[players[0]].ledger().epoch.number, 4);
    }
}

#[test]
fn pause_speed_and_host_outlast_a_kill() {
    let (mut net, [a, b]) = playing(|_| ());
    ask(&mut net, a, Control::Speed(25_000));
    ask(&mut net, b, Control::Pause(true));
    net.crash_relay(0);
    net.restart_relay(0);
    assert_eq!(turns_in(&mut net, a, secs(40)), 0);
    ask(&mut net, b, Control::Pause(false));
    assert_eq!((turns_in(&mut net, a, secs(1)), net[b].ledger().host), (40, Some(Seat(0))));
}

#[test]
fn a_lobby_outlasts_a_kill() {
    let mut net = Net::new(Game::minimal(), 3);
    let [a, b] = [2, 1].map(|seat| net.join_with(|config| config.wish.seat = Some(Seat(seat))));
    net.run_for(secs(1));
    net.crash_relay(0);
    net.restart_relay(0);
    net.run_for(secs(1));
    let c = net.join();
    assert_sound(&mut net, 0);
    assert_eq!([a, b, c].map(|who| net[who].seat().0), [2, 1, 0]);
}

#[test]
fn clients_give_back_a_lost_tail_or_a_wholly_lost_journal() {
    for lost in [1, 17, 500, 5000, 15_000, usize::MAX] {
        let (mut net, players) = playing::<3>(|settings| settings.snapshot_every = 40);
        let mut orders = Orders::default();
        net[players[0]].line.delay = ms(45);
        orders.give(&mut net, &players, secs(8));
        net.cut_power(0, lost);
        net.restart_relay(0);
        orders.give(&mut net, &players, secs(1));
        assert_unbroken(&mut net, 0, &orders);
    }
}

#[test]
fn the_longest_tail_wins_even_if_it_comes_last() {
    let (mut net, [a, b]) = playing(|settings| settings.patience = Patience::Turns(0));
    let mut orders = Orders::default();
    net.half_open(a);
    orders.give(&mut net, &[a, b], secs(2));
    net.cut_power(0, 2000);
    net.unplug(b);
    net.restart_relay(0);
    net.run_for(secs(25));
    assert_eq!(net[a].waiting().unwrap().missing, [(Seat(1), "p1".into())]);
    net.plug(b);
    assert_unbroken(&mut net, 0, &orders);
}

#[test]
fn a_write_that_fails_at_any_offset_changes_no_turn_that_was_seen() {
    for offset in 0..64 {
        let (mut net, players) = playing::<2>(|_| ());
        let mut orders = Orders::default();
        orders.give(&mut net, &players, ms(200));
        net.run_for(ms(offset % 2 * 25));
        net.relays[0].tears_write = Some(offset as usize);
        net.run_until(|net| !net.relays[0].is_running());
        net.restart_relay(0);
        assert_unbroken(&mut net, 0, &orders);
    }
}

#[test]
fn a_late_client_with_another_history_is_told_so_and_joins_by_snapshot() {
    let (mut net, [a, b]) = playing(|settings| settings.patience = Patience::Turns(0));
    let kept = net.relays[0].journal().bytes.len();
    net.half_open(a);
    Orders::default().give(&mut net, &[b], secs(2));
    net.cut_power(0, 0);
    net.relays[0].journal().bytes.truncate(kept);
    net.unplug(b);
    net.restart_relay(0);
    net.run_for(secs(50));
    assert_eq!(net[a].ledger().seats[1].holder, Holder::Ai);
    assert_ne!(net[a].prints()[&40], net[b].prints()[&40]);
    net.plug(b);
    net.run_for(secs(4));
    assert_eq!(net[b].count(|event| *event == Event::Diverged), 1);
    net[b].client.send(order(999)).unwrap();
    assert_sound(&mut net, 0);
    assert_eq!((net[b].seat(), net[a].ledger().seats[1].holder), (Seat(1), Holder::Player));
    assert_eq!(net[a].commands().last().unwrap().bytes, order(999));
}

#[test]
fn clients_move_to_the_next_relay_where_the_lowest_seat_restores_the_match() {
    let (mut net, players) = listed::<3>();
    let (mut orders, id) = (Orders::default(), net.relays[0].journal().id);
    for gone in [0, 1] {
        orders.give(&mut net, &players, secs(2));
        let asked = tap(&mut net, |it| (it.down()? == Down::Wanted(Want::History(None))).then_some(it.who));
        net.crash_relay(gone);
        orders.give(&mut net, &players, secs(1));
        assert_unbroken(&mut net, gone + 1, &orders);
        assert_eq!((asked.take(), net.relays[gone + 1].journal().id), (vec![players[0]], id));
    }
}

#[test]
fn a_seat_that_is_behind_the_restoring_one_skips_no_turn() {
    let (mut net, [a, b]) = listed();
    net.play(10);
    net.half_open(b);
    net.run_for(ms(500));
    assert!(net[a].turn() > net[b].turn());
    net.crash_relay(0);
    net.cut(b);
    assert_sound(&mut net, 1);
    assert!(net[b].prints().into_keys().eq(1..=net[b].turn()));
}

#[test]
fn tokens_hold_on_the_next_relay() {
    let (mut net, [a, b, c]) = listed();
    net.crash(a);
    net.crash_relay(0);
    let asked = tap(&mut net, |it| (it.down()? == Down::Wanted(Want::History(None))).then_some(it.who));
    assert_sound(&mut net, 1);
    assert_eq!((asked.take(), net[c].ledger().seats[0].holder), (vec![b], Holder::Ai), "a majority needs no asking");
    let stranger = net.join_with(|config| config.relay = "ws://relay-1".into());
    assert!(refusal(&mut net, stranger).contains("kept for its token"));
    net[a].config.relay = "ws://relay-1".into();
    let again = net.restart(a);
    assert_sound(&mut net, 1);
    assert_eq!((net[again].seat(), net[c].ledger().seats[0].holder), (Seat(0), Holder::Player));
}

#[test]
fn a_minority_goes_on_elsewhere_only_as_a_fork_that_a_player_confirms() {
    let (mut net, [a, _, c]) = listed();
    net[c].line.blocked = vec![0];
    net.cut(c);
    let turn = net[c].turn();
    net.run_for(secs(120));
    net.run_until(|net| net[c].waiting().is_some_and(|waiting| waiting.needs_confirmation));
    assert_eq!(net[c].turn(), turn);
    assert_eq!(net[c].waiting().unwrap().missing, [(Seat(0), "p0".into()), (Seat(1), "p1".into())]);
    ask(&mut net, c, Control::Begin);
    net.run_for(secs(1));
    assert_eq!(turns_in(&mut net, c, secs(1)), 20);
    assert!(net[c].saw(|event| matches!(event, Event::Entry(Entry::Epoch(_)))));
    assert_eq!([a, c].map(|who| net[who].ledger().seats[0].holder), [Holder::Player, Holder::Ai]);
}

#[test]
fn a_minority_that_does_not_confirm_finds_its_way_back() {
    let (mut net, [a, _, c]) = listed();
    net[c].line.blocked = vec![0];
    net.cut(c);
    net.run_until(|net| net[c].waiting().is_some_and(|waiting| waiting.needs_confirmation));
    net.plug(c);
    net.run_until(|net| net[c].turn() == net[a].turn());
    assert_sound(&mut net, 0);
    assert!(!net[c].events.contains(&Event::Diverged) && net[a].ledger().seats[2].holder == Holder::Player);
}

#[test]
fn the_restoring_seat_locks_the_room_on_the_next_relay_with_its_password() {
    let mut net = Net::new(Game::minimal(), 2);
    net.settings.relays = vec!["ws://relay-1".into()];
    (0..2).for_each(|_| _ = net.join_with(|config| config.wish.password = Some("sesame".into())));
    net.play(10);
    net.crash_relay(0);
    assert_sound(&mut net, 1);
    let stranger = net.join_with(|config| (config.relay, config.wish.observe) = ("ws://relay-1".into(), true));
    assert_eq!(refusal(&mut net, stranger), "the room needs a password");
}

#[test]
fn a_locked_room_stays_locked_if_the_restoring_seat_has_only_its_token() {
    let mut net = Net::new(Game::minimal(), 1);
    net.settings.relays = vec!["ws://relay-1".into()];
    let mut token = None;
    let first = net.join_with(|config| (config.wish.password, token) = (Some("sesame".into()), Some(config.token)));
    net.play(10);
    net.crash(first);
    net.join_with(|config| config.token = token.unwrap());
    net.play(10);
    net.crash_relay(0);
    assert_sound(&mut net, 1);
    let stranger = net.join_with(|config| (config.relay, config.wish.observe) = ("ws://relay-1".into(), true));
    assert_eq!(refusal(&mut net, stranger), "the room needs a password");
}

#[test]
fn a_turn_based_room_outlasts_a_power_cut() {
    let mut net = Net::new(Game::minimal(), 2);
    net.settings.turn_based = true;
    let (players, mut orders) = (net.begin::<2>(), Orders::default());
    orders.give(&mut net, &players, secs(1));
    net.cut_power(0, 300);
    net.restart_relay(0);
    orders.give(&mut net, &players, secs(1));
    net.run_for(secs(15));
    let turn = net[players[0]].turn();
    orders.give(&mut net, &players[1..], ms(40));
    assert_eq!(players.map(|who| net[who].turn()), [turn + 1; 2]);
    players.iter().for_each(|&who| orders.assert_ran(&net[who]));
    net.assert_agreement();
}
