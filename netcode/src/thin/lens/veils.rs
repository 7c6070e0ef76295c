//! What the game hides from a seat, sorted by column.

use std::collections::BTreeSet;

use phalanx_core::{Hidden, limits::PIECE_ROWS, schema::Description};

#[derive(Default)]
pub(super) struct Veils {
    parts: Vec<Vec<Veil>>,
    pub events: Veil,
    pub queries: Vec<String>,
}

#[derive(Default, PartialEq)]
pub(super) struct Veil {
    pub whole: bool,
    /// A bit for each row, if the game has chosen among them.
    mask: Option<Vec<u8>>,
    /// A map's hidden keys.
    pub keys: BTreeSet<Vec<u8>>,
    /// Pieces that are laid over those of a value or a map, in order.
    pub disguises: Vec<Vec<u8>>,
    /// The bits of the distance by which its points may be off.
    pub drift: Option<u32>,
}

impl Veil {
    /// A row past the mask's end is hidden, so a faulty game errs on the safe side.
    pub fn hides(&self, row: usize) -> bool {
        self.whole
            || self.mask.as_ref().is_some_and(|mask| mask.get(row / 8).is_none_or(|bits| bits >> (row % 8) & 1 == 1))
    }

    /// Whether it may hide rows, even if it hides none now.
    pub fn is_used(&self) -> bool {
        self.whole || self.mask.is_some()
    }

    /// Whether it hides the same rows of a piece as another does.
    pub fn is_alike_in(&self, piece: usize, other: &Self) -> bool {
        fn bits(veil: &Veil, piece: usize) -> Option<Option<&[u8]>> {
            veil.mask.as_ref().map(|mask| mask.chunks(PIECE_ROWS / 8).nth(piece))
        }
        self.whole == other.whole && bits(self, piece) == bits(other, piece)
    }

    fn add(&mut self, more: Vec<u8>) {
        match &mut self.mask {
            Some(mask) => {
                mask.truncate(more.len());
                mask.iter_mut().zip(more).for_each(|(bits, more)| *bits |= more);
            }
            None => self.mask = Some(more),
        }
    }
}

impl Veils {
    pub fn new(game: &Description, hidden: Vec<Hidden>) -> Self {
        let columns = |count: usize| Vec::from_iter((0..count).map(|_| Veil::default()));
        let mut parts = Vec::from_iter(game.parts.iter().map(|part| columns(part.columns.len())));
        let (mut placed, mut events, mut queries) =
            (Vec::from_iter(parts.iter_mut().flatten()), Veil::default(), Vec::new());
        for hidden in hidden {
            let mut at = |place: u32, change: &mut dyn FnMut(&mut Veil)| {
                placed.get_mut(place as usize).into_iter().for_each(|veil| change(veil));
            };
            match hidden {
                Hidden::Column(place) => at(place, &mut |veil| veil.whole = true),
                Hidden::Rows(place, mut mask) => at(place, &mut |veil| veil.add(std::mem::take(&mut mask))),
                Hidden::Entries(place, mut keys) => at(place, &mut |veil| veil.keys.extend(keys.drain(..))),
                Hidden::Drift(place, by) => {
                    at(place, &mut |veil| veil.drift = Some(by.to_bits().max(0).cast_unsigned()))
                }
                Hidden::Disguise(place, mut piece) => {
                    at(place, &mut |veil| veil.disguises.push(std::mem::take(&mut piece)))
                }
                Hidden::Events(mask) => events.add(mask),
                Hidden::Query(name) => queries.push(name),
                // What this build cannot tell apart, it does not show.
                _ => placed.iter_mut().for_each(|veil| veil.whole = true),
            }
        }
        Self { parts, events, queries }
    }

    pub fn of(&self, part: usize, column: usize) -> &Veil {
        &self.parts[part][column]
    }
}
