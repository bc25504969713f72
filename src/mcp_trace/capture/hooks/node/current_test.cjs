// Names the test that is running, under vitest, jest, mocha or `node --test`.
'use strict';
const { AsyncResource } = require('node:async_hooks');
const Module = require('node:module');
const { relative } = require('node:path');
const vm = require('node:vm');
const { after, before } = require('./wrap.cjs');

const JEST = Symbol.for('$$jest-matchers-object');
const folder = process.cwd();
// Jest, and vitest's vm pools, run each file in a context with globals of its own.
let runnerContext;
let newestContext;
let lastStarted;

function titles(test, parentOf) {
  const parent = parentOf(test);
  return parent ? [...titles(parent, parentOf), test.name] : [];
}

function named(file, names) {
  return [file && relative(folder, file).replaceAll('\\', '/'), ...names]
    .filter(Boolean)
    .join(' > ');
}

function testIn(globals) {
  const vitest = globals?.__vitest_worker__;
  if (vitest) {
    const parentOf = (task) => ('filepath' in task ? undefined : (task.suite ?? task.file));
    return named(vitest.filepath, vitest.current ? titles(vitest.current, parentOf) : []);
  }
  const jest = globals?.[JEST]?.state;
  return jest && named(jest.testPath, [jest.currentTestName]);
}

function currentTest() {
  return testIn(newestContext) || testIn(runnerContext) || testIn(globalThis) || lastStarted;
}

function install() {
  after(vm, 'createContext', (_args, _self, context) => {
    if (testIn(newestContext)) runnerContext = newestContext;
    newestContext = context;
  });
  // Node's own runner has no way to ask, but it calls each test through this method.
  before(AsyncResource.prototype, 'runInAsyncScope', ([, context], resource) => {
    const kind = resource.constructor.name;
    if (kind === 'Test')
      lastStarted = named(
        process.argv[1],
        titles(resource, (test) => test.parent),
      );
    else if (kind === 'TestHook') lastStarted = named(process.argv[1], [context?.name]);
  });
  after(Module.prototype, '_compile', ([, file], loaded) => {
    if (!/mocha.lib.runnable\.c?js$/.test(file)) return;
    before(loaded.exports.prototype, 'run', (_args, test) => {
      lastStarted = named(test.file, test.titlePath());
    });
  });
}

module.exports = { currentTest, install };
