//! A world as sorted text, one entity a line, or as JSON. It is written as it is read, and never held whole.

use std::{
    fmt::{Display, Write as _},
    io::Write,
};

use phalanx_core::{
    DecodeError, Image, json,
    schema::{PartKind, Shape},
};
use serde_json::{Value, json};

use super::{
    Style,
    column::{Column, Part},
    datum::Datum,
    text::{self, Shown, harmless},
};
use crate::Error;

/// The bit of a slot's link that marks it as free.
const FREE: u64 = 1 << 31;

/// Writes a snapshot's parts in the order of their names, or only those in `only`. The snapshot's own schema is used.
pub fn dump(snapshot: &[u8], only: &[String], style: Style, out: &mut dyn Write) -> Result<(), Error> {
    let image = Image::read(snapshot)?;
    let mut parts = Part::all(&image)?;
    parts.sort_by_key(|part| &part.info.name);
    if let Some(unknown) = only.iter().find(|&name| parts.iter().all(|part| part.info.name != *name)) {
        let known = Vec::from_iter(parts.iter().map(|part| harmless(&part.info.name))).join(", ");
        return Err(Error::NoPart(unknown.clone(), known));
    }
    parts.retain(|part| only.is_empty() || only.contains(&part.info.name));

    let Image { turn, print, layout, .. } = &image;
    if style == Style::Json {
        write!(out, r#"{{"game":{},"turn":{turn},"print":"{print}","parts":"#, json!(layout.game))?;
        list(out, "{}", &parts, |out, part| {
            write!(out, "{}:", json!(part.info.name))?;
            as_json(part, out)
        })?;
        return Ok(writeln!(out, "}}")?);
    }
    let mut lines = Lines { out, line: String::new() };
    if only.is_empty() {
        lines.write(format_args!("# {}, turn {turn}, print {print}", layout.game))?;
    }
    parts.iter().try_for_each(|part| as_text(part, only.is_empty(), &mut lines))
}

struct Lines<'a> {
    out: &'a mut dyn Write,
    line: String,
}

impl Lines<'_> {
    fn add(&mut self, text: impl Display) {
        write!(self.line, "{text}").expect("a value that was read with a shape shows with it");
    }

    fn write(&mut self, end: impl Display) -> Result<(), Error> {
        self.add(end);
        writeln!(self.out, "{}", harmless(&self.line))?;
        self.line.clear();
        Ok(())
    }
}

fn shown<'a>(column: &Column<'a>, datum: &'a Datum) -> Shown<'a> {
    Shown(column.codec.types, &column.info.shape, datum)
}

/// A table's ids and their rows, in the order of their slots. Rows move, and slots do not.
fn entities(ids: &Column<'_>) -> Result<Vec<(u64, usize)>, Error> {
    let mut all = (0..ids.len()).map(|row| Ok((ids.word(row)?, row))).collect::<Result<Vec<_>, Error>>()?;
    all.sort_by_key(|&(id, _)| id as u32);
    Ok(all)
}

/// The ids that a table will hand out again, in that order.
fn free_ids(slots: &Column<'_>) -> Result<Vec<u64>, Error> {
    let (mut free, mut slot, count) = (Vec::new(), 0, slots.len());
    while free.len() < count {
        slot = slots.word(slot as usize)? & (FREE - 1);
        if slot == 0 {
            break;
        }
        free.push(slots.word(slot as usize)? >> 32 << 32 | slot);
    }
    Ok(free)
}

/// A value, or a map's entries in the order of their keys.
fn sorted<'a>(column: &Column<'a>) -> Result<Vec<(Datum, &'a [u8])>, Error> {
    let mut rows = Vec::new();
    column.each(|datum, bytes| {
        rows.push((datum, bytes));
        Ok(())
    })?;
    rows.sort();
    Ok(rows)
}

fn as_text(part: &Part<'_>, with_allocator: bool, lines: &mut Lines<'_>) -> Result<(), Error> {
    let name = &part.info.name;
    match (&part.info.kind, &part.columns[..]) {
        (PartKind::Table(_), [ids, fields @ .., slots]) => {
            for (id, row) in entities(ids)? {
                lines.add(format_args!("{name} {}", text::id(id)));
                for field in fields {
                    lines.add(format_args!(" {}={}", field.info.name, shown(field, &field.datum(row)?)));
                }
                lines.write(format_args!(" $row={row}"))?;
            }
            if with_allocator {
                lines.add(format_args!("{name}.$slots {}, free:", slots.len()));
                free_ids(slots)?.into_iter().for_each(|id| lines.add(format_args!(" {}", text::id(id))));
                lines.write("")?;
            }
        }
        (PartKind::Grid, [size, cells]) => {
            let width = size.word(0)?.max(1) as usize;
            for row in 0..cells.len() {
                lines.write(format_args!(
                    "{name} [{}, {}] {}",
                    row % width,
                    row / width,
                    shown(cells, &cells.datum(row)?)
                ))?;
            }
        }
        (kind, [column, ..]) => {
            for (datum, _) in sorted(column)? {
                match (kind, &column.info.shape, &datum) {
                    (PartKind::Map, Shape::Tuple(shapes), Datum::Items(pair)) if pair.len() == 2 => {
                        let [key, value] = [0, 1].map(|at| Shown(column.codec.types, &shapes[at], &pair[at]));
                        lines.write(format_args!("{name} [{key}] {value}"))?;
                    }
                    _ => lines.write(format_args!("{name} {}", shown(column, &datum)))?,
                }
            }
        }
        (_, []) => {}
    }
    Ok(())
}

/// Writes items with commas between them, within the two characters of `brackets`.
fn list<T>(
    out: &mut dyn Write,
    brackets: &str,
    items: impl IntoIterator<Item = T>,
    mut each: impl FnMut(&mut dyn Write, T) -> Result<(), Error>,
) -> Result<(), Error> {
    out.write_all(&brackets.as_bytes()[..1])?;
    for (index, item) in items.into_iter().enumerate() {
        out.write_all(if index == 0 { b"" } else { b"," })?;
        each(out, item)?;
    }
    Ok(out.write_all(&brackets.as_bytes()[1..])?)
}

fn as_json(part: &Part<'_>, out: &mut dyn Write) -> Result<(), Error> {
    let value = |column: &Column<'_>, bytes: &[u8]| -> Result<Value, Error> {
        let decode = if column.codec.stored { json::decode_stored } else { json::decode };
        decode(column.codec.types, &column.info.shape, bytes).map_err(|_| column.malformed(DecodeError::Invalid))
    };
    match (&part.info.kind, &part.columns[..]) {
        (PartKind::Table(_), [ids, fields @ .., _]) => {
            let keys = Vec::from_iter(fields.iter().map(|field| json!(field.info.name).to_string()));
            list(out, "[]", entities(ids)?, |out, (id, row)| {
                write!(out, r#"{{"id":{id}"#)?;
                for (field, key) in fields.iter().zip(&keys) {
                    write!(out, ",{key}:{}", value(field, field.row(row)?)?)?;
                }
                Ok(write!(out, r#","$row":{row}}}"#)?)
            })
        }
        (PartKind::Grid, [size, cells]) => {
            write!(out, r#"{{"width":{},"height":{},"cells":"#, size.word(0)?, size.word(1)?)?;
            list(out, "[]", 0..cells.len(), |out, row| Ok(write!(out, "{}", value(cells, cells.row(row)?)?)?))?;
            Ok(write!(out, "}}")?)
        }
        (kind, [column, ..]) => match (kind, &sorted(column)?[..]) {
            (PartKind::Value, [(_, bytes)]) => Ok(write!(out, "{}", value(column, bytes)?)?),
            (_, rows) => list(out, "[]", rows, |out, (_, bytes)| Ok(write!(out, "{}", value(column, bytes)?)?)),
        },
        (_, []) => Ok(write!(out, "null")?),
    }
}
