// Starts server-everything over HTTP and prints its URL. Left alone, it listens on every interface.
import { Server } from 'node:net';

const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, '127.0.0.1', () =>
    process.stdout.write(`http://127.0.0.1:${this.address().port}/mcp\n`));
};
console.log = () => {};
await import('@modelcontextprotocol/server-everything/dist/transports/streamableHttp.js');
