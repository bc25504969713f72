"""One POST, followed until the server has answered every request in it."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress

from mcp_trace.capture.bridge.endpoint import Endpoint, read_body
from mcp_trace.capture.bridge.errors import Disconnected, Failure
from mcp_trace.capture.bridge.stdio import Stdio
from mcp_trace.capture.bridge.streams import Stream
from mcp_trace.capture.http_client import POST_HEADERS, Response
from mcp_trace.capture.jsonrpc import Message
from mcp_trace.protocol.json_values import member
from mcp_trace.protocol.names import SESSION_HEADER

_MAX_RESUME_FAILURES = 3
# How long a stream may stay open after its last answer. Waiting keeps the connection usable.
_LINGER_SECONDS = 1.0


class SessionEnded(Failure):
    def __init__(self) -> None:
        super().__init__("ended the session (404)")


class Post:
    """Gives each answer to `on_answer`, and any other message straight to the agent."""

    def __init__(
        self,
        endpoint: Endpoint,
        stdio: Stdio,
        message: Message,
        on_answer: Callable[[Message], None],
    ) -> None:
        self._endpoint = endpoint
        self._stdio = stdio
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
        on_response: Callable[[Response], None] | None = None,
        sent: asyncio.Event | None = None,
    ) -> None:
        """Raises `Failure` if a request stays unanswered. Resuming needs `session_headers`."""
        with suppress(TimeoutError):
            async with self._linger:
                headers = {**POST_HEADERS, **headers}
                try:
                    body = self._message.text
                    async with self._endpoint.request("POST", headers, body, sent) as response:
                        if on_response:
                            on_response(response)
                        await self._read(response, in_session=SESSION_HEADER in headers)
                except Disconnected:
                    answered = not self._unanswered and self._linger.when() is not None
                    if not answered and not (session_headers and self._stream.last_event_id):
                        raise
                while self._unanswered and session_headers and self._stream.last_event_id:
                    await self._resume(session_headers())
        if self._unanswered:
            raise Failure("ended its response without answering the request")

    async def _read(self, response: Response, in_session: bool) -> None:
        if response.status == 404 and in_session:
            await read_body(response)
            raise SessionEnded
        if response.is_stream:
            self._start_linger_if_answered()
            await self._stream.read(response)
            if response.status >= 300 and not self._linger.when():
                raise Failure(f"answered HTTP {response.status}")
            return
        body = await read_body(response)
        if response.status < 300 and not self._unanswered:
            return
        message = Message.parse(body)
        if self._unanswered and message and message.is_jsonrpc:
            self._dispatch(message, is_http_error=response.status >= 400)
            return
        said = f": {self._stdio.quote(body)}" if body.strip() else ""
        without = " with no JSON-RPC message" if response.status < 300 else ""
        raise Failure(f"answered HTTP {response.status}{without}{said}")

    async def _resume(self, session_headers: Mapping[str, str]) -> None:
        await self._stream.pause()
        headers = {**session_headers, **self._stream.headers()}
        try:
            async with self._endpoint.request("GET", headers) as response:
                if response.status != 200 or not response.is_stream:
                    await read_body(response)
                    raise Failure(f"closed the stream and would not resume it ({response.status})")
                await self._stream.read(response)
        except Disconnected:
            self._stream.failures += 1
            if self._unanswered and self._stream.failures >= _MAX_RESUME_FAILURES:
                raise

    def _receive(self, data: bytes) -> None:
        if message := read_message(data, self._stdio):
            self._dispatch(message)

    def _dispatch(self, message: Message, is_http_error: bool = False) -> None:
        keys = [key for key in message.answered_keys() if key in self._unanswered]
        is_error = isinstance(member(message.value, "error"), dict)
        if keys:
            for key in keys:
                self._unanswered.pop(key, None)
            self._on_answer(message)
        elif is_error and self._unanswered and (is_http_error or message.value.get("id") is None):
            # The error lacks the request's ID, which the agent needs to match it on stdio.
            while self._unanswered:
                _, request_id = self._unanswered.popitem()
                self._on_answer(Message.of({**message.value, "jsonrpc": "2.0", "id": request_id}))
        else:
            self._stdio.send(message.text)
        self._start_linger_if_answered()

    def _start_linger_if_answered(self) -> None:
        if not self._unanswered and self._linger.when() is None:
            self._linger.reschedule(asyncio.get_running_loop().time() + _LINGER_SECONDS)


def read_message(data: bytes, stdio: Stdio) -> Message | None:
    """The message in an event. Anything but JSON-RPC gives a warning and None."""
    message = Message.parse(data)
    if message and message.is_jsonrpc:
        return message
    stdio.warn(f"the server: sent an event that is not JSON-RPC: {stdio.quote(data)}")
    return None
