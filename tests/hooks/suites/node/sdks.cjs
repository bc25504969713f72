const from = (...names) =>
  Object.assign({}, ...names.map((name) => require(`@modelcontextprotocol/${name}`)));

exports.one = from(
  'sdk/client/index.js',
  'sdk/client/stdio.js',
  'sdk/client/streamableHttp.js',
  'sdk/client/sse.js',
  'sdk/server/sse.js',
  'sdk/inMemory.js',
  'sdk/server/mcp.js',
  'sdk/server/streamableHttp.js',
);
exports.one.HttpServerTransport = exports.one.StreamableHTTPServerTransport;
exports.two = from('client', 'client/stdio', 'server', 'node');
exports.two.HttpServerTransport = exports.two.NodeStreamableHTTPServerTransport;
