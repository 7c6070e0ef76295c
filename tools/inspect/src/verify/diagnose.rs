//! From a target that differs to the fields and the likely cause.

use phalanx_core::{
    Branch, Node, Portable, Simulation,
    abi::{Instance, Module, Op},
    compare::{self, Difference},
    schema::Description,
};
use phalanx_host_native::Compiled;

use super::{Harness, Target, Verdict, runner, tape::Tape};
use crate::SHOWN_FIELDS;

/// The differing pieces that are fetched from a target. They cross as text, through a browser's console.
const FETCHED_PIECES: usize = 16;

/// The differing fields that are looked at for a pattern: all those of a few pieces.
const STUDIED_FIELDS: usize = 1 << 14;

const RANDOM: &str = "it gives another print each time it runs, so the rules depend on the order of a HashMap or HashSet, \
    on an address, a clock or a thread. Use a BTreeMap, and the turn's dice.";
const OVERFLOW: &str = "an integer overflows, which panics in a debug build and wraps elsewhere. Use saturating, wrapping \
    or checked arithmetic there.";
const PROFILE: &str = "code runs only in a debug build: a `debug_assert!` that fails or has an effect, or \
    `cfg!(debug_assertions)`.";
const ORDER: &str = "the same values lie in another order, so an unstable sort (`sort_unstable`, `select_nth_unstable`) \
    has placed ties differently. Use a stable sort, or a key that includes the id.";
const WIDTH: &str = "the values agree in their low 32 bits, so the rules depend on pointer width: a `usize` has 32 bits in \
    a module and 64 natively. Compute in `u32` or `u64`, and use `usize` only to index.";
const NATIVE: &str = "the rules depend on pointer width (arithmetic in `usize`, `size_of`, `Hash`), on how an unstable sort \
    places ties, or on a float.";
const ENGINE: &str = "one module gives two results, so the rules use a float, whose NaN bits may differ between engines, or \
    they come near this engine's limit on stack or memory.";
const RECORDING: &str = "the module under wasmtime does not give the recorded print either. Whoever recorded it had other \
    state: a static, a stale Cache or a read that writes, which `phalanx check GAME --commands FILE` looks for; or it ran \
    a native build that differs.";

/// Why a target differs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The target that differs first.
    pub target: Target,
    /// The turn on which it does.
    pub turn: u64,
    /// The first fields that differ then. Ours are the target's, and theirs those of the module under wasmtime.
    pub fields: Vec<Difference>,
    /// What most likely lies behind it.
    pub cause: &'static str,
}

impl Harness<'_> {
    /// Looks into the earliest difference, if there is one, by playing up to there twice more on that target.
    pub fn diagnose(&self, verdicts: &[(Target, Verdict)]) -> Option<Diagnosis> {
        let differing = verdicts.iter().filter_map(|(target, verdict)| match verdict {
            Verdict::Differs(turn, how) => Some((*target, *turn, how)),
            _ => None,
        });
        let (target, turn, how) = differing.min_by_key(|&(target, turn, _)| (turn, target == Target::X86Debug))?;
        let mut tape = self.game.1.up_to(turn);
        let (mut fields, steady) = self.fields(target, turn, &mut tape).unwrap_or((Vec::new(), true));
        let release_agrees = verdicts.iter().any(|row| matches!(row, (Target::X86Release, Verdict::Agrees(_))));
        let cause = match target {
            _ if !steady => RANDOM,
            Target::X86Debug if how.contains("with overflow") => OVERFLOW,
            _ if self.unrecorded.is_some_and(|first| first <= turn) => RECORDING,
            Target::X86Debug if release_agrees => PROFILE,
            Target::X86Debug | Target::X86Release | Target::Aarch64 => pattern(&fields),
            _ => ENGINE,
        };
        fields.truncate(SHOWN_FIELDS);
        Some(Diagnosis { target, turn, fields, cause })
    }

    /// The differing fields after `turn`, where `tape` ends, and whether the target gave the same print both times.
    fn fields(&self, target: Target, turn: u64, tape: &mut Tape) -> Option<(Vec<Difference>, bool)> {
        let (subject, game) = (&self.game.0, &self.description);
        let mut instance = Compiled::new(subject.module).ok()?.instantiate(self.time_limit).ok()?.into_inner();
        tape.calls.iter().try_for_each(|call| instance.call(call.op, &call.input).map(drop)).ok()?;
        let (mut reference, played) = (Module::new(instance), tape.calls.len());
        // The print, and the answer to each question; no bytes where the target lacks what was asked for.
        let mut ask = |op, questions: Vec<Vec<u8>>| {
            tape.calls.truncate(played);
            questions.into_iter().for_each(|question| tape.push(op, question, turn));
            let replies = runner::play(target, subject, tape, self.time_limit).ok()?.replies;
            let (print, answers) = replies.get(played - 1..tape.calls.len())?.split_first()?;
            let answers = answers.iter().map(|reply| if reply.failed { Vec::new() } else { reply.bytes.clone() });
            Some((print.clone(), Vec::from_iter(answers)))
        };

        let nodes = nodes(game, &mut reference, turn)?;
        let (first, answers) = ask(Op::Branch, nodes.iter().map(|(node, _)| (turn, *node).to_bytes()).collect())?;
        let (mut fields, mut odd, mut heads) = (Vec::new(), Vec::new(), [Vec::new(), Vec::new()]);
        for ((node, ours), answer) in nodes.into_iter().zip(answers) {
            let theirs = Branch::from_bytes(&answer).unwrap_or(Branch { head: Vec::new(), children: Vec::new() });
            if let Node::Chunk(part, chunk) = node {
                let sides = [(&heads[0][..], &ours.children[..]), (&heads[1], &theirs.children)];
                odd.extend(compare::in_chunk(&game.parts[part as usize], part, chunk, sides));
            } else if let Node::Part(part) = node {
                fields.extend(compare::in_length(&game.parts[part as usize], &ours.head, &theirs.head));
                heads = [ours.head, theirs.head];
            }
        }
        odd.truncate(FETCHED_PIECES);
        let (second, pieces) = ask(Op::Piece, odd.iter().map(|piece| (turn, piece.id).to_bytes()).collect())?;
        for (piece, bytes) in odd.iter().zip(pieces) {
            let limit = STUDIED_FIELDS.saturating_sub(fields.len());
            fields.extend(compare::in_piece(game, &mut reference, turn, piece.id, &bytes, limit).ok()?);
        }
        fields.iter_mut().for_each(|field| std::mem::swap(&mut field.ours, &mut field.theirs));
        Some((fields, first == second))
    }
}

/// Each part of the print tree, followed by its chunks.
fn nodes(game: &Description, world: &mut dyn Simulation, turn: u64) -> Option<Vec<(Node, Branch)>> {
    let mut nodes = Vec::new();
    for part in 0..game.parts.len() as u32 {
        let chunks = world.branch(turn, Node::Part(part)).ok()?.children.len() as u32;
        for node in [Node::Part(part)].into_iter().chain((0..chunks).map(|chunk| Node::Chunk(part, chunk))) {
            nodes.push((node, world.branch(turn, node).ok()?));
        }
    }
    Some(nodes)
}

/// What the values suggest, where a native build differs from the module.
fn pattern(fields: &[Difference]) -> &'static str {
    let number = |value: &Option<String>| value.as_ref()?.trim_matches('"').parse::<i128>().ok();
    let same_low_bits = |field: &Difference| {
        number(&field.ours).zip(number(&field.theirs)).is_some_and(|(ours, theirs)| ours as u32 == theirs as u32)
    };
    let shuffled = |column: &[Difference]| {
        let (mut ours, mut theirs): (Vec<_>, Vec<_>) = column.iter().map(|field| (&field.ours, &field.theirs)).unzip();
        ours.sort();
        theirs.sort();
        ours == theirs
    };
    match () {
        () if fields.iter().any(same_low_bits) => WIDTH,
        () if fields.chunk_by(|a, b| (&a.part, &a.column) == (&b.part, &b.column)).any(shuffled) => ORDER,
        () => NATIVE,
    }
}
