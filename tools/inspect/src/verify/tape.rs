//! A match, or the known-answer vectors, as a list of ABI calls.

use phalanx_core::{
    Fault, Portable, Print, Refusal, Seat, Setup,
    abi::{Op, Reply},
};
use phalanx_netcode::{
    Entry,
    file::{Error, Timeline},
};

const ANSWERS: &str = include_str!("../../vectors/answers.txt");

#[derive(Default)]
pub(super) struct Tape {
    pub calls: Vec<Call>,
}

#[derive(Clone)]
pub(super) struct Call {
    pub op: Op,
    pub input: Vec<u8>,
    /// The turn that it belongs to.
    pub turn: u64,
    pub expected: Option<Vec<u8>>,
}

impl Tape {
    pub fn of_match(file: &Timeline<'_>, packs: &[Vec<u8>], turns: u64) -> Result<Self, Error> {
        let (mut tape, first) = (Self::default(), file.first());
        if !packs.is_empty() {
            tape.push(Op::UsePacks, packs.to_vec().to_bytes(), first);
        }
        if file.landmark(first).is_none() {
            tape.push(Op::Start, file.header().setup.to_bytes(), first);
        }
        let all = std::iter::successors(Some(first), |&turn| file.after(turn));
        for (turn, _) in all.zip(0..=turns) {
            for entry in file.entries(turn) {
                for command in entry.commands() {
                    tape.push(Op::Command, (command.seat, command.bytes.clone()).to_bytes(), turn);
                }
                if let Some(change) = entry.seat_change() {
                    tape.push(Op::ChangeSeat, change.to_bytes(), turn);
                }
                if matches!(entry, Entry::Turn(_)) {
                    tape.push(Op::Step, Vec::new(), turn);
                }
            }
            if file.landmark(turn).is_some_and(|landmark| landmark.rebase) {
                tape.push(Op::Load, file.world(turn)?.unwrap_or_default(), turn);
            }
            let expected = file.print(turn).map(|print| print.to_bytes());
            tape.calls.push(Call { op: Op::Print, input: turn.to_bytes(), turn, expected });
        }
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

    /// The calls up to the print of `turn`.
    pub fn up_to(&self, turn: u64) -> Self {
        Self { calls: self.calls.iter().take_while(|call| call.turn <= turn).cloned().collect() }
    }

    pub fn push(&mut self, op: Op, input: Vec<u8>, turn: u64) {
        self.calls.push(Call { op, input, turn, expected: None });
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
