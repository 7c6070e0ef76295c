//! What a seat sees of the spies, found in two ways that share no code: from a thin client's pieces, and from the world.

use std::collections::{BTreeMap, BTreeSet};

use phalanx_core::*;
use phalanx_netcode::{
    Action, Entry, Event,
    file::{Reader as FileReader, Record},
};
use phalanx_simulator::{Net, Peer, Watch, Who};

use crate::spies::{Agent, Bond, HEIGHT, Spies, TOLERANCE, WIDTH};

/// Agents are named by their marks, since ids differ from seat to seat.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    agents: BTreeMap<u32, Seen>,
    places: BTreeMap<u32, Vec2>,
    town: Vec<u8>,
    lamp: bool,
    wanted: BTreeSet<u32>,
    files: BTreeMap<u32, String>,
    diaries: BTreeMap<Seat, String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Seen {
    owner: Seat,
    goal: Vec2,
    code: u32,
    tails: Option<u32>,
    bond: Option<Option<u32>>,
}

/// The pieces of one of a thin client's columns, joined.
pub fn bytes(peer: &mut Peer, name: &str) -> Vec<u8> {
    let (turn, world) = (peer.turn(), peer.client.simulation());
    let (game, (part_name, column_name)) = (world.describe().unwrap(), name.split_once('.').unwrap());
    let (info, part) = game.parts.iter().zip(0..).find(|(info, _)| info.name == part_name).unwrap();
    let column = info.columns.iter().position(|column| column.name == column_name).unwrap() as u32;
    (0..).map_while(|index| world.piece(turn, PieceId { part, column, index }).ok()).flatten().collect()
}

pub fn column<T: Stored>(peer: &mut Peer, name: &str) -> Vec<T> {
    bytes(peer, name).chunks(T::SIZE).map(|field| T::load(field).unwrap()).collect()
}

fn entries<K: Portable + Ord, V: Portable>(peer: &mut Peer, name: &str) -> BTreeMap<K, V> {
    let bytes = bytes(peer, name);
    let mut input = Reader::new(&bytes);
    std::iter::from_fn(|| (!input.rest().is_empty()).then(|| input.read().unwrap())).collect()
}

/// A thin client's ids, by mark.
pub fn ids(peer: &mut Peer) -> BTreeMap<u32, Id<Agent>> {
    column(peer, "agents.mark").into_iter().zip(column(peer, "agents.id")).collect()
}

fn bond(bond: Bond, mark: impl Fn(Id<Agent>) -> Option<u32>) -> Option<Option<u32>> {
    match bond {
        Bond::With(9, Some(id)) => Some(mark(id)),
        bond => {
            assert_eq!(bond, Bond::Number(u64::MAX));
            None
        }
    }
}

impl View {
    fn of_client(peer: &mut Peer) -> Self {
        for hidden in ["agents.age", "agents.$slots", "vault.value", "$match.value"] {
            assert!(bytes(peer, hidden).is_empty(), "{hidden}");
        }
        let marks = column::<u32>(peer, "agents.mark");
        let by_id = BTreeMap::<Id<Agent>, u32>::from_iter(column(peer, "agents.id").into_iter().zip(marks.clone()));
        // An id that is not NONE must name a row in sight.
        let mark = |id| (id != Id::NONE).then(|| by_id[&id]);
        let (owner, goal, code) =
            (column(peer, "agents.owner"), column(peer, "agents.goal"), column(peer, "agents.code"));
        let (tails, bonds) = (column(peer, "agents.tails"), column(peer, "agents.bond"));
        let seen = |row: usize| Seen {
            owner: owner[row],
            goal: goal[row],
            code: code[row],
            tails: mark(tails[row]),
            bond: bond(bonds[row], mark),
        };
        let wanted = BTreeSet::<Id<Agent>>::from_bytes(&bytes(peer, "wanted.value")).unwrap();
        Self {
            agents: marks.iter().enumerate().map(|(row, &mark)| (mark, seen(row))).collect(),
            places: marks.iter().copied().zip(column(peer, "agents.pos")).collect(),
            town: column(peer, "town.cells"),
            lamp: bool::from_bytes(&bytes(peer, "lamp.value")).unwrap(),
            wanted: wanted.into_iter().filter_map(mark).collect(),
            files: entries(peer, "files.entries")
                .into_iter()
                .filter_map(|(id, text)| Some((mark(id)?, text)))
                .collect(),
            diaries: entries(peer, "diaries.entries"),
        }
    }

    fn of_world(world: &Spies, seat: Option<Seat>) -> Self {
        let agents = &world.agents;
        let mark = |id| agents.row(id).filter(|&row| world.sees(seat, row)).map(|row| agents.mark[row]);
        let rows = || agents.iter().filter(|&(id, _)| mark(id).is_some()).map(|(_, agent)| agent);
        let seen = |it: &Agent| {
            let code = if Some(it.owner) == seat { it.code } else { 0 };
            Seen { owner: it.owner, goal: it.goal, code, tails: mark(it.tails), bond: bond(it.bond, mark) }
        };
        let is_own = |id| agents.get(id).is_some_and(|agent| Some(agent.owner) == seat);
        let legible = |id, text: &str| String::from(if is_own(id) { text } else { "classified" });
        Self {
            agents: rows().map(|agent| (agent.mark, seen(&agent))).collect(),
            places: rows().map(|agent| (agent.mark, agent.pos)).collect(),
            town: world.town.cells().to_vec(),
            lamp: *world.lamp,
            wanted: world.wanted.iter().filter(|&&id| *world.lamp || !is_own(id)).filter_map(|&id| mark(id)).collect(),
            files: world.files.iter().filter_map(|(&id, text)| Some((mark(id)?, legible(id, text)))).collect(),
            diaries: world
                .diaries
                .iter()
                .filter(|it| Some(*it.0) == seat)
                .map(|(&it, text)| (it, text.clone()))
                .collect(),
        }
    }

    /// Checks a client's view against the world's.
    fn check(mut self, world: &Spies, seat: Option<Seat>, turn: u64) {
        let expected = Self::of_world(world, seat);
        for (mark, at) in self.places.iter_mut().filter(|(mark, _)| expected.places.contains_key(mark)) {
            let off = *at - expected.places[mark];
            assert!(off.x.abs().max(off.y.abs()) <= TOLERANCE, "agent {mark} is off by {off:?} on turn {turn}");
            *at = expected.places[mark];
        }
        let cells = (0..HEIGHT as i32).flat_map(|y| (0..WIDTH as i32).map(move |x| Cell::new(x, y)));
        for ((cell, shown), &colour) in
            cells.zip(&mut self.town).zip(&expected.town).filter(|it| !world.sees_cell(seat, it.0.0))
        {
            // Only the first row can ever have been seen.
            assert!(*shown == 0 || cell.y == 0, "{seat:?} knows {cell:?} on turn {turn}");
            *shown = colour;
        }
        assert!(self.town == expected.town, "{seat:?} has another town on turn {turn}");
        assert_eq!(Self { town: Vec::new(), ..self }, Self { town: Vec::new(), ..expected }, "{seat:?} on turn {turn}");
    }
}

/// Keeps what each thin client sees after each turn.
#[derive(Default)]
pub struct Views(BTreeMap<u64, Vec<(Option<Seat>, View)>>);

impl Watch for Views {
    fn event(&mut self, _: Who, peer: &mut Peer, event: &Event) {
        if let (Event::Turn { stepped, .. }, true) = (event, peer.client.is_thin()) {
            self.0.entry(stepped.turn).or_default().push((peer.client.seat(), View::of_client(peer)));
        }
    }

    fn action(&mut self, _: std::time::Duration, _: usize, _: &Action) {}
}

/// Plays the journal, and checks every view that was kept and every print of the referee's. Returns how many views
/// there were, and each seat's commands.
pub fn check_views(net: &mut Net<Views>) -> (usize, BTreeMap<Seat, Vec<Vec<u8>>>) {
    let (journal, mut engine) = (net.relays[0].journal().bytes.clone(), Engine::<Spies>::new());
    let file = FileReader::open(&journal).unwrap();
    engine.start(&file.header().setup).unwrap();
    let (mut checked, mut prints, mut commands) = (0, BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for record in file.map(Result::unwrap) {
        match record {
            Record::Entry(entry) => {
                entry.commands().iter().for_each(|it| commands.entry(it.seat).or_default().push(it.bytes.clone()));
                let stepped = Entry::play(&entry, &mut engine, |_, _| ()).unwrap();
                let Some(Stepped { turn, .. }) = stepped else { continue };
                prints.insert(turn, engine.print(turn).unwrap());
                for (seat, view) in net.watch.0.remove(&turn).into_iter().flatten() {
                    view.check(engine.world().unwrap(), seat, turn);
                    checked += 1;
                }
            }
            Record::Print(turn, print) => assert_eq!(*prints.get(&turn).unwrap_or(&print), print),
            _ => {}
        }
    }
    assert_eq!(net.watch.0.keys().next(), None, "a client saw a turn that the journal lacks");
    (checked, commands)
}
