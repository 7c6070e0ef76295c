//! The world as a page sees it: columns as bytes, values and maps as JSON.

use js_sys::{Object, Uint8Array};
use phalanx_core::{
    Fault, Node, PieceId, Print, Simulation, json,
    limits::{MAP_PIECES, PIECE_ROWS},
    schema::{Description, PartInfo, PartKind},
};
use phalanx_netcode::{Entry, Event};
use serde_json::{Value, json};
use wasm_bindgen::JsValue;

use crate::{set, to_js};

/// What the page has been sent so far.
#[derive(Default)]
pub(crate) struct View {
    /// The parts that frames carry; none for all.
    watch: Option<Vec<String>>,
    /// The print of each part, unless the last frame had none.
    sent: Vec<Print>,
    /// Whether the page has asked for a frame, and whether the world has changed since the last.
    requested: bool,
    changed: bool,
    /// Whether commands that were given in a pause have opened the next turn.
    open: bool,
}

impl View {
    pub fn new(watch: Option<Vec<String>>) -> Self {
        Self { watch, requested: true, ..Self::default() }
    }

    pub fn request(&mut self) {
        self.requested = true;
    }

    pub fn follow(&mut self, event: &Event) {
        match event {
            Event::Started | Event::Turn { .. } => (self.changed, self.open) = (true, false),
            Event::Entry(Entry::Early(_)) => (self.changed, self.open) = (true, true),
            _ => {}
        }
    }

    /// The watched parts that changed since the last frame, if a frame is due. `turn` is the last that was played.
    pub fn frame(
        &mut self,
        simulation: &mut dyn Simulation,
        game: &Description,
        turn: u64,
    ) -> Result<Option<JsValue>, Fault> {
        if !(self.requested && self.changed) {
            return Ok(None);
        }
        // An open turn has no prints, so nothing says which parts its commands changed.
        let prints = if self.open { Vec::new() } else { simulation.branch(turn, Node::World)?.children };
        let parts = Object::new().into();
        for (index, part) in game.parts.iter().enumerate().skip(1) {
            let same = prints.get(index).is_some_and(|print| self.sent.get(index) == Some(print));
            if !same && self.watch.as_ref().is_none_or(|names| names.contains(&part.name)) {
                set(&parts, &part.name, &read(simulation, game, turn + u64::from(self.open), index as u32, part)?);
            }
        }
        let print = simulation.print(turn)?.to_string();
        let frame = to_js(&json!({ "type": "frame", "turn": turn, "print": print, "early": self.open }));
        set(&frame, "parts", &parts);
        (self.sent, self.requested, self.changed) = (prints, false, false);
        Ok(Some(frame))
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
