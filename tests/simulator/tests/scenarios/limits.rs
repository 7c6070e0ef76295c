//! Budgets, large orders, clients that do not read, and counters that grow.

use std::time::Duration;

use phalanx_core::Seat;
use phalanx_netcode::{
    Event, Patience, SendError,
    limits::{COMMAND_OVERHEAD, MAX_COMMAND_BYTES, MAX_PENDING_BYTES, MAX_SEAT_BYTES_PER_TURN},
    wire::Control,
};
use phalanx_simulator::{Game, Net, SEND_QUEUE_BYTES, ms, secs};

use crate::support::*;

#[test]
fn a_command_over_the_limit_gives_its_sender_an_error_and_the_link_stays() {
    let (mut net, [a, b]) = playing(|_| ());
    let limit = MAX_COMMAND_BYTES;
    let sent = [limit - 1, limit, limit + 1, 1].map(|len| net[b].client.send(vec![7; len]));
    assert_eq!(sent, [Ok(1), Ok(2), Err(SendError::TooLarge(limit + 1, limit)), Ok(3)]);
    assert_sound(&mut net, 0);
    assert_eq!(Vec::from_iter(net[a].commands().iter().map(|command| command.bytes.len())), [limit - 1, limit, 1]);
    assert!(net[b].is_alive() && net[b].reconnects() == 0);
}

#[test]
fn backlogs_that_are_flushed_together_keep_to_the_budget_of_each_seat_and_turn() {
    for (patience, paused) in [(Patience::Unlimited, false), (Patience::Turns(0), false), (Patience::Unlimited, true)] {
        let (mut net, players) = playing::<3>(|settings| settings.patience = patience);
        ask(&mut net, players[0], Control::Pause(paused));
        net.crash_relay(0);
        net.run_for(ms(50));
        let each = MAX_PENDING_BYTES / (4000 + COMMAND_OVERHEAD);
        for who in players {
            (0..each).for_each(|index| _ = net[who].client.send(vec![index as u8; 4000]).unwrap());
            assert_eq!(net[who].client.send(vec![0; 4000]), Err(SendError::Backlog));
        }
        net.restart_relay(0);
        net.run_for(secs(2));
        let peer = &net[players[0]];
        let batches = peer.events.iter().map(|event| match event {
            Event::Turn { commands, .. } => &commands[..],
            Event::Entry(entry) => entry.commands(),
            _ => &[],
        });
        let most = batches.flat_map(|batch| batch.chunk_by(|a, b| a.seat == b.seat)).map(<[_]>::len).max();
        assert_eq!(most, Some(MAX_SEAT_BYTES_PER_TURN / (4000 + COMMAND_OVERHEAD)));
        for seat in (0..3).map(Seat) {
            assert!(peer.commands().iter().filter(|it| it.seat == seat).map(|it| it.bytes[0]).eq(0..each as u8));
        }
        assert_eq!(net.relays[0].closed, [""; 0]);
    }
}

#[test]
fn a_client_that_does_not_read_is_closed_and_the_others_keep_their_pace() {
    for observes in [false, true] {
        let patience = if observes { Patience::Unlimited } else { Patience::Turns(0) };
        let (mut net, [a, b]) = playing(|it| (it.patience, it.drop_millis) = (patience, 0));
        let deaf = if observes { net.observe() } else { b };
        net.play(10);
        net[deaf].line.reads = [false; 2];
        for _ in 0..80 {
            net[a].client.send(vec![7; 60_000]).unwrap();
            assert_eq!(turns_in(&mut net, a, ms(50)), 1);
        }
        assert_eq!(net.relays[0].closed, ["the client does not read"]);
        assert!(net.relays[0].longest_queue <= SEND_QUEUE_BYTES + MAX_SEAT_BYTES_PER_TURN);
        net[deaf].line.reads = [true; 2];
        assert_eq!(longest_gap(&mut net, a, secs(3)), ms(50));
        assert_eq!(net[deaf].ledger(), net[a].ledger());
    }
}

#[test]
fn turns_and_clocks_pass_every_power_of_two() {
    let units = [Duration::from_micros, Duration::from_millis, Duration::from_secs];
    for (bits, unit) in [16, 31, 32].into_iter().flat_map(|bits| units.map(|unit| (bits, unit))) {
        for patience in [Patience::Unlimited, Patience::Turns(2)] {
            let mut net = Net::new(Game::minimal(), 2);
            let (edge, clock) = (1_u64 << bits, unit(1 << bits).saturating_sub(secs(1)));
            (net.setup.first_turn, net.settings.patience, net.relays[0].clock) = (edge - 30, patience, clock);
            let [a, b] = [net.join(), net.join()];
            net[a].clock = clock;
            net.play(5);
            let (mut orders, before) = (Orders::default(), net[a].turn());
            orders.give(&mut net, &[a, b], secs(3));
            assert_eq!(net[a].turn() - before, 60);
            net.crash_relay(0);
            net.restart_relay(0);
            net.observe();
            assert_sound(&mut net, 0);
            orders.assert_ran(&net[b]);
            assert!(net[a].prints().into_keys().eq(edge - 30..=net[a].turn()));
            assert!(net[a].client.agreed() > Some(edge + 40) && net.living().count() == 3);
        }
    }
}
