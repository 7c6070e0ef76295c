//! The one way to turn a game crate into a module, for `phalanx build` and for build scripts.
//!
//! The builder sets every flag itself. So the same source gives the same bytes from a build script, a test or a shell,
//! whatever `RUSTFLAGS` and profiles say there.
//!
//! ```no_run
//! let module = phalanx_build::Crate::open("../my-game")?.module()?;
//! module.sources.iter().for_each(|source| println!("cargo::rerun-if-changed={}", source.display()));
//! println!("cargo::rustc-env=MODULE={}", module.path.display());
//! # Ok::<(), phalanx_build::Error>(())
//! ```

mod cargo;
mod toolchain;

use std::{
    env,
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;

#[doc(hidden)]
pub use self::toolchain::Arch;
pub use self::toolchain::Missing;

const CORE: &str = "phalanx-core";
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
    /// The folder holds no crate.
    #[error("{} is no game's crate: it has no Cargo.toml with a [package]", .0.display())]
    NoCrate(PathBuf),
    /// Cargo could not be run.
    #[error("cannot run cargo: {0}")]
    Io(#[from] io::Error),
}

/// The profile of a native runner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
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
    /// What cargo says of this package.
    package: Value,
    locked: bool,
    progress: fn(&str),
}

/// What a build made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Artifact {
    /// The module or program.
    pub path: PathBuf,
    /// The folders of the local crates that went into it, for a build script to watch.
    pub sources: Vec<PathBuf>,
    /// What the compiler had to say.
    pub warnings: String,
}

impl Crate {
    /// The crate whose `Cargo.toml` is in `dir`.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self, Error> {
        let (dir, manifest) = (dir.as_ref(), std::path::absolute(dir.as_ref())?.join("Cargo.toml"));
        let real = manifest.canonicalize().map_err(|_| Error::NoCrate(dir.into()))?;
        let metadata = cargo::metadata(&manifest, &["--no-deps"], |_| ())?;
        let is_own = |package: &&Value| path(&package["manifest_path"]).canonicalize().is_ok_and(|path| path == real);
        let package = packages(&metadata).find(is_own).ok_or_else(|| Error::NoCrate(dir.into()))?.clone();
        let members = packages(&metadata).filter(|package| package["targets"][0]["kind"][0] != "proc-macro");
        Ok(Self {
            manifest,
            workspace: path(&metadata["workspace_root"]),
            // A folder of its own: a cargo inside a build script would wait for ever on the outer one's lock.
            target_dir: path(&metadata["target_directory"]).join("phalanx"),
            members: members.filter_map(|package| package["name"].as_str().map(String::from)).collect(),
            package,
            locked: false,
            progress: |_| (),
        })
    }

    /// This crate, whose builds fail if its `Cargo.lock` would have to change.
    pub fn locked(self) -> Self {
        Self { locked: true, ..self }
    }

    /// This crate, whose builds pass on cargo's lines of progress as they come.
    pub fn with_progress(self, progress: fn(&str)) -> Self {
        Self { progress, ..self }
    }

    /// Builds the game's module: optimised, with simd128, and with no path of this machine in it.
    pub fn module(&self) -> Result<Artifact, Error> {
        let is_small = self.package["metadata"]["phalanx"]["small"] == true;
        let flags = [&["--cfg", "phalanx_module"][..], if is_small { &SMALL } else { &[] }].concat();
        self.wasm("--lib", "3", &[], &flags)
    }

    /// Builds one of the crate's examples as a wasm library, optimised for size. Other people's crates, which hash and
    /// compress, give up less of their speed for it than the workspace's own.
    #[doc(hidden)]
    pub fn wasm_library(&self, example: &str) -> Result<Artifact, Error> {
        let smallest = Vec::from_iter(self.members.iter().map(|name| format!("package.{name}.opt-level='z'")));
        self.wasm(&format!("--example={example}"), "'s'", &smallest, &[])
    }

    /// A crate of these source files, on the very `phalanx-core` and other versions that this one is built with.
    #[doc(hidden)]
    pub fn companion(&self, name: &str, sources: &[(&str, &str)]) -> Result<Self, Error> {
        let host = ["--filter-platform", "host-tuple"];
        let metadata = cargo::metadata(&self.manifest, &host, self.progress)?;
        let core = packages(&metadata).find(|package| package["name"] == CORE);
        let core = core.ok_or_else(|| Error::Cargo(format!("{} does not use {CORE}", self.manifest.display())))?;
        let core = Value::from(path(&core["manifest_path"]).with_file_name("").to_string_lossy());
        let manifest = format!(
            "[package]\nname = \"{name}\"\nedition = \"2024\"\n[dependencies]\n{CORE}.path = {core}\n[workspace]\n"
        );
        let dir = self.target_dir.join(name);
        fs::create_dir_all(dir.join("src"))?;
        // Another run may be building it, or about to.
        let lock = fs::File::create(dir.join("lock"))?;
        lock.lock()?;
        let versions = fs::read_to_string(self.workspace.join("Cargo.lock")).unwrap_or_default();
        if replace(&dir.join("origin.lock"), &versions)? {
            fs::write(dir.join("Cargo.lock"), versions)?;
        }
        replace(&dir.join("Cargo.toml"), &manifest)?;
        sources.iter().try_for_each(|(file, text)| replace(&dir.join("src").join(file), text).map(drop))?;
        cargo::metadata(&dir.join("Cargo.toml"), &host, self.progress)?;
        Ok(Self { target_dir: self.target_dir.clone(), progress: self.progress, ..Self::open(dir)? })
    }

    /// Builds a program that serves the ABI's calls with the linked game. [`Arch::command`] runs it.
    #[doc(hidden)]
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
        // Cargo names a workspace's own files by relative paths. Naming it here would only make the games that share a
        // target folder rebuild each other's dependencies.
        let core = self.package["dependencies"].as_array().into_iter().flatten().find(|it| it["name"] == CORE);
        let engine = core.and_then(|core| Some(Path::new(core["path"].as_str()?).parent()?.to_owned()));
        let engine = engine.filter(|engine| !engine.starts_with(&self.workspace));
        for (from, to) in [(cargo_home, "=/cargo"), (engine, "=/phalanx"), (Some(self.target_dir.clone()), "=/target")]
        {
            if let Some(from) = from {
                flags.extend(["\x1f--remap-path-prefix=".as_ref(), from.as_os_str(), to.as_ref()]);
            }
        }
        command.env("CARGO_ENCODED_RUSTFLAGS", flags).arg("--").args(last_flags);
        self.artifact(command, "cdylib")
    }

    fn rustc(&self, target: &str, crate_type: &str) -> Command {
        let mut command = cargo::command();
        command.args(["rustc", target, "--crate-type", crate_type, "--message-format=json-render-diagnostics"]);
        command.arg("--manifest-path").arg(&self.manifest).arg("--target-dir").arg(&self.target_dir);
        command.args(self.locked.then_some("--locked"));
        command
    }

    fn artifact(&self, command: Command, crate_type: &str) -> Result<Artifact, Error> {
        let (mut path, mut sources) = (None, Vec::new());
        let cargo::Said { output, warnings } = cargo::run(command, self.progress)?;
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
        Ok(Artifact { path, sources, warnings })
    }
}

fn packages(metadata: &Value) -> impl Iterator<Item = &Value> {
    metadata["packages"].as_array().into_iter().flatten()
}

fn path(text: &Value) -> PathBuf {
    text.as_str().unwrap_or_default().into()
}

/// Writes a file unless it holds this text, which would make cargo build it again. Returns whether it did.
fn replace(path: &Path, text: &str) -> io::Result<bool> {
    let differs = fs::read(path).ok().as_deref() != Some(text.as_bytes());
    differs.then(|| fs::write(path, text)).transpose().map(|_| differs)
}
