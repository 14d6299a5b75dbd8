// Headings that sort a table.
import { element } from './dom.js';

const collator = new Intl.Collator(undefined, { numeric: true });

/**
 * Makes a button of each heading that has a key. The first one sorts until another is pressed.
 * @template Item
 * @param {HTMLElement[]} headings
 * @param {Record<string, { of: (item: Item) => string | number, descending?: boolean }>} keys by the heading's text
 * @param {() => void} onChange
 * @returns {(first: Item, second: Item) => number} the comparison, which follows the choice
 */
export function sortByHeadings(headings, keys, onChange) {
  let key = Object.values(keys)[0];
  let descending = false;

  /** @param {HTMLElement} chosen */
  function mark(chosen) {
    for (const heading of headings) heading.removeAttribute('aria-sort');
    chosen.setAttribute('aria-sort', descending ? 'descending' : 'ascending');
  }

  for (const heading of headings) {
    const text = heading.textContent;
    const own = keys[text];
    if (!own) continue;
    const button = element('button', { type: 'button', 'aria-label': `Sort by ${text}` }, text);
    button.addEventListener('click', () => {
      descending = own === key ? !descending : Boolean(own.descending);
      key = own;
      mark(heading);
      onChange();
    });
    heading.replaceChildren(button);
    if (own === key) mark(heading);
  }

  return (first, second) => {
    const [one, other] = descending ? [key.of(second), key.of(first)] : [key.of(first), key.of(second)];
    return typeof one === 'number' ? one - Number(other) : collator.compare(one, String(other));
  };
}
