//! Prints that differ.

use phalanx_core::{Print, Seat};
use phalanx_netcode::{Desync, Event, Patience, SendError, file::Record};
use phalanx_simulator::{Net, Who, secs};

use crate::support::*;

/// The one desync that each of these clients, the relay and the journal all report.
fn verdict(net: &mut Net, players: &[Who]) -> Desync {
    net.run_for(secs(10));
    let [desync] = net.relays[0].desyncs.clone().try_into().expect("one desync");
    for &who in players {
        assert_eq!(net[who].count(|event| *event == Event::Desync(desync.clone())), 1);
        assert_eq!(net[who].client.send(order(0)), Err(SendError::NotPlaying));
    }
    assert!(net.relays[0].journal().records().contains(&Record::Desync(desync.clone())));
    assert_eq!(turns_in(net, players[0], secs(5)), 0);
    desync
}

#[test]
fn a_majority_names_the_odd_seat() {
    for patience in [Patience::Unlimited, Patience::Turns(0)] {
        let (mut net, [a, b, c]) = playing(|settings| settings.patience = patience);
        net[a].client.simulation().wrong_from = Some(25);
        let Desync { turn, prints, odd, agreed, .. } = verdict(&mut net, &[a, b, c]);
        let right = net[b].prints()[&25];
        assert_eq!((turn, odd, agreed), (25, vec![Seat(0)], Some(right)));
        assert_eq!(prints, [(Seat(0), Print(right.0 ^ 1)), (Seat(1), right), (Seat(2), right)]);
    }
}

#[test]
fn a_tie_names_nobody() {
    let (mut net, [a, b]) = playing(|_| ());
    net[b].client.simulation().wrong_from = Some(25);
    let Desync { turn, prints, odd, agreed, .. } = verdict(&mut net, &[a, b]);
    assert_eq!((turn, odd, agreed), (25, vec![], None));
    assert_eq!(prints, [a, b].map(|who| (net[who].seat(), net[who].prints()[&25])));
}

#[test]
fn sparse_prints_find_it_on_the_next_compared_turn() {
    let (mut net, [a, b, c]) = playing(|settings| settings.print_every = 30);
    net[c].client.simulation().wrong_from = Some(61);
    let desync = verdict(&mut net, &[a, b, c]);
    assert_eq!((desync.turn, desync.odd), (90, vec![Seat(2)]));
    assert_eq!(Vec::from_iter(net[a].prints().into_keys()), [30, 60, 90]);
    assert_eq!(net[a].client.agreed(), Some(60));
}

#[test]
fn an_observer_that_differs_is_told_and_stops_nobody() {
    let (mut net, [a, _]) = playing(|_| ());
    let observer = net.observe();
    net[observer].client.simulation().wrong_from = Some(40);
    assert_eq!(longest_gap(&mut net, a, secs(5)).as_millis(), 50);
    assert!(net[observer].saw(|event| matches!(event, Event::Desync(desync) if (40..44).contains(&desync.turn))));
    assert_eq!(net.relays[0].desyncs, []);
}
