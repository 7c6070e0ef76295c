//! A match, or the known-answer vectors, as a list of ABI calls.

use std::collections::BTreeMap;

use phalanx_core::{
    Fault, Portable, Print, Refusal, Seat, Setup,
    abi::{Op, Reply},
};
use phalanx_netcode::{
    Entry,
    file::{Error, Reader, Record},
};

const ANSWERS: &str = include_str!("../../vectors/answers.txt");

#[derive(Default)]
pub(super) struct Tape {
    pub calls: Vec<Call>,
}

pub(super) struct Call {
    pub op: Op,
    pub input: Vec<u8>,
    /// The turn that it belongs to.
    pub turn: u64,
    pub expected: Option<Vec<u8>>,
}

impl Tape {
    pub fn of_match(mut file: Reader<'_>, packs: &[Vec<u8>], turns: u64) -> Result<Self, Error> {
        let (mut tape, mut played) = (Self::default(), 0);
        let mut turn = file.ledger().turn;
        if !packs.is_empty() {
            tape.push(Op::UsePacks, packs.to_vec().to_bytes(), turn);
        }
        let first = tape.calls.len();
        tape.push(Op::Start, file.header().setup.to_bytes(), turn);
        // Where each turn's print is asked for.
        let mut prints = BTreeMap::from([(turn, tape.push(Op::Print, turn.to_bytes(), turn))]);
        while let Some(record) = file.next().transpose()? {
            match record {
                Record::Print(turn, print) => tape.expect(&prints, turn, print),
                Record::Rebase(snapshot) if played < turns => {
                    // A save starts here, and not from its setup.
                    if played == 0 {
                        tape.calls.truncate(first);
                    }
                    turn = snapshot.ledger.turn;
                    tape.push(Op::Load, snapshot.unpack()?, turn);
                    prints = [(turn, tape.push(Op::Print, turn.to_bytes(), turn))].into();
                    tape.expect(&prints, turn, snapshot.print);
                }
                Record::Entry(entry) if played < turns => {
                    for command in entry.commands() {
                        tape.push(Op::Command, (command.seat, command.bytes.clone()).to_bytes(), turn + 1);
                    }
                    if let Some(change) = entry.seat_change() {
                        tape.push(Op::ChangeSeat, change.to_bytes(), turn + 1);
                    }
                    if matches!(entry, Entry::Turn(_)) {
                        (turn, played) = (turn + 1, played + 1);
                        tape.push(Op::Step, Vec::new(), turn);
                        prints.insert(turn, tape.push(Op::Print, turn.to_bytes(), turn));
                    }
                }
                _ => {}
            }
        }
        // What follows the last turn has no print to show in.
        while tape.calls.pop_if(|call| call.op != Op::Print).is_some() {}
        Ok(tape)
    }

    pub fn of_vectors() -> Self {
        let call = |op, input, expected| Call { op, input, turn: 0, expected: Some(expected) };
        let vectors = ANSWERS.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
            let (question, answer) = line.split_once(" = ").expect("each vector has an answer");
            let mut words = question.split(' ').map(String::from);
            let question = (words.next().unwrap_or_default(), Vec::from_iter(words)).to_bytes();
            call(Op::Query, (String::from("answer"), Seat(0), question).to_bytes(), String::from(answer).to_bytes())
        });
        Self { calls: [call(Op::Start, Setup::new(0, 1).to_bytes(), Vec::new())].into_iter().chain(vectors).collect() }
    }

    pub fn count(&self, op: Op) -> usize {
        self.calls.iter().filter(|call| call.op == op).count()
    }

    /// Returns where the call stands.
    fn push(&mut self, op: Op, input: Vec<u8>, turn: u64) -> usize {
        self.calls.push(Call { op, input, turn, expected: None });
        self.calls.len() - 1
    }

    fn expect(&mut self, prints: &BTreeMap<u64, usize>, turn: u64, print: Print) {
        if let Some(&index) = prints.get(&turn) {
            self.calls[index].expected = Some(print.to_bytes());
        }
    }
}

pub(super) fn fault(reply: &Reply) -> Fault {
    Fault::from_bytes(&reply.bytes).unwrap_or_else(|error| Fault::Host(format!("a fault is malformed: {error}")))
}

pub(super) fn print(reply: &Reply) -> Print {
    Print::from_bytes(&reply.bytes).unwrap_or_default()
}

impl Call {
    /// Says how a reply differs from the expected one.
    pub fn explain(&self, reply: &Reply) -> String {
        let both = |show: fn(&[u8]) -> Option<String>| {
            [&reply.bytes, self.expected.as_ref().unwrap_or(&reply.bytes)].map(|bytes| show(bytes).unwrap_or_default())
        };
        match self.op {
            _ if reply.failed => fault(reply).to_string(),
            Op::Print => {
                let [found, expected] = both(|bytes| Some(Print::from_bytes(bytes).ok()?.to_string()));
                format!("the print is {found}, not {expected}")
            }
            Op::Command => {
                let [found, expected] = both(|bytes| {
                    Portable::from_bytes(bytes).ok().map(|refusal: Option<Refusal>| {
                        refusal.map_or("accepted".into(), |why| format!("refused ({why})"))
                    })
                });
                format!("a command is {found}, not {expected}")
            }
            Op::Query => {
                let [found, expected] = both(|bytes| String::from_bytes(bytes).ok());
                let (_, _, question) = <(String, Seat, Vec<u8>)>::from_bytes(&self.input).unwrap_or_default();
                let (name, arguments) = <(String, Vec<String>)>::from_bytes(&question).unwrap_or_default();
                format!("`{name} {}` gives {found}, not {expected}", arguments.join(" "))
            }
            _ => "the events, outcome or speed condition differ".into(),
        }
    }
}
