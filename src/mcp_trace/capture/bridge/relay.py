"""Forwards the agent's messages concurrently, and makes sure each request gets one answer."""

import asyncio
from collections.abc import Coroutine, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from mcp_trace.capture.bridge.endpoint import Endpoint
from mcp_trace.capture.bridge.errors import Failure, Fatal
from mcp_trace.capture.bridge.stateless import StatelessRelay
from mcp_trace.capture.bridge.stdio import Stdio
from mcp_trace.capture.bridge.with_session import SessionRelay
from mcp_trace.capture.jsonrpc import Message
from mcp_trace.capture.routing import declared_version
from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import member
from mcp_trace.protocol.names import CANCELLED, INTERNAL_ERROR, LISTEN, PARSE_ERROR

# How long a notification that the server is slow to accept holds back the messages behind it.
_ORDER_SECONDS = 5.0


@dataclass(eq=False)
class _PendingMessage:
    """A message from the agent that is waiting to be sent, or to be answered."""

    message: Message
    version: str | None
    """The stateless revision that it belongs to, or None if it belongs to the session."""
    unanswered: dict[Hashable, Any]
    started: asyncio.Event = field(default_factory=asyncio.Event)
    sent: asyncio.Event = field(default_factory=asyncio.Event)
    done: asyncio.Event = field(default_factory=asyncio.Event)
    task: asyncio.Task[None] = field(init=False)


class Relay:
    def __init__(self, endpoint: Endpoint, stdio: Stdio) -> None:
        self._stdio = stdio
        self._session = SessionRelay(endpoint, stdio, self.spawn)
        self._stateless = StatelessRelay(endpoint, stdio)
        self._tasks: set[asyncio.Task[None]] = set()
        self._pending: set[_PendingMessage] = set()
        self._latest_version: str | None = None
        self._barrier: _PendingMessage | None = None
        """The last `initialize` or notification. Later messages must not overtake it."""
        self.stopped = asyncio.Event()
        self.error: BaseException | None = None

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run `work` until `close`. If it raises, the bridge stops."""

        def ended(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and task.exception():
                self.error = self.error or task.exception()
                self.stopped.set()

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(ended)
        return task

    def accept(self, line: bytes) -> None:
        message = Message.parse(line)
        if message is None:
            self._stdio.send_error(None, PARSE_ERROR, "stdio: a line of input is not JSON")
            return
        pending = _PendingMessage(message, self._stateless_version(message), message.request_ids())
        cancelled = self._cancelled_by(message)
        if message.method == CANCELLED and (cancelled or pending).version:
            if cancelled:  # Without a session, closing the stream cancels the request.
                self._pending.discard(cancelled)
                cancelled.task.cancel()
            return
        # A response never waits: the message ahead of it may be waiting for it.
        ahead = self._barrier if message.method or pending.unanswered else None
        if message.method == "initialize" or (message.method and not pending.unanswered):
            self._barrier = pending
        self._pending.add(pending)
        pending.task = self.spawn(self._run(pending, ahead, cancelled))

    async def wait_for_answers(self) -> None:
        """Wait for all pending messages except subscriptions, which never end."""
        for pending in list(self._pending):
            if pending.message.method != LISTEN:
                await pending.done.wait()

    async def close(self) -> None:
        reason = str(self.error or "stdio: the bridge was stopped before the server answered")
        with suppress(Fatal):
            for pending in self._pending:
                if self.error or pending.message.method != LISTEN:
                    self._fail(pending, reason)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._session.end()

    def _stateless_version(self, message: Message) -> str | None:
        declared = None if message.method == "initialize" else declared_version(message.value)
        if message.request_ids():
            self._latest_version = declared
        # A notification or a response may name no revision. It then has that of the last request.
        return declared or self._latest_version

    def _cancelled_by(self, message: Message) -> _PendingMessage | None:
        if message.method != CANCELLED:
            return None
        key = id_key(member(message.value, "params", "requestId"))
        for pending in self._pending:
            if key in pending.unanswered:
                del pending.unanswered[key]
                return pending
        return None

    async def _run(
        self,
        pending: _PendingMessage,
        ahead: _PendingMessage | None,
        cancelled: _PendingMessage | None,
    ) -> None:
        def pass_on(answer: Message) -> None:
            keys = [key for key in answer.answered_keys() if key in pending.unanswered]
            for key in keys:
                pending.unanswered.pop(key, None)
            if keys:
                self._stdio.send(answer.text)
            if not pending.unanswered:
                pending.done.set()

        try:
            if ahead:
                await _wait_for_turn(ahead)
            if self.stopped.is_set():
                await asyncio.Future()  # Wait here until `close` fails the request.
            pending.started.set()
            if cancelled:
                await cancelled.sent.wait()
            if pending.version:
                await self._stateless.send(pending.message, pending.version, pass_on)
            else:
                await self._session.send(pending.message, pass_on, pending.sent)
        except Failure as failure:
            if not pending.message.request_ids():
                self._stdio.warn(f"{failure} (for {pending.message.method or 'a response'})")
            self._fail(pending, str(failure))
        except Fatal as fatal:
            self.error = self.error or fatal
            self.stopped.set()
            self._fail(pending, str(fatal))
            raise
        finally:
            self._pending.discard(pending)
            for step in (pending.started, pending.sent, pending.done):
                step.set()
        if cancelled and not cancelled.unanswered:
            cancelled.task.cancel()  # The server may never end the cancelled stream.

    def _fail(self, pending: _PendingMessage, reason: str) -> None:
        while pending.unanswered:
            self._stdio.send_error(pending.unanswered.popitem()[1], INTERNAL_ERROR, reason)


async def _wait_for_turn(ahead: _PendingMessage) -> None:
    """Separate POSTs can overtake each other, so wait until the one ahead is done."""
    await ahead.started.wait()
    with suppress(TimeoutError):
        async with asyncio.timeout(
            None if ahead.message.method == "initialize" else _ORDER_SECONDS
        ):
            await ahead.done.wait()
