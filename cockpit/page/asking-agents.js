// Finds a person's agents in the network mode "ask". List does not give the mode, so each agent costs a call.

const PAUSE_MS = 1000;
/** A change of the policy, or one made while the daemon was out of reach, comes with no signal. */
const OLDEST_MS = 60_000;

/**
 * Other people's agents are left out, because watching one makes its connections wait for an answer.
 * @param {import('./manager.js').Manager} manager
 * @param {import('./poller.js').Poller} poller
 * @param {() => AgentRow[]} listed
 * @param {(asking: AgentRow[]) => void} listener
 */
export function followAskingAgents(manager, poller, listed, listener) {
  /** @type {Map<number, boolean>} */
  const asks = new Map();
  /** @type {Map<string, { uid: number, time: number }>} */
  const checks = new Map();
  manager.onChange(poller.signal, (name) => checks.delete(name));

  /** @param {AgentRow} agent */
  async function check({ name, uid }) {
    const last = checks.get(name);
    if (last?.uid === uid && last.time > performance.now() - OLDEST_MS) return;
    // This is noted before the call, so that a change during the call leads to another.
    checks.set(name, { uid, time: performance.now() });
    try {
      /** @type {BriefStatus} */
      const { settings } = await manager.call('Status', name, { brief: true });
      asks.set(uid, settings.network.mode === 'ask');
    } catch {
      // One broken agent must not hide the others' questions. The list reports a failure of the daemon.
      checks.delete(name);
    }
  }

  async function checkAll() {
    const own = listed().filter(({ owner }) => owner === manager.user);
    for (const agent of own) await check(agent);
    listener(own.filter(({ uid }) => asks.get(uid)));
  }
  poller.repeat(PAUSE_MS, checkAll, OLDEST_MS);
}
