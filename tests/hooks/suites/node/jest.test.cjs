const { define } = require('./cases.cjs');
const { one, two } = require('./sdks.cjs');

describe('clock', () => define(test, one, two));
