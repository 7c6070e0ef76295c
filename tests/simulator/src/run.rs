//! The event loop: what sockets, timers and the disk do in the real hosts.

use std::{fmt, time::Duration};

use bytes::Bytes;
use phalanx_core::Simulation;
use phalanx_netcode::{
    Action, Event, Lane, Link, MatchId, Platform, Referee, Room, Transmit,
    limits::{CHECKPOINT_BYTES, MAX_CLIENT_MESSAGE_BYTES},
    wire::{self, Down, Up},
};

use crate::{
    Journal, Message, Net, Raw, SEND_QUEUE_BYTES, Watch, Who,
    wire::{Item, Pipe, Wire},
};

/// Timeouts in a row that a room or client may ask for without any time passing.
const MAX_SPINS: u32 = 8;

impl<W: Watch> Net<W> {
    /// Does all that is due at the next moment, unless that is past `end`.
    pub(crate) fn step(&mut self, end: Duration) -> bool {
        let wires = self.wires.iter().flat_map(|wire| [self.next_up(wire), self.next_down(wire)]).flatten();
        let rooms = self.relays.iter().flat_map(|relay| relay.rooms.values()).map(|hosted| {
            hosted.referee.as_ref().and_then(|referee| referee.1).map_or(hosted.wake, |due| due.min(hosted.wake))
        });
        let peers = self.peers.iter().filter(|peer| !peer.crashed).map(|peer| peer.wake.max(peer.busy_until));
        let next = wires.chain(rooms).chain(peers).fold(Duration::MAX, Duration::min);
        self.now = next.clamp(self.now, end);
        if next > end {
            return false;
        }
        for index in 0..self.wires.len() {
            while self.next_up(&self.wires[index]).is_some_and(|at| at <= self.now) {
                self.arrive_up(index);
            }
            while self.next_down(&self.wires[index]).is_some_and(|at| at <= self.now) {
                self.arrive_down(index);
            }
        }
        for relay in 0..self.relays.len() {
            let due = self.relays[relay].rooms.iter().filter(|(_, hosted)| hosted.wake <= self.now);
            due.map(|(name, _)| name.clone()).collect::<Vec<_>>().iter().for_each(|name| self.wake_room(relay, name));
            let refereed = self.relays[relay].rooms.iter().filter(|(_, hosted)| hosted.referee.is_some());
            Vec::from_iter(refereed.map(|(name, _)| name.clone()))
                .iter()
                .for_each(|name| self.wake_referee(relay, name));
        }
        for who in (0..self.peers.len()).map(Who) {
            if !self[who].crashed && self[who].wake.max(self[who].busy_until) <= self.now {
                self.wake_peer(who);
            }
        }
        self.wires.retain(Wire::matters);
        true
    }

    /// Prints a line of the trace, if that is on.
    pub fn note(&self, line: fmt::Arguments<'_>) {
        if self.trace {
            eprintln!("{:11.6} {:.400}", self.now.as_secs_f64(), line.to_string());
        }
    }

    fn next_up(&self, wire: &Wire) -> Option<Duration> {
        let at = wire.up.next().filter(|_| !wire.dead)?;
        Some(wire.who.map_or(at, |who| at.max(self[who].line.stalled_until)))
    }

    fn next_down(&self, wire: &Wire) -> Option<Duration> {
        let at = wire.down.next().filter(|_| !wire.dead && wire.held)?;
        let Some(peer) = wire.who.map(|who| &self[who]) else { return Some(at) };
        peer.line.reads[wire.lane as usize].then_some(at.max(peer.line.stalled_until).max(peer.busy_until))
    }

    pub(crate) fn wires_where(&self, chosen: impl Fn(&Wire) -> bool) -> Vec<usize> {
        (0..self.wires.len()).filter(|&index| chosen(&self.wires[index])).collect()
    }

    pub(crate) fn connect(&mut self, who: Option<Who>, lane: Lane, relay: usize, room: String) -> u64 {
        self.counter += 1;
        let (id, up, down) = (self.counter, Pipe::default(), Pipe::default());
        self.wires.push(Wire { id, who, lane, relay, room, held: true, link: None, dead: false, up, down });
        self.send_up(self.wires.len() - 1, Item::Open);
        id
    }

    pub(crate) fn hang_up(&mut self, who: Who, lane: Lane) {
        self.wire_of(who, lane).into_iter().for_each(|index| self.release(index));
    }

    pub(crate) fn release(&mut self, index: usize) {
        self.wires[index].held = false;
        self.send_up(index, Item::Close("the client hung up"));
    }

    fn wire_of(&self, who: Who, lane: Lane) -> Option<usize> {
        self.wires.iter().position(|wire| wire.who == Some(who) && wire.lane == lane && wire.held)
    }

    pub(crate) fn send_up(&mut self, index: usize, item: Item) {
        self.send(index, true, item);
    }

    pub(crate) fn send_down(&mut self, index: usize, item: Item) {
        self.send(index, false, item);
    }

    fn send(&mut self, index: usize, upward: bool, mut item: Item) {
        let wire = &mut self.wires[index];
        if let (Item::Message(bytes), Some(tamper), Some(who)) = (&mut item, &mut self.tamper, wire.who) {
            let mut message = Message { who, lane: wire.lane, upward, bytes: bytes.to_vec() };
            tamper(&mut message);
            if message.bytes.is_empty() {
                return;
            }
            *bytes = message.bytes.into();
        }
        let line = wire.who.map_or(&self.line, |who| &self.peers[who.0].line);
        let pipe = if upward { &mut wire.up } else { &mut wire.down };
        pipe.push(self.now, item, line, wire.lane, &mut self.rolls);
    }

    fn note_item<M: phalanx_core::Portable + fmt::Debug>(&self, index: usize, arrow: &str, item: &Item) {
        if self.trace {
            let Wire { id, who, relay, .. } = &self.wires[index];
            let text = match item {
                Item::Open => "open".into(),
                Item::Message(bytes) => format!("{:?}", wire::decode::<M>(bytes).ok().flatten()),
                Item::Close(why) => format!("close: {why}"),
            };
            let name = who.map_or("raw".into(), |who| format!("#{}", who.0));
            self.note(format_args!("{name} {arrow} relay {relay} (wire {id}) {text}"));
        }
    }

    fn arrive_up(&mut self, index: usize) {
        let Some(item) = self.wires[index].up.pop() else { return };
        self.note_item::<Up>(index, "->", &item);
        let wire = &mut self.wires[index];
        let (relay, name) = (wire.relay, wire.room.clone());
        let blocked = wire.who.is_some_and(|who| self.peers[who.0].line.blocked.contains(&relay));
        match (item, wire.link) {
            (Item::Open, _) if blocked || !self.relays[relay].running => {
                self.send_down(index, Item::Close("the connection was refused"));
            }
            (Item::Open, _) => {
                self.counter += 1;
                let link = *wire.link.insert(Link(self.counter));
                self.send_down(index, Item::Open);
                let host = &mut self.relays[relay];
                let hosted = host.host(&name, MatchId(self.rolls.word().to_le_bytes()), self.now);
                host.rooms.entry(name.clone()).or_insert(hosted);
                let door = Box::new(host.door.clone());
                self.call(relay, &name, |room, now| room.handle_guarded_open(now, link, door));
            }
            (Item::Message(bytes), Some(link)) if bytes.len() <= MAX_CLIENT_MESSAGE_BYTES => {
                self.call(relay, &name, |room, now| room.handle_message(now, link, &bytes));
            }
            (_, Some(link)) => {
                wire.link = None;
                self.send_down(index, Item::Close("the relay hung up"));
                self.call(relay, &name, |room, now| room.handle_close(now, link));
            }
            (_, None) => {}
        }
    }

    fn arrive_down(&mut self, index: usize) {
        let Some(item) = self.wires[index].down.pop() else { return };
        self.note_item::<Down>(index, "<-", &item);
        let wire = &mut self.wires[index];
        wire.held = !matches!(item, Item::Close(_));
        let Some(who) = wire.who else {
            if let Item::Message(bytes) = item {
                let message = wire::decode::<Down>(&bytes).expect("a room's message is well formed");
                self.inboxes.entry(Raw(wire.id)).or_default().extend(message);
            }
            return;
        };
        let peer = &mut self.peers[who.0];
        let now = self.now + peer.clock;
        match item {
            Item::Open => peer.client.handle_open(now, wire.lane),
            Item::Message(bytes) => {
                peer.received = (peer.received.0 + 1, peer.received.1 + bytes.len() as u64);
                peer.client.handle_message(now, wire.lane, &bytes);
            }
            Item::Close(why) => peer.client.handle_close(now, wire.lane, why),
        }
        peer.wake = self.now;
        self.flush(who);
    }

    fn wake_room(&mut self, relay: usize, name: &str) {
        let (now, host) = (self.now, &mut self.relays[relay]);
        if let Some((_, id)) = host.rooms.get_mut(name).and_then(|hosted| hosted.recall.take_if(|due| due.0 <= now)) {
            let stored = host.store.recall(name, id);
            self.call(relay, name, |room, now| room.handle_recall(now, stored));
        }
        let mut spins = 0;
        while self.relays[relay].rooms.get(name).is_some_and(|hosted| hosted.wake <= now) {
            spins += 1;
            assert!(spins <= MAX_SPINS, "busy loop: room {name:?} on relay {relay} stays due at {now:?}");
            self.call(relay, name, Room::handle_timeout);
        }
    }

    /// Has a room's referee do one piece of work, if it has time.
    fn wake_referee(&mut self, relay: usize, name: &str) {
        let (now, cost) = (self.now, self.relays[relay].referee_cost);
        let Some((referee, due)) = self.relays[relay].rooms.get_mut(name).and_then(|it| it.referee.as_mut()) else {
            return;
        };
        if due.is_some_and(|due| due <= now) {
            *due = referee.work().then_some(now + cost);
        }
        while let Some(reply) = self.relays[relay].rooms.get_mut(name).and_then(|it| it.referee.as_mut()?.0.poll()) {
            self.note(format_args!("relay {relay}'s referee says {reply:?}"));
            self.call(relay, name, |room, now| room.handle_referee(now, reply));
        }
    }

    /// Makes a call on a room, if it has clients, and carries out what comes of it.
    pub fn call(&mut self, relay: usize, name: &str, call: impl FnOnce(&mut Room, Duration)) {
        let clock = self.relays[relay].clock;
        let Some(hosted) = self.relays[relay].rooms.get_mut(name) else { return };
        call(&mut hosted.room, self.now + clock);
        while let Some(hosted) = self.relays[relay].rooms.get_mut(name) {
            match (hosted.room.poll_action(), hosted.room.poll_timeout()) {
                (Some(action), _) => self.carry_out(relay, name, action),
                (None, None) => _ = self.relays[relay].rooms.remove(name),
                (None, Some(timeout)) => {
                    hosted.wake = hosted.recall.map_or(Duration::MAX, |due| due.0).min(timeout.saturating_sub(clock));
                    return;
                }
            }
        }
    }

    fn carry_out(&mut self, relay: usize, name: &str, action: Action) {
        if !matches!(action, Action::Send(..) | Action::Journal(_)) {
            self.note(format_args!("relay {relay} does {action:?}"));
        }
        self.watch.action(self.now, relay, &action);
        let host = &mut self.relays[relay];
        let (hosted, store) = (host.rooms.get_mut(name).expect("the room gave this action"), &mut host.store);
        let wire_of = |link| self.wires.iter().position(|wire| wire.link == Some(link));
        match action {
            Action::Recall(id) => hosted.recall = Some((self.now + host.recall_time, id)),
            Action::Begin(header) => {
                store.journals.retain(|journal| journal.id != header.id);
                store.journals.push(Journal { id: header.id, room: name.into(), bytes: Vec::new(), synced: 0 });
                hosted.writing = Some(header.id);
            }
            Action::Resume(id, len) => {
                hosted.writing = Some(id);
                store.bytes(hosted.writing).truncate(len as usize);
            }
            Action::Journal(bytes) => {
                let torn = host.tears_write.take();
                store.bytes(hosted.writing).extend(&bytes[..torn.unwrap_or(usize::MAX).min(bytes.len())]);
                torn.into_iter().for_each(|_| self.crash_relay(relay));
            }
            Action::Secrets(id, bytes) => _ = store.secrets.insert(id, bytes),
            Action::Check(digest) if !store.assets.contains_key(&digest) => hosted.room.handle_missing(digest),
            Action::Check(_) => {}
            Action::Keep(digest, bytes) => _ = store.assets.insert(digest, bytes),
            Action::Send(link, bytes) => {
                wire_of(link).into_iter().for_each(|index| self.queue(index, link, bytes.clone()))
            }
            Action::Close(link, reason) => {
                host.closed.extend(reason);
                if let Some(index) = wire_of(link) {
                    self.wires[index].link = None;
                    self.send_down(index, Item::Close("the relay hung up"));
                }
            }
            Action::Sync => {
                let open = store.journals.iter_mut().filter(|journal| Some(journal.id) == hosted.writing);
                open.for_each(|journal| journal.synced = journal.bytes.len());
            }
            Action::CallReferee(game) => {
                let platform = Platform { name: "the simulator".into(), module: true };
                hosted.referee =
                    Some((Referee::new(self.game.world(), *game, platform, CHECKPOINT_BYTES), Some(self.now)));
            }
            Action::Referee(message) => {
                let (referee, due) =
                    hosted.referee.as_mut().expect("a room writes only to a referee that it has called");
                referee.handle(message);
                due.get_or_insert(self.now);
            }
            Action::DismissReferee => hosted.referee = None,
            Action::Rebook(booking) => _ = host.bookings.insert(name.into(), *booking),
            Action::Ended(result) => host.results.push(*result),
            Action::Denied(..) | Action::Sealed(_) | Action::RefereeFailed(_) => {}
            Action::Desync(desync) => host.desyncs.push(desync),
            Action::Report(report) => host.reports.push(*report),
        }
    }

    /// Sends a room's message, unless the link's queue is over its limit.
    fn queue(&mut self, index: usize, link: Link, bytes: Bytes) {
        let wire = &mut self.wires[index];
        let host = &mut self.relays[wire.relay];
        host.longest_queue = host.longest_queue.max(wire.down.bytes);
        if wire.down.bytes <= SEND_QUEUE_BYTES {
            return self.send_down(index, Item::Message(bytes));
        }
        (wire.link, wire.down) = (None, Pipe::default());
        host.closed.push("the client does not read".into());
        if let Some(hosted) = host.rooms.get_mut(&wire.room) {
            hosted.room.handle_close(self.now + host.clock, link);
        }
        self.send_down(index, Item::Close("the relay hung up"));
    }

    fn wake_peer(&mut self, who: Who) {
        let (now, mut spins) = (self.now + self[who].clock, 0);
        self[who].wake = self.now;
        while self[who].wake.max(self[who].busy_until) <= self.now {
            self.flush(who);
            match self[who].client.poll_event(now) {
                Ok(Some(event)) => self.take_event(who, event),
                result => {
                    self.flush(who);
                    spins += 1;
                    assert!(spins <= MAX_SPINS, "busy loop: client {} stays due at {:?}", who.0, self.now);
                    let peer = &mut self[who];
                    (peer.error, peer.wake) = (result.err(), peer.client.poll_timeout().saturating_sub(peer.clock));
                }
            }
        }
    }

    fn take_event(&mut self, who: Who, event: Event) {
        self.note(format_args!("#{} sees {event:?}", who.0));
        let peer = &mut self.peers[who.0];
        self.watch.event(who, peer, &event);
        if matches!(event, Event::Turn { .. }) {
            peer.busy_until = self.now + peer.step_cost;
            if let Some(seat) = peer.client.seat().filter(|_| peer.bot) {
                let commands = peer.client.simulation().suggest(seat).expect("the game suggests");
                commands.into_iter().for_each(|command| _ = peer.client.send(command));
            }
        }
        peer.recording.append(&mut peer.client.take_recorded());
        peer.events.push(event);
    }

    /// Does what a client needs done on the network. The hosts do so after its step, not during it.
    fn flush(&mut self, who: Who) {
        let now = self.now + self[who].clock;
        while let Some(transmit) = self[who].client.poll_transmit(now) {
            match transmit {
                Transmit::Connect(lane, address) => {
                    self.hang_up(who, lane);
                    let relay = self.relays.iter().position(|relay| relay.address == address);
                    let room = self[who].config.room.clone();
                    self.connect(Some(who), lane, relay.expect("a relay has this address"), room);
                }
                Transmit::Send(lane, bytes) => {
                    let sent = &mut self[who].sent;
                    *sent = (sent.0 + 1, sent.1 + bytes.len() as u64);
                    if let Some(index) = self.wire_of(who, lane) {
                        self.send_up(index, Item::Message(bytes.into()));
                    }
                }
                Transmit::Close(lane) => self.hang_up(who, lane),
            }
        }
    }
}
