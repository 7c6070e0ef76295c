//! The module's side of the ABI.

use alloc::{boxed::Box, vec, vec::Vec};

use super::{Reply, serve};
use crate::Simulation;

/// What a module keeps between calls.
pub struct Guest {
    simulation: Box<dyn Simulation>,
    input: Vec<u8>,
}

impl Guest {
    /// Serves `simulation`.
    pub fn new(simulation: impl Simulation + 'static) -> Self {
        Self { simulation: Box::new(simulation), input: Vec::new() }
    }

    /// Makes room for the next call's input.
    pub fn input(&mut self, len: usize) -> &mut [u8] {
        self.input = vec![0; len];
        &mut self.input
    }

    /// Carries out a call on the input that the host wrote.
    pub fn call(&mut self, op: u32) -> Reply {
        serve(&mut *self.simulation, op, &core::mem::take(&mut self.input))
    }
}

/// Makes a [`Game`](crate::Game) the one that its crate's module plays. Call it once, in the crate's root.
///
/// It expands only when the crate itself is being built as a module or as a runner for `phalanx verify`, so any number
/// of games can be linked into one program.
#[macro_export]
macro_rules! export_game {
    ($game:ty) => {
        $crate::export_simulation!($crate::Engine::<$game>::new());
    };
}

/// Like [`export_game!`], for any [`Simulation`](crate::Simulation). It takes an expression that makes one.
#[macro_export]
macro_rules! export_simulation {
    ($simulation:expr) => {
        #[allow(unexpected_cfgs)]
        #[doc(hidden)]
        mod __phalanx_export {
            #[cfg(phalanx_module)]
            $crate::__module!($simulation);

            #[cfg(phalanx_runner)]
            $crate::__runner!($simulation);
        }

        // A runner's `main` arrives through this, and a crate that has its own keeps it.
        #[allow(unused_imports)]
        use __phalanx_export::*;
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __module {
    ($simulation:expr) => {
        const _: () = {
            extern crate std;
            use std::{boxed::Box, cell::RefCell, vec::Vec};

            #[allow(unused_imports)]
            use super::*;

            std::thread_local! {
                static OUTPUT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
                static GUEST: RefCell<$crate::abi::Guest> = {
                    std::panic::set_hook(Box::new(|panic| OUTPUT.set($crate::__panic_message!(panic))));
                    RefCell::new($crate::abi::Guest::new($simulation))
                };
            }

            #[unsafe(no_mangle)]
            extern "C" fn phalanx_abi_version() -> u32 {
                $crate::abi::VERSION
            }

            #[unsafe(no_mangle)]
            extern "C" fn phalanx_input(len: usize) -> *mut u8 {
                OUTPUT.take();
                GUEST.with_borrow_mut(|guest| guest.input(len).as_mut_ptr())
            }

            #[unsafe(no_mangle)]
            extern "C" fn phalanx_call(op: u32) -> u32 {
                let reply = GUEST.with_borrow_mut(|guest| guest.call(op));
                OUTPUT.set(reply.bytes);
                reply.failed.into()
            }

            #[unsafe(no_mangle)]
            extern "C" fn phalanx_output() -> *const u8 {
                OUTPUT.with_borrow(|output| output.as_ptr())
            }

            #[unsafe(no_mangle)]
            extern "C" fn phalanx_output_len() -> usize {
                OUTPUT.with_borrow(Vec::len)
            }
        };
    };
}

/// A program that serves the calls on its standard input. `docs/formats.md` specifies it.
#[doc(hidden)]
#[macro_export]
macro_rules! __runner {
    ($simulation:expr) => {
        pub(crate) fn main() {
            extern crate std;

            #[allow(unused_imports)]
            use super::*;

            fn answer(status: u8, bytes: &[u8]) {
                let mut output = std::io::stdout().lock();
                let head = std::format!("\nphalanx:{status}:{}\n", bytes.len());
                let written = [head.as_bytes(), bytes].iter().try_for_each(|it| std::io::Write::write_all(&mut output, it));
                written.and_then(|()| std::io::Write::flush(&mut output)).unwrap_or_else(|_| std::process::exit(1));
            }
            std::panic::set_hook(std::boxed::Box::new(|panic| answer(2, &$crate::__panic_message!(panic))));
            answer(3, &$crate::abi::VERSION.to_le_bytes());
            let (mut simulation, mut head) = ($simulation, [0; 8]);
            let read = |bytes: &mut [u8]| std::io::Read::read_exact(&mut std::io::stdin(), bytes).is_ok();
            while read(&mut head) {
                let mut input = std::vec![0; (u64::from_le_bytes(head) >> 32) as usize];
                if read(&mut input) {
                    let reply = $crate::abi::serve(&mut simulation, u64::from_le_bytes(head) as u32, &input);
                    answer(reply.failed.into(), &reply.bytes);
                }
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __panic_message {
    ($panic:ident) => {{
        let place = $panic.location().map(std::string::ToString::to_string).unwrap_or_default();
        std::format!("{} (at {place})", $panic.payload_as_str().unwrap_or("no message")).into_bytes()
    }};
}
