//! Prints are compared, and where they differ the room rules who is right.

mod cases;

use std::{cmp::Reverse, collections::BTreeMap, time::Duration};

use phalanx_core::{Print, Seat};

use self::cases::Case;
use super::{Action, Feed, Link, Links, Play, Stage};
use crate::{
    Desync, DesyncRule, Digest, Ruling,
    file::Record,
    limits::{MAX_REPORTS, MAX_UNCHECKED_PRINTS, PRINT_WINDOW},
    wire::{Down, Stretch, Summons, Testimony},
};

#[derive(Default)]
pub(super) struct Court {
    /// While there is one, no later turn is judged.
    tie: Option<Tie>,
    cases: BTreeMap<u32, Case>,
    /// The number of the last tie or case.
    number: u32,
    /// The desyncs and reports that were journalled.
    journalled: u32,
    /// The recent repairs: whose token, and when.
    repairs: Vec<(Digest, Duration)>,
}

/// A turn with no majority, whose seats play it again.
struct Tie {
    number: u32,
    turn: u64,
    prints: Vec<(Seat, Print)>,
    /// Who has yet to answer.
    asked: BTreeMap<Link, Seat>,
    repeats: Repeats,
    deadline: Duration,
}

/// For each seat that could play a turn again, whether it got its print.
type Repeats = BTreeMap<Seat, bool>;

impl Court {
    fn next_number(&mut self) -> u32 {
        self.number = self.number.wrapping_add(1);
        self.number
    }

    /// Takes one from the ration of records about desyncs, if any is left.
    fn may_journal(&mut self) -> bool {
        self.journalled = self.journalled.saturating_add(1);
        self.journalled <= 2 * MAX_REPORTS
    }
}

impl Feed {
    /// Whether its client has a world that is held to be right, and has printed this turn.
    fn has_reported(&self, turn: u64) -> bool {
        !self.odd && self.reported >= Some(turn) && matches!(self.stage, Stage::CatchingUp | Stage::Live)
    }
}

impl Play {
    /// Takes a client's print.
    pub(super) fn report(&mut self, now: Duration, link: Link, turn: u64, print: Print, links: &mut Links) {
        let Some(feed) = self.feeds.get_mut(&link).filter(|feed| !feed.odd) else { return };
        feed.reported = Some(turn);
        if link.is_referee() {
            return self.referee_printed(turn, print);
        }
        let Some(seat) = feed.seat else {
            // A desync lasts, so checking some of an observer's prints finds it.
            if feed.unchecked.len() < MAX_UNCHECKED_PRINTS {
                feed.unchecked.push_back((turn, print));
            }
            return;
        };
        let verdict = self.chronicle.jury.report(seat, turn, print);
        feed.contradicted = verdict != Ok(true);
        let again = feed.needs == Some(turn);
        match verdict {
            Ok(_) => self.take_in_if_near(link, links),
            Err(_) if self.halted.is_some() => {}
            Err(_) if again && !self.is_refereed() && self.may_overrule(seat, turn, links) => {
                self.chronicle.jury.retract(turn);
                self.report(now, link, turn, print, links);
            }
            Err(agreed) => self.rule(now, turn, vec![(seat, print)], (agreed, Ruling::Agreed), &Repeats::new(), links),
        }
    }

    /// Whether a seat that has come from the stream to a wrong print for the second time is right after all: nobody
    /// here has the world that was agreed on. A linked game does not overrule a seat that may be back in a moment.
    fn may_overrule(&self, seat: Seat, turn: u64, links: &Links) -> bool {
        let away =
            |other: Seat| self.players[other.index()].expires.is_some() && self.players[other.index()].link.is_none();
        let mut others = self.chronicle.header.setup.seats().filter(|&other| other != seat);
        others.all(|other| self.witness(other, turn).is_none() && (!away(other) || self.runs_module(seat, links)))
    }

    pub(super) fn judge(&mut self, now: Duration, links: &mut Links) {
        self.settle_tie(now, links);
        self.heed_referee(now, links);
        while self.halted.is_none()
            && !self.is_refereed()
            && self.court.tie.is_none()
            && let Some((turn, mut prints)) = self.complete().and_then(|complete| self.chronicle.jury.take(complete))
        {
            let first = prints[0].1;
            if prints.len() == 1 && self.voters().any(|feed| feed.since > turn && feed.seat != Some(prints[0].0)) {
                // One seat's word is not journalled where a later turn will have a second.
                continue;
            } else if prints.iter().all(|report| report.1 == first) {
                self.agree(turn, first, links);
                continue;
            }
            prints.sort();
            match prints.iter().map(|report| report.1).find(|&print| 2 * backers(&prints, print) > prints.len()) {
                Some(print) => self.rule(now, turn, prints, (print, Ruling::Majority), &Repeats::new(), links),
                None => {
                    self.open_tie(now, turn, prints, links);
                    self.settle_tie(now, links);
                }
            }
        }
        self.check_observers(now, links);
        self.tend_cases(now, links);
    }

    /// The referee is right. Its prints wait for the seats' all the same, so that both sides still hold a turn that differs.
    fn heed_referee(&mut self, now: Duration, links: &mut Links) {
        while self.halted.is_none()
            && self.chair.sitting().is_some_and(|sitting| !sitting.prints.is_empty())
            && let Some(complete) = self.complete()
            && let Some((turn, print)) =
                self.chair.sitting_mut().and_then(|it| it.prints.pop_front_if(|it| it.0 <= complete))
        {
            let earlier = std::iter::from_fn(|| self.chronicle.jury.take(turn));
            let mut prints = earlier.last().filter(|reports| reports.0 == turn).map_or(Vec::new(), |reports| reports.1);
            if prints.iter().all(|report| report.1 == print) {
                self.agree(turn, print, links);
            } else {
                prints.sort();
                self.rule(now, turn, prints, (print, Ruling::Referee), &Repeats::new(), links);
            }
        }
    }

    fn voters(&self) -> impl Iterator<Item = &Feed> {
        let feeds =
            self.players.iter().filter(|player| player.voter).filter_map(|player| self.feeds.get(&player.link?));
        feeds.filter(|feed| !matches!(feed.stage, Stage::Thin(_)))
    }

    /// The last turn whose prints are all in, or are no longer waited for.
    fn complete(&self) -> Option<u64> {
        let complete = self.voters().map(|feed| feed.reported).min().unwrap_or(Some(u64::MAX));
        let played = self.ledger().turn + 1 - self.chronicle.header.setup.first_turn.min(self.ledger().turn + 1);
        complete.max((played > PRINT_WINDOW).then(|| self.ledger().turn - PRINT_WINDOW))
    }

    fn agree(&mut self, turn: u64, print: Print, links: &mut Links) {
        self.chronicle.jury.agree(turn, print);
        self.chronicle.journal(&Record::Print(turn, print), links);
    }

    fn check_observers(&mut self, now: Duration, links: &mut Links) {
        let (jury, mut odd) = (&self.chronicle.jury, Vec::new());
        for (&link, feed) in &mut self.feeds {
            while let Some((turn, print)) = feed.unchecked.pop_front_if(|(turn, _)| jury.agreed() >= Some(*turn)) {
                if let Some(agreed) = jury.print(turn).filter(|&agreed| agreed != print && feed.has_reported(turn)) {
                    feed.unchecked.clear();
                    odd.push((link, turn, print, agreed));
                }
            }
        }
        for (link, turn, print, agreed) in odd {
            let (prints, odd) = (Vec::new(), Vec::new());
            let desync = Desync { turn, prints, odd, agreed, ruling: Ruling::Agreed, halted: false };
            links.send(link, &Down::Desync(desync.clone()));
            self.charge(now, Some(link), (None, print), &desync, &Repeats::new(), links);
        }
    }

    /// The turns in which a client came to have this print.
    fn stretch(&self, link: Link, turn: u64, print: Print) -> Stretch {
        let since = self.feeds.get(&link).map(|feed| feed.since).filter(|&since| since < turn);
        let before = since.map(|since| (turn - 1 - (turn - 1) % u64::from(self.settings().print_every)).max(since));
        Stretch { agreed: before.and_then(|turn| Some((turn, self.chronicle.jury.print(turn)?))), turn, print }
    }

    /// The link of a seat's client, if that has printed a turn and is not yet known to be odd.
    fn witness(&self, seat: Seat, turn: u64) -> Option<Link> {
        self.players[seat.index()].link.filter(|link| self.feeds.get(link).is_some_and(|feed| feed.has_reported(turn)))
    }

    fn runs_module(&self, seat: Seat, links: &Links) -> bool {
        self.players[seat.index()].link.and_then(|link| links.member(link)).is_some_and(|it| it.join.platform.module)
    }

    fn open_tie(&mut self, now: Duration, turn: u64, prints: Vec<(Seat, Print)>, links: &mut Links) {
        let (number, mut asked) = (self.court.next_number(), BTreeMap::new());
        for &(seat, print) in &prints {
            if let Some(link) = self.witness(seat, turn) {
                links.send(link, &Down::Case(number, Summons::Replay(self.stretch(link, turn, print))));
                asked.insert(link, seat);
            }
        }
        let deadline = now + self.settings().timeout();
        self.court.tie = Some(Tie { number, turn, prints, asked, repeats: Repeats::new(), deadline });
    }

    pub(super) fn testify(&mut self, now: Duration, link: Link, number: u32, said: Testimony, links: &mut Links) {
        match (said, &mut self.court.tie) {
            (Testimony::Repeats(repeats), Some(tie)) if tie.number == number => {
                let seat = tie.asked.remove(&link);
                tie.repeats.extend(seat.zip(repeats));
            }
            (said, _) => self.hear(now, link, number, said, links),
        }
    }

    fn settle_tie(&mut self, now: Duration, links: &mut Links) {
        let over = |tie: &mut Tie| now >= tie.deadline || tie.asked.keys().all(|link| !self.feeds.contains_key(link));
        let Some(Tie { turn, mut prints, repeats, .. }) = self.court.tie.take_if(over) else { return };
        let late = self.chronicle.jury.take_late(turn);
        prints.retain(|report| late.iter().all(|late| late.0 != report.0));
        prints.extend(late);
        prints.sort();
        // Each seat's claim, by the rules in the order in which they apply.
        let claim = |&(seat, print): &(Seat, Print)| {
            let replay = repeats.get(&seat).map_or(1, |&repeats| 2 * u8::from(repeats));
            let here = self.witness(seat, turn).is_some();
            let host = (backers(&prints, print), self.ledger().host == Some(seat), Reverse(seat));
            (replay, self.runs_module(seat, links), here, host, print)
        };
        let Some(best) = prints.iter().map(claim).max() else { return };
        let ruling = match prints.iter().map(claim).filter(|claim| claim.4 != best.4).max() {
            None => return self.agree(turn, best.4, links),
            Some(next) if next.0 != best.0 => Ruling::Replay,
            Some(next) if next.1 != best.1 => Ruling::Module,
            Some(_) => Ruling::Host,
        };
        self.rule(now, turn, prints, (best.4, ruling), &repeats, links);
        // Only a replay that tells the sides apart shows that the stream leads to the winner's world.
        if self.halted.is_none() && (best.0 != 2 || ruling == Ruling::Host) {
            self.want_rebase(turn, None);
        }
    }

    /// Makes a print the right one, and charges the seats that have another.
    fn rule(
        &mut self,
        now: Duration,
        turn: u64,
        prints: Vec<(Seat, Print)>,
        (agreed, ruling): (Print, Ruling),
        repeats: &Repeats,
        links: &mut Links,
    ) {
        let wrong = Vec::from_iter(prints.iter().copied().filter(|report| report.1 != agreed));
        let halted = self.settings().on_desync == DesyncRule::Halt;
        let desync =
            Desync { turn, prints, odd: wrong.iter().map(|report| report.0).collect(), agreed, ruling, halted };
        if halted || self.court.may_journal() {
            self.chronicle.journal(&Record::Desync(desync.clone()), links);
        }
        let ready = self.feeds.iter().filter(|(_, feed)| feed.reported.is_some());
        links.broadcast(ready.map(|(&link, _)| link), &Down::Desync(desync.clone()));
        links.actions.push_back(Action::Desync(desync.clone()));
        if halted {
            self.halted = Some(desync.clone());
        } else if ruling != Ruling::Agreed {
            self.agree(turn, agreed, links);
        }
        // All lose their vote first, so that none is made another's donor.
        let wrong = Vec::from_iter(wrong.into_iter().map(|(seat, print)| (self.witness(seat, turn), seat, print)));
        for &(link, seat, _) in &wrong {
            self.chronicle.jury.strike(seat);
            if link.is_some() {
                let player = &mut self.players[seat.index()];
                (player.awaited, player.voter) = (false, false);
            }
        }
        // A winner that was catching up has been held back by the odd prints, and may be the only donor.
        for &(seat, _) in desync.prints.iter().filter(|report| report.1 == agreed && !halted) {
            if let Some(link) = self.witness(seat, turn) {
                self.feeds.entry(link).and_modify(|feed| feed.contradicted = false);
                self.take_in_if_near(link, links);
            }
        }
        wrong
            .into_iter()
            .for_each(|(link, seat, print)| self.charge(now, link, (Some(seat), print), &desync, repeats, links));
        self.publish_status(now, links);
    }
}

fn backers(prints: &[(Seat, Print)], print: Print) -> usize {
    prints.iter().filter(|report| report.1 == print).count()
}
