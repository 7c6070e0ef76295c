//! Clients come and go.

use std::time::Duration;

use phalanx_core::{Holder, Seat, SeatChange};

use super::{Cause, Chair, Chronicle, Feed, Link, Links, Play, Player, Stage, Thin};
use crate::{
    Denial, DenialKind, Entry, Epoch, MatchId, Speed,
    limits::{FAREWELL_WAIT, MIN_RECOVERY_WAIT},
    wire::{Down, Seating, Source, Welcome},
};

impl Feed {
    fn new(now: Duration, seat: Option<Seat>, diverged: bool) -> Self {
        Self {
            seat,
            stage: Stage::Waiting(now),
            cursor: 0,
            reported: None,
            since: 0,
            unchecked: Default::default(),
            odd: false,
            needs: None,
            contradicted: false,
            diverged,
        }
    }
}

impl Play {
    /// Starts a match with the clients of its lobby.
    pub fn begin(now: Duration, chronicle: Chronicle, links: &mut Links) -> Self {
        let mut play = Self::new(now, chronicle);
        play.chair = Chair::new(now, links.refereed, 0);
        let members = links.members().filter(|(_, member)| member.admitted);
        for (link, seat, thin) in members.map(|(link, it)| (link, it.seat, it.join.wish.thin)).collect::<Vec<_>>() {
            play.feeds.insert(link, Feed::new(now, seat, false));
            if let Some(seat) = seat {
                play.players[seat.index()] =
                    Player { link: Some(link), awaited: true, voter: true, ..Player::default() };
            }
            if thin { play.await_view(link) } else { play.welcome(link, Source::Setup, 0, links) }
        }
        play
    }

    /// Begins a new epoch. The seats whose clients are not admitted before the next advance go to the AI.
    pub fn resume(now: Duration, chronicle: Chronicle, id: MatchId, from_save: bool, links: &mut Links) -> Self {
        let mut play = Self::new(now, chronicle);
        play.append(Entry::Epoch(Epoch { number: play.ledger().epoch.number.saturating_add(1), id: id.0 }), links);
        // The speed may be a client's word.
        let Speed { turn_micros, cap_micros, .. } = play.ledger().speed;
        let allowed = play.settings().turn_based || links.limits.allow_turn(turn_micros).is_ok();
        if from_save || !allowed || play.settings().check_speed(turn_micros, cap_micros).is_err() {
            let (turn_micros, cap_micros) = (play.settings().turn_micros, play.settings().cap_micros);
            play.append(Entry::Speed(Speed { turn_micros, cap_micros, ..play.ledger().speed }), links);
        }
        for (player, record) in play.players.iter_mut().zip(&play.chronicle.ledger().seats) {
            player.expires = (record.holder == Holder::Player || record.away).then_some(now);
        }
        (play.resuming, play.chair) = (true, Chair::new(now, links.refereed, play.ledger().entries));
        play
    }

    pub fn admit(&mut self, now: Duration, link: Link, links: &mut Links) -> Result<(), Denial> {
        let Some(member) = links.member(link) else { return Ok(()) };
        match &mut self.chair {
            Chair::Taken(sitting) if link.is_referee() => {
                sitting.link = Some(link);
                self.feeds.insert(link, Feed::new(now, None, false));
                return Ok(());
            }
            Chair::Left(reason) if member.join.wish.thin => return Err(Denial::new(DenialKind::NoReferee, &**reason)),
            _ => {}
        }
        let pass = member.pass.clone().ok().flatten();
        let seat = self.chronicle.seat_for(member, |seat| self.players[seat.index()].link.is_some())?;
        let (join, claim) = (member.join.clone(), seat.map(|seat| member.claim(seat)));
        let twins = links.twins(link).into_iter().filter(|twin| self.feeds.contains_key(twin));
        let fenced = twins.chain(seat.and_then(|seat| self.players[seat.index()].link));
        // The old link may be this same client's. If not, it learns that the seat is gone when it tries again.
        for old in fenced.collect::<Vec<_>>() {
            links.close(old, Cause::fenced());
            self.unlink(now, old, true, links);
        }

        // Another client has held the seat since this one's history ends, so the accepted commands are not this one's.
        let mut usurped = false;
        if let Some((seat, claim)) = seat.zip(claim) {
            let record = &self.ledger().seats[seat.index()];
            usurped = record.session != claim.session && join.position.is_none_or(|own| own.entries < record.claimed);
            let (newcomer, accepted) = (record.token != Some(claim.token), record.accepted);
            if newcomer || record.session != claim.session || record.released.is_some() {
                self.append(Entry::Claim(claim), links);
            }
            self.chronicle.change_secrets(links, |secrets| {
                let password = join.wish.seat_password.as_ref();
                // Whoever comes by a seat's password is that seat's player still.
                let stranger = newcomer && !secrets.guards(seat);
                // So is one who comes by a ticket for its account.
                if stranger && pass.as_ref().and_then(|pass| secrets.seat_of(pass)) != Some(seat) {
                    self.newcomers.insert(seat);
                }
                let unowned =
                    secrets.account(seat).is_none() && pass.as_ref().is_some_and(|it| secrets.seat_of(it).is_none());
                let account = (stranger || unowned) && secrets.set_account(seat, pass.as_ref());
                ((newcomer || password.is_some()) && secrets.set_seat(seat, password)) || account
            });
            let expires = self.players[seat.index()].expires;
            self.players[seat.index()] = Player { link: Some(link), sequence: accepted, expires, ..Player::default() };
            // Those who resume a match go on together, once each has its world.
            if self.resuming {
                self.await_seat(now + self.settings().drop_time().max(MIN_RECOVERY_WAIT), seat, links);
            }
        }
        links.admit(link, seat);

        let position = join.position.filter(|position| position.id == self.chronicle.header.id);
        let held = position.map(|position| (position.entries, self.chronicle.log.holds(&position)));
        let diverged =
            matches!(held, Some((_, Some(false)))) || position.is_some_and(|own| !self.ledger().follows(&own));
        // The entry that gave it its seat was lost, and with that seat go the commands that it holds.
        let diverged = diverged || (join.claimed.is_some() && (join.wish.seat != seat || usurped));
        self.feeds.insert(link, Feed::new(now, seat, diverged));
        if join.wish.thin {
            self.await_view(link);
        } else if let Some((entries, Some(true))) = held.filter(|_| !diverged && !join.needs_world) {
            // Else the first to be ready would decide alone which world the match goes on with.
            seat.inspect(|seat| self.players[seat.index()].voter = self.resuming);
            self.welcome(link, Source::Own, entries, links);
        }
        Ok(())
    }

    fn await_view(&mut self, link: Link) {
        self.thin_waiting = true;
        self.feeds.entry(link).and_modify(|feed| feed.stage = Stage::Thin(Thin::Waiting { asked: false }));
    }

    /// Tells a client where its world comes from. It will have `cursor` entries then.
    pub(super) fn welcome(&mut self, link: Link, source: Source, cursor: u64, links: &mut Links) {
        let (Some(feed), ledger) = (self.feeds.get_mut(&link), self.chronicle.ledger()) else { return };
        let snapshot = self.chronicle.snapshot.clone().filter(|_| matches!(source, Source::Snapshot(..)));
        let (header, thin) = (&self.chronicle.header, matches!(source, Source::View(_)));
        let stage = if thin { Stage::Thin(Thin::Watching { questions: 0 }) } else { Stage::Loading(snapshot) };
        (feed.stage, feed.cursor) = (stage, cursor);
        let seat = feed.seat.map(|seat| {
            let record = &ledger.seats[seat.index()];
            Seating { seat, claimed: record.claimed, accepted: record.accepted }
        });
        let header = if thin { header.without_secrets() } else { header.clone() };
        let (diverged, budget) = (std::mem::take(&mut feed.diverged), links.limits.budget());
        let welcome = Welcome { header, seat, source, newest: ledger.turn, diverged, budget };
        links.send(link, &Down::Welcome(Box::new(welcome)));
    }

    /// A seat's client has caught up: it plays the seat, and turns wait for it.
    pub(super) fn take_in(&mut self, seat: Seat, links: &mut Links) {
        let player = &mut self.players[seat.index()];
        (player.awaited, player.voter) = (true, true);
        self.hand_over(seat, Holder::Player, links);
        self.newcomers.remove(&seat);
    }

    pub(super) fn leave(&mut self, now: Duration, link: Link, links: &mut Links) {
        let Some(feed) = self.feeds.get_mut(&link) else { return };
        // A thin client has no prints to wait for a verdict on.
        feed.reported = feed.reported.filter(|_| !matches!(feed.stage, Stage::Thin(_)));
        feed.stage = Stage::Leaving(now + FAREWELL_WAIT);
        if let Some(seat) = feed.seat.take() {
            links.admit(link, None);
            self.vacate(seat, Some(Entry::Release(seat)), links);
        }
    }

    /// A link has closed. `returning` says whether its client is expected to come back.
    pub fn unlink(&mut self, now: Duration, link: Link, returning: bool, links: &mut Links) {
        let Some(seat) = self.feeds.remove(&link).and_then(|feed| feed.seat) else { return };
        let expires = std::mem::take(&mut self.players[seat.index()]).expires;
        if returning && (expires.is_some() || self.ledger().seats[seat.index()].holder == Holder::Player) {
            // Dropping again does not earn a longer wait.
            self.await_seat(expires.unwrap_or(now + self.settings().drop_time()), seat, links);
        } else {
            self.vacate(seat, self.settings().drop_in.then_some(Entry::Release(seat)), links);
        }
    }

    /// Takes a seat from its client, with the entry that says on what terms.
    pub(super) fn vacate(&mut self, seat: Seat, terms: Option<Entry>, links: &mut Links) {
        self.players[seat.index()] = Player::default();
        let record = &self.ledger().seats[seat.index()];
        let unmanned = if self.settings().drop_in { Holder::Empty } else { Holder::Ai };
        self.hand_over(seat, if record.holder == Holder::Player { unmanned } else { record.holder }, links);
        if let Some(entry) = terms {
            self.append(entry, links);
        }
    }

    /// Ends any wait for a seat, and gives it to `holder`.
    fn hand_over(&mut self, seat: Seat, holder: Holder, links: &mut Links) {
        self.players[seat.index()].expires = None;
        if self.ledger().seats[seat.index()].holder != holder {
            let is_back = holder == Holder::Player && !self.newcomers.contains(&seat);
            let change = if is_back { SeatChange::back(seat) } else { SeatChange::new(seat, holder) };
            self.append(Entry::Seat(change), links);
        }
        if self.ledger().seats[seat.index()].away {
            self.append(Entry::Away(seat, false), links);
        }
    }

    /// Pauses the room for a seat until `until`. With no drop time, the next advance ends the wait before it began.
    fn await_seat(&mut self, until: Duration, seat: Seat, links: &mut Links) {
        self.players[seat.index()].expires = Some(until);
        let pauses = self.settings().drop_millis > 0 || self.players[seat.index()].link.is_some();
        if pauses && !self.ledger().seats[seat.index()].away {
            self.append(Entry::Away(seat, true), links);
        }
    }

    /// Ends the waits that have run out, and sees that the room has a host and no pause that nobody could lift.
    pub(super) fn tend_seats(&mut self, now: Duration, links: &mut Links) {
        self.resuming = false;
        for seat in self.chronicle.header.setup.seats() {
            match &self.players[seat.index()] {
                Player { expires, .. } if expires.is_none_or(|expires| now < expires) => {}
                // It is back, and catches up while the others play on.
                Player { link: Some(_), .. } => self.hand_over(seat, self.ledger().seats[seat.index()].holder, links),
                _ => self.vacate(seat, self.settings().drop_in.then_some(Entry::Release(seat)), links),
            }
        }
        let present = |seat: &Seat| self.players[seat.index()].link.is_some();
        if !self.ledger().host.is_some_and(|host| present(&host))
            && let Some(lowest) = self.chronicle.header.setup.seats().find(present)
        {
            self.append(Entry::Host(lowest), links);
        }
        let gone = |player: &Player| player.link.is_none() && player.expires.is_none();
        if self.ledger().pause.is_some_and(|pause| gone(&self.players[pause.by.index()])) {
            self.append(Entry::Pause(None), links);
        }
    }
}
