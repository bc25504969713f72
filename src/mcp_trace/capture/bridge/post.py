"""One POST, followed until the server has answered every request in it."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress

from mcp_trace.capture.bridge.agent import Agent
from mcp_trace.capture.bridge.endpoint import Endpoint, Reply
from mcp_trace.capture.bridge.errors import Disconnected, Failure
from mcp_trace.capture.bridge.jsonrpc import Message
from mcp_trace.capture.bridge.streams import Stream
from mcp_trace.capture.routing import member

SESSION_HEADER = "Mcp-Session-Id"

_CONTENT_HEADERS = {
    "Accept": "application/json, text/event-stream",
    "Content-Type": "application/json",
}
_MOST_RESUME_FAILURES = 3
# How long a stream may stay open after its last answer. Waiting keeps the connection usable.
_LINGER_SECONDS = 1.0


class SessionEnded(Failure):
    def __init__(self) -> None:
        super().__init__("ended the session (404)")


class Post:
    """Gives answers to `on_answer`, and all else that the server sends straight to the agent."""

    def __init__(
        self,
        endpoint: Endpoint,
        agent: Agent,
        message: Message,
        on_answer: Callable[[Message], None],
    ) -> None:
        self._endpoint = endpoint
        self._agent = agent
        self._message = message
        self._on_answer = on_answer
        self._unanswered = message.request_ids()
        self._stream = Stream(self._receive)
        self._linger = asyncio.timeout(None)

    async def run(
        self,
        headers: Mapping[str, str],
        *,
        session_headers: Callable[[], Mapping[str, str]] | None = None,
        on_reply: Callable[[Reply], None] | None = None,
        sent: asyncio.Event | None = None,
    ) -> None:
        """Raises `Failure` if a request stays unanswered. Only a session's streams can resume."""
        with suppress(TimeoutError):
            async with self._linger:
                headers = {**_CONTENT_HEADERS, **headers}
                try:
                    body = self._message.text
                    async with self._endpoint.request("POST", headers, body, sent) as reply:
                        if on_reply:
                            on_reply(reply)
                        await self._read(reply, in_session=SESSION_HEADER in headers)
                except Disconnected:
                    answered = not self._unanswered and self._linger.when() is not None
                    if not answered and not (session_headers and self._stream.last_event_id):
                        raise
                while self._unanswered and session_headers and self._stream.last_event_id:
                    await self._resume(session_headers())
        if self._unanswered:
            raise Failure("ended its response without answering the request")

    async def _read(self, reply: Reply, in_session: bool) -> None:
        if reply.status == 404 and in_session:
            await reply.read()
            raise SessionEnded
        if reply.is_stream:
            self._start_linger_if_answered()
            await self._stream.read(reply)
            if reply.status >= 300 and not self._linger.when():
                raise Failure(f"answered HTTP {reply.status}")
            return
        body = await reply.read()
        if reply.status < 300 and not self._unanswered:
            return
        message = Message.parse(body)
        if self._unanswered and message and message.is_jsonrpc:
            self._take(message, refusal=reply.status >= 400)
            return
        said = f": {self._agent.quote(body)}" if body.strip() else ""
        without = " with no JSON-RPC message" if reply.status < 300 else ""
        raise Failure(f"answered HTTP {reply.status}{without}{said}")

    async def _resume(self, session_headers: Mapping[str, str]) -> None:
        await self._stream.pause()
        headers = {**session_headers, **self._stream.headers()}
        try:
            async with self._endpoint.request("GET", headers) as reply:
                if reply.status != 200 or not reply.is_stream:
                    await reply.read()
                    raise Failure(f"closed the stream and would not resume it ({reply.status})")
                await self._stream.read(reply)
        except Disconnected:
            self._stream.failures += 1
            if self._unanswered and self._stream.failures >= _MOST_RESUME_FAILURES:
                raise

    def _receive(self, data: bytes) -> None:
        if message := read_message(data, self._agent):
            self._take(message)

    def _take(self, message: Message, refusal: bool = False) -> None:
        keys = [key for key in message.answered_keys() if key in self._unanswered]
        is_error = isinstance(member(message.value, "error"), dict)
        if keys:
            for key in keys:
                self._unanswered.pop(key, None)
            self._on_answer(message)
        elif is_error and self._unanswered and (refusal or message.value.get("id") is None):
            # HTTP ties this error to its request. On stdio only the id can.
            while self._unanswered:
                _, request_id = self._unanswered.popitem()
                self._on_answer(Message.of({**message.value, "jsonrpc": "2.0", "id": request_id}))
        else:
            self._agent.send(message.text)
        self._start_linger_if_answered()

    def _start_linger_if_answered(self) -> None:
        if not self._unanswered and self._linger.when() is None:
            self._linger.reschedule(asyncio.get_running_loop().time() + _LINGER_SECONDS)


def read_message(data: bytes, agent: Agent) -> Message | None:
    """An event's data, unless it is junk, which must not reach the agent's input."""
    message = Message.parse(data)
    if message and message.is_jsonrpc:
        return message
    agent.warn(f"the server: sent an event that is not JSON-RPC: {agent.quote(data)}")
    return None
