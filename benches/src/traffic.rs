//! What a turn costs on the wire, between the real client and the real room.

use anyhow::{Result, ensure};
use phalanx_core::{Portable, Vec2};
use phalanx_simulator::{Game, Net};
use skirmish::{Group, Order, Skirmish};

use crate::report::{Row, Target};

/// Each player gives this many orders, one in every [`TURNS_PER_ORDER`].
const ORDERS: u64 = 40;
const TURNS_PER_ORDER: u64 = 5;

/// The bytes that one of two players sends and receives in a turn.
fn bytes_per_turn(rules: &'static [(&'static str, i64)]) -> Result<f64> {
    let mut net = Net::new(Game::of::<Skirmish>(rules), 2);
    let players: [_; 2] = net.begin();
    net.play(TURNS_PER_ORDER);
    let bytes = |net: &Net| net[players[0]].sent.1 + net[players[0]].received.1;
    let before = bytes(&net);
    for round in 0..ORDERS as i32 {
        let order = Order::AttackMove { who: Group::Army, to: Vec2::int(30 + round, 50) };
        for who in players {
            net[who].client.send(order.to_bytes())?;
        }
        net.play(TURNS_PER_ORDER);
    }
    net.assert_agreement();
    ensure!(net[players[0]].commands().len() as u64 == 2 * ORDERS, "not every order was played");
    Ok((bytes(&net) - before) as f64 / (ORDERS * TURNS_PER_ORDER) as f64)
}

pub fn bytes(out: &mut Vec<Row>) -> Result<()> {
    let (large, small) = (bytes_per_turn(&[("units", 20_000)])?, bytes_per_turn(&[("units", 100)])?);
    out.push(Row::bytes("skirmish, 20,000 units", large).against("100 units", small, Target::Within(1.0)));
    Ok(())
}
