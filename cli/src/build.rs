//! `phalanx build`.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use phalanx_core::schema::Description;
use phalanx_netcode::Digest;
use phalanx_relay::Offer;
use serde_json::{Value, json};

use crate::{
    files::Replacement,
    output::{Output, Status, note},
    project::{self, Built, CONSTANTS, PAGES},
    site::{self, Contents},
};

/// Where a build goes, in its crate's folder.
pub const DIST: &str = "dist";

const CARD: &str = "game.json";

#[derive(clap::Args)]
#[command(after_help = "Example: phalanx build my-game && phalanx serve --games my-game/dist")]
pub struct Arguments {
    /// The folder of the game's crate
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Where to write. Files of the same names are replaced [default: DIR/dist]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let out = arguments.out.clone().unwrap_or_else(|| arguments.dir.join(DIST));
    let pages = arguments.dir.join(PAGES);
    ensure!(!lies_in(&out, &pages), "{} lies among the game's pages, so each build would hold the last", out.display());
    let Built { game, description, constants, warnings, .. } = project::build(&arguments.dir)?;
    warnings.lines().for_each(note);
    let (offer, name) = (&game.offer, game.offer.name());
    project::check_name(name)?;
    let own = out.join("games").join(name);
    ensure!(!lies_in(&arguments.dir, &own), "the pages would be written over the crate, in {}", own.display());

    write_types(&out, &description, constants)?;
    write_site(&out, offer)?;
    // Last, since this is what a relay that watches the folder waits for.
    let module = out.join(format!("{name}.wasm"));
    Replacement::create(&module)?.finish(offer.module())?;

    let (digest, bytes, folder) = (Digest::of(offer.module()).to_string(), offer.module().len(), out.display());
    let json = json!({ "game": name, "module": module.to_string_lossy(), "digest": digest, "bytes": bytes,
        "folder": folder.to_string() });
    output.result(&json, format_args!("built {}: {bytes} bytes, digest {digest}", module.display()))?;
    let referee = if offer.settings().thin_only { " --referee" } else { "" };
    note(format_args!(
        "`phalanx serve --games {folder}{referee}` offers it online, and any static host for solo play."
    ));
    Ok(Status::Success)
}

/// Writes the game's declarations and constants, and the JS API's types beside them.
pub fn write_types(out: &Path, game: &Description, constants: Option<String>) -> Result<()> {
    let constants = constants.unwrap_or_else(|| "export {};\n".into());
    let own = [("game.d.ts", phalanx_inspect::declarations(game)), (CONSTANTS, constants)];
    let scripts = site::api_scripts().map(|(name, bytes)| (name.to_owned(), Bytes::from(bytes)));
    site::write(&out.join("types"), scripts.chain(own.map(|(name, text)| (name.into(), text.into())))).map(drop)
}

/// The modules and packs of earlier builds stay, for the saves and replays that name them.
fn write_site(out: &Path, offer: &Offer) -> Result<()> {
    let (folder, mut listing) = (format!("games/{}/", offer.name()), offer.listing());
    let mut site = Contents::default().pages()?;
    site.add_game(offer.clone());
    if listing["page"] == true {
        let link = format!("<a href=\"{folder}\">Play</a>");
        site.add_file(
            "index.html",
            format!("<!doctype html><meta http-equiv=\"refresh\" content=\"0;{folder}\">{link}\n"),
        );
    }
    let files = Vec::from_iter(site.files());
    let own = Vec::from_iter(files.iter().filter_map(|(path, bytes)| Some((path.strip_prefix(&folder)?, bytes))));
    ensure!(own.iter().all(|(path, _)| *path != CARD), "{PAGES}/{CARD} has a name that the build needs for itself");
    // By these the card changes with any page, so a relay need watch nothing else, and the next build knows its own.
    listing["pages"] = own.iter().map(|&(path, bytes)| (path, Digest::of(bytes).to_string())).collect();

    let folder = out.join(&folder);
    for path in pages_in(&folder).iter().filter(|&path| own.iter().all(|own| own.0 != path)) {
        match fs::remove_file(folder.join(path)) {
            Err(error) if error.kind() != ErrorKind::NotFound => bail!("cannot remove the old page {path}: {error}"),
            _ => {}
        }
    }
    site::write(out, files.iter().map(|(path, bytes)| (path.clone(), Bytes::clone(bytes))))?;
    fs::create_dir_all(&folder).with_context(|| format!("cannot write {}", folder.display()))?;
    Replacement::create(&folder.join(CARD))?.finish(format!("{listing:#}\n").as_bytes())
}

/// The pages that an earlier build wrote into a game's folder.
fn pages_in(folder: &Path) -> Vec<String> {
    let card = fs::read(folder.join(CARD)).ok().and_then(|card| serde_json::from_slice::<Value>(&card).ok());
    let paths = card.iter().filter_map(|card| card["pages"].as_object()).flat_map(|pages| pages.keys().cloned());
    paths.filter(|path| site::is_inner(path)).collect()
}

/// Whether a path, which need not exist yet, is in a folder or is that folder.
fn lies_in(path: &Path, folder: &Path) -> bool {
    let path = std::path::absolute(path).ok();
    let real = path.as_deref().and_then(|path| path.ancestors().find_map(|path| path.canonicalize().ok()));
    real.zip(folder.canonicalize().ok()).is_some_and(|(path, folder)| path.starts_with(folder))
}
