//! A relay to test, on a store that can be made to fail.

use std::{
    io::{self, Read, Write},
    net::{SocketAddr, TcpStream},
    path::PathBuf,
    sync::{Arc, Condvar, Mutex, MutexGuard},
    thread,
    time::{Duration, Instant},
};

use phalanx_netcode::{Digest, GameId, MatchId, PackId};
use phalanx_relay::{Admin, Config, Directory, Item, Journal, Key, Relay, Site, Store};
use serde_json::Value;
use tempfile::TempDir;
use tokio::{runtime::Runtime, sync::oneshot, task::JoinHandle};

/// After this a test has failed, however busy the machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// The relay never looks into a module, and the clients have their game linked.
pub const MODULE: &[u8] = b"\0asm of the game";

pub const ADMIN_TOKEN: &str = "an-admin-token-for-tests";

pub fn game(module: &[u8]) -> GameId {
    let (name, version, engine) = ("minimal".into(), "1".into(), "1".into());
    GameId { name, version, engine, module: Digest::of(module), packs: Vec::new() }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "waited in vain until {what}");
        thread::sleep(Duration::from_millis(2));
    }
}

/// What the disk under a relay does, and what it has seen.
#[derive(Default)]
pub struct Disk {
    /// The bytes that it still takes, if it is about to be full. A write takes what fits.
    pub room: Option<usize>,
    /// What it says is free.
    pub free: Option<u64>,
    pub write_error: Option<io::ErrorKind>,
    pub sync_error: Option<io::ErrorKind>,
    /// While set, reads of journals wait.
    pub stalled: bool,
    pub journal_reads: usize,
    pub journal_writes: usize,
    pub listings: usize,
    /// All that was written to journals, and how much of that was synced.
    pub written: Vec<u8>,
    pub synced: usize,
}

type SharedDisk = Arc<(Mutex<Disk>, Condvar)>;

struct Faulty<T>(T, SharedDisk);

impl<T> Faulty<T> {
    fn disk(&self) -> MutexGuard<'_, Disk> {
        self.1.0.lock().unwrap()
    }
}

impl Store for Faulty<Directory> {
    fn list(&self) -> io::Result<Vec<Item>> {
        self.disk().listings += 1;
        self.0.list()
    }

    fn read(&self, key: Key) -> io::Result<Option<(Item, Box<dyn Read + Send>)>> {
        if let Key::Journal(_) = key {
            self.disk().journal_reads += 1;
            drop(self.1.1.wait_timeout_while(self.disk(), PATIENCE, |disk| disk.stalled));
        }
        self.0.read(key)
    }

    fn put(&self, key: Key, bytes: &[u8]) -> io::Result<()> {
        if self.disk().room.is_some_and(|room| room < bytes.len()) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.0.put(key, bytes)
    }

    fn remove(&self, key: Key) -> io::Result<()> {
        self.0.remove(key)
    }

    fn journal(&self, id: MatchId, len: u64) -> io::Result<Arc<dyn Journal>> {
        Ok(Arc::new(Faulty(self.0.journal(id, len)?, self.1.clone())))
    }

    fn free(&self) -> io::Result<u64> {
        self.0.free()?;
        Ok(self.disk().free.unwrap_or(u64::MAX))
    }
}

impl Journal for Faulty<Arc<dyn Journal>> {
    fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        let mut disk = self.disk();
        if let Some(kind) = disk.write_error.or((disk.room == Some(0)).then_some(io::ErrorKind::StorageFull)) {
            return Err(kind.into());
        }
        let written = self.0.write(&bytes[..bytes.len().min(disk.room.unwrap_or(usize::MAX))])?;
        (disk.room, disk.journal_writes) = (disk.room.map(|room| room - written), disk.journal_writes + 1);
        disk.written.extend(&bytes[..written]);
        Ok(written)
    }

    /// It only takes note. A real sync would make the tests wait for the machine's disk.
    fn sync(&self) -> io::Result<()> {
        let mut disk = self.disk();
        disk.sync_error.map_or(Ok(()), Err)?;
        disk.synced = disk.written.len();
        Ok(())
    }
}

pub struct Server {
    pub address: SocketAddr,
    pub config: Config,
    disk: SharedDisk,
    running: Option<Running>,
    data: TempDir,
}

struct Running {
    relay: Relay,
    stop: oneshot::Sender<()>,
    served: JoinHandle<()>,
    runtime: Runtime,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub head: String,
    pub body: Vec<u8>,
}

impl Response {
    /// Reads to the end of the connection.
    pub fn read(mut stream: impl Read) -> Self {
        let mut bytes = Vec::new();
        // A reset may follow a refusal.
        _ = stream.read_to_end(&mut bytes);
        let end = bytes.windows(4).position(|window| window == b"\r\n\r\n").expect("a response");
        let head = String::from_utf8(bytes[..end].into()).unwrap();
        Self { status: head[9..12].parse().unwrap(), head, body: bytes[end + 4..].into() }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        assert!(self.status < 300, "{} {}", self.status, self.text());
        serde_json::from_slice(&self.body).unwrap()
    }

    #[track_caller]
    pub fn is(&self, status: u16, text: &str) {
        assert!(self.status == status && self.text().contains(text), "{} {}", self.status, self.text());
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}

pub fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

pub fn with_admin(config: &mut Config) {
    let admin = Admin::new(ADMIN_TOKEN, |module, packs, setup| {
        if let Some(rule) = setup.rules.keys().next() {
            return Err(phalanx_core::Fault::BadCall(format!("the game has no rule {rule}")));
        }
        let packs = packs.iter().map(|(name, bytes)| PackId { name: name.clone(), digest: Digest::of(bytes) });
        Ok((GameId { packs: packs.collect(), ..game(module) }, Vec::new()))
    });
    config.admin = Some(admin.unwrap());
}

/// Lets a test speak for other addresses.
pub fn with_proxy(config: &mut Config) {
    config.proxies = vec!["127.0.0.1/32".parse().unwrap()];
}

impl Server {
    pub fn start(set_up: impl FnOnce(&mut Config)) -> Self {
        let mut config = Config::default();
        config.limits.disk_check = Duration::from_millis(5);
        set_up(&mut config);
        let (address, data) = (([127, 0, 0, 1], 0).into(), tempfile::tempdir().unwrap());
        let mut server = Self { address, config, disk: Arc::default(), running: None, data };
        server.resume();
        server
    }

    /// Starts again, on the same port and data.
    pub fn resume(&mut self) {
        let mut site = Site::default();
        site.add_file("index.html", "a page");
        site.add_game(phalanx_relay::Offer::new("minimal", MODULE));
        let store = Faulty(Directory::open(self.data.path()).unwrap(), self.disk.clone());
        let relay = Relay::new(store, site, self.config.clone()).unwrap();
        // With one thread, a room that did not yield would stop all others.
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let mut listener = None;
        eventually("the port is free", || {
            listener = runtime.block_on(tokio::net::TcpListener::bind(self.address)).ok();
            listener.is_some()
        });
        let (listener, (stop, stopped)) = (listener.unwrap(), oneshot::channel());
        self.address = listener.local_addr().unwrap();
        let served = runtime.spawn(relay.clone().serve(listener, async { _ = stopped.await }));
        self.running = Some(Running { relay, stop, served, runtime });
    }

    pub fn stop(&mut self) {
        let Running { stop, served, runtime, .. } = self.running.take().unwrap();
        drop(stop);
        runtime.block_on(async { tokio::time::timeout(PATIENCE, served).await }).unwrap().unwrap();
    }

    pub fn restart(&mut self) {
        self.stop();
        self.resume();
    }

    pub fn relay(&self) -> &Relay {
        &self.running.as_ref().unwrap().relay
    }

    pub fn disk<T>(&self, look: impl FnOnce(&mut Disk) -> T) -> T {
        let seen = look(&mut self.disk.0.lock().unwrap());
        self.disk.1.notify_all();
        seen
    }

    /// Waits until the retention rule has been applied from start to end.
    pub fn sweep(&self) {
        let before = self.disk(|disk| disk.listings);
        eventually("the store is swept", || self.disk(|disk| disk.listings) >= before + 2);
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.data.path().join(path)
    }

    pub fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(self.address).unwrap();
        stream.set_nodelay(true).and(stream.set_read_timeout(Some(PATIENCE))).unwrap();
        stream
    }

    /// Sends a request, such as `GET /`. Each header is a whole line.
    pub fn send(&self, request: &str, headers: &[&str], body: &[u8]) -> TcpStream {
        let (mut stream, host) = (self.connect(), self.address);
        let (headers, len) = (String::from_iter(headers.iter().flat_map(|line| [line, "\r\n"])), body.len());
        let head = format!("{request} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\nContent-Length: {len}\r\n");
        _ = stream.write_all(&[head.as_bytes(), headers.as_bytes(), b"\r\n", body].concat());
        stream
    }

    pub fn get(&self, path: &str) -> Response {
        self.get_with(path, &[])
    }

    pub fn get_with(&self, path: &str, headers: &[&str]) -> Response {
        Response::read(self.send(&format!("GET {path}"), headers, b""))
    }

    /// A request to the admin API, such as `PUT NAME`, below `/admin/rooms/`.
    pub fn admin(&self, request: &str, body: &str) -> Response {
        let (method, path) = request.split_once(' ').map_or((request, String::new()), |(a, b)| (a, format!("/{b}")));
        let token = format!("Authorization: Bearer {ADMIN_TOKEN}");
        Response::read(self.send(&format!("{method} /admin/rooms{path}"), &[&token], body.as_bytes()))
    }

    /// A metric, without the prefix; 0 if it has not been seen.
    pub fn metric(&self, name: &str) -> u64 {
        let (page, name) = (self.get("/metrics"), format!("phalanx_{name} "));
        page.is(200, "# EOF");
        page.text().lines().find_map(|line| Some(line.strip_prefix(&name)?.parse().unwrap())).unwrap_or(0)
    }

    pub fn refusals(&self, limit: &str) -> u64 {
        self.metric(&format!("refusals_total{{limit=\"{limit}\"}}"))
    }

    #[track_caller]
    pub fn await_metric(&self, name: &str, value: u64) {
        eventually(&format!("{name} is {value}"), || self.metric(name) == value);
    }
}
