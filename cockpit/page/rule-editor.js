// Changes an agent's host rules, and says why a host fails although it was allowed. Only the gateway knows a
// name's addresses and all that denies them, so the reasons come from its log.
import { notify } from './dom.js';
import { hostAndPort } from './format.js';

/**
 * The deny rule behind a denial, if there is one. The log has no field for it, only these words.
 * @param {LogEvent} event
 */
function denyingRule({ reason }) {
  return reason?.match(/^it is denied by the rule (\S+)$/)?.[1];
}

export class RuleEditor {
  #manager;
  #agent;
  /**
   * Every deny rule that the agent has had while this view was open, and whether it still has it.
   * @type {Map<string, boolean>}
   */
  #denyRules = new Map();
  /**
   * The hosts that were allowed here and have not been tried since, with the denial that was already explained.
   * @type {Map<string, { rule: string, explained?: string }>}
   */
  #untried = new Map();

  /**
   * @param {import('./manager.js').Manager} manager
   * @param {AgentRow} agent
   */
  constructor(manager, agent) {
    this.#manager = manager;
    this.#agent = agent;
  }

  /**
   * @param {string} host
   * @param {LogEvent} last the last connection to it
   */
  async allow(host, last) {
    const { name } = this.#agent;
    this.expectToPass(last.host, host, this.#outlastsAllow(last) ? last.reason : undefined);
    const { rule, warnings } = await this.#manager.callOn('Allow', this.#agent, { host });
    // Allow also removes the deny rule that has the same text.
    this.noteRules(await this.#manager.call('Status', name, { brief: true }));
    const lines = [...(this.#outlastsAllow(last) ? this.#explain(last) : []), ...warnings];
    if (lines.length) notify('warning', `The rule for ${rule} is stored, but it is not enough`, ...lines);
    else notify('success', `Allowed ${rule} for ${name}`, 'If it is denied all the same, a notice will say why.');
  }

  /** @param {string} host */
  async deny(host) {
    this.#untried.delete(host);
    const { rule, warnings } = await this.#manager.callOn('Deny', this.#agent, { host });
    this.#denyRules.set(rule, true);
    if (warnings.length) notify('warning', `The rule for ${rule} is stored`, ...warnings);
    else notify('success', `${this.#agent.name} can no longer reach ${rule}`);
  }

  /**
   * @param {'allow' | 'deny'} list
   * @param {string} rule
   */
  async remove(list, rule) {
    await this.#manager.callOn('Modify', this.#agent, { edit: { remove: { network: { [list]: [rule] } } } });
    notify('success', `Removed the ${list} rule ${rule}`);
  }

  /**
   * Call this before allowing the host, because the next attempt can be logged before the daemon has replied.
   * @param {string} host
   * @param {string} rule the rule that allows it
   * @param {string} [explained]
   */
  expectToPass(host, rule, explained) {
    this.#untried.set(host, { rule, explained });
  }

  /** @param {BriefStatus} status */
  noteRules({ settings }) {
    for (const rule of this.#denyRules.keys()) this.#denyRules.set(rule, false);
    for (const rule of settings.network.deny) this.#denyRules.set(rule, true);
  }

  /** @param {LogEvent} event */
  noteConnection(event) {
    const expected = this.#untried.get(event.host);
    if (!expected) return;
    if (event.verdict === 'denied') {
      // The log lags, so a denial that the new rule lifts dates from before that rule.
      if (event.rule === expected.rule || this.#wasByRemovedRule(event)) return;
      if (expected.explained && event.reason === expected.explained) return;
      notify('warning', `${hostAndPort(event)} is still denied`, ...this.#explain(event));
    }
    this.#untried.delete(event.host);
  }

  /** @param {LogEvent} event */
  #wasByRemovedRule(event) {
    return this.#denyRules.get(denyingRule(event) ?? '') === false;
  }

  /**
   * The gateway suggests a rule for every denial that one would lift.
   * @param {LogEvent} event
   */
  #outlastsAllow(event) {
    return event.verdict === 'denied' && !event.rule && !this.#wasByRemovedRule(event);
  }

  /**
   * The cause of a denial, and the next step.
   * @param {LogEvent} event
   */
  #explain(event) {
    const cause = `The last attempt failed because ${event.reason}.`;
    const denial = denyingRule(event);
    if (event.rule) return [cause, `Allow ${event.rule} too, under Connections.`];
    if (!denial) return [cause, 'No allow rule changes that.'];
    if (this.#denyRules.get(denial)) return [cause, 'A deny rule beats every allow rule. Remove it under Rules.'];
    return [cause, "The agent has no such rule now. Unless it was removed since, it is the administrator's policy."];
  }
}
