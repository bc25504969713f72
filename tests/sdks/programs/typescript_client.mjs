// Lists tools three times on either TypeScript SDK, which it loads from the working directory.
// usage: node typescript_client.mjs 1|2 URL
import { createRequire } from 'node:module';

const [major, url] = process.argv.slice(2);
const require = createRequire(`${process.cwd()}/`);
const load = (first) => require(`@modelcontextprotocol/${major === '1' ? first : 'client'}`);
const client = new (load('sdk/client/index.js').Client)({ name: 'lister', version: '1.0.0' });
await client.connect(new (load('sdk/client/streamableHttp.js').StreamableHTTPClientTransport)(new URL(url)));
for (let times = 0; times < 3; times++) await client.listTools().catch(() => {});
await client.close();
