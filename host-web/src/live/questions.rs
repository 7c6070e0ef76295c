//! A thin client's queries, which the referee answers.

use std::collections::VecDeque;

use phalanx_netcode::SendError;

use super::BrowserClient;
use crate::{
    Outcome,
    page::{Page, Question},
};

/// Questions that may wait for the few that the room takes at once. A page that asks faster than the referee answers
/// gets errors, and not ever older answers.
const MAX_WAITING: usize = 4096;

#[derive(Default)]
pub(super) struct Questions {
    waiting: VecDeque<Question>,
    /// Those that were sent, by the client's number for them.
    open: Vec<(u32, Question)>,
}

impl Questions {
    pub fn add(&mut self, question: Question) -> Outcome {
        if self.waiting.len() == MAX_WAITING {
            return Err(format!("{MAX_WAITING} queries are waiting for the referee already").into());
        }
        self.waiting.push_back(question);
        Ok(())
    }

    /// Sends as many as the room takes.
    pub fn send(&mut self, page: &mut Page, client: &mut BrowserClient) {
        while let Some(question) = self.waiting.pop_front() {
            match client.ask(&page.game.queries[question.query].name, question.bytes.clone()) {
                Ok(number) => self.open.push((number, question)),
                Err(SendError::Backlog) => return self.waiting.push_front(question),
                Err(error) => page.reply(question.call, Err(error.into())),
            }
        }
    }

    pub fn answer(&mut self, page: &mut Page, number: u32, answer: &Result<Vec<u8>, String>) {
        if let Some(index) = self.open.iter().position(|open| open.0 == number) {
            let (_, question) = self.open.swap_remove(index);
            let answer = answer.as_ref().map_err(|reason| reason.as_str().into());
            page.reply(question.call, answer.and_then(|bytes| page.answer(&question, bytes)));
        }
    }
}
