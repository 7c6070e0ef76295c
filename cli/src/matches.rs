//! `phalanx matches`.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Result, ensure};
use indicatif::{HumanBytes, HumanDuration};
use phalanx_netcode::{Digest, MatchId, file::Reader};
use serde_json::{Value, json};

use crate::{
    files::Replacement,
    http::{Remote, encode},
    output::{Output, Status, note},
};

#[derive(clap::Args)]
#[command(after_help = "Example: phalanx matches ws://127.0.0.1:7070 5f0c3a9be1d2c847 --out friday.phx")]
pub struct Arguments {
    /// The relay
    #[arg(value_name = "ws://ADDR")]
    relay: String,
    /// Download this match, with its module and packs beside it [default: list them]
    id: Option<String>,
    /// Where to write it [default: ID.phx]
    #[arg(long, value_name = "FILE", requires = "id")]
    out: Option<PathBuf>,
    /// List only this room's matches
    #[arg(long, value_name = "NAME")]
    room: Option<String>,
    /// The room's password; a list also needs --room
    #[arg(long)]
    password: Option<String>,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let relay = Remote::new(&arguments.relay, arguments.password.as_deref())?;
    match &arguments.id {
        Some(id) => download(&relay, id, arguments.out.as_deref(), output),
        None => list(&relay, arguments, output),
    }
    .map(|()| Status::Success)
}

fn list(relay: &Remote, arguments: &Arguments, output: Output) -> Result<()> {
    ensure!(arguments.password.is_none() || arguments.room.is_some(), "to list with --password, name its --room");
    let query = arguments.room.as_ref().map(|room| format!("?room={}", encode(room))).unwrap_or_default();
    let fetch = |name: &str| -> Result<Vec<Value>> {
        let list = relay.get(&format!("{name}.json{query}"))?.and_then(|body| serde_json::from_slice(&body).ok());
        list.with_context(|| format!("{} is no relay: it has no list of {name}", arguments.relay))
    };
    let matches = fetch("matches")?;
    let head = ["id", "room", "game", "seats", "size", "last played", "players"].map(String::from);
    let text = if matches.is_empty() { "no matches".into() } else { table(head, matches.iter().map(row)) };
    output.result(&json!({ "matches": matches }), text)
}

/// A value from the relay as text that cannot steer a terminal.
fn plain(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), String::from);
    text.chars().map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c }).collect()
}

fn row(listed: &Value) -> [String; 7] {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let ago = now.saturating_sub(std::time::Duration::from_secs(listed["played"].as_u64().unwrap_or_default()));
    let size = HumanBytes(listed["bytes"].as_u64().unwrap_or_default()).to_string();
    let players = Vec::from_iter(listed["players"].as_array().into_iter().flatten().map(plain)).join(", ");
    let [id, room, game, seats] = ["id", "room", "game", "seats"].map(|key| plain(&listed[key]));
    [id, room, game, seats, size, format!("{} ago", HumanDuration(ago)), players]
}

fn table<const N: usize>(head: [String; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows = Vec::from_iter([head].into_iter().chain(rows));
    let widths: [_; N] = std::array::from_fn(|n| rows.iter().map(|row| row[n].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.chars().count() + 2)));
        cells.collect::<String>().trim_end().to_owned()
    };
    Vec::from_iter(rows.iter().map(line)).join("\n")
}

fn download(relay: &Remote, id: &str, out: Option<&Path>, output: Output) -> Result<()> {
    let id: MatchId = id.parse().ok().with_context(|| format!("{id:?} is no match's id, which has 16 hex digits"))?;
    let path = out.map_or_else(|| format!("{id}.phx").into(), PathBuf::from);
    let file = Replacement::create(&path)?;
    let bytes = relay.get(&format!("matches/{id}.phx"))?;
    let bytes = bytes.with_context(|| format!("the relay has no match {id}, or its room needs another --password"))?;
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
