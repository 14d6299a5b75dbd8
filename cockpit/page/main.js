// Connects, picks the view for the address, and keeps it up to date.
import { agentView } from './agent-view.js';
import { button, describe, element } from './dom.js';
import { listView } from './list-view.js';
import { Manager, repeat } from './manager.js';
import { Usage } from './usage.js';

/**
 * @typedef {object} View
 * @property {HTMLElement} node
 * @property {(agents: AgentRow[]) => Promise<void>} show
 * @property {(signal: AbortSignal) => Promise<unknown>} [follow] runs for as long as the view is shown
 */

const REFRESH_MS = 2000;

const main = /** @type {HTMLElement} */ (document.getElementById('view'));
const superuser = cockpit.dbus(null, { bus: 'internal' }).proxy('cockpit.Superuser', '/superuser');
const usage = new Usage();
let visit = new AbortController();

/** Cockpit's shell keeps the choice of style in local storage. */
function followStyle() {
  const prefersDark = matchMedia('(prefers-color-scheme: dark)');
  const apply = () => {
    const style = localStorage.getItem('shell:style') ?? 'auto';
    document.documentElement.classList.toggle('dark', style === 'auto' ? prefersDark.matches : style === 'dark');
  };
  prefersDark.addEventListener('change', apply);
  addEventListener('storage', apply);
  apply();
}

/**
 * @param {HTMLElement} node
 * @param {AbortSignal} signal
 */
function display(node, signal) {
  if (signal.aborted) return;
  main.replaceChildren(node);
  if (document.hasFocus()) node.querySelector('h1')?.focus();
}

/**
 * @param {string} title
 * @param {string[]} lines
 * @param {Node} action
 */
function problem(title, lines, action) {
  const text = lines.map((line) => element('p', {}, line));
  return element('div', { class: 'empty' }, element('h1', { tabindex: '-1' }, title), ...text, action);
}

/** @param {AbortSignal} signal */
async function run(signal) {
  const manager = await Manager.connect(!['none', 'init', undefined].includes(superuser.Current));
  if (signal.aborted) return manager.close();
  signal.addEventListener('abort', () => manager.close());
  const [name] = cockpit.location.path;

  async function list() {
    /** @type {AgentRow[]} */
    const agents = await manager.call('List', '', { all: manager.managesAll });
    usage.record(agents);
    return agents;
  }

  const agents = await list();
  const agent = agents.find((one) => one.name === name);
  if (name && !agent) {
    const back = element('a', { href: '#/' }, 'Show all agents');
    return display(problem('No such agent', [`There is no agent called ${name} that you may see.`], back), signal);
  }
  const view = agent ? agentView(manager, usage, agent) : listView(manager, usage);
  await view.show(agents);
  display(view.node, signal);

  async function refresh() {
    const now = await list();
    // Its name may belong to a new agent by now.
    if (agent && !now.some(({ uid }) => uid === agent.uid) && !signal.aborted) return cockpit.location.go([]);
    await view.show(now);
  }
  // The regular refresh meets the same failure, and reports it.
  manager.onChange(() => cockpit.hidden || refresh().catch(() => {}));
  await Promise.all([repeat(REFRESH_MS, signal, refresh), view.follow?.(signal)]);
}

function start() {
  visit.abort();
  const current = (visit = new AbortController());
  // A failure is not retried by itself, because each refusal is an entry in the audit trail.
  run(current.signal).catch((error) => {
    if (current.signal.aborted) return;
    if (error.name === 'org.agentuser.Error.NotFound') return cockpit.location.go([]);
    display(problem('Cannot show agents', describe(error), button('Try again', start)), current.signal);
    current.abort();
  });
}

followStyle();
superuser.wait().finally(() => {
  let access = superuser.Current;
  superuser.addEventListener('changed', () => {
    if (superuser.Current !== access) start();
    access = superuser.Current;
  });
  cockpit.addEventListener('locationchanged', start);
  start();
});
