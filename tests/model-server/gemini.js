// The generateContent API, as Gemini CLI uses it.
import { nextStep, TOKENS } from './script.js';

/** @typedef {{tools?: unknown[], contents: {parts?: {functionResponse?: unknown}[]}[]}} Request */

// Gemini CLI asks a second model which one to use and who speaks next, and retries until it is told.
const sideAnswer = {
  reasoning: 'scripted',
  model_choice: 'flash',
  next_speaker: 'user',
  complexity_reasoning: 'scripted',
  complexity_score: 1,
};

/** @param {import('./script.js').Step} step */
function part(step) {
  if (step.kind === 'say') return { text: step.text };
  if (step.kind === 'call') return { functionCall: { name: step.tool, args: step.input } };
  if (step.kind === 'run') return { functionCall: { name: 'run_shell_command', args: { command: step.command } } };
  return { functionCall: { name: 'write_file', args: { file_path: step.path, content: step.content } } };
}

/**
 * @param {import('./script.js').Step[]} script
 * @param {Request} request
 * @param {boolean} stream
 * @returns {import('./script.js').Reply}
 */
export function generateContent(script, request, stream) {
  const done = request.contents.flatMap(({ parts }) => parts ?? []).filter((item) => item.functionResponse).length;
  const hasTools = (request.tools ?? []).length > 0;
  const reply = hasTools ? part(nextStep(script, hasTools, done)) : { text: JSON.stringify(sideAnswer) };
  const data = {
    candidates: [{ index: 0, finishReason: 'STOP', content: { role: 'model', parts: [reply] } }],
    usageMetadata: {
      promptTokenCount: TOKENS.input,
      cachedContentTokenCount: TOKENS.cached,
      candidatesTokenCount: TOKENS.output - TOKENS.thinking,
      thoughtsTokenCount: TOKENS.thinking,
      totalTokenCount: TOKENS.input + TOKENS.output,
    },
  };
  return stream ? { events: [{ data }] } : { json: data };
}
