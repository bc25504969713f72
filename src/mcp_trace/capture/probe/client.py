"""JSON-RPC over a link: IDs, waiting, cancelling, and answering the server's requests."""

import asyncio
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Final

from mcp_trace.capture.probe.answers import Answers, lesser_offers
from mcp_trace.capture.probe.budget import Budget, Stop
from mcp_trace.capture.probe.http_link import HttpLink
from mcp_trace.capture.probe.link import Flight, Headers, Link
from mcp_trace.capture.probe.protocol import CLIENT_INFO, STATELESS, Json, as_object
from mcp_trace.capture.routing import ParamHeaders, member, routing_headers
from mcp_trace.protocol.names import (
    CAPABILITIES_KEY,
    CLIENT_INFO_KEY,
    SUBSCRIPTION_KEY,
    TASK_KEY,
    VERSION_KEY,
)

_TICK_SECONDS: Final = 0.25
# A token that differs from the ID shows a server that confuses the two.
_TOKEN_PREFIX: Final = "progress-"


class Lost(Exception):
    """The server hung or went away. The message says which, such as "exited with status 1"."""


@dataclass
class Call:
    """A request that was sent."""

    id: int | str
    method: str
    flight: Flight
    response: Json | None = None
    abandoned: bool = False
    started: float = field(default_factory=time.monotonic)
    answered: asyncio.Event = field(default_factory=asyncio.Event)
    stirred: asyncio.Event = field(default_factory=asyncio.Event)
    """Set by the first notification that names the request."""

    @property
    def result(self) -> Json | None:
        result = member(self.response, "result")
        return result if isinstance(result, dict) else None

    @property
    def is_open(self) -> bool:
        return not (self.response is not None or self.abandoned or self.flight.over.is_set())


class Client:
    def __init__(
        self, link: Link, answers: Answers, ids: Iterator[int], budget: Budget, timeout: float
    ) -> None:
        self.link = link
        self.http = link if isinstance(link, HttpLink) else None
        self.answers = answers
        self.budget = budget
        self.timeout = timeout
        self.param_headers: dict[str, ParamHeaders] = {}
        self.lesser_offers: list[Json] = []
        """For each thing that the server has asked for, the offers that would have ruled it out."""
        self.logs = 0
        self.heartbeat = "server/discover" if self.stateless else "ping"
        self._ids = ids
        self._held: tuple[list[Json], asyncio.Event] | None = None
        self._calls: dict[str, Call] = {}
        link.deliver = self._receive

    @property
    def stateless(self) -> bool:
        return self.answers.revision == STATELESS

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
    ) -> Call:
        """Send a request. `meta` and `headers` change the usual ones; None leaves one out."""
        self._spend()
        id = f"probe-{next(self._ids)}" if text_id else next(self._ids)
        wanted: Json = {"progressToken": f"{_TOKEN_PREFIX}{id}"} if progress else {}
        if self.stateless:
            wanted[VERSION_KEY] = STATELESS
            wanted[CLIENT_INFO_KEY] = CLIENT_INFO
            wanted[CAPABILITIES_KEY] = self.answers.capabilities
        wanted = {
            key: value for key, value in {**wanted, **(meta or {})}.items() if value is not None
        }
        if wanted:
            params = {**(params or {}), "_meta": wanted}
        message = _message(method, params) | {"id": id}
        flight = self.link.send(message, {**self._routing(message), **(headers or {})}, deliberate)
        call = self._calls[str(id)] = Call(id, method, flight)
        return call

    def start_batch(self, methods: list[str]) -> list[Call]:
        self._spend()
        messages: list[Json] = [_message(m, None) | {"id": next(self._ids)} for m in methods]
        flight = self.link.send(messages, {}, False)
        calls = [Call(message["id"], message["method"], flight) for message in messages]
        self._calls |= {str(call.id): call for call in calls}
        return calls

    async def request(self, method: str, params: Json | None = None, **options: Any) -> Call:
        """Send a request that the server owes an answer. The options are those of `start`."""
        return await self.insist(self.start(method, params, **options))

    async def insist(self, call: Call, seconds: float | None = None) -> Call:
        """Wait for the answer, and hold it against the server if none comes."""
        seconds = seconds or self.timeout
        if not await self.wait(call, seconds):
            call.flight.give_up(seconds)
            raise Lost(f"did not answer {call.method} within {seconds:g} s")
        self.check_unbroken(call)
        return call

    def check_unbroken(self, call: Call) -> None:
        if call.response is None and call.flight.broke_off:
            # In a session that has died so, each further request would be one more finding.
            self.link.lost = "broke off its response"
            raise Lost(f"{self.link.lost} to {call.method}")

    async def wait(self, call: Call, seconds: float, *also: asyncio.Event) -> bool:
        """Whether, in that time, the answer came or no longer can, or one of `also` was set."""
        ended = await self.until(seconds, call.answered, call.flight.over, *also)
        if call.response is None and self.link.lost:
            raise Lost(f"{self.link.lost} with {call.method} unanswered")
        if call.flight.status == 429:
            raise Stop("the server limits the rate of requests (HTTP 429)")
        if call.response is not None and self.http:
            await self.until(0.05, call.flight.over)  # one exchange at a time is easier to read
        return ended

    async def until(self, seconds: float, *events: asyncio.Event) -> bool:
        """Whether one of the events was set in that time. With none, this only pauses."""
        deadline = time.monotonic() + seconds
        waits = [asyncio.create_task(event.wait()) for event in events or [asyncio.Event()]]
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
        self._spend()
        message = _message(method, params)
        flight = self.link.send(message, {**self._routing(message), **(headers or {})}, deliberate)
        if self.http and not await self.until(self.timeout, flight.over):
            if flight.status is None:
                flight.give_up(self.timeout)
            flight.hang_up()

    async def cancel(self, call: Call) -> None:
        """Cancel a request in the way that its revision and transport prescribe."""
        if call.response is not None or call.abandoned:
            return
        call.abandoned = True
        if self.stateless and self.http:
            call.flight.hang_up()
        else:
            reason = "The probe no longer needs the answer."
            await self.notify("notifications/cancelled", {"requestId": call.id, "reason": reason})

    async def check_alive(self, seconds: float | None = None) -> None:
        await self.insist(self.start(self.heartbeat), seconds)

    @contextmanager
    def holding_answers(self) -> Iterator[asyncio.Event]:
        """Leave a task's requests unanswered meanwhile. The first of them sets the event."""
        held = self._held = ([], asyncio.Event())
        try:
            yield held[1]
        finally:
            self._held = None
            for request in held[0]:
                self._on_request(request)

    def _spend(self) -> None:
        if self.link.lost:
            raise Lost(self.link.lost)
        self.budget.spend()

    def _routing(self, message: Json) -> dict[str, str]:
        if not (self.stateless and self.http):
            return {}
        params = self.param_headers.get(str(member(message, "params", "name")))
        return {name.lower(): value for name, value in routing_headers(message, params).items()}

    def _receive(self, message: Json) -> None:
        if "method" not in message:
            self._on_response(message)
        elif "id" not in message:
            self._on_notification(message)
        elif not self.stateless and type(message["id"]) in (int, str):
            self._on_request(message)

    def _on_response(self, response: Json) -> None:
        # A wrong ID is the judge's to report. Waiting on would add a hang that did not happen.
        call = self._calls.get(str(response.get("id")))
        if call is None and ("result" in response or "error" in response):
            waiting = [c for c in self._calls.values() if c.is_open and "listen" not in c.method]
            call = waiting[0] if len(waiting) == 1 and not self.http else None
        if call and call.response is None:
            call.response = response
            call.answered.set()

    def _on_notification(self, notification: Json) -> None:
        params = as_object(notification.get("params"))
        self.logs += notification["method"] == "notifications/message"
        named = params.get("progressToken", member(params, "_meta", SUBSCRIPTION_KEY))
        if call := self._calls.get(str(named).removeprefix(_TOKEN_PREFIX)):
            call.stirred.set()

    def _on_request(self, request: Json) -> None:
        if self._held and member(request, "params", "_meta", TASK_KEY):
            self._held[0].append(request)
            self._held[1].set()
            return
        self.lesser_offers += lesser_offers(request)
        try:
            self._spend()
        except (Stop, Lost):
            return  # the step that is waiting will meet the same end
        self.link.send(self.answers.response(request), {}, False)


def _message(method: str, params: Json | None) -> Json:
    return {"jsonrpc": "2.0", "method": method} | ({} if params is None else {"params": params})
