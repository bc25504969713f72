"""Starts a stdio server's processes ahead of need, since starting takes most of a probe's time.

A process that is started ahead gets no message until the one before it has exited. Even so, some
servers cannot run twice: they hold a lock or a port. So the first session runs alone. If anything
goes wrong in a later one that did not go wrong in the first, that session is left out of the trace
and repeated, and from then on only one process runs at a time.

Python holds back what a stray `print` writes until there are 8 KB of it, which a short session
never reaches. So once a session has shown that the server flushes its own messages, the later
processes run with Python's buffer turned off.
"""

import asyncio
import subprocess
from collections import deque
from typing import Final

from mcp_trace.capture.child import CannotStart, Child
from mcp_trace.capture.probe.budget import Budget
from mcp_trace.capture.probe.errors import ProbeError
from mcp_trace.capture.probe.settings import Settings
from mcp_trace.capture.probe.transports.base import Connector, Transport
from mcp_trace.capture.probe.transports.stdio import EXIT_SECONDS, StdioTransport
from mcp_trace.trace.writer import TraceWriter

_MOST_WAITING: Final = 2


class Processes(Connector):
    def __init__(self, settings: Settings, writer: TraceWriter, budget: Budget) -> None:
        self._settings = settings
        self._writer = writer
        self._budget = budget
        self._waiting: deque[Child] = deque()
        self._expected = 0
        self._env = settings.env
        self._may_start_ahead = not settings.one_process
        self._alone: Transport | None = None
        """The latest session that had the only process."""

    def new_transport(self) -> Transport:
        is_ahead = self._may_start_ahead and (self._expected > 1 or bool(self._waiting))
        child = self._waiting.popleft() if self._waiting else self._start()
        is_draft = is_ahead or (self._alone is None and self._settings.revision is None)
        transport = StdioTransport(child, self._settings, self._writer, self._budget, is_draft)
        self._expected = max(self._expected - 1, 0)
        if is_ahead and self._alone:
            transport.usual_troubles = self._alone.troubles
            while len(self._waiting) < min(self._expected, _MOST_WAITING):
                self._waiting.append(self._start())
        else:
            self._alone = transport
        return transport

    def expect(self, sessions: int) -> None:
        self._expected = sessions
        self._env = {"PYTHONUNBUFFERED": "1", **self._settings.env}

    async def stop_starting_ahead(self) -> None:
        self._may_start_ahead = False
        waiting, self._waiting = self._waiting, deque()
        # A process that is killed might leave its lock file behind.
        await asyncio.gather(*(asyncio.to_thread(_stop, child) for child in waiting))

    def _start(self) -> Child:
        try:
            return Child(self._settings.command, env=self._env, stderr=subprocess.PIPE)
        except CannotStart as error:
            raise ProbeError(str(error)) from None


def _stop(child: Child) -> None:
    with child.process:  # This closes the pipes.
        child.stop(EXIT_SECONDS)
