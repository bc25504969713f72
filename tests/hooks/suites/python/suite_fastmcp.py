"""A unittest suite for a FastMCP server."""

import unittest

from fastmcp import Client, Context, FastMCP

server = FastMCP("sums")


@server.tool
async def add(a: int, b: int, ctx: Context) -> int:
    """Add two integers."""
    await ctx.report_progress(1, 2)
    await ctx.info("adding")
    return a + b


class Sums(unittest.IsolatedAsyncioTestCase):
    async def test_add(self):
        async with Client(server) as client:
            await client.list_tools()
            self.assertEqual((await client.call_tool("add", {"a": 1, "b": 2})).data, 3)

    async def test_wrong_arguments(self):
        async with Client(server) as client:
            with self.assertRaisesRegex(Exception, "valid|required"):
                await client.call_tool("add", {"a": "one"})
