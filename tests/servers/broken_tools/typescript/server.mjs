// A server on the TypeScript SDK with a sound tool, one that throws and one that breaks its schema.
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const annotations = { readOnlyHint: true };
const text = (value) => ({ content: [{ type: 'text', text: value }] });

serveStdio(() => {
  const server = new McpServer({ name: 'garden', version: '1.0.0' });

  server.registerTool('list_beds', { annotations }, () => text('north, south'));

  server.registerTool('read_sensor', { annotations }, () => {
    throw new Error('the sensor is unplugged');
  });

  const outputSchema = z.object({ count: z.number() });
  server.registerTool('count_seeds', { annotations, outputSchema }, () => ({
    ...text('{"count": "twelve"}'),
    structuredContent: { count: 'twelve' },
  }));
  return server;
});
