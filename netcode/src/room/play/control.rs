//! What seats ask of a running room: pause, speed and kick.

use std::time::Duration;

use phalanx_core::Seat;

use super::{Cause, Links, Play, Stage};
use crate::{Denial, DenialKind, Entry, Pause, PauseRule, Speed, room::MANAGED, wire::Control};

impl Play {
    /// Carries out a control, or says why not. Asking for what already holds is no error: requests cross.
    pub fn control(&mut self, now: Duration, seat: Seat, control: Control, links: &mut Links) -> Result<(), String> {
        let (ledger, rule) = (self.ledger(), self.settings().pause);
        let (is_host, speed) = (ledger.host == Some(seat), ledger.speed);
        let speed = match control {
            Control::Pause(_) if rule == PauseRule::Host && !is_host => {
                return Err("only the host can pause here".into());
            }
            Control::Pause(pause) => {
                let hosts = rule == PauseRule::HostHolds && ledger.pause.is_some_and(|pause| pause.by_host);
                if hosts && !pause && !is_host {
                    return Err("only the host can lift the host's pause".into());
                }
                // The host can make another's pause its own, so that it holds.
                let takes_over = pause && is_host && rule == PauseRule::HostHolds && !hosts;
                if pause != ledger.pause.is_some() || takes_over {
                    self.append(Entry::Pause(pause.then_some(Pause { by: seat, by_host: is_host })), links);
                }
                return Ok(());
            }
            // It may have been the host when it sent this.
            Control::Capped(_) if !is_host => return Ok(()),
            Control::Kick(_) | Control::Speed(_) | Control::Cap(_) if !is_host => {
                return Err("only the host can do that".into());
            }
            Control::Kick(_) if self.chronicle.secrets.managed => return Err(MANAGED.into()),
            Control::Kick(other) if other == seat => return Err(format!("seat {other} has no other player")),
            Control::Kick(other) => return self.kick(other, "the host removed you from the room", links),
            Control::Speed(turn_micros) => {
                links.limits.allow_turn(turn_micros).map(|()| Speed { turn_micros, ..speed })?
            }
            Control::Cap(cap_micros) => Speed { cap_micros, ..speed },
            Control::Capped(capped) => Speed { capped, ..speed },
            // Several seats may confirm a resumption, and only the first comes in time.
            Control::Begin => return Ok(()),
            _ => return Err("the match has already started".into()),
        };
        self.settings().check_speed(speed.turn_micros, speed.cap_micros)?;
        if speed != ledger.speed {
            self.due = self.due.map(|due| due.min(now + speed.period()));
            self.append(Entry::Speed(speed), links);
        }
        Ok(())
    }

    pub fn kick(&mut self, seat: Seat, why: &str, links: &mut Links) -> Result<(), String> {
        let record = self.ledger().seats.get(seat.index()).filter(|record| record.token.is_some());
        let token = record.ok_or(format!("seat {seat} has no other player"))?.token;
        for link in links.of_player(token, self.chronicle.secrets.account(seat)) {
            // A token from before the account had this seat may hold another, which is not this kick's business.
            // Nor is a client that has left already, and only waits for its farewell.
            let leaves = self.feeds.get(&link).is_some_and(|feed| matches!(feed.stage, Stage::Leaving(_)));
            if !leaves && links.member(link).is_some_and(|member| member.seat.is_none_or(|own| own == seat)) {
                self.feeds.remove(&link);
                links.close(link, Cause::Denied(Denial::new(DenialKind::Removed, why)));
            }
        }
        self.chronicle.change_secrets(links, |secrets| secrets.bar(seat));
        self.vacate(seat, Some(Entry::Kick(seat)), links);
        Ok(())
    }
}
