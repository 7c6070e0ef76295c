//! A player's or observer's side of one match.

mod api;
mod clock;
mod dial;
mod outgoing;
mod past;
mod play;
mod predict;
mod receive;
mod repair;
mod replica;
mod thin;
mod transfer;

use std::{collections::VecDeque, time::Duration};

use phalanx_core::{Fault, Portable, Refusal, Seat, Simulation, Spot};

pub use self::api::{
    ClientConfig, ClientError, Cue, CueState, Delay, Event, Lane, Opening, Progress, Repair, SendError, Stats, Transmit,
};
use self::{
    dial::Dial,
    outgoing::Outgoing,
    predict::Prediction,
    repair::Cases,
    replica::Replica,
    thin::Thin,
    transfer::{Load, Transfer},
};
use crate::{
    Header, Ledger, MatchId, Settings,
    file::{Ending, Writer},
    limits::MAX_TEXT_BYTES,
    wire::{self, Control, Join, Origin, PROTOCOL, Plan, Talk, Up, Want},
};

/// A client: it sends a seat's commands, plays the stream on its simulation, reports its prints, and finds its way
/// back into the match by itself.
///
/// A host drives it, such as `phalanx_host_native::Connection`.
// After any call, the host polls for transmits and events until neither gives any.
pub struct Client<S> {
    simulation: S,
    config: ClientConfig,
    origin: Origin,
    dial: Dial,
    link: Link,
    /// When the room was last heard, and the silence after which the link counts as dead.
    heard: Duration,
    timeout: Duration,
    /// Whether any link has opened, and whether the last was lost.
    reached: bool,
    interrupted: bool,
    /// When to look for the match at the next relay.
    move_at: Option<Duration>,
    seat: Option<Seat>,
    claimed: Option<u64>,
    replica: Option<Replica>,
    /// Whether [`Event::Started`] has come for the replica.
    started: bool,
    /// The room's last turn when this link was welcomed, or was last sent past entries.
    newest: u64,
    agreed: Option<u64>,
    halted: bool,
    /// Whether it has given its world up for wrong, and has no other yet.
    needs_world: bool,
    leaving: bool,
    /// Whether the room waits to be asked for more past entries.
    owes_more: bool,
    /// The game's speed condition, and what the room was last told of it.
    caps_speed: Option<bool>,
    asked_cap: Option<bool>,
    /// The number of entries when the game was last asked, for this link, whether it is busy.
    asked_busy: Option<u64>,
    outgoing: Outgoing,
    prediction: Prediction,
    cases: Cases,
    thin: Thin,
    /// For a referee: every seat's refusals since it last looked, each with its sequence number.
    overheard: Option<Vec<(Seat, u64, Refusal)>>,
    /// What the room wants, and what is ready to be supplied before that.
    wanted: Vec<Want>,
    loads: VecDeque<Load>,
    transfer: Option<Transfer>,
    /// How many snapshots in a row were bad, and the number of entries at the last.
    bad_snapshots: (u32, u64),
    recorder: Option<(MatchId, Writer)>,
    recorded: Vec<u8>,
    /// The turn after which its recording takes the next snapshot to seek from.
    snapshot_due: u64,
    /// Whether its recording has yet to get the repaired world. That comes a turn later, so the wrong prints stay.
    owes_rebase: bool,
    outbox: VecDeque<Transmit>,
    events: VecDeque<Event>,
    failure: Option<ClientError>,
    stats: Stats,
}

/// The state of the lane for the stream.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// Until this time.
    Resting(Duration),
    Dialling,
    /// In the lobby, or waiting for the room or for a world.
    Joining,
    Playing,
    /// `Leave` has been sent.
    Leaving,
    /// The client has left or failed.
    Ended,
}

fn hello() -> Up {
    Up::Hello { protocol: PROTOCOL, capabilities: 0 }
}

impl<S: Simulation> Client<S> {
    /// A client that is about to connect. If it opens the room with a save, that is played first.
    #[doc(hidden)]
    pub fn new(mut simulation: S, mut config: ClientConfig) -> Result<Self, ClientError> {
        config.record &= !config.wish.thin;
        let (origin, save) = match std::mem::replace(&mut config.opening, Opening::None) {
            Opening::None => (Origin::Existing, None),
            Opening::Lobby(setup, settings) => {
                let options = simulation.seat_options(&setup)?;
                (Origin::Lobby(Box::new(Plan { setup, settings, options }), None), None)
            }
            Opening::Save(ending, settings, seats) => (Origin::Save(seats), Some((ending, settings))),
        };
        let mut client = Self {
            simulation,
            origin,
            dial: Dial::new(&config.relay, config.session),
            link: Link::Resting(Duration::ZERO),
            heard: Duration::ZERO,
            timeout: Settings::default().timeout(),
            reached: false,
            interrupted: false,
            move_at: None,
            seat: None,
            claimed: None,
            replica: None,
            started: false,
            newest: 0,
            agreed: None,
            halted: false,
            needs_world: false,
            leaving: false,
            owes_more: false,
            caps_speed: None,
            asked_cap: None,
            asked_busy: None,
            outgoing: Outgoing::default(),
            prediction: Prediction::default(),
            cases: Cases::default(),
            thin: Thin::default(),
            overheard: None,
            wanted: Vec::new(),
            loads: VecDeque::new(),
            transfer: None,
            bad_snapshots: (0, 0),
            recorder: None,
            recorded: Vec::new(),
            snapshot_due: 0,
            owes_rebase: false,
            outbox: VecDeque::new(),
            events: VecDeque::new(),
            failure: None,
            stats: Stats::default(),
            config,
        };
        save.map(|(ending, settings)| client.open_save(&ending, settings)).transpose()?;
        Ok(client)
    }

    /// Makes the save's world the start of a new match in this client's room.
    fn open_save(&mut self, save: &Ending, settings: Settings) -> Result<(), ClientError> {
        let ledger = save.replay(&self.config.game, &mut self.simulation)?;
        let (id, room) = (MatchId(self.config.session.to_le_bytes()), self.config.room.clone());
        let print = self.simulation.print(ledger.turn)?;
        let world = self.config.record.then(|| self.simulation.save(ledger.turn)).transpose()?;
        let locked = self.config.wish.password.is_some() || self.config.wish.ticket.is_some();
        self.adopt(Header { id, room, settings, locked, ..save.header().clone() }, ledger, print, world.as_deref())?;
        if let Some(replica) = &mut self.replica {
            save.open_entries()
                .into_iter()
                .for_each(|entry| replica.log.append(entry).expect("the save holds this stream"));
        }
        Ok(())
    }

    /// The simulation, for its queries and suggestions. Changing its world would desync this client.
    pub fn simulation(&mut self) -> &mut S {
        &mut self.simulation
    }

    /// The simulation, for typed access to a linked game.
    pub fn simulation_ref(&self) -> &S {
        &self.simulation
    }

    /// This client's seat, once it has one.
    pub fn seat(&self) -> Option<Seat> {
        self.seat
    }

    /// What the match started from, once the client has a world.
    pub fn header(&self) -> Option<&Header> {
        self.replica.as_ref().map(|replica| &replica.header)
    }

    /// Turn, seats, host, pause and speed as of the entries that were played, once the client has a world.
    pub fn ledger(&self) -> Option<&Ledger> {
        self.replica.as_ref().map(|replica| &replica.played)
    }

    /// The last turn that was played, once the client has a world.
    pub fn turn(&self) -> Option<u64> {
        self.ledger().map(|ledger| ledger.turn)
    }

    /// The last whole turn of the world as it is now: [`turn`](Self::turn), or a later one that is predicted.
    pub fn shown_turn(&self) -> Option<u64> {
        self.turn().map(|turn| turn + self.prediction.lead())
    }

    /// Changes [`ClientConfig::predict`] and the input delay, at any time.
    pub fn set_predict(&mut self, window: u16, input_delay: Delay) {
        (self.config.predict, self.config.input_delay) = (window, input_delay);
    }

    /// What the client has counted so far.
    pub fn stats(&self) -> Stats {
        Stats { round_trip: self.outgoing.round_trip, ..self.stats }
    }

    /// Asks how well each seat keeps up, which [`Event::Gauges`] answers. Once or twice a second is plenty.
    pub fn ask_gauges(&mut self) -> Result<(), SendError> {
        self.tell(&Up::Gauges)
    }

    /// For tests and demos of repair: flips a bit of this client's world in the next sealed turn.
    pub fn corrupt(&mut self, spot: Spot) -> Result<(), Fault> {
        // In a predicted turn, the next rollback would mend it.
        self.drop_predictions()?;
        self.simulation.corrupt(spot).map(|()| self.prediction.suspended = true)
    }

    /// How many turns are known to be sealed, and not yet played.
    pub fn behind(&self) -> u64 {
        self.replica.as_ref().map_or(0, |replica| replica.log.head().turn.max(self.newest) - replica.played.turn)
    }

    /// The last turn on which the room is known to agree.
    pub fn agreed(&self) -> Option<u64> {
        self.agreed
    }

    /// The input delay in turns, as it is now and as far as prediction does not hide it.
    pub fn input_delay(&self) -> u16 {
        self.delays().1
    }

    /// Whether [`Event::Left`] or an error has come, or is the next to.
    pub fn has_ended(&self) -> bool {
        self.link == Link::Ended
    }

    /// Gives an encoded command, and returns its sequence number. It runs when it comes back in the stream, exactly
    /// once, even if the connection is lost meanwhile.
    pub fn send(&mut self, command: Vec<u8>) -> Result<u64, SendError> {
        match self.seat {
            _ if !self.started || self.halted || self.leaving || self.has_ended() => Err(SendError::NotPlaying),
            None => Err(SendError::Observer),
            Some(_) => self.outgoing.give(command, self.prediction.births.as_ref()),
        }
    }

    /// Asks something of the room. If it is not allowed, an [`Event::Notice`] says why.
    pub fn control(&mut self, control: Control) -> Result<(), SendError> {
        if control == Control::Begin {
            self.move_at = None;
        }
        // A lobby that is joined again should find this client as it was.
        match &control {
            Control::Ready(ready) => self.config.wish.unready = !ready,
            Control::Choose(options) => self.config.wish.options.clone_from(options),
            _ => {}
        }
        self.tell(&Up::Control(control))
    }

    /// Sends chat or an opaque message to these seats, or else to everybody. It is not part of the stream.
    pub fn say(&mut self, to: Option<Vec<Seat>>, talk: Talk) -> Result<(), SendError> {
        if talk.len() > MAX_TEXT_BYTES {
            return Err(SendError::TooLong(talk.len()));
        }
        self.tell(&Up::Say(to, talk))
    }

    /// A save of the match as this client has it, at any time once it has a world. Any relay can resume from it.
    pub fn save(&mut self) -> Result<Vec<u8>, Fault> {
        if self.is_thin() {
            return Err(Fault::Unsupported);
        }
        self.replica.as_ref().ok_or(Fault::NotStarted)?.save(&mut self.simulation)
    }

    /// The bytes of its own match file since the last call, with its own prints. See [`ClientConfig::record`].
    pub fn take_recorded(&mut self) -> Vec<u8> {
        // Until the welcome, a save's world may yet give way to that of a match that another client opened.
        if self.started { std::mem::take(&mut self.recorded) } else { Vec::new() }
    }

    /// Gives up the seat. [`Event::Left`] follows once the room has judged the last prints.
    pub fn leave(&mut self) {
        self.leaving = true;
    }

    /// A lane's websocket has opened.
    #[doc(hidden)]
    pub fn handle_open(&mut self, now: Duration, lane: Lane) {
        if lane == Lane::Bulk {
            return self.bulk_opened();
        }
        if self.link == Link::Dialling && !self.dial.opened() {
            self.disconnect(Link::Resting(now));
        } else if self.link == Link::Dialling {
            (self.link, self.heard, self.reached) = (Link::Joining, now, true);
            let ClientConfig { name, platform, game, token, session, mut wish, assets, .. } = self.config.clone();
            wish.seat = self.seat.or(wish.seat);
            let (origin, claimed, position) =
                (self.origin.clone(), self.claimed, self.replica.as_ref().map(Replica::position));
            let join = Join {
                name,
                platform,
                game,
                token,
                session,
                wish,
                origin,
                claimed,
                position,
                needs_world: self.needs_world,
                has_assets: !assets.is_empty(),
            };
            [hello(), Up::Join(Box::new(join))].iter().for_each(|message| self.transmit(Lane::Turns, message));
        }
    }

    /// A message arrived on a lane.
    #[doc(hidden)]
    pub fn handle_message(&mut self, now: Duration, lane: Lane, bytes: &[u8]) {
        if !self.is_connected() {
            return;
        }
        self.stats.received += bytes.len() as u64;
        let handled = match (wire::decode(bytes), lane) {
            (Err(error), _) => Err(ClientError::Protocol(error.to_string())),
            (Ok(None), _) => Ok(()),
            (Ok(Some(message)), Lane::Bulk) => self.bulk_message(now, message),
            (Ok(Some(message)), Lane::Turns) => {
                self.heard = now;
                self.receive(now, message, bytes.len())
            }
        };
        handled.unwrap_or_else(|error| self.fail(error));
    }

    /// A lane's websocket closed, or did not open, for this reason.
    #[doc(hidden)]
    pub fn handle_close(&mut self, now: Duration, lane: Lane, why: &str) {
        match lane {
            Lane::Turns => self.lose(now, why.into()),
            Lane::Bulk => self.bulk_closed(now, why),
        }
    }

    /// The next event. It plays at most one entry, so the caller sees the world after each.
    /// Hand in all messages that have come before this call, or a long step would look like the relay's silence.
    #[doc(hidden)]
    pub fn poll_event(&mut self, now: Duration) -> Result<Option<Event>, ClientError> {
        if self.events.is_empty() && !self.has_ended() {
            self.work(now).unwrap_or_else(|error| self.fail(error));
        }
        match (self.events.pop_front(), &self.failure) {
            (None, Some(error)) => Err(error.clone()),
            (event, _) => Ok(event),
        }
    }

    /// The next thing to do on the network.
    #[doc(hidden)]
    pub fn poll_transmit(&mut self, now: Duration) -> Option<Transmit> {
        if self.outbox.is_empty() {
            match self.link {
                Link::Resting(until) if now >= until && !self.leaving => {
                    (self.link, self.heard) = (Link::Dialling, now);
                    self.outbox.push_back(Transmit::Connect(Lane::Turns, self.dial.relay().into()));
                }
                Link::Joining | Link::Playing => self.speak(now),
                _ => {}
            }
        }
        let transmit = self.outbox.pop_front();
        if let Some(Transmit::Send(_, bytes)) = &transmit {
            self.stats.sent += bytes.len() as u64;
        }
        transmit
    }

    /// When to poll again even if nothing has happened.
    #[doc(hidden)]
    pub fn poll_timeout(&self) -> Duration {
        let silence = match self.link {
            Link::Ended => return Duration::MAX,
            _ if self.should_predict() => return Duration::ZERO,
            Link::Resting(until) => return until,
            _ => self.transfer.as_ref().map_or(self.heard, |transfer| transfer.heard.min(self.heard)) + self.timeout,
        };
        let sending = self.link == Link::Playing && !self.halted && self.seat.is_some();
        let packet =
            self.outgoing.deadline(self.delays().0, self.config.last_turn.unwrap_or(u64::MAX)).filter(|_| sending);
        packet.into_iter().chain(self.move_at).fold(silence, Duration::min)
    }

    fn work(&mut self, now: Duration) -> Result<(), ClientError> {
        let silent = |heard: Duration| now >= heard + self.timeout;
        if !matches!(self.link, Link::Resting(_)) && silent(self.heard) {
            // A `Duration`'s own formatting would add 3 KB to a browser's download.
            let millis = self.timeout.as_millis() as u32;
            let (count, unit) = if millis.is_multiple_of(1000) { (millis / 1000, "s") } else { (millis, "ms") };
            self.lose(now, format!("it was silent for {count}{unit}"));
        } else if self.transfer.as_ref().is_some_and(|transfer| silent(transfer.heard)) {
            self.bulk_closed(now, "it was silent");
        } else if self.move_at.take_if(|at| now >= *at).is_some() && self.dial.move_on() {
            self.lose(now, "too few seats came to this relay".into());
        }
        self.prediction.births.iter_mut().for_each(|births| births.forgive(now));
        self.load_if_fetched()?;
        self.tend_cases()?;
        self.supply_next(now)?;
        if self.events.is_empty() {
            self.play_next(now)?;
            self.tell_if_busy()?;
        }
        if self.events.is_empty() && self.should_predict() {
            self.predict(now)?;
        }
        if self.leaving && matches!(self.link, Link::Resting(_) | Link::Dialling) {
            self.finish();
        }
        Ok(())
    }

    /// Queues the next message that is made on demand.
    fn speak(&mut self, now: Duration) {
        if let Some(replica) = self.replica.as_ref().filter(|_| self.link == Link::Playing && !self.halted) {
            let (delay, played, settings) = (self.delays().0, replica.played.turn, &replica.header.settings);
            let prompt = settings.turn_based || replica.log.head().is_paused();
            // Neither an observer nor a turn-based room has turns to promise, and one who leaves promises no more.
            let promises = self.seat.is_some() && !settings.turn_based && !self.leaving;
            let last_turn = if promises { self.config.last_turn.unwrap_or(u64::MAX) } else { 0 };
            let more = self.owes_more && replica.next().is_none();
            if let Some(packet) = self.outgoing.packet(now, played + u64::from(delay.max(1)), delay, last_turn, prompt)
            {
                return self.transmit(Lane::Turns, &Up::Packet(packet));
            } else if more {
                self.owes_more = false;
                return self.transmit(Lane::Turns, &Up::More);
            }
        }
        // Without its module and packs, the journal of a short match could not be played again.
        if self.leaving && !self.owes_assets() {
            self.transmit(Lane::Turns, &Up::Leave);
            self.link = Link::Leaving;
            self.drop_duties();
        } else if let Some(piece) = self.next_piece() {
            self.transmit(Lane::Bulk, &piece);
        }
    }

    fn is_connected(&self) -> bool {
        matches!(self.link, Link::Joining | Link::Playing | Link::Leaving)
    }

    fn tell(&mut self, message: &Up) -> Result<(), SendError> {
        matches!(self.link, Link::Joining | Link::Playing)
            .then(|| self.transmit(Lane::Turns, message))
            .ok_or(SendError::NotConnected)
    }

    fn transmit(&mut self, lane: Lane, message: &Up) {
        self.outbox.push_back(Transmit::Send(lane, message.to_bytes()));
    }

    /// The link is gone: the client tries again, unless it was leaving anyway or has tried enough.
    fn lose(&mut self, now: Duration, why: String) {
        let relay = self.dial.relay().to_owned();
        match self.link {
            Link::Resting(_) | Link::Ended => {}
            Link::Leaving => self.finish(),
            _ if !self.reached => self.fail(ClientError::Unreachable(relay, why)),
            link => match self.dial.failed(now, self.config.reconnect_for) {
                None => self.fail(ClientError::Lost(relay, why)),
                Some(until) => {
                    self.disconnect(Link::Resting(until));
                    self.interrupted = true;
                    self.events.extend((link != Link::Dialling).then_some(Event::Reconnecting(why)));
                }
            },
        }
    }

    fn disconnect(&mut self, link: Link) {
        (self.link, self.move_at, self.owes_more) = (link, None, false);
        self.outbox = [Transmit::Close(Lane::Turns)].into();
        self.drop_duties();
    }

    /// Forgets what the room has asked of this link.
    fn drop_duties(&mut self) {
        (self.wanted, self.loads, self.cases) = Default::default();
        self.end_transfer();
        self.drop_questions();
    }

    fn finish(&mut self) {
        self.disconnect(Link::Ended);
        self.events.push_back(Event::Left);
    }

    fn fail(&mut self, error: ClientError) {
        self.disconnect(Link::Ended);
        self.failure = Some(error);
    }
}

/// What a referee needs of the client inside it.
impl<S: Simulation> Client<S> {
    pub(crate) fn overhear(&mut self) {
        self.overheard = Some(Vec::new());
    }

    pub(crate) fn take_overheard(&mut self) -> Vec<(Seat, u64, Refusal)> {
        self.overheard.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub(crate) fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    pub(crate) fn parts(&mut self) -> Option<(&mut dyn Simulation, &Header, &Ledger)> {
        let replica = self.replica.as_ref()?;
        Some((&mut self.simulation, &replica.header, &replica.played))
    }
}
