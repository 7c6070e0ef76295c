//! Running the binary, and the test game.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::OnceLock,
};

use phalanx_build::Crate;
use phalanx_core::{Setup, Simulation};
use phalanx_host_native::{Connection, Linked, client_config};
use phalanx_netcode::{ClientConfig, Digest, Event, GameId, Opening, Settings};
use serde_json::Value;
use tempfile::TempDir;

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
    Crate::open(&root().join(folder)).unwrap().module().unwrap().path.to_str().unwrap().into()
}

/// The binary with these words as its arguments.
pub fn phalanx(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_phalanx"));
    command.args(words.split_whitespace()).current_dir(root());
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
}

impl Relay {
    pub fn start() -> Self {
        Self::with(|command| command)
    }

    pub fn with(flags: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let data = tempfile::tempdir().unwrap();
        let (process, address) = Self::serve(flags(phalanx("serve --listen 127.0.0.1:0 --data").arg(data.path())));
        Self { process, address, data }
    }

    fn serve(command: &mut Command) -> (Process, String) {
        let mut process = command.stderr(Stdio::null()).start();
        let address = process.line().trim_end().strip_prefix("listening on ").unwrap().to_owned();
        (process, address)
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// Starts again on the same data and a new port, as another test may have taken the old one.
    pub fn restart(&mut self) {
        self.kill();
        (self.process, self.address) = Self::serve(phalanx("serve --listen 127.0.0.1:0 --data").arg(self.data.path()));
    }

    pub fn url(&self) -> String {
        format!("ws://{}", self.address)
    }

    pub fn bot(&self, flags: &str) -> Command {
        phalanx(&format!("bot {} {flags}", self.url()))
    }

    /// The status and body of a GET.
    pub fn get(&self, path: &str) -> (u16, Vec<u8>) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(stream, "GET {path} HTTP/1.1\r\nHost: relay\r\nConnection: close\r\n\r\n").unwrap();
        let mut response = Vec::new();
        stream.read_to_end(&mut response).unwrap();
        let body = response.windows(4).position(|window| window == b"\r\n\r\n").unwrap() + 4;
        (std::str::from_utf8(&response[9..12]).unwrap().parse().unwrap(), response[body..].into())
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
        let files = fs::read_dir(self.data.path().join("matches")).unwrap().map(|entry| entry.unwrap().path());
        files.filter(|path| path.extension().unwrap() == "phx").collect()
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
