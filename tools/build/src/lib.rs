//! The one way to turn a game crate into a module, or into a native runner for the cross-target harness.
//!
//! The builder sets every flag itself. So the same source gives the same bytes from a build script, a test or a shell,
//! whatever `RUSTFLAGS` and profiles say there.

mod toolchain;

use std::{
    env,
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::Value;

pub use self::toolchain::{Arch, Missing};

const WASM: &str = "wasm32-unknown-unknown";

/// For a game with `small = true` under `[package.metadata.phalanx]`. Optimising for size outright would turn SIMD off.
const SMALL: [&str; 2] = [
    "-Cllvm-args=-inline-threshold=20 -unroll-runtime=false -unroll-allow-partial=false",
    "-Clink-arg=--compress-relocations",
];

/// Why a crate was not built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A tool is not installed.
    #[error(transparent)]
    Missing(#[from] Missing),
    /// Cargo ran and failed; this is what it said.
    #[error("cargo failed:\n{0}")]
    Cargo(String),
    /// Cargo could not be run.
    #[error("cannot run cargo: {0}")]
    Io(#[from] io::Error),
}

/// The profile of a native runner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// Unoptimised, with overflow checks and debug assertions.
    Debug,
    /// Optimised.
    Release,
}

/// A crate on disk.
#[derive(Clone, Debug)]
pub struct Crate {
    manifest: PathBuf,
    workspace: PathBuf,
    target_dir: PathBuf,
    /// The names of the workspace's packages, but for its procedural macros.
    members: Vec<String>,
}

/// What a build made.
#[derive(Clone, Debug)]
pub struct Artifact {
    /// The module or program.
    pub path: PathBuf,
    /// The folders of the local crates that went into it, for a build script to watch.
    pub sources: Vec<PathBuf>,
}

impl Crate {
    /// The crate whose `Cargo.toml` is in `dir`.
    pub fn open(dir: &Path) -> Result<Self, Error> {
        let manifest = std::path::absolute(dir)?.join("Cargo.toml");
        let metadata = metadata(&manifest)?;
        let path = |key: &str| PathBuf::from(metadata[key].as_str().unwrap_or_default());
        let packages = metadata["packages"].as_array().into_iter().flatten();
        let members = packages.filter(|package| package["targets"][0]["kind"][0] != "proc-macro");
        let members = members.filter_map(|package| package["name"].as_str().map(String::from)).collect();
        // A folder of its own: a cargo inside a build script would wait for ever on the outer one's lock.
        Ok(Self {
            manifest,
            workspace: path("workspace_root"),
            target_dir: path("target_directory").join("phalanx"),
            members,
        })
    }

    /// Builds the game's module: optimised, with simd128, and with no path of this machine in it.
    pub fn module(&self) -> Result<Artifact, Error> {
        let metadata = metadata(&self.manifest)?;
        let is_small = metadata["packages"].as_array().into_iter().flatten().any(|package| {
            let manifest = package["manifest_path"].as_str().and_then(|path| Path::new(path).canonicalize().ok());
            package["metadata"]["phalanx"]["small"] == true && manifest == self.manifest.canonicalize().ok()
        });
        let flags = [&["--cfg", "phalanx_module"][..], if is_small { &SMALL } else { &[] }].concat();
        self.wasm("--lib", "3", &[], &flags)
    }

    /// Builds one of the crate's examples as a wasm library, optimised for size. Other people's crates, which hash and
    /// compress, give up less of their speed for it than the workspace's own.
    pub fn wasm_library(&self, example: &str) -> Result<Artifact, Error> {
        let smallest = Vec::from_iter(self.members.iter().map(|name| format!("package.{name}.opt-level='z'")));
        self.wasm(&format!("--example={example}"), "'s'", &smallest, &[])
    }

    /// Builds a program that plays a tape of calls on the linked game. [`Arch::command`] runs it.
    pub fn runner(&self, arch: Arch, profile: Profile) -> Result<Artifact, Error> {
        let mut command = self.rustc("--lib", "bin");
        if profile == Profile::Release {
            command.arg("--release");
        }
        let mut flags = String::new();
        if let Some(cross) = arch.cross()? {
            command.args(["--target", &cross.triple]);
            flags = format!("-Clinker={}", cross.linker);
        }
        command.env("CARGO_ENCODED_RUSTFLAGS", flags);
        command.args(["--", "--cfg", "phalanx_runner", "--cap-lints=allow"]);
        self.artifact(command, "bin")
    }

    fn wasm(
        &self,
        target: &str,
        opt_level: &str,
        overrides: &[String],
        last_flags: &[&str],
    ) -> Result<Artifact, Error> {
        toolchain::require_target(WASM)?;
        let mut command = self.rustc(target, "cdylib");
        command.args(["--target", WASM, "--profile", "phalanx-wasm"]);
        let opt_level = format!("opt-level={opt_level}");
        // Overflow checks stay off as in a native release build, so that plain integers wrap in both.
        let settings = ["inherits='release'", "lto='fat'", "codegen-units=1", "panic='abort'", "strip=true"];
        let settings = settings.into_iter().chain(["overflow-checks=false", "debug-assertions=false", &opt_level]);
        for setting in settings.chain(overrides.iter().map(String::as_str)) {
            command.args(["--config", &format!("profile.phalanx-wasm.{setting}")]);
        }
        let mut flags = OsString::from("-Ctarget-feature=+simd128");
        let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
        let cargo_home = cargo_home.or_else(|| Some(env::home_dir()?.join(".cargo")));
        // The last match wins, and a workspace can lie inside cargo's home.
        for (from, to) in [(cargo_home, "=/cargo"), (Some(self.workspace.clone()), "=")] {
            if let Some(from) = from {
                flags.extend(["\x1f--remap-path-prefix=".as_ref(), from.as_os_str(), to.as_ref()]);
            }
        }
        command.env("CARGO_ENCODED_RUSTFLAGS", flags).arg("--").args(last_flags);
        self.artifact(command, "cdylib")
    }

    fn rustc(&self, target: &str, crate_type: &str) -> Command {
        let mut command = cargo();
        command.args(["rustc", target, "--crate-type", crate_type, "--message-format=json-render-diagnostics"]);
        command.arg("--manifest-path").arg(&self.manifest).arg("--target-dir").arg(&self.target_dir);
        if self.workspace.join("Cargo.lock").exists() {
            command.arg("--locked");
        }
        command
    }

    fn artifact(&self, command: Command, crate_type: &str) -> Result<Artifact, Error> {
        let (mut path, mut sources) = (None, Vec::new());
        let output = run(command)?;
        for message in serde_json::Deserializer::from_slice(&output).into_iter::<Value>().flatten() {
            if message["reason"] != "compiler-artifact" {
                continue;
            }
            if message["package_id"].as_str().is_some_and(|id| id.starts_with("path+")) {
                let source = message["target"]["src_path"].as_str().map(Path::new);
                sources.extend(source.and_then(Path::parent).map(Path::to_owned));
                sources.extend(message["manifest_path"].as_str().map(PathBuf::from));
            }
            if message["target"]["crate_types"][0] == crate_type && message["target"]["kind"][0] != "custom-build" {
                path = message["filenames"][0].as_str().map(PathBuf::from);
            }
        }
        let path = path.ok_or_else(|| Error::Cargo(format!("{} gave no {crate_type}", self.manifest.display())))?;
        Ok(Artifact { path, sources })
    }
}

fn metadata(manifest: &Path) -> Result<Value, Error> {
    let mut command = cargo();
    command.args(["metadata", "--no-deps", "--format-version=1", "--manifest-path"]).arg(manifest);
    Ok(serde_json::from_slice(&run(command)?).map_err(io::Error::other)?)
}

/// Cargo, without what an outer cargo or clippy would pass on to it.
fn cargo() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    for (name, _) in env::vars_os() {
        let inherited =
            ["RUSTC_WORKSPACE_WRAPPER", "RUSTFLAGS", "CARGO_BUILD_TARGET"].iter().any(|known| name == *known);
        if inherited || name.to_string_lossy().starts_with("CARGO_PROFILE_") {
            command.env_remove(name);
        }
    }
    command
}

fn run(mut command: Command) -> Result<Vec<u8>, Error> {
    match command.stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => Err(Error::Cargo(String::from_utf8_lossy(&output.stderr).trim_end().into())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(toolchain::no_rust().into()),
        Err(error) => Err(error.into()),
    }
}
