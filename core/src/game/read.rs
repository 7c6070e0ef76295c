//! The read side of a game: queries and the outcome.

use alloc::{boxed::Box, vec::Vec};

use super::Seat;
use crate::{
    DecodeError, Portable,
    pack::Packs,
    schema::{QueryInfo, Registry},
};

/// How a match ended.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Outcome {
    /// The seats that won; none in a draw.
    pub winners: Vec<Seat>,
}

impl Outcome {
    /// A match won by these seats.
    pub fn won_by(winners: impl IntoIterator<Item = Seat>) -> Self {
        Self { winners: winners.into_iter().collect() }
    }
}

type Answer<G> = Box<dyn Fn(&G, &Packs, Seat, &[u8]) -> Result<Vec<u8>, DecodeError> + Send + Sync>;

/// The questions that a world answers, such as "can I build here?". See [`Game::queries`](crate::Game::queries).
pub struct Queries<G> {
    pub(crate) types: Registry,
    pub(crate) infos: Vec<QueryInfo>,
    pub(crate) answers: Vec<Answer<G>>,
}

impl<G: 'static> Queries<G> {
    /// Adds a question. `answer` gets the world, the seat that asks, and what it asks about.
    pub fn add<Q: Portable, A: Portable>(&mut self, name: &str, answer: fn(&G, Seat, Q) -> A) {
        self.add_any(name, move |world, _, seat, question| answer(world, seat, question));
    }

    /// Adds a question whose answer also reads the match's packs.
    pub fn add_with_packs<Q: Portable, A: Portable>(&mut self, name: &str, answer: fn(&G, &Packs, Seat, Q) -> A) {
        self.add_any(name, answer);
    }

    fn add_any<Q: Portable, A: Portable>(
        &mut self,
        name: &str,
        answer: impl Fn(&G, &Packs, Seat, Q) -> A + Send + Sync + 'static,
    ) {
        let (question, shape) = (Q::shape(&mut self.types), A::shape(&mut self.types));
        self.infos.push(QueryInfo { name: name.into(), question, answer: shape });
        self.answers.push(Box::new(move |world, packs, seat, bytes| {
            Ok(answer(world, packs, seat, Q::from_bytes(bytes)?).to_bytes())
        }));
    }
}
