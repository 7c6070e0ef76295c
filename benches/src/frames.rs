//! What drawing the mass battle costs the page's main thread. `benches/frames.mjs` does the measuring.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::{
    joins::Relay,
    report::{Row, Target},
    root,
};

const FRAME_MILLIS: f64 = 1000.0 / 60.0;

pub fn script(out: &mut Vec<Row>) -> Result<()> {
    let relay = Relay::start()?;
    let mut node = Command::new("node");
    node.arg(root().join("benches/frames.mjs")).arg(format!("http://{}/", relay.address));
    let output = node.stdin(Stdio::null()).output().context("cannot run node: install Node.js 20 or newer")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    for (case, ms) in serde_json::from_slice::<Vec<(String, f64)>>(&output.stdout)? {
        out.push(Row::ms(case, ms).against("a frame at 60 Hz", FRAME_MILLIS, Target::Within(0.25)));
    }
    Ok(())
}
