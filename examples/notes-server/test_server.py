"""An ordinary test. It runs in memory, unless `mcp-trace record` gives it a URL."""

import asyncio
import os

from mcp import Client
from server import server


async def search(word: str) -> object:
    async with Client(os.environ.get("MCP_TRACE_URL", server)) as client:
        await client.list_tools()
        result = await client.call_tool("search_notes", {"word": word})
    return result.structured_content


def test_search_finds_a_note():
    assert asyncio.run(search("milk")) == {"result": ["Buy milk."]}
