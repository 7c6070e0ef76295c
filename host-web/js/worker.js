// The Worker in which a match is stepped. A hidden tab's timers are slowed, but a Worker's messages are not.

import init, { Session } from './host.js';
import { fetchAsset, findRoom, listGames } from './relay.js';

/** @import { Assets, JoinOptions } from './api.js' */

/** @type {Session | undefined} */
let session;

/** @type {import('./world.js').Description} */
let game;
let events = 0;

/** @param {any} message */
function post(message) {
  if (message.type === 'game') ({ game } = message);
  if (message.type === 'frame') {
    message.changes = game.parts.flatMap(/** @returns {any[]} */ ({ name, kind, columns }, part) => {
      const sent = message.parts[name];
      if (sent === undefined) return [];
      if (kind === 'Value' || kind === 'Map') return [[part, 0, { pieces: [0], json: JSON.stringify([kind === 'Map' ? sent : [sent]]) }]];
      return columns.flatMap(({ name, size }, column) => {
        const rows = sent[name]?.byteLength / Number(size);
        return name in sent ? [[part, column, { rows, pieces: [...Array(Math.ceil(rows / 2048)).keys()], bytes: sent[name] }]] : [];
      });
    });
  }
  const cues = message.type === 'turn' ? message.events : [];
  const cue = (/** @type {unknown} */ event) => ({ type: 'event', id: ++events, turn: message.turn, state: 'confirmed', first: true, event });
  self.postMessage([message, ...cues.map(cue)]);
}

/** @param {unknown} error */
const messageOf = (error) => (error instanceof Error ? error.message : String(error));

const json = (/** @type {unknown} */ value) => JSON.stringify(value ?? null);

/**
 * The room's own module and packs, else those to create it with.
 * @param {JoinOptions} options @param {string} relay @param {boolean} returning Whether the token has been in this room.
 * @returns {Promise<Assets & Pick<JoinOptions, 'create'>>}
 */
async function findAssets({ room, create, observe, seatPassword }, relay, returning) {
  const found = await findRoom(room, relay);
  // A stored match that this client has no claim on may give way to a new one.
  if (found && (found.taken > 0 || !create || returning || observe || seatPassword)) {
    return { module: found.module, packs: found.packs, create: create?.game === found.game ? create : undefined };
  }
  if (!create) throw new Error(`there is no room "${room}"`);
  const games = await listGames(relay);
  const game = games.find(({ name }) => name === create.game);
  if (!game) throw new Error(`the relay has no game "${create.game}"; it has ${games.map(({ name }) => name).join(', ')}`);
  return { module: game.module, packs: create.packs ?? [], create };
}

/** @param {{ options: JoinOptions, relay: string, returning: boolean }} request */
async function open({ options, relay, returning }) {
  const { resume } = options;
  if (resume && !(resume.save instanceof Uint8Array)) throw new Error('a save must be a Uint8Array');
  /** @type {Awaited<ReturnType<typeof findAssets>>} */
  const { module, packs, create } = resume
    ? await init().then(() => JSON.parse(Session.assetsOf(resume.save)))
    : (await Promise.all([findAssets(options, relay, returning), init()]))[0];
  const [moduleBytes, ...packBytes] = await Promise.all([
    fetchAsset("this game's module", `modules/${module}.wasm`, relay),
    ...packs.map(({ name, digest, bytes }) => bytes ?? fetchAsset(`the pack ${name}`, `packs/${digest}`, relay)),
  ]);
  const [seed, number] = Array.from(crypto.getRandomValues(new BigUint64Array(2)), String);
  const filled = {
    ...options,
    module,
    packs: packs.map(({ name, digest }) => ({ name, digest })),
    relay: new URL('.', relay).href.replace(/^http/, 'ws').replace(/\/$/, ''),
    session: number,
    create: create && { ...create, seed: create.seed ?? seed, packs: undefined },
    resume: resume && { ...resume, save: undefined },
  };
  session = new Session(json(filled), moduleBytes, packBytes, resume?.save, post);
}

/** What a page can ask for. @type {Record<string, (session: Session, args: any) => unknown>} */
const calls = {
  send: (session, { command }) => session.send(json(command)),
  query: (session, { name, question }) => JSON.parse(session.query(name, json(question))),
  control: (session, args) => session.control(args.name, json(args)),
  chat: (session, { text, to }) => session.chat(text, json(to)),
  signal: (session, { bytes, to }) => session.signal(new Uint8Array(bytes), json(to)),
  save: (session) => session.save(),
  leave: (session) => session.leave(),
};

self.addEventListener('message', ({ data }) => {
  if (data.type === 'open') {
    open(data).catch((error) => post({ type: 'error', message: messageOf(error) }));
  } else if (data.type === 'ping') {
    post({ type: 'pong' });
  } else if (data.type === 'frame') {
    session?.requestFrame();
  } else if (session) {
    try {
      post({ type: 'reply', id: data.id, value: calls[data.name](session, data.args) });
    } catch (error) {
      post({ type: 'reply', id: data.id, error: messageOf(error) });
    }
  }
});
