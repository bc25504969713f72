// Records the exchanges that reach a server of `node:http`, for clients other than fetch.
'use strict';
const diagnostics = require('node:diagnostics_channel');
const { mayBeMcp } = require('./fetch.cjs');
const { Channel } = require('./spool.cjs');
const { after, before, quietly } = require('./wrap.cjs');

let unanswered = 0;

/** Whether a request from a socket is waiting for its response to begin. */
function isServing() {
  return unanswered > 0;
}

function requestHeaders({ rawHeaders }) {
  return rawHeaders.flatMap((name, at) =>
    at % 2 ? [] : [[name.toLowerCase(), rawHeaders[at + 1]]],
  );
}

/** `getHeaders` leaves out those that were given to `writeHead`. */
function sentHeaders(response) {
  const lines = response._header.split('\r\n').slice(1).filter(Boolean);
  return lines.map((line) => line.split(/: (.*)/, 2));
}

function record({ request, response }) {
  const headers = requestHeaders(request);
  if (!mayBeMcp(request.url, headers)) return;
  const url = `http://localhost:${request.socket.localPort}${request.url}`;
  const channel = new Channel('http-server', { verb: request.method, url, headers });
  let hasBegun = false;
  unanswered++;
  const begin = () => {
    if (hasBegun) return;
    hasBegun = true;
    unanswered--;
    if (response._header) {
      channel.note('response', { status: response.statusCode, headers: sentHeaders(response) });
    }
  };
  const sent = (written) => {
    begin();
    channel.data('server', ...written);
  };
  before(request, 'push', (read) => channel.data('client', ...read));
  after(response, 'flushHeaders', begin);
  after(response, 'write', sent);
  after(response, 'end', (written) => {
    sent(written);
    channel.note('end', { sender: 'server' });
  });
  response.once('close', () => {
    quietly(begin);
    channel.note('end', { sender: 'client' });
  });
}

function install() {
  diagnostics.subscribe('http.server.request.start', (exchange) => quietly(() => record(exchange)));
}

module.exports = { install, isServing };
