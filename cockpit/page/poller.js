// Keeps a view's calls going through a restart of the daemon, and knows when their results are stale.
import { isGone, isRefusal } from './manager.js';

/** A call that takes longer than this counts as unanswered. */
export const PATIENCE_MS = 4000;
const RETRY_MS = 1000;
const TICK_MS = 100;

/** @typedef {{ error: unknown, lastSuccess: Date | undefined }} Trouble */

export class Poller {
  /** @type {Map<() => unknown, Trouble>} */
  #troubles = new Map();
  #hurries = 0;
  #onTrouble;
  #onFinalError;

  /**
   * @param {AbortSignal} signal ends all polling
   * @param {(trouble: Trouble | undefined) => void} onTrouble is given the oldest that has not passed
   * @param {(error: unknown) => void} onFinalError
   */
  constructor(signal, onTrouble, onFinalError) {
    this.signal = signal;
    this.#onTrouble = onTrouble;
    this.#onFinalError = onFinalError;
  }

  /** Cuts every pause short. */
  hurry() {
    this.#hurries++;
  }

  /**
   * Repeats `work` while the page is visible.
   * @param {number} pause in milliseconds
   * @param {() => Promise<unknown>} work
   * @param {number} patience in milliseconds
   */
  async repeat(pause, work, patience = PATIENCE_MS) {
    /** @type {Date | undefined} */
    let lastSuccess;
    /** @param {unknown} error */
    const complain = (error) => this.#note(work, { error, lastSuccess });
    while (!this.signal.aborted) {
      const hurries = this.#hurries;
      if (!cockpit.hidden) {
        const timer = setTimeout(complain, patience, new Error('agentuserd does not answer\nagentuser doctor'));
        try {
          await work();
          lastSuccess = new Date();
          this.#note(work, undefined);
        } catch (error) {
          if (this.signal.aborted) return;
          // A refusal is not retried, because each one is an entry in the audit trail.
          if (isRefusal(error) || isGone(error)) return this.#onFinalError(error);
          complain(error);
        } finally {
          clearTimeout(timer);
        }
      }
      const end = performance.now() + (this.#troubles.has(work) ? RETRY_MS : pause);
      do {
        await new Promise((resolve) => setTimeout(resolve, TICK_MS));
      } while (performance.now() < end && hurries === this.#hurries);
    }
  }

  /**
   * @param {() => unknown} work
   * @param {Trouble | undefined} trouble
   */
  #note(work, trouble) {
    if (this.signal.aborted) return;
    if (trouble) this.#troubles.set(work, trouble);
    else this.#troubles.delete(work);
    this.#onTrouble(this.#troubles.values().next().value);
  }
}
