"""Reads a file's text as chunks of UTF-8, however it was compressed or encoded."""

import codecs
import gzip
import io
import json
import os
import re
import sys
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Final

from mcp_trace.trace import errors
from mcp_trace.trace.source import STANDARD_INPUT, Source

CHUNK_SIZE: Final = 32 * 1024

# A file that was converted for Windows twice ends its lines in CR CR LF.
_CRS_AND_LF: Final = re.compile(rb"\r\r?\r?\n")
_MOST_CRS_HELD: Final = 1024
_MOST_BYTES_CHECKED: Final = 256 << 20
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
    line = 1
    try:
        for chunk in _with_line_feeds(_as_utf_8(file, source), source):
            yield chunk
            line += chunk.count(b"\n")
    except (EOFError, gzip.BadGzipFile, zlib.error, UnicodeError) as error:
        raise _explain(error, source, line) from None


def gzip_damage(source: Source, line: int | None) -> errors.TraceError | None:
    """Damaged gzip gives wrong text first, and fails only at its checksum, which comes last."""
    if source.path == STANDARD_INPUT or not os.path.isfile(source.path):
        return None
    with suppress(OSError, EOFError), open(source.path, "rb") as file:
        try:
            if file.peek(2).startswith(_GZIP):
                gzip.GzipFile(fileobj=file).seek(_MOST_BYTES_CHECKED)
        except (gzip.BadGzipFile, zlib.error) as error:
            return _explain(error, source, line)
    return None


def _with_line_feeds(chunks: Iterator[bytes], source: Source) -> Iterator[bytes]:
    """A lone CR ends a line only in a file that has no LF between its lines."""
    has_line_feeds = False
    held = b""
    for chunk in chunks:
        text = held + chunk
        has_line_feeds = has_line_feeds or b"\n" in text.rstrip()
        if b"\r" in text:
            # What a CR at the end means depends on the next chunk.
            end = max(len(text.rstrip(b"\r")), len(text) - _MOST_CRS_HELD)
            text, held = _CRS_AND_LF.sub(b"\n", text[:end]), text[end:]
            if b"\r" in text and not has_line_feeds:
                cause = "the lines end in a carriage return alone"
                source.refuse_if_strict(1, cause, "end them with LF")
                text = text.replace(b"\r", b"\n")
        if text:
            yield text
    if held:
        yield b"\n"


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


def _as_utf_8(file: io.BufferedReader, source: Source) -> Iterator[bytes]:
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
    is_utf_8 = encoding.startswith("utf-8")
    on_error = "surrogateescape" if is_utf_8 else "surrogatepass"
    # Unlike `read`, `read1` hands over what it has unpacked before it fails.
    for text in codecs.iterdecode(iter(partial(data.read1, CHUNK_SIZE), b""), encoding, on_error):
        try:
            yield text.encode(errors=on_error if is_utf_8 else "strict")
        except UnicodeEncodeError as error:
            yield text[: error.start].encode()
            raise


def _explain(error: Exception, source: Source, line: int | None) -> errors.TraceError:
    if isinstance(error, EOFError) or getattr(error, "reason", "") == "truncated data":
        return source.cut_short(line)
    if isinstance(error, UnicodeError):
        cause = "the text is not valid UTF-16 or UTF-32"
        return errors.BadEncoding(source.path, line, cause, "save it as UTF-8")
    cause = f"the gzip data is damaged ({error})"
    return errors.BadEncoding(source.path, line, cause, "copy the file again")
