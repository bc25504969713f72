// Each case opens one session. The runners' files pass in the SDK, as they loaded it.
const assert = require('node:assert');
const { randomUUID } = require('node:crypto');
const { once } = require('node:events');
const http = require('node:http');
const { join } = require('node:path');

const HEADERS = {
  accept: 'application/json, text/event-stream',
  'content-type': 'application/json',
};
const clientInfo = { name: 'test', version: '1' };
const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo };
const INITIALIZE = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params });

function build({ McpServer }) {
  const server = new McpServer({ name: 'clock', version: '1' });
  // On a wire, the date becomes a string and the undefined member goes.
  server.registerTool('now', { description: 'Tell the time.' }, () => ({
    content: [{ type: 'text', text: 'noon', annotations: undefined }],
    _meta: { at: new Date(0) },
  }));
  return server;
}

async function exercise({ Client }, transport, options) {
  const client = new Client(clientInfo, options);
  await client.connect(transport);
  await client.listTools();
  assert.equal((await client.callTool({ name: 'now', arguments: {} })).content[0].text, 'noon');
  await client.close();
}

async function listening(handle, use) {
  const server = http.createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    await use(new URL(`http://127.0.0.1:${server.address().port}/mcp`));
  } finally {
    server.close();
    server.closeAllConnections();
  }
}

async function serving(sdk, use) {
  const transport = new sdk.HttpServerTransport({ sessionIdGenerator: randomUUID });
  await build(sdk).connect(transport);
  await listening((request, response) => transport.handleRequest(request, response), use);
}

const CASES = {
  async memory(sdk) {
    const [near, far] = sdk.InMemoryTransport.createLinkedPair();
    await build(sdk).connect(far);
    await exercise(sdk, near);
  },
  async custom(sdk) {
    const [near, far] = [0, 1].map((at) => ({
      async start() {},
      async close() {},
      async send(message) {
        (at ? near : far).onmessage(message);
      },
    }));
    await build(sdk).connect(far);
    await exercise(sdk, near);
  },
  async stdio(sdk) {
    // With the environment, the hooks also run in the server.
    const args = [join(__dirname, 'stdio_server.mjs')];
    const command = { command: process.execPath, args, env: { ...process.env } };
    await exercise(sdk, new sdk.StdioClientTransport(command));
  },
  async http(sdk) {
    const requestInit = { headers: { authorization: 'Bearer token-that-must-not-be-kept' } };
    await serving(sdk, (url) =>
      exercise(sdk, new sdk.StreamableHTTPClientTransport(url, { requestInit })),
    );
  },
  async request(sdk) {
    await serving(sdk, async (url) => {
      const request = http.request(url, { method: 'POST', headers: HEADERS }).end(INITIALIZE);
      const [response] = await once(request, 'response');
      assert.match(String(Buffer.concat(await response.toArray())), /clock/);
    });
  },
};

const CASES_OF_1 = {
  async sse(sdk) {
    let transport;
    await listening(
      (request, response) => {
        if (request.method === 'POST') return transport.handlePostMessage(request, response);
        transport = new sdk.SSEServerTransport('/mcp', response);
        return build(sdk).connect(transport);
      },
      (url) => exercise(sdk, new sdk.SSEClientTransport(url)),
    );
  },
};

const CASES_OF_2 = {
  async handler(sdk) {
    const handler = sdk.createMcpHandler(() => build(sdk));
    const fetch = (url, init) => handler.fetch(new Request(url, init));
    const transport = new sdk.StreamableHTTPClientTransport(new URL('http://localhost/mcp'), {
      fetch,
    });
    await exercise(sdk, transport, { versionNegotiation: { mode: 'auto' } });
  },
  async 'handler by hand'(sdk) {
    const request = new Request('http://localhost/mcp', {
      method: 'POST',
      headers: HEADERS,
      body: INITIALIZE,
    });
    const response = await sdk.createMcpHandler(() => build(sdk)).fetch(request);
    assert.match(await response.text(), /clock/);
  },
};

function define(test, one, two) {
  for (const [name, run] of Object.entries({ ...CASES, ...CASES_OF_1 }))
    test(`1 ${name}`, () => run(one));
  for (const [name, run] of Object.entries({ ...CASES, ...CASES_OF_2 }))
    test(`2 ${name}`, () => run(two));
}

module.exports = { build, define };
