//! Plays one match on several engines in lockstep. The tests and the full-scale example share it.

use std::{error::Error, num::NonZero};

use phalanx_core::{Engine, Game, Holder, Setup, Simulation, Workers};
use realms::{Census, Realms};

/// Plays `years` with an engine for each number of threads and the AI in every seat, and reports each year's census.
/// Fails if a daily print differs, or if the world was not alive in the last `recent_years`.
pub fn play(
    mut setup: Setup,
    threads: &[usize],
    (years, recent_years): (usize, usize),
    mut report: impl FnMut(usize, &Census),
) -> Result<(), Box<dyn Error>> {
    setup.seats.iter_mut().for_each(|seat| seat.holder = Holder::Ai);
    let mut engines = Vec::new();
    for &count in threads {
        let mut engine = Engine::<Realms>::with_workers(Workers::new(NonZero::try_from(count)?)?);
        engine.start(&setup)?;
        engines.push(engine);
    }
    let mut censuses = Vec::new();
    for turn in 1.. {
        if Realms::CALENDAR.begins_year(turn) {
            let census = engines[0].world().ok_or("no match was started")?.census();
            report(censuses.len(), &census);
            censuses.push(census);
            if censuses.len() > years {
                break;
            }
        }
        let days = engines.iter_mut().map(|engine| engine.step().and_then(|day| Ok((engine.print(turn)?, day))));
        let days = days.collect::<Result<Vec<_>, _>>()?;
        if days.iter().any(|day| *day != days[0]) {
            return Err(format!("turn {turn} differs among {threads:?} threads: {days:?}").into());
        }
    }
    let ailments = censuses[years].ailments(&censuses[0], &censuses[years - recent_years]);
    if ailments.is_empty() { Ok(()) } else { Err(format!("the world is not alive: {}", ailments.join("; ")).into()) }
}
