//! One odd client's case: from its charge, through its talk with a donor, to the report.

use std::{sync::Arc, time::Duration};

use phalanx_core::{Print, Seat};

use super::{Action, Link, Links, Play, Repeats, Stage};
use crate::{
    Denial, DenialKind, Desync, Findings, Remedy, Report, Ruling, Side,
    bulk::Packed,
    file::Record,
    limits::{MAX_ASKS, MAX_DONATIONS, MAX_REPAIRS, REPAIR_MEMORY},
    room::{links::Cause, play::Player},
    wire::{Answer, Ask, Charge, Down, Sequel, Summons, Testimony},
};

pub(super) struct Case {
    odd: Link,
    /// The client that holds its checkpoints for this case.
    donor: Option<Link>,
    /// As it stands. Its remedy is the one that is meant.
    report: Report,
    asks: u32,
    owed: Owed,
    pieces: Option<Arc<Packed>>,
    /// When it last made progress.
    heard: Duration,
}

/// What the donor has yet to send.
#[derive(PartialEq)]
enum Owed {
    Nothing,
    Answer,
    Pieces,
}

impl Play {
    /// Opens the case of a client with a wrong print. If it has no link, there is only the report to write.
    pub(super) fn charge(
        &mut self,
        now: Duration,
        link: Option<Link>,
        (seat, print): (Option<Seat>, Print),
        desync: &Desync,
        repeats: &Repeats,
        links: &mut Links,
    ) {
        let side = |link: Option<Link>, seat: Option<Seat>, print| {
            let join = link.and_then(|link| links.member(link)).map(|member| &member.join);
            let seated = || seat.map(|seat| self.ledger().seats[seat.index()].name.clone()).unwrap_or_default();
            let (name, platform) =
                join.map_or_else(|| (seated(), Default::default()), |join| (join.name.clone(), join.platform.clone()));
            Side { seat, name, platform, print, repeats: seat.and_then(|seat| repeats.get(&seat).copied()) }
        };
        let donor = self.choose_donor(desync.turn).filter(|_| link.is_some());
        let stretch = link.map(|link| self.stretch(link, desync.turn, print));
        let start = self.chronicle.header.setup.first_turn - 1;
        let first = stretch.and_then(|stretch| stretch.agreed).map_or(start, |agreed| agreed.0 + 1);
        let mut report = Report {
            id: self.chronicle.header.id,
            desync: desync.clone(),
            odd: side(link, seat, print),
            donor: donor.map(|(seat, link)| side(Some(link), seat, desync.agreed)),
            findings: Findings { turns: (first, desync.turn), ..Findings::default() },
            remedy: if desync.halted { Remedy::Halted } else { Remedy::Gone },
        };
        let Some((odd, stretch)) = link.zip(stretch) else { return self.file(report, [], links) };

        self.court.repairs.retain(|repair| now < repair.1 + REPAIR_MEMORY);
        let token = links.member(odd).map(|member| member.token);
        let repairs = self.court.repairs.iter().filter(|repair| Some(repair.0) == token).count();
        if !desync.halted {
            report.remedy = if repairs < MAX_REPAIRS { Remedy::Patched } else { Remedy::Removed };
        }
        self.feeds.entry(odd).and_modify(|feed| feed.odd = true);
        self.depot.excuse(odd);
        let (number, donor) = (self.court.next_number(), donor.map(|(_, link)| link));
        let (repair, repeats) = (report.remedy == Remedy::Patched, report.odd.repeats);
        links.broadcast(donor, &Down::Case(number, Summons::Hold(first)));
        links.send(odd, &Down::Case(number, Summons::Odd(Charge { stretch, donor: donor.is_some(), repair, repeats })));
        self.court
            .cases
            .insert(number, Case { odd, donor, report, asks: 0, owed: Owed::Nothing, pieces: None, heard: now });
    }

    /// The referee, or else a seat that keeps up and has the right world, unless all have enough to do.
    fn choose_donor(&self, turn: u64) -> Option<(Option<Seat>, Link)> {
        let load = |link| self.court.cases.values().filter(|case| case.donor == Some(link)).count();
        if self.is_refereed() {
            let able = self.referee_feed().filter(|(link, feed)| feed.has_reported(0) && load(*link) < MAX_DONATIONS);
            return able.map(|(link, _)| (None, link));
        }
        let voters = (0..).map(Seat).zip(&self.players).filter(|(_, player)| player.voter);
        let able = voters.filter_map(|(seat, player)| Some((seat, player.link?, player.awaited)));
        let best = able
            .filter(|&(_, link, _)| load(link) < MAX_DONATIONS)
            .min_by_key(|&(seat, link, awaited)| (self.witness(seat, turn).is_none(), !awaited, load(link)));
        best.map(|(seat, link, _)| (Some(seat), link))
    }

    /// What comes too late, or from the wrong client, is dropped: a case can end while a message is under way.
    pub(super) fn hear(&mut self, now: Duration, link: Link, number: u32, said: Testimony, links: &mut Links) {
        let Some(case) = self.court.cases.get_mut(&number) else { return };
        match (said, case.donor) {
            (Testimony::Ask(ask), Some(donor))
                if link == case.odd && case.owed == Owed::Nothing && case.asks < MAX_ASKS =>
            {
                case.owed = if matches!(ask, Ask::Pieces(..)) { Owed::Pieces } else { Owed::Answer };
                (case.asks, case.heard) = (case.asks + 1, now);
                links.send(donor, &Down::Case(number, Summons::Ask(ask)));
            }
            (Testimony::Ask(_), _) if link == case.odd => case.dismiss_donor(now, number, links),
            (Testimony::Answer(answer), Some(donor)) if link == donor && case.owed != Owed::Nothing => {
                (case.owed, case.heard) = (Owed::Nothing, now);
                links.send(case.odd, &Down::Case(number, Summons::Answer(answer)));
            }
            (Testimony::Close(findings, repeats, sequel), _) if link == case.odd => {
                (case.report.findings, case.report.odd.repeats) = (*findings, repeats);
                self.close_case(now, number, Some(sequel), links);
            }
            _ => {}
        }
    }

    /// Whether a client owes the pieces of this case.
    pub fn awaits_pieces(&self, link: Link, number: u32) -> bool {
        self.court.cases.get(&number).is_some_and(|case| case.donor == Some(link) && case.owed == Owed::Pieces)
    }

    pub fn deliver_pieces(&mut self, now: Duration, link: Link, number: u32, packed: Packed, links: &mut Links) {
        let awaited = self.awaits_pieces(link, number);
        if let Some(case) = self.court.cases.get_mut(&number).filter(|_| awaited) {
            links.send(case.odd, &Down::Case(number, Summons::Pieces(packed.len)));
            (case.owed, case.heard, case.pieces) = (Owed::Nothing, now, Some(Arc::new(packed)));
        }
    }

    /// The pieces that an odd client was told to fetch.
    pub fn pieces_for(&self, link: Link) -> Option<Arc<Packed>> {
        self.court.cases.values().find(|case| case.odd == link)?.pieces.clone()
    }

    /// Ends the cases whose odd client has gone, and sees that none waits for ever.
    pub(super) fn tend_cases(&mut self, now: Duration, links: &mut Links) {
        let timeout = self.settings().timeout();
        for number in Vec::from_iter(self.court.cases.keys().copied()) {
            let here = |link: Link| self.feeds.get(&link).is_some_and(|feed| !matches!(feed.stage, Stage::Leaving(_)));
            let sound = |link: Link| self.feeds.get(&link).is_some_and(|feed| feed.has_reported(0));
            let Some(case) = self.court.cases.get_mut(&number) else { continue };
            // A bulk link has a timeout of its own.
            let carrier =
                if case.pieces.is_some() { Some(case.odd) } else { case.donor.filter(|_| case.owed == Owed::Pieces) };
            if carrier.is_some_and(|link| links.bulk_of(link).is_some()) {
                case.heard = now;
            }
            let (odd, overdue) = (case.odd, now >= case.heard + timeout);
            if !here(odd) {
                self.close_case(now, number, None, links);
            } else if case.donor.is_some_and(|donor| overdue || !sound(donor)) {
                case.dismiss_donor(now, number, links);
            } else if overdue {
                self.close_case(now, number, None, links);
                links.close(odd, Cause::Retry("the repair made no progress".into()));
                self.unlink(now, odd, true, links);
            }
        }
    }

    fn close_case(&mut self, now: Duration, number: u32, sequel: Option<Sequel>, links: &mut Links) {
        let Some(Case { odd, donor, mut report, .. }) = self.court.cases.remove(&number) else { return };
        let sealed = self.ledger().turn;
        report.remedy = match (report.remedy, sequel) {
            (Remedy::Patched, Some(Sequel::Patched(turn, _))) if turn <= sealed => Remedy::Patched,
            (Remedy::Patched, Some(Sequel::Rejoin)) => Remedy::Snapshot,
            (Remedy::Patched, Some(_)) => Remedy::Removed,
            (Remedy::Patched, None) => Remedy::Gone,
            (meant, _) => meant,
        };
        let (turn, remedy) = (report.desync.turn, report.remedy);
        if self.halted.is_none()
            && !self.is_refereed()
            && self.is_doubtful(&report, links)
            && (report.odd.seat.is_some() || self.court.may_journal())
        {
            self.want_rebase(turn, donor);
            self.tend_snapshots(now, links);
        }
        links.broadcast(donor, &Down::Case(number, Summons::Release));
        self.file(report, donor.into_iter().chain([odd]), links);
        // It is not the client's fault if the room had no later snapshot, and so sent it the same way again.
        let counts = sequel.is_some() && self.feeds.get(&odd).is_some_and(|feed| feed.needs != Some(turn));
        self.court.repairs.extend(links.member(odd).filter(|_| counts).map(|member| (member.token, now)));
        let Some(feed) = self.feeds.get_mut(&odd) else { return };
        match (remedy, sequel) {
            (Remedy::Patched, Some(Sequel::Patched(turn, print))) => {
                (feed.odd, feed.since) = (false, turn);
                self.report(now, odd, turn, print, links);
            }
            (Remedy::Snapshot, _) => {
                (feed.odd, feed.stage, feed.reported, feed.needs) = (false, Stage::Waiting(now), None, Some(turn));
                // It sends again whatever the stream lacks.
                if let Some(seat) = feed.seat {
                    let (sequence, expires) =
                        (self.ledger().seats[seat.index()].accepted, self.players[seat.index()].expires);
                    self.players[seat.index()] = Player { link: Some(odd), sequence, expires, ..Player::default() };
                }
            }
            (Remedy::Removed, Some(_)) => {
                let why = format!(
                    "this client keeps diverging, and was removed: it was repaired {MAX_REPAIRS} times within {REPAIR_MEMORY:?}"
                );
                links.close(odd, Cause::Denied(Denial::new(DenialKind::Diverging, why)));
                self.unlink(now, odd, false, links);
            }
            _ => {}
        }
    }

    /// Whether the stream may not lead to the world that won, outside a tie.
    fn is_doubtful(&self, Report { desync, odd, .. }: &Report, links: &Links) -> bool {
        let voters = || self.chronicle.header.setup.seats().filter(|seat| self.players[seat.index()].voter);
        let suspect = match (desync.ruling, odd.repeats) {
            (Ruling::Agreed | Ruling::Majority, Some(true)) => voters().next().is_some(),
            (Ruling::Agreed, None) => voters().count() == 1,
            _ => false,
        };
        // Replays run the module, so a linked game says nothing against one.
        suspect && (odd.platform.module || !voters().any(|seat| self.runs_module(seat, links)))
    }

    /// Journals a report, and tells those whom it concerns. A halt concerns everybody.
    fn file(&mut self, report: Report, concerned: impl IntoIterator<Item = Link>, links: &mut Links) {
        let report = Box::new(report);
        if report.desync.halted || self.court.may_journal() {
            self.chronicle.journal(&Record::Report(report.clone()), links);
            links.actions.push_back(Action::Report(report.clone()));
        }
        let ready = self.feeds.iter().filter(|(_, feed)| feed.reported.is_some()).map(|(&link, _)| link);
        let audience = if report.desync.halted { Vec::from_iter(ready) } else { Vec::from_iter(concerned) };
        links.broadcast(audience, &Down::Report(report));
    }
}

impl Case {
    /// The odd client must do without a donor from here on, though it keeps any pieces that have come.
    fn dismiss_donor(&mut self, now: Duration, number: u32, links: &mut Links) {
        links.broadcast(self.donor.take(), &Down::Case(number, Summons::Release));
        if self.pieces.is_none() {
            links.send(self.odd, &Down::Case(number, Summons::Answer(Answer::Gone)));
        }
        (self.owed, self.heard) = (Owed::Nothing, now);
    }
}
