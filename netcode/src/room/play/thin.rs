//! The room's side of thin clients. It passes things between them and the referee, and reads none of it.

use std::time::Duration;

use bytes::Bytes;

use super::{Action, Cause, Link, Links, Play, Stage};
use crate::{
    Denial, DenialKind,
    limits::MAX_OPEN_QUESTIONS,
    referee::{Errand, Service},
    wire::{Down, Source, Up},
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Thin {
    /// For the referee to be there, and then for its view.
    Waiting { asked: bool },
    /// It was sent its view, and has this many questions with the referee.
    Watching { questions: usize },
}

impl Play {
    pub(super) fn tend_thin_clients(&mut self, links: &mut Links) {
        // A view is given only in the present epoch, whose ids differ from those of all others.
        if self.thin_waiting && self.chair.sitting().is_some_and(|sitting| sitting.is_current()) {
            self.thin_waiting = false;
            for (&link, feed) in &mut self.feeds {
                if let Stage::Thin(Thin::Waiting { asked: asked @ false }) = &mut feed.stage {
                    *asked = true;
                    links.ask_referee(link, Errand::Watch(feed.seat));
                }
            }
        }
    }

    pub(super) fn thin_message(
        &mut self,
        now: Duration,
        link: Link,
        message: Up,
        links: &mut Links,
    ) -> Result<(), Denial> {
        let Some(feed) = self.feeds.get_mut(&link) else { return Ok(()) };
        let Stage::Thin(Thin::Watching { questions }) = &mut feed.stage else {
            return Err("a message came out of order".into());
        };
        match (message, feed.reported) {
            (Up::Ready(turn, _), None) if turn <= self.chronicle.ledger().turn => {
                feed.reported = Some(turn);
                feed.seat.inspect(|seat| self.players[seat.index()].upto = turn);
                self.halted.iter().for_each(|desync| links.send(link, &Down::Desync(desync.clone())));
                self.take_in_if_near(link, links);
                self.send_status(now, link, links);
            }
            (Up::Packet(packet), Some(reported)) if packet.prints.is_empty() => {
                let seat = feed.seat;
                self.packet(now, link, packet, links)?;
                // It has no prints, so its promises show how far it has come.
                let promised = seat.map_or(reported, |seat| self.players[seat.index()].upto).min(self.ledger().turn);
                self.feeds.entry(link).and_modify(|feed| feed.reported = Some(promised));
            }
            (Up::Question(number, name, question), Some(_))
                if *questions < MAX_OPEN_QUESTIONS && name.len() + question.len() <= links.limits.command_bytes =>
            {
                *questions += 1;
                links.ask_referee(link, Errand::Question(number, name, question));
            }
            _ => return Err("a message came out of order, or is over a limit".into()),
        }
        self.take_in_if_near(link, links);
        Ok(())
    }

    pub fn pass_frame(&mut self, to: Vec<Link>, frame: &Bytes, links: &mut Links) {
        for link in to {
            match self.feeds.get(&link).map(|feed| &feed.stage) {
                Some(Stage::Thin(Thin::Watching { .. })) => links.actions.push_back(Action::Send(link, frame.clone())),
                _ => links.ask_referee(link, Errand::Forget),
            }
        }
    }

    pub fn serve_thin(&mut self, now: Duration, link: Link, service: Service, links: &mut Links) {
        let Some((seat, Stage::Thin(thin))) = self.feeds.get_mut(&link).map(|feed| (feed.seat, &mut feed.stage)) else {
            return links.ask_referee(link, Errand::Forget);
        };
        match (service, thin) {
            (Service::View(view), _) => self.welcome(link, Source::View(view), 0, links),
            (Service::Translated(sequence, bytes), _) => {
                let bytes = if bytes.len() <= links.limits.command_bytes { bytes } else { Vec::new() };
                seat.into_iter().for_each(|seat| self.players[seat.index()].translated(sequence, bytes.clone()));
            }
            (Service::Answer(number, answer), Thin::Watching { questions }) => {
                *questions -= 1;
                links.send(
                    link,
                    &answer.map_or_else(|why| Down::Unanswered(number, why), |it| Down::Answer(number, it)),
                );
            }
            (Service::Answer(..), _) => {}
            (Service::Unfit(why), _) => {
                let reason = format!("this match cannot be shown to a thin client: {why}");
                links.close(link, Cause::Denied(Denial::new(DenialKind::Limit, reason)));
                self.unlink(now, link, false, links);
            }
        }
    }
}
