//! Naming the fields on which two worlds differ, and making them differ.

use phalanx_core::{schema::Registry, *};
use serde_json::json;

use crate::{
    fails_with,
    lab::{Edit, Lab, give, lab},
};

fn lines(ours: &mut Engine<Lab>, theirs: &mut Engine<Lab>, limit: usize) -> Vec<String> {
    let (game, turn) = (ours.describe().unwrap(), ours.step().and(theirs.step()).unwrap().turn);
    compare::worlds(&game, ours, theirs, turn, limit).unwrap().iter().map(ToString::to_string).collect()
}

/// The differences after a turn with these edits on each side.
fn after(rows: u32, edits: [&[Edit]; 2], limit: usize) -> Vec<String> {
    let [mut ours, mut theirs] = edits.map(|edits| {
        let mut engine = lab(rows, 2);
        give(&mut engine, edits);
        engine
    });
    lines(&mut ours, &mut theirs, limit)
}

#[test]
fn each_kind_of_part_names_its_field() {
    assert_eq!(after(5, [&[], &[]], 9), [""; 0]);
    let put = [Edit::Put { back: 3000, n: 3 }];
    let expected =
        ["units.hp of #17000v0 (row 16999): 3 against 16999", "units.tag of #17000v0 (row 16999): 3 against null"];
    assert_eq!(after(20_000, [&put, &[]], 9), expected);
    assert_eq!(after(5, [&[], &[Edit::Paint { index: 2051, tile: 7 }]], 9), ["ground[1, 41]: 0 against 7"]);
    assert_eq!(after(5, [&[Edit::Note(4), Edit::Note(5)], &[Edit::Note(4)]], 9), ["notes[1]: 5 against nothing"]);
    assert_eq!(after(5, [&[Edit::Push(1, 2)], &[Edit::Push(1, 3)]], 9), ["bags[1][1]: 2 against 3"]);
    assert_eq!(after(5, [&[], &[Edit::Insert(300, 8)]], 9), ["bags[300]: nothing against [8]"]);
}

#[test]
fn row_counts_and_the_allocator_are_named() {
    let longer = after(16_384, [&[], &[Edit::Spawn(1)]], 2);
    assert_eq!(
        longer,
        ["the number of rows of units: 16384 against 16385", "units.id in row 16384: nothing against 16385"]
    );
    let recycled = after(1, [&[Edit::SpawnAndDespawn], &[]], 9);
    assert_eq!(recycled[0], "the id allocator of units, slot 0: [2147483650,0] against [2147483648,0]");
    assert_eq!(recycled[1..], ["the id allocator of units, slot 2: [2147483648,1] against nothing"]);
}

#[test]
fn differences_come_in_the_order_of_rows_up_to_the_limit() {
    let found = after(3000, [&[Edit::Put { back: 2998, n: 9 }, Edit::AddToSlice { back: 0, count: 2000 }], &[]], 3);
    let fields = Vec::from_iter(found.iter().map(|line| line.split(':').next().unwrap()));
    assert_eq!(fields, ["units.hp of #2v0 (row 1)", "units.tag of #2v0 (row 1)", "units.hp of #1001v0 (row 1000)"]);
}

#[test]
fn a_corruption_flips_one_field_once_and_can_be_taken_back() {
    let (mut ours, mut theirs) = (lab(3000, 2), lab(3000, 2));
    for (part, column) in [(0, 0), (1, 0), (1, 3), (2, 0), (4, 0), (5, 0)] {
        fails_with(ours.corrupt(Spot { part, column, row: 0 }), "can be corrupted");
    }
    ours.corrupt(Spot { part: 1, column: 1, row: 3000 }).unwrap();
    assert_eq!(lines(&mut ours, &mut theirs, 9), [""; 0]);
    ours.corrupt(Spot { part: 1, column: 2, row: 2049 }).unwrap();
    for _ in 0..2 {
        assert_eq!(lines(&mut ours, &mut theirs, 9), ["units.tag of #2050v0 (row 2049): 0 against 1"]);
    }
    ours.restore(1).and(theirs.restore(1)).unwrap();
    assert_eq!(lines(&mut ours, &mut theirs, 9), [""; 0]);
}

#[test]
fn a_stored_row_gives_the_json_of_its_encoding() {
    #[derive(Clone, Copy, Portable)]
    enum Job {
        Idle,
        Go(Vec2, Option<Angle>),
        Pay { sum: Fix64, parts: [i16; 2] },
    }
    type Row = ((Job, Option<Job>), (bool, i64), Id<crate::lab::Unit>);
    let mut types = Registry::default();
    let (shape, mut stored) = (Row::shape(&mut types), [0; Row::SIZE]);
    let jobs = [Job::Idle, Job::Go(Vec2::int(-3, 4), None), Job::Pay { sum: Fix64::ONE, parts: [-1, 300] }];
    for (job, other) in jobs.into_iter().zip([Some(jobs[2]), None, Some(jobs[0])]) {
        let row: Row = ((job, other), (true, -5), Id::from_bits(7 << 32 | 2));
        row.store(&mut stored);
        let decoded = json::decode_stored(types.types(), &shape, &stored).unwrap();
        assert_eq!(Ok(&decoded), json::decode(types.types(), &shape, &row.to_bytes()).as_ref());
        assert_eq!(decoded[1][1], json!("-5"));
        assert_eq!(json::ids(types.types(), &shape, &row.to_bytes()), Ok(vec![("Unit".into(), 7 << 32 | 2)]));
        assert!((0..stored.len()).all(|cut| json::decode_stored(types.types(), &shape, &stored[..cut]).is_err()));
    }
}
