"""Writes events to a trace file as they happen."""

import itertools
import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from io import FileIO
from pathlib import Path
from typing import Self

import msgspec

from mcp_trace.trace.events import LACKS_EVENTS, Event, RecorderNote

TIME_FORMAT = "%Y-%m-%dT%H:%M:%S.%fZ"

_encode = msgspec.json.Encoder().encode


class CannotWriteTrace(Exception):
    """The trace file could not be created. The message is for the user."""


class TraceWriter:
    """Numbers and times events, and hands each to the operating system before `write` returns.

    Safe to share between threads. A failed write never raises: the trace is cut back to whole
    events, the last of them says that events are missing, and recording stops.
    """

    def __init__(
        self,
        destination: str | os.PathLike[str],
        *,
        force: bool = False,
        scrub: Callable[[bytes], bytes] | None = None,
    ) -> None:
        """Open `destination`, or a new file in it if it is a folder or ends with a slash.

        `scrub` removes known secrets from each line. It gets the part from `"ts"` onwards.
        """
        self.path, self._file = _create(os.fspath(destination), force)
        self.events = 0
        self.lost_events = False
        self._scrub = scrub
        self._lock = threading.Lock()
        self._size = 0
        # On a full disk, dropping the last event makes room to add `lacks` to the one before.
        self._last_two: deque[tuple[int, Event]] = deque(maxlen=2)

    def write(self, *events: Event) -> None:
        """Append the events with no other event between them, setting `seq` and a missing `ts`."""
        with self._lock:
            for event in events:
                if self._file.closed:
                    return
                event.seq = self.events
                event.ts = event.ts or datetime.now(UTC).strftime(TIME_FORMAT)
                try:
                    length = self._write_line(event)
                except OSError as error:
                    self._stop_after_error(error)
                    return
                self._last_two.append((self._size, event))
                self._size += length
                self.events += 1

    def close(self) -> None:
        with self._lock, suppress(OSError):
            self._file.close()

    def close_with_notes(self, notes: list[RecorderNote]) -> None:
        """Adds the notes to the last event, since they have no kind of event of their own."""
        self.close()
        if not notes or not self._last_two or self.lost_events:
            return
        start, last = self._last_two[-1]
        last.recorder_notes = notes
        try:
            self._file = FileIO(self.path, "r+")
            self._file.seek(start)
            self._file.truncate(start + self._write_line(last))
        except OSError as error:
            last.recorder_notes = None
            self._stop_after_error(error)
        self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _write_line(self, event: Event) -> int:
        line = _encode(event) + b"\n"
        if self._scrub:
            # A secret can be any word, even one of the format's, such as `streamable-http`.
            start = line.index(b'"ts":')
            line = line[:start] + self._scrub(line[start:])
        rest = memoryview(line)
        while rest:
            rest = rest[self._file.write(rest) :]
        return len(line)

    def _stop_after_error(self, error: OSError) -> None:
        self.lost_events = True
        # Writing over what the file already holds needs no new room on the disk.
        while self._last_two:
            self._size, event = self._last_two.pop()
            event.lacks = [*(event.lacks or ()), LACKS_EVENTS]
            try:
                self._file.seek(self._size)
                self._size += self._write_line(event)
                break
            except (OSError, ValueError):
                self.events -= 1
        with suppress(OSError, ValueError):
            self._file.truncate(self._size)
        with suppress(OSError):
            self._file.close()
        with suppress(OSError):
            print(
                f"mcp-trace: cannot write to {self.path}: {error.strerror}. "
                f"The trace ends after {self.events} events; the traffic goes on.",
                file=sys.stderr,
            )


def _create(destination: str, force: bool) -> tuple[Path, FileIO]:
    path = Path(destination)
    if destination in ("", "-"):
        raise CannotWriteTrace(f"a trace goes to a file or a folder, not to {destination!r}")
    try:
        if destination.endswith(("/", os.sep)) or path.is_dir():
            return _create_in(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file() and not force:
            raise CannotWriteTrace(
                f"{path} exists. Pass --force to overwrite it, or name a folder to get a new file."
            )
        return path, FileIO(path, "w" if force or path.exists() else "x")
    except OSError as error:
        raise CannotWriteTrace(f"cannot create {destination}: {error.strerror}") from error


def _create_in(folder: Path) -> tuple[Path, FileIO]:
    folder.mkdir(parents=True, exist_ok=True)
    stem = f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{os.getpid()}"
    attempts = itertools.count(1)
    while True:
        path = folder / f"{stem}-{next(attempts)}.jsonl"
        with suppress(FileExistsError):
            return path, FileIO(path, "x")
