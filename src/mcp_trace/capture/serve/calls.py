"""One request from the client, and all that a scenario can do about it, on either transport."""

import asyncio
import itertools
from collections import Counter
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Final

from mcp_trace.protocol.json_values import Json, as_object
from mcp_trace.protocol.names import CAPABILITIES_KEY, LISTINGS, SERVER_INFO_KEY
from mcp_trace.protocol.revisions import TRAITS, Traits
from mcp_trace.version import VERSION

SERVER_INFO: Final = {"name": "mcp-trace-scripted-server", "version": VERSION}
_ANSWER_SECONDS: Final = 5
_CACHEABLE: Final = (*LISTINGS, "resources/read", "server/discover")


@dataclass
class Session:
    """An HTTP session, a stdio process, or all HTTP requests that belong to no session."""

    revision: str | None = None
    """What the handshake agreed on."""
    capabilities: Json = field(default_factory=dict)
    has_ended: bool = False
    working: dict[Hashable, asyncio.Task[None]] = field(default_factory=dict)
    """The client's requests that have no answer yet."""
    asked: dict[Hashable, asyncio.Future[Json]] = field(default_factory=dict)
    """The server's requests that have no answer yet."""
    request_ids: "itertools.count[int]" = field(default_factory=itertools.count)


@dataclass
class Stage:
    """What the requests of one run share."""

    revision: str
    tools: Sequence[Json]
    sees_client_end: bool
    """We run the client to its end, so what it has not done by then it will never do."""
    origin: str = ""
    """Where the HTTP server listens."""
    counts: Counter[str] = field(default_factory=Counter)
    was_reached: bool = False
    was_told_a_revision: bool = False
    """Some request over HTTP named one, whether or not it was served."""
    was_provoked: bool = False
    """The client came as far as what the scenario is about."""
    spoken: set[str] = field(default_factory=set)
    """The revisions in which the client was served."""

    def is_first(self, what: str) -> bool:
        """True once in a run, so that a client that tries again gets through."""
        self.counts[what] += 1
        return self.counts[what] == 1


class Reply:
    """The way back to the client for one request. Only HTTP has statuses and streams."""

    def send(self, message: Json, *, deliberate: bool = False, status: int = 200) -> None:
        raise NotImplementedError

    def open_stream(self, *, deliberate: bool = False) -> None:
        """Makes what follows an SSE stream."""

    def interrupt(self, retry_ms: int, *, deliberate: bool = False) -> None:
        """Closes the stream. What follows is kept until the client resumes it."""


@dataclass
class Call:
    message: Json
    revision: str
    session: Session
    stage: Stage
    reply: Reply

    @property
    def method(self) -> str:
        return str(self.message["method"])

    @property
    def params(self) -> Json:
        return as_object(self.message.get("params"))

    @property
    def meta(self) -> Json:
        return as_object(self.params.get("_meta"))

    @property
    def traits(self) -> Traits:
        return TRAITS[self.revision]

    @property
    def capabilities(self) -> Json:
        if self.traits.has_handshake:
            return self.session.capabilities
        return as_object(self.meta.get(CAPABILITIES_KEY))

    def complete(self, result: Json) -> Json:
        """The result with the members that its revision adds."""
        if self.traits.has_handshake:
            return result
        caching = {"ttlMs": 0, "cacheScope": "private"} if self.method in _CACHEABLE else {}
        identity = {"_meta": {SERVER_INFO_KEY: SERVER_INFO}}
        return {"resultType": "complete", **caching, **identity, **result}

    def answer(self, result: Json, *, deliberate: bool = False) -> None:
        self.answer_exactly(self.complete(result), deliberate=deliberate)

    def answer_exactly(self, result: Json, *, deliberate: bool = False) -> None:
        message = {"jsonrpc": "2.0", "id": self.message["id"], "result": result}
        self.reply.send(message, deliberate=deliberate)

    def refuse(
        self, code: int, text: str, data: Any = None, *, status: int = 200, deliberate: bool = False
    ) -> None:
        error = {"code": code, "message": text} | ({} if data is None else {"data": data})
        message = {"jsonrpc": "2.0", "id": self.message["id"], "error": error}
        self.reply.send(message, deliberate=deliberate, status=status)

    def notify(self, method: str, params: Json, *, deliberate: bool = False) -> None:
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        self.reply.send(message, deliberate=deliberate)

    async def ask(self, method: str, params: Json, *, deliberate: bool = False) -> Json | None:
        """Sends a request, and returns the client's response, or None if none came in time."""
        name = f"server-{next(self.session.request_ids)}"
        answer = self.session.asked[name] = asyncio.Future[Json]()
        message = {"jsonrpc": "2.0", "id": name, "method": method, "params": params}
        self.reply.send(message, deliberate=deliberate)
        # A client that we do not run may be waiting for a person, who is given any time.
        patience = _ANSWER_SECONDS if self.stage.sees_client_end else None
        try:
            return await asyncio.wait_for(answer, patience)
        except TimeoutError:
            return None
        finally:
            del self.session.asked[name]


Handler = Callable[[Call], Awaitable[None]]
