//! Thin clients: what the referee sends of a world, and what a client makes of it. `docs/thin.md` has the whole story.
//!
//! The referee copies the world into a [`Scene`], and looks at it through one [`Lens`] for each seat. The lens keeps
//! the same [`Picture`](picture::Picture) as that seat's [`Mirror`], and sends the changes that bring it up to date.

mod change;
mod ids;
mod lens;
mod mirror;
mod picture;
mod scene;

use phalanx_core::{Fault, Seat, Simulation};

pub use self::mirror::Mirror;
pub(crate) use self::{ids::Translator, lens::Lens, scene::Scene};

/// What cannot be shown to a thin client. The game itself can go on.
fn unfit(problem: impl ToString) -> Fault {
    Fault::BadCall(problem.to_string())
}

/// What a thin client that came now would have of a world after `turn`, and of that turn's events. For tests of secrets.
pub fn glance(
    world: &mut dyn Simulation,
    turn: u64,
    seat: Option<Seat>,
    events: &[Vec<u8>],
) -> Result<(Mirror, Vec<Vec<u8>>), Fault> {
    let (game, mut mirror) = (world.describe()?, Mirror::new(world.twin()?)?);
    let (mut scene, translator) = (Scene::new(&game), Translator::new(game)?);
    let mut lens = Lens::new(&translator, 0, 0)?;
    scene.refresh(world, turn, false)?;
    let (_, events) = lens.look(&scene, &translator, world.sight(seat)?, events)?;
    mirror.load(&lens.whole()?)?;
    Ok((mirror, events))
}
