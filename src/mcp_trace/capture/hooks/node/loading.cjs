// Hands the SDK's classes to `sdk.cjs` as they are defined, whichever loader runs them.
//
// A call is added to the text of each class on its way to the compiler. No file changes, and no
// line moves. Node's loader hooks could do this too, but they miss jest, and before Node 22 they
// start a thread in every process, which costs more than all the recording.
'use strict';
const fs = require('node:fs');
const Module = require('node:module');
const vm = require('node:vm');
const { PATCHES } = require('./sdk.cjs');
const { noteSdk } = require('./spool.cjs');
const { around, quietly } = require('./wrap.cjs');

// Test runners pass `process` on to their contexts, but not other globals.
const KEY = 'mcp-trace.patch';
const NAMES = Object.keys(PATCHES).join('|');
const CLASS = new RegExp(
  `^(?:(?:export )?class (${NAMES})|(?:var|let|const) (${NAMES}) = class)\\b[^{\\n]*\\{`,
  'gm',
);
const FUNCTION = new RegExp(`^function (${NAMES})\\(`, 'gm');

function isSdk(file) {
  return /@modelcontextprotocol[\\/].*\.[cm]?js\b/.test(String(file));
}

function patchCall(name, value) {
  return `globalThis.process?.[Symbol.for('${KEY}')]?.('${name}', ${value}, globalThis)`;
}

function instrumented(source, file) {
  if (typeof source !== 'string' || !isSdk(file) || source.includes(KEY)) return source;
  noteSdk(String(file));
  return source
    .replace(CLASS, (head, one, other) => `${head} static { ${patchCall(one ?? other, 'this')} }`)
    .replace(FUNCTION, (head, name) => `;${name} = ${patchCall(name, name)} ?? ${name}; ${head}`);
}

/** Only Node's loader of ES modules reads a script by its URL, with no options. */
function isModuleLoad(args) {
  return args.length === 1 && args[0]?.protocol === 'file:' && isSdk(args[0]);
}

function instrumentedBytes(bytes, url) {
  return Buffer.from(instrumented(bytes.toString(), url));
}

/** `vm` takes the source first, and the file's name in one of the arguments after it. */
function withInstrumentedSource([source, ...rest]) {
  const file = rest.map((given) => given?.filename ?? given?.identifier).find(Boolean);
  return [instrumented(source, file), ...rest];
}

function install() {
  Object.defineProperty(process, Symbol.for(KEY), {
    value: (name, value, globals) => quietly(() => PATCHES[name](value, globals)),
  });
  around(Module.prototype, '_compile', (call, [source, file, ...rest]) =>
    call([instrumented(source, file), file, ...rest]),
  );
  around(fs, 'readFileSync', (call, args) =>
    isModuleLoad(args) ? instrumentedBytes(call(args), args[0]) : call(args),
  );
  around(fs.promises, 'readFile', (call, args) =>
    isModuleLoad(args) ? call(args).then((bytes) => instrumentedBytes(bytes, args[0])) : call(args),
  );
  for (const name of ['compileFunction', 'runInThisContext', 'runInContext']) {
    around(vm, name, (call, args) => call(withInstrumentedSource(args)));
  }
  for (const name of ['Script', 'SourceTextModule'].filter((known) => known in vm)) {
    vm[name] = new Proxy(vm[name], {
      construct: (original, args, subclass) =>
        Reflect.construct(original, withInstrumentedSource(args), subclass),
    });
  }
}

module.exports = { install };
