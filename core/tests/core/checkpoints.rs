//! Rolling back: ids, budgets, caches, late turns, and parts that lose their history.

use phalanx_core::*;

use crate::{
    fails_with,
    lab::{self, Edit, Lab, Unit, give, lab, play, run, started},
};

type Call<G> = fn(&mut Engine<G>) -> Result<(), Fault>;

#[test]
fn a_client_that_mispredicts_every_turn_ends_like_one_that_never_did() {
    let (mut steady, mut guessing) = (lab(2047, 0), lab(2047, 3));
    for turn in 0..12 {
        play(&mut guessing, &[Edit::Spawn(4), Edit::Despawn { back: 1, count: 2 }]);
        play(&mut guessing, &[Edit::Despawn { back: 0, count: 9 }, Edit::Spawn(1), Edit::Remove(1)]);
        give(&mut guessing, &[Edit::Spawn(3), Edit::Clear, Edit::Note(1)]);
        guessing.restore(turn).unwrap();
        assert_eq!(run(&mut guessing, 1), run(&mut steady, 1));
    }
    assert_eq!(guessing.world().unwrap().units.ids()[..], steady.world().unwrap().units.ids()[..]);
}

#[test]
fn the_byte_budget_drops_the_oldest_turns_and_counts_only_written_pieces() {
    const PIECE: u64 = 2048 * 2;
    let oldest_after = |edit: Edit, bytes| {
        let mut engine = lab(3 * 2048, 0);
        engine.keep_checkpoints(Retention { turns: 100, bytes }).unwrap();
        let prints: Vec<_> = (0..8).map(|_| play(&mut engine, std::slice::from_ref(&edit))).collect();
        let oldest = (0..=8).find(|&turn| engine.restore(turn).is_ok()).unwrap();
        assert_eq!(engine.branch(oldest, Node::World).unwrap().print(), prints[oldest as usize - 1]);
        oldest
    };
    assert_eq!(oldest_after(Edit::AddToAll, 6 * PIECE), 6);
    assert_eq!(oldest_after(Edit::AddToAll, 6 * PIECE - 1), 7);
    assert_eq!(oldest_after(Edit::AddToAll, 0), 8);
    assert_eq!(oldest_after(Edit::AddToSlice { back: 0, count: 1 }, 6 * PIECE), 2);
    assert_eq!(oldest_after(Edit::AddSparsely { every: 5000 }, 6 * PIECE), 5);
}

#[test]
fn turn_numbers_do_not_wrap() {
    for first_turn in [1 << 16, 1 << 31, 1 << 32, limits::MAX_FIRST_TURN + 2].map(|border| border - 2) {
        let mut setup = lab::setup(5);
        setup.first_turn = first_turn;
        let (mut engine, mut fresh) = (started::<Lab>(&setup, 8), Engine::<Lab>::new());
        let prints = run(&mut engine, 5);
        assert_eq!(fresh.load(&engine.save(first_turn + 2).unwrap()), Ok(first_turn + 2));
        assert_eq!(run(&mut fresh, 2), prints[3..]);
        engine.restore(first_turn).unwrap();
        assert_eq!(run(&mut engine, 4), prints[1..]);
        assert_eq!(engine.step().unwrap().turn, first_turn + 5);
    }
}

#[test]
fn caches_are_dropped_on_restore_load_patch_and_request() {
    let total = |engine: &mut Engine<Lab>| u64::from_bytes(&engine.query("total", Seat(0), &[]).unwrap()).unwrap();
    let drops: [Call<Lab>; 4] = [
        |engine| engine.restore(1),
        |engine| engine.save(1).and_then(|snapshot| engine.load(&snapshot)).map(drop),
        |engine| engine.patch(1, &Patch::new()),
        |engine| engine.drop_caches(),
    ];
    for drop in drops {
        let mut engine = lab(5, 2);
        assert_eq!(total(&mut engine), 10);
        assert_eq!(play(&mut engine, &[Edit::AddToAll]), play(&mut lab(5, 0), &[Edit::AddToAll]));
        assert_eq!(total(&mut engine), 10, "the lab never clears its cache");
        drop(&mut engine).unwrap();
        assert_eq!(total(&mut engine), 15);
    }
    let mut engine = lab(5, 2);
    give(&mut engine, &[Edit::AddToAll]);
    fails_with(engine.drop_caches(), "only between turns");
}

#[test]
fn a_dead_reused_or_invented_id_is_refused() {
    let mut engine = lab(5, 0);
    let dead = engine.world().unwrap().units.ids()[4];
    let hit = |engine: &mut Engine<Lab>, id| engine.command(Seat(0), &Edit::Hit(id).to_bytes()).unwrap();
    play(&mut engine, &[Edit::Despawn { back: 0, count: 1 }, Edit::Hit(dead)]);
    let heir = Id::from_bits(dead.to_bits() + (1 << 32));
    for id in [dead, heir, Id::NONE, Id::from_bits(6), Id::from_bits(u64::MAX)] {
        assert_eq!(hit(&mut engine, id), Some("there is no such unit".into()), "{id:?}");
    }
    play(&mut engine, &[Edit::Spawn(1)]);
    assert_eq!((hit(&mut engine, heir), hit(&mut engine, dead).is_some()), (None, true));
}

#[test]
fn outside_a_match_a_table_changes_at_once() {
    let mut units: Table<Unit> = (0..4).map(Unit::numbered).collect();
    let first = units.ids()[0];
    assert!(units.despawn(first) && !units.despawn(first));
    assert_eq!(units.iter().map(|(_, unit)| unit.hp).collect::<Vec<_>>(), [3, 1, 2]);
    let id = units.spawn(Unit::numbered(7));
    assert_eq!((units.get(id), units.get(first)), (Some(Unit::numbered(7)), None));
}

#[derive(World, Default)]
struct Careless {
    left: Table<Unit>,
    right: Table<Unit>,
    score: Value<u8>,
    bags: Map<u8, u8>,
}

impl Game for Careless {
    const NAME: &str = "careless";
    type Command = u8;
    type Event = ();

    fn start(_: &Setup) -> Result<Self, SetupError> {
        Ok(Self::default())
    }

    fn command(&mut self, _: Seat, mistake: u8, _: &mut Turn) -> Result<(), Refusal> {
        match mistake {
            0 => self.right = Table::new(),
            1 => std::mem::swap(&mut self.left, &mut self.right),
            2 => std::mem::swap(&mut self.left.hp, &mut self.right.hp),
            3 => self.score = Value::new(1),
            _ => self.bags = Map::new(),
        }
        Ok(())
    }

    fn step(&mut self, _: &mut Turn) {}
}

#[test]
fn a_replaced_or_swapped_part_is_a_fault_of_whatever_comes_next() {
    let calls: [Call<Careless>; 7] = [
        |engine| engine.step().map(drop),
        |engine| engine.restore(0),
        |engine| engine.print(0).map(drop),
        |engine| engine.save(1).map(drop),
        |engine| engine.branch(0, Node::World).map(drop),
        |engine| engine.piece(0, PieceId { part: 3, column: 0, index: 0 }).map(drop),
        |engine| engine.patch(0, &Patch::new()),
    ];
    for (name, mistake) in ["right", "left", "left", "score", "bags"].into_iter().zip(0u8..) {
        for call in calls {
            let mut engine = started::<Careless>(&Setup::new(0, 1), 2);
            engine.step().unwrap();
            give(&mut engine, &[mistake]);
            fails_with(call(&mut engine), &format!("`{name}` or a column of it was replaced or swapped"));
        }
    }
}
