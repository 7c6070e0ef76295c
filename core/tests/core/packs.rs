//! Packs as the engine takes them: bytes from the network, laid over a game's data.

use std::collections::{BTreeMap, BTreeSet};

use phalanx_core::{
    limits::{MAX_PACK_BYTES, MAX_PACK_DATA_BYTES, MAX_PACK_DEPTH, MAX_PACKS},
    pack::{Content, Data, Intake, Item, Key, Mistake},
    schema::Shape,
    *,
};
use proptest::{collection::vec, prelude::*};

use crate::{fails_with, for_all, game::Duel};

#[derive(Clone, Debug, PartialEq, Portable)]
struct Chain(Option<Box<Chain>>);

#[derive(Debug, PartialEq, Portable)]
struct Tuning {
    least: i32,
    most: i32,
    names: BTreeMap<i16, String>,
    marks: BTreeSet<i32>,
    chain: Chain,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { least: 1, most: 5, names: [(3, "three".into())].into(), marks: BTreeSet::new(), chain: Chain(None) }
    }
}

impl Data for Tuning {
    fn check(&self, at: &Key) -> Result<(), Mistake> {
        at.range("most", self.most, 0..=100)?;
        at.require(self.least <= self.most, &["least", "most"], "least cannot be above most")
    }
}

/// It starts at the length of its map, and each turn adds `least`. It notes all else that it sees in an event.
#[derive(World)]
struct Counter {
    total: Value<i32>,
}

impl Game for Counter {
    const NAME: &str = "counter";
    type Command = ();
    type Event = String;

    fn packs(intake: &mut Intake) {
        intake.data::<Tuning>();
        intake.assets(|name, _| if name.ends_with(".map") { Ok(()) } else { Err("it is no map".into()) });
    }

    fn seat_options(setup: &Setup) -> Vec<SeatOption> {
        vec![SeatOption::shared("team", 0..=setup.packs().data::<Tuning>().most.into())]
    }

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        Ok(Self { total: Value::new(setup.packs().asset("a.map").map_or(0, |map| map.len() as i32)) })
    }

    fn command(&mut self, _: Seat, (): (), _: &mut Turn<String>) -> Result<(), Refusal> {
        Ok(())
    }

    fn step(&mut self, turn: &mut Turn<String>) {
        let (tuning, assets) = (turn.packs().data::<Tuning>(), Vec::from_iter(turn.packs().assets()));
        *self.total = self.total.saturating_add(tuning.least);
        turn.emit(format!("{:?} {:?} {assets:?}", tuning.names, tuning.marks));
    }
}

fn number(text: &str) -> Item {
    Item::Number(text.into())
}

fn entries<const N: usize>(entries: [(&str, Item); N]) -> Vec<(String, Item)> {
    entries.into_iter().map(|(key, item)| (key.into(), item)).collect()
}

fn data(key: &str, item: Item) -> Vec<u8> {
    Content::Data(entries([(key, item)])).to_pack()
}

fn asset(name: &str, bytes: &[u8]) -> Vec<u8> {
    Content::Asset { name: name.into(), bytes: bytes.into() }.to_pack()
}

fn try_packs(packs: &[Vec<u8>]) -> Result<Engine<Counter>, Fault> {
    let mut engine = Engine::new();
    engine.use_packs(packs)?;
    engine.start(&Setup::new(1, 1)).map(|()| engine)
}

fn total_after_a_step(engine: &mut Engine<Counter>) -> i32 {
    engine.step().unwrap();
    *engine.world().unwrap().total
}

#[test]
fn later_packs_win_at_the_start_and_in_every_turn() {
    let names = Item::Table(entries([("-1", Item::Text("less".into())), ("200", Item::Text("more".into()))]));
    let mut engine = try_packs(&[
        data("least", number("2")),
        asset("a.map", &[0; 100]),
        data("most", number("9")),
        data("least", number("7")),
        asset("a.map", &[4, 5]),
        data("names", names),
        data("marks", Item::List(vec![number("1"), number("-300"), number("0")])),
    ])
    .unwrap();
    assert_eq!([(); 2].map(|()| total_after_a_step(&mut engine)), [9, 16]);
    let seen = String::from_bytes(&engine.step().unwrap().events[0]).unwrap();
    assert_eq!(seen, r#"{-1: "less", 3: "three", 200: "more"} {-300, 0, 1} [("a.map", [4, 5])]"#);
    assert_eq!(engine.seat_options(&Setup::new(1, 1)).unwrap()[0].max, 9);
}

#[test]
fn packs_are_in_no_snapshot_and_outlast_a_load_a_patch_and_a_rollback() {
    let packs = [data("least", number("4")), asset("b.map", b"unread")];
    let snapshot = try_packs(&packs).unwrap().save(0).unwrap();
    assert_eq!(snapshot, try_packs(&[]).unwrap().save(0).unwrap());

    let mut engine = Engine::<Counter>::new();
    engine.keep_checkpoints(Retention::turns(2)).unwrap();
    engine.use_packs(&packs).unwrap();
    engine.load(&snapshot).unwrap();
    assert_eq!(total_after_a_step(&mut engine), 4);
    engine.restore(0).unwrap();
    engine.patch(0, &Patch::new()).unwrap();
    assert_eq!(total_after_a_step(&mut engine), 4);
}

#[test]
fn a_match_keeps_its_packs_and_a_refusal_changes_nothing() {
    let mut engine = try_packs(&[data("least", number("2"))]).unwrap();
    engine.use_packs(&[data("least", number("3"))]).unwrap();
    assert_eq!(total_after_a_step(&mut engine), 2);
    assert!(engine.use_packs(&[data("least", number("4")), vec![]]).is_err());
    engine.start(&Setup::new(1, 1)).unwrap();
    assert_eq!(total_after_a_step(&mut engine), 3);
    engine.use_packs(&[]).unwrap();
    engine.start(&Setup::new(1, 1)).unwrap();
    assert_eq!(total_after_a_step(&mut engine), 1);
}

#[test]
fn a_failed_check_blames_the_last_pack_that_set_the_value() {
    let (least, most) = (|text| data("least", number(text)), |text| data("most", number(text)));
    fails_with(try_packs(&[most("7"), most("101"), least("1")]), "pack 2: most: must be from 0 to 100, not 101");
    fails_with(try_packs(&[least("4"), most("3"), asset("a.map", &[])]), "pack 2: most: least cannot be above");
    fails_with(try_packs(&[most("3"), least("4")]), "pack 2: least: least cannot be above");
    fails_with(try_packs(&[most("3"), asset("a.png", &[])]), "pack 2: it is no map");
    assert!(try_packs(&[least("50"), most("101"), most("60")]).is_ok());
}

#[test]
fn a_game_without_data_says_so() {
    let mut duel = Engine::<Duel>::new();
    fails_with(duel.use_packs(&[data("least", number("1"))]), "takes no data packs");
    assert_eq!(duel.use_packs(&[asset("any", b"thing")]), Ok(()));
    assert_eq!(duel.describe().unwrap().data, None);

    let counter = Engine::<Counter>::new().describe().unwrap();
    let Some(Shape::Named(index)) = counter.data else { panic!("the data is not described") };
    assert_eq!(counter.types[index as usize].name, "Tuning");
}

#[test]
fn only_the_canonical_form_is_read() {
    for text in ["", "-", "-0", "+1", "01", "1.", ".5", "1.0", "1.50", "1e1", "1.2.3", "--1", &"1".repeat(101)] {
        fails_with(try_packs(&[data("least", number(text))]), "not in its shortest form");
    }
    for keys in [["most", "least"], ["most", "most"]] {
        let pack = Content::Data(entries(keys.map(|key| (key, number("1"))))).to_pack();
        fails_with(try_packs(&[pack]), "out of order or repeated");
    }
    for name in ["", "..", "../a.map", "c\\a.map", "\n.map", &"a".repeat(256)] {
        fails_with(try_packs(&[asset(name, &[])]), "an asset's name");
    }
    fails_with(try_packs(&[[data("least", number("1")), vec![0]].concat()]), "bytes left over");
    fails_with(try_packs(&[b"PHXPACK\x02".into()]), "format version 2");
    fails_with(try_packs(&[b"least = 1".into()]), "it is no pack");
}

#[test]
fn every_limit_holds() {
    let nested = |depth| data("marks", (1..depth).fold(number("1"), |item, _| Item::List(vec![item])));
    fails_with(try_packs(&[nested(MAX_PACK_DEPTH)]), "marks.0: expected a whole number");
    fails_with(try_packs(&[nested(MAX_PACK_DEPTH + 1)]), "nest more than 16 deep");
    fails_with(try_packs(&[[&b"PHXPACK\x01\x00\x01\x00"[..], &[3, 1].repeat(100_000)].concat()]), "nest more than");
    fails_with(try_packs(&[data("chain", number("1"))]), "chain: values nest more than");

    assert!(try_packs(&vec![asset("a.map", &[]); MAX_PACKS]).is_ok());
    fails_with(try_packs(&vec![asset("a.map", &[]); MAX_PACKS + 1]), "pack 65: a match takes at most 64 packs");
    fails_with(try_packs(&[vec![0; MAX_PACK_BYTES + 1]]), "bytes in all");
    let half = data("names", Item::Table(entries([("1", Item::Text("x".repeat(MAX_PACK_DATA_BYTES / 2)))])));
    fails_with(try_packs(&[half.clone(), half]), "pack 2: the data packs pass");
}

#[test]
fn damaged_packs_never_panic() {
    let whole = Content::Data(entries([
        ("least", number("-12")),
        ("marks", Item::List(vec![number("1"), number("2")])),
        ("names", Item::Table(entries([("3", Item::Text("x".into()))]))),
    ]))
    .to_pack();
    assert!(try_packs(std::slice::from_ref(&whole)).is_ok());
    assert!((0..whole.len()).all(|len| try_packs(&[whole[..len].into()]).is_err()));
    for_all(400, vec((8..whole.len(), prop_oneof![0..6u8, b'-'..=b'9', any::<u8>()]), 1..3), |changes| {
        let mut pack = whole.clone();
        changes.into_iter().for_each(|(at, byte)| pack[at] = byte);
        match try_packs(&[pack]) {
            Ok(mut engine) => assert!(engine.step().is_ok()),
            Err(fault) => assert!(matches!(fault, Fault::Pack(error) if error.pack == Some(0))),
        }
    });
}

struct Level(u8);

impl pack::Asset for Level {
    const NAME: &str = "level";

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        bytes.first().map(|&size| Self(size)).ok_or("it is empty".into())
    }
}

#[derive(World)]
struct Maze {
    size: Value<u8>,
}

impl Game for Maze {
    const NAME: &str = "maze";
    type Command = ();
    type Event = ();

    fn packs(intake: &mut Intake) {
        intake.asset::<Level>();
    }

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        Ok(Self { size: Value::new(setup.packs().get::<Level>()?.0) })
    }

    fn command(&mut self, _: Seat, (): (), _: &mut Turn) -> Result<(), Refusal> {
        Ok(())
    }

    fn queries(queries: &mut Queries<Self>) {
        queries.add_with_packs("level", |_, packs, _, (): ()| packs.get::<Level>().unwrap().0);
    }
}

#[test]
fn an_asset_is_parsed_as_it_is_loaded_and_queries_read_that_of_the_match() {
    let asset = |name: &str, bytes: &[u8]| Content::Asset { name: name.into(), bytes: bytes.into() }.to_pack();
    let mut engine = Engine::<Maze>::new();
    fails_with(engine.start(&Setup::new(1, 1)), "the game needs the pack level");
    fails_with(engine.use_packs(&[asset("level", &[])]), "it is empty");
    engine.use_packs(&[asset("level", &[3]), asset("level", &[5]), asset("other", &[])]).unwrap();
    engine.start(&Setup::new(1, 1)).unwrap();
    engine.use_packs(&[asset("level", &[7])]).unwrap();
    assert_eq!((*engine.world().unwrap().size, engine.query("level", Seat(0), &[])), (5, Ok(vec![5])));
}
