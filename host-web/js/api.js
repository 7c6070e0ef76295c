// The types of `phalanx.js`: what goes into `join`, and what comes out of a match. Rates are in turns a second.

/** @import { Description, World } from './world.js' */

/**
 * @typedef {object} JoinOptions
 * @property {string} room
 * @property {string} [name] The player's name.
 * @property {string} [relay] The relay's HTTP address; by default where this script came from.
 * @property {NewRoom & Settings} [create] The room to create, if it does not exist.
 * @property {Resumption & Settings} [resume] A save to open the room with. Settings that are left out are the save's.
 * @property {boolean} [observe] Watch, and take no seat.
 * @property {number} [seat] The seat to ask for. If it is taken, the client gets another.
 * @property {Record<string, number>} [options] Choices among the game's seat options.
 * @property {boolean} [unready] Have the lobby wait for `ready()`.
 * @property {string} [password] The room's. Whoever creates the room sets it.
 * @property {string} [seatPassword] Sets a password for the seat; with `seat`, claims the seat that has it.
 * @property {string} [token] The 64 hex digits that give a seat back. By default the browser keeps one for each room.
 * @property {number | 'adaptive'} [inputDelay] Turns from giving a command to its running; 2 by default.
 * @property {number} [reconnectFor] Seconds for which a lost connection is tried again; 600 by default.
 * @property {number} [lastTurn] The turn after which to leave.
 * @property {string[]} [watch] The parts of the world that frames carry; all by default.
 * @property {number} [timeLimit] Seconds for which the game may run without a pause; 10 by default.
 *
 * @typedef {object} NewRoom
 * @property {string} game The name of one of the relay's games.
 * @property {number} [seats] 2 by default. The match starts when they are filled.
 * @property {number | string} [seed] Random by default.
 * @property {number} [firstTurn] 1 by default.
 * @property {Record<string, number>} [rules]
 * @property {Pack[]} [packs] In the order of loading.
 *
 * @typedef {object} Resumption
 * @property {Uint8Array} save A save, replay or journal. The relay must have its module and packs.
 * @property {boolean} [openSeats] Let anybody take a seat that has no password. Else it takes the seat's token.
 * @property {Record<number, string>} [seatPasswords] A password for some of the seats.
 *
 * @typedef {object} Settings
 * @property {number} [rate] 20 by default; 0 is as fast as the clients go.
 * @property {number} [cap] The highest rate while the game's speed condition holds; 0, the default, is no cap.
 * @property {boolean} [turnBased] Have no clock, and seal a turn when a command arrives.
 * @property {number | 'unlimited'} [patience] Turns that a late seat is waited for; unlimited by default.
 * @property {number} [printEvery] Turns between the prints that are compared; 1 by default.
 * @property {'anyone' | 'host' | 'host-holds'} [pause] Who may pause. With the last, only the host lifts the host's pause.
 * @property {number} [dropTime] Seconds for which the room pauses for a player who dropped; 30 by default.
 * @property {number} [timeout] Seconds of silence after which a connection counts as dead; 10 by default.
 * @property {boolean} [dropIn] Start at once, with seats that stand empty until players come.
 * @property {number} [snapshotEvery] Turns between the journal's snapshots; 1,000 by default.
 * @property {string[]} [relays] Where clients go when their relay is gone, each as `ws://ADDR`.
 *
 * @typedef {{ name: string, digest: string, bytes?: Uint8Array }} Pack Without its canonical bytes, it is fetched.
 * @typedef {{ module: string, packs: Pack[] }} Assets
 * @typedef {{ name: string, module: string }} GameListing
 * @typedef {Assets & { name: string, game: string, taken: number, seats: number, started: boolean, locked: boolean }} RoomListing
 */

/**
 * @typedef {object} Events What `Match.on` can listen for. Where a seat is null, that is an observer.
 * @property {{ game: Description }} game The module is running; this comes first.
 * @property {Lobby} lobby Comes whenever the lobby changes.
 * @property {Waiting} waiting The room is resuming, and waits for seats.
 * @property {{ stage: 'snapshot' | 'catchUp', done: number, total: number }} progress Of a join, in bytes or turns.
 * @property {Start} start The client has a world. It comes again if a snapshot takes that world's place.
 * @property {Room} room Comes after `start`, and whenever a seat, the host, the pause or the speed changes.
 * @property {Turn} turn Comes for every turn.
 * @property {World} frame Comes for the latest world, at most once for each animation frame.
 * @property {{ sequence: number, reason: string }} refused The game refused one of this client's commands.
 * @property {Status} status Who is slow or away has changed.
 * @property {Said} said Chat or a signal arrived, perhaps this client's own.
 * @property {{ text: string }} notice Something for the player to read, such as why a control was not allowed.
 * @property {{ reason: string }} reconnecting The connection was lost. `reconnected`, `lobby` or `waiting` ends that.
 * @property {{}} reconnected
 * @property {{}} diverged The match went on from an earlier turn than this client had seen. Another `start` follows.
 * @property {{ turn: number, prints: { seat: number, print: string, odd: boolean }[] }} desync The match has stopped.
 * @property {{ agreed: number | null }} left Nothing follows.
 * @property {{ message: string, denied?: boolean }} error Nothing follows. `denied` marks a refusal by the room.
 *
 * @typedef {'Player' | 'Ai' | 'Empty'} Holder
 *
 * @typedef {object} Lobby
 * @property {number | null} seat This client's.
 * @property {number | null} host
 * @property {{ holder: Holder, name: string | null, ready: boolean, options: Record<string, number> }[]} seats
 * @property {{ name: string, min: number, max: number, exclusive: boolean }[]} options What the game offers each seat.
 * @property {Record<string, number>} rules
 *
 * @typedef {object} Waiting
 * @property {{ seat: number, name: string }[]} missing
 * @property {boolean} needsConfirmation The wait is over and too few came, so only `begin()` goes on, as a fork.
 *
 * @typedef {object} Start
 * @property {number | null} seat This client's.
 * @property {number} turn The last turn of the world that it has.
 * @property {Record<string, number>} rules
 * @property {Record<string, number>[]} options What each seat chose.
 * @property {Room} room
 *
 * @typedef {object} Room
 * @property {{ holder: Holder, name: string, away: boolean, reserved: boolean }[]} seats `reserved` is kept for a token.
 * @property {number | null} host
 * @property {boolean} paused Whether turns stand still, for a player's pause or for a seat that is away.
 * @property {number | null} pausedBy The seat that asked for a pause.
 * @property {number} rate
 * @property {number} cap
 * @property {boolean} capped Whether the game's speed condition holds.
 * @property {number} turnMillis The length of a turn, with the cap if it applies.
 *
 * @typedef {object} Turn
 * @property {number} turn
 * @property {string | null} print Null on a turn whose prints are not compared.
 * @property {number | null} agreed The last turn on which the whole room is known to agree.
 * @property {number} behind Turns that are sealed, and not yet played here.
 * @property {number} inputDelay As it is now.
 * @property {any[]} events The game's events.
 * @property {number[]} senders The seat of each command in the turn.
 * @property {number[] | null} winners Null until the match is decided.
 *
 * @typedef {object} Status
 * @property {number[]} holding Seats that have lately held up turns.
 * @property {number[]} behind Seats that the others play on without.
 * @property {{ seat: number, millis: number }[]} away Seats that the room pauses for, and for how much longer.
 * @property {number | null} agreed
 *
 * @typedef {object} Said
 * @property {number | null} seat
 * @property {string} name
 * @property {boolean} private Whether it went to chosen seats only.
 * @property {string | null} text Of chat.
 * @property {Uint8Array | null} bytes Of a signal.
 */

export {};
