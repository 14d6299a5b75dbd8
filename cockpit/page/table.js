// A table whose rows last across updates, and so keep the keyboard's focus.
import { element } from './dom.js';

/** @template Item */
export class Table {
  /** @type {Map<string, { node: HTMLElement, update: (item: Item) => void }>} */
  #rows = new Map();
  #body = element('tbody');
  #table;
  #empty;
  #makeRow;

  /**
   * @param {string[]} headings
   * @param {Node | string} whenEmpty
   * @param {(cells: HTMLElement[], item: Item) => (item: Item) => void} makeRow returns what updates the row
   */
  constructor(headings, whenEmpty, makeRow) {
    this.headings = headings.map((heading) => element('th', { scope: 'col' }, heading));
    const head = element('thead', {}, element('tr', {}, ...this.headings));
    this.#table = element('table', { hidden: '' }, head, this.#body);
    this.#empty = element('div', { class: 'empty', hidden: '' }, whenEmpty);
    this.#makeRow = (/** @type {Item} */ item) => {
      // A narrow screen has no columns, so there each cell shows its own heading.
      const cells = headings.map((heading) => element('td', { 'data-heading': heading }));
      return { node: element('tr', {}, ...cells), update: makeRow(cells, item) };
    };
    this.node = element('div', { class: 'table' }, this.#table, this.#empty);
  }

  /** @param {Map<string, Item>} items in the order to show, each by a key that is its own for good */
  show(items) {
    const focus = document.activeElement;
    for (const [key, row] of this.#rows) {
      if (items.has(key)) continue;
      row.node.remove();
      this.#rows.delete(key);
    }
    let next = this.#body.firstElementChild;
    for (const [key, item] of items) {
      const row = this.#rows.get(key) ?? this.#makeRow(item);
      if (row.node === next) next = next.nextElementSibling;
      else this.#body.insertBefore(row.node, next);
      this.#rows.set(key, row);
      row.update(item);
    }
    // Moving a row drops the focus that was in it.
    if (focus instanceof HTMLElement && focus !== document.activeElement) focus.focus({ preventScroll: true });
    this.#table.hidden = items.size === 0;
    this.#empty.hidden = items.size > 0;
  }
}
