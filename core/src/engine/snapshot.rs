//! A world as bytes. `docs/print.md` gives the layout.

use alloc::{borrow::Cow, format, string::String, vec, vec::Vec};

use super::state::{self, State};
use crate::{
    DecodeError, Fault, Patch, PieceId, Portable, Print, Reader, Setup, Value, Workers, World,
    limits::{MAP_PIECES, MAX_FIRST_TURN, PIECE_ROWS},
    schema::{Description, PartInfo, PartKind, Type},
    world::{Invalid, Part, Track},
};

const MAGIC: &[u8; 8] = b"PHXWORLD";
const VERSION: u32 = 1;

/// The schema that a snapshot carries, so that it can be read without its game.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct Layout {
    /// The game's name.
    pub game: String,
    /// The structs and enums that the parts use.
    pub types: Vec<Type>,
    /// The parts of the world.
    pub parts: Vec<PartInfo>,
}

/// The pieces of each column of each part.
type Pieces<'a> = Vec<Vec<Vec<Cow<'a, [u8]>>>>;

/// A snapshot taken apart, for tools that read or change it without its game. Only a game's `load` checks the pieces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image<'a> {
    /// The turn after which it was taken.
    pub turn: u64,
    /// The print that it states.
    pub print: Print,
    /// Its schema.
    pub layout: Layout,
    /// The pieces of each column of each part.
    pub pieces: Pieces<'a>,
}

impl<'a> Image<'a> {
    /// Takes a snapshot apart, without copying its pieces.
    pub fn read(snapshot: &'a [u8]) -> Result<Self, Fault> {
        let damaged = |error: DecodeError| Fault::Snapshot(format!("it is damaged: {error}"));
        let mut input = Reader::new(snapshot.strip_prefix(MAGIC).ok_or(Fault::Snapshot("it is no snapshot".into()))?);
        let version: u32 = input.read().map_err(damaged)?;
        if version != VERSION {
            return Err(Fault::Snapshot(format!("it has format version {version}, and this engine reads {VERSION}")));
        }
        let (turn, print, layout) = input.read().map_err(damaged)?;
        Ok(Self { pieces: read_pieces(input, &layout).map_err(damaged)?, turn, print, layout })
    }

    /// The snapshot.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = head(self.turn, self.print, &self.layout);
        for column in self.pieces.iter().flatten() {
            out.extend_from_slice(&(column.len() as u32).to_le_bytes());
            for piece in column {
                out.extend_from_slice(&(piece.len() as u32).to_le_bytes());
                out.extend_from_slice(piece);
            }
        }
        out
    }
}

fn head(turn: u64, print: Print, layout: &Layout) -> Vec<u8> {
    let mut head = MAGIC.to_vec();
    (VERSION, turn, print).encode(&mut head);
    layout.encode(&mut head);
    head
}

pub(super) fn save<W: World>(
    state: &mut State<W>,
    layout: &Layout,
    turn: u64,
    print: Print,
    workers: &Workers,
) -> Result<Vec<u8>, Fault> {
    let (back, head) = (state.back(turn)?, head(turn, print, layout));

    // Find each column's size first, so that the output is allocated once and columns can fill it side by side.
    let parts = state.parts();
    let sizes = layout.parts.iter().flat_map(|part| &part.columns).map(|column| column.size);
    let plans = parts.iter().flatten().zip(sizes).map(|(column, size)| match size {
        Some(size) => {
            (&**column, None, 4 + 4 * column.pieces(back) as usize + (column.rows(back) as usize * size as usize))
        }
        None => {
            let mut bytes = Vec::new();
            write_column(&**column, back, &mut |written| bytes.extend_from_slice(written));
            let len = bytes.len();
            (&**column, Some(bytes), len)
        }
    });
    let plans: Vec<_> = plans.collect();
    let mut out = vec![0; head.len() + plans.iter().map(|plan| plan.2).sum::<usize>()];
    let mut rest = &mut out[..];
    fill(&mut rest, &head);
    let jobs = plans.into_iter().filter_map(|(column, ready, len)| Some((column, ready, rest.split_off_mut(..len)?)));
    workers.map(jobs.collect(), |(column, ready, mut out)| match ready {
        Some(bytes) => fill(&mut out, &bytes),
        None => write_column(column, back, &mut |bytes| fill(&mut out, bytes)),
    });
    Ok(out)
}

fn fill(out: &mut &mut [u8], bytes: &[u8]) {
    out.split_off_mut(..bytes.len()).expect("the size was worked out").copy_from_slice(bytes);
}

fn write_column(column: &dyn Track, back: usize, write: &mut dyn FnMut(&[u8])) {
    write(&column.pieces(back).to_le_bytes());
    let mut piece = Vec::new();
    for index in 0..column.pieces(back) {
        piece.clear();
        column.write_piece(back, index, &mut piece);
        write(&(piece.len() as u32).to_le_bytes());
        write(&piece);
    }
}

/// The world of a snapshot, and the print that it states.
pub(super) fn load<W: World>(
    bytes: &[u8],
    game: &Description,
    layout: &Layout,
    workers: &Workers,
) -> Result<(State<W>, Print), Fault> {
    let image = Image::read(bytes)?;
    if image.layout != *layout {
        return Err(Fault::Snapshot(difference(&image.layout, layout)));
    }
    Ok((build(image.turn, image.pieces, game, workers)?, image.print))
}

fn read_pieces<'a>(mut input: Reader<'a>, layout: &Layout) -> Result<Pieces<'a>, DecodeError> {
    let word = |input: &mut Reader<'_>| input.take(4).map(|bytes| bytemuck::pod_read_unaligned::<u32>(bytes) as usize);
    let mut column = |_| {
        let pieces = (0..word(&mut input)?).map(|_| word(&mut input).and_then(|len| input.take(len)).map(Cow::from));
        pieces.collect::<Result<Vec<_>, _>>()
    };
    let pieces = layout.parts.iter().map(|part| part.columns.iter().map(&mut column).collect());
    let pieces = pieces.collect::<Result<_, _>>()?;
    input.finish().map(|()| pieces)
}

/// Names the first thing in which a snapshot's schema is not the game's.
fn difference(theirs: &Layout, ours: &Layout) -> String {
    if theirs.game != ours.game {
        return format!("it is of the game {:?}, not {:?}", theirs.game, ours.game);
    }
    let lone_part =
        |a: &Layout, b: &Layout| a.parts.iter().find(|part| !b.parts.contains(part)).map(|part| part.name.clone());
    let lone_type = || theirs.types.iter().find(|ty| !ours.types.contains(ty)).map(|ty| ty.name.clone());
    match lone_part(theirs, ours).or_else(|| lone_part(ours, theirs)).or_else(lone_type) {
        Some(name) => format!("it is from another version of the game, in which {name:?} differs"),
        None => "it is from another version of the game, whose parts are in another order".into(),
    }
}

pub(super) fn patch<W: World>(
    old: &mut State<W>,
    turn: u64,
    patch: &Patch,
    game: &Description,
    workers: &Workers,
) -> Result<State<W>, Fault> {
    let back = old.back(turn)?;
    let read = |column: &dyn Track, index| {
        let mut bytes = Vec::new();
        column.write_piece(back, index, &mut bytes);
        Cow::from(bytes)
    };
    let all = |column: &&mut dyn Track| (0..column.pieces(back)).map(|index| read(&**column, index)).collect();
    let mut pieces: Pieces<'_> = old.parts().iter().map(|part| part.iter().map(all).collect()).collect();
    for (&id @ PieceId { part, column, index }, bytes) in patch {
        let missing = || Fault::Snapshot(format!("there is no {id:?}"));
        let list = pieces.get_mut(part as usize).and_then(|part| part.get_mut(column as usize)).ok_or_else(missing)?;
        if bytes.is_empty() && game.parts[part as usize].columns[column as usize].size.is_some() {
            list.truncate(index as usize);
        } else if index as usize == list.len() {
            list.push(bytes.into());
        } else {
            *list.get_mut(index as usize).ok_or_else(missing)? = bytes.into();
        }
    }
    build(turn, pieces, game, workers)
}

/// Makes a world of pieces, checking everything but the print.
fn build<W: World>(turn: u64, pieces: Pieces<'_>, game: &Description, workers: &Workers) -> Result<State<W>, Fault> {
    let invalid = |part: &PartInfo, why: Invalid| Fault::Snapshot(format!("{:?} is damaged: {why}", part.name));
    let (mut setup, mut world) = (Value::<Setup>::unloaded(), W::unloaded());
    let mut jobs = Vec::new();
    for ((columns, pieces), part) in state::parts(&mut setup, &mut world).into_iter().zip(pieces).zip(&game.parts) {
        jobs.extend(columns.into_iter().zip(pieces).zip(&part.columns).map(|(job, column)| (job, column.size, part)));
    }
    let loaded = workers.map(jobs, |((column, pieces), size, part)| {
        // Sizes come first: what is reserved must be backed by bytes that are really there.
        let whole = |piece: &Cow<'_, [u8]>| size.is_none_or(|size| piece.len() == size as usize * PIECE_ROWS);
        if !pieces.iter().rev().skip(1).all(whole) || (part.kind == PartKind::Map && pieces.len() != MAP_PIECES) {
            return Err(invalid(part, "its pieces have the wrong sizes"));
        }
        column.expect_pieces(pieces.len() as u32);
        pieces
            .iter()
            .zip(0..)
            .try_for_each(|(piece, index)| column.load_piece(index, piece))
            .map_err(|why| invalid(part, why))
    });
    loaded.into_iter().collect::<Result<(), _>>()?;
    setup.validate().map_err(|why| invalid(&game.parts[0], why))?;

    let mut state = State::new(setup, world, turn);
    let mut checks = Vec::new();
    state.world.parts(&mut |part| {
        let mut columns = Vec::new();
        part.tracks(&mut columns);
        if !columns.is_empty() {
            checks.push(part.validate());
        }
    });
    checks.into_iter().zip(&game.parts[1..]).try_for_each(|(check, part)| check.map_err(|why| invalid(part, why)))?;
    let plausible = (state.setup.first_turn.saturating_sub(1)..2 * MAX_FIRST_TURN).contains(&turn);
    if !plausible || Setup::clone(&state.setup).checked(game).as_ref() != Ok(&*state.setup) {
        return Err(invalid(&game.parts[0], "the game does not allow its turn, seats or rules"));
    }
    Ok(state)
}
