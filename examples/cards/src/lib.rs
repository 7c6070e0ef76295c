//! Cards: a shedding game with secret hands. Match the suit or the rank, and be the first to hold nothing.

mod deck;

pub use deck::{Card, Deck, Effect, Rank, Suit};
use phalanx_core::*;

/// The most characters in a text that a player types.
pub const MAX_TEXT: usize = 40;

/// What everybody knows of a seat.
#[derive(Portable, Clone, Default)]
pub struct Player {
    /// The name that it gave its hand.
    pub title: String,
    /// What it said with its last card.
    pub line: String,
}

/// Where play stands.
#[derive(Portable, Clone, Default)]
pub struct Round {
    /// Whose move it is.
    pub mover: Seat,
    /// Whether the mover has drawn, and so may pass.
    pub has_drawn: bool,
    /// Whether play goes down the seats.
    pub reversed: bool,
    /// The suit to follow.
    pub suit: u8,
}

/// The whole state of a match.
#[derive(World)]
pub struct Cards {
    /// The draw pile, top last. Seats see only its size.
    pub pile: Value<Vec<Card>>,
    /// Each seat's cards, sorted. Other seats see only how many.
    pub hands: Map<Seat, Vec<Card>>,
    /// The played cards, top last. There is always one.
    pub discards: Value<Vec<Card>>,
    /// The public side of each seat.
    pub players: Map<Seat, Player>,
    /// Where play stands.
    pub round: Value<Round>,
}

/// What a seat can do.
#[derive(Portable)]
pub enum Order {
    /// Lay a card on the discards.
    Play {
        /// One from the seat's hand.
        card: Card,
        /// The suit to follow. A wild card needs one, and no other takes one.
        call: Option<u8>,
        /// What the player says, if anything.
        line: String,
    },
    /// Take a card from the pile, once in a move.
    Draw,
    /// End the move, after drawing.
    Pass,
    /// Name the hand. It need not be the seat's move.
    Name(String),
}

/// What happened.
#[derive(Portable, Debug, PartialEq)]
pub enum News {
    /// A seat drew a card. Only that seat is told.
    Drew(Seat, Card),
    /// The discards became the pile.
    Reshuffled,
}

fn checked(text: &str) -> Result<String, Refusal> {
    if text.chars().count() > MAX_TEXT || text.contains(char::is_control) {
        return Err(format!("keep it to one line of {MAX_TEXT} characters").into());
    }
    Ok(text.trim().into())
}

impl Cards {
    /// The cards that a seat may play now.
    pub fn playable(&self, deck: &Deck, seat: Seat) -> Vec<Card> {
        if self.mover() != Some(seat) {
            return Vec::new();
        }
        let top = self.discards[self.discards.len() - 1];
        let fits = |card: &Card| card.suit == self.round.suit || card.rank == top.rank || deck.is_wild(*card);
        self.hands[&seat].iter().copied().filter(fits).collect()
    }

    fn advance(&mut self) {
        let seats = self.players.len() as u16;
        let stride = if self.round.reversed { seats - 1 } else { 1 };
        self.round.mover = Seat((self.round.mover.0 + stride) % seats);
        self.round.has_drawn = false;
    }

    /// Gives the mover a card, unless all but the top discard are in hands.
    fn draw(&mut self, turn: &mut Turn<News>) {
        let (seat, under_top) = (self.round.mover, self.discards.len() - 1);
        if self.pile.is_empty() && under_top > 0 {
            self.pile.extend(self.discards.drain(..under_top));
            turn.dice("reshuffle").of(seat).shuffle(&mut self.pile);
            turn.emit(News::Reshuffled);
        }
        if let Some(card) = self.pile.pop() {
            self.hands[&seat].push(card);
            self.hands[&seat].sort();
            turn.emit(News::Drew(seat, card));
        }
    }

    fn play(&mut self, card: Card, call: Option<u8>, line: String, turn: &mut Turn<News>) -> Result<(), Refusal> {
        let (seat, deck) = (self.round.mover, turn.packs().data::<Deck>());
        if !self.playable(deck, seat).contains(&card) {
            return Err("you cannot play that card".into());
        }
        self.round.suit = match (deck.is_wild(card), call) {
            (true, Some(suit)) if usize::from(suit) < deck.suits.len() => suit,
            (false, None) => card.suit,
            _ => return Err("call a suit with a wild card, and with no other".into()),
        };
        self.players[&seat].line = line;
        self.hands[&seat].retain(|held| *held != card);
        self.discards.push(card);
        match deck.effect(card) {
            Some(Effect::Reverse) => self.round.reversed = !self.round.reversed,
            Some(Effect::Skip) => self.advance(),
            Some(Effect::Penalty(cards)) => {
                self.advance();
                (0..cards).for_each(|_| self.draw(turn));
            }
            Some(Effect::Wild) | None => {}
        }
        self.advance();
        Ok(())
    }
}

impl Game for Cards {
    const NAME: &str = "cards";
    const SEATS: (u16, u16) = (2, 5);
    const RULES: &[Rule] = &[Rule::new("hand", "The cards dealt to each seat", 7, 1..=10)];
    type Command = Order;
    type Event = News;

    fn packs(intake: &mut pack::Intake) {
        intake.data::<Deck>();
    }

    fn constants(constants: &mut Constants) {
        constants.add("MAX_TEXT", MAX_TEXT as u32);
    }

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        let deck: &Deck = setup.packs().data();
        let (mut pile, dealt) = (deck.cards(), setup.rule("hand") as usize);
        if pile.len() <= dealt * setup.seats.len() {
            return Err("the deck is too small for these hands".into());
        }
        setup.dice("deal").of(0).shuffle(&mut pile);
        let top = pile.remove(0);
        let deal = |seat| {
            let mut hand = pile.split_off(pile.len() - dealt);
            hand.sort();
            (seat, hand)
        };
        Ok(Self {
            hands: setup.seats().map(deal).collect(),
            pile: Value::new(pile),
            discards: Value::new(vec![top]),
            players: setup.seats().map(|seat| (seat, Player::default())).collect(),
            round: Value::new(Round { suit: top.suit, ..Round::default() }),
        })
    }

    fn command(&mut self, seat: Seat, order: Order, turn: &mut Turn<News>) -> Result<(), Refusal> {
        match order {
            _ if self.outcome().is_some() => return Err("the game is over".into()),
            Order::Name(title) => self.players[&seat].title = checked(&title)?,
            _ if seat != self.round.mover => return Err("it is not your move".into()),
            Order::Play { card, call, line } => self.play(card, call, checked(&line)?, turn)?,
            Order::Draw if self.round.has_drawn => return Err("you have drawn already".into()),
            Order::Draw => {
                self.draw(turn);
                self.round.has_drawn = true;
            }
            Order::Pass if !self.round.has_drawn => return Err("draw before you pass".into()),
            Order::Pass => self.advance(),
        }
        Ok(())
    }

    fn suggest(&self, seat: Seat, turn: &Turn<News>) -> Vec<Order> {
        if self.mover() != Some(seat) {
            return Vec::new();
        }
        let (mut rolls, deck) = (turn.dice("whim").of(seat), turn.packs().data::<Deck>());
        let mut any = |texts: &[&str]| rolls.pick(texts).map_or(String::new(), |text| text.to_string());
        let title = any(&["Lucky Paws", "The Long Con", "Mostly Threes", "House of Cards"]);
        let line = any(&["", "", "", "Take that.", "All part of the plan.", "Your move."]);
        let hand = &self.hands[&seat];
        let longest = hand.iter().map(|card| card.suit).max_by_key(|&s| hand.iter().filter(|c| c.suit == s).count());
        let order = match self.playable(deck, seat).into_iter().min_by_key(|&card| deck.is_wild(card)) {
            Some(card) => Order::Play { card, call: longest.filter(|_| deck.is_wild(card)), line },
            None if self.round.has_drawn => Order::Pass,
            None => Order::Draw,
        };
        if self.players[&seat].title.is_empty() { vec![Order::Name(title), order] } else { vec![order] }
    }

    fn mover(&self) -> Option<Seat> {
        self.outcome().is_none().then_some(self.round.mover)
    }

    fn queries(queries: &mut Queries<Self>) {
        queries.add_with_packs("playable", |world, packs, seat, (): ()| world.playable(packs.data(), seat));
    }

    fn outcome(&self) -> Option<Outcome> {
        self.hands.iter().find(|(_, hand)| hand.is_empty()).map(|(&seat, _)| Outcome::won_by([seat]))
    }

    fn sight(&self, seat: Option<Seat>, sight: &mut Sight<News>) {
        let face_down = |cards: &[Card]| vec![Card { suit: 0, rank: 0 }; cards.len()];
        sight.disguise_value(&self.pile, face_down(&self.pile));
        sight.disguise_entries(&self.hands, |&owner, hand| (Some(owner) != seat).then(|| face_down(hand)));
        sight.hide_events(|news| matches!(news, News::Drew(drawer, _) if Some(*drawer) != seat));
    }
}

export_game!(Cards);
