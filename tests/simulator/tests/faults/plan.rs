//! What a seed picks before the match begins.

use std::time::Duration;

use phalanx_core::Rolls;
use phalanx_netcode::{Delay, Patience, PauseRule};
use phalanx_simulator::{Game, Line, Net, ms};

use crate::audit::Audit;

pub fn pick<T: Clone>(rolls: &mut Rolls, choices: &[T]) -> T {
    rolls.pick(choices).expect("there is a choice").clone()
}

/// A time below one of these bounds, in milliseconds: so both near misses and long outages are common.
pub fn time(rolls: &mut Rolls, bounds: &[u32]) -> Duration {
    let bound = pick(rolls, bounds);
    Duration::from_micros(rolls.below(bound * 1000).into())
}

/// A count at which a narrow counter soon wraps, or else 1.
fn near_wrap(rolls: &mut Rolls, within: u32) -> u64 {
    let wrap: u64 = pick(rolls, &[0, 0, 1 << 16, 1 << 31, 1 << 32]);
    wrap.saturating_sub(rolls.below(within).into()).max(1)
}

pub fn clock(rolls: &mut Rolls) -> Duration {
    match rolls.below(3) {
        0 => Duration::from_micros(near_wrap(rolls, 10_000_000)),
        1 => Duration::from_millis(near_wrap(rolls, 10_000)),
        _ => Duration::from_secs(near_wrap(rolls, 10)),
    }
}

pub fn line(rolls: &mut Rolls) -> Line {
    let bandwidth = [None, pick(rolls, &[None, None, Some(200_000)])];
    Line { delay: ms(8) + time(rolls, &[5, 30, 100]), jitter: time(rolls, &[1, 10, 60]), bandwidth, ..Line::default() }
}

pub fn delay(rolls: &mut Rolls) -> Delay {
    pick(rolls, &[Delay::Turns(0), Delay::Turns(1), Delay::Turns(2), Delay::Turns(2), Delay::Turns(5), Delay::Adaptive])
}

pub fn turn_micros(rolls: &mut Rolls, patience: Patience) -> u32 {
    let unclocked = patience == Patience::Unlimited && rolls.chance(1, 8);
    if unclocked { 0 } else { pick(rolls, &[25_000, 50_000, 100_000, 100_000, 200_000]) }
}

pub fn network(seed: u64, rolls: &mut Rolls) -> Net<Audit> {
    let game = match rolls.below(10) {
        0 => Game::skirmish(),
        1 => Game::realms(),
        _ => Game::minimal(),
    };
    let mut net = Net::watched(game, pick(rolls, &[1, 2, 2, 3, 3, 3, 4, 5]), seed, Audit::default());
    net.setup.first_turn = near_wrap(rolls, 100);
    let settings = &mut net.settings;
    settings.turn_based = rolls.chance(1, 8);
    if !settings.turn_based && rolls.chance(1, 2) {
        settings.patience = Patience::Turns(pick(rolls, &[0, 0, 1, 3, 8]));
    }
    settings.turn_micros = turn_micros(rolls, settings.patience);
    settings.cap_micros = pick(rolls, &[0, 150_000]);
    settings.print_every = pick(rolls, &[1, 1, 1, 2, 7]);
    settings.pause = pick(rolls, &[PauseRule::Anyone, PauseRule::Host, PauseRule::HostHolds]);
    settings.drop_millis = pick(rolls, &[0, 300, 3000, 30_000]);
    settings.timeout_millis = pick(rolls, &[1000, 3000, 10_000, 60_000]);
    settings.drop_in = rolls.chance(1, 4);
    settings.snapshot_every = pick(rolls, &[5, 20, 100, 1000]);
    settings.relays = net.relays[..pick(rolls, &[0, 0, 0, 2, 3])].iter().map(|relay| relay.address.clone()).collect();
    for relay in &mut net.relays {
        (relay.clock, relay.recall_time) = (clock(rolls), time(rolls, &[2, 200, 2000]));
    }
    net
}
