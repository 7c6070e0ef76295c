//! The cards, as `packs/deck.toml` describes them.

use phalanx_core::pack::{Data, Key, Mistake};
use phalanx_core::*;

/// One card of the [`Deck`].
#[derive(Portable, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Card {
    /// Its place in [`Deck::suits`].
    pub suit: u8,
    /// Its place in [`Deck::ranks`].
    pub rank: u8,
}

/// What playing a card does.
#[derive(Portable, Clone, Copy, PartialEq)]
pub enum Effect {
    /// It goes on any card, and its player calls the suit to follow.
    Wild,
    /// The next seat loses its move.
    Skip,
    /// Play changes direction.
    Reverse,
    /// The next seat draws this many cards, and loses its move.
    Penalty(u8),
}

/// A suit's name and look.
#[derive(Portable, Clone)]
pub struct Suit {
    /// Such as "Hearts".
    pub name: String,
    /// What its cards show.
    pub symbol: String,
    /// Whether it is printed in red.
    pub red: bool,
}

/// A rank's name and power.
#[derive(Portable, Clone)]
pub struct Rank {
    /// Such as "Queen".
    pub name: String,
    /// What its cards show in the corner.
    pub symbol: String,
    /// What its cards do.
    pub effect: Option<Effect>,
    /// The effect, in words for players.
    pub wording: Option<String>,
}

/// One card of each rank in each suit.
#[derive(Portable, Clone, Default)]
pub struct Deck {
    /// The suits, in the order in which a hand is sorted.
    pub suits: Vec<Suit>,
    /// The ranks, in their order within a suit.
    pub ranks: Vec<Rank>,
}

impl Deck {
    /// Every card, in order.
    pub fn cards(&self) -> Vec<Card> {
        let of_suit = |suit| (0..self.ranks.len() as u8).map(move |rank| Card { suit, rank });
        (0..self.suits.len() as u8).flat_map(of_suit).collect()
    }

    /// What a card of this deck does.
    pub fn effect(&self, card: Card) -> Option<Effect> {
        self.ranks[usize::from(card.rank)].effect
    }

    /// Whether a card goes on any other.
    pub fn is_wild(&self, card: Card) -> bool {
        self.effect(card) == Some(Effect::Wild)
    }
}

impl Data for Deck {
    fn check(&self, at: &Key) -> Result<(), Mistake> {
        at.require(self.suits.len() <= 8, &["suits"], "a deck has at most 8 suits")?;
        at.require(self.ranks.len() <= 20, &["ranks"], "a deck has at most 20 ranks")?;
        self.ranks.iter().enumerate().try_for_each(|(place, rank)| match rank.effect {
            Some(Effect::Penalty(cards)) => at.join("ranks").join(place).join("effect").range("Penalty", cards, 1..=8),
            _ => Ok(()),
        })
    }
}
