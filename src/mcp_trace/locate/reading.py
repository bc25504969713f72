"""Reads a file of an untrusted checkout, without waiting on a pipe or following a link."""

import json
import os
import stat

_FLAGS = (
    os.O_RDONLY
    | getattr(os, "O_NOFOLLOW", 0)
    | getattr(os, "O_NONBLOCK", 0)
    | getattr(os, "O_BINARY", 0)
)


def read_regular(path: str | os.PathLike[str], limit: int) -> bytes:
    """The content of a regular file; nothing for a link, a special file or one past `limit`."""
    try:
        status = os.lstat(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size > limit:
            return b""
        with open(os.open(path, _FLAGS), "rb") as file:
            return file.read(status.st_size)
    except (OSError, ValueError):
        return b""


def to_text(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), "replace")
