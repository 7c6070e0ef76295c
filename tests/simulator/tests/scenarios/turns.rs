//! Sealing turns: patience, the clock, input delay, ordering, and slow clients.

use std::collections::BTreeSet;

use phalanx_core::Seat;
use phalanx_netcode::{
    Delay, Event, Patience,
    wire::{Control, Down, Up},
};
use phalanx_simulator::{Game, Net, ROOM, ms, secs};

use crate::support::*;

const PATIENCES: [Patience; 3] = [Patience::Unlimited, Patience::Turns(0), Patience::Turns(6)];

#[test]
fn strict_lockstep_waits_for_all_and_a_stall_shifts_the_clock() {
    let (mut net, [a, b, c]) = playing(|_| ());
    net[c].busy_until = net.now() + secs(3);
    assert_eq!(turns_in(&mut net, a, ms(2999)), 2, "only the turns that the sleeper had promised");
    assert_eq!(net[b].turn(), net[c].turn() + 2);
    assert_eq!(turns_in(&mut net, a, secs(2)), 40, "the lost turns are not made up");
    assert_sound(&mut net, 0);
}

#[test]
fn in_strict_lockstep_no_peer_is_more_than_the_input_delay_ahead() {
    for delay in [1, 2, 5] {
        let mut net = Net::new(Game::minimal(), 3);
        (net.settings.turn_micros, net.line.jitter) = (0, ms(20));
        let [a, _, slow] = [(); 3].map(|()| net.join_with(|config| config.input_delay = Delay::Turns(delay)));
        (net[slow].step_cost, net[slow].line.delay) = (ms(70), ms(90));
        let mut lead = 0;
        net.run_until(|net| {
            lead = lead.max(net[a].turn().saturating_sub(net[slow].turn()));
            net[slow].turn() >= 100
        });
        assert_eq!(lead, u64::from(delay));
    }
}

#[test]
fn with_no_patience_nobody_waits_and_a_late_command_moves_to_the_next_open_turn() {
    let (mut net, [a, b]) = playing(|settings| settings.patience = Patience::Turns(0));
    net.play(40);
    let given = net[b].turn();
    net[b].client.send(order(1)).unwrap();
    net.stall(b, ms(1010));
    assert_eq!(longest_gap(&mut net, a, secs(2)), ms(50));
    assert_eq!(net[a].landed(1, 1), Some(given + 21), "twenty turns were sealed in the stall");
    assert_sound(&mut net, 0);
}

#[test]
fn within_the_patience_a_late_command_lands_on_its_intended_turn() {
    let landing = |stall| {
        let (mut net, [a, b]) = playing(|settings| settings.patience = Patience::Turns(6));
        net.play(40);
        net[b].client.send(order(1)).unwrap();
        net.stall(b, stall);
        let gap = longest_gap(&mut net, a, secs(2));
        (net[a].landed(1, 1).unwrap(), net[a].turn(), gap)
    };
    let (punctual, late) = (landing(ms(0)), landing(ms(350)));
    assert_eq!((late.0, late.1), (punctual.0, punctual.1), "neither the command nor the clock has moved");
    assert!(punctual.2 == ms(50) && late.2 > ms(200), "the turn was held: {punctual:?}, {late:?}");
}

#[test]
fn a_seat_that_overruns_the_patience_is_awaited_no_more_until_it_has_caught_up() {
    let (mut net, [a, b]) = playing(|settings| settings.patience = Patience::Turns(6));
    let mut orders = Orders::default();
    orders.give(&mut net, &[a, b], secs(1));
    for _ in 0..2 {
        net[b].busy_until = net.now() + secs(4);
        assert_eq!(longest_gap(&mut net, a, secs(1)), ms(50 + 6 * 50));
        assert_eq!(longest_gap(&mut net, a, secs(2)), ms(50));
        assert_eq!(net[a].status().behind, [Seat(1)]);
        orders.give(&mut net, &[a, b], secs(4));
        assert_eq!((net[a].status().behind.len(), net[b].turn()), (0, net[a].turn()));
    }
    assert_sound(&mut net, 0);
    orders.assert_ran(&net[b]);
}

#[test]
fn turns_are_never_ahead_of_the_clock() {
    for patience in PATIENCES {
        let mut net = Net::new(Game::minimal(), 2);
        net.settings.patience = patience;
        let [a, _] = [(); 2].map(|()| net.join_with(|config| config.input_delay = Delay::Turns(100)));
        net.run_until(|net| net[a].turn() > 0);
        let began = net.now();
        net.run_until(|net| {
            assert!(ms(50 * (net[a].turn() - 1)) <= net.now() - began, "{patience:?}");
            net[a].turn() == 201
        });
        assert_eq!(net.now() - began, secs(10), "{patience:?}");
    }
}

#[test]
fn the_round_trip_caps_the_rate_only_in_strict_lockstep() {
    for (patience, turns) in PATIENCES.into_iter().zip([50, 200, 200]) {
        let mut net = Net::new(Game::minimal(), 2);
        (net.settings.patience, net.line.delay) = (patience, ms(200));
        let [a, b] = net.begin();
        net.run_for(secs(10));
        assert_eq!(turns_in(&mut net, a, secs(10)), turns, "{patience:?}");
        if patience != Patience::Unlimited {
            assert_eq!(longest_gap(&mut net, b, secs(2)), ms(50), "packets come in time: {patience:?}");
            assert_eq!(net[a].status().behind, []);
        }
    }
}

#[test]
fn a_command_runs_the_input_delay_after_the_coming_turn() {
    let mut net = Net::new(Game::minimal(), 3);
    let players = [1, 2, 7].map(|delay| net.join_with(|config| config.input_delay = Delay::Turns(delay)));
    net.play(10);
    players.iter().for_each(|&who| _ = net[who].client.send(order(1)).unwrap());
    net.play(10);
    assert_eq!([0, 1, 2].map(|seat| net[players[0]].landed(seat, 1)), [11 + 1, 11 + 2, 11 + 7].map(Some));
}

#[test]
fn adaptive_delay_follows_each_round_trip() {
    let mut net = Net::new(Game::minimal(), 2);
    let [near, far] = [(); 2].map(|()| net.join_with(|config| config.input_delay = Delay::Adaptive));
    net[far].line.delay = ms(190);
    net.run_for(secs(10));
    assert_eq!([near, far].map(|who| net[who].client.input_delay()), [2, 9]);
    assert_eq!(turns_in(&mut net, near, secs(5)), 100);
    net[far].line.delay = ms(10);
    net.run_for(secs(20));
    assert_eq!(net[far].client.input_delay(), 2);
    assert_sound(&mut net, 0);
}

#[test]
fn commands_are_ordered_by_seat_and_sequence_not_by_arrival() {
    let (mut net, [a, b, c]) = playing(|_| ());
    (net[a].line.delay, net[b].line.delay) = (ms(20), ms(15));
    for who in [c, b, a, b, c, a] {
        net[who].client.send(order(who.0)).unwrap();
    }
    net.play(5);
    for who in [a, b, c] {
        let ran = Vec::from_iter(net[who].commands().iter().map(|command| (command.seat.0, command.sequence)));
        assert_eq!(ran, [(0, 1), (0, 2), (1, 1), (1, 2), (2, 1), (2, 2)]);
        assert_eq!(net[who].landed(0, 1), net[who].landed(2, 2));
    }
}

#[test]
fn a_refusal_reaches_only_its_sender() {
    let (mut net, [a, b]) = playing(|_| ());
    net[b].client.send(order(1)).unwrap();
    net[b].client.send(vec![0x80, 0]).unwrap();
    assert_sound(&mut net, 0);
    assert_eq!([a, b].map(|who| net[who].count(|event| matches!(event, Event::Refused { .. }))), [0, 1]);
    assert!(net[b].saw(|event| matches!(event, Event::Refused { sequence: 2, .. })));
}

#[test]
fn an_idle_turn_takes_at_most_8_bytes_down_and_16_up() {
    for patience in PATIENCES {
        let mut net = Net::new(Game::minimal(), 8);
        (net.settings.patience, net.setup.first_turn) = (patience, 1_000_000);
        let [a, ..] = net.begin::<8>();
        net.play(20);
        let sizes = tap(&mut net, |it| {
            (matches!(it.up(), Some(Up::Packet(_))) || matches!(it.down(), Some(Down::Entry { .. })))
                .then_some(it.bytes.len())
        });
        let (received, sent) = (net[a].received.1, net[a].sent.1);
        net.play(400);
        let (down, up) = (net[a].received.1 - received, net[a].sent.1 - sent);
        assert!(down <= 8 * 400 && up <= 16 * 400, "{patience:?}: {down} down and {up} up in 400 turns");
        assert_eq!(BTreeSet::from_iter(sizes.take()), [7, 12].into(), "an entry, and a packet");
    }
}

#[test]
fn the_room_shows_who_holds_it_up() {
    let (mut net, [a, b, c]) = playing(|_| ());
    net[b].step_cost = ms(200);
    net.run_for(secs(3));
    assert_eq!([a, c].map(|who| net[who].status().holding.clone()), [[Seat(1)]; 2]);
    net[b].step_cost = ms(0);
    net.run_for(secs(3));
    assert_eq!(net[a].status().holding, []);
}

#[test]
fn with_limited_patience_the_others_play_on_and_a_slow_client_catches_up() {
    for patience in [0, 6] {
        let (mut net, [a, b]) = playing(|settings| settings.patience = Patience::Turns(patience));
        net[b].step_cost = ms(200);
        net.run_for(secs(4));
        assert_eq!(turns_in(&mut net, a, secs(20)), 400);
        assert!(net[b].client.behind() > 300);
        assert_eq!(net[a].status().behind, [Seat(1)], "patience {patience}");
        net[b].step_cost = ms(5);
        net.run_for(secs(5));
        assert_eq!((net[b].turn(), net[a].status().behind.len()), (net[a].turn(), 0));
        assert_sound(&mut net, 0);
    }
}

#[test]
fn a_turn_based_room_seals_on_a_command_and_sends_only_heartbeats_while_idle() {
    let mut net = Net::new(Game::minimal(), 2);
    net.settings.turn_based = true;
    let [a, b] = net.begin();
    for (turn, who) in [(1, a), (2, b), (3, b)] {
        net[who].client.send(order(turn)).unwrap();
        assert_eq!(net.run_until(|net| net[a].turn() == turn as u64), ms(20));
        net.run_for(secs(1));
    }
    let heartbeats = tap(&mut net, |it| Some(it.up() == Some(Up::Pong) || matches!(it.down(), Some(Down::Ping(_)))));
    net.run_for(secs(600));
    assert_eq!(*heartbeats.borrow(), [true; 2 * 2 * 300]);
    assert_eq!((net[b].turn(), net[b].client.agreed(), net[b].reconnects()), (3, Some(3), 0));
}

#[test]
fn messages_may_wait_for_the_turn_only_while_nothing_else_needs_them() {
    let slack = |net: &Net| net.relays[0].room(ROOM).unwrap().poll_slack(net.now());
    let (mut net, [a, b]) = playing(|_| ());
    net.run_until(|net| slack(net).is_some());
    let (due, turn) = (slack(&net).unwrap(), net.relays[0].room(ROOM).unwrap().info().unwrap().turn);
    net.run_until(|net| net.relays[0].room(ROOM).unwrap().info().unwrap().turn > turn);
    assert_eq!(net.now(), due);

    // A link that has yet to join, a turn that is held up, a pause, and packets whose arrival is timed.
    let raw = net.raw(0);
    net.run_for(ms(20));
    assert!(!net.run_within(secs(1), |net| slack(net).is_some()));
    net.raw_close(raw);
    net.stall(b, secs(2));
    net.run_for(ms(500));
    assert!(!net.run_within(secs(1), |net| slack(net).is_some()));
    ask(&mut net, a, Control::Pause(true));
    assert!(!net.run_within(secs(3), |net| slack(net).is_some()));
    let (mut net, [_]) = playing(|settings| settings.patience = Patience::Turns(2));
    assert!(!net.run_within(secs(1), |net| slack(net).is_some()));
}
