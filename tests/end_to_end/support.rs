//! Running the binary, and the test game.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::OnceLock,
    time::{Duration, Instant},
};

use phalanx_build::Crate;
use phalanx_core::{Setup, Simulation};
use phalanx_host_native::{Connection, Linked, client_config};
use phalanx_netcode::{ClientConfig, Digest, Event, GameId, Opening, Settings};
use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

use crate::web::Web;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The module of the game with planted faults.
pub fn faulty_module() -> &'static str {
    static PATH: OnceLock<String> = OnceLock::new();
    PATH.get_or_init(|| module_of("tests/games/faulty"))
}

/// The module of the game with planted desyncs.
pub fn flawed_module() -> &'static str {
    static PATH: OnceLock<String> = OnceLock::new();
    PATH.get_or_init(|| module_of("tests/games/flawed"))
}

fn module_of(folder: &str) -> String {
    Crate::open(root().join(folder)).unwrap().module().unwrap().path.to_str().unwrap().into()
}

/// The binary with these words as its arguments.
pub fn phalanx(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_phalanx"));
    command.args(words.split_whitespace()).current_dir(root());
    // The settings of a developer's own relay must not reach these.
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("PHALANX_")) {
        command.env_remove(name);
    }
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// A child process that is killed if the test ends first.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

pub trait Launch {
    fn start(&mut self) -> Process;

    fn finish(&mut self) -> Finished {
        self.start().finish()
    }
}

impl Launch for Command {
    fn start(&mut self) -> Process {
        Process(self.spawn().unwrap())
    }
}

impl Process {
    pub fn kill(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }

    #[cfg(unix)]
    pub fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.0), signal).unwrap();
    }

    pub fn finish(mut self) -> Finished {
        let (out, err) = (self.0.stdout.take().unwrap(), self.0.stderr.take().unwrap());
        let err = std::thread::spawn(|| std::io::read_to_string(err).unwrap());
        let out = std::io::read_to_string(out).unwrap();
        Finished { out, err: err.join().unwrap(), code: self.0.wait().unwrap().code() }
    }

    /// Waits for the next line of standard output, without reading past it.
    pub fn line(&mut self) -> String {
        let mut line = String::new();
        BufReader::with_capacity(1, self.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        line
    }
}

/// Runs processes side by side, reading all their output, and returns once all have ended.
pub fn finish_all<const N: usize>(processes: [Process; N]) -> [Finished; N] {
    processes.map(|process| std::thread::spawn(|| process.finish())).map(|thread| thread.join().unwrap())
}

impl Finished {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self.out
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(self.out.lines().last().unwrap_or_default()).unwrap_or_else(|_| panic!("{self:#?}"))
    }

    /// Asserts exit status 2, with one message that holds `cause`, and no panic of ours.
    #[track_caller]
    pub fn fails_with(&self, cause: &str) {
        assert_eq!(self.code, Some(2), "{self:#?}");
        assert!(self.err.contains(cause), "{cause:?} is not in {self:#?}");
        assert_eq!(self.err.lines().filter(|line| line.starts_with("error: ")).count(), 1, "{self:#?}");
        assert!(!self.err.contains("panicked at"), "{self:#?}");
    }
}

/// `phalanx serve` on a free port, with a data folder of its own.
pub struct Relay {
    pub process: Process,
    pub address: String,
    pub data: TempDir,
    command: Command,
    log: NamedTempFile,
}

impl Relay {
    pub fn start() -> Self {
        Self::with(|command| command)
    }

    pub fn with(flags: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let (data, log) = (tempfile::tempdir().unwrap(), NamedTempFile::new().unwrap());
        let mut command = phalanx("serve --listen 127.0.0.1:0 --data");
        flags(command.arg(data.path())).stderr(log.reopen().unwrap());
        let (process, address) = Self::serve(&mut command, &log);
        Self { process, address, data, command, log }
    }

    fn serve(command: &mut Command, log: &NamedTempFile) -> (Process, String) {
        let mut process = command.start();
        let address = process.line().trim_end().strip_prefix("listening on ").map(String::from);
        (process, address.unwrap_or_else(|| panic!("{}", fs::read_to_string(log).unwrap())))
    }

    /// All that it has logged so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into()
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// Starts again on the same data and a new port, as another test may have taken the old one.
    pub fn restart(&mut self) {
        self.kill();
        (self.process, self.address) = Self::serve(&mut self.command, &self.log);
    }

    pub fn url(&self) -> String {
        format!("ws://{}", self.address)
    }

    pub fn bot(&self, flags: &str) -> Command {
        phalanx(&format!("bot {} {flags}", self.url()))
    }

    pub fn web(&self) -> Web {
        Web::at(&self.address)
    }

    /// The status and body of a GET.
    pub fn get(&self, path: &str) -> (u16, Vec<u8>) {
        let answer = self.web().get(path);
        (answer.status, answer.body)
    }

    pub fn get_json(&self, path: &str) -> Value {
        serde_json::from_slice(&self.get(path).1).unwrap()
    }

    /// The module of one of its games.
    pub fn module(&self, game: &str) -> Vec<u8> {
        let games = self.get_json("/games.json");
        let listing = games.as_array().unwrap().iter().find(|listing| listing["name"] == game).unwrap();
        self.get(&format!("/modules/{}.wasm", listing["module"].as_str().unwrap())).1
    }

    pub fn journals(&self) -> Vec<PathBuf> {
        self.match_files("matches")
    }

    /// Waits for its only report's file, which it writes in the background.
    pub fn report(&self) -> PathBuf {
        let files = eventually("a report was kept", || Some(self.match_files("reports")).filter(|it| !it.is_empty()));
        files[0].clone()
    }

    /// A file that is still being written has no extension.
    fn match_files(&self, folder: &str) -> Vec<PathBuf> {
        let files = fs::read_dir(self.data.path().join(folder)).unwrap().map(|entry| entry.unwrap().path());
        files.filter(|path| path.extension().is_some_and(|it| it == "phx")).collect()
    }

    /// A linked game in this process, which claims to be `module`.
    pub fn connect<G: phalanx_core::Game>(
        &self,
        room: &str,
        module: &[u8],
        configure: impl FnOnce(&mut ClientConfig),
    ) -> Connection<Linked<G>> {
        let mut game = Linked::<G>::new();
        let mut config =
            client_config(&self.url(), room, GameId::new(&game.describe().unwrap(), Digest::of(module))).unwrap();
        configure(&mut config);
        Connection::open(game, config).unwrap()
    }
}

/// A lobby whose match runs as fast as its clients go.
pub fn unclocked(seats: u16) -> Opening {
    Opening::Lobby(Setup::new(1, seats), Settings::default().with_rate(0.0).unwrap())
}

/// Asks until `found` gives something. The time limit only turns a test that would hang into one that fails.
#[track_caller]
pub fn eventually<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(180), "it never came about that {what}");
        std::thread::sleep(Duration::from_millis(5) + began.elapsed() / 10);
    }
}

/// Plays on until `wanted` gives something for an event.
pub fn until<S: Simulation, T>(connection: &mut Connection<S>, mut wanted: impl FnMut(Event) -> Option<T>) -> T {
    loop {
        let event = connection.next_event().unwrap();
        let left = event == Event::Left;
        match wanted(event) {
            Some(found) => return found,
            None => assert!(!left, "the client left before the event came"),
        }
    }
}
