// Destroying an agent, after a dialog that says what goes and what stands in the way.
import { countWaitingChanges } from './changes.js';
import { button, element, notify } from './dom.js';
import { formatCount } from './format.js';
import { requireListed } from './manager.js';

/**
 * @param {string} title
 * @param {string[]} lines
 * @param {boolean} offersDestroy
 * @returns {Promise<boolean>} whether Destroy was pressed
 */
function showDialog(title, lines, offersDestroy) {
  const dialog = element('dialog', { 'aria-labelledby': 'dialog-title' });
  const destroy = button('Destroy', () => dialog.close('destroy'), { class: 'danger filled' });
  const cancel = button(offersDestroy ? 'Cancel' : 'Close', () => dialog.close(), { class: 'plain', autofocus: '' });
  dialog.append(
    element('h2', { id: 'dialog-title' }, title),
    ...lines.map((line) => element('p', {}, line)),
    element('div', { class: 'buttons' }, ...(offersDestroy ? [destroy] : []), cancel),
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
async function confirmDestruction(manager, agent) {
  const { name, owner, project } = agent;
  requireListed(agent, await manager.list());
  const changes = await countWaitingChanges(manager, agent);
  if (changes) {
    const steps = [
      `Read them with: agentuser diff ${name}`,
      `Before it can be destroyed, run "agentuser apply ${name}" or "agentuser discard ${name}".`,
    ];
    return showDialog(`${name} has ${formatCount(changes, 'unreviewed change')}`, steps, false);
  }
  const lines = [
    'Its processes end, and its account, home and secrets are deleted.',
    `The project ${project} stays, and the agent's files there go to ${owner}.`,
  ];
  if (changes === undefined) {
    lines.push('It may have unreviewed changes, which cannot be counted here. If it has, it will not be destroyed.');
  }
  return showDialog(`Destroy ${name}?`, lines, true);
}

/**
 * @param {import('./manager.js').Manager} manager
 * @param {AgentRow} agent
 */
export async function destroyAgent(manager, agent) {
  if (!(await confirmDestruction(manager, agent))) return;
  const { warnings = [], flagged = [] } = await manager.callOn('Destroy', agent, { uid: agent.uid });
  const remarks = [...warnings, ...flagged];
  notify(remarks.length ? 'warning' : 'success', `Destroyed ${agent.name}`, ...remarks);
}
