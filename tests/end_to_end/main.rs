//! The product as its users meet it: the real binary, real sockets, real wasmtime and real browsers.

mod bad_files;
mod bad_input;
mod check;
mod desync;
mod files;
mod harness;
mod live;
mod matches;
mod modules;
mod offline;
mod proxy;
mod scale;
mod spec;
mod support;
mod survival;
