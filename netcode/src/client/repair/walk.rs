//! The odd client's way to the difference: the first bad turn, and then down the print tree to one row.
//!
//! Only prints cross the network here. A donor's answers are outside input, and one that does not fit ends the walk.

use phalanx_core::{
    Branch, Fault, Node, Patch, PieceId, Print, Reader, Simulation,
    compare::{self, OddPiece},
    limits::{CHUNK_PIECES, CHUNK_ROWS, PIECE_ROWS},
    schema::{Description, PartInfo, PartKind},
};

use super::donor::ranges;
use crate::{
    Findings, Fork, Level,
    client::Replica,
    limits::{MAX_PATCH_VALUE_BYTES, MAX_WALK_PRINTS, RANGES_PER_ASK, REPORT_PIECES},
    wire::{Answer, Ask, Stretch},
};

pub(super) struct Walk {
    pub findings: Findings,
    /// What the last question was.
    asked: Asked,
}

enum Asked {
    Turns,
    Parts(Pinned),
    /// With both sides' branches of each part, and the differing chunks.
    Chunks(Pinned, Vec<[Branch; 2]>, Vec<(u32, u32)>),
    /// With the first row and the width of the ranges.
    Rows(Pinned, Vec<OddPiece>, u32, u32),
}

/// The turn after which the worlds are compared.
struct Pinned {
    turn: u64,
    /// The donor's print of it.
    print: Print,
    game: Description,
    /// Whether every chunk that differs is looked into.
    whole: bool,
}

pub(super) enum Step {
    Ask(Ask),
    Found(Found),
}

/// The end of a walk.
pub(super) struct Found {
    pub turn: u64,
    pub print: Print,
    /// The differing pieces that are to be replaced or told of, in the order of their rows.
    pub pieces: Vec<OddPiece>,
    /// Those that the donor has, ascending.
    pub wanted: Vec<PieceId>,
    /// The most bytes that their list can honestly have.
    pub most_bytes: u64,
    /// Whether they are all that differ, and are to be patched in.
    pub whole: bool,
}

impl Found {
    /// The patch that the encoded list of the wanted pieces makes. Those that the donor lacks are empty, which ends
    /// their columns.
    pub fn patch(&self, list: &[u8]) -> Option<Patch> {
        let mut list = Reader::new(list);
        list.read::<u32>().ok().filter(|&count| count as usize == self.wanted.len())?;
        let mut patch = Patch::new();
        for &id in &self.wanted {
            patch.insert(id, list.read().ok()?);
        }
        patch.extend(self.pieces.iter().filter(|piece| piece.prints[1].is_none()).map(|piece| (piece.id, Vec::new())));
        Some(patch)
    }
}

fn misfit() -> Fault {
    Fault::BadCall("the donor's answer does not fit the question".into())
}

impl Walk {
    pub fn new(stretch: Stretch, first_turn: u64) -> Self {
        let first = stretch.agreed.map_or(first_turn - 1, |agreed| agreed.0.saturating_add(1));
        Self { findings: Findings { turns: (first, stretch.turn), ..Findings::default() }, asked: Asked::Turns }
    }

    /// The turn that the client must have played in order to read an answer.
    pub fn needs(answer: &Answer) -> u64 {
        if let Answer::Turns(prints) = answer { prints.last().map_or(0, |last| last.0) } else { 0 }
    }

    pub fn begin(&mut self, simulation: &mut dyn Simulation, replica: &Replica) -> Result<Step, Fault> {
        let (first, last) = self.findings.turns;
        Ok(Step::Ask(Ask::Turns(replica.earliest(simulation, first).ok_or(Fault::NotRetained(first))?, last)))
    }

    /// Reads the answer to the last question. Without `repair`, only the pieces that a report needs are wanted.
    pub fn read(
        &mut self,
        simulation: &mut dyn Simulation,
        replica: &Replica,
        answer: Answer,
        repair: bool,
    ) -> Result<Step, Fault> {
        match (std::mem::replace(&mut self.asked, Asked::Turns), answer) {
            (Asked::Turns, Answer::Turns(prints)) => self.turns(simulation, replica, &prints, repair),
            (Asked::Parts(pinned), Answer::Branches(theirs)) => self.parts(simulation, pinned, theirs),
            (Asked::Chunks(pinned, parts, chunks), Answer::Branches(theirs)) => {
                let pieces = self.chunks(simulation, &pinned, &parts, &chunks, theirs)?;
                self.ask_rows(simulation, pinned, pieces, None)
            }
            (Asked::Rows(pinned, pieces, first, width), Answer::Rows(theirs)) => {
                self.ask_rows(simulation, pinned, pieces, Some((first, width, theirs)))
            }
            _ => Err(misfit()),
        }
    }

    fn turns(
        &mut self,
        simulation: &mut dyn Simulation,
        replica: &Replica,
        prints: &[(u64, Print)],
        repair: bool,
    ) -> Result<Step, Fault> {
        let (mut good, mut bad) = (None, None);
        for &(turn, print) in prints {
            if !replica.holds(simulation, turn) || good >= Some(turn) {
                return Err(misfit());
            } else if simulation.print(turn)? != print {
                bad = Some((turn, print));
                break;
            }
            good = Some(turn);
        }
        // With none bad, the wrong value has been overwritten since, and there is nothing to patch.
        let (turn, print) = bad.or(prints.last().copied()).ok_or_else(misfit)?;
        let turns = &mut self.findings.turns;
        if bad.is_some() && turn <= turns.1 {
            *turns = (good.map_or(turns.0, |good| good + 1).min(turn), turn);
            if good.is_some() && turns.0 < turn {
                return Ok(Step::Ask(Ask::Turns(turns.0, turn)));
            }
        }
        self.findings.compared = Some(turn);
        let game = Some(simulation.describe()?).filter(|game| !game.parts.is_empty()).ok_or(Fault::Unsupported)?;
        let nodes = (0..game.parts.len() as u32).map(Node::Part).collect();
        self.asked = Asked::Parts(Pinned { turn, print, game, whole: repair });
        Ok(Step::Ask(Ask::Branches(turn, nodes)))
    }

    fn parts(
        &mut self,
        simulation: &mut dyn Simulation,
        mut pinned: Pinned,
        theirs: Vec<Branch>,
    ) -> Result<Step, Fault> {
        let Pinned { turn, game, .. } = &pinned;
        if theirs.len() != game.parts.len() {
            return Err(misfit());
        }
        let both = |(theirs, part)| Ok([simulation.branch(*turn, Node::Part(part))?, theirs]);
        let parts = theirs.into_iter().zip(0..).map(both).collect::<Result<Vec<_>, Fault>>()?;
        let prints = [0, 1].map(|side| Vec::from_iter(parts.iter().map(|part| part[side].print())));
        let world = [[simulation.print(*turn)?], [pinned.print]];
        self.fork(Level::World, [&world[0], &world[1]], |_| format!("the world after turn {turn}"));
        if let Some(part) = self.fork(Level::Part, [&prints[0], &prints[1]], |part| game.parts[part].name.clone()) {
            let ([ours, theirs], info) = (&parts[part], &game.parts[part]);
            let label = |chunk: usize| span(info, chunk * CHUNK_ROWS, CHUNK_ROWS, [ours, theirs]);
            self.fork(Level::Chunk, [&ours.children, &theirs.children], label);
        }

        let (mut chunks, mut budget, mut whole) = (Vec::new(), MAX_WALK_PRINTS, true);
        for (([ours, theirs], info), part) in parts.iter().zip(&game.parts).zip(0..) {
            self.findings.fields.extend(compare::in_length(info, &ours.head, &theirs.head));
            for chunk in compare::differing(ours, theirs) {
                match budget.checked_sub(info.columns.len() * CHUNK_PIECES) {
                    Some(left) => (budget, _) = (left, chunks.push((part, chunk))),
                    None => whole = false,
                }
            }
        }
        let held = chunks.iter().filter(|&&(part, chunk)| (chunk as usize) < parts[part as usize][1].children.len());
        let ask = Ask::Branches(*turn, held.map(|&(part, chunk)| Node::Chunk(part, chunk)).collect());
        pinned.whole &= whole;
        self.asked = Asked::Chunks(pinned, parts, chunks);
        Ok(Step::Ask(ask))
    }

    fn chunks(
        &mut self,
        simulation: &mut dyn Simulation,
        Pinned { turn, game, .. }: &Pinned,
        parts: &[[Branch; 2]],
        chunks: &[(u32, u32)],
        theirs: Vec<Branch>,
    ) -> Result<Vec<OddPiece>, Fault> {
        let (mut theirs, mut pieces) = (theirs.into_iter(), Vec::new());
        for &(part, chunk) in chunks {
            let ([own, other], info) = (&parts[part as usize], &game.parts[part as usize]);
            let has = |branch: &Branch| (chunk as usize) < branch.children.len();
            let ours = has(own).then(|| simulation.branch(*turn, Node::Chunk(part, chunk))).transpose()?;
            let theirs = has(other).then(|| theirs.next().ok_or_else(misfit)).transpose()?;
            let [ours, theirs] = [ours, theirs].map(|branch| branch.map_or(Vec::new(), |branch| branch.children));
            let odd = compare::in_chunk(info, part, chunk, [(&own.head, &ours), (&other.head, &theirs)]);
            if let Some(&OddPiece { id, prints: [own_print, other_print] }) = odd.first().filter(|_| pieces.is_empty())
            {
                let (column, count) = (&info.columns[id.column as usize].name, ours.len().max(theirs.len()) as u32);
                let place = if own_print.is_some() { &ours } else { &theirs };
                let at = place.iter().position(|&print| Some(print) == own_print.or(other_print)).unwrap_or(0);
                self.findings.path.push(Fork {
                    level: Level::Piece,
                    label: format!(
                        "{column}, {}",
                        span(info, id.index as usize * PIECE_ROWS, PIECE_ROWS, [own, other])
                    ),
                    among: (at as u32, count),
                    differing: odd.len() as u32,
                    ours: own_print,
                    theirs: other_print,
                });
            }
            pieces.extend(odd);
        }
        self.findings.pieces = pieces.len() as u32;
        Ok(pieces)
    }

    /// Narrows the first differing piece down to a row, given the answer to the last such question if there was one.
    fn ask_rows(
        &mut self,
        simulation: &mut dyn Simulation,
        pinned: Pinned,
        mut pieces: Vec<OddPiece>,
        answered: Option<(u32, u32, Vec<Print>)>,
    ) -> Result<Step, Fault> {
        let Pinned { turn, print, whole, .. } = pinned;
        if let Some(&OddPiece { id, prints: [Some(_), Some(_)] }) = pieces.first()
            && let kind @ (PartKind::Table(_) | PartKind::Grid | PartKind::Map) =
                &pinned.game.parts[id.part as usize].kind
        {
            let bytes = simulation.piece(turn, id)?;
            let rows = compare::rows(&pinned.game, id, &bytes)?;
            let (noun, start) =
                if *kind == PartKind::Map { ("entry", 0) } else { ("row", id.index as usize * PIECE_ROWS) };
            // Of a map one entry more than it has, so that a longer piece of the donor's shows too.
            let mut range = Some((0, if *kind == PartKind::Map { rows.len() + 1 } else { PIECE_ROWS } as u32));
            if let Some((first, width, theirs)) = answered {
                let label = |at: usize| match start + first as usize + at * width as usize {
                    row if width == 1 => format!("{noun} {row}"),
                    row => format!(
                        "{} {row} to {}",
                        if noun == "row" { "rows" } else { "entries" },
                        row + width as usize - 1
                    ),
                };
                let level = if width == 1 { Level::Row } else { Level::Rows };
                let at = self.fork(
                    level,
                    [&ranges(&rows, first, width), &theirs[..theirs.len().min(RANGES_PER_ASK as usize)]],
                    label,
                );
                range = at.filter(|_| width > 1).map(|at| (first + at as u32 * width, width));
            }
            if let Some((first, len)) = range {
                let width = len.div_ceil(RANGES_PER_ASK);
                self.asked = Asked::Rows(pinned, pieces, first, width);
                return Ok(Step::Ask(Ask::Rows { turn, piece: id, first, width }));
            }
        }
        if !whole {
            pieces.truncate(REPORT_PIECES);
        }
        let mut held = Patch::new();
        held.extend(pieces.iter().filter(|piece| piece.prints[1].is_some()).map(|piece| (piece.id, Vec::new())));
        let wanted = Vec::from_iter(held.keys().copied());
        let sizes = wanted.iter().map(|id| pinned.game.parts[id.part as usize].columns[id.column as usize].size);
        let rows: u64 = sizes.flatten().map(|size| u64::from(size) * PIECE_ROWS as u64).sum();
        Ok(Step::Found(Found { turn, print, pieces, wanted, most_bytes: rows + MAX_PATCH_VALUE_BYTES, whole }))
    }

    /// Notes the first of a node's children that differs, and returns its position.
    fn fork(&mut self, level: Level, [ours, theirs]: [&[Print]; 2], label: impl Fn(usize) -> String) -> Option<usize> {
        let count = ours.len().max(theirs.len());
        let mut differing = (0..count).filter(|&at| ours.get(at) != theirs.get(at));
        let at = differing.next()?;
        self.findings.path.push(Fork {
            level,
            label: label(at),
            among: (at as u32, count as u32),
            differing: differing.count() as u32 + 1,
            ours: ours.get(at).copied(),
            theirs: theirs.get(at).copied(),
        });
        Some(at)
    }
}

/// Names so many rows of a part, as far as either side has them. A map's are its pieces.
fn span(info: &PartInfo, first: usize, len: usize, sides: [&Branch; 2]) -> String {
    let rows = sides.iter().flat_map(|side| side.head.iter().take(info.columns.len().saturating_sub(1).max(2))).max();
    let last = ((first + len) as u64).min(rows.copied().unwrap_or(0)).saturating_sub(1).max(first as u64);
    match info.kind {
        PartKind::Value => "the whole value".into(),
        PartKind::Map if len == PIECE_ROWS => format!("piece {}", first / PIECE_ROWS),
        PartKind::Map => format!("pieces {} to {}", first / PIECE_ROWS, (first + len) / PIECE_ROWS - 1),
        _ => format!("rows {first} to {last}"),
    }
}
