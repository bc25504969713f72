"""Uses each feature of a notes server with the Python SDK, as two clients at once.

usage: python_client.py legacy|modern URL | COMMAND...

Prints what each saw, as a JSON list. typescript_client.mjs is its twin.
"""

import asyncio
import json
import sys
import uuid
import warnings

import mcp_types as types
from mcp import Client, StdioServerParameters


async def shout(context, params):
    content = types.TextContent(type="text", text=params.messages[0].content.text.upper())
    return types.CreateMessageResult(role="assistant", model="shout", content=content)


async def call(client, name, **arguments):
    return (await client.call_tool(name, arguments)).content[0].text


async def cancels_a_wait(client):
    label = str(uuid.uuid4())

    async def stop(*_):
        waiting.cancel()

    waiting = asyncio.create_task(
        client.call_tool("wait", {"seconds": 60, "label": label}, progress_callback=stop)
    )
    await asyncio.wait([waiting])
    for _ in range(100):
        if label in await call(client, "cancelled"):
            return True
        await asyncio.sleep(0.05)
    return False


async def tour(era, target, *arguments):
    if not target.startswith("http"):
        target = StdioServerParameters(command=target, args=list(arguments))
    mode = "auto" if era == "modern" else "legacy"
    async with Client(target, mode=mode, sampling_callback=shout) as client:
        return {
            "revision": client.protocol_version,
            "name": client.server_info.name,
            "instructions": client.instructions,
            "tools": len((await client.list_tools()).tools),
            "sums": await asyncio.gather(*(call(client, "add", a=a, b=10) for a in (1, 2, 3))),
            "region": await call(client, "locate", region=" Zürich"),
            "sampled": await call(client, "ask_model", question="why?"),
            "readme": (await client.read_resource("note://readme")).contents[0].text,
            "cancelled": await cancels_a_wait(client),
        }


async def two_tours(*arguments):
    return await asyncio.gather(tour(*arguments), tour(*arguments))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(asyncio.run(two_tours(*sys.argv[1:]))))
