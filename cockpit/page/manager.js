// The daemon, through Cockpit's bridge. Cockpit decides whom a call is from, and polkit what they may do.

const NAME = 'org.agentuser.Manager1';
const PATH = '/org/agentuser/Manager1';
const NOT_FOUND = 'org.agentuser.Error.NotFound';
const REFUSALS = ['org.agentuser.Error.Denied', 'org.agentuser.Error.NeedsPassword'];

/** @param {unknown} error */
export function isGone(error) {
  return /** @type {Error} */ (error).name === NOT_FOUND;
}

/** @param {unknown} error */
export function isRefusal(error) {
  return REFUSALS.includes(/** @type {Error} */ (error).name);
}

/**
 * Throws unless the agent is in the list. A name can pass to a new agent, which then has another uid.
 * @param {AgentRow} agent
 * @param {AgentRow[]} agents
 */
export function requireListed({ name, uid }, agents) {
  const holder = agents.find((one) => one.name === name);
  if (holder?.uid === uid) return;
  const message = `${name} no longer exists${holder ? '; the new agent of that name was left alone' : ''}`;
  throw Object.assign(new Error(message), { name: NOT_FOUND });
}

export class Manager {
  /** @type {BusClient | undefined} */
  #bus;
  /** @type {Set<(name: string) => void>} */
  #listeners = new Set();
  #superuser;

  /**
   * @param {string | undefined} superuser
   * @param {boolean} managesAll
   * @param {string} user who is logged in
   */
  constructor(superuser, managesAll, user) {
    this.#superuser = superuser;
    this.managesAll = managesAll;
    this.user = user;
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
    return new Manager(superuser, managesAll, (await cockpit.user()).name);
  }

  /** Cockpit closes a client for good when it cannot find the daemon, so the next call opens another. */
  #open() {
    const bus = cockpit.dbus(NAME, { bus: 'system', superuser: this.#superuser });
    bus.addEventListener('close', () => (this.#bus = undefined));
    bus.subscribe({ interface: NAME, member: 'Changed' }, (_path, _iface, _signal, [name]) => this.#announce(name));
    return bus;
  }

  /** @param {string} name */
  #announce(name) {
    for (const listener of this.#listeners) listener(name);
  }

  /**
   * @param {string} method
   * @param {string} name
   * @param {object} options
   * @returns {Promise<any>}
   */
  async call(method, name = '', options = {}) {
    try {
      this.#bus ??= this.#open();
      const [reply] = await this.#bus.call(PATH, NAME, method, [name, JSON.stringify(options)]);
      return JSON.parse(reply);
    } catch (error) {
      const { name: kind, message } = /** @type {Error} */ (error);
      if (kind?.startsWith('org.agentuser.')) throw error;
      throw new Error(`agentuserd does not answer: ${message}\nagentuser doctor`, { cause: error });
    }
  }

  /** @returns {Promise<AgentRow[]>} */
  list() {
    return this.call('List', '', { all: this.managesAll });
  }

  /**
   * Calls a method on the agent that the page showed, and not on a later one with its name.
   * @param {string} method
   * @param {AgentRow} agent
   * @param {object} options
   */
  async callOn(method, agent, options = {}) {
    requireListed(agent, await this.list());
    const reply = await this.call(method, agent.name, options);
    this.#announce(agent.name);
    return reply;
  }

  /**
   * @param {AbortSignal} signal ends the subscription
   * @param {(name: string) => void} listener
   */
  onChange(signal, listener) {
    this.#listeners.add(listener);
    signal.addEventListener('abort', () => this.#listeners.delete(listener));
  }

  close() {
    this.#bus?.close();
  }
}
