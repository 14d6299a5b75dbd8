// The changes of an agent in review that wait for its owner.

/**
 * The daemon does not count an agent's unreviewed changes. The command does, but only for the owner.
 * @param {import('./manager.js').Manager} manager
 * @param {AgentRow} agent
 * @returns {Promise<number | undefined>} undefined if they cannot be counted
 */
export async function countWaitingChanges(manager, { name, owner }) {
  // A failure is passed over, because it must be possible to list and destroy a broken agent.
  /** @type {BriefStatus | undefined} */
  const status = await manager.call('Status', name, { brief: true }).catch(() => undefined);
  if (status && status.settings.share !== 'review') return 0;
  if (owner !== manager.user) return undefined;
  return cockpit.spawn(['agentuser', 'status', name, '--json'], { err: 'ignore' }).then(
    (output) => JSON.parse(output).waiting_changes,
    () => undefined,
  );
}
