//! Clients: real ones that play in the background, and bare websockets that say what a test wants.

use std::{
    collections::BTreeMap,
    io::{Read, Write},
    net::TcpStream,
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
    time::Duration,
};

use minimal::Chase;
use phalanx_core::{Portable, Print, Seat, Setup, Simulation};
use phalanx_host_native::{Connection, Error, Linked, client_config};
use phalanx_netcode::{
    Client, ClientConfig, ClientError, Denial, DenialKind, Event, Lane, MatchId, Mirror, Opening, Settings, Token,
    Transmit,
    file::{Reader, Record},
    wire::{self, Down},
};
use tokio_tungstenite::tungstenite::{self, Message, WebSocket, client::IntoClientRequest};

use crate::server::{MODULE, Server, eventually, game};

/// A message that a room skips, as it is optional and unknown.
pub fn filler(bytes: usize) -> Vec<u8> {
    vec![0x7f; bytes]
}

impl Server {
    /// A client that makes the room, at 500 turns a second, if it is not there.
    pub fn client(&self, room: &str, seats: u16) -> ClientConfig {
        let mut config = client_config(&format!("ws://{}", self.address), room, game(MODULE)).unwrap();
        config.opening = Opening::Lobby(Setup::new(7, seats), Settings::default().with_rate(500.0).unwrap());
        config
    }

    /// A room of one that is being played in.
    pub fn playing(&self, room: &str) -> Player {
        let player = Player::start(self.client(room, 1));
        player.plays_on();
        player
    }

    /// A match that was played, and left.
    pub fn played(&self, config: ClientConfig) -> MatchId {
        let (room, player) = (config.room.clone(), Player::start(config));
        let token = format!("Phalanx-Token: {}", player.token.reveal());
        player.plays_on();
        let id = player.leave().id.unwrap();
        let live = || self.get_with(&format!("/rooms.json?room={room}"), &[&token]).json();
        eventually("the room is empty", || live() == serde_json::json!([]));
        id
    }

    pub fn socket(&self, room: &str, headers: &[&str]) -> Bare {
        Bare::over(self.connect(), &format!("ws://{}/rooms/{room}", self.address), headers)
    }

    /// A bare websocket that has asked to join.
    pub fn joining(&self, config: ClientConfig, headers: &[&str]) -> Bare {
        let mut bare = self.socket(&config.room, headers);
        bare.join(config);
        bare
    }

    /// Checks that a match's journal is whole, and has every print that a player saw before its last few turns.
    pub fn assert_journal(&self, seen: &Seen) {
        let bytes = std::fs::read(self.path(&format!("matches/{}.phx", seen.id.unwrap()))).unwrap();
        let (mut file, mut prints) = (Reader::open(&bytes).unwrap(), BTreeMap::new());
        for record in &mut file {
            if let Record::Print(turn, print) = record.unwrap() {
                prints.insert(turn, print);
            }
        }
        assert!(file.unread() == 0 && file.ledger().turn >= seen.turn, "it ends at {}", file.ledger().turn);
        assert!(
            prints.len() > 5 && prints.iter().all(|(turn, print)| seen.prints.get(turn).is_none_or(|own| own == print))
        );
        assert!(!self.path(&format!("matches/{}.phx.cut", seen.id.unwrap())).exists());
    }
}

pub fn settings(config: &mut ClientConfig) -> &mut Settings {
    let Opening::Lobby(_, settings) = &mut config.opening else { panic!("it makes no room") };
    settings
}

#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub id: Option<MatchId>,
    pub seat: Option<Seat>,
    pub turn: u64,
    pub prints: BTreeMap<u64, Print>,
    pub held: Option<String>,
    pub notices: Vec<String>,
    /// Why each link was lost.
    pub outages: Vec<String>,
    pub diverged: bool,
    pub error: Option<ClientError>,
    /// Set by the test: with `true` it gives up its seat, and with `false` it vanishes.
    leaves: Option<bool>,
    /// Likewise, to be given.
    command: Option<Vec<u8>>,
}

pub struct Player {
    pub token: Token,
    seen: Arc<Mutex<Seen>>,
    thread: Option<JoinHandle<()>>,
}

fn play<S: Simulation>(mut connection: Connection<S>, seen: &Mutex<Seen>) {
    let mut leaving = false;
    loop {
        let (event, mut seen) = (connection.poll(), seen.lock().unwrap());
        let (client, idle) = (connection.client(), matches!(event, Ok(None)));
        match event {
            Ok(Some(Event::Turn { stepped, print, .. })) => {
                seen.turn = stepped.turn;
                seen.prints.extend(print.map(|print| (stepped.turn, print)));
            }
            Ok(Some(Event::Notice(text))) => seen.notices.push(text),
            Ok(Some(Event::Reconnecting(why))) => seen.outages.push(why),
            Ok(Some(Event::Diverged)) => seen.diverged = true,
            Ok(_) => {}
            Err(Error::Client(error)) => return seen.error = Some(error),
            Err(error) => panic!("{error}"),
        }
        (seen.id, seen.seat) = (client.header().map(|header| header.id).or(seen.id), client.seat().or(seen.seat));
        seen.held = client.ledger().and_then(|ledger| ledger.held.clone());
        seen.command.take().into_iter().for_each(|command| _ = client.send(command).unwrap());
        if seen.leaves == Some(false) || idle && client.has_ended() {
            return;
        } else if seen.leaves == Some(true) && !std::mem::replace(&mut leaving, true) {
            client.leave();
        } else if idle {
            drop(seen);
            connection.wait(Duration::from_millis(5)).unwrap();
        }
    }
}

impl Player {
    pub fn start(config: ClientConfig) -> Self {
        Self::of::<Chase>(config)
    }

    pub fn of<G: phalanx_core::Game>(config: ClientConfig) -> Self {
        let (token, seen) = (config.token, Arc::new(Mutex::default()));
        let shared = seen.clone();
        let thread = thread::spawn(move || match config.wish.thin {
            true => play(Connection::open(Mirror::new(Linked::<G>::new()).unwrap(), config).unwrap(), &shared),
            false => play(Connection::open(Linked::<G>::new(), config).unwrap(), &shared),
        });
        Self { token, seen, thread: Some(thread) }
    }

    pub fn seen(&self) -> Seen {
        self.seen.lock().unwrap().clone()
    }

    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&Seen) -> bool) -> Seen {
        eventually(what, || {
            let seen = self.seen.lock().unwrap();
            assert!(seen.error.is_none() || holds(&seen), "{:?} came before {what}", seen.error);
            holds(&seen)
        });
        self.seen()
    }

    /// Waits for some more turns.
    #[track_caller]
    pub fn plays_on(&self) -> Seen {
        let turn = self.seen().turn;
        self.until("it plays on", |seen| seen.turn >= turn + 20)
    }

    #[track_caller]
    pub fn is_denied(&self, kind: DenialKind, text: &str) {
        match self.until("it is denied", |seen| seen.error.is_some()).error {
            Some(ClientError::Denied(denial)) if denial.kind == kind && denial.reason.contains(text) => {}
            other => panic!("{other:?}"),
        }
    }

    pub fn give(&self, command: &impl Portable) {
        self.seen.lock().unwrap().command = Some(command.to_bytes());
    }

    pub fn leave(mut self) -> Seen {
        self.seen.lock().unwrap().leaves = Some(true);
        self.thread.take().unwrap().join().unwrap();
        self.seen()
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        _ = self.seen.lock().map(|mut seen| seen.leaves = Some(false));
        _ = self.thread.take().map(JoinHandle::join);
    }
}

pub struct Bare<S = TcpStream>(pub WebSocket<S>);

impl<S: Read + Write> Bare<S> {
    pub fn over(stream: S, url: &str, headers: &[&str]) -> Self {
        let mut request = url.into_client_request().unwrap();
        for (name, value) in headers.iter().map(|line| line.split_once(": ").unwrap()) {
            request.headers_mut().append(name.parse::<hyper::header::HeaderName>().unwrap(), value.parse().unwrap());
        }
        Self(tungstenite::client(request, stream).map_err(|error| error.to_string()).unwrap().0)
    }

    /// The relay may have closed already. What it said before is what counts.
    pub fn send(&mut self, message: Vec<u8>) {
        _ = self.0.send(Message::Binary(message.into()));
    }

    pub fn join(&mut self, config: ClientConfig) {
        greeting(config).into_iter().for_each(|message| self.send(message));
    }

    /// The next message; none once the link is closed.
    pub fn next(&mut self) -> Option<Down> {
        loop {
            match self.0.read() {
                Ok(Message::Binary(bytes)) => return Some(wire::decode(&bytes).unwrap().unwrap()),
                Ok(_) => {}
                Err(tungstenite::Error::Io(error)) if error.kind() == std::io::ErrorKind::WouldBlock => {
                    panic!("the relay says nothing")
                }
                Err(_) => return None,
            }
        }
    }

    /// The message that says whether it is let in.
    pub fn verdict(&mut self) -> Option<Down> {
        let decides = |message: &Down| {
            matches!(message, Down::Lobby(_) | Down::Welcome(_) | Down::Waiting(_) | Down::Denied(_) | Down::Retry(_))
        };
        std::iter::from_fn(|| self.next()).find(decides)
    }

    #[track_caller]
    pub fn admitted(mut self) -> Self {
        let verdict = self.verdict();
        assert!(matches!(verdict, Some(Down::Lobby(_) | Down::Welcome(_) | Down::Waiting(_))), "{verdict:?}");
        self
    }

    /// Reads to the end, and gives the last message.
    pub fn last(&mut self) -> Option<Down> {
        std::iter::from_fn(|| self.next()).last()
    }

    #[track_caller]
    pub fn is_denied(&mut self, kind: DenialKind, text: &str) {
        match self.last() {
            Some(Down::Denied(Denial { kind: given, reason, .. })) if given == kind && reason.contains(text) => {}
            other => panic!("{other:?}"),
        }
    }

    #[track_caller]
    pub fn must_retry(&mut self, text: &str) {
        match self.last() {
            Some(Down::Retry(reason)) if reason.contains(text) => {}
            other => panic!("{other:?}"),
        }
    }
}

/// A client's `Hello` and `Join`.
pub fn greeting(config: ClientConfig) -> Vec<Vec<u8>> {
    let mut client = Client::new(Linked::<Chase>::new(), config).unwrap();
    assert!(matches!(client.poll_transmit(Duration::ZERO), Some(Transmit::Connect(..))));
    client.handle_open(Duration::ZERO, Lane::Turns);
    let sent = std::iter::from_fn(|| client.poll_transmit(Duration::ZERO));
    sent.filter_map(|sent| if let Transmit::Send(_, message) = sent { Some(message) } else { None }).collect()
}
