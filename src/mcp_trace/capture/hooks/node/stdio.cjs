// Records the bytes between a test and any child process to which it speaks JSON-RPC.
'use strict';
const { ChildProcess } = require('node:child_process');
const { constants } = require('node:os');
const { PossibleChannel } = require('./spool.cjs');
const { after, before } = require('./wrap.cjs');

// A server may catch the signal and exit as if by choice.
const signalled = new Set();

function record(child) {
  if (!child.stdin || !child.stdout) return;
  const channel = new PossibleChannel('stdio-client');
  before(child.stdin, 'write', (written) => channel.data('client', ...written));
  before(child.stdin, 'end', (written) => {
    channel.data('client', ...written);
    channel.note('end', { sender: 'client' });
  });
  // A listener for 'data' would start the flow before the test is ready to read.
  before(child.stdout, 'push', (read) => channel.data('server', ...read));
  before(child, 'emit', ([event, code, signal]) => {
    if (event !== 'close') return;
    const by = signalled.delete(child.pid) || child.killed ? 'client' : null;
    channel.note('end', {
      sender: 'server',
      exit: { code, signal: constants.signals[signal], by },
    });
  });
}

function install() {
  after(ChildProcess.prototype, 'spawn', (_args, child) => record(child));
  after(process, 'kill', ([pid, signal]) => signal !== 0 && signalled.add(Math.abs(pid)));
}

module.exports = { install };
