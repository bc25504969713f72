// Wraps functions so that their name, their properties and their results stay as they were.
'use strict';

/** Runs a step of the recording. Its failure must not reach the test. */
function quietly(step) {
  try {
    return step();
  } catch {
    return undefined;
  }
}

/** Replaces a method with `instead(call, args, self)`, where `call(args)` is the original. */
function around(owner, name, instead) {
  owner[name] = new Proxy(owner[name], {
    apply: (original, self, args) =>
      instead((given) => Reflect.apply(original, self, given), args, self),
  });
}

function before(owner, name, observe) {
  around(owner, name, (call, args, self) => {
    quietly(() => observe(args, self));
    return call(args);
  });
}

function after(owner, name, observe) {
  around(owner, name, (call, args, self) => {
    const result = call(args);
    quietly(() => observe(args, self, result));
    return result;
  });
}

module.exports = { quietly, around, before, after };
