//! What a server needs from the system: signals, and enough open files.

use std::io;

use crate::output::Status;

/// Ends at the first SIGTERM or Ctrl-C. Both are caught from this call on, and a second one ends the process.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut signals = Signals::new()?;
    Ok(async move {
        signals.next().await;
        tokio::spawn(async move {
            signals.next().await;
            std::process::exit(Status::Failure as i32);
        });
    })
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]))
    }

    async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}

/// Raises the soft limit on open files towards `wanted`, and returns the limit if it stays below that.
#[cfg(unix)]
pub fn allow_open_files(wanted: u64) -> Option<u64> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let (before, raised) = (current.filter(|&current| current < wanted)?, wanted.min(maximum.unwrap_or(wanted)));
    let result = setrlimit(Resource::Nofile, Rlimit { current: Some(raised), maximum });
    Some(result.map_or(before, |()| raised)).filter(|&limit| limit < wanted)
}

#[cfg(not(unix))]
pub fn allow_open_files(_wanted: u64) -> Option<u64> {
    None
}

/// Returns freed memory to the system. By itself glibc keeps all that the busiest moment took.
pub fn give_back_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        #[allow(unsafe_code)]
        // SAFETY: this is its signature in glibc. It takes no pointer, and locks each arena as `free` does.
        unsafe extern "C" {
            safe fn malloc_trim(keep: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}
