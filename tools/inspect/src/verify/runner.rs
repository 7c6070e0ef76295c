//! Plays a tape on a target, in this process or in another.

use std::{
    env, fs,
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

use phalanx_build::{Arch, Crate, Profile};
use phalanx_core::{
    Fault,
    abi::{self, Instance, Module, Reply},
};
use phalanx_host_native::Compiled;

use super::{Source, Subject, Target, tape::Tape};
use crate::native::{Runner, TIME_LIMIT_FACTOR};

/// The crate that answers the known-answer vectors. It is built anew on whichever engine the game uses.
const VECTORS: [(&str, &str); 3] = [
    ("lib.rs", include_str!("../../vectors/src/lib.rs")),
    ("numbers.rs", include_str!("../../vectors/src/numbers.rs")),
    ("sample.rs", include_str!("../../vectors/src/sample.rs")),
];

/// The lines of a process's other output that are kept, to say why it stopped.
const KEPT_LINES: usize = 6;

const CHROMIUM_FLAGS: &[&str] = &[
    "--headless",
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--enable-logging=stderr",
];

const FIREFOX_PREFERENCES: &[(&str, &str)] = &[
    ("browser.dom.window.dump.enabled", "true"),
    ("dom.max_script_run_time", "0"),
    ("network.dns.disabled", "true"),
    ("network.captive-portal-service.enabled", "false"),
    ("network.connectivity-service.enabled", "false"),
    ("datareporting.policy.dataSubmissionEnabled", "false"),
    ("app.normandy.enabled", "false"),
    ("app.update.enabled", "false"),
];

/// Why a tape was not played to its end.
pub(super) enum Stopped {
    Missing(String),
    Panicked(String),
    Broke(String),
}

impl From<io::Error> for Stopped {
    fn from(error: io::Error) -> Self {
        Self::Broke(error.to_string())
    }
}

impl From<phalanx_build::Error> for Stopped {
    fn from(error: phalanx_build::Error) -> Self {
        match error {
            phalanx_build::Error::Missing(missing) => Self::Missing(missing.to_string()),
            error => Self::Broke(error.to_string()),
        }
    }
}

pub(super) struct Transcript {
    pub replies: Vec<Reply>,
    pub stopped: Option<Stopped>,
}

pub(super) fn wasmtime(module: &[u8], tape: &Tape, time_limit: Duration) -> (Vec<Reply>, Option<Fault>) {
    call_by_call(Compiled::new(module).and_then(|module| module.instantiate(time_limit)), tape)
}

fn call_by_call(module: Result<Module<impl Instance>, Fault>, tape: &Tape) -> (Vec<Reply>, Option<Fault>) {
    let mut replies = Vec::new();
    let played = module.map(Module::into_inner).and_then(|mut instance| {
        tape.calls.iter().try_for_each(|call| instance.call(call.op, &call.input).map(|reply| replies.push(reply)))
    });
    (replies, played.err())
}

pub(super) fn play(target: Target, subject: &Subject<'_>, tape: &Tape, limit: Duration) -> Result<Transcript, Stopped> {
    let dir = tempfile::tempdir()?;
    let (arch, profile) = match target {
        Target::X86Debug => (Arch::X86_64, Profile::Debug),
        Target::X86Release => (Arch::X86_64, Profile::Release),
        Target::Aarch64 => (Arch::Aarch64, Profile::Release),
        Target::Wasmtime => {
            let (replies, fault) = wasmtime(subject.module, tape, limit);
            return Ok(Transcript { replies, stopped: fault.map(|fault| Stopped::Broke(fault.to_string())) });
        }
        _ => return transcribe(script_engine(target, subject.module, tape, dir.path())?, tape, limit),
    };
    let own_profile = if cfg!(debug_assertions) { Profile::Debug } else { Profile::Release };
    if let Some(linked) = subject.linked.filter(|_| arch.is_host() && profile == own_profile) {
        let mut simulation = linked();
        let replies = tape.calls.iter().map(|call| abi::serve(&mut simulation, call.op as u32, &call.input)).collect();
        return Ok(Transcript { replies, stopped: None });
    }
    let source = match subject.source {
        Source::Own(dir) if dir.is_dir() => Crate::open(dir)?,
        Source::VectorsBeside(dir) if dir.is_dir() => Crate::open(dir)?.companion("phalanx-answers", &VECTORS)?,
        _ => return Err(Stopped::Missing("it needs the source: give the folder of the game's crate".into())),
    };
    let (replies, fault) = call_by_call(Runner::build(&source, arch, profile)?.start(limit), tape);
    let stopped = fault.map(|fault| match fault {
        Fault::Panic(_) => Stopped::Panicked(fault.to_string()),
        _ => Stopped::Broke(fault.to_string()),
    });
    Ok(Transcript { replies, stopped })
}

/// A program by its environment variable, or under one of its usual names.
fn find(variable: &str, names: &[&str], package: &str) -> Result<Command, Stopped> {
    let found = match env::var_os(variable) {
        Some(chosen) => which::which(chosen).ok(),
        None => names.iter().find_map(|name| which::which(name).ok()),
    };
    let missing = || Stopped::Missing(format!("install {package}, or set {variable} to its path"));
    found.map(Command::new).ok_or_else(missing)
}

/// Writes the module, the tape and the script that plays it into `dir`, and returns the command that runs them.
fn script_engine(target: Target, module: &[u8], tape: &Tape, dir: &Path) -> Result<Command, Stopped> {
    let calls: Vec<_> =
        tape.calls.iter().map(|call| format!("[{},'{}']", call.op as u32, hex::encode(&call.input))).collect();
    let job = format!("playTape('{}', [{}]);", hex::encode(module), calls.join(",\n"));
    let (script, page, profile) = (dir.join("tape.js"), dir.join("tape.html"), dir.join("profile"));
    fs::write(&script, [include_str!("play.js"), &job].concat())?;
    fs::write(&page, "<!doctype html><meta charset=utf-8><script src=tape.js></script>")?;
    fs::create_dir(&profile)?;
    let mut command;
    if target == Target::Chromium {
        let mac = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";
        command = find("CHROMIUM", &["chromium", "chromium-browser", "google-chrome", "chrome", mac], "chromium")?;
        command.args(CHROMIUM_FLAGS).args(is_root(dir).then_some("--no-sandbox"));
        command.arg(format!("--user-data-dir={}", profile.display())).arg(page);
    } else if target == Target::Firefox {
        let lines = FIREFOX_PREFERENCES.iter().map(|(name, value)| format!("user_pref(\"{name}\", {value});\n"));
        fs::write(profile.join("user.js"), String::from_iter(lines))?;
        command = find(
            "FIREFOX",
            &["firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox"],
            "firefox-esr",
        )?;
        command.args(["--headless", "--no-remote", "--profile"]).args([profile, page]);
    } else {
        let mac = "/System/Library/Frameworks/JavaScriptCore.framework/Versions/Current/Helpers/jsc";
        command = find("JSC", &["jsc", mac], "libjavascriptcoregtk-4.0-bin")?;
        command.arg(script);
    }
    // Browsers leave files in the temporary folder when they are killed.
    command.env("TMPDIR", PathBuf::from(dir));
    Ok(command)
}

/// Chromium will not start as root with its sandbox on. `own` is a folder that this process made.
fn is_root(own: &Path) -> bool {
    #[cfg(unix)]
    return fs::metadata(own).is_ok_and(|metadata| std::os::unix::fs::MetadataExt::uid(&metadata) == 0);
    #[cfg(not(unix))]
    return own.as_os_str().is_empty();
}

/// Runs a process, and reads a reply for each call from lines that hold `phalanx:STATUS:HEX;`.
fn transcribe(mut command: Command, tape: &Tape, limit: Duration) -> Result<Transcript, Stopped> {
    let (output, input) = io::pipe()?;
    let mut child = command.stdin(Stdio::null()).stdout(input.try_clone()?).stderr(input).spawn()?;
    // It holds the pipe's writing end, which must close for the reading to end.
    drop(command);
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || {
        BufReader::new(output).split(b'\n').map_while(Result::ok).try_for_each(|line| sender.send(line))
    });

    let limit = limit.saturating_mul(TIME_LIMIT_FACTOR);
    let (mut replies, mut other, mut stopped) = (Vec::new(), Vec::new(), None);
    while replies.len() < tape.calls.len() && stopped.is_none() {
        let line = lines.recv_timeout(limit).map(|line| String::from_utf8_lossy(&line).into_owned());
        match line.as_deref().map(|line| (line, parse(line))) {
            Ok((_, Some((status @ ("0" | "1"), bytes)))) => replies.push(Reply { failed: status == "1", bytes }),
            Ok((_, Some((status, bytes)))) => {
                let text = String::from_utf8_lossy(&bytes).into();
                stopped = Some(if status == "panic" {
                    Stopped::Panicked(Fault::Panic(text).to_string())
                } else {
                    Stopped::Broke(text)
                });
            }
            Ok((line, None)) => {
                other.drain(..other.len().saturating_sub(KEPT_LINES));
                other.push(line.trim().to_owned());
            }
            Err(mpsc::RecvTimeoutError::Timeout) => stopped = Some(Stopped::Broke(abi::out_of_time(limit).to_string())),
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                stopped = Some(Stopped::Broke(format!("it ended with {}: {}", child.wait()?, other.join(" ").trim())));
            }
        }
    }
    _ = child.kill();
    child.wait()?;
    // A browser's helpers end by themselves. Until they have closed the pipe, they may still write to the profile.
    while lines.recv_timeout(Duration::from_secs(2)).is_ok() {}
    Ok(Transcript { replies, stopped })
}

fn parse(line: &str) -> Option<(&str, Vec<u8>)> {
    let (status, hex) = line.split_once("phalanx:")?.1.split_once(';')?.0.split_once(':')?;
    Some((status, hex::decode(hex).ok()?))
}
