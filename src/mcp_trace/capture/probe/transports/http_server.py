"""An HTTP server that the probe starts itself, or waits for."""

import asyncio
import signal
import socket
import subprocess
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import IO, Final, Literal

from yarl import URL

from mcp_trace.capture.child import CannotStart, Child
from mcp_trace.capture.pipes import read_chunks
from mcp_trace.capture.probe.errors import NeverListened, ProbeError
from mcp_trace.capture.probe.settings import Settings
from mcp_trace.capture.stderr_tail import StderrTail
from mcp_trace.capture.strays import Strays

_POLL_SECONDS: Final = 0.05
_EXIT_SECONDS: Final = 5.0


@asynccontextmanager
async def running_server(
    settings: Settings, url: URL, output: StderrTail, strays: Strays
) -> AsyncIterator[None]:
    """Enters once the server listens. A server that was started here is stopped on leaving."""
    if not settings.command:
        # A workflow starts its server in the background, so it may not listen yet.
        await _await_listener(url, min(settings.timeout, settings.max_time))
        yield
        return
    if await _try_port(url, settings.timeout) != "closed":
        raise ProbeError(
            f"another program already listens on {url.host}:{url.port}; "
            "stop it, or leave out the command to probe that one"
        )
    try:
        child = Child(settings.command, env=settings.env, stderr=subprocess.STDOUT)
    except CannotStart as error:
        raise ProbeError(str(error)) from None
    with child:
        reader = threading.Thread(target=_read, args=(child.process.stdout, output), daemon=True)
        reader.start()
        try:
            try:
                await _await_listener(url, min(settings.long_timeout, settings.max_time), child)
            except ProbeError as error:
                raise NeverListened(str(error), output.lines) from None
            yield
        finally:
            child.send_signal(signal.SIGTERM)
            strays.send_signal(signal.SIGTERM, except_group=child.process.pid)
            # The output ends once the server's children have gone too.
            await asyncio.to_thread(reader.join, _EXIT_SECONDS)


def _read(stream: IO[bytes], output: StderrTail) -> None:
    with stream:
        for chunk in read_chunks(stream.fileno()):
            output.add(chunk)


async def _await_listener(url: URL, seconds: float, child: Child | None = None) -> None:
    place, deadline = f"{url.host}:{url.port}", time.monotonic() + seconds
    while (port := await _try_port(url, seconds)) != "open":
        # A command that succeeds may have left the server running in the background.
        if child and (status := child.process.poll()):
            raise ProbeError(f"the command exited with status {status} before {place} opened")
        if time.monotonic() > deadline:
            if port == "hangs up":
                return  # The probe records that.
            hint = "check the port, or raise --timeout if the server is slow to start"
            raise ProbeError(f"nothing listened on {place} within {seconds:g} s; {hint}")
        await asyncio.sleep(_POLL_SECONDS)


async def _try_port(url: URL, seconds: float) -> Literal["closed", "hangs up", "open"]:
    """Docker opens a published port at once, and hangs up until the server behind it listens."""
    try:
        async with asyncio.timeout(seconds):
            reader, connection = await asyncio.open_connection(url.raw_host, url.port)
    except socket.gaierror as error:
        raise ProbeError(f"cannot find the host {url.host}: {error.strerror}") from None
    except OSError:
        return "closed"
    try:
        async with asyncio.timeout(_POLL_SECONDS):
            return "open" if await reader.read(1) else "hangs up"
    except TimeoutError:
        return "open"
    except OSError:
        return "hangs up"
    finally:
        connection.close()
        with suppress(OSError):
            await connection.wait_closed()
