//! Seeking in a match file, and playing on from there.

#[allow(dead_code, reason = "these tests need no client")]
mod support;

use phalanx_core::{Engine, Holder, Print, Seat, SeatChange, Simulation, forward_simulation};
use phalanx_netcode::{
    Command, Digest, Entry, GameId, Header, Ledger,
    file::{Error, Playhead, Record, ReplayError, Snapshot, Timeline, Writer},
};
use support::*;

type World = Engine<minimal::Chase>;

/// Plays a match and writes what it is told to.
struct Author {
    world: World,
    ledger: Ledger,
    writer: Writer,
    bytes: Vec<u8>,
    /// The world after each turn of the current history, from turn 0.
    past: Vec<Snapshot>,
}

impl Author {
    fn new() -> Self {
        let (header, mut world, mut bytes) = (Header::offline(game(), setup()), World::new(), Vec::new());
        world.start(&header.setup).unwrap();
        let writer = Writer::begin(&header, &mut bytes).unwrap();
        let mut author = Self { world, ledger: Ledger::new(&header), writer, bytes, past: Vec::new() };
        author.remember();
        author
    }

    fn remember(&mut self) {
        let turn = self.ledger.turn;
        let (print, world) = (self.world.print(turn).unwrap(), self.world.save(turn).unwrap());
        self.past.push(Snapshot::pack(self.ledger.clone(), print, &world));
    }

    fn write(&mut self, record: Record) -> &mut Self {
        self.writer.record(&record, &mut self.bytes).unwrap();
        self
    }

    fn enter(&mut self, entry: Entry) -> &mut Self {
        entry.play(&mut self.world, |_, _| ()).unwrap();
        self.ledger.append(&entry).unwrap();
        self.write(Record::Entry(entry))
    }

    /// Plays up to a turn. Another `style` gives other commands.
    fn play(&mut self, to: u64, style: i32) -> &mut Self {
        for turn in self.ledger.turn + 1..=to {
            let (sequence, bytes) = (self.ledger.seats[1].accepted + 1, order(turn as i32 % 50 * style));
            self.enter(Entry::Turn(vec![Command { seat: Seat(1), sequence, bytes }])).remember();
            self.write(Record::Print(turn, self.print(turn)));
        }
        self
    }

    /// Plays up to a turn without the file hearing of it.
    fn skip(&mut self, to: u64) -> &mut Self {
        let (writer, len) = (self.writer.clone(), self.bytes.len());
        self.play(to, 1).bytes.truncate(len);
        self.writer = writer;
        self
    }

    fn snapshot(&mut self, turn: u64) -> &mut Self {
        self.write(Record::Snapshot(self.past[turn as usize].clone()))
    }

    /// Goes on from the world of a turn.
    fn rebase(&mut self, turn: u64) -> &mut Self {
        self.past.truncate(turn as usize + 1);
        let snapshot = self.past[turn as usize].clone();
        self.world.load(&snapshot.unpack().unwrap()).unwrap();
        self.ledger = snapshot.ledger.clone();
        self.write(Record::Rebase(snapshot))
    }

    fn print(&self, turn: u64) -> Print {
        self.past[turn as usize].print
    }
}

/// A world that notes the turns that it goes through.
#[derive(Default)]
struct Watched {
    world: World,
    /// The turn of the world after each call.
    turns: Vec<u64>,
}

impl Simulation for Watched {
    forward_simulation!(|this, call| {
        let result = call(&mut this.world);
        let turn = (0..=1003).find(|&turn| this.world.print(turn).is_ok());
        this.turns.extend(turn.filter(|turn| this.turns.last() != Some(turn)));
        result
    });
}

struct Viewer<'a> {
    file: Timeline<'a>,
    head: Playhead,
    world: Watched,
}

impl<'a> Viewer<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let file = Timeline::read(bytes).unwrap();
        Self { head: file.playhead(&game()).unwrap(), file, world: Watched::default() }
    }

    /// The print of a turn, and the turns that the world went through to get there.
    fn seek(&mut self, turn: u64) -> Result<(Print, Vec<u64>), ReplayError> {
        self.world.turns.clear();
        self.head.seek(&self.file, &mut self.world, turn)?;
        Ok((self.world.world.print(turn)?, self.world.turns.clone()))
    }

    /// Plays from the first turn to the last. Returns each turn, with whether it was stepped and rebased.
    fn play_all(&mut self) -> Vec<(u64, bool, bool)> {
        self.seek(self.file.first()).unwrap();
        let steps = std::iter::from_fn(|| self.head.step(&self.file, &mut self.world).unwrap());
        steps.map(|step| (step.turn, step.stepped.is_some(), step.rebased)).collect()
    }
}

#[test]
fn a_seek_plays_only_from_the_nearest_snapshot_or_from_where_it_is() {
    let mut author = Author::new();
    // As in a journal, a snapshot comes some turns after its own.
    (1..=10).for_each(|hundreds| _ = author.play(hundreds * 100 + 3, 1).snapshot(hundreds * 100));
    let mut viewer = Viewer::new(&author.bytes);
    assert_eq!((viewer.file.first(), viewer.file.last(), viewer.file.landmarks().count()), (0, 1003, 10));
    for (turn, way) in [(903, 900..=903), (905, 903..=905), (202, 200..=202), (2, 0..=2), (1000, 1000..=1000)] {
        assert_eq!(viewer.seek(turn), Ok((author.print(turn), way.collect())));
        assert_eq!(viewer.head.ledger(), &author.past[turn as usize].ledger);
        assert_eq!(viewer.file.ledger(turn).as_ref(), Ok(viewer.head.ledger()));
    }
    assert_eq!(viewer.seek(1004), Err(ReplayError::Outside { turn: 1004, first: 0, last: 1003 }));
}

#[test]
fn snapshots_that_are_discredited_or_bad_are_passed_over() {
    let mut author = Author::new();
    author.play(50, 1).snapshot(10).snapshot(20).write(Record::Discredited(20));
    let (other_world, like) = (author.past[31].unpack().unwrap(), |turn: usize| author.past[turn].clone());
    for (turn, world) in [(30, &other_world[..]), (40, b"rubbish")] {
        let bad = Snapshot::pack(like(turn).ledger, like(turn).print, world);
        author.writer.record(&Record::Snapshot(bad), &mut author.bytes).unwrap();
    }
    let mut viewer = Viewer::new(&author.bytes);
    let (print, way) = viewer.seek(42).unwrap();
    assert_eq!((print, &way[way.len() - 33..]), (author.print(42), &Vec::from_iter(10..=42)[..]));
    assert_eq!(Vec::from_iter(viewer.head.passed_over().iter().map(|bad| bad.0)), [40, 30]);
}

#[test]
fn a_rebase_that_goes_back_supersedes_the_turns_prints_and_snapshots_after_it() {
    let mut author = Author::new();
    author.play(30, 1).snapshot(20).rebase(10).play(25, -1);
    let mut viewer = Viewer::new(&author.bytes);
    assert_eq!((viewer.file.last(), viewer.file.print(26), viewer.file.landmark(20)), (25, None, None));
    assert_eq!(viewer.file.withdrawn(22), None, "that print was of other commands");
    assert_eq!(viewer.seek(22), Ok((author.print(22), (10..=22).collect())));
    assert_eq!(viewer.play_all(), Vec::from_iter((1..=25).map(|turn| (turn, true, false))));
    assert_eq!(viewer.file.ending().replay(&game(), &mut World::new()), Ok(author.ledger));
}

#[test]
fn a_rebase_whose_world_does_not_follow_from_the_stream_is_loaded() {
    let (mut author, mut other) = (Author::new(), Author::new());
    let world = other.play(10, -1).past[10].unpack().unwrap();
    let before_repair = author.play(12, 1).print(12);
    author.past[10] = Snapshot::pack(author.past[10].ledger.clone(), other.print(10), &world);
    author.rebase(10).play(13, 1);
    let mut viewer = Viewer::new(&author.bytes);
    assert_eq!(viewer.play_all(), Vec::from_iter((1..=13).map(|turn| (turn, true, turn == 10))));
    assert_eq!(viewer.seek(10).unwrap().0, other.print(10));
    assert_eq!([9, 12, 13].map(|turn| viewer.file.withdrawn(turn)), [None, Some(before_repair), None]);
}

#[test]
fn a_rebase_that_jumps_ahead_leaves_a_gap() {
    let mut author = Author::new();
    author.skip(3).rebase(3).play(5, 1).skip(40).rebase(40).play(41, 1);
    let mut viewer = Viewer::new(&author.bytes);
    assert_eq!(viewer.play_all(), [(4, true, false), (5, true, false), (40, false, true), (41, true, false)]);
    assert_eq!(viewer.seek(20), Err(ReplayError::Gap { turn: 20, before: 5, after: 40 }));
    assert_eq!(viewer.seek(2), Err(ReplayError::Outside { turn: 2, first: 3, last: 41 }));
    assert_eq!(viewer.seek(41).unwrap().0, author.print(41));
}

#[test]
fn a_wrong_print_stops_the_play_unless_a_later_record_mends_it() {
    let mut author = Author::new();
    author.play(9, 1).write(Record::Print(5, Print(1)));
    let wrong = ReplayError::OtherPrint { turn: 5, recorded: Print(1), found: author.print(5) };
    let mut viewer = Viewer::new(&author.bytes);
    assert_eq!((viewer.seek(9), viewer.seek(9)), (Err(wrong.clone()), Err(wrong)));
    assert_eq!(viewer.seek(4).unwrap().0, author.print(4));
    author.write(Record::Print(5, author.print(5)));
    assert_eq!(Viewer::new(&author.bytes).seek(9).unwrap().0, author.print(9));

    let other = GameId { module: Digest::of(b"other"), ..game() };
    assert!(matches!(Timeline::read(author.bytes).unwrap().playhead(&other), Err(ReplayError::OtherGame(_))));
}

#[test]
fn a_turn_has_the_entries_since_the_last_and_a_save_cut_there_goes_on_alike() {
    let change = Entry::Seat(SeatChange::new(Seat(0), Holder::Ai));
    let mut author = Author::new();
    author.play(4, 1).enter(change.clone()).play(9, 1).enter(Entry::Host(Seat(1)));
    let mut viewer = Viewer::new(&author.bytes);
    assert!(matches!(&viewer.file.entries(5)[..], [first, Entry::Turn(_)] if *first == change));
    assert_eq!(viewer.file.open_entries(), [Entry::Host(Seat(1))]);

    viewer.seek(6).unwrap();
    let save = Timeline::read(viewer.head.save(&viewer.file, &mut viewer.world).unwrap()).unwrap();
    assert_eq!((save.first(), save.last(), save.ledger(6).unwrap().seats[0].holder), (6, 6, Holder::Ai));
    let mut fork = World::new();
    save.ending().replay(&game(), &mut fork).unwrap();
    viewer.file.entries(7)[0].play(&mut fork, |_, _| ()).unwrap();
    assert_eq!(fork.print(7), Ok(author.print(7)));
}

#[test]
fn a_file_cut_or_damaged_at_any_byte_never_gives_a_wrong_world() {
    let mut author = Author::new();
    author.play(4, 1).snapshot(2).rebase(3).play(6, 1);
    let header = Author::new().bytes.len();
    for at in header..author.bytes.len() {
        let mut damaged = author.bytes.clone();
        damaged[at] ^= 0x10;
        let (mut viewer, (before, damage)) = (Viewer::new(&author.bytes[..at]), Timeline::salvage(&damaged).unwrap());
        let (last, whole) = (viewer.file.last(), at - viewer.file.cut_off());
        assert_eq!(viewer.seek(last).unwrap().0, author.print(last), "cut at {at}");
        assert!(matches!(damage, Some(Error::Damaged { offset, .. }) if offset == whole), "byte {at}");
        assert_eq!((before.last(), Timeline::read(&damaged).err()), (last, damage));
    }
}
