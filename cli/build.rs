//! Builds the demo modules and the web host, and lists them with the site and the template for the binary to embed.

use std::{
    env,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use phalanx_build::{Artifact, Crate};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let (cli, out) = (PathBuf::from(env::var("CARGO_MANIFEST_DIR")?), PathBuf::from(env::var("OUT_DIR")?));
    let root = cli.parent().context("the crate lies in a workspace")?;
    watch(&root.join("Cargo.lock"));

    for folder in ["games/minimal", "games/realms", "games/skirmish", "tools/inspect/vectors"] {
        let module = watched(Crate::open(root.join(folder))?.locked().module()?);
        fs::copy(
            module,
            out.join(Path::new(folder).with_extension("wasm").file_name().context("a folder has a name")?),
        )?;
    }
    let (host, glue) = (Crate::open(root.join("host-web"))?.locked(), out.join("glue"));
    for entry in ["host", "host_thin", "host_solo", "host_files"] {
        let library = watched(host.wasm_library(entry)?);
        (Bindgen::new().input_path(library).out_name(entry).web(true)?.typescript(false))
            .omit_default_module_path(false)
            .remove_name_section(true)
            .remove_producers_section(true)
            .generate(&glue)?;
    }

    let mut site = String::from("&[");
    for (folder, prefix) in [(root.join("www"), ""), (root.join("host-web/js"), "phalanx/")] {
        watch(&folder);
        list(&folder, prefix, &mut site)?;
    }
    list(&glue, "phalanx/", &mut site)?;
    fs::write(out.join("site.rs"), site + "]")?;

    let mut template = String::from("&[");
    watch(&cli.join("template"));
    list(&cli.join("template"), "", &mut template)?;
    Ok(fs::write(out.join("template.rs"), template + "]")?)
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

fn watched(artifact: Artifact) -> PathBuf {
    artifact.sources.iter().for_each(|source| watch(source));
    artifact.path
}

fn list(folder: &Path, prefix: &str, site: &mut String) -> Result<()> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        let name = path.file_name().and_then(|name| name.to_str()).context("a file's name is UTF-8")?;
        if path.is_dir() {
            list(&path, &format!("{prefix}{name}/"), site)?;
        } else if !name.starts_with('.') && !name.ends_with(".ts") {
            writeln!(site, "({:?}, include_bytes!({path:?})),", format!("{prefix}{name}"))?;
        }
    }
    Ok(())
}
