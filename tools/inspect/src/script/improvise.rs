//! Commands for a bot that cannot ask the game for any, as a thin one cannot.

use phalanx_core::{
    Dice, Seat, Simulation,
    schema::{Body, Description, Shape},
};

use super::Inventor;

/// A command that is made from the game's schema, and from the ids in `world` after `turn`. The game may well refuse it.
///
/// Kinds with no fields are left out if there are others: one such as "surrender" would always be accepted.
pub fn improvise(
    game: &Description,
    world: &mut dyn Simulation,
    seat: Seat,
    seats: usize,
    turn: u64,
) -> Option<Vec<u8>> {
    let mut rolls = Dice::new(0, turn, "phalanx: improvise").of(seat);
    let body =
        if let Shape::Named(index) = game.command { game.types.get(index as usize).map(|ty| &ty.body) } else { None };
    let variants = if let Some(Body::Enum(variants)) = body { &variants[..] } else { &[] };
    let kinds = Vec::from_iter((0..).zip(variants).filter(|(_, (_, fields))| !fields.is_empty()).map(|(kind, _)| kind));
    let kind = (!kinds.is_empty()).then(|| kinds[rolls.below(kinds.len() as u32) as usize]);
    Inventor::new(game, seats).invent(&game.command, kind, seat, rolls, world, turn)
}
