"""The probe's JSON-RPC client. It sends requests, waits for them, and answers the server's."""

import asyncio
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Final, cast

from mcp_trace.capture.probe.answers import Answers
from mcp_trace.capture.probe.budget import Budget
from mcp_trace.capture.probe.capabilities import sets_that_forbid
from mcp_trace.capture.probe.constants import CLIENT_INFO
from mcp_trace.capture.probe.errors import SessionLost, StopProbe
from mcp_trace.capture.probe.transports.base import Channel, Headers, Transport
from mcp_trace.capture.routing import ParamHeaders, routing_headers
from mcp_trace.protocol.json_values import Json, as_object, member
from mcp_trace.protocol.names import (
    CANCELLED,
    CAPABILITIES_KEY,
    CLIENT_INFO_KEY,
    INVALID_PARAMS,
    LISTEN,
    METHOD_NOT_FOUND,
    MODERN_ERRORS,
    SUBSCRIPTION_KEY,
    TASK_KEY,
    VERSION_KEY,
)
from mcp_trace.protocol.revisions import Traits

if TYPE_CHECKING:  # The HTTP library is slow to load, and a stdio probe does without it.
    from mcp_trace.capture.probe.transports.http import HttpTransport

_TICK_SECONDS: Final = 0.25
# The token differs from the request's ID, which exposes a server that confuses the two.
_TOKEN_PREFIX: Final = "progress-"
# These errors are about the request, and not about the state of the server.
_REFUSALS: Final = (METHOD_NOT_FOUND, INVALID_PARAMS, *MODERN_ERRORS)


@dataclass
class Call:
    """A request that was sent."""

    id: int | str
    method: str
    channel: Channel
    topic: str | None = None
    """The method, with the tool, prompt or resource. None if the request is meant to fail."""
    response: Json | None = None
    abandoned: bool = False
    answered: asyncio.Event = field(default_factory=asyncio.Event)
    notified: asyncio.Event = field(default_factory=asyncio.Event)
    """Set by the first notification that names the request."""

    @property
    def result(self) -> Json | None:
        result = member(self.response, "result")
        return result if isinstance(result, dict) else None

    @property
    def succeeded(self) -> bool:
        return self.result is not None and self.result.get("isError") is not True

    @property
    def is_open(self) -> bool:
        return not (self.response is not None or self.abandoned or self.channel.closed.is_set())


class Client:
    def __init__(
        self,
        transport: Transport,
        answers: Answers,
        ids: Iterator[int],
        budget: Budget,
        timeout: float,
    ) -> None:
        self.transport = transport
        self.http = cast("HttpTransport", transport) if transport.is_http else None
        self.answers = answers
        self.budget = budget
        self.timeout = timeout
        self.param_headers: dict[str, ParamHeaders] = {}
        self.reduced_capabilities: list[Json] = []
        """For each request of the server so far, the reduced sets that would have forbidden it."""
        self.log_count = 0
        self.liveness_method = "ping" if self.traits.has_ping else "server/discover"
        self._ids = ids
        self._held: tuple[list[Json], asyncio.Event] | None = None
        self._calls: dict[str, Call] = {}
        transport.deliver = self._receive

    @property
    def traits(self) -> Traits:
        return self.answers.traits

    @property
    def stateless(self) -> bool:
        return not self.traits.has_handshake

    @property
    def cancels_by_closing(self) -> bool:
        """Whether a request is cancelled by closing its stream, and not by a notification."""
        return self.stateless and self.http is not None

    @property
    def unreachable(self) -> str | None:
        return self.http.endpoint.unreachable if self.http else None

    def another(self) -> "Client":
        """A second client of the same HTTP server, which has sent nothing yet."""
        assert self.http
        answers = Answers(self.traits, self.answers.capabilities, self.answers.root)
        transport = self.http.endpoint.new_transport()
        return Client(transport, answers, self._ids, self.budget, self.timeout)

    def start(
        self,
        method: str,
        params: Json | None = None,
        *,
        meta: Mapping[str, Any] | None = None,
        headers: Headers | None = None,
        progress: bool = False,
        text_id: bool = False,
        deliberate: bool = False,
        variant: bool = False,
    ) -> Call:
        """Send a request. `meta` and `headers` change the usual ones; None leaves one out."""
        self._count_request()
        id = f"probe-{next(self._ids)}" if text_id else next(self._ids)
        wanted: Json = {"progressToken": f"{_TOKEN_PREFIX}{id}"} if progress else {}
        if self.stateless:
            wanted[VERSION_KEY] = self.traits.date
            wanted[CLIENT_INFO_KEY] = CLIENT_INFO
            wanted[CAPABILITIES_KEY] = self.answers.capabilities
        wanted = {
            key: value for key, value in {**wanted, **(meta or {})}.items() if value is not None
        }
        if wanted:
            params = {**(params or {}), "_meta": wanted}
        channel = self._send(_message(method, params) | {"id": id}, headers, deliberate, variant)
        topic = f"{method} {member(params, 'name') or member(params, 'uri')}"
        call = self._calls[str(id)] = Call(id, method, channel, None if deliberate else topic)
        return call

    def start_batch(self, methods: list[str]) -> list[Call]:
        self._count_request()
        messages: list[Json] = [_message(m, None) | {"id": next(self._ids)} for m in methods]
        channel = self.transport.send(messages, {}, False)
        calls = [Call(message["id"], message["method"], channel) for message in messages]
        self._calls |= {str(call.id): call for call in calls}
        return calls

    async def request(self, method: str, params: Json | None = None, **options: Any) -> Call:
        """Send a request and require its answer. The options are those of `start`."""
        return await self.require_answer(self.start(method, params, **options))

    async def require_answer(self, call: Call, seconds: float | None = None) -> Call:
        """Wait for the answer. If none comes, record a timeout and raise `SessionLost`."""
        seconds = seconds or self.timeout
        if not await self.wait(call, seconds):
            call.channel.time_out(seconds)
            raise SessionLost(f"did not answer {call.method} within {seconds:g} s")
        self.raise_if_broken_off(call)
        return call

    def raise_if_broken_off(self, call: Call) -> None:
        if call.response is None and call.channel.broke_off:
            # Give the session up, or each further request in it would be one more finding.
            self.transport.lost = "broke off its response"
            raise SessionLost(f"{self.transport.lost} to {call.method}")

    async def wait(self, call: Call, seconds: float, *also: asyncio.Event) -> bool:
        """Wait until the call is answered, its channel closes or one of `also` is set.

        Returns False if the time runs out first.
        """
        ended = await self.wait_for_any(seconds, call.answered, call.channel.closed, *also)
        if call.response is None and self.transport.lost:
            raise SessionLost(f"{self.transport.lost} with {call.method} unanswered")
        if call.channel.status == 429:
            raise StopProbe("the server limits the rate of requests (HTTP 429)", "lift that limit")
        if call.response is not None and self.http:
            # Let the exchange end, since a trace with no overlaps is easier to read.
            await self.wait_for_any(0.05, call.channel.closed)
        return ended

    async def pause(self, seconds: float) -> None:
        await self.wait_for_any(seconds, asyncio.Event())

    async def wait_for_any(self, seconds: float, *events: asyncio.Event) -> bool:
        """Whether one of the events is set in time. Raises `StopProbe` at the probe's limits."""
        deadline = time.monotonic() + seconds
        waits = [asyncio.create_task(event.wait()) for event in events]
        try:
            while not any(event.is_set() for event in events):
                if (left := deadline - time.monotonic()) <= 0:
                    return False
                self.budget.check()
                await asyncio.wait(
                    waits, timeout=min(left, _TICK_SECONDS), return_when=asyncio.FIRST_COMPLETED
                )
            return True
        finally:
            for wait in waits:
                wait.cancel()

    async def notify(
        self,
        method: str,
        params: Json | None = None,
        *,
        headers: Headers | None = None,
        deliberate: bool = False,
    ) -> None:
        self._count_request()
        channel = self._send(_message(method, params), headers, deliberate)
        if self.http and not await self.wait_for_any(self.timeout, channel.closed):
            if channel.status is None:
                channel.time_out(self.timeout)
            channel.close()

    async def cancel(
        self, call: Call, reason: str = "The probe no longer needs the answer."
    ) -> None:
        """Cancel a request in the way that its revision and transport prescribe."""
        if call.response is not None or call.abandoned:
            return
        call.abandoned = True
        if self.cancels_by_closing:
            call.channel.close()
        else:
            await self.notify(CANCELLED, {"requestId": call.id, "reason": reason})

    async def check_alive(self, seconds: float | None = None) -> None:
        await self.require_answer(self.start(self.liveness_method), seconds)

    @contextmanager
    def holding_answers(self) -> Iterator[asyncio.Event]:
        """Delay our answers to a task's requests until the block ends. The first sets the event."""
        held = self._held = ([], asyncio.Event())
        try:
            yield held[1]
        finally:
            self._held = None
            for request in held[0]:
                self._on_request(request)

    def _count_request(self) -> None:
        if self.transport.lost:
            raise SessionLost(self.transport.lost)
        self.budget.count_request()

    def _send(
        self, message: Json, headers: Headers | None, deliberate: bool, variant: bool = False
    ) -> Channel:
        routing = {}
        if self.traits.has_routing_headers and self.http:
            params = self.param_headers.get(str(member(message, "params", "name")))
            routing = {name.lower(): v for name, v in routing_headers(message, params).items()}
        return self.transport.send(message, {**routing, **(headers or {})}, deliberate, variant)

    def _receive(self, message: Json) -> None:
        if "method" not in message:
            self._on_response(message)
        elif "id" not in message:
            self._on_notification(message)
        elif self.traits.has_server_requests and type(message["id"]) in (int, str):
            self._on_request(message)

    def _on_response(self, response: Json) -> None:
        # Accept a wrong ID, which the checks report. Otherwise we would also record a hang.
        call = self._calls.get(str(response.get("id")))
        if call is None and ("result" in response or "error" in response):
            waiting = [c for c in self._calls.values() if c.is_open and c.method != LISTEN]
            call = waiting[0] if len(waiting) == 1 and not self.http else None
        if call and call.response is None:
            call.response = response
            call.answered.set()
            is_refused = member(response, "error", "code") in _REFUSALS
            if call.topic and not (call.succeeded or call.abandoned or is_refused):
                self.transport.troubles.add(call.topic)

    def _on_notification(self, notification: Json) -> None:
        params = as_object(notification.get("params"))
        self.log_count += notification["method"] == "notifications/message"
        named = params.get("progressToken", member(params, "_meta", SUBSCRIPTION_KEY))
        if call := self._calls.get(str(named).removeprefix(_TOKEN_PREFIX)):
            call.notified.set()

    def _on_request(self, request: Json) -> None:
        if self._held and member(request, "params", "_meta", TASK_KEY):
            self._held[0].append(request)
            self._held[1].set()
            return
        self.reduced_capabilities += sets_that_forbid(request)
        try:
            self._count_request()
        except (StopProbe, SessionLost):
            return  # The step that is waiting will get the same exception.
        self.transport.send(self.answers.response(request), {}, False)


def _message(method: str, params: Json | None) -> Json:
    return {"jsonrpc": "2.0", "method": method} | ({} if params is None else {"params": params})
