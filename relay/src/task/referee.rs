//! A room's two channels to its referee, which runs on a thread of its own.

use std::{
    io,
    net::IpAddr,
    sync::{Arc, mpsc::Sender},
    task::{Context, Poll},
};

use phalanx_netcode::{FromReferee, GameId, ToReferee};
use tokio::{sync::mpsc, time::timeout};

use crate::{
    Key, Shared,
    addresses::{Held, Place, Scope},
    limits::{REFEREE_QUEUE, REFEREE_WAIT},
    metrics::Counted,
};

/// Dropping it dismisses the referee.
pub(super) struct Referee {
    inbox: Sender<ToReferee>,
    /// None once it has failed.
    replies: Option<mpsc::Receiver<FromReferee>>,
    _place: Option<Place>,
}

impl Referee {
    /// Starts one in the background. What is sent meanwhile waits for it. It counts for `payer`, if the room has one.
    pub fn call(shared: Arc<Shared>, room: Arc<str>, game: GameId, payer: Option<IpAddr>) -> Self {
        let ((sender, inbox), (reply, replies)) = (std::sync::mpsc::channel(), mpsc::channel(REFEREE_QUEUE));
        let _place =
            match payer.map(|address| shared.addresses.take(Held::Referee, address, Scope::Address)).transpose() {
                Ok(place) => place,
                Err(over) => {
                    shared.metrics.refused_room(over.limit);
                    let most = shared.limits().referees_per_address;
                    _ = reply
                        .try_send(FromReferee::failed(format!("the rooms of this one's address have {most} referees")));
                    return Self { inbox: sender, replies: Some(replies), _place: None };
                }
            };
        tokio::spawn(async move {
            let failed = reply.clone();
            let Ok(Ok(place)) = timeout(REFEREE_WAIT, shared.referees.clone().acquire_owned()).await else {
                shared.metrics.refused_room("referees");
                let reason = format!("the relay has {} referees at work, which is its limit", shared.limits().referees);
                _ = failed.send(FromReferee::failed(reason)).await;
                return;
            };
            // The referee drops `reply` when its thread ends, and that frees its place.
            let place = (place, Counted::new(&shared.metrics.referees));
            let reply = Box::new(move |message| {
                let _ = &place;
                reply.blocking_send(message).is_ok()
            });
            let start = move |shared: &Shared| {
                let load = |digest| match shared.site().assets.get(&digest) {
                    Some(module) => Ok(module.bytes.to_vec()),
                    None => shared.catalog.get(Key::Asset(digest))?.ok_or(io::Error::from(io::ErrorKind::NotFound)),
                };
                let assets = game.assets().map(load).collect::<io::Result<_>>()?;
                let referees = shared.config.referees.as_ref().ok_or(io::ErrorKind::Unsupported)?;
                referees.call(&room, game, assets, inbox, reply);
                Ok(())
            };
            if let Err(error) = shared.blocking(start).await {
                let reason = format!("the relay cannot read the module and the packs: {}", error.kind());
                _ = failed.send(FromReferee::failed(reason)).await;
            }
        });
        Self { inbox: sender, replies: Some(replies), _place }
    }

    /// One that has gone says so through [`poll`](Self::poll).
    pub fn send(&self, message: ToReferee) {
        _ = self.inbox.send(message);
    }

    pub fn poll(&mut self, cx: &mut Context<'_>) -> Option<FromReferee> {
        let Poll::Ready(reply) = self.replies.as_mut()?.poll_recv(cx) else { return None };
        let reply = reply.unwrap_or_else(|| FromReferee::failed("the referee has stopped"));
        self.replies.take_if(|_| reply.is_failure());
        Some(reply)
    }
}
