//! Seeded matches with random commands and faults. `PHALANX_LONG=1` runs many more, and `PHALANX_SEED=n` one with a trace.

use std::collections::BTreeMap;

use phalanx_core::{Dice, Id, Portable, Rolls, Seat, Vec2};
use phalanx_netcode::{Patience, wire::Control};
use phalanx_simulator::{Line, Net, ROOM, Who, ms, secs};

use crate::{
    network,
    spies::Act,
    view::{Views, check_views, ids},
};

fn invent(rolls: &mut Rolls, net: &mut Net<Views>, who: Who, mark: u32) -> Act {
    let known = Vec::from_iter(ids(&mut net[who]).into_values());
    let mut id = || rolls.pick(&known).copied().unwrap_or(Id::NONE);
    let (a, b, c) = (id(), id(), id());
    match rolls.below(14) {
        0..3 => Act::Hire(mark),
        3 => Act::Fire(a),
        4..7 => Act::Expose(a, rolls.chance(2, 3)),
        7 => Act::Walk(a, Vec2::int(rolls.between(-9, 9), rolls.between(-9, 9))),
        8 => Act::Encode(a, mark),
        9 => Act::Tail(a, b),
        10 => Act::Want([a, b, c].into()),
        11 => Act::File(a, mark.to_string()),
        12 => Act::Paint(rolls.below(99) as u8, rolls.below(3) as u8, mark as u8),
        _ => rolls.pick(&[Act::Light(true), Act::Light(false), Act::Write(mark.to_string())]).unwrap().clone(),
    }
}

/// Returns the number of views that were checked.
fn run(seed: u64) -> usize {
    let mut rolls = Dice::new(seed, 0, "thin faults").of(0);
    let mut net = network(3, seed);
    net.trace = std::env::var_os("PHALANX_SEED").is_some();
    net.line =
        Line { delay: ms(5 + u64::from(rolls.below(60))), jitter: ms(rolls.below(30).into()), ..Line::default() };
    net.relays[0].referee_cost = ms(*rolls.pick(&[0, 0, 1, 10]).unwrap());
    let settings = &mut net.settings;
    (settings.sync_every, settings.snapshot_every) =
        (*rolls.pick(&[3, 50, 600]).unwrap(), *rolls.pick(&[10, 1000]).unwrap());
    (settings.drop_millis, settings.print_every) = (*rolls.pick(&[0, 30_000]).unwrap(), *rolls.pick(&[1, 7]).unwrap());
    match rolls.below(4) {
        0 => settings.turn_based = true,
        1 => settings.patience = Patience::Turns(rolls.below(4) as u16),
        _ => {}
    }
    let players = [(); 3].map(|()| net.join_thin());
    net.run_until(|net| players.iter().all(|&who| net[who].client.turn().is_some()));
    let observer = net.join_with(|config| (config.wish.thin, config.wish.observe) = (true, true));
    // A client that has never heard from a relay rightly gives up on it.
    net.run_until(|net| net[observer].received.0 > 0);

    let mut given = BTreeMap::<Seat, Vec<Act>>::new();
    for mark in 1..120 {
        let who = *rolls.pick(&players).unwrap();
        let act = invent(&mut rolls, &mut net, who, mark);
        net[who].client.send(act.to_bytes()).unwrap();
        given.entry(net[who].seat()).or_default().push(act);
        match rolls.below(100) {
            0 | 1 => net.cut(who),
            2 => net.cut_unnoticed(who),
            3 => net.stall(who, ms(rolls.below(1500).into())),
            4..7 => _ = net[who].client.control(Control::Pause(rolls.chance(1, 3))),
            7 | 8 => net.call(0, ROOM, |room, now| room.hold(now, mark.is_multiple_of(2).then(|| "full".into()))),
            9 => {
                if rolls.chance(1, 2) {
                    net.crash_relay(0)
                } else {
                    net.cut_power(0, usize::MAX)
                }
                net.restart_relay(0);
                net.run_for(secs(rolls.below(14).into()));
            }
            _ => {}
        }
        net.run_for(ms(rolls.below(120).into()));
    }
    for _ in 0..4 {
        net.call(0, ROOM, |room, now| room.hold(now, None));
        _ = net[players[0]].client.control(Control::Pause(false));
        let ran = |net: &Net<Views>, who: Who| net[who].ledger().seats[net[who].seat().index()].accepted as usize;
        net.run_within(secs(15), |net| players.iter().all(|&who| ran(net, who) == given[&net[who].seat()].len()));
    }
    assert_eq!(net.living().count(), 4, "{}", net.summary());

    // Ids are translated, so the commands are compared by kind, and those that have none whole.
    let (checked, ran) = check_views(&mut net);
    let plain = |act: &Act| {
        (std::mem::discriminant(act), matches!(act, Act::Hire(_) | Act::Write(_) | Act::Paint(..)).then(|| act.clone()))
    };
    for (seat, given) in given {
        let ran = Vec::from_iter(ran[&seat].iter().map(|bytes| plain(&Act::from_bytes(bytes).unwrap())));
        assert_eq!(ran, Vec::from_iter(given.iter().map(plain)), "exactly once, for seat {seat}");
    }
    checked
}

#[test]
fn a_thin_client_sees_what_the_referee_sees_for_its_seat_on_every_turn() {
    let seeds = match std::env::var("PHALANX_SEED").map(|seed| seed.parse().expect("PHALANX_SEED is a number")) {
        Ok(seed) => seed..seed + 1,
        Err(_) if std::env::var_os("PHALANX_LONG").is_some() => 0..1000,
        Err(_) => 0..24,
    };
    let views = seeds
        .clone()
        .map(|seed| std::panic::catch_unwind(|| run(seed)).unwrap_or_else(|_| panic!("PHALANX_SEED={seed}")));
    // A match may be paused or held for most of its time, but not all of them.
    assert!(views.sum::<usize>() > 100 * seeds.count());
}
