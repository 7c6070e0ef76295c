//! A native client that keeps its own loop of input, update and drawing: `own-loop ws://ADDR ROOM MODULE.wasm TURNS`.

use std::{env, error::Error, fs, thread, time::Duration};

use minimal::{Chase, Order};
use phalanx_core::{Setup, Simulation};
use phalanx_host_native::{Connection, Linked, client_config};
use phalanx_netcode::{Digest, Event, GameId, Opening, Settings};

const FRAME: Duration = Duration::from_micros(16_667);

fn main() -> Result<(), Box<dyn Error>> {
    let [_, relay, room, module, turns] = &Vec::from_iter(env::args())[..] else {
        return Err("usage: own-loop ws://ADDR ROOM MODULE.wasm TURNS".into());
    };
    // The rules are linked in. The module is read only for its digest, by which browsers and referees know the game.
    let mut game = Linked::<Chase>::new();
    let mut config = client_config(relay, room, GameId::new(&game.describe()?, Digest::of(&fs::read(module)?)))?;
    config.opening = Opening::Lobby(Setup::new(7, 2), Settings::default().with_rate(60.0)?);
    config.last_turn = Some(turns.parse()?);
    let mut connection = Connection::open(game, config)?;

    let mut aim = None;
    loop {
        // Update: `poll` never blocks, and plays whichever turns have come.
        while let Some(event) = connection.poll()? {
            match event {
                Event::Turn { stepped, print: Some(print), .. } if !stepped.events.is_empty() => {
                    println!("turn {}: a coin was taken; print {print}", stepped.turn);
                }
                Event::Desync(desync) => eprintln!("{desync}"),
                Event::Left => return Ok(()),
                _ => {}
            }
        }
        // Draw from `connection.world()`, and turn input into commands. This player just heads for each new coin.
        if let Some(coin) = connection.world().map(|world| *world.coin)
            && aim != Some(coin)
            && connection.send(&Order::MoveTo(coin)).is_ok()
        {
            aim = Some(coin);
        }
        thread::sleep(FRAME);
    }
}
