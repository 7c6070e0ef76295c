//! Rare ways to split a match, which seeded faults seldom reach.

use phalanx_netcode::{Event, Patience};
use phalanx_simulator::{Game, Net, secs};

#[test]
fn a_client_is_told_of_its_divergence_after_the_room_has_dropped_those_entries() {
    let mut net = Net::new(Game::minimal(), 2);
    (net.settings.drop_millis, net.settings.snapshot_every) = (0, 10);
    let [a, b] = net.begin();
    net.play(100);
    net.crash(a);
    net.unplug(b);
    net.cut_power(0, 1000);
    net.restart_relay(0);
    let a = net.restart(a);
    net.run_until(|net| net[a].turn() > 300);
    net.crash_relay(0);
    net.restart_relay(0);
    net.run_until(|net| net[a].turn() > 320);

    net.plug(b);
    net.play(10);
    assert!(net[b].events.contains(&Event::Diverged));
}

#[test]
fn a_majority_that_lost_its_own_network_does_not_fork_the_match() {
    for outage in 8..20 {
        let mut net = Net::new(Game::minimal(), 3);
        (net.settings.drop_millis, net.settings.patience) = (0, Patience::Turns(0));
        net.settings.relays = net.relays.iter().map(|relay| relay.address.clone()).collect();
        let [_, b, c] = net.begin();
        net.play(10);
        [b, c].into_iter().for_each(|who| net.unplug(who));
        net.run_for(secs(outage));
        [b, c].into_iter().for_each(|who| net.plug(who));
        net.play(100);
        net.assert_agreement();
        assert!(net.relays[1..].iter().all(|relay| relay.store.journals.is_empty()));
    }
}
