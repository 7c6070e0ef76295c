//! `phalanx matches`.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{HumanBytes, HumanDuration};
use phalanx_netcode::{Digest, MatchId, ReportName, Token, file::Reader};
use serde_json::{Value, json};

use crate::{
    files::Replacement,
    http::{Remote, encode},
    output::{Output, Status, note, plain, table},
    secret,
};

#[derive(clap::Args)]
#[command(after_help = "Example: phalanx matches ws://127.0.0.1:7070 5f0c3a9be1d2c847 --out friday.phx")]
pub struct Arguments {
    /// The relay, as ws://ADDR or wss://ADDR
    relay: String,
    /// Download this match or report, with its module and packs beside it [default: list them]
    id: Option<String>,
    /// Where to write it [default: ID.phx]
    #[arg(long, value_name = "FILE", requires = "id")]
    out: Option<PathBuf>,
    /// List only this room's
    #[arg(long, value_name = "NAME")]
    room: Option<String>,
    /// The room's password
    #[arg(long, help_heading = PRIVATE)]
    password: Option<String>,
    /// The file with a seat's token, as `bot` writes it
    #[arg(long, value_name = "FILE", help_heading = PRIVATE)]
    token_file: Option<PathBuf>,
    /// A join ticket for the room
    #[arg(long, value_name = "JWT", env = "PHALANX_TICKET", hide_env_values = true, help_heading = PRIVATE)]
    ticket: Option<String>,
}

const PRIVATE: &str = "A private room (any one will do, and a list also needs --room)";

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let token = arguments.token_file.as_deref().map(token).transpose()?;
    let relay = Remote::new(&arguments.relay)?
        .with_secret("Phalanx-Password", arguments.password.as_deref())
        .with_secret("Phalanx-Token", token.as_deref())
        .with_secret("Phalanx-Ticket", arguments.ticket.as_deref().map(str::trim));
    match &arguments.id {
        Some(id) => download(&relay, id, arguments.out.as_deref(), output),
        None => list(&relay, arguments, output),
    }
    .map(|()| Status::Success)
}

/// The token in a file. It is checked, so that a wrong file's contents go nowhere.
fn token(path: &Path) -> Result<String> {
    let text = secret::read(path)?;
    ensure!(text.parse::<Token>().is_ok(), "{} does not hold a token, which is 64 hex digits", path.display());
    Ok(text)
}

fn list(relay: &Remote, arguments: &Arguments, output: Output) -> Result<()> {
    let secret = arguments.password.is_some() || arguments.token_file.is_some() || arguments.ticket.is_some();
    ensure!(!secret || arguments.room.is_some(), "to list with a password, token or ticket, name its --room");
    let query = arguments.room.as_ref().map(|room| format!("?room={}", encode(room))).unwrap_or_default();
    let fetch = |name: &str| -> Result<Vec<Value>> {
        let list = relay.get(&format!("{name}.json{query}"))?.and_then(|body| serde_json::from_slice(&body).ok());
        list.with_context(|| format!("{} is no relay: it has no list of {name}", arguments.relay))
    };
    let matches = fetch("matches")?;
    let head = ["id", "room", "game", "seats", "size", "last played", "players"];
    let text = if matches.is_empty() { "no matches".into() } else { table(head, matches.iter().map(row)) };
    let reports = fetch("reports")?;
    let names = (!reports.is_empty()).then(|| table(["report"], reports.iter().map(|name| [cell(name)])));
    let text = Vec::from_iter([text].into_iter().chain(names)).join("\n\n");
    output.result(&json!({ "matches": matches, "reports": reports }), text)
}

fn cell(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), plain)
}

fn row(listed: &Value) -> [String; 7] {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let ago = now.saturating_sub(std::time::Duration::from_secs(listed["played"].as_u64().unwrap_or_default()));
    let size = HumanBytes(listed["bytes"].as_u64().unwrap_or_default()).to_string();
    let players = Vec::from_iter(listed["players"].as_array().into_iter().flatten().map(cell)).join(", ");
    let [id, room, game, seats] = ["id", "room", "game", "seats"].map(|key| cell(&listed[key]));
    [id, room, game, seats, size, format!("{} ago", HumanDuration(ago)), players]
}

fn download(relay: &Remote, id: &str, out: Option<&Path>, output: Output) -> Result<()> {
    let (what, folder, id) = match (id.parse::<MatchId>(), id.parse::<ReportName>()) {
        (Ok(id), _) => ("match", "matches", id.to_string()),
        (_, Ok(name)) => ("report", "reports", name.to_string()),
        _ => bail!("{id:?} is neither a match's id nor a report's name"),
    };
    let path = out.map_or_else(|| format!("{id}.phx").into(), PathBuf::from);
    let file = Replacement::create(&path)?;
    let bytes = relay.get(&format!("{folder}/{id}.phx"))?;
    let bytes = bytes.with_context(|| {
        format!(
            "the relay has no {what} {id}, or keeps it back: a private room's needs its --password, --token-file \
            or --ticket, and a thin-only match must have ended"
        )
    })?;
    let game = Reader::open(&bytes).context("what the relay sent cannot be read")?.header().game.clone();
    file.finish(&bytes)?;

    let module = asset(relay, game.module, &format!("modules/{}.wasm", game.module), &path, "wasm")?;
    let packs =
        game.packs.iter().map(|pack| asset(relay, pack.digest, &format!("packs/{}", pack.digest), &path, "pack"));
    let packs = packs.collect::<Result<Vec<_>>>()?;
    let file = path.display().to_string();
    output.result(&json!({ "file": file, "bytes": bytes.len(), "module": module, "packs": packs }), &file)
}

/// Puts a module or pack beside a match file, under its digest, and returns its path if the relay has it.
fn asset(relay: &Remote, digest: Digest, route: &str, beside: &Path, ending: &str) -> Result<Option<String>> {
    let path = beside.with_file_name(format!("{digest}.{ending}"));
    if !fs::read(&path).is_ok_and(|bytes| Digest::of(&bytes) == digest) {
        let Some(bytes) = relay.get(route)? else {
            note(format_args!("warning: the relay lacks /{route}, without which the match cannot be played again"));
            return Ok(None);
        };
        ensure!(Digest::of(&bytes) == digest, "what the relay sent for /{route} has another digest");
        Replacement::create(&path)?.finish(&bytes)?;
    }
    Ok(Some(path.display().to_string()))
}
