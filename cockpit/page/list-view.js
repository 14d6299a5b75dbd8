// All the agents that this person may see.
import { agentActions } from './actions.js';
import { followAskingAgents } from './asking-agents.js';
import { card, element, setLabel, setText } from './dom.js';
import { formatBytes, formatCount, formatPercent, formatTime, formatTokens } from './format.js';
import { questions } from './questions.js';
import { sortByHeadings } from './sorting.js';
import { Table } from './table.js';
import { Totals } from './totals.js';

/** @typedef {AgentRow & { cpu: number | null, memory: number | null } & import('./totals.js').Figures} Row */

const STATES = ['running', 'frozen', 'stopped'];

/** @type {Record<string, { of: (row: Row) => string | number, descending?: boolean }>} */
const SORT_KEYS = {
  Name: { of: ({ name }) => name },
  Owner: { of: ({ owner }) => owner },
  State: { of: ({ state }) => STATES.indexOf(state) },
  CPU: { of: ({ cpu }) => cpu ?? -1, descending: true },
  Memory: { of: ({ memory }) => memory ?? -1, descending: true },
  Disk: { of: ({ disk }) => disk ?? -1, descending: true },
  'Tokens today': { of: ({ tokens }) => tokens ?? -1, descending: true },
  'Last used': { of: ({ last_used }) => (last_used ? Date.parse(last_used) : 0), descending: true },
  Expires: { of: ({ expires_at }) => (expires_at ? Date.parse(expires_at) : Number.MAX_SAFE_INTEGER) },
};

/**
 * @param {import('./manager.js').Manager} manager
 * @param {Node} whenEmpty
 */
function agentTable(manager, whenEmpty) {
  const headings = [...Object.keys(SORT_KEYS), 'Actions'];
  /** @type {Table<Row>} */
  const table = new Table(headings, whenEmpty, (cells, first) => {
    const [name, owner, state, cpu, memory, disk, tokens, used, expires, buttons] = cells;
    const actions = agentActions(manager, first);
    const label = state.appendChild(element('span'));
    const project = element('p', { class: 'note' });
    const changes = element('p', { class: 'note changes' });
    name.append(element('a', { href: `#/${first.name}` }, first.name), project, changes);
    name.className = 'long name';
    owner.className = 'long owner';
    owner.hidden = !manager.managesAll;
    used.className = expires.className = 'time';
    buttons.append(actions.node);
    return (row) => {
      setText(owner, row.owner);
      setText(project, row.project);
      setLabel(label, row.state);
      setText(cpu, row.cpu === null ? '–' : formatPercent(row.cpu));
      setText(memory, row.memory === null ? '–' : formatBytes(row.memory));
      setText(disk, row.disk === undefined ? '–' : formatBytes(row.disk));
      setText(tokens, row.tokens === undefined ? '–' : formatTokens(row.tokens));
      setText(changes, row.changes ? formatCount(row.changes, 'unreviewed change') : '');
      setText(used, formatTime(row.last_used));
      setText(expires, formatTime(row.expires_at));
      actions.show(row);
    };
  });
  table.headings[headings.indexOf('Owner')].hidden = !manager.managesAll;
  return table;
}

/**
 * @param {AgentRow} agent
 * @param {string} filter
 */
function matches({ name, owner, project, state }, filter) {
  const text = [name, owner, project, state].join(' ').toLowerCase();
  return filter.split(/\s+/).every((word) => text.includes(word.toLowerCase()));
}

/**
 * @param {import('./manager.js').Manager} manager
 * @param {import('./usage.js').Usage} usage
 * @returns {import('./main.js').View}
 */
export function listView(manager, usage) {
  /** @type {AgentRow[]} */
  let agents = [];
  const noAgents = element(
    'div',
    {},
    element('h3', {}, 'No agents'),
    element('p', {}, "In a project's directory, run ", element('code', {}, 'agentuser create NAME')),
  );
  const noMatch = element('p', {}, 'No agent matches the filter.');
  const table = agentTable(manager, element('div', {}, noAgents, noMatch));
  const compare = sortByHeadings(table.headings, SORT_KEYS, draw);
  const filter = element('input', { type: 'search', 'aria-label': 'Filter', placeholder: 'Filter agents' });
  filter.addEventListener('input', draw);
  const waiting = questions(manager);
  const totals = new Totals();

  /** @param {AgentRow} agent */
  function withUsage(agent) {
    const sample = agent.state === 'stopped' ? undefined : usage.of(agent.uid).at(-1);
    return { ...agent, ...totals.of(agent.uid), cpu: sample?.cpu ?? null, memory: sample?.memory ?? null };
  }

  function draw() {
    const rows = agents.filter((agent) => matches(agent, filter.value)).map(withUsage);
    noAgents.hidden = agents.length > 0;
    noMatch.hidden = agents.length === 0;
    table.show(new Map(rows.sort(compare).map((row) => [String(row.uid), row])));
  }

  return {
    node: element(
      'div',
      {},
      element('header', {}, element('h1', { tabindex: '-1' }, 'Agents'), filter),
      waiting.node,
      card(manager.managesAll ? "Everyone's agents" : 'Your agents', table.node),
    ),
    follow(poller) {
      followAskingAgents(manager, poller, () => agents, waiting.watch);
      waiting.follow(poller);
      totals.follow(manager, poller, () => agents, draw);
    },
    async show(listed) {
      agents = listed;
      draw();
    },
  };
}
