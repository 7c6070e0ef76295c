//! Secrets, which come from a file or the environment. As a flag's value, every user of the machine could see them.

use std::{
    env::{self, VarError},
    fs::File,
    io::{self, Read},
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};

/// The variables that hold a secret itself.
pub const ADMIN_TOKEN: &str = "PHALANX_ADMIN_TOKEN";
pub const TICKET_SECRET: &str = "PHALANX_TICKET_SECRET";

/// Bytes in a secret's file. More is a wrong file, such as /dev/urandom itself.
const MAX_SECRET_BYTES: usize = 4096;

/// The one line of text in a file.
pub fn read(path: &Path) -> Result<String> {
    let text = File::open(path).and_then(|file| io::read_to_string(file.take(MAX_SECRET_BYTES as u64 + 1)));
    let text = text.with_context(|| format!("cannot read {} as text", path.display()))?;
    ensure!(text.len() <= MAX_SECRET_BYTES, "{} is too long to be a secret", path.display());
    one_line(&text).with_context(|| path.display().to_string())
}

/// The secret in `file` or in `variable`, if either is given.
pub fn find(file: Option<&Path>, variable: &str) -> Result<Option<String>> {
    match (file, env::var(variable)) {
        (file, Err(VarError::NotPresent)) => file.map(read).transpose(),
        (Some(file), _) => bail!("both {variable} and the file {} are given; keep one", file.display()),
        (None, Ok(text)) => one_line(&text).map(Some).context(variable.to_owned()),
        // This error would show the value.
        (None, Err(VarError::NotUnicode(_))) => bail!("{variable} is not text"),
    }
}

fn one_line(text: &str) -> Result<String> {
    let text = text.trim_start_matches('\u{feff}').trim();
    ensure!(!text.is_empty(), "it is empty");
    ensure!(!text.contains(char::is_control), "a secret is one line of text");
    Ok(text.into())
}
