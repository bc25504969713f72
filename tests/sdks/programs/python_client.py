"""Lists tools three times on whichever Python SDK is installed.

usage: python_client.py URL
"""

import sys
from contextlib import suppress

import anyio
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client


async def main():
    async with (
        streamable_http_client(sys.argv[1]) as streams,
        ClientSession(*streams[:2]) as client,
    ):
        await client.initialize()
        for _ in range(3):
            with suppress(Exception):
                await client.list_tools()


anyio.run(main)
