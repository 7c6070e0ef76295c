//! Cuts a script down to the inputs that matter.

use crate::script::Input;

/// Takes out ever smaller runs of inputs for as long as the fault remains, and the turns after it.
///
/// `fails` gives the number of turns after which a script shows the fault, if it does. Returns whether no single input
/// can go; it gives up when `go_on` says so.
pub(super) fn shrink<E>(
    turns: &mut Vec<Vec<Input>>,
    mut fails: impl FnMut(&[Vec<Input>]) -> Result<Option<usize>, E>,
    go_on: impl Fn() -> bool,
) -> Result<bool, E> {
    let count = |turns: &[Vec<Input>]| turns.iter().map(Vec::len).sum::<usize>();
    let mut run = count(turns);
    loop {
        let (mut from, mut shrank) = (0, false);
        while from < count(turns) {
            if !go_on() {
                return Ok(false);
            }
            let (mut fewer, mut places) = (turns.clone(), 0..);
            for inputs in &mut fewer {
                inputs.retain(|_| places.next().is_some_and(|place| !(from..from + run).contains(&place)));
            }
            match fails(&fewer)? {
                Some(played) => {
                    fewer.truncate(played);
                    (*turns, shrank) = (fewer, true);
                }
                None => from += run,
            }
        }
        if run <= 1 && !shrank {
            return Ok(true);
        }
        run = run.min(count(turns)).div_ceil(2).max(1);
    }
}

#[cfg(test)]
mod tests {
    use phalanx_core::Seat;

    use super::*;

    fn command(byte: u8) -> Input {
        Input::Command(Seat(0), vec![byte])
    }

    #[test]
    fn only_the_inputs_that_matter_remain_unless_it_gives_up() {
        let whole = Vec::from_iter((0..100).map(|turn| vec![command(2 * turn), command(2 * turn + 1)]));
        let mut tries = 0;
        let mut fails = |turns: &[Vec<Input>]| {
            tries += 1;
            let found = [7, 8, 150].map(|byte| turns.iter().position(|inputs| inputs.contains(&command(byte))));
            Ok::<_, ()>(found.into_iter().try_fold(0, |_, turn| Some(turn? + 1)))
        };
        let mut turns = whole.clone();
        assert_eq!((shrink(&mut turns, &mut fails, || false), &turns), (Ok(false), &whole));
        assert_eq!(shrink(&mut turns, &mut fails, || true), Ok(true));
        assert_eq!((turns.len(), turns.concat()), (76, [7, 8, 150].map(command).into()));
        assert!(tries < 60, "{tries}");
    }
}
