// Naming a new room.

import { findRoom } from './phalanx/phalanx.js';

/** Whether the relay has a room or match of this name. A private one shows only by its refusal. @param {string} room */
export const isTaken = (room) => findRoom(room).then(Boolean, (error) => error.kind === 'password-needed' || Promise.reject(error));
