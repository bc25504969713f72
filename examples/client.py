"""A small client on the Python SDK. Its last argument is the server's URL or program."""

import asyncio
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.oauth import BrowserAuth


async def open_without_a_browser(url: str) -> None:
    """The mock authorization server asks nothing, so following its redirects signs us in."""
    async with httpx2.AsyncClient(follow_redirects=True, trust_env=False) as http:
        await http.get(url)


def client_for(server: str) -> Client:
    if server.startswith("http"):
        return Client(server, auth=BrowserAuth("example", open_url=open_without_a_browser))
    return Client(StdioServerParameters(command=server))


async def main() -> None:
    async with client_for(sys.argv[-1]) as client:
        for tool in (await client.list_tools()).tools:
            await client.call_tool(tool.name, {})


asyncio.run(main())
