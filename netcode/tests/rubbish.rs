//! Random and mangled messages, into the decoder and into a live room and its clients.

mod support;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use phalanx_core::{Dice, Engine, Portable, Reader, Rolls, Spot};
use phalanx_netcode::{
    Action, Client, DenialKind, Lane, Link, MatchId, Opening, Patience, Room, Settings, Stored, Transmit,
    wire::{self, Control, Down, FIRST_OPTIONAL, Up},
};
use support::*;

/// Mostly small numbers, since those get furthest into a message.
fn random_bytes(rolls: &mut Rolls) -> Vec<u8> {
    (0..rolls.below(12)).map(|_| (if rolls.chance(1, 4) { rolls.below(256) } else { rolls.below(20) }) as u8).collect()
}

fn mangled(mut bytes: Vec<u8>, rolls: &mut Rolls) -> Vec<u8> {
    let at = rolls.below(bytes.len() as u32) as usize;
    match rolls.below(5) {
        0 => return random_bytes(rolls),
        1 => bytes[at] = rolls.below(256) as u8,
        2 => bytes[at] ^= 1,
        3 => _ = bytes.splice(at..=at, u32::MAX.to_bytes()),
        _ => _ = bytes.splice(at..=at, (u64::MAX - u64::from(rolls.below(2))).to_bytes()),
    }
    bytes
}

#[test]
fn random_bytes_decode_only_if_they_are_a_canonical_message() {
    fn decodes<M: Portable>(bytes: &[u8], canonical: &[u8]) -> bool {
        let decoded = wire::decode::<M>(bytes);
        assert_eq!(matches!(decoded, Ok(None)), bytes.first() >= Some(&FIRST_OPTIONAL));
        decoded.ok().flatten().inspect(|message| assert_eq!(message.to_bytes(), canonical)).is_some()
    }
    /// The one thing with several encodings: a kind of `Denied` that a later relay has added reads as the first.
    fn as_known(bytes: &[u8]) -> Vec<u8> {
        let mut input = Reader::new(bytes);
        match input.read::<(u8, u32)>() {
            Ok((1, kind)) if kind > DenialKind::Closed as u32 => [&[1, 0], input.rest()].concat(),
            _ => bytes.into(),
        }
    }
    let mut rolls = Dice::new(1, 0, "bytes").of(0);
    let inputs = Vec::from_iter((0..30_000).map(|_| random_bytes(&mut rolls)));
    assert!(inputs.iter().filter(|bytes| decodes::<Up>(bytes, bytes)).count() > 100);
    assert!(inputs.iter().filter(|bytes| decodes::<Down>(bytes, &as_known(bytes))).count() > 100);
}

/// A room and its clients, wired back to back through something that may spoil each message.
struct Rig<F> {
    room: Room,
    clients: Vec<Client<Engine<minimal::Chase>>>,
    links: BTreeMap<Link, (usize, Lane)>,
    opened: u64,
    journal: Vec<u8>,
    carry: F,
}

impl<F: FnMut(Vec<u8>) -> Vec<u8>> Rig<F> {
    /// Plays for so many half turns, with a pause, a cut, two desyncs and a restart. Gives the last turn and the clients that ended.
    fn play(settings: Settings, ticks: u64, carry: F) -> (u64, u32) {
        let (opening, mut ended) = (Opening::Lobby(setup(), settings), 0);
        let clients = vec![client(0, opening.clone()), client(1, opening.clone())];
        let room = Room::new("room".into(), MatchId([1; 8]));
        let mut rig = Self { room, clients, links: BTreeMap::new(), opened: 0, journal: Vec::new(), carry };
        for tick in 0..ticks {
            let now = Duration::from_millis(25 * tick);
            match tick % 32 {
                5 | 7 => _ = rig.clients[0].control(Control::Pause(tick % 32 == 5)),
                12 => rig.clients[1].handle_close(now, Lane::Turns, "cut"),
                2 | 15 => _ = rig.clients[tick as usize % 2].corrupt(Spot { part: 1, column: 3, row: 0 }),
                20 => rig.clients[1] = client(1, opening.clone()),
                _ => {}
            }
            for who in 0..2 {
                _ = (tick % 3 == 0).then(|| rig.clients[who].send(order(3)));
                rig.run_client(now, who);
                rig.run_room(now);
                if rig.clients[who].has_ended() {
                    (rig.clients[who], ended) = (client(who as u8, opening.clone()), ended + 1);
                }
            }
        }
        assert!(rig.journal.is_empty() || Stored::read(&rig.journal, None).unwrap().damage.is_none());
        (rig.clients[1].turn().unwrap_or(0), ended)
    }

    fn hang_up(&mut self, now: Duration, end: (usize, Lane)) {
        for (link, _) in self.links.extract_if(.., |_, other| *other == end) {
            self.room.handle_close(now, link);
        }
    }

    fn run_client(&mut self, now: Duration, who: usize) {
        while let Ok(Some(_)) = self.clients[who].poll_event(now) {}
        self.clients[who].poll_timeout();
        while let Some(transmit) = self.clients[who].poll_transmit(now) {
            match transmit {
                Transmit::Connect(lane, _) => {
                    self.hang_up(now, (who, lane));
                    self.opened += 1;
                    self.links.insert(Link(self.opened), (who, lane));
                    self.room.handle_open(now, Link(self.opened));
                    self.clients[who].handle_open(now, lane);
                }
                Transmit::Send(lane, bytes) => {
                    let bytes = (self.carry)(bytes);
                    let link = self.links.iter().find(|(_, end)| **end == (who, lane));
                    link.into_iter().for_each(|(&link, _)| self.room.handle_message(now, link, &bytes));
                }
                Transmit::Close(lane) => self.hang_up(now, (who, lane)),
            }
        }
    }

    fn run_room(&mut self, now: Duration) {
        if self.room.poll_timeout().is_some_and(|due| due <= now) {
            self.room.handle_timeout(now);
        }
        while let Some(action) = self.room.poll_action() {
            match action {
                Action::Recall(_) => self.room.handle_recall(now, Stored::read(&self.journal, None).ok()),
                Action::Begin(_) => self.journal.clear(),
                Action::Resume(_, len) => self.journal.truncate(len as usize),
                Action::Journal(bytes) => self.journal.extend(bytes),
                Action::Send(link, bytes) => {
                    let bytes = (self.carry)(bytes.to_vec());
                    if let Some(&(who, lane)) = self.links.get(&link) {
                        self.clients[who].handle_message(now, lane, &bytes);
                    }
                }
                Action::Close(link, _) => {
                    if let Some((who, lane)) = self.links.remove(&link) {
                        self.clients[who].handle_close(now, lane, "closed");
                    }
                }
                _ => {}
            }
        }
    }
}

fn settings(patience: Patience) -> Settings {
    let mut settings = Settings::default();
    (settings.snapshot_every, settings.drop_millis, settings.patience) = (2, 100, patience);
    settings
}

#[test]
fn mangled_messages_never_panic_a_room_or_a_client_nor_damage_the_journal() {
    let runs = Vec::from_iter((0..120).map(|seed| {
        let (mut rolls, one_in) = (Dice::new(seed, 0, "mangle").of(0), [8, 20, 60][seed as usize % 3]);
        let patience = if seed % 2 == 0 { Patience::Unlimited } else { Patience::Turns(1) };
        Rig::play(
            settings(patience),
            80,
            |bytes| if rolls.chance(1, one_in) { mangled(bytes, &mut rolls) } else { bytes },
        )
    }));
    let harmed = runs.iter().filter(|&&(turn, ended)| turn > 5 && ended > 0).count();
    assert!(harmed > 20, "the rubbish must meet running matches: {runs:?}");
}

#[test]
fn the_largest_number_in_any_field_panics_nobody() {
    let (settings, mut messages) = (settings(Patience::Turns(1)), Vec::new());
    let (turn, ended) = Rig::play(settings.clone(), 28, |bytes| {
        messages.push(bytes.clone());
        bytes
    });
    assert!(turn > 5 && ended == 0, "{turn}, {ended}");
    let mut kinds = BTreeSet::new();
    for (index, message) in messages.iter().enumerate().filter(|(_, it)| kinds.insert((it[0], it.len()))) {
        for (at, largest) in
            (1..message.len()).flat_map(|at| [u16::MAX.into(), u32::MAX.into(), u64::MAX].map(|it| (at, it)))
        {
            let end = message[at..].iter().position(|&byte| byte < 0x80).map_or(message.len(), |last| at + last + 1);
            let spoilt = [&message[..at], &largest.to_bytes(), &message[end..]].concat();
            if wire::decode::<Up>(&spoilt).is_ok() || wire::decode::<Down>(&spoilt).is_ok() {
                let mut count = 0..;
                Rig::play(
                    settings.clone(),
                    28,
                    |bytes| if count.next() == Some(index) { spoilt.clone() } else { bytes },
                );
            }
        }
    }
}
