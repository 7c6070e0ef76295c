//! Clients that run ahead of the sealed turns.

use std::collections::BTreeMap;

use phalanx_core::{Id, Node, PieceId, Portable, Seat, Simulation, Spot};
use phalanx_netcode::{Cue, CueState, Delay, Event, Patience, Settings, wire::Control};
use phalanx_simulator::{
    Game, Net, Peer, Who,
    hive::{Act, Bee, Buzz},
    ms, secs,
};

use crate::support::*;

const WINDOW: u16 = 20;

/// A client that predicts and one that never does, at a round trip of 150 ms, once their clocks have settled.
fn pair(change: impl FnOnce(&mut Settings)) -> (Net, Who, Who) {
    let mut net = Net::new(Game::hive(), 2);
    change(&mut net.settings);
    net.line.delay = ms(75);
    let quick = net.join_with(|config| (config.predict, config.input_delay) = (WINDOW, Delay::Turns(0)));
    let plain = net.join_with(|config| config.input_delay = Delay::Adaptive);
    net.run_for(secs(8));
    (net, quick, plain)
}

fn cues(peer: &Peer) -> Vec<&Cue> {
    peer.events.iter().flat_map(|event| if let Event::Cues(cues) = event { &cues[..] } else { &[] }).collect()
}

fn states(peer: &Peer, buzz: Buzz) -> Vec<CueState> {
    cues(peer).iter().filter(|cue| cue.event == buzz.to_bytes()).map(|cue| cue.state).collect()
}

/// The id of the bee with this mark, in the world that a client shows.
fn shown(net: &mut Net, who: Who, mark: u32) -> Option<Id<Bee>> {
    let (turn, world) = (net[who].client.shown_turn().unwrap(), net[who].client.simulation());
    assert!(world.branch(turn, Node::Part(1)).unwrap().head[0] <= 2048);
    let [ids, marks] = [0, 2].map(|column| world.piece(turn, PieceId { part: 1, column, index: 0 }).unwrap());
    let row = marks.as_chunks().0.iter().position(|&bytes| u32::from_le_bytes(bytes) == mark)?;
    Some(Id::from_bits(u64::from_le_bytes(ids.as_chunks().0[row])))
}

fn give(net: &mut Net, who: Who, act: Act) -> u64 {
    net[who].client.send(act.to_bytes()).unwrap()
}

/// Runs until a client shows its next turn.
fn next_turn(net: &mut Net, who: Who) {
    let turn = net[who].client.shown_turn();
    net.run_until(|net| net[who].client.shown_turn() > turn);
}

#[test]
fn an_own_command_shows_in_the_next_turn_and_a_right_guess_is_not_played_again() {
    for patience in [Patience::Unlimited, Patience::Turns(0), Patience::Turns(4)] {
        let (mut net, quick, plain) = pair(|settings| settings.patience = patience);
        let (rollbacks, steps, turn) =
            (net[quick].client.stats().rollbacks, net[quick].client.simulation().steps, net[quick].client.shown_turn());
        for mark in 100..120 {
            net.run_for(ms(7 * u64::from(mark)));
            let given = net.now();
            give(&mut net, quick, Act::Hatch(mark));
            next_turn(&mut net, quick);
            assert!(shown(&mut net, quick, mark).is_some() && net.now() - given <= ms(50), "{patience:?}");
            assert_eq!(shown(&mut net, plain, mark), None);
        }
        net.play(20);
        let played = net[quick].client.shown_turn().unwrap() - turn.unwrap();
        assert_eq!(
            (net[quick].client.stats().rollbacks, net[quick].client.simulation().steps - steps),
            (rollbacks, played)
        );
        assert_eq!(states(&net[quick], Buzz::Hatched(110)), [CueState::Predicted, CueState::Confirmed]);
        assert_sound(&mut net, 0);
    }
}

/// Checks that each event was told first once and settled once, and that the confirmed ones are the sealed turns'.
#[track_caller]
fn assert_cued_once(peer: &Peer) {
    let mut open = BTreeMap::new();
    for cue in cues(peer) {
        assert_eq!(open.insert(cue.id, cue.state), (!cue.first).then_some(CueState::Predicted), "{cue:?}");
        assert!(if cue.first { cue.state != CueState::Cancelled } else { cue.state != CueState::Predicted }, "{cue:?}");
    }
    let confirmed =
        cues(peer).into_iter().filter(|cue| cue.state == CueState::Confirmed).map(|cue| (cue.turn, &cue.event));
    let sealed = peer
        .events
        .iter()
        .filter_map(|event| if let Event::Turn { stepped, .. } = event { Some(stepped) } else { None });
    assert!(confirmed.eq(sealed.flat_map(|stepped| stepped.events.iter().map(|event| (stepped.turn, event)))));
}

#[test]
fn under_constant_misprediction_the_confirmed_prints_are_those_of_a_client_that_never_predicts() {
    for (patience, turn_micros) in
        [(Patience::Unlimited, 50_000), (Patience::Turns(0), 16_667), (Patience::Turns(6), 16_667)]
    {
        let (mut net, quick, plain) =
            pair(|settings| (settings.patience, settings.turn_micros) = (patience, turn_micros));
        for who in [quick, plain] {
            (net[who].bot, net[who].line.jitter) = (true, ms(40));
        }
        let (first, mut furthest) = (net[quick].turn(), 0);
        for stall in 0..20 {
            net.stall([quick, plain][stall % 2], ms(200));
            net.run_within(secs(1), |net| {
                furthest = furthest.max(net[quick].client.shown_turn().unwrap() - net[quick].turn());
                false
            });
        }
        let (turns, stats) = (net[quick].turn() - first, net[quick].client.stats());
        assert!(
            turns > 300 && stats.rollbacks > turns / 4 && stats.rolled_back > 2 * turns,
            "{turns} turns, {stats:?}"
        );
        assert!(furthest > 3 && furthest <= u64::from(WINDOW));
        assert!(cues(&net[quick]).iter().any(|cue| cue.state == CueState::Cancelled));
        assert_eq!(net[plain].client.stats().rollbacks, 0);
        assert_sound(&mut net, 0);
        [quick, plain].into_iter().for_each(|who| assert_cued_once(&net[who]));

        // The silence is no blindness: a real fault is still caught, and on its own turn.
        net[quick].client.corrupt(Spot { part: 2, column: 1, row: 4999 }).unwrap();
        let turn = net[quick].turn() + 1;
        net.run_for(secs(5));
        let [report] = net.relays[0].reports.clone().try_into().unwrap();
        assert_eq!((report.odd.seat, report.findings.turns), (Some(Seat(0)), (turn, turn)));
        assert!(net[quick].client.shown_turn() > net[quick].client.turn());
        assert_cued_once(&net[quick]);
    }
}

#[test]
fn an_event_that_a_rollback_moves_sounds_once_and_one_that_it_removes_is_cancelled() {
    let (mut net, quick, plain) = pair(|settings| settings.patience = Patience::Turns(0));
    net[quick].line.delay = ms(140);
    give(&mut net, quick, Act::Hatch(500));
    net.run_for(secs(3));
    let moved = Vec::from_iter(cues(&net[quick]).into_iter().map(|cue| (cue.state, cue.first, cue.turn)));
    let [(CueState::Predicted, true, guessed), (CueState::Confirmed, false, sealed)] = moved[..] else {
        panic!("{moved:?}")
    };
    assert!(guessed < sealed);

    let bee = shown(&mut net, quick, 500).unwrap();
    give(&mut net, plain, Act::Swat(bee));
    net.run_for(ms(200));
    let sequence = give(&mut net, quick, Act::Sting(bee));
    net.run_for(secs(2));
    assert_eq!(states(&net[quick], Buzz::Hit(Seat(0), 500)), [CueState::Predicted, CueState::Cancelled]);
    assert_eq!(net[quick].count(|event| matches!(event, Event::Refused { sequence: it, .. } if *it == sequence)), 1);
}

#[test]
fn a_command_that_names_a_predicted_entity_reaches_it_or_is_refused() {
    let (mut reached, mut refused) = (0, 0);
    // The other seat hatches a bee about as early, and the sting is given at any time while the id is on show.
    for (lead, wait) in (0..8).flat_map(|lead| (0..8).map(move |wait| (lead * 50, wait * 40))) {
        let (mut net, quick, plain) = pair(|settings| settings.patience = Patience::Turns(4));
        if lead > 0 {
            give(&mut net, plain, Act::Hatch(666));
            net.run_for(ms(lead));
        }
        give(&mut net, quick, Act::Hatch(500));
        next_turn(&mut net, quick);
        let bee = shown(&mut net, quick, 500).unwrap();
        net.run_for(ms(wait));
        let sequence = give(&mut net, quick, Act::Sting(bee));
        give(&mut net, quick, Act::Hatch(501));
        net.run_for(secs(2));
        assert_eq!(states(&net[plain], Buzz::Hit(Seat(0), 666)), [], "lead {lead}, wait {wait}");
        let hits = states(&net[plain], Buzz::Hit(Seat(0), 500)).len();
        let refusals = net[quick].count(|event| {
            matches!(event, Event::Refused { sequence: it, refusal } if *it == sequence && refusal.0.contains("predicted"))
        });
        assert_eq!((hits + refusals, states(&net[plain], Buzz::Hatched(501)).len()), (1, 1));
        assert!(lead > 0 || hits == 1);
        (reached, refused) = (reached + hits, refused + refusals);
    }
    assert!(reached > 8 && refused > 8, "{reached} reached, {refused} refused");
}

#[test]
fn the_window_bounds_the_lead_and_a_pause_or_a_change_of_mind_ends_it() {
    let (mut net, quick, plain) = pair(|settings| settings.patience = Patience::Turns(2));
    let lead = |net: &Net| net[quick].client.shown_turn().unwrap() - net[quick].turn();
    net.stall(quick, secs(3));
    net.run_for(secs(2));
    assert_eq!(lead(&net), u64::from(WINDOW));
    net.run_for(secs(5));

    // A save is of the sealed world.
    give(&mut net, quick, Act::Hatch(500));
    next_turn(&mut net, quick);
    let (save, turn) = (net[quick].client.save().unwrap(), net[quick].turn());
    assert_eq!(replay(&net.game, &save)[&turn], net[quick].prints()[&turn]);

    net[plain].client.control(Control::Pause(true)).unwrap();
    net.run_for(secs(1));
    give(&mut net, quick, Act::Store(1));
    net.run_for(secs(1));
    assert_eq!(lead(&net), 0);
    net[plain].client.control(Control::Pause(false)).unwrap();
    net.run_for(secs(2));
    assert!(lead(&net) > 0);
    net[quick].client.set_predict(0, Delay::Turns(2));
    net.run_for(ms(1));
    assert_eq!(lead(&net), 0);
    assert_sound(&mut net, 0);
    assert_cued_once(&net[quick]);
}

#[test]
fn a_pause_or_a_reconnect_makes_no_event_sound_twice() {
    for moment in 0..8 {
        let (mut net, quick, plain) = pair(|settings| settings.patience = Patience::Turns(2));
        match moment % 2 {
            0 => net[plain].client.control(Control::Pause(true)).unwrap(),
            _ => net.cut(plain),
        }
        for mark in 500..510 {
            give(&mut net, quick, Act::Hatch(mark));
            net.run_for(ms(20 + 5 * moment));
        }
        net.run_for(secs(1));
        _ = net[plain].client.control(Control::Pause(false));
        net.run_for(secs(3));
        assert_eq!(states(&net[quick], Buzz::Hatched(500)), [CueState::Predicted, CueState::Confirmed]);
        assert_eq!(cues(&net[quick]).iter().filter(|cue| cue.first).count(), 10);
    }
}

#[test]
fn gauges_give_each_seats_round_trip_and_lag() {
    let (mut net, quick, plain) = pair(|settings| settings.patience = Patience::Turns(0));
    net.stall(plain, secs(2));
    net.run_for(secs(1));
    net[quick].client.ask_gauges().unwrap();
    net.run_for(ms(200));
    let gauges = net[quick].events.iter().find_map(|event| if let Event::Gauges(it) = event { Some(it) } else { None });
    let [own, other] = gauges.unwrap()[..] else { panic!("{gauges:?}") };
    assert_eq!((own.seat, own.round_trip_micros, other.seat), (Seat(0), 150_000, Seat(1)));
    assert!(own.lag_turns <= 5 && other.lag_turns >= 20, "{gauges:?}");
    let stats = net[quick].client.stats();
    assert_eq!((stats.sent, stats.received, stats.round_trip), (net[quick].sent.1, net[quick].received.1, ms(150)));
}
