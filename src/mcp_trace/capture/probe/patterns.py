"""A short string that matches a regular expression."""

import importlib
import re
import string
import warnings
from typing import Any

# The standard library has no public way to walk a pattern.
_parser: Any = importlib.import_module("re._parser")

_LONGEST = 1024
_ALPHABET = string.ascii_lowercase + "1234567890" + string.ascii_uppercase + "_- ./:@+#"
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


def matching(pattern: str, repeats: int = 1) -> str | None:
    """Repeats each repeatable part `repeats` times, if allowed. Look-arounds are ignored."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _sequence(_parser.parse(re.sub(r"\(\?<(?=\w)", "(?P<", pattern)), repeats)
    except (re.error, ValueError, OverflowError, RecursionError):
        return None


def _sequence(nodes: Any, repeats: int) -> str:
    return "".join(_node(str(kind), detail, repeats) for kind, detail in nodes)


def _node(kind: str, detail: Any, repeats: int) -> str:
    match kind:
        case "LITERAL":
            return chr(detail)
        case "ANY":
            return "a"
        case "NOT_LITERAL":
            return "b" if chr(detail) == "a" else "a"
        case "IN":
            return _from_class(detail)
        case "BRANCH":
            return _sequence(detail[1][0], repeats)
        case "SUBPATTERN":
            return _sequence(detail[-1], repeats)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, body = detail
            unit, times = _sequence(body, repeats), int(min(max(least, repeats), most))
            if len(unit) * times > _LONGEST:
                raise ValueError("too long")
            return unit * times
    return ""


def _from_class(members: Any) -> str:
    named = [(str(kind), detail) for kind, detail in members]
    negated = named[0][0] == "NEGATE"
    own = [chr(d if k == "LITERAL" else d[0]) for k, d in named if k in ("LITERAL", "RANGE")]
    for char in (*_ALPHABET, *own):
        if any(_matches(kind, detail, char) for kind, detail in named) != negated:
            return char
    raise ValueError("no character fits")


def _matches(kind: str, detail: Any, char: str) -> bool:
    if kind == "CATEGORY":
        name = str(detail)
        return bool(re.match(_CATEGORIES[name.rpartition("_")[2]], char)) != ("_NOT_" in name)
    if kind == "RANGE":
        return bool(detail[0] <= ord(char) <= detail[1])
    return kind == "LITERAL" and ord(char) == detail
