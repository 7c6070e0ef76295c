//! A world in play: its turn, its checkpoints, and reads of the turns that they reach.

use alloc::{collections::VecDeque, format, vec::Vec};

use super::tree::{self, Parts, Tree};
use crate::{
    Branch, Fault, Node, PieceId, Print, Retention, Setup, Spot, Value, Workers, World,
    limits::PIECE_ROWS,
    schema::PartInfo,
    world::{Part, Track},
};

pub(super) struct State<W> {
    /// The engine's own part of the world, with each seat's holder kept current.
    pub setup: Value<Setup>,
    pub world: W,
    /// The last whole turn.
    pub turn: u64,
    /// Its print, once asked for.
    print: Option<Print>,
    open: Option<Open>,
    /// One for each turn that can be taken back, oldest first. Every column has a frame for each.
    checkpoints: VecDeque<Checkpoint>,
    tree: Tree,
}

#[derive(Clone, Copy, PartialEq)]
enum Open {
    Recorded,
    Unrecorded,
}

struct Checkpoint {
    print: Option<Print>,
    bytes: u64,
}

/// The columns of each part that is state.
pub(super) fn parts<'a>(setup: &'a mut Value<Setup>, world: &'a mut impl World) -> Parts<'a> {
    let mut parts = Vec::new();
    let mut add = |part: &'a mut dyn Part| {
        let mut columns = Vec::new();
        part.tracks(&mut columns);
        parts.extend((!columns.is_empty()).then_some(columns));
    };
    add(setup);
    world.parts(&mut add);
    parts
}

impl<W: World> State<W> {
    pub fn new(setup: Value<Setup>, world: W, turn: u64) -> Self {
        let (checkpoints, tree) = (VecDeque::new(), Tree::default());
        let mut state = Self { setup, world, turn, print: None, open: None, checkpoints, tree };
        state.place();
        state
    }

    fn place(&mut self) {
        for (column, place) in self.columns().zip(0..) {
            *column.place() = Some(place);
            column.end();
        }
    }

    /// Changes a world that has not been printed or played, by the rules for one that is being made.
    pub fn remake<T>(&mut self, change: impl FnOnce(&mut W) -> T) -> T {
        self.columns().for_each(|column| *column.place() = None);
        let result = change(&mut self.world);
        self.world.parts(&mut |part| part.drop_cache());
        self.place();
        result
    }

    pub fn parts(&mut self) -> Parts<'_> {
        parts(&mut self.setup, &mut self.world)
    }

    #[inline(never)]
    fn columns(&mut self) -> impl Iterator<Item = &mut dyn Track> {
        // Every turn comes here several times, so this is one list, with room for most games' columns.
        let mut columns = Vec::with_capacity(64);
        self.setup.tracks(&mut columns);
        self.world.parts(&mut |part| part.tracks(&mut columns));
        columns.into_iter()
    }

    /// Opens the coming turn, unless it is open.
    pub fn open(&mut self, retention: Retention) {
        if self.open.is_none() {
            let recording = retention.turns > 0;
            self.trim(retention);
            self.columns().for_each(|column| column.begin(recording));
            self.open = Some(if recording { Open::Recorded } else { Open::Unrecorded });
        }
    }

    /// Checks that the open turn, if there is one, has left every column where its frames belong.
    pub fn check_places(&mut self, layout: &[PartInfo]) -> Result<(), Fault> {
        if self.open.is_none() {
            return Ok(());
        }
        let names = layout.iter().flat_map(|part| part.columns.iter().map(move |_| &part.name));
        for ((column, place), name) in self.columns().zip(0..).zip(names) {
            if *column.place() != Some(place) {
                return Err(Fault::Panic(format!(
                    "`{name}` or a column of it was replaced or swapped as a whole, which loses its history; \
                     change it in place, with `clear` or `*value = new`"
                )));
            }
        }
        Ok(())
    }

    /// Ends the open turn, with a bit flipped at `corruption`.
    pub fn close(&mut self, retention: Retention, layout: &[PartInfo], corruption: Option<Spot>) -> Result<(), Fault> {
        self.check_places(layout)?;
        self.world.parts(&mut |part| part.commit());
        if let Some(spot) = corruption {
            self.flip(spot, layout[spot.part as usize].columns[spot.column as usize].size);
        }
        self.end_turn();
        self.trim(retention);
        Ok(())
    }

    /// Flips the first low bit of a row that leaves it a value of its type.
    fn flip(&mut self, Spot { part, column, row }: Spot, size: Option<u32>) {
        let (mut parts, mut piece) = (self.parts(), Vec::new());
        let column = &mut parts[part as usize][column as usize];
        if row < column.rows_now() {
            column.write_piece_now(row / PIECE_ROWS as u32, &mut piece);
            let size = size.map_or(piece.len(), |size| size as usize);
            let bytes = &mut piece[row as usize % PIECE_ROWS * size..][..size];
            for at in 0..size {
                bytes[at] ^= 1;
                if column.overwrite(row, bytes) {
                    break;
                }
                bytes[at] ^= 1;
            }
        }
    }

    fn end_turn(&mut self) {
        let bytes = self.columns().map(|column| column.end() as u64).sum();
        let print = self.print.take();
        if self.open.take() == Some(Open::Recorded) {
            self.checkpoints.push_back(Checkpoint { print, bytes });
        }
        self.turn += 1;
    }

    fn trim(&mut self, retention: Retention) {
        let mut bytes: u64 = self.checkpoints.iter().map(|checkpoint| checkpoint.bytes).sum();
        while (self.checkpoints.len() > retention.turns as usize || bytes > retention.bytes)
            && let Some(oldest) = self.checkpoints.pop_front()
        {
            bytes -= oldest.bytes;
            self.columns().for_each(|column| column.forget());
        }
    }

    /// How many frames lie between the last whole turn and `turn`.
    pub fn back(&self, turn: u64) -> Result<usize, Fault> {
        match self.turn.checked_sub(turn) {
            Some(back) if back <= self.checkpoints.len() as u64 && self.open != Some(Open::Unrecorded) => {
                Ok(back as usize)
            }
            _ => Err(Fault::NotRetained(turn)),
        }
    }

    pub fn restore(&mut self, turn: u64) -> Result<(), Fault> {
        self.back(turn)?;
        if self.open.is_some() {
            self.world.parts(&mut |part| part.discard());
            self.end_turn();
        }
        let back = self.back(turn)?;
        self.columns().for_each(|column| column.undo(back));
        if let Some(checkpoint) = self.checkpoints.drain(self.checkpoints.len() - back..).next() {
            self.print = checkpoint.print;
        }
        self.turn = turn;
        self.drop_caches()
    }

    pub fn drop_caches(&mut self) -> Result<(), Fault> {
        if self.open.is_some() {
            return Err(Fault::BadCall("caches can be dropped only between turns".into()));
        }
        self.world.parts(&mut |part| part.drop_cache());
        Ok(())
    }

    pub fn print(&mut self, turn: u64, workers: &Workers) -> Result<Print, Fault> {
        if let Some(print) = self.print.filter(|_| turn == self.turn) {
            return Ok(print);
        }
        let back = self.back(turn)?;
        let oldest = self.checkpoints.len() - back;
        let known = self.checkpoints.get_mut(oldest).map_or(&mut self.print, |checkpoint| &mut checkpoint.print);
        Ok(*known.get_or_insert_with(|| {
            let mut parts = parts(&mut self.setup, &mut self.world);
            if back == 0 && self.open.is_none() {
                self.tree.update(&mut parts, turn, workers)
            } else {
                tree::world(&mut parts, turn, back).print()
            }
        }))
    }

    fn is_open(&self, turn: u64) -> bool {
        self.open.is_some() && turn == self.turn + 1
    }

    pub fn branch(&mut self, turn: u64, node: Node) -> Result<Branch, Fault> {
        if let (true, Node::Part(part)) = (self.is_open(turn), node) {
            let head = self
                .parts()
                .get(part as usize)
                .map(|part| part.iter().map(|column| column.rows_now().into()).collect());
            return Ok(Branch { head: head.ok_or_else(|| no_node(node))?, children: Vec::new() });
        }
        let back = self.back(turn)?;
        let mut parts = self.parts();
        let branch = match node {
            Node::World => Some(tree::world(&mut parts, turn, back)),
            Node::Part(part) => parts.get_mut(part as usize).map(|part| tree::part(part, back)),
            Node::Chunk(part, chunk) => {
                let part = parts.get_mut(part as usize).filter(|part| chunk < tree::chunks(part, back));
                part.map(|part| tree::chunk(part, chunk, back))
            }
        };
        branch.ok_or_else(|| no_node(node))
    }

    pub fn piece(&mut self, turn: u64, id: PieceId) -> Result<Vec<u8>, Fault> {
        let back = (!self.is_open(turn)).then(|| self.back(turn)).transpose()?;
        let (parts, mut bytes) = (self.parts(), Vec::new());
        let column = parts.get(id.part as usize).and_then(|part| part.get(id.column as usize));
        let column = column.filter(|column| id.index < column.pieces(back.unwrap_or(0)));
        let column = column.ok_or_else(|| Fault::BadCall(format!("there is no {id:?}")))?;
        match back {
            Some(back) => column.write_piece(back, id.index, &mut bytes),
            None => column.write_piece_now(id.index, &mut bytes),
        }
        Ok(bytes)
    }
}

fn no_node(node: Node) -> Fault {
    Fault::BadCall(format!("the print tree has no node {node:?}"))
}
