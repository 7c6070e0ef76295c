//! The handshake, rubbish, and every message in every state.

use phalanx_core::{Portable, Print, Seat};
use phalanx_netcode::{
    ClientError, DesyncRule, Digest, Lane, Token,
    limits::{MAX_CLIENT_MESSAGE_BYTES, MAX_COMMAND_BYTES},
    wire::{
        Answer, Ask, Cargo, Control, Down, FIRST_OPTIONAL, Join, Origin, PROTOCOL, Packet, Sequel, Talk, Testimony, Up,
        Wish,
    },
};
use phalanx_simulator::{Game, Net, Raw, Who, ms, secs};

use crate::support::*;

const HELLO: Up = Up::Hello { protocol: PROTOCOL, capabilities: 0 };
const TOKEN: Token = Token([9; 32]);

#[test]
fn the_handshake_settles_on_a_common_protocol_or_names_both_ranges() {
    let mut net = Net::new(Game::minimal(), 2);
    let (oldest, newest) = PROTOCOL;
    let [wide, future] = [(0, 99), (98, 99)].map(|protocol| {
        let raw = net.raw(0);
        net.raw_send(raw, &Up::Hello { protocol, capabilities: u32::MAX });
        raw
    });
    net.run_for(ms(100));
    assert_eq!(net.raw_received(wide), [Down::Hello { protocol: newest, capabilities: 0 }]);
    let reason = format!("the client speaks protocol 98 to 99, and the relay {oldest} to {newest}");
    assert_eq!(net.raw_received(future), [Down::Denied(reason.clone().into())]);
    assert_eq!(([wide, future].map(|raw| net.raw_is_open(raw)), &net.relays[0].closed), ([true, false], &vec![reason]));
}

#[test]
fn optional_messages_are_skipped_both_ways() {
    let (mut net, [a, b]) = playing(|_| ());
    let raw = net.raw(0);
    for tag in [FIRST_OPTIONAL, 0x7f, 0xff] {
        net.raw_send_bytes(raw, &[tag, 1, 2, 3]);
        let now = net.now();
        net[a].client.handle_message(now, Lane::Turns, &[tag, 1, 2, 3]);
    }
    net.raw_send(raw, &HELLO);
    assert_sound(&mut net, 0);
    assert!(net[a].is_alive() && matches!(net.raw_received(raw), [Down::Hello { .. }]));
    let now = net.now();
    net[b].client.handle_message(now, Lane::Turns, &[FIRST_OPTIONAL - 1]);
    net.run_for(ms(1));
    assert!(matches!(net[b].error, Some(ClientError::Protocol(_))));
}

#[test]
fn rubbish_loses_only_its_own_link() {
    let oversized = Packet { advance: 1, commands: vec![(1, vec![0; MAX_COMMAND_BYTES + 1])], prints: Vec::new() };
    let rubbish = [
        vec![FIRST_OPTIONAL - 1],
        [Up::Pong.to_bytes(), vec![0]].concat(),
        vec![3, 0xff, 0xff, 0xff, 0xff, 0xff],
        vec![0; MAX_CLIENT_MESSAGE_BYTES + 1],
        Up::Packet(oversized).to_bytes(),
        Up::Packet(Packet { advance: 1, commands: vec![(2, order(1))], prints: Vec::new() }).to_bytes(),
    ];
    for bytes in rubbish {
        let (mut net, [a, b, c]) = playing(|settings| settings.drop_millis = 0);
        let raw = net.raw(0);
        net.raw_send_bytes(raw, &bytes);
        let mut bytes = Some(bytes);
        net.tamper(move |message| {
            if let Some(bytes) = bytes.take_if(|_| message.who == c && message.upward) {
                message.bytes = bytes;
            }
        });
        assert_eq!(longest_gap(&mut net, a, secs(1)), ms(50));
        assert!(!net.raw_is_open(raw) && (net[c].error.is_some() || net[c].reconnects() == 1));
        assert_sound(&mut net, 0);
        assert!([a, b].iter().all(|&who| net[who].is_alive() && net[who].reconnects() == 0));
        assert!(net[a].commands().is_empty());
    }
}

fn join(net: &Net, observe: bool) -> Up {
    let mut wish = Wish::default();
    wish.observe = observe;
    let (name, game, origin) = ("raw".into(), net.game.id.clone(), Origin::Existing);
    let join = Join {
        name,
        platform: phalanx_netcode::Platform { name: "test".into(), module: false },
        game,
        token: TOKEN,
        session: 9,
        wish,
        origin,
        claimed: None,
        position: None,
        needs_world: false,
        has_assets: true,
    };
    Up::Join(Box::new(join))
}

fn every_message(net: &Net) -> Vec<Up> {
    let controls = [
        Control::Ready(false),
        Control::Choose([("colour".into(), i64::MIN)].into()),
        Control::SetAi(Seat(u16::MAX), true),
        Control::Begin,
        Control::Kick(Seat(0)),
        Control::Kick(Seat(u16::MAX)),
        Control::Pause(true),
        Control::Pause(false),
        Control::Speed(u32::MAX),
        Control::Cap(0),
        Control::Capped(true),
    ];
    let packet = |advance, commands, prints| Up::Packet(Packet { advance, commands, prints });
    let cargoes = [
        Cargo::Snapshot(u64::MAX, Print(0)),
        Cargo::Tail,
        Cargo::Save,
        Cargo::Asset(Digest::of(b"minimal")),
        Cargo::Pieces(1),
    ];
    let testimonies = [
        Testimony::Repeats(Some(false)),
        Testimony::Ask(Ask::Turns(u64::MAX, 0)),
        Testimony::Answer(Answer::Gone),
        Testimony::Close(Box::default(), None, Sequel::Patched(u64::MAX, Print(0))),
    ];
    let testimonies = testimonies.map(|said| Up::Case(1, said));
    let others = [
        HELLO,
        join(net, false),
        Up::Ready(u64::MAX, Print(0)),
        packet(0, vec![], vec![]),
        packet(u32::MAX, vec![(1, order(1))], vec![]),
        packet(1, vec![(u64::MAX, order(1))], vec![]),
        Up::Pong,
        Up::Leave,
        Up::Say(Some(vec![Seat(u16::MAX)]), Talk::Chat("hello".into())),
        Up::Say(None, Talk::Signal(vec![0; 2000])),
        Up::More,
        Up::BadSnapshot,
        Up::Fetch(TOKEN),
        Up::Piece(vec![0xff; 9]),
        Up::Credit(u32::MAX),
        Up::Gauges,
    ];
    let supplies = cargoes.into_iter().flat_map(|cargo| [0, u64::MAX].map(|len| Up::Supply(TOKEN, cargo, len)));
    controls.map(Up::Control).into_iter().chain(supplies).chain(testimonies).chain(others).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    Empty,
    Recalling,
    Lobby,
    Play,
    Pause,
    Away,
    Resuming,
    Halted,
}

/// How far the link that misbehaves has come.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Stage {
    Silent,
    Greeted,
    Observing,
    Seated,
    Ready,
}

/// Brings a room with a spare seat into a state, and gives its two honest players.
fn enter(state: State) -> (Net, [Who; 2]) {
    let mut net = Net::new(Game::minimal(), 3);
    (net.settings.drop_millis, net.settings.timeout_millis) = (2000, 2000);
    net.settings.on_desync = DesyncRule::Halt;
    let [a, b] = [(); 2].map(|()| net.join_with(|config| config.wish.unready = true));
    match state {
        State::Empty => [a, b].into_iter().for_each(|who| net[who].busy_until = ms(300)),
        State::Recalling => net.relays[0].recall_time = ms(300),
        _ => {}
    }
    net.run_for(ms(50));
    if !matches!(state, State::Empty | State::Recalling | State::Lobby) {
        ask(&mut net, a, Control::Begin);
    }
    match state {
        State::Pause => ask(&mut net, a, Control::Pause(true)),
        State::Away | State::Resuming => net.unplug(b),
        State::Halted => net[b].client.simulation().wrong_from = Some(0),
        _ => {}
    }
    if state == State::Resuming {
        net.crash_relay(0);
        net.restart_relay(0);
    }
    net.run_for(ms(if matches!(state, State::Empty | State::Recalling) { 0 } else { 150 }));
    (net, [a, b])
}

fn approach(net: &mut Net, stage: Stage) -> Raw {
    let raw = net.raw(0);
    if stage >= Stage::Greeted {
        net.raw_send(raw, &HELLO);
    }
    if stage >= Stage::Observing {
        net.raw_send(raw, &join(net, stage == Stage::Observing));
    }
    net.run_for(ms(30));
    if stage == Stage::Ready
        && let Some(Down::Welcome(welcome)) = net.raw_received(raw).iter().find(|it| matches!(it, Down::Welcome(_)))
    {
        let mut world = net.game.world().inner;
        let print = world.start(&welcome.header.setup).and_then(|()| world.print(0)).unwrap();
        net.raw_send(raw, &Up::Ready(0, print));
    }
    raw
}

#[test]
fn every_message_in_every_state_harms_only_its_own_link() {
    use State::*;
    for state in [Empty, Recalling, Lobby, Play, Pause, Away, Resuming, Halted] {
        for stage in [Stage::Silent, Stage::Greeted, Stage::Observing, Stage::Seated, Stage::Ready] {
            for message in every_message(&Net::new(Game::minimal(), 3)) {
                let case = format!("{message:.80?} from a link that is {stage:?}, in {state:?}");
                let (mut net, [a, b]) = enter(state);
                let raw = approach(&mut net, stage);
                net.raw_send(raw, &message);
                net.run_for(ms(50));
                if stage == Stage::Silent {
                    assert_eq!(net.raw_is_open(raw), message == HELLO, "{case}");
                }
                net.raw_close(raw);
                net.plug(b);
                net.run_for(secs(1));
                for control in [Control::Begin, Control::Pause(false)] {
                    [a, b].into_iter().for_each(|who| _ = net[who].client.control(control.clone()));
                }
                let turn = net[a].turn();
                let plays = net.run_within(secs(12), |net| net[a].turn().min(net[b].turn()) > turn + 3);
                assert_eq!(plays, state != Halted, "{case}\n{}", net.summary());
                let outages = [state == Resuming, matches!(state, Away | Resuming)].map(usize::from);
                assert_eq!([a, b].map(|who| net[who].reconnects()), outages, "{case}");
                assert!(net[a].is_alive() && net[b].is_alive(), "{case}\n{}", net.summary());
                assert_eq!(net.relays[0].desyncs.len(), usize::from(state == Halted), "{case}");
            }
        }
    }
}

#[test]
fn every_control_from_the_host_in_every_state_keeps_its_link() {
    use State::*;
    for state in [Recalling, Lobby, Play, Pause, Away, Resuming, Halted] {
        for message in every_message(&Net::new(Game::minimal(), 3)) {
            let Up::Control(control) = message else { continue };
            let (mut net, [host, b]) = enter(state);
            let outages = net[host].reconnects();
            net[host].client.control(control.clone()).unwrap();
            net.run_for(secs(1));
            assert!(net[host].is_alive() && net[b].is_alive(), "{control:?} in {state:?}");
            assert_eq!(net[host].reconnects(), outages, "{control:?} in {state:?}");
        }
    }
}
