//! Results go to standard output; progress, logs and errors to standard error.

use std::{
    fmt::Display,
    io::{self, Write},
};

use anyhow::{Context, Error, Result};
use indicatif::{ProgressBar, ProgressStyle};
use phalanx_core::Print;
use phalanx_netcode::file::ReplayError;
use serde_json::{Value, json};

/// The exit status.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Success = 0,
    Difference = 1,
    Failure = 2,
}

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

/// Writes a line of the result.
pub fn line(text: impl Display) -> Result<()> {
    writeln!(io::stdout(), "{text}").context("cannot write to standard output")
}

/// Writes a line for the person watching. Nothing depends on its arrival.
pub fn note(text: impl Display) {
    _ = writeln!(io::stderr(), "{text}");
}

/// Writes the line that `--prints` gives for a turn.
pub fn print_line(turn: u64, print: Print) -> Result<()> {
    line(format_args!("{turn} {print}"))
}

/// Text from a game, a file or a relay, such that it cannot steer a terminal.
pub fn plain(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// Lines of aligned columns.
pub fn table<const N: usize>(head: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows = Vec::from_iter([head.map(String::from)].into_iter().chain(rows));
    let width = |text: &String| text.chars().count();
    let widths: [_; N] = std::array::from_fn(|column| rows.iter().map(|row| width(&row[column])).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, most)| cell.clone() + &" ".repeat(most - width(cell) + 2));
        String::from_iter(cells).trim_end().to_owned()
    };
    Vec::from_iter(rows.iter().map(line)).join("\n")
}

/// A bar that shows only on a terminal.
pub fn progress(turns: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} turn {pos} of {len}, {eta} left");
    ProgressBar::new(turns).with_style(style.expect("the template is well formed"))
}

impl Output {
    /// Writes a result that scripts read: as JSON if asked for, else as text.
    pub fn result(self, json: &Value, text: impl Display) -> Result<()> {
        if self.json { line(json) } else { line(text) }
    }

    /// Writes part of a result as soon as it is known. With `--json`, it keeps out of the way of that line.
    pub fn text(self, text: impl Display) -> Result<()> {
        if self.json {
            note(text);
            return Ok(());
        }
        line(text)
    }

    /// Writes the summary of a match. With `--prints`, the text keeps out of the way of those lines.
    pub fn summary(self, json: &Value, text: impl Display, prints: bool) -> Result<()> {
        if prints && !self.json {
            note(text);
            return Ok(());
        }
        self.result(json, text)
    }

    pub fn failure(self, error: &Error) -> Status {
        // A reader such as `head` has gone, and wants no more.
        let unread = error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
        if !unread {
            note(format_args!("error: {error:#}"));
        }
        if self.json {
            _ = line(json!({ "error": format!("{error:#}") }));
        }
        let replay = error.downcast_ref().or(match error.downcast_ref() {
            Some(phalanx_inspect::Error::Replay(error)) => Some(error),
            _ => None,
        });
        let differs = matches!(replay, Some(ReplayError::OtherPrint { .. }));
        if differs { Status::Difference } else { Status::Failure }
    }
}
