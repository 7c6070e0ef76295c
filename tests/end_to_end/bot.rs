//! A bot whose output is read as the match goes, so that no full pipe ever stalls it.

use std::{
    io::{BufRead, BufReader, Read},
    path::Path,
    process::Command,
    sync::mpsc,
};

use crate::support::*;

pub struct Bot {
    pub process: Process,
    pub prints: Lines,
    pub told: Lines,
}

pub struct Lines {
    coming: mpsc::Receiver<String>,
    pub seen: String,
}

impl Lines {
    fn of(stream: impl Read + Send + 'static) -> Self {
        let (sender, coming) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(stream).lines().try_for_each(|line| sender.send(line.unwrap() + "\n"))
        });
        Self { coming, seen: String::new() }
    }

    /// Returns whether such a line came before the end.
    fn until(&mut self, wanted: impl Fn(&str) -> bool) -> bool {
        self.seen.lines().any(&wanted) || self.coming.iter().inspect(|line| self.seen += line).any(|line| wanted(&line))
    }

    pub fn all(&mut self) -> String {
        self.until(|_| false);
        self.seen.clone()
    }
}

pub fn turn_of(line: &str) -> u64 {
    line.split_once(' ').unwrap().0.parse().unwrap()
}

impl Bot {
    /// A bot of skirmish in the room `a`, with its prints.
    pub fn start(relay: &str, dir: &Path, flags: &str) -> Self {
        Self::of(phalanx(&format!("bot {relay} --game skirmish --room a --prints {flags}")).current_dir(dir))
    }

    pub fn of(command: &mut Command) -> Self {
        let mut process = command.start();
        let (prints, told) = (Lines::of(process.0.stdout.take().unwrap()), Lines::of(process.0.stderr.take().unwrap()));
        Self { process, prints, told }
    }

    /// Waits until it has played this turn or a later one.
    #[track_caller]
    pub fn reach(&mut self, turn: u64) {
        assert!(self.prints.until(|line| turn_of(line) >= turn), "the bot ended: {}", self.told.all());
    }

    /// The last turn that it is known to have played.
    pub fn turn(&mut self) -> u64 {
        self.prints.seen.extend(self.prints.coming.try_iter());
        self.prints.seen.lines().last().map_or(0, turn_of)
    }

    #[track_caller]
    pub fn tell(&mut self, text: &str) {
        assert!(self.told.until(|line| line.contains(text)), "the bot never told {text:?}: {}", self.told.seen);
    }

    /// Waits for its end.
    pub fn end(mut self) -> Finished {
        Finished { out: self.prints.all(), err: self.told.all(), code: self.process.0.wait().unwrap().code() }
    }

    /// Waits for its success, and returns all its prints and what it told.
    pub fn finish(self) -> (String, String) {
        let Finished { code, out, err } = self.end();
        assert_eq!(code, Some(0), "{err}");
        (out, err)
    }
}

/// Asserts that a file replays, with every print that it holds, to the last of `prints`.
#[track_caller]
pub fn assert_replays_to(file: &Path, prints: &str) {
    let report = phalanx("verify --targets wasmtime --json").arg(file).finish().json();
    assert_eq!(report["targets"][0]["print"].as_str(), prints.split_whitespace().last(), "{report}");
}
