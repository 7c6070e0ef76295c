//! A player's side of one match.

mod clock;

use std::{collections::VecDeque, time::Duration};

use phalanx_core::{Fault, Portable, Print, Refusal, Seat, SeatChange, Setup, Simulation, Stepped};

use self::clock::Clock;
use crate::{
    Command, Desync, Entry, GameId, Header, Ledger, Patience, Settings,
    limits::*,
    wire::{self, Down, Join, PROTOCOL, Packet, Up},
};

/// How a client joins and plays.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClientConfig {
    /// The player's name.
    pub name: String,
    /// The game that the client runs.
    pub game: GameId,
    /// The room to create, if it does not exist.
    pub create: Option<(Setup, Settings)>,
    /// Turns from giving a command to its running. More hides a longer round trip. Strict lockstep needs at least 1.
    pub input_delay: u16,
    /// The turn after which to leave.
    pub last_turn: Option<u64>,
}

impl ClientConfig {
    /// Joins a room that exists, with an input delay of 2 turns.
    pub fn new(name: &str, game: GameId) -> Self {
        Self { name: name.into(), game, create: None, input_delay: 2, last_turn: None }
    }
}

/// What happened to a client, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The client has a seat, and waits for the others. This holds the name in each seat that is taken.
    Lobby(Vec<Option<String>>),
    /// The match began, and the starting world is there.
    Started,
    /// A turn was played. The world stays at this turn until the next poll.
    Turn {
        /// Its number, events and outcome.
        stepped: Stepped,
        /// Its print, if it is a turn that is compared.
        print: Option<Print>,
        /// Every seat's commands in it.
        commands: Vec<Command>,
    },
    /// The game refused one of this client's commands.
    Refused {
        /// The number that [`Client::send`] gave it.
        sequence: u64,
        /// Why.
        refusal: Refusal,
    },
    /// A seat changed hands.
    Seat(SeatChange),
    /// Prints differ, and the match has stopped.
    Desync(Desync),
    /// The client has left, and nothing more will happen.
    Left,
}

/// What ends a client's match.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    /// The room closed the link, and said why.
    #[error("the relay refused: {}", .0.replace(char::is_control, " "))]
    Denied(String),
    /// The relay sent what it must not.
    #[error("the relay broke the protocol: {0}")]
    Protocol(String),
    /// Nothing came for [`SILENCE`].
    #[error("the relay was silent for {SILENCE:?}")]
    Silent,
    /// Turns came faster than they could be played, until [`MAX_INBOX_BYTES`] waited.
    #[error("this client fell too far behind the match")]
    Behind,
    /// The game failed.
    #[error(transparent)]
    Game(#[from] Fault),
}

/// Why a command was not taken. The client plays on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// There is no match to give it in.
    #[error("the match is not running")]
    NotPlaying,
    /// It is over [`MAX_COMMAND_BYTES`].
    #[error("the command has {0} bytes, and the limit is {MAX_COMMAND_BYTES}")]
    TooLarge(usize),
    /// [`MAX_PENDING_BYTES`] of commands wait to be sealed.
    #[error("too many commands wait to be played; try again after a few turns")]
    Backlog,
}

/// A client: it sends a seat's commands, plays the sealed turns on its simulation, and reports its prints.
pub struct Client<S> {
    simulation: S,
    config: ClientConfig,
    seat: Option<Seat>,
    play: Option<Play>,
    /// Messages that are yet to be played, each with its size and the time that it came.
    inbox: VecDeque<(Down, usize, Duration)>,
    inbox_bytes: usize,
    outbox: VecDeque<Up>,
    events: VecDeque<Event>,
    heard: Duration,
    ending: Option<Ending>,
}

#[derive(PartialEq)]
enum Ending {
    /// `Leave` is still to be sent.
    Wanted,
    Asked,
    Done,
}

struct Play {
    header: Header,
    /// As of the entries that were played.
    ledger: Ledger,
    agreed: Option<u64>,
    halted: bool,
    clock: Option<Clock>,
    /// The turn of the last packet.
    upto: u64,
    prints: VecDeque<Print>,
    unsent: VecDeque<(u64, Vec<u8>)>,
    /// The weight of the commands that are given and not yet sealed.
    pending: usize,
    sequence: u64,
}

impl<S: Simulation> Client<S> {
    /// A client whose link has just opened.
    pub fn new(now: Duration, simulation: S, mut config: ClientConfig) -> Self {
        config.input_delay = config.input_delay.min(MAX_DELAY);
        let join = Join { name: config.name.clone(), game: config.game.clone(), create: config.create.clone() };
        let outbox = [Up::Hello { protocol: PROTOCOL, capabilities: 0 }, Up::Join(Box::new(join))].into();
        let (inbox, events) = (VecDeque::new(), VecDeque::new());
        Self {
            simulation,
            config,
            seat: None,
            play: None,
            inbox,
            inbox_bytes: 0,
            outbox,
            events,
            heard: now,
            ending: None,
        }
    }

    /// The simulation, for reading. Changing its world would desync this client.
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

    /// What the match started from, once it has.
    pub fn header(&self) -> Option<&Header> {
        self.play.as_ref().map(|play| &play.header)
    }

    /// The last turn that was played, once the match has started.
    pub fn turn(&self) -> Option<u64> {
        self.play.as_ref().map(|play| play.ledger.turn)
    }

    /// The last turn on which the room is known to agree.
    pub fn agreed(&self) -> Option<u64> {
        self.play.as_ref()?.agreed
    }

    /// Gives an encoded command, and returns its sequence number. It runs when it comes back in a sealed turn.
    pub fn send(&mut self, command: Vec<u8>) -> Result<u64, SendError> {
        let play =
            self.play.as_mut().filter(|play| !play.halted && self.ending.is_none()).ok_or(SendError::NotPlaying)?;
        if command.len() > MAX_COMMAND_BYTES {
            return Err(SendError::TooLarge(command.len()));
        }
        if play.pending + weight(&command) > MAX_PENDING_BYTES {
            return Err(SendError::Backlog);
        }
        (play.pending, play.sequence) = (play.pending + weight(&command), play.sequence + 1);
        play.unsent.push_back((play.sequence, command));
        Ok(play.sequence)
    }

    /// Gives up the seat. [`Event::Left`] follows once the room has judged the last prints.
    pub fn leave(&mut self) {
        self.ending.get_or_insert(Ending::Wanted);
    }

    /// A message arrived. It is played by [`poll_event`](Self::poll_event).
    pub fn handle_message(&mut self, now: Duration, bytes: &[u8]) -> Result<(), ClientError> {
        self.heard = now;
        match wire::decode(bytes).map_err(|error| ClientError::Protocol(error.to_string()))? {
            Some(Down::Timing { since, lateness }) => {
                if let Some(Play { clock: Some(clock), upto, .. }) = &mut self.play {
                    clock.correct(since, lateness, self.config.input_delay, *upto);
                }
            }
            Some(message) => {
                let size = bytes.len() + size_of::<Down>();
                self.inbox_bytes += size;
                self.inbox.push_back((message, size, now));
            }
            None => {}
        }
        if self.inbox_bytes > MAX_INBOX_BYTES { Err(ClientError::Behind) } else { Ok(()) }
    }

    /// The next event. It plays at most one turn, so the caller sees the world after each.
    pub fn poll_event(&mut self, now: Duration) -> Result<Option<Event>, ClientError> {
        while self.events.is_empty()
            && let Some((message, size, arrived)) = self.inbox.pop_front()
        {
            self.inbox_bytes -= size;
            self.dispatch(arrived, message)?;
            // Time spent on a step is not the relay's silence.
            self.heard = now;
        }
        if self.events.is_empty() && now.saturating_sub(self.heard) >= SILENCE && !self.has_left() {
            return Err(ClientError::Silent);
        }
        Ok(self.events.pop_front())
    }

    /// The next message to send.
    pub fn poll_transmit(&mut self, now: Duration) -> Option<Vec<u8>> {
        let message = self.outbox.pop_front().or_else(|| self.packet(now).map(Up::Packet)).or_else(|| {
            self.ending.take_if(|ending| *ending == Ending::Wanted)?;
            self.ending = Some(Ending::Asked);
            Some(Up::Leave)
        });
        message.map(|message| message.to_bytes())
    }

    /// When to poll again even if no message has come.
    pub fn poll_timeout(&self) -> Duration {
        let play = self.play.as_ref().filter(|play| !play.halted && self.ending.is_none());
        let next = play.filter(|play| self.config.last_turn.is_none_or(|last| play.upto < last)).and_then(|play| {
            Some(play.clock.as_ref()?.time((play.upto + 1).saturating_sub(self.config.input_delay.into())))
        });
        next.unwrap_or(Duration::MAX).min(self.heard + SILENCE)
    }

    /// Whether [`Event::Left`] has come.
    pub fn has_left(&self) -> bool {
        self.ending == Some(Ending::Done)
    }

    fn packet(&mut self, now: Duration) -> Option<Packet> {
        let play =
            self.play.as_mut().filter(|play| !play.halted && matches!(self.ending, None | Some(Ending::Wanted)))?;
        let delay = u64::from(self.config.input_delay);
        let upto = play.clock.as_ref().map_or(play.ledger.turn + delay.max(1), |clock| clock.turn(now) + delay);
        let advance =
            upto.min(self.config.last_turn.unwrap_or(u64::MAX)).saturating_sub(play.upto).min(u32::MAX.into());
        // With a clock, prints wait for the next packet that is due anyway.
        let finishing = self.config.last_turn.is_some_and(|last| play.upto >= last) || self.ending.is_some();
        let urgent = play.clock.is_none() || finishing || play.prints.len() >= MAX_PRINTS_PER_PACKET;
        if advance == 0 && (play.prints.is_empty() || !urgent) {
            return None;
        }
        play.upto += advance;
        let (mut commands, mut budget) = (Vec::new(), if advance > 0 { MAX_SEAT_BYTES_PER_TURN } else { 0 });
        while let Some(command) = play.unsent.pop_front_if(|(_, command)| weight(command) <= budget) {
            budget -= weight(&command.1);
            commands.push(command);
        }
        let prints = play.prints.drain(..play.prints.len().min(MAX_PRINTS_PER_PACKET)).collect();
        Some(Packet { advance: advance as u32, commands, prints })
    }

    fn dispatch(&mut self, arrived: Duration, message: Down) -> Result<(), ClientError> {
        let broken = |problem: &str| Err(ClientError::Protocol(problem.into()));
        match (message, &mut self.play) {
            (Down::Hello { protocol, .. }, None) if (PROTOCOL.0..=PROTOCOL.1).contains(&protocol) => {}
            (Down::Denied(reason), _) => return Err(ClientError::Denied(reason)),
            (Down::Ping, _) => self.outbox.push_back(Up::Pong),
            (Down::Lobby { seat, names }, None) => {
                self.seat = Some(seat);
                self.events.push_back(Event::Lobby(names));
            }
            (Down::Start(_) | Down::Entry { .. }, _) if self.ending.is_some() => {}
            (Down::Start(header), None) => self.start(*header)?,
            (Down::Entry { entry, check, unproven }, Some(play)) => {
                play.ledger.append(&entry).map_err(|error| ClientError::Protocol(error.to_string()))?;
                if check != wire::check(play.ledger.chain) {
                    return broken("the chain of entries does not match");
                }
                play.agreed = unproven.and_then(|turns| play.ledger.turn.checked_sub(turns.into()));
                self.play_entry(arrived, entry)?;
            }
            (Down::Desync(desync), play) => {
                play.iter_mut().for_each(|play| play.halted = true);
                self.events.push_back(Event::Desync(desync));
            }
            (Down::Farewell(agreed), play) if self.ending.is_some() => {
                play.iter_mut().for_each(|play| play.agreed = agreed);
                self.ending = Some(Ending::Done);
                self.events.push_back(Event::Left);
            }
            _ => return broken("a message came out of order"),
        }
        Ok(())
    }

    fn start(&mut self, header: Header) -> Result<(), ClientError> {
        header.check().map_err(ClientError::Protocol)?;
        if header.game != self.config.game || self.seat.is_none_or(|seat| seat.index() >= header.setup.seats.len()) {
            return Err(ClientError::Protocol("the match that started is not the one that was joined".into()));
        }
        let ledger = Ledger::new(&header);
        self.simulation.start(&header.setup)?;
        self.outbox.push_back(Up::Ready(self.simulation.print(ledger.turn)?));
        if self.config.last_turn.is_some_and(|last| ledger.turn >= last) {
            self.leave();
        }
        let (upto, prints, unsent) = (ledger.turn, VecDeque::new(), VecDeque::new());
        self.play = Some(Play {
            header,
            ledger,
            agreed: None,
            halted: false,
            clock: None,
            upto,
            prints,
            unsent,
            pending: 0,
            sequence: 0,
        });
        self.events.push_back(Event::Started);
        Ok(())
    }

    fn play_entry(&mut self, arrived: Duration, entry: Entry) -> Result<(), ClientError> {
        let Some(play) = &mut self.play else { return Ok(()) };
        let own = |command: &Command| Some(command.seat) == self.seat;
        let sealed: usize = entry.commands().iter().filter(|command| own(command)).map(|own| weight(&own.bytes)).sum();
        play.pending = play.pending.saturating_sub(sealed);
        let stepped = entry.play(&mut self.simulation, |command, refusal| {
            self.events.extend(own(command).then_some(Event::Refused { sequence: command.sequence, refusal }));
        })?;
        match (entry, stepped) {
            (Entry::Turn(commands), Some(stepped)) => {
                let (turn, settings) = (play.ledger.turn, &play.header.settings);
                let compared = turn.is_multiple_of(settings.print_every.into());
                let print = compared.then(|| self.simulation.print(turn)).transpose()?;
                play.prints.extend(print);
                if settings.patience != Patience::Unlimited {
                    play.clock.get_or_insert_with(|| Clock::new(arrived, turn, settings.period()));
                }
                self.events.push_back(Event::Turn { stepped, print, commands });
                if self.config.last_turn.is_some_and(|last| turn >= last) {
                    self.leave();
                }
            }
            (Entry::Seat(change), _) => self.events.push_back(Event::Seat(change)),
            (Entry::Turn(_), None) => {}
        }
        Ok(())
    }
}
