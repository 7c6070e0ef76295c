//! Prints that differ: who is held to be right, what is found, and how the odd client is repaired.

use phalanx_core::{Portable, Print, Seat, Simulation, Spot};
use phalanx_netcode::{
    Desync, DesyncRule, Event, Lane, Level, Patience, Remedy, Repair, Report, Ruling, SendError, Settings,
    file::{Record, Timeline},
    limits::MAX_REPAIRS,
    wire::{Answer, Control, Testimony, Up},
};
use phalanx_simulator::{Game, Net, Who, hive::Act, ms, secs};

use crate::support::*;

/// The stings of a bee.
const fn stings(row: u32) -> Spot {
    Spot { part: 1, column: 3, row }
}

/// A match of so many bees, ten turns in.
fn hive<const N: usize>(bees: i64, change: impl FnOnce(&mut Settings)) -> (Net, [Who; N]) {
    let mut net = Net::new(Game::hive(), N as u16);
    net.setup = net.setup.with_rule("bees", bees);
    change(&mut net.settings);
    let players = net.begin();
    net.play(10);
    (net, players)
}

/// Flips a bit of a client's world, and gives the turn in which that happens.
fn corrupt(net: &mut Net, who: Who, spot: Spot) -> u64 {
    net[who].client.corrupt(spot).unwrap();
    net[who].turn() + 1
}

/// Has one client alone run a command in its next turn.
fn stray(net: &mut Net, who: Who, act: Act) -> u64 {
    assert_eq!(net[who].client.simulation().command(Seat(0), &act.to_bytes()), Ok(None));
    net[who].turn() + 1
}

/// Waits for the next report.
#[track_caller]
fn report(net: &mut Net) -> Report {
    let before = net.relays[0].reports.len();
    net.run_until(|net| net.relays[0].reports.len() > before);
    net.relays[0].reports[before].clone()
}

fn fields(report: &Report) -> Vec<String> {
    report.findings.fields.iter().map(ToString::to_string).collect()
}

/// Checks that all play on with one world, and that the journal leads to it from its start.
#[track_caller]
fn assert_converged(net: &mut Net) {
    net.run_for(secs(4));
    let desyncs = net.relays[0].desyncs.len();
    net.play(2 * u64::from(net.settings.print_every) + 5);
    assert_eq!(net.relays[0].desyncs.len(), desyncs);
    let turn = net.living().map(|who| *net[who].prints().keys().last().unwrap()).min().unwrap();
    let (file, mut world) = (Timeline::read(net.relays[0].journal().bytes.clone()).unwrap(), net.game.world());
    let mut head = file.playhead(&net.game.id).unwrap();
    while head.turn() < turn {
        head.step(&file, &mut world).unwrap().expect("the journal holds the turn");
    }
    for who in net.living().collect::<Vec<_>>() {
        assert_eq!(Ok(net[who].prints()[&turn]), world.print(turn), "{}", net.summary());
        assert!(!net[who].status().behind.iter().any(|&seat| Some(seat) == net[who].client.seat()));
    }
}

fn rebases(net: &mut Net) -> Vec<u64> {
    let turn = |record| if let Record::Rebase(snapshot) = record { Some(snapshot.ledger.turn) } else { None };
    net.relays[0].journal().records().into_iter().filter_map(turn).collect()
}

#[test]
fn one_field_is_found_with_prints_alone_and_repaired_while_the_others_keep_their_pace() {
    for patience in [Patience::Unlimited, Patience::Turns(0)] {
        let (mut net, [a, b, c]) = hive(100_000, |settings| settings.patience = patience);
        net[b].client.send(Act::Hatch(77).to_bytes()).unwrap();
        net.play(4);
        let (turn, before) = (corrupt(&mut net, a, stings(70_000)), net[a].received.1);
        let bulk = tap(&mut net, |message| (message.lane == Lane::Bulk).then_some(()));
        net.run_until(|net| net[a].saw(|event| matches!(event, Event::Repair(Repair::Patching(1)))));
        assert!(bulk.borrow().is_empty() && net[a].received.1 - before < 2500, "{}", net[a].received.1 - before);
        assert!(longest_gap(&mut net, b, secs(2)) <= ms(50));

        let [report] = net.relays[0].reports.clone().try_into().unwrap();
        let Report { desync, findings, odd, .. } = &report;
        assert_eq!((desync.turn, &desync.odd[..], desync.ruling), (turn, &[Seat(0)][..], Ruling::Majority));
        assert_eq!((findings.turns, findings.pieces, odd.repeats), ((turn, turn), 1, Some(false)));
        assert_eq!(fields(&report), ["bees.stings of #70001v0 (row 70000): 1 against 0"]);
        let path = Vec::from_iter(findings.path.iter().map(|fork| (fork.level, &*fork.label, fork.differing)));
        let world = format!("the world after turn {turn}");
        let expected = [
            (Level::World, &*world, 1),
            (Level::Part, "bees", 1),
            (Level::Chunk, "rows 65536 to 81919", 1),
            (Level::Piece, "stings, rows 69632 to 71679", 1),
            (Level::Rows, "rows 69984 to 70015", 1),
            (Level::Row, "row 70000", 1),
        ];
        assert_eq!(path, expected);
        let hatched = findings.lead_up.iter().find(|moment| !moment.commands.is_empty()).unwrap();
        assert_eq!(hatched.commands, [(Seat(1), r#"{"Hatch":77}"#.into())]);
        assert_eq!((&hatched.events[..], findings.lead_up.len()), (&[r#"{"Hatched":77}"#.into()][..], 8));
        assert_eq!(report.remedy, Remedy::Patched);
        let told = |who: Who| net[who].count(|event| *event == Event::Report(Box::new(report.clone())));
        assert_eq!((told(a), told(b) + told(c)), (1, 1));
        assert_eq!((net[a].count(|event| *event == Event::Started), net[a].client.stats().repairs), (1, 1));
        assert_converged(&mut net);
        assert!(rebases(&mut net).is_empty());
        assert!(net[a].prints().into_keys().eq(1..=net[a].turn()));
        assert_eq!(net[a].count(|event| matches!(event, Event::Turn { .. })) as u64, net[a].turn());
    }
}

#[test]
fn every_kind_of_difference_is_named_and_patched() {
    let cases = [
        (8, Act::Build(7, 45), "comb[7, 45]: 1 against 0"),
        (8, Act::Store(5), "honey[0]: 5 against nothing"),
        (8, Act::Visit(12), "flowers[12]: 1 against nothing"),
        (8, Act::Hatch(3), "the number of rows of bees: 9 against 8"),
        (16_384, Act::Hatch(3), "the number of rows of bees: 16385 against 16384"),
        (16_385, Act::Swat(phalanx_core::Id::from_bits(16_385)), "the number of rows of bees: 16384 against 16385"),
        (1, Act::Swat(phalanx_core::Id::from_bits(1)), "the number of rows of bees: 0 against 1"),
        (0, Act::Hatch(3), "the number of rows of bees: 1 against 0"),
        (8, Act::Flicker, "the id allocator of bees, slot 0: [2147483657,0] against [2147483648,0]"),
    ];
    for (bees, act, field) in cases {
        let (mut net, [_, _, c]) = hive(bees, |_| ());
        let turn = stray(&mut net, c, act);
        let report = report(&mut net);
        assert_eq!(
            (&*fields(&report)[0], report.findings.turns, report.remedy),
            (field, (turn, turn), Remedy::Patched)
        );
        assert_converged(&mut net);
    }
}

#[test]
fn sparse_prints_still_give_the_exact_turn() {
    for (every, wait) in [(30, 0), (30, 7), (30, 19), (30, 20), (200, 133)] {
        let (mut net, [a, b, c]) = hive(3000, |settings| settings.print_every = every);
        [a, b, c].into_iter().for_each(|who| net[who].bot = true);
        net.run_until(|net| net[c].turn() >= 10 + wait);
        let turn = corrupt(&mut net, c, stings(2500));
        let report = report(&mut net);
        assert_eq!((report.desync.turn, report.findings.turns), (turn.next_multiple_of(every.into()), (turn, turn)));
        assert_eq!((report.findings.fields[0].row, report.remedy), (Some(2500), Remedy::Patched));
        assert_converged(&mut net);
    }
}

#[test]
fn checkpoints_over_their_budget_give_a_range_of_turns_and_still_break_a_tie() {
    let mut net = Net::new(Game::hive(), 2);
    (net.setup, net.settings.print_every) = (net.setup.clone().with_rule("bees", 3000), 30);
    let [a, b] = [(); 2].map(|()| net.join_with(|config| config.checkpoint_bytes = 60_000));
    let swarm_until = |net: &mut Net, turn| {
        while net[a].turn() < turn {
            _ = net[b].client.send(Act::Swarm.to_bytes());
            net.run_for(ms(50));
        }
    };
    swarm_until(&mut net, 65);
    let turn = corrupt(&mut net, a, Spot { column: 2, ..stings(9) });
    swarm_until(&mut net, 120);
    let [report] = net.relays[0].reports.clone().try_into().unwrap();
    let (first, last) = report.findings.turns;
    assert!(first == 61 && turn < last && last <= 90, "{report:?}");
    assert_eq!((report.desync.ruling, &report.desync.odd[..]), (Ruling::Replay, &[Seat(0)][..]));
    assert_eq!(fields(&report), ["bees.mark of #10v0 (row 9): 8 against 9"]);
    assert_converged(&mut net);
}

#[test]
fn in_a_tie_the_side_that_contradicts_itself_is_odd_even_if_it_is_the_host() {
    for odd in 0..2 {
        let (mut net, players) = hive::<2>(8, |_| ());
        assert_eq!(net[players[0]].ledger().host, Some(Seat(0)));
        corrupt(&mut net, players[odd], stings(3));
        let report = report(&mut net);
        assert_eq!((report.desync.ruling, &report.desync.odd[..]), (Ruling::Replay, &[Seat(odd as u16)][..]));
        assert_eq!((report.odd.repeats, report.donor.unwrap().repeats), (Some(false), Some(true)));
        assert_converged(&mut net);
        assert!(rebases(&mut net).is_empty());
    }
}

#[test]
fn in_a_tie_a_linked_game_yields_to_a_module_and_is_removed_if_it_goes_on() {
    let mut net = Net::new(Game::hive(), 2);
    let [linked, module] = [false, true].map(|module| net.join_with(|config| config.platform.module = module));
    net.run_until(|net| net[linked].turn() == 24);
    net[linked].client.simulation().flips = Some(stings(0));
    assert!(refusal(&mut net, linked).contains("keeps diverging"));
    let reports = net.relays[0].reports.clone();
    assert_eq!(
        (reports[0].desync.turn, reports[0].desync.ruling, reports[0].odd.repeats),
        (25, Ruling::Module, Some(true))
    );
    assert!(reports[0].likely_cause().contains("platforms compute differently"));
    assert_eq!(reports.iter().filter(|report| report.remedy == Remedy::Removed).count(), 1);
    assert!(net[linked].saw(|event| matches!(event, Event::Report(report) if report.remedy == Remedy::Removed)));
    assert_converged(&mut net);
    assert!(net[module].is_alive() && rebases(&mut net).is_empty());
}

#[test]
fn where_nothing_breaks_a_tie_the_host_wins_and_its_world_is_a_rebase() {
    for checkpoints in [true, false] {
        let mut net = Net::new(Game::hive(), 2);
        let [a, b] = [(); 2].map(|()| net.join());
        [a, b].into_iter().for_each(|who| net[who].client.simulation().has_checkpoints = checkpoints);
        net.run_until(|net| net[a].turn() == 10 && net[b].turn() == 10);
        let turn = corrupt(&mut net, a, stings(1));
        corrupt(&mut net, b, stings(2));
        let report = report(&mut net);
        assert_eq!((report.desync.ruling, &report.desync.odd[..]), (Ruling::Host, &[Seat(1)][..]));
        assert_eq!(report.remedy, if checkpoints { Remedy::Patched } else { Remedy::Snapshot });
        net.run_for(secs(1));
        let late = net.observe();
        net.run_until(|net| net[late].turn() > 0);
        assert_converged(&mut net);
        let [rebase] = rebases(&mut net).try_into().unwrap();
        assert!(rebase == turn || (rebase > turn && !checkpoints));
        net.play(20);
        let last = net[late].turn() - 1;
        assert!([a, b].iter().all(|&who| net[who].prints()[&last] == net[late].prints()[&last]));
        let ending = Timeline::read(net.relays[0].journal().bytes.clone()).unwrap().ending();
        assert!(ending.replay(&net.game.id, &mut net.game.world()).is_ok() && net.relays[0].desyncs.len() == 1);
    }
}

#[test]
fn a_client_that_keeps_diverging_is_removed_and_one_that_does_so_rarely_is_not() {
    for (pause, removed) in [(1, true), (10, false)] {
        let (mut net, [a, _, c]) = hive(8, |_| ());
        for _ in 0..=MAX_REPAIRS {
            corrupt(&mut net, c, stings(0));
            net.run_for(secs(pause));
        }
        let remedies = Vec::from_iter(net.relays[0].reports.iter().map(|report| report.remedy));
        assert_eq!(remedies[..MAX_REPAIRS], [Remedy::Patched; MAX_REPAIRS]);
        assert_eq!((remedies[MAX_REPAIRS] == Remedy::Removed, net[c].error.is_some()), (removed, removed));
        assert!(longest_gap(&mut net, a, secs(1)) <= ms(50));
        assert_converged(&mut net);
    }
}

#[test]
fn a_room_that_halts_names_the_field_and_stops() {
    for patience in [Patience::Unlimited, Patience::Turns(0)] {
        let (mut net, players @ [a, b, _]) = hive(8, |it| (it.on_desync, it.patience) = (DesyncRule::Halt, patience));
        let turn = corrupt(&mut net, a, stings(4));
        net.run_for(secs(10));
        let ([desync], [report]) =
            (net.relays[0].desyncs.clone().try_into().unwrap(), net.relays[0].reports.clone().try_into().unwrap());
        let Desync { prints, odd, agreed, halted, .. } = desync.clone();
        assert_eq!((desync.turn, odd, agreed, halted), (turn, vec![Seat(0)], net[b].prints()[&turn], true));
        assert_eq!(prints, players.map(|who| (net[who].seat(), net[who].prints()[&turn])));
        assert_eq!((&*fields(&report)[0], report.remedy), ("bees.stings of #5v0 (row 4): 1 against 0", Remedy::Halted));
        for who in players {
            assert_eq!(net[who].count(|event| *event == Event::Desync(desync.clone())), 1);
            assert_eq!(net[who].count(|event| matches!(event, Event::Report(_))), 1);
            assert_eq!(net[who].client.send(order(0)), Err(SendError::NotPlaying));
        }
        assert!(net.relays[0].journal().records().contains(&Record::Desync(desync)));
        assert_eq!((turns_in(&mut net, b, secs(5)), net[b].client.agreed()), (0, Some(turn - 1)));
    }
}

#[test]
fn an_observer_that_differs_is_repaired_and_stops_nobody() {
    let (mut net, [a, _]) = hive(8, |settings| settings.on_desync = DesyncRule::Halt);
    let observer = net.observe();
    net.play(30);
    let turn = corrupt(&mut net, observer, stings(2));
    assert_eq!(longest_gap(&mut net, a, secs(5)).as_millis(), 50);
    let [report] = net.relays[0].reports.clone().try_into().unwrap();
    assert_eq!((report.odd.seat, report.findings.turns, report.remedy), (None, (turn, turn), Remedy::Patched));
    assert_eq!(net.relays[0].desyncs, []);
    assert_converged(&mut net);
}

#[test]
fn without_pieces_a_snapshot_repairs_it_and_no_command_is_lost() {
    type Obstacle = fn(&mut Net, [Who; 3]);
    let obstacles: [Obstacle; 4] = [
        |net, [.., c]| net[c].client.simulation().has_checkpoints = false,
        |net, [a, b, _]| [a, b].into_iter().for_each(|who| net[who].client.simulation().has_checkpoints = false),
        |net, _| {
            net.tamper(|message| {
                if let Some(Up::Case(_, Testimony::Answer(_))) = message.up() {
                    message.bytes.clear();
                }
            })
        },
        |net, _| {
            net.tamper(|message| {
                if let Some(Up::Case(case, Testimony::Answer(Answer::Turns(turns)))) = message.up() {
                    let lie = turns.into_iter().map(|(turn, print)| (turn, Print(!print.0))).collect();
                    message.bytes = Up::Case(case, Testimony::Answer(Answer::Turns(lie))).to_bytes();
                }
            })
        },
    ];
    for obstacle in obstacles {
        let mut net = Net::new(Game::minimal(), 3);
        let players @ [a, _, c] = [(); 3].map(|()| net.join());
        obstacle(&mut net, players);
        net.play(10);
        corrupt(&mut net, c, Spot { part: 1, column: 3, row: 0 });
        let (mut orders, before) = (Orders::default(), net[a].turn());
        orders.give(&mut net, &players, secs(12));
        assert!(net[a].turn() - before >= 239);
        assert_eq!(Vec::from_iter(net.relays[0].reports.iter().map(|report| report.remedy)), [Remedy::Snapshot]);
        assert_eq!((net[c].client.stats().repairs, net[c].reconnects()), (1, 0));
        assert_converged(&mut net);
        orders.assert_ran(&net[a]);
    }
}

#[test]
fn a_repair_survives_a_cut_or_a_pause_at_any_moment() {
    for (moment, fault) in (0..30).flat_map(|moment| (0..5).map(move |fault| (moment, fault))) {
        let (mut net, [a, b, c]) = hive(8, |_| ());
        [a, b, c].into_iter().for_each(|who| net[who].bot = true);
        stray(&mut net, c, Act::Store(1));
        net.run_for(ms(50 + 10 * moment));
        match fault {
            0 => net.cut(c),
            1 => net.cut(a),
            2 => [a, b, c].into_iter().for_each(|who| net.cut_lane(who, Lane::Bulk)),
            3 => (net.crash_relay(0), net.restart_relay(0)).1,
            _ => {
                ask(&mut net, b, Control::Pause(true));
                net[a].client.send(Act::Store(2).to_bytes()).unwrap();
                net.run_for(secs(1));
                ask(&mut net, b, Control::Pause(false));
            }
        }
        net.run_for(secs(15));
        assert_converged(&mut net);
        assert_eq!(net.living().count(), 3, "fault {fault} at {moment}");
        assert!(net.relays[0].desyncs.iter().all(|desync| desync.odd == [Seat(2)]), "fault {fault} at {moment}");
    }
}

#[test]
fn a_world_that_was_agreed_on_alone_and_is_lost_gives_way_to_the_stream() {
    let (mut net, [a]) = hive(8, |_| ());
    corrupt(&mut net, a, stings(0));
    net.play(5);
    leave(&mut net, &[a]);
    net.restart(a);
    net.run_for(secs(5));
    assert_converged(&mut net);
}

#[test]
fn after_a_restart_the_first_to_be_ready_does_not_outvote_the_rest() {
    for moment in 0..12 {
        let (mut net, [a, b, c]) = hive(8, |_| ());
        [a, b].into_iter().for_each(|who| net[who].line.delay = ms(40));
        net.run_for(ms(200 + 10 * moment));
        let turn = corrupt(&mut net, c, stings(0));
        net.run_until(|net| net[c].turn() >= turn);
        net.crash_relay(0);
        net.restart_relay(0);
        net.run_for(secs(5));
        assert_converged(&mut net);
        assert_eq!(Vec::from_iter(net.relays[0].reports.iter().map(|report| report.odd.seat)), [Some(Seat(2))]);
    }
}

#[test]
fn a_world_that_was_agreed_on_alone_and_is_long_past_is_journalled_as_a_rebase() {
    let mut net = Net::new(Game::hive(), 2);
    net.settings.drop_in = true;
    let [a] = net.begin();
    net.play(5);
    let turn = corrupt(&mut net, a, stings(0));
    net.play(40);
    net.join();
    let report = report(&mut net);
    assert_eq!((report.desync.turn, report.desync.ruling), (turn, Ruling::Agreed));
    assert_converged(&mut net);
    assert!(rebases(&mut net)[0] > turn);
}

#[test]
fn a_world_that_is_known_to_be_wrong_does_not_outlast_its_witness() {
    let (mut net, [a, b]) = hive(8, |settings| settings.drop_millis = 0);
    net.tamper(move |message| {
        if message.who == a && matches!(message.up(), Some(Up::Case(..))) {
            message.bytes.clear();
        }
    });
    corrupt(&mut net, b, stings(0));
    net.run_for(ms(300));
    net.crash(a);
    net.run_for(secs(15));
    assert_converged(&mut net);
    assert!(net[b].is_alive() && rebases(&mut net).is_empty());
}

#[test]
fn a_report_is_a_match_file_that_runs_the_bad_turn_again() {
    let (mut net, [a, b, c]) = hive(8, |settings| settings.snapshot_every = 20);
    [a, b, c].into_iter().for_each(|who| net[who].bot = true);
    net.play(100);
    let turn = stray(&mut net, b, Act::Store(9));
    let report = report(&mut net);
    net.play(50);
    let journal = Timeline::read(net.relays[0].journal().bytes.clone()).unwrap();
    assert_eq!(journal.report_file(&format!("{}-{turn}-0", report.id).parse().unwrap()), Ok(None));
    let file = Timeline::read(journal.report_file(&report.name().parse().unwrap()).unwrap().unwrap()).unwrap();
    assert!(file.first() > 70 && file.first() < turn && file.last() == turn);
    assert_eq!(file.notes().last().map(|note| &note.1), Some(&Record::Report(Box::new(report.clone()))));
    let mut world = net.game.world();
    file.playhead(&net.game.id).unwrap().seek(&file, &mut world, turn).unwrap();
    assert_eq!(world.print(turn), Ok(report.desync.agreed));
}

#[test]
fn the_odd_clients_recording_keeps_its_wrong_print_and_goes_on_from_the_repair() {
    let mut net = Net::new(Game::hive(), 3);
    let [a, _, _] = [(); 3].map(|()| net.join_with(|config| config.record = true));
    net.play(10);
    let turn = corrupt(&mut net, a, stings(0));
    let report = report(&mut net);
    net.play(20);
    let file = Timeline::read(net[a].recording.clone()).unwrap();
    assert_eq!((file.print(turn), file.notes().len()), (Some(report.odd.print), 1));
    assert_eq!(file.ending().replay(&net.game.id, &mut net.game.world()).map(|ledger| ledger.turn), Ok(net[a].turn()));
}
