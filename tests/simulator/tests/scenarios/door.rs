//! Passes, bookings, and the limits that a relay lowers.

use phalanx_core::Seat;
use phalanx_netcode::{
    Booking, ClientConfig, ClientError, DenialKind, Event, MatchId, Pass, SendError, Settings,
    limits::COMMAND_OVERHEAD,
    wire::{Control, Down, FIRST_OPTIONAL, Plan, Want},
};
use phalanx_simulator::{Game, Net, ROOM, Who, ms, secs};

use crate::support::{Seen, ask, assert_sound, tap};

/// A relay on which each account's name is a ticket.
fn ticketed(seats: u16) -> Net {
    let mut net = Net::new(Game::minimal(), seats);
    let mut bound = Pass::new("bound");
    (bound.seat, bound.name) = (Some(Seat(1)), Some("Bound".into()));
    let mut watcher = Pass::new("watcher");
    watcher.observe = true;
    let passes = ["ann", "bob", "cy"].map(Pass::new).into_iter().chain([bound, watcher]);
    net.relays[0].door.tickets = passes.map(|pass| (pass.account.clone(), pass)).collect();
    net
}

fn join(net: &mut Net, ticket: &str) -> Who {
    let who = net.join_with(|config| config.wish.ticket = Some(ticket.into()));
    net.run_for(ms(300));
    who
}

#[track_caller]
fn denial(net: &mut Net, who: Who) -> DenialKind {
    net.run_until(|net| net[who].error.is_some());
    let Some(ClientError::Denied(denial)) = &net[who].error else { panic!("{}", net.summary()) };
    denial.kind
}

#[track_caller]
fn denial_of(net: &mut Net, change: impl FnOnce(&mut ClientConfig)) -> DenialKind {
    let who = net.join_with(change);
    denial(net, who)
}

#[test]
fn a_pass_gives_its_seat_name_and_role() {
    let mut net = ticketed(2);
    let [bound, watcher, ann] = ["bound", "watcher", "ann"].map(|ticket| join(&mut net, ticket));
    assert_eq!([bound, watcher, ann].map(|who| net[who].client.seat()), [Some(Seat(1)), None, Some(Seat(0))]);
    let info = net.relays[0].room(ROOM).unwrap().info().unwrap();
    let players = Vec::from_iter(info.players.iter().map(|it| (&*it.name, it.account.as_deref())));
    assert_eq!((players, info.locked), (vec![("p2", Some("ann")), ("Bound", Some("bound"))], true));
    assert_eq!(denial_of(&mut net, |config| config.wish.observe = true), DenialKind::Ticket);
    assert_eq!(denial_of(&mut net, |config| config.wish.ticket = Some("forged".into())), DenialKind::Ticket);
    assert!(!net.relays[0].journal().bytes.windows(3).any(|bytes| bytes == b"ann"), "no shared file names an account");
}

#[test]
fn a_pass_for_a_seat_is_good_for_no_other() {
    for drop_in in [false, true] {
        let mut net = ticketed(3);
        net.settings.drop_in = drop_in;
        let [_, _, bound] = ["ann", "bob", "bound"].map(|ticket| join(&mut net, ticket));
        assert_eq!(denial(&mut net, bound), DenialKind::Full);
    }
}

#[test]
fn an_account_gets_its_seat_back_from_any_device_and_a_token_outlives_its_ticket() {
    let mut net = ticketed(3);
    net.relays[0].door.needs_ticket = true;
    let [ann, first, second, _] = ["ann", "bob", "bob", "cy"].map(|ticket| join(&mut net, ticket));
    assert_eq!(denial(&mut net, first), DenialKind::Replaced);
    net.crash_relay(0);
    net.restart_relay(0);
    net.relays[0].door.tickets.remove("ann");
    net.play(10);
    let third = join(&mut net, "bob");
    assert_eq!(
        (denial(&mut net, second), net[third].seat(), net[ann].seat()),
        (DenialKind::Replaced, Seat(1), Seat(0))
    );
    assert_sound(&mut net, 0);
    assert_eq!(denial_of(&mut net, |config| config.room = "another".into()), DenialKind::Ticket);
}

#[test]
fn a_kicked_account_stays_out() {
    for seats in [2, 3] {
        let mut net = ticketed(seats);
        let [_, bob] = ["ann", "bob"].map(|ticket| join(&mut net, ticket));
        net.call(0, ROOM, |room, now| assert!(room.kick(now, Seat(1)).is_ok() && room.kick(now, Seat(9)).is_err()));
        let again = join(&mut net, "bob");
        assert_eq!([bob, again].map(|who| denial(&mut net, who)), [DenialKind::Removed; 2]);
        let cy = join(&mut net, "cy");
        assert_eq!(net[cy].seat(), Seat(1));
    }
}

#[test]
fn a_booked_room_is_as_it_was_booked() {
    let mut net = ticketed(2);
    let (id, setup) = (MatchId([3; 8]), phalanx_core::Setup::new(77, 2));
    let plan = Plan::new(setup, Settings::default().with_rate(10.0).unwrap(), Vec::new());
    net.relays[0].bookings.insert(ROOM.into(), Booking::new(id, net.game.id.clone(), plan, None, true).unwrap());
    assert_eq!(denial_of(&mut net, |_| ()), DenialKind::Ticket);
    let ann = join(&mut net, "ann");
    ask(&mut net, ann, Control::Begin);
    assert!(net[ann].was_told("operator") && net[ann].client.turn().is_none());
    let bob = join(&mut net, "bob");
    ask(&mut net, ann, Control::Kick(Seat(1)));
    net.crash_relay(0);
    net.restart_relay(0);
    assert_sound(&mut net, 0);
    let header = net[bob].client.header().unwrap();
    assert_eq!((header.id, header.setup.seed, header.settings.turn_micros), (id, 77, 100_000));
    net.call(0, ROOM, |room, _| room.close("the tournament is over"));
    assert_eq!([ann, bob].map(|who| denial(&mut net, who)), [DenialKind::Closed; 2]);
}

#[test]
fn a_kick_outlasts_a_booked_lobby_and_takes_the_account_s_other_links() {
    let mut net = ticketed(2);
    let plan = Plan::new(net.setup.clone(), Settings::default(), Vec::new());
    let booking = Booking::new(MatchId([3; 8]), net.game.id.clone(), plan, None, true).unwrap();
    net.relays[0].bookings.insert(ROOM.into(), booking);
    let watch = |net: &mut Net, account: &str| {
        net.join_with(|it| (it.wish.ticket, it.wish.observe) = (Some(account.into()), true))
    };
    for (account, others) in [("ann", &[][..]), ("bob", &["cy"])] {
        let (player, watcher) = (join(&mut net, account), watch(&mut net, account));
        others.iter().for_each(|other| _ = join(&mut net, other));
        net.run_for(ms(300));
        net.call(0, ROOM, |room, now| room.kick(now, Seat(0)).unwrap());
        net.run_for(ms(300));
        let again = join(&mut net, account);
        assert_eq!([player, watcher, again].map(|who| denial(&mut net, who)), [DenialKind::Removed; 3]);
    }
}

#[test]
fn where_accounts_play_for_a_referee_no_seat_supplies_history() {
    for refereed in [false, true] {
        let mut net = ticketed(2);
        net.relays[0].refereed = refereed;
        let players = ["ann", "bob"].map(|ticket| join(&mut net, ticket));
        net.play(40);
        net.cut_power(0, 300);
        net.restart_relay(0);
        let asked = tap(&mut net, |it| matches!(it.down()?, Down::Wanted(Want::History(_))).then_some(()));
        net.play(40);
        assert_eq!(
            (asked.borrow().is_empty(), net[players[1]].events.contains(&Event::Diverged)),
            (refereed, refereed)
        );
    }
}

#[test]
fn a_speed_that_the_relay_does_not_allow_ends_with_its_epoch() {
    let mut net = Net::new(Game::minimal(), 1);
    let [host] = net.begin();
    ask(&mut net, host, Control::Speed(1000));
    net.crash_relay(0);
    net.relays[0].limits.shortest_turn = ms(10);
    net.restart_relay(0);
    net.play(20);
    assert_eq!(net[host].ledger().speed.turn_micros, 50_000);
}

#[test]
fn a_guesser_is_refused_even_the_right_password_but_a_token_still_holds() {
    let mut net = Net::new(Game::minimal(), 2);
    net.settings.drop_in = true;
    let with = |password: &'static str| move |config: &mut ClientConfig| config.wish.password = Some(password.into());
    let owner = net.join_with(with("open"));
    net.play(3);
    assert_eq!(denial_of(&mut net, |_| ()), DenialKind::PasswordNeeded);
    assert_eq!(denial_of(&mut net, with("shut")), DenialKind::WrongPassword);
    // A stranger with another game is not told which one the room has.
    assert_eq!(denial_of(&mut net, |config| config.game.version = "9".into()), DenialKind::PasswordNeeded);
    net.relays[0].door.guessed_out = true;
    assert_eq!(denial_of(&mut net, with("open")), DenialKind::Limit);
    net.cut(owner);
    assert_sound(&mut net, 0);
}

#[test]
fn clients_keep_to_a_lowered_budget() {
    let mut net = Net::new(Game::minimal(), 2);
    (net.relays[0].limits.command_bytes, net.relays[0].limits.turn_bytes) = (100, 100 + COMMAND_OVERHEAD);
    let [a, b] = net.begin();
    let sent = [99, 100, 101, 100, 100, 100].map(|len| net[a].client.send(vec![0xff; len]));
    assert_eq!(sent, [Ok(1), Ok(2), Err(SendError::TooLarge(101, 100)), Ok(3), Ok(4), Err(SendError::Backlog)]);
    assert_sound(&mut net, 0);
    let turns = Vec::from_iter((1..=4).map(|sequence| net[b].landed(0, sequence).unwrap()));
    assert!(turns.is_sorted_by(|a, b| a < b) && net[a].reconnects() == 0, "{turns:?}");
}

#[test]
fn a_room_keeps_to_the_relay_s_limits() {
    let mut net = Net::new(Game::minimal(), 3);
    let limits = &mut net.relays[0].limits;
    (limits.seats, limits.observers, limits.shortest_turn) = (2, 1, ms(50));
    assert_eq!(denial_of(&mut net, |_| ()), DenialKind::Limit);
    (net.setup, net.settings.turn_micros) = (phalanx_core::Setup::new(1, 2), 49_999);
    assert_eq!(denial_of(&mut net, |_| ()), DenialKind::Limit);
    net.settings.turn_micros = 50_000;
    let [host, _] = net.begin();
    ask(&mut net, host, Control::Speed(0));
    assert!(net[host].was_told("no turns shorter than 50ms"));
    net.observe();
    assert_eq!(denial_of(&mut net, |config| config.wish.observe = true), DenialKind::Limit);
    assert_sound(&mut net, 0);
}

#[test]
fn a_link_that_only_pretends_to_be_alive_is_closed() {
    let mut net = Net::new(Game::minimal(), 1);
    net.relays[0].limits.handshake = secs(3);
    let raw = net.raw(0);
    for _ in 0..60 {
        net.raw_send_bytes(raw, &[FIRST_OPTIONAL]);
        net.run_for(ms(100));
    }
    assert!(matches!(net.raw_received(raw), [Down::Retry(why)] if why.contains("did not ask to join")));
}
