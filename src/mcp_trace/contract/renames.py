"""Finds the new name of something that is gone, and the templates that still cover a resource."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from fnmatch import fnmatchcase
from glob import escape
from typing import Any, Final

from mcp_trace.protocol.json_values import Json, as_object, member
from mcp_trace.protocol.variable_text import without_dates, without_ids_and_times

_VARIABLE: Final = re.compile(r"\{[^{}]*\}")
_BUILD_HASH: Final = re.compile(r"(?<=[-._])[0-9a-f]{8,15}(?=\.\w+$)")


def _arguments(definition: Json) -> list[str]:
    return sorted(as_object(member(definition, "inputSchema", "properties")))


_EVIDENCE: Final[tuple[Callable[[str, Json], Any], ...]] = (
    lambda name, _: re.sub(r"[\W_]", "", name).lower(),
    lambda _, definition: definition.get("description"),
    lambda _, definition: _arguments(definition) and definition,
    lambda _, definition: definition.get("name") or definition.get("title"),
    lambda name, _: without_variable_names(name) if "{" in name else None,
    lambda _, definition: len(_arguments(definition)) > 1 and _arguments(definition),
)
"""What a rename tends to leave as it was, the most telling first."""


def find_renames(gone: dict[str, Json], new: dict[str, Json]) -> dict[str, str]:
    """The likely new name for an old one, where just one of each shares some evidence."""
    gone, new, renames = dict(gone), dict(new), {}
    for evidence in _EVIDENCE:
        sharing: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, definitions in enumerate((gone, new)):
            for name, definition in definitions.items():
                if found := evidence(name, definition):
                    sharing[json.dumps(found, sort_keys=True)][side].append(name)
        for before, after in sharing.values():
            if len(before) == len(after) == 1:
                renames[before[0]] = after[0]
                del gone[before[0]], new[after[0]]
    return renames | _prefixed(gone, new)


def _prefixed(gone: dict[str, Json], new: dict[str, Json]) -> dict[str, str]:
    """A gateway puts a prefix before every name."""
    ends = ((name[m.end() :], name) for name in new for m in re.finditer(r"[_./:-]", name[:64]))
    return {end: name for end, name in ends if end in gone and gone[end] == new[name]}


def without_variable_names(template: str) -> str:
    """The names of path variables do not show in the URIs of a template."""
    return re.sub(r"\{([+#./]?)\w[^{},*]*\}", r"{\1}", template)


def lasting_part(uri: str) -> str:
    """A resource's URI without what another day, build or machine would change."""
    if uri.startswith("file:"):
        uri = "file:" + uri.rstrip("/").rpartition("/")[2]
    return _BUILD_HASH.sub("", without_dates(without_ids_and_times(uri)))


def covers_uri(template: str, uri: str) -> bool:
    pieces = _VARIABLE.split(template)
    may_hold_slashes = re.search(r"\{[+#/]|\*\}", template) is not None
    has_same_depth = "".join(pieces).count("/") == uri.count("/")
    return (may_hold_slashes or has_same_depth) and fnmatchcase(uri, "*".join(map(escape, pieces)))
