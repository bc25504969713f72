// Patches the transports of the TypeScript SDK, 1.x and 2.x.
'use strict';
const { asClient, recordFetch } = require('./fetch.cjs');
const { isServing } = require('./http_server.cjs');
const { Channel } = require('./spool.cjs');
const { after, around, before } = require('./wrap.cjs');

// Marks a transport whose traffic is recorded already.
const RECORDED = Symbol('mcp-trace.recorded');
const NO_WIRE = { lacks: ['transport'] };
const ends = new WeakMap();

function markRecorded(transport) {
  Object.defineProperty(transport, RECORDED, { value: true });
}

function patchInMemory({ prototype }) {
  markRecorded(prototype);
  before(prototype, 'send', ([message], transport) => {
    if (!transport._otherTransport) return;
    if (!ends.has(transport)) {
      // The two ends are alike. If this guess is wrong, the reader of the spool swaps them.
      const channel = new Channel('memory', NO_WIRE);
      ends.set(transport, { channel, sender: 'client' });
      ends.set(transport._otherTransport, { channel, sender: 'server' });
    }
    const { channel, sender } = ends.get(transport);
    channel.message(sender, message);
  });
}

/** Covers the transports that have no hook: HTTP with SSE, WebSocket, and the user's own. */
function patchClient({ prototype }) {
  before(prototype, 'connect', ([transport]) => {
    const isMock = transport.send.mock || transport.send.isSinonProxy;
    if (transport[RECORDED] || isMock) return;
    markRecorded(transport);
    const channel = new Channel('other-client', NO_WIRE);
    before(transport, 'send', ([message]) => channel.message('client', message));
    // The client sets its handler just before it starts the transport, and may replace it later.
    let recordedHandler;
    let latest;
    const watchHandler = () => {
      if (!transport.onmessage || transport.onmessage === recordedHandler) return;
      before(transport, 'onmessage', ([message]) => {
        // A new handler may call the one that it replaced.
        if (message !== latest) channel.message('server', message);
        latest = message;
      });
      recordedHandler = transport.onmessage;
    };
    before(transport, 'start', watchHandler);
    before(transport, 'send', watchHandler);
  });
}

function patchStdioServer({ prototype }) {
  before(prototype, 'start', (_args, transport) => {
    const channel = new Channel('stdio-server');
    // The streams outlive the transport, and may then carry other output or another session.
    let isOpen = true;
    before(transport, 'close', () => (isOpen = false));
    before(transport._stdin, 'emit', ([event, chunk]) => {
      if (isOpen && event === 'data') channel.data('client', chunk);
    });
    before(transport._stdout, 'write', (written) => isOpen && channel.data('server', ...written));
  });
}

function patchHttpClient({ prototype }, globals) {
  markRecorded(prototype);
  before(prototype, 'start', (_args, transport) => {
    const own = transport._fetch;
    if (own?.mock) return;
    const send = own
      ? (...args) => recordFetch('http-sdk-client', (given) => own(...given), args)
      : (...args) => globals.fetch(...args);
    transport._fetch = (...args) => asClient(transport, () => send(...args));
  });
}

/** Records a function that takes a web Request, unless a socket's side of it is recorded. */
function recordHandler(view, owner, name) {
  around(owner, name, (call, args) => (isServing() ? call(args) : recordFetch(view, call, args)));
}

function patchCreateHandler(createMcpHandler) {
  const holder = { createMcpHandler };
  after(holder, 'createMcpHandler', (_args, _self, made) =>
    recordHandler('http-handler', made, 'fetch'),
  );
  return holder.createMcpHandler;
}

// By the name of a class or function. A function is replaced with what its patch returns.
const PATCHES = {
  InMemoryTransport: patchInMemory,
  Client: patchClient,
  StdioClientTransport: ({ prototype }) => markRecorded(prototype),
  StdioServerTransport: patchStdioServer,
  StreamableHTTPClientTransport: patchHttpClient,
  WebStandardStreamableHTTPServerTransport: ({ prototype }) =>
    recordHandler('http-transport', prototype, 'handleRequest'),
  createMcpHandler: patchCreateHandler,
};

module.exports = { PATCHES };
