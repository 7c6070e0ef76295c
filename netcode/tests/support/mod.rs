//! A client of the minimal game.

use phalanx_core::{Engine, Portable, Setup, Simulation, Vec2};
use phalanx_netcode::{Client, ClientConfig, Digest, GameId, Opening};

pub fn game() -> GameId {
    GameId::new(&Engine::<minimal::Chase>::new().describe().unwrap(), Digest::of(b"minimal"))
}

pub fn setup() -> Setup {
    Setup::new(7, 2)
}

pub fn order(to: i32) -> Vec<u8> {
    minimal::Order::MoveTo(Vec2::int(to, to)).to_bytes()
}

pub fn client(number: u8, opening: Opening) -> Client<Engine<minimal::Chase>> {
    let mut config = ClientConfig::new("ws://relay", "room", game(), [number; 40]);
    (config.opening, config.record) = (opening, true);
    config.predict = 4 * u16::from(number % 2);
    Client::new(Engine::new(), config).unwrap()
}
