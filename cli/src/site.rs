//! The pages and modules that `serve` serves, and `phalanx site`, which writes them for a static file host.

use std::{
    fs,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use phalanx_host_native::DEFAULT_TIME_LIMIT;
use phalanx_relay::Site;
use serde_json::json;

use crate::{
    games::{BUILT_IN, Game},
    output::{Output, Status},
};

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/site.rs"));

/// What goes into a site beside what is built in.
#[derive(clap::Args, Default)]
pub struct Contents {
    /// A folder from `phalanx build`, or of .wasm modules, to offer beside the built-in games
    #[arg(long, value_name = "DIR")]
    pub games: Option<PathBuf>,
    /// A folder of pages to lay over the built-in site, at its root or under PATH/. It is read once, at the start
    #[arg(long, value_name = "[PATH=]DIR")]
    site: Vec<String>,
    /// Keep the comments in the built-in scripts. They hold the JS API's types, and add to the download
    #[arg(long)]
    comments: bool,
}

#[derive(clap::Args)]
#[command(after_help = "Example: phalanx site public && python3 -m http.server --directory public")]
pub struct Arguments {
    /// Where to write. Files of the same names are replaced, and others are left alone
    dir: PathBuf,
    #[command(flatten)]
    contents: Contents,
}

pub fn main(Arguments { dir, contents }: &Arguments, output: Output) -> Result<Status> {
    let (files, size) = write(dir, contents.gather()?.files())?;
    let text = format_args!("wrote {files} files of {size} bytes to {}", dir.display());
    output.result(&json!({ "files": files, "bytes": size }), text).map(|()| Status::Success)
}

/// Writes files into a folder, in order, and returns their number and size.
pub fn write<B: AsRef<[u8]>>(dir: &Path, files: impl IntoIterator<Item = (String, B)>) -> Result<(usize, usize)> {
    files.into_iter().try_fold((0, 0), |(files, size), (path, bytes)| {
        // A module's game chooses its name, which is part of its pages' paths.
        ensure!(is_inner(&path), "{path:?} is no path");
        let path = dir.join(path);
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, &bytes));
        written.with_context(|| format!("cannot write {}", path.display()))?;
        Ok((files + 1, size + bytes.as_ref().len()))
    })
}

/// Whether a path stays inside the folder that it is joined to.
pub fn is_inner(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

/// The scripts of the JS API with their comments, which hold its types.
pub fn api_scripts() -> impl Iterator<Item = (&'static str, &'static [u8])> {
    let scripts = FILES.iter().filter_map(|&(path, bytes)| Some((path.strip_prefix("phalanx/")?, bytes)));
    scripts.filter(|(name, _)| !name.starts_with("host") && *name != "worker.js")
}

impl Contents {
    /// The pages and the games.
    pub fn gather(&self) -> Result<Site> {
        let mut site = self.pages()?;
        BUILT_IN.iter().for_each(|game| site.add_game(game.offer()));
        for path in self.games.as_deref().map(modules_in).transpose()?.unwrap_or_default() {
            let game = Game::read(&path)?;
            site.add_game(game.offer.clone().named(&game.instantiate(DEFAULT_TIME_LIMIT)?.id.name));
        }
        Ok(site)
    }

    pub fn pages(&self) -> Result<Site> {
        let mut site = Site::default();
        for &(path, bytes) in FILES {
            match str::from_utf8(bytes) {
                Ok(script) if path.ends_with(".js") && !self.comments => site.add_file(path, without_comments(script)),
                _ => site.add_file(path, bytes),
            }
        }
        for pages in &self.site {
            let (path, folder) = pages.split_once('=').unwrap_or(("", pages));
            site.add_folder(path, folder).with_context(|| format!("cannot read the pages in {folder}"))?;
        }
        Ok(site)
    }
}

/// The modules in a folder, by name. Hidden files are left out: macOS and tools that copy make them beside the real ones.
pub fn modules_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> = paths.with_context(|| format!("cannot read the folder {}", folder.display()))?;
    paths.retain(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("wasm")));
    paths.retain(|path| path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")));
    paths.sort();
    Ok(paths)
}

/// A script without its indentation, its JSDoc and the comments that begin a line.
/// Every line keeps its number, so that errors point into the source.
/// It does not parse, and so is only for the built-in scripts, in whose strings nothing looks like such a comment.
fn without_comments(script: &str) -> String {
    let (mut kept, mut in_block) = (String::new(), false);
    for line in script.lines() {
        let mut text = line.trim_start();
        if in_block || text.starts_with("/*") {
            let after = text.split_once("*/").map(|(_, after)| after);
            (in_block, text) = (after.is_none(), after.unwrap_or_default());
        } else if text.starts_with("//") {
            text = "";
        }
        while let Some((before, rest)) = text.split_once("/** ")
            && let Some((_, after)) = rest.split_once("*/")
        {
            kept += before;
            text = after.strip_prefix(' ').unwrap_or(after);
        }
        kept += text;
        kept.push('\n');
    }
    kept
}

#[cfg(test)]
mod tests {
    #[test]
    fn comments_go_and_code_keeps_its_lines() {
        let script = "// a\n/**\n * b\n */\n  go('http://c'); // d\n  /** e */ (f).g;\n  * h(/** @type {I} */ j);";
        assert_eq!(super::without_comments(script), "\n\n\n\ngo('http://c'); // d\n (f).g;\n* h(j);\n");
    }
}
