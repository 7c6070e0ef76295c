//! Players drop, and return.

use phalanx_core::{Holder, Seat};
use phalanx_netcode::{
    ClientError, Entry, Event, Patience,
    limits::{FIRST_RETRY_PAUSE, MAX_RETRY_PAUSE},
    wire::{Control, Up},
};
use phalanx_simulator::{Game, Net, ms, secs};

use crate::support::*;

#[test]
fn the_room_pauses_for_the_drop_time_and_then_the_ai_takes_the_seat() {
    for seconds in [0, 30, 60, 120, 7] {
        let (mut net, [a, b]) = playing(|settings| settings.drop_millis = seconds * 1000);
        let turn = net[a].turn();
        net.crash(b);
        let waited = net.run_until(|net| net[a].ledger().seats[1].holder == Holder::Ai);
        assert_eq!(waited, secs(seconds.into()) + ms(20));
        assert!(net[a].entries().contains(&(turn, handed(1, Holder::Ai))), "no turn was played meanwhile");
        let shown = |event: &Event| matches!(event, Event::Status(it) if matches!(it.away[..], [(Seat(1), left)] if left + 300 > seconds * 1000));
        assert_eq!(net[a].saw(shown), seconds > 0);
        assert_sound(&mut net, 0);
        assert_eq!(net[a].status().away, []);
    }
}

#[test]
fn a_half_open_link_is_found_by_heartbeat() {
    let (mut net, [a, b]) = playing(|_| ());
    net.half_open(b);
    net[b].line.blocked = vec![0];
    let found = net.run_until(|net| net[a].ledger().seats[1].away);
    assert!((ms(9900)..=secs(12)).contains(&found), "{found:?}");
    assert_eq!(net.relays[0].closed, ["the client was silent for 10s"]);
    assert!(net[b].events.contains(&Event::Reconnecting("it was silent for 10s".into())));
}

#[test]
fn a_client_that_has_stopped_stepping_counts_as_dropped() {
    let (mut net, [a, b]) = playing(|_| ());
    net[b].busy_until = net.now() + secs(3600);
    net.run_for(secs(43));
    assert_eq!(net[a].ledger().seats[1].holder, Holder::Ai);
    net[b].busy_until = net.now();
    assert_sound(&mut net, 0);
    assert_eq!(net[a].ledger().seats[1].holder, Holder::Player);
}

#[test]
fn half_open_and_closing_links_are_survived_in_lobby_pause_and_play() {
    let faults = [Net::half_open, Net::cut, Net::cut_unnoticed];
    for (fault, state) in faults.into_iter().flat_map(|fault| ["lobby", "pause", "play"].map(|state| (fault, state))) {
        let mut net = Net::new(Game::minimal(), 2);
        let [a, b] = [net.join_with(|config| config.wish.unready = state == "lobby"), net.join()];
        let mut orders = Orders::default();
        net.run_for(secs(1));
        if state == "pause" {
            ask(&mut net, a, Control::Pause(true));
        }
        net.run_for(secs(30));
        assert_eq!(net[b].reconnects(), 0, "an idle link stays up: {state}");
        fault(&mut net, b);
        if state != "lobby" {
            orders.give(&mut net, &[a, b], secs(1));
        }
        net.run_for(secs(14));
        assert_eq!((net[a].reconnects(), net[b].reconnects(), net[b].seat()), (0, 1, Seat(1)), "{state}");
        ask(&mut net, a, if state == "lobby" { Control::Ready(true) } else { Control::Pause(false) });
        assert_sound(&mut net, 0);
        orders.assert_ran(&net[b]);
        assert!(!net[a].events.contains(&Event::Entry(handed(1, Holder::Ai))));
    }
}

#[test]
fn a_client_comes_back_by_itself_and_loses_no_command() {
    for patience in [Patience::Unlimited, Patience::Turns(0), Patience::Turns(4)] {
        for (outage, changes) in
            [(5, vec![]), (40, vec![handed(1, Holder::Ai), Entry::Seat(phalanx_core::SeatChange::back(Seat(1)))])]
        {
            let (mut net, [a, b]) = playing(|settings| settings.patience = patience);
            let mut orders = Orders::default();
            orders.give(&mut net, &[a, b], secs(1));
            net.unplug(b);
            orders.give(&mut net, &[a, b], secs(1));
            net.run_for(secs(outage));
            net.plug(b);
            orders.give(&mut net, &[a, b], secs(3));
            assert_sound(&mut net, 0);
            [a, b].iter().for_each(|&who| orders.assert_ran(&net[who]));
            let entries = net[a].entries().into_iter().map(|entry| entry.1);
            assert_eq!(Vec::from_iter(entries.filter(|entry| entry.seat_change().is_some())), changes);
            assert_eq!(net[b].count(|event| *event == Event::Reconnected), 1);
        }
    }
}

#[test]
fn the_token_gives_the_seat_back_to_a_new_process_and_to_nobody_else() {
    for outage in [1, 100] {
        let (mut net, [a, b, _]) = playing(|_| ());
        net[b].client.send(order(1)).unwrap();
        net.play(100);
        net.crash(b);
        net.run_for(secs(outage));
        let stranger = net.join_with(|config| config.wish.seat = Some(Seat(1)));
        assert!(refusal(&mut net, stranger).contains("kept for its token"));
        let again = net.restart(b);
        net.play(5);
        assert_eq!((net[again].seat(), net[again].client.send(order(2))), (Seat(1), Ok(2)));
        assert_sound(&mut net, 0);
        assert_eq!(Vec::from_iter(net[a].commands().iter().map(|it| it.bytes.clone())), [order(1), order(2)]);
        assert_eq!(net[a].ledger().seats[1].holder, Holder::Player);
    }
}

#[test]
fn a_second_process_with_the_token_fences_the_first_for_good() {
    let (mut net, [_, b]) = playing(|_| ());
    let again = net.restart(b);
    assert!(refusal(&mut net, b).contains("another client has taken it"));
    assert_sound(&mut net, 0);
    assert_eq!((net[again].seat(), net[again].reconnects()), (Seat(1), 0));
}

#[test]
fn a_reconnect_that_races_its_old_socket_evicts_nobody_and_doubles_nothing() {
    for offset in (0..50).step_by(7) {
        for old_delay in [10, 300, 3000] {
            let (mut net, [a, b]) = playing(|_| ());
            let mut orders = Orders::default();
            orders.give(&mut net, &[a, b], ms(200));
            net.run_for(ms(offset));
            // The old socket's last packets and its close are still under way when the new one has its seat.
            net[b].line.delay = ms(old_delay);
            orders.give(&mut net, &[a, b], ms(80));
            let now = net.now();
            net[b].client.handle_close(now, phalanx_netcode::Lane::Turns, "reset");
            net.run_for(ms(1));
            net[b].line.delay = ms(10);
            orders.give(&mut net, &[a, b], secs(4));
            assert_sound(&mut net, 0);
            orders.assert_ran(&net[a]);
            assert_eq!((net[b].reconnects(), net[a].ledger().seats[1].holder), (1, Holder::Player));
        }
    }
}

#[test]
fn a_departure_at_any_moment_happens_on_one_turn_everywhere_and_in_the_replay() {
    for patience in [Patience::Unlimited, Patience::Turns(0)] {
        for offset in 0..50 {
            let (mut net, [a, b, c, d]) = playing(|it| (it.patience, it.drop_millis) = (patience, 0));
            net.peers.iter_mut().for_each(|peer| peer.bot = true);
            net[b].line.delay = ms(35);
            net.run_for(ms(200 + offset));
            // By turns: a crash, a farewell, and both at once.
            let gone = &[vec![c], vec![d], vec![c, d]][offset as usize % 3];
            gone.iter().for_each(|&who| if who == c { net.crash(c) } else { net[d].client.leave() });
            assert_sound(&mut net, 0);
            assert_eq!(net[a].entries(), net[b].entries());
            for who in gone {
                assert_eq!(net[a].count(|event| *event == Event::Entry(handed(who.0 as u16, Holder::Ai))), 1);
            }
        }
    }
}

#[test]
fn a_departure_at_turn_0_replays() {
    for drop_millis in [0, 1000] {
        for crashes in [false, true] {
            let mut net = Net::new(Game::minimal(), 3);
            net.settings.drop_millis = drop_millis;
            let [a, b, c] = [(); 3].map(|()| net.join());
            net.run_until(|net| !net.relays[0].store.journals.is_empty());
            if crashes {
                net.crash(a);
            } else {
                net[a].client.leave();
            }
            assert_sound(&mut net, 0);
            assert_eq!(net[b].entries(), net[c].entries());
            assert!(net[b].entries().contains(&(0, handed(0, Holder::Ai))), "{:?}", net[b].entries());
            assert!(net[b].entries().contains(&(0, Entry::Host(Seat(1)))));
        }
    }
}

#[test]
fn retries_are_bounded_and_jittered() {
    let (mut net, players) = playing::<8>(|_| ());
    net.crash_relay(0);
    let (began, mut attempts) = (net.now(), players.map(|_| Vec::new()));
    // The clients are driven by hand, so that every attempt is seen.
    for (who, attempts) in players.into_iter().zip(&mut attempts) {
        let (client, mut now) = (&mut net[who].client, began);
        let error = loop {
            client.handle_close(now, phalanx_netcode::Lane::Turns, "refused");
            if let Some(error) = std::iter::repeat_with(|| client.poll_event(now)).take(9).find_map(Result::err) {
                break error;
            }
            now = client.poll_timeout();
            let transmits = std::iter::from_fn(|| client.poll_transmit(now));
            attempts.extend(transmits.filter(|it| matches!(it, phalanx_netcode::Transmit::Connect(..))).map(|_| now));
            assert!(attempts.len() <= 65);
        };
        assert_eq!(error, ClientError::Lost("ws://relay-0".into(), "refused".into()));
        assert!((secs(60)..=secs(60) + MAX_RETRY_PAUSE).contains(&(now - began)));
        assert!((FIRST_RETRY_PAUSE / 2..=FIRST_RETRY_PAUSE).contains(&(attempts[0] - began)));
        assert!(attempts[5..].windows(2).all(|it| (MAX_RETRY_PAUSE / 2..=MAX_RETRY_PAUSE).contains(&(it[1] - it[0]))));
    }
    let distinct = std::collections::BTreeSet::from_iter(attempts.iter().map(|times| times[5]));
    assert_eq!(distinct.len(), players.len());
}

#[test]
fn a_final_refusal_is_not_retried() {
    let (mut net, [host, b]) = playing(|_| ());
    let joins = tap(&mut net, |message| matches!(message.up(), Some(Up::Join(_))).then_some(message.who));
    let stranger = net.join();
    refusal(&mut net, stranger);
    ask(&mut net, host, Control::Kick(Seat(1)));
    net.run_for(secs(60));
    assert_eq!(*joins.borrow(), [stranger]);
    assert!(net[b].client.has_ended());
}
