// The Worker in which a game runs. A hidden tab's timers are slowed, but a Worker's messages are not.

import { denial, fetchBytes, findGame, lookUp } from './relay.js';

/** @import { Assets, GameListing, JoinOptions, NewRoom, ReplayOptions, Settings, SoloOptions } from './api.js' */

/**
 * What a session starts from: the digests of module and packs, any of their bytes that are at hand, and the file.
 * @typedef {Partial<Assets> & { given?: Uint8Array, file?: Uint8Array, options?: object, thin?: boolean, refereed?: boolean }} Plan
 */

/** @type {import('./host.js').Session | undefined} */
let session;
/** A replay's own bytes. @type {Uint8Array | undefined} */
let replayed;
/** The canonical bytes of the match's packs. @type {Uint8Array[]} */
let loadedPacks = [];

/** @type {typeof import('./host.js')} */
let host;
/** A bundler follows only an import whose path is written out. */
const BUILDS = {
  room: () => import('./host.js'),
  thin: () => import('./host_thin.js'),
  solo: () => import('./host_solo.js'),
  files: () => import('./host_files.js'),
};
/** The build that is being loaded. @type {keyof BUILDS | undefined} */
let build;
/** @type {Promise<typeof host>} */
let loading;

/** Loads the smallest build of the host that will do. @param {string} mode @param {{ resume?: unknown, thin?: boolean }} options */
function load(mode, { resume, thin }) {
  const wanted = mode === 'replay' || resume ? 'files' : mode !== 'join' ? 'solo' : thin ? 'thin' : 'room';
  if (build !== wanted) loading = BUILDS[(build = wanted)]().then(async (glue) => (await glue.default(), glue));
  // Whoever needs the host waits for it, and reports its failure.
  loading.catch(() => {});
}

/** @param {unknown} error */
const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** What JSON can hold, as the host takes it. Typed arrays become lists, and 64-bit numbers text. @param {object} value */
function plain(value) {
  /** @param {string} _ @param {any} item */
  const replace = (_, item) => (typeof item === 'bigint' ? String(item) : ArrayBuffer.isView(item) ? Array.from(/** @type {any} */ (item)) : item);
  return JSON.parse(JSON.stringify(value, replace));
}

const random = () => String(crypto.getRandomValues(new BigUint64Array(1))[0]);

/** @param {unknown} file @param {string} [relay] The one that serves it as a report. */
async function fromFile(file, relay) {
  if (!(file instanceof Uint8Array)) throw new Error('a save or replay must be a Uint8Array');
  host = await loading;
  return { ...host.survey(file, relay), file };
}

/** @param {SoloOptions['module']} module @param {string} relay */
const ownModule = (module, relay) => (typeof module === 'string' ? fetchBytes('the module', module, relay) : /** @type {Uint8Array | undefined} */ (module));

/** A new match: the caller's choices over those of the game's listing. @param {Partial<NewRoom> & Settings} own @param {Partial<GameListing>} [listing] */
function newMatch(own, { seats, rules, settings, packs = [] } = {}) {
  const given = (/** @type {object | undefined} */ all) => Object.fromEntries(Object.entries(all ?? {}).filter(([, value]) => (value ?? null) !== null));
  /** @type {Settings & Record<string, unknown>} */
  const chosen = { seats, seed: random(), ...settings, ...given(own), rules: { ...rules, ...given(own.rules) }, packs: null };
  // Only a room with a clock can run out of patience.
  if (chosen.turnBased || chosen.rate === 0) chosen.patience = own.patience;
  return { chosen, packs: [...packs, ...(own.packs ?? [])] };
}

/** @type {Record<string, (options: any, relay: string, returning: boolean) => Promise<Plan>>} */
const plans = {
  /** @param {JoinOptions} options @param {boolean} returning Whether the token has been in this room. */
  async join({ room, create, resume, observe, seatPassword, thin, password, ticket, token }, relay, returning) {
    if (resume && thin) throw new Error('a thin client cannot open a room with a save');
    if (resume) return { ...(await fromFile(resume.save)), options: { create: null, resume: { ...resume, save: null } } };
    // A stored match that this client has no claim on may give way to a new one. If it is private, only the room knows.
    const anew = create && !returning && !observe && !seatPassword;
    const listed = create && findGame(create.game, relay);
    // A room that is there may play a game that is not listed.
    const listedIfAny = listed?.catch(() => undefined);
    const found = await lookUp(room, relay, { password, ticket, token: returning ? token : undefined }).catch((error) => {
      if (!create || !error.kind || error.kind === 'limit') throw error;
      return undefined;
    });
    if (found && (found.taken > 0 || !anew)) {
      const { module, packs, game, thinOnly, refereed } = found;
      return { module, packs, refereed, thin: thin || thinOnly, options: { create: create?.game === game ? newMatch(create, await listedIfAny).chosen : null } };
    }
    if (!create || !listed) throw denial('no-room', `there is no room "${room}"`);
    const listing = await listed;
    const { chosen, packs } = newMatch(create, listing);
    return { module: listing.module, packs, thin: thin || chosen.thinOnly, options: { create: chosen } };
  },

  /** @param {SoloOptions} options */
  async solo({ game, module, resume, packs, seats, seed, rules, rate, cap, turnBased }, relay) {
    const given = await ownModule(module, relay);
    if (resume) return { ...withPacks(await fromFile(resume), packs?.flatMap(({ bytes }) => bytes ?? [])), given, options: { resume: null } };
    if (!given && game === undefined) throw new Error('a solo match needs `game`, `module` or `resume`');
    const listing = given ? undefined : await findGame(String(game), relay);
    // The other settings are a room's.
    const pace = { rate: listing?.settings?.rate, cap: listing?.settings?.cap, turnBased: listing?.settings?.turnBased };
    const own = newMatch({ packs, seats, seed, rules, rate, cap, turnBased }, { ...listing, settings: pace });
    return { module: listing?.module, given, packs: own.packs, options: own.chosen };
  },

  describe: async ({ game }, relay) => ({ module: (await findGame(game, relay)).module }),

  /** @param {ReplayOptions} options */
  async replay({ bytes, id, report, room, password, ticket, token, module, packs }, relay) {
    const [kind, folder, name] = report === undefined ? ['match', 'matches', id] : ['report', 'reports', report];
    if (bytes === undefined && name === undefined) throw new Error('a replay needs `bytes`, `id` or `report`');
    replayed = bytes ?? (await fetchBytes(`the ${kind} ${name}`, `${folder}/${encodeURIComponent(String(name))}.phx`, relay, { room, password, ticket, token }));
    const found = await fromFile(replayed, report && relay);
    self.postMessage([{ type: 'file', reports: found.reports }]);
    return { ...withPacks(found, packs), given: await ownModule(module, relay), options: { bytes: null } };
  },
};

/** Gives a file's packs those of these bytes that have their digests. @param {Plan} plan @param {Uint8Array[]} [given] */
function withPacks(plan, given = []) {
  const known = new Map(given.map((bytes) => [host.Game.digest(bytes), bytes]));
  return { ...plan, packs: plan.packs?.map((pack) => ({ ...pack, bytes: known.get(pack.digest) })) };
}

/** @param {{ mode: 'join' | 'solo' | 'replay' | 'describe', options: Partial<JoinOptions>, relay: string, returning: boolean }} request */
async function open({ mode, options, relay, returning }) {
  // The host comes while the room is looked up, and is seldom the wrong one.
  load(mode, { ...options, thin: options.thin || options.create?.thinOnly });
  const plan = await plans[mode](options, relay, returning);
  const [{ module, packs = [], thin = false, refereed }, how] = [plan, { patient: mode === 'join', room: options.room }];
  load(mode, { ...options, thin });
  const [glue, moduleBytes, ...packBytes] = await Promise.all([
    loading,
    plan.given ?? fetchBytes("this game's module", `modules/${module}.wasm`, relay, how),
    ...packs.map(({ name, digest, bytes }) => bytes ?? fetchBytes(`the pack ${name}`, `packs/${digest}`, relay, how)),
  ]);
  [host, loadedPacks] = [glue, packBytes];
  self.postMessage([{ type: 'plan', thin, refereed }]);
  // A module that was given is held against the file's by the host, which can say how they differ.
  const digests = { module: plan.given ? null : module, packs: packs.map(({ name, digest }) => ({ name, digest })) };
  const game = new host.Game(plain({ ...options, ...plan.options, ...digests, ...(thin && { predict: 0, record: false }), relay, session: random() }), moduleBytes, packBytes);
  if (mode === 'describe') self.postMessage([{ type: 'game', game: game.describe() }]);
  else session = host[mode](game, plan.file);
}

/** The file in the last pack that is an asset of this name. The host has checked the packs' form. @param {string} name */
function asset(name) {
  for (const pack of [...loadedPacks].reverse()) {
    let at = 9;
    const counted = () => {
      let count = 0;
      for (let worth = 1; (count += (pack[at] & 127) * worth), pack[at++] > 127; ) worth *= 128;
      return pack.slice(at, (at += count));
    };
    if (pack[8] === 1 && new TextDecoder().decode(counted()) === name) return counted();
  }
}

self.addEventListener('message', ({ data }) => {
  const { type, id, name, args } = data;
  if (type === 'open') {
    open(data).catch((error) => self.postMessage([{ type: 'error', message: messageOf(error), kind: error?.kind ?? null }]));
  } else if (type === 'ping') {
    self.postMessage([{ type: 'pong' }]);
  } else if (type === 'frame') {
    session?.requestFrame();
  } else if (name === 'asset') {
    self.postMessage([{ type: 'reply', id, value: asset(args.name) }]);
  } else if (name === 'recording' && replayed) {
    self.postMessage([{ type: 'reply', id, value: replayed }]);
  } else {
    try {
      session?.call(id, name, plain(args));
    } catch (error) {
      self.postMessage([{ type: 'reply', id, error: messageOf(error) }]);
    }
  }
});
