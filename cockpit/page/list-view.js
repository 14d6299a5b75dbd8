// All the agents that this person may see.
import { agentActions } from './actions.js';
import { card, element, setLabel, setText, Table } from './dom.js';
import { formatBytes, formatPercent, formatTime } from './format.js';

/**
 * @param {import('./manager.js').Manager} manager
 * @param {import('./usage.js').Usage} usage
 * @returns {import('./main.js').View}
 */
export function listView(manager, usage) {
  const whenEmpty = element(
    'div',
    {},
    element('h3', {}, 'No agents'),
    element('p', {}, "In a project's directory, run ", element('code', {}, 'agentuser create NAME')),
  );
  /** @type {Table<AgentRow>} */
  const table = new Table(
    ['Name', 'Owner', 'Project', 'State', 'CPU', 'Memory', 'Last used', 'Expires', 'Actions'],
    whenEmpty,
    ([name, owner, project, state, cpu, memory, used, expires, buttons], first) => {
      const actions = agentActions(manager, first);
      const label = state.appendChild(element('span'));
      name.append(element('a', { href: `#/${first.name}` }, first.name));
      project.className = 'long';
      buttons.append(actions.node);
      return (agent) => {
        const sample = usage.of(agent.uid).at(-1);
        const idle = !sample || agent.state === 'stopped';
        setText(owner, agent.owner);
        setText(project, agent.project);
        setLabel(label, agent.state);
        setText(cpu, idle || sample.cpu === null ? '–' : formatPercent(sample.cpu));
        setText(memory, idle || sample.memory === null ? '–' : formatBytes(sample.memory));
        setText(used, formatTime(agent.last_used));
        setText(expires, formatTime(agent.expires_at));
        actions.show(agent);
      };
    },
  );
  const header = element('header', {}, element('h1', { tabindex: '-1' }, 'Agents'));
  return {
    node: element('div', {}, header, card(manager.managesAll ? "Everyone's agents" : 'Your agents', table.node)),
    show: async (agents) => table.show(new Map(agents.map((agent) => [String(agent.uid), agent]))),
  };
}
