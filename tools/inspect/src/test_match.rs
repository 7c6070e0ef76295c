//! A match that a test plays by hand, in the game's own types.

use phalanx_core::{
    Engine, Fault, Game, Node, PieceId, Portable, Refusal, Seat, SeatChange, Simulation, compare, json,
    schema::{Description, PartKind},
};
use phalanx_netcode::{Mirror, glance};
use serde_json::{Map, Value};

/// A match for a test of the rules, from [`SelfTest::start`](crate::SelfTest::start). Its methods panic where the
/// engine fails, as on a query that the game lacks.
///
/// ```no_run
/// # use phalanx_core::*;
/// # fn test<MyGame: Game>(order: MyGame::Command) -> Result<(), phalanx_inspect::Failure> {
/// let mut play = phalanx_inspect::SelfTest::of::<MyGame>().seats(3).start()?;
/// assert_eq!(play.send(Seat(1), &order), Err("it is not your move".into()));
/// play.step();
/// assert!(play.seen_by(Some(Seat(1)))["deck"].is_null());
/// # Ok(()) }
/// ```
pub struct TestMatch<G: Game> {
    engine: Engine<G>,
    turn: u64,
    /// Those of the last step.
    events: Vec<Vec<u8>>,
}

impl<G: Game> TestMatch<G> {
    pub(crate) fn new(engine: Engine<G>, turn: u64) -> Self {
        Self { engine, turn, events: Vec::new() }
    }

    /// The world as it stands.
    pub fn world(&self) -> &G {
        self.engine.world().expect("the match has started")
    }

    /// The world, to set up a position. It changes as by a command, so what is spawned appears at the next step.
    pub fn world_mut(&mut self) -> &mut G {
        sure(self.engine.rig())
    }

    /// Gives a command in the coming turn.
    #[track_caller]
    pub fn send(&mut self, seat: Seat, command: &G::Command) -> Result<(), Refusal> {
        sure(self.engine.command(seat, &command.to_bytes())).map_or(Ok(()), Err)
    }

    /// Lets a seat change hands in the coming turn.
    #[track_caller]
    pub fn change_seat(&mut self, change: SeatChange) {
        sure(self.engine.change_seat(change));
    }

    /// Finishes the turn, and returns its events.
    #[track_caller]
    pub fn step(&mut self) -> Vec<G::Event> {
        let stepped = sure(self.engine.step());
        (self.turn, self.events) = (stepped.turn, stepped.events);
        self.events.iter().map(|event| sure(Portable::from_bytes(event))).collect()
    }

    /// The answer to one of the game's queries.
    #[track_caller]
    pub fn query<A: Portable>(&mut self, name: &str, seat: Seat, question: &impl Portable) -> A {
        sure(A::from_bytes(&sure(self.engine.query(name, seat, &question.to_bytes()))))
    }

    /// What a thin client in this seat, or an observer, is sent of the last step's world, as JSON by the parts' names.
    ///
    /// A table or grid is an object of columns, each a list. A map is a list of `[key, value]`, and a hidden value is
    /// null. `$events` has that step's events. Call it between a step and the next command.
    #[track_caller]
    pub fn seen_by(&mut self, seat: Option<Seat>) -> Value {
        let (mut mirror, events) = sure(glance(&mut self.engine, self.turn, seat, &self.events));
        let game = sure(mirror.describe());
        let events = events.iter().map(|event| sure(json::decode(&game.types, &game.event, event))).collect();
        let part = |part: usize| (game.parts[part].name.clone(), sure(read(&mut mirror, &game, self.turn, part)));
        (1..game.parts.len()).map(part).chain([("$events".into(), events)]).collect()
    }

    /// The engine, for all else: prints, saves and rollbacks. Steps must go through [`step`](Self::step).
    pub fn engine(&mut self) -> &mut Engine<G> {
        &mut self.engine
    }
}

#[track_caller]
fn sure<T>(result: Result<T, impl std::fmt::Display>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

fn read(mirror: &mut Mirror, game: &Description, turn: u64, part: usize) -> Result<Value, Fault> {
    let (info, part, mut columns) = (&game.parts[part], part as u32, Map::new());
    for ((column, rows), index) in info.columns.iter().zip(mirror.branch(turn, Node::Part(part))?.head).zip(0..) {
        let piece = |at| mirror.piece(turn, PieceId { part, column: index, index: at });
        let bytes = (0..compare::pieces(info, rows)).map(piece).collect::<Result<Vec<_>, _>>()?.concat();
        let (types, shape) = (&game.types, &column.shape);
        let items = match (&info.kind, column.size) {
            (PartKind::Value, _) if rows == 0 => return Ok(Value::Null),
            (PartKind::Value, _) => return Ok(sure(json::decode(types, shape, &bytes))),
            (_, None) => return Ok(sure(json::decode_all(types, shape, &bytes)).into()),
            (_, Some(size)) => bytes.chunks(size as usize).map(|row| sure(json::decode_stored(types, shape, row))),
        };
        if column.name != "$slots" {
            columns.insert(column.name.clone(), items.collect());
        }
    }
    Ok(columns.into())
}
