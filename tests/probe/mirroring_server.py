"""A Python SDK server whose tool has optional arguments that travel in headers."""

import socket
from typing import Annotated

import mcp_types as types
import uvicorn
from mcp.server.mcpserver import MCPServer
from pydantic import WithJsonSchema

server = MCPServer("mirroring", version="1", log_level="CRITICAL")
Shard = Annotated[int, WithJsonSchema({"type": "integer", "x-mcp-header": "Shard"})]
Zone = Annotated[str, WithJsonSchema({"type": "string", "x-mcp-header": "Zone"})]


@server.tool(annotations=types.ToolAnnotations(read_only_hint=True))
def find(shard: Shard, zone: Zone = "north") -> str:
    return f"{shard} {zone}"


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    config = uvicorn.Config(server.streamable_http_app(), log_level="critical")
    uvicorn.Server(config).run([listener])
