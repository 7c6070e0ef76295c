//! The values that packs may give the [`Numbers`].
//!
//! The number of pops is the people that the land feeds over the size of a pop. So wages are tied to needs, investment
//! to decay, and sizes to a narrow band: no pack can make a world grow without end.

use phalanx_core::{
    Fix32,
    pack::{Data, Key, Mistake},
};

use crate::Numbers;

impl Data for Numbers {
    fn check(&self, at: &Key) -> Result<(), Mistake> {
        let between = |least, most| Fix32::lit(least)..=Fix32::lit(most);
        macro_rules! ranges {
            ($($least:literal to $most:literal: $($field:ident),+;)+) => {
                $($(at.range(stringify!($field), self.$field, between($least, $most))?;)+)+
            };
        }
        ranges! {
            "0" to "1": mood_speed, foreign_rule, retraining, assimilation, manpower, recruitment, desertion, lethality,
                garrison, ruin, repair, investment, development, decay, revolt;
            "0" to "0.25": growth, migration;
            "0.01" to "1": spending;
            "100" to "500": merge_size;
            "200" to "1000": split_size;
            "0.05" to "0.5": migrants;
            "1" to "10": temptation;
            "0" to "100": soldier_cost, soldier_pay;
            "0" to "0.5": harvest_swing;
        }
        at.range("max_tax", self.max_tax, 0..=100)?;
        at.range("march_days", self.march_days, 1..=3_650)?;
        at.range("siege_days", self.siege_days, 1..=3_650)?;
        at.range("truce_days", self.truce_days, 0..=36_500)?;
        let (halves_last, land_is_bounded) =
            (self.split_size >= self.merge_size * 2, self.development <= self.decay * 4);
        at.require(halves_last, &["split_size", "merge_size"], "split_size must be at least twice merge_size")?;
        at.require(land_is_bounded, &["development", "decay"], "development can be at most four times decay")?;
        for (month, &season) in self.seasons.iter().enumerate() {
            at.join("seasons").range(month, season, between("0", "1.5"))?;
        }
        self.jobs.iter().enumerate().try_for_each(|(index, job)| {
            let at = at.join("jobs").join(index);
            at.range("posts", job.posts, between("0", "1"))?;
            at.range("wage", job.wage, between("0", "4"))?;
            at.range("needs", job.needs, between("0.25", "4"))?;
            at.require(job.wage <= job.needs * 2, &["wage", "needs"], "wage can be at most twice needs")
        })
    }
}
