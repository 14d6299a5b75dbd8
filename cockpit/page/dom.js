// The only code that puts text into the page. It makes text nodes and attributes, never markup.
import { printable } from './format.js';
import { missedItsButton } from './movement.js';

/** Not every browser counts two taps as a double click. */
const DOUBLE_CLICK_MS = 500;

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
 * A button that acts once for a double click, and ignores presses while its action runs. It is not disabled
 * meanwhile, which would drop the focus.
 * @param {string} text
 * @param {() => unknown} action
 * @param {Record<string, string>} attributes
 */
export function button(text, action, attributes = {}) {
  const node = element('button', { type: 'button', ...attributes }, text);
  node.addEventListener('click', async (click) => {
    if (click.detail > 1 || node.getAttribute('aria-disabled') === 'true') return;
    if (missedItsButton(click)) return notify('warning', 'The page moved as you clicked', 'Nothing was done.');
    node.setAttribute('aria-disabled', 'true');
    const rest = new Promise((resolve) => setTimeout(resolve, DOUBLE_CLICK_MS));
    try {
      await action();
    } catch (error) {
      notify('danger', ...describe(error));
    }
    await rest;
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
