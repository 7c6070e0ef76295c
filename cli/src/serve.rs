//! `phalanx serve`.

use std::{
    fs,
    net::{SocketAddr, TcpListener},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use phalanx_host_native::DEFAULT_TIME_LIMIT;
use phalanx_relay::{Directory, Relay, Site};
use serde_json::json;

use crate::{
    games::{BUILT_IN, Game},
    output::{Output, Status},
};

const SITE: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/site.rs"));

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7070";

#[derive(clap::Args)]
#[command(after_help = "Example: phalanx serve --listen 127.0.0.1:7070 --data matches")]
pub struct Arguments {
    /// The address and port to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    listen: String,
    /// Where every match is journalled
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// A folder of .wasm modules to serve beside the built-in games
    #[arg(long, value_name = "DIR")]
    games: Option<PathBuf>,
    /// A folder of pages to lay over the built-in site, at its root or under PATH/. It is read once, at the start
    #[arg(long, value_name = "[PATH=]DIR")]
    site: Vec<String>,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let listener = listen(&arguments.listen)?;
    let relay = relay(&arguments.data, arguments.games.as_deref(), &arguments.site)?;
    serve(relay, listener, |address| {
        output.result(&json!({ "listening": address.to_string() }), format_args!("listening on {address}"))
    })
}

pub fn listen(address: &str) -> Result<TcpListener> {
    TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))
}

pub fn relay(data: &Path, games: Option<&Path>, pages: &[String]) -> Result<Relay> {
    let mut site = Site::default();
    SITE.iter().for_each(|&(path, bytes)| site.add_file(path, bytes));
    for pages in pages {
        let (prefix, folder) = pages
            .split_once('=')
            .map_or((String::new(), &**pages), |(path, folder)| (format!("{}/", path.trim_matches('/')), folder));
        add_pages(&mut site, &prefix, Path::new(folder))
            .with_context(|| format!("cannot read the pages in {folder}"))?;
    }
    BUILT_IN.iter().for_each(|game| site.add_game(game.name, game.module));
    if let Some(folder) = games {
        let paths = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<_> = paths.with_context(|| format!("cannot read the folder {}", folder.display()))?;
        paths.sort();
        for path in
            paths.iter().filter(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("wasm")))
        {
            let game = Game::read(path)?;
            site.add_game(&game.instantiate(DEFAULT_TIME_LIMIT)?.id.name, game.module.into_owned());
        }
    }
    Ok(Relay::new(Directory::open(data).with_context(|| format!("cannot keep matches in {}", data.display()))?, site))
}

/// Hidden files are left out, as they are seldom meant for the public.
fn add_pages(site: &mut Site, prefix: &str, folder: &Path) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        match entry.file_name().to_str().filter(|name| !name.starts_with('.')) {
            Some(name) if entry.file_type()?.is_dir() => add_pages(site, &format!("{prefix}{name}/"), &entry.path())?,
            Some(name) => site.add_file(&format!("{prefix}{name}"), fs::read(entry.path())?),
            None => {}
        }
    }
    Ok(())
}

/// Serves until the user interrupts. `ready` is called once connections are being taken.
pub fn serve(relay: Relay, listener: TcpListener, ready: impl FnOnce(SocketAddr) -> Result<()>) -> Result<Status> {
    tokio::runtime::Runtime::new()?.block_on(async {
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        ready(listener.local_addr()?)?;
        tokio::select! {
            never = relay.serve(listener) => match never {},
            interrupted = tokio::signal::ctrl_c() => Ok(interrupted.map(|()| Status::Success)?),
        }
    })
}
