//! A room's end of the link to its referee.

use std::time::Duration;

use super::{Action, Phase, Room};
use crate::{
    FromReferee, ToReferee,
    referee::{Reply, Request},
};

impl Room {
    /// A message came from the referee that [`Action::CallReferee`] asked for.
    pub fn handle_referee(&mut self, now: Duration, FromReferee(reply): FromReferee) {
        let (Phase::Play(play), links) = (&mut self.phase, &mut self.links) else { return };
        match reply {
            _ if !play.has_called() => return,
            Reply::Open(link) => return self.handle_open(now, link),
            Reply::Message(link, bytes) => return self.handle_message(now, link, &bytes),
            // Its last message says why it gives up the stream.
            Reply::Close(link) if links.member(link).is_some() => return,
            Reply::Close(link) => return self.handle_close(now, link),
            Reply::Frame(to, frame) => return play.pass_frame(to, &frame, links),
            Reply::Played(entries) => {
                play.referee_played(entries);
                if play.next_turn_waits(now) && links.members().next().is_some() {
                    return;
                }
            }
            Reply::Ended(result) => play.record_result(result, links),
            Reply::Failed(failure) => play.lose_referee(now, failure, links),
            Reply::Thin(link, service) => play.serve_thin(now, link, service, links),
        }
        self.advance(now);
    }

    /// Asks for the referee, once the relay has all of the game that it can get.
    pub(super) fn call_referee(&mut self) -> Option<Action> {
        let Phase::Play(play) = &mut self.phase else { return None };
        let supplied = || self.links.members().any(|(_, member)| member.admitted && member.join.has_assets);
        let ready = play.is_refereed() && !play.has_called() && (self.missing.as_ref()?.is_empty() || !supplied());
        (ready && play.take_call()).then(|| Action::CallReferee(Box::new(play.chronicle.header.game.clone())))
    }
}

impl Action {
    /// What is meant for one of the referee's links goes to the referee, and not to a socket.
    pub(super) fn routed(self) -> Self {
        match self {
            Self::Send(link, bytes) if link.is_referee() => Self::Referee(ToReferee(Request::Message(link, bytes))),
            Self::Close(link, _) if link.is_referee() => Self::Referee(ToReferee(Request::Closed(link))),
            action => action,
        }
    }
}
