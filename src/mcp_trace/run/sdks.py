"""Names the SDK behind each finding that is a known behaviour of one."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Final

from mcp_trace.report.judgement import Judgement
from mcp_trace.sdks.attribute import attribute, may_be_known
from mcp_trace.sdks.lock_files import is_lock_file, locked_sdks
from mcp_trace.sdks.recognize import Locked

_MAX_LOCK_BYTES: Final = 50 << 20
_MAX_DEPTH: Final = 3
_OTHERS_CODE: Final = frozenset(
    {"node_modules", "vendor", "venv", "test", "tests", "example", "examples", "docs"}
)


def with_sdks(
    parts: Iterable[Judgement], root: str | None, checkout: Path | None
) -> Iterator[Judgement]:
    """It takes the parts before they are added up, while each finding has its own message."""
    locked = cache(lambda: _locked(Path(root).resolve(), checkout) if root else [])
    for part in parts:
        if any(map(may_be_known, part.findings)):
            part = replace(part, findings=attribute(part.findings, part.traces, locked()))
        yield part


def _locked(root: Path, checkout: Path | None) -> list[Locked]:
    """The SDKs of the nearest lock files: in the root, else below it, else above it."""
    from mcp_trace.locate.reading import read_regular, to_text

    top = checkout.resolve() if checkout else _repository_of(root)
    above = [[folder] for folder in root.parents if folder.is_relative_to(top)]
    found: list[Locked] = []
    for folders in (*_levels(root), *above):
        settled = {package.registry for package in found}
        for path in (path for folder in folders for path in _entries(folder)):
            if is_lock_file(path.name):
                text = to_text(read_regular(path, _MAX_LOCK_BYTES))
                packages = locked_sdks(Path(os.path.relpath(path, top)).as_posix(), text)
                found += [package for package in packages if package.registry not in settled]
    return found


def _repository_of(root: Path) -> Path:
    folders = (root, *root.parents)
    return next((folder for folder in folders if os.path.exists(folder / ".git")), root)


def _levels(root: Path) -> Iterator[list[Path]]:
    folders = [root]
    for _ in range(_MAX_DEPTH):
        yield folders
        folders = [path for folder in folders for path in _entries(folder) if _is_own(path)]


def _is_own(path: Path) -> bool:
    is_skipped = path.name.startswith(".") or path.name in _OTHERS_CODE
    return not is_skipped and os.path.isdir(path) and not os.path.islink(path)


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError:
        return []
