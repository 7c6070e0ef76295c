//! The world as a page sees it: columns as bytes, values and maps as JSON.

use js_sys::{Object, Uint8Array};
use phalanx_core::{
    Fault, Node, PieceId, Print, Simulation, json,
    limits::{MAP_PIECES, PIECE_ROWS},
    schema::{Description, PartInfo, PartKind},
};
use serde_json::Value;
use wasm_bindgen::JsValue;

use crate::{set, to_js};

/// What the page has been sent so far.
#[derive(Default)]
pub(crate) struct View {
    /// The print of each part.
    sent: Vec<Print>,
}

impl View {
    /// The parts that changed since the last call, by name. If `watch` is given, only the parts named there.
    pub fn changes(
        &mut self,
        simulation: &mut dyn Simulation,
        game: &Description,
        turn: u64,
        watch: Option<&[String]>,
    ) -> Result<JsValue, Fault> {
        let (prints, changes) = (simulation.branch(turn, Node::World)?.children, Object::new().into());
        for ((part, print), index) in game.parts.iter().zip(&prints).zip(0u32..).skip(1) {
            if self.sent.get(index as usize) != Some(print) && watch.is_none_or(|names| names.contains(&part.name)) {
                set(&changes, &part.name, &read(simulation, game, turn, index, part)?);
            }
        }
        self.sent = prints;
        Ok(changes)
    }
}

fn read(
    simulation: &mut dyn Simulation,
    game: &Description,
    turn: u64,
    part: u32,
    info: &PartInfo,
) -> Result<JsValue, Fault> {
    let rows = simulation.branch(turn, Node::Part(part))?.head;
    let columns = Object::new().into();
    for ((column, rows), index) in info.columns.iter().zip(rows).zip(0..).filter(|column| column.0.0.name != "$slots") {
        let pieces =
            if info.kind == PartKind::Map && rows > 0 { MAP_PIECES as u64 } else { rows.div_ceil(PIECE_ROWS as u64) };
        let mut bytes = Vec::new();
        for piece in 0..pieces as u32 {
            bytes.append(&mut simulation.piece(turn, PieceId { part, column: index, index: piece })?);
        }
        let unreadable = |error| Fault::Host(format!("`{}` does not match its description: {error}", info.name));
        let json = match info.kind {
            PartKind::Value => json::decode(&game.types, &column.shape, &bytes),
            PartKind::Map => json::decode_all(&game.types, &column.shape, &bytes).map(Value::from),
            _ => {
                set(&columns, &column.name, &Uint8Array::from(&bytes[..]).buffer());
                continue;
            }
        };
        return Ok(to_js(&json.map_err(unreadable)?));
    }
    Ok(columns)
}
