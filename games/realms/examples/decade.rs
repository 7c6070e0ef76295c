//! Plays the full world for ten years on 1, 8 and 16 threads, and prints each year's census.
//! Fails if a daily print differs, or if the world is not alive at the end.

#[path = "../tests/lockstep/mod.rs"]
mod lockstep;

use std::process::ExitCode;

use phalanx_core::Setup;

fn main() -> ExitCode {
    match lockstep::play(Setup::new(1, 2), &[1, 8, 16], (10, 1), |year, census| println!("year {year}: {census}")) {
        Ok(()) => {
            println!("every daily print was the same on 1, 8 and 16 threads, and the world is alive");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
