// From the page's address, and what the site knows of the game, to a match.

import { aboutGame, learnGame } from '../games.js';
import { ownName, recallSecret, secretsOf } from '../memory.js';
import { findRoom, join, solo } from '../phalanx/phalanx.js';

/** @import { Wish } from '../address.js' */

/** What can be known before joining: the room, and the name of the game that will be played. @param {Wish} wish */
export async function lookAhead(wish) {
  // Joining will say what else is wrong. It would also count a wrong password against this address once more.
  const unless = (/** @type {any} */ error) => (error.kind && !wish.game ? Promise.reject(error) : undefined);
  const listing = wish.solo || !wish.room ? undefined : await findRoom(wish.room, secretsOf(wish.room)).catch(unless);
  /** @type {string} */
  const game = (listing?.taken ? listing.game : (wish.game ?? listing?.game)) ?? '';
  await learnGame(game);
  return { listing, game };
}

/** @param {Wish} wish @param {string} game */
function presetOf(wish, game) {
  const { presets } = aboutGame(game);
  const preset = presets.find(({ name }) => name === (wish.preset ?? presets[0].name));
  if (!preset && presets.length) throw new Error(`${game} has no preset "${wish.preset}"; it has ${presets.map(({ name }) => name).join(', ')}`);
  return preset;
}

/** The window of prediction. @param {Wish} wish @param {string} game @returns {number} */
export const predictionOf = (wish, game) => wish.predict ?? presetOf(wish, game)?.predict ?? aboutGame(game).predict;

/** Whether the room's clock runs by itself, which patience and prediction need. @param {Wish['settings']} settings */
const hasClock = ({ rate, turnBased }) => rate !== 0 && !turnBased;

/** Prepares a match. It starts with the call that this returns, so that no event comes before its listeners. @param {Wish} wish @param {string} game @param {boolean} thin */
export async function prepareMatch(wish, game, thin) {
  if (!wish.solo && !wish.room) throw new Error('the address names no room');
  const [about, preset] = [aboutGame(game), presetOf(wish, game)];
  const handed = wish.save === undefined ? undefined : await (await import('../saves.js')).handedSave(wish.save);
  const usual = { ...about.settings, ...preset?.settings };
  const clocked = hasClock({ ...usual, ...wish.settings });
  const settings = { ...usual, ...(clocked ? {} : { patience: undefined }), ...wish.settings };
  const setup = { seats: wish.seats ?? preset?.seats, seed: wish.seed, firstTurn: wish.firstTurn, rules: { ...preset?.rules, ...wish.rules } };
  const player = { name: wish.name ?? ownName(), seat: wish.seat, options: wish.options, watch: about.watch, record: true };

  if (wish.solo) {
    if (!handed && !game) throw new Error('the address names no game');
    const { rate, cap, turnBased } = handed ? wish.settings : settings;
    const packs = handed?.packs?.map((bytes) => ({ name: '', digest: '', bytes }));
    return () => solo({ ...player, rate, cap, turnBased, ...(handed ? { resume: handed.save, module: handed.module, packs } : { game, ...setup }) });
  }
  const predict = clocked && !thin && !settings.thinOnly ? predictionOf(wish, game) : 0;
  return () =>
    join({
      ...player,
      room: wish.room,
      observe: wish.observe,
      unready: wish.unready,
      thin,
      ...secretsOf(wish.room),
      seatPassword: recallSecret(wish.room, 'seatPassword'),
      predict: wish.observe ? 0 : predict,
      inputDelay: wish.inputDelay ?? (predict || !clocked ? undefined : 'adaptive'),
      create: wish.game && !handed ? { game: wish.game, ai: wish.ai, ...setup, ...settings } : undefined,
      resume: handed && { ...handed, openSeats: wish.openSeats, ...wish.settings },
    });
}
