// A small server on either TypeScript SDK, with no setting but those named.
// usage: node typescript_server.mjs 1|2 stdio|PORT [SETTING...]
// It loads the SDK from the working directory.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';

const [major, where, ...settings] = process.argv.slice(2);
const require = createRequire(`${process.cwd()}/`);
const { z } = require('zod');
const load = (first, second) => require(`@modelcontextprotocol/${major === '1' ? first : second}`);

function withTasks() {
  const { InMemoryTaskStore } = load('sdk/experimental/tasks/stores/in-memory.js');
  const tasks = { requests: { tools: { call: {} } } };
  return { capabilities: { logging: {}, tasks }, taskStore: new InMemoryTaskStore() };
}

function build() {
  const { McpServer } = load('sdk/server/mcp.js', 'server');
  const server = new McpServer({ name: 'notes', version: '1.0.0' }, major === '1' ? withTasks() : { capabilities: { logging: {} } });
  if (major === '1') {
    server.experimental.tasks.registerToolTask('research', { execution: { taskSupport: 'required' } }, {
      async createTask({ taskStore }) {
        const task = await taskStore.createTask({ ttl: 5000, pollInterval: 20 });
        await taskStore.storeTaskResult(task.taskId, 'completed', { content: [{ type: 'text', text: 'done' }] });
        return { task };
      },
      getTask: ({ taskId, taskStore }) => taskStore.getTask(taskId),
      getTaskResult: ({ taskId, taskStore }) => taskStore.getTaskResult(taskId),
    });
  }
  const shape = (members) => (major === '1' ? members : z.object(members));
  server.registerTool('count', { inputSchema: shape({ steps: z.number().optional() }) },
    () => ({ content: [{ type: 'text', text: 'counted' }] }));
  server.registerResource('readme', 'note://readme', {}, (uri) => ({ contents: [{ uri: uri.href, text: 'Notes.' }] }));
  server.registerPrompt('greet', { argsSchema: shape({ name: z.string() }) },
    ({ name }) => ({ messages: [{ role: 'user', content: { type: 'text', text: `Greet ${name}.` } }] }));
  return server;
}

const sessions = new Map();

async function serve(request, response) {
  const id = request.headers['mcp-session-id'];
  if (id) return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
  const sdk = load('sdk/server/streamableHttp.js', 'node');
  const transport = new (sdk.NodeStreamableHTTPServerTransport ?? sdk.StreamableHTTPServerTransport)({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (made) => void sessions.set(made, transport),
    onsessionclosed: (ended) => void sessions.delete(ended),
    ...(settings.includes('origins') && { enableDnsRebindingProtection: true, allowedOrigins: ['http://localhost'] }),
  });
  await build().connect(transport);
  return transport.handleRequest(request, response);
}

if (where === 'stdio') {
  const { StdioServerTransport } = load('sdk/server/stdio.js', 'server/stdio');
  await build().connect(new StdioServerTransport());
} else createServer(serve).listen(Number(where), '127.0.0.1');
