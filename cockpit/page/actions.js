// The buttons that act on a whole agent.
import { destroyAgent } from './destroy.js';
import { button, element, setText } from './dom.js';

/**
 * @param {import('./manager.js').Manager} manager
 * @param {AgentRow} agent
 */
export function agentActions(manager, agent) {
  const { name } = agent;
  let frozen = false;
  const freeze = button('Freeze', () => manager.callOn(frozen ? 'Thaw' : 'Freeze', agent));
  const stop = button('Stop', () => manager.callOn('Stop', agent), { 'aria-label': `Stop ${name}` });
  const destroy = button('Destroy', () => destroyAgent(manager, agent), {
    class: 'danger',
    'aria-label': `Destroy ${name}`,
  });

  /** @param {AgentRow} now */
  function show({ state }) {
    frozen = state === 'frozen';
    setText(freeze, frozen ? 'Thaw' : 'Freeze');
    freeze.setAttribute('aria-label', `${freeze.textContent} ${name}`);
    freeze.disabled = stop.disabled = state === 'stopped';
  }

  return { node: element('div', { class: 'buttons' }, freeze, stop, destroy), show };
}
