//! A game for desyncs and rollbacks: it has every kind of part, and its entities are born and die all the time.

use phalanx_core::*;

/// One entity.
#[derive(Row)]
pub struct Bee {
    /// Who hatched it.
    pub owner: Seat,
    /// What its owner called it.
    pub mark: u32,
    /// It goes up by one for each sting.
    pub stings: u32,
}

/// The world. Nothing changes without a command, so a wrong value stays where it is.
#[derive(World)]
pub struct Hive {
    /// The entities.
    pub bees: Table<Bee>,
    /// A grid of 100 by 50.
    pub comb: Grid<u8>,
    /// What was stored, in order.
    pub honey: Value<Vec<u32>>,
    /// How often each flower was visited.
    pub flowers: Map<u32, u32>,
}

/// What a seat can do.
#[derive(Clone, Copy, Debug, Portable)]
pub enum Act {
    /// Spawns a bee with this mark.
    Hatch(u32),
    /// Despawns a bee.
    Swat(Id<Bee>),
    /// Stings a bee, whoever owns it.
    Sting(Id<Bee>),
    /// Stings every bee.
    Swarm,
    /// Spawns a bee and despawns it at once, which leaves a trace only in the allocator.
    Flicker,
    /// Adds one to a cell.
    Build(u8, u8),
    /// Adds to the honey.
    Store(u32),
    /// Visits a flower.
    Visit(u32),
}

/// What happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub enum Buzz {
    /// A bee with this mark was born.
    Hatched(u32),
    /// This seat stung or swatted the bee with this mark.
    Hit(Seat, u32),
}

impl Game for Hive {
    const NAME: &str = "hive";
    const RULES: &[Rule] = &[Rule::new("bees", "bees at the start", 8, 0..=4_000_000)];
    type Command = Act;
    type Event = Buzz;

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        let bees = (0..setup.rule("bees") as u32).map(|mark| Bee { owner: Seat(0), mark, stings: 0 }).collect();
        Ok(Self { bees, comb: Grid::new(100, 50, 0), honey: Value::default(), flowers: Map::default() })
    }

    fn command(&mut self, seat: Seat, act: Act, turn: &mut Turn<Buzz>) -> Result<(), Refusal> {
        match act {
            Act::Hatch(mark) => {
                self.bees.spawn(Bee { owner: seat, mark, stings: 0 });
                turn.emit(Buzz::Hatched(mark));
            }
            Act::Swat(id) | Act::Sting(id) => {
                let row = self.bees.row(id).ok_or("there is no such bee")?;
                self.bees.stings[row] += 1;
                turn.emit(Buzz::Hit(seat, self.bees.mark[row]));
                if matches!(act, Act::Swat(_)) {
                    self.bees.despawn(id);
                }
            }
            Act::Swarm => self.bees.stings.iter_mut().for_each(|stings| *stings += 1),
            Act::Flicker => {
                let id = self.bees.spawn(Bee { owner: seat, mark: 0, stings: 0 });
                self.bees.despawn(id);
            }
            Act::Build(x, y) => {
                let cell = self.comb.get_mut(Cell::new(x.into(), y.into())).ok_or("that is off the comb")?;
                *cell = cell.wrapping_add(1);
            }
            Act::Store(amount) => self.honey.push(amount),
            Act::Visit(flower) => *self.flowers.get_or_insert_with(flower, || 0) += 1,
        }
        Ok(())
    }

    fn step(&mut self, _: &mut Turn<Buzz>) {}

    /// Something on every turn, so that a guess of no command is always wrong.
    fn suggest(&self, seat: Seat, turn: &Turn<Buzz>) -> Vec<Act> {
        let mut rolls = turn.dice("act").of(seat);
        let old = self.bees.ids().first().copied().filter(|_| self.bees.len() > 16);
        vec![match (rolls.below(6), old) {
            (0..3, Some(id)) => Act::Swat(id),
            (0..4, _) => Act::Hatch(rolls.word() as u32),
            (4, _) => Act::Build(rolls.below(100) as u8, rolls.below(50) as u8),
            _ => Act::Visit(rolls.below(40)),
        }]
    }
}
