// The Messages API, as Claude Code, opencode and Copilot use it.
import { nextStep, TOKENS } from './script.js';

/**
 * @typedef {{model: string, stream?: boolean, tools?: {name: string}[],
 *   messages: {content: string | {type: string}[]}[]}} Request
 */

/**
 * @param {import('./script.js').Step} step
 * @param {string} id
 * @param {string[]} tools the names that the agent offers
 */
function contentBlock(step, id, tools) {
  if (step.kind === 'say') return { type: 'text', text: step.text };
  if (step.kind === 'call') return { type: 'tool_use', id, name: step.tool, input: step.input };
  const shell = step.kind === 'run' && { command: step.command, description: 'A scripted step' };
  const inputs =
    step.kind === 'run'
      ? { Bash: shell, bash: shell }
      : {
          Write: { file_path: step.path, content: step.content },
          write: { filePath: step.path, content: step.content },
          bash: { command: `printf %s '${step.content}' >${step.path}`, description: 'A scripted step' },
        };
  const [name, input] = Object.entries(inputs).find(([known]) => tools.includes(known)) ?? [];
  return { type: 'tool_use', id, name, input };
}

/**
 * @param {import('./script.js').Step[]} script
 * @param {Request} request
 * @returns {import('./script.js').Reply}
 */
export function messages(script, request) {
  const done = request.messages
    .flatMap(({ content }) => (Array.isArray(content) ? content : []))
    .filter(({ type }) => type === 'tool_result').length;
  const tools = (request.tools ?? []).map(({ name }) => name);
  const hasTools = tools.some((name) => name.toLowerCase() === 'bash');
  const block = contentBlock(nextStep(script, hasTools, done), `toolu_${done}`, tools);
  const ending = { stop_reason: block.input ? 'tool_use' : 'end_turn', stop_sequence: null };
  const usage = {
    input_tokens: TOKENS.input - TOKENS.cached,
    cache_read_input_tokens: TOKENS.cached,
    output_tokens: TOKENS.output,
  };
  const message = { id: `msg_${done}`, type: 'message', role: 'assistant', model: request.model, usage };
  if (!request.stream) return { json: { ...message, content: [block], ...ending } };

  const [empty, delta] = block.input
    ? [{ ...block, input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }]
    : [{ ...block, text: '' }, { type: 'text_delta', text: block.text }];
  const events = [
    { type: 'message_start', message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } } },
    { type: 'content_block_start', index: 0, content_block: empty },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: ending, usage: { output_tokens: TOKENS.output } },
    { type: 'message_stop' },
  ];
  return { events: events.map((data) => ({ event: data.type, data })) };
}
