//! Clients that flood, never read, stall in the handshake or send rubbish, on a thread of their own.
//!
//! They can only be given a [`Server`], which is a process that this program started on loopback.

use std::{
    cell::Cell,
    net::SocketAddr,
    rc::Rc,
    thread::{self, JoinHandle},
    time::Duration,
};

use anyhow::{Result, anyhow, ensure};
use futures_util::{FutureExt, SinkExt, StreamExt};
use phalanx_core::{Dice, Portable, Rolls};
use phalanx_netcode::{Client, Lane, Settings, Transmit, wire::Up};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    sync::oneshot,
    task::{spawn_local, yield_now},
    time::{sleep, timeout},
};
use tokio_tungstenite::tungstenite::Message;

use super::{
    TURN,
    generator::{Generator, Socket, block_on, connect},
    speakers::{Counter, Player, observer, seated},
};
use crate::server::Server;

const FLOODERS: usize = 4;
const DEAF: usize = 8;
const STALLERS: usize = 400;
const RUBBISH_SENDERS: usize = 8;

/// The room of those who never read. Its one player fills their queues with this much on each turn.
const LOUD_ROOM: &str = "loud";
const LOUD_BYTES: usize = 60_000;

/// From the end of one connection to the same client's next.
const PAUSE: Duration = Duration::from_millis(10);

/// How often each kind got as far as its misdeed.
#[derive(Default)]
struct Deeds {
    flooded: Cell<u64>,
    deaf: Cell<u64>,
    stalled: Cell<u64>,
    rubbish: Cell<u64>,
}

/// They stop when this is dropped.
pub struct Abuse {
    stop: oneshot::Sender<()>,
    thread: JoinHandle<Result<String>>,
}

impl Abuse {
    /// Those that flood or send rubbish go into `room`, beside its players.
    pub fn start(relay: &Server, room: &'static str) -> Self {
        let (address, (stop, stopped)) = (relay.address, oneshot::channel());
        Self { stop, thread: thread::spawn(move || block_on(run(address, room, stopped))) }
    }

    /// Says what they did. It is an error if some kind did nothing.
    pub fn stop(self) -> Result<String> {
        drop(self.stop);
        self.thread.join().map_err(|_| anyhow!("the abusive clients panicked"))?
    }
}

async fn run(address: SocketAddr, room: &'static str, stopped: oneshot::Receiver<()>) -> Result<String> {
    let (deeds, loud) = (Rc::new(Deeds::default()), Generator::new(address));
    let mut player = Player::new(seated(address, LOUD_ROOM, 1, &Settings::default())?)?;
    player.command = Some((1, vec![1; LOUD_BYTES]));
    loud.spawn(LOUD_ROOM.into(), player);
    loud.started(1).await?;

    again_and_again(FLOODERS, &deeds, async move |deeds, _| flood(address, room, &deeds.flooded).await);
    again_and_again(DEAF, &deeds, async move |deeds, _| never_read(address, &deeds.deaf).await);
    again_and_again(STALLERS, &deeds, async move |deeds, rolls| stall(address, room, rolls, &deeds.stalled).await);
    again_and_again(RUBBISH_SENDERS, &deeds, async move |deeds, rolls| {
        send_rubbish(address, room, rolls, &deeds.rubbish).await
    });
    _ = stopped.await;

    let [flooded, deaf, stalled, rubbish] =
        [&deeds.flooded, &deeds.deaf, &deeds.stalled, &deeds.rubbish].map(Cell::get);
    let text = format!(
        "{flooded} messages in floods, {deaf} links that never read, {stalled} stalled handshakes, \
         {rubbish} links with rubbish"
    );
    ensure!(flooded.min(deaf).min(stalled).min(rubbish) > 0, "some kind of abuse never began: {text}");
    Ok(text)
}

/// Starts so many clients, each of which comes back whenever it is thrown out.
fn again_and_again(
    clients: usize,
    deeds: &Rc<Deeds>,
    act: impl AsyncFn(&Deeds, &mut Rolls) -> Result<()> + Copy + 'static,
) {
    for number in 0..clients as u32 {
        let (deeds, mut rolls) = (deeds.clone(), Dice::new(1, 0, "abuse").of(number));
        spawn_local(async move {
            sleep(Duration::from_millis(number.into())).await;
            loop {
                _ = act(&deeds, &mut rolls).await;
                sleep(PAUSE).await;
            }
        });
    }
}

/// A link that has asked to observe a room, as the real client does.
async fn observe(address: SocketAddr, room: &str) -> Result<Socket> {
    let (mut client, now) = (Client::new(Counter::default(), observer(address, room)?)?, Duration::ZERO);
    let mut socket = connect(address, room).await?;
    while let Some(transmit) = client.poll_transmit(now) {
        match transmit {
            Transmit::Connect(..) => client.handle_open(now, Lane::Turns),
            Transmit::Send(_, bytes) => socket.send(Message::Binary(bytes.into())).await?,
            Transmit::Close(_) => {}
        }
    }
    Ok(socket)
}

/// Sends well-formed messages as fast as the relay takes them. Each asks for an answer.
async fn flood(address: SocketAddr, room: &str, count: &Cell<u64>) -> Result<()> {
    let (mut socket, message) = (observe(address, room).await?, Message::Binary(Up::Gauges.to_bytes().into()));
    loop {
        for _ in 0..256 {
            socket.feed(message.clone()).await?;
            count.set(count.get() + 1);
        }
        socket.flush().await?;
        while let Some(Some(answer)) = socket.next().now_or_never() {
            answer?;
        }
        yield_now().await;
    }
}

/// Follows the loud room until it is sent turns, and from then on gives signs of life and reads nothing.
async fn never_read(address: SocketAddr, count: &Cell<u64>) -> Result<()> {
    let mut player = Player::new(observer(address, LOUD_ROOM)?)?;
    let mut socket = Generator::new(address).first_turn(LOUD_ROOM, &mut player).await?;
    count.set(count.get() + 1);
    loop {
        socket.send(Message::Binary(Up::Pong.to_bytes().into())).await?;
        sleep(TURN).await;
    }
}

/// Stops before the request, within it, or before the protocol's first message, until the relay hangs up.
async fn stall(address: SocketAddr, room: &str, rolls: &mut Rolls, count: &Cell<u64>) -> Result<()> {
    let stage = rolls.below(3);
    let mut stream =
        if stage == 2 { connect(address, room).await?.into_inner() } else { TcpStream::connect(address).await? };
    if stage == 1 {
        stream.write_all(format!("GET /rooms/{room} HTTP/1.1\r\nUpgrade: webs").as_bytes()).await?;
    }
    count.set(count.get() + 1);
    Ok(stream.read_to_end(&mut Vec::new()).await.map(drop)?)
}

/// Sends random bytes in place of the request, of a frame, or of an observer's message.
async fn send_rubbish(address: SocketAddr, room: &str, rolls: &mut Rolls, count: &Cell<u64>) -> Result<()> {
    let bytes = Vec::from_iter((0..=rolls.below(2000)).map(|_| rolls.word() as u8));
    let stage = rolls.below(3);
    let mut stream = match stage {
        0 => TcpStream::connect(address).await?,
        1 => connect(address, room).await?.into_inner(),
        _ => {
            let mut socket = observe(address, room).await?;
            socket.send(Message::Binary(bytes.clone().into())).await?;
            socket.into_inner()
        }
    };
    if stage < 2 {
        stream.write_all(&bytes).await?;
    }
    count.set(count.get() + 1);
    _ = timeout(TURN, stream.read_to_end(&mut Vec::new())).await;
    Ok(())
}
