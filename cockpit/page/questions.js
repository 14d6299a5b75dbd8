// The connections that wait for an answer, in the network mode "ask".
import { button, card, element, notify, setText } from './dom.js';
import { hostAndPort } from './format.js';
import { isGone } from './manager.js';
import { Table } from './table.js';

const PAUSE_MS = 700;
/** An ended question keeps its row for a while, so that the next one does not slide under the pointer. */
const LINGER_MS = 5000;
const LINGER_UNDER_POINTER_MS = 60_000;

/** @typedef {Question & { agent: AgentRow, endedAt?: number }} Row */

/** @type {Record<string, { label: string, notice: (row: Row) => string }>} */
const ANSWERS = {
  once: { label: 'Allow once', notice: (row) => `Allowed ${hostAndPort(row)} once for ${row.agent.name}` },
  always: { label: 'Always allow', notice: (row) => `Allowed ${row.rule} for ${row.agent.name}` },
  deny: { label: 'Refuse', notice: (row) => `Refused ${hostAndPort(row)} for ${row.agent.name}` },
};

/**
 * Asking for an agent's questions is what tells its gateway that someone is there.
 * @param {import('./manager.js').Manager} manager
 * @param {(question: Question) => void} [beforeAllow]
 */
export function questions(manager, beforeAllow) {
  /** @type {AgentRow[]} */
  let watched = [];
  /** @type {Map<string, Row>} */
  const rows = new Map();

  /**
   * @param {Row} row
   * @param {string} answer
   */
  async function send(row, answer) {
    if (row.endedAt) return notify('warning', `${hostAndPort(row)} is no longer waiting`, 'Nothing was done.');
    if (answer !== 'deny') beforeAllow?.(row);
    await manager.callOn('Answer', row.agent, { id: row.id, answer });
    notify('success', ANSWERS[answer].notice(row));
  }

  /** @type {Table<Row>} */
  const table = new Table(
    ['Destination', 'Agent', 'State', 'Answer'],
    'Nothing is waiting. While this page is open, a new host waits up to 30 seconds for your answer.',
    ([destination, agent, state, buttons], row) => {
      const target = hostAndPort(row);
      const answers = Object.entries(ANSWERS).map(([answer, { label }]) =>
        button(label, () => send(row, answer), { 'aria-label': `${label} ${target}` }),
      );
      destination.className = 'long';
      setText(destination, target);
      setText(agent, row.agent.name);
      buttons.append(element('div', { class: 'buttons' }, ...answers));
      return ({ endedAt }) => {
        setText(state, endedAt ? 'ended' : 'waiting');
        state.parentElement?.classList.toggle('ended', Boolean(endedAt));
      };
    },
  );
  const node = card('Waiting for an answer', table.node);
  node.hidden = true;

  /**
   * @param {AgentRow} agent
   * @returns {Promise<Row[]>}
   */
  async function questionsOf(agent) {
    /** @type {Question[]} */
    const waiting = await manager.call('Questions', agent.name).catch((error) => {
      if (isGone(error)) return [];
      throw error;
    });
    return waiting.map((question) => ({ ...question, agent }));
  }

  async function refresh() {
    if (watched.length === 0) return;
    const lists = await Promise.all(watched.map(questionsOf));
    const waiting = new Map(lists.flat().map((row) => [`${row.agent.uid} ${row.id}`, row]));
    const now = performance.now();
    const linger = node.matches(':hover') ? LINGER_UNDER_POINTER_MS : LINGER_MS;
    for (const [key, row] of waiting) if (!rows.has(key)) rows.set(key, row);
    for (const [key, row] of rows) {
      // A gateway that is slow to reply seems to have no questions, so one can come back.
      row.endedAt = waiting.has(key) ? undefined : (row.endedAt ?? now);
      if (row.endedAt && now - row.endedAt > linger) rows.delete(key);
    }
    table.show(rows);
  }

  return {
    node,
    /** @param {AgentRow[]} agents those in the mode "ask" */
    watch(agents) {
      watched = agents;
      node.hidden = agents.length === 0;
    },
    /** @param {import('./poller.js').Poller} poller */
    follow: (poller) => poller.repeat(PAUSE_MS, refresh),
  };
}
