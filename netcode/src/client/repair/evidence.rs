//! What an odd client can tell from its own world: the fields, the turns before, and whether it repeats itself.

use phalanx_core::{
    Fault, Patch, Simulation,
    compare::{self, Difference, abridged},
    json,
    schema::{Description, Shape},
};

use super::walk::Found;
use crate::{
    Moment,
    client::Replica,
    limits::{REPORT_FIELDS, REPORT_LINES, REPORT_PIECES, REPORT_TURNS},
    wire::Stretch,
};

/// Whether a fresh instance that starts from the last agreed turn comes to the client's own print again.
pub(super) fn repeats(simulation: &mut dyn Simulation, replica: &Replica, stretch: Stretch) -> Option<bool> {
    let (from, agreed) = stretch.agreed.filter(|agreed| agreed.0 < stretch.turn)?;
    let (mut twin, snapshot) = (simulation.twin().ok()?, replica.past.snapshot(simulation, from)?);
    match twin.load(&snapshot).and_then(|turn| twin.print(turn)) {
        Ok(print) if print == agreed => drop(snapshot),
        // Its own past is not what it reported then, as after damage to its memory.
        Ok(_) | Err(Fault::Snapshot(_)) => return Some(false),
        Err(_) => return None,
    }
    replica.replay(&mut *twin, from, Some(stretch.turn)).ok()?;
    Some(twin.print(stretch.turn).ok()? == stretch.print)
}

/// Adds the first differing fields, some from each of the first pieces, so that one column cannot crowd out the rest.
pub(super) fn add_fields(
    game: &Description,
    simulation: &mut dyn Simulation,
    found: &Found,
    patch: &Patch,
    fields: &mut Vec<Difference>,
) -> Result<(), Fault> {
    let pieces = &found.pieces[..found.pieces.len().min(REPORT_PIECES)];
    let place = |field: &Difference| {
        (game.parts.iter().position(|part| part.name == field.part), field.column == "$slots", field.row)
    };
    for piece in pieces {
        let theirs = patch.get(&piece.id).map_or(&[][..], Vec::as_slice);
        // They are few, and a sort would add kilobytes to every page's download.
        for field in compare::in_piece(game, simulation, found.turn, piece.id, theirs, REPORT_FIELDS / pieces.len())? {
            fields.insert(fields.partition_point(|earlier| place(earlier) <= place(&field)), field);
        }
    }
    fields.truncate(REPORT_FIELDS);
    Ok(())
}

/// The last turns up to this one, as far as the client has their entries.
pub(super) fn lead_up(game: &Description, replica: &Replica, last: u64) -> Vec<Moment> {
    let text = |shape: &Shape, bytes: &[u8]| {
        let malformed = |_| format!("\"{} malformed bytes\"", bytes.len());
        abridged(json::decode(&game.types, shape, bytes).map_or_else(malformed, |value| value.to_string()))
    };
    let entries = replica.log.backwards().skip_while(|entry| entry.0 > last);
    let entries = entries.take_while(|entry| entry.0 + REPORT_TURNS > last);
    let mut entries = Vec::from_iter(entries.map(|(turn, _, kept)| (turn, kept.entry())));
    entries.reverse();
    let moment = |entries: &[(u64, crate::Entry)]| {
        let (turn, commands) = (entries[0].0, entries.iter().flat_map(|entry| entry.1.commands()));
        let ((events, count), given) = (replica.past.events(turn), commands.clone().count());
        Moment {
            turn,
            commands: commands
                .take(REPORT_LINES)
                .map(|command| (command.seat, text(&game.command, &command.bytes)))
                .collect(),
            events: events.iter().map(|event| text(&game.event, event)).collect(),
            omitted: (given.saturating_sub(REPORT_LINES) + count - events.len()) as u32,
        }
    };
    entries.chunk_by(|a, b| a.0 == b.0).map(moment).collect()
}
