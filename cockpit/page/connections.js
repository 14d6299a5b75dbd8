// An agent's connections, from its log.
import { button, card, element, setLabel, setText } from './dom.js';
import { formatCount, hostAndPort } from './format.js';
import { PATIENCE_MS } from './poller.js';
import { Table } from './table.js';

const MOST_DESTINATIONS = 200;
const EVENTS_PER_CALL = 1000;
const LONGEST_WAIT_SECONDS = 20;

/** @type {Record<string, string>} */
const MODE_NOTES = {
  host: 'The network mode host has no gateway, so its connections are not logged.',
  none: 'In the network mode none, the agent reaches only its own loopback.',
};
const USUAL_NOTE = 'An allowed connection is listed here when it ends.';

/** @typedef {LogEvent & { total: number }} Destination */

/**
 * The rule that the gateway suggests, or else the narrowest one.
 * @param {LogEvent} event
 */
function ruleToAllow({ rule, host, port }) {
  const isWebName = (port === 80 || port === 443) && /[a-z]$/.test(host) && !host.includes(':');
  return rule ?? (isWebName ? host : hostAndPort({ host, port }));
}

/**
 * @param {import('./rule-editor.js').RuleEditor} editor
 * @returns {Table<Destination>}
 */
function destinationTable(editor) {
  return new Table(
    ['Destination', 'Last verdict', 'Reason', 'Count', 'Last seen', 'Actions'],
    'Nothing to list.',
    ([destination, verdict, reason, count, seen, buttons], first) => {
      const label = verdict.appendChild(element('span'));
      const rule = ruleToAllow(first);
      let last = first;
      destination.className = reason.className = 'long';
      setText(destination, first.host === '*' ? 'Other hosts' : rule);
      // A name that the agent made up must not become a wildcard or a range.
      if (/^[\w.:-]+$/.test(first.host)) {
        const allow = button('Allow', () => editor.allow(rule, last), { 'aria-label': `Allow ${rule}` });
        const deny = button('Deny', () => editor.deny(first.host), { 'aria-label': `Deny ${first.host}` });
        buttons.append(element('div', { class: 'buttons' }, allow, deny));
      }
      return (event) => {
        last = event;
        setLabel(label, event.verdict);
        setText(reason, event.reason ?? '');
        setText(count, String(event.total));
        setText(seen, new Date(event.time).toLocaleTimeString());
      };
    },
  );
}

/**
 * One row for each rule that Allow would add, so a lookup and the connection after it share one. Rows
 * keep their order, so that an agent cannot put a host's button under the pointer by connecting to it.
 * @param {import('./manager.js').Manager} manager
 * @param {string} name
 * @param {import('./rule-editor.js').RuleEditor} editor
 */
export function connections(manager, name, editor) {
  /** @type {Map<string, Destination>} */
  const destinations = new Map();
  const table = destinationTable(editor);
  const [modeNote, cutNote] = [element('p', { class: 'note' }), element('p', { class: 'note' })];
  /** @type {string | undefined} */
  let after;
  let wait = 0;

  /** @param {string} kept */
  function noteCut(kept) {
    setText(cutNote, `This covers only the last ${kept}. For earlier ones, run: agentuser log ${name} --lines 5000`);
  }

  /** @param {LogEvent} event */
  function add(event) {
    const key = ruleToAllow(event);
    destinations.set(key, { ...event, total: (destinations.get(key)?.total ?? 0) + (event.count ?? 1) });
    editor.noteConnection(event);
    if (destinations.size <= MOST_DESTINATIONS) return;
    destinations.delete([...destinations.keys()][0]);
    noteCut(formatCount(MOST_DESTINATIONS, 'destination'));
  }

  async function read() {
    const options = { after, wait, limit: EVENTS_PER_CALL };
    // After a failure the next call does not wait for an event, so that the recovery shows at once.
    wait = 0;
    /** @type {{ events: LogEvent[], cursor: string }} */
    const { events, cursor } = await manager.call('Log', name, options);
    if (!after && events.length === EVENTS_PER_CALL) noteCut(formatCount(EVENTS_PER_CALL, 'event'));
    after = cursor || after;
    wait = LONGEST_WAIT_SECONDS;
    events.filter(({ event }) => event === 'connection').forEach(add);
    table.show(destinations);
  }

  return {
    node: card('Connections', modeNote, cutNote, table.node),
    /** @param {AgentStatus} status */
    show: ({ settings }) => setText(modeNote, MODE_NOTES[settings.network.mode] ?? USUAL_NOTE),
    /** @param {import('./poller.js').Poller} poller */
    follow: (poller) => poller.repeat(250, read, LONGEST_WAIT_SECONDS * 1000 + PATIENCE_MS),
  };
}
