//! The columns of a snapshot, row by row. No game has checked them, so nothing here takes their form on trust.

use std::borrow::Cow;

use phalanx_core::{
    DecodeError, Image,
    limits::PIECE_ROWS,
    schema::{ColumnInfo, PartInfo, PartKind},
};

use super::datum::{Codec, Datum};
use crate::Error;

#[derive(Clone, Copy)]
pub(super) struct Column<'a> {
    pub part: &'a PartInfo,
    pub info: &'a ColumnInfo,
    pub codec: Codec<'a>,
    pub pieces: &'a [Cow<'a, [u8]>],
}

/// A part of a snapshot, with the columns that its kind has.
pub(super) struct Part<'a> {
    pub info: &'a PartInfo,
    pub columns: Vec<Column<'a>>,
}

impl<'a> Part<'a> {
    pub fn all(image: &'a Image<'a>) -> Result<Vec<Self>, Error> {
        let parts = image.layout.parts.iter().zip(&image.pieces).map(|(part, pieces)| {
            let columns = part.columns.iter().zip(pieces).map(|(info, pieces)| Column {
                part,
                info,
                codec: Codec { types: &image.layout.types, stored: info.size.is_some() },
                pieces,
            });
            let sizes = Vec::from_iter(part.columns.iter().map(|column| column.size));
            let fits = match part.kind {
                PartKind::Table(_) => {
                    matches!(sizes[..], [Some(8), .., Some(8)]) && sizes.iter().all(|&size| size > Some(0))
                }
                PartKind::Grid => matches!(sizes[..], [Some(4), Some(1..)]),
                _ => sizes == [None],
            };
            let malformed = || Error::Column(part.name.clone(), DecodeError::Invalid);
            fits.then(|| Self { info: part, columns: columns.collect() }).ok_or_else(malformed)
        });
        parts.collect()
    }
}

impl<'a> Column<'a> {
    /// `units.hp`; for a value or a map, the part's name alone.
    pub fn name(&self) -> String {
        if self.codec.stored { format!("{}.{}", self.part.name, self.info.name) } else { self.part.name.clone() }
    }

    pub fn malformed(&self, problem: DecodeError) -> Error {
        Error::Column(self.name(), problem)
    }

    /// The number of rows of a table's or grid's column.
    pub fn len(&self) -> usize {
        self.pieces.iter().map(|piece| piece.len()).sum::<usize>() / self.size()
    }

    /// The bytes of one of those rows.
    pub fn row(&self, row: usize) -> Result<&'a [u8], Error> {
        let piece = self.pieces.get(row / PIECE_ROWS);
        let bytes = piece.and_then(|piece| piece.chunks_exact(self.size()).nth(row % PIECE_ROWS));
        bytes.ok_or_else(|| self.malformed(DecodeError::Short))
    }

    pub fn datum(&self, row: usize) -> Result<Datum, Error> {
        self.codec.read(&self.info.shape, self.row(row)?).map_err(|problem| self.malformed(problem))
    }

    /// A row of at most eight bytes as a number.
    pub fn word(&self, row: usize) -> Result<u64, Error> {
        Ok(self.row(row)?.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte)))
    }

    /// Hands each row to `visit` with its bytes: rows and cells in order, a map's entries piece by piece, or a value.
    pub fn each(&self, mut visit: impl FnMut(Datum, &'a [u8]) -> Result<(), Error>) -> Result<(), Error> {
        let (shape, malformed) = (&self.info.shape, |why| self.malformed(why));
        for piece in self.pieces {
            if self.part.kind == PartKind::Value {
                visit(self.codec.read(shape, piece).map_err(malformed)?, piece)?;
                continue;
            }
            let mut rest = &piece[..];
            while !rest.is_empty() {
                let before = rest;
                let datum = self.codec.read_next(shape, &mut rest).map_err(malformed)?;
                match before.len() - rest.len() {
                    0 => return Err(malformed(DecodeError::Trailing)),
                    len => visit(datum, &before[..len])?,
                }
            }
        }
        Ok(())
    }

    fn size(&self) -> usize {
        self.info.size.map_or(1, |size| size as usize)
    }
}
