//! A server in a process of its own on loopback, and what it has used.

use std::{
    env, fs,
    io::{BufRead, BufReader},
    net::SocketAddr,
    process::{Child, Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::root;

/// The unit of the times in `/proc`, which Linux keeps fixed.
const TICK: Duration = Duration::from_millis(10);

/// It is killed when this is dropped.
pub struct Server {
    process: Process,
    pub address: SocketAddr,
    _data: Option<TempDir>,
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl Server {
    /// `phalanx serve` with its journal in a temporary folder. Its limits are the defaults, but for those on one
    /// address, which all clients here share.
    pub fn relay() -> Result<Self> {
        let (mut command, data) = (Command::new(env::current_exe()?.with_file_name("phalanx")), tempfile::tempdir()?);
        command.args(["serve", "--listen=127.0.0.1:0", "--data"]).arg(data.path()).stderr(Stdio::null());
        command.envs([("PHALANX_CONNECTIONS_PER_ADDRESS", "10000"), ("PHALANX_ROOMS_PER_ADDRESS", "2000")]);
        Self::start(command, Some(data))
    }

    /// Bare tokio-tungstenite, which sends each client so many bytes a turn.
    pub fn bare(bytes: usize) -> Result<Self> {
        let mut command = Command::new(env::current_exe()?.with_file_name("phalanx-bare"));
        command.arg(bytes.to_string());
        Self::start(command, None)
    }

    /// Node's `ws`, likewise.
    pub fn node(bytes: usize) -> Result<Self> {
        let mut command = Command::new("node");
        command.arg(root().join("benches/ws.mjs")).arg(bytes.to_string());
        Self::start(command, None)
    }

    fn start(mut command: Command, data: Option<TempDir>) -> Result<Self> {
        let (name, mut line) = (command.get_program().display().to_string(), String::new());
        // The peers end when their input does, so none outlives a benchmark that is killed.
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = Process(child.with_context(|| format!("cannot run {name}"))?);
        BufReader::new(process.0.stdout.as_mut().context("no output")?).read_line(&mut line)?;
        let address = line.trim().strip_prefix("listening on ").with_context(|| format!("{name} did not start"))?;
        Ok(Self { process, address: address.parse()?, _data: data })
    }

    fn proc(&self, file: &str) -> Result<String> {
        let text = fs::read_to_string(format!("/proc/{}/{file}", self.process.0.id()));
        text.context("a process's time and memory are read from /proc, which only Linux has")
    }

    /// The time that all its threads have run, in user space and in the kernel.
    pub fn cpu(&self) -> Result<Duration> {
        let stat = self.proc("stat")?;
        let after_name = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
        Ok(TICK * after_name.skip(11).take(2).map(str::parse::<u32>).sum::<Result<u32, _>>()?)
    }

    /// Its resident memory, in kilobytes.
    pub fn resident(&self) -> Result<f64> {
        self.kilobytes("VmRSS:")
    }

    /// The same without its program's pages, which the kernel may drop in a long run, and so hide a growth.
    pub fn anonymous(&self) -> Result<f64> {
        Ok(self.kilobytes("RssAnon:")? + self.kilobytes("VmSwap:")?)
    }

    fn kilobytes(&self, key: &str) -> Result<f64> {
        let status = self.proc("status")?;
        let kibibytes = status.lines().find_map(|line| line.strip_prefix(key)?.strip_suffix("kB"));
        Ok(kibibytes.context("the server has stopped")?.trim().parse::<f64>()? * 1.024)
    }

    /// The relay's `/metrics`.
    pub async fn metrics(&self) -> Result<Metrics> {
        let (mut stream, mut text) = (TcpStream::connect(self.address).await?, String::new());
        stream.write_all(format!("GET /metrics HTTP/1.0\r\nHost: {}\r\n\r\n", self.address).as_bytes()).await?;
        stream.read_to_string(&mut text).await?;
        let status = text.lines().next().unwrap_or_default();
        ensure!(status.contains(" 200 "), "/metrics gave {status:?}");
        Ok(Metrics(text))
    }
}

/// A relay's counters at one moment.
pub struct Metrics(String);

impl Metrics {
    /// The value of a series, named with its labels and without `phalanx_`.
    pub fn get(&self, series: &str) -> Result<f64> {
        let value =
            self.0.lines().find_map(|line| line.strip_prefix("phalanx_")?.strip_prefix(series)?.strip_prefix(' '));
        Ok(value.with_context(|| format!("/metrics has no {series}"))?.parse()?)
    }

    /// By how much a counter has risen since then.
    pub fn since(&self, then: &Self, series: &str) -> Result<f64> {
        Ok(self.get(series)? - then.get(series)?)
    }
}

/// Lets this process and its children open as many sockets as the system allows. Many shells start with 1,024.
pub fn allow_many_files() -> Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};
        let maximum = getrlimit(Nofile).maximum;
        setrlimit(Nofile, Rlimit { current: maximum, maximum })?;
    }
    Ok(())
}
