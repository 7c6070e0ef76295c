//! Every known answer, asked of the natively linked game.

use phalanx_core::{Engine, Portable, Seat, Setup, Simulation};
use phalanx_vectors::Vectors;

fn ask(question: &str) -> String {
    let mut engine = Engine::<Vectors>::new();
    engine.start(&Setup::new(0, 1)).unwrap();
    let mut words = question.split(' ').map(String::from);
    let question = (words.next().unwrap(), words.collect::<Vec<_>>());
    String::from_bytes(&engine.query("answer", Seat(0), &question.to_bytes()).unwrap()).unwrap()
}

#[test]
fn every_line_gets_its_known_answer() {
    let lines: Vec<_> = include_str!("../answers.txt").lines().filter(|line| !line.starts_with('#')).collect();
    assert!(lines.len() > 300, "only {} vectors", lines.len());
    let wrong = lines.iter().filter_map(|line| {
        let (question, known) = line.split_once(" = ").unwrap();
        Some(ask(question)).filter(|found| found != known).map(|found| format!("{line}, but found {found}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn a_bad_question_is_answered_as_such() {
    for question in ["fix32", "fix32.add 1", "fix32.add 1 2 3", "fix32.add 1 x", "print.bytes 99999999", "decode.u16 0"]
    {
        assert_eq!(ask(question), "bad question", "{question}");
    }
}
