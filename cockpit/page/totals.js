// The figures that take a walk through an agent's files, and so are asked for seldom.
import { countWaitingChanges } from './changes.js';

const PAUSE_MS = 10_000;
const PATIENCE_MS = 600_000;

/** @typedef {{ disk?: number, tokens?: number, changes?: number }} Figures */

export class Totals {
  /** @type {Map<number, Figures>} */
  #figures = new Map();

  /**
   * @param {import('./manager.js').Manager} manager
   * @param {import('./poller.js').Poller} poller
   * @param {() => AgentRow[]} listed
   * @param {() => void} listener
   */
  follow(manager, poller, listed, listener = () => {}) {
    const read = async () => {
      const agents = listed();
      // The daemon counts by whole days, so this asks for today's.
      /** @type {UsageRow[]} */
      const rows = await manager.call('Usage', '', { all: manager.managesAll, since: Date.now() * 1000 });
      for (const { uid, name } of agents) {
        const row = rows.find((one) => one.name === name && !one.destroyed);
        if (!row) continue;
        this.#figures.set(uid, { ...this.of(uid), disk: row.disk_bytes, tokens: row.input_tokens + row.output_tokens });
      }
      listener();
      for (const agent of agents.filter(({ owner }) => owner === manager.user)) {
        this.#figures.set(agent.uid, { ...this.of(agent.uid), changes: await countWaitingChanges(manager, agent) });
      }
      listener();
    };
    poller.repeat(PAUSE_MS, read, PATIENCE_MS);
  }

  /** @param {number} uid */
  of(uid) {
    return this.#figures.get(uid) ?? {};
  }
}
