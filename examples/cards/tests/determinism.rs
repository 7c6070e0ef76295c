//! The rules must give the same world however a client got there: by playing, rolling back or loading.

use phalanx_inspect::{Failure, SelfTest};

#[test]
fn every_client_gets_the_same_world() -> Result<(), Failure> {
    for seed in 1..=3 {
        SelfTest::of::<cards::Cards>().seed(seed).seats(seed as u16 + 2).run()?;
    }
    Ok(())
}
