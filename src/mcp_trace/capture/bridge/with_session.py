"""Relays the revisions in which a session begins with `initialize`."""

import asyncio
import uuid
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from mcp_trace.capture.bridge.endpoint import Endpoint, read_body
from mcp_trace.capture.bridge.errors import Failure, Fatal, TooLong
from mcp_trace.capture.bridge.post import Post, SessionEnded, read_message
from mcp_trace.capture.bridge.stdio import Stdio
from mcp_trace.capture.bridge.streams import Stream
from mcp_trace.capture.http_client import Response
from mcp_trace.capture.jsonrpc import Message
from mcp_trace.protocol.json_values import member
from mcp_trace.protocol.names import SESSION_HEADER, VERSION_HEADER

Spawn = Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]
OnAnswer = Callable[[Message], None]

_INITIALIZED = "notifications/initialized"
_DELETE_SECONDS = 3.0


class SessionRelay:
    def __init__(self, endpoint: Endpoint, stdio: Stdio, spawn: Spawn) -> None:
        self._endpoint = endpoint
        self._stdio = stdio
        self._spawn = spawn
        self._id: str | None = None
        self.version: str | None = None
        self._listener: asyncio.Task[None] | None = None
        self._renewing = asyncio.Lock()
        self._renewals = 0
        # These messages set up the session. They are sent again if it has to be replaced.
        self._setup: dict[str, Message] = {}

    async def send(self, message: Message, on_answer: OnAnswer, sent: asyncio.Event) -> None:
        def remember_and_pass_on(answer: Message) -> None:
            if member(answer.value, "result") is not None:
                self._remember_setup(message)
            on_answer(answer)

        if message.method == "initialize":
            await self._initialize(message, remember_and_pass_on)
        elif message.request_ids():
            async with self._renewing:
                renewals = self._renewals
            try:
                await self._post(message, remember_and_pass_on, sent)
            except SessionEnded:
                await self._renew(renewals)
                await self._post(message, remember_and_pass_on, sent)
        else:
            await self._post(message, on_answer, sent)

    async def end(self) -> None:
        """Send DELETE. Errors are ignored, since the server may refuse it or be gone."""
        if self._id:
            with suppress(Failure, Fatal, TimeoutError):
                async with (
                    asyncio.timeout(_DELETE_SECONDS),
                    self._endpoint.request("DELETE", self._headers()) as response,
                ):
                    await read_body(response)

    def _headers(self) -> dict[str, str]:
        headers = {SESSION_HEADER: self._id, VERSION_HEADER: self.version}
        return {name: value for name, value in headers.items() if value}

    async def _post(
        self, message: Message, on_answer: OnAnswer, sent: asyncio.Event | None = None
    ) -> None:
        if message.method == _INITIALIZED:
            self._remember_setup(message)
        post = Post(self._endpoint, self._stdio, message, on_answer)
        await post.run(self._headers(), session_headers=self._headers, sent=sent)
        if message.method == _INITIALIZED and self.version:
            self._stop_listening()
            self._listener = self._spawn(self._listen(self._renewals))

    async def _initialize(self, message: Message, on_answer: OnAnswer) -> None:
        def take_session(response: Response) -> None:
            if response.status == 200:
                self._id, self.version = response.headers.get(SESSION_HEADER), None

        def take_version(answer: Message) -> None:
            version = member(answer.value, "result", "protocolVersion")
            self.version = version if isinstance(version, str) else self.version
            on_answer(answer)

        post = Post(self._endpoint, self._stdio, message, take_version)
        try:
            await post.run({}, session_headers=self._headers, on_response=take_session)
        except Failure as failure:
            raise Fatal(str(failure)) from None

    def _remember_setup(self, message: Message) -> None:
        subscription = f"subscription {member(message.value, 'params', 'uri')}"
        if message.method == "initialize":
            self._setup = {"initialize": message}
        elif message.method in (_INITIALIZED, "logging/setLevel"):
            self._setup[message.method] = message
        elif message.method == "resources/subscribe":
            self._setup[subscription] = message
        elif message.method == "resources/unsubscribe":
            self._setup.pop(subscription, None)

    async def _renew(self, renewals: int) -> None:
        """Start a new session after a 404. The agent cannot, since it never sees the status."""
        async with self._renewing:
            if renewals != self._renewals:
                return
            self._renewals += 1
            self._stop_listening()
            agreed, self._id, self.version = self.version, None, None
            self._stdio.warn("the server: ended the session (404); starting a new one")
            for message in list(self._setup.values()):
                if message.request_ids():
                    message = Message.of({**message.value, "id": f"bridge-{uuid.uuid4()}"})
                if message.method == "initialize":
                    await self._initialize(message, lambda _: None)
                else:
                    await self._post(message, lambda _: None)
                if self.version != agreed:
                    raise Fatal(f"the server: ended the session and refused a new one on {agreed}")

    def _stop_listening(self) -> None:
        if self._listener:
            self._listener.cancel()

    async def _listen(self, renewals: int) -> None:
        """Keep the GET stream open, if the server offers one."""

        def pass_on(data: bytes) -> None:
            if message := read_message(data, self._stdio):
                self._stdio.send(message.text)

        stream = Stream(pass_on)
        was_open = False
        while True:
            stream.failures += 1
            headers = {**self._headers(), **stream.headers()}
            with suppress(Failure):
                async with self._endpoint.request("GET", headers) as response:
                    if response.status == 200 and response.is_stream:
                        was_open, stream.failures = True, 0
                        try:
                            await stream.read(response)
                        except TooLong as failure:  # Resuming would bring the same message again.
                            self._stdio.warn(f"{failure}, so its GET stream was closed")
                            return
                    else:
                        await read_body(response)
                        # A 404 at the first try is most often a server with no GET route.
                        if response.status == 404 and was_open and self._id:
                            self._spawn(self._renew_in_background(renewals))
                        if response.status < 500 and response.status not in (409, 429):
                            return
            await stream.pause()

    async def _renew_in_background(self, renewals: int) -> None:
        try:
            await self._renew(renewals)
        except Failure as failure:
            self._stdio.warn(str(failure))
