//! What a player gets over a link to the real relay. `benches/link.mjs` does the measuring.

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{
    joins::Relay,
    node,
    report::{Row, Target},
    sample::median,
};

const MAX_DOWNLOAD_KB: f64 = 400.0;

fn measure(name: &str) -> Result<Value> {
    let relay = Relay::start()?;
    node::run("link.mjs", &[&relay.server.address.to_string(), &name])
}

pub fn download(rows: &mut Vec<Row>) -> Result<()> {
    let bytes = measure("download")?;
    for (coding, target) in
        [("brotli", Target::Within(1.0)), ("brotli with HTTP headers", Target::Beside), ("gzip", Target::Beside)]
    {
        let kilobytes = bytes[coding].as_f64().context("no size")? / 1000.0;
        rows.push(Row::kilobytes(coding, kilobytes).against("the budget", MAX_DOWNLOAD_KB, target));
    }
    Ok(())
}

pub fn order(rows: &mut Vec<Row>) -> Result<()> {
    let runs = measure("order")?;
    let waits = |run: &str| serde_json::from_value::<Vec<f64>>(runs[run]["millis"].clone());
    let (ours, others) = (waits("predicting")?, waits("waiting")?);
    let turn = runs["predicting"]["turn"].as_f64().context("no length of a turn")?;
    let slowest = |waits: &[f64]| waits.iter().copied().fold(0.0, f64::max);
    let (worst, others_worst) = (slowest(&ours), slowest(&others));
    let usual = Row::ms("median", median(ours)).against("a turn", turn, Target::Within(1.0));
    rows.push(usual.against("without prediction", median(others), Target::Beside));
    // An order that comes just after a turn waits for all of the next, and then for the display.
    let worst =
        Row::ms("slowest", worst).against("a turn and a 60 Hz frame", turn + 1000.0 / 60.0, Target::Within(1.0));
    rows.push(worst.against("without prediction", others_worst, Target::Beside));
    Ok(())
}
