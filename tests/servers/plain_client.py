"""Connects, lists and calls with the Python SDK, whatever the scenario.

usage: plain_client.py URL|COMMAND
"""

import asyncio
import sys

from mcp import Client, StdioServerParameters


async def main(target):
    server = target if target.startswith("http") else StdioServerParameters(command=target)
    async with Client(server) as client:
        listed = await client.list_tools()
        await client.call_tool(listed.tools[0].name, {})


asyncio.run(main(sys.argv[1]))
