"""Reads a file's text as chunks of UTF-8, however it was compressed or encoded."""

import gzip
import io
import json
import sys
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any, Final

from mcp_trace.trace import errors
from mcp_trace.trace.source import STANDARD_INPUT, Source

CHUNK_SIZE: Final = 32 * 1024

_GZIP: Final = b"\x1f\x8b"
_ARCHIVES: Final = {
    b"PK\x03\x04": "a zip archive",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh": "compressed with bzip2",
    _GZIP: "compressed with gzip twice",
}


def read_chunks(source: Source) -> Generator[bytes, None, None]:
    """Opens `source.path`, and yields what `decode_chunks` does."""
    try:
        with _open(source.path) as file:
            reported = 0
            for chunk in decode_chunks(file, source):
                if source.on_read and file.seekable():
                    source.on_read(file.tell() - reported)
                    reported = file.tell()
                yield chunk
    except OSError as error:
        cause = f"the file cannot be read ({error.strerror or error})"
        fix = "check its path and permissions"
        raise errors.UnreadableTrace(source.path, None, cause, fix) from None


def decode_chunks(file: io.BufferedReader, source: Source) -> Iterator[bytes]:
    """Yields the text with LF for line ends. No chunk is empty or splits a character.

    A byte that is not valid UTF-8 is passed on, and whoever decodes its line reports it.
    """
    chunk = bytearray()
    line = 1
    failure = None
    try:
        with _as_text(file, source) as text:
            # A failing `read` would drop the whole lines that it had already decoded.
            while piece := text.readline(CHUNK_SIZE):
                if source.strict and text.newlines == "\r":
                    cause = "the lines end in a carriage return alone"
                    source.refuse_if_strict(1, cause, "end them with LF")
                chunk += piece.encode(errors="surrogateescape")
                if len(chunk) >= CHUNK_SIZE:
                    yield bytes(chunk)
                    line += chunk.count(b"\n")
                    chunk.clear()
    except (EOFError, gzip.BadGzipFile, zlib.error, UnicodeError) as error:
        failure = _explain(error, source, line + chunk.count(b"\n"))
    if chunk:
        yield bytes(chunk)
    if failure:
        raise failure


@contextmanager
def _open(path: str) -> Iterator[io.BufferedReader]:
    if "\0" in path:
        raise OSError("its name holds a NUL")
    if path != STANDARD_INPUT:
        with open(path, "rb") as file:
            yield file
        return
    if sys.stdin is None:
        raise OSError("standard input is closed")
    stdin: Any = sys.stdin.buffer
    file = io.BufferedReader(stdin)
    try:
        yield file
    finally:
        file.detach()  # Standard input stays open.


@contextmanager
def _as_text(file: io.BufferedReader, source: Source) -> Iterator[io.TextIOWrapper]:
    data: io.BufferedReader | gzip.GzipFile = file
    if file.peek(2).startswith(_GZIP):
        source.refuse_if_strict(1, "the file is compressed with gzip", "unpack it with gunzip")
        data = gzip.open(file)  # noqa: SIM115
    head = data.peek(8)[:8]
    for magic, what in _ARCHIVES.items():
        if head.startswith(magic):
            raise errors.NotATrace(source.path, None, f"the file is {what}", "unpack it first")
    encoding = json.detect_encoding(head)
    if encoding != "utf-8":
        name = encoding.upper().removesuffix("-SIG")
        mark = head[: len("".encode(encoding))].hex(" ").upper()
        what = f"starts with a {name} byte-order mark ({mark})" if mark else f"is {name}"
        source.refuse_if_strict(1, f"the file {what}", "save it as UTF-8 with no byte-order mark")
    # A strict decoder would lose the good lines that share a buffer with a bad byte.
    on_error = "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"
    text = io.TextIOWrapper(data, encoding, on_error)
    try:
        yield text
    finally:
        if not text.closed:
            text.detach()  # Whoever opened the file closes it.


def _explain(error: Exception, source: Source, line: int) -> errors.TraceError:
    if isinstance(error, EOFError) or getattr(error, "reason", "") == "truncated data":
        return source.cut_short(line)
    if isinstance(error, UnicodeError):
        cause = "the text is not valid UTF-16 or UTF-32"
        return errors.BadEncoding(source.path, line, cause, "save it as UTF-8")
    cause = f"the gzip data is damaged ({error})"
    return errors.BadEncoding(source.path, line, cause, "copy the file again")
