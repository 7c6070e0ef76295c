//! `phalanx serve`.

mod access;
mod catalogue;
mod certificate;
mod flags;
mod limits;
mod process;
mod watch;

use std::{
    net::{SocketAddr, TcpListener},
    path::Path,
    sync::Arc,
    thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use phalanx_host_native::WasmReferees;
use phalanx_relay::{Admin, Config, Directory, Relay, Site};
use serde_json::json;

pub use self::flags::Arguments;
use self::{catalogue::Catalogue, certificate::Certificate};
use crate::output::{Output, Status};

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7070";

/// Open files beside one for each connection, download and room: syncs, and connections that are being refused.
const SPARE_FILES: usize = 300;

/// How often freed memory goes back to the system. Each time holds up allocations for a moment.
const TRIM_EVERY: Duration = Duration::from_secs(10);

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let referee = &arguments.limits.referee;
    ensure!(!referee.turn_time.is_zero(), "--referee-turn-time must be more than 0");
    ensure!(
        referee.memory_bytes >= 2 << 20,
        "--referee-memory must be at least 2MiB, as a module's stack takes half of that"
    );
    let referees = WasmReferees::new(*referee);
    let files = arguments.tls_cert.as_deref().zip(arguments.tls_key.as_deref());
    let certificate = files.map(|(chain, key)| Certificate::load(chain, key)).transpose()?;
    let config = config(arguments, certificate.as_ref(), &referees)?;
    let mut catalogue = Catalogue::open(arguments.contents.games.as_deref(), referees.clone())?;
    let listener = listen(&arguments.listen)?;
    prepare(&config, listener.local_addr()?);
    let relay = relay(&arguments.data, arguments.contents.pages()?, config)?;
    relay.set_games(catalogue.games());

    repeat("phalanx-trim", TRIM_EVERY, process::give_back_memory)?;
    if arguments.referee {
        let games = catalogue.games();
        // A failure would be met again, and reported, by the first room that needs the game.
        background("phalanx-compile", move || games.iter().for_each(|game| _ = referees.compile(game.module())))?;
    }
    if let Some(mut certificate) = certificate {
        repeat("phalanx-tls", arguments.watch_every, move || certificate.refresh())?;
    }
    if arguments.contents.games.is_some() {
        let relay = relay.clone();
        let refresh = move || {
            if catalogue.refresh() {
                relay.set_games(catalogue.games());
            }
        };
        repeat("phalanx-games", arguments.watch_every, refresh)?;
    }
    serve(relay, listener, |address| {
        output.result(&json!({ "listening": address.to_string() }), format_args!("listening on {address}"))
    })
}

fn config(arguments: &Arguments, certificate: Option<&Certificate>, referees: &WasmReferees) -> Result<Config> {
    let mut config = Config::default();
    config.limits = arguments.limits.relay.clone();
    arguments.access.configure(&mut config)?;
    config.tls = certificate.map(|certificate| certificate.tls.clone());
    if let Some((token, referees)) = arguments.access.admin_token()?.zip(Some(referees.clone())) {
        let examine = move |module: &_, packs: &_, setup: &_| referees.examine(module, packs, setup);
        config.admin = Some(Admin::new(&token, examine)?);
    }
    config.referees = arguments.referee.then(|| Arc::new(referees.clone()) as _);
    Ok(config.check().map(|()| config)?)
}

/// Asks the system for what these settings need, and logs them with whatever looks amiss.
fn prepare(config: &Config, address: SocketAddr) {
    let (tls, referee) = (config.tls.is_some(), config.referees.is_some());
    let (admin, tickets) = (config.admin.is_some(), config.tickets.is_some());
    tracing::info!(version = env!("CARGO_PKG_VERSION"), %address, tls, referee, admin, tickets, "starting");
    if !address.ip().is_loopback() && !tls && config.proxies.is_empty() {
        tracing::warn!("with neither --tls-cert nor --proxy, passwords and tokens cross the network in the clear");
    }
    let wanted =
        config.limits.connections.saturating_mul(2).saturating_add(config.limits.rooms).saturating_add(SPARE_FILES);
    if let Some(allowed) = process::allow_open_files(wanted as u64) {
        tracing::warn!(allowed, wanted, "the system allows too few open files for --connections and --rooms");
    }
}

fn background(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    thread::Builder::new().name(name.into()).spawn(work).map(drop).context("cannot start a thread")
}

/// Does `work` after each `pause` for as long as the process lasts, or never if the pause is zero.
fn repeat(name: &str, pause: Duration, mut work: impl FnMut() + Send + 'static) -> Result<()> {
    background(name, move || {
        while !pause.is_zero() {
            thread::sleep(pause);
            work();
        }
    })
}

pub fn listen(address: &str) -> Result<TcpListener> {
    TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))
}

/// Listens on the address that was given; or else on the usual one, or a free port if that is taken.
pub fn listen_locally(address: Option<&str>) -> Result<TcpListener> {
    address.map_or_else(|| listen(DEFAULT_ADDRESS).or_else(|_| listen("127.0.0.1:0")), listen)
}

/// A relay with a referee and the usual limits, which lets in the pages of these origins too.
pub fn local_relay(data: &Path, site: Site, origins: &[String]) -> Result<Relay> {
    let mut config = Config::default();
    config.referees = Some(Arc::new(WasmReferees::default()));
    config.origins = origins.into();
    // Every room is opened from this machine.
    config.limits.referees_per_address = config.limits.referees;
    relay(data, site, config)
}

fn relay(data: &Path, site: Site, config: Config) -> Result<Relay> {
    let store = Directory::open(data).with_context(|| format!("cannot keep matches in {}", data.display()))?;
    Ok(Relay::new(store, site, config)?)
}

/// Serves until SIGTERM or Ctrl-C, and then stops cleanly. `ready` is called once connections are being taken.
pub fn serve(relay: Relay, listener: TcpListener, ready: impl FnOnce(SocketAddr) -> Result<()>) -> Result<Status> {
    let runtime = tokio::runtime::Runtime::new()?;
    let served = runtime.block_on(async {
        listener.set_nonblocking(true)?;
        let (listener, stop) = (tokio::net::TcpListener::from_std(listener)?, process::stop_signal()?);
        ready(listener.local_addr()?)?;
        relay.serve(listener, stop).await;
        Ok(Status::Success)
    });
    // The journals are synced. What may still run, such as compressing a page, is not worth waiting for.
    runtime.shutdown_background();
    served
}
