//! Writes `world.map`, the same on every machine: `cargo run --example make_map`.

use territory::map::{self, Ground};

const WIDTH: u16 = 2000;
const HEIGHT: u16 = 1000;
const SEED: u64 = 7;

/// A number from -512 to 511 for a point of a lattice.
fn lattice(salt: u64, x: i64, y: i64) -> i64 {
    let mix = |word: u64| (word ^ word >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mix(mix(mix(salt) ^ x as u64) ^ y as u64) >> 54) as i64 - 512
}

/// Six octaves of value noise, from about -1,000 to 1,000.
fn noise(salt: u64, x: i64, y: i64) -> i64 {
    let octave = |octave: u64| {
        let side = 256 >> octave;
        let corner = |dx, dy| lattice(salt << 8 | octave, x / side + dx, y / side + dy);
        let blend = |from: i64, to: i64, at: i64| from * (side - at % side) + to * (at % side);
        let row = |dy| blend(corner(0, dy), corner(1, dy), x);
        (blend(row(0), row(1), y) / (side * side)) >> octave
    };
    (0..6).map(octave).sum()
}

fn ground(x: i64, y: i64) -> Ground {
    // The land sinks towards the edges.
    let (dx, dy) = (x * 2000 / i64::from(WIDTH) - 1000, y * 2000 / i64::from(HEIGHT) - 1000);
    let height = noise(SEED, x, y) + 230 - (dx.pow(4) + dy.pow(4)) / 1_000_000_000;
    // Ranges run where a second noise crosses zero, and end before the coast.
    match height.min(400) / 4 - noise(SEED + 1, x, y).abs() {
        _ if height < 0 => Ground::Sea,
        75.. => Ground::Mountain,
        5.. => Ground::Hill,
        _ => Ground::Plain,
    }
}

fn main() -> std::io::Result<()> {
    let tiles: Vec<_> = (0..HEIGHT).flat_map(|y| (0..WIDTH).map(move |x| ground(x.into(), y.into()))).collect();
    std::fs::write(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(map::FILE), map::encode(WIDTH, HEIGHT, &tiles))
}
