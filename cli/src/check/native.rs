//! The trials in a game's native builds, each of which must also see what its module sees.

use std::{fmt, path::Path, time::Duration};

use anyhow::{Context, Error, Result};
use phalanx_build::{Arch, Profile};
use phalanx_core::Simulation;
use phalanx_inspect::{
    Script,
    check::{Checker, Trial, Verdict},
    native::Runner,
    verify::Target,
};

use crate::{output::plain, project};

#[derive(Clone, Copy)]
pub struct Build {
    pub target: Target,
    arch: Arch,
    profile: Profile,
}

const BUILDS: [Build; 3] = [
    Build { target: Target::X86Debug, arch: Arch::X86_64, profile: Profile::Debug },
    Build { target: Target::X86Release, arch: Arch::X86_64, profile: Profile::Release },
    Build { target: Target::Aarch64, arch: Arch::Aarch64, profile: Profile::Release },
];

pub struct Subject<'a> {
    pub source: Option<&'a Path>,
    pub packs: &'a [Vec<u8>],
    pub script: &'a Script,
    pub limit: Duration,
}

pub enum Outcome {
    Passes,
    Fails(Trial, u64),
    /// It sees this turn otherwise than the module.
    Differs(u64),
    NotRun(String),
    Failed(String),
}

impl Build {
    /// The builds that `--targets` names. The module's trials always run.
    pub fn chosen(names: &[String], is_crate: bool) -> Result<Vec<Self>> {
        match names {
            [] => Ok(if is_crate { BUILDS[1..].into() } else { Vec::new() }),
            [all] if all == "all" => Ok(BUILDS.into()),
            _ => {
                let targets = names.iter().map(|name| name.trim().parse::<Target>().map_err(Error::msg));
                let build = |target: Result<Target>| {
                    let target = target?;
                    let build = BUILDS.into_iter().find(|build| build.target == target);
                    build.with_context(|| format!("`check` does not run in {target}; `verify` does"))
                };
                targets.filter(|target| !matches!(target, Ok(Target::Wasmtime))).map(build).collect()
            }
        }
    }

    /// `explain` is called with the first trial that fails.
    pub fn check(
        self,
        subject: &Subject<'_>,
        module: &Checker<'_>,
        explain: impl FnOnce(&Checker<'_>, Trial) -> Result<(), phalanx_inspect::Error>,
    ) -> Outcome {
        let Some(dir) = subject.source.filter(|dir| dir.is_dir()) else {
            return Outcome::NotRun("it needs the source: give the folder of the game's crate".into());
        };
        let run = || -> Result<Outcome> {
            let runner = Runner::build(&project::open(dir)?, self.arch, self.profile)?;
            let fresh = || {
                let mut process = runner.start(subject.limit)?;
                process.use_packs(subject.packs).map(|()| Box::new(process) as Box<dyn Simulation>)
            };
            let checker = Checker::new(&fresh, subject.script.clone())?;
            for trial in Trial::ALL {
                if let Verdict::Fails(turn) = checker.trial(trial)? {
                    explain(&checker, trial)?;
                    return Ok(Outcome::Fails(trial, turn));
                }
            }
            Ok(module.parting(&checker).map_or(Outcome::Passes, Outcome::Differs))
        };
        run().unwrap_or_else(|error| match error.downcast_ref() {
            Some(phalanx_build::Error::Missing(missing)) => Outcome::NotRun(missing.to_string()),
            _ => Outcome::Failed(format!("{error:#}")),
        })
    }
}

impl Outcome {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Passes => "passes",
            Self::Fails(..) => "fails",
            Self::Differs(_) => "differs",
            Self::NotRun(_) => "not run",
            Self::Failed(_) => "failed",
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passes => f.write_str("passes, and agrees with wasmtime"),
            Self::Fails(trial, turn) => write!(f, "fails `{}` on turn {turn}", trial.name()),
            Self::Differs(turn) => write!(f, "differs from wasmtime on turn {turn}; `phalanx verify` names the field"),
            Self::NotRun(why) | Self::Failed(why) => {
                write!(f, "{}: {}", self.name(), Vec::from_iter(why.lines().map(plain)).join("\n"))
            }
        }
    }
}
