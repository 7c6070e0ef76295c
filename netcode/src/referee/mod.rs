//! A room's referee: a client that is always right, and that shows thin clients what they may see.

mod gallery;
mod link;

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use phalanx_core::{Fault, Simulation, Stepped};

use self::gallery::Gallery;
pub(crate) use self::link::{Errand, Failure, Reply, Request, Service};
pub use self::link::{FromReferee, MatchResult, Referees, ToReferee};
use crate::{Client, ClientConfig, ClientError, Entry, Event, GameId, Lane, Link, Platform, Transmit};

/// Its links cannot fall silent, and the room does not time them, so its clock stands still.
const NOW: Duration = Duration::ZERO;

/// A referee, without I/O. It settles a room's prints, supplies its snapshots and its result, and feeds its thin clients.
///
/// Hand it each of the room's messages. Then call [`work`](Self::work) and pass on what [`poll`](Self::poll) gives,
/// until there is no more work.
pub struct Referee<S> {
    client: Client<S>,
    /// The link of each open lane, and how many there have been.
    lanes: BTreeMap<Lane, Link>,
    opened: u64,
    gallery: Gallery,
    errands: VecDeque<(Link, Errand)>,
    errands_first: bool,
    /// The number of entries that the room knows it to have played.
    played: Option<u64>,
    has_result: bool,
    failed: bool,
    replies: VecDeque<Reply>,
}

impl<S: Simulation> Referee<S> {
    /// A referee that plays `game` on `simulation`, which has the game's packs. It keeps up to `checkpoint_bytes` of past
    /// turns, from which it repairs odd clients.
    pub fn new(simulation: S, game: GameId, platform: Platform, checkpoint_bytes: u64) -> Self {
        let mut config = ClientConfig::new("", "", game, [0; 40]);
        (config.name, config.wish.observe) = ("the referee".into(), true);
        (config.platform, config.checkpoint_bytes, config.reconnect_for) = (platform, checkpoint_bytes, Duration::ZERO);
        let mut client = Client::new(simulation, config).expect("only opening a room can fail");
        client.overhear();
        let (lanes, gallery, errands, replies) = Default::default();
        Self {
            client,
            lanes,
            opened: 0,
            gallery,
            errands,
            errands_first: false,
            played: None,
            has_result: false,
            failed: false,
            replies,
        }
    }

    /// The simulation, for reading.
    pub fn simulation(&mut self) -> &mut S {
        self.client.simulation()
    }

    /// Takes a message from the room.
    pub fn handle(&mut self, ToReferee(request): ToReferee) {
        // A lane's earlier links may still be heard from.
        let lane = |link| self.lanes.iter().find(|(_, open)| **open == link).map(|(&lane, _)| lane);
        match request {
            Request::Message(link, bytes) => {
                lane(link).into_iter().for_each(|it| self.client.handle_message(NOW, it, &bytes))
            }
            Request::Closed(link) => {
                lane(link).into_iter().for_each(|it| self.client.handle_close(NOW, it, "it was closed"))
            }
            Request::Thin(link, errand) => self.errands.push_back((link, errand)),
        }
        self.transmit();
    }

    /// Does one piece of work, which is one turn or one errand at most. Returns whether there was any.
    pub fn work(&mut self) -> bool {
        !self.failed
            && self.try_work().unwrap_or_else(|error| {
                self.failed = true;
                let quotes_game = matches!(error, ClientError::Game(ref fault) if !matches!(fault, Fault::Host(_)));
                self.replies.push_back(Reply::Failed(Failure::new(&error, quotes_game)));
                false
            })
    }

    /// The next message for the room.
    pub fn poll(&mut self) -> Option<FromReferee> {
        self.replies.pop_front().map(FromReferee)
    }

    /// Whether it has stopped for good. Its last message says why.
    pub fn has_failed(&self) -> bool {
        self.failed
    }

    fn try_work(&mut self) -> Result<bool, ClientError> {
        // They take turns, and never share the time that one of them may take.
        self.errands_first = !self.errands_first;
        if self.errands_first && self.run_errand()? {
            return Ok(true);
        }
        let mut any = self.transmit();
        // The world stays at an entry until all the events that came of it have been taken.
        while let Some(event) = self.client.poll_event(NOW)? {
            any = true;
            match event {
                Event::Turn { stepped, commands, .. } => self.follow(&Entry::Turn(commands), Some(&stepped))?,
                Event::Entry(entry) => self.follow(&entry, None)?,
                _ => {}
            }
            if !self.client.has_events() {
                break;
            }
        }
        any |= self.transmit();
        let played = self.client.ledger().map(|ledger| ledger.entries);
        if std::mem::replace(&mut self.played, played) != played {
            self.replies.extend(played.map(Reply::Played));
        }
        Ok(any || self.run_errand()?)
    }

    fn run_errand(&mut self) -> Result<bool, Fault> {
        let Some((link, errand)) = self.errands.pop_front() else { return Ok(false) };
        self.gallery.run(&mut self.client, link, errand, &mut self.replies).map(|()| true)
    }

    fn follow(&mut self, entry: &Entry, stepped: Option<&Stepped>) -> Result<(), Fault> {
        if let Some(Stepped { turn, outcome: Some(outcome), .. }) = stepped
            && !std::mem::replace(&mut self.has_result, true)
        {
            let (print, winners) = (self.client.simulation().print(*turn)?, outcome.winners.clone());
            self.replies.push_back(Reply::Ended(MatchResult { turn: *turn, print, winners }));
        }
        self.gallery.follow(&mut self.client, entry, stepped, &mut self.replies)
    }

    fn transmit(&mut self) -> bool {
        let before = self.replies.len();
        while let Some(transmit) = self.client.poll_transmit(NOW) {
            match transmit {
                Transmit::Send(lane, bytes) => {
                    self.replies.extend(self.lanes.get(&lane).map(|&link| Reply::Message(link, bytes)));
                }
                Transmit::Close(lane) => self.replies.extend(self.lanes.remove(&lane).map(Reply::Close)),
                Transmit::Connect(lane, _) => {
                    self.opened += 1;
                    let link = Link::of_referee(self.opened);
                    self.replies.extend(self.lanes.insert(lane, link).map(Reply::Close));
                    self.replies.push_back(Reply::Open(link));
                    self.client.handle_open(NOW, lane);
                }
            }
        }
        self.replies.len() > before
    }
}
