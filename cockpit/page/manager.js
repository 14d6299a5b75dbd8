// The daemon, through Cockpit's bridge. Cockpit decides whom a call is from, and polkit what they may do.

const NAME = 'org.agentuser.Manager1';
const PATH = '/org/agentuser/Manager1';

export class Manager {
  #bus;

  /**
   * @param {string | undefined} superuser
   * @param {boolean} managesAll
   */
  constructor(superuser, managesAll) {
    this.#bus = cockpit.dbus(NAME, { bus: 'system', superuser });
    this.managesAll = managesAll;
  }

  /** @param {boolean} privileged whether Cockpit's administrative access is on */
  static async connect(privileged) {
    const superuser = privileged ? 'require' : undefined;
    // Asking the daemon instead would leave a refusal in the audit trail at every visit.
    const managesAll = await cockpit
      .script('pkcheck --action-id org.agentuser.manage-all --process $$', { superuser, err: 'ignore' })
      .then(
        () => true,
        () => false,
      );
    return new Manager(superuser, managesAll);
  }

  /**
   * @param {string} method
   * @param {string} name
   * @param {object} options
   * @returns {Promise<any>}
   */
  async call(method, name = '', options = {}) {
    try {
      const [reply] = await this.#bus.call(PATH, NAME, method, [name, JSON.stringify(options)]);
      return JSON.parse(reply);
    } catch (error) {
      const { name: kind, message } = /** @type {Error} */ (error);
      if (kind?.startsWith('org.agentuser.')) throw error;
      throw new Error(`agentuserd does not answer: ${message}\nagentuser doctor`, { cause: error });
    }
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.#bus.subscribe({ interface: NAME, member: 'Changed' }, listener);
  }

  close() {
    this.#bus.close();
  }
}

/**
 * Repeats `work` while the page is visible, until `signal` aborts. Rejects at its first failure.
 * @param {number} pause in milliseconds
 * @param {AbortSignal} signal
 * @param {() => Promise<unknown>} work
 */
export async function repeat(pause, signal, work) {
  while (!signal.aborted) {
    if (!cockpit.hidden) await work();
    await new Promise((resolve) => setTimeout(resolve, cockpit.hidden ? 250 : pause));
  }
}
