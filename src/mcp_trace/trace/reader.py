"""Reads a trace."""

import json
import sys
from collections.abc import Iterator

import msgspec

from mcp_trace.trace import errors
from mcp_trace.trace.events import Event
from mcp_trace.trace.limits import DEFAULT_LIMITS, Limits


def read_events(
    path: str, limits: Limits = DEFAULT_LIMITS, *, strict: bool = False
) -> Iterator[Event]:
    """Yields the events of a file ("-" is standard input), up to its first error."""
    try:
        file = sys.stdin.buffer if path == "-" else open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise errors.UnreadableTrace(path, None, str(error.strerror), "check the path") from None
    with file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                event = msgspec.convert(json.loads(line), Event)
            except (ValueError, msgspec.ValidationError) as error:
                raise errors.NotATraceEvent(path, number, str(error), "fix the line") from None
            event.line = number
            yield event


def read_log_pair(
    client_log: str, server_log: str, limits: Limits = DEFAULT_LIMITS
) -> Iterator[Event]:
    """Yields one trace from what a client wrote and what its server wrote."""
    raise errors.NotATrace(client_log, None, "a pair of logs cannot be read", "record a trace")
