//! A world read out piece by piece, so that nothing rests on the hashes which the engine keeps.

use std::collections::BTreeMap;

use phalanx_core::{
    Branch, Fault, Node, PieceId, Print, Simulation,
    compare::{self, Difference},
    limits::CHUNK_PIECES,
    schema::{Description, PartKind},
};

pub(super) struct Pieces {
    pub turn: u64,
    /// The number of rows in each column of each part.
    heads: Vec<Vec<u64>>,
    pieces: BTreeMap<PieceId, (Print, Vec<u8>)>,
}

impl Pieces {
    pub fn read(game: &Description, simulation: &mut dyn Simulation, turn: u64) -> Result<Self, Fault> {
        if game.parts.is_empty() {
            return Err(Fault::Unsupported);
        }
        let mut world = Self { turn, heads: Vec::new(), pieces: BTreeMap::new() };
        for (info, part) in game.parts.iter().zip(0..) {
            let head = simulation.branch(turn, Node::Part(part))?.head;
            for (&rows, column) in head.iter().zip(0..) {
                for id in (0..compare::pieces(info, rows)).map(|index| PieceId { part, column, index }) {
                    let bytes = simulation.piece(turn, id)?;
                    let print = if info.kind == PartKind::Map {
                        let entries = compare::rows(game, id, &bytes)?.into_iter();
                        Print(entries.fold(0, |sum, entry| sum.wrapping_add(Print::of(entry).0)))
                    } else {
                        Print::of(&bytes)
                    };
                    world.pieces.insert(id, (print, bytes));
                }
            }
            world.heads.push(head);
        }
        Ok(world)
    }

    pub fn print(&self) -> Print {
        let parts = self.heads.iter().zip(0..).map(|(head, part)| {
            let chunks = self.chunks(part).into_values().map(|children| Branch { head: Vec::new(), children }.print());
            Branch { head: head.clone(), children: chunks.collect() }.print()
        });
        Branch { head: vec![self.turn], children: parts.collect() }.print()
    }

    /// The prints of the pieces in each chunk of a part.
    fn chunks(&self, part: u32) -> BTreeMap<u32, Vec<Print>> {
        let mut chunks = BTreeMap::<_, Vec<_>>::new();
        for (id, (print, _)) in self.pieces.iter().filter(|(id, _)| id.part == part) {
            chunks.entry(id.index / CHUNK_PIECES as u32).or_default().push(*print);
        }
        chunks
    }

    /// The pieces for which the simulation that they were read from keeps a wrong print.
    pub fn misprinted(&self, game: &Description, simulation: &mut dyn Simulation) -> Result<Vec<PieceId>, Fault> {
        let mut found = Vec::new();
        for ((info, head), part) in game.parts.iter().zip(&self.heads).zip(0..) {
            for (chunk, prints) in self.chunks(part) {
                let kept = simulation.branch(self.turn, Node::Chunk(part, chunk))?.children;
                found.extend(
                    compare::in_chunk(info, part, chunk, [(head, &prints), (head, &kept)]).iter().map(|odd| odd.id),
                );
            }
        }
        Ok(found)
    }

    /// The first `limit` fields, in the `chosen` pieces, on which these differ from `theirs`. `simulation` is the one that
    /// these were read from.
    pub fn fields(
        &self,
        game: &Description,
        simulation: &mut dyn Simulation,
        theirs: &Self,
        chosen: impl Fn(&PieceId) -> bool,
        limit: usize,
    ) -> Result<Vec<Difference>, Fault> {
        let heads = game.parts.iter().zip(self.heads.iter().zip(&theirs.heads)).zip(0..);
        let heads = heads.filter(|&(_, part)| chosen(&PieceId { part, column: 0, index: 0 }));
        let mut found =
            Vec::from_iter(heads.filter_map(|((info, (ours, theirs)), _)| compare::in_length(info, ours, theirs)));
        let lone = theirs.pieces.keys().filter(|id| !self.pieces.contains_key(id));
        for id in self.pieces.keys().chain(lone).filter(|id| chosen(id)) {
            let [ours, theirs] = [self, theirs].map(|world| world.pieces.get(id).map_or(&[][..], |(_, bytes)| bytes));
            if ours != theirs && found.len() < limit {
                found.extend(compare::in_piece(game, simulation, self.turn, *id, theirs, limit)?);
            }
        }
        found.truncate(limit);
        Ok(found)
    }
}
