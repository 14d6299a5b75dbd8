// Destroying an agent, after a dialog that says what goes and what stands in the way.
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
 * The daemon does not count an agent's unreviewed changes. The command does, but only for the owner.
 * @param {import('./manager.js').Manager} manager
 * @param {AgentRow} agent
 * @returns {Promise<number | undefined>} undefined if they cannot be counted
 */
async function countWaitingChanges(manager, { name, owner }) {
  // A failure is passed over, because it must be possible to destroy a broken agent.
  /** @type {BriefStatus | undefined} */
  const status = await manager.call('Status', name, { brief: true }).catch(() => undefined);
  if (status && status.settings.share !== 'review') return 0;
  if (owner !== manager.user) return undefined;
  return cockpit.spawn(['agentuser', 'status', name, '--json'], { err: 'ignore' }).then(
    (output) => JSON.parse(output).waiting_changes,
    () => undefined,
  );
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
