//! `phalanx new`.

mod source;

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use self::source::Source;
use crate::{
    games::BUILT_IN,
    output::{Output, Status, note},
    project, site,
};

/// The files of `cli/template`. A name that tools would act on there has `.in` added, and `dot-` for a first `.`.
const TEMPLATE: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/template.rs"));

/// The rules are those of the smallest demo, which the engine's own tests play.
const RULES: &str = include_str!("../../../games/minimal/src/lib.rs");

/// So that a new game starts on the versions that the engine was tested with. Cargo drops what it does not need.
const VERSIONS: &str = include_str!("../../../Cargo.lock");

/// Crates that a test uses or that the compiler brings, and words of Rust, which its test could not name the game by.
const TAKEN: &str = "alloc core proc_macro std test phalanx determinism abstract as async await become box break const \
    continue crate do dyn else enum extern false final fn for gen if impl in let loop macro match mod move mut override \
    priv pub ref return self static struct super trait true try type typeof unsafe unsized use virtual where while yield";

#[derive(clap::Args)]
#[command(after_help = "Example: phalanx new my-game && phalanx dev my-game")]
pub struct Arguments {
    /// The folder to write, which must be new or empty
    dir: PathBuf,
    /// The name of the game and its crate [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// The engine's source: a folder, or a git URL that may end in #REVISION [default: where this program came from]
    #[arg(long, value_name = "PATH|GIT-URL")]
    engine_source: Option<String>,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let (dir, name) = (&arguments.dir, name(arguments)?);
    let is_free = match fs::read_dir(dir) {
        Ok(mut entries) => entries.all(|entry| entry.is_ok_and(|entry| entry.file_name() == ".git")),
        Err(_) => !dir.exists(),
    };
    ensure!(is_free, "{} exists, and is no empty folder", dir.display());
    let source = arguments.engine_source.as_deref().map_or_else(Source::of_this_program, Source::given)?;
    site::write(dir, files(&name, &source)?)?;

    let folder = dir.display();
    output.result(&json!({ "game": name, "folder": folder.to_string() }), format_args!("wrote {name} in {folder}"))?;
    note(format_args!("`phalanx dev {folder}` plays it. The rules are in src/lib.rs, and web/view.js draws them."));
    if matches!(source, Source::Path(_)) {
        note("The engine is a folder on this machine. For CI elsewhere, name a git URL in Cargo.toml.");
    }
    Ok(Status::Success)
}

fn name(Arguments { dir, name, .. }: &Arguments) -> Result<String> {
    let whole = dir.canonicalize().or_else(|_| std::path::absolute(dir))?;
    let name = name.clone().unwrap_or_else(|| whole.file_name().unwrap_or_default().to_string_lossy().into());
    let usable = project::check_name(&name).and_then(|()| {
        ensure!(name.starts_with(|first: char| first.is_ascii_alphabetic()), "a crate's name begins with a letter");
        let is_taken = TAKEN.split(' ').any(|word| word == library(&name)) || library(&name).starts_with("phalanx_");
        ensure!(!is_taken, "Rust or the engine has its own use for the name {name}");
        ensure!(BUILT_IN.iter().all(|game| game.name != name), "{name} is a built-in game");
        Ok(())
    });
    usable.map(|()| name).context("choose another name with --name")
}

/// What Rust calls the game's crate.
fn library(name: &str) -> String {
    name.replace('-', "_").to_ascii_lowercase()
}

fn files(name: &str, source: &Source) -> Result<Vec<(String, String)>> {
    let words = name.replace(['-', '_'], " ");
    let (engine, fetch) = match source {
        Source::Git { url, rev } => (url.as_str(), rev.as_deref().unwrap_or("HEAD")),
        Source::Path(_) => ("", "HEAD"),
    };
    let fills = [
        ("{{name}}", name.to_owned()),
        ("{{library}}", library(name)),
        ("{{title}}", words[..1].to_ascii_uppercase() + words[1..].trim_end()),
        ("{{core}}", source.dependency("core")?),
        ("{{inspect}}", source.dependency("tools/inspect")?),
        ("{{engine}}", json!(engine).to_string()),
        ("{{revision}}", json!(fetch).to_string()),
        ("{{rust}}", env!("CARGO_PKG_RUST_VERSION").to_owned()),
    ];
    let mut files = Vec::new();
    for &(path, bytes) in TEMPLATE {
        let text = fills.iter().fold(str::from_utf8(bytes)?.to_owned(), |text, (key, fill)| text.replace(key, fill));
        files.push((path.trim_end_matches(".in").replace("dot-", "."), text));
    }
    let rules =
        RULES.replace("The smallest Phalanx game", &fills[2].1).replace("\"minimal\"", &json!(name).to_string());
    files.extend([("src/lib.rs".into(), rules), ("Cargo.lock".into(), registry_versions())]);
    Ok(files)
}

/// The engine's lock file without its own crates, whose source differs.
fn registry_versions() -> String {
    let mut entries = VERSIONS.split_inclusive("[[package]]");
    let head = entries.next().unwrap_or_default();
    let kept = String::from_iter([head].into_iter().chain(entries.filter(|entry| entry.contains("source = "))));
    kept.trim_end_matches("[[package]]").to_owned()
}
