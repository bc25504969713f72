"""One HTTP request and its response, as another tool saved them."""

import gzip
import io
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Final, NamedTuple
from urllib.parse import urlsplit

from mcp_trace.protocol.names import SESSION_HEADER, STREAM, VERSION_HEADER

Headers = dict[str, str] | None

_CONTROL_BYTES: Final = frozenset(range(32)) - frozenset(b"\t\n\r")
_EVIDENCE: Final = ("content-type", "accept", SESSION_HEADER, VERSION_HEADER)
_PLACEHOLDER: Final = re.compile(
    r"(?i)\W*(?:redacted|filtered|masked|scrubbed|dummy)\b.*|x{3,}|\*{3,}|<[a-z _-]+>"
)
_STREAM_START: Final = re.compile(rb"\s*(?:event|data|id|retry|):")


class BadEntry(Exception):
    """The message names the member of the entry that is wrong."""


class Part(NamedTuple):
    """A request or a response."""

    line: int
    headers: Headers
    body_line: int
    body: bytes | None  # None: there may have been one, but the file does not hold it
    is_cut: bool = False  # The file may hold only the start of the body.

    def header(self, name: str) -> str:
        return (self.headers or {}).get(name, "")

    @property
    def is_stream(self) -> bool:
        if self.headers is None:
            return _STREAM_START.match(self.body or b"") is not None
        return self.header("content-type").strip().lower().startswith(STREAM)


class Address(NamedTuple):
    host: str
    path: str
    query: str


@dataclass(slots=True)
class Entry:
    verb: str
    address: Address
    request: Part
    status: int  # 0 if no response came
    response: Part
    started: datetime
    has_times: bool = True
    """If false, `started` only gives the entry's place among the others."""
    # These are in milliseconds after `started`.
    answered_after: float = 0
    ended_after: float | None = None
    total: float = 0
    """The length that the file gives for the whole exchange."""
    error: str = ""
    is_finished: bool = False
    """The tool saves a stream only after the server has ended it."""
    lacks: tuple[str, ...] = ()


def text_of(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise BadEntry(f"`{name}` is missing or no string")
    return value


def address_of(value: Any, name: str) -> Address:
    try:
        url = urlsplit(text_of(value, name))
    except ValueError:
        raise BadEntry(f"`{name}` is no URL") from None
    return Address(url.netloc.rpartition("@")[2].lower(), url.path or "/", url.query)


def time_of(value: Any, name: str) -> datetime:
    try:
        time = datetime.fromisoformat(text_of(value, name))
        if not 1000 < time.year < 9000:  # Adding a duration must not overflow.
            raise OverflowError
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise BadEntry(f"`{name}` is no ISO 8601 time") from None


def number_of(value: Any) -> float | None:
    """A number that a tool may have written as a string."""
    try:
        number = float(value) if type(value) in (int, float, str) else None
    except (ValueError, OverflowError):
        return None
    return number if number is not None and abs(number) < 1e12 else None


def amount_of(value: Any) -> float:
    """A count of milliseconds or bytes. Tools write -1 for one that is not known."""
    return max(number_of(value) or 0, 0)


def status_of(value: Any, name: str) -> int:
    """0 stands for a request that got no response."""
    if value is None or value == "":
        return 0
    number = number_of(value.strip().partition(" ")[0] if isinstance(value, str) else value)
    if number is None or not number.is_integer():
        raise BadEntry(f"`{name}` is no HTTP status")
    return max(int(number), 0)


def headers_of(given: Any) -> Headers:
    """Takes a list of names and values, or an object whose values may be lists.

    Headers that were scrubbed before the file was shared count as not recorded.
    """
    pairs: Iterable[tuple[Any, Any]] = ()
    if isinstance(given, dict):
        pairs = given.items()
    elif isinstance(given, list):
        pairs = ((pair.get("name"), pair.get("value")) for pair in given if isinstance(pair, dict))
    headers: dict[str, str] = {}
    for name, values in pairs:
        for value in values if isinstance(values, list) else (values,):
            if isinstance(name, str) and type(value) in (str, int):
                name = "host" if name == ":authority" else name.lower()
                is_first = name not in headers or name == "host"
                headers[name] = str(value) if is_first else f"{headers[name]}, {value}"
    if any(_PLACEHOLDER.fullmatch(headers.get(name, "")) for name in _EVIDENCE):
        return None
    return {name: value for name, value in headers.items() if not name.startswith(":")} or None


def without_body(part: Part, expects_body: bool) -> Part:
    """For a part whose body is empty in the file: tells whether it was empty on the wire."""
    length = part.header("content-length").strip()
    is_missing = length.strip("0") or (length != "0" and (expects_body or part.is_stream))
    return part._replace(body=None if is_missing else b"")


def unpacked(part: Part, limit: int) -> Part:
    """Some tools save a body as it was sent, and others unpack it but keep its headers."""
    body = part.body or b""
    is_encoded = part.header("content-encoding") not in ("", "identity")
    if not is_encoded or (_CONTROL_BYTES.isdisjoint(body[:256]) and _starts_as_text(body)):
        return part
    try:
        if body.startswith(b"\x1f\x8b"):
            with gzip.open(io.BytesIO(body)) as file:
                plain, is_whole = file.read(limit + 1), True
        else:
            unpacker = zlib.decompressobj()
            plain = unpacker.decompress(body, limit + 1)
            is_whole = unpacker.eof
    except (EOFError, OSError, zlib.error):  # It is damaged, or packed with Brotli or zstd.
        return part._replace(body=None)
    return part._replace(body=plain if len(plain) <= limit else None, is_cut=not is_whole)


def _starts_as_text(body: bytes) -> bool:
    return "\ufffd" not in body[:256].decode(errors="replace")[:-1]
