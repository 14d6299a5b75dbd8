// The buttons that act on a whole agent.
import { button, element, notify, setText } from './dom.js';

/**
 * @param {AgentRow} agent
 * @returns {Promise<boolean>}
 */
function confirmDestruction({ name, owner, project }) {
  const dialog = element('dialog', { 'aria-labelledby': 'dialog-title' });
  dialog.append(
    element('h2', { id: 'dialog-title' }, `Destroy ${name}?`),
    element('p', {}, `Its processes end, and its account, home and secrets are deleted.`),
    element('p', {}, `The project ${project} stays, and the agent's files there go to ${owner}.`),
    element(
      'div',
      { class: 'buttons' },
      button('Destroy', () => dialog.close('destroy'), { class: 'danger filled' }),
      button('Cancel', () => dialog.close(), { class: 'plain', autofocus: '' }),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener('close', () => {
      dialog.remove();
      resolve(dialog.returnValue === 'destroy');
    });
  });
}

/**
 * @param {import('./manager.js').Manager} manager
 * @param {AgentRow} agent
 */
export function agentActions(manager, agent) {
  const { name } = agent;
  let frozen = false;
  const freeze = button('Freeze', () => manager.call(frozen ? 'Thaw' : 'Freeze', name));
  const stop = button('Stop', () => manager.call('Stop', name), { 'aria-label': `Stop ${name}` });
  const destroy = button(
    'Destroy',
    async () => {
      if (!(await confirmDestruction(agent))) return;
      const { warnings = [], flagged = [] } = await manager.call('Destroy', name);
      const remarks = [...warnings, ...flagged];
      notify(remarks.length ? 'warning' : 'success', `Destroyed ${name}`, ...remarks);
      cockpit.location.go([]);
    },
    { class: 'danger', 'aria-label': `Destroy ${name}` },
  );

  /** @param {AgentRow} now */
  function show({ state }) {
    frozen = state === 'frozen';
    setText(freeze, frozen ? 'Thaw' : 'Freeze');
    freeze.setAttribute('aria-label', `${freeze.textContent} ${name}`);
    freeze.disabled = stop.disabled = state === 'stopped';
  }

  return { node: element('div', { class: 'buttons' }, freeze, stop, destroy), show };
}
