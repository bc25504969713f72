"""One entry of a HAR file, reduced to what a trace needs."""

import base64
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from mcp_trace.protocol.json_values import member
from mcp_trace.protocol.names import STREAM
from mcp_trace.trace import errors
from mcp_trace.trace.cursor import Record
from mcp_trace.trace.source import Source


class Part(NamedTuple):
    """A request or a response."""

    line: int
    headers: dict[str, str] | None
    body_line: int
    body: bytes | None  # None: there may have been one, but the file does not hold it
    is_cut: bool = False  # The file holds only the start of the body.

    def header(self, name: str) -> str:
        return (self.headers or {}).get(name, "")

    @property
    def is_stream(self) -> bool:
        return _is_stream(self.headers)


@dataclass(slots=True)
class Entry:
    verb: str
    host: str
    path: str
    query: str
    request: Part
    status: int  # 0 if no response came
    response: Part
    error: str
    started: datetime
    # Both in milliseconds after `started`.
    answered_after: float
    ended_after: float


def parse_entry(record: Record, source: Source, *, from_mitmproxy: bool) -> Entry:
    entry = record.value

    def text(*names: str) -> str:
        if not isinstance(value := member(entry, *names), str):
            raise _malformed(source, record.line, f"`{'.'.join(names)}` is missing or no string")
        return value

    try:
        url = urlsplit(text("request", "url"))
    except ValueError:
        raise _malformed(source, record.line, "`request.url` is no URL") from None
    try:
        started = datetime.fromisoformat(text("startedDateTime"))
        started = started.astimezone(UTC) if started.tzinfo else started.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise _malformed(source, record.line, "`startedDateTime` is no ISO 8601 time") from None
    status = member(entry, "response", "status")
    status = status if type(status) is int and status > 0 else 0
    # An estimate that is too early is safe: the response still precedes the client's reaction.
    answered = _amount(entry, "timings", "send") + _amount(entry, "timings", "wait")
    # mitmproxy's total counts the time to connect twice.
    total = 0 if from_mitmproxy else _amount(entry, "time")
    error = member(entry, "response", "_error")
    verb = text("request", "method")
    return Entry(
        verb=verb,
        host=url.netloc.rpartition("@")[2].lower(),
        path=url.path or "/",
        query=url.query,
        request=_part(record, source, "request", "postData", verb.upper() == "POST"),
        status=status,
        response=_part(record, source, "response", "content", status == 200),
        error=error if isinstance(error, str) else "",
        started=started,
        answered_after=answered,
        ended_after=max(total, answered + _amount(entry, "timings", "receive")),
    )


def _amount(entry: Any, *names: str) -> float:
    """A count of milliseconds or bytes. HAR writes -1 for one that is not known."""
    value = member(entry, *names)
    return value if type(value) in (int, float) and 0 < value < 1e12 else 0


def _part(record: Record, source: Source, name: str, body_name: str, expects_body: bool) -> Part:
    """`expects_body` says that such a request or response normally has a body."""
    part = member(record.value, name)
    headers = _headers(member(part, "headers"))
    line, at = _find(record, name, 0)
    body_line, at = _find(record, body_name, at)
    text = member(part, body_name, "text")
    length = (headers or {}).get("content-length", "")
    size = _amount(part, body_name, "size")
    if not isinstance(text, str) or not text:
        says_it_has_body = (
            size or _amount(part, "bodySize") or length.strip("0 ") or _is_stream(headers)
        )
        is_typed = "content-type" in (headers or {})
        may_have_body = (
            expects_body and length != "0" and (is_typed or (text is None and not headers))
        )
        return Part(line, headers, line, None if says_it_has_body or may_have_body else b"")
    body = text.encode(errors="surrogatepass")
    if member(part, body_name, "encoding") == "base64":
        try:
            body = base64.b64decode(b"".join(body.split()), validate=True)
        except ValueError:
            raise _malformed(source, body_line, f"`{body_name}.text` is not base64") from None
    if name == "request" and length.isascii() and length.isdigit() and len(length) < 20:
        size = int(length)
    # A body that the recording tool did not decompress counts as missing.
    is_compressed = (headers or {}).get("content-encoding", "identity") != "identity"
    if is_compressed and re.search(rb"[\x00-\x08\x0e-\x1f]", body[:256]):
        return Part(line, headers, line, None)
    return Part(line, headers, _find(record, "text", at)[0], body, size > len(body))


def _is_stream(headers: dict[str, str] | None) -> bool:
    return (headers or {}).get("content-type", "").strip().lower().startswith(STREAM)


def _headers(pairs: Any) -> dict[str, str] | None:
    headers: dict[str, str] = {}
    for pair in pairs if isinstance(pairs, list) else ():
        name, value = member(pair, "name"), member(pair, "value")
        if isinstance(name, str) and isinstance(value, str):
            name = "host" if name == ":authority" else name.lower()
            if name not in headers or name == "host":
                headers[name] = value
            else:
                headers[name] += f", {value}"
    return {name: value for name, value in headers.items() if not name.startswith(":")} or None


def _find(record: Record, key: str, start: int) -> tuple[int, int]:
    """The line and the offset of a key's next use in the entry."""
    found = re.compile(rf'"{key}"\s*:').search(record.text, start)
    at = found.start() if found else start
    return record.line + record.text.count("\n", 0, at), at


def _malformed(source: Source, line: int, what: str) -> errors.NotATraceEvent:
    cause = f"this is not a HAR entry: {what}"
    return errors.NotATraceEvent(source.path, line, cause, "export the file again")
