//! A thin client's world.

use phalanx_core::{
    Branch, Fault, Node, PieceId, Print, Refusal, Seat, SeatOption, Setup, Simulation, Stepped,
    limits::{CHUNK_PIECES, MAP_PIECES, PIECE_ROWS},
    schema::Description,
};

use super::{
    change::{Change, decode},
    picture::{Part, Picture},
};

/// What a thin [`Client`](crate::Client) has in place of a simulation: as much of the world as the referee has sent.
///
/// It is read like any other, by [`branch`](Simulation::branch) and [`piece`](Simulation::piece), but only as it is
/// now. What is hidden whole has no rows, and neither have `$match` and a table's `$slots`. It has no print, snapshot
/// or checkpoints, and [`load`](Simulation::load) takes the referee's changes.
pub struct Mirror {
    game: Box<dyn Simulation>,
    description: Description,
    picture: Picture,
    /// Whether commands that were given in a pause have opened the next turn.
    open: bool,
    /// For each part and column, the prints of its pieces if they are known.
    prints: Vec<Vec<Option<Vec<Print>>>>,
}

impl Mirror {
    /// An empty world. `game` plays no match: it is only asked to describe itself, and for a new room's seat options.
    pub fn new(mut game: impl Simulation + 'static) -> Result<Self, Fault> {
        let description = game.describe()?;
        if description.parts.is_empty() {
            return Err(Fault::Host("the game describes no parts, so a thin client has nothing to be sent".into()));
        }
        let prints = description.parts.iter().map(|part| vec![None; part.columns.len()]).collect();
        Ok(Self { game: Box::new(game), picture: Picture::new(&description)?, description, open: false, prints })
    }

    fn part(&self, turn: u64, part: u32) -> Result<&Part, Fault> {
        if turn != self.picture.turn && !(self.open && turn.checked_sub(1) == Some(self.picture.turn)) {
            return Err(Fault::NotRetained(turn));
        }
        self.picture.parts.get(part as usize).ok_or_else(|| Fault::BadCall(format!("there is no part {part}")))
    }

    /// Forgets the prints of a part's columns, or of one.
    fn touch(&mut self, part: u32, column: Option<u32>) {
        let columns = self.prints.get_mut(part as usize).into_iter().flatten().zip(0..);
        columns.filter(|&(_, index)| column.is_none_or(|column| column == index)).for_each(|(known, _)| *known = None);
    }
}

impl Part {
    fn rows(&self, column: usize) -> usize {
        match self {
            Self::Value(value) => usize::from(value.is_some()),
            Self::Map(map) => map.len(),
            _ => self.sheets().get(column).filter(|sheet| !sheet.hidden).map_or(0, |sheet| sheet.rows),
        }
    }

    fn pieces(&self, column: usize) -> usize {
        if let Self::Map(_) = self { MAP_PIECES } else { self.rows(column).div_ceil(PIECE_ROWS) }
    }

    fn piece(&self, column: usize, index: usize) -> Vec<u8> {
        match self {
            Self::Value(value) => value.clone().unwrap_or_default(),
            Self::Map(map) => {
                let entries = map.range((index as u8, Vec::new())..).take_while(|((at, _), _)| *at == index as u8);
                entries.flat_map(|((_, key), value)| key.iter().chain(value)).copied().collect()
            }
            _ => {
                let sheet = &self.sheets()[column];
                let rows = index * PIECE_ROWS..sheet.rows.min((index + 1) * PIECE_ROWS);
                sheet.bytes[rows.start * sheet.size..rows.end * sheet.size].into()
            }
        }
    }
}

impl Simulation for Mirror {
    fn start(&mut self, _: &Setup) -> Result<(), Fault> {
        Err(Fault::Unsupported)
    }

    fn command(&mut self, _: Seat, _: &[u8]) -> Result<Option<Refusal>, Fault> {
        self.open = true;
        Ok(None)
    }

    fn step(&mut self) -> Result<Stepped, Fault> {
        self.open = false;
        self.picture.step();
        for (part, prints) in self.picture.parts.iter().zip(&mut self.prints) {
            part.sheets().iter().zip(prints).filter(|(sheet, _)| sheet.has_courses()).for_each(|(_, it)| *it = None);
        }
        Ok(Stepped::new(self.picture.turn))
    }

    fn save(&mut self, _: u64) -> Result<Vec<u8>, Fault> {
        Err(Fault::Unsupported)
    }

    fn load(&mut self, changes: &[u8]) -> Result<u64, Fault> {
        for change in decode(changes)? {
            match change {
                Change::Reset(_) => {
                    self.open = false;
                    self.prints.iter_mut().flatten().for_each(|known| *known = None);
                }
                Change::Hide { part, column, .. }
                | Change::Fields { part, column, .. }
                | Change::Courses { part, column, .. } => self.touch(part, Some(column)),
                Change::Leave { part, .. }
                | Change::Enter { part, .. }
                | Change::Size { part, .. }
                | Change::Value { part, .. }
                | Change::Entries { part, .. } => self.touch(part, None),
            }
            self.picture.apply(&change)?;
        }
        Ok(self.picture.turn)
    }

    fn print(&mut self, _: u64) -> Result<Print, Fault> {
        Err(Fault::Unsupported)
    }

    fn seat_options(&mut self, setup: &Setup) -> Result<Vec<SeatOption>, Fault> {
        self.game.seat_options(setup)
    }

    fn use_packs(&mut self, packs: &[Vec<u8>]) -> Result<(), Fault> {
        self.game.use_packs(packs)
    }

    fn describe(&mut self) -> Result<Description, Fault> {
        Ok(self.description.clone())
    }

    fn branch(&mut self, turn: u64, node: Node) -> Result<Branch, Fault> {
        let (Node::Part(index) | Node::Chunk(index, _)) = node else { return Err(Fault::Unsupported) };
        self.part(turn, index)?;
        let (part, known) = (&self.picture.parts[index as usize], &mut self.prints[index as usize]);
        let prints = Vec::from_iter(known.iter_mut().enumerate().map(|(column, known)| {
            &*known
                .get_or_insert_with(|| (0..part.pieces(column)).map(|at| Print::of(&part.piece(column, at))).collect())
        }));
        let chunk = |chunk: usize| {
            let children = prints.iter().filter_map(|column| column.chunks(CHUNK_PIECES).nth(chunk)).flatten();
            Branch { head: Vec::new(), children: children.copied().collect() }
        };
        if let Node::Chunk(_, index) = node {
            return Ok(chunk(index as usize));
        }
        let chunks = prints.iter().map(|column| column.len().div_ceil(CHUNK_PIECES)).max().unwrap_or(0);
        Ok(Branch {
            head: (0..prints.len()).map(|column| part.rows(column) as u64).collect(),
            children: (0..chunks).map(|index| chunk(index).print()).collect(),
        })
    }

    fn piece(&mut self, turn: u64, id: PieceId) -> Result<Vec<u8>, Fault> {
        let (part, column, index) = (self.part(turn, id.part)?, id.column as usize, id.index as usize);
        let exists = column < self.prints[id.part as usize].len() && index < part.pieces(column);
        exists.then(|| part.piece(column, index)).ok_or_else(|| Fault::BadCall(format!("there is no {id:?}")))
    }
}
