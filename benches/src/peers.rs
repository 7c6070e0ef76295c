//! The other engines. They are a program of their own, in `benches/peers`.

use std::{
    env,
    io::{BufRead, BufReader, Write},
    path::PathBuf,
    process::{Child, ChildStdout, Command, Stdio},
    sync::OnceLock,
};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;

use crate::{
    root,
    sample::{Plan, median},
};

/// The oldest Rust 1.x that builds bevy 0.19. It is newer than Phalanx needs.
const BEVY_RUST: u32 = 95;

struct Program {
    path: PathBuf,
    has_bevy: bool,
}

/// The first folder on the PATH whose Rust can build bevy.
fn rust_for_bevy() -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).find(|folder| {
        let version = Command::new(folder.join("rustc")).arg("--version").output().map(|output| output.stdout);
        let minor = String::from_utf8_lossy(&version.unwrap_or_default()).split('.').nth(1).map(str::parse::<u32>);
        matches!(minor, Some(Ok(BEVY_RUST..)))
    })
}

fn build() -> Result<Program> {
    eprintln!("building the peers, which takes some minutes the first time");
    let (rust, target) = (rust_for_bevy(), root().join("target/peers"));
    let mut cargo = Command::new(rust.clone().unwrap_or_default().join("cargo"));
    cargo.args(["build", "--release", "--locked", "--quiet", "--target-dir"]).arg(&target);
    if let Some(rust) = &rust {
        cargo.arg("--features=ggrs").env("RUSTC", rust.join("rustc"));
    }
    let status = cargo.current_dir(root().join("benches/peers")).status().context("cannot run cargo")?;
    ensure!(status.success(), "benches/peers did not build");
    Ok(Program { path: target.join("release/phalanx-peers"), has_bevy: rust.is_some() })
}

struct Process {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Process {
    fn start(work: &str, rows: usize) -> Result<Self> {
        static PROGRAM: OnceLock<Result<Program>> = OnceLock::new();
        let program = PROGRAM.get_or_init(build).as_ref().map_err(|error| anyhow!("{error:#}"))?;
        ensure!(program.has_bevy || !work.starts_with("ggrs"), "bevy needs Rust 1.{BEVY_RUST} or newer on the PATH");
        let mut command = Command::new(&program.path);
        let mut child = command.args([work, &rows.to_string()]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(child.stdout.take().context("the peer has no output")?);
        Ok(Self { child, answers })
    }

    /// Asks for a whole round at once, so that the peer runs its samples back to back, as Phalanx does.
    fn round(&mut self, plan: Plan) -> Result<Vec<f64>> {
        let requests = self.child.stdin.as_mut().context("the peer has no input")?;
        requests.write_all("\n".repeat(plan.warm + plan.timed).as_bytes()).context("the peer stopped")?;
        plan.round(&mut || {
            let mut line = String::new();
            self.answers.read_line(&mut line)?;
            serde_json::from_str::<Value>(&line).ok().and_then(|it| it["ms"].as_f64()).context("the peer stopped")
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Waiting closes its input, at whose end it leaves.
        _ = self.child.wait();
    }
}

/// One piece of work in another engine. If it fails, the rest of the measure goes on without it.
pub struct Peer {
    process: Result<Process>,
    plan: Plan,
    samples: Vec<f64>,
}

impl Peer {
    /// Returns once the peer has built its world and played a first round, so that it disturbs nobody's samples.
    pub fn start(work: &str, rows: usize, plan: Plan) -> Self {
        let mut peer = Self { process: Process::start(work, rows), plan, samples: Vec::new() };
        peer.round();
        peer.samples.clear();
        peer
    }

    pub fn round(&mut self) {
        match self.process.as_mut().map(|process| process.round(self.plan)) {
            Ok(Ok(samples)) => self.samples.extend(samples),
            Ok(Err(error)) => self.process = Err(error),
            Err(_) => {}
        }
    }

    pub fn median(self) -> Result<f64, String> {
        self.process.map(|_| median(self.samples)).map_err(|error| format!("{error:#}"))
    }
}
