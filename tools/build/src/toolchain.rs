//! What is installed, and what to say when something is not.

use std::{
    env, fmt,
    path::Path,
    process::{Command, Stdio},
};

/// A tool that is needed and not installed. The text says what to install.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Missing(String);

/// A processor that native runners are built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Arch {
    X86_64,
    Aarch64,
}

/// How to build for another processor than this machine's.
pub(crate) struct Cross {
    pub triple: String,
    pub linker: String,
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::X86_64 { "x86_64" } else { "aarch64" })
    }
}

impl Arch {
    /// Whether this is the machine's own processor.
    pub fn is_host(self) -> bool {
        self.to_string() == env::consts::ARCH
    }

    /// The command that runs a program built for this processor: directly, or under qemu.
    pub fn command(self, program: &Path) -> Command {
        if self.is_host() {
            return Command::new(program);
        }
        let mut command = Command::new(format!("qemu-{self}"));
        command.args(["-L", &format!("/usr/{self}-linux-gnu")]).arg(program);
        command
    }

    pub(crate) fn cross(self) -> Result<Option<Cross>, Missing> {
        if self.is_host() {
            return Ok(None);
        }
        if !cfg!(target_os = "linux") {
            return Err(Missing(format!("it needs an {self} machine, or Linux with qemu-user")));
        }
        let cross = Cross { triple: format!("{self}-unknown-linux-gnu"), linker: format!("{self}-linux-gnu-gcc") };
        let runs = |program: &str| Command::new(program).arg("--version").stdin(Stdio::null()).output().is_ok();
        if !runs(&cross.linker) || !runs(&format!("qemu-{self}")) {
            let (gcc, libc) = if self == Self::X86_64 { ("x86-64", "amd64") } else { ("aarch64", "arm64") };
            return Err(Missing(format!("install qemu-user, gcc-{gcc}-linux-gnu and libc6-dev-{libc}-cross")));
        }
        require_target(&cross.triple).map(|()| Some(cross))
    }
}

pub(crate) fn no_rust() -> Missing {
    Missing("install Rust: cargo and rustc are not on the PATH".into())
}

pub(crate) fn require_target(triple: &str) -> Result<(), Missing> {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    let output = rustc.args(["--print", "target-libdir", "--target", triple]).output().map_err(|_| no_rust())?;
    if Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir() {
        return Ok(());
    }
    Err(Missing(format!("install Rust's {triple} target: rustup target add {triple}")))
}
