// A second client in this tab, so that a visitor who is alone has a world to compare with and be repaired from.

import { sentence } from '../dom.js';
import { recallSecret } from '../memory.js';
import { join } from '../phalanx/phalanx.js';
import { attempt, toast } from '../toast.js';

/** @import { Match } from '../phalanx/phalanx.js' */
/** @import { Session } from '../play.js' */

/** @type {Match | undefined} */
let partner;

/** Seats the second client, unless it has a seat. It gives no orders. @param {Session} session */
export function seatPartner({ match, wish: { room } }) {
  if (partner?.ended === false) return;
  // Its token follows from the player's, so that a reload gives both their seats back.
  const token = [...(match.token ?? '')].reverse().join('');
  partner = join({ room, token, name: 'Second client', watch: [], password: recallSecret(room, 'password') });
  partner.on('error', ({ message }) => toast(sentence(`the second client has stopped: ${message}`)));
  const stop = partner.on('lobby', () => (stop(), attempt(match.begin())));
}
