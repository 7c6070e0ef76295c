//! Passes give what a plain loop gives, on any number of threads.

use std::{collections::BTreeMap, num::NonZero};

use phalanx_core::{limits::CHUNK_ROWS, *};

const ROWS: u32 = 2 * CHUNK_ROWS as u32 + 100;

#[derive(Row)]
struct Ant {
    food: u32,
    scars: u8,
}

#[derive(World)]
struct Hive {
    ants: Table<Ant>,
    totals: Value<(u64, BTreeMap<u32, u32>)>,
}

/// What a chunk gives back: all food, a count by remainder, births and deaths, and gifts to other ants.
type Report = (u64, BTreeMap<u32, u32>, Edits<Ant>, Vec<(Id<Ant>, u32)>);

/// One ant's day. Returns whether it got a scar.
fn live(everyone: &[Id<Ant>], row: usize, food: &mut u32, report: &mut Report) -> bool {
    *food = food.wrapping_mul(31).wrapping_add(7);
    report.0 += u64::from(*food);
    if !food.is_multiple_of(211) {
        return false;
    }
    *report.1.entry(*food % 3).or_default() += 1;
    match *food % 3 {
        0 => report.2.despawn(everyone[row]),
        1 => report.2.spawn(Ant { food: row as u32, scars: 0 }),
        _ => report.3.extend([(everyone[*food as usize % 4], row as u32), (Id::NONE, 1)]),
    }
    true
}

impl Game for Hive {
    const NAME: &str = "hive";
    /// Whether to play the turn with a pass or with a plain loop.
    type Command = bool;
    type Event = u32;

    fn start(_: &Setup) -> Result<Self, SetupError> {
        Ok(Self { ants: (0..ROWS).map(|food| Ant { food, scars: 0 }).collect(), totals: Value::default() })
    }

    fn command(&mut self, _: Seat, with_pass: bool, turn: &mut Turn<u32>) -> Result<(), Refusal> {
        let (ids, columns) = self.ants.split();
        let mut report = Report::default();
        if with_pass {
            report = turn.pass((ids, &mut columns.food, columns.scars.sparse()), |chunk, (own, food, mut scars)| {
                assert!(own == &ids[chunk.rows()]);
                let mut report = Report::default();
                for (at, row) in chunk.rows().enumerate() {
                    if live(ids, row, &mut food[at], &mut report) {
                        scars[at] += 1;
                        chunk.emit(row as u32);
                    }
                }
                report
            });
        } else {
            for row in 0..ids.len() {
                if live(ids, row, &mut columns.food[row], &mut report) {
                    columns.scars[row] += 1;
                    turn.emit(row as u32);
                }
            }
        }
        let (sum, counts, edits, gifts) = report;
        assert_eq!(counts.len(), 3, "ants are born, die and give");
        *self.totals = (sum, counts);
        self.ants.apply(edits);
        // The order of these writes shows in the result.
        self.ants.deliver(gifts, |ants, row, gift| ants.food[row] = ants.food[row].rotate_left(1) ^ gift);
        Ok(())
    }

    fn step(&mut self, _: &mut Turn<u32>) {}
}

fn history(threads: usize, with_pass: bool) -> (Vec<(Stepped, Print)>, Print) {
    let mut engine = Engine::<Hive>::with_workers(Workers::new(NonZero::new(threads).unwrap()).unwrap());
    engine.keep_checkpoints(Retention::turns(2)).unwrap();
    engine.start(&Setup::new(0, 1)).unwrap();
    let turn = |engine: &mut Engine<Hive>| {
        crate::lab::give(engine, &[with_pass]);
        let stepped = engine.step().unwrap();
        let print = engine.print(stepped.turn).unwrap();
        (stepped, print)
    };
    let mut turns = vec![turn(&mut engine), turn(&mut engine)];
    engine.restore(1).unwrap();
    assert_eq!(turn(&mut engine), turns[1]);
    let snapshot = engine.save(2).unwrap();
    engine.load(&snapshot).unwrap();
    turns.push(turn(&mut engine));
    (turns, Print::of(&snapshot))
}

#[test]
fn prints_events_and_snapshots_equal_a_plain_loops_on_any_number_of_threads() {
    let plain = history(1, false);
    for threads in [1, 2, 8, 16] {
        assert!(history(threads, true) == plain, "{threads} threads");
    }
}

#[test]
fn sums_saturate_as_they_merge() {
    let mut total = (u32::MAX - 1, i64::MIN + 1, Fix32::MAX, vec![1]);
    total.merge((5, -5, Fix32::ONE, vec![2]));
    assert_eq!(total, (u32::MAX, i64::MIN, Fix32::MAX, vec![1, 2]));
}
