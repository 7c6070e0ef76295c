//! `phalanx check`.

mod native;

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use phalanx_core::{Simulation, schema::Description};
use phalanx_inspect::{
    Script,
    check::{Cause, Checker, Finding, Trial, Verdict},
};
use phalanx_netcode::Header;
use serde_json::{Value, json};

use self::native::{Build, Outcome};
use crate::{
    files::Replacement,
    findings::{self, DEFAULT_TURNS},
    games::{Game, Running},
    match_file::{MatchFile, Reading},
    options::{SetupOptions, TimeLimit, seconds},
    output::{Output, Status, plain},
};

/// The inputs that are listed as text. There are more only where shrinking was cut short.
const LISTED_INPUTS: usize = 20;

#[derive(clap::Args)]
#[command(after_help = "Example: phalanx check games/minimal --turns 1000 --record fault.phx")]
pub struct Arguments {
    /// A built-in game, a .wasm, or the folder of a game's crate
    #[arg(default_value = ".")]
    game: PathBuf,
    /// The builds that must run, or `all`: wasmtime, x86_64-debug, x86_64-release, aarch64 [default: wasmtime, and for
    /// a crate's folder whichever of the last two can]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    targets: Vec<String>,
    /// How many turns to play [default: 200, or the whole file]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    turns: Option<u64>,
    /// Play the commands of this replay, journal or report, even if an earlier module recorded it
    #[arg(long, value_name = "FILE", conflicts_with_all = ["seed", "seats", "rules"])]
    commands: Option<PathBuf>,
    /// If a trial fails, write the commands that matter as a replay
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Stop shrinking the commands after this long
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    shrink_for: Duration,
    #[command(flatten)]
    setup: SetupOptions,
    #[command(flatten)]
    limit: TimeLimit,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let replay = arguments.record.as_deref().map(Replacement::create).transpose()?;
    let builds = Build::chosen(&arguments.targets, arguments.game.is_dir())?;
    let game = Game::find(&arguments.game)?;
    // As a module, since linked instances would share their statics.
    let (limit, module) = (arguments.limit.time_limit, game.compiled()?);
    let (Running { id, packs, .. }, script) = prepare(arguments, game.instantiate(limit)?)?;
    let fresh = || {
        let mut instance = module.instantiate(limit)?;
        instance.use_packs(&packs).map(|()| Box::new(instance) as Box<dyn Simulation>)
    };
    let (seed, seats) = (script.header().setup.seed, script.header().setup.seats.len());
    let checker = Checker::new(&fresh, script.clone())?;
    let (turns, stride, tally) = (checker.turns(), checker.stride(), checker.tally());
    let large = if stride > 1 {
        format!("; the world is large, so it is reloaded and reprinted every {stride} turns")
    } else {
        String::new()
    };
    output.text(format_args!("{}: {turns} turns, seed {seed}, {seats} seats{large}\n", plain(&id.name)))?;
    output.text(findings::tally_text(&tally))?;
    if let Some(turn) = checker.decided() {
        output.text(format_args!(
            "\nThe match is decided on turn {turn}, so later turns test little. Try other seeds too."
        ))?;
    }

    let verdicts = run_trials(&checker, output)?;
    let failed = Vec::from_iter(verdicts.iter().filter(|(_, verdict)| matches!(verdict, Verdict::Fails(_))));
    let explain = |checker: &Checker<'_>, trial: Trial| {
        let began = Instant::now();
        checker.explain(trial, || began.elapsed() < arguments.shrink_for)
    };
    let mut finding = failed.first().map(|(trial, _)| explain(&checker, *trial)).transpose()?.flatten();
    if finding.is_none() {
        checker.ensure_whole()?;
    }

    let mut outcomes = Vec::new();
    if !builds.is_empty() {
        output.text(format_args!("\n{:54}result", "the same trials in the native build"))?;
    }
    for build in builds {
        let subject = native::Subject { source: game.source.as_deref(), packs: &packs, script: &script, limit };
        let outcome = match &finding {
            Some(_) => Outcome::NotRun("an earlier trial failed".into()),
            None => build.check(&subject, &checker, |checker, trial| explain(checker, trial).map(|it| finding = it)),
        };
        output.text(format_args!("{:54}{outcome}", build.target))?;
        outcomes.push((build.target, outcome));
    }
    if let Some(finding) = &finding {
        output.text(finding_text(finding, checker.game()))?;
        replay.map(|file| file.finish(&finding.replay)).transpose()?;
    }

    let count = |result: &str| outcomes.iter().filter(|(_, outcome)| outcome.name() == result).count();
    let (differing, broken, left_out) = (count("fails") + count("differs"), count("failed"), count("not run"));
    let empty = tally.is_empty_run();
    let passed = verdicts.iter().filter(|(_, verdict)| *verdict == Verdict::Passes).count();
    let status = match &finding {
        Some(finding) if finding.cause == Cause::Panic => Status::Failure,
        _ if failed.len() + differing > 0 => Status::Difference,
        _ if broken > 0 || (left_out > 0 && !arguments.targets.is_empty()) => Status::Failure,
        _ if empty && arguments.commands.is_none() => findings::refuse_empty_run(),
        _ => Status::Success,
    };
    let trials = verdicts.iter().map(|&(trial, verdict)| {
        let turn = if let Verdict::Fails(turn) = verdict { Some(turn) } else { None };
        json!({ "trial": trial.name(), "result": describe(verdict).0, "turn": turn })
    });
    let builds = outcomes.iter().map(
        |(target, outcome)| json!({ "target": target.name(), "result": outcome.name(), "detail": outcome.to_string() }),
    );
    let json = json!({ "builds": Value::from_iter(builds), "game": id.name, "module": id.module.to_string(), "seed": seed, "turns": turns, "stride": stride, "decided": checker.decided(),
        "passed": status == Status::Success, "kinds": findings::tally_json(&tally), "malformed": tally.malformed,
        "trials": Value::from_iter(trials), "finding": finding.map(|finding| finding_json(&finding, checker.game())) });
    let not_run = verdicts.len() - passed - failed.len() + left_out;
    let (passed, failed) = (passed + count("passes"), failed.len() + differing + broken);
    let but = if empty { findings::EMPTY_RUN } else { "" };
    output.result(&json, format_args!("\n{passed} pass, {failed} fail, {not_run} not run{but}")).map(|()| status)
}

/// Gives the game its packs, and makes or reads what it is to play.
fn prepare(arguments: &Arguments, game: Running) -> Result<(Running, Script)> {
    let Some(path) = &arguments.commands else {
        let mut game = game.with_packs(&arguments.setup.packs)?;
        let header = Header::offline(game.id.clone(), arguments.setup.setup(&game, 1)?);
        let script = Script::seeded(&mut game.simulation, header, arguments.turns.unwrap_or(DEFAULT_TURNS))?;
        return Ok((game, script));
    };
    let file = MatchFile::open(path, &Reading::default())?;
    // Only the name must be the same: the module may well be a mended one.
    let (recorded, given) = (&file.game().name, &game.id.name);
    ensure!(recorded == given, "{} is a match of {recorded:?}, not of {given:?}", path.display());
    let game = file.give_packs(game, &arguments.setup.packs)?;
    let script = Script::of_file(&file.timeline, game.id.clone(), arguments.turns.unwrap_or(u64::MAX))?;
    Ok((game, script))
}

fn run_trials(checker: &Checker<'_>, output: Output) -> Result<Vec<(Trial, Verdict)>> {
    output.text(format_args!("\n{:54}result", "trial"))?;
    let run = |trial: Trial| {
        let verdict = checker.trial(trial)?;
        output.text(format_args!("{:12}{:42}{}", trial.name(), trial.about(), describe(verdict).1))?;
        Ok((trial, verdict))
    };
    Trial::ALL.into_iter().map(run).collect()
}

fn describe(verdict: Verdict) -> (&'static str, String) {
    match verdict {
        Verdict::Passes => ("passes", "passes".into()),
        Verdict::Fails(turn) => ("fails", format!("fails on turn {turn}")),
        Verdict::NotRun(why) => ("not run", format!("not run: {why}")),
    }
}

fn finding_text(finding: &Finding, game: &Description) -> String {
    let Finding { trial, turn, shrunk_from, .. } = finding;
    let (name, count) = (trial.name(), finding.script.inputs().count());
    let mut lines = vec![String::new()];
    lines.push(match count {
        0 => format!("It takes no command to make `{name}` fail."),
        _ if finding.minimal => format!("It takes {count} of the {shrunk_from} commands to make `{name}` fail:"),
        _ => format!(
            "Shrinking ran out of time, with {count} of the {shrunk_from} commands left that make `{name}` fail:"
        ),
    });
    let inputs = finding.script.inputs().take(LISTED_INPUTS);
    lines.extend(inputs.map(|(turn, input)| format!("  turn {turn}: {}", plain(&input.describe(game)))));
    lines.extend((count > LISTED_INPUTS).then(|| format!("  and {} more", count - LISTED_INPUTS)));
    lines.push(format!("On turn {turn}, {}.", plain(&finding.symptom)));
    lines.push(findings::cause_text(
        &finding.fields,
        &format!("`{name}`"),
        &finding.against,
        &finding.cause.to_string(),
    ));
    lines.join("\n")
}

fn finding_json(finding: &Finding, game: &Description) -> Value {
    let inputs = finding.script.inputs().map(|(turn, input)| json!({ "turn": turn, "input": input.describe(game) }));
    json!({ "trial": finding.trial.name(), "turn": finding.turn, "symptom": finding.symptom, "cause": finding.cause.name(),
        "advice": finding.cause.to_string(), "fields": findings::fields_json(&finding.fields), "against": finding.against,
        "inputs": Value::from_iter(inputs), "shrunkFrom": finding.shrunk_from, "minimal": finding.minimal })
}
