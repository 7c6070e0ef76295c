//! One room: a task round its state machine. It serves the room's sockets itself, so a message crosses no channel.

mod actions;
mod links;
mod recall;
mod referee;
mod scribe;

use std::{
    collections::VecDeque,
    future::poll_fn,
    net::IpAddr,
    pin::{Pin, pin},
    sync::Arc,
    task::Poll,
    time::Duration,
};

use phalanx_core::Portable;
use phalanx_netcode::{
    Action, Denial, DenialKind, FromReferee, Link, MatchId, Room, trace,
    wire::{Down, Up},
};
use tokio::time::{Instant, Sleep};

use self::{
    links::{Links, Read},
    referee::Referee,
    scribe::{Scribe, Write},
};
use crate::{
    STOPPING, Shared,
    addresses::{Place, Rationed, STORED_TOO_MUCH},
    disk,
    metrics::Counted,
    random,
    rooms::{Input, Listing, Tenancy, turn_away},
    socket::{Breach, Socket},
    tickets::Door,
};

/// How often a busy room updates its listing and the metrics, and sees to its journal.
const CHORE_INTERVAL: Duration = Duration::from_millis(250);

/// Reads of one link before the others have their turn. The second usually finds nothing, and costs no system call.
const READS: u32 = 2;

/// What the clients of a room that was closed are told.
const CLOSED: &str = "the room was closed";

struct Task {
    shared: Arc<Shared>,
    name: Arc<str>,
    room: Room,
    links: Links,
    scribe: Scribe,
    referee: Option<Referee>,
    /// What must wait for a sync that the disk has no room for, and its weight.
    withheld: (VecDeque<Action>, usize),
    /// The game's assets, which must stay in the store.
    assets: Vec<crate::pins::Pin>,
    /// The journals that were last recalled, likewise.
    recalled: Vec<crate::pins::Pin>,
    /// The id of its lobby or match, which no other room must take.
    reserved: Option<crate::pins::Reservation>,
    /// The match that is being journalled, and the bytes of its journal.
    journal: Option<(MatchId, u64)>,
    /// The address that opened it, the bytes stored that it has yet to be charged for, and whether it has none left.
    opener: IpAddr,
    uncharged: u64,
    overdrawn: bool,
    /// The link that sent the last message.
    speaker: Link,
    /// Set while the room is paused for the disk.
    held: Option<Counted>,
    /// Whether the listing must be updated before any client hears more, so that what it then looks up is current.
    stale: bool,
    /// Whether the match has begun, as last listed; none while the room has no lobby either.
    started: Option<bool>,
    /// When chores were last done, and whether anything has happened since.
    chores: (Duration, bool),
    began: Instant,
}

pub(crate) fn spawn(tenancy: Tenancy, opener: IpAddr, place: Place) {
    let (shared, name) = (tenancy.shared.clone(), tenancy.name.clone());
    let task = Task {
        room: new_room(&shared, &name),
        links: Links::default(),
        scribe: Scribe::new(shared.clone(), name.clone()),
        referee: None,
        withheld: Default::default(),
        assets: Vec::new(),
        recalled: Vec::new(),
        reserved: None,
        journal: None,
        opener,
        uncharged: 0,
        overdrawn: false,
        speaker: Link(0),
        held: None,
        stale: true,
        started: None,
        chores: (Duration::ZERO, false),
        began: Instant::now(),
        shared,
        name,
    };
    // Tokio's own budget would cut a turn's writes to a large room in pieces. Each round is bounded, and yields.
    tokio::spawn(tokio::task::unconstrained(task.run(tenancy, place)));
}

fn new_room(shared: &Shared, name: &str) -> Room {
    let room = Room::new(name.into(), MatchId(random())).with_limits(shared.limits().room);
    if shared.config.referees.is_some() { room.with_referee(random()) } else { room }
}

impl Task {
    fn now(&self) -> Duration {
        self.began.elapsed()
    }

    async fn run(mut self, mut tenancy: Tenancy, place: Place) {
        let (mut timer, mut ready) = (pin!(tokio::time::sleep_until(self.began)), Vec::new());
        loop {
            let (input, reply) = self.wait(&mut tenancy, timer.as_mut(), &mut ready).await;
            if matches!(input, Some(Input::Stop)) {
                self.room.abort(STOPPING, true);
                self.scribe.retry_now();
                self.settle(true).await;
                break;
            }
            self.hold();
            if let Some(input) = input {
                Box::pin(self.take(input)).await;
            }
            if let Some(reply) = reply {
                self.room.handle_referee(self.now(), reply);
                self.carry_out().await;
            }
            // What has arrived comes before the timer, or a slow write would look like the clients' silence.
            let now = self.now();
            self.links.gather(now, &mut ready);
            for link in ready.drain(..) {
                self.read(link).await;
            }
            if self.room.poll_timeout().is_some_and(|at| at <= now) {
                self.room.handle_timeout(self.now());
            }
            let chores = now >= self.chores.0 + CHORE_INTERVAL;
            self.settle(chores || self.room.is_deserted() || self.scribe.retry_at().is_some()).await;
            if chores {
                self.charge();
                self.scribe.sync_if_due();
                self.links.report(&self.shared.metrics);
                self.publish();
            }
            self.chores =
                if chores { (now, !self.scribe.is_synced() || self.overdrawn) } else { (self.chores.0, true) };
            if self.room.is_deserted() && self.scribe.retry_at().is_none() {
                self.scribe.leave();
                if tenancy.end() {
                    break;
                }
            }
        }
        self.links.report(&self.shared.metrics);
        self.charge();
        drop((place, self.room, self.referee, self.reserved));
        self.scribe.finish().await;
    }

    /// Waits until there is something to do. The links that were woken go to `ready`.
    async fn wait(
        &mut self,
        tenancy: &mut Tenancy,
        mut timer: Pin<&mut Sleep>,
        ready: &mut Vec<Link>,
    ) -> (Option<Input>, Option<FromReferee>) {
        // A busy room does its chores in passing, so the timer is only for one that has gone quiet.
        let chores = self.chores.1.then(|| self.chores.0 + 2 * CHORE_INTERVAL);
        let slack = self.room.poll_slack(self.now());
        let times = [slack.or_else(|| self.room.poll_timeout()), self.links.deadline(), chores].into_iter().flatten();
        let deadline =
            times.min().and_then(|at| self.began.checked_add(at)).into_iter().chain(self.scribe.retry_at()).min();
        if let Some(deadline) = deadline.filter(|&deadline| deadline != timer.deadline()) {
            timer.as_mut().reset(deadline);
        }
        let mut waited = false;
        let woken = poll_fn(|cx| {
            self.links.poll_woken(slack.is_none().then_some(cx.waker()), ready);
            let input = if let Poll::Ready(input) = tenancy.inputs.poll_recv(cx) { input } else { None };
            let reply = self.referee.as_mut().and_then(|referee| referee.poll(cx));
            if !ready.is_empty()
                || input.is_some()
                || reply.is_some()
                || deadline.is_some() && timer.as_mut().poll(cx).is_ready()
            {
                return Poll::Ready((input, reply));
            }
            waited = true;
            Poll::Pending
        })
        .await;
        if !waited {
            tokio::task::yield_now().await;
        }
        woken
    }

    /// The address whose limits the room counts towards. A booked room is the operator's own.
    fn payer(&self) -> Option<IpAddr> {
        self.shared.catalog.booking(&self.name).is_none().then_some(self.opener)
    }

    /// Charges what the room has stored, and sees whether it may store more.
    fn charge(&mut self) {
        let (addresses, bytes) = (&self.shared.addresses, std::mem::take(&mut self.uncharged));
        let overdrawn = self.payer().is_some_and(|payer| {
            addresses.charge_many(payer, Rationed::StoredBytes, bytes);
            !addresses.has(payer, Rationed::StoredBytes)
        });
        if overdrawn && !self.overdrawn {
            self.shared.metrics.refused("stored_bytes_per_address", self.opener);
        }
        self.overdrawn = overdrawn;
    }

    /// Why nothing more may be stored, if that is so.
    fn hindrance(&self) -> Option<&'static str> {
        if self.shared.disk.is_full() { Some(disk::FULL) } else { self.overdrawn.then_some(STORED_TOO_MUCH) }
    }

    /// Pauses the room while nothing more may be stored.
    fn hold(&mut self) {
        let hindrance = self.hindrance();
        if hindrance.is_some() || self.held.is_some() {
            self.room.hold(self.now(), hindrance.map(String::from));
            self.held =
                hindrance.map(|_| self.held.take().unwrap_or_else(|| Counted::new(&self.shared.metrics.held_rooms)));
        }
    }

    async fn take(&mut self, input: Input) {
        self.stale = true;
        match input {
            Input::Open(socket, address) => self.open(*socket, address),
            Input::Kick(seat, answer) => {
                let kicked = self.room.kick(self.now(), seat);
                self.settle(true).await;
                _ = answer.send(kicked);
            }
            Input::Close(id, answer) => {
                let info = self.room.info();
                if info.as_ref().is_none_or(|info| info.id == id) {
                    self.room.close(CLOSED);
                    self.carry_out().await;
                    if info.is_some_and(|info| info.started) {
                        self.scribe.push(Write::Closed(id));
                    }
                    self.start_over(&Down::Denied(Denial::new(DenialKind::Closed, CLOSED)));
                    self.settle(true).await;
                }
                _ = answer.send(());
            }
            Input::Nudge | Input::Stop => {}
        }
    }

    fn open(&mut self, socket: Socket, address: IpAddr) {
        let shared = self.shared.clone();
        if self.scribe.is_swamped() {
            shared.metrics.refused("disk", address);
            return turn_away(&shared, socket, &Down::Retry(disk::FULL.into()));
        }
        let link = self.links.open(socket, address, &shared.metrics);
        tracing::debug!(room = &*self.name, link = link.0, %address, "opened a link");
        self.room.handle_guarded_open(self.now(), link, Box::new(Door { shared, room: self.name.clone(), address }));
    }

    async fn read(&mut self, link: Link) {
        let mut reads = READS;
        loop {
            let (now, room, mut refusal) = (self.now(), &self.name, None);
            let read = self.links.read(link, now, &mut reads, &self.shared, |message| {
                let line = trace::line::<Up>(message);
                tracing::trace!(target: trace::TARGET, "room {room:?} link {} received {line}", link.0);
                if self.started.is_none() {
                    recall::book(&mut self.room, &self.shared, room);
                    refusal = recall::guard(&self.shared, room, message);
                }
                if refusal.is_none() {
                    self.room.handle_message(now, link, message);
                }
            });
            refusal.iter().for_each(|why| self.refuse(link, why));
            match read {
                Read::Done => return,
                Read::Message(early) => {
                    self.speaker = link;
                    self.stale |= early || self.started != Some(true);
                }
                Read::Ended => {
                    self.links.close(link);
                    self.room.handle_close(now, link);
                }
                Read::Crowded => {
                    self.links.address(link).inspect(|&address| self.shared.metrics.refused("upload_bytes", address));
                    self.refuse(link, &Down::Retry("the relay has no room for more uploads just now".into()));
                }
                Read::Breach(Breach::TooLarge) => {
                    self.links.address(link).inspect(|&address| self.shared.metrics.refused("message_bytes", address));
                    let reason = format!("a message has at most {} bytes", self.shared.limits().message_bytes);
                    self.refuse(link, &Down::Denied(Denial::new(DenialKind::Limit, reason)));
                }
                Read::Breach(Breach::Malformed(problem)) => {
                    let reason = format!("a message is malformed: {problem}");
                    self.refuse(link, &Down::Denied(Denial::new(DenialKind::Other, reason)));
                }
            }
            self.carry_out().await;
        }
    }

    /// Closes a link with a last message of the relay's own.
    fn refuse(&mut self, link: Link, why: &Down) {
        self.dismiss(link, why);
        self.room.handle_close(self.now(), link);
    }

    /// Closes every link with a last message, and forgets the room with all that it still wanted done.
    fn start_over(&mut self, why: &Down) {
        self.links.all().into_iter().for_each(|link| self.dismiss(link, why));
        (self.room, self.referee, self.withheld) = (new_room(&self.shared, &self.name), None, Default::default());
        (self.started, self.held, self.stale) = (None, None, true);
    }

    fn dismiss(&mut self, link: Link, why: &Down) {
        if let Down::Denied(denial) = why {
            self.shared.metrics.denied(denial.kind.name());
        }
        if let Down::Denied(Denial { reason, .. }) | Down::Retry(reason) = why {
            self.log_close(link, reason);
        }
        self.links.send(link, why.to_bytes().into(), self.shared.limits());
        self.links.close(link);
    }

    fn log_close(&self, link: Link, reason: &str) {
        let (room, address) = (&*self.name, self.links.address(link).map(tracing::field::display));
        if self.shared.metrics.may_log("closed") {
            tracing::info!(room, link = link.0, address, reason, "closed a link");
        } else {
            tracing::debug!(room, link = link.0, address, reason, "closed a link");
        }
    }

    /// Keeps an id for this room, unless another has it.
    fn reserve(&mut self, id: MatchId) {
        if self.reserved.as_ref().is_none_or(|reserved| reserved.id != id) {
            self.reserved = self.shared.catalog.reserve(id, &self.name);
        }
    }

    /// Does all that the room asks for. Unless told to `commit`, it writes the journal only if something is sent.
    async fn settle(&mut self, mut commit: bool) {
        loop {
            self.carry_out().await;
            if !std::mem::take(&mut commit) && !self.links.wants_flush() && !self.stale {
                return;
            }
            self.flush().await;
        }
    }

    /// Writes the journal, and then the sockets. The room may have more to do afterwards.
    async fn flush(&mut self) {
        self.commit().await;
        if self.stale {
            self.publish();
        }
        for link in self.links.flush(&self.shared) {
            self.room.handle_close(self.now(), link);
        }
    }

    fn publish(&mut self) {
        let info = self.room.info();
        info.iter().for_each(|info| self.reserve(info.id));
        (self.stale, self.started) = (false, info.as_ref().map(|info| info.started));
        let listing = info.map(|info| Listing { secrets: info.locked.then(|| self.room.secrets()).flatten(), info });
        self.shared.rooms.list_as(&self.name, listing);
    }
}
