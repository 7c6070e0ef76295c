//! Carrying a world's parts and columns over to a new schema, by their names.

use std::{borrow::Cow, mem::discriminant};

use phalanx_core::{
    DecodeError, Image, Leftover, Print,
    limits::{MAP_PIECES, PIECE_ROWS},
    schema::{PartKind, Shape},
};

use super::{
    Effect,
    convert::{Converter, key},
};
use crate::{
    Error,
    files::{
        column::{Column, Part},
        datum::{Codec, Datum},
    },
};

type Pieces<'a> = Vec<Cow<'a, [u8]>>;

/// The old world in the schema of `start`, a new match's world. Each column that loses anything becomes a leftover.
pub(super) fn carry<'a>(
    old: &'a Image<'a>,
    start: &'a Image<'a>,
    converter: &mut Converter<'_>,
    leftovers: &mut Vec<Leftover>,
) -> Result<Image<'a>, Error> {
    let (mut left, mut pieces) = (Part::all(old)?, Vec::new());
    for new in Part::all(start)? {
        let same = |old: &Part<'_>| {
            old.info.name == new.info.name && discriminant(&old.info.kind) == discriminant(&new.info.kind)
        };
        pieces.push(match left.iter().position(same) {
            Some(at) => carry_part(left.remove(at), &new, converter, leftovers)?,
            None => add_part(&new, converter),
        });
    }
    for old in left {
        // A table's ids and a grid's size are no loss of their own, but a hook needs them.
        let count = old.columns.len() - usize::from(matches!(old.info.kind, PartKind::Table(_)));
        for (index, column) in old.columns[..count].iter().enumerate() {
            let rows = leave(column, leftovers)?;
            if rows > 0 && (index > 0 || count == 1) {
                converter.note(column.name(), Effect::Removed, rows);
            }
        }
    }
    Ok(Image { turn: old.turn, print: Print::default(), layout: start.layout.clone(), pieces })
}

/// A new value or grid is as a match starts with it. A table or map is empty, as it could name the wrong entities.
fn add_part<'a>(new: &Part<'a>, converter: &mut Converter<'_>) -> Vec<Pieces<'a>> {
    converter.note(new.info.name.clone(), Effect::Added, 1);
    let pieces = new.columns.iter().map(|column| match new.info.kind {
        PartKind::Table(_) => Vec::new(),
        PartKind::Map => vec![Cow::default(); MAP_PIECES],
        _ => column.pieces.to_vec(),
    });
    pieces.collect()
}

fn carry_part<'a>(
    old: Part<'a>,
    new: &Part<'a>,
    converter: &mut Converter<'_>,
    leftovers: &mut Vec<Leftover>,
) -> Result<Vec<Pieces<'a>>, Error> {
    let (rows, mut left, mut pieces) = (old.columns[0].len(), old.columns, Vec::new());
    for new in &new.columns {
        pieces.push(match left.iter().position(|old| old.info.name == new.info.name).map(|at| left.remove(at)) {
            Some(old) if converter.keeps(&old.info.shape, &new.info.shape) => old.pieces.to_vec(),
            Some(old) => {
                let dropped = converter.dropped();
                let pieces = convert_column(&old, new, converter)?;
                if converter.dropped() > dropped {
                    leave(&old, leftovers)?;
                }
                pieces
            }
            None => {
                converter.note(new.name(), Effect::Added, rows as u64);
                let mut row = Vec::new();
                let zero = new.codec.zero(&new.info.shape);
                zero.and_then(|zero| new.codec.write(&new.info.shape, &zero, &mut row))
                    .map_err(|why| new.malformed(why))?;
                (0..rows).step_by(PIECE_ROWS).map(|first| row.repeat(PIECE_ROWS.min(rows - first)).into()).collect()
            }
        });
    }
    for old in left {
        if let rows @ 1.. = leave(&old, leftovers)? {
            converter.note(old.name(), Effect::Removed, rows);
        }
    }
    Ok(pieces)
}

fn convert_column<'a>(old: &Column<'_>, new: &Column<'_>, converter: &mut Converter<'_>) -> Result<Pieces<'a>, Error> {
    let (name, shapes, mut start) = (old.name(), [&old.info.shape, &new.info.shape], None);
    if new.part.kind == PartKind::Value {
        new.each(|datum, _| {
            start = Some(datum);
            Ok(())
        })?;
    }
    let malformed = |why| new.malformed(why);
    let (mut pieces, mut entries, mut rows) = (Vec::<Vec<u8>>::new(), Vec::new(), 0);
    old.each(|datum, _| {
        let datum = converter.convert(&name, shapes, datum, start.as_ref()).map_err(malformed)?;
        if new.part.kind == PartKind::Map {
            entries.push(datum);
            return Ok(());
        }
        pieces.resize_with(rows / PIECE_ROWS + 1, Vec::new);
        new.codec.write(shapes[1], &datum, &mut pieces[rows / PIECE_ROWS]).map(|()| rows += 1).map_err(malformed)
    })?;
    if new.part.kind == PartKind::Map {
        if !converter.keeps_keys(shapes) {
            converter.sort(&mut entries, key);
        }
        pieces = scatter(&entries, new).map_err(malformed)?;
    }
    Ok(pieces.into_iter().map(Cow::from).collect())
}

/// Puts each of a map's entries into the piece that its key's hash picks.
fn scatter(entries: &[Datum], map: &Column<'_>) -> Result<Vec<Vec<u8>>, DecodeError> {
    let Shape::Tuple(pair) = &map.info.shape else { return Err(DecodeError::Invalid) };
    let mut pieces = vec![Vec::new(); MAP_PIECES];
    for entry in entries {
        let mut bytes = Vec::new();
        map.codec.write(pair.first().ok_or(DecodeError::Invalid)?, key(entry), &mut bytes)?;
        map.codec.write(&map.info.shape, entry, &mut pieces[(Print::of(&bytes).0 % MAP_PIECES as u64) as usize])?;
    }
    Ok(pieces)
}

/// Hands a whole column to the game's hook, and returns its number of rows.
fn leave(column: &Column<'_>, leftovers: &mut Vec<Leftover>) -> Result<u64, Error> {
    let (mut rows, mut count, shape) = (Vec::new(), 0, &column.info.shape);
    column.each(|datum, _| {
        count += 1;
        Codec::encoded(column.codec.types).write(shape, &datum, &mut rows).map_err(|why| column.malformed(why))
    })?;
    leftovers.push(Leftover { name: column.name(), shape: shape.clone(), rows });
    Ok(count)
}
