//! The seven targets.

use std::{fmt, str::FromStr};

/// Somewhere that a game can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// Linked natively, unoptimised and with overflow checks.
    X86Debug,
    /// Linked natively and optimised.
    X86Release,
    /// Linked natively and optimised; under qemu on another processor.
    Aarch64,
    /// The module under wasmtime.
    Wasmtime,
    /// The module in Chromium.
    Chromium,
    /// The module in Firefox.
    Firefox,
    /// The module in JavaScriptCore, the engine of Safari.
    Jsc,
}

impl Target {
    /// Every target.
    pub const ALL: [Self; 7] =
        [Self::X86Debug, Self::X86Release, Self::Aarch64, Self::Wasmtime, Self::Chromium, Self::Firefox, Self::Jsc];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::X86Debug => "x86_64-debug",
            Self::X86Release => "x86_64-release",
            Self::Aarch64 => "aarch64",
            Self::Wasmtime => "wasmtime",
            Self::Chromium => "chromium",
            Self::Firefox => "firefox",
            Self::Jsc => "jsc",
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|target| target.name() == name);
        known.ok_or_else(|| {
            format!("there is no target {name:?}; the targets are {}", Self::ALL.map(Self::name).join(", "))
        })
    }
}
