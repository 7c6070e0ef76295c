//! The relay and a referee inside a tokio server that has other work: `own-server ADDR MODULE.wasm DATA-FOLDER`.

use std::{env, error::Error, io, sync::Arc};

use phalanx_host_native::WasmReferees;
use phalanx_relay::{Config, Directory, Offer, Relay, Site};
use tokio::{io::AsyncWriteExt, net::TcpListener};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let [_, address, module, data] = &Vec::from_iter(env::args())[..] else {
        return Err("usage: own-server ADDR MODULE.wasm DATA-FOLDER".into());
    };
    let (mut site, mut config) = (Site::default(), Config::default());
    site.add_game(Offer::read(module)?);
    config.referees = Some(Arc::new(WasmReferees::default()));
    let relay = Relay::new(Directory::open(data)?, site, config)?;

    let rooms = TcpListener::bind(address).await?;
    let matchmaker = TcpListener::bind((rooms.local_addr()?.ip(), 0)).await?;
    println!("relay {} matchmaker {}", rooms.local_addr()?, matchmaker.local_addr()?);
    tokio::spawn(pair_players(matchmaker));
    // When this returns, the journals are synced, and the next start resumes the rooms.
    relay.serve(rooms, async { _ = tokio::signal::ctrl_c().await }).await;
    Ok(())
}

/// The server's own work: it tells each two callers the same room.
async fn pair_players(listener: TcpListener) -> io::Result<()> {
    for caller in 0_u64.. {
        let (mut stream, _) = listener.accept().await?;
        // One who has hung up is no reason to stop.
        _ = stream.write_all(format!("pair-{}", caller / 2).as_bytes()).await;
    }
    Ok(())
}
