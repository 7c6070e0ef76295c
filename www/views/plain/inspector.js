// Shows any table, grid, value or map of any game. Frames carry a part only while it is looked at.

import { make, write } from '../../dom.js';
import { attempt } from '../../toast.js';
import { brief } from './format.js';
import { contentOf, kindOf, paintGrid, rowsOf } from './parts.js';
import { Sheet } from './sheet.js';

/** @import { Source } from '../../phalanx/phalanx.js' */

/** While turns fly by, rows are written no more often than this. */
const REFRESH_MILLIS = 100;
/** The characters of a picked row that are shown. */
const MAX_DETAIL = 4000;
const GROUPS = { table: 'Tables', grid: 'Grids', value: 'Values', map: 'Maps' };

export class Inspector {
  #parts;
  #source;
  #others;
  #choice = make('select', { className: 'small', ariaLabel: 'Part of the world' });
  #size = make('span', { className: 'quiet number' });
  #picture = make('canvas', { role: 'img', ariaLabel: 'The grid as a picture', hidden: true });
  #detail = make('p', { className: 'detail mono', hidden: true });
  #sheet = new Sheet(() => this.#showPicked());
  /** The part as it was last shown. @type {{ content: unknown, rows: import('./sheet.js').Rows } | undefined} */
  #shown;
  #open = false;
  /** The row to go to once the part has come. @type {number | undefined} */
  #wanted;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /**
   * @param {Pick<Source, 'game' | 'world' | 'watch' | 'thin'>} source
   * @param {Source['on']} on
   * @param {string[] | undefined} others What frames must carry for the rest of the page; by default everything.
   */
  constructor(source, on, others) {
    this.#source = source;
    this.#others = others;
    this.#parts = (source.game?.parts ?? []).filter(({ name }) => name !== '$match');
    for (const [kind, label] of Object.entries(GROUPS)) {
      const options = this.#parts.filter((part) => kindOf(part) === kind).map(({ name }) => make('option', { value: name }, name));
      if (options.length) this.#choice.append(make('optgroup', { label }, ...options));
    }
    // It begins with the part that the page's address names, or else with one that costs nothing more.
    const query = new URLSearchParams(location.search);
    const asked = this.#parts.find(({ name }) => name === query.get('part'));
    const free = this.#parts.find((part) => kindOf(part) === 'table' && source.world && contentOf(source.world, part));
    this.#choice.value = (asked ?? free)?.name ?? this.#choice.value;
    if (asked && query.has('row')) this.#wanted = Number(query.get('row')) || 0;
    this.#choice.onchange = () => ((this.#shown = undefined), this.open());

    const row = make('input', { type: 'number', min: '0', className: 'small', placeholder: 'Go to row', ariaLabel: 'Go to row' });
    row.oninput = () => row.value && this.#goTo(row.valueAsNumber);
    this.#picture.onclick = ({ offsetX, offsetY }) => {
      const { width, height } = source.world?.grids[this.#choice.value] ?? { width: 0, height: 0 };
      this.#goTo(Math.floor((offsetY / this.#picture.clientHeight) * height) * width + Math.floor((offsetX / this.#picture.clientWidth) * width));
    };
    const body = make('div', { className: 'rows' }, this.#sheet.element, this.#picture);
    this.element = make('div', { className: 'inspector' }, make('header', {}, this.#choice, this.#size, row), body, this.#detail);
    on('frame', () => (this.#timer ??= setTimeout(() => ((this.#timer = undefined), this.#refresh()), REFRESH_MILLIS)));
  }

  /** Says whether it is in sight. */
  open(open = true) {
    this.#open = open;
    if (this.#others) attempt(this.#source.watch(open && this.#choice.value ? [...this.#others, this.#choice.value] : this.#others));
    this.#refresh();
  }

  /** @param {number} row */
  #goTo(row) {
    this.#sheet.goTo(row);
    this.#showPicked();
  }

  #refresh() {
    const [{ world }, part] = [this.#source, this.#parts.find(({ name }) => name === this.#choice.value)];
    if (!this.#open || !world || !part) return;
    const content = contentOf(world, part, this.#source.thin);
    // A thin client cannot tell a value that is hidden from one that is on its way.
    if (content === undefined && this.#source.thin && kindOf(part) === 'value') {
      this.#sheet.show({ heads: ['value'], length: 0, cells: () => [], whole: () => null }, (this.#shown = undefined));
      [this.element.ariaBusy, this.#picture.hidden, this.#detail.hidden] = ['false', true, true];
      return write(this.#size, 'Not sent to this client');
    }
    this.element.ariaBusy = String(content === undefined);
    if (content === undefined) return write(this.#size, 'Loading');
    const rows = rowsOf(part, content);
    write(this.#size, rows.size);
    // A value that is an enum or an option may turn from a list into a record, which has other heads.
    this.#sheet.show(rows, rows.heads.join() === this.#shown?.rows.heads.join() ? this.#shown.rows : undefined);
    this.#picture.hidden = kindOf(part) !== 'grid';
    if (!this.#picture.hidden && content !== this.#shown?.content) paintGrid(this.#picture, content);
    this.#shown = { content, rows };
    if (this.#wanted !== undefined) this.#sheet.goTo(this.#wanted);
    this.#wanted = undefined;
    this.#showPicked();
  }

  #showPicked() {
    const [{ picked }, rows] = [this.#sheet, this.#shown?.rows];
    const known = rows && picked !== undefined && picked < rows.length;
    this.#detail.hidden = !known;
    if (known) write(this.#detail, brief(rows.whole(picked), MAX_DETAIL));
  }
}
