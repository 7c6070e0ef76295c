//! Thin clients, on a virtual network: what they see, what they never learn, and how they come through faults.

mod faults;
mod play;
mod secrecy;
mod spies;
mod view;

use phalanx_core::Portable;
use phalanx_simulator::{Game, Net, Who};

use crate::{
    spies::{Act, Spies},
    view::Views,
};

/// A network for a thin-only match of the spies.
fn network(seats: u16, seed: u64) -> Net<Views> {
    let mut net = Net::watched(Game::of::<Spies>(&[]), seats, seed, Views::default());
    (net.relays[0].refereed, net.settings.thin_only) = (true, true);
    net
}

fn begin<const N: usize>(net: &mut Net<Views>) -> [Who; N] {
    let players = std::array::from_fn(|_| net.join_thin());
    net.play(2);
    players
}

/// Gives commands, and waits until they have been played.
fn act(net: &mut Net<Views>, who: Who, acts: impl IntoIterator<Item = Act>) {
    acts.into_iter().for_each(|act| _ = net[who].client.send(act.to_bytes()).unwrap());
    net.play(5);
}
