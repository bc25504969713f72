"""Turns HTTP exchanges into events."""

import itertools
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress

import msgspec

from mcp_trace.capture.messages import (
    MAX_MESSAGE_BYTES,
    message_event,
    parse_json,
    placeholder_event,
)
from mcp_trace.capture.oauth_parameters import OAuthParameters
from mcp_trace.protocol.framing import Buffer
from mcp_trace.protocol.names import STREAM
from mcp_trace.protocol.sse import SseParser
from mcp_trace.secrets import mask_document, mask_headers, mask_target
from mcp_trace.trace.events import (
    HTTP,
    LACKS_EVENTS,
    TO_CLIENT,
    TO_SERVER,
    Direction,
    Event,
    Lifecycle,
    Sink,
    Sse,
)

# Test suites use plain words as tokens, and those must not be masked wherever they occur.
MIN_ECHOED_TOKEN_LENGTH = 16
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_INFLATE_STEP = 1024 * 1024


def media_type(headers: Mapping[str, str]) -> str:
    """The Content-Type without its parameters. `headers` must accept lower-case names."""
    return headers.get("content-type", "").partition(";")[0].strip().lower()


class HttpRecorder:
    """Records the exchanges of one trace. With no writer, it records nothing."""

    def __init__(self, writer: Sink | None) -> None:
        self._writer = writer
        self._numbers = itertools.count(1)
        self._oauth = OAuthParameters()

    def request(
        self,
        method: str,
        target: str,
        headers: Mapping[str, str],
        body: bytes = b"",
        *,
        deliberate: bool = False,
        variant: bool = False,
        mcp: bool = True,
        origin: str = "",
    ) -> "Exchange":
        """Record a request; call it before sending. `target` is its path and query.

        With `mcp=False` (discovery, OAuth) the request's body is left out but for its OAuth
        parameters, and the response's becomes a masked `document`. `origin` then says where the
        request goes, if its Host header names a proxy.
        """
        exchange = Exchange(self._writer, next(self._numbers), mcp, self._oauth)
        head = Event(0, TO_SERVER, HTTP, "http", method=method, headers=_recorded(headers))
        head.target = mask_target(_valid_text(target))
        authorization = _header(headers, "authorization")
        if mcp:
            head.oauth = self._oauth.of_mcp_request(authorization)
        else:
            head.path = f"{origin}{head.target_path}"
            head.oauth = self._oauth.of_request(target, authorization, body)
        events = [head]
        if body and mcp:
            content = _Content(head.headers or {})
            content.add(body)
            events.append(content.message(TO_SERVER))
            events[-1].variant = variant or None
        for event in events:
            event.deliberate = deliberate or None
        exchange.write(*events)
        return exchange


class Exchange:
    """Records the response to one request. Record each part before using or forwarding it."""

    def __init__(self, writer: Sink | None, number: int, mcp: bool, oauth: OAuthParameters) -> None:
        self._oauth = oauth
        self._writer = writer
        self._number = number
        self._mcp = mcp
        self._head: Event | None = None
        self._content = _Content({})
        self._sse: SseParser | None = None
        self._events_without_data: list[Sse] = []
        self._finished = writer is None
        self.deliberate = False
        """While this is set, what the server sends is marked as sent to test the client."""
        self.protects: str | None = None
        """For the member of that name, on the response."""

    def response(self, status: int, headers: Mapping[str, str]) -> None:
        recorded = _recorded(headers)
        self._head = Event(0, TO_CLIENT, HTTP, "http", status=status, headers=recorded)
        self._head.protects = self.protects
        self._content = _Content(recorded)
        if not self._mcp:
            self._head.oauth = self._oauth.of_redirect(_header(headers, "location"))
        else:
            if media_type(recorded) == STREAM:
                self._sse = SseParser(MAX_MESSAGE_BYTES)
            self.write(self._head)

    def body(self, chunk: bytes) -> None:
        """Take the next bytes of the body, still in their Content-Encoding."""
        if self._finished:
            return
        if self._sse is None:
            self._content.add(chunk)
            return
        was_readable = self._content.readable
        for piece in self._content.decode(chunk):
            for sent in self._sse.feed(piece):
                if sent.data.strip():
                    event = message_event(TO_CLIENT, HTTP, sent.data)
                    event.sse = sent.fields
                    self._write_in_stream(event)
                elif sent.fields != Sse():
                    self._events_without_data.append(sent.fields)
        if was_readable and not self._content.readable:
            lost = self._content.message(TO_CLIENT)
            lost.lacks = [*(lost.lacks or ()), LACKS_EVENTS]
            self.write(lost)

    def end(self) -> None:
        """The server completed its response. Only an exchange's first ending is recorded."""
        self._finish(TO_CLIENT, "transport-close")

    def client_closed(self) -> None:
        """The client closed the connection before the response was complete."""
        self._finish(TO_SERVER, "transport-close")

    def server_failed(self) -> None:
        """The server could not be reached, or broke off its response."""
        self._finish(TO_CLIENT, "transport-abort")

    def timed_out(self, waited: float) -> None:
        """The client gave up after waiting so many seconds."""
        self._finished = True
        self.write(Event(0, TO_SERVER, HTTP, "lifecycle", event="transport-abort", timeout=waited))

    def write(self, *events: Event) -> None:
        for event in events:
            event.exchange = self._number
            if self.deliberate and event.direction == TO_CLIENT:
                event.deliberate = True
        if self._writer:
            self._writer.write(*events)

    def _write_in_stream(self, event: Event) -> None:
        event.sse_before, self._events_without_data = self._events_without_data or None, []
        self.write(event)

    def _finish(self, direction: Direction, how: Lifecycle) -> None:
        if self._finished:
            return
        self._finished = True
        complete = (direction, how) == (TO_CLIENT, "transport-close")
        if not self._mcp:
            if self._head:
                document = self._content.document()
                self._head.oauth = self._head.oauth or self._oauth.of_document(document)
                self._head.document = _masked_document(document)
                self.write(self._head)
            return
        if self._sse is None and self._content.received:
            self.write(self._content.message(TO_CLIENT, cut_short=not complete))
        if self._sse is not None or not complete:
            self._write_in_stream(Event(0, direction, HTTP, "lifecycle", event=how))


class _Content:
    """A body, with its Content-Encoding undone."""

    def __init__(self, headers: Mapping[str, str]) -> None:
        self._encoding = headers.get("content-encoding", "").strip().lower()
        self._plain = self._encoding in ("", "identity")
        self._inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
        self._buffer = Buffer(MAX_MESSAGE_BYTES)
        self.readable = True
        self.received = False

    def decode(self, chunk: bytes) -> Iterator[bytes]:
        if self._plain:
            yield chunk
            return
        try:
            while self.readable:
                if self._inflater.eof:  # gzip may have any number of members, and zeros after them.
                    if not (chunk := chunk.lstrip(b"\0")):
                        return
                    self._inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
                piece = self._inflater.decompress(chunk, _INFLATE_STEP)
                is_done = self._inflater.eof
                chunk = self._inflater.unused_data if is_done else self._inflater.unconsumed_tail
                if not piece and not chunk:
                    return
                yield piece
        except zlib.error:
            self.readable = False

    def add(self, chunk: bytes) -> None:
        self.received = self.received or bool(chunk)
        if self._buffer.size > MAX_MESSAGE_BYTES:
            return
        for piece in self.decode(chunk):
            self._buffer.add(piece)
            if self._buffer.size > MAX_MESSAGE_BYTES:
                break

    def message(self, direction: Direction, cut_short: bool = False) -> Event:
        if not self.readable:
            return placeholder_event(
                direction, HTTP, f"cannot undo its encoding, {self._encoding[:40]}"
            )
        return message_event(direction, HTTP, self._buffer.take(), cut_short=cut_short)

    def document(self) -> object:
        with suppress(ValueError, RecursionError):
            return parse_json(self._buffer.take())
        return None


def _masked_document(document: object) -> msgspec.Raw | None:
    """Only JSON is kept, because we could not find the credentials in anything else."""
    with suppress(ValueError, RecursionError):
        if isinstance(document, dict | list):
            return msgspec.Raw(msgspec.json.encode(mask_document(document)))
    return None


def _header(headers: Mapping[str, str], wanted: str) -> str:
    return next((value for name, value in headers.items() if name.lower() == wanted), "")


def _recorded(headers: Mapping[str, str]) -> dict[str, str]:
    """Lower-case the names, mask each value, and join repeated headers as HTTP allows."""
    joined: dict[str, str] = {}
    for sent_name, sent_value in headers.items():
        name = _valid_text(sent_name).lower()
        value = mask_headers({name: _valid_text(sent_value)})[name]
        joined[name] = f"{joined[name]}, {value}" if name in joined else value
    return joined


def _valid_text(text: str) -> str:
    """aiohttp keeps bytes that are not UTF-8 as surrogates, which cannot be written."""
    return text.encode(errors="surrogateescape").decode(errors="replace")
