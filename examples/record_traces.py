"""Records examples/traces anew: the Python SDK's client talks to each example server.

It needs the `test` extra. The same wrapping works in any test suite that starts a stdio server.
"""

import asyncio
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

HERE = Path(__file__).parent


async def record(trace: str, script: str, mode: str) -> None:
    recorder = ["-m", "mcp_trace", "record", "--force", "-o", str(HERE / "traces" / trace), "--"]
    server = [sys.executable, str(HERE / "notes-server" / script)]
    command = StdioServerParameters(command=sys.executable, args=[*recorder, *server])
    async with Client(command, mode=mode) as client:
        for tool in (await client.list_tools()).tools:
            await client.call_tool(tool.name, {"word": "milk"})
        for resource in (await client.list_resources()).resources:
            await client.read_resource(resource.uri)


if __name__ == "__main__":
    asyncio.run(record("sound.jsonl", "server.py", "auto"))
    asyncio.run(record("faulty.jsonl", "faulty_server.py", "legacy"))
