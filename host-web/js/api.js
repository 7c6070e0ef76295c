// The types of `phalanx.js`: what goes into `join`, `solo` and `openReplay`, and what comes out. `world.js` has those of
// the world. Rates are in turns a second, and a print is 16 hex digits.

/** @import { Description, World } from './world.js' */

/**
 * @typedef {object} AnyGame The types of a game that is not known beforehand. `phalanx types GAME` writes exact ones.
 * @property {any} command
 * @property {any} event
 * @property {any} data
 * @property {Record<string, { question: any, answer: any }>} queries
 * @property {Record<string, Record<string, any>>} tables What `Column.get` gives, for each table and column.
 * @property {Record<string, any>} grids What a cell holds.
 * @property {Record<string, any>} values
 * @property {Record<string, any>} maps The pair of key and value.
 */

/**
 * @typedef {object} CommonOptions
 * @property {string} [relay] The HTTP address of the relay or static site; by default where this script came from, or
 *   with the package `phalanx-web` the root of the page's own site.
 * @property {string[]} [watch] The parts of the world that frames carry, as `units` or `units.pos`; all by default.
 * @property {number} [timeLimit] Seconds for which the game may run without a pause; 10 by default.
 *
 * @typedef {CommonOptions & RoomOptions} JoinOptions
 * @typedef {CommonOptions & OwnMatch & Omit<NewRoom, 'game' | 'ai'> & Pick<Settings, 'rate' | 'cap' | 'turnBased'>} SoloOptions
 * @typedef {CommonOptions & ReplayFile & Secrets} ReplayOptions
 *
 * @typedef {object} Secrets Any one of them opens what a relay has of a private room.
 * @property {string} [password] The room's.
 * @property {string} [token] A seat's.
 * @property {string} [ticket] One for that room.
 *
 * @typedef {object} OwnMatch Give `game`, `module` or `resume`. The AI plays every other seat.
 * @property {string} [game] The name of one of the site's games.
 * @property {string | URL | Uint8Array} [module] A module, or its address.
 * @property {Uint8Array} [resume] A save, replay or journal to go on from.
 * @property {string} [name] The player's name.
 * @property {number} [seat] The player's; 0 by default.
 * @property {Record<string, number>} [options] Choices among the game's seat options.
 * @property {boolean} [record] Keep the match for `recording()`; on by default.
 *
 * @typedef {object} ReplayFile Give `bytes`, `id` or `report`.
 * @property {Uint8Array} [bytes] A replay, save, journal or report.
 * @property {string} [id] Of a match that the relay has stored.
 * @property {string} [report] The name of a report that the relay has stored.
 * @property {string} [room] The one that the match or report is from: for a load balancer, and to find a seat's token.
 * @property {string | URL | Uint8Array} [module] The file's module, or its address. By default it is fetched by digest.
 * @property {Uint8Array[]} [packs] The canonical bytes of the file's packs, in any order. Missing ones are fetched.
 *
 * @typedef {object} RoomOptions
 * @property {string} room
 * @property {string} [name] The player's name.
 * @property {NewRoom & Settings} [create] The room to create, if it does not exist.
 * @property {Resumption & Settings} [resume] A save to open the room with. Settings that are left out are the save's.
 * @property {boolean} [observe] Watch, and take no seat.
 * @property {number} [seat] The seat to ask for. If it is taken, the client gets another.
 * @property {Record<string, number>} [options] Choices among the game's seat options.
 * @property {boolean} [unready] Have the lobby wait for `ready()`.
 * @property {string} [password] The room's. Whoever creates the room sets it.
 * @property {string} [seatPassword] Sets a password for the seat; with `seat`, claims the seat that has it.
 * @property {string} [token] The 64 hex digits that give a seat back. By default the browser keeps one for each room.
 * @property {string} [ticket] A signed ticket for this room, which stands in for its password.
 * @property {boolean} [thin] Simulate nothing, and have the referee send what the seat may see. In a thin-only room
 *   every client is thin. `predict` and `record` then have no effect.
 * @property {boolean | number} [predict] Run ahead of the room, by at most this many turns; `true` is 16.
 * @property {number | 'adaptive'} [inputDelay] Turns from giving a command to its running; 2 by default, or 0 with `predict`.
 * @property {boolean} [record] Keep the match for `recording()`.
 * @property {number} [reconnectFor] Seconds for which a lost connection is tried again; 600 by default.
 * @property {number} [lastTurn] The turn after which to leave.
 *
 * @typedef {object} NewRoom What is left out here, and of the settings, is as in the game's listing.
 * @property {string} game The name of one of the relay's games.
 * @property {number} [seats] 2 by default. The match starts when they are filled.
 * @property {number[]} [ai] The seats that the AI holds from the start.
 * @property {number | string} [seed] Random by default.
 * @property {number} [firstTurn] 1 by default.
 * @property {Record<string, number>} [rules]
 * @property {Pack[]} [packs] In the order of loading, which is after the game's own.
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
 * @property {'repair' | 'halt'} [onDesync] What the room does when prints differ; it repairs by default.
 * @property {string[]} [relays] Where clients go when their relay is gone, each as `ws://ADDR`.
 * @property {boolean} [thinOnly] Admit only thin clients, so that the game's secrets are kept. The relay picks the seed.
 * @property {number} [syncEvery] Turns between the times that a thin client is sent all that it sees; 600 by default.
 *
 * @typedef {object} GameListing A bare module has only a name and a digest. The rest comes from `phalanx build`.
 * @property {string} name
 * @property {string} module Its digest.
 * @property {number} [format] The version of this format. A reader ignores the keys that it does not know.
 * @property {Pack[]} [packs] Those that every match loads first.
 * @property {boolean} [view] Whether the site has `games/NAME/view.js`.
 * @property {boolean} [page] Whether it has `games/NAME/index.html`.
 * @property {string | null} [title] The author's text, as are `blurb` and `help`.
 * @property {string | null} [blurb]
 * @property {[string, string][]} [help] Each input, and what it does.
 * @property {number | null} [seats] Of a new match, as are `rules` and `settings`.
 * @property {Record<string, number>} [rules]
 * @property {Settings} [settings]
 * @property {number | null} [predict] What the play page gives as the option of that name, as is `watch`.
 * @property {string[] | null} [watch]
 *
 * @typedef {{ referee: boolean, tickets: 'off' | 'optional' | 'required' }} RelayInfo
 * @typedef {'no-room' | 'password-needed' | 'wrong-password' | 'ticket' | 'full' | 'other-game' | 'replaced' | 'removed' |
 *   'diverging' | 'limit' | 'thin-only' | 'no-referee' | 'closed' | 'other'} ErrorKind Why a relay turned a client away.
 * @typedef {{ name: string, digest: string, bytes?: Uint8Array }} Pack Without its canonical bytes, it is fetched.
 * @typedef {{ module: string, packs: Pack[] }} Assets
 * @typedef {Assets & { name: string, game: string, taken: number, seats: number, started: boolean, locked: boolean,
 *   thinOnly: boolean, refereed: boolean }} RoomListing
 * @typedef {Assets & StoredMatch} MatchListing
 * @typedef {{ id: string, room: string, game: string, version: string, seats: number, players: string[], bytes: number,
 *   played: number, locked: boolean, thinOnly: boolean }} StoredMatch `played` is in seconds since 1970.
 */

/**
 * @template {AnyGame} [Game=AnyGame]
 * @typedef {object} Events What `on` can listen for. Where a seat is null, that is an observer.
 * @property {{ game: Description }} game The module is running; this comes first.
 * @property {Start} start There is a world. It comes again if a snapshot takes that world's place.
 * @property {Room} room Comes after `start`, and whenever a seat, the host, the pause or the speed changes.
 * @property {World<Game>} frame Comes for the latest world, at most once for each animation frame.
 * @property {Turn<Game>} turn Comes for every sealed turn that is played, but not for those that a seek passes.
 * @property {GameEvent<Game>} event Comes for each of the game's events, and again if a predicted one is settled.
 * @property {{ agreed: number | null }} left Nothing follows.
 * @property {{ message: string, kind: ErrorKind | null }} error Nothing follows. Only a refusal by the relay has a `kind`.
 * @property {Lobby} lobby Comes whenever the lobby changes.
 * @property {Waiting} waiting The room is resuming, and waits for seats.
 * @property {{ stage: 'snapshot' | 'catchUp' | 'seek', done: number, total: number }} progress In bytes or turns.
 * @property {{ sequence: number, reason: string }} refused The game refused one of this client's commands.
 * @property {Status} status Who is slow or away has changed.
 * @property {Said} said Chat or a signal arrived, perhaps this client's own.
 * @property {{ text: string }} notice Something for the player to read, such as why a control was not allowed.
 * @property {{ reason: string }} reconnecting The connection was lost. `reconnected`, `lobby` or `waiting` ends that.
 * @property {{}} reconnected
 * @property {{}} diverged The match went on from an earlier turn than this client had seen. Another `start` follows.
 * @property {Desync} desync Prints differ.
 * @property {Repair} repair This client's repair has come to another stage.
 * @property {Report} report A desync has been explained.
 * @property {Network} network Comes twice a second in a room, while anything listens for it.
 * @property {Playback} playback A replay has begun or ceased to play, or has another speed.
 * @property {Timeline} timeline A replay's timeline has grown.
 * @property {{ text: string }} warning Something is wrong with a replay's file, such as that it is cut off.
 */

/**
 * @template {AnyGame} [Game=AnyGame]
 * @typedef {object} Turn
 * @property {number} turn
 * @property {string | null} print Null on a turn whose prints are not compared, and for a thin client.
 * @property {number | null} agreed The last turn on which the whole room is known to agree.
 * @property {number} behind Turns that are sealed, and not yet played here.
 * @property {number} inputDelay As it is now.
 * @property {Game['event'][]} events The game's events.
 * @property {number[]} senders The seat of each command in the turn. A thin client hears only of its own.
 * @property {number[] | null} winners Null until the match is decided.
 */

/**
 * @template {AnyGame} [Game=AnyGame]
 * @typedef {object} GameEvent Play a sound if `first`. Take back what lasts if the state is `cancelled`.
 * @property {number} id The same when a predicted event is confirmed or cancelled.
 * @property {number} turn
 * @property {'predicted' | 'confirmed' | 'cancelled'} state
 * @property {boolean} first Whether the page hears of this event for the first time.
 * @property {Game['event']} event Such as `{ Died: { at: { x: 3, y: 4 } } }`.
 */

/**
 * @template {AnyGame} [Game=AnyGame]
 * @typedef {object} PastTurn What went into a turn, and what came of it.
 * @property {number} turn
 * @property {{ seat: number, command: Game['command'] | null }[]} commands One that is malformed is null.
 * @property {Game['event'][]} events
 */

/**
 * @typedef {object} Report The explanation of one client's desync. Of two values, `ours` is always the odd client's.
 * @property {string} name What `openReplay` takes as `report`.
 * @property {string | null} url Where the relay serves its file; null in a file that was given as bytes.
 * @property {string} id The match's.
 * @property {string} text Who, when, the first field and the remedy, in one line.
 * @property {string} cause The kind of fault that the evidence points to, in a sentence.
 * @property {Desync} desync
 * @property {Side} odd
 * @property {Side | null} donor The client that it was compared with.
 * @property {[number, number]} turns The first bad turn lies in this range. Both are the same if it is known exactly.
 * @property {number | null} compared The turn after which the worlds were compared.
 * @property {Fork[]} path The way down the print tree to the first differing row.
 * @property {Difference[]} fields The first of those that differ.
 * @property {number} pieces How many differed.
 * @property {(PastTurn & { omitted: number })[]} leadUp The turns that led there. A long command or event is cut text.
 * @property {number} walkBytes What crossed the network to find the first differing row.
 * @property {number} patchBytes What crossed it to repair the world.
 * @property {'patched' | 'snapshot' | 'halted' | 'removed' | 'gone'} remedy
 * @property {string} remedyText
 *
 * @typedef {object} Side
 * @property {number | null} seat
 * @property {string} name
 * @property {string} platform
 * @property {string} print
 * @property {boolean | null} repeats Whether it got that print again in a fresh instance; null if it could not try.
 *
 * @typedef {object} Fork A node of the print tree at which two worlds differ.
 * @property {'world' | 'part' | 'chunk' | 'piece' | 'rows' | 'row'} level
 * @property {string} label
 * @property {[number, number]} among Its position among its parent's children, and their number.
 * @property {number} differing How many of them differ.
 * @property {string | null} ours The print; null if that side lacks the node.
 * @property {string | null} theirs
 *
 * @typedef {object} Difference One field in which two worlds differ.
 * @property {string} part
 * @property {string} column
 * @property {number | null} row
 * @property {number | null} entity The id in that row, for a table.
 * @property {string} path The way to the field inside the column's value; empty for the whole value.
 * @property {string | null} ours The value as JSON text; null if that side lacks it.
 * @property {string | null} theirs
 * @property {string} text All that in one line.
 *
 * @typedef {object} Desync
 * @property {number} turn
 * @property {{ seat: number, print: string, odd: boolean }[]} prints
 * @property {string} agreed The print that is right.
 * @property {'agreed' | 'referee' | 'majority' | 'replay' | 'module' | 'host'} ruling Why it is.
 * @property {string} rulingText Such as "by the majority".
 * @property {boolean} halted Whether the match has stopped. Else it goes on, and the odd clients are repaired.
 *
 * @typedef {{ stage: 'locating' | 'done', turn: number } | { stage: 'patching', pieces: number } | { stage: 'rejoining' }} Repair
 *
 * @typedef {object} Network
 * @property {number} turn The last sealed turn that was played.
 * @property {number} ahead Predicted turns that are shown on top of it.
 * @property {string | null} print The latest that was compared.
 * @property {number | null} agreed
 * @property {number} behind
 * @property {number} inputDelay
 * @property {{ seat: number, roundTrip: number, lag: number }[]} seats The connected ones, in milliseconds and turns.
 * @property {number[]} holding Seats that hold up the turn, or lately have.
 * @property {number} rollbacks So far.
 * @property {number} rolledBack Turns that those rollbacks took back.
 * @property {number} repairs So far.
 * @property {number} roundTrip This client's, in milliseconds.
 * @property {number} sent Bytes a second, in the messages of both websockets.
 * @property {number} received
 *
 * @typedef {object} Spot What to corrupt. What is left out is chosen: by default a row of the largest table.
 * @property {string} [part]
 * @property {string} [column]
 * @property {number} [row]
 *
 * @typedef {{ playing: boolean, speed: number }} Playback `speed` is a multiple of the recorded rate.
 *
 * @typedef {object} Timeline Each list is in order of turns.
 * @property {{ turn: number, seat: number, name: string, count: number }[]} commands `name` is the command's variant.
 * @property {{ turn: number, name: string, count: number }[]} events They come from playing the file in the background.
 * @property {{ turn: number, seat: number, holder: Holder, name: string }[]} seats A seat's state after each change.
 * @property {number} scanned The turn up to which `events` is whole.
 *
 * @typedef {'Player' | 'Ai' | 'Empty'} Holder
 *
 * @typedef {object} Lobby
 * @property {number | null} seat This client's.
 * @property {number | null} host
 * @property {{ holder: Holder, name: string | null, ready: boolean, options: Record<string, number> }[]} seats
 * @property {{ name: string, min: number, max: number, exclusive: boolean }[]} options What the game offers each seat.
 * @property {Record<string, number>} rules
 * @property {Required<Settings>} settings
 * @property {boolean} refereed Whether a referee will play the match too, as thin clients need.
 *
 * @typedef {object} Waiting
 * @property {{ seat: number, name: string }[]} missing
 * @property {boolean} needsConfirmation The wait is over and too few came, so only `begin()` goes on, as a fork.
 *
 * @typedef {object} Start
 * @property {number | null} seat This client's.
 * @property {number} turn The last turn of the world that it has.
 * @property {string} id The match's, which `openReplay` takes.
 * @property {string} seed In decimal. A thin client is not told the true one.
 * @property {Required<Settings>} settings As the match began.
 * @property {Record<string, number>} rules
 * @property {Record<string, number>[]} options What each seat chose.
 * @property {Room} room
 *
 * @typedef {object} Room
 * @property {{ holder: Holder, name: string, away: boolean, reserved: boolean }[]} seats `reserved` is kept for a token.
 * @property {number | null} host
 * @property {boolean} paused Whether turns stand still, for a player's pause, for a seat that is away, or for the relay.
 * @property {string | null} held Why the relay has paused the match, such as for a full disk. It takes no commands meanwhile.
 * @property {number | null} pausedBy The seat that asked for a pause.
 * @property {number} rate
 * @property {number} cap
 * @property {boolean} capped Whether the game's speed condition holds.
 * @property {number} turnMillis The length of a turn, with the cap if it applies.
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
