// The relay's peer: Node's `ws`, passing a relay's messages with none of its work.
// Usage: node ws.mjs BYTES
// Each path is a room, which sends every client so many bytes at 20 Hz. It ends when its standard input does.

import { WebSocketServer } from 'ws';

const TURN_MS = 50;

const turn = Buffer.alloc(Number(process.argv[2]));

/** @type {Map<string, Set<import('ws').WebSocket>>} */
const rooms = new Map();

/**
 * Starts a room's clock, which aims at each turn's own time, as `setInterval` would drift.
 * @param {string} path
 */
function open(path) {
  const sockets = new Set();
  let due = performance.now();
  const tick = () => {
    for (const socket of sockets) socket.send(turn);
    due += TURN_MS;
    setTimeout(tick, Math.max(1, Math.round(due - performance.now())));
  };
  tick();
  rooms.set(path, sockets);
  return sockets;
}

const server = new WebSocketServer({ host: '127.0.0.1', port: 0, perMessageDeflate: false });
server.on('listening', () => console.log(`listening on 127.0.0.1:${server.address().port}`));
server.on('connection', (socket, { url = '' }) => {
  const sockets = rooms.get(url) ?? open(url);
  sockets.add(socket);
  socket.on('message', () => {});
  socket.on('error', () => socket.terminate());
  socket.on('close', () => sockets.delete(socket));
});
process.stdin.on('end', () => process.exit()).resume();
