"""Unbuffered, blocking reads and writes on file descriptors, for use from threads."""

import os
import select
from collections.abc import Iterator

STDIN, STDOUT, STDERR = 0, 1, 2
_CHUNK_BYTES = 64 * 1024


def read_chunks(descriptor: int) -> Iterator[bytes]:
    """Yield bytes as they arrive, until the other end closes."""
    while True:
        try:
            chunk = os.read(descriptor, _CHUNK_BYTES)
        except BlockingIOError:  # The parent left the descriptor non-blocking.
            select.select([descriptor], [], [])
            continue
        except ConnectionResetError:  # Node gives its children sockets, not pipes.
            return
        if not chunk:
            return
        yield chunk


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:
            select.select([], [descriptor], [])


def close_standard_stream(descriptor: int) -> None:
    """Point the stream at the null device, so the peer sees it close but its number stays taken."""
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, descriptor)
    os.close(null)


def reserve_standard_streams() -> None:
    """Open the null device in place of each standard stream that is closed.

    Otherwise the trace file could get that stream's number, and receive its bytes. Standard input
    is opened for writing and standard output for reading, so that using them still fails.
    """
    for descriptor, mode in ((STDIN, os.O_WRONLY), (STDOUT, os.O_RDONLY), (STDERR, os.O_WRONLY)):
        try:
            os.fstat(descriptor)
        except OSError:
            # This takes the lowest free number.
            os.set_inheritable(os.open(os.devnull, mode), True)
