"""Reads the YAML at the top of a SKILL.md, and compares it with its JSON form."""

import re
from typing import Final

from mcp_trace.protocol.json_values import Json

_FRONTMATTER: Final = re.compile(r"---[ \t]*\r?\n(.*?)^---[ \t]*\r?$", re.DOTALL | re.MULTILINE)
_DATE: Final = re.compile(r"\d{4}-\d\d-\d\d")
_MOST_CHARACTERS: Final = 20_000


def split_off(data: bytes) -> str | None:
    found = _FRONTMATTER.match(data.decode("utf-8-sig", "replace"))
    return found[1] if found else None


def read_frontmatter(data: bytes) -> Json | None:
    """Every scalar stays text, because versions of YAML disagree on what `no` or `010` is."""
    import yaml  # Few runs need it, and it is slow to load.

    text = split_off(data)
    if text is None or len(text) > _MOST_CHARACTERS or "<<:" in text:
        return None
    try:
        fields = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError):
        return None
    return fields if type(fields) is dict else None


def first_difference(written: Json, given: Json) -> str | None:
    """The first field that only one of the two has, or in which they surely differ."""
    for field in {**written, **given}:
        if field not in written or field not in given or _differ(written[field], given[field]):
            return field
    return None


def _differ(written: object, given: object) -> bool:
    if type(written) is dict:
        return type(given) is not dict or first_difference(written, given) is not None
    if type(written) is list:
        if type(given) is not list or len(written) != len(given):
            return True
        return any(map(_differ, written, given))
    if type(given) is str:
        # A parser may write a date out in full.
        return str(written).split() != given.split() and not _DATE.match(str(written))
    return type(given) in (dict, list)
