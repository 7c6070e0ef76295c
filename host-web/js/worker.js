// The Worker in which a match is stepped. A hidden tab's timers are slowed, but a Worker's messages are not.

import init, { Session } from './host.js';

/** @type {Session | undefined} */
let session;

/** @param {any} message */
function post(message) {
  const parts = message.type === 'frame' ? Object.values(message.parts) : [];
  const transfer = parts.flatMap((part) => Object.values(part ?? {}).filter((column) => column instanceof ArrayBuffer));
  self.postMessage(message, { transfer });
}

/** @param {unknown} error */
const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {{ moduleUrl: string, roomUrl: string, options: object }} request */
async function open({ moduleUrl, roomUrl, options }) {
  const [response] = await Promise.all([fetch(moduleUrl), init()]);
  if (!response.ok) throw new Error(`the relay does not have this game's module (HTTP ${response.status})`);
  session = new Session(new Uint8Array(await response.arrayBuffer()), roomUrl, JSON.stringify(options), post);
}

/** What a page can ask for. @type {Record<string, (session: Session, ...args: any[]) => unknown>} */
const calls = {
  send: (session, command) => session.send(JSON.stringify(command ?? null)),
  query: (session, name, question) => JSON.parse(session.query(name, JSON.stringify(question ?? null))),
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
      post({ type: 'reply', id: data.id, value: calls[data.type](session, ...data.args) });
    } catch (error) {
      post({ type: 'reply', id: data.id, error: messageOf(error) });
    }
  }
});
