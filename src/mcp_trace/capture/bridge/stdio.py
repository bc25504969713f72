"""The stdio side of the bridge."""

import asyncio
import json
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from mcp_trace.capture.bridge.errors import MAX_RELAYED_BYTES, Fatal
from mcp_trace.capture.messages import one_line
from mcp_trace.capture.pipes import STDIN, STDOUT, read_chunks, write_all
from mcp_trace.protocol.framing import LineSplitter
from mcp_trace.secrets import KnownSecrets


class Stdio:
    """Reads from the agent and writes to it. The key is masked in everything that is written."""

    def __init__(self, secrets: KnownSecrets) -> None:
        self._secrets = secrets

    async def lines(self) -> AsyncIterator[bytes]:
        loop = asyncio.get_running_loop()
        arrived: asyncio.Queue[bytes | OSError] = asyncio.Queue()

        # A thread reads, because asyncio cannot watch a file, or any standard input on Windows.
        def read() -> None:
            with suppress(RuntimeError):  # The event loop has closed.
                try:
                    for chunk in read_chunks(STDIN):
                        loop.call_soon_threadsafe(arrived.put_nowait, chunk)
                    loop.call_soon_threadsafe(arrived.put_nowait, b"")
                except OSError as error:
                    loop.call_soon_threadsafe(arrived.put_nowait, error)

        threading.Thread(target=read, daemon=True).start()
        splitter = LineSplitter(MAX_RELAYED_BYTES)
        while chunk := await arrived.get():
            if isinstance(chunk, OSError):
                raise Fatal(f"stdio: cannot read standard input: {chunk.strerror}")
            for line in splitter.feed(chunk):
                yield line
            if splitter.is_over_limit:
                raise Fatal(f"stdio: a line of input is over {MAX_RELAYED_BYTES >> 20} MiB")
        yield splitter.rest()

    def send(self, json_text: bytes) -> None:
        try:
            write_all(STDOUT, self._secrets.scrub(one_line(json_text)) + b"\n")
        except OSError as error:
            raise Fatal(f"stdio: cannot write to standard output: {error.strerror}") from None

    def send_error(self, request_id: Any, code: int, text: str) -> None:
        error = {"code": code, "message": text}
        self.send(json.dumps({"jsonrpc": "2.0", "id": request_id, "error": error}).encode())

    def warn(self, text: str) -> None:
        with suppress(OSError):
            print(self._secrets.scrub_text(text), file=sys.stderr, flush=True)

    def quote(self, body: bytes) -> str:
        """The start of a server's text, as one line for an error message."""
        text = " ".join(self._secrets.scrub_text(body.decode(errors="replace")).split())
        return repr(text if len(text) <= 200 else f"{text[:200]}...")
