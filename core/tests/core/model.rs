//! Tables, grids, values, maps, checkpoints and cached prints against a plain model, under random edits.

use std::{cell::OnceCell, collections::BTreeMap};

use phalanx_core::{limits::*, *};
use proptest::{collection::vec, prelude::*};

use crate::{
    for_all,
    lab::{self, Edit, GRID, Lab, Unit, give},
};

const FREE: u32 = 1 << 31;

/// The world of [`Lab`] with no tracking: it is copied whole, and printed from scratch by `docs/print.md`.
#[derive(Clone, Default)]
struct Model {
    turn: u64,
    setup: Vec<u8>,
    units: Vec<([u32; 2], Unit)>,
    slots: Vec<[u32; 2]>,
    ground: Vec<u8>,
    notes: Vec<u8>,
    bags: BTreeMap<u16, Vec<u8>>,
    columns: OnceCell<Vec<Vec<Printed>>>,
}

/// A column: its rows, and the bytes and print of each piece.
#[derive(Clone)]
struct Printed(usize, Vec<(Vec<u8>, Print)>);

fn join(words: impl Iterator<Item = u64>) -> u64 {
    Print::of(&words.flat_map(u64::to_le_bytes).collect::<Vec<_>>()).0
}

impl Model {
    fn new(rows: u32) -> Self {
        let setup = lab::setup(rows).with_rule("height", GRID.1.into()).to_bytes();
        let (ground, bags) = (vec![0; (GRID.0 * GRID.1) as usize], [(1, vec![1])].into());
        let mut model = Self { setup, ground, bags, ..Self::default() };
        (0..rows).for_each(|n| model.spawn(n));
        model
    }

    fn spawn(&mut self, n: u32) {
        if self.slots.is_empty() {
            self.slots.push([FREE, 0]);
        }
        let mut slot = (self.slots[0][0] - FREE) as usize;
        if slot == 0 {
            slot = self.slots.len();
            self.slots.push([FREE, 0]);
        }
        self.slots[0][0] = std::mem::replace(&mut self.slots[slot][0], self.units.len() as u32);
        self.units.push(([slot as u32, self.slots[slot][1]], Unit::numbered(n)));
    }

    fn despawn(&mut self, row: usize) {
        let ([slot, generation], _) = self.units.swap_remove(row);
        if let Some(([moved, _], _)) = self.units.get(row) {
            self.slots[*moved as usize][0] = row as u32;
        }
        self.slots[slot as usize] = [self.slots[0][0], generation + 1];
        self.slots[0][0] = FREE + slot;
    }

    fn after(&self, edits: &[Edit]) -> Self {
        let mut next = Self { turn: self.turn + 1, columns: OnceCell::new(), ..self.clone() };
        let (len, mut doomed) = (self.units.len(), Vec::new());
        let add = |(_, unit): &mut ([u32; 2], Unit)| unit.hp = unit.hp.wrapping_add(1);
        for edit in edits {
            match *edit {
                Edit::Spawn(count) => (0..count).for_each(|n| next.spawn(n)),
                Edit::Despawn { back, count } => doomed.extend(lab::rows(len, back, count)),
                Edit::SpawnAndDespawn => {
                    doomed.push(next.units.len());
                    next.spawn(0);
                }
                Edit::Clear => doomed.extend(0..next.units.len()),
                Edit::Put { back, n } => lab::rows(len, back, 1).for_each(|row| next.units[row].1 = Unit::numbered(n)),
                Edit::AddToSlice { back, count } => next.units[lab::rows(len, back, count)].iter_mut().for_each(add),
                Edit::AddToAll => next.units[..len].iter_mut().for_each(add),
                Edit::AddSparsely { every } => next.units[..len].iter_mut().step_by(every as usize).for_each(add),
                Edit::Paint { index, tile } => next.ground[index as usize] = tile,
                Edit::Note(byte) => next.notes.push(byte),
                Edit::Insert(key, byte) => _ = next.bags.insert(key, vec![byte]),
                Edit::Push(key, byte) => next.bags.entry(key).or_default().push(byte),
                Edit::Remove(key) => _ = next.bags.remove(&key),
                Edit::GrowBags => next.bags.values_mut().for_each(|bag| bag.push(0)),
                Edit::KeepEvenBags => next.bags.retain(|key, _| key.is_multiple_of(2)),
                Edit::Hit(_) => unreachable!("the script names rows, not ids"),
            }
        }
        doomed.sort_unstable();
        doomed.dedup();
        doomed.into_iter().rev().for_each(|row| next.despawn(row));
        next
    }

    fn columns(&self) -> &[Vec<Printed>] {
        fn stored<T: bytemuck::Pod>(rows: &[T]) -> Printed {
            let pieces = rows.chunks(PIECE_ROWS).map(bytemuck::cast_slice::<T, u8>);
            Printed(rows.len(), pieces.map(|bytes| (bytes.to_vec(), Print::of(bytes))).collect())
        }
        let value = |bytes: &[u8]| vec![Printed(1, vec![(bytes.to_vec(), Print::of(bytes))])];
        self.columns.get_or_init(|| {
            let (mut ids, mut hp, mut tags) = (Vec::new(), Vec::new(), Vec::new());
            for (id, unit) in &self.units {
                ids.push(*id);
                hp.push(unit.hp);
                tags.push([unit.tag.is_some().into(), unit.tag.unwrap_or(0)]);
            }
            let mut bags = vec![(Vec::new(), Print(0)); MAP_PIECES];
            for (key, bag) in &self.bags {
                let entry = [key.to_bytes(), bag.to_bytes()].concat();
                let (bytes, print) = &mut bags[Print::of(&key.to_bytes()).0 as usize % MAP_PIECES];
                print.0 = print.0.wrapping_add(Print::of(&entry).0);
                bytes.extend(entry);
            }
            vec![
                value(&self.setup),
                vec![stored(&ids), stored(&hp), stored(&tags), stored(&self.slots)],
                vec![stored(&[GRID.0, GRID.1]), stored(&self.ground)],
                value(&self.notes.to_bytes()),
                vec![Printed(self.bags.len(), bags)],
            ]
        })
    }

    /// The piece prints of each chunk of a part.
    fn chunks(part: &[Printed]) -> Vec<Vec<Print>> {
        let chunk = |n: usize| part.iter().filter_map(move |column| column.1.chunks(CHUNK_PIECES).nth(n)).flatten();
        (0..).map(|n| Vec::from_iter(chunk(n).map(|piece| piece.1))).take_while(|prints| !prints.is_empty()).collect()
    }

    fn print(&self) -> Print {
        let parts = self.columns().iter().map(|part| {
            let chunks = Self::chunks(part).into_iter().map(|pieces| join(pieces.iter().map(|print| print.0)));
            join(part.iter().map(|column| column.0 as u64).chain(chunks))
        });
        Print(join([self.turn].into_iter().chain(parts)))
    }

    fn assert_is(&self, world: &Lab) {
        let units = &world.units;
        assert_eq!((units.len(), units.hp.len()), (self.units.len(), self.units.len()));
        for (row, &([slot, generation], unit)) in self.units.iter().enumerate().rev().step_by(61) {
            assert_eq!(units.row(Id::from_bits(u64::from(generation) << 32 | u64::from(slot))), Some(row));
            assert_eq!(units.at(row), unit);
        }
        assert_eq!(
            (&world.ground.cells()[..], &*world.notes, &*world.bags),
            (&self.ground[..], &self.notes, &self.bags)
        );
    }

    /// Checks every node of the print tree, and the bytes of every piece.
    fn assert_tree_is(&self, engine: &mut Engine<Lab>) {
        let world = engine.branch(self.turn, Node::World).unwrap();
        assert_eq!(world.print(), self.print());
        for (columns, part) in self.columns().iter().zip(0..) {
            let branch = engine.branch(self.turn, Node::Part(part)).unwrap();
            assert_eq!(branch.print(), world.children[part as usize]);
            for (pieces, chunk) in Self::chunks(columns).into_iter().zip(0..) {
                assert_eq!(engine.branch(self.turn, Node::Chunk(part, chunk)).unwrap().children, pieces);
            }
            for (Printed(_, pieces), column) in columns.iter().zip(0..) {
                let mut piece = |index| engine.piece(self.turn, PieceId { part, column, index }).ok();
                assert_eq!(piece(pieces.len() as u32), None);
                for ((bytes, _), index) in pieces.iter().zip(0..) {
                    assert!(piece(index).as_ref() == Some(bytes), "part {part}, column {column}, piece {index}");
                }
            }
        }
    }
}

/// What a host may do. Each number is a count of turns back, which wraps into those within reach.
#[derive(Clone, Debug)]
enum Action {
    Turn(Vec<Edit>),
    /// Gives commands and leaves the turn open.
    Open(Vec<Edit>),
    Print(usize),
    Tree(usize),
    Restore(usize),
    Save(usize),
    Reload(usize),
    Keep(u32),
}

fn edit() -> impl Strategy<Value = Edit> {
    let count = || prop_oneof![6 => 0..6u32, 1 => 2045..2051u32];
    let back = || prop_oneof![0..6u32, 2040..2056u32, any::<u32>()];
    let piece = |key: u16| Print::of(&key.to_bytes()).0 as usize % MAP_PIECES;
    let neighbours: Vec<_> = (1..).filter(|&key| piece(key) == piece(1)).take(4).collect();
    let key = || prop_oneof![3 => prop::sample::select(neighbours.clone()), 1 => 0..4u16, 1 => any::<u16>()];
    prop_oneof![
        16 => count().prop_map(Edit::Spawn),
        16 => (back(), count()).prop_map(|(back, count)| Edit::Despawn { back, count }),
        8 => (back(), any::<u32>()).prop_map(|(back, n)| Edit::Put { back, n }),
        4 => (back(), count()).prop_map(|(back, count)| Edit::AddToSlice { back, count }),
        4 => (1000..9000u32).prop_map(|every| Edit::AddSparsely { every }),
        4 => (2040..2056u32, any::<u8>()).prop_map(|(index, tile)| Edit::Paint { index, tile }),
        4 => any::<u8>().prop_map(Edit::Note),
        12 => (key(), 0..3u8).prop_flat_map(|(key, byte)| {
            prop::sample::select(vec![Edit::Insert(key, byte), Edit::Push(key, byte), Edit::Remove(key)])
        }),
        10 => prop::sample::select(vec![Edit::SpawnAndDespawn, Edit::AddToAll, Edit::GrowBags, Edit::KeepEvenBags]),
        1 => Just(Edit::Clear),
    ]
}

fn actions(count: usize) -> impl Strategy<Value = Vec<Action>> {
    let action = prop_oneof![
        20 => vec(edit(), 0..4).prop_map(Action::Turn),
        5 => vec(edit(), 1..4).prop_map(Action::Open),
        3 => Just(Action::Print(0)),
        4 => (0..8usize).prop_map(Action::Print),
        2 => (0..8usize).prop_map(Action::Tree),
        6 => (0..8usize).prop_map(Action::Restore),
        1 => (0..8usize).prop_map(Action::Save),
        1 => (0..8usize).prop_map(Action::Reload),
        2 => (0..6u32).prop_map(Action::Keep),
    ];
    vec(action, 0..count)
}

fn follow(rows: u32, print_always: bool, actions: Vec<Action>) {
    let (mut keep, mut engine) = (4, lab::lab(rows, 4));
    // The worlds within reach, oldest first; and the open turn's edits, with whether it is recorded.
    let (mut worlds, mut open) = (vec![Model::new(rows)], None::<(Vec<Edit>, bool)>);
    let trim = |worlds: &mut Vec<Model>, keep: u32| _ = worlds.drain(..worlds.len().saturating_sub(keep as usize + 1));
    for action in actions.into_iter().chain([Action::Turn(Vec::new()), Action::Print(0)]) {
        let at = |back: usize| worlds.len() - 1 - back % worlds.len();
        match action {
            Action::Turn(ref edits) | Action::Open(ref edits) => {
                let (given, recorded) = open.get_or_insert_with(|| {
                    trim(&mut worlds, keep);
                    (Vec::new(), keep > 0)
                });
                give(&mut engine, edits);
                given.extend_from_slice(edits);
                if let Action::Turn(_) = action {
                    worlds.push(worlds[worlds.len() - 1].after(given));
                    assert_eq!(engine.step().unwrap().turn, worlds[worlds.len() - 1].turn);
                    trim(&mut worlds, if *recorded { keep } else { 0 });
                    open = None;
                }
            }
            Action::Keep(turns) => {
                keep = turns;
                engine.keep_checkpoints(Retention::turns(turns)).unwrap();
            }
            _ if matches!(open, Some((_, false))) => {
                assert_eq!(engine.restore(worlds[0].turn), Err(Fault::NotRetained(worlds[0].turn)));
            }
            Action::Print(back) => assert_eq!(engine.print(worlds[at(back)].turn), Ok(worlds[at(back)].print())),
            Action::Tree(back) => worlds[at(back)].assert_tree_is(&mut engine),
            Action::Restore(back) => {
                engine.restore(worlds[at(back)].turn).unwrap();
                worlds.truncate(at(back) + 1);
                open = None;
            }
            Action::Save(back) => {
                let (world, mut fresh) = (&worlds[at(back)], Engine::<Lab>::new());
                assert_eq!(fresh.load(&engine.save(world.turn).unwrap()), Ok(world.turn));
                assert_eq!(fresh.print(world.turn), Ok(world.print()));
                world.assert_is(fresh.world().unwrap());
            }
            Action::Reload(back) => {
                let snapshot = engine.save(worlds[at(back)].turn).unwrap();
                engine.load(&snapshot).unwrap();
                (worlds, open) = (vec![worlds[at(back)].clone()], None);
            }
        }
        let (oldest, newest) = (&worlds[0], &worlds[worlds.len() - 1]);
        for beyond in [oldest.turn.wrapping_sub(1), newest.turn + 1] {
            assert_eq!(engine.print(beyond), Err(Fault::NotRetained(beyond)));
        }
        if open.is_none() {
            newest.assert_is(engine.world().unwrap());
            if print_always {
                assert_eq!(engine.print(newest.turn), Ok(newest.print()));
            }
        }
    }
}

#[test]
fn a_small_world_follows_the_model() {
    for_all(24, (0..4u32, any::<bool>(), actions(60)), |(rows, always, actions)| follow(rows, always, actions));
}

#[test]
fn a_world_at_the_border_of_a_piece_follows_the_model() {
    for_all(24, (2045..2051u32, any::<bool>(), actions(60)), |(rows, always, actions)| follow(rows, always, actions));
}

#[test]
fn a_world_at_the_border_of_a_chunk_follows_the_model() {
    for_all(8, (16_382..16_387u32, any::<bool>(), actions(50)), |(rows, always, actions)| {
        follow(rows, always, actions)
    });
}
