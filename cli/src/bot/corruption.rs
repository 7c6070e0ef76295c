//! The value of `--corrupt`.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use phalanx_core::{
    Spot,
    schema::{Description, PartKind},
};

#[derive(Clone)]
pub struct Corruption {
    turn: u64,
    part: String,
    column: Option<String>,
    row: u32,
}

impl FromStr for Corruption {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (turn, rest) = text.split_once(':')?;
            let (field, row) = rest.split_once(':').unwrap_or((rest, "0"));
            let (part, column) =
                field.split_once('.').map_or((field, None), |(part, column)| (part, Some(column.into())));
            Some(Self { turn: turn.parse().ok()?, part: part.into(), column, row: row.parse().ok()? })
        };
        parse().ok_or("expected TURN:TABLE.COLUMN:ROW, TURN:GRID:CELL or TURN:VALUE")
    }
}

impl Corruption {
    /// The turn, and the field by its numbers in this game.
    pub fn find(&self, game: &Description) -> Result<(u64, Spot)> {
        let parts = || game.parts.iter().zip(0..).skip(1).filter(|(info, _)| info.kind != PartKind::Map);
        let (info, part) = parts().find(|(info, _)| info.name == self.part).with_context(|| {
            let names = Vec::from_iter(parts().map(|(info, _)| &*info.name)).join(", ");
            format!("--corrupt: {} has no table, grid or value {:?}; it has {names}", game.name, self.part)
        })?;
        // The engine's own columns are a table's first and last, and a grid's first.
        let columns = || {
            info.columns.iter().zip(0..).skip((info.kind != PartKind::Value).into()).filter(|it| it.0.name != "$slots")
        };
        let named = columns().find(|(column, _)| self.column.as_ref().is_none_or(|name| *name == column.name));
        let (_, column) = named.with_context(|| {
            let names = Vec::from_iter(columns().map(|(column, _)| &*column.name)).join(", ");
            format!("--corrupt: {} has no such column; it has {names}", info.name)
        })?;
        ensure!(info.kind != PartKind::Value || self.row == 0, "--corrupt: the value {} has no rows", info.name);
        Ok((self.turn, Spot { part, column, row: self.row }))
    }
}
