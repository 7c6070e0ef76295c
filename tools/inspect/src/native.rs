//! A game's native build, in a process of its own that answers the ABI's calls.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    path::PathBuf,
    process::{Child, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread,
    time::Duration,
};

use phalanx_build::{Arch, Crate, Profile};
use phalanx_core::{
    Fault,
    abi::{self, Instance, Module, Op, Reply},
};

/// By how much another process's time limit is longer than wasmtime's. A browser has to start, and a debug build or
/// qemu runs ten or more times slower.
pub(crate) const TIME_LIMIT_FACTOR: u32 = 20;

/// A game that is built for one processor and profile.
#[derive(Clone, Debug)]
pub struct Runner {
    arch: Arch,
    program: PathBuf,
}

impl Runner {
    /// Builds it.
    pub fn build(source: &Crate, arch: Arch, profile: Profile) -> Result<Self, phalanx_build::Error> {
        Ok(Self { arch, program: source.runner(arch, profile)?.path })
    }

    /// A fresh process. `time_limit` is what one call would get under wasmtime.
    pub fn start(&self, time_limit: Duration) -> Result<Module<Process>, Fault> {
        let started = Process::start(self, time_limit.saturating_mul(TIME_LIMIT_FACTOR));
        started.map(Module::new).map_err(|error| Fault::Host(format!("cannot start the {} build: {error}", self.arch)))
    }
}

/// A running [`Runner`]. It is killed when this is dropped.
pub struct Process {
    child: Child,
    calls: Sender<Vec<u8>>,
    answers: Receiver<(u8, Vec<u8>)>,
    time_limit: Duration,
}

impl Process {
    fn start(runner: &Runner, time_limit: Duration) -> io::Result<Self> {
        let mut command = runner.arch.command(&runner.program);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both were piped");
        let ((calls, asked), (answered, answers)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
        let process = Self { child, calls, answers, time_limit };
        // Only a thread can wait on a pipe while another keeps the time.
        thread::Builder::new().spawn(move || {
            let mut output = BufReader::new(output);
            answered.send(read_answer(&mut output).ok()?).ok()?;
            let mut ask = |call: Vec<u8>| input.write_all(&call).and_then(|()| read_answer(&mut output)).ok();
            asked.into_iter().try_for_each(|call| answered.send(ask(call)?).ok())
        })?;
        match process.answers.recv_timeout(time_limit) {
            Ok((3, version)) if version == abi::VERSION.to_le_bytes() => Ok(process),
            Ok(_) => Err(io::Error::other(format!("its engine has another ABI than version {}", abi::VERSION))),
            Err(_) => Err(io::Error::other("it gave no answer; does its crate call `export_game!`?")),
        }
    }
}

/// The status and the bytes of the next answer. Whatever else the game prints is passed over.
fn read_answer(output: &mut impl BufRead) -> io::Result<(u8, Vec<u8>)> {
    let head = |line: &[u8]| {
        let (status, len) = str::from_utf8(line).ok()?.strip_prefix("phalanx:")?.split_once(':')?;
        Some((status.parse().ok()?, len.parse::<u64>().ok()?))
    };
    let found = output.split(b'\n').map_while(Result::ok).find_map(|line| head(&line));
    let ((status, len), mut bytes) = (found.ok_or(io::ErrorKind::UnexpectedEof)?, Vec::new());
    let whole = output.take(len).read_to_end(&mut bytes)? as u64 == len;
    if whole { Ok((status, bytes)) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

impl Instance for Process {
    fn call(&mut self, op: Op, input: &[u8]) -> Result<Reply, Fault> {
        // If nobody takes it, no answer comes.
        _ = self.calls.send([&(op as u32).to_le_bytes(), &(input.len() as u32).to_le_bytes(), input].concat());
        match self.answers.recv_timeout(self.time_limit) {
            Ok((status @ (0 | 1), bytes)) => Ok(Reply { failed: status == 1, bytes }),
            Ok((_, message)) => Err(Fault::Panic(String::from_utf8_lossy(&message).into())),
            Err(RecvTimeoutError::Timeout) => Err(abi::out_of_time(self.time_limit)),
            Err(RecvTimeoutError::Disconnected) => {
                let status = self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
                Err(Fault::Host(format!("it ended with {status}")))
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
