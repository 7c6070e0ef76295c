//! Packets come in, and turns are sealed.

use std::time::Duration;

use super::{Action, Feed, Link, Links, Play, Player, Stage};
use crate::{
    Command, Denial, DenialKind, Entry, Patience,
    limits::*,
    referee::Errand,
    wire::{Down, Packet},
};

/// Turns between a seat's timing reports. Each gives the best of the packets since the last, which filters out jitter.
const TIMING_TURNS: u64 = 8;

/// A seat that is this late for a turn is shown as holding it up. Less would not be felt.
const NOTICEABLE: Duration = Duration::from_millis(50);

/// A command that waits to be sealed.
pub(super) struct Queued {
    command: Command,
    /// The turn that it is meant for.
    turn: u64,
    /// What it weighed when it came.
    weight: usize,
    /// Whether it has a thin client's ids, and its bytes are with the referee.
    raw: bool,
}

impl Player {
    /// Takes as many of the commands that are meant for `turn` or before as one entry may hold.
    fn drain(&mut self, turn: u64, mut budget: usize, commands: &mut Vec<Command>) {
        while let Some(queued) =
            self.queue.pop_front_if(|it| it.turn <= turn && !it.raw && weight(&it.command.bytes) <= budget)
        {
            budget -= weight(&queued.command.bytes);
            self.queued -= queued.weight;
            commands.push(queued.command);
        }
    }

    /// Takes a command back from the referee, which keeps their order.
    pub fn translated(&mut self, sequence: u64, bytes: Vec<u8>) {
        let first = self.queue.front().map_or(0, |queued| queued.command.sequence);
        let index = sequence.checked_sub(first).map_or(usize::MAX, |index| index as usize);
        if let Some(queued) = self.queue.get_mut(index) {
            (queued.command.bytes, queued.raw) = (bytes, false);
            self.untranslated = self.queue.get(index + 1).map(|next| next.turn);
        }
    }

    fn has_commands(&self) -> bool {
        self.queue.front().is_some_and(|queued| !queued.raw)
    }

    fn is_late_for(&self, turn: u64) -> bool {
        self.awaited && (self.upto < turn || self.untranslated.is_some_and(|first| first <= turn))
    }
}

impl Play {
    pub(super) fn packet(
        &mut self,
        now: Duration,
        link: Link,
        packet: Packet,
        links: &mut Links,
    ) -> Result<(), Denial> {
        let Some((seat, Some(mut reported))) = self.feeds.get(&link).map(|feed| (feed.seat, feed.reported)) else {
            return Ok(());
        };
        let (sealed, limits) = (self.ledger().turn, links.limits);
        let raw = self.feeds.get(&link).is_some_and(|feed| matches!(feed.stage, Stage::Thin(_)));
        if let Some(seat) = seat {
            self.blame(now, seat.index());
            let due = self.due.filter(|_| packet.advance > 0 && self.settings().patience != Patience::Unlimited);
            let period = self.ledger().speed.period().as_micros() as i64;
            let player = &mut self.players[seat.index()];
            player.upto = player.upto.saturating_add(packet.advance.into());
            // A client whose clock runs far ahead gets its commands played in time all the same.
            let intended = player.upto.min(sealed + 2 * u64::from(MAX_DELAY));
            for (sequence, mut bytes) in packet.commands {
                if sequence != player.sequence + 1 {
                    return Err(format!("command {sequence} came after command {}", player.sequence).into());
                }
                let (weight, most, pending) = (weight(&bytes), limits.command_bytes, PENDING_TURNS * limits.turn_bytes);
                if bytes.len() > most || player.queued + weight > pending {
                    let reason = format!("a command is over {most} bytes, or those pending over {pending}");
                    return Err(Denial::new(DenialKind::Limit, reason));
                }
                if raw {
                    player.untranslated.get_or_insert(intended);
                    links.ask_referee(link, Errand::Translate(seat, sequence, std::mem::take(&mut bytes)));
                }
                (player.sequence, player.queued) = (sequence, player.queued + weight);
                player.queue.push_back(Queued {
                    command: Command { seat, sequence, bytes },
                    turn: intended,
                    weight,
                    raw,
                });
            }
            if let Some(due) = due {
                let ahead = (intended as i64 - sealed as i64 - 1).saturating_mul(period);
                let lateness = (now.as_micros() as i64 - due.as_micros() as i64).saturating_sub(ahead);
                let (_, least) = player.timing.get_or_insert((player.upto, lateness));
                *least = lateness.min(*least);
            }
        } else if !packet.commands.is_empty() {
            links.send(link, &Down::Notice("an observer's commands are refused".into()));
        }
        for print in packet.prints {
            if self.feeds.get(&link).is_none_or(|feed| feed.odd) {
                break;
            }
            reported = self.settings().next_print(reported);
            if reported > sealed {
                return Err(format!("a print came for turn {reported}, which is not sealed").into());
            }
            self.report(now, link, reported, print, links);
        }
        Ok(())
    }

    /// Notes a seat that is holding up the turn now.
    pub(super) fn blame(&mut self, now: Duration, seat: usize) {
        if self.held
            && self.due.is_some_and(|due| now >= due + NOTICEABLE)
            && self.players[seat].is_late_for(self.ledger().turn + 1)
        {
            self.players[seat].blamed = Some(now);
        }
    }

    /// Whether the clock runs and the next turn cannot be sealed yet. Prints can then wait to be judged with it.
    pub fn next_turn_waits(&self, now: Duration) -> bool {
        self.due.is_some()
            && now < self.deadline
            && (!self.held || self.players[self.straggler].is_late_for(self.ledger().turn + 1))
    }

    /// When the next turn is due, if packets are of no use before. With limited patience their arrival is timed,
    /// and a referee has to work on a thin client's.
    pub fn slack(&self) -> Option<Duration> {
        let is_playing = |feed: &Feed| matches!(feed.stage, Stage::Live) && !feed.odd;
        let strict = self.settings().patience == Patience::Unlimited;
        self.due.filter(|_| strict && !self.held && !self.is_refereed() && self.feeds.values().all(is_playing))
    }

    /// Several clients tell of the same turn, and only the newest counts.
    pub fn note_busy(&mut self, turn: u64) {
        self.busy |= self.settings().turn_based && turn == self.ledger().turn;
    }

    pub(super) fn turn_deadline(&self) -> Option<Duration> {
        if self.is_prompt() {
            // As with a clock, a match goes on by itself only for somebody.
            let goes_on = self.busy && !self.ledger().is_paused() && self.players.iter().any(|it| it.link.is_some());
            let by_itself = goes_on.then(|| self.prompt.max(self.last_sealed + self.ledger().speed.period()));
            return self.players.iter().any(Player::has_commands).then_some(self.prompt).or(by_itself);
        }
        self.due.and_then(|due| match self.settings().patience {
            _ if !self.held => Some(due),
            Patience::Unlimited => None,
            Patience::Turns(turns) => Some(due + self.ledger().speed.period() * turns.into()),
        })
    }

    /// Whether commands cause entries at once, with no clock.
    fn is_prompt(&self) -> bool {
        !self.is_stopped() && (self.settings().turn_based || self.ledger().is_paused())
    }

    /// Whether no command may enter the stream.
    fn is_stopped(&self) -> bool {
        self.halted.is_some() || self.ledger().held.is_some() || self.awaits_referee()
    }

    pub(super) fn seal(&mut self, now: Duration, links: &mut Links) {
        if self.is_prompt() && self.turn_deadline().is_some_and(|prompt| prompt <= now) {
            let mut commands = Vec::new();
            self.players.iter_mut().for_each(|player| player.drain(u64::MAX, links.limits.turn_bytes, &mut commands));
            if !self.ledger().is_paused() {
                links.actions.push_back(Action::Sealed(Duration::ZERO));
                (self.last_sealed, self.busy) = (now, false);
            }
            self.append(if self.ledger().is_paused() { Entry::Early(commands) } else { Entry::Turn(commands) }, links);
            self.prompt = now + PROMPT_INTERVAL;
        }
        let starting = |player: &Player| {
            player.link.and_then(|link| self.feeds.get(&link)).is_some_and(|feed| feed.reported.is_none())
        };
        let strict = self.settings().patience == Patience::Unlimited;
        // The clock needs somebody to run for, and starts only once all who begin the match have their world.
        let runs = !self.is_stopped()
            && !self.is_prompt()
            && self.players.iter().any(|player| if strict { player.awaited } else { player.voter })
            && !self.players.iter().any(|player| player.awaited && starting(player));
        if runs {
            self.due.get_or_insert(now);
            while self.seal_if_due(now, links) {}
        }
        if !runs || self.awaits_referee() {
            (self.due, self.held) = (None, false);
        }
    }

    fn seal_if_due(&mut self, now: Duration, links: &mut Links) -> bool {
        let Some(due) = self.due.filter(|&due| due <= now && !self.awaits_referee()) else { return false };
        let (turn, period) = (self.ledger().turn + 1, self.ledger().speed.period());
        let shifted = match self.settings().patience {
            Patience::Turns(turns) if now >= due + period * turns.into() && !period.is_zero() => false,
            _ if self.players.iter().any(|player| player.is_late_for(turn))
                || !self.players.iter().any(|player| player.voter) =>
            {
                self.held = true;
                self.straggler = self.players.iter().rposition(|player| player.is_late_for(turn)).unwrap_or(0);
                return false;
            }
            patience => self.held && patience == Patience::Unlimited,
        };
        let earliest = now.saturating_sub(period * (MAX_CATCH_UP_TURNS + u32::from(MAX_DELAY)));
        // With no clock, a client that promised far ahead could otherwise make this call seal without end.
        let next = if period.is_zero() {
            now + Duration::from_nanos(turn.is_multiple_of(MAX_CATCH_UP_TURNS.into()).into())
        } else {
            due.max(earliest) + period
        };
        (self.due, self.held) = (Some(if shifted { next.max(now + period) } else { next }), false);

        let mut commands = Vec::new();
        for player in &mut self.players {
            player.awaited &= !player.is_late_for(turn);
            player.drain(turn, links.limits.turn_bytes, &mut commands);
            if let Some(link) = player.link
                && let Some((since, lateness)) = player.timing.take_if(|_| turn.is_multiple_of(TIMING_TURNS))
            {
                links.send(link, &Down::Timing { since, lateness });
            }
        }
        self.append(Entry::Turn(commands), links);
        links.actions.push_back(Action::Sealed(now - due));
        true
    }
}
