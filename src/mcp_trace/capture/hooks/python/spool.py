"""Appends what the hooks see to this process's spool file. `../spool.py` defines the records."""

from __future__ import annotations

import itertools
import json
import os
import time
from binascii import b2a_base64
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from . import current_test

_FOLDER = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "spool")
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
# A process ID can be used again within one run.
_UNIQUE = os.urandom(4).hex()
_numbers = itertools.count(1)


class _Real:
    """Tests replace these, and freezegun also looks for them among a module's own names."""

    now, dumps = time.time, json.JSONEncoder().encode
    getpid, open, write, close = os.getpid, os.open, os.write, os.close


def _append(record: dict[str, Any]) -> None:
    """Nothing is buffered, so a process that is killed loses nothing."""
    record |= {"time": _Real.now(), "test": current_test.name}
    with suppress(Exception):
        file = _Real.open(f"{_FOLDER}/python-{_Real.getpid()}-{_UNIQUE}", _APPEND, 0o600)
        try:
            _Real.write(file, _Real.dumps(record).encode() + b"\n")
        finally:
            _Real.close(file)


def note_sdk(package: Any) -> None:
    _append({"kind": "sdk", "path": os.path.dirname(package.__file__)})


class Channel:
    """One connection, or one HTTP exchange."""

    def __init__(self, view: str, **details: Any) -> None:
        self._number = next(_numbers)
        self.note("open", view=view, **details)

    def note(self, kind: str, **details: Any) -> None:
        _append({"kind": kind, "channel": self._number, **details})

    def data(self, sender: str, data: bytes) -> None:
        with suppress(TypeError):  # A test may put a mock in the place of a stream.
            self.note("data", sender=sender, data=b2a_base64(data, newline=False).decode())

    def message(self, sender: str, message: Any) -> None:
        """Serialises one of the SDK's messages just as its stdio transport would."""
        try:
            # Only 1.x wraps its messages in a root model.
            omitted = "exclude_none" if hasattr(message, "root") else "exclude_unset"
            text = message.model_dump_json(by_alias=True, warnings=False, **{omitted: True})
            self.data(sender, text.encode() + b"\n")
        except Exception:
            self.note("lost", sender=sender)


def header_pairs(raw: Iterable[tuple[bytes, bytes]]) -> list[tuple[str, str]]:
    return [(name.decode("latin-1").lower(), value.decode("latin-1")) for name, value in raw]
