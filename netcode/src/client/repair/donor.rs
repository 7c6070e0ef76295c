//! The donor's side of a case: it answers from its checkpoints, between its own turns.

use phalanx_core::{Fault, Portable, Print, Simulation, compare};

use super::{Client, ClientError, tolerate};
use crate::{
    client::Replica,
    limits::{MAX_CLIENT_MESSAGE_BYTES, MAX_WALK_PRINTS, RANGES_PER_ASK, TURNS_PER_ASK},
    wire::{Answer, Ask, Cargo, Testimony},
};

/// What a message takes besides the answer in it.
const ENVELOPE_BYTES: usize = 16;

pub(super) struct Donation {
    pub number: u32,
    /// The earliest turn that the odd client may still ask about.
    pub from: u64,
    /// A question that waits until the donor has played its turn.
    pub ask: Option<Ask>,
}

fn turn_of(ask: &Ask) -> u64 {
    match *ask {
        Ask::Turns(first, last) => first.max(last),
        Ask::Branches(turn, _) | Ask::Rows { turn, .. } | Ask::Pieces(turn, _) => turn,
    }
}

impl<S: Simulation> Client<S> {
    pub(super) fn answer_asks(&mut self) -> Result<(), ClientError> {
        let (Some(replica), mut answers) = (&self.replica, Vec::new()) else { return Ok(()) };
        for donation in &mut self.cases.donations {
            let number = donation.number;
            let Some(ask) = donation.ask.take_if(|ask| turn_of(ask) <= replica.played.turn) else { continue };
            // Its checkpoints from before the turn that is compared are needed no longer.
            donation.from = if let Ask::Turns(first, _) = ask { first } else { turn_of(&ask) };
            if let Ask::Pieces(turn, ids) = &ask
                && ids.len() <= MAX_WALK_PRINTS
                && ids.is_sorted_by(|a, b| a < b)
                && let Some(pieces) =
                    tolerate(ids.iter().map(|&id| self.simulation.piece(*turn, id)).collect::<Result<Vec<_>, _>>())?
            {
                self.loads.push_back((Cargo::Pieces(number), pieces.to_bytes().into()));
                continue;
            }
            let fits = |answer: &Answer| answer.to_bytes().len() + ENVELOPE_BYTES <= MAX_CLIENT_MESSAGE_BYTES;
            answers.push((number, tolerate(answer(&mut self.simulation, replica, ask))?.filter(fits)));
        }
        answers
            .into_iter()
            .for_each(|(number, answer)| self.testify(number, Testimony::Answer(answer.unwrap_or(Answer::Gone))));
        Ok(())
    }
}

fn answer(simulation: &mut dyn Simulation, replica: &Replica, ask: Ask) -> Result<Answer, Fault> {
    Ok(match ask {
        Ask::Turns(first, last) => {
            let first = replica.earliest(simulation, first).ok_or(Fault::NotRetained(first))?;
            let span = last.saturating_sub(first);
            let steps = span.min(TURNS_PER_ASK - 1);
            let turns = (0..=steps).map(|step| first + span * step / steps.max(1));
            Answer::Turns(turns.map(|turn| Ok((turn, simulation.print(turn)?))).collect::<Result<_, Fault>>()?)
        }
        Ask::Branches(turn, nodes) => {
            // What is asked for is bounded by what fits the answer, so that no question holds the donor up.
            let (mut branches, mut words) = (Vec::new(), 0);
            for (index, node) in nodes.iter().enumerate() {
                let branch = simulation.branch(turn, *node)?;
                words += 1 + branch.children.len();
                if words > 2 * MAX_WALK_PRINTS || nodes[..index].contains(node) {
                    return Ok(Answer::Gone);
                }
                branches.push(branch);
            }
            Answer::Branches(branches)
        }
        Ask::Rows { turn, piece, first, width } => {
            let (game, bytes) = (simulation.describe()?, simulation.piece(turn, piece)?);
            Answer::Rows(ranges(&compare::rows(&game, piece, &bytes)?, first, width))
        }
        Ask::Pieces(..) => Answer::Gone,
    })
}

/// The prints of consecutive ranges of `width` rows, from row `first` on.
pub(super) fn ranges(rows: &[&[u8]], first: u32, width: u32) -> Vec<Print> {
    let ranges = rows.get(first as usize..).unwrap_or_default().chunks(width.max(1) as usize);
    ranges.take(RANGES_PER_ASK as usize).map(|range| Print::of(&range.concat())).collect()
}
