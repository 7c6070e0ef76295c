//! What drawing the mass battle costs the page's main thread. `benches/frames.mjs` does the measuring.

use anyhow::Result;

use crate::{
    joins::Relay,
    node,
    report::{Row, Target},
};

const FRAME_MILLIS: f64 = 1000.0 / 60.0;

pub fn script(out: &mut Vec<Row>) -> Result<()> {
    let relay = Relay::start()?;
    let figures = node::run("frames.mjs", &[&format!("http://{}/", relay.server.address)])?;
    for (case, ms) in serde_json::from_value::<Vec<(String, f64)>>(figures)? {
        out.push(Row::ms(case, ms).against("a frame at 60 Hz", FRAME_MILLIS, Target::Within(0.25)));
    }
    Ok(())
}
