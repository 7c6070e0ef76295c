//! Commands and questions made from the schema alone, with values that the game has a chance of accepting.

use std::collections::{BTreeMap, VecDeque};

use phalanx_core::{
    Node, PieceId, Portable, Reader, Rolls, Seat, Simulation,
    limits::{MAX_DEPTH, PIECE_ROWS},
    schema::{Body, Description, Fields, PartKind, Shape},
};
use phalanx_netcode::limits::MAX_COMMAND_BYTES;

use super::leaf;

/// Values in one command. A description is outside input, and may describe far more than any command can hold.
const MAX_VALUES: u32 = 1 << 14;

/// Below this depth lists and options stay empty, so that a type which contains itself comes to an end.
const BUSHY_DEPTH: u32 = 8;

/// Items in a long list: past the 20 up to which an unstable sort happens to be stable.
const LONG_LIST: u32 = 40;

/// The most bytes that are guessed for a command whose encoding is unknown. Longer guesses are hardly ever accepted.
const OPAQUE_BYTES: u32 = 8;

/// The latest values of each shape that are kept from a seat's accepted commands.
const REMEMBERED: usize = 32;

/// Rows that are looked at to find an entity of the seat's own.
const OWNER_TRIES: usize = 8;

const WORDS: [&str; 4] = ["a", "north", "Old Mill", "Ærø"];
const ODD_TEXTS: [&str; 4] =
    ["", "\0\n\"\\", "İß🙂\u{202e}", "a text that is much longer than any name has need to be, and then some more"];

/// Makes values of any shape.
pub(crate) struct Inventor<'a> {
    game: &'a Description,
    seats: u32,
    /// By seat and encoded shape.
    accepted: BTreeMap<(Seat, Vec<u8>), VecDeque<i128>>,
}

/// A value's encoding, and a key that is ordered as a derived `Ord` orders the value.
#[derive(Default)]
struct Made {
    bytes: Vec<u8>,
    key: Vec<i128>,
}

/// The making of one value.
struct Draft<'a> {
    inventor: &'a Inventor<'a>,
    world: &'a mut dyn Simulation,
    turn: u64,
    seat: Seat,
    rolls: Rolls,
    /// Whether some of its numbers are extreme. Others stay plausible, so that it gets past the game's first checks.
    wild: bool,
    budget: u32,
}

impl<'a> Inventor<'a> {
    pub fn new(game: &'a Description, seats: usize) -> Self {
        Self { game, seats: seats as u32, accepted: BTreeMap::new() }
    }

    /// An encoded value that suits `world` after `turn`, of this `variant` if it is an enum. None if it grew too large.
    pub fn invent(
        &self,
        shape: &Shape,
        variant: Option<u32>,
        seat: Seat,
        mut rolls: Rolls,
        world: &mut dyn Simulation,
        turn: u64,
    ) -> Option<Vec<u8>> {
        let (wild, mut made) = (rolls.chance(1, 4), Made::default());
        let mut draft = Draft { inventor: self, world, turn, seat, rolls, wild, budget: MAX_VALUES };
        match shape {
            Shape::Named(index) => draft.named(*index, variant, 0, &mut made)?,
            _ => draft.value(shape, 0, &mut made)?,
        }
        Some(made.bytes).filter(|bytes| bytes.len() <= MAX_COMMAND_BYTES)
    }

    /// Remembers the values in a command that was accepted. They are likely to be the seat's own.
    pub fn learn(&mut self, shape: &Shape, seat: Seat, command: &[u8]) {
        let (mut input, mut waiting) = (Reader::new(command), vec![shape]);
        for _ in 0..MAX_VALUES {
            if self.learn_next(&mut waiting, seat, &mut input).is_none() {
                break;
            }
        }
    }

    /// Reads the shape on top of `waiting`, and puts there what it holds.
    fn learn_next<'s>(&mut self, waiting: &mut Vec<&'s Shape>, seat: Seat, input: &mut Reader<'_>) -> Option<()>
    where
        'a: 's,
    {
        let shapes = |fields: &'s Fields| Vec::from_iter(fields.iter().map(|(_, shape)| shape));
        let shape = waiting.pop()?;
        let (times, inner) = match shape {
            Shape::Text => return input.read::<String>().ok().map(drop),
            Shape::Option(item) | Shape::List(item) | Shape::Set(item) => (input.read().ok()?, vec![&**item]),
            Shape::Map(key, item) => (input.read().ok()?, vec![&**key, item]),
            Shape::Array(item, len) => (*len, vec![&**item]),
            Shape::Tuple(items) => (1, items.iter().collect()),
            Shape::Named(index) => match &self.game.types.get(*index as usize)?.body {
                Body::Struct(fields) => (1, shapes(fields)),
                Body::Enum(variants) => (1, shapes(&variants.get(input.read::<u32>().ok()? as usize)?.1)),
            },
            _ => {
                let known = self.accepted.entry((seat, shape.to_bytes())).or_default();
                known.push_front(leaf::decode(shape, input)?);
                known.truncate(REMEMBERED);
                return Some(());
            }
        };
        let count = inner.len().saturating_mul(times as usize);
        (waiting.len().saturating_add(count) <= MAX_VALUES as usize)
            .then(|| waiting.extend(inner.iter().rev().cycle().take(count)))
    }
}

impl Draft<'_> {
    fn value(&mut self, shape: &Shape, depth: u32, out: &mut Made) -> Option<()> {
        self.budget = self.budget.checked_sub(1).filter(|_| depth < MAX_DEPTH)?;
        let depth = depth + 1;
        match shape {
            Shape::Text => {
                let texts = if self.goes_wild() { &ODD_TEXTS } else { &WORDS };
                let text = String::from(*self.rolls.pick(texts)?);
                text.encode(&mut out.bytes);
                out.key.extend(text.bytes().map(i128::from).chain([-1]));
            }
            // Small bytes are the likeliest tags, lengths and values in any encoding.
            Shape::Opaque => {
                for _ in 0..=self.rolls.below(OPAQUE_BYTES) {
                    let end = if self.goes_wild() { 256 } else { 1 << self.rolls.below(5) };
                    out.bytes.push(self.rolls.below(end) as u8);
                }
            }
            Shape::Option(item) => {
                let some = depth < BUSHY_DEPTH && self.rolls.chance(2, 3);
                out.tag(some.into());
                if some {
                    self.value(item, depth, out)?;
                }
            }
            Shape::List(item) => self.list(item, None, false, depth, out)?,
            Shape::Set(item) => self.list(item, None, true, depth, out)?,
            Shape::Map(key, item) => self.list(key, Some(item), true, depth, out)?,
            Shape::Array(item, len) => (0..*len).try_for_each(|_| self.value(item, depth, out))?,
            Shape::Tuple(items) => items.iter().try_for_each(|item| self.value(item, depth, out))?,
            Shape::Named(index) => self.named(*index, None, depth, out)?,
            _ => {
                let value = self.leaf(shape)?;
                leaf::encode(shape, value, &mut out.bytes);
                out.key.push(value);
            }
        }
        Some(())
    }

    fn named(&mut self, index: u32, variant: Option<u32>, depth: u32, out: &mut Made) -> Option<()> {
        let fields = match &self.inventor.game.types.get(index as usize)?.body {
            Body::Struct(fields) => fields,
            Body::Enum(variants) => {
                let variant = variant.unwrap_or_else(|| self.rolls.below(variants.len() as u32));
                out.tag(variant);
                &variants.get(variant as usize)?.1
            }
        };
        fields.iter().try_for_each(|(_, shape)| self.value(shape, depth, out))
    }

    fn list(&mut self, key: &Shape, item: Option<&Shape>, sorted: bool, depth: u32, out: &mut Made) -> Option<()> {
        let len = match self.goes_wild() {
            _ if depth >= BUSHY_DEPTH => 0,
            true => LONG_LIST * self.rolls.below(2),
            false => 1 + self.rolls.below(4),
        };
        let mut entries = Vec::new();
        for _ in 0..len {
            let mut halves = [Made::default(), Made::default()];
            self.value(key, depth, &mut halves[0])?;
            item.map_or(Some(()), |item| self.value(item, depth, &mut halves[1]))?;
            entries.push(halves);
        }
        if sorted {
            entries.sort_by(|a, b| a[0].key.cmp(&b[0].key));
            entries.dedup_by(|a, b| a[0].key == b[0].key);
        }
        (entries.len() as u32).encode(&mut out.bytes);
        for [key, item] in entries {
            out.bytes.extend(key.bytes.into_iter().chain(item.bytes));
            out.key.extend([1].into_iter().chain(key.key).chain(item.key));
        }
        out.key.push(0);
        Some(())
    }

    fn goes_wild(&mut self) -> bool {
        self.wild && self.rolls.chance(1, 2)
    }

    fn leaf(&mut self, shape: &Shape) -> Option<i128> {
        leaf::range(shape)?;
        // One wrong id gets most commands refused, whatever else they hold.
        if self.goes_wild() && (!matches!(shape, Shape::Id(_)) || self.rolls.chance(1, 8)) {
            return Some(leaf::extreme(shape, &mut self.rolls));
        }
        let found = match (shape, self.rolls.below(8)) {
            (Shape::Seat, _) => Some(self.rolls.below(self.inventor.seats).into()),
            (Shape::Id(_), 0) => self.remembered(shape).or_else(|| self.in_world(shape)),
            (Shape::Id(_), _) | (Shape::Vec2, 2..6) | (_, 2) => self.in_world(shape),
            (_, 0 | 1) => self.remembered(shape),
            _ => None,
        };
        Some(found.unwrap_or_else(|| leaf::plausible(shape, &mut self.rolls)))
    }

    fn remembered(&mut self, shape: &Shape) -> Option<i128> {
        let known = self.inventor.accepted.get(&(self.seat, shape.to_bytes()))?;
        known.get(self.rolls.below(known.len() as u32) as usize).copied()
    }

    /// A value from a column of this shape; for an id, that of a living entity. Where a table has a column of seats,
    /// the row is mostly one of this seat.
    fn in_world(&mut self, shape: &Shape) -> Option<i128> {
        let parts = &self.inventor.game.parts;
        let all = parts.iter().zip(0..).flat_map(|(info, part)| info.columns.iter().zip(0..).map(move |at| (part, at)));
        let fitting = all.filter(|(_, (info, column))| {
            info.shape == *shape && info.size.is_some() && (*column == 0 || !matches!(shape, Shape::Id(_)))
        });
        let (part, column) = *self.rolls.pick(&Vec::from_iter(fitting.map(|(part, (_, column))| (part, column))))?;
        let rows = *self.world.branch(self.turn, Node::Part(part)).ok()?.head.get(column as usize)? as u32;
        let info = &parts[part as usize];
        let owner = info.columns.iter().position(|column| column.shape == Shape::Seat);
        let owner = owner.filter(|_| matches!(info.kind, PartKind::Table(_)) && self.rolls.chance(3, 4));
        let mut row = 0;
        for _ in 0..OWNER_TRIES {
            row = self.rolls.below(rows);
            if owner.is_none_or(|owner| self.cell(part, owner as u32, row) == Some(self.seat.0.into())) {
                break;
            }
        }
        self.cell(part, column, row)
    }

    fn cell(&mut self, part: u32, column: u32, row: u32) -> Option<i128> {
        let info = &self.inventor.game.parts[part as usize].columns[column as usize];
        let piece = self.world.piece(self.turn, PieceId { part, column, index: row / PIECE_ROWS as u32 }).ok()?;
        let size = info.size.filter(|&size| size > 0)? as usize;
        leaf::stored(&info.shape, piece.chunks(size).nth(row as usize % PIECE_ROWS)?)
    }
}

impl Made {
    fn tag(&mut self, tag: u32) {
        tag.encode(&mut self.bytes);
        self.key.push(tag.into());
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use phalanx_core::{
        Angle, Dice, Engine, Fix32, Fix64, Game, Id, Refusal, Row, Setup, SetupError, Table, Turn, Vec2, World,
    };

    use super::*;

    #[derive(Row)]
    struct Unit {
        owner: Seat,
    }

    #[derive(World)]
    struct Field {
        units: Table<Unit>,
    }

    #[derive(Portable, Debug, PartialEq, Eq, PartialOrd, Ord)]
    enum Tree {
        Fork(Box<Tree>, Vec<Tree>),
        Leaf(Option<i8>, String),
    }

    #[derive(Portable)]
    enum Order {
        Pick(Id<Unit>),
        Count(i64),
        Places(BTreeSet<Vec2>, BTreeSet<Id<Unit>>, BTreeSet<(bool, u8, i16)>),
        Trees(BTreeMap<Tree, [Fix32; 2]>, BTreeSet<String>),
        Rest(u16, u32, u64, i32, Fix64, Angle, Seat),
    }

    impl Game for Field {
        const NAME: &str = "field";
        type Command = Order;
        type Event = ();

        fn start(_: &Setup) -> Result<Self, SetupError> {
            Ok(Self { units: (0..5000).map(|unit| Unit { owner: Seat(unit % 4) }).collect() })
        }

        fn command(&mut self, _: Seat, _: Order, _: &mut Turn) -> Result<(), Refusal> {
            Ok(())
        }

        fn step(&mut self, _: &mut Turn) {}
    }

    /// 400 tries at each variant, all of which must decode.
    fn orders() -> (Engine<Field>, Vec<Order>) {
        let mut engine = Engine::<Field>::new();
        engine.start(&Setup::new(1, 4)).unwrap();
        let game = engine.describe().unwrap();
        let (mut inventor, mut orders) = (Inventor::new(&game, 4), Vec::new());
        for count in 0..2000 {
            let rolls = Dice::new(1, 1, "test").of(count);
            if let Some(bytes) = inventor.invent(&game.command, Some(count % 5), Seat(2), rolls, &mut engine, 0) {
                orders.push(Order::from_bytes(&bytes).unwrap_or_else(|error| panic!("{error}: {bytes:?}")));
                if count % 5 > 0 && count > 1000 {
                    inventor.learn(&game.command, Seat(2), &bytes);
                }
            }
        }
        (engine, orders)
    }

    #[test]
    fn every_shape_is_made_in_its_canonical_form() {
        let orders = orders().1;
        let large = |order: &&Order| match order {
            Order::Places(points, ids, triples) => points.len().min(ids.len()).min(triples.len()) > 1,
            Order::Trees(trees, _) => trees.len() > 1,
            _ => false,
        };
        assert!(orders.len() > 1800 && orders.iter().filter(large).count() > 200);
    }

    #[test]
    fn ids_are_mostly_the_seats_own_and_numbers_are_small_or_extreme() {
        let (engine, orders) = orders();
        let units = &engine.world().unwrap().units;
        let own = |order: &&Order| matches!(order, Order::Pick(id) if units.get(*id).is_some_and(|unit| unit.owner == Seat(2)));
        assert!((240..400).contains(&orders.iter().filter(own).count()));
        let counts =
            Vec::from_iter(orders.iter().filter_map(|order| if let Order::Count(n) = order { Some(*n) } else { None }));
        assert!(counts.contains(&i64::MIN) && counts.contains(&i64::MAX));
        assert!(counts.iter().filter(|count| (0..100).contains(*count)).count() > 200);
    }
}
