//! Snapshots: into a game's engine, and into the tools that read one by the schema that it carries.
//!
//! The first byte of an input says what the rest is. The stated print is set right, so that changed worlds load.

use std::{borrow::Cow, io, sync::LazyLock};

use phalanx_core::{
    Engine, Handover, Image, Layout, Portable, Print, Retention, Setup, Simulation, compare, limits::MAP_PIECES,
    schema::PartKind,
};
use phalanx_inspect::files::{OldSave, Style, dump, migrate};
use phalanx_netcode::{
    Entry, Header,
    file::{Record, Timeline, Writer},
};

use crate::{
    Target, join,
    reshape::reshape,
    shown,
    specimen::{self, Nest},
    split,
};

/// The target.
pub const TARGET: Target = Target { name: "snapshot", run, seeds };

/// A whole snapshot.
const WHOLE: u8 = 0;
/// A field with the turn, one with changes to the layout, and then one for each piece: its column, index and bytes.
const PIECES: u8 = 1;
/// Fields that change a world too large for an input: a column, a piece, an offset, and bytes or else a cut.
const EDITS: u8 = 2;

/// A world whose table has two pieces.
static LARGE: LazyLock<Vec<u8>> = LazyLock::new(|| specimen::played(2050, 30).save(30).expect("it has that turn"));

static LAYOUT: LazyLock<Layout> = LazyLock::new(|| Image::read(&LARGE).expect("it was just saved").layout);

/// A file that holds the seeds' turns, for `migrate`.
static FILE: LazyLock<Timeline<'static>> = LazyLock::new(|| {
    let (header, mut bytes) = (Header::offline(specimen::id(), Setup::new(7, 2)), Vec::new());
    let mut writer = Writer::begin(&header, &mut bytes).expect("a header is small");
    (0..40).for_each(|_| writer.record(&Record::Entry(Entry::Turn(Vec::new())), &mut bytes).expect("so is a turn"));
    Timeline::read(bytes).expect("it was just written")
});

fn run(input: &[u8]) -> bool {
    let Some((&mode, rest)) = input.split_first() else { return false };
    let snapshot = match mode {
        WHOLE => Some(rest.to_vec()),
        PIECES => assemble(&split(rest)),
        EDITS => Some(edit(&split(rest))),
        _ => None,
    };
    let Some(snapshot) = snapshot else { return false };
    let read = mode == EDITS || read_by_schema(&snapshot);
    load(&snapshot) && read
}

fn assemble(fields: &[&[u8]]) -> Option<Vec<u8>> {
    let [turn, changes, fields @ ..] = fields else { return None };
    let (turn, mut layout) = (u64::from_bytes(turn).ok()?, LAYOUT.clone());
    reshape(changes, &mut layout.types, &mut layout.parts, &mut []);
    let empty = |kind: &PartKind| vec![Cow::default(); if *kind == PartKind::Map { MAP_PIECES } else { 0 }];
    let mut pieces = Vec::from_iter(layout.parts.iter().map(|part| vec![empty(&part.kind); part.columns.len()]));
    for field in fields {
        if let &[column, index, ref bytes @ ..] = *field
            && let Some(column) = pieces.iter_mut().flatten().nth(column.into())
        {
            column.resize(column.len().max(usize::from(index) + 1), Cow::default());
            column[usize::from(index)] = bytes.into();
        }
    }
    Some(Image { turn, print: Print(0), layout, pieces }.to_bytes())
}

fn edit(fields: &[&[u8]]) -> Vec<u8> {
    let mut image = Image::read(&LARGE).expect("it was just saved");
    for field in fields {
        if let &[column, index, low, high, ref bytes @ ..] = *field
            && let Some(column) = image.pieces.iter_mut().flatten().nth(column.into())
            && let Some(piece) = column.get_mut(usize::from(index))
        {
            let start = piece.len().min(u16::from_le_bytes([low, high]).into());
            let end = if bytes.is_empty() { piece.len() } else { piece.len().min(start + bytes.len()) };
            piece.to_mut().splice(start..end, bytes.iter().copied());
        }
    }
    image.to_bytes()
}

fn read_by_schema(snapshot: &[u8]) -> bool {
    let dumps = [Style::Text, Style::Json].map(|style| shown(dump(snapshot, &[], style, &mut io::sink())).is_some());
    let old = OldSave { file: &FILE, world: snapshot, game: None };
    let migrated = shown(migrate(old, &mut Engine::<Nest>::new(), &FILE.header().game, &[].into()));
    migrated.is_some() && dumps == [true; 2]
}

/// A world that loads must save to the same bytes, and play, roll back and compare like any other.
fn load(snapshot: &[u8]) -> bool {
    let (mut unchecked, mut engine) = (Engine::<Nest>::new(), Engine::<Nest>::new());
    // This checks all that `load` does but the print.
    if shown(unchecked.migrate(snapshot, &Handover::default())).is_none() {
        assert!(engine.load(snapshot).is_err());
        return false;
    }
    let mut image = Image::read(snapshot).expect("it was just read");
    let turn = image.turn;
    image.print = unchecked.print(turn).expect("a world has a print");
    let repaired = image.to_bytes();
    assert_eq!(engine.load(&repaired), Ok(turn));
    assert!(engine.save(turn) == Ok(repaired), "two snapshots have one print");

    engine.keep_checkpoints(Retention::turns(4)).expect("an engine keeps checkpoints");
    let last = (0..4).fold(turn, |_, _| specimen::play(&mut engine));
    let later = engine.save(last).expect("it has that turn");
    engine.restore(turn).expect("the turn is kept");
    let game = engine.describe().expect("an engine describes itself");
    assert_eq!(compare::worlds(&game, &mut engine, &mut unchecked, turn, 1), Ok(Vec::new()));
    // A match near the last turn that can be loaded plays past it.
    if last < 2 * phalanx_core::limits::MAX_FIRST_TURN {
        assert_eq!(engine.load(&later), Ok(last), "a world that loaded has led to one that does not");
    }
    true
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = vec![[vec![EDITS], join([vec![3, 1, 0, 0, 9], vec![3, 0, 6, 0, 1, 2]])].concat()];
    // Cutting the parts to at most 200 leaves them as they are.
    for (ants, turns, changes) in [(0, 0, vec![10, 200]), (4, 12, Vec::new()), (3, 40, [10, 200].repeat(8))] {
        let snapshot = specimen::played(ants, turns).save(turns).expect("it has that turn");
        let Image { turn, pieces, .. } = Image::read(&snapshot).expect("it was just saved");
        let pieces = (0..).zip(pieces.iter().flatten()).flat_map(|(column, pieces)| {
            let filled = (0..=u8::MAX).zip(pieces).filter(|(_, piece)| !piece.is_empty());
            filled.map(move |(index, piece)| [&[column, index], &piece[..]].concat())
        });
        seeds.push([vec![PIECES], join([turn.to_bytes(), changes].into_iter().chain(pieces))].concat());
        seeds.push([&[WHOLE], &snapshot[..]].concat());
    }
    seeds
}
