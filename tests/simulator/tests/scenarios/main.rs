//! What must happen in each situation of a match, with real rooms and clients on a virtual network.
//!
//! Unless a test says otherwise, a turn lasts 50 ms and a message takes 10 ms each way.

mod control;
mod desync;
mod door;
mod drops;
mod joining;
mod limits;
mod lobby;
mod prediction;
mod protocol;
mod referee;
mod relays;
mod saves;
mod support;
mod turns;
