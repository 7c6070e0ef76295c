//! Playing as a thin client.

use std::{cell::RefCell, rc::Rc};

use phalanx_core::{Id, Portable, Seat, Vec2};
use phalanx_netcode::{
    ClientError, DenialKind, Entry, Event, Patience, SendError,
    limits::MAX_OPEN_QUESTIONS,
    wire::{Control, Down},
};
use phalanx_simulator::{Game, Net, Peer, Who, ms, secs};

use crate::{
    act, begin, network,
    spies::{Act, Agent, News},
    view::{Views, check_views, column, ids},
};

fn refusals(peer: &Peer) -> Vec<u64> {
    peer.events
        .iter()
        .filter_map(|it| if let Event::Refused { sequence, .. } = it { Some(*sequence) } else { None })
        .collect()
}

/// Notes the size of the changes in each of a client's frames that has any.
fn changes(net: &mut Net<Views>, who: Who) -> Rc<RefCell<Vec<usize>>> {
    let sizes = Rc::new(RefCell::new(Vec::new()));
    let sink = sizes.clone();
    net.tamper(move |message| match message.down() {
        Some(Down::Frame(frame)) if message.who == who && !frame.changes.is_empty() => {
            sink.borrow_mut().push(frame.changes.len())
        }
        _ => {}
    });
    sizes
}

#[test]
fn a_walk_in_a_straight_line_costs_one_message_if_the_page_works_it_out() {
    // With extrapolation there are two more, for setting off and for arriving, and perhaps one for settling.
    for (reckon, most) in [(1, 1), (0, 4)] {
        let mut net = network(1, 1);
        net.setup = net.setup.clone().with_rule("reckon", reckon);
        let [who] = begin(&mut net);
        act(&mut net, who, [Act::Hire(1)]);
        let (id, sizes) = (ids(&mut net[who])[&1], changes(&mut net, who));
        act(&mut net, who, [Act::Walk(id, Vec2::int(30, 30))]);
        net.play(400);
        assert!((1..=most).contains(&sizes.borrow().len()), "{sizes:?}");
        let expected = if reckon == 1 { vec![] } else { vec![Vec2::int(30, 30)] };
        assert_eq!(column::<Vec2>(&mut net[who], "agents.pos"), expected);
    }
}

#[test]
fn a_full_sync_comes_at_the_set_interval() {
    let mut net = network(1, 1);
    net.settings.sync_every = 40;
    let [who] = begin(&mut net);
    act(&mut net, who, (0..50).map(Act::Hire));
    let sizes = changes(&mut net, who);
    net.run_until(|net| net[who].turn() >= 130);
    assert!(matches!(sizes.borrow()[..], [a, b, c] if a == b && b == c && a > 100), "{sizes:?}");
    assert_eq!(check_views(&mut net).0, 130);
}

#[test]
fn an_id_reaches_its_entity_only_while_that_stays_in_sight() {
    let mut net = network(2, 1);
    let [us, them] = begin(&mut net);
    act(&mut net, them, [Act::Hire(8), Act::Hire(9)]);
    act(&mut net, us, [Act::Hire(1)]);
    let (own, theirs) = (ids(&mut net[us])[&1], ids(&mut net[them])[&9]);
    act(&mut net, them, [Act::Expose(theirs, true)]);
    let first = ids(&mut net[us])[&9];
    let tails = |net: &mut Net<Views>| column::<Id<Agent>>(&mut net[us], "agents.tails")[0];
    act(&mut net, us, [Act::Tail(own, first)]);
    assert_eq!(tails(&mut net), first);
    act(&mut net, them, [Act::Expose(theirs, false)]);
    assert_eq!(tails(&mut net), Id::NONE);
    act(&mut net, them, [Act::Expose(theirs, true)]);
    let second = ids(&mut net[us])[&9];
    assert!(second != first && tails(&mut net) == second);
    // Neither the old id nor a guess at one reaches anything.
    for stale in [first, Id::from_bits(second.to_bits() + 1), Id::from_bits(second.to_bits() | 1 << 32)] {
        act(&mut net, us, [Act::Tail(own, second), Act::Tail(own, stale)]);
        assert_eq!(tails(&mut net), Id::NONE);
    }
    check_views(&mut net);
}

#[test]
fn events_and_refusals_reach_their_own_seat_with_its_ids() {
    let mut net = network(2, 1);
    let [us, them] = begin(&mut net);
    act(&mut net, them, (10..15).map(Act::Hire));
    act(&mut net, us, [Act::Hire(1), Act::Paint(255, 0, 0)]);
    let id = ids(&mut net[us])[&1];
    net[us].client.send(vec![0xff; 3]).unwrap();
    act(&mut net, us, [Act::Fire(id)]);
    let cues = net[us].events.iter().flat_map(|event| if let Event::Cues(cues) = event { &cues[..] } else { &[] });
    let news = Vec::from_iter(cues.map(|cue| News::from_bytes(&cue.event).unwrap()));
    assert_eq!(news, [News::Hired(Seat(0), id), News::Fired(Seat(0), id)]);
    assert_eq!((refusals(&net[us]), refusals(&net[them])), (vec![2, 3], vec![]));
}

#[test]
fn a_command_lands_on_the_turn_that_it_would_from_any_client() {
    for (patience, turn_based) in
        [(Patience::Unlimited, false), (Patience::Turns(3), false), (Patience::Unlimited, true)]
    {
        let mut net = network(2, 1);
        (net.settings.thin_only, net.settings.patience, net.settings.turn_based) = (false, patience, turn_based);
        net.relays[0].referee_cost = ms(1);
        let [thin, full] = [net.join_thin(), net.join()];
        net.run_for(secs(2));
        let before = net[full].turn();
        net[thin].client.send(Act::Hire(1).to_bytes()).unwrap();
        net.run_for(secs(1));
        let landed = |peer: &Peer| {
            let has_commands = |it: &Event| {
                if let Event::Turn { stepped, commands, .. } = it {
                    commands.first().map(|_| stepped.turn)
                } else {
                    None
                }
            };
            peer.events.iter().find_map(has_commands).unwrap()
        };
        assert!(landed(&net[thin]) == landed(&net[full]) && landed(&net[thin]) <= before + 4, "{patience:?}");
        assert_eq!(net[full].commands()[0].bytes, Act::Hire(1).to_bytes());
        assert!(turn_based || net[thin].turn() >= 55);
        check_views(&mut net);
    }
}

#[test]
fn a_command_in_a_pause_shows_at_once() {
    let mut net = network(1, 1);
    let [who] = begin(&mut net);
    net[who].client.control(Control::Pause(true)).unwrap();
    net.run_for(ms(300));
    let turn = net[who].turn();
    net[who].client.send(Act::Paint(0, 0, 5).to_bytes()).unwrap();
    net.run_for(ms(100));
    assert!(net[who].saw(|event| matches!(event, Event::Entry(Entry::Early(_)))));
    assert_eq!((net[who].turn(), column::<u8>(&mut net[who], "town.cells")[0]), (turn, 5));
    let again = net.restart(who);
    net.run_until(|net| net[again].client.turn().is_some());
    assert_eq!(column::<u8>(&mut net[again], "town.cells")[0], 5);
}

#[test]
fn ids_and_refusals_outlast_a_reconnect() {
    let mut net = network(2, 1);
    net.settings.drop_millis = 0;
    let [us, _] = begin(&mut net);
    act(&mut net, us, [Act::Hire(1)]);
    let id = ids(&mut net[us])[&1];
    net[us].client.send(Act::Paint(255, 0, 0).to_bytes()).unwrap();
    net.tamper(|it| {
        if matches!(it.down(), Some(Down::Frame(frame)) if !frame.refusals.is_empty()) {
            it.bytes.clear();
        }
    });
    net.run_until(|net| {
        net.relays[0].store.journals[0].records().iter().filter(|it| format!("{it:?}").contains("Command")).count() == 2
    });
    net.unplug(us);
    net[us].client.send(Act::Encode(id, 42).to_bytes()).unwrap();
    net.run_for(secs(3));
    net.plug(us);
    net.run_until(|net| net[us].saw(|event| *event == Event::Reconnected));
    net.play(20);
    assert_eq!((column::<u32>(&mut net[us], "agents.code"), refusals(&net[us])), (vec![42], vec![2]));
}

#[test]
fn an_id_from_before_a_restart_reaches_nothing() {
    let mut net = network(1, 1);
    let [who] = begin(&mut net);
    act(&mut net, who, [Act::Hire(9)]);
    act(&mut net, who, [Act::Hire(1)]);
    let old = ids(&mut net[who]);
    net.crash_relay(0);
    net[who].client.send(Act::Fire(old[&9]).to_bytes()).unwrap();
    net.restart_relay(0);
    net.play(20);
    assert_eq!((ids(&mut net[who]).len(), refusals(&net[who])), (2, vec![3]));
}

#[test]
fn a_client_that_comes_back_does_not_land_in_another_match() {
    let mut net = network(2, 1);
    (net.settings.drop_in, net.settings.drop_millis) = (true, 0);
    let [us, them] = begin(&mut net);
    net.unplug(us);
    net.run_for(secs(1));
    net[them].client.leave();
    net.run_for(secs(1));
    let newcomer = net.join_thin();
    net.run_until(|net| net[newcomer].turn() > 0);
    assert_eq!(net.relays[0].store.journals.len(), 2);
    net.plug(us);
    net.run_until(|net| net[us].error.is_some());
    assert!(net[us].error.as_ref().unwrap().to_string().contains("another match"));
}

#[test]
fn a_power_cut_before_the_first_entry_does_not_lose_the_match() {
    let mut net = network(2, 1);
    net.settings.turn_based = true;
    let players = [(); 2].map(|()| net.join_thin());
    net.run_until(|net| players.iter().all(|&who| net[who].client.turn().is_some()));
    assert_eq!(net[players[0]].ledger().entries, 0);
    net.cut_power(0, usize::MAX);
    net.restart_relay(0);
    let first = net[players[0]].turn();
    net[players[0]].client.send(Act::Hire(1).to_bytes()).unwrap();
    net.run_until(|net| players.iter().all(|&who| net[who].turn() > first || net[who].error.is_some()));
    assert_eq!((net.living().count(), net.relays[0].store.journals.len()), (2, 1), "{}", net.summary());
}

#[test]
fn questions_are_bounded_and_fail_with_their_link() {
    let mut net = network(1, 1);
    let [who] = begin(&mut net);
    let asked = Vec::from_iter((0..=MAX_OPEN_QUESTIONS).map(|_| net[who].client.ask("find", vec![1])));
    assert!(
        asked[..MAX_OPEN_QUESTIONS].iter().all(Result::is_ok) && asked[MAX_OPEN_QUESTIONS] == Err(SendError::Backlog)
    );
    net.cut(who);
    net.play(5);
    assert_eq!(net[who].events.iter().filter(|it| matches!(it, Event::Answer(_, Err(_)))).count(), MAX_OPEN_QUESTIONS);
    assert!(net[who].client.ask("find", vec![1]).is_ok());
}

#[test]
fn a_world_that_is_too_large_to_show_ends_only_the_thin_client() {
    let mut net = Net::new(Game::hive(), 2);
    (net.relays[0].refereed, net.setup) = (true, net.setup.clone().with_rule("bees", 2_000_000));
    let [full, thin] = [net.join(), net.join_thin()];
    net.run_until(|net| net[thin].error.is_some());
    assert!(
        matches!(&net[thin].error, Some(ClientError::Denied(it)) if it.kind == DenialKind::Limit && it.reason.contains("32 MiB"))
    );
    net.run_until(|net| net[full].client.agreed() > Some(3));
}

#[test]
fn every_shipped_game_can_be_mirrored_whole() {
    use phalanx_core::{Node, Simulation};
    for game in [Game::minimal(), Game::skirmish(), Game::realms(), Game::hive()] {
        let mut net = Net::new(game, 2);
        net.relays[0].refereed = true;
        let players = net.begin::<2>();
        players.into_iter().for_each(|who| net[who].bot = true);
        let watcher = net.join_with(|config| (config.wish.thin, config.wish.observe) = (true, true));
        net.play(100);
        net[players[0]].client.control(Control::Pause(true)).unwrap();
        players.into_iter().for_each(|who| net[who].bot = false);
        net.run_for(secs(1));
        let (turn, description) = (net[watcher].turn(), net[watcher].client.simulation().describe().unwrap());
        for (info, part) in description.parts.iter().zip(0..).skip(1) {
            let mut heads = [players[0], watcher]
                .map(|who| net[who].client.simulation().branch(turn, Node::Part(part)).unwrap().head);
            if info.columns.last().is_some_and(|column| column.name == "$slots") {
                heads.iter_mut().for_each(|head| _ = head.pop());
            }
            assert_eq!(heads[0], heads[1], "{}.{}", description.name, info.name);
        }
    }
}
