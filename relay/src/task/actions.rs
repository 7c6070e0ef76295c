//! Carrying out what a room asks for.

use std::{
    io,
    time::{SystemTime, UNIX_EPOCH},
};

use phalanx_core::Portable;
use phalanx_netcode::{
    Action, Denial, DenialKind, Digest, Link, MatchResult, PlayerInfo, ReportName, trace,
    wire::{self, Down},
};
use serde_json::{Value, json};

use super::{Referee, Task, Write};
use crate::{Key, addresses::Rationed, disk, limits::WITHHELD_BYTES};

/// What a withheld action weighs on top of its bytes.
const ACTION_BYTES: usize = 64;

impl Task {
    pub(super) async fn carry_out(&mut self) {
        loop {
            let action = match self.withheld.0.pop_front_if(|_| !self.scribe.owes_sync()) {
                Some(action) => {
                    self.withheld.1 -= weight(&action);
                    action
                }
                None => match self.room.poll_action() {
                    Some(action) => action,
                    None => return,
                },
            };
            match action {
                action if self.scribe.owes_sync() && !self.may_pass(&action) => self.withhold(action),
                Action::Send(link, message) => {
                    let (room, line) = (&self.name, trace::line::<Down>);
                    tracing::trace!(target: trace::TARGET, "room {room:?} link {} sent {}", link.0, line(&message));
                    if !self.links.send(link, message, self.shared.limits()) {
                        Box::pin(self.flush()).await;
                    }
                }
                Action::Journal(bytes) => self.append(bytes),
                Action::Sealed(late) => {
                    self.shared.metrics.turns.inc();
                    self.shared.metrics.seal_lateness.observe(late.as_secs_f64());
                }
                // Boxed, so that what is rare does not add to the size of every room's task.
                action => Box::pin(self.act(action)).await,
            }
        }
    }

    async fn act(&mut self, action: Action) {
        let (room, shared) = (self.name.clone(), self.shared.clone());
        match action {
            Action::Send(..) | Action::Journal(_) | Action::Sealed(_) => unreachable!("carried out at once"),
            Action::Sync => {
                let owed = self.scribe.owes_sync();
                self.scribe.push(Write::Sync);
                self.commit().await;
                if self.scribe.owes_sync() && !owed {
                    self.links.all().into_iter().for_each(|link| self.tell_of_disk(link));
                }
            }
            Action::Denied(link, kind) => {
                shared.metrics.denied(kind.name());
                match (kind, self.links.address(link)) {
                    (DenialKind::WrongPassword, Some(address)) => shared.addresses.charge(address, Rationed::Passwords),
                    (DenialKind::Limit, Some(address)) if shared.addresses.has(address, Rationed::Passwords) => {
                        shared.metrics.refused("room", address);
                    }
                    (DenialKind::Limit, Some(address)) => shared.metrics.refused("password_attempts", address),
                    _ => {}
                }
            }
            Action::Close(link, reason) => {
                reason.inspect(|reason| self.log_close(link, reason));
                self.links.close(link);
                self.stale = true;
            }
            Action::Recall(id) => {
                if let Err(error) = self.recall(id).await {
                    self.fail(&error);
                }
            }
            Action::Begin(header) => {
                if self.refuses_match() {
                    return;
                }
                self.reserve(header.id);
                self.journal = Some((header.id, 0));
                let (id, game, seats) = (header.id, &header.game.name, header.setup.seats.len());
                tracing::info!(room = &*room, %id, game = &**game, seats, "a match begins");
                shared.metrics.matches.inc();
                self.scribe.push(Write::Begin(header));
                self.stale = true;
            }
            Action::Resume(id, len) => {
                tracing::info!(room = &*room, %id, "a match resumes");
                self.journal = Some((id, len));
                self.scribe.push(Write::Resume(id, len));
            }
            Action::Secrets(id, secrets) => {
                self.reserve(id);
                self.scribe.push(Write::Secrets(id, secrets));
            }
            Action::Rebook(booking) => {
                let name = room.clone();
                if let Err(error) = shared.blocking(move |shared| shared.catalog.book(&name, *booking)).await {
                    tracing::error!(room = &*room, %error, "cannot keep the kick in the room's booking");
                }
            }
            Action::Check(digest) => {
                if let Err(error) = self.check(digest).await {
                    self.fail(&error);
                }
            }
            Action::Keep(digest, bytes) => {
                if self.started == Some(true) || !self.refuses_match() {
                    self.uncharged += bytes.len() as u64;
                    self.charge();
                    self.scribe.push(Write::Asset(digest, bytes.into()));
                }
            }
            Action::Desync(desync) => {
                shared.metrics.desyncs.inc();
                tracing::warn!(room = &*room, "{desync}");
            }
            Action::Report(report) => {
                let name = ReportName::from(&*report);
                tracing::warn!(room = &*room, report = %name, "{report}");
                shared.catalog.add_report(name, SystemTime::now());
                self.scribe.push(Write::Report(name));
            }
            Action::Ended(result) => self.ended(&result),
            Action::CallReferee(game) => {
                // It may need what a client has just uploaded.
                self.commit().await;
                self.referee = Some(Referee::call(shared, room, *game, self.payer()));
            }
            Action::Referee(message) => self.referee.iter().zip([message]).for_each(|(to, message)| to.send(message)),
            Action::DismissReferee => {
                self.referee = None;
                self.withheld.0.retain(|action| matches!(action, Action::Send(..)));
                self.withheld.1 = self.withheld.0.iter().map(weight).sum();
            }
            Action::RefereeFailed(reason) => {
                shared.metrics.referee_failures.inc();
                tracing::warn!(room = &*room, reason = &*reason, "the referee has stopped");
            }
        }
    }

    /// Whether an action may overtake a sync: it gives away nothing of the match, and keeps the links alive.
    fn may_pass(&mut self, action: &Action) -> bool {
        match action {
            Action::Send(link, message) => match wire::decode(message) {
                Ok(Some(Down::Hello { .. })) => {
                    self.tell_of_disk(*link);
                    true
                }
                message => matches!(message, Ok(Some(Down::Ping(_) | Down::Denied(_) | Down::Retry(_)))),
            },
            Action::Referee(_) | Action::CallReferee(_) => false,
            _ => true,
        }
    }

    /// The entry that would say so cannot be synced either.
    fn tell_of_disk(&mut self, link: Link) {
        let notice = Down::Notice(format!("the match is paused: {}", disk::FULL));
        self.links.send(link, notice.to_bytes().into(), self.shared.limits());
    }

    fn withhold(&mut self, action: Action) {
        self.withheld.1 += weight(&action);
        self.withheld.0.push_back(action);
        if self.withheld.1 > WITHHELD_BYTES {
            self.start_over(&Down::Retry(disk::FULL.into()));
        }
    }

    pub(super) async fn commit(&mut self) {
        if let Err(error) = self.scribe.commit().await {
            self.fail(&error);
        }
        if self.held.is_some() != self.hindrance().is_some() {
            self.hold();
        }
    }

    fn fail(&mut self, error: &io::Error) {
        self.shared.metrics.store_errors.inc();
        tracing::error!(room = &*self.name, %error, "the store failed");
        // Clients hold all that they saw, so the match resumes if the store recovers while they retry.
        let passing = !matches!(error.kind(), io::ErrorKind::InvalidData | io::ErrorKind::AlreadyExists);
        let reason = format!("the relay cannot read or write the match's journal: {}", error.kind());
        self.start_over(&if passing {
            Down::Retry(reason)
        } else {
            Down::Denied(Denial::new(DenialKind::Other, reason))
        });
    }

    /// Sends everybody away from a match that is about to begin, if it could not be stored. Returns whether it did.
    pub(super) fn refuses_match(&mut self) -> bool {
        self.charge();
        let Some(hindrance) = self.hindrance() else { return false };
        if hindrance == disk::FULL {
            self.shared.metrics.refused_room("disk");
        }
        self.start_over(&Down::Denied(Denial::new(DenialKind::Limit, format!("{hindrance}, so no match can begin"))));
        true
    }

    /// Journals records, or else closes a match whose journal they would make too long.
    fn append(&mut self, bytes: Vec<u8>) {
        let (most, added) = (self.shared.limits().journal_bytes, bytes.len() as u64);
        let Some((id, len)) = &mut self.journal else { return };
        if *len + added <= most {
            (*len, self.uncharged) = (*len + added, self.uncharged + added);
            return self.scribe.push(Write::Append(bytes, 0));
        }
        self.scribe.push(Write::Closed(*id));
        self.shared.metrics.refused("journal_bytes", self.opener);
        let reason = format!("the match is closed, as its journal may have at most {most} bytes");
        self.start_over(&Down::Denied(Denial::new(DenialKind::Limit, reason)));
    }

    /// Sees that the store has an asset: from the site, or else from a client.
    async fn check(&mut self, digest: Digest) -> io::Result<()> {
        let (key, game) = (Key::Asset(digest), self.room.info().map(|info| info.game));
        let needed = |key| game.iter().flat_map(|game| game.assets()).any(|digest| Key::Asset(digest) == key);
        self.assets.retain(|pin| pin.key != key && needed(pin.key));
        self.assets.push(self.shared.catalog.pin(key));
        if !self.shared.blocking(move |shared| shared.catalog.has(key)).await? {
            match self.shared.site().assets.get(&digest) {
                Some(module) => self.scribe.push(Write::Asset(digest, module.bytes.clone())),
                None => self.room.handle_missing(digest),
            }
        }
        Ok(())
    }

    pub(super) fn ended(&mut self, MatchResult { turn, print, winners, .. }: &MatchResult) {
        let Some(info) = self.room.info() else { return };
        let named = |seat: phalanx_core::Seat| {
            let player = info.players.iter().find(|player| player.seat == seat);
            let (name, account) = player.map(|PlayerInfo { name, account, .. }| (name, account)).unzip();
            json!({ "seat": seat.0, "name": name, "account": account })
        };
        let ended = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let result = json!({ "id": info.id.to_string(), "room": *self.name, "game": info.game.name, "turn": turn,
            "print": print.to_string(), "ended": ended, "winners": Value::from_iter(winners.iter().copied().map(named)),
            "players": Value::from_iter(info.players.iter().map(|player| named(player.seat))) });
        tracing::info!(room = &*self.name, id = %info.id, turn, ?winners, "a match has ended");
        self.shared.metrics.results.inc();
        self.scribe.push(Write::Result(info.id, result.to_string().into()));
        self.stale = true;
    }
}

fn weight(action: &Action) -> usize {
    ACTION_BYTES + if let Action::Send(_, message) = action { message.len() } else { 0 }
}
