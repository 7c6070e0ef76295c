//! A game with every kind of secret.

use std::collections::BTreeSet;

use phalanx_core::*;

pub const WIDTH: u32 = 96;
pub const HEIGHT: u32 = 48;
pub const TOLERANCE: Fix32 = Fix32::lit("0.25");
const SPEED: Fix32 = Fix32::lit("0.1");

#[derive(Row)]
pub struct Agent {
    pub owner: Seat,
    /// No two have the same, so tests can tell them apart without their ids.
    pub mark: u32,
    pub exposed: bool,
    pub pos: Vec2,
    pub goal: Vec2,
    /// Only its owner sees this, and nobody the next.
    pub code: u32,
    pub age: u32,
    pub tails: Id<Agent>,
    pub bond: Bond,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub enum Bond {
    None,
    Number(u64),
    With(u8, Option<Id<Agent>>),
}

#[derive(World)]
pub struct Spies {
    pub agents: Table<Agent>,
    /// Each seat sees every third column, and the first row while the lamp is lit.
    pub town: Grid<u8>,
    pub lamp: Value<bool>,
    pub vault: Value<u64>,
    /// In the dark, no seat sees that its own agents are wanted.
    pub wanted: Value<BTreeSet<Id<Agent>>>,
    /// A seat can read only those on its own agents.
    pub files: Map<Id<Agent>, String>,
    pub diaries: Map<Seat, String>,
    pub winner: Value<Option<Seat>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub enum Act {
    Hire(u32),
    Fire(Id<Agent>),
    Expose(Id<Agent>, bool),
    Walk(Id<Agent>, Vec2),
    Encode(Id<Agent>, u32),
    Tail(Id<Agent>, Id<Agent>),
    Want(BTreeSet<Id<Agent>>),
    File(Id<Agent>, String),
    Write(String),
    Paint(u8, u8, u8),
    Light(bool),
    Win,
}

#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub enum News {
    Hired(Seat, Id<Agent>),
    Fired(Seat, Id<Agent>),
}

impl Spies {
    pub fn sees(&self, seat: Option<Seat>, row: usize) -> bool {
        self.agents.exposed[row] || Some(self.agents.owner[row]) == seat
    }

    pub fn sees_cell(&self, seat: Option<Seat>, cell: Cell) -> bool {
        seat == Some(Seat(cell.x as u16 % 3)) || (*self.lamp && cell.y == 0)
    }

    fn own(&self, seat: Seat, id: Id<Agent>) -> Result<usize, Refusal> {
        Ok(self.agents.row(id).filter(|&row| self.agents.owner[row] == seat).ok_or("that is no agent of yours")?)
    }
}

impl Game for Spies {
    const NAME: &str = "spies";
    const RULES: &[Rule] = &[Rule::new("reckon", "1 if pages work out where agents are from their goals", 0, 0..=1)];
    type Command = Act;
    type Event = News;

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        let (agents, lamp, wanted, files, diaries, winner) = Default::default();
        let vault = Value::new(setup.seed << 1 | setup.rule("reckon") as u64);
        Ok(Self { agents, town: Grid::new(WIDTH, HEIGHT, 0), lamp, vault, wanted, files, diaries, winner })
    }

    fn command(&mut self, seat: Seat, act: Act, turn: &mut Turn<News>) -> Result<(), Refusal> {
        match act {
            Act::Hire(mark) => {
                let (pos, tails, bond) = (Vec2::ZERO, Id::NONE, Bond::Number(u64::MAX));
                let agent = Agent { owner: seat, mark, exposed: false, pos, goal: pos, code: 1, age: 0, tails, bond };
                turn.emit(News::Hired(seat, self.agents.spawn(agent)));
            }
            Act::Fire(id) => {
                self.own(seat, id)?;
                if self.agents.despawn(id) {
                    turn.emit(News::Fired(seat, id));
                }
            }
            Act::Expose(id, exposed) => self.own(seat, id).map(|row| self.agents.exposed[row] = exposed)?,
            Act::Walk(id, goal) => self.own(seat, id).map(|row| self.agents.goal[row] = goal)?,
            Act::Encode(id, code) => self.own(seat, id).map(|row| self.agents.code[row] = code)?,
            Act::Tail(id, other) => {
                let row = self.own(seat, id)?;
                (self.agents.tails[row], self.agents.bond[row]) = (other, Bond::With(9, Some(other)));
            }
            Act::Want(ids) => self.wanted.extend(ids),
            Act::File(id, text) => _ = self.files.insert(id, text),
            Act::Write(text) => _ = self.diaries.insert(seat, text),
            Act::Paint(x, y, colour) => {
                *self.town.get_mut(Cell::new(x.into(), y.into())).ok_or("that is out of town")? = colour;
            }
            Act::Light(lit) => *self.lamp = lit,
            Act::Win => *self.winner = Some(seat),
        }
        Ok(())
    }

    fn step(&mut self, _: &mut Turn<News>) {
        for row in 0..self.agents.len() {
            let (pos, goal) = (self.agents.pos[row], self.agents.goal[row]);
            let along = |from: Fix32, to: Fix32| from + (to - from).clamp(-SPEED, SPEED);
            self.agents.pos[row] = Vec2::new(along(pos.x, goal.x), along(pos.y, goal.y));
            self.agents.age[row] += 1;
        }
    }

    fn queries(queries: &mut Queries<Self>) {
        queries.add("find", |world, seat, mark: u32| {
            let found =
                (0..world.agents.len()).find(|&row| world.agents.mark[row] == mark && world.sees(Some(seat), row));
            found.map(|row| world.agents.ids()[row])
        });
        queries.add("mark", |world, _, id: Id<Agent>| world.agents.row(id).map(|row| world.agents.mark[row]));
        queries.add("census", |world, _, ()| world.agents.len() as u32);
    }

    fn outcome(&self) -> Option<Outcome> {
        self.winner.map(|seat| Outcome::won_by([seat]))
    }

    fn sight(&self, seat: Option<Seat>, sight: &mut Sight<'_, News>) {
        sight.hide_rows(&self.agents, |row| !self.sees(seat, row));
        sight.hide_fields(&self.agents.code, |row| Some(self.agents.owner[row]) != seat);
        sight.hide_column(&self.agents.age);
        if *self.vault & 1 == 1 {
            sight.hide_column(&self.agents.pos);
        } else {
            sight.extrapolate(&self.agents.pos, TOLERANCE);
        }
        sight.hide_cells(&self.town, |cell| !self.sees_cell(seat, cell));
        sight.hide_value(&self.vault);
        sight.hide_entries(&self.diaries, |&owner, _| Some(owner) != seat);
        let is_own = |id| seat.is_some_and(|seat| self.own(seat, id).is_ok());
        sight.disguise_entries(&self.files, |&id, _| (!is_own(id)).then(|| "classified".into()));
        if !*self.lamp {
            sight.disguise_value(&self.wanted, self.wanted.iter().copied().filter(|&id| !is_own(id)).collect());
        }
        // Neither may show what is hidden.
        sight.disguise_value(&self.vault, 7);
        sight.disguise_entries(&self.diaries, |&owner, _| (Some(owner) != seat).then(String::new));
        sight.hide_events(|(News::Hired(owner, _) | News::Fired(owner, _))| Some(*owner) != seat);
        sight.hide_query("census");
    }
}
