"""The way in: the events of a file, in whichever format it is."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from mcp_trace.trace import errors
from mcp_trace.trace.events import Event
from mcp_trace.trace.limits import DEFAULT_LIMITS, Limits
from mcp_trace.trace.recognition import read_batches
from mcp_trace.trace.source import Source, read_chunks


def read_events(
    path: str,
    limits: Limits = DEFAULT_LIMITS,
    *,
    strict: bool = False,
    on_read: Callable[[int], None] | None = None,
    is_screened: Callable[[], bool] = bool,
) -> Iterator[Event]:
    """Yields a file's events ("-" is standard input) up to its first `TraceError`, then raises.

    With `strict`, only plain JSON Lines in our own format is read.
    """
    # Events travel in batches, so that no Python frame is resumed for each one.
    return chain.from_iterable(_batches(Source(path, limits, strict, on_read, is_screened)))


def read_log_pair(
    client_log: str, server_log: str, limits: Limits = DEFAULT_LIMITS
) -> Iterator[Event]:
    """Yields one trace from two logs: what a client wrote, and what its server wrote."""
    from mcp_trace.trace.formats.log_pair import read_pair

    return _within_memory(
        read_pair(Source(client_log, limits), Source(server_log, limits)), client_log
    )


def _batches(source: Source) -> Iterator[Iterable[Event]]:
    chunks = read_chunks(source)
    try:
        for batch in read_batches(chunks, source):
            yield batch if isinstance(batch, list) else _within_memory(batch, source.path)
    except MemoryError:
        raise _out_of_memory(source.path) from None
    finally:
        chunks.close()


def _within_memory(events: Iterable[Event], path: str) -> Iterator[Event]:
    try:
        yield from events
    except MemoryError:
        raise _out_of_memory(path) from None


def _out_of_memory(path: str) -> errors.TooLarge:
    fix = "allow more memory, or lower --max-line-bytes to find the line"
    return errors.TooLarge(path, None, "memory ran out while an event was decoded", fix)
