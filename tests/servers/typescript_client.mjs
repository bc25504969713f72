// Uses each feature of a notes server with the TypeScript SDK, as two clients at once.
// usage: node typescript_client.mjs legacy|modern URL | COMMAND...
// Prints what each saw, as a JSON list. python_client.py does the same.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

const [era, target, ...args] = process.argv.slice(2);

async function tour() {
  const client = new Client(
    { name: 'tour', version: '1.0.0' },
    {
      capabilities: { sampling: {} },
      versionNegotiation: { mode: era === 'modern' ? { pin: '2026-07-28' } : 'legacy' },
    },
  );
  client.setRequestHandler('sampling/createMessage', ({ params }) => ({
    role: 'assistant',
    model: 'shout',
    content: { type: 'text', text: params.messages[0].content.text.toUpperCase() },
  }));
  const transport = target.startsWith('http')
    ? new StreamableHTTPClientTransport(new URL(target))
    : new StdioClientTransport({ command: target, args });
  await client.connect(transport);

  const call = async (name, given = {}, options = {}) =>
    (await client.callTool({ name, arguments: given }, options)).content[0].text;

  async function cancelsAWait() {
    const label = randomUUID();
    const stop = new AbortController();
    const options = { signal: stop.signal, onprogress: () => stop.abort() };
    await call('wait', { seconds: 60, label }, options).catch(() => {});
    for (let tries = 0; tries < 100; tries++) {
      if ((await call('cancelled')).includes(label)) return true;
      await sleep(50);
    }
    return false;
  }

  const seen = {
    revision: client.getNegotiatedProtocolVersion(),
    name: client.getServerVersion().name,
    instructions: client.getInstructions(),
    tools: (await client.listTools()).tools.length,
    sums: await Promise.all([1, 2, 3].map((a) => call('add', { a, b: 10 }))),
    region: await call('locate', { region: ' Zürich' }),
    sampled: await call('ask_model', { question: 'why?' }),
    readme: (await client.readResource({ uri: 'note://readme' })).contents[0].text,
    cancelled: await cancelsAWait(),
  };
  await transport.terminateSession?.();
  await client.close();
  return seen;
}

console.log(JSON.stringify(await Promise.all([tour(), tour()])));
