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
    receive, close_output, wait = process.stdout.receive, process.stdout.aclose, process.wait
    channel = Channel("stdio-client")

    async def send_recorded(item: bytes) -> None:
        channel.data("client", item)
        await send(item)

    async def close_recorded() -> None:
        channel.note("end", sender="client")
        await close()

    async def receive_recorded(*args: Any, **kwargs: Any) -> Any:
        try:
            data = await receive(*args, **kwargs)
        except Exception as error:
            if type(error).__name__ == "EndOfStream":
                channel.note("end", sender="server")
            raise
        channel.data("server", data)
        return data

    def note_exit() -> None:
        if (status := process.returncode) is not None:
            exit = {"signal": -status} if status < 0 else {"code": status}
            channel.note("end", sender="server", exit=exit)

    async def wait_recorded() -> Any:
        status = await wait()
        note_exit()
        return status

    async def close_output_recorded() -> None:
        note_exit()  # 2.x polls for the exit, and never calls `wait`.
        await close_output()

    process.stdin.send, process.stdin.aclose = send_recorded, close_recorded
    process.stdout.receive, process.stdout.aclose = receive_recorded, close_output_recorded
    process.wait = wait_recorded
