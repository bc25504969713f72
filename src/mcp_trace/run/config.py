"""Reads options from `mcp-trace.toml`, or from `[tool.mcp-trace]` in `pyproject.toml`."""

import datetime
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import tomli

from mcp_trace.errors import UsageError
from mcp_trace.report.user_files import read_text
from mcp_trace.run.options import PATH_KEYS, SOURCE_KEYS, SWITCHES, Options, build_options, key_of

_OWN, _PYPROJECT = "mcp-trace.toml", "pyproject.toml"


def resolve_options(
    given: Mapping[str, Any], config: str | None, place: Callable[[str], str]
) -> Options:
    """The given values, over those of the config file. `place` names a given key in errors."""
    path = config or find_config()
    stored = _read(path, named=config is not None) if path else {}
    switches = {field: stored.pop(field) for field in SWITCHES.values() if field in stored}
    given = {key_of(name): value for name, value in given.items()}
    if given.keys() & SOURCE_KEYS:  # what to judge comes from one place
        stored = {key: value for key, value in stored.items() if key not in SOURCE_KEYS}
    return replace(build_options({**stored, **given}, place), **switches)


def find_config() -> str | None:
    return next((name for name in (_OWN, _PYPROJECT) if os.path.lexists(name)), None)


def _read(path: str, named: bool) -> dict[str, Any]:
    text = read_text(path, "config")
    is_pyproject = os.path.basename(path) == _PYPROJECT
    if is_pyproject and not named and not re.search("mcp[-_]trace", text):
        return {}  # nothing of ours, so not ours to find fault with
    document = _parse(path, text)
    tool = document.get("tool")
    if isinstance(tool, dict) and "mcp_trace" in tool:
        raise UsageError(f"{path}:{_line(text, 'tool')}: the table is spelt [tool.mcp-trace]")
    table = tool.get("mcp-trace") if isinstance(tool, dict) else None
    if table is None:
        table = {} if is_pyproject else document
    elif not is_pyproject and len(document) > 1:
        raise UsageError(f"{path}:1: put all keys under [tool.mcp-trace], or none")
    if not isinstance(table, dict):
        raise UsageError(f"{path}:{_line(text, 'mcp-trace')}: tool.mcp-trace should be a table")
    if not table:
        return {}
    from mcp_trace.run.option_types import checked_options

    # `summary` is the Action's switch when it is a boolean, and else the flag's file.
    switches = {f: table.pop(k) for k, f in SWITCHES.items() if isinstance(table.get(k), bool)}
    if "annotations" in table:
        raise UsageError(f"{path}:{_line(text, 'annotations')}: annotations: should be a boolean")
    values = {key_of(name): _dates_as_text(value) for name, value in table.items()}
    if len(values) < len(table):
        raise UsageError(f"{path}:1: an option is set twice, under two spellings; keep one")
    checked_options(values, lambda key: f"{path}:{_line(text, key)}: {key}")
    folder = os.path.dirname(path)
    return switches | {k: _from(folder, v) if k in PATH_KEYS else v for k, v in values.items()}


def _parse(path: str, text: str) -> dict[str, Any]:
    try:
        return tomli.loads(text)
    except (tomli.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        number = line[1] if line else text.count("\n") + 1
        raise UsageError(f"{path}:{number}: this is not TOML: {error}") from None


def _line(text: str, key: str) -> int:
    start = max(text.find("[tool.mcp-trace]"), 0)
    name = re.escape(key).replace(r"\-", "[-_]")
    found = re.compile(rf"^[ \t\[\"']*{name}([-_]file)?\b(?!-)", re.MULTILINE).search(text, start)
    return text.count("\n", 0, found.start() if found else start) + 1


def _dates_as_text(value: Any) -> Any:
    """TOML reads an unquoted revision as a date."""
    if isinstance(value, list):
        return [_dates_as_text(item) for item in value]
    return value.isoformat() if isinstance(value, datetime.date) else value


def _from(folder: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_from(folder, item) for item in value]
    negation = "!" if value.startswith("!") else ""
    return value if value in ("", "-") else negation + os.path.join(folder, value[len(negation) :])
