//! The product as its users meet it: the real binary, real sockets, real wasmtime and real browsers.

mod access;
mod author;
mod bad_files;
mod bad_input;
mod bot;
mod check;
mod desync;
mod files;
mod frozen;
mod harness;
mod live;
mod matches;
mod modules;
#[cfg(target_os = "linux")]
mod nginx;
mod offline;
mod proxy;
mod referee;
mod scale;
mod settings;
mod spec;
mod support;
mod survival;
mod tls;
mod upgrades;
mod web;
