//! A game whose commands are plain edits of each kind of part, for testing the engine beneath it.

use phalanx_core::*;

pub const GRID: (u32, u32) = (50, 42);

#[derive(Row, Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub hp: u16,
    pub tag: Option<u8>,
}

impl Unit {
    pub fn numbered(n: u32) -> Self {
        Self { hp: n as u16, tag: n.is_multiple_of(3).then_some(n as u8) }
    }
}

#[derive(World)]
pub struct Lab {
    pub units: Table<Unit>,
    pub total: Cache<u64>,
    pub ground: Grid<u8>,
    pub notes: Value<Vec<u8>>,
    pub bags: Map<u16, Vec<u8>>,
}

/// Rows are counted back from the last and wrap, so that small numbers land beside the table's end.
#[derive(Clone, Debug, Portable)]
pub enum Edit {
    Spawn(u32),
    Despawn { back: u32, count: u32 },
    SpawnAndDespawn,
    Clear,
    Put { back: u32, n: u32 },
    AddToSlice { back: u32, count: u32 },
    AddToAll,
    AddSparsely { every: u32 },
    Paint { index: u32, tile: u8 },
    Note(u8),
    Insert(u16, u8),
    Push(u16, u8),
    Remove(u16),
    GrowBags,
    KeepEvenBags,
    Hit(Id<Unit>),
}

/// `count` rows that end `back` rows before the last of `len`.
pub fn rows(len: usize, back: u32, count: u32) -> std::ops::Range<usize> {
    let end = len - back as usize % len.max(1);
    end.saturating_sub(count as usize)..end
}

impl Game for Lab {
    const NAME: &str = "lab";
    const RULES: &[Rule] = &[
        Rule::new("rows", "units at the start", 5, 0..=100_000),
        Rule::new("height", "rows of the grid", GRID.1 as i64, 1..=100),
    ];
    type Command = Edit;
    type Event = ();

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        Ok(Self {
            units: (0..setup.rule("rows") as u32).map(Unit::numbered).collect(),
            total: Cache::new(),
            ground: Grid::new(GRID.0, setup.rule("height") as u32, 0),
            notes: Value::default(),
            bags: [(1, vec![1])].into_iter().collect(),
        })
    }

    fn command(&mut self, _: Seat, edit: Edit, turn: &mut Turn) -> Result<(), Refusal> {
        let (len, units) = (self.units.len(), &mut self.units);
        let add = |hp: &mut u16| *hp = hp.wrapping_add(1);
        match edit {
            Edit::Spawn(count) => units.extend((0..count).map(Unit::numbered)),
            Edit::Despawn { back, count } => rows(len, back, count).for_each(|row| _ = units.despawn(units.ids()[row])),
            Edit::SpawnAndDespawn => {
                let id = units.spawn(Unit::numbered(0));
                assert!(units.get(id).is_none() && units.despawn(id));
            }
            Edit::Clear => units.clear(),
            Edit::Put { back, n } => rows(len, back, 1).for_each(|row| units.put(row, Unit::numbered(n))),
            Edit::AddToSlice { back, count } => units.hp.slice_mut(rows(len, back, count)).iter_mut().for_each(add),
            Edit::AddToAll => turn.pass(&mut units.hp, |_, hp| hp.iter_mut().for_each(add)),
            Edit::AddSparsely { every } => turn.pass(units.hp.sparse(), |chunk, mut hp| {
                let rows = chunk.rows();
                let chosen = (rows.start.next_multiple_of(every as usize)..rows.end).step_by(every as usize);
                chosen.for_each(|row| add(&mut hp[row - rows.start]));
            }),
            Edit::Paint { index, tile } => {
                let cell = Cell::new((index % GRID.0) as i32, (index / GRID.0) as i32);
                *self.ground.get_mut(cell).ok_or("that is off the grid")? = tile;
            }
            Edit::Note(byte) => self.notes.push(byte),
            Edit::Insert(key, byte) => _ = self.bags.insert(key, vec![byte]),
            Edit::Push(key, byte) => self.bags.get_or_insert_with(key, Vec::new).push(byte),
            Edit::Remove(key) => _ = self.bags.remove(&key),
            Edit::GrowBags => self.bags.iter_mut().for_each(|(_, bag)| bag.push(0)),
            Edit::KeepEvenBags => self.bags.retain(|key, _| key.is_multiple_of(2)),
            Edit::Hit(id) => {
                let row = units.row(id).ok_or("there is no such unit")?;
                add(&mut units.hp[row]);
            }
        }
        Ok(())
    }

    fn step(&mut self, _: &mut Turn) {}

    fn suggest(&self, seat: Seat, turn: &Turn) -> Vec<Edit> {
        let mut rolls = turn.dice("edits").of(seat);
        let target = rolls.pick(self.units.ids()).copied().unwrap_or_default();
        vec![
            Edit::Spawn(rolls.below(4)),
            Edit::Despawn { back: rolls.below(5000), count: rolls.below(4) },
            Edit::Hit(target),
            Edit::Paint { index: rolls.below(GRID.0 * self.ground.height()), tile: rolls.word() as u8 },
            Edit::Note(rolls.word() as u8),
            Edit::Push(rolls.below(8) as u16, 1),
            Edit::Remove(rolls.below(8) as u16),
        ]
    }

    fn queries(queries: &mut Queries<Self>) {
        queries.add("total", |lab, _, ()| *lab.total.get(|| lab.units.hp.iter().map(|&hp| u64::from(hp)).sum()));
    }
}

/// A match of one seat.
pub fn setup(rows: u32) -> Setup {
    Setup::new(9, 1).with_rule("rows", rows.into())
}

pub fn started<G: Game>(setup: &Setup, checkpoints: u32) -> Engine<G> {
    let mut engine = Engine::new();
    engine.keep_checkpoints(Retention::turns(checkpoints)).unwrap();
    engine.start(setup).unwrap();
    engine
}

pub fn lab(rows: u32, checkpoints: u32) -> Engine<Lab> {
    started(&setup(rows), checkpoints)
}

/// Gives commands that must be accepted, and leaves the turn open.
#[track_caller]
pub fn give(simulation: &mut dyn Simulation, commands: &[impl Portable]) {
    for command in commands {
        assert_eq!(simulation.command(Seat(0), &command.to_bytes()), Ok(None));
    }
}

/// Plays one turn of these edits, and returns its print.
#[track_caller]
pub fn play(simulation: &mut dyn Simulation, edits: &[Edit]) -> Print {
    give(simulation, edits);
    let turn = simulation.step().unwrap().turn;
    simulation.print(turn).unwrap()
}

/// Plays what the game suggests, and returns each turn's print.
pub fn run(simulation: &mut dyn Simulation, turns: usize) -> Vec<Print> {
    let turn = |_| {
        for command in simulation.suggest(Seat(0)).unwrap() {
            simulation.command(Seat(0), &command).unwrap();
        }
        play(simulation, &[])
    };
    (0..turns).map(turn).collect()
}
