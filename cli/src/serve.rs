//! `phalanx serve`.

use std::{
    net::{SocketAddr, TcpListener},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use phalanx_relay::{Config, Directory, Relay};
use serde_json::json;

use crate::{
    output::{Output, Status},
    site::Contents,
};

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
    #[command(flatten)]
    contents: Contents,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let listener = listen(&arguments.listen)?;
    let relay = relay(&arguments.data, &arguments.contents)?;
    serve(relay, listener, |address| {
        output.result(&json!({ "listening": address.to_string() }), format_args!("listening on {address}"))
    })
}

pub fn listen(address: &str) -> Result<TcpListener> {
    TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))
}

pub fn relay(data: &Path, contents: &Contents) -> Result<Relay> {
    let site = contents.gather()?;
    let store = Directory::open(data).with_context(|| format!("cannot keep matches in {}", data.display()))?;
    Relay::new(store, site, Config::default()).map_err(anyhow::Error::msg)
}

/// Serves until the user interrupts. `ready` is called once connections are being taken.
pub fn serve(relay: Relay, listener: TcpListener, ready: impl FnOnce(SocketAddr) -> Result<()>) -> Result<Status> {
    tokio::runtime::Runtime::new()?.block_on(async {
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        ready(listener.local_addr()?)?;
        relay.serve(listener, async { _ = tokio::signal::ctrl_c().await }).await;
        Ok(Status::Success)
    })
}
