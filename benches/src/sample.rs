//! Timing. Things that are compared take turns, so that a slow spell of the machine falls on all of them.

use std::{hint::black_box, time::Instant};

use anyhow::Result;

/// Does some work once, and returns the milliseconds that its measured part took.
pub type Contender<'a> = &'a mut dyn FnMut() -> Result<f64>;

/// How samples are taken. In each round, each contender runs `warm` times untimed and then `timed` times.
#[derive(Clone, Copy)]
pub struct Plan {
    pub rounds: usize,
    pub warm: usize,
    pub timed: usize,
}

/// The milliseconds that `work` takes, and its result, which is dropped outside them.
pub fn time<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = black_box(work());
    (start.elapsed().as_secs_f64() * 1e3, result)
}

/// The milliseconds that `work` takes, if it succeeds.
pub fn try_time<T, E: Into<anyhow::Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<f64> {
    let (ms, result) = time(work);
    result.map(|_| ms).map_err(Into::into)
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples.get(samples.len() / 2).copied().unwrap_or(f64::NAN)
}

impl Plan {
    /// Each contender's median.
    pub fn medians<const N: usize>(self, contenders: [Contender<'_>; N]) -> Result<[f64; N]> {
        self.medians_with(contenders, || {})
    }

    /// Each contender's median. `guests` is called after each round.
    pub fn medians_with<const N: usize>(
        self,
        mut contenders: [Contender<'_>; N],
        mut guests: impl FnMut(),
    ) -> Result<[f64; N]> {
        let mut samples = [const { Vec::new() }; N];
        for _ in 0..self.rounds {
            for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
                samples.extend(self.round(contender)?);
            }
            guests();
        }
        Ok(samples.map(median))
    }

    /// One contender's samples of one round.
    pub fn round(self, contender: Contender<'_>) -> Result<Vec<f64>> {
        let mut samples = (0..self.warm + self.timed).map(|_| contender()).collect::<Result<Vec<_>>>()?;
        Ok(samples.split_off(self.warm))
    }
}
