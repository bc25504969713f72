"""Writes a session's trace, by playing its records to the recorders that `record` uses."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Final

from msgspec.structs import replace

from mcp_trace.capture.hooks.sessions import is_discovery
from mcp_trace.capture.hooks.spool import Channel, Record
from mcp_trace.capture.http_recorder import (
    MIN_ECHOED_TOKEN_LENGTH,
    Exchange,
    HttpRecorder,
)
from mcp_trace.capture.messages import placeholder_event
from mcp_trace.capture.stdio_recorder import StdioRecorder
from mcp_trace.protocol.names import SESSION_HEADER
from mcp_trace.secrets import KnownSecrets, credentials_in
from mcp_trace.trace.events import LACKS_CERTAINTY, STDIO, TO_CLIENT, Event, Exit
from mcp_trace.trace.writer import TIME_FORMAT, TraceWriter

# Tests stop their servers with SIGHUP, SIGINT, SIGKILL or SIGTERM. Any other signal is a crash.
_STOPPING_SIGNALS: Final = (1, 2, 9, 15)


@dataclass
class _StampingSink:
    """Gives each event the time and the test of the record that is being played."""

    writer: TraceWriter
    record: Record
    lacks: list[str]
    """What the hooks could not see. The next event declares it."""

    def write(self, *events: Event) -> None:
        test = self.record.test
        for event in events:
            event.ts = datetime.fromtimestamp(self.record.time, UTC).strftime(TIME_FORMAT)
            event.test = test and test.encode(errors="replace").decode()
            event.lacks, self.lacks = [*(event.lacks or ()), *self.lacks] or None, []
        self.writer.write(*events)


def write_trace(session: list[Channel], path: Path) -> bool:
    """Returns whether the whole of it was written."""
    with TraceWriter(path, scrub=_secrets_in(session).scrub) as writer:
        lacks = sorted({name for channel in session for name in channel.opening.lacks})
        sink = _StampingSink(writer, session[0].opening, lacks)
        if session[0].is_http:
            _play_exchanges(session, sink)
        else:
            _play_connection(session[0], sink)
    return not writer.lost_events


def _play_connection(channel: Channel, sink: _StampingSink) -> None:
    recorder = StdioRecorder(sink)
    is_input_open = True
    for record in channel.records:
        sink.record, is_client = record, record.sender == "client"
        if record.kind == "data":
            (recorder.to_server if is_client else recorder.to_client)(record.data)
        elif record.kind == "lost" and is_client:
            # A test sent something that is no message, and the server's end saw only the error.
            sink.lacks.append(LACKS_CERTAINTY)
        elif record.kind == "lost":
            sink.write(placeholder_event(TO_CLIENT, STDIO, "it could not be serialised"))
        elif not is_client:
            # The server ended with its output, though the client may learn how only much later.
            if exit := next((later.exit for later in channel.records if later.exit), None):
                recorder.exited(_with_cause(exit))
                return
        elif is_input_open:
            is_input_open = False
            recorder.input_closed()


def _with_cause(exit: Exit) -> Exit:
    """A launcher, such as a shell or `npx`, reports its child's signal as 128 plus the number."""
    signal = exit.signal or (exit.code or 0) - 128
    return replace(exit, by="client") if signal in _STOPPING_SIGNALS else exit


def _play_exchanges(channels: list[Channel], sink: _StampingSink) -> None:
    recorder = HttpRecorder(sink)
    exchanges: dict[Channel, Exchange] = {}
    timeline = [(record, c) for c in channels for record in (c.opening, *_until_end(c))]
    for record, channel in sorted(timeline, key=lambda pair: pair[0].time):
        # The answer belongs to the test that asked, but a GET stream can outlast its test.
        may_outlast = channel.opening.verb == "GET"
        sink.record = record if may_outlast else replace(record, test=channel.opening.test)
        if record.kind == "open":
            exchanges[channel] = recorder.request(
                record.verb,
                channel.url.raw_path_qs,
                channel.request_headers,
                channel.sent_by("client"),
                mcp=not is_discovery(channel),
            )
        elif record.kind == "response":
            exchanges[channel].response(record.status, channel.response_headers)
        elif record.kind == "data" and record.sender == "server":
            exchanges[channel].body(record.data)
        elif record.kind == "end":
            if record.sender == "server" or _has_whole_body(channel):
                exchanges[channel].end()
            else:
                exchanges[channel].client_closed()


def _until_end(exchange: Channel) -> list[Record]:
    ends = (at for at, record in enumerate(exchange.records, 1) if record.kind == "end")
    return exchange.records[: next(ends, None)]


def _has_whole_body(exchange: Channel) -> bool:
    """A client need not read on to the end of a body whose length it knows."""
    return exchange.response_headers.get("content-length") == str(len(exchange.sent_by("server")))


def _secrets_in(session: list[Channel]) -> KnownSecrets:
    secrets = KnownSecrets(MIN_ECHOED_TOKEN_LENGTH)
    session_ids = {channel.request_headers.get(SESSION_HEADER) for channel in session}
    for channel in session:
        authorization = channel.request_headers.get("authorization")
        for secret in credentials_in(channel.request_headers, channel.url.query):
            if secret and secret not in session_ids:
                secrets.add(secret, is_bearer=authorization == f"Bearer {secret}")
    return secrets
