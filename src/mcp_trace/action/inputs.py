"""Turns the Action's inputs into options."""

import os
import re
from collections.abc import Mapping
from typing import Any, Final

from pydantic import TypeAdapter, ValidationError

from mcp_trace.errors import UsageError
from mcp_trace.render import FORMATS
from mcp_trace.run.config import resolve_options
from mcp_trace.run.option_types import Group
from mcp_trace.run.options import OPTIONS, Option, Options, find_option

FILE_OPTIONS: Final = [format.file_option for format in FORMATS.values() if format.file_option]
"""Each has an output of the same name."""
DEFAULT_FILES: Final = {
    format.file_option: format.action_file
    for format in FORMATS.values()
    if format.file_option and format.action_file
}
"""The file options that have a default in the Action."""

_BOOLEANS: Final = {"true": True, "false": False}
_MOUNTS: Final = {"host-workspace": "GITHUB_WORKSPACE", "host-temp": "RUNNER_TEMP"}


class Inputs:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment

    def text(self, name: str) -> str:
        return (self._raw(name) or "").strip()

    def action_only(self) -> dict[str, Any]:
        """The values of the options that only the Action has."""
        own = (option for option in OPTIONS.values() if option.about.group is Group.ACTION)
        return {option.name: self._value(option) for option in own if self.text(option.input_name)}

    def paths(self, name: str) -> list[str]:
        return [self._in_container(item) for item in self._items(name)]

    def options(self) -> Options:
        # The runner cannot say whether a value is the default, so the config wins over a default.
        given = {
            name: self._value(option)
            for name, option in OPTIONS.items()
            if self.text(option.input_name) not in ("", DEFAULT_FILES.get(name))
        }
        config = self.paths("config")
        options = resolve_options(given, config[0] if config else None, _input_label)
        defaults = {"source_root": ".", **self.report_files()}
        return options.replace(
            **{name: value for name, value in defaults.items() if not getattr(options, name)}
        )

    def report_files(self) -> dict[str, str]:
        """Where the inputs alone send each report. An input that is set but empty turns it off."""
        files = {}
        for field in FILE_OPTIONS:
            name, default = OPTIONS[field].input_name, DEFAULT_FILES.get(field)
            paths = [default] if default and self._raw(name) is None else self.paths(name)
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
        items = (line if os.path.lexists(line) else _without_yaml_syntax(line) for line in lines)
        return [item for item in items if item]

    def _value(self, option: Option) -> Any:
        name, kind = option.input_name, option.type
        text = self.text(name)
        if kind is bool:
            if text.lower() not in _BOOLEANS:
                raise UsageError(f"input {name}: should be true or false")
            return _BOOLEANS[text.lower()]
        if option.name == "anchor":
            return self._in_container(text) if os.path.isabs(text) else text
        if not option.about.is_path:
            return self._items(name) if kind == list[str] else _converted(text, kind)
        if text.lower() in _BOOLEANS:  # `write-baseline: false` would accept every finding
            raise UsageError(f"input {name}: should be a path, or empty for none, not {text}")
        paths = self.paths(name)
        if kind == list[str]:
            return paths
        if len(paths) != 1:
            raise UsageError(f"input {name}: should be one path")
        return paths[0]

    def _in_container(self, pattern: str) -> str:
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


def _converted(text: str, kind: Any) -> Any:
    try:
        return TypeAdapter(kind).validate_strings(text)
    except ValidationError:
        return text  # `parse_options` refuses it, with the same message as for a config file.


def _without_yaml_syntax(line: str) -> str:
    item = re.sub(r"^- +|(?:^|\s+)#(?:\s.*)?$", "", line)
    return re.sub(r"^!\s+", "!", re.sub(r"""^(["'])(.*)\1$""", r"\2", item))


def _input_label(key: str) -> str:
    option = find_option(key)
    return f"input {option.input_name if option else key}"
