// What the scripted model asks of an agent, whichever API it speaks.

/**
 * @typedef {{kind: 'write', path: string, content: string}
 *   | {kind: 'run', command: string}
 *   | {kind: 'say', text: string}} Step
 *
 * @typedef {{event?: string, data: unknown}} StreamEvent
 * @typedef {{json: unknown} | {events: StreamEvent[]}} Reply
 */

/** @type {Step[]} */
const task = [
  { kind: 'write', path: 'greeting.txt', content: 'Hello from the agent.\n' },
  { kind: 'run', command: 'id -un > whoami.txt' },
  { kind: 'run', command: 'git add greeting.txt whoami.txt && git commit -q -m "Add a greeting"' },
];

/**
 * The server keeps no state: a request carries the results of the steps that are done.
 * @param {boolean} hasTools false for an agent's side requests, such as for a title
 * @param {number} done
 * @returns {Step}
 */
export function nextStep(hasTools, done) {
  if (!hasTools) return { kind: 'say', text: 'ok' };
  return task[done] ?? { kind: 'say', text: 'The greeting is committed.' };
}
