//! Saving, loading and patching, and matches that share a process.

use phalanx_core::*;

use crate::{
    fails_with,
    game::Duel,
    lab::{self, Edit, Lab, give, lab, play, run, started},
};

#[test]
fn a_fresh_instance_loaded_at_any_turn_has_the_same_future() {
    let (future, mut engine) = (run(&mut lab(6, 0), 16), lab(6, 0));
    for turn in 0..16 {
        let (snapshot, mut fresh) = (engine.save(turn).unwrap(), Engine::<Lab>::new());
        assert_eq!(fresh.load(&snapshot), Ok(turn));
        assert_eq!(fresh.save(turn), Ok(snapshot));
        assert_eq!(run(&mut fresh, 16 - turn as usize), future[turn as usize..]);
        run(&mut engine, 1);
    }
}

#[test]
fn a_snapshot_cut_or_changed_at_any_byte_is_refused_and_changes_nothing() {
    let mut source = started::<Lab>(&lab::setup(4).with_rule("height", 1), 0);
    run(&mut source, 3);
    let (snapshot, mut engine, mut twin) = (source.save(3).unwrap(), lab(7, 2), lab(7, 2));
    give(&mut engine, &[Edit::Spawn(2)]);
    for at in 0..snapshot.len() {
        let mut flipped = snapshot.clone();
        flipped[at] ^= 1 << (at % 8);
        for damaged in [&snapshot[..at], &flipped] {
            assert!(matches!(engine.load(damaged), Err(Fault::Snapshot(_))), "byte {at}");
        }
    }
    fails_with(engine.load(&[&snapshot[..], &[0]].concat()), "left over");
    assert_eq!(play(&mut engine, &[]), play(&mut twin, &[Edit::Spawn(2)]));
    assert_eq!(engine.restore(0), Ok(()));
}

#[derive(World, Default)]
struct LaterLab {
    units: Value<u8>,
}

impl Game for LaterLab {
    const NAME: &str = "lab";
    type Command = ();
    type Event = ();

    fn start(_: &Setup) -> Result<Self, SetupError> {
        Ok(Self::default())
    }

    fn command(&mut self, _: Seat, (): (), _: &mut Turn) -> Result<(), Refusal> {
        Ok(())
    }

    fn step(&mut self, _: &mut Turn) {}
}

#[test]
fn a_foreign_snapshot_is_refused_by_name() {
    let mut snapshot = lab(1, 0).save(0).unwrap();
    fails_with(Engine::<Duel>::new().load(&snapshot), r#"it is of the game "lab", not "duel""#);
    fails_with(Engine::<LaterLab>::new().load(&snapshot), r#"another version of the game, in which "units" differs"#);
    fails_with(Engine::<Lab>::new().load(b"some other file"), "it is no snapshot");
    snapshot[8] = 9;
    fails_with(Engine::<Lab>::new().load(&snapshot), "format version 9");
}

/// The pieces in which `bad` differs from `good` after `turn`, as a patch.
fn repair(good: &mut Engine<Lab>, bad: &mut Engine<Lab>, turn: u64) -> Patch {
    let mut patch = Patch::new();
    for (info, part) in good.describe().unwrap().parts.iter().zip(0..) {
        for column in 0..info.columns.len() as u32 {
            for id in (0..).map(|index| PieceId { part, column, index }) {
                match (good.piece(turn, id).ok(), bad.piece(turn, id).ok()) {
                    (None, None) => break,
                    (wanted, had) if wanted != had => _ = patch.insert(id, wanted.unwrap_or_default()),
                    _ => {}
                }
            }
        }
    }
    patch
}

#[test]
fn patching_the_differing_pieces_of_a_past_turn_repairs_a_world() {
    let faults = [
        (Edit::AddToSlice { back: 0, count: 1 }, 1),
        (Edit::Note(1), 1),
        (Edit::Remove(1), 1),
        (Edit::Insert(9, 9), 1),
        (Edit::Spawn(2100), 8),
        (Edit::Clear, 8),
    ];
    for (fault, pieces) in faults {
        let (mut good, mut bad) = (lab(2100, 4), lab(2100, 4));
        assert_ne!(play(&mut good, &[]), play(&mut bad, std::slice::from_ref(&fault)));
        let future = run(&mut good, 2);
        run(&mut bad, 2);
        let patch = repair(&mut good, &mut bad, 1);
        assert_eq!((patch.len(), bad.patch(1, &patch)), (pieces, Ok(())), "{fault:?}");
        assert_eq!((bad.print(1), bad.print(0)), (good.print(1), Err(Fault::NotRetained(0))));
        assert_eq!(run(&mut bad, 2), future);
    }
}

#[test]
fn a_patch_that_breaks_the_world_is_refused_and_changes_nothing() {
    let mut engine = lab(2, 0);
    let setup = |change: fn(&mut Setup)| {
        let mut setup = lab::setup(2).with_rule("height", 1);
        change(&mut setup);
        setup.to_bytes()
    };
    let words = |words: &[u32]| bytemuck::cast_slice(words).to_vec();
    let cases = [
        ((9, 0, 0), vec![0], "there is no"),
        ((1, 9, 0), vec![0], "there is no"),
        ((1, 1, 2), vec![0, 0], "there is no"),
        ((1, 1, 1), vec![0, 0], "wrong sizes"),
        ((1, 1, 0), vec![0; 3], "wrong length"),
        ((1, 1, 0), vec![0; 2], "columns differ in length"),
        ((1, 2, 0), vec![0, 1, 0, 0], "a value that its type cannot have"),
        ((1, 0, 0), words(&[1, 0, 1, 0]), "does not match its slot"),
        ((1, 3, 0), words(&[1 << 31 | 1, 0, 0, 0, 1, 0]), "free ids is broken"),
        ((2, 0, 0), words(&[u32::MAX, u32::MAX]), "does not match its cells"),
        ((3, 0, 0), vec![5], "malformed"),
        ((3, 0, 1), vec![0], "malformed"),
        ((4, 0, 0), vec![1, 0], "out of place"),
        ((4, 0, 256), vec![], "wrong sizes"),
        ((0, 0, 0), setup(|setup| setup.seats.clear()), "does not allow"),
        ((0, 0, 0), setup(|setup| setup.rules.clear()), "does not allow"),
        ((0, 0, 0), setup(|setup| setup.first_turn = 5), "does not allow"),
    ];
    for ((part, column, index), bytes, why) in cases {
        fails_with(engine.patch(0, &[(PieceId { part, column, index }, bytes)].into()), why);
    }
    assert_eq!(run(&mut engine, 2), run(&mut lab(2, 0), 2));
}

#[test]
fn nothing_survives_from_one_match_to_another() {
    let setups = [lab::setup(3), Setup::new(77, 2)];
    let alone = setups.each_ref().map(|setup| run(&mut started::<Lab>(setup, 0), 6));
    assert_ne!(alone[0], alone[1]);

    let mut reused = lab(40, 3);
    for (setup, prints) in setups.iter().zip(&alone) {
        give(&mut reused, &[Edit::Spawn(2)]);
        reused.change_seat(SeatChange::new(Seat(0), Holder::Ai)).unwrap();
        reused.start(setup).unwrap();
        assert_eq!(run(&mut reused, 6), *prints);
    }

    let mut engines = setups.each_ref().map(|setup| started::<Lab>(setup, 2));
    for turn in 0..6 {
        for (engine, prints) in engines.iter_mut().zip(&alone) {
            assert_eq!(run(engine, 1), [prints[turn]]);
        }
    }
}
