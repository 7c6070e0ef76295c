//! Messages: into the decoder, and into a live room and its clients on the simulator's network.
//!
//! An input is a script: its first field picks the room's settings, and each later one is a step. Or it is one message
//! for the decoder alone, or the changes of some frames for a thin client's mirror alone, which are far quicker.

use std::{cell::RefCell, collections::BTreeSet, rc::Rc, time::Duration};

use phalanx_core::{Node, PieceId, Portable, Seat, Simulation, compare};
use phalanx_netcode::{
    Delay, DenialKind, DesyncRule, Opening, Patience, Stored,
    wire::{self, Control, Down, Talk, Up},
};
use phalanx_simulator::{Message, Net, ROOM, Raw, Who, ms};

use crate::{
    Target, join, shown,
    specimen::{self, HP},
    split,
};

/// The target.
pub const TARGET: Target = Target { name: "wire", run, seeds };

/// Bounds on a script's work, so that a slow input is a finding.
const MAX_STEPS: usize = 48;
const MAX_CLIENTS: usize = 6;
const MAX_TIME: Duration = ms(2500);

/// The first byte of an input that is one message.
const ALONE: u8 = 0xff;
/// That of one with a field for the changes of each frame.
const CHANGES: u8 = 0xfe;

/// The bits of the settings.
const IMPATIENT: u8 = 1;
const DROP_IN: u8 = 2;
const TURN_BASED: u8 = 4;
const HALT: u8 = 8;
const REFEREED: u8 = 16;
const THIN_ONLY: u8 = 32;

/// The bits of a client that joins.
const OBSERVES: u8 = 1;
const PREDICTS: u8 = 2;
const UNREADY: u8 = 4;
const THIN: u8 = 8;

/// A step is a byte for one of these, a byte that mostly names a client, and any bytes that it takes.
#[derive(Clone, Copy)]
enum Step {
    /// Lets so many times 25 ms pass.
    Wait,
    /// Starts a client with these bits.
    Join,
    /// Replaces a message. The second and third bytes are its number, counted through the whole run.
    Replace,
    /// Changes the next message of a kind, going up if the second byte is odd: the kind, an offset, the number of bytes
    /// to take out, and those to put in.
    Splice,
    /// Sends bytes on one of a few links that have no client behind them.
    Raw,
    CloseRaw,
    Control,
    Command,
    Say,
    Ask,
    Corrupt,
    Cut,
    Leave,
    Restart,
    /// Restarts the relay, which loses so many times 8 bytes of its journal, or all with 255.
    Crash,
    /// Has the relay hold the match if the second byte is odd, and else let it go on.
    Hold,
    Kick,
}

const STEPS: [Step; 17] = {
    use Step::*;
    [
        Wait, Join, Replace, Splice, Raw, CloseRaw, Control, Command, Say, Ask, Corrupt, Cut, Leave, Restart, Crash,
        Hold, Kick,
    ]
};

/// What is to be done to messages, and those that have passed.
#[derive(Default)]
struct Tampering {
    replacements: Vec<(usize, Vec<u8>)>,
    splices: Vec<(bool, Vec<u8>)>,
    seen: Vec<(bool, Vec<u8>)>,
}

impl Tampering {
    fn apply(&mut self, message: &mut Message) {
        if let Some((_, bytes)) = self.replacements.iter().find(|(number, _)| *number == self.seen.len()) {
            message.bytes.clone_from(bytes);
        }
        let kind = (message.upward, message.bytes.first().copied());
        let due = self.splices.extract_if(.., |(upward, splice)| (*upward, splice.first().copied()) == kind).next();
        if let Some([_, at, out, bytes @ ..]) = due.as_ref().map(|(_, splice)| &splice[..]) {
            let [start, end] = [0, *out].map(|more| message.bytes.len().min(usize::from(*at) + usize::from(more)));
            message.bytes.splice(start..end, bytes.iter().copied());
        }
        keep_on_these_relays(message);
        self.seen.push((message.upward, message.bytes.clone()));
    }
}

/// Takes out of a message the addresses of other relays, which the simulator does not have.
pub(crate) fn keep_on_these_relays(message: &mut Message) {
    let Some(mut down) = message.down() else { return };
    match &mut down {
        Down::Lobby(lobby) => lobby.plan.settings.relays.clear(),
        Down::Waiting(waiting) => waiting.relays.clear(),
        Down::Welcome(welcome) => welcome.header.settings.relays.clear(),
        _ => return,
    }
    message.bytes = down.to_bytes();
}

fn decodes<M: Portable>(bytes: &[u8]) -> bool {
    let message = shown(wire::decode::<M>(bytes)).flatten();
    // A kind of denial from a later version is read as `Other`.
    let is_open = matches!(wire::decode(bytes), Ok(Some(Down::Denied(denial))) if denial.kind == DenialKind::Other);
    message.inspect(|message| assert!(is_open || message.to_bytes() == bytes, "a message has two encodings")).is_some()
}

/// Reads the start of every column of a thin client's world, as a page would.
pub(crate) fn look_at(mirror: &mut dyn Simulation, turn: u64) -> bool {
    let game = mirror.describe().expect("a mirror has its game's description");
    (0..).zip(&game.parts).all(|(part, info)| {
        for id in (0..info.columns.len() as u32).map(|column| PieceId { part, column, index: 0 }) {
            _ = mirror.piece(turn, id).map(|bytes| compare::rows(&game, id, &bytes).map(drop));
        }
        mirror.branch(turn, Node::Part(part)).is_ok() && mirror.branch(turn, Node::Chunk(part, 0)).is_ok()
    })
}

fn run(input: &[u8]) -> bool {
    if let [ALONE, message @ ..] = input {
        return decodes::<Up>(message) | decodes::<Down>(message);
    } else if let [CHANGES, frames @ ..] = input {
        let mut mirror = specimen::game().mirror();
        return split(frames).into_iter().all(|changes| {
            let loaded = shown(mirror.load(changes)).is_some();
            mirror.step().is_ok_and(|stepped| look_at(&mut mirror, stepped.turn)) && loaded
        });
    }
    let (net, _) = play(input);
    for journal in &net.relays[0].store.journals {
        let damage = Stored::read(&journal.bytes, None).ok().and_then(|stored| stored.damage);
        assert_eq!(damage, None, "the room wrote a journal that it cannot read");
    }
    net.peers.iter().all(|peer| shown(peer.error.as_ref().map_or(Ok(()), Err)).is_some())
        && net.peers.iter().any(|peer| peer.turn() > 2)
}

/// Runs a script, and returns the messages too, each with whether it went up.
fn play(script: &[u8]) -> (Net, Vec<(bool, Vec<u8>)>) {
    let (fields, mut net, mut raws) = (split(script), Net::new(specimen::game(), 2), [None; 4]);
    let has = |bit| fields[0].first().is_some_and(|bits| bits & bit != 0);
    let settings = &mut net.settings;
    (settings.snapshot_every, settings.drop_millis, settings.timeout_millis) = (8, 200, 1000);
    (settings.drop_in, settings.turn_based) = (has(DROP_IN), has(TURN_BASED));
    settings.patience = if has(IMPATIENT) { Patience::Turns(1) } else { Patience::Unlimited };
    settings.on_desync = if has(HALT) { DesyncRule::Halt } else { DesyncRule::Repair };

    (settings.thin_only, settings.sync_every, net.relays[0].refereed) = (has(THIN_ONLY), 8, has(REFEREED));

    let tampering = Rc::new(RefCell::new(Tampering::default()));
    let shared = tampering.clone();
    net.tamper(move |message| shared.borrow_mut().apply(message));
    for field in fields[1..].iter().take(MAX_STEPS) {
        if let &[step, number, ref bytes @ ..] = *field {
            take(STEPS[usize::from(step) % STEPS.len()], number, bytes, &mut net, &mut raws, &tampering);
        }
    }
    (net, tampering.take().seen)
}

fn take(step: Step, number: u8, bytes: &[u8], net: &mut Net, raws: &mut [Option<Raw>], tampering: &RefCell<Tampering>) {
    let (raw, has) = (&mut raws[usize::from(number) % raws.len()], |bit: u8| number & bit != 0);
    let who = Some(Who(number.into())).filter(|who| net.living().any(|living| living == *who));
    match (step, who) {
        (Step::Wait, _) => net.run_for(ms(25 * u64::from(number % 32)).min(MAX_TIME - net.now())),
        (Step::Join, _) if net.peers.len() < MAX_CLIENTS => {
            let who = net.join_with(|config| {
                (config.wish.observe, config.wish.unready, config.record) = (has(OBSERVES), has(UNREADY), !has(THIN));
                config.wish.thin = has(THIN);
                if has(OBSERVES) {
                    config.opening = Opening::None;
                }
                if has(PREDICTS) {
                    (config.predict, config.input_delay) = (4, Delay::Turns(0));
                }
            });
            net[who].bot = !has(THIN);
        }
        (Step::Replace, _) => {
            let replacement = bytes.split_first().map(|(&high, bytes)| (u16::from_le_bytes([number, high]), bytes));
            tampering.borrow_mut().replacements.extend(replacement.map(|(at, bytes)| (at.into(), bytes.into())));
        }
        (Step::Splice, _) => tampering.borrow_mut().splices.push((has(1), bytes.into())),
        (Step::Raw, _) => {
            let raw = *raw.get_or_insert_with(|| net.raw(0));
            net.raw_send_bytes(raw, bytes);
        }
        (Step::CloseRaw, _) => raw.take().into_iter().for_each(|raw| net.raw_close(raw)),
        (Step::Control, Some(who)) => _ = Control::from_bytes(bytes).map(|control| net[who].client.control(control)),
        (Step::Command, Some(who)) => _ = net[who].client.send(bytes.into()),
        (Step::Say, Some(who)) => {
            _ = (net[who].client.say(None, Talk::Signal(bytes.into())), net[who].client.ask_gauges());
        }
        (Step::Ask, Some(who)) => _ = net[who].client.ask("hp", bytes.into()),
        (Step::Hold, _) => net.call(0, ROOM, |room, now| room.hold(now, has(1).then(|| "held".into()))),
        (Step::Kick, _) => net.call(0, ROOM, |room, now| _ = room.kick(now, Seat(number.into()))),
        (Step::Corrupt, Some(who)) => _ = net[who].client.corrupt(HP),
        (Step::Cut, Some(who)) => net.cut(who),
        (Step::Leave, Some(who)) => net[who].client.leave(),
        (Step::Restart, Some(who)) if net.peers.len() < MAX_CLIENTS => {
            net.crash(who);
            net.restart(who);
        }
        (Step::Crash, _) => {
            net.crash_relay(0);
            let journals = &mut net.relays[0].store.journals;
            journals.retain(|_| number != u8::MAX);
            journals.iter_mut().for_each(|journal| journal.lose_tail(8 * usize::from(number)));
            net.restart_relay(0);
        }
        _ => {}
    }
}

/// What a message holds for a thin client's mirror.
fn changes(message: &[u8]) -> Option<Vec<u8>> {
    match wire::decode(message).ok()?? {
        Down::Frame(frame) => Some(frame.changes),
        Down::Welcome(welcome) => match welcome.source {
            wire::Source::View(view) => Some(view.changes),
            _ => None,
        },
        _ => None,
    }
}

fn seeds() -> Vec<Vec<u8>> {
    use Step::*;
    let step = |step: Step, number: u8| vec![step as u8, number];
    let with = |step: Step, number: u8, bytes: &[u8]| [&[step as u8, number], bytes].concat();
    let control = |who, control: wire::Control| with(Control, who, &control.to_bytes());
    let begun_by = |bits, [first, second]: [u8; 2], steps: &[Vec<u8>]| {
        [&[vec![bits], step(Join, first), step(Join, second), step(Wait, 10)], steps].concat()
    };
    let begun = |bits, steps: &[Vec<u8>]| begun_by(bits, [0; 2], steps);
    let squash = specimen::Order::Squash(phalanx_core::Id::from_bits(1)).to_bytes();
    let thin = [with(Command, 1, &squash), with(Ask, 1, &squash[1..]), step(Wait, 4), step(Cut, 1), step(Wait, 12)];
    let hello = Up::Hello { protocol: wire::PROTOCOL, capabilities: 0 }.to_bytes();
    let scripts = [
        vec![
            vec![0],
            step(Join, UNREADY),
            step(Wait, 2),
            control(0, wire::Control::Choose([("colour".into(), 2)].into())),
            control(0, wire::Control::SetAi(Seat(1), true)),
            control(0, wire::Control::Ready(true)),
            step(Wait, 10),
            step(Leave, 0),
            step(Wait, 4),
        ],
        begun(0, &[control(1, wire::Control::Pause(true)), step(Wait, 2), with(Command, 0, &[0, 2, 2]), step(Wait, 2)]),
        begun(0, &[with(Say, 1, b"hi"), with(Raw, 0, &hello), with(Splice, 1, &[3, 0, 0]), step(Wait, 3)]),
        begun_by(IMPATIENT, [0, PREDICTS], &[step(Cut, 1), step(Wait, 20)]),
        begun(DROP_IN, &[step(Wait, 8), step(Join, OBSERVES), step(Restart, 1), step(Wait, 8)]),
        begun(0, &[step(Corrupt, 1), step(Wait, 24)]),
        begun_by(REFEREED, [0, THIN], &thin),
        begun_by(REFEREED | THIN_ONLY, [THIN; 2], &[step(Hold, 1), step(Wait, 2), step(Hold, 0), step(Wait, 4)]),
        begun(REFEREED, &[step(Corrupt, 1), step(Wait, 16)]),
        begun(0, &[step(Crash, 10), step(Wait, 30)]),
        begun(0, &[step(Crash, u8::MAX), step(Wait, 30)]),
    ];

    // Each kind and rough size of message stands written out in one seed, where the fuzzer can change it.
    let (mut seeds, mut kinds) = (Vec::new(), BTreeSet::new());
    for script in scripts {
        seeds.push(join(script.clone()));
        let messages = play(&join(script.clone())).1;
        let changes = Vec::from_iter(messages.iter().filter_map(|(upward, bytes)| changes(bytes).filter(|_| !upward)));
        if script[0] == [REFEREED] && !changes.is_empty() {
            seeds.push([vec![CHANGES], join(changes)].concat());
        }
        for (number, (upward, bytes)) in (0_u16..).zip(messages) {
            if kinds.insert((upward, bytes[0], bytes.len().ilog2(), bytes.get(2).filter(|_| bytes[0] >= 15).copied())) {
                let mut script = script.clone();
                script.insert(1, [&[Replace as u8], &number.to_le_bytes()[..], &bytes].concat());
                seeds.extend([join(script), [&[ALONE], &bytes[..]].concat()]);
            }
        }
    }
    seeds
}
