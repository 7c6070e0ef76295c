//! Sees that each of the game's events is told once, however often its turn is played.
//!
//! An event is known by its bytes. So one that a rollback moves to another turn is still the same, and sounds once.

use std::collections::{BTreeMap, VecDeque};

use crate::{Cue, CueState};

/// Events by their bytes, each with its id and turn, oldest first.
type Pool = BTreeMap<Vec<u8>, VecDeque<(u64, u64)>>;

#[derive(Default)]
pub(in crate::client) struct Cues {
    /// Those of the predicted turns.
    predicted: Pool,
    /// Those of turns that were taken back, which may yet happen again.
    doubted: Pool,
    last_id: u64,
    /// The last sealed turn that was told of. A snapshot may take the world back before it.
    pub told: u64,
    news: Vec<Cue>,
}

fn take(pool: &mut Pool, event: &[u8]) -> Option<u64> {
    let same = pool.get_mut(event)?;
    let (id, _) = same.pop_front()?;
    if same.is_empty() {
        pool.remove(event);
    }
    Some(id)
}

impl Cues {
    fn tell(&mut self, known: Option<u64>, turn: u64, event: &[u8], state: CueState) -> u64 {
        self.last_id += u64::from(known.is_none());
        let id = known.unwrap_or(self.last_id);
        self.news.push(Cue { id, turn, event: event.into(), state, first: known.is_none() });
        id
    }

    pub fn predict(&mut self, turn: u64, events: &[Vec<u8>]) {
        for event in events {
            let id =
                take(&mut self.doubted, event).unwrap_or_else(|| self.tell(None, turn, event, CueState::Predicted));
            self.predicted.entry(event.clone()).or_default().push_back((id, turn));
        }
    }

    pub fn confirm(&mut self, turn: u64, events: &[Vec<u8>]) {
        if turn > self.told {
            self.told = turn;
            for event in events {
                let known = take(&mut self.doubted, event).or_else(|| take(&mut self.predicted, event));
                self.tell(known, turn, event, CueState::Confirmed);
            }
        }
    }

    /// The predicted turns were taken back.
    pub fn doubt(&mut self) {
        for (event, mut same) in std::mem::take(&mut self.predicted) {
            self.doubted.entry(event).or_default().append(&mut same);
        }
    }

    /// Whether any event that was taken back should have happened again by this turn.
    pub fn has_overdue(&self, turn: u64) -> bool {
        self.doubted.values().flatten().any(|doubted| doubted.1 <= turn)
    }

    /// Calls those off. Later ones stay open, as after a pause they most likely happen after all.
    pub fn cancel_overdue(&mut self, shown: u64) {
        for (event, mut same) in std::mem::take(&mut self.doubted) {
            for &(id, turn) in same.iter().filter(|doubted| doubted.1 <= shown) {
                self.tell(Some(id), turn, &event, CueState::Cancelled);
            }
            same.retain(|doubted| doubted.1 > shown);
            self.doubted.extend((!same.is_empty()).then_some((event, same)));
        }
    }

    pub fn take_news(&mut self) -> Option<Vec<Cue>> {
        Some(std::mem::take(&mut self.news)).filter(|news| !news.is_empty())
    }
}
