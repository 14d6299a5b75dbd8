// What the scripted model asks of an agent, whichever API it speaks.

/**
 * @typedef {{kind: 'write', path: string, content: string}
 *   | {kind: 'run', command: string}
 *   | {kind: 'call', tool: string, input: object}
 *   | {kind: 'say', text: string}} Step
 *
 * @typedef {{event?: string, data: unknown}} StreamEvent
 * @typedef {{json: unknown} | {events: StreamEvent[]}} Reply
 */

/** @type {Step[]} */
export const greeting = [
  { kind: 'write', path: 'greeting.txt', content: 'Hello from the agent.\n' },
  { kind: 'run', command: 'id -un > whoami.txt' },
  { kind: 'run', command: 'git add greeting.txt whoami.txt && git commit -q -m "Add a greeting"' },
  { kind: 'say', text: 'The greeting is committed.' },
];

/**
 * The server keeps no state: a request carries the results of the steps that are done.
 * @param {Step[]} script
 * @param {boolean} hasTools false for an agent's side requests, such as for a title
 * @param {number} done
 * @returns {Step}
 */
export function nextStep(script, hasTools, done) {
  if (!hasTools) return { kind: 'say', text: 'ok' };
  return script[done] ?? { kind: 'say', text: 'The script has ended.' };
}

/** What every reply costs. Each provider reports a part of it under names of its own. */
export const TOKENS = { input: 300, cached: 200, output: 40, thinking: 15 };
