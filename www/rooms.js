// Naming a new room.

import { newRoomName } from './memory.js';
import { describeRelay, findRoom } from './phalanx/phalanx.js';

/** Whether the relay has a room or match of this name. A private one shows only by its refusal. @param {string} room */
export const isTaken = (room) => findRoom(room).then(Boolean, (error) => error.kind === 'password-needed' || Promise.reject(error));

/** A made-up name that no room has. It fails on a site with no relay. @returns {Promise<string>} */
export async function freeRoomName() {
  const room = newRoomName();
  const [taken] = await Promise.all([isTaken(room), describeRelay()]);
  return taken ? freeRoomName() : room;
}
