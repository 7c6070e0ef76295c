//! Four peers play a small realms world for a long time: 100 game years with `PHALANX_LONG`, and else 2.

use phalanx_netcode::Event;
use phalanx_simulator::{Game, Net, ms};

const INPUT_DELAY: u64 = 2;

#[test]
fn peers_agree_and_none_is_more_than_the_input_delay_ahead() {
    let turns = if std::env::var_os("PHALANX_LONG").is_some() { 36_525 } else { 731 };
    let mut net = Net::new(Game::of::<realms::Realms>(&[("locations", 200), ("countries", 12), ("pops", 2000)]), 4);
    net.settings.turn_micros = 0;
    let peers: [_; 4] = std::array::from_fn(|_| net.join_with(|config| config.last_turn = Some(turns)));
    net.peers.iter_mut().for_each(|peer| peer.bot = true);
    let slow = &mut net[peers[3]];
    (slow.line.delay, slow.line.jitter, slow.step_cost) = (ms(80), ms(40), ms(15));

    let mut widest = 0;
    net.run_within(ms(1000 * turns), |net| {
        let played = peers.map(|who| net[who].turn());
        widest = widest.max(played.iter().max().unwrap() - played.iter().min().unwrap());
        net.living().next().is_none()
    });

    assert_eq!(widest, INPUT_DELAY, "the others run as far ahead of the slow peer as they may, and no further");
    net.assert_agreement();
    for peer in &net.peers {
        assert_eq!((peer.events.last(), peer.client.agreed()), (Some(&Event::Left), Some(turns)));
        assert_eq!(peer.prints().len() as u64, turns);
        assert!(peer.commands().iter().any(|command| command.seat == peer.seat()));
    }
}
