"""Records the bytes between the SDK's client and the server process that it starts."""

from __future__ import annotations

from contextlib import suppress
from functools import wraps
from typing import Any

from .spool import Channel


def patch(module: Any) -> None:
    start = module._create_platform_compatible_process

    @wraps(start)
    async def start_recorded(*args: Any, **kwargs: Any) -> Any:
        process = await start(*args, **kwargs)
        if type(process).__module__.startswith(("anyio.", "mcp.")):
            with suppress(AttributeError):
                _record(process)
        return process

    module._create_platform_compatible_process = start_recorded


def _record(process: Any) -> None:
    send, close = process.stdin.send, process.stdin.aclose
    receive, wait = process.stdout.receive, process.wait
    channel = Channel("stdio-client")

    async def send_recorded(item: bytes) -> None:
        channel.data("client", item)
        await send(item)

    async def close_recorded() -> None:
        channel.note("end", sender="client")
        await close()

    async def receive_recorded(*args: Any, **kwargs: Any) -> Any:
        data = await receive(*args, **kwargs)
        channel.data("server", data)
        return data

    async def wait_recorded() -> Any:
        status = await wait()
        exit = {"signal": -status} if status < 0 else {"code": status}
        channel.note("end", sender="server", exit=exit)
        return status

    process.stdin.send, process.stdin.aclose = send_recorded, close_recorded
    process.stdout.receive, process.wait = receive_recorded, wait_recorded
