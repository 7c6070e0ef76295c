//! How many commands of each kind were given and accepted.

use phalanx_core::{
    Reader, Refusal, Rolls, json,
    schema::{Body, Description, Shape, Type},
};

/// A count of a match's commands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// One for each variant of the game's command, or a single one if that is no enum.
    pub kinds: Vec<Kind>,
    /// Bytes that were no command at all.
    pub malformed: u64,
    by_variant: bool,
}

/// The commands of one kind.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kind {
    /// The name of the variant.
    pub name: String,
    /// How many were given.
    pub given: u64,
    /// How many of those the game carried out.
    pub accepted: u64,
    /// Why it refused the last of the others.
    pub refusal: Option<Refusal>,
}

impl Tally {
    pub(crate) fn new(game: &Description) -> Self {
        let named = if let Shape::Named(index) = game.command { game.types.get(index as usize) } else { None };
        let (names, by_variant) = match named {
            Some(Type { body: Body::Enum(variants), .. }) => {
                (Vec::from_iter(variants.iter().map(|(name, _)| &**name)), true)
            }
            other => (vec![other.map_or("command", |ty| &ty.name)], false),
        };
        let kinds = names.into_iter().map(|name| Kind { name: name.into(), ..Kind::default() }).collect();
        Self { kinds, malformed: 0, by_variant }
    }

    pub(crate) fn count(&mut self, game: &Description, command: &[u8], refusal: Option<Refusal>) {
        let index = if self.by_variant { Reader::new(command).read().unwrap_or(u32::MAX) } else { 0 };
        let well_formed = refusal.is_none() || json::decode(&game.types, &game.command, command).is_ok();
        let Some(kind) = self.kinds.get_mut(index as usize).filter(|_| well_formed) else {
            self.malformed += 1;
            return;
        };
        kind.given += 1;
        kind.accepted += u64::from(refusal.is_none());
        kind.refusal = refusal.or(kind.refusal.take());
    }

    /// A variant, more often one that has seldom been accepted; none if the command has no variants.
    pub(crate) fn pick_rare(&self, rolls: &mut Rolls) -> Option<u32> {
        let two = [(); 2].map(|()| rolls.below(self.kinds.len() as u32));
        let known = two.into_iter().filter_map(|index| Some((index, self.kinds.get(index as usize)?)));
        known.min_by_key(|(_, kind)| kind.accepted).map(|(index, _)| index).filter(|_| self.by_variant)
    }

    /// Whether the game has commands, and yet accepted none. Such a run has tested little.
    pub fn is_empty_run(&self) -> bool {
        !self.kinds.is_empty() && self.kinds.iter().all(|kind| kind.accepted == 0)
    }
}
