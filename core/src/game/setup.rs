//! What every client starts a match from.

use alloc::{borrow::Cow, collections::BTreeMap, format, string::String, vec, vec::Vec};
use core::fmt;

use super::{Holder, Seat, SeatInfo};
use crate::{
    DecodeError, Dice, Portable, Reader,
    limits::MAX_FIRST_TURN,
    pack::{Lent, Packs},
    schema::{Body, Description, Registry, Shape},
};

/// The one package from which all clients start a match.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setup {
    /// What all dice derive from.
    pub seed: u64,
    /// The number of the first turn, usually 1. The starting world counts as the turn before.
    pub first_turn: u64,
    /// Each seat, in order.
    pub seats: Vec<SeatInfo>,
    /// The [`Rule`]s that this match sets. A game sees the defaults filled in.
    pub rules: BTreeMap<String, i64>,
    pub(crate) packs: Lent,
}

/// Written out, to leave the packs out of the encoding and the schema.
impl Portable for Setup {
    const MIN_BYTES: usize = 4;

    fn shape(types: &mut Registry) -> Shape {
        types.define::<Self>("Setup", |types| {
            Body::Struct(vec![
                ("seed".into(), Shape::U64),
                ("first_turn".into(), Shape::U64),
                ("seats".into(), Vec::<SeatInfo>::shape(types)),
                ("rules".into(), BTreeMap::<String, i64>::shape(types)),
            ])
        })
    }

    fn encode(&self, out: &mut Vec<u8>) {
        let Self { seed, first_turn, seats, rules, packs: _ } = self;
        (*seed, *first_turn).encode(out);
        seats.encode(out);
        rules.encode(out);
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (seed, first_turn, seats, rules) = input.nested(Reader::read)?;
        Ok(Self { seed, first_turn, seats, rules, packs: Lent::default() })
    }
}

impl Setup {
    /// A match of `seats` players from turn 1, with the default rules.
    pub fn new(seed: u64, seats: u16) -> Self {
        let seats = vec![SeatInfo::new(Holder::Player); seats.into()];
        Self { seed, first_turn: 1, seats, rules: BTreeMap::new(), packs: Lent::default() }
    }

    /// This setup with a rule set.
    pub fn with_rule(mut self, name: &str, value: i64) -> Self {
        self.rules.insert(name.into(), value);
        self
    }

    /// Every seat, in order.
    pub fn seats(&self) -> impl Iterator<Item = Seat> + use<> {
        (0..self.seats.len() as u16).map(Seat)
    }

    /// The value of a rule.
    ///
    /// # Panics
    /// If the game's [`RULES`](crate::Game::RULES) have none of this name.
    pub fn rule(&self, name: &str) -> i64 {
        *self.rules.get(name).unwrap_or_else(|| panic!("the game declares no rule named `{name}`"))
    }

    /// The data and assets of this match. Only the setup that the engine hands to a game has them.
    pub fn packs(&self) -> &Packs {
        &self.packs.0
    }

    /// Dice for making the starting world.
    pub fn dice(&self, purpose: &str) -> Dice {
        Dice::new(self.seed, 0, purpose)
    }

    /// Checks this setup against what a game allows, and fills in the default rules.
    pub fn checked(mut self, game: &Description) -> Result<Self, SetupError> {
        let (name, (fewest, most), seats) = (&game.name, game.seats, self.seats.len());
        if !(usize::from(fewest)..=usize::from(most)).contains(&seats) {
            return Err(format!("{name} takes {fewest} to {most} seats, not {seats}").into());
        }
        if !(1..=MAX_FIRST_TURN).contains(&self.first_turn) {
            return Err(format!("the first turn must be from 1 to {MAX_FIRST_TURN}, not {}", self.first_turn).into());
        }
        for (key, value) in &self.rules {
            match game.rules.iter().find(|rule| rule.name == *key) {
                None => return Err(game.rule_error(format_args!("{name} has no rule {key:?}"))),
                Some(rule) if !(rule.min..=rule.max).contains(value) => {
                    return Err(game.rule_error(format_args!("{key} cannot be {value}")));
                }
                Some(_) => {}
            }
        }
        game.rules.iter().for_each(|rule| _ = self.rules.entry(rule.name.clone().into()).or_insert(rule.default));
        Ok(self)
    }
}

impl Description {
    /// The seats of a match that names no number: two, or the nearest that the game takes.
    #[doc(hidden)]
    pub fn usual_seats(&self) -> u16 {
        self.seats.0.max(2).min(self.seats.1)
    }

    /// An error about a rule, which goes on to list the valid ones.
    #[doc(hidden)]
    pub fn rule_error(&self, problem: fmt::Arguments<'_>) -> SetupError {
        let rules: String = self.rules.iter().map(|rule| format!("\n  {rule}")).collect();
        let list = if rules.is_empty() { "it has no rules" } else { "the rules are:" };
        format!("{problem}; {list}{rules}").into()
    }
}

/// A whole number that a match may set, such as the size of its world.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rule {
    /// Its name.
    pub name: Cow<'static, str>,
    /// What it sets, in a few words.
    pub about: Cow<'static, str>,
    /// Its value when a match does not set it.
    pub default: i64,
    /// The least value.
    pub min: i64,
    /// The greatest value.
    pub max: i64,
}

impl Rule {
    /// A rule that takes any value in `range`.
    pub const fn new(
        name: &'static str,
        about: &'static str,
        default: i64,
        range: core::ops::RangeInclusive<i64>,
    ) -> Self {
        let (min, max) = (*range.start(), *range.end());
        assert!(min <= default && default <= max, "a rule's default lies in its range");
        Self { name: Cow::Borrowed(name), about: Cow::Borrowed(about), default, min, max }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} ({} to {}, default {})", self.name, self.about, self.min, self.max, self.default)
    }
}

type EncodedRule = (String, String, i64, i64, i64);

impl Portable for Rule {
    fn shape(types: &mut Registry) -> Shape {
        EncodedRule::shape(types)
    }

    fn encode(&self, out: &mut Vec<u8>) {
        EncodedRule::encode(&((*self.name).into(), (*self.about).into(), self.default, self.min, self.max), out);
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (name, about, default, min, max): EncodedRule = input.read()?;
        Ok(Self { name: name.into(), about: about.into(), default, min, max })
    }
}

/// A choice that is made for each seat in the lobby, such as its country or team. A game finds the choices in
/// [`SeatInfo::options`]; one that was not made is missing there.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct SeatOption {
    /// Its name.
    pub name: String,
    /// The least value.
    pub min: i64,
    /// The greatest value.
    pub max: i64,
    /// Whether each value can go to one seat only.
    pub exclusive: bool,
}

impl SeatOption {
    /// A choice that seats may share, such as a team.
    pub fn shared(name: &str, range: core::ops::RangeInclusive<i64>) -> Self {
        Self { name: name.into(), min: *range.start(), max: *range.end(), exclusive: false }
    }

    /// A choice that goes to the first to join of those who want it, such as a country.
    pub fn exclusive(name: &str, range: core::ops::RangeInclusive<i64>) -> Self {
        Self { exclusive: true, ..Self::shared(name, range) }
    }
}

/// Why a match cannot start from a setup. Make one from text with `.into()` or `?`.
#[derive(Clone, Debug, PartialEq, Eq, Portable, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(pub String);

impl From<&str> for SetupError {
    fn from(reason: &str) -> Self {
        Self(reason.into())
    }
}

impl From<String> for SetupError {
    fn from(reason: String) -> Self {
        Self(reason)
    }
}
