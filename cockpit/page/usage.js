// CPU and memory over the last minutes. The daemon keeps no history, so this starts with the page.
import { card, element, setText } from './dom.js';

const SPAN_MS = 120_000;
/** Over less than this, a rate is mostly noise. */
const SHORTEST_STEP_MS = 1000;

/** @typedef {{ time: number, seconds: number, cpu: number | null, memory: number | null }} Sample */

export class Usage {
  /** @type {Map<number, Sample[]>} */
  #samples = new Map();

  /** @param {AgentRow[]} agents */
  record(agents) {
    const time = performance.now();
    this.#samples = new Map(
      agents.map(({ uid, usage }) => {
        const samples = this.of(uid).filter((sample) => sample.time > time - SPAN_MS);
        const last = samples.at(-1);
        if (last && time - last.time < SHORTEST_STEP_MS) return [uid, samples];
        // The count starts again with each sandbox.
        const cpu = last ? (1e5 * Math.max(0, usage.cpu_seconds - last.seconds)) / (time - last.time) : null;
        return [uid, [...samples, { time, seconds: usage.cpu_seconds, cpu, memory: usage.memory_bytes }]];
      }),
    );
  }

  /** @param {number} uid */
  of(uid) {
    return this.#samples.get(uid) ?? [];
  }
}

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function shape(tag, attributes) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

/**
 * @param {string} title
 * @param {'cpu' | 'memory'} field
 * @param {number} leastTop the scale, which doubles until the samples fit
 * @param {(value: number) => string} format
 */
export function chart(title, field, leastTop, format) {
  const now = element('p', { class: 'figure' });
  const scale = element('p', { class: 'axis' });
  const area = shape('polygon', { class: 'area' });
  const line = shape('polyline', { class: 'line' });
  const plot = shape('svg', { viewBox: '0 0 100 100', preserveAspectRatio: 'none', 'aria-hidden': 'true' });
  plot.append(shape('path', { class: 'grid', d: 'M0 0H100M0 50H100M0 100H100' }), area, line);
  const times = element('p', { class: 'axis' }, element('span', {}, '2 minutes ago'), element('span', {}, 'now'));

  /** @param {Sample[]} samples */
  function show(samples) {
    const last = samples.at(-1);
    const known = samples.flatMap((sample) => (sample[field] === null ? [] : [[sample.time, sample[field]]]));
    let top = leastTop;
    while (known.some(([, value]) => value > top)) top *= 2;
    const points = known.map(([time, value]) => [
      100 - (100 * ((last?.time ?? time) - time)) / SPAN_MS,
      100 - (100 * value) / top,
    ]);
    line.setAttribute('points', points.join(' '));
    area.setAttribute('points', points.length ? [[points[0][0], 100], ...points, [100, 100]].join(' ') : '');
    setText(scale, format(top));
    const value = last?.[field] ?? null;
    const missing = last && field === 'memory' ? 'Not measured on this machine' : 'Measuring…';
    setText(now, value === null ? missing : format(value));
    now.classList.toggle('missing', value === null);
  }

  return { node: card(title, now, scale, plot, times), show };
}
