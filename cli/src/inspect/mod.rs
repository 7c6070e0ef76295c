//! The commands that read match files: `replay`, `log`, `dump`, `diff` and `migrate`.

pub mod diff;
pub mod dump;
pub mod log;
pub mod migrate;
pub mod replay;

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use phalanx_inspect::{Error, files::Style};

use crate::output::Output;

/// Runs a tool that writes much to standard output. None means that the reader has gone, as `head` does.
fn stream<T>(output: Output, tool: impl FnOnce(Style, &mut dyn Write) -> Result<T, Error>) -> Result<Option<T>> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let result = tool(if output.json { Style::Json } else { Style::Text }, &mut out);
    match result.and_then(|result| Ok(out.flush().map(|()| result)?)) {
        Err(Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(None),
        result => Ok(Some(result?)),
    }
}
