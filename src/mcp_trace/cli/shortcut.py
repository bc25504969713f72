"""Runs a plainly written `validate` without typer, which takes longer to start than a small
trace takes to judge. Help, mistakes and every other form are left to typer."""

import gc
import sys
from typing import Any

from mcp_trace.run.options import FIELDS

Call = tuple[list[str], dict[str, Any]]


def validate_if_plain(arguments: list[str]) -> None:
    call = read_plain(arguments)
    if call is None:
        return
    gc.set_threshold(200_000)  # starting up makes many objects, and no garbage
    from mcp_trace.cli.judging import flag_options, judge_traces

    paths, given = call
    config = given.pop("config", None)
    try:
        judge_traces(paths, flag_options(given, config))
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # nor is any worth looking for on the way out


def read_plain(arguments: list[str]) -> Call | None:
    """The paths and the flags' values, if all flags are known and each has one plain value."""
    paths: list[str] = []
    given: dict[str, Any] = {}
    words = iter(arguments)
    for word in words:
        if word == "-" or not word.startswith("-"):
            paths.append(word)
            continue
        key, equals, text = word.removeprefix("--").partition("=")
        if key in ("traces", "reports") or not (key in FIELDS or key == "config"):
            return None
        kind = FIELDS[key].type if key in FIELDS else str
        if kind is bool:
            if equals:
                return None
            given[key] = True
            continue
        value = text if equals else next(words, None)
        if value is None or (
            kind is int and not (value.isascii() and value.isdecimal() and len(value) < 19)
        ):
            return None
        if kind == list[str]:
            given.setdefault(key, []).append(value)
        else:
            given[key] = int(value) if kind is int else value
    return paths, given
