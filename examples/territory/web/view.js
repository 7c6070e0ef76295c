// Draws the map and the leader board, and turns taps into commands. The rules are in `src/lib.rs`.

/** @import { Game } from '../dist/types/game.js' */
/** @import { Play } from '../dist/types/view.js' */
/** @import { Point } from '../dist/types/camera.js' */

import { Camera } from '../../phalanx/camera.js';
import { WILD } from './constants.js';
import { picture } from './picture.js';

export const style = new URL('view.css', import.meta.url);

const LEADERS = 5;
const PANELS = `
  <canvas></canvas>
  <ol class="leaders" aria-label="Leaders"></ol>
  <div class="orders">
    <output></output>
    <fieldset>
      <label>Send <input type="range" min="5" max="100" step="5" value="50" /> <span>50</span>%</label>
      <button name="home">Home</button> <button name="retreat">Retreat</button> <button name="abandon">Abandon</button>
    </fieldset>
  </div>`;
const short = new Intl.NumberFormat('en', { notation: 'compact' }).format;

/** @param {Play<Game>} play */
export async function show(play) {
  const { root, match } = play;
  const file = /** @type {Uint8Array} */ (await match.asset('world.map'));
  root.insertAdjacentHTML('beforeend', PANELS);
  /** @type {<Tag extends keyof HTMLElementTagNameMap>(tag: Tag) => HTMLElementTagNameMap[Tag]} */
  const find = (tag) => /** @type {any} */ (root.querySelector(tag));
  const [canvas, share] = [find('canvas'), find('input')];
  const [home, retreat, abandon] = root.querySelectorAll('button');
  const mine = () => rank(play).find(({ seat }) => seat === play.seat);

  const map = picture(match.world, file, match.room.seats.map((_, seat) => play.colourOf(seat)));
  const camera = new Camera(canvas, map.canvas, ({ x, y }) => {
    const { width, height, cells } = match.world.grids.owners;
    if (x < 0 || y < 0 || x >= width || y >= height) return;
    const target = cells.get(y * width + x);
    if (!mine()) play.send({ Spawn: { x, y } });
    else if (target !== play.seat) play.send({ Attack: { target, percent: share.valueAsNumber } });
  });
  const goHome = () => camera.look(mine()?.middle ?? camera.centre, Math.max(camera.zoom, 3));

  share.oninput = () => (find('span').textContent = share.value);
  home.onclick = goHome;
  retreat.onclick = () => play.send('Retreat');
  abandon.onclick = () => confirm('Give up your nation?') && play.send('Abandon');
  play.on('event', ({ first, event: { winner, loser } }) => {
    if (first && (play.seat === winner || play.seat === loser)) {
      play.toast(`${play.nameOf(winner)} conquered ${play.nameOf(loser)}`);
    }
  });

  /** @type {typeof match.world | undefined} */
  let drawn;
  let settled = false;
  play.animate(() => {
    const nations = rank(play);
    if (drawn !== match.world) {
      drawn = match.world;
      map.update(drawn);
      const me = nations.find(({ seat }) => seat === play.seat);
      if (me && !settled) goHome();
      settled = me !== undefined;
      find('fieldset').hidden = !settled;
      find('output').textContent = status(play, me);
      showLeaders(play, find('ol'), nations);
    }
    draw(play, camera, map.canvas, nations);
  });
}

/** @typedef {{ seat: number, tiles: number, troops: number, crumbling: boolean, middle: Point }} Nation */

/** The nations that hold land, largest first. @param {Play<Game>} play @returns {Nation[]} */
function rank(play) {
  const { nations } = play.match.world.tables;
  const all = Array.from({ length: nations.length }, (_, seat) => {
    const { tiles, troops, crumbling, sum_x, sum_y } = nations.get(seat);
    return { seat, tiles, troops, crumbling, middle: { x: sum_x / tiles + 0.5, y: sum_y / tiles + 0.5 } };
  });
  return all.filter(({ tiles, crumbling }) => tiles > 0 && !crumbling).sort((a, b) => b.tiles - a.tiles);
}

/** The line above the player's controls. @param {Play<Game>} play @param {Nation | undefined} me */
function status(play, me) {
  if (!me) return play.seat === null ? 'Watching' : 'Pick free land to settle on';
  const armies = play.match.world.maps.armies.filter(([[attacker]]) => attacker === me.seat);
  const wars = armies.map(([[, target], army]) => `${short(army)} → ${target === WILD ? 'free land' : play.nameOf(target)}`);
  return [`${short(me.troops)} troops`, ...(wars.length > 0 ? wars : ['Pick land to attack'])].join(' · ');
}

/** Lists the largest nations and the player's. @param {Play<Game>} play @param {HTMLElement} list @param {Nation[]} nations */
function showLeaders(play, list, nations) {
  list.replaceChildren();
  nations.forEach(({ seat, tiles }, place) => {
    if (place >= LEADERS && seat !== play.seat) return;
    const item = list.appendChild(document.createElement('li'));
    item.classList.toggle('mine', seat === play.seat);
    item.style.borderColor = play.colourOf(seat);
    item.dataset.tiles = short(tiles);
    item.appendChild(document.createElement('b')).textContent = `${place + 1}. ${play.nameOf(seat)}`;
  });
}

/** @param {Play<Game>} play @param {Camera} camera @param {OffscreenCanvas} map @param {Nation[]} nations */
function draw(play, camera, map, nations) {
  const pen = camera.pen();
  pen.imageSmoothingEnabled = camera.zoom < 2;
  pen.drawImage(map, 0, 0);

  // Labels are sized in pixels.
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  Object.assign(pen, { textAlign: 'center', fillStyle: 'white', strokeStyle: '#000a', lineWidth: 3, lineJoin: 'round' });
  for (const { seat, tiles, troops, middle } of nations) {
    const size = Math.min(22, Math.round((Math.sqrt(tiles) * camera.zoom) / 5));
    if (size < 8 && seat !== play.seat) continue;
    const [{ x, y }, height] = [camera.toCanvas(middle), Math.max(size, 11)];
    pen.font = `600 ${height}px system-ui, sans-serif`;
    [play.nameOf(seat), short(troops)].forEach((text, line) => {
      pen.strokeText(text, x, y + line * height);
      pen.fillText(text, x, y + line * height);
    });
  }
}
