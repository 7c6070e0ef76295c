//! The changes to a thin client's picture of the world, as they cross the network.

use std::ops::Range;

use phalanx_core::{Fault, Portable};

use super::unfit;
use crate::{bulk::Packed, limits::MAX_VIEW_BYTES};

/// Shorter lists of changes are sent as they are. They would hardly shrink.
const WORTH_PACKING: usize = 256;

/// One change. Parts and columns are numbered as in the game's description, and rows as the picture has them by then.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub(super) enum Change {
    /// A full sync begins: the picture is empty, and is of the world after this turn.
    Reset(u64),
    /// Rows of a table leave sight. The others keep their order.
    Leave { part: u32, rows: Runs },
    /// Rows come into sight at a table's end, with the ids that have these slots, and with zeros in every field.
    Enter { part: u32, generation: u32, slots: Runs },
    /// A grid has this size, and zeros in every cell.
    Size { part: u32, width: u32, height: u32 },
    /// A column leaves sight, or comes into it with zeros in every row.
    Hide { part: u32, column: u32, hidden: bool },
    /// The stored forms of some fields or cells.
    Fields { part: u32, column: u32, rows: Runs, bytes: Vec<u8> },
    /// For some points: what to add to each now, and what to add in every turn from now on. `shifts` has the
    /// low bits that each of the two is sent without.
    Courses { part: u32, column: u32, rows: Runs, shifts: (u8, u8), courses: Vec<(Point, Point)> },
    /// A value's encoding; none if it is hidden.
    Value { part: u32, bytes: Option<Vec<u8>> },
    /// Encoded keys of a map, each with its value or else removed.
    Entries { part: u32, entries: Vec<(Vec<u8>, Option<Vec<u8>>)> },
}

/// The bits of a `Vec2`.
pub(super) type Point = [i32; 2];

/// Ascending numbers, as runs: how many are passed over, and then how many follow one another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Portable)]
pub(super) struct Runs(Vec<(u32, u32)>);

impl Runs {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn count(&self) -> u64 {
        self.0.iter().map(|run| u64::from(run.1)).sum()
    }

    /// The runs, unless a number in them is `end` or more.
    pub fn below(&self, end: usize) -> Result<impl Iterator<Item = Range<usize>>, Fault> {
        let last = self.0.iter().map(|&(gap, len)| u64::from(gap) + u64::from(len)).sum::<u64>();
        let ranges = self.0.iter().scan(0, |at, &(gap, len)| {
            let start = *at + gap as usize;
            *at = start + len as usize;
            Some(start..*at)
        });
        (last <= end as u64).then_some(ranges).ok_or_else(|| unfit("a change names a row that is not there"))
    }
}

impl FromIterator<usize> for Runs {
    fn from_iter<I: IntoIterator<Item = usize>>(ascending: I) -> Self {
        let (mut runs, mut next) = (Vec::<(u32, u32)>::new(), 0);
        for number in ascending {
            match runs.last_mut() {
                Some(run) if number == next => run.1 += 1,
                _ => runs.push(((number - next) as u32, 1)),
            }
            next = number + 1;
        }
        Self(runs)
    }
}

#[derive(Portable)]
enum Envelope {
    Plain(Vec<Change>),
    /// The encoded list.
    Packed(Packed),
}

/// The bytes for a frame. With no changes there are none.
pub(super) fn encode(changes: Vec<Change>) -> Result<Vec<u8>, Fault> {
    let plain = if changes.is_empty() { Vec::new() } else { Envelope::Plain(changes).to_bytes() };
    if plain.len() > MAX_VIEW_BYTES {
        return Err(too_large());
    }
    let packed = (plain.len() >= WORTH_PACKING).then(|| Envelope::Packed(Packed::of(&plain[1..])).to_bytes());
    Ok(packed.filter(|packed| packed.len() < plain.len()).unwrap_or(plain))
}

pub(super) fn decode(bytes: &[u8]) -> Result<Vec<Change>, Fault> {
    if bytes.is_empty() {
        return Ok(Vec::new());
    }
    match Envelope::from_bytes(bytes).map_err(unfit)? {
        Envelope::Plain(changes) => Ok(changes),
        Envelope::Packed(packed) if packed.len > MAX_VIEW_BYTES as u64 => Err(too_large()),
        Envelope::Packed(packed) => {
            Vec::from_bytes(&packed.unpack().ok_or_else(|| unfit("the changes do not unpack"))?).map_err(unfit)
        }
    }
}

pub(super) fn too_large() -> Fault {
    unfit(format_args!(
        "the seat sees more of the world than the {} MiB that a thin client takes",
        MAX_VIEW_BYTES >> 20
    ))
}
