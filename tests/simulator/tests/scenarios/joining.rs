//! Late joins and observers.

use phalanx_core::{Game as Rules, Holder, Refusal, Seat, Setup, SetupError, Turn, Value, World};
use phalanx_netcode::{
    ClientError, Entry, Event, Lane, Patience, Progress, SendError,
    file::Record,
    limits::{CREDIT_PIECES, FRESH_TURNS, MAX_BAD_SNAPSHOTS, PIECE_BYTES},
    wire::{Control, Down, Up, Want},
};
use phalanx_simulator::{Game, Net, Who, ms, secs};

use crate::support::*;

/// A world of 3 MiB, of which half compresses.
#[derive(World)]
struct Heavy {
    ballast: Value<String>,
}

impl Rules for Heavy {
    const NAME: &str = "heavy";
    type Command = ();
    type Event = ();

    fn start(_: &Setup) -> Result<Self, SetupError> {
        let letters = String::from_utf8(noise(3 << 19).iter().map(|byte| byte & 0x7f).collect()).unwrap();
        Ok(Self { ballast: Value::new(letters + &" ".repeat(3 << 19)) })
    }

    fn command(&mut self, _: Seat, (): (), _: &mut Turn) -> Result<(), Refusal> {
        Ok(())
    }

    fn step(&mut self, _: &mut Turn) {}
}

/// Two players, a hundred turns into a match with a third seat that the AI plays.
fn with_a_spare_seat(game: Game) -> (Net, [Who; 2]) {
    let mut net = Net::new(game, 3);
    net.setup.seats[2].holder = Holder::Ai;
    let players = net.begin();
    net.play(100);
    (net, players)
}

#[test]
fn a_joiner_gets_compressed_pieces_and_catches_up_with_progress_while_nobody_waits() {
    let (mut net, [a, _]) = with_a_spare_seat(Game::of::<Heavy>(&[]));
    let late = net.join();
    net[late].line.bandwidth = [None, Some(500_000)];
    let pieces = tap(&mut net, |message| match message.down()? {
        Down::Piece(piece) => Some((message.lane, piece.len())),
        _ => None,
    });
    assert_eq!(longest_gap(&mut net, a, secs(6)), ms(50));
    assert_eq!((net[late].seat(), net[late].turn()), (Seat(2), net[a].turn()));
    assert_eq!(net[a].ledger().seats[2].holder, Holder::Player);

    let (mut fetched, mut played) = (Vec::new(), Vec::new());
    for event in &net[late].events {
        match *event {
            Event::Progress(Progress::Snapshot(done, all)) => fetched.push((done, all)),
            Event::Progress(Progress::CatchUp(done, all)) => played.push((done, all)),
            _ => {}
        }
    }
    let (pieces, len) = (pieces.take(), fetched[0].1 as usize);
    assert_eq!((PIECE_BYTES, pieces.len()), (64 << 10, len.div_ceil(PIECE_BYTES)));
    assert!(pieces.iter().all(|piece| piece.0 == Lane::Bulk));
    assert!(pieces.iter().map(|piece| piece.1).sum::<usize>() < len * 6 / 10);
    assert!(fetched.len() > 5 && fetched.is_sorted() && fetched[0].0 == 0, "{fetched:?}");
    assert!(played.len() > 2 && played.is_sorted(), "{played:?}");
    assert!(played.last().is_some_and(|(done, all)| done == all && *all > 150), "{played:?}");
    assert_sound(&mut net, 0);
}

#[test]
fn a_join_does_not_grow_with_the_age_of_the_match() {
    let joins = [300, 5900].map(|age| {
        let (mut net, _) = with_a_spare_seat(Game::minimal());
        net.play(age);
        let late = net.join();
        let took = net.run_until(|net| net[late].turn() > age);
        net.play(1);
        assert!((net[late].prints().len() as u64) < FRESH_TURNS);
        took
    });
    assert_eq!(joins[0], joins[1]);
}

#[test]
fn a_snapshot_that_does_not_load_is_dropped_and_another_seat_asked() {
    let (mut net, [a, b]) = with_a_spare_seat(Game::skirmish());
    net[a].client.simulation().spoils_snapshots = true;
    let asked = tap(&mut net, |message| (message.down()? == Down::Wanted(Want::Snapshot)).then_some(message.who));
    let late = net.join();
    assert_eq!(longest_gap(&mut net, a, secs(3)), ms(50));
    assert_eq!(*asked.borrow(), [a, b]);
    assert!(net[late].was_told("a snapshot was bad") && net[late].turn() == net[a].turn());
    assert_sound(&mut net, 0);
}

#[test]
fn a_snapshot_with_another_print_is_dropped() {
    let (mut net, [a, _]) = with_a_spare_seat(Game::minimal());
    let late = net.join();
    net[late].client.simulation().wrong_from = Some(0);
    net.run_until(|net| net[late].was_told("it has the print"));
    assert_eq!(net[late].client.turn(), None);
    net[late].client.simulation().wrong_from = None;
    assert_sound(&mut net, 0);
    assert_eq!(net[late].turn(), net[a].turn());
}

#[test]
fn with_no_live_donor_a_bad_snapshot_gives_way_to_an_earlier_one() {
    for good_until in [0, 120] {
        let (mut net, [a]) = playing(|settings| settings.snapshot_every = 50);
        net[a].bot = true;
        net.play(good_until);
        net[a].client.simulation().spoils_snapshots = true;
        net.play(60);
        net.crash(a);
        net.run_for(secs(60));
        let again = net.restart(a);
        net.run_until(|net| net[again].turn() > net[a].turn());
        assert_sound(&mut net, 0);
        assert!(net[again].was_told("a snapshot was bad"));
        assert_eq!(net[again].prints().keys().next().map(|turn| turn / 50), Some(good_until / 50));
        assert!(net.relays[0].journal().records().iter().any(|record| matches!(record, Record::Discredited(_))));
    }
}

#[test]
fn a_joiner_that_can_load_nothing_gives_up_alone() {
    let (mut net, [a, _]) = with_a_spare_seat(Game::minimal());
    let late = net.join();
    net[late].client.simulation().wrong_from = Some(0);
    assert_eq!(longest_gap(&mut net, a, secs(10)), ms(50));
    assert!(matches!(net[late].error, Some(ClientError::Snapshot(_))));
    assert_eq!(net[late].count(|event| matches!(event, Event::Notice(_))) as u32, MAX_BAD_SNAPSHOTS - 1);
}

#[test]
fn a_download_that_breaks_off_is_made_again() {
    let (mut net, _) = with_a_spare_seat(Game::of::<Heavy>(&[]));
    let late = net.join();
    net.run_until(|net| net[late].saw(|event| matches!(event, Event::Progress(Progress::Snapshot(1.., _)))));
    net.cut_lane(late, Lane::Bulk);
    assert_sound(&mut net, 0);
    assert_eq!((net[late].seat(), net[late].reconnects()), (Seat(2), 1));
}

#[test]
fn a_stalled_download_costs_the_others_nothing_and_the_relay_one_window() {
    let (mut net, [a, _]) = with_a_spare_seat(Game::of::<Heavy>(&[]));
    let late = net.join();
    net.run_until(|net| net[late].saw(|event| matches!(event, Event::Progress(Progress::Snapshot(1.., _)))));
    net[late].line.reads = [true, false];
    assert_eq!(longest_gap(&mut net, a, secs(15)), ms(50));
    let queued = net.relays[0].longest_queue;
    assert!((PIECE_BYTES..=CREDIT_PIECES as usize * (PIECE_BYTES + 1024)).contains(&queued), "{queued}");
    assert_eq!(net[late].client.turn(), None);
    net[late].line.reads = [true; 2];
    assert_sound(&mut net, 0);
    assert!(net[late].is_alive());
}

#[test]
fn a_donor_whose_upload_stalls_is_passed_over() {
    let (mut net, [a, b]) = with_a_spare_seat(Game::minimal());
    net[a].line.reads = [true, false];
    let late = net.join();
    assert_eq!(longest_gap(&mut net, b, secs(5)), ms(50));
    assert_eq!(net[late].turn(), net[b].turn());
    assert_sound(&mut net, 0);
}

#[test]
fn one_who_joins_in_a_pause_stands_still_with_the_others_and_has_their_orders() {
    for patience in [Patience::Unlimited, Patience::Turns(0)] {
        for age in [10, 200] {
            let mut net = Net::new(Game::minimal(), 2);
            (net.settings.drop_in, net.settings.patience) = (true, patience);
            let [a] = net.begin();
            net.play(age);
            ask(&mut net, a, Control::Pause(true));
            let (turn, mut orders) = (net[a].turn(), Orders::default());
            orders.give(&mut net, &[a], ms(200));
            let late = net.join();
            net.run_for(secs(5));
            orders.give(&mut net, &[a, late], ms(200));
            assert_eq!((net[late].turn(), net[late].ledger()), (turn, net[a].ledger()));
            orders.assert_ran(&net[late]);
            ask(&mut net, late, Control::Pause(false));
            assert_sound(&mut net, 0);
        }
    }
}

#[test]
fn a_join_works_when_prints_are_sparse_even_in_a_pause() {
    for paused in [false, true] {
        let (mut net, [a, _]) = playing(|settings| settings.print_every = 30);
        net.play(190);
        ask(&mut net, a, Control::Pause(paused));
        let observer = net.observe();
        net.run_for(secs(4));
        assert_eq!(net[observer].ledger(), net[a].ledger());
        ask(&mut net, a, Control::Pause(false));
        assert_sound(&mut net, 0);
    }
}

#[test]
fn a_drop_in_room_starts_at_once_and_players_come_and_go() {
    let mut net = Net::new(Game::minimal(), 3);
    (net.settings.drop_in, net.settings.drop_millis) = (true, 0);
    let [a] = net.begin();
    net.play(100);
    let holders = |net: &Net| [1, 2].map(|seat| net[a].ledger().seats[seat].holder);
    assert_eq!(holders(&net), [Holder::Empty; 2]);
    let [b, c] = [net.join(), net.join()];
    assert_eq!((longest_gap(&mut net, a, secs(2)), holders(&net)), (ms(50), [Holder::Player; 2]));
    net[b].client.leave();
    net.crash(c);
    assert_eq!((longest_gap(&mut net, a, secs(2)), holders(&net)), (ms(50), [Holder::Empty; 2]));
    let [d, e] = [net.join(), net.join()];
    assert_eq!((longest_gap(&mut net, a, secs(2)), holders(&net)), (ms(50), [Holder::Player; 2]));
    assert_eq!([d, e].map(|who| net[who].seat()), [Seat(1), Seat(2)]);
    net.crash(e);
    net.run_for(secs(2));
    net.restart(e);
    net.run_for(secs(2));
    let changes = net[a].entries().into_iter().filter_map(|entry| entry.1.seat_change());
    let arrivals = changes.filter(|change| change.holder == Holder::Player).map(|change| change.returning);
    assert_eq!(Vec::from_iter(arrivals), [false, false, false, false, true]);
    assert_sound(&mut net, 0);
}

#[test]
fn observers_join_at_any_time_and_never_hold_up_a_turn() {
    let mut net = Net::new(Game::minimal(), 2);
    let (a, early) = (net.join(), net.observe());
    net.run_for(secs(1));
    net[early].busy_until = secs(5);
    net.join();
    assert!(net.run_within(ms(100), |net| net[a].turn() > 0));
    let [slow, dead, crashed] = [(); 3].map(|()| net.observe());
    net[slow].step_cost = ms(500);
    assert_eq!(longest_gap(&mut net, a, secs(5)), ms(50));
    net.half_open(dead);
    net.crash(crashed);
    let late = net.observe();
    assert_eq!(longest_gap(&mut net, a, secs(15)), ms(50));
    assert_eq!([early, dead, late].map(|who| (net[who].turn(), net[who].client.seat())), [(net[a].turn(), None); 3]);
    assert_eq!(net[a].entries(), []);
    net.assert_agreement();
}

#[test]
fn an_observers_commands_and_controls_are_refused() {
    let (mut net, [a, _]) = playing(|_| ());
    let observer = net.observe();
    net.play(5);
    assert_eq!(net[observer].client.send(order(1)), Err(SendError::Observer));
    ask(&mut net, observer, Control::Pause(true));
    assert!(net[observer].was_told("an observer cannot do that"));
    net.tamper(move |message| {
        if let Some(Up::Packet(mut packet)) = message.up().filter(|_| message.who == observer) {
            packet.commands.push((1, order(1)));
            message.bytes = phalanx_core::Portable::to_bytes(&Up::Packet(packet));
        }
    });
    assert_sound(&mut net, 0);
    assert!(net[observer].was_told("an observer's commands are refused"));
    assert!(net[a].commands().is_empty() && !net[a].saw(|event| matches!(event, Event::Entry(Entry::Pause(_)))));
}
