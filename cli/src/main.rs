//! The `phalanx` command. It parses flags and prints results; the work is done by the other crates.

mod bot;
mod demo;
mod files;
mod games;
mod interrupt;
mod options;
mod output;
mod run;
mod serve;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::output::Output;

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
    /// Run the relay, which also serves the site and the modules
    Serve(serve::Arguments),
    /// Play a seat in a room, with the commands that the game suggests
    Bot(Box<bot::Arguments>),
    /// Play a match offline, every seat giving seeded commands
    Run(run::Arguments),
    /// Play one match on every target, and compare every turn
    Verify(verify::Arguments),
}

fn main() -> ExitCode {
    let Arguments { command, json } = Arguments::parse();
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).log_internal_errors(false).init();
    let output = Output { json };
    let status = match command {
        Command::Demo(arguments) => demo::main(&arguments, output),
        Command::Serve(arguments) => serve::main(&arguments, output),
        Command::Bot(arguments) => bot::main(&arguments, output),
        Command::Run(arguments) => run::main(&arguments, output),
        Command::Verify(arguments) => verify::main(&arguments, output),
    };
    ExitCode::from(status.unwrap_or_else(|error| output.failure(&error)) as u8)
}
