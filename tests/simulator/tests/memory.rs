//! The memory of rooms and clients stays flat in a long match full of faults.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

use phalanx_netcode::{Patience, wire::Control};
use phalanx_simulator::{Game, Net, Who, secs};

thread_local! {
    /// Bytes that this thread has taken and not given back.
    static IN_USE: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

#[allow(unsafe_code)]
// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        IN_USE.set(IN_USE.get() + layout.size() as isize);
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        IN_USE.set(IN_USE.get() - layout.size() as isize);
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Some hundred turns with one fault. Returns the bytes in use, without the events and the relay's disk and log.
fn round(net: &mut Net, number: usize) -> isize {
    let who = Who(number % 4);
    match number % 7 {
        0 => net.cut(who),
        1 => net.cut_unnoticed(who),
        2 => net.half_open(who),
        3 => net.stall(who, secs(3)),
        4 => {
            net.crash(who);
            net.restart(who);
            net.peers.swap_remove(who.0);
        }
        5 => {
            net[Who(0)].client.control(Control::Pause(true)).unwrap();
            net[Who(1)].client.send(vec![0; 5000]).unwrap();
            net.run_for(secs(1));
            net[Who(0)].client.control(Control::Pause(false)).unwrap();
        }
        _ => {
            net[who].line.reads = [false; 2];
            net.run_for(secs(15));
            net[who].line.reads = [true; 2];
        }
    }
    net.play(500);
    net.assert_agreement();
    assert_eq!(net.living().count(), 4);
    net.peers.iter_mut().for_each(|peer| peer.events = Vec::new());
    net.relays[0].closed = Vec::new();
    IN_USE.get() - net.relays[0].journal().bytes.capacity() as isize
}

#[test]
fn memory_does_not_grow_with_the_age_of_a_match() {
    // Each stretch has every fault for every client, and is long enough to fill all that is kept.
    const STRETCH: usize = 28;
    let stretches = if std::env::var_os("PHALANX_LONG").is_some() { 20 } else { 4 };
    for patience in [Patience::Unlimited, Patience::Turns(0)] {
        let mut net = Net::new(Game::minimal(), 3);
        net.settings.patience = patience;
        net.begin::<3>();
        net.observe();
        net.peers.iter_mut().for_each(|peer| peer.bot = true);
        net.play(1);
        let peak = |stretch| (0..STRETCH).map(|index| round(&mut net, stretch * STRETCH + index)).max().unwrap();
        let peaks: Vec<_> = (0..stretches).map(peak).collect();
        println!("{patience:?}: peaks of {peaks:?} bytes over {} turns", net[Who(0)].turn());
        // A leak of 8 bytes a turn is more than this.
        let (settled, slack) = (peaks[1], 128 << 10);
        assert!(settled < 16 << 20 && peaks[2..].iter().all(|&peak| peak < settled + slack), "{peaks:?}");
    }
}
