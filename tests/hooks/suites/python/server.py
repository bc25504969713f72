"""A sound server, on either major version of the SDK. Run it for stdio, or with `http`."""

import socket
import sys

import anyio
import uvicorn

try:
    from mcp.server.mcpserver import Context, MCPServer
except ImportError:
    from mcp.server.fastmcp import Context
    from mcp.server.fastmcp import FastMCP as MCPServer


def build():
    server = MCPServer("sums", log_level="CRITICAL")

    @server.tool()
    async def add(a: int, b: int, ctx: Context) -> int:
        """Add two integers."""
        await ctx.report_progress(1, 2)
        return a + b

    @server.tool()
    def find(name: str) -> float | None:
        """Find nothing, so that the result holds a null."""
        return None

    @server.tool()
    async def wait() -> str:
        """Never answer."""
        await anyio.sleep_forever()

    @server.resource("note://readme")
    def readme() -> str:
        return "Grüße\n"

    return server


def http_server():
    listener = socket.create_server(("127.0.0.1", 0))
    config = uvicorn.Config(build().streamable_http_app(), log_level="critical")
    return uvicorn.Server(config), listener, f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"


if __name__ == "__main__":
    if "http" in sys.argv:
        http, listener, url = http_server()
        print(url, flush=True)
        http.run([listener])
    else:
        build().run()
