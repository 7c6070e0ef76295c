//! The relay under load, on loopback, beside bare tokio-tungstenite and Node's `ws`.

mod abuse;
mod generator;
mod soak;
mod speakers;

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use phalanx_netcode::Settings;
use tokio::time::{Instant, sleep, sleep_until};

pub use self::soak::soak;
use self::{
    abuse::Abuse,
    generator::{Generator, Speaker, Tally, block_on},
    speakers::{Echo, Player, observer, seated},
};
use crate::{
    report::{Row, Target},
    sample::median,
    server::Server,
};

/// A turn at 20 Hz.
const TURN: Duration = Duration::from_millis(50);
const TURN_MS: f64 = TURN.as_millis() as f64;

/// A room keeps its pace if its turns are at most 1% too long.
const PACE: Target = Target::Within(1.01);

/// The most memory for a connection, in kilobytes.
const MEMORY_BUDGET: f64 = 32.0;

const ROOMS: usize = 500;
const SEATS: u16 = 4;
const ROUNDS: usize = 3;

/// From opening one room to the next. It does not divide a turn, so the rooms' clocks fall evenly over one.
const STAGGER: Duration = Duration::from_micros(3100);

/// From when all clients play to the start of a window.
const SETTLE: Duration = Duration::from_secs(1);

/// Three heartbeats.
const WINDOW: Duration = Duration::from_secs(6);

const BARE: &str = "bare tokio-tungstenite";
const NODE: &str = "Node ws";

/// What a server did in one window.
struct Window {
    tally: Tally,
    /// Microseconds of CPU for each client and turn.
    cpu: f64,
    /// Kilobytes resident at the end.
    resident: f64,
    /// The turns that a relay sealed, and those that it sealed more than a fifth of a turn late.
    sealed: Result<[f64; 2], String>,
}

impl Window {
    async fn of(server: &Server, generator: &Generator, is_relay: bool) -> Result<Self> {
        let metrics = async || if is_relay { server.metrics().await } else { bail!("it has no metrics") };
        sleep(SETTLE).await;
        let before = metrics().await;
        let (earlier, cpu) = (generator.take(), server.cpu()?);
        sleep(WINDOW).await;
        let (mut tally, cpu, resident) = (generator.take(), server.cpu()? - cpu, server.resident()?);
        tally.skipped += earlier.skipped;
        if let Some(trouble) = earlier.troubles.iter().chain(&tally.troubles).next() {
            bail!("a client lost its match: {trouble}");
        }
        ensure!(tally.turns > 0, "no turn was played");
        let sealed = metrics().await.and_then(|after| {
            let before = before?;
            let all = after.since(&before, "seal_lateness_seconds_count")?;
            Ok([all, all - after.since(&before, r#"seal_lateness_seconds_bucket{le="0.01"}"#)?])
        });
        let cpu = cpu.as_secs_f64() * 1e6 / tally.turns as f64;
        Ok(Self { tally, cpu, resident, sealed: sealed.map_err(|error| format!("{error:#}")) })
    }

    /// The bytes for each client and turn, down and up, with the heartbeats.
    fn payload(&self) -> [f64; 2] {
        [self.tally.down, self.tally.up].map(|bytes| bytes as f64 / self.tally.turns as f64)
    }
}

fn lost(windows: &[Window]) -> Row {
    let sum = |count: fn(&Tally) -> u64| windows.iter().map(|window| count(&window.tally)).sum::<u64>() as f64;
    Row::turns("lost", sum(|tally| tally.skipped + tally.overdue)).against(
        "played",
        sum(|tally| tally.turns),
        Target::UpToPercent(0.0),
    )
}

fn late(windows: &[Window]) -> Row {
    let add = |sum: [f64; 2], window: &Window| window.sealed.clone().map(|it| [sum[0] + it[0], sum[1] + it[1]]);
    let sum = windows.iter().try_fold([0.0; 2], add);
    let late = sum.as_ref().map_or(f64::NAN, |sum| sum[1]);
    Row::turns("sealed over 10 ms late", late).against_peer("sealed", sum.map(|sum| sum[0]), Target::UpToPercent(1.0))
}

/// Fills rooms of [`SEATS`], and waits until all their clients play.
async fn fill<S: Speaker + 'static>(
    generator: &Generator,
    rooms: usize,
    speaker: impl Fn(&str) -> Result<S>,
) -> Result<()> {
    let began = Instant::now();
    for number in 0..rooms {
        sleep_until(began + STAGGER * number as u32).await;
        let room = format!("room{number}");
        (0..SEATS).try_for_each(|_| speaker(&room).map(|speaker| generator.spawn(room.clone(), speaker)))?;
    }
    generator.started(rooms * usize::from(SEATS)).await
}

fn player(server: &Server, room: &str, seats: u16) -> Result<Player> {
    Player::new(seated(server.address, room, seats, &Settings::default())?)
}

/// A window of [`ROOMS`] rooms on a fresh server, whose memory is given for each connection. A peer's clients answer
/// with `echo` bytes.
fn round(server: Result<Server>, echo: Option<usize>) -> Result<Window> {
    let server = server?;
    let (generator, empty) = (Generator::new(server.address), server.resident()?);
    let window = block_on(async {
        match echo {
            Some(bytes) => fill(&generator, ROOMS, |_| Ok(Echo::new(bytes))).await?,
            None => fill(&generator, ROOMS, |room| player(&server, room, SEATS)).await?,
        }
        Window::of(&server, &generator, echo.is_none()).await
    })?;
    Ok(Window { resident: (window.resident - empty) / (ROOMS as f64 * f64::from(SEATS)), ..window })
}

pub fn rooms(rows: &mut Vec<Row>) -> Result<()> {
    let (mut ours, mut bare, mut node) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        ours.push(round(Server::relay(), None)?);
        let [down, up] = ours[0].payload().map(|bytes| bytes.round() as usize);
        bare.push(round(Server::bare(down), Some(up)));
        node.push(round(Server::node(down), Some(up)));
    }
    let [bare, node] = [bare, node].map(|peer| Result::<Vec<_>>::from_iter(peer).map_err(|it| format!("{it:#}")));
    let middle = |windows: &[Window], figure: fn(&Window) -> f64| median(windows.iter().map(figure).collect());
    let beside = |row: Row, figure, [floor, peer]: [Target; 2]| {
        let [bare, node] = [&bare, &node].map(|it| it.as_ref().map(|it| middle(it, figure)).map_err(String::clone));
        row.against_peer(BARE, bare, floor).against_peer(NODE, node, peer)
    };
    let [pace, jitter]: [fn(&Window) -> f64; 2] = [|it| it.tally.mean_turn(), |it| it.tally.jitter()];
    let cpu = Row::micros("CPU per client and turn", middle(&ours, |it| it.cpu));
    let memory = Row::kilobytes("memory per connection", middle(&ours, |it| it.resident));
    let [down, up] = ours[0].payload();
    rows.extend([
        lost(&ours),
        late(&ours),
        Row::ms("mean turn", middle(&ours, pace)).against("a turn at 20 Hz", TURN_MS, PACE),
        beside(Row::ms("jitter at the clients, 99%", middle(&ours, jitter)), jitter, [Target::Beside; 2]),
        beside(cpu, |it| it.cpu, [Target::Within(1.4), Target::UnderPercent(100.0)]),
        beside(memory.against("the budget", MEMORY_BUDGET, Target::Within(1.0)), |it| it.resident, [Target::Beside; 2]),
        Row::bytes("a turn without commands, down", down).against("the budget", 8.0, Target::Within(1.0)),
        Row::bytes("a turn without commands, up", up).against("the budget", 16.0, Target::Within(1.0)),
    ]);
    Ok(())
}

pub fn crowd(rows: &mut Vec<Row>) -> Result<()> {
    const ROOM: &str = "crowd";
    const PLAYERS: u16 = 128;
    const OBSERVERS: usize = 500;
    let relay = Server::relay()?;
    let generator = Generator::new(relay.address);
    let window = block_on(async {
        for _ in 0..PLAYERS {
            generator.spawn(ROOM.into(), player(&relay, ROOM, PLAYERS)?);
            sleep(Duration::from_millis(1)).await;
        }
        generator.started(PLAYERS.into()).await?;
        for _ in 0..OBSERVERS {
            generator.spawn(ROOM.into(), Player::new(observer(relay.address, ROOM)?)?);
            sleep(Duration::from_millis(1)).await;
        }
        generator.started(usize::from(PLAYERS) + OBSERVERS).await?;
        Window::of(&relay, &generator, true).await
    })?;
    let pace = Row::ms("mean turn, 128 seats and 500 observers", window.tally.mean_turn());
    rows.push(pace.against("a turn at 20 Hz", TURN_MS, PACE));
    rows.push(Row::ms("jitter at the clients, 99%", window.tally.jitter()).against("a turn", TURN_MS, Target::Beside));
    rows.push(lost(&[window]));
    Ok(())
}

pub fn abuse(rows: &mut Vec<Row>) -> Result<()> {
    const HEALTHY_ROOMS: usize = 100;
    let relay = Server::relay()?;
    let generator = Generator::new(relay.address);
    let (calm, abused, deeds) = block_on(async {
        fill(&generator, HEALTHY_ROOMS, |room| player(&relay, room, SEATS)).await?;
        let calm = Window::of(&relay, &generator, true).await?;
        let abuse = Abuse::start(&relay, "room0");
        let abused = Window::of(&relay, &generator, true).await?;
        Ok((calm, abused, abuse.stop()?))
    })?;
    eprintln!("  {deeds}");
    let alone = "without them";
    let pace = Row::ms(format!("mean turn of {HEALTHY_ROOMS} healthy rooms"), abused.tally.mean_turn());
    let jitter = Row::ms("jitter at their clients, 99%", abused.tally.jitter());
    let memory = Row::megabytes("the relay's memory", abused.resident / 1e3);
    rows.extend([
        pace.against("a turn at 20 Hz", TURN_MS, PACE),
        jitter.against(alone, calm.tally.jitter(), Target::Beside),
        memory.against(alone, calm.resident / 1e3, Target::Beside),
        lost(&[abused]),
    ]);
    Ok(())
}
