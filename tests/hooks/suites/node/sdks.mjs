import * as client from '@modelcontextprotocol/client';
import * as stdio from '@modelcontextprotocol/client/stdio';
import { NodeStreamableHTTPServerTransport } from '@modelcontextprotocol/node';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import * as server from '@modelcontextprotocol/server';

export const one = {
  Client,
  HttpServerTransport: StreamableHTTPServerTransport,
  InMemoryTransport,
  McpServer,
  SSEClientTransport,
  SSEServerTransport,
  StdioClientTransport,
  StreamableHTTPClientTransport,
};
export const two = {
  ...client,
  ...stdio,
  ...server,
  HttpServerTransport: NodeStreamableHTTPServerTransport,
};
