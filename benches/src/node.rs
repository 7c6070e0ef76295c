//! The measures that need a browser are scripts, which write their figures as JSON.

use std::{
    ffi::OsStr,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::root;

/// Runs a script in `benches`, and returns what it wrote.
pub fn run(script: &str, arguments: &[&dyn AsRef<OsStr>]) -> Result<Value> {
    let mut node = Command::new("node");
    node.arg(root().join("benches").join(script)).args(arguments).stdin(Stdio::null());
    let output = node.output().context("cannot run node: install Node.js 20 or newer")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(serde_json::from_slice(&output.stdout)?)
}
