//! The in-memory network carries a match.

use phalanx_netcode::Event;
use phalanx_simulator::{Game, Net, ms};

#[test]
fn two_clients_play_at_the_rate_of_the_room() {
    for game in [Game::minimal(), Game::skirmish(), Game::realms()] {
        let mut net = Net::new(game, 2);
        let [a, b] = net.begin();
        (net[a].bot, net[b].bot) = (true, true);
        net.play(1);
        assert_eq!(net.play(400), ms(400 * 50));
        net.assert_agreement();
        assert!(!net[a].commands().is_empty());
    }
}

#[test]
fn a_late_client_joins_by_snapshot() {
    let mut net = Net::new(Game::skirmish(), 2);
    net.settings.drop_in = true;
    let [_] = net.begin();
    net.play(300);
    let late = net.join();
    net.play(50);
    net.assert_agreement();
    assert!(net[late].prints().keys().all(|&turn| turn > 300));
}

#[test]
fn a_client_that_is_cut_off_comes_back_with_its_command() {
    let mut net = Net::new(Game::minimal(), 2);
    let [a, b] = net.begin();
    net.play(10);
    net[b].client.send(vec![7]).unwrap();
    net.cut(b);
    net.play(20);
    net.assert_agreement();
    assert!(net[b].events.contains(&Event::Reconnected));
    assert_eq!(net[a].commands().len(), 1);
}
