//! Rolls that depend on their address alone, never on the order of rolling. `docs/print.md` gives the frozen method.

use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};

use crate::{Angle, Cell, Fix32, Id, Seat, print};

/// The dice of one turn and purpose. Making them costs as much as some hundred rolls, so do it outside the loop.
///
/// ```
/// use phalanx_core::Dice;
///
/// let combat = Dice::new(7, 120, "combat");
/// let damage = combat.of(42u32).between(3, 8);
/// assert_eq!(damage, combat.of(42u32).between(3, 8));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Dice {
    key: [u64; 2],
}

/// What a roll can be addressed by: an id, a seat, a cell or a number. A `usize` is left out, as its width varies.
pub trait Roller {
    /// The entity part of a roll's address.
    fn address(self) -> u64;
}

macro_rules! rollers {
    ($($ty:ty),*) => {$(
        impl Roller for $ty {
            #[inline]
            fn address(self) -> u64 {
                self as u64
            }
        }
    )*};
}
rollers!(u8, u16, u32, u64, i32);

impl<R> Roller for Id<R> {
    #[inline]
    fn address(self) -> u64 {
        self.to_bits()
    }
}

impl Roller for Cell {
    fn address(self) -> u64 {
        u64::from(self.y.cast_unsigned()) << 32 | u64::from(self.x.cast_unsigned())
    }
}

impl Roller for Seat {
    fn address(self) -> u64 {
        self.0.into()
    }
}

impl Dice {
    /// The dice for a seed, turn and purpose. Games get theirs from [`Turn::dice`](crate::Turn::dice).
    #[inline(never)]
    pub fn new(seed: u64, turn: u64, purpose: &str) -> Self {
        let words = [seed, turn, print::hash(purpose.as_bytes()), 0];
        let mut chacha = ChaCha8Rng::from_seed(bytemuck::cast(words.map(u64::to_le_bytes)));
        Self { key: [chacha.next_u64(), chacha.next_u64()] }
    }

    /// The rolls of one entity, from index 0. Asking twice gives the same rolls twice.
    #[inline]
    pub fn of(&self, entity: impl Roller) -> Rolls {
        let base = mix(self.key[0].wrapping_add(entity.address().wrapping_mul(STRIDE)));
        Rolls { base, counter: self.key[1] }
    }
}

/// 2⁶⁴ divided by the golden ratio: its multiples spread evenly over all words.
const STRIDE: u64 = 0x9e37_79b9_7f4a_7c15;

/// The finaliser of SplitMix64.
#[inline]
fn mix(word: u64) -> u64 {
    let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}

/// One entity's rolls. Each roll takes the next index.
#[derive(Clone, Debug)]
pub struct Rolls {
    base: u64,
    counter: u64,
}

impl Rolls {
    /// Passes over `count` indices.
    #[inline]
    pub fn skip(self, count: u64) -> Self {
        Self { counter: self.counter.wrapping_add(count.wrapping_mul(STRIDE)), ..self }
    }

    /// 64 random bits.
    #[inline]
    pub fn word(&mut self) -> u64 {
        let word = mix(self.base ^ self.counter);
        self.counter = self.counter.wrapping_add(STRIDE);
        word
    }

    /// A number from 0 to below `end`; 0 if `end` is 0. No number is likelier than another by more than 1 in 2³².
    #[inline]
    pub fn below(&mut self, end: u32) -> u32 {
        self.scaled(end.into()) as u32
    }

    /// A number from `low` to `high`, both included; `low` if `high` is less.
    #[inline]
    pub fn between(&mut self, low: i32, high: i32) -> i32 {
        low.wrapping_add(self.scaled(u64::from(high.max(low).abs_diff(low)) + 1) as i32)
    }

    /// True `times` times in every `out_of`.
    #[inline]
    pub fn chance(&mut self, times: u32, out_of: u32) -> bool {
        self.below(out_of) < times
    }

    /// A number from 0 to below 1.
    #[inline]
    pub fn fraction(&mut self) -> Fix32 {
        Fix32::from_bits((self.word() >> 48) as i32)
    }

    /// Any direction.
    #[inline]
    pub fn angle(&mut self) -> Angle {
        Angle::from_bits((self.word() >> 48) as u16)
    }

    /// One of `items`, if there are any.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len() as u32) as usize)
    }

    /// Puts `items` in a random order, with one roll for each but the first.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u32 + 1) as usize);
        }
    }

    /// `word * end / 2⁶⁴` for an `end` of at most 2³², in halves because wasm has no wide product.
    #[inline]
    fn scaled(&mut self, end: u64) -> u64 {
        let word = self.word();
        ((word >> 32) * end + (((word & 0xffff_ffff) * end) >> 32)) >> 32
    }
}
