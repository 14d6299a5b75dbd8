// An agent's connections, and those that wait for an answer.
import { button, card, element, notify, setLabel, setText, Table } from './dom.js';
import { hostAndPort } from './format.js';
import { repeat } from './manager.js';

const MOST_DESTINATIONS = 200;

/**
 * The rule that the gateway suggests, or else the narrowest one.
 * @param {LogEvent} event
 */
function ruleToAllow({ rule, host, port }) {
  const isWebName = (port === 80 || port === 443) && /[a-z]$/.test(host) && !host.includes(':');
  return rule ?? (isWebName ? host : hostAndPort({ host, port }));
}

/**
 * One row for each rule that Allow would add, so a lookup and the connection after it share one. Rows
 * keep their order, so that an agent cannot put a host's button under the pointer by connecting to it.
 * @param {import('./manager.js').Manager} manager
 * @param {string} name
 */
export function connections(manager, name) {
  /** @type {Map<string, LogEvent & { total: number }>} */
  const destinations = new Map();

  /**
   * @param {'Allow' | 'Deny'} method
   * @param {string} host
   */
  async function changeRule(method, host) {
    const { rule, warnings } = await manager.call(method, name, { host });
    const title = `${name} ${method === 'Allow' ? 'may now reach' : 'can no longer reach'} ${rule}`;
    if (warnings.length) notify('warning', `The rule for ${rule} is stored`, ...warnings);
    else notify('success', title);
  }

  /** @type {Table<LogEvent & { total: number }>} */
  const table = new Table(
    ['Destination', 'Last verdict', 'Reason', 'Count', 'Last seen', 'Actions'],
    'No connections yet.',
    ([destination, verdict, reason, count, seen, buttons], first) => {
      const label = verdict.appendChild(element('span'));
      const rule = ruleToAllow(first);
      destination.className = reason.className = 'long';
      setText(destination, first.host === '*' ? 'Other hosts' : rule);
      // A name that the agent made up must not become a wildcard or a range.
      if (/^[\w.:-]+$/.test(first.host)) {
        const allow = button('Allow', () => changeRule('Allow', rule), { 'aria-label': `Allow ${rule}` });
        const deny = button('Deny', () => changeRule('Deny', first.host), { 'aria-label': `Deny ${first.host}` });
        buttons.append(element('div', { class: 'buttons' }, allow, deny));
      }
      return (event) => {
        setLabel(label, event.verdict);
        setText(reason, event.reason ?? '');
        setText(count, String(event.total));
        setText(seen, new Date(event.time).toLocaleTimeString());
      };
    },
  );

  /** @param {LogEvent} event */
  function add(event) {
    const key = ruleToAllow(event);
    destinations.set(key, { ...event, total: (destinations.get(key)?.total ?? 0) + (event.count ?? 1) });
    if (destinations.size > MOST_DESTINATIONS) destinations.delete([...destinations.keys()][0]);
  }

  /** @param {AbortSignal} signal */
  function follow(signal) {
    /** @type {{ after?: string, wait?: number }} */
    let options = {};
    return repeat(250, signal, async () => {
      /** @type {{ events: LogEvent[], cursor: string }} */
      const { events, cursor } = await manager.call('Log', name, options);
      options = { after: cursor || options.after, wait: 20 };
      events.filter(({ event }) => event === 'connection').forEach(add);
      table.show(destinations);
    });
  }

  return { node: card('Connections', table.node), follow };
}

/**
 * For the network mode "ask". Asking for the questions is what tells the gateway that someone is there.
 * @param {import('./manager.js').Manager} manager
 * @param {string} name
 */
export function questions(manager, name) {
  /** @type {Table<Question>} */
  const table = new Table(
    ['Destination', 'Answer'],
    'Nothing is waiting. While this page is open, a new host waits up to 30 seconds for your answer.',
    ([destination, buttons], question) => {
      const target = hostAndPort(question);
      const answers = Object.entries({ once: 'Allow once', always: 'Always allow', deny: 'Refuse' }).map(
        ([answer, text]) =>
          button(text, () => manager.call('Answer', name, { id: question.id, answer }), {
            'aria-label': `${text} ${target}`,
          }),
      );
      destination.className = 'long';
      buttons.append(element('div', { class: 'buttons' }, ...answers));
      return () => setText(destination, target);
    },
  );
  const node = card('Waiting for an answer', table.node);
  node.hidden = true;

  /** @param {AbortSignal} signal */
  function follow(signal) {
    return repeat(700, signal, async () => {
      if (node.hidden) return;
      /** @type {Question[]} */
      const waiting = await manager.call('Questions', name);
      table.show(new Map(waiting.map((question) => [String(question.id), question])));
    });
  }

  return { node, follow };
}
