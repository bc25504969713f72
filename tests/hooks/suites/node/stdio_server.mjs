import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import cases from './cases.cjs';

await cases.build({ McpServer }).connect(new StdioServerTransport());
