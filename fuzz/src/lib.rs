//! What the five programs share: their entry point, and a cap on single allocations.

use std::alloc::{GlobalAlloc, Layout, System};

/// Inputs have a few kilobytes, so an allocation of this size was made on an input's word. libFuzzer's own
/// `-malloc_limit_mb` works only with a sanitizer, and its `-rss_limit_mb` misses memory that is never touched.
const MAX_ALLOCATION_BYTES: usize = 256 << 20;

struct Capped;

#[global_allocator]
static ALLOCATOR: Capped = Capped;

fn check(bytes: usize) {
    if bytes > MAX_ALLOCATION_BYTES {
        eprintln!("an allocation of {bytes} bytes is over the cap");
        std::process::abort();
    }
}

// SAFETY: Every call goes to the system's allocator as it came.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        check(layout.size());
        // SAFETY: The caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        check(bytes);
        // SAFETY: As above.
        unsafe { System.realloc(memory, layout, bytes) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: As above.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// Makes a program of one of the harness's targets. It writes its seeds to its corpus when it starts.
#[macro_export]
macro_rules! program {
    ($name:ident) => {
        use phalanx_fuzz_harness::$name::TARGET;

        libfuzzer_sys::fuzz_target!(init: TARGET.sow(env!("CARGO_MANIFEST_DIR")), |input: &[u8]| {
            (TARGET.run)(input);
        });
    };
}
