//! The relay's memory over a long run, in which rooms begin and end and players come and go.

use std::{net::SocketAddr, time::Duration};

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use phalanx_core::{Dice, Rolls};
use phalanx_netcode::{Opening, Settings};
use tokio::time::sleep;

use super::{
    MEMORY_BUDGET, SEATS, STAGGER,
    generator::{Generator, block_on},
    speakers::{Player, seated},
};
use crate::{
    report::{Row, Target},
    server::Server,
};

const SAMPLES: u32 = 180;

/// Each player gives a command of this size on every so many turns.
const COMMAND: (u64, usize) = (20, 12);

/// The seconds for which a guest stays.
const STAY: [u32; 2] = [5, 60];

/// From one guest's going to the next one's coming.
const VACANCY: Duration = Duration::from_millis(500);

/// A room's life, as a share of the soak. The longest fits into the first third, which does not count for the slope.
const LIFE: [f64; 2] = [1.0 / 30.0, 1.0 / 4.0];

struct Sample {
    hours: f64,
    /// Kilobytes beyond those of the empty relay.
    resident: f64,
    links: f64,
}

pub fn soak(rows: &mut Vec<Row>, length: Duration, rooms: u32) -> Result<()> {
    let relay = Server::relay()?;
    let (generator, empty) = (Generator::new(relay.address), relay.anonymous()?);
    let (mut samples, mut played, mut lost) = (Vec::new(), 0, 0);
    block_on(async {
        let watch = async {
            for number in 1..=SAMPLES {
                sleep((length * number / SAMPLES).saturating_sub(generator.now())).await;
                let (tally, metrics, hours) =
                    (generator.take(), relay.metrics().await?, generator.now().as_secs_f64() / 3600.0);
                ensure!(tally.troubles.is_empty(), "a client lost its match: {}", tally.troubles[0]);
                (played, lost) = (played + tally.turns, lost + tally.skipped);
                let (resident, links) = (relay.anonymous()? - empty, metrics.get("links")?);
                if number.is_multiple_of(6) {
                    let (minutes, matches) = (hours * 60.0, metrics.get("matches_total")?);
                    eprintln!("  {minutes:5.1} min: {resident:6.0} KB for {links} links; {matches} matches so far");
                }
                samples.push(Sample { hours, resident, links });
            }
            Ok(())
        };
        let churn = try_join_all((0..rooms).map(|slot| {
            let task = tokio::task::spawn_local(keep_a_room(generator.clone(), relay.address, slot, length));
            async { task.await? }
        }));
        tokio::select! { watched = watch => watched, failed = churn => failed.map(drop) }
    })?;

    let steady = &samples[samples.len() / 3..];
    let (middle, last) = steady.split_at(steady.len() / 2);
    let resident = |samples| mean(samples, |sample| sample.resident) / 1e3;
    let peak = steady.iter().map(|sample| sample.resident).fold(0.0, f64::max) / mean(steady, |sample| sample.links);
    let case = format!("{rooms} rooms for {} min, peak per connection", length.as_secs() / 60);
    rows.extend([
        Row::kilobytes(case, peak).against("the budget", MEMORY_BUDGET, Target::Within(1.0)),
        Row::megabytes("the last third", resident(last)).against("the middle", resident(middle), Target::Within(1.05)),
        Row::megabytes("slope, per hour", slope(steady) / 1e3).against("the mean", resident(steady), Target::Beside),
        Row::turns("lost", lost as f64).against("played", played as f64, Target::UpToPercent(0.0)),
    ]);
    Ok(())
}

fn mean(samples: &[Sample], figure: impl Fn(&Sample) -> f64) -> f64 {
    samples.iter().map(figure).sum::<f64>() / samples.len() as f64
}

/// The kilobytes an hour of the line that fits best.
fn slope(samples: &[Sample]) -> f64 {
    let centre = mean(samples, |sample| sample.hours);
    mean(samples, |it| (it.hours - centre) * it.resident) / mean(samples, |it| (it.hours - centre).powi(2))
}

/// Plays one match after another, each in a new room, with a host who stays and guests who do not.
async fn keep_a_room(generator: Generator, address: SocketAddr, slot: u32, length: Duration) -> Result<()> {
    let mut settings = Settings::default();
    (settings.drop_in, settings.drop_millis) = (true, 2000);
    sleep(STAGGER * slot).await;
    for number in 0.. {
        let (room, dice) = (format!("room{slot}x{number}"), Dice::new(slot.into(), number, "soak"));
        let share = LIFE[0] + (LIFE[1] - LIFE[0]) * f64::from(dice.of(0).below(1000)) / 1000.0;
        let end = generator.now() + length.mul_f64(share);
        let seat = |seat| hold_a_seat(&generator, address, &room, &settings, (seat > 0).then(|| dice.of(seat)), end);
        try_join_all((0..u32::from(SEATS)).map(seat)).await?;
    }
    Ok(())
}

/// Keeps a seat filled until `end`. With dice it is a guest's: three in four leave and make way for another, and the
/// fourth vanishes and comes back with its token.
async fn hold_a_seat(
    generator: &Generator,
    address: SocketAddr,
    room: &str,
    settings: &Settings,
    mut guest: Option<Rolls>,
    end: Duration,
) -> Result<()> {
    let mut token = None;
    loop {
        let mut config = seated(address, room, SEATS, settings)?;
        let mut goes = end + 2 * VACANCY;
        if let Some(rolls) = &mut guest {
            sleep(VACANCY).await;
            goes = end.min(generator.now() + Duration::from_secs((STAY[0] + rolls.below(STAY[1] - STAY[0])).into()));
            (config.opening, config.token) = (Opening::None, token.unwrap_or(config.token));
        }
        let is_last = goes + 4 * VACANCY >= end;
        token = guest.as_mut().is_some_and(|rolls| !is_last && rolls.chance(1, 4)).then_some(config.token);
        let mut player = Player::new(config)?;
        player.command = Some((COMMAND.0, vec![1; COMMAND.1]));
        *if token.is_some() { &mut player.vanishes } else { &mut player.leaves } = goes;
        generator.drive(room, &mut player).await;
        if is_last {
            return Ok(());
        }
    }
}
