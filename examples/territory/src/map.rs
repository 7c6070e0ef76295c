//! The map file: `TMAP`, the width, the height, and then the tiles in runs, row by row.
//!
//! Each number is a little-endian `u16`. A run has its [`Ground`] in the top two bits, and its length less one below.

use phalanx_core::*;
use std::iter::repeat_n;

/// The name of the asset that holds the map.
pub const FILE: &str = "world.map";
const MAGIC: &[u8] = b"TMAP";
const MAX_SIDE: u16 = 2048;
const LENGTH_BITS: u32 = 14;
const MAX_RUN: usize = 1 << LENGTH_BITS;

/// What a tile is made of.
#[derive(Portable, Clone, Copy, PartialEq, Debug)]
pub enum Ground {
    /// Nobody can hold it.
    Sea,
    /// Cheap to take.
    Plain,
    /// Twice as dear as a plain.
    Hill,
    /// Nobody can hold it.
    Mountain,
}

impl Ground {
    const ALL: [Self; 4] = [Self::Sea, Self::Plain, Self::Hill, Self::Mountain];

    /// Whether a nation can hold it.
    pub fn is_land(self) -> bool {
        matches!(self, Self::Plain | Self::Hill)
    }
}

/// Writes a map file, from its tiles row by row.
pub fn encode(width: u16, height: u16, tiles: &[Ground]) -> Vec<u8> {
    let runs = tiles.chunk_by(|a, b| a == b).flat_map(|run| run.chunks(MAX_RUN));
    let runs = runs.map(|run| (run[0] as u16) << LENGTH_BITS | (run.len() - 1) as u16);
    MAGIC.iter().copied().chain([width, height].into_iter().chain(runs).flat_map(u16::to_le_bytes)).collect()
}

/// The map. It never changes, so it is no part of the world.
pub struct Land(pub Grid<Ground>);

impl Land {
    /// Whether a nation can hold a tile.
    pub fn is_open(&self, cell: Cell) -> bool {
        self.0.get(cell).is_some_and(Ground::is_land)
    }
}

impl pack::Asset for Land {
    const NAME: &str = FILE;

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let body = bytes.strip_prefix(MAGIC).ok_or("not a map: it does not begin with TMAP")?;
        let ([width, height, runs @ ..], []) = body.as_chunks() else {
            return Err(format!("the map is cut off at byte {}", bytes.len()));
        };
        let (width, height) = (u16::from_le_bytes(*width), u16::from_le_bytes(*height));
        if ![width, height].iter().all(|side| (1..=MAX_SIDE).contains(side)) {
            return Err(format!("the map is {width} by {height}, but each side must be from 1 to {MAX_SIDE}"));
        }
        let runs = runs.iter().map(|&run| usize::from(u16::from_le_bytes(run)));
        let runs: Vec<_> = runs.map(|run| (Ground::ALL[run >> LENGTH_BITS], run % MAX_RUN + 1)).collect();
        let tiles: u64 = runs.iter().map(|&(_, length)| length as u64).sum();
        let area = u64::from(width) * u64::from(height);
        if tiles != area {
            return Err(format!("the map's runs hold {tiles} tiles, but {width} by {height} is {area}"));
        }
        if !runs.iter().any(|(ground, _)| ground.is_land()) {
            return Err("the map has no land".into());
        }
        let tiles = Vec::from_iter(runs.into_iter().flat_map(|(ground, length)| repeat_n(ground, length)));
        Ok(Self(Grid::from_tiles(width.into(), height.into(), &tiles).expect("the tiles were counted")))
    }
}
