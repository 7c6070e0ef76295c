//! Entities that were born in predicted turns. A rollback may give their ids to others.
//!
//! A command that names one waits until its birth is confirmed. An entity counts as the same if it is born with the same
//! id and the same fields; if it is not, the command is refused. So it never reaches another.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    time::Duration,
};

use phalanx_core::{
    Fault, Node, PieceId, Print, Simulation, compare, json,
    limits::PIECE_ROWS,
    schema::{Body, Description, PartKind, Shape},
};

use crate::limits::MISTAKEN_ID_TIME;

/// A table's position among the parts, and an id's bits.
pub(in crate::client) type Name = (u32, u64);

/// In an allocator's slot, a link from here on is no row. `docs/print.md` gives the layout.
const FREE: u32 = 1 << 31;

pub(in crate::client) struct Births {
    game: Description,
    /// The tables whose ids a command can hold, each with its row's name.
    tables: Vec<(u32, String)>,
    born: BTreeMap<Name, Born>,
    /// Ids that were taken from the entities that had them, each until when.
    mistaken: BTreeMap<Name, Duration>,
}

struct Born {
    /// The hash of its fields at the end of its first turn.
    fields: Print,
    /// That turn; none since it was taken back.
    turn: Option<u64>,
}

/// Whether a command that names an entity can go.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::client) enum Standing {
    Sure,
    Predicted,
    Mistaken,
}

impl Births {
    pub fn new(game: Description) -> Self {
        let (mut open, mut seen, mut rows) = (vec![&game.command], vec![false; game.types.len()], Vec::new());
        while let Some(shape) = open.pop() {
            match shape {
                Shape::Id(row) => rows.push(row),
                Shape::Option(item) | Shape::List(item) | Shape::Set(item) | Shape::Array(item, _) => open.push(item),
                Shape::Map(key, item) => open.extend([&**key, &**item]),
                Shape::Tuple(items) => open.extend(items),
                Shape::Named(index) if seen.get(*index as usize) == Some(&false) => {
                    seen[*index as usize] = true;
                    match &game.types[*index as usize].body {
                        Body::Struct(fields) => open.extend(fields.iter().map(|field| &field.1)),
                        Body::Enum(variants) => open.extend(variants.iter().flat_map(|it| &it.1).map(|field| &field.1)),
                    }
                }
                _ => {}
            }
        }
        let tables = (0..).zip(&game.parts).filter_map(|(part, info)| match &info.kind {
            PartKind::Table(row) if rows.contains(&row) && info.columns.len() >= 2 => Some((part, row.clone())),
            _ => None,
        });
        Self { tables: tables.collect(), game, born: BTreeMap::new(), mistaken: BTreeMap::new() }
    }

    /// The entities in a command that are not sure.
    pub fn unsure_in(&self, command: &[u8]) -> Vec<Name> {
        if self.born.is_empty() && self.mistaken.is_empty() {
            return Vec::new();
        }
        let ids = json::ids(&self.game.types, &self.game.command, command).unwrap_or_default();
        let names =
            ids.iter().flat_map(|(row, id)| self.tables.iter().filter(move |it| it.1 == *row).map(|it| (it.0, *id)));
        names.filter(|name| self.standing(name) != Standing::Sure).collect()
    }

    pub fn standing(&self, name: &Name) -> Standing {
        match (self.mistaken.contains_key(name), self.born.contains_key(name)) {
            (true, _) => Standing::Mistaken,
            (_, true) => Standing::Predicted,
            _ => Standing::Sure,
        }
    }

    /// Notes the births of a turn that was just played, as a guess or for good.
    pub fn played(
        &mut self,
        now: Duration,
        simulation: &mut dyn Simulation,
        turn: u64,
        sealed: bool,
    ) -> Result<(), Fault> {
        if sealed && self.born.is_empty() {
            return Ok(());
        }
        for (name, fields) in self.births(simulation, turn)? {
            let before = if sealed {
                self.born.remove(&name)
            } else {
                self.born.insert(name, Born { fields, turn: Some(turn) })
            };
            if before.is_some_and(|before| before.fields != fields) {
                self.mistaken.insert(name, now + MISTAKEN_ID_TIME);
            }
        }
        Ok(())
    }

    /// A guessed turn was sealed as it was guessed.
    pub fn confirm(&mut self, turn: u64) {
        self.born.retain(|_, born| born.turn != Some(turn));
    }

    /// The predicted turns were taken back.
    pub fn doubt(&mut self) {
        self.born.values_mut().for_each(|born| born.turn = None);
    }

    /// The world has run as far as it will, so who has not been born again was a mistake.
    pub fn cancel_doubted(&mut self, now: Duration) {
        let unborn = self.born.extract_if(.., |_, born| born.turn.is_none());
        self.mistaken.extend(unborn.map(|(name, _)| (name, now + MISTAKEN_ID_TIME)));
    }

    /// Lets go of the old mistakes.
    pub fn forgive(&mut self, now: Duration) {
        self.mistaken.retain(|_, until| now < *until);
    }

    /// Those who live after a turn and did not before it, by the allocators of the two worlds.
    fn births(&self, simulation: &mut dyn Simulation, turn: u64) -> Result<Vec<(Name, Print)>, Fault> {
        let mut births = Vec::new();
        for &(part, _) in &self.tables {
            let info = &self.game.parts[part as usize];
            let slots = info.columns.len() as u32 - 1;
            let mut allocator = |turn| {
                let rows = simulation.branch(turn, Node::Part(part))?.head.last().copied().unwrap_or(0);
                let piece = |index| simulation.piece(turn, PieceId { part, column: slots, index });
                (0..compare::pieces(info, rows)).map(piece).collect::<Result<Vec<_>, Fault>>()
            };
            let (before, after, mut pieces) = (allocator(turn - 1)?, allocator(turn)?, BTreeMap::new());
            for (index, piece) in after.iter().enumerate().filter(|(index, piece)| before.get(*index) != Some(piece)) {
                for (at, slot) in piece.as_chunks::<8>().0.iter().enumerate() {
                    let split = |slot: &[u8; 8]| (u64::from_le_bytes(*slot) as u32, u64::from_le_bytes(*slot) >> 32);
                    let (row, generation) = split(slot);
                    let old = before.get(index).and_then(|piece| piece.as_chunks::<8>().0.get(at)).map(split);
                    if row >= FREE || old.is_some_and(|old| old.0 < FREE && old.1 == generation) {
                        continue;
                    }
                    let mut fields = Vec::new();
                    for (column, size) in
                        (1..slots).zip(info.columns[1..].iter().map(|it| it.size.unwrap_or(0) as usize))
                    {
                        let id = PieceId { part, column, index: row / PIECE_ROWS as u32 };
                        let piece = match pieces.entry(id) {
                            Entry::Occupied(known) => known.into_mut(),
                            Entry::Vacant(new) => new.insert(simulation.piece(turn, id)?),
                        };
                        fields.extend(piece.iter().skip(row as usize % PIECE_ROWS * size).take(size));
                    }
                    births.push(((part, generation << 32 | (index * PIECE_ROWS + at) as u64), Print::of(&fields)));
                }
            }
        }
        Ok(births)
    }
}
