"""The `convert` command."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from mcp_trace.cli.console import fail
from mcp_trace.report.model import MALFORMED
from mcp_trace.trace.conversion import to_line
from mcp_trace.trace.errors import TraceError, UnreadableTrace
from mcp_trace.trace.events import LACKS_EVENTS, Event
from mcp_trace.trace.formats.table import describe_other_formats
from mcp_trace.trace.limits import MAX_DEPTH, MAX_EVENTS, MAX_LINE_BYTES, Limits
from mcp_trace.trace.reader import read_events, read_log_pair


def convert(
    path: Annotated[
        str | None,
        typer.Argument(help="The recording, or - for standard input.", show_default=False),
    ] = None,
    output: Annotated[
        str,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Where the trace goes; - is standard output."
        ),
    ] = "-",
    client_log: Annotated[
        str | None, typer.Option(metavar="FILE", help="The lines that the client wrote.")
    ] = None,
    server_log: Annotated[
        str | None, typer.Option(metavar="FILE", help="The lines that the server wrote.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite the output file.")] = False,
    max_line_bytes: Annotated[
        int, typer.Option(min=1, help="The longest line to read.")
    ] = MAX_LINE_BYTES,
    max_events: Annotated[int, typer.Option(min=1, help="The most events to read.")] = MAX_EVENTS,
    max_depth: Annotated[int, typer.Option(min=1, help="The deepest nesting to read.")] = MAX_DEPTH,
) -> None:
    limits = Limits(max_line_bytes, max_events, max_depth)
    if path is not None and client_log is None and server_log is None:
        inputs, events = [path], read_events(path, limits)
    elif path is None and client_log is not None and server_log is not None:
        inputs, events = [client_log, server_log], read_log_pair(client_log, server_log, limits)
    else:
        fail("give one recording, or both --client-log and --server-log")
    try:
        _refuse_to_overwrite(output, inputs, force)
        first = next(events, None)
        if first is None:
            fail(f"{inputs[0]}: the recording holds no events, so nothing was written")
        with _opened(output, force) as file:
            _write(chain([first], events), file)
    except UnreadableTrace as error:
        fail(str(error))
    except TraceError as error:
        fail(str(error), MALFORMED)
    except BrokenPipeError:
        raise  # typer ends quietly
    except OSError as error:
        fail(f"{output}: cannot write the trace: {error.strerror}")


convert.__doc__ = f"Write {describe_other_formats()} as a trace."


def _refuse_to_overwrite(output: str, inputs: list[str], force: bool) -> None:
    if output == "-" or not os.path.isfile(output):
        return
    if any(os.path.exists(path) and os.path.samefile(path, output) for path in inputs):
        fail(f"{output} is the recording itself; write the trace to another file")
    if not force:
        fail(f"{output} exists; pass --force to overwrite it")


@contextmanager
def _opened(output: str, force: bool) -> Iterator[BinaryIO]:
    if output == "-":
        yield sys.stdout.buffer
        return
    target = Path(output)
    target.parent.mkdir(parents=True, exist_ok=True)
    # What exists here without --force is a device or a pipe.
    with target.open("wb" if force or target.exists() else "xb") as file:
        yield file


def _write(events: Iterator[Event], file: BinaryIO) -> None:
    """Writes all that can be read. After an error, the last event says that more are missing."""
    last = next(events)
    try:
        for event in events:
            file.write(to_line(last))
            last = event
    except TraceError:
        last.lacks = list(dict.fromkeys([*(last.lacks or ()), LACKS_EVENTS]))
        raise
    finally:
        file.write(to_line(last))
        file.flush()
