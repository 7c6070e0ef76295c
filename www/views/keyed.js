// A list that follows changing data, and keeps each item's element: a button must outlast the frames of a click.

/** @template Item */
export class KeyedList {
  /** @type {Map<unknown, { element: HTMLElement, update?: (item: Item) => void }>} */
  #rows = new Map();
  #keyOf;
  #create;

  /**
   * @param {HTMLElement} element
   * @param {(item: Item) => unknown} keyOf
   * @param {(item: Item) => { element: HTMLElement, update?: (item: Item) => void }} create
   */
  constructor(element, keyOf, create) {
    this.element = element;
    this.#keyOf = keyOf;
    this.#create = create;
  }

  /** @param {Item[]} items */
  show(items) {
    const old = this.#rows;
    this.#rows = new Map(items.map((item) => [this.#keyOf(item), old.get(this.#keyOf(item)) ?? this.#create(item)]));
    for (const [key, { element }] of old) if (!this.#rows.has(key)) element.remove();
    let next = this.element.firstElementChild;
    [...this.#rows.values()].forEach(({ element, update }, index) => {
      update?.(items[index]);
      if (element === next) next = next.nextElementSibling;
      else this.element.insertBefore(element, next);
    });
  }
}
