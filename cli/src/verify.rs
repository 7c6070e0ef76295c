//! `phalanx verify`.

use std::path::PathBuf;

use anyhow::{Error, Result, ensure};
use phalanx_core::{Workers, schema::Description};
use phalanx_inspect::verify::{self, Diagnosis, Harness, Source, Subject, Target, Verdict};
use phalanx_netcode::{
    GameId, Header,
    file::{Reader, Timeline},
};
use serde_json::{Value, json};

use crate::{
    files,
    findings::{self, DEFAULT_TURNS},
    games::{Game, Running, VECTORS},
    match_file::{MatchFile, Reading},
    options::{SetupOptions, TimeLimit},
    output::{Output, Status, plain},
};

#[derive(clap::Args)]
#[command(after_help = "Example: phalanx verify my-game --targets x86_64-release,aarch64,chromium --turns 500")]
pub struct Arguments {
    /// A built-in game, a .wasm, the folder of a game's crate, or a replay or journal
    #[arg(value_name = "GAME|FILE", default_value = ".")]
    subject: PathBuf,
    /// The targets that must run, or `all`: x86_64-debug, x86_64-release, aarch64, wasmtime, chromium, firefox, jsc
    /// [default: those that can]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    targets: Vec<String>,
    /// How many turns to play [default: 200, or the whole file]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    turns: Option<u64>,
    /// The game of a FILE [default: found by its digest]
    #[arg(long)]
    game: Option<PathBuf>,
    #[command(flatten)]
    setup: SetupOptions,
    #[command(flatten)]
    limit: TimeLimit,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let targets = match &arguments.targets[..] {
        names if names.is_empty() || names == ["all"] => Target::ALL.into(),
        names => names.iter().map(|name| name.trim().parse()).collect::<Result<Vec<_>, _>>().map_err(Error::msg)?,
    };
    let Prepared { game, description, packs, file, seeded } = prepare(arguments)?;
    let vectors = Game::from(&VECTORS);
    let links = [&game, &vectors].map(|game| game.link.map(|link| move || link(Workers::default())));
    let source = game.source.as_deref();
    let sources = [source.map_or(Source::None, Source::Own), source.map_or(Source::None, Source::VectorsBeside)];
    let [game, vectors] = [(0, &game, &packs[..]), (1, &vectors, &[])].map(|(index, game, packs)| Subject {
        packs,
        module: game.module(),
        source: sources[index],
        linked: links[index].as_ref().map(|link| link as _),
    });
    let GameId { name, module, .. } = file.header().game.clone();
    let harness = Harness::new(
        game,
        description,
        vectors,
        &file,
        arguments.turns.unwrap_or(u64::MAX),
        arguments.limit.time_limit,
    )?;
    let (turns, commands, vectors) = harness.size();

    let tally = harness.tally();
    output
        .text(format_args!("{}: {turns} turns, {commands} commands, {vectors} known-answer vectors\n", plain(&name)))?;
    output.text(format_args!("{}\n\n{:16}result", findings::tally_text(&tally), "target"))?;
    let mut verdicts = Vec::new();
    for target in targets {
        let verdict = harness.run(target);
        output.text(format_args!("{target:16}{}", describe(&verdict).1))?;
        verdicts.push((target, verdict));
    }

    let diagnosis = harness.diagnose(&verdicts);
    if let Some(Diagnosis { target, fields, cause, .. }) = &diagnosis {
        output.text(format_args!("\n{}", findings::cause_text(fields, target.name(), "wasmtime", cause)))?;
    }

    let count = |result: &str| verdicts.iter().filter(|(_, verdict)| describe(verdict).0 == result).count();
    let (agree, differ, not_run, failed) = (count("agrees"), count("differs"), count("not run"), count("failed"));
    let first = verdicts.iter().filter_map(|(_, verdict)| turn(verdict)).min();
    let status = match () {
        () if differ > 0 => Status::Difference,
        () if failed > 0 || (not_run > 0 && !arguments.targets.is_empty()) => Status::Failure,
        () if seeded && tally.is_empty_run() => findings::refuse_empty_run(),
        () => Status::Success,
    };
    let rows = verdicts.iter().map(|(target, verdict)| {
        let ((result, detail), print) =
            (describe(verdict), if let Verdict::Agrees(print) = verdict { Some(print.to_string()) } else { None });
        json!({ "target": target.name(), "result": result, "detail": detail, "turn": turn(verdict), "print": print })
    });
    let finding = diagnosis.map(|Diagnosis { target, turn, fields, cause, .. }| {
        json!({ "target": target.name(), "turn": turn, "fields": findings::fields_json(&fields), "advice": cause })
    });
    let json = json!({ "game": name, "module": module.to_string(), "turns": turns, "commands": commands, "vectors": vectors,
        "kinds": findings::tally_json(&tally), "malformed": tally.malformed, "finding": finding,
        "firstDifference": first, "targets": Value::from_iter(rows) });
    let first = first.map(|turn| format!("; the first turn that differs is {turn}")).unwrap_or_default();
    let but = if tally.is_empty_run() { findings::EMPTY_RUN } else { "" };
    output.result(
        &json,
        format_args!("\n{agree} agree, {differ} differ, {failed} failed, {not_run} not run{first}{but}"),
    )?;
    Ok(status)
}

fn turn(verdict: &Verdict) -> Option<u64> {
    if let Verdict::Differs(turn, _) = verdict { Some(*turn) } else { None }
}

fn describe(verdict: &Verdict) -> (&'static str, String) {
    match verdict {
        Verdict::Agrees(print) => ("agrees", format!("agrees, with last print {print}")),
        Verdict::Differs(turn, how) => ("differs", format!("differs on turn {turn}: {how}")),
        Verdict::WrongVector(how) => ("differs", format!("differs from a known answer: {how}")),
        Verdict::NotRun(why) => ("not run", format!("not run: {why}")),
        Verdict::Failed(why) => ("failed", format!("failed: {why}")),
    }
}

/// A game, and the match file to play: the one that was given, or a new recording of seeded commands.
struct Prepared {
    game: Game,
    description: Description,
    packs: Vec<Vec<u8>>,
    file: Timeline<'static>,
    seeded: bool,
}

fn prepare(arguments: &Arguments) -> Result<Prepared> {
    let (path, limit) = (&arguments.subject, arguments.limit.time_limit);
    let bytes = if path.is_file() { files::read_start(path)? } else { Vec::new() };
    if !Reader::recognises(&bytes) {
        ensure!(
            bytes.is_empty() || bytes.starts_with(b"\0asm"),
            "{} is no WebAssembly module and no match file",
            path.display()
        );
        let game = Game::find(path)?;
        let running = game.instantiate(limit)?.with_packs(&arguments.setup.packs)?;
        let header = Header::offline(running.id.clone(), arguments.setup.setup(&running, 1)?);
        let recorded = verify::record(running.simulation, header, arguments.turns.unwrap_or(DEFAULT_TURNS))?;
        let Running { description, packs, .. } = running;
        return Ok(Prepared { game, description, packs, file: Timeline::read(recorded)?, seeded: true });
    }
    let SetupOptions { seed, seats, rules, packs } = &arguments.setup;
    ensure!(seed.is_none() && seats.is_none() && rules.is_empty(), "a match file has its own seed, seats and rules");
    let file = MatchFile::open(path, &Reading::default())?;
    let game = arguments.game.as_deref().map_or_else(|| file.find_module(), Game::find)?;
    let Running { description, packs, .. } = file.join(game.instantiate(limit)?, packs)?;
    Ok(Prepared { game, description, packs, file: file.timeline, seeded: false })
}
