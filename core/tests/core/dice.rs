//! Rolls depend on their address alone, and are spread evenly.

use std::collections::BTreeSet;

use phalanx_core::{Dice, Fix32};
use proptest::prelude::*;

use crate::for_all;

#[test]
fn the_order_of_rolling_does_not_matter() {
    let dice = Dice::new(1, 2, "combat");
    let by_entity = (0..20u32).map(|entity| dice.of(entity)).map(|mut rolls| [(); 5].map(|()| rolls.word()));
    let by_entity: Vec<_> = by_entity.collect();
    for index in (0..5).rev() {
        for entity in (0..20).rev() {
            assert_eq!(
                Dice::new(1, 2, "combat").of(entity).skip(index).word(),
                by_entity[entity as usize][index as usize]
            );
        }
    }
}

#[test]
fn every_part_of_the_address_matters_in_all_its_bits() {
    let (mut words, values) = (BTreeSet::new(), [0, 1, 1 << 16, 1 << 31, 1 << 32, 1 << 63]);
    for (seed, turn, purpose) in
        values.iter().flat_map(|&seed| values.map(|turn| ["a", "b"].map(|p| (seed, turn, p)))).flatten()
    {
        let dice = Dice::new(seed, turn, purpose);
        words.extend(values.iter().flat_map(|&entity| values.map(|index| dice.of(entity).skip(index).word())));
    }
    assert_eq!(words.len(), 2 * values.len().pow(4));
}

/// Asserts that `outcomes` from 0 to below 24 pass a chi-squared test, which fair ones fail once in 10,000 times.
#[track_caller]
fn assert_even(outcomes: impl Iterator<Item = u32>) {
    let mut counts = [0.0f64; 24];
    outcomes.for_each(|outcome| counts[outcome as usize] += 1.0);
    let expected = counts.iter().sum::<f64>() / 24.0;
    let score: f64 = counts.iter().map(|count| (count - expected).powi(2) / expected).sum();
    assert!(score < 57.1, "{score} for {counts:?}");
}

#[test]
fn rolls_are_even_along_each_part_of_the_address() {
    let dice = Dice::new(0, 0, "");
    assert_even((0..12_000u32).map(|entity| dice.of(entity).below(24)));
    assert_even((0..12_000).map(|index| (dice.of(0).skip(index).between(-12, 11) + 12) as u32));
    assert_even((0..1200).map(|turn| Dice::new(0, turn, "").of(0).below(24)));
    assert_even((0..12_000u32).map(|n| dice.of(2 * n).below(4) * 6 + dice.of(2 * n + 1).below(6)));
    assert_even((0..12_000u32).map(|entity| (dice.of(entity).fraction() * 24).floor() as u32));
    assert_even((0..12_000u32).map(|entity| (dice.of(entity).angle().to_degrees() / 15).floor() as u32));
}

#[test]
fn every_order_of_a_shuffle_is_as_likely() {
    let dice = Dice::new(3, 4, "deck");
    assert_even((0..6000u32).map(|entity| {
        let mut items = [0, 1, 2, 3];
        dice.of(entity).shuffle(&mut items);
        let smaller_after = |at: usize| items[at..].iter().filter(|&&item| item < items[at]).count() as u32;
        smaller_after(0) * 6 + smaller_after(1) * 2 + smaller_after(2)
    }));
}

#[test]
fn rolls_keep_to_their_ranges() {
    let dice = Dice::new(5, 6, "range");
    for_all(1000, any::<(u64, u32, i32, i32)>(), |(entity, end, low, high)| {
        let mut rolls = dice.of(entity);
        assert!(rolls.below(end) < end.max(1));
        assert!((low..=high.max(low)).contains(&rolls.between(low, high)));
        assert!((Fix32::ZERO..Fix32::ONE).contains(&rolls.fraction()));
        assert!(rolls.chance(7, 7) && !rolls.chance(0, 7));
        assert_eq!((rolls.below(0), rolls.pick::<u8>(&[]), rolls.pick(&[9])), (0, None, Some(&9)));
    });
}
