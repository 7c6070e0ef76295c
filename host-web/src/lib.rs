//! The browser's host. It runs in a Worker, where it owns the game's module and whatever feeds it turns: a client with
//! its websockets, a solo match, or a match file.
//!
//! `js/worker.js` starts it, and `js/phalanx.js` is what pages use.

#[macro_use]
mod js;

mod clock;
mod driver;
mod failure;
mod instance;
mod live;
mod messages;
mod options;
mod page;
mod recording;
mod replay;
mod session;
mod solo;
mod view;

use self::failure::{Failure, Outcome};
pub use self::session::{Game, Session, survey};
