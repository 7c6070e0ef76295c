//! A game's own checks on its data, and how a mistake says where it is.

use alloc::{
    format,
    string::{String, ToString},
    vec,
    vec::Vec,
};
use core::{
    fmt::{self, Display},
    ops::RangeInclusive,
};

use crate::Portable;

/// The numbers and records that data packs may change. Its default is the game without packs.
pub trait Data: Portable + Default {
    /// Refuses values that the rules cannot take. It runs once, when all packs are laid over the default; `at` is the
    /// top of the file. Packs come from other players, so bound whatever could overflow, loop or allocate.
    fn check(&self, _at: &Key) -> Result<(), Mistake> {
        Ok(())
    }
}

/// The way to a value in a data pack, such as `kinds.archer.damage.0`. Items of a list count from 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Portable)]
pub struct Key(pub Vec<String>);

impl Key {
    /// The key of a field, record or item within this one.
    #[inline(never)]
    pub fn join(&self, step: impl Display) -> Self {
        Self(self.0.iter().cloned().chain([step.to_string()]).collect())
    }

    /// Checks that `value`, which is this key's `field`, lies in a range.
    pub fn range<T: PartialOrd + Display>(
        &self,
        field: impl Display,
        value: T,
        range: RangeInclusive<T>,
    ) -> Result<(), Mistake> {
        if range.contains(&value) {
            return Ok(());
        }
        Err(self.join(field).mistake(format_args!("must be from {} to {}, not {value}", range.start(), range.end())))
    }

    /// Checks a rule that ties some of this key's fields together. The one that a pack set last takes the blame.
    pub fn require(&self, holds: bool, fields: &[&str], rule: impl Display) -> Result<(), Mistake> {
        if holds {
            return Ok(());
        }
        let keys = fields.iter().map(|field| self.join(field)).collect();
        Err(if fields.is_empty() { self.mistake(rule) } else { Mistake { keys, problem: rule.to_string() } })
    }

    /// A mistake in this key's value.
    #[inline(never)]
    pub fn mistake(&self, problem: impl Display) -> Mistake {
        Mistake { keys: vec![self.clone()], problem: problem.to_string() }
    }
}

impl Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, step) in self.0.iter().enumerate() {
            let dot = if index == 0 { "" } else { "." };
            let bare =
                !step.is_empty() && step.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
            if bare { write!(f, "{dot}{step}") } else { write!(f, "{dot}{step:?}") }?;
        }
        Ok(())
    }
}

/// What is wrong with a game's data. Make one from a [`Key`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    /// The keys that may be at fault: at least one.
    pub(super) keys: Vec<Key>,
    pub(super) problem: String,
}

impl Mistake {
    pub(super) fn in_pack(mut self, pack: Option<usize>) -> PackError {
        PackError { pack: pack.map(|index| index as u32), key: self.keys.swap_remove(0), problem: self.problem }
    }
}

/// Why packs were refused.
#[derive(Clone, Debug, PartialEq, Eq, Portable, thiserror::Error)]
#[non_exhaustive]
pub struct PackError {
    /// The pack at fault, counted from 0 in load order, if any one is.
    pub pack: Option<u32>,
    /// The value at fault. It is empty where the whole pack is.
    pub key: Key,
    /// What is wrong.
    pub problem: String,
}

impl Display for PackError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pack = self.pack.map_or("the packs".into(), |index| format!("pack {}", u64::from(index) + 1));
        let key = if self.key.0.is_empty() { String::new() } else { format!("{}: ", self.key) };
        write!(f, "{pack}: {key}{}", self.problem)
    }
}
