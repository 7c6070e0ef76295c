//! Random and mangled messages, into the decoder and into a live room and its clients.

mod support;

use std::{collections::BTreeMap, time::Duration};

use phalanx_core::{Dice, Engine, Portable, Rolls};
use phalanx_netcode::{
    Action, Client, Lane, Link, MatchId, Opening, Patience, Room, Settings, Stored, Transmit,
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
    fn decodes<M: Portable>(bytes: &[u8]) -> bool {
        let decoded = wire::decode::<M>(bytes);
        assert_eq!(matches!(decoded, Ok(None)), bytes.first() >= Some(&FIRST_OPTIONAL));
        decoded.ok().flatten().inspect(|message| assert_eq!(message.to_bytes(), bytes)).is_some()
    }
    let mut rolls = Dice::new(1, 0, "bytes").of(0);
    let inputs = Vec::from_iter((0..30_000).map(|_| random_bytes(&mut rolls)));
    assert!(inputs.iter().filter(|bytes| decodes::<Up>(bytes)).count() > 100);
    assert!(inputs.iter().filter(|bytes| decodes::<Down>(bytes)).count() > 100);
}

/// A room and its clients, wired back to back through something that spoils one message in so many.
struct Rig {
    room: Room,
    clients: Vec<Client<Engine<minimal::Chase>>>,
    links: BTreeMap<Link, (usize, Lane)>,
    opened: u64,
    journal: Vec<u8>,
    rolls: Rolls,
    one_in: u32,
}

impl Rig {
    fn carry(&mut self, bytes: Vec<u8>) -> Vec<u8> {
        if self.rolls.chance(1, self.one_in) { mangled(bytes, &mut self.rolls) } else { bytes }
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
                    let bytes = self.carry(bytes);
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
                    let bytes = self.carry(bytes.to_vec());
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

#[test]
fn mangled_messages_never_panic_a_room_or_a_client_nor_damage_the_journal() {
    let (mut played, mut ended) = (0, 0);
    for seed in 0..400 {
        let mut settings = Settings::default();
        (settings.snapshot_every, settings.drop_millis, settings.drop_in) = (5, 100, seed % 3 > 0);
        settings.patience = if seed % 2 == 0 { Patience::Unlimited } else { Patience::Turns(1) };
        let opening = Opening::Lobby(setup(), settings);
        let mut rig = Rig {
            room: Room::new("room".into(), MatchId([1; 8])),
            clients: vec![client(0, opening.clone()), client(1, opening.clone())],
            links: BTreeMap::new(),
            opened: 0,
            journal: Vec::new(),
            rolls: Dice::new(seed, 0, "mangle").of(0),
            one_in: [8, 20, 60][seed as usize / 6 % 3],
        };
        for tick in 0..80 {
            let (now, who) = (Duration::from_millis(25 * tick), rig.rolls.below(2) as usize);
            match rig.rolls.below(40) {
                0 => rig.clients[who].handle_close(now, Lane::Turns, "cut"),
                1..=3 => _ = rig.clients[who].control(Control::Pause(rig.rolls.chance(1, 3))),
                4..=12 => _ = rig.clients[who].send(order(3)),
                _ => {}
            }
            for who in 0..2 {
                rig.run_client(now, who);
                rig.run_room(now);
                played += u64::from(rig.clients[who].turn() > Some(3));
                if rig.clients[who].has_ended() {
                    ended += 1;
                    rig.clients[who] = client(who as u8, opening.clone());
                }
            }
        }
        assert!(rig.journal.is_empty() || Stored::read(&rig.journal, None).unwrap().damage.is_none(), "seed {seed}");
    }
    assert!(played > 5000 && ended > 400, "the rubbish must meet running matches: {played}, {ended}");
}
