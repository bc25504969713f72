// Appends what the hooks see to this thread's spool file. `../spool.py` defines the records.
'use strict';
// Tests replace files, clocks and timers with fakes, so take the real ones now.
const { openSync, writeSync } = require('node:fs');
const { join } = require('node:path');
const { performance } = require('node:perf_hooks');
const { currentTest } = require('./current_test.cjs');
const { quietly } = require('./wrap.cjs');

const elapsed = performance.now.bind(performance);
const origin = performance.timeOrigin;
const unique = Math.random().toString(16).slice(2);
const path = join(__dirname, '..', 'spool', `node-${process.pid}-${unique}`);
const MOST_HELD_BYTES = 64 * 1024;
let file;
let channels = 0;

function stamped(record) {
  return { ...record, time: (origin + elapsed()) / 1000, test: quietly(currentTest) };
}

/** Nothing is buffered, so a process that is killed loses nothing. */
function append(record) {
  quietly(() => {
    file ??= openSync(path, 'a', 0o600);
    writeSync(file, JSON.stringify(record) + '\n');
  });
}

function noteSdk(sourceFile) {
  append(stamped({ kind: 'sdk', path: sourceFile }));
}

/** The bytes of what was given to a stream's `write` or `end`. */
function bytesOf(chunk, encoding) {
  if (ArrayBuffer.isView(chunk))
    return Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  if (typeof chunk !== 'string') return Buffer.alloc(0);
  return Buffer.from(chunk, typeof encoding === 'string' ? encoding : 'utf8');
}

/** One connection, or one HTTP exchange. */
class Channel {
  #number = ++channels;

  constructor(view, details) {
    // It is written with the first record, so a channel that carries nothing leaves no trace.
    this.opening = stamped({ kind: 'open', channel: this.#number, view, ...details });
  }

  note(kind, details) {
    this.keep(stamped({ kind, channel: this.#number, ...details }));
  }

  keep(record) {
    if (this.opening) append(this.opening);
    this.opening = undefined;
    append(record);
  }

  data(sender, chunk, encoding) {
    this.note('data', { sender, data: bytesOf(chunk, encoding).toString('base64') });
  }

  /** Serialises a message just as the SDK's stdio transport would. */
  message(sender, message) {
    const text = quietly(() => JSON.stringify(message));
    if (text === undefined) this.note('lost', { sender });
    else this.data(sender, text + '\n');
  }
}

/** The pipes of any child process. They are kept only once the input looks like JSON-RPC. */
class PossibleChannel extends Channel {
  #held = [];
  #size = 0;
  #isRpc = false;

  keep(record) {
    if (this.#isRpc) for (const kept of [...this.#held.splice(0), record]) super.keep(kept);
    else if (this.#size < MOST_HELD_BYTES) this.#held.push(record);
  }

  data(sender, chunk, encoding) {
    if (!this.#isRpc && this.#size >= MOST_HELD_BYTES) return;
    const bytes = bytesOf(chunk, encoding);
    this.#isRpc ||= sender === 'client' && bytes.includes('"jsonrpc"');
    this.#size += bytes.length;
    super.data(sender, bytes);
  }
}

module.exports = { Channel, PossibleChannel, noteSdk };
