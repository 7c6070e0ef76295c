//! What is hidden from a seat leaves no trace in the bytes that its client gets.

use std::{cell::RefCell, collections::BTreeSet, rc::Rc};

use phalanx_core::{Fault, Portable, Seat, Simulation, Vec2, forward_simulation};
use phalanx_netcode::{
    ClientError, DenialKind, Event, Opening, Token,
    file::{Ending, Reader},
    wire::{Cargo, Control, Down, PROTOCOL, SavedSeats, Up},
};
use phalanx_simulator::{Net, ROOM, Who, ms};

use crate::{
    act, begin, network,
    spies::Act,
    view::{Views, check_views, ids},
};

/// Every message to seat 0 and to an observer in one of two matches. In the `other`, seat 1 does other things in the
/// dark, and the seed differs. With `slip` it also does one thing in plain sight.
fn overheard(other: bool, slip: bool) -> (Vec<(Who, Vec<u8>)>, Vec<u8>) {
    let mut net = network(2, 1);
    (net.relays[0].secret, net.settings.sync_every, net.settings.snapshot_every) = ([u8::from(other); 32], 25, 20);
    let heard = Rc::new(RefCell::new(Vec::new()));
    let ear = heard.clone();
    net.tamper(move |it| ear.borrow_mut().extend((it.who != Who(1) && !it.upward).then(|| (it.who, it.bytes.clone()))));
    let [us, them] = begin(&mut net);
    net.join_with(|config| (config.wish.thin, config.wish.observe) = (true, true));
    let either = |one: Vec<Act>, two: Vec<Act>| if other { two } else { one };

    // The two that will be seen are born in another order, among others, into slots that were used before.
    act(&mut net, them, either(vec![], (100..140).map(Act::Hire).collect()));
    let spent = ids(&mut net[them]).into_values().step_by(3).map(Act::Fire).collect::<Vec<_>>();
    act(&mut net, them, spent);
    act(&mut net, them, either([20, 21, 22].map(Act::Hire).into(), [23, 21, 24, 20].map(Act::Hire).into()));
    act(&mut net, us, [1, 2, 3].map(Act::Hire));
    let (ours, theirs) = (ids(&mut net[us]), ids(&mut net[them]));
    let unseen = theirs[if other { &23 } else { &22 }];
    let plots = vec![
        Act::Write("at dawn".into()),
        Act::Paint(1, 5, 7),
        Act::Walk(unseen, Vec2::int(9, 9)),
        Act::Encode(theirs[&20], 1234),
        Act::File(unseen, "a double agent".into()),
        Act::Want(BTreeSet::from([unseen])),
        Act::Paint(200, 200, 1),
    ];
    act(&mut net, them, either(vec![], plots));
    let shown = [
        Act::Tail(theirs[&20], unseen),
        Act::File(theirs[&21], if other { "turned long ago" } else { "loyal" }.into()),
        Act::Tail(theirs[&21], theirs[&20]),
        Act::Want([theirs[&20], theirs[&21]].into()),
    ];
    act(&mut net, them, shown.into_iter().chain([20, 21].map(|mark| Act::Expose(theirs[&mark], true))));
    let seen = ids(&mut net[us]);
    act(&mut net, us, [Act::Tail(ours[&1], seen[&21]), Act::Walk(ours[&2], Vec2::int(3, 1)), Act::Paint(200, 0, 0)]);

    net[us].client.control(Control::Pause(true)).unwrap();
    net.run_for(ms(500));
    for command in either(vec![], vec![Act::Hire(77), Act::Write("no, at dusk".into())]) {
        net[them].client.send(command.to_bytes()).unwrap();
    }
    net[us].client.send(Act::Paint(3, 3, 3).to_bytes()).unwrap();
    net[us].client.ask("find", 23u32.to_bytes()).unwrap();
    net.run_for(ms(500));
    net[us].client.control(Control::Pause(false)).unwrap();

    // A hidden death moves the world's last row, which is one of ours.
    act(&mut net, them, either(vec![], vec![Act::Fire(unseen)]).into_iter().chain(slip.then_some(Act::Paint(0, 1, 1))));
    net.cut(us);
    net.play(30);
    act(&mut net, us, [Act::Hire(4), Act::Fire(ours[&3])]);
    assert_eq!(Vec::from_iter(ids(&mut net[us]).into_keys()), [1, 2, 4, 20, 21]);
    assert!(check_views(&mut net).0 > 200);
    (heard.take(), net.relays[0].journal().bytes.clone())
}

#[test]
fn two_matches_that_differ_only_in_the_fog_send_the_same_bytes() {
    let ((one, first), (two, second)) = (overheard(false, false), overheard(true, false));
    let seed = |journal: &[u8]| Reader::open(journal).unwrap().header().setup.seed;
    assert!(seed(&first) != seed(&second) && seed(&first) != 1, "the relay picks the seed");
    assert!(one.len() > 150);
    for (one, two) in one.iter().zip(&two) {
        assert_eq!((one.0, Down::from_bytes(&one.1)), (two.0, Down::from_bytes(&two.1)));
    }
    assert_eq!(one, two);
    assert_ne!(overheard(true, true).0, one, "the comparison can fail");
}

fn denial(net: &mut Net<Views>, who: Who) -> DenialKind {
    net.run_until(|net| net[who].error.is_some());
    let Some(ClientError::Denied(denial)) = &net[who].error else { panic!("{}", net.summary()) };
    denial.kind
}

#[test]
fn a_thin_only_room_gives_no_client_the_world() {
    let mut net = network(3, 1);
    let lobbyist = net.join();
    assert_eq!(denial(&mut net, lobbyist), DenialKind::ThinOnly);
    net.settings.drop_in = true;
    let [player] = begin(&mut net);
    for who in [net.join(), net.observe()] {
        assert_eq!(denial(&mut net, who), DenialKind::ThinOnly);
    }
    // The referee's token is all zeros.
    for token in [net[player].config.token, Token([0; 32])] {
        for message in [Up::Fetch(token), Up::Supply(token, Cargo::Save, 10)] {
            let raw = net.raw(0);
            [Up::Hello { protocol: PROTOCOL, capabilities: 0 }, message, Up::Credit(9)]
                .iter()
                .for_each(|it| net.raw_send(raw, it));
            net.run_for(ms(100));
            assert!(matches!(net.raw_received(raw), [Down::Hello { .. }, Down::Denied(_)]));
        }
    }
    assert!(net[player].client.save().is_err());
    assert_eq!(net[player].client.header().unwrap().setup.seed, 0);
}

#[test]
fn a_thin_only_room_starts_from_no_save() {
    let mut net = network(1, 1);
    net.settings.thin_only = false;
    let [player] = net.begin();
    net.play(3);
    let save = net[player].client.save().unwrap();
    let mut settings = net.settings.clone();
    settings.thin_only = true;
    let ending = Box::new(Ending::read(Reader::open(&save).unwrap()).unwrap());
    let loader = net
        .join_with(|it| (it.room, it.opening) = ("new".into(), Opening::Save(ending, settings, SavedSeats::default())));
    assert_eq!(denial(&mut net, loader), DenialKind::Other);
    assert_eq!(net.relays[0].store.journals.len(), 1);
}

#[test]
fn hidden_queries_are_refused_and_an_observer_has_none() {
    let mut net = network(1, 1);
    let [player] = begin(&mut net);
    let observer = net.join_with(|config| (config.wish.thin, config.wish.observe) = (true, true));
    act(&mut net, player, [Act::Hire(5)]);
    let id = ids(&mut net[player])[&5];
    let mut ask = |who: Who, name: &str, question: Vec<u8>| {
        let number = net[who].client.ask(name, question).unwrap();
        net.run_for(ms(100));
        let answer =
            |event: &Event| if let Event::Answer(n, it) = event { (*n == number).then(|| it.clone()) } else { None };
        net[who].events.iter().find_map(answer).unwrap()
    };
    assert_eq!(ask(player, "find", 5u32.to_bytes()), Ok(Some(id).to_bytes()));
    assert_eq!(ask(player, "mark", id.to_bytes()), Ok(Some(5u32).to_bytes()));
    assert!(ask(player, "census", Vec::new()).unwrap_err().contains("hidden"));
    assert!(ask(player, "nonesuch", Vec::new()).unwrap_err().contains("no query"));
    assert!(ask(player, "mark", vec![0xff]).is_err());
    assert!(ask(observer, "find", 5u32.to_bytes()).unwrap_err().contains("hidden"));
    assert_eq!(net[player].client.seat(), Some(Seat(0)));
}

#[test]
fn a_game_s_last_words_stay_in_the_relay() {
    struct Panics;
    impl Simulation for Panics {
        forward_simulation!(|_this, _call| Err(Fault::Panic("the spy is agent 7".into())));
    }
    let mut net = network(1, 1);
    let [who] = begin(&mut net);
    net.relays[0].referee(ROOM).unwrap().inner = Box::new(Panics);
    assert_eq!(denial(&mut net, who), DenialKind::NoReferee);
    assert!(!net[who].error.as_ref().unwrap().to_string().contains("agent 7"));
}

#[test]
fn thin_clients_need_a_referee() {
    let mut net = network(1, 1);
    net.relays[0].refereed = false;
    for thin_only in [true, false] {
        net.settings.thin_only = thin_only;
        let who = net.join_thin();
        assert_eq!(denial(&mut net, who), DenialKind::NoReferee);
    }
}
