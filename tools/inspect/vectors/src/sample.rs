//! A small world with every kind of part. `tests/vectors/world.mjs` plays the same rules.

use phalanx_core::*;

#[derive(Clone, Copy, Portable)]
enum Mood {
    Calm,
    Angry(u32),
    Lost(i8, bool),
}

#[derive(Row)]
struct Unit {
    pos: Vec2,
    hp: i32,
    target: Option<Id<Unit>>,
    mood: Mood,
}

#[derive(World)]
struct Sample {
    units: Table<Unit>,
    ground: Grid<u16>,
    diary: Value<(u64, String)>,
    bags: Map<u32, Vec<i16>>,
}

fn unit(n: i32) -> Unit {
    let mood = [Mood::Calm, Mood::Angry(n as u32), Mood::Lost(-3, true)][n as usize % 3];
    Unit { pos: Vec2::int(n % 100, -n / 100), hp: n - 50, target: None, mood }
}

impl Game for Sample {
    const NAME: &str = "sample";
    const RULES: &[Rule] = &[Rule::new("rows", "units at the start", 0, 0..=1 << 16)];
    type Command = ();
    type Event = ();

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        Ok(Self {
            units: (0..setup.rule("rows") as i32).map(unit).collect(),
            ground: Grid::from_fn(70, 40, |cell| (cell.x * cell.y) as u16),
            diary: Value::new((0, "é".into())),
            bags: (0..300).map(|key| (key * 7, vec![-(key as i16); key as usize % 3])).collect(),
        })
    }

    fn command(&mut self, _: Seat, (): (), _: &mut Turn) -> Result<(), Refusal> {
        Ok(())
    }

    fn step(&mut self, turn: &mut Turn) {
        let n = (turn.number() % 31) as usize;
        if n.is_multiple_of(2) {
            turn.pass(&mut self.units.hp, |_, hp| hp.iter_mut().for_each(|hp| *hp -= 7));
        }
        for row in (n..self.units.len()).step_by(997) {
            self.units.despawn(self.units.ids()[row]);
        }
        for extra in 0..3 {
            let id = self.units.spawn(unit(n as i32 + extra));
            if !self.units.is_empty() {
                self.units.target[0] = Some(id);
            }
        }
        self.ground[Cell::new(n as i32, 39)] = 65_535;
        self.diary.0 += turn.number();
        self.diary.1.push('x');
        self.bags.remove(&(n as u32 * 7));
        self.bags.get_or_insert_with(100_000, Vec::new).push(n as i16 * 100);
    }
}

/// The prints of the starting world and of `turns` more.
pub fn prints(rows: usize, first_turn: u64, turns: usize) -> Result<Vec<Print>, Fault> {
    let mut setup = Setup::new(300, 2).with_rule("rows", rows as i64);
    setup.first_turn = first_turn;
    setup.seats[1].holder = Holder::Empty;
    setup.seats[1].options.insert("team".into(), -2);
    let mut engine = Engine::<Sample>::new();
    engine.start(&setup)?;
    let mut prints = vec![engine.print(first_turn - 1)?];
    for _ in 0..turns {
        let turn = engine.step()?.turn;
        prints.push(engine.print(turn)?);
    }
    Ok(prints)
}
