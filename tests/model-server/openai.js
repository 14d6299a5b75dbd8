// The Responses API, as Codex uses it.
import { nextStep, TOKENS } from './script.js';

/** @typedef {{input: {type?: string}[]}} Request */

/**
 * Codex applies such a command itself, as an edit, and starts no shell for it.
 * @param {string} path
 * @param {string} content
 */
function patchCommand(path, content) {
  const lines = content.trimEnd().split('\n').map((line) => `+${line}`);
  return ["apply_patch <<'END'", '*** Begin Patch', `*** Add File: ${path}`, ...lines, '*** End Patch', 'END'].join('\n');
}

/**
 * @param {import('./script.js').Step} step
 * @param {string} id
 */
function outputItem(step, id) {
  if (step.kind === 'say') {
    return { type: 'message', id, role: 'assistant', content: [{ type: 'output_text', text: step.text }] };
  }
  if (step.kind === 'call') {
    // Codex keeps the tools of each MCP server in a namespace.
    const [name, namespace] = step.tool.split('.').reverse();
    return { type: 'function_call', call_id: id, name, namespace, arguments: JSON.stringify(step.input) };
  }
  const cmd = step.kind === 'run' ? step.command : patchCommand(step.path, step.content);
  return { type: 'function_call', call_id: id, name: 'exec_command', arguments: JSON.stringify({ cmd }) };
}

/**
 * @param {import('./script.js').Step[]} script
 * @param {Request} request
 * @returns {import('./script.js').Reply}
 */
export function responses(script, request) {
  const done = request.input.filter(({ type }) => type === 'function_call_output').length;
  const id = `resp_${done}`;
  const usage = {
    input_tokens: TOKENS.input,
    input_tokens_details: { cached_tokens: TOKENS.cached },
    output_tokens: TOKENS.output,
    output_tokens_details: { reasoning_tokens: TOKENS.thinking },
    total_tokens: TOKENS.input + TOKENS.output,
  };
  const events = [
    { type: 'response.created', response: { id } },
    { type: 'response.output_item.done', item: outputItem(nextStep(script, true, done), `call_${done}`) },
    { type: 'response.completed', response: { id, usage } },
  ];
  return { events: events.map((data) => ({ event: data.type, data })) };
}
