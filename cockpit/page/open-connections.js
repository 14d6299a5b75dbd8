// The connections that an agent has open now. The log gets each only when it ends.
import { card, setText } from './dom.js';
import { formatBytes, hostAndPort } from './format.js';
import { Table } from './table.js';

export function openConnections() {
  /** @type {Table<string[]>} */
  const table = new Table(['Destination', 'Count', 'Sent', 'Received'], 'None is open.', (cells) => {
    cells[0].className = 'long';
    return (texts) => texts.forEach((text, column) => setText(cells[column], text));
  });
  const node = card('Open connections', table.node);

  /** @param {AgentStatus} status */
  function show({ connections, settings }) {
    // These modes have no gateway to ask.
    node.hidden = ['host', 'none'].includes(settings.network.mode);
    const rows = connections.map((open) => [
      hostAndPort(open),
      String(open.count),
      formatBytes(open.bytes_sent),
      formatBytes(open.bytes_received),
    ]);
    table.show(new Map(rows.map((row) => [row[0], row])));
  }
  return { node, show };
}
