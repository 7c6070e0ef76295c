//! A workshop with the mistakes that desync real games. The rule `flaw` picks one; without it the game is sound.
//!
//! It has no `suggest`, so its commands must be made from the schema. Its world has a part of every kind.

mod hits;

use std::{
    cell,
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::{
        OnceLock,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
};

use phalanx_core::*;

use self::hits::Hits;

/// The values of the rule `flaw`.
pub mod flaw {
    /// The game is sound.
    pub const NONE: i64 = 0;
    /// Badges are numbered by a static counter.
    pub const STATIC_COUNTER: i64 = 1;
    /// The first match's seed is kept in a static.
    pub const STATIC_SEED: i64 = 2;
    /// A raise does not clear the cached payroll.
    pub const STALE_CACHE: i64 = 3;
    /// The same, but every turn ends by clearing it, so it is stale only if a query has filled it.
    pub const QUERY_FILLS_CACHE: i64 = 4;
    /// A query leaves a number in a `Cell`, which the rules read.
    pub const QUERY_CELL: i64 = 5;
    /// A query counts its calls in an atomic inside the world.
    pub const QUERY_ATOMIC: i64 = 6;
    /// `sight` does.
    pub const SIGHT_ATOMIC: i64 = 7;
    /// The rules write to that atomic through a shared reference.
    pub const UNTRACKED_WRITE: i64 = 8;
    /// The rules use a field that is not saved.
    pub const UNSAVED_FIELD: i64 = 9;
    /// Workers are ranked by an unstable sort.
    pub const UNSTABLE_SORT: i64 = 10;
    /// A product is taken in `usize`.
    pub const POINTER_WIDTH: i64 = 11;
    /// Workers are ranked in the order of a `HashMap`.
    pub const HASH_ORDER: i64 = 12;
    /// A cell off the floor is not refused, but panics.
    pub const UNCHECKED_COMMAND: i64 = 13;
    /// The same in a query.
    pub const UNCHECKED_QUESTION: i64 = 14;
    /// Every command is refused.
    pub const REFUSES_ALL: i64 = 15;
}

/// The workers at the start. An unstable sort keeps ties in order in short lists.
const CREW: u32 = 500;

/// Their different wages: few enough for ties, and so many that the last small sorts, which differ by target, meet them.
const WAGES: u32 = 100;

static BADGES: AtomicU32 = AtomicU32::new(CREW);
static SEED: OnceLock<u64> = OnceLock::new();

thread_local! {
    static LAST_ASKED: cell::Cell<u32> = const { cell::Cell::new(0) };
}

/// One of the crew.
#[derive(Row)]
pub struct Worker {
    boss: Seat,
    badge: u32,
    wage: u32,
    rank: u32,
}

#[derive(Clone, Default, Portable)]
struct Books {
    flaw: i64,
    badges: u32,
    crew_changes: bool,
    paid: u64,
    luck: u64,
    hits: Hits,
}

/// The whole state of a match.
#[derive(World)]
pub struct Workshop {
    workers: Table<Worker>,
    floor: Grid<u8>,
    notes: Map<Id<Worker>, BTreeMap<String, Option<i16>>>,
    books: Value<Books>,
    payroll: Cache<u64>,
}

/// What a seat can do.
#[derive(Portable)]
pub enum Order {
    /// Takes on a worker at this wage.
    Hire(u8),
    /// Adds to the wage of one of the seat's workers.
    Raise(Id<Worker>, u8),
    /// Lets some workers go.
    Dismiss(BTreeSet<Id<Worker>>),
    /// Paints a cell of the floor.
    Paint(Cell, u8),
    /// Keeps notes on one of the seat's workers.
    Note(Id<Worker>, BTreeMap<String, Option<i16>>),
}

impl Workshop {
    fn has(&self, flaw: i64) -> bool {
        self.books.flaw == flaw
    }

    fn payroll(&self) -> u64 {
        *self.payroll.get(|| self.workers.wage.iter().map(|&wage| u64::from(wage)).sum())
    }

    fn own(&self, seat: Seat, worker: Id<Worker>) -> Result<usize, Refusal> {
        self.workers.row(worker).filter(|&row| self.workers.boss[row] == seat).ok_or("that is not your worker".into())
    }

    fn wage_of(&self, _: Seat, worker: Id<Worker>) -> u32 {
        let wage = self.workers.get(worker).map(|worker| worker.wage);
        match self.books.flaw {
            flaw::QUERY_CELL => LAST_ASKED.set(wage.unwrap_or(0)),
            flaw::QUERY_ATOMIC => self.books.hits.add(),
            _ => {}
        }
        wage.unwrap_or(0)
    }

    fn colour_of(&self, _: Seat, cell: Cell) -> Option<u8> {
        let colour = self.floor.get(cell);
        assert!(colour.is_some() || !self.has(flaw::UNCHECKED_QUESTION), "the question is off the floor");
        colour
    }

    fn rank(&mut self) {
        let mut order = Vec::from_iter(self.workers.wage.iter().copied().zip(0usize..));
        match self.books.flaw {
            flaw::UNSTABLE_SORT => order.sort_unstable_by_key(|&(wage, _)| wage),
            flaw::HASH_ORDER => {
                let by_row = HashMap::<_, _>::from_iter(order.iter().map(|&(wage, row)| (row, wage)));
                order = by_row.into_iter().map(|(row, wage)| (wage, row)).collect();
            }
            _ => order.sort_by_key(|&(wage, _)| wage),
        }
        for ((_, row), rank) in order.into_iter().zip(0..) {
            self.workers.rank[row] = rank;
        }
    }

    fn pay(&mut self) {
        let payroll = self.payroll();
        self.books.paid += match self.books.flaw {
            flaw::POINTER_WIDTH => (payroll as usize).wrapping_mul(10_000_019) as u64,
            flaw::QUERY_CELL => payroll + u64::from(LAST_ASKED.get()),
            flaw::UNSAVED_FIELD => payroll + u64::from(self.books.hits.unsaved),
            _ => payroll,
        };
    }
}

impl Game for Workshop {
    const NAME: &str = "flawed";
    const RULES: &[Rule] = &[Rule::new("flaw", "which mistake the rules make", flaw::NONE, 0..=flaw::REFUSES_ALL)];
    type Command = Order;
    type Event = ();

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        let (flaw, seats, wages) = (setup.rule("flaw"), setup.seats.len() as u32, setup.dice("wages"));
        let luck = if flaw == flaw::STATIC_SEED { *SEED.get_or_init(|| setup.seed) } else { setup.seed };
        let hire =
            |badge| Worker { boss: Seat((badge % seats) as u16), badge, wage: wages.of(badge).below(WAGES), rank: 0 };
        let (workers, mut notes) = (Table::from_iter((0..CREW).map(hire)), Map::new());
        for (id, worker) in workers.iter() {
            notes.insert(id, [("age".into(), None), ("debt".into(), Some(-(worker.badge as i16)))].into());
        }
        Ok(Self {
            workers,
            floor: Grid::new(64, 48, 0),
            notes,
            books: Value::new(Books { flaw, badges: CREW, luck, ..Books::default() }),
            payroll: Cache::new(),
        })
    }

    fn command(&mut self, seat: Seat, order: Order, _: &mut Turn) -> Result<(), Refusal> {
        match order {
            _ if self.has(flaw::REFUSES_ALL) => return Err("the workshop is closed".into()),
            Order::Hire(wage) => {
                let badge =
                    if self.has(flaw::STATIC_COUNTER) { BADGES.fetch_add(1, Relaxed) } else { self.books.badges };
                (self.books.badges, self.books.crew_changes) = (self.books.badges + 1, true);
                self.books.hits.unsaved += 1;
                self.workers.spawn(Worker { boss: seat, badge, wage: wage.into(), rank: 0 });
            }
            Order::Raise(worker, by) => {
                let row = self.own(seat, worker)?;
                self.workers.wage[row] += u32::from(by);
                if !self.has(flaw::STALE_CACHE) && !self.has(flaw::QUERY_FILLS_CACHE) {
                    self.payroll.clear();
                }
            }
            Order::Dismiss(workers) => {
                workers.iter().try_for_each(|&worker| self.own(seat, worker).map(drop))?;
                self.books.crew_changes = true;
                for worker in workers {
                    self.workers.despawn(worker);
                    self.notes.remove(&worker);
                }
            }
            Order::Paint(cell, colour) => {
                assert!(
                    self.floor.get(cell).is_some() || !self.has(flaw::UNCHECKED_COMMAND),
                    "the brush is off the floor"
                );
                *self.floor.get_mut(cell).ok_or("that is off the floor")? = colour;
            }
            Order::Note(worker, notes) => {
                self.own(seat, worker)?;
                self.notes.insert(worker, notes);
            }
        }
        Ok(())
    }

    fn step(&mut self, turn: &mut Turn) {
        if turn.number().is_multiple_of(5) {
            self.rank();
        }
        if self.has(flaw::UNTRACKED_WRITE) {
            // No other write may touch the books in this turn, or it would be noticed after all.
            return self.books.hits.add();
        }
        self.pay();
        // Those who were hired or dismissed come and go when this turn ends.
        if std::mem::take(&mut self.books.crew_changes) || self.has(flaw::QUERY_FILLS_CACHE) {
            self.payroll.clear();
        }
    }

    fn queries(queries: &mut Queries<Self>) {
        queries.add("payroll", |world, _, (): ()| world.payroll());
        queries.add("wage", Self::wage_of);
        queries.add("colour", Self::colour_of);
    }

    fn sight(&self, seat: Option<Seat>, sight: &mut Sight<'_, Self::Event>) {
        if self.has(flaw::SIGHT_ATOMIC) {
            self.books.hits.add();
        }
        sight.hide_rows(&self.workers, |row| Some(self.workers.boss[row]) != seat);
    }
}

export_game!(Workshop);
