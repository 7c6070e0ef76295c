//! What the admin API must learn from a module, which the relay cannot run.

use anyhow::{Error, Result};
use phalanx_core::{SeatOption, Setup, Simulation};
use phalanx_host_native::{DEFAULT_TIME_LIMIT, WasmReferees};
use phalanx_netcode::{Digest, GameId, PackId};
use phalanx_relay::Admin;

pub fn api(token: &str, compiler: WasmReferees) -> Result<Admin> {
    let hook = move |module: &[u8], packs: &[(String, Vec<u8>)], setup: &Setup| {
        examine(&compiler, module, packs, setup).map_err(|error| format!("{error:#}"))
    };
    Admin::new(token, hook).map_err(Error::msg)
}

fn examine(
    compiler: &WasmReferees,
    module: &[u8],
    packs: &[(String, Vec<u8>)],
    setup: &Setup,
) -> Result<(GameId, Vec<SeatOption>)> {
    let mut game = compiler.compile(module)?.instantiate(DEFAULT_TIME_LIMIT)?;
    let description = game.describe()?;
    let mut id = GameId::new(&description, Digest::of(module));
    id.packs = packs.iter().map(|(name, bytes)| PackId { name: name.clone(), digest: Digest::of(bytes) }).collect();
    game.use_packs(&Vec::from_iter(packs.iter().map(|(_, bytes)| bytes.clone())))?;
    let setup = setup.clone().checked(&description)?;
    let options = game.seat_options(&setup)?;
    // Only the game knows all that it refuses, and the matchmaker should hear of that before the players do.
    game.start(&setup)?;
    Ok((id, options))
}
