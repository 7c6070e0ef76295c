//! Rooms with a referee.

use phalanx_core::{Portable, Seat, Spot};
use phalanx_netcode::{
    ClientError, DenialKind, DesyncRule, Event, FromReferee, Remedy, Ruling, Settings,
    file::Record,
    limits::REFEREE_LAG,
    wire::{Down, Want},
};
use phalanx_simulator::{Game, Net, ROOM, Who, ms, secs};

use crate::support::{Seen, assert_sound, leave, replay, tap, turns_in};

/// The `stings` of the first bee.
const STINGS: Spot = Spot { part: 1, column: 3, row: 0 };

fn refereed<const N: usize>(game: Game, change: impl FnOnce(&mut Settings)) -> (Net, [Who; N]) {
    let mut net = Net::new(game, N as u16);
    net.relays[0].refereed = true;
    change(&mut net.settings);
    let players = net.begin();
    net.play(10);
    (net, players)
}

#[test]
fn the_referee_is_right_against_every_seat_and_repairs_them() {
    for print_every in [1, 7] {
        let (mut net, players) = refereed::<3>(Game::hive(), |settings| settings.print_every = print_every);
        players.iter().for_each(|&who| net[who].client.corrupt(STINGS).unwrap());
        net.play(60);
        let [desync] = &net.relays[0].desyncs[..] else { panic!("{:?}", net.relays[0].desyncs) };
        assert_eq!((desync.ruling, desync.odd.len()), (Ruling::Referee, 3));
        assert_eq!(net.relays[0].reports.len(), 3);
        for report in &net.relays[0].reports {
            assert_eq!((report.remedy, &*report.donor.as_ref().unwrap().name), (Remedy::Patched, "the referee"));
            assert_eq!(report.findings.fields.len(), 1);
        }
        let replayed = replay(&net.game.clone(), &net.relays[0].journal().bytes);
        let (turn, print) = net[players[0]].prints().pop_last().unwrap();
        assert_eq!(replayed[&turn], print);
    }
}

#[test]
fn a_room_that_halts_does_so_on_the_word_of_the_referee() {
    let (mut net, [alone]) = refereed(Game::hive(), |settings| settings.on_desync = DesyncRule::Halt);
    net[alone].client.corrupt(STINGS).unwrap();
    net.run_for(secs(2));
    assert!(net[alone].saw(|event| matches!(event, Event::Desync(it) if it.halted && it.ruling == Ruling::Referee)));
    assert_eq!(turns_in(&mut net, alone, secs(1)), 0);
}

#[test]
fn snapshots_come_from_the_referee_alone() {
    let (mut net, players) = refereed::<2>(Game::hive(), |settings| settings.snapshot_every = 30);
    players.iter().for_each(|&who| net[who].bot = true);
    let asked = tap(&mut net, |it| matches!(it.down()?, Down::Wanted(Want::Snapshot | Want::World(_))).then_some(()));
    net.play(200);
    let late = net.observe();
    assert_sound(&mut net, 0);
    assert!(net[late].prints().keys().next() > Some(&140) && asked.borrow().is_empty());
    assert!(net.relays[0].journal().records().iter().filter(|it| matches!(it, Record::Snapshot(_))).count() >= 5);
}

#[test]
fn the_result_is_recorded_once_also_across_a_restart() {
    let (mut net, [a, b]) = refereed(Game::skirmish(), |_| ());
    net[b].client.send(skirmish::Order::Surrender.to_bytes()).unwrap();
    net.play(20);
    net.crash_relay(0);
    net.restart_relay(0);
    net.play(20);
    leave(&mut net, &[a, b]);
    let [result] = &net.relays[0].results.clone()[..] else { panic!("{:?}", net.relays[0].results) };
    assert_eq!((&result.winners[..], result.print), (&[Seat(0)][..], net[a].prints()[&result.turn]));
    let records = net.relays[0].journal().records();
    assert_eq!(
        Vec::from_iter(records.iter().filter(|it| matches!(it, Record::Result(_)))),
        [&Record::Result(result.clone())]
    );
    assert!(net.relays[0].room(ROOM).is_none(), "the referee does not keep the room open");
}

#[test]
fn the_result_is_recorded_though_the_players_have_gone_before_the_referee_gets_there() {
    let (mut net, players) = refereed::<2>(Game::skirmish(), |_| ());
    net.relays[0].referee_cost = ms(300);
    net.play(20);
    net[players[0]].client.send(skirmish::Order::Surrender.to_bytes()).unwrap();
    net.play(6);
    assert_eq!(net.relays[0].results, []);
    players.into_iter().for_each(|who| net.crash(who));
    net.run_until(|net| net.relays[0].room(ROOM).is_none());
    assert_eq!(net.relays[0].results[0].winners, [Seat(1)]);
}

#[test]
fn a_room_does_not_run_away_from_a_slow_referee() {
    let (mut net, [player]) = refereed(Game::minimal(), |settings| settings.turn_micros = 0);
    net.relays[0].referee_cost = ms(100);
    assert!((80..=110 + REFEREE_LAG).contains(&turns_in(&mut net, player, secs(10))));
    assert!(net[player].client.agreed().unwrap() + REFEREE_LAG + 3 >= net[player].turn());
}

#[test]
fn without_its_referee_a_room_loses_only_its_thin_clients() {
    let mut net = Net::new(Game::hive(), 4);
    (net.relays[0].refereed, net.settings.drop_millis) = (true, 0);
    let (players, thin) = ([(); 3].map(|()| net.join()), net.join_thin());
    net.play(10);
    net.call(0, ROOM, |room, now| room.handle_referee(now, FromReferee::failed("the game trapped")));
    let late = net.join_thin();
    net[players[2]].client.corrupt(STINGS).unwrap();
    net.run_for(secs(3));
    for who in [thin, late] {
        let Some(ClientError::Denied(denial)) = &net[who].error else { panic!("{}", net.summary()) };
        assert!(denial.kind == DenialKind::NoReferee && denial.reason.contains("the game trapped"));
    }
    assert!(net[players[0]].was_told("the referee has stopped: the game trapped") && net[players[0]].turn() > 60);
    assert_eq!(Vec::from_iter(net.relays[0].desyncs.iter().map(|it| it.ruling)), [Ruling::Majority]);
    assert!(net.relays[0].referee(ROOM).is_none() && !net.relays[0].room(ROOM).unwrap().info().unwrap().refereed);
}

#[test]
fn a_referee_overrules_what_was_agreed_without_one() {
    let mut net = Net::new(Game::hive(), 2);
    let players = net.begin::<2>();
    net.play(10);
    players.iter().for_each(|&who| net[who].client.corrupt(STINGS).unwrap());
    net.play(20);
    assert_eq!(net.relays[0].desyncs, []);
    net.crash_relay(0);
    net.relays[0].refereed = true;
    net.restart_relay(0);
    net.run_until(|net| players.iter().all(|&who| net[who].client.stats().repairs > 0));
    net.play(20);
    let journal = net.relays[0].journal().bytes.clone();
    let file = phalanx_netcode::file::Timeline::read(&journal).unwrap();
    let (mut head, mut world) = (file.playhead(&net.game.id).unwrap(), net.game.world());
    let (turn, print) = net[players[0]].prints().pop_last().unwrap();
    head.seek(&file, &mut world, turn).unwrap();
    assert_eq!(phalanx_core::Simulation::print(&mut world, turn), Ok(print));
}

#[test]
fn a_held_room_seals_nothing_and_loses_nothing() {
    let (mut net, [a, b]) = refereed(Game::minimal(), |_| ());
    net.call(0, ROOM, |room, now| room.hold(now, Some("its disk is full".into())));
    net.run_for(ms(200));
    let len = net.relays[0].journal().bytes.len();
    net[a].client.send(crate::support::order(1)).unwrap();
    assert_eq!(turns_in(&mut net, a, secs(60)), 0);
    assert_eq!(
        (net[b].ledger().held.as_deref(), net.relays[0].store.journals[0].bytes.len()),
        (Some("its disk is full"), len)
    );
    net.call(0, ROOM, |room, now| room.hold(now, None));
    assert_sound(&mut net, 0);
    assert_eq!((net[b].commands().len(), net[b].reconnects(), &net[b].ledger().held), (1, 0, &None));
}

#[test]
fn a_kick_does_not_spoil_the_farewell_of_a_player_who_has_left() {
    let (mut net, [_, leaver]) = refereed(Game::minimal(), |_| ());
    net.relays[0].referee_cost = ms(300);
    net.play(10);
    net[leaver].client.leave();
    net.run_for(ms(100));
    assert!(net[leaver].is_alive(), "it waits for the referee's verdict");
    net.call(0, ROOM, |room, now| room.kick(now, Seat(1)).unwrap());
    net.run_until(|net| !net[leaver].is_alive());
    assert_eq!((&net[leaver].error, net[leaver].events.last()), (&None, Some(&Event::Left)));
}
