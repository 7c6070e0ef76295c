//! Both sides of the module ABI, joined without any wasm between them.

use std::{cell, collections::BTreeSet, fmt::Debug, rc::Rc};

use phalanx_core::{
    abi::{self, Instance, Module, Op, Reply, serve},
    *,
};
use proptest::{collection::vec, prelude::*};

use crate::{fails_with, for_all, game::Duel, lab::started};

/// An instance that answers with a closure.
struct Answering<F>(F);

impl<F: FnMut(Op, &[u8]) -> Result<Reply, Fault> + 'static> Instance for Answering<F> {
    fn call(&mut self, op: Op, input: &[u8]) -> Result<Reply, Fault> {
        self.0(op, input)
    }
}

/// Makes every call, well and badly, and returns what each gave.
fn transcript(simulation: &mut dyn Simulation) -> Vec<Result<String, Fault>> {
    fn shown(result: Result<impl Debug, Fault>) -> Result<String, Fault> {
        result.map(|value| format!("{value:?}"))
    }
    let snapshot = started::<Duel>(&Setup::new(5, 3), 0).save(0).unwrap();
    let map = pack::Content::Asset { name: "map".into(), bytes: vec![1] }.to_pack();
    let deck = PieceId { part: 3, column: 0, index: 0 };
    let mut results = vec![shown(simulation.describe()), shown(simulation.keep_checkpoints(Retention::turns(3)))];
    results.extend([shown(simulation.data()), shown(simulation.constants())]);
    for seats in [9, 2] {
        results.extend([
            shown(simulation.use_packs(&[map[..if seats == 2 { map.len() } else { 9 }].into()])),
            shown(simulation.seat_options(&Setup::new(1, seats))),
            shown(simulation.start(&Setup::new(1, seats))),
            shown(simulation.change_seat(SeatChange::new(Seat(1), Holder::Ai))),
            shown(simulation.command(Seat(0), &[0])),
            shown(simulation.command(Seat(0), &[20])),
            shown(simulation.step()),
            shown(simulation.print(1)),
            shown(simulation.save(0)),
            shown(simulation.suggest(Seat(1))),
            shown(simulation.query("lead", Seat(1), &[0])),
            shown(simulation.sight(Some(Seat(1)))),
            shown(simulation.branch(1, Node::Chunk(1, 0))),
            shown(simulation.restore(0)),
            shown(simulation.patch(0, &[(deck, vec![7])].into())),
            shown(simulation.piece(0, deck)),
            shown(simulation.drop_caches()),
            shown(simulation.is_busy()),
            shown(simulation.load(&snapshot[..if seats == 2 { snapshot.len() } else { 20 }])),
            shown(simulation.migrate(&snapshot[..if seats == 2 { snapshot.len() } else { 20 }], &Handover::default())),
            shown(simulation.print(0)),
            shown(simulation.corrupt(Spot { part: if seats == 2 { 3 } else { 9 }, column: 0, row: 0 })),
        ]);
    }
    results
}

#[test]
fn every_call_gives_through_a_module_what_it_gives_directly() {
    let (mut served, ops) = (Engine::<Duel>::new(), Rc::new(cell::RefCell::new(BTreeSet::new())));
    let made = ops.clone();
    let through = transcript(&mut Module::new(Answering(move |op, input: &[u8]| {
        made.borrow_mut().insert(op as u32);
        Ok(serve(&mut served, op as u32, input))
    })));
    let direct = transcript(&mut Engine::<Duel>::new());
    assert_eq!(through, direct);

    let (unstarted, playing) = direct[4..].split_at(22);
    assert!(unstarted.iter().all(Result::is_err) && playing.iter().all(Result::is_ok), "{direct:?}");
    assert_eq!(direct[2], Err(Fault::Unsupported));
    assert_eq!(unstarted[6], Err(Fault::NotStarted));
    let unknown = Reply { failed: true, bytes: Fault::Unsupported.to_bytes() };
    assert_eq!(serve(&mut Engine::<Duel>::new(), ops.borrow().len() as u32, &[]), unknown, "some call was not made");
}

#[test]
fn rubbish_calls_never_panic() {
    let call = (0..25u32, vec(prop_oneof![6 => 0..4u8, 1 => any::<u8>()], 0..6));
    for_all(60, vec(call, 60), |calls| {
        let mut engine = started::<Duel>(&Setup::new(1, 2), 2);
        for (op, input) in calls {
            let reply = serve(&mut engine, op, &input);
            assert!(!reply.failed || Fault::from_bytes(&reply.bytes).is_ok());
        }
        assert!(engine.step().is_ok());
    });
}

#[test]
fn a_trapped_instance_is_never_called_again() {
    let (trap, calls) = (Fault::Panic("boom".into()), Rc::new(cell::Cell::new(0)));
    let (thrown, counted) = (trap.clone(), calls.clone());
    let mut module = Module::new(Answering(move |_, _: &[u8]| {
        counted.set(counted.get() + 1);
        Err(thrown.clone())
    }));
    assert_eq!((module.step(), module.print(0)), (Err(trap.clone()), Err(trap.clone())));
    assert_eq!(calls.get(), 1);
}

#[test]
fn a_malformed_answer_or_another_version_is_named() {
    for failed in [false, true] {
        let mut module = Module::new(Answering(move |_, _: &[u8]| Ok(Reply { failed, bytes: vec![0xff] })));
        fails_with(module.step(), "the module's answer to Step is malformed");
    }
    assert_eq!(abi::check_version(abi::VERSION), Ok(()));
    fails_with(abi::check_version(99), "the module has ABI version 99");
}
