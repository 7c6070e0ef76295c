//! The `phalanx` command. It parses flags and prints results; the work is done by the other crates.

mod bot;
mod build;
mod check;
mod completions;
mod demo;
mod dev;
mod files;
mod findings;
mod games;
mod http;
mod inspect;
mod interrupt;
mod log;
mod match_file;
mod matches;
mod new;
mod options;
mod output;
mod pack;
mod project;
mod run;
mod secret;
mod serve;
mod site;
mod standing;
mod ticket;
mod types;
mod units;
mod verify;

use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand};

use self::{log::Log, output::Output};

/// Deterministic lockstep for browser and native games.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 for success, 1 for a desync or difference, 2 for any other failure.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Write the result to standard output as one line of JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Start a local relay with a skirmish room and bots, and print the address to play at
    Demo(demo::Arguments),
    /// Write a new game: its crate, page, test, lint settings and CI workflow
    New(new::Arguments),
    /// Serve a game with bots, and start a new match in its open pages at each save
    Dev(dev::Arguments),
    /// Build a game's module and types, in a folder for `serve --games` or a static file host
    Build(build::Arguments),
    /// Run the relay, which also serves the site and the modules
    Serve(Box<serve::Arguments>),
    /// Sign a ticket that lets a player into a room
    Ticket(ticket::Arguments),
    /// Play a seat in a room, with the commands that the game suggests
    Bot(Box<Traced<bot::Arguments>>),
    /// Play a match offline, every seat giving seeded commands
    Run(run::Arguments),
    /// Test a game for whatever would desync it, with no network
    Check(check::Arguments),
    /// Play one match on every target, and compare every turn
    Verify(verify::Arguments),
    /// Play a match file again, checking each recorded print, and cut a save from it
    Replay(inspect::replay::Arguments),
    /// Show a match file's commands, events, seat changes and prints, turn by turn
    Log(inspect::log::Arguments),
    /// Show the world after a turn of a match file, one entity a line
    Dump(inspect::dump::Arguments),
    /// Find the first turn at which two match files part, and the fields
    Diff(inspect::diff::Arguments),
    /// Carry a save over to a patched game or other packs
    Migrate(inspect::migrate::Arguments),
    /// List a relay's stored matches and desync reports, or download one
    Matches(matches::Arguments),
    /// Check packs against a game, and write their canonical bytes for the admin API
    Pack(pack::Arguments),
    /// Write the site and the modules into a folder, for solo play from a static file host
    Site(site::Arguments),
    /// Print TypeScript declarations of a game's commands, events, queries and world
    Types(types::Arguments),
    /// Print a script that completes these commands in a shell
    Completions(completions::Arguments),
}

#[derive(Args)]
struct Traced<A: Args> {
    /// Write each wire message to standard error, decoded, without tokens, passwords and tickets
    #[arg(long)]
    trace: bool,
    #[command(flatten)]
    arguments: A,
}

fn main() -> ExitCode {
    let Arguments { command, json } = Arguments::parse();
    match &command {
        Command::Serve(serve) => serve.log.start(),
        Command::Bot(bot) => Log::traced(bot.trace).start(),
        _ => Log::default().start(),
    }
    let output = Output { json };
    let status = match command {
        Command::Demo(arguments) => demo::main(&arguments, output),
        Command::New(arguments) => new::main(&arguments, output),
        Command::Dev(arguments) => dev::main(&arguments, output),
        Command::Build(arguments) => build::main(&arguments, output),
        Command::Serve(arguments) => serve::main(&arguments, output),
        Command::Ticket(arguments) => ticket::main(&arguments, output),
        Command::Bot(traced) => bot::main(&traced.arguments, output),
        Command::Run(arguments) => run::main(&arguments, output),
        Command::Check(arguments) => check::main(&arguments, output),
        Command::Verify(arguments) => verify::main(&arguments, output),
        Command::Replay(arguments) => inspect::replay::main(&arguments, output),
        Command::Log(arguments) => inspect::log::main(&arguments, output),
        Command::Dump(arguments) => inspect::dump::main(&arguments, output),
        Command::Diff(arguments) => inspect::diff::main(&arguments, output),
        Command::Migrate(arguments) => inspect::migrate::main(&arguments, output),
        Command::Matches(arguments) => matches::main(&arguments, output),
        Command::Pack(arguments) => pack::main(&arguments, output),
        Command::Site(arguments) => site::main(&arguments, output),
        Command::Types(arguments) => types::main(&arguments, output),
        Command::Completions(arguments) => completions::main(&arguments, Arguments::command(), output),
    };
    ExitCode::from(status.unwrap_or_else(|error| output.failure(&error)) as u8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_an_example_that_parses() {
        for command in Arguments::command().get_subcommands() {
            let (name, help) = (command.get_name(), command.get_after_help().map(ToString::to_string));
            let help = help.unwrap_or_else(|| panic!("{name} has no example"));
            let example = help.split_once(&format!("phalanx {name}")).unwrap_or_else(|| panic!("{name}: {help}")).1;
            let words = example.lines().next().unwrap().split_whitespace();
            let words = words.take_while(|word| !["&&", ">", "|"].contains(word));
            let parsed = Arguments::try_parse_from(["phalanx", name].into_iter().chain(words));
            assert_eq!(parsed.err().map(|error| error.to_string()), None, "{name}");
        }
    }
}
