"""Turns the paths, folders and globs that a user gives into a list of files."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

TRACE_SUFFIXES: Final = (".jsonl", ".ndjson", ".json", ".har", ".log", ".gz")
REPORT_SUFFIXES: Final = (".json",)


def expand(
    patterns: Sequence[str], suffixes: tuple[str, ...], roots: Sequence[Path] = ()
) -> tuple[list[str], list[str]]:
    """The files, each once and in order of name, and an error for each pattern that failed.

    A folder stands for the files below it with one of the `suffixes`. With `roots`, a file
    that really lies outside them all is refused.
    """
    excluded = {
        os.path.realpath(path)
        for pattern in patterns
        if _is_exclusion(pattern)
        for path in _matches(pattern[1:], suffixes)
    }
    found: dict[str, str] = {}
    errors: list[str] = []
    for pattern in patterns:
        if _is_exclusion(pattern):
            continue
        matches = ["-"] if pattern == "-" else sorted(_matches(pattern, suffixes))
        if not matches:
            errors.append(_nothing_matches(pattern, suffixes))
        for path in matches:
            real = os.path.realpath(path)
            if real in excluded:
                continue
            if roots and not is_within(real, roots):
                errors.append(f"{path}: it leads outside the workspace, so it was not read")
            else:
                names = (_tidy(path), found.get(real, _tidy(path)))
                found[real] = min(names, key=lambda name: (name.count("/"), name))
    if patterns and not found and not errors:
        errors.append("no file is left after the exclusions")
    return sorted(found.values()), errors


def is_within(path: str, roots: Sequence[Path]) -> bool:
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(os.path.realpath(root)) for root in roots)


def _is_exclusion(pattern: str) -> bool:
    return pattern.startswith("!") and not os.path.lexists(pattern)


def _matches(pattern: str, suffixes: tuple[str, ...]) -> Iterator[str]:
    if os.path.lexists(pattern):
        paths = [pattern]
    elif "\0" in pattern:
        paths = []
    else:
        paths = _glob(pattern)
    for path in paths:
        if not os.path.isdir(path):
            yield path
            continue
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            for name in names:
                if name.lower().endswith(suffixes) and not name.startswith("."):
                    yield os.path.join(folder, name)


def _glob(pattern: str) -> list[str]:
    """`**` stops in a linked folder, as in bash. Following links that loop would never end."""
    from wcmatch import glob

    pattern = pattern.replace(os.sep, "/")  # To wcmatch, a backslash is an escape.
    in_linked_folder = pattern.replace("**/", "**/*/", 1)
    return glob.glob([pattern, in_linked_folder], flags=glob.GLOBSTAR)


def _nothing_matches(pattern: str, suffixes: tuple[str, ...]) -> str:
    if os.path.isdir(pattern):
        return f"{pattern}: this folder holds no file that ends in {', '.join(suffixes)}"
    words = re.split(r"[\s,]+", pattern)
    if len(words) > 1 and "\0" not in pattern and all(map(_glob, words)):
        return (
            f"{pattern}: no file matches; give each path on a line, or as an argument, of its own"
        )
    return f"{pattern}: no file matches"


def _tidy(path: str) -> str:
    return path if path == "-" else Path(path).as_posix()
