"""Reads the paths in git's index, versions 2 to 4 (see `man gitformat-index`)."""

import re
import struct
from pathlib import Path

from mcp_trace.locate.reading import read_regular

MAX_INDEX_BYTES = 1 << 28
_STAT_BYTES = 40
_EXTENDED_FLAG = 0x4000
_SHA256 = re.compile(rb"(?i)objectformat\s*=\s*sha256")


def indexed_paths(git_dir: Path, common_dir: Path) -> frozenset[bytes]:
    """Every path in the index; none if it is missing or damaged."""
    hash_bytes = 32 if _SHA256.search(read_regular(common_dir / "config", 1 << 20)) else 20
    try:
        paths, extensions = _entries(git_dir / "index", hash_bytes)
        if extensions.startswith(b"link"):
            # A split index. Its list of deletions is not applied: a fresh checkout has none.
            shared = extensions[8 : 8 + hash_bytes].hex()
            paths += _entries(git_dir / f"sharedindex.{shared}", hash_bytes)[0]
    except (struct.error, ValueError, IndexError):
        return frozenset()
    return frozenset(paths)


def _entries(file: Path, hash_bytes: int) -> tuple[list[bytes], bytes]:
    data = read_regular(file, MAX_INDEX_BYTES)
    if not data.startswith(b"DIRC"):
        return [], b""
    version, count = struct.unpack_from(">II", data, 4)
    if version not in (2, 3, 4):
        return [], b""
    paths, path, at = [], b"", 12
    for _ in range(count):
        start = at
        (flags,) = struct.unpack_from(">H", data, at + _STAT_BYTES + hash_bytes)
        at += _STAT_BYTES + hash_bytes + (4 if flags & _EXTENDED_FLAG else 2)
        kept = b""
        if version == 4:
            dropped, at = _varint(data, at)
            kept = path[: len(path) - dropped]
        end = data.index(b"\0", at)
        path = kept + data[at:end]
        paths.append(path)
        at = end + 1 if version == 4 else start + (end - start + 8) // 8 * 8
    return paths, data[at:]


def _varint(data: bytes, start: int) -> tuple[int, int]:
    value = -1
    for at in range(start, start + 4):
        value = (value + 1) << 7 | data[at] & 0x7F
        if data[at] < 0x80:
            return value, at + 1
    raise ValueError("no path is that long")
