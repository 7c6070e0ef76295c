//! Every limit of the protocol, with its reason.

use std::time::Duration;

pub use phalanx_core::limits::MAX_PACKS;

/// Bytes in one command: an order to some ten thousand entities by id.
pub const MAX_COMMAND_BYTES: usize = 64 << 10;

/// What a command weighs on top of its bytes, so that empty ones count against the budgets too.
pub const COMMAND_OVERHEAD: usize = 16;

/// Weight of one seat's commands in one turn. What is over moves to the next turn, so that clients which flush a
/// backlog together cannot flood the room.
pub const MAX_SEAT_BYTES_PER_TURN: usize = MAX_COMMAND_BYTES + COMMAND_OVERHEAD;

/// Turns' worth of one seat's commands that may be given but not yet sealed. It bounds the relay's memory for a seat.
pub const PENDING_TURNS: usize = 4;

/// Their weight, where a relay has not lowered the budget for a turn.
pub const MAX_PENDING_BYTES: usize = PENDING_TURNS * MAX_SEAT_BYTES_PER_TURN;

/// Bytes in a message from a client: a turn's commands, the most prints, and room to spare.
pub const MAX_CLIENT_MESSAGE_BYTES: usize = 128 << 10;

/// Bytes in a message from a relay: a turn in which every seat uses its whole budget.
pub const MAX_RELAY_MESSAGE_BYTES: usize = MAX_SEATS as usize * MAX_SEAT_BYTES_PER_TURN + 1024;

/// Bytes of entries that a room keeps in memory for joiners, and that a client keeps unplayed. A client that falls
/// further behind joins again by snapshot.
pub const MAX_LOG_BYTES: usize = 32 << 20;

/// Entries that a client keeps even when nothing needs them: enough to give a relay the tail that a power cut took.
pub const KEPT_ENTRIES: u64 = 4096;

/// Entries that a room keeps even when nothing needs them: enough for a client to pick up after half a minute's outage
/// at 20 turns a second. With their prints they are most of a small room's memory.
pub const ROOM_ENTRIES: u64 = 600;

/// Bytes of past entries that a joiner is sent before it must ask for more, well within a link's send queue.
pub const BACKLOG_WINDOW: usize = 256 << 10;

/// Bytes in a piece of a snapshot or asset, before compression: about a fifth of a millisecond's work between turns.
pub const PIECE_BYTES: usize = 64 << 10;

/// Pieces that may be under way on a bulk link. It bounds what a stalled receiver costs, and a sender's burst of work.
pub const CREDIT_PIECES: u32 = 16;

/// Bytes in a snapshot that crosses the network. It takes twenty million entities, and the relay holds it compressed.
pub const MAX_SNAPSHOT_BYTES: u64 = 2 << 30;

/// Bytes in a module or pack that a client hands to the relay for browsers to fetch.
pub const MAX_ASSET_BYTES: u64 = 64 << 20;

/// A snapshot that is older than this many turns is renewed for a joiner, so a join never has far to catch up.
pub const FRESH_TURNS: u64 = 64;

/// How long a joiner waits for a fresh snapshot to start coming, before it makes do with the last.
pub const FRESH_WAIT: Duration = Duration::from_secs(3);

/// The least time between requests for a snapshot, so that a fast match or a crowd of joiners cannot wear a seat out.
pub const SNAPSHOT_PAUSE: Duration = Duration::from_millis(250);

/// Compressed bytes of snapshot that a journal takes for each turn. A large world's snapshots are spaced out to fit.
pub const SNAPSHOT_BYTES_PER_TURN: u64 = 16 << 10;

/// Bad snapshots after which a client gives up: the fault is then more likely its own.
pub const MAX_BAD_SNAPSHOTS: u32 = 4;

/// Observers in a room. Each is sent every entry.
pub const MAX_OBSERVERS: usize = 1024;

/// Relays on a room's list. It is sent to every client.
pub const MAX_RELAYS: usize = 8;

/// Bytes in a line of chat, an opaque message, a password or a relay's address.
pub const MAX_TEXT_BYTES: usize = 1024;

/// Chat, messages and controls that a client may send in a burst. Each goes to everybody, so they are rationed.
pub const TALK_BURST: u32 = 20;

/// The time in which a client earns one more of them.
pub const TALK_INTERVAL: Duration = Duration::from_millis(100);

/// The least time between entries that commands cause at once, in a pause or a turn-based room.
pub const PROMPT_INTERVAL: Duration = Duration::from_millis(10);

/// The least that a resumed room waits for its seats, whatever its drop time: they may hold turns that it lost.
pub const MIN_RECOVERY_WAIT: Duration = Duration::from_secs(10);

/// How long a relay that does not know a match waits for a lower seat to restore it.
pub const GATHER_WAIT: Duration = Duration::from_secs(2);

/// A seat that was given up this few turns before everyone had left is awaited when the match resumes.
pub const RECENT_TURNS: u64 = 200;

/// The first pause before a client reconnects. It doubles with each failure up to [`MAX_RETRY_PAUSE`], and is jittered.
pub const FIRST_RETRY_PAUSE: Duration = Duration::from_millis(100);

/// The longest pause before a client reconnects, well within [`MIN_RECOVERY_WAIT`].
pub const MAX_RETRY_PAUSE: Duration = Duration::from_secs(2);

/// How long a client tries its relay before the next on the room's list: longer than a restart takes.
pub const MOVE_AFTER: Duration = Duration::from_secs(5);

/// Earlier epochs whose ends a ledger remembers. A client that slept through more is told that it has diverged.
pub const KEPT_EPOCHS: usize = 32;

/// Seats in a room. Every seat's commands go to every client, so the traffic grows with the square of this.
pub const MAX_SEATS: u16 = 1024;

/// Bytes in the name of a room, player, game or rule: enough for any name that fits a line of a list.
pub const MAX_NAME_BYTES: usize = 64;

/// Rules in one setup, and options for one seat; they are sent to every client.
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

/// The most agreed prints that a room keeps for checking stragglers. It keeps none from before its oldest entry.
pub const KEPT_PRINTS: usize = 4096;

/// Turns that a room seals back to back after its own process stood still, on top of the [`MAX_DELAY`] that patience
/// may have held back. Beyond that the clock shifts instead.
pub const MAX_CATCH_UP_TURNS: u32 = 64;

/// Heartbeats within a room's timeout, so that several can be late before a link counts as dead.
pub const HEARTBEATS_PER_TIMEOUT: u32 = 5;

/// The shortest and longest timeout. Below, ordinary jitter would drop clients; above, idle proxies would.
pub const TIMEOUTS: std::ops::RangeInclusive<Duration> = Duration::from_millis(250)..=Duration::from_secs(120);

/// How long a leaving client's last prints wait for the other seats'.
pub const FAREWELL_WAIT: Duration = Duration::from_secs(10);

/// Bytes in one record of a match file, and in a snapshot once unpacked. A module's memory holds no more.
pub const MAX_RECORD_BYTES: usize = u32::MAX as usize;

/// How many times its size in a file a snapshot may be once unpacked. LZ4 reaches no more, so a higher claim is false.
pub const MAX_COMPRESSION_RATIO: u64 = 255;

/// How many times its packed size a client's save may be, besides [`MAX_LOG_BYTES`] of entries. Its world is compressed
/// already, so a few bytes cannot make a room unpack gigabytes.
pub const HISTORY_RATIO: u64 = 4;

/// An observer's prints that wait for the seats' verdict. Later ones go unchecked until there is room.
pub const MAX_UNCHECKED_PRINTS: usize = 64;

/// Repairs of one client within [`REPAIR_MEMORY`]. With the next desync it is removed: its fault is no accident, and
/// each repair costs a donor some work.
pub const MAX_REPAIRS: usize = 5;

/// How long a repair counts against its client.
pub const REPAIR_MEMORY: Duration = Duration::from_secs(30);

/// Reports that a room journals between two restarts. Later ones would tell the same, and only go to the clients.
pub const MAX_REPORTS: u32 = 64;

/// Odd clients that one donor serves at a time. Further ones join again by snapshot, which they can share.
pub const MAX_DONATIONS: usize = 4;

/// Questions that an odd client may ask its donor. The longest honest walk takes 13.
pub const MAX_ASKS: u32 = 24;

/// Turns whose prints a donor gives at once. Each may cost it the hashing of that turn's changes.
pub const TURNS_PER_ASK: u64 = 8;

/// Ranges of rows whose prints a donor gives at once. Two questions then find one row among a piece's 2,048.
pub const RANGES_PER_ASK: u32 = 64;

/// Prints of pieces that a walk compares, which fits one message. Where more may differ, a snapshot does as well.
pub const MAX_WALK_PRINTS: usize = 12 << 10;

/// Bytes in a patch besides its rows, whose size is known: values and maps. A donor cannot make a client take more.
pub const MAX_PATCH_VALUE_BYTES: u64 = 64 << 20;

/// Fields in a report, and the pieces that they are taken from. The first tell the cause, and the rest its spread.
pub const REPORT_FIELDS: usize = 64;

/// See [`REPORT_FIELDS`].
pub const REPORT_PIECES: usize = 16;

/// Turns before a desync that a report tells of, and the commands and the events of each. All of it fits one message.
pub const REPORT_TURNS: u64 = 8;

/// See [`REPORT_TURNS`].
pub const REPORT_LINES: usize = 16;

/// Checkpoints that a client keeps from before the last agreed turn and a round trip, for the sake of observers and
/// stragglers, whose prints are checked later.
pub const SPARE_CHECKPOINTS: u64 = 4;

/// The most checkpoints that a client keeps, however long agreement takes. A repair plays them again in one go.
pub const MAX_CHECKPOINTS: u64 = 512;

/// The same for a client that predicts, whose checkpoints can have no budget in bytes.
pub const MAX_PREDICTING_CHECKPOINTS: u64 = 64;

/// Bytes of checkpoints that a client keeps: the last few turns of a world of millions that all change.
pub const CHECKPOINT_BYTES: u64 = 256 << 20;

/// The same while it is odd or a donor, and must hold one turn for a few round trips. A module's memory ends at 4 GiB.
pub const PINNED_BYTES: u64 = 1 << 30;

/// Turns that a client predicts: two seconds at 60 Hz. Beyond that a guess is no use, and a rollback a stall.
pub const MAX_PREDICTION: u16 = 120;

/// How long commands that name an id are refused, after a rollback gave it to another entity or to none. A player may
/// still be looking at the one that had it.
pub const MISTAKEN_ID_TIME: Duration = Duration::from_millis(500);

/// How long a message may lie unread because its room's next turn is not due yet: a turn at 20 Hz, which nobody notices
/// in chat.
pub const MAX_SLACK: Duration = Duration::from_millis(50);

/// How long a link may take to ask to join. A client asks as soon as it is connected.
pub const JOIN_TIME: Duration = Duration::from_secs(10);

/// Bytes in a join ticket: a JWT with an RSA signature and a studio's own claims, with room to spare.
pub const MAX_TICKET_BYTES: usize = 4096;

/// How long a match waits for its referee, whose module may have to be uploaded and compiled first.
pub const REFEREE_WAIT: Duration = Duration::from_secs(60);

/// Entries by which a referee may trail the stream before the room waits for it. It bounds what is queued for it.
pub const REFEREE_LAG: u64 = 64;

/// Bytes of the world that a thin client holds, and of one frame's changes. A frame is one message, which must fit
/// [`MAX_RELAY_MESSAGE_BYTES`].
pub const MAX_VIEW_BYTES: usize = 32 << 20;

/// Bytes in the copy of the world that a referee keeps for its thin clients, outside its module's capped memory.
pub const MAX_SCENE_BYTES: u64 = 256 << 20;

/// Turns for which a seat's view is kept up after its thin client has gone, so that its ids outlast a reconnect.
pub const KEPT_LENS_TURNS: u64 = 2400;

/// Refusals that are kept for a thin client whose link was lost before they reached it.
pub const KEPT_REFUSALS: usize = 64;

/// Queries that a thin client may have with the referee at once, so that it cannot crowd out the turns.
pub const MAX_OPEN_QUESTIONS: usize = 8;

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
