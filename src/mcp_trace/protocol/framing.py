"""Cuts a byte stream into lines, however it is chunked, in bounded memory."""


class Buffer:
    """Collects bytes. Past `limit` it only counts them."""

    def __init__(self, limit: int | None = None) -> None:
        self._limit = limit
        self._kept = bytearray()
        self.size = 0

    def add(self, data: bytes) -> None:
        if not self.is_over_limit:
            self._kept += data
        self.size += len(data)

    @property
    def is_over_limit(self) -> bool:
        return self._limit is not None and self.size > self._limit

    def take(self) -> bytes:
        """Return what was collected and start anew. If it is longer than `limit`, it may be cut."""
        data = bytes(self._kept)
        self._kept.clear()
        self.size = 0
        return data


class LineSplitter:
    """Splits at line feeds. A line that comes out longer than `limit` may have been cut."""

    def __init__(self, limit: int | None = None) -> None:
        self._open_line = Buffer(limit)

    def feed(self, chunk: bytes) -> list[bytes]:
        *lines, rest = chunk.split(b"\n")
        if lines and self._open_line.size:
            self._open_line.add(lines[0])
            lines[0] = self._open_line.take()
        if rest:
            self._open_line.add(rest)
        return lines

    @property
    def is_over_limit(self) -> bool:
        """Whether the unfinished line is too long already."""
        return self._open_line.is_over_limit

    def rest(self) -> bytes:
        """What followed the last line feed."""
        return self._open_line.take()
