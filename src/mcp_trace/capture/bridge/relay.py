"""Sends the agent's messages on concurrently, and sees that each request gets one answer."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from mcp_trace.capture.bridge.agent import Agent
from mcp_trace.capture.bridge.endpoint import Endpoint
from mcp_trace.capture.bridge.errors import Failure, Fatal
from mcp_trace.capture.bridge.jsonrpc import Message, id_key
from mcp_trace.capture.bridge.stateless import StatelessRelay
from mcp_trace.capture.bridge.with_session import SessionRelay
from mcp_trace.capture.routing import declared_version, member
from mcp_trace.protocol.names import INTERNAL_ERROR, PARSE_ERROR

# How long a notification that the server is slow to accept holds back the messages behind it.
_ORDER_SECONDS = 5.0


@dataclass(eq=False)
class _Errand:
    """One line from the agent, on its way."""

    message: Message
    version: str | None
    """Set if it travels without a session."""
    unanswered: dict[str, Any]
    started: asyncio.Event = field(default_factory=asyncio.Event)
    sent: asyncio.Event = field(default_factory=asyncio.Event)
    done: asyncio.Event = field(default_factory=asyncio.Event)
    task: asyncio.Task[None] = field(init=False)


class Relay:
    def __init__(self, endpoint: Endpoint, agent: Agent) -> None:
        self._agent = agent
        self._session = SessionRelay(endpoint, agent, self.spawn)
        self._stateless = StatelessRelay(endpoint, agent)
        self._tasks: set[asyncio.Task[None]] = set()
        self._errands: set[_Errand] = set()
        self._latest_version: str | None = None
        self._barrier: _Errand | None = None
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
            self._agent.send_error(None, PARSE_ERROR, "stdio: a line of input is not JSON")
            return
        errand = _Errand(message, self._stateless_version(message), message.request_ids())
        cancelled = self._cancelled_by(message)
        if message.method == "notifications/cancelled" and (cancelled or errand).version:
            if cancelled:  # without a session, hanging up is the cancellation
                self._errands.discard(cancelled)
                cancelled.task.cancel()
            return
        # A response never waits: the message ahead of it may be waiting for it.
        ahead = self._barrier if message.method or errand.unanswered else None
        if message.method == "initialize" or (message.method and not errand.unanswered):
            self._barrier = errand
        self._errands.add(errand)
        errand.task = self.spawn(self._run(errand, ahead, cancelled))

    async def settle(self) -> None:
        """Wait for what is on its way, but not for subscriptions, which have no end."""
        for errand in list(self._errands):
            if errand.message.method != "subscriptions/listen":
                await errand.done.wait()

    async def close(self) -> None:
        reason = str(self.error or "stdio: the bridge was stopped before the server answered")
        with suppress(Fatal):
            for errand in self._errands:
                if self.error or errand.message.method != "subscriptions/listen":
                    self._fail(errand, reason)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._session.end()

    def _stateless_version(self, message: Message) -> str | None:
        declared = None if message.method == "initialize" else declared_version(message.value)
        if message.request_ids():
            self._latest_version = declared
        # A notification or a response need name no revision: it follows the last request.
        return declared or self._latest_version

    def _cancelled_by(self, message: Message) -> _Errand | None:
        if message.method != "notifications/cancelled":
            return None
        key = id_key(member(message.value, "params", "requestId"))
        for errand in self._errands:
            if key in errand.unanswered:
                del errand.unanswered[key]
                return errand
        return None

    async def _run(self, errand: _Errand, ahead: _Errand | None, cancelled: _Errand | None) -> None:
        def pass_on(answer: Message) -> None:
            keys = [key for key in answer.answered_keys() if key in errand.unanswered]
            for key in keys:
                errand.unanswered.pop(key, None)
            if keys:
                self._agent.send(answer.text)
            if not errand.unanswered:
                errand.done.set()

        try:
            if ahead:
                await _wait_for_turn(ahead)
            if self.stopped.is_set():
                await asyncio.Future()  # `close` answers it
            errand.started.set()
            if cancelled:
                await cancelled.sent.wait()
            if errand.version:
                await self._stateless.send(errand.message, errand.version, pass_on)
            else:
                await self._session.send(errand.message, pass_on, errand.sent)
        except Failure as failure:
            if not errand.message.request_ids():
                self._agent.warn(f"{failure} (for {errand.message.method or 'a response'})")
            self._fail(errand, str(failure))
        except Fatal as fatal:
            self.error = self.error or fatal
            self.stopped.set()
            self._fail(errand, str(fatal))
            raise
        finally:
            self._errands.discard(errand)
            for step in (errand.started, errand.sent, errand.done):
                step.set()
        if cancelled and not cancelled.unanswered:
            cancelled.task.cancel()  # the server need never end that stream

    def _fail(self, errand: _Errand, reason: str) -> None:
        while errand.unanswered:
            self._agent.send_error(errand.unanswered.popitem()[1], INTERNAL_ERROR, reason)


async def _wait_for_turn(ahead: _Errand) -> None:
    """Keep the order that stdio has and separate POSTs lack."""
    await ahead.started.wait()
    with suppress(TimeoutError):
        async with asyncio.timeout(
            None if ahead.message.method == "initialize" else _ORDER_SECONDS
        ):
            await ahead.done.wait()
