// One agent: its usage, connections, rules and processes.
import { agentActions } from './actions.js';
import { connections } from './connections.js';
import { card, element, setLabel, setText } from './dom.js';
import { formatBytes, formatCount, formatPercent, formatTime, formatTokens } from './format.js';
import { requireListed } from './manager.js';
import { openConnections } from './open-connections.js';
import { questions } from './questions.js';
import { RuleEditor } from './rule-editor.js';
import { rules } from './rules.js';
import { Table } from './table.js';
import { Totals } from './totals.js';
import { chart } from './usage.js';

/** @typedef {AgentStatus & import('./totals.js').Figures} Facts */

/** @param {Facts} facts */
function describeDisk({ disk, settings: { limits } }) {
  const used = disk === undefined ? 'Measuring…' : formatBytes(disk);
  return limits.disk === 'unlimited' ? used : `${used} of ${limits.disk}`;
}

/** @param {Facts} facts */
function describeTokens({ tokens = 0, budgets }) {
  const parts = budgets.map(({ scope, period, used, tokens: most }) => {
    const whose = scope === 'owner' ? " by all of the owner's agents" : '';
    return `${formatTokens(used)} of ${formatTokens(most)} this ${period}${whose}`;
  });
  return [`${formatTokens(tokens)} today`, ...parts].join('; ');
}

/** @type {Record<string, (facts: Facts) => string>} */
const DETAILS = {
  Owner: ({ owner }) => owner,
  Project: ({ project, settings, changes }) =>
    `${project} (${settings.share}${changes ? `, with ${formatCount(changes, 'unreviewed change')}` : ''})`,
  Network: ({ settings }) => settings.network.mode,
  Ports: ({ ports }) => ports.map(({ inside, outside }) => `${inside} at localhost:${outside}`).join(', '),
  Disk: describeDisk,
  Tokens: describeTokens,
  Expires: ({ expires_at }) => formatTime(expires_at),
};

function details() {
  const list = element('dl');
  const rows = Object.entries(DETAILS).map(([term, text]) => {
    list.append(element('dt', {}, term));
    return { value: list.appendChild(element('dd')), text };
  });
  /** @param {Facts} facts */
  const show = (facts) => rows.forEach(({ value, text }) => setText(value, text(facts) || 'None'));
  return { node: card('Details', list), show };
}

function processes() {
  /** @type {Table<string[]>} */
  const table = new Table(['Login', 'PID', 'Command'], 'Nothing is running.', (cells) => {
    cells[2].className = 'long command';
    return (texts) => texts.forEach((text, column) => setText(cells[column], text));
  });
  /** @param {AgentStatus} status */
  function show({ logins }) {
    const rows = logins.flatMap(({ service, processes }) =>
      processes.map(({ pid, command }) => [service === 'agentuser' ? 'run' : service, String(pid), command]),
    );
    table.show(new Map(rows.map((row) => [row[1], row])));
  }
  return { node: card('Processes', table.node), show };
}

function warnings() {
  const node = element('div');
  let shown = '';
  /** @param {AgentStatus} status */
  function show(status) {
    const sentences = [...status.flagged, ...status.warnings];
    if (sentences.join('\n') === shown) return;
    shown = sentences.join('\n');
    node.replaceChildren(...sentences.map((sentence) => element('div', { class: 'alert warning' }, sentence)));
  }
  return { node, show };
}

/**
 * @param {import('./manager.js').Manager} manager
 * @param {import('./usage.js').Usage} usage
 * @param {AgentRow} agent
 * @returns {import('./main.js').View}
 */
export function agentView(manager, usage, agent) {
  const { name, uid } = agent;
  const state = element('span');
  const actions = agentActions(manager, agent);
  const charts = [chart('CPU', 'cpu', 100, formatPercent), chart('Memory', 'memory', 64 * 2 ** 20, formatBytes)];
  const [remarks, facts, running, open] = [warnings(), details(), processes(), openConnections()];
  const totals = new Totals();
  const editor = new RuleEditor(manager, agent);
  const waiting = questions(manager, ({ host, rule }) => editor.expectToPass(host, rule));
  const traffic = connections(manager, name, editor);
  const stored = rules(editor);
  const node = element(
    'div',
    {},
    element('nav', { 'aria-label': 'Breadcrumb' }, element('a', { href: '#/' }, 'Agents'), ' › ', name),
    element('header', {}, element('h1', { tabindex: '-1' }, name), state, actions.node),
    waiting.node,
    remarks.node,
    element('div', { class: 'columns' }, facts.node, ...charts.map((one) => one.node)),
    traffic.node,
    stored.node,
    open.node,
    running.node,
  );

  return {
    node,
    follow(poller) {
      traffic.follow(poller);
      waiting.follow(poller);
      totals.follow(manager, poller, () => [agent]);
    },
    async show(agents) {
      requireListed(agent, agents);
      /** @type {AgentStatus} */
      const status = await manager.call('Status', name);
      setLabel(state, status.state);
      editor.noteRules(status);
      waiting.watch(status.settings.network.mode === 'ask' ? [agent] : []);
      for (const part of [actions, remarks, open, traffic, stored, running]) part.show(status);
      facts.show({ ...status, ...totals.of(uid) });
      for (const one of charts) one.show(usage.of(uid));
    },
  };
}
