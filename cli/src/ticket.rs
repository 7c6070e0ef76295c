//! `phalanx ticket`.

use std::{
    path::PathBuf,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Error, Result};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use phalanx_netcode::limits::check_name;
use phalanx_relay::Tickets;
use serde_json::{Map, Value, json};

use crate::{
    output::{Output, Status},
    secret, units,
};

#[derive(clap::Args)]
#[command(after_help = "This is for trying things out: a studio's own service signs tickets with any JWT library.\n\n\
    Example: phalanx ticket --ticket-secret-file secret --room friday --account ada --seat 0")]
pub struct Arguments {
    /// The room that it admits to
    #[arg(long, value_name = "NAME")]
    room: String,
    /// The player's account, which always gets its own seat back
    #[arg(long, value_name = "ID")]
    account: String,
    /// The player's name [default: the client's choice]
    #[arg(long)]
    name: Option<String>,
    /// The player's seat, from 0 [default: the client's choice]
    #[arg(long, value_name = "N")]
    seat: Option<u16>,
    /// Admit an observer
    #[arg(long, conflicts_with = "seat")]
    observe: bool,
    /// How long it admits
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = units::time)]
    valid_for: Duration,
    /// The file with the relay's secret, unless that is in PHALANX_TICKET_SECRET
    #[arg(long, value_name = "FILE", env = "PHALANX_TICKET_SECRET_FILE")]
    ticket_secret_file: Option<PathBuf>,
    /// The claim `aud`
    #[arg(long, value_name = "TEXT", env = "PHALANX_TICKET_AUDIENCE")]
    ticket_audience: Option<String>,
    /// The claim `iss`
    #[arg(long, value_name = "TEXT", env = "PHALANX_TICKET_ISSUER")]
    ticket_issuer: Option<String>,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let Arguments { room, account, name, seat, observe, .. } = arguments;
    let secret = secret::find(arguments.ticket_secret_file.as_deref(), secret::TICKET_SECRET)?;
    let secret = secret.with_context(|| format!("give --ticket-secret-file, or set {}", secret::TICKET_SECRET))?;
    // What no relay would accept is refused here, where the cause is plain.
    Tickets::with_secret(secret.as_bytes()).map_err(Error::msg)?;
    check_name("a room's name", room).and(check_name("an account", account)).map_err(Error::msg)?;
    name.iter().try_for_each(|name| check_name("a player's name", name)).map_err(Error::msg)?;

    let expires = (SystemTime::now().duration_since(UNIX_EPOCH)? + arguments.valid_for).as_secs();
    let claims = [
        ("sub", json!(account)),
        ("room", json!(room)),
        ("exp", json!(expires)),
        ("name", json!(name)),
        ("seat", json!(seat)),
        ("observe", json!(observe.then_some(true))),
        ("aud", json!(arguments.ticket_audience)),
        ("iss", json!(arguments.ticket_issuer)),
    ];
    let claims: Map<String, Value> =
        claims.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.into(), value)).collect();
    let key = EncodingKey::from_secret(secret.as_bytes())?;
    let ticket = jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &key)?;
    output.result(&json!({ "ticket": ticket, "claims": claims }), &ticket).map(|()| Status::Success)
}
