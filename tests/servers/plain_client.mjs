// Connects, lists and calls with the TypeScript SDK, whatever the scenario.
// usage: node plain_client.mjs URL|COMMAND
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const target = process.argv[2];
const client = new Client({ name: "plain", version: "1" }, { versionNegotiation: { mode: "auto" } });
await client.connect(
  target.startsWith("http")
    ? new StreamableHTTPClientTransport(new URL(target))
    : new StdioClientTransport({ command: target }),
);
try {
  const { tools } = await client.listTools();
  await client.callTool({ name: tools[0].name, arguments: {} });
} finally {
  await client.close();
}
