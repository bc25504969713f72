"""Writes reports to files, so that a reader never finds half of one."""

import errno
import os
import re
import stat
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Final

from mcp_trace.render import FORMATS, render
from mcp_trace.report.model import Report

_TRACE_OR_BASELINE: Final = (
    rb'\A\x1f\x8b|"(?:direction|jsonrpc|log)"\s*:|"accepted"\s*:\s*\[|\[editor -> server\]'
)
_STREAMS: Final = {"/dev/stdout": 1, "/dev/stderr": 2}
# A file that is mounted by itself, or that sits in a read-only folder, can only be overwritten.
_NOT_REPLACEABLE: Final = (errno.EBUSY, errno.EXDEV, errno.EACCES, errno.EPERM, errno.EROFS)


def write_reports(
    report: Report, files: Mapping[str, str | os.PathLike[str]], compact: bool = False
) -> list[str]:
    """Writes every report that can be written, and returns an error for each of the others."""
    errors = []
    written: dict[str, str] = {}
    for format, path in files.items():
        failure = f"{os.fspath(path)}: cannot write the {FORMATS[format].title}"
        try:
            real = os.path.realpath(path)
            if real in written:
                errors.append(f"{failure}: the {written[real]} goes to the same file.")
                continue
            if _descriptor(path) is None and _is_trace_or_baseline(real):
                errors.append(f"{failure} over a trace or baseline; name another file for it.")
                continue
            write_atomically(path, render(report, format, compact=compact, path=os.fspath(path)))
            if _descriptor(path) is None and os.path.isfile(real):
                written[real] = FORMATS[format].title
        except OSError as error:
            errors.append(f"{failure}: {error.strerror or error}.")
        except Exception as error:  # One report's failure must not stop the others.
            errors.append(f"{failure}: {type(error).__name__}: {error}.")
    return errors


def write_atomically(path: str | os.PathLike[str], text: str) -> None:
    """Replaces the file in one step, making its folders. A stream or device is written in place."""
    data = text.encode()
    if (descriptor := _descriptor(path)) is not None:
        # Opened by name, a redirected stream would be truncated or written at a second offset.
        sys.stdout.flush()
        with open(descriptor, "wb", closefd=False) as stream:
            stream.write(data)
        return
    if os.fspath(path).endswith(("/", os.sep)) or os.path.isdir(path):
        raise IsADirectoryError(errno.EISDIR, "it names a folder; give a file's name")
    target = _follow_nearby_link(Path(path))
    if not target.is_symlink() and target.exists() and not target.is_file():
        target.write_bytes(data)
        return
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError) as error:
        raise NotADirectoryError(errno.ENOTDIR, f"{target.parent} is not a folder") from error
    try:
        _replace(target, data)
    except OSError as error:
        if error.errno not in _NOT_REPLACEABLE or target.is_symlink() or not target.is_file():
            raise
        target.write_bytes(data)


def is_stream(path: str) -> bool:
    """Whether a second write would add to the first, as with a pipe or a device."""
    is_special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    return is_special or _descriptor(path) is not None


def _is_trace_or_baseline(path: str) -> bool:
    """Keeps `--json traces/*.jsonl`, meant as a switch, from replacing the first trace.

    A report in markdown or XML may quote a trace, so it is recognized by its start.
    """
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        head = file.read(4096).replace(b"\0", b"")
    return not head.startswith((b"## ", b"<")) and re.search(_TRACE_OR_BASELINE, head) is not None


def _descriptor(path: str | os.PathLike[str]) -> int | None:
    numbered = re.fullmatch(r"/(?:dev|proc/self)/fd/([0-9]+)", os.fspath(path))
    return int(numbered[1]) if numbered else _STREAMS.get(os.fspath(path))


def _follow_nearby_link(path: Path) -> Path:
    """A pull request can commit a link, so one that leads far away is replaced, not followed."""
    if not path.is_symlink():
        return path
    real = Path(os.path.realpath(path))
    nearby = real.is_relative_to(Path.cwd()) or real.is_relative_to(path.parent.resolve())
    return real if nearby and ".git" not in real.parts else path


def _replace(target: Path, data: bytes) -> None:
    # Not `tempfile`, whose files only their owner can read.
    temporary = target.with_name(f".mcp-trace-{os.urandom(6).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            file.write(data)
        if target.is_file() and not target.is_symlink():
            with suppress(OSError):
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
        temporary.replace(target)
    finally:
        with suppress(OSError):
            temporary.unlink()
