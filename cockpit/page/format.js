// Values as the page shows them.

/**
 * Spells out control characters and direction overrides, which could disguise a name.
 * @param {string} text
 */
export function printable(text) {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, (letter) => {
    const code = letter.charCodeAt(0);
    return code < 0x100 ? `\\x${code.toString(16).padStart(2, '0')}` : `\\u${code.toString(16).padStart(4, '0')}`;
  });
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

/** @param {number} tokens */
export function formatTokens(tokens) {
  return tokens.toLocaleString('en', { notation: 'compact', maximumFractionDigits: 1 });
}

/** @param {number} percent of one core */
export function formatPercent(percent) {
  return `${Math.round(percent)}%`;
}

/**
 * The day, or for today the time.
 * @param {string | null} time
 */
export function formatTime(time) {
  if (!time) return 'Never';
  const date = new Date(time);
  if (date.toDateString() === new Date().toDateString()) return date.toLocaleTimeString(undefined, { timeStyle: 'short' });
  return date.toLocaleDateString(undefined, { dateStyle: 'medium' });
}

/** @param {{ host: string, port?: number }} destination */
export function hostAndPort({ host, port }) {
  if (!port) return host;
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function formatCount(count, noun) {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}
