// Node runs this as it starts, because `mcp-trace run` named it in NODE_OPTIONS.
// The hooks need Node 18, and use only its standard library.
if (parseInt(process.versions.node, 10) >= 18) {
  for (const file of ['current_test', 'loading', 'stdio', 'fetch', 'http_server']) {
    try {
      require('./' + file + '.cjs').install();
    } catch (error) {
      // A runtime that we do not know goes unrecorded, and its tests still run.
    }
  }
}
