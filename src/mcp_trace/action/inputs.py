"""Turns the Action's inputs into options."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Final

from mcp_trace.errors import UsageError
from mcp_trace.run.config import resolve_options
from mcp_trace.run.options import FIELDS, PATH_KEYS, SWITCHES, Options

DEFAULT_FILES: Final = {
    "sarif_file": "mcp-trace.sarif",
    "junit_file": "mcp-trace.junit.xml",
    "json_file": "mcp-trace.json",
}
INPUT_NAMES: Final = {key: field.name.replace("_", "-") for key, field in FIELDS.items()}
"""The input behind each option. A report's file has `-file` in its name, unlike its flag."""

_BOOLEANS: Final = {"true": True, "false": False}
_MOUNTS: Final = {"host-workspace": "GITHUB_WORKSPACE", "host-temp": "RUNNER_TEMP"}


class Inputs:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment

    def text(self, name: str) -> str:
        return (self._raw(name) or "").strip()

    def switches(self) -> dict[str, Any]:
        return {field: self._boolean(name) for name, field in SWITCHES.items() if self.text(name)}

    def paths(self, name: str) -> list[str]:
        return [self._local(item) for item in self._items(name)]

    def options(self) -> Options:
        given: dict[str, Any] = {}
        for key, name in INPUT_NAMES.items():
            # The runner cannot say whether a value is the default, so a default yields to config.
            if self.text(name) not in ("", DEFAULT_FILES.get(FIELDS[key].name)):
                given[key] = self._value(key, name)
        config = self.paths("config")
        options = resolve_options(given, config[0] if config else None, _named)
        unset: dict[str, Any] = {
            field: path
            for field, path in self.report_files().items()
            if not getattr(options, field)
        }
        return replace(options, source_root=options.source_root or ".", **unset, **self.switches())

    def report_files(self) -> dict[str, str]:
        """Where the inputs alone send each report. An input that is set but empty turns it off."""
        files = {}
        for field, default in DEFAULT_FILES.items():
            name = field.replace("_", "-")
            paths = [default] if self._raw(name) is None else self.paths(name)
            if len(paths) == 1 and paths[0].lower() not in ("-", *_BOOLEANS):
                files[field] = paths[0]
        return files

    def _raw(self, name: str) -> str | None:
        """A runner keeps the hyphens of a name. A shell cannot, so it may use underscores."""
        variable = f"INPUT_{name.upper()}"
        return self._environment.get(variable, self._environment.get(variable.replace("-", "_")))

    def _items(self, name: str) -> list[str]:
        """People write a block of text as if it were YAML, with dashes, quotes and comments."""
        lines = (line.strip() for line in self.text(name).splitlines())
        items = (line if os.path.lexists(line) else _undressed(line) for line in lines)
        return [item for item in items if item]

    def _value(self, key: str, name: str) -> Any:
        kind, text = FIELDS[key].type, self.text(name)
        if kind is bool:
            return self._boolean(name)
        if kind is int:
            if not re.fullmatch(r"-?[0-9]{1,18}", text):
                raise UsageError(f"input {name}: should be a valid integer")
            return int(text)
        if key == "anchor":
            return self._local(text) if os.path.isabs(text) else text
        if key not in PATH_KEYS:
            return self._items(name) if kind == list[str] else text
        if text.lower() in _BOOLEANS:  # `write-baseline: false` would accept every finding
            raise UsageError(f"input {name}: should be a path, or empty for none, not {text}")
        paths = self.paths(name)
        if key in ("traces", "reports"):
            return paths
        if len(paths) != 1:
            raise UsageError(f"input {name}: should be one path")
        return paths[0]

    def _boolean(self, name: str) -> bool:
        value = _BOOLEANS.get(self.text(name).lower())
        if value is None:
            raise UsageError(f"input {name}: should be true or false")
        return value

    def _local(self, pattern: str) -> str:
        """The runner rewrites a host path only at the start of an input, so do the rest."""
        negation = "!" if pattern.startswith("!") else ""
        path = pattern.removeprefix("!")
        for name, variable in _MOUNTS.items():
            host, mount = self.text(name).removeprefix("@"), self._environment.get(variable)
            if host and mount and f"{path}/".startswith(f"{host}/"):
                path = mount + path[len(host) :]
        workspace = os.getcwd()
        if f"{path}/".startswith(f"{workspace}/"):
            path = path[len(workspace) + 1 :] or "."
        return negation + path


def _undressed(line: str) -> str:
    item = re.sub(r"^- +|(?:^|\s+)#(?:\s.*)?$", "", line)
    return re.sub(r"^!\s+", "!", re.sub(r"""^(["'])(.*)\1$""", r"\2", item))


def _named(key: str) -> str:
    return f"input {INPUT_NAMES.get(key, key)}"
