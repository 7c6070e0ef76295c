//! The room's side of its referee: waiting for it, heeding its prints, and doing without it.

use std::{collections::VecDeque, time::Duration};

use phalanx_core::Print;

use super::{Action, Cause, Feed, Link, Links, Play, Stage};
use crate::{
    Denial, DenialKind, MatchResult,
    file::Record,
    limits::{REFEREE_LAG, REFEREE_WAIT},
    referee::Failure,
    wire::Down,
};

pub(super) enum Chair {
    /// The relay has no referees.
    None,
    Taken(Sitting),
    /// The referee stopped for this reason. The next epoch gets another.
    Left(String),
}

pub(super) struct Sitting {
    /// Whether the relay has been asked for it, and the time by which it must have its world.
    called: bool,
    deadline: Duration,
    pub link: Option<Link>,
    /// The number of entries when the room began to wait for it, and the number that it has played.
    backlog: u64,
    played: Option<u64>,
    /// The number of entries right after the last turn.
    pub last_turn: u64,
    /// Its prints of the turns that have no verdict yet.
    pub prints: VecDeque<(u64, Print)>,
}

impl Sitting {
    /// Whether it has played all that came before it was called.
    pub fn is_current(&self) -> bool {
        self.played >= Some(self.backlog)
    }
}

impl Chair {
    pub fn new(now: Duration, refereed: bool, backlog: u64) -> Self {
        let sitting = Sitting {
            called: false,
            deadline: now + REFEREE_WAIT,
            link: None,
            backlog,
            played: None,
            last_turn: 0,
            prints: VecDeque::new(),
        };
        if refereed { Self::Taken(sitting) } else { Self::None }
    }

    pub fn sitting(&self) -> Option<&Sitting> {
        if let Self::Taken(sitting) = self { Some(sitting) } else { None }
    }

    pub fn sitting_mut(&mut self) -> Option<&mut Sitting> {
        if let Self::Taken(sitting) = self { Some(sitting) } else { None }
    }
}

impl Play {
    pub fn is_refereed(&self) -> bool {
        self.chair.sitting().is_some()
    }

    /// Whether the relay is yet to be asked for the referee. From now on it has been.
    pub fn take_call(&mut self) -> bool {
        self.chair.sitting_mut().is_some_and(|sitting| !std::mem::replace(&mut sitting.called, true))
    }

    pub fn has_called(&self) -> bool {
        self.chair.sitting().is_some_and(|sitting| sitting.called)
    }

    pub(super) fn referee_feed(&self) -> Option<(Link, &Feed)> {
        let link = self.chair.sitting()?.link?;
        Some((link, self.feeds.get(&link)?))
    }

    /// Whether the stream waits for the referee, which has no world yet or is too far behind.
    pub(super) fn awaits_referee(&self) -> bool {
        let lags = |sitting: &Sitting| sitting.played < Some(self.ledger().entries.saturating_sub(REFEREE_LAG));
        self.chair.sitting().is_some_and(|sitting| !sitting.is_current() || lags(sitting))
    }

    /// Whether the referee has yet to play the last turns, in which the match may have been decided.
    pub fn may_bring_result(&self) -> bool {
        let owes = |sitting: &Sitting| sitting.is_current() && sitting.played < Some(sitting.last_turn);
        !self.chronicle.has_result && self.chair.sitting().is_some_and(owes)
    }

    pub fn referee_played(&mut self, entries: u64) {
        self.chair.sitting_mut().into_iter().for_each(|sitting| sitting.played = Some(entries));
    }

    pub(super) fn referee_printed(&mut self, turn: u64, print: Print) {
        let jury = &mut self.chronicle.jury;
        if jury.print(turn).is_some_and(|agreed| agreed != print) {
            // The match was played on without a referee, and its clients left the stream.
            jury.retract(turn);
            self.want_rebase(turn, None);
        }
        if self.chronicle.jury.agreed() < Some(turn) {
            self.chair.sitting_mut().into_iter().for_each(|sitting| sitting.prints.push_back((turn, print)));
        }
    }

    pub fn record_result(&mut self, mut result: MatchResult, links: &mut Links) {
        if !std::mem::replace(&mut self.chronicle.has_result, true) {
            result.winners.retain(|seat| seat.index() < self.players.len());
            result.winners.sort();
            result.winners.dedup();
            self.chronicle.journal(&Record::Result(result.clone()), links);
            links.actions.extend([Action::Sync, Action::Ended(Box::new(result))]);
        }
    }

    pub(super) fn tend_referee(&mut self, now: Duration, links: &mut Links) {
        if self.chair.sitting().is_some_and(|sitting| sitting.link.is_none() && now >= sitting.deadline) {
            self.lose_referee(
                now,
                Failure::new(&format_args!("it did not come within {REFEREE_WAIT:?}"), false),
                links,
            );
        }
    }

    /// Thin clients cannot go on without the referee. The others settle their prints among themselves.
    pub fn lose_referee(&mut self, now: Duration, failure: Failure, links: &mut Links) {
        if !self.is_refereed() {
            return;
        }
        links.dismiss_referee(self.has_called());
        self.feeds.retain(|link, _| !link.is_referee());
        let secret = failure.quotes_game && self.settings().thin_only;
        let why = if secret { "the game failed, and the relay's log says how" } else { &failure.reason };
        let reason = format!("the referee has stopped: {why}");
        let (thin, others): (Vec<_>, Vec<_>) =
            self.feeds.keys().copied().partition(|link| matches!(self.feeds[link].stage, Stage::Thin(_)));
        links.broadcast(others, &Down::Notice(reason.clone()));
        for link in thin {
            links.close(link, Cause::Denied(Denial::new(DenialKind::NoReferee, &*reason)));
            // Their seats are kept, since the next epoch's referee may fare better.
            self.unlink(now, link, true, links);
        }
        links.actions.push_back(Action::RefereeFailed(failure.reason));
        self.chair = Chair::Left(reason);
    }
}
