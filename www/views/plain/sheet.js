// A table of any length, of which only the rows in sight are elements.

import { make, write } from '../../dom.js';

/**
 * @typedef {object} Rows
 * @property {string[]} heads The first is over the rows' labels.
 * @property {number} length
 * @property {(row: number) => string[]} cells
 * @property {(row: number) => unknown} whole All that a row holds.
 */

/** As in the style sheet. */
const ROW_PIXELS = 26;
/** Browsers cut an element off at some 17 million pixels. A longer table scrolls by more than a row for a row's height. */
const MAX_SCROLL_PIXELS = 8_000_000;
/** The widest column, in characters. */
const MAX_WIDTH = 60;

export class Sheet {
  #head = make('tr');
  #body = make('tbody');
  #table = make('table', { role: 'grid' }, make('thead', {}, this.#head), this.#body);
  #track = make('div', {}, this.#table);
  element = make('div', { className: 'sheet', tabIndex: 0, role: 'region', ariaLabel: 'Rows' }, this.#track);
  /** The row that was picked. @type {number | undefined} */
  picked;
  /** @type {Rows} */
  #rows = { heads: [], length: 0, cells: () => [], whole: () => null };
  /** The rows as they were before the last change, to mark what differs. @type {Rows | undefined} */
  #before;
  /** @type {number[]} */
  #widths = [];
  /** The first row in sight, and the scroll position that gave it. */
  #top = { row: 0, scroll: 0 };

  /** @param {() => void} onpick */
  constructor(onpick) {
    this.element.onscroll = () => this.#draw();
    new ResizeObserver(() => this.#draw()).observe(this.element);
    this.#body.onclick = ({ target }) => {
      const row = Number(/** @type {Element} */ (target).closest('tr')?.ariaRowIndex) - 1;
      this.picked = row === this.picked ? undefined : row;
      this.#draw();
      onpick();
    };
  }

  /** @param {Rows} rows @param {Rows} [before] The same part in an earlier frame; none for another part. */
  show(rows, before) {
    [this.#rows, this.#before] = [rows, before];
    if (!before) {
      [this.picked, this.#widths] = [undefined, []];
      this.#head.replaceChildren(...rows.heads.map((head) => make('th', { scope: 'col' }, head)));
      this.#body.replaceChildren();
      this.element.scrollTo(0, 0);
      this.#top = { row: 0, scroll: 0 };
    }
    this.#draw();
  }

  /** Picks a row, and brings it to the middle. @param {number} row */
  goTo(row) {
    const { fitting, above, range } = this.#measure();
    this.picked = Math.max(0, Math.min(this.#rows.length - 1, Math.floor(row)));
    const first = Math.max(0, this.picked - Math.floor(fitting / 2));
    this.element.scrollTop = above && (first / above) * range;
    this.#top = { row: first, scroll: this.element.scrollTop };
    this.#draw();
  }

  /** How many whole rows are in sight, how many can lie above them, and the pixels that scroll. */
  #measure() {
    const fitting = Math.max(1, Math.floor(this.element.clientHeight / ROW_PIXELS) - 1);
    const above = Math.max(0, this.#rows.length - fitting);
    return { fitting, above, range: Math.min(MAX_SCROLL_PIXELS, above * ROW_PIXELS) };
  }

  #draw() {
    const [rows, before, body, { fitting, above, range }] = [this.#rows, this.#before, this.#body, this.#measure()];
    this.#track.style.height = `${this.element.clientHeight + range}px`;
    this.#table.ariaRowCount = String(rows.length);
    // Only scrolling moves the rows. In a very long table, a change of its length would shift them too.
    const scroll = this.element.scrollTop;
    if (scroll !== this.#top.scroll) this.#top = { row: range && Math.round((scroll / range) * above), scroll };
    const first = Math.max(0, Math.min(above, this.#top.row));
    const count = Math.min(fitting, rows.length - first);
    while (body.rows.length > count) body.deleteRow(-1);
    while (body.rows.length < count) body.append(make('tr', {}, ...rows.heads.map((_, column) => make(column ? 'td' : 'th'))));
    [...body.rows].forEach((line, index) => {
      const row = first + index;
      const was = before && row < before.length ? before.cells(row) : undefined;
      Object.assign(line, { ariaRowIndex: String(row + 1), ariaSelected: String(row === this.picked) });
      rows.cells(row).forEach((text, column) => {
        write(line.cells[column], text);
        line.cells[column].classList.toggle('changed', before !== undefined && text !== was?.[column]);
        // A column only ever widens, so that the table stands still while its values change.
        this.#widths[column] = Math.max(this.#widths[column] ?? 0, Math.min(MAX_WIDTH, text.length));
      });
    });
    this.#widths.forEach((width, column) => (this.#head.cells[column].style.minWidth = `${width}ch`));
  }
}
