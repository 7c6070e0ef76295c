//! Thousands of clients on one thread, each on real websockets, and a tally of the turns that reach them.

use std::{
    cell::RefCell,
    future::pending,
    net::SocketAddr,
    rc::Rc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use futures_util::{SinkExt, StreamExt};
use phalanx_netcode::{Lane, Transmit};
use tokio::{
    net::TcpStream,
    task::{LocalSet, spawn_local},
    time::{MissedTickBehavior, interval, sleep},
};
use tokio_tungstenite::{
    WebSocketStream, client_async_with_config,
    tungstenite::{self, Message, protocol::WebSocketConfig},
};

use super::TURN;

/// How often a client is polled even if nothing arrives. Strict lockstep needs no timer for its turns.
const IDLE_POLL: Duration = Duration::from_millis(500);

/// A client that has had no turn for this long has lost the rest.
const SILENCE: Duration = Duration::from_secs(1);

const START_TIMEOUT: Duration = Duration::from_secs(30);

/// The library clears its buffer for each read.
const READ_BUFFER_BYTES: usize = 512;

pub type Socket = WebSocketStream<TcpStream>;

/// One client's side of a protocol.
pub trait Speaker {
    fn opened(&mut self, now: Duration, lane: Lane);
    fn heard(&mut self, now: Duration, lane: Lane, bytes: &[u8]);
    fn closed(&mut self, now: Duration, lane: Lane, why: &str);
    fn poll(&mut self, now: Duration) -> Option<Step>;
}

/// What has happened to a speaker, or what it needs done.
pub enum Step {
    /// It played the turn with this number.
    Turn(u64),
    Transmit(Transmit),
    /// Something happened that a healthy match is spared.
    Trouble(String),
    Done,
}

/// What the clients have seen.
#[derive(Default)]
pub struct Tally {
    /// Turns that were played, summed over the clients, and the time between each and the client's last.
    pub turns: u64,
    gaps: Vec<Duration>,
    /// Turns whose numbers a client skipped.
    pub skipped: u64,
    /// Turns that clients which have fallen silent should have had by now.
    pub overdue: u64,
    /// The bytes of the messages to the clients, and from them.
    pub down: u64,
    pub up: u64,
    pub troubles: Vec<String>,
}

impl Tally {
    /// The mean time from one turn to the next, in milliseconds.
    pub fn mean_turn(&self) -> f64 {
        self.gaps.iter().sum::<Duration>().as_secs_f64() * 1e3 / self.gaps.len() as f64
    }

    /// The milliseconds by which 99% of those times are off a turn's length, at most.
    pub fn jitter(&self) -> f64 {
        let mut offsets = Vec::from_iter(self.gaps.iter().map(|gap| gap.abs_diff(TURN)));
        offsets.sort_unstable();
        offsets.get(offsets.len() * 99 / 100).map_or(f64::NAN, |offset| offset.as_secs_f64() * 1e3)
    }
}

/// Drives clients of one server.
#[derive(Clone)]
pub struct Generator(Rc<Shared>);

struct Shared {
    address: SocketAddr,
    began: Instant,
    tally: RefCell<Tally>,
    /// Each client's last turn, and when it came.
    latest: RefCell<Vec<Option<(u64, Duration)>>>,
}

/// Runs a generator's work on this thread. All its clients are gone afterwards.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    crate::server::allow_many_files()?;
    LocalSet::new().block_on(&tokio::runtime::Builder::new_current_thread().enable_all().build()?, work)
}

pub async fn connect(address: SocketAddr, room: &str) -> Result<Socket> {
    let stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    let config = WebSocketConfig::default().read_buffer_size(READ_BUFFER_BYTES);
    Ok(client_async_with_config(format!("ws://{address}/rooms/{room}"), stream, Some(config)).await?.0)
}

async fn next(socket: &mut Option<Socket>) -> Option<tungstenite::Result<Message>> {
    match socket {
        Some(socket) => socket.next().await,
        None => pending().await,
    }
}

impl Generator {
    pub fn new(address: SocketAddr) -> Self {
        Self(Rc::new(Shared { address, began: Instant::now(), tally: RefCell::default(), latest: RefCell::default() }))
    }

    /// The time that speakers are told.
    pub fn now(&self) -> Duration {
        self.0.began.elapsed()
    }

    /// Starts a client that stays.
    pub fn spawn(&self, room: String, mut speaker: impl Speaker + 'static) {
        let this = self.clone();
        spawn_local(async move { this.drive(&room, &mut speaker).await });
    }

    /// Waits until each of so many clients has played a turn.
    pub async fn started(&self, clients: usize) -> Result<()> {
        let (deadline, playing) = (self.now() + START_TIMEOUT, || self.0.latest.borrow().iter().flatten().count());
        while playing() < clients {
            if let Some(trouble) = self.0.tally.borrow().troubles.first() {
                bail!("a client did not start: {trouble}");
            } else if self.now() > deadline {
                bail!("only {} of {clients} clients had a turn in {START_TIMEOUT:?}", playing());
            }
            sleep(TURN).await;
        }
        Ok(())
    }

    /// The tally since the last call.
    pub fn take(&self) -> Tally {
        let (mut tally, now) = (self.0.tally.take(), self.now());
        let silences = Vec::from_iter(self.0.latest.borrow().iter().flatten().map(|&(_, at)| now - at));
        let missed = silences.iter().filter(|&&silence| silence > SILENCE).map(|it| it.div_duration_f64(TURN) as u64);
        tally.overdue = missed.sum();
        tally
    }

    /// Drives a client until it is done.
    pub async fn drive(&self, room: &str, speaker: &mut impl Speaker) {
        self.drive_until(room, speaker, false).await;
    }

    /// Drives a client up to its first turn, and hands over its link.
    pub async fn first_turn(&self, room: &str, speaker: &mut impl Speaker) -> Result<Socket> {
        self.drive_until(room, speaker, true).await.context("the client had no turn")
    }

    async fn drive_until(&self, room: &str, speaker: &mut impl Speaker, first_turn: bool) -> Option<Socket> {
        let number = self.0.latest.borrow().len();
        self.0.latest.borrow_mut().push(None);
        let (mut sockets, mut idle) = ([None, None], interval(IDLE_POLL));
        idle.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut now = self.now();
        loop {
            while let Some(step) = speaker.poll(now) {
                match step {
                    Step::Turn(_) if first_turn => return sockets[Lane::Turns as usize].take(),
                    Step::Turn(turn) => self.count(number, turn, now),
                    Step::Transmit(transmit) => self.transmit(room, transmit, &mut sockets, speaker).await,
                    Step::Trouble(trouble) => self.0.tally.borrow_mut().troubles.push(format!("{room}: {trouble}")),
                    Step::Done => {
                        self.0.latest.borrow_mut()[number] = None;
                        return None;
                    }
                }
            }
            let [turns, bulk] = &mut sockets;
            let arrived = tokio::select! {
                biased;
                message = next(turns) => Some((Lane::Turns, message)),
                message = next(bulk) => Some((Lane::Bulk, message)),
                _ = idle.tick() => None,
            };
            now = self.now();
            match arrived {
                Some((lane, Some(Ok(Message::Binary(bytes))))) => {
                    self.0.tally.borrow_mut().down += bytes.len() as u64;
                    speaker.heard(now, lane, &bytes);
                }
                Some((lane, ended @ (None | Some(Err(_))))) => {
                    sockets[lane as usize] = None;
                    speaker.closed(
                        now,
                        lane,
                        &ended.and_then(Result::err).map_or("closed".into(), |it| it.to_string()),
                    );
                }
                _ => {}
            }
        }
    }

    fn count(&self, client: usize, turn: u64, now: Duration) {
        let mut tally = self.0.tally.borrow_mut();
        tally.turns += 1;
        if let Some((last, then)) = self.0.latest.borrow_mut()[client].replace((turn, now)) {
            tally.gaps.push(now - then);
            tally.skipped += turn.abs_diff(last + 1);
        }
    }

    async fn transmit(
        &self,
        room: &str,
        what: Transmit,
        sockets: &mut [Option<Socket>; 2],
        speaker: &mut impl Speaker,
    ) {
        match what {
            // Boxed, as a handshake's state is many times that of a client.
            Transmit::Connect(lane, _) => match Box::pin(connect(self.0.address, room)).await {
                Ok(socket) => {
                    sockets[lane as usize] = Some(socket);
                    speaker.opened(self.now(), lane);
                }
                Err(error) => speaker.closed(self.now(), lane, &error.to_string()),
            },
            Transmit::Send(lane, bytes) => {
                self.0.tally.borrow_mut().up += bytes.len() as u64;
                if let Some(socket) = &mut sockets[lane as usize] {
                    // The next read tells of a link that has broken.
                    _ = socket.send(Message::Binary(bytes.into())).await;
                }
            }
            Transmit::Close(lane) => sockets[lane as usize] = None,
        }
    }
}
