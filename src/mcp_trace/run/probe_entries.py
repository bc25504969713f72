"""The entries of the `[probe]` table that a user can paste, to get more tools to succeed."""

import json
import re
from collections.abc import Mapping, Set
from typing import Any

from mcp_trace.protocol.json_values import Json
from mcp_trace.report.model import Tool
from mcp_trace.secrets import MASK, Masker


def probe_entries(
    tools: list[Tool], arguments: Mapping[str, Json], table: str, secrets: Set[str] = frozenset()
) -> list[str]:
    """An entry for each tool that never succeeded. `arguments` lacks those that the user skips."""
    masker, entries = Masker(secrets), []
    for tool in tools:
        if not tool.succeeded and tool.name in arguments:
            # The masker keeps numbers, and a schema's default for a password can be one.
            given = {k: MASK if str(v) in secrets else v for k, v in arguments[tool.name].items()}
            shown = _table(masker.mask(given))
            entries.append(f"[[{table}.calls]]\ntool = {_toml(tool.name)}\narguments = {shown}")
    return entries


def _table(arguments: Json) -> str:
    try:
        return _toml(arguments)
    except ValueError:
        return _toml(json.dumps(arguments))


def _toml(value: Any) -> str:
    """The value on one line. Libraries would spread a table over several."""
    if value is None:
        raise ValueError("TOML has no null")
    if isinstance(value, dict):
        members = ", ".join(f"{_key(key)} = {_toml(inner)}" for key, inner in value.items())
        return f"{{ {members} }}" if members else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08X}" for c in text)


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _toml(key)
