"""The boundary that every report, baseline and contract passes before it is written."""

import dataclasses
import json
import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import Any, Final, TypeVar
from urllib.parse import quote

from mcp_trace.protocol.pointers import escape_step
from mcp_trace.secrets.patterns import MASK, is_secret_name, replace_spans
from mcp_trace.secrets.seen import SHORTEST_SECRET, is_plain_word
from mcp_trace.secrets.text import mask, without_colour

T = TypeVar("T")

# These fields hold our own words or the user's, and other programs rely on them.
_KEPT_FIELDS: Final = frozenset(
    {"path", "trace", "fingerprint", "check", "clause", "clauses", "revision", "accepted"}
)
# These hold paths and patterns, in which text that merely looks random is no secret.
_EXACT_FIELDS: Final = frozenset({"error", "errors", "reason", "pattern", "uriTemplate"})
_SHORTEST_CUT_NAME: Final = 60
"""A long subject is cut with no mark."""
_DEFAULTS: Final = ("default", "const", "example", "examples")


class Masker:
    """Masks by pattern, and masks the given secrets wherever they stand."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets = sorted({spelling for s in secrets for spelling in _spellings(s)})
        self._whole = set(self._secrets)
        self._lengths: dict[str, set[int]] = {}
        """The lengths of the secrets that begin with each few characters."""
        for secret in self._secrets:
            self._lengths.setdefault(secret[:SHORTEST_SECRET], set()).add(len(secret))
        self._done: dict[tuple[str, bool], str] = {}

    def mask(self, value: T) -> T:
        """A copy of any nest of dataclasses, dicts, lists and tuples, with all its text masked."""
        masked: T = self._walk(value, "")
        return masked

    def _walk(self, value: Any, name: str) -> Any:
        if value is None or isinstance(value, int):
            return value
        if isinstance(value, str):
            return self._text(value, by_shape=name not in _EXACT_FIELDS)
        if isinstance(value, (list, tuple)):
            items = [self._walk(item, name) for item in value]
            return getattr(value, "_make", type(value))(items)
        if isinstance(value, dict):
            if name == "properties":
                value = {key: _without_defaults(key, schema) for key, schema in value.items()}
            return self._walk_dict(value)
        if not dataclasses.is_dataclass(value) or isinstance(value, type):
            return value
        changes = {}
        for field in value.__dataclass_fields__:
            old = getattr(value, field)
            if not old or isinstance(old, int) or field in _KEPT_FIELDS:
                continue
            if (new := self._walk(old, field)) != old:
                changes[field] = new
        return dataclasses.replace(value, **changes) if changes else value

    def _walk_dict(self, value: dict[Any, Any]) -> dict[Any, Any]:
        masked: dict[Any, Any] = {}
        for key, item in value.items():
            name = self._walk(key, "")
            is_count = type(item) is type(masked.get(name)) is int  # Two keys may become one.
            masked[name] = masked[name] + item if is_count else self._walk(item, key)
        return masked

    def _text(self, text: str, by_shape: bool) -> str:
        if (text, by_shape) not in self._done:
            masked = mask(self._without_known(text), by_shape=by_shape)
            self._done[text, by_shape] = self._done[masked, by_shape] = masked
        return self._done[text, by_shape]

    def _without_known(self, text: str) -> str:
        if not self._secrets:
            return text
        visible = without_colour(text)
        spans: list[tuple[int, int]] = []
        for start in range(len(visible) - SHORTEST_SECRET + 1):
            is_start = visible[start : start + SHORTEST_SECRET] in self._lengths
            if is_start and (end := self._end_of_secret(visible, start)):
                if spans and start < spans[-1][1]:
                    start, before = spans.pop()
                    end = max(end, before)
                spans.append((start, end))
        return replace_spans(visible, spans) if spans else text

    def _end_of_secret(self, text: str, start: int) -> int | None:
        lengths = sorted(self._lengths[text[start : start + SHORTEST_SECRET]], reverse=True)
        # A secret also counts if the text was shortened in the middle of it.
        rest, cut, _ = text[start : start + lengths[0]].partition("…")
        if cut or (len(text) >= _SHORTEST_CUT_NAME and len(rest) < lengths[0]):
            index = bisect_left(self._secrets, rest)
            is_start = any(secret.startswith(rest) for secret in self._secrets[index : index + 1])
            if is_start and (cut or not is_plain_word(rest)):
                return start + len(rest)
        end = next((start + n for n in lengths if text[start : start + n] in self._whole), None)
        return None if end is None or _is_part_of_a_name(text, start, end) else end


def _spellings(secret: str) -> set[str]:
    """As it stands in JSON, a URL, a JSON pointer, and a subject, which has `#` for each number."""
    spellings = {
        secret,
        json.dumps(secret)[1:-1],
        json.dumps(secret, ensure_ascii=False)[1:-1],
        quote(secret, safe="", errors="backslashreplace"),
        escape_step(secret),
        re.sub(r"\d+", "#", secret),
    }
    return {spelling for spelling in spellings if len(spelling) >= SHORTEST_SECRET}


def _is_part_of_a_name(text: str, start: int, end: int) -> bool:
    """A password that is a plain word must not change the names that happen to hold that word."""
    around = text[max(start - 1, 0) : start] + text[end : end + 1]
    return is_plain_word(text[start:end]) and (
        not around or re.search(r"[\w-]", around) is not None
    )


def _without_defaults(name: Any, schema: Any) -> Any:
    if not (isinstance(name, str) and is_secret_name(name) and isinstance(schema, dict)):
        return schema
    given = (key for key in _DEFAULTS if schema.get(key) and schema[key] is not True)
    return schema | {key: [MASK] if key == "examples" else MASK for key in given}
