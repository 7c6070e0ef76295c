//! A simulation that was written on hecs, with no thought of Phalanx: sheep follow their shepherd's whistle.
//!
//! [`pasture`] is that simulation. This file is all that it takes to give it the netcode, the relay, replays and
//! `phalanx verify`.

pub mod pasture;

use phalanx_core::{Fault, Print, Refusal, Seat, Setup, Simulation, Stepped, export_simulation, schema::Description};

use self::pasture::{Pasture, Whistle};

/// The pasture, as the engine sees it.
#[derive(Default)]
pub struct Flock {
    /// The last turn played, and the pasture after it.
    state: Option<(u64, Pasture)>,
}

impl Flock {
    fn state(&mut self) -> Result<&mut (u64, Pasture), Fault> {
        self.state.as_mut().ok_or(Fault::NotStarted)
    }
}

fn encode(value: &impl serde::Serialize) -> Result<Vec<u8>, Fault> {
    postcard::to_allocvec(value).map_err(|error| Fault::Host(error.to_string()))
}

impl Simulation for Flock {
    fn start(&mut self, setup: &Setup) -> Result<(), Fault> {
        self.state = Some((setup.first_turn.saturating_sub(1), Pasture::new(setup.seed, setup.seats.len() as u16)));
        Ok(())
    }

    fn command(&mut self, seat: Seat, command: &[u8]) -> Result<Option<Refusal>, Fault> {
        let (_, pasture) = self.state()?;
        let Ok(whistle) = postcard::from_bytes::<Whistle>(command) else {
            return Ok(Some("that is no whistle".into()));
        };
        Ok(pasture.whistle(seat.0, whistle).err().map(Refusal::from))
    }

    fn step(&mut self) -> Result<Stepped, Fault> {
        let (turn, pasture) = self.state()?;
        pasture.tick();
        *turn += 1;
        Ok(Stepped::new(*turn))
    }

    fn save(&mut self, turn: u64) -> Result<Vec<u8>, Fault> {
        // It keeps no checkpoints, so only the last turn is within reach.
        let (last, pasture) = self.state()?;
        if turn == *last { encode(&(turn, pasture.sheep())) } else { Err(Fault::NotRetained(turn)) }
    }

    fn load(&mut self, snapshot: &[u8]) -> Result<u64, Fault> {
        let (turn, sheep) = postcard::from_bytes(snapshot).map_err(|error| Fault::Snapshot(error.to_string()))?;
        self.state = Some((turn, Pasture::of(sheep)));
        Ok(turn)
    }

    fn print(&mut self, turn: u64) -> Result<Print, Fault> {
        self.save(turn).map(|snapshot| Print::of(&snapshot))
    }

    // The rest is optional. These two give the game a name, and give bots and `verify` something to send.

    fn describe(&mut self) -> Result<Description, Fault> {
        Ok(Description::new("flock", "1"))
    }

    fn suggest(&mut self, seat: Seat) -> Result<Vec<Vec<u8>>, Fault> {
        let (turn, pasture) = self.state()?;
        pasture.idea(seat.0).filter(|_| turn.is_multiple_of(10)).iter().map(encode).collect()
    }
}

export_simulation!(Flock::default());
