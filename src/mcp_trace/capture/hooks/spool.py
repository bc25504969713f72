"""Reads what the hooks noted while the tests ran.

Each process appends records, as lines of JSON, to a file of its own. The hooks only note bytes
and times, so that parsing and masking cost the tests nothing and exist just once.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec
from multidict import CIMultiDict
from yarl import URL

from mcp_trace.capture.jsonrpc import messages_in
from mcp_trace.protocol.json_values import Json
from mcp_trace.trace.events import Exit

Party = Literal["client", "server"]
# Where a hook stood. `duplicates.py` says which views can see the same traffic.
View = Literal[
    "memory",  # between two parties in one process
    "stdio-client",  # on the pipes of a child process
    "stdio-server",  # in the SDK's stdio transport
    "http-client",  # in httpx or fetch
    "http-server",  # in node:http
    "http-sdk-client",  # around the fetch function that was given to the SDK's client
    "http-handler",  # where a request enters the SDK
    "http-transport",  # where it enters the transport of one session
    "other-client",  # in the SDK's client, on any other transport
]


class Record(msgspec.Struct):
    """`open` begins a channel, and `lost` stands for a message that could not be serialised."""

    kind: Literal["sdk", "open", "data", "lost", "response", "end"]
    time: float
    test: str | None = None
    channel: int = 0
    sender: Party = "client"
    data: bytes = b""
    exit: Exit | None = None
    status: int = 0
    headers: list[tuple[str, str]] = []
    # Only `sdk` has this: a file or folder of the package.
    path: str = ""
    # Only `open` has the rest.
    view: View = "memory"
    lacks: list[str] = []
    verb: str = ""
    url: str = ""
    client: int | None = None


@dataclass(eq=False)
class Channel:
    """One connection, or one HTTP exchange."""

    process: str
    opening: Record
    records: list[Record] = field(default_factory=list)

    @property
    def is_http(self) -> bool:
        return self.opening.view.startswith("http")

    @cached_property
    def url(self) -> URL:
        return URL(self.opening.url, encoded=True)

    @cached_property
    def request_headers(self) -> CIMultiDict[str]:
        return CIMultiDict(self.opening.headers)

    @cached_property
    def response(self) -> Record | None:
        return next((record for record in self.records if record.kind == "response"), None)

    @cached_property
    def response_headers(self) -> CIMultiDict[str]:
        return CIMultiDict(self.response.headers if self.response else ())

    def client_messages(self) -> Iterator[Json]:
        sent = self.sent_by("client")
        for text in [sent] if self.is_http else sent.split(b"\n"):
            yield from messages_in(text)

    @cached_property
    def first_request(self) -> Json:
        return next(self.client_messages(), {})

    def sent_by(self, sender: Party) -> bytes:
        return b"".join(record.data for record in self.records if record.sender == sender)


@dataclass
class Spool:
    channels: list[Channel]
    """In the order in which they were opened."""
    sdk_paths: set[str]


def read_spool(folder: Path) -> Spool:
    channels: dict[tuple[str, int], Channel] = {}
    sdk_paths = set()
    for path in sorted(folder.iterdir()):
        for record in _records_in(path):
            if record.kind == "sdk":
                sdk_paths.add(record.path)
            elif record.kind == "open":
                channels[path.name, record.channel] = Channel(path.name, record)
            elif channel := channels.get((path.name, record.channel)):
                channel.records.append(record)
    for channel in channels.values():
        if channel.opening.view == "memory":
            _tell_parties_apart(channel)
    return Spool(sorted(channels.values(), key=lambda channel: channel.opening.time), sdk_paths)


def _records_in(path: Path) -> Iterator[Record]:
    latest = 0.0
    with path.open("rb") as lines:
        for line in lines:
            with suppress(ValueError):  # A process that is killed can leave half a line.
                # `json` also reads the lone surrogates that a test's name may hold.
                record = msgspec.convert(json.loads(line), Record)
                # A test may turn the clock back, but the order in the file is true.
                record.time = latest = max(latest, record.time)
                yield record


def _tell_parties_apart(channel: Channel) -> None:
    """A hook cannot always tell the two ends apart, but the client sends the first request."""
    for record in channel.records:
        if any("method" in sent and "id" in sent for sent in messages_in(record.data)):
            if record.sender == "server":
                for swapped in channel.records:
                    swapped.sender = "client" if swapped.sender == "server" else "server"
            return
