// An agent's host rules, each of which can be removed.
import { button, card, element, setText } from './dom.js';
import { Table } from './table.js';

/** Denials come first, as they do in the gateway. */
const LISTS = /** @type {const} */ (['deny', 'allow']);

/** @param {import('./rule-editor.js').RuleEditor} editor */
export function rules(editor) {
  /** @type {Table<{ list: 'allow' | 'deny', rule: string }>} */
  const table = new Table(['Rule', 'List', 'Actions'], 'No rules.', ([text, kind, buttons], { list, rule }) => {
    const label = `Remove the ${list} rule ${rule}`;
    const remove = button('Remove', () => editor.remove(list, rule), { 'aria-label': label });
    text.className = 'long';
    setText(text, rule);
    setText(kind, list);
    buttons.append(element('div', { class: 'buttons' }, remove));
    return () => {};
  });
  const note = element('p', { class: 'note' }, "The hosts of presets and the administrator's denials are not listed.");

  /** @param {AgentStatus} status */
  function show({ settings }) {
    const rows = LISTS.flatMap((list) => settings.network[list].map((rule) => ({ list, rule })));
    table.show(new Map(rows.map((row) => [`${row.list} ${row.rule}`, row])));
  }
  return { node: card('Rules', note, table.node), show };
}
