//! The memory of the real command line, and how realms scales.

use std::{
    env, fs,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use phalanx_core::Workers;

use crate::{
    games::{DAYS, realms, setup},
    report::{Row, Target},
    sample::Plan,
};

/// The days that are played before the peak is read: two months of splits and merges.
const DAYS_PLAYED: usize = 62;
const TENFOLD_POPS: i64 = 20_000_000;

/// The most memory that `phalanx run realms` has had resident, in megabytes.
fn peak_of_run(rules: &[&str]) -> Result<f64> {
    let program = env::current_exe()?.with_file_name("phalanx");
    let mut command = Command::new(&program);
    // It has more turns than it is given time for, as the peak can be read only while it lives.
    command.args(["run", "realms", "--seed=1", "--engine=native", "--turns=1000000", "--prints"]);
    command.args(rules.iter().map(|rule| format!("--rule={rule}"))).stdout(Stdio::piped());
    let mut child = command.spawn().with_context(|| format!("cannot run {}", program.display()))?;
    let days = child.stdout.as_mut().map_or(0, |prints| BufReader::new(prints).lines().take(DAYS_PLAYED).count());
    let status = fs::read_to_string(format!("/proc/{}/status", child.id()));
    _ = child.kill();
    child.wait()?;
    ensure!(days == DAYS_PLAYED, "`phalanx run realms` stopped after {days} days");
    let status = status.context("peak memory is read from /proc, which only Linux has")?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(kibibytes.context("/proc gives no peak")?.trim().parse::<f64>()? * 1024.0 / 1e6)
}

pub fn peak(out: &mut Vec<Row>) -> Result<()> {
    let (peak, constant) = (peak_of_run(&[])?, peak_of_run(&["locations=2", "countries=2", "pops=2"])?);
    let world = realms(&setup(), Workers::default())?.save()?.len() as f64 / 1e6;
    out.push(Row::megabytes("run realms", peak).against("the constant: a run of 2 pops", constant, Target::Beside));
    out.push(Row::megabytes("less the constant", peak - constant).against(
        "the world's bytes",
        world,
        Target::Within(1.3),
    ));
    Ok(())
}

pub fn scale(out: &mut Vec<Row>) -> Result<()> {
    let [large, small] = {
        let mut large = realms(&setup().with_rule("pops", TENFOLD_POPS), Workers::default())?;
        let mut small = realms(&setup(), Workers::default())?;
        Plan { rounds: 15, ..DAYS }.medians([&mut || large.play(), &mut || small.play()])?
    };
    out.push(Row::ms("20,000,000 pops, a day", large).against("2,000,000 pops", small, Target::Within(12.0)));
    let (large, small) = (peak_of_run(&[&format!("pops={TENFOLD_POPS}")])?, peak_of_run(&[])?);
    out.push(Row::megabytes("20,000,000 pops, peak", large).against("2,000,000 pops", small, Target::Within(12.0)));
    Ok(())
}
