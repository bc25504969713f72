"""Short strings that are likely to match a regular expression. The caller must check each."""

import importlib
import re
import string
import warnings
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, Final

# The standard library has no public way to walk a pattern.
_parser: Any = importlib.import_module("re._parser")

_LONGEST: Final = 1024
_MOST: Final = 600
_ALPHABET: Final = (
    f"{string.ascii_lowercase}1234567890{string.ascii_uppercase}_- .{string.punctuation}é"
)
_CATEGORIES: Final = {"DIGIT": "[0-9]", "SPACE": r"\s", "WORD": "[A-Za-z0-9_]"}


def with_plain_hyphens(pattern: str) -> str:
    """JavaScript reads the hyphen in `[\\w-.]` as itself, and other engines refuse it."""
    return re.sub(r"(?<!\\)(\\[wds])-(?=[^\]\[]+\])", r"\1\\-", pattern)


def parsed(pattern: str) -> Any:
    """The pattern's nodes, each a kind and a detail; None if Python cannot read it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _parser.parse(re.sub(r"\(\?<(?=\w)", "(?P<", with_plain_hyphens(pattern)))
    except (re.error, OverflowError, RecursionError):
        return None


def samples(pattern: str, length: int = 0) -> list[str]:
    """The plainest string, then others that each differ from it in one choice.

    With `length`, the choices include each repeat that brings the string to that length.
    Look-arounds are ignored.
    """
    if (nodes := parsed(re.sub(r"\\p\{\w+\}", r"\\w", pattern))) is None:
        return []
    try:
        found = _sequence(nodes, 0)
        return _sequence(nodes, length - len(found[0])) if length > len(found[0]) else found
    except (ValueError, OverflowError, RecursionError):
        return []


def _distinct(texts: Iterator[str]) -> list[str]:
    return list(dict.fromkeys(islice(texts, _MOST)))


def _sequence(nodes: Any, extra: int) -> list[str]:
    choices = [_node(str(kind), detail, extra) for kind, detail in nodes]
    plain = [texts[0] for texts in choices]
    # Every node gets its turn before any gets a second, since the list is cut short.
    varied = (
        "".join([*plain[:at], texts[turn], *plain[at + 1 :]])
        for turn in range(1, max(map(len, choices), default=0))
        for at, texts in enumerate(choices)
        if turn < len(texts)
    )
    return _distinct(chain(["".join(plain)], varied))


def _node(kind: str, detail: Any, extra: int) -> list[str]:
    match kind:
        case "LITERAL":
            return [chr(detail)]
        case "ANY":
            return list(_ALPHABET)
        case "NOT_LITERAL":
            return [char for char in _ALPHABET if char != chr(detail)]
        case "IN":
            return _from_class(detail)
        case "BRANCH":
            branches = [_sequence(branch, extra) for branch in detail[1]]
            return _distinct(chain((texts[0] for texts in branches), *branches))
        case "SUBPATTERN":
            return _sequence(detail[-1], extra)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            return _repeated(detail[0], int(detail[1]), _sequence(detail[2], extra), extra)
    return [""]


def _repeated(least: int, most: int, units: list[str], extra: int) -> list[str]:
    unit, usual = units[0], min(max(least, 1), most)
    if len(unit) * usual > _LONGEST:
        raise ValueError("too long")
    longest = min(most, 300 // (len(unit) or 1))
    padded = usual - (-extra // (len(unit) or 1))
    counts = [n for n in (usual, padded, least, usual + 1, longest) if least <= n <= most]
    others = (unit * (usual - 1) + other for other in units[1:] if usual)
    mixed = (unit + other for other in units[1:] if usual < 2 <= most)
    return _distinct(chain((unit * count for count in counts), others, mixed))


def _from_class(members: Any) -> list[str]:
    named = [(str(kind), detail) for kind, detail in members]
    ends = ([d] if k == "LITERAL" else d for k, d in named if k in ("LITERAL", "RANGE"))
    found = [
        char
        for char in dict.fromkeys([*_ALPHABET, *map(chr, chain(*ends))])
        if is_in_class(named, char)
    ]
    if not found:
        raise ValueError("no character fits")
    return found


def is_in_class(members: list[tuple[str, Any]], char: str) -> bool:
    negated = members[0][0] == "NEGATE"
    return any(_matches(kind, detail, char) for kind, detail in members) != negated


def _matches(kind: str, detail: Any, char: str) -> bool:
    if kind == "CATEGORY":
        name = str(detail)
        is_in = re.match(_CATEGORIES[name.rpartition("_")[2]], char) is not None
        return is_in != ("_NOT_" in name)
    if kind == "RANGE":
        return bool(detail[0] <= ord(char) <= detail[1])
    return kind == "LITERAL" and ord(char) == detail
