// A server on the TypeScript SDK, for both eras of the protocol.
// usage: node typescript_server.mjs stdio | http
// Over HTTP it takes a free loopback port and prints its URL. python_server.py does the same.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { toNodeHandler } from '@modelcontextprotocol/node';
import * as sdk from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const notes = new Map([['first', 'Buy milk.'], ['second', 'Call home.']]);
const cancelledLabels = [];
const text = (value) => ({ content: [{ type: 'text', text: String(value) }] });
const noteNames = (start) => [...notes.keys()].filter((name) => name.startsWith(start));

async function progress(ctx, done, total) {
  const progressToken = ctx.mcpReq._meta?.progressToken;
  if (progressToken === undefined) return;
  await ctx.mcpReq.notify({
    method: 'notifications/progress',
    params: { progressToken, progress: done, total },
  });
}

// The SDK turns this into a request in mid-call on the revisions before 2026-07-28.
function ask(ctx, request, use) {
  const answer = ctx.mcpReq.inputResponses?.answer;
  return answer ? text(use(answer)) : sdk.inputRequired({ inputRequests: { answer: request } });
}

function addTools(server) {
  const tool = (name, description, shape, run, more = {}) =>
    server.registerTool(
      name,
      { description, inputSchema: z.object(shape), annotations: { readOnlyHint: true }, ...more },
      run,
    );
  tool('add', 'Add two integers.', { a: z.int(), b: z.int() },
    ({ a, b }) => ({ ...text(a + b), structuredContent: { result: a + b } }),
    { outputSchema: z.object({ result: z.number() }) });
  tool('echo', 'Return the text.', { text: z.string() }, (given) => text(given.text));
  tool('locate', 'Return the region, which also travels in a header.',
    { region: z.string().meta({ 'x-mcp-header': 'Region' }) }, ({ region }) => text(region));
  tool('count', 'Report progress and log while counting.', { steps: z.int().default(3) },
    async ({ steps }, ctx) => {
      for (let step = 1; step <= Math.min(steps, 100); step++) {
        await progress(ctx, step, steps);
        await ctx.mcpReq.log('info', `step ${step}`);
      }
      return text('counted');
    });
  tool('wait', 'Report progress once, then wait, unless cancelled.',
    { seconds: z.number().default(0.3), label: z.string().default('') },
    async ({ seconds, label }, ctx) => {
      await progress(ctx, 0, 1);
      await sleep(seconds * 1000, null, { signal: ctx.mcpReq.signal }).catch((error) => {
        cancelledLabels.push(label);
        throw error;
      });
      return text('waited');
    });
  tool('cancelled', 'The labels of the waits that were cancelled.', {},
    () => text(cancelledLabels.join(' ')));
  tool('fail', 'Always report an error.', {},
    () => ({ ...text('This tool always fails.'), isError: true }));
  tool('ask_model', "Sample the client's model in mid-call.", { question: z.string() },
    ({ question }, ctx) => ask(ctx,
      sdk.inputRequired.createMessage({
        messages: [{ role: 'user', content: { type: 'text', text: question } }],
        maxTokens: 20,
      }),
      (answer) => `The model said: ${answer.content.text}`));
  tool('ask_user', "Ask the user's name in mid-call.", {},
    (_, ctx) => ask(ctx,
      sdk.inputRequired.elicit({
        message: 'Who are you?',
        requestedSchema: z.object({ name: z.string() }),
      }),
      (answer) => `Hello, ${answer.content?.name}`));
  tool('show_roots', "List the client's roots in mid-call.", {},
    (_, ctx) => ask(ctx, sdk.inputRequired.listRoots(),
      (answer) => answer.roots.map((root) => root.uri).join(' ')));
  tool('write_note', 'Store a note. Not read-only.', { name: z.string(), text: z.string() },
    (note) => {
      notes.set(note.name, note.text);
      server.sendResourceListChanged();
      return text('stored');
    },
    { annotations: undefined });
}

function build() {
  const server = new sdk.McpServer(
    { name: 'notes', version: '1.2.3' },
    { instructions: 'Keeps notes.', capabilities: { logging: {} } },
  );
  addTools(server);
  const resource = (name, where, mimeType, read) =>
    server.registerResource(name, where, { mimeType }, (uri, values) => ({
      contents: [{ uri: uri.href, mimeType, ...read(values) }],
    }));
  resource('readme', 'note://readme', 'text/plain', () => ({ text: 'Notes live here.' }));
  resource('logo', 'note://logo', 'application/octet-stream', () => ({ blob: 'AAEC' }));
  resource('item',
    new sdk.ResourceTemplate('note://item/{name}', { list: undefined, complete: { name: noteNames } }),
    'text/plain', ({ name }) => ({ text: notes.get(name) ?? '' }));
  server.registerPrompt('greet',
    { description: 'Greet someone.', argsSchema: z.object({ name: sdk.completable(z.string(), noteNames) }) },
    ({ name }) => ({ messages: [{ role: 'user', content: { type: 'text', text: `Say hello to ${name}.` } }] }));
  return server;
}

const sessions = new Map();

async function serveWithSession(request) {
  const id = request.headers.get('mcp-session-id');
  if (id) return sessions.get(id)?.handleRequest(request) ?? new Response(null, { status: 404 });
  const transport = new sdk.WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (made) => void sessions.set(made, transport),
    onsessionclosed: (ended) => void sessions.delete(ended),
  });
  await build().connect(transport);
  return transport.handleRequest(request);
}

function serveHttp() {
  const modern = sdk.createMcpHandler(build, { legacy: 'reject' });
  const fetch = async (request) =>
    sdk.hostHeaderValidationResponse(request, sdk.localhostAllowedHostnames()) ??
    sdk.originValidationResponse(request, sdk.localhostAllowedOrigins()) ??
    ((await sdk.isLegacyRequest(request)) ? serveWithSession(request) : modern.fetch(request));
  const http = createServer(toNodeHandler({ fetch }));
  http.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${http.address().port}/mcp`));
}

if (process.argv[2] === 'http') serveHttp();
else serveStdio(build);
