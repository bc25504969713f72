// Records calls of `fetch`, and of any function that likewise turns a Request into a Response.
'use strict';
const { Channel } = require('./spool.cjs');
const { around, quietly } = require('./wrap.cjs');

// A test may look only at the status, so this many chunks are read ahead of it.
const READ_AHEAD = 64;
const clientNumbers = new WeakMap();
let clients = 0;
let client;

/** Tells the exchanges that `send` starts from those of other clients of the same URL. */
function asClient(owner, send) {
  if (!clientNumbers.has(owner)) clientNumbers.set(owner, ++clients);
  client = clientNumbers.get(owner);
  try {
    return send();
  } finally {
    client = undefined;
  }
}

/** `headers` is a list of pairs, with names in lower case. */
function mayBeMcp(path, headers) {
  const acceptsBoth = (value) =>
    value.includes('application/json') && value.includes('text/event-stream');
  return (
    /\/mcp\/?(\?|$)|\/\.well-known\//.test(path) ||
    headers.some(
      ([name, value]) => name.startsWith('mcp-') || (name === 'accept' && acceptsBoth(value)),
    )
  );
}

function requestHeaders(view, given, body) {
  const headers = new Headers(given);
  if (view === 'http-client' || view === 'http-sdk-client') {
    // These are the changes that fetch makes on the way to the wire.
    headers.delete('host');
    if (!headers.has('accept')) headers.set('accept', '*/*');
    if (typeof body === 'string' && !headers.has('content-type')) {
      headers.set('content-type', 'text/plain;charset=UTF-8');
    }
  }
  return [...headers];
}

function open(view, [input, options]) {
  const request = typeof input.clone === 'function' ? input : undefined;
  const url = String(request?.url ?? input);
  const parsed = options?.parsedBody;
  const body = parsed === undefined ? options?.body : JSON.stringify(parsed);
  const given = options?.headers ?? request?.headers;
  if (typeof given?.next === 'function') return undefined; // An iterator can be read only once.
  const headers = requestHeaders(view, given, body);
  const isPlain = body == null || typeof body === 'string' || ArrayBuffer.isView(body);
  if (!isPlain || !mayBeMcp(url, headers)) return undefined;
  const verb = (options?.method ?? request?.method ?? 'GET').toUpperCase();
  // Without a socket, the headers that middleware or a server would add are unknown.
  const lacks = view === 'http-client' ? [] : ['headers'];
  const channel = new Channel(view, { verb, url, headers, client, lacks });
  if (body == null && request?.body) {
    const keep = (bytes) => channel.data('client', new Uint8Array(bytes));
    request
      .clone()
      .arrayBuffer()
      .then(keep, () => channel.note('lost', { sender: 'client' }));
  } else {
    channel.data('client', body);
  }
  return channel;
}

/** A copy of the stream. Unlike a tee, it passes a cancellation on to the server. */
function recordedBody(channel, body) {
  const reader = body.getReader();
  const pull = async (controller) => {
    const { done, value } = await reader.read().catch((error) => {
      channel.note('end', { sender: 'client' });
      throw error;
    });
    if (done) {
      channel.note('end', { sender: 'server' });
      controller.close();
    } else {
      channel.data('server', value);
      controller.enqueue(value);
    }
  };
  const cancel = (reason) => {
    channel.note('end', { sender: 'client' });
    return reader.cancel(reason);
  };
  return new ReadableStream({ pull, cancel }, { highWaterMark: READ_AHEAD });
}

function recordedResponse(channel, response) {
  const { status, statusText, headers, body } = response;
  // fetch has undone the encoding.
  const kept = [...headers].filter(([name]) => name !== 'content-encoding');
  channel.note('response', { status, headers: kept });
  if (body === null) {
    channel.note('end', { sender: 'server' });
    return response;
  }
  const init = { status, statusText, headers };
  return withOrigin(new response.constructor(recordedBody(channel, body), init), response);
}

/** Gives a copy, and its clones, the members that the constructor cannot set. */
function withOrigin(copy, response) {
  for (const name of ['url', 'redirected', 'type']) {
    Object.defineProperty(copy, name, { value: response[name] });
  }
  const { clone } = copy;
  const value = () => withOrigin(clone.call(copy), response);
  return Object.defineProperty(copy, 'clone', { value, writable: true, configurable: true });
}

function recordFetch(view, call, args) {
  const channel = quietly(() => open(view, args));
  if (!channel) return call(args);
  return Promise.resolve(call(args)).then(
    (response) => {
      const isReal = typeof response?.body?.getReader === 'function' || response?.body === null;
      return (isReal && quietly(() => recordedResponse(channel, response))) || response;
    },
    (error) => {
      // Tests time out and stop their servers, so no broken exchange is blamed on the server.
      channel.note('end', { sender: 'client' });
      throw error;
    },
  );
}

function install() {
  around(globalThis, 'fetch', (call, args) => recordFetch('http-client', call, args));
}

module.exports = { asClient, install, mayBeMcp, recordFetch };
