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
        except BlockingIOError:  # the parent left the descriptor non-blocking
            select.select([descriptor], [], [])
            continue
        except ConnectionResetError:  # Node hands its children sockets, not pipes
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


def hang_up(descriptor: int) -> None:
    """Close a standard stream for the peer, but keep its number from being used again."""
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, descriptor)
    os.close(null)


def reserve_standard_streams() -> None:
    """Keep the trace from taking the number of a closed stream, and with it that stream's bytes.

    Standard input and output are opened the wrong way round, so that using them still fails.
    """
    for descriptor, mode in ((STDIN, os.O_WRONLY), (STDOUT, os.O_RDONLY), (STDERR, os.O_WRONLY)):
        try:
            os.fstat(descriptor)
        except OSError:
            os.set_inheritable(os.open(os.devnull, mode), True)  # takes the lowest free number
