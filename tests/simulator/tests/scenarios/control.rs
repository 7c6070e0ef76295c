//! Pause, speed and the host.

use phalanx_core::{Holder, Portable, Seat};
use phalanx_netcode::{Entry, Event, Patience, PauseRule, Settings, wire::Control};
use phalanx_simulator::{Game, Net, ms, secs};

use crate::support::*;

#[test]
fn each_pause_rule_says_who_pauses_and_who_lifts() {
    let (host, guest, other) = (0, 1, 2);
    // Who asks for what, and whether the match then stands still under each rule.
    let steps = [
        (guest, true, [true, false, true]),
        (other, false, [false, false, false]),
        (host, true, [true, true, true]),
        (guest, false, [false, true, true]),
        (host, false, [false, false, false]),
        (guest, true, [true, false, true]),
        (host, true, [true, true, true]),
        (guest, false, [false, true, true]),
    ];
    for (index, rule) in [PauseRule::Anyone, PauseRule::Host, PauseRule::HostHolds].into_iter().enumerate() {
        let (mut net, players) = playing::<3>(|settings| settings.pause = rule);
        for (step, (who, pause, paused)) in steps.into_iter().enumerate() {
            net[players[who]].events.clear();
            ask(&mut net, players[who], Control::Pause(pause));
            let turns = turns_in(&mut net, players[other], secs(1));
            assert_eq!(turns, if paused[index] { 0 } else { 20 }, "{rule:?}, step {step}");
            let refused = paused[index] != pause || (rule == PauseRule::Host && who != host);
            assert_eq!(net[players[who]].was_told("only the host"), refused, "{rule:?}, step {step}");
        }
    }
}

#[test]
fn orders_given_in_a_pause_take_effect_at_once() {
    for patience in [Patience::Unlimited, Patience::Turns(0)] {
        let (mut net, [a, b]) = playing(|settings| settings.patience = patience);
        ask(&mut net, a, Control::Pause(true));
        let turn = net[a].turn();
        let goals = |net: &mut Net, turn| {
            net[a]
                .client
                .simulation()
                .inner
                .piece(turn, phalanx_core::PieceId { part: 1, column: 2, index: 0 })
                .unwrap()
        };
        let before = goals(&mut net, turn);
        net[b].client.send(order(5 + 32 * 7)).unwrap();
        assert_eq!(net.run_until(|net| net[a].commands().len() == 1), ms(20));
        assert_eq!(goals(&mut net, turn + 1), [&before[..8], &[0, 0, 5, 0, 0, 0, 7, 0]].concat());
        net[b].client.send(vec![9]).unwrap();
        assert_eq!(turns_in(&mut net, a, secs(1)), 0);
        assert!(net[b].saw(|event| matches!(event, Event::Refused { sequence: 2, .. })));
        ask(&mut net, b, Control::Pause(false));
        assert_sound(&mut net, 0);
        assert_eq!(net[a].commands().len(), 2);
    }
}

#[test]
fn a_pause_and_a_resume_that_cross_end_the_same_for_all() {
    for patience in [Patience::Unlimited, Patience::Turns(3)] {
        for offset in (0..=60).step_by(12) {
            let (mut net, [a, b]) = playing(|settings| settings.patience = patience);
            let mut orders = Orders::default();
            ask(&mut net, a, Control::Pause(true));
            net[b].line.delay = ms(40);
            orders.give(&mut net, &[a, b], ms(80));
            net[b].client.control(Control::Pause(true)).unwrap();
            net.run_for(ms(offset));
            net[a].client.control(Control::Pause(false)).unwrap();
            orders.give(&mut net, &[a, b], secs(1));
            // The later of the two to reach the room stands.
            assert_eq!([a, b].map(|who| net[who].ledger().is_paused()), [offset + 10 < 40; 2], "{offset} ms");
            assert_eq!(net[a].entries()[..2], net[b].entries()[..2]);
            ask(&mut net, a, Control::Pause(false));
            assert_sound(&mut net, 0);
            orders.assert_ran(&net[b]);
        }
    }
}

#[test]
fn a_pause_ends_when_its_pauser_is_gone_for_good() {
    for rule in [PauseRule::Anyone, PauseRule::Host, PauseRule::HostHolds] {
        for crashes in [false, true] {
            let (mut net, [host, b, _]) = playing(|settings| settings.pause = rule);
            ask(&mut net, host, Control::Pause(true));
            if crashes {
                net.crash(host);
                assert_eq!(turns_in(&mut net, b, secs(30)), 0);
            } else {
                net[host].client.leave();
            }
            assert!(net.run_within(ms(20), |net| !net[b].ledger().is_paused()), "{rule:?}");
            assert_sound(&mut net, 0);
        }
    }
}

#[test]
fn a_pause_outlasts_its_pausers_reconnect() {
    let (mut net, [a, b]) = playing(|_| ());
    ask(&mut net, b, Control::Pause(true));
    net.cut(b);
    assert_eq!(turns_in(&mut net, a, secs(60)), 0);
    assert_eq!(net[a].ledger().pause.map(|pause| pause.by), Some(Seat(1)));
}

#[test]
fn the_host_sets_the_speed() {
    for patience in [Patience::Unlimited, Patience::Turns(0), Patience::Turns(4)] {
        let (mut net, [host, b]) = playing(|settings| settings.patience = patience);
        ask(&mut net, b, Control::Speed(20_000));
        assert!(net[b].was_told("only the host"));
        ask(&mut net, host, Control::Speed(7));
        assert!(net[host].was_told("a turn must last from 1ms to 60s"));
        assert_eq!(turns_in(&mut net, b, secs(2)), 40);
        for (micros, turns) in [(20_000, 100), (500_000, 4), (40_000, 50)] {
            ask(&mut net, host, Control::Speed(micros));
            net.run_for(secs(1));
            assert_eq!(turns_in(&mut net, b, secs(2)), turns, "{patience:?}");
        }
        assert_sound(&mut net, 0);
    }
}

#[test]
fn the_cap_applies_in_realms_while_two_human_players_are_at_war() {
    let mut net = Net::new(Game::realms(), 3);
    (net.settings.turn_micros, net.settings.cap_micros) = (25_000, 100_000);
    let [host, b, c] =
        [0, 1, 2].map(|country| net.join_with(|it| _ = it.wish.options.insert("country".into(), country)));
    net.play(2);
    let mut pace = |who, command: realms::Command| {
        net[who].client.send(command.to_bytes()).unwrap();
        net.run_for(secs(1));
        assert!(!net[who].saw(|event| matches!(event, Event::Refused { .. })), "{command:?}");
        turns_in(&mut net, host, ms(500))
    };
    assert_eq!(pace(b, realms::Command::DeclareWar { on: 5 }), 20, "a war on the AI");
    assert_eq!(pace(b, realms::Command::DeclareWar { on: 2 }), 5);
    assert_eq!(pace(b, realms::Command::MakePeace { with: 2 }), 5);
    assert_eq!(pace(c, realms::Command::MakePeace { with: 1 }), 20);
    assert_eq!(pace(host, realms::Command::DeclareWar { on: 2 }), 5);
    ask(&mut net, host, Control::Cap(50_000));
    assert_eq!(turns_in(&mut net, b, ms(500)), 10);
    leave(&mut net, &[host]);
    net.run_for(ms(200));
    assert_eq!(turns_in(&mut net, b, ms(500)), 20, "the new host lifts the cap, as the AI now leads one side");
    assert_sound(&mut net, 0);
}

#[test]
fn the_lowest_remaining_seat_becomes_host_and_no_turn_is_missed() {
    for crashes in [false, true] {
        let (mut net, [a, b, c, d]) = playing(|settings: &mut Settings| settings.drop_millis = 0);
        for (leaver, heir) in [(a, b), (c, b), (b, d)] {
            if crashes {
                net.crash(leaver);
            } else {
                net[leaver].client.leave();
            }
            assert_eq!(longest_gap(&mut net, d, secs(1)), ms(50));
            assert_eq!(net[d].ledger().host, Some(net[heir].seat()));
            assert_eq!(net[d].ledger().seats[leaver.0].holder, Holder::Ai);
        }
        assert_eq!(net[d].count(|event| matches!(event, Event::Entry(Entry::Host(_)))), 2);
        ask(&mut net, d, Control::Speed(25_000));
        assert_eq!(turns_in(&mut net, d, secs(1)), 40);
        assert_sound(&mut net, 0);
    }
}
