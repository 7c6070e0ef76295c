//! The rules must give the same world however a client got there: by playing, rolling back or loading.

use phalanx_inspect::{Failure, SelfTest};
use territory::Territory;
use territory::map::{self, Ground};

/// On a small map nations soon meet, and a debug build can reload it in every turn. `phalanx check` plays the real one.
#[test]
fn every_client_gets_the_same_world() -> Result<(), Failure> {
    let mut row = [Ground::Plain; 48];
    (row[0], row[20], row[40]) = (Ground::Sea, Ground::Hill, Ground::Mountain);
    SelfTest::of::<Territory>().asset(map::FILE, &map::encode(48, 32, &row.repeat(32))).seats(8).turns(120).run()?;
    Ok(())
}
