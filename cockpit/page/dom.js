// The only code that puts text into the page. It makes text nodes and attributes, never markup.
import { printable } from './format.js';

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...(Node | string)} children
 */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, printable(value));
  node.append(...children.map((child) => (typeof child === 'string' ? printable(child) : child)));
  return node;
}

/**
 * Leaves the same text alone, so that a selection in it survives.
 * @param {Element} node
 * @param {string} text
 */
export function setText(node, text) {
  const shown = printable(text);
  if (node.textContent !== shown) node.textContent = shown;
}

/**
 * @param {Element} node
 * @param {string} word a state or a verdict, which also picks the colour
 */
export function setLabel(node, word) {
  node.className = `label ${word}`;
  setText(node, word);
}

/**
 * A button that ignores presses while its action runs. It is not disabled, which would drop the focus.
 * @param {string} text
 * @param {() => unknown} action
 * @param {Record<string, string>} attributes
 */
export function button(text, action, attributes = {}) {
  const node = element('button', { type: 'button', ...attributes }, text);
  node.addEventListener('click', async () => {
    if (node.getAttribute('aria-disabled') === 'true') return;
    node.setAttribute('aria-disabled', 'true');
    try {
      await action();
    } catch (error) {
      notify('danger', ...describe(error));
    }
    node.removeAttribute('aria-disabled');
  });
  return node;
}

/**
 * The cause and, if the daemon gave one, the next step.
 * @param {unknown} error
 * @returns {[string, ...string[]]}
 */
export function describe(error) {
  const [cause, next] = String(/** @type {Error} */ (error).message).split('\n');
  return next ? [cause, `Try: ${next}`] : [cause];
}

/**
 * @param {'success' | 'warning' | 'danger'} kind
 * @param {string} title
 * @param {...string} lines
 */
export function notify(kind, title, ...lines) {
  const text = element('div', {}, element('strong', {}, title), ...lines.map((line) => element('p', {}, line)));
  const notice = element('div', { class: `alert ${kind}` }, text);
  notice.append(button('×', () => notice.remove(), { class: 'plain', 'aria-label': 'Dismiss' }));
  document.getElementById('notices')?.append(notice);
  if (kind === 'success') setTimeout(() => notice.remove(), 6000);
}

/**
 * @param {string} title
 * @param {...Node} children
 */
export function card(title, ...children) {
  return element('section', { class: 'card', 'aria-label': title }, element('h2', {}, title), ...children);
}

/**
 * A table whose rows stay where they are across updates, and so keep the keyboard's focus.
 * @template Item
 */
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
    const head = element('tr', {}, ...headings.map((heading) => element('th', { scope: 'col' }, heading)));
    this.#table = element('table', { hidden: '' }, element('thead', {}, head), this.#body);
    this.#empty = element('div', { class: 'empty', hidden: '' }, whenEmpty);
    this.#makeRow = (/** @type {Item} */ item) => {
      const cells = headings.map(() => element('td'));
      return { node: element('tr', {}, ...cells), update: makeRow(cells, item) };
    };
    this.node = element('div', { class: 'table' }, this.#table, this.#empty);
  }

  /** @param {Map<string, Item>} items by a key that is theirs for good; new ones go last */
  show(items) {
    for (const [key, row] of this.#rows) {
      if (items.has(key)) continue;
      row.node.remove();
      this.#rows.delete(key);
    }
    for (const [key, item] of items) {
      const row = this.#rows.get(key) ?? this.#makeRow(item);
      if (!this.#rows.has(key)) this.#body.append(row.node);
      this.#rows.set(key, row);
      row.update(item);
    }
    this.#table.hidden = items.size === 0;
    this.#empty.hidden = items.size > 0;
  }
}
