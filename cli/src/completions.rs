//! `phalanx completions`.

use anyhow::Result;
use clap_complete::Shell;
use serde_json::json;

use crate::output::{Output, Status};

#[derive(clap::Args)]
#[command(after_help = "Example: phalanx completions bash > ~/.local/share/bash-completion/completions/phalanx")]
pub struct Arguments {
    /// The shell that is to read it
    shell: Shell,
}

pub fn main(arguments: &Arguments, mut program: clap::Command, output: Output) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut program, "phalanx", &mut script);
    let script = String::from_utf8(script)?;
    output.result(&json!({ "script": script }), script.trim_end()).map(|()| Status::Success)
}
