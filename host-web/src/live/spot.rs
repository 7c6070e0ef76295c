//! Choosing the field that a page has asked to corrupt.

use phalanx_core::{
    Node, Spot,
    schema::{Description, PartKind, Shape},
};
use serde_json::Value;
use wasm_bindgen::JsValue;

use super::BrowserClient;
use crate::{Outcome, options::field};

/// Corrupts the field that `wish` names, and returns its part, column and row. Of what is left open, it takes a table
/// before other parts, the most rows, a plain number, and the middle row.
pub(super) fn corrupt(client: &mut BrowserClient, game: &Description, wish: &Value) -> Outcome<JsValue> {
    let turn = client.shown_turn().ok_or("the match is not running")?;
    let (row, mut best) = (field::<u32>(wish, "row")?, None);
    let fits = |key: &str, name: &str| wish[key].is_null() || wish[key] == name;
    for (info, part) in game.parts.iter().zip(0..).skip(1).filter(|(info, _)| fits("part", &info.name)) {
        let world = client.simulation();
        let head = world.branch(turn + 1, Node::Part(part)).or_else(|_| world.branch(turn, Node::Part(part)))?.head;
        let is_table = matches!(info.kind, PartKind::Table(_));
        for ((about, rows), column) in info.columns.iter().zip(head).zip(0..) {
            let engines = about.name == "$slots" || (column == 0 && info.kind != PartKind::Value);
            let rank = (is_table, rows, matches!(about.shape, Shape::I32 | Shape::U32 | Shape::Fix32 | Shape::Vec2));
            let free = !engines && fits("column", &about.name) && u64::from(row.unwrap_or(0)) < rows;
            if free && best.as_ref().is_none_or(|&(best, _, _)| rank > best) {
                let spot = Spot { part, column, row: row.unwrap_or(rows as u32 / 2) };
                best = Some((rank, spot, object! { part: info.name, column: about.name, row: spot.row }));
            }
        }
    }
    let (_, spot, named) = best.ok_or("there is no such field to corrupt; ids, maps and a grid's size cannot be")?;
    client.corrupt(spot)?;
    Ok(named)
}
