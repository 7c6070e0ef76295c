//! A client in a desync: as a side of a tie, as the odd one, or as the donor.

mod donor;
mod evidence;
mod walk;

use std::time::Duration;

use phalanx_core::{Fault, Patch, Portable, Simulation};

use self::{
    donor::Donation,
    walk::{Found, Step, Walk},
};
use super::{Client, ClientError, Event, Lane, Link, Repair};
use crate::{
    Findings, Report,
    file::Record,
    limits::MAX_DONATIONS,
    wire::{Answer, Ask, Charge, Sequel, Stretch, Summons, Testimony, Up},
};

/// The cases that a client has a part in. They end with its link.
#[derive(Default)]
pub(super) struct Cases {
    own: Option<Own>,
    tie: Option<(u32, Stretch)>,
    donations: Vec<Donation>,
}

/// The case in which it is the odd one.
struct Own {
    number: u32,
    charge: Charge,
    walk: Walk,
    stage: Stage,
}

enum Stage {
    /// Nothing has been asked yet.
    Charged,
    Asking,
    /// An answer has come, and is read once the client has played as far as the walk needs.
    Answered(Answer),
    Fetching(Found),
    /// The pieces have come, or never will.
    Fetched(Option<(Found, Vec<u8>)>),
    /// It has had its last word, and waits for a snapshot or for the end.
    Closed,
}

impl Cases {
    /// The earliest turn that a donation needs.
    pub fn pinned(&self) -> Option<u64> {
        self.donations.iter().map(|donation| donation.from).min()
    }

    /// Whether the client is the odd one.
    pub fn is_odd(&self) -> bool {
        self.own.is_some()
    }

    /// Whether it may play on from this turn. The odd one stands still, so that its checkpoints stay.
    pub fn may_play(&self, played: u64) -> bool {
        self.own
            .as_ref()
            .is_none_or(|own| matches!(&own.stage, Stage::Answered(answer) if played < Walk::needs(answer)))
    }

    /// Whether it has asked for a snapshot, so that what was sent for its old world is to be dropped.
    pub fn is_rejoining(&self) -> bool {
        self.own.as_ref().is_some_and(|own| own.charge.repair && matches!(own.stage, Stage::Closed))
    }

    /// The pieces have arrived, or with none their download broke off.
    pub fn fetched(&mut self, bytes: Option<Vec<u8>>) {
        if let Some(own) = &mut self.own {
            own.stage = match std::mem::replace(&mut own.stage, Stage::Closed) {
                Stage::Fetching(found) => Stage::Fetched(bytes.map(|bytes| (found, bytes))),
                stage => stage,
            };
        }
    }

    pub fn count_patch(&mut self, bytes: usize) {
        self.own.iter_mut().for_each(|own| own.walk.findings.patch_bytes += bytes as u64);
    }
}

impl<S: Simulation> Client<S> {
    /// Takes a summons in. What it takes work to answer waits for [`Self::tend_cases`].
    pub(super) fn summoned(&mut self, now: Duration, number: u32, summons: Summons) {
        let cases = &mut self.cases;
        let own = cases.own.as_mut().filter(|own| own.number == number);
        match (summons, own) {
            (Summons::Replay(stretch), _) => cases.tie = Some((number, stretch)),
            (Summons::Odd(charge), _) => {
                let first_turn = self.replica.as_ref().map_or(1, |replica| replica.header.setup.first_turn);
                let walk = Walk::new(charge.stretch, first_turn);
                cases.own = Some(Own { number, charge, walk, stage: Stage::Charged });
                self.outgoing.prints.clear();
                self.events.push_back(Event::Repair(Repair::Locating(charge.stretch.turn)));
            }
            (Summons::Hold(from), _) if cases.donations.len() < MAX_DONATIONS => {
                cases.donations.push(Donation { number, from, ask: None });
            }
            (Summons::Release, _) => cases.donations.retain(|donation| donation.number != number),
            (Summons::Ask(ask), _) => match cases.donations.iter_mut().find(|donation| donation.number == number) {
                Some(donation) => donation.ask = Some(ask),
                None => self.testify(number, Testimony::Answer(Answer::Gone)),
            },
            (Summons::Answer(Answer::Gone), Some(own)) if !matches!(own.stage, Stage::Closed | Stage::Fetched(_)) => {
                own.stage = Stage::Fetched(None);
            }
            (Summons::Answer(answer), Some(own @ Own { stage: Stage::Asking, .. })) => {
                own.walk.findings.walk_bytes += answer.to_bytes().len() as u64;
                own.stage = Stage::Answered(answer);
            }
            (Summons::Pieces(len), Some(Own { stage: Stage::Fetching(found), .. })) if len <= found.most_bytes => {
                self.fetch_pieces(now, len)
            }
            (Summons::Pieces(_), Some(own @ Own { stage: Stage::Fetching(_), .. })) => own.stage = Stage::Fetched(None),
            _ => {}
        }
    }

    fn testify(&mut self, number: u32, said: Testimony) {
        self.transmit(Lane::Turns, &Up::Case(number, said));
    }

    pub(super) fn tend_cases(&mut self) -> Result<(), ClientError> {
        if self.link != Link::Playing {
            return Ok(());
        }
        if let Some(((number, stretch), replica)) = self.cases.tie.take().zip(self.replica.as_ref()) {
            let repeats = evidence::repeats(&mut self.simulation, replica, stretch);
            self.testify(number, Testimony::Repeats(repeats));
        }
        self.answer_asks()?;
        let Some(mut own) = self.cases.own.take() else { return Ok(()) };
        self.cases.own = self.advance_case(&mut own)?.then_some(own);
        Ok(())
    }

    /// Returns whether the case goes on.
    fn advance_case(&mut self, own: &mut Own) -> Result<bool, ClientError> {
        if matches!(own.stage, Stage::Charged) {
            self.drop_predictions()?;
        }
        let Some(replica) = &self.replica else { return Ok(false) };
        let step = match std::mem::replace(&mut own.stage, Stage::Asking) {
            Stage::Charged if own.charge.donor => own.walk.begin(&mut self.simulation, replica),
            Stage::Answered(answer) if replica.played.turn >= Walk::needs(&answer) => {
                own.walk.read(&mut self.simulation, replica, answer, own.charge.repair)
            }
            Stage::Charged | Stage::Fetched(None) => return self.close_case(own, None),
            Stage::Fetched(Some((found, bytes))) => {
                return self.close_case(own, found.patch(&bytes).map(|patch| (found, patch)));
            }
            stage => {
                own.stage = stage;
                return Ok(true);
            }
        };
        match tolerate(step)? {
            Some(Step::Ask(ask)) => {
                own.walk.findings.walk_bytes += ask.to_bytes().len() as u64;
                self.testify(own.number, Testimony::Ask(ask));
            }
            Some(Step::Found(found)) if !found.wanted.is_empty() => {
                self.testify(own.number, Testimony::Ask(Ask::Pieces(found.turn, found.wanted.clone())));
                self.events.extend(found.whole.then_some(Event::Repair(Repair::Patching(found.wanted.len() as u32))));
                own.stage = Stage::Fetching(found);
            }
            Some(Step::Found(found)) => return self.close_case(own, found.patch(&[0]).map(|patch| (found, patch))),
            None => return self.close_case(own, None),
        }
        Ok(true)
    }

    /// Gathers the evidence while the wrong world is still there, and then repairs it if it can.
    fn close_case(&mut self, own: &mut Own, patch: Option<(Found, Patch)>) -> Result<bool, ClientError> {
        let (Some(replica), simulation) = (&mut self.replica, &mut self.simulation) else { return Ok(false) };
        let (Charge { stretch, repair, repeats, .. }, turn) = (own.charge, replica.played.turn);
        let mut findings: Findings = std::mem::take(&mut own.walk.findings);
        if let Ok(game) = simulation.describe() {
            findings.lead_up = evidence::lead_up(&game, replica, findings.turns.1);
            if let Some((found, patch)) = &patch {
                tolerate(evidence::add_fields(&game, simulation, found, patch, &mut findings.fields))?;
            }
        }
        let repeats = repeats.or_else(|| evidence::repeats(simulation, replica, stretch));
        let mut sequel = if repair { Sequel::Rejoin } else { Sequel::Stop };
        if let Some((found, patch)) = patch.filter(|(found, _)| found.whole)
            && tolerate(simulation.patch(found.turn, &patch))?.is_some()
        {
            // Whatever the patch gave, the world is brought back to the turn that the ledger says.
            let right = simulation.print(found.turn)? == found.print;
            let printed = replica.printed.0.max(found.turn);
            replica.past.forget_worlds();
            replica.replay(simulation, found.turn, Some(printed))?;
            replica.printed = (printed, simulation.print(printed)?);
            replica.replay(simulation, printed, None)?;
            if right {
                sequel = Sequel::Patched(printed, replica.printed.1);
            }
        }
        self.testify(own.number, Testimony::Close(Box::new(findings), repeats, sequel));
        own.stage = Stage::Closed;
        match sequel {
            Sequel::Patched(..) => {
                self.owes_rebase = self.recorder.is_some();
                self.announce_repair(turn);
                return Ok(false);
            }
            Sequel::Rejoin => {
                self.end_transfer();
                (self.link, self.owes_more, self.needs_world) = (Link::Joining, false, true);
                self.events.push_back(Event::Repair(Repair::Rejoining));
            }
            Sequel::Stop => {}
        }
        Ok(true)
    }

    pub(super) fn announce_repair(&mut self, turn: u64) {
        self.stats.repairs += 1;
        self.events.push_back(Event::Repair(Repair::Done(turn)));
    }

    pub(super) fn reported(&mut self, report: Box<Report>) -> Result<Event, ClientError> {
        self.record(&Record::Report(report.clone()))?;
        Ok(Event::Report(report))
    }
}

/// What is out of reach, or does not fit, ends the walk and not the match. A game that has failed ends both.
fn tolerate<T>(result: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match result {
        Err(Fault::Unsupported | Fault::NotRetained(_) | Fault::Snapshot(_) | Fault::BadCall(_)) => Ok(None),
        result => result.map(Some),
    }
}
