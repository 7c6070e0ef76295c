//! Joining a running match, through the real relay on loopback.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use phalanx_build::Crate;
use phalanx_core::{Setup, Simulation};
use phalanx_host_native::{Connection, Linked, client_config};
use phalanx_netcode::{ClientConfig, Digest, Event, GameId, Opening, Settings, wire::Control};
use realms::Realms;

use crate::{
    report::{Row, Target},
    root,
    sample::{median, try_time},
    server::Server,
};

const JOINS: usize = 12;

/// The pause before each join. At 200 turns a second, the snapshot of the last one is stale by then.
const BETWEEN_JOINS: Duration = Duration::from_millis(450);

/// `phalanx serve`, and the game that is played on it.
pub struct Relay {
    pub server: Server,
    game: GameId,
}

impl Relay {
    pub fn start() -> Result<Self> {
        let module = std::fs::read(Crate::open(root().join("games/realms"))?.module()?.path)?;
        let game = GameId::new(&Linked::<Realms>::new().describe()?, Digest::of(&module));
        Ok(Self { server: Server::relay()?, game })
    }

    fn connect(&self, room: &str, configure: impl FnOnce(&mut ClientConfig)) -> Result<Connection<Linked<Realms>>> {
        let mut config = client_config(&format!("ws://{}", self.server.address), room, self.game.clone())?;
        configure(&mut config);
        Ok(Connection::open(Linked::new(), config)?)
    }
}

/// A seat that plays on a thread of its own until this is dropped.
struct Player {
    stop: Arc<AtomicBool>,
    /// When it finished each turn since `age`.
    turns: Arc<Mutex<Vec<Instant>>>,
    aged: mpsc::Receiver<()>,
}

impl Player {
    /// Once it has played `age` turns, it sets the length of a turn to `turn_micros`.
    fn start(mut connection: Connection<Linked<Realms>>, age: u64, turn_micros: u32) -> Self {
        let (stop, turns, (reached, aged)) =
            (Arc::<AtomicBool>::default(), Arc::<Mutex<Vec<_>>>::default(), mpsc::channel());
        let player = Self { stop: stop.clone(), turns: turns.clone(), aged };
        thread::spawn(move || {
            while !stop.load(Relaxed)
                && let Ok(event) = connection.next_event()
            {
                let Event::Turn { stepped, .. } = event else { continue };
                if stepped.turn == age {
                    _ = connection.client().control(Control::Speed(turn_micros));
                    _ = reached.send(());
                } else if let (true, Ok(mut turns)) = (stepped.turn > age, turns.lock()) {
                    turns.push(Instant::now());
                }
            }
        });
        player
    }

    fn wait_until_aged(&self) -> Result<()> {
        self.aged.recv().context("a player lost its match")
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        self.stop.store(true, Relaxed);
    }
}

/// The slowest join to an old match, against the slowest to a young one.
pub fn age(rows: &mut Vec<Row>) -> Result<()> {
    let relay = Relay::start()?;
    let setup = Setup::new(1, 1).with_rule("pops", 10_000).with_rule("locations", 150).with_rule("countries", 8);
    let (rooms, settings) = ([("old", 100_000), ("young", 5_000)], Settings::default().with_rate(0.0)?);
    let mut players = Vec::new();
    for (room, age) in rooms {
        let connection =
            relay.connect(room, |config| config.opening = Opening::Lobby(setup.clone(), settings.clone()))?;
        let player = Player::start(connection, age, 5_000);
        player.wait_until_aged()?;
        players.push(player);
    }
    let (mut slowest, mut sizes) = ([0f64; 2], [0; 2]);
    for (index, (room, _)) in (0..JOINS).flat_map(|_| rooms.into_iter().enumerate()) {
        thread::sleep(BETWEEN_JOINS / 2);
        let mut joiner = relay.connect(room, |config| config.wish.observe = true)?;
        let join = || -> Result<()> {
            while joiner.client().turn().is_none() || joiner.client().behind() > 0 {
                joiner.next_event()?;
            }
            Ok(())
        };
        slowest[index] = slowest[index].max(try_time(join)?);
        sizes[index] = joiner.world().context("no world")?.census().pops;
    }
    let case = format!("100,000 turns old, {} pops (young: {})", sizes[0], sizes[1]);
    rows.push(Row::ms(case, slowest[0]).against("5,000 turns old", slowest[1], Target::Within(1.5)));
    Ok(())
}

/// The players' mean turn while a browser joins the full world, against the length that the room's rate gives it.
pub fn browser(rows: &mut Vec<Row>) -> Result<()> {
    let (relay, setup, mut game) = (Relay::start()?, Setup::new(1, 2), Linked::<Realms>::new());
    game.start(&setup)?;
    let day = |_| try_time(|| game.step().and_then(|stepped| game.print(stepped.turn)));
    // A quarter of a turn for a step, even where wasm takes half as long again.
    let period = 6.0 * median((0..15).map(day).collect::<Result<_>>()?);
    drop(game);
    let (turn_micros, settings) = ((period * 1000.0) as u32, Settings::default().with_rate(0.0)?);
    let mut players = Vec::new();
    for _ in 0..2 {
        let connection =
            relay.connect("full", |config| config.opening = Opening::Lobby(setup.clone(), settings.clone()))?;
        players.push(Player::start(connection, 100, turn_micros));
    }
    players.iter().try_for_each(Player::wait_until_aged)?;

    let mut node = Command::new("node");
    node.arg(root().join("benches/join.mjs"))
        .arg(format!("http://{}/", relay.server.address))
        .arg("full")
        .stdout(Stdio::piped());
    let mut node = node.spawn().context("cannot run node")?;
    let marks: Vec<_> =
        BufReader::new(node.stdout.take().context("no output")?).lines().map(|_| Instant::now()).collect();
    ensure!(node.wait()?.success(), "the browser did not join");
    let &[began, ended] = &marks[..] else { bail!("the browser did not say when it joined") };

    // From the last turn before the join to the second after it, so that a stall at either end counts.
    let turns = players[0].turns.lock().ok().context("a player failed")?;
    let (first, last) =
        (turns.partition_point(|&at| at < began).saturating_sub(1), turns.partition_point(|&at| at < ended) + 1);
    let span = turns.get(last).context("the match stopped")?.duration_since(turns[first]);
    let case = format!("mean turn during a join of {:.1} s", (ended - began).as_secs_f64());
    let mean = span.as_secs_f64() * 1000.0 / (last - first) as f64;
    rows.push(Row::ms(case, mean).against("the room's turn", period, Target::Within(1.052)));
    Ok(())
}
