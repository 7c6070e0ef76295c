//! A relay in this process, on real loopback sockets.

mod access;
mod admin;
mod clients;
mod disk;
mod limits;
mod operations;
mod referee;
mod server;
mod sockets;
mod strangers;
