"""Reads options from `mcp-trace.toml`, or from `[tool.mcp-trace]` in `pyproject.toml`."""

import datetime
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

import tomli

from mcp_trace.errors import UsageError
from mcp_trace.report.model import Config
from mcp_trace.report.user_files import read_text
from mcp_trace.run.loosenings import loosenings
from mcp_trace.run.options import OPTIONS, Options, find_option, parse_options
from mcp_trace.run.probe_options import PROBE_FLAGS, ProbeOptions, parse_probe_options

CONFIG_HELP = "Read options from this file, not from `mcp-trace.toml` or `pyproject.toml`."
NO_CONFIG_HELP = "Read no config file."

_OWN, _PYPROJECT = "mcp-trace.toml", "pyproject.toml"
_WHAT_TO_JUDGE = ("traces", "reports", "client_log", "server_log")


def resolve_options(
    given: Mapping[str, Any], config: str | None, label: Callable[[str], str]
) -> Options:
    """The values given by field name, over the config file's. `label` is for `parse_options`."""
    if given.get("use_config") is False:
        if config:
            raise UsageError(f"{label('config')}: a file is named, but config files are turned off")
        return parse_options(given, label)
    path = config or find_config()
    stored = _read(path, was_named=config is not None) if path else {}
    if stored.get("use_config") is False and "use_config" not in given:
        return parse_options(given, label)
    if given.keys() & _WHAT_TO_JUDGE:  # Files that the caller names replace all of the config's.
        stored = {name: value for name, value in stored.items() if name not in _WHAT_TO_JUDGE}
    taken = {name: value for name, value in stored.items() if name not in given}
    options = parse_options({**taken, **given}, label)
    if not (path and taken):
        return options
    return options.replace(config_used=Config(path=path, loosenings=loosenings(options, taken)))


def find_config() -> str | None:
    return next((name for name in (_OWN, _PYPROJECT) if os.path.lexists(name)), None)


def read_probe_options(path: str) -> ProbeOptions:
    """The `[probe]` table. Only the `probe` command reads it, since it can name a program."""
    text = read_text(path, "config")
    if _is_strangers(path, text):
        return ProbeOptions()
    table = _our_table(path, text).get("probe", {})
    start = max(text.find("probe]"), 0)
    stored = parse_probe_options(table, lambda key: f"{path}:{_line(text, key, start)}: {key}")
    paths = {name: getattr(stored, name) for name, about in PROBE_FLAGS.items() if about.is_path}
    folder = os.path.dirname(path)
    return stored.model_copy(update={k: _under(folder, v) for k, v in paths.items() if v})


def probe_table_name(path: str | None) -> str:
    """What the `[probe]` table is called in this config file."""
    text = read_text(path, "config") if path else ""
    is_nested = os.path.basename(path or "") == _PYPROJECT or "[tool.mcp-trace" in text
    return "tool.mcp-trace.probe" if is_nested else "probe"


def _is_strangers(path: str, text: str) -> bool:
    """A pyproject.toml that does not mention us need not even be valid."""
    return os.path.basename(path) == _PYPROJECT and not re.search("mcp[-_]trace", text)


def _read(path: str, was_named: bool) -> dict[str, Any]:
    """The checked values of a config file, by field name."""
    text = read_text(path, "config")
    if _is_strangers(path, text) and not was_named:
        return {}
    table = {key: _dates_as_text(value) for key, value in _our_table(path, text).items()}
    if not isinstance(table.pop("probe", {}), dict):
        raise UsageError(f"{path}:{_line(text, 'probe')}: probe should be a table")
    if isinstance(table.get("summary"), bool):  # A string names the summary's file instead.
        table["job-summary"] = table.pop("summary")
    parse_options(table, lambda key: f"{path}:{_line(text, key)}: {key}")
    values = {option.name: table[key] for key in table if (option := find_option(key))}
    if len(values) < len(table):
        raise UsageError(f"{path}:1: an option is set twice, under two spellings; keep one")
    folder = os.path.dirname(path)
    return {
        name: _under(folder, value) if OPTIONS[name].about.is_path else value
        for name, value in values.items()
    }


def _our_table(path: str, text: str) -> dict[str, Any]:
    is_pyproject = os.path.basename(path) == _PYPROJECT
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
    return table


def _parse(path: str, text: str) -> dict[str, Any]:
    try:
        return tomli.loads(text)
    except (tomli.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        number = line[1] if line else text.count("\n") + 1
        raise UsageError(f"{path}:{number}: this is not TOML: {error}") from None


def _line(text: str, key: str, start: int = 0) -> int:
    start = start or max(text.find("[tool.mcp-trace]"), 0)
    name = re.escape(key).replace(r"\-", "[-_]")
    found = re.compile(
        rf"^[ \t\[\"']*([\w.-]*probe\.)?{name}([-_]file)?\b(?!-)", re.MULTILINE
    ).search(text, start)
    return text.count("\n", 0, found.start() if found else start) + 1


def _dates_as_text(value: Any) -> Any:
    """TOML reads an unquoted revision as a date."""
    if isinstance(value, list):
        return [_dates_as_text(item) for item in value]
    return value.isoformat() if isinstance(value, datetime.date) else value


def _under(folder: str, value: Any) -> Any:
    """A path, or each path of a list, joined to `folder`."""
    if isinstance(value, list):
        return [_under(folder, item) for item in value]
    negation = "!" if value.startswith("!") else ""
    return value if value in ("", "-") else negation + os.path.join(folder, value[len(negation) :])
