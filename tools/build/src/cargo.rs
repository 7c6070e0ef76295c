//! Running cargo.

use std::{
    env,
    io::{self, BufRead, BufReader, Read},
    path::Path,
    process::{Command, Stdio},
    thread,
};

use serde_json::Value;

use crate::{Error, toolchain};

/// How cargo's lines begin that tell of its progress.
const PROGRESS: [&str; 8] =
    ["Adding", "Blocking", "Compiling", "Downloaded", "Downloading", "Finished", "Locking", "Updating"];

/// What a run of cargo wrote: its output, and its warnings.
pub(crate) struct Said {
    pub output: Vec<u8>,
    pub warnings: String,
}

/// Cargo, without what an outer cargo or clippy would pass on to it.
pub(crate) fn command() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    for (name, _) in env::vars_os() {
        let inherited =
            ["RUSTC_WORKSPACE_WRAPPER", "RUSTFLAGS", "CARGO_BUILD_TARGET"].iter().any(|known| name == *known);
        if inherited || name.to_string_lossy().starts_with("CARGO_PROFILE_") {
            command.env_remove(name);
        }
    }
    command.env("CARGO_TERM_COLOR", "never");
    command
}

pub(crate) fn metadata(manifest: &Path, flags: &[&str], progress: fn(&str)) -> Result<Value, Error> {
    let mut command = command();
    command.args(["metadata", "--format-version=1", "--manifest-path"]).arg(manifest).args(flags);
    Ok(serde_json::from_slice(&run(command, progress)?.output).map_err(io::Error::other)?)
}

pub(crate) fn run(mut command: Command, progress: fn(&str)) -> Result<Said, Error> {
    let mut cargo = match command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(toolchain::no_rust().into()),
        spawned => spawned?,
    };
    let (stdout, stderr) = cargo.stdout.take().zip(cargo.stderr.take()).expect("both were piped");
    let (mut output, mut remarks) = (Vec::new(), String::new());
    thread::scope(|scope| {
        scope.spawn(|| {
            for line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line);
                match line.split_whitespace().next() {
                    Some(word) if PROGRESS.contains(&word) => progress(line.trim_end()),
                    _ => remarks.extend([line.trim_end(), "\n"]),
                }
            }
        });
        { stdout }.read_to_end(&mut output)
    })?;
    let remarks = remarks.trim_end().into();
    if cargo.wait()?.success() { Ok(Said { output, warnings: remarks }) } else { Err(Error::Cargo(remarks)) }
}
