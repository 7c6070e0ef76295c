//! What a turn tells the page, for sounds and effects.

use phalanx_core::*;

use crate::{Kind, Structure};

/// The most events of one sort in a turn. A page can show no more, and a mass battle has hundreds.
pub const MAX_EVENTS_OF_A_SORT: usize = 12;

/// Something to show or to sound. Where a turn has more than [`MAX_EVENTS_OF_A_SORT`] of a sort, an even sample is told.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub enum Event {
    /// An axe struck a tree.
    TreeCut {
        /// The middle of its tile.
        at: Vec2,
        /// Whether that was the last of its wood.
        felled: bool,
    },
    /// An arrow or a stone flew. Its damage is already done.
    Shot {
        /// Who shot.
        owner: Seat,
        /// From where.
        from: Vec2,
        /// Where it landed.
        to: Vec2,
        /// How far round there it hurt: 0 for an arrow.
        blast: Fix32,
    },
    /// A unit died.
    Died {
        /// Whose it was.
        owner: Seat,
        /// What it was.
        kind: Kind,
        /// Where it fell.
        at: Vec2,
    },
    /// A unit, or in a large battle a squad, left its building.
    Trained {
        /// Whose it is.
        owner: Seat,
        /// What it is.
        kind: Kind,
        /// Where it came out.
        at: Vec2,
    },
    /// A building was finished.
    Built {
        /// Whose it is.
        owner: Seat,
        /// What it is.
        kind: Structure,
        /// Its middle.
        at: Vec2,
    },
    /// A building or a site was destroyed or pulled down.
    Destroyed {
        /// Whose it was.
        owner: Seat,
        /// What it was.
        kind: Structure,
        /// Its middle.
        at: Vec2,
    },
    /// Something of a seat's was hit. A seat is told at most once in ten seconds.
    UnderAttack {
        /// Whose it is.
        owner: Seat,
        /// Where.
        at: Vec2,
    },
    /// A seat lost its last hall or surrendered. Its units and buildings go with it.
    Defeated {
        /// Which.
        owner: Seat,
    },
}

/// Emits events of one sort, or an even sample of them.
pub(crate) fn tell(turn: &mut Turn<Event>, events: Vec<Event>) {
    let stride = events.len().div_ceil(MAX_EVENTS_OF_A_SORT).max(1);
    events.into_iter().step_by(stride).for_each(|event| turn.emit(event));
}
