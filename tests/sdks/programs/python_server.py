"""A small server on whichever Python SDK is installed.

usage: python_server.py mcp|fastmcp stdio|PORT [SETTING...]
"""

import sys
import warnings

import anyio
import uvicorn

warnings.simplefilter("ignore")
framework, where, *settings = sys.argv[1:]
if framework == "fastmcp":
    from fastmcp import Context
    from fastmcp import FastMCP as Server
else:
    try:
        from mcp.server.mcpserver import Context
        from mcp.server.mcpserver import MCPServer as Server
    except ImportError:
        from mcp.server.fastmcp import Context
        from mcp.server.fastmcp import FastMCP as Server

options = {"include_fastmcp_meta": False} if "no-meta" in settings else {}
transport = {}
if framework == "mcp" and where != "stdio":
    # The SDK takes this host for a public one. The server still listens on loopback only.
    transport["host"] = "0.0.0.0"
if "origins" in settings:
    from mcp.server.transport_security import TransportSecuritySettings

    transport["transport_security"] = TransportSecuritySettings(
        allowed_hosts=["127.0.0.1:*"], allowed_origins=["http://localhost:*"]
    )
is_second = Server.__name__ == "MCPServer"
server = Server("notes", **options, **({} if is_second else transport))


async def set_level(*_):
    return {}


if "logging" in settings and is_second:
    from mcp_types import SetLevelRequestParams

    server._lowlevel_server.add_request_handler(
        "logging/setLevel", SetLevelRequestParams, set_level
    )
elif "logging" in settings:
    server._mcp_server.set_logging_level()(set_level)


@server.tool()
async def count(ctx: Context) -> str:
    """Log, report progress, and wait long enough to be cancelled."""
    await ctx.info("counting")
    await ctx.report_progress(1, 2)
    if "announces" in settings:
        await ctx.session.send_resource_updated("note://logo")
        await ctx.session.send_tool_list_changed()
    await anyio.sleep(0.3)
    return "counted"


@server.resource("note://logo")
def logo() -> bytes:
    return b"\xfb\xff\xfe"


@server.prompt()
def greet(name: str) -> str:
    return f"Say hello to {name}."


if where == "stdio":
    server.run()
elif "app" in settings:
    uvicorn.run(server.http_app(), host="127.0.0.1", port=int(where), log_level="critical")
elif framework == "fastmcp":
    server.run("http", host="127.0.0.1", port=int(where))
else:
    app = server.streamable_http_app(**(transport if is_second else {}))
    uvicorn.run(app, host="127.0.0.1", port=int(where), log_level="critical")
