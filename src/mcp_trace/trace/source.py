"""A file's text as chunks of UTF-8, however it was compressed or encoded."""

import codecs
import io
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain, islice
from typing import Final, Never, TypeVar

from mcp_trace.trace import errors
from mcp_trace.trace.limits import Limits

T = TypeVar("T")

CHUNK_BYTES: Final = 32 * 1024
STANDARD_INPUT: Final = "-"

# UTF-32 comes first: its little-endian mark starts with that of UTF-16.
_MARKS: Final = (
    (codecs.BOM_UTF32_LE, "UTF-32LE"),
    (codecs.BOM_UTF32_BE, "UTF-32BE"),
    (codecs.BOM_UTF8, "UTF-8"),
    (codecs.BOM_UTF16_LE, "UTF-16LE"),
    (codecs.BOM_UTF16_BE, "UTF-16BE"),
)
# Without a mark, which of the first four bytes are zero tells the encoding of ASCII text.
_ZEROS: Final = {
    (False, True, True, True): "UTF-32LE",
    (True, True, True, False): "UTF-32BE",
    (False, True, False, True): "UTF-16LE",
    (True, False, True, False): "UTF-16BE",
}
_GZIP: Final = b"\x1f\x8b"
_ARCHIVES: Final = {
    b"PK\x03\x04": "a zip archive",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh": "compressed with bzip2",
    _GZIP: "compressed with gzip twice",
}


@dataclass(frozen=True)
class Source:
    """The file being read, and the terms on which it is read."""

    path: str
    limits: Limits
    strict: bool = False
    on_read: Callable[[int], None] | None = None
    """Is told the size of each piece as it is read."""
    is_screened: Callable[[], bool] = bool
    """Whether another reader looks for duplicate keys and deep nesting in the latest piece."""

    def refuse_if_strict(self, line: int | None, cause: str, fix: str) -> None:
        if self.strict:
            raise errors.NotPlainJsonLines(self.path, line, cause, fix)

    def too_long(self, line: int, what: str = "line") -> errors.LineTooLong:
        cause = f"the {what} is longer than {self.limits.max_line_bytes} bytes"
        return errors.LineTooLong(self.path, line, cause, "raise --max-line-bytes to read it")

    def too_many(self, line: int) -> errors.TooManyEvents:
        cause = f"the trace has more than {self.limits.max_events} events"
        return errors.TooManyEvents(self.path, line, cause, "raise --max-events to read it")

    def too_deep(self, line: int) -> errors.TooDeep:
        cause = f"the JSON is nested more than {self.limits.max_depth} levels deep"
        return errors.TooDeep(self.path, line, cause, "raise --max-depth to read it")

    def cut_short(self, line: int | None) -> errors.CutShort:
        cause = "the file is cut short in the middle of an event, as a killed recorder leaves it"
        fix = "all before it was read, so delete the unfinished part or record again"
        return errors.CutShort(self.path, line, cause, fix)


def read_chunks(source: Source) -> Generator[bytes, None, None]:
    """Yields the file's text as UTF-8, with no byte-order mark. No chunk is empty."""
    path = source.path
    try:
        with _open(path) as file:
            yield from decode_chunks(_pieces(file, source.on_read), source)
    except OSError as error:
        cause = f"the file cannot be read ({error.strerror or error})"
        raise errors.UnreadableTrace(path, None, cause, "check its path and permissions") from None


def _pieces(file: io.BufferedReader, on_read: Callable[[int], None] | None) -> Iterator[bytes]:
    while piece := file.read(CHUNK_BYTES):
        if on_read:
            on_read(len(piece))
        yield piece


def _open(path: str) -> "io.BufferedReader | nullcontext[io.BufferedReader]":
    if "\0" in path:
        raise OSError("its name holds a NUL")
    if path != STANDARD_INPUT:
        return open(path, "rb")
    if sys.stdin is None:
        raise OSError("standard input is closed")
    return nullcontext(sys.stdin.buffer)  # type: ignore[arg-type]


def decode_chunks(chunks: Iterator[bytes], source: Source) -> Iterator[bytes]:
    """Undoes the compression, encoding and line ends that a file's first bytes show."""
    head, chunks = peek(chunks, 8)
    if head.startswith(_GZIP):
        source.refuse_if_strict(None, "the file is compressed with gzip", "unpack it with gunzip")
        head, chunks = peek(_gunzip(chunks, source), 8)
    for magic, what in _ARCHIVES.items():
        if head.startswith(magic):
            raise errors.NotATrace(source.path, None, f"the file is {what}", "unpack it first")
    head, chunks = peek(_to_utf8(head, chunks, source), CHUNK_BYTES)
    if b"\r" in head.rstrip() and b"\n" not in head.rstrip():
        source.refuse_if_strict(1, "the lines end in a carriage return alone", "end them with LF")
        chunks = (chunk.replace(b"\r", b"\n") for chunk in chunks)
    return chunks


def peek(chunks: Iterator[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """At least the first `size` bytes, if there are so many, and the whole stream again."""
    head = b""
    try:
        while len(head) < size and (chunk := next(chunks, None)) is not None:
            head += chunk
    except errors.TraceError as error:
        # What came before the damage is still to be read.
        chunks = _raise_later(error)
    return head, chain([head] if head else [], chunks)


def preview(items: Iterator[T], count: int) -> tuple[list[T], Iterator[T]]:
    """The first `count` items, and the whole stream again."""
    first: list[T] = []
    try:
        first.extend(islice(items, count))
    except errors.TraceError as error:
        items = _raise_later(error)
    return first, chain(first, items)


def _raise_later(error: Exception) -> Iterator[Never]:
    yield from ()
    raise error


def _gunzip(chunks: Iterable[bytes], source: Source) -> Iterator[bytes]:
    import zlib

    member = zlib.decompressobj(wbits=31)
    for data in chunks:
        while True:
            if member.eof:
                data = data.lstrip(b"\0")
                if not data:
                    break
                member = zlib.decompressobj(wbits=31)
            try:
                text = member.decompress(data, CHUNK_BYTES)
            except zlib.error as error:
                cause = f"the gzip data is damaged ({error})"
                raise errors.BadEncoding(source.path, None, cause, "copy the file again") from None
            data = member.unused_data if member.eof else member.unconsumed_tail
            if text:
                yield text
            elif not data:
                break
    if not member.eof:
        raise source.cut_short(None)


def _to_utf8(head: bytes, chunks: Iterator[bytes], source: Source) -> Iterator[bytes]:
    mark, encoding = next((known for known in _MARKS if head.startswith(known[0])), (b"", None))
    encoding = encoding or _ZEROS.get(tuple(byte == 0 for byte in head[:4]))  # type: ignore[arg-type]
    if encoding is None:
        return chunks
    shown = f"starts with a {encoding} byte-order mark ({mark.hex(' ').upper()})"
    cause = f"the file {shown if mark else f'is {encoding}'}"
    source.refuse_if_strict(1, cause, "save it as UTF-8 with no byte-order mark")
    chunks = filter(None, chain([next(chunks)[len(mark) :]], chunks))
    return chunks if encoding == "UTF-8" else _transcode(chunks, encoding, source)


def _transcode(chunks: Iterable[bytes], encoding: str, source: Source) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    for chunk in chunks:
        try:
            text = decoder.decode(chunk)
        except UnicodeDecodeError as error:
            if before := error.object[: error.start].decode(encoding):
                yield before.encode()
            cause = f"the text is not valid {encoding}"
            raise errors.BadEncoding(source.path, None, cause, "save it as UTF-8") from None
        if text:
            yield text.encode()
    if decoder.getstate()[0]:
        raise source.cut_short(None)
