// A scripted model for the real Claude Code, Codex, Gemini CLI, opencode and Copilot.
//
//   node server.js [--host ADDRESS] [--port PORT] [--certificate FILE --key FILE] [--redirect ORIGIN]
//                  [--script STEPS]
//
// It prints "listening on PORT", and then one JSON line for each request, with the key that came
// with it, its tokens, and every word of its body that starts with "marked-". With --redirect, every request is
// sent on to the same path at ORIGIN. STEPS is a JSON list, which takes the place of the greeting.
// The script pauses at a step with a "prompt", until the conversation has that text.
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { parseArgs } from 'node:util';

import { messages } from './anthropic.js';
import { generateContent } from './gemini.js';
import { responses } from './openai.js';
import { greeting, TOKENS } from './script.js';

const { values: options } = parseArgs({
  options: {
    host: { type: 'string', default: '127.0.0.1' },
    port: { type: 'string', default: '0' },
    certificate: { type: 'string' },
    key: { type: 'string' },
    redirect: { type: 'string' },
    script: { type: 'string' },
  },
});
/** @type {(import('./script.js').Step & {prompt?: string})[]} */
const steps = options.script ? JSON.parse(options.script) : greeting;

/**
 * @param {string} path
 * @param {string} body
 * @returns {import('./script.js').Reply | undefined}
 */
function replyTo(path, body) {
  const waiting = steps.findIndex(({ prompt }) => prompt && !body.includes(prompt));
  const script = waiting < 0 ? steps : steps.slice(0, waiting);
  if (path.endsWith('/v1/messages')) return messages(script, JSON.parse(body));
  if (path.endsWith('/v1/responses')) return responses(script, JSON.parse(body));
  if (path.endsWith(':streamGenerateContent')) return generateContent(script, JSON.parse(body), true);
  if (path.endsWith(':generateContent')) return generateContent(script, JSON.parse(body), false);
  return undefined;
}

/**
 * @param {http.IncomingMessage} request
 * @param {http.ServerResponse} response
 */
async function serve(request, response) {
  const { method, headers, url = '/' } = request;
  const key = headers['x-api-key'] ?? headers['x-goog-api-key'] ?? headers.authorization ?? null;
  const body = await text(request);
  const marks = [...new Set(body.match(/marked-[a-z-]+/g))];
  const images = body.match(/(?<="media_type":")image\/[a-z]+/g) ?? [];
  /** @type {import('./script.js').Reply | undefined} */
  let reply;
  try {
    if (method === 'POST' && !options.redirect) reply = replyTo(url.split('?')[0], body);
  } finally {
    console.log(JSON.stringify({ method, host: headers.host, url, key, marks, images, tokens: reply && TOKENS }));
  }
  if (options.redirect) {
    response.writeHead(307, { location: options.redirect + url }).end();
    return;
  }
  if (!reply) {
    response.writeHead(404).end();
  } else if ('json' in reply) {
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply.json));
  } else {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const { event, data } of reply.events) {
      response.write(`${event ? `event: ${event}\n` : ''}data: ${JSON.stringify(data)}\n\n`);
    }
    response.end();
  }
}

const server =
  options.certificate && options.key
    ? https.createServer({ cert: readFileSync(options.certificate), key: readFileSync(options.key) })
    : http.createServer();
server.on('request', (request, response) => {
  serve(request, response).catch((error) => response.writeHead(400).end(`${error}\n`));
});
server.listen(Number(options.port), options.host, () => {
  console.log(`listening on ${/** @type {import('node:net').AddressInfo} */ (server.address()).port}`);
});
