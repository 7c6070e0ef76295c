//! Every limit of the protocol, with its reason.

use std::time::Duration;

/// Bytes in one command: an order to some ten thousand entities by id.
pub const MAX_COMMAND_BYTES: usize = 64 << 10;

/// What a command weighs on top of its bytes, so that empty ones count against the budgets too.
pub const COMMAND_OVERHEAD: usize = 16;

/// Weight of one seat's commands in one turn. What is over moves to the next turn, so that clients which flush a
/// backlog together cannot flood the room.
pub const MAX_SEAT_BYTES_PER_TURN: usize = MAX_COMMAND_BYTES + COMMAND_OVERHEAD;

/// Weight of one seat's commands that are given but not yet sealed. It bounds the relay's memory for a seat.
pub const MAX_PENDING_BYTES: usize = 4 * MAX_SEAT_BYTES_PER_TURN;

/// Bytes in a message from a client: a turn's commands, the most prints, and room to spare.
pub const MAX_CLIENT_MESSAGE_BYTES: usize = 128 << 10;

/// Bytes in a message from a relay: a turn in which every seat uses its whole budget.
pub const MAX_RELAY_MESSAGE_BYTES: usize = MAX_SEATS as usize * MAX_SEAT_BYTES_PER_TURN + 1024;

/// Bytes of messages that a client holds before it has played them. One that falls further behind gives up.
pub const MAX_INBOX_BYTES: usize = 2 * MAX_RELAY_MESSAGE_BYTES;

/// Seats in a room. Every seat's commands go to every client, so the traffic grows with the square of this.
pub const MAX_SEATS: u16 = 1024;

/// Bytes in the name of a room, player, game or rule: enough for any name that fits a line of a list.
pub const MAX_NAME_BYTES: usize = 64;

/// Rules in one setup; they are sent to every client.
pub const MAX_RULES: usize = 256;

/// Turns of input delay, and of patience: some seconds at any playable rate.
pub const MAX_DELAY: u16 = 240;

/// The longest turn. A room that waits longer wants to be turn-based.
pub const MAX_PERIOD: Duration = Duration::from_secs(60);

/// The shortest turn of a room with a clock. Timers are no finer.
pub const MIN_PERIOD: Duration = Duration::from_millis(1);

/// Prints in one packet, so that a client which catches up stays under the message limit.
pub const MAX_PRINTS_PER_PACKET: usize = 1024;

/// Turns by which a seat's prints may trail the room before the others' are compared without them.
pub const PRINT_WINDOW: u64 = 256;

/// Agreed prints that a room keeps for checking stragglers: 64 KiB, and minutes of play.
pub const KEPT_PRINTS: usize = 4096;

/// Turns that a room seals back to back after its own process stood still. Beyond that the clock shifts instead.
pub const MAX_CATCH_UP_TURNS: u32 = 64;

/// Silence after which the room asks a client for a sign of life. It also keeps idle proxies from closing the link.
pub const HEARTBEAT: Duration = Duration::from_secs(2);

/// Silence after which a link counts as dead. The code that steps answers heartbeats, so this must outlast the slowest
/// start of a large world.
pub const SILENCE: Duration = Duration::from_secs(30);

/// How long a leaving client's last prints wait for the other seats'.
pub const FAREWELL_WAIT: Duration = Duration::from_secs(10);

/// Bytes in one record of a match file, and in a snapshot once unpacked. A module's memory holds no more.
pub const MAX_RECORD_BYTES: usize = u32::MAX as usize;

/// The most that LZ4 can shrink its input. A record that claims more is refused before memory is set aside for it.
pub const MAX_COMPRESSION_RATIO: usize = 255;

/// Checks a name that came from outside. `what` says whose it is.
pub fn check_name(what: &str, name: &str) -> Result<(), String> {
    if name.is_empty() || name.len() > MAX_NAME_BYTES {
        return Err(format!("{what} must have 1 to {MAX_NAME_BYTES} bytes, not {}", name.len()));
    }
    if name.chars().any(char::is_control) {
        return Err(format!("{what} must not hold control characters: {name:?}"));
    }
    Ok(())
}

/// What a command counts against the budgets.
pub(crate) fn weight(command: &[u8]) -> usize {
    command.len() + COMMAND_OVERHEAD
}
