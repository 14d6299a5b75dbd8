// Connects, picks the view for the address, and keeps it up to date.
import { agentView } from './agent-view.js';
import { button, describe, element } from './dom.js';
import { listView } from './list-view.js';
import { isGone, Manager } from './manager.js';
import { watchMovement } from './movement.js';
import { Poller } from './poller.js';
import { showTrouble } from './trouble.js';
import { Usage } from './usage.js';

/**
 * @typedef {object} View
 * @property {HTMLElement} node
 * @property {(agents: AgentRow[]) => Promise<void>} show
 * @property {(poller: Poller) => void} [follow] starts the view's own polling
 */

const REFRESH_MS = 2000;

const main = /** @type {HTMLElement} */ (document.getElementById('view'));
const superuser = cockpit.dbus(null, { bus: 'internal' }).proxy('cockpit.Superuser', '/superuser');
const usage = new Usage();
let visit = new AbortController();
/** @type {Promise<Manager> | undefined} */
let connection;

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

/** @param {HTMLElement} node */
function display(node) {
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

/**
 * @param {Manager} manager
 * @param {AgentRow[]} agents
 * @param {string | undefined} name
 * @returns {View}
 */
function viewFor(manager, agents, name) {
  if (!name) return listView(manager, usage);
  const agent = agents.find((one) => one.name === name);
  if (agent) return agentView(manager, usage, agent);
  const back = element('a', { href: '#/' }, 'Show all agents');
  const node = problem('No such agent', [`There is no agent called ${name} that you may see.`], back);
  return { node, show: async () => {} };
}

function endVisit() {
  visit.abort();
  showTrouble(undefined);
}

/** @param {unknown} error */
function giveUp(error) {
  if (isGone(error)) return cockpit.location.go([]);
  display(problem('Cannot show agents', describe(error), button('Try again', reconnect)));
  endVisit();
}

async function start() {
  endVisit();
  const { signal } = (visit = new AbortController());
  const [name] = cockpit.location.path;
  main.replaceChildren(element('p', { class: 'empty' }, 'Loading…'));
  // The connection outlasts a view, so that an action or a dialog that began there still gets its reply.
  const manager = await (connection ??= Manager.connect(!['none', 'init', undefined].includes(superuser.Current)));
  if (signal.aborted) return;
  const poller = new Poller(signal, showTrouble, giveUp);
  manager.onChange(signal, () => poller.hurry());

  /** @type {View | undefined} */
  let view;
  poller.repeat(REFRESH_MS, async () => {
    const agents = await manager.list();
    usage.record(agents);
    view ??= viewFor(manager, agents, name);
    await view.show(agents);
    if (view.node.isConnected || signal.aborted) return;
    display(view.node);
    view.follow?.(poller);
  });
}

function reconnect() {
  connection?.then((manager) => manager.close());
  connection = undefined;
  start();
}

followStyle();
watchMovement(main);
superuser.wait().finally(() => {
  let access = superuser.Current;
  superuser.addEventListener('changed', () => {
    if (superuser.Current !== access) reconnect();
    access = superuser.Current;
  });
  cockpit.addEventListener('locationchanged', start);
  start();
});
