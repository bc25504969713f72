"""Reads the small files that people edit: the config, the baseline and stored reports."""

import codecs
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcp_trace.errors import UsageError

if TYPE_CHECKING:
    from pydantic import ValidationError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: str, what: str) -> str:
    try:
        data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise UsageError(f"{path}: the {what} cannot be read: {cause}") from None
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}:{line}: this is not UTF-8; save the file as UTF-8") from None
    if "\0" in text:
        raise UsageError(f"{path}:1: this is not UTF-8 text; save the file as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_json(path: str, text: str) -> Any:
    def refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = dict(pairs)
        if len(members) < len(pairs):
            names = [name for name, _ in pairs]
            name = next(name for name in members if names.count(name) > 1)
            line = line_of(text, f'"{name}"')
            raise UsageError(f"{path}:{line}: an object has {name!r} twice; keep one")
        return members

    try:
        return json.loads(text, object_pairs_hook=refuse_repeats)
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}:{error.lineno}: this is not JSON: {_why(error)}") from None
    except UsageError:
        raise
    except (RecursionError, ValueError):
        raise UsageError(f"{path}:1: a value is too deep or too long to read") from None


def _why(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not rest.strip():
        return "the file is cut short" if before else "the file is empty"
    if rest.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        return "it holds a merge conflict; resolve it"
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments; remove it"
    if before.endswith(",") and rest[0] in "]}":
        return f"remove the comma before the {rest[0]}"
    return f"{error.msg}, at column {error.colno}"


def line_of(text: str, word: str, after: int = 0) -> int:
    """The line of the first `word` from offset `after` on, or else of that offset."""
    return text.count("\n", 0, max(text.find(word, after), after)) + 1


def first_fault(error: "ValidationError") -> tuple[tuple[int | str, ...], str]:
    """Where a value does not fit its model, and how, in plain words."""
    fault = error.errors()[0]
    is_unknown = fault["type"] in ("extra_forbidden", "unexpected_keyword_argument")
    plain = "is missing" if fault["type"] == "missing" else "is unknown" * is_unknown
    said = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
    return fault["loc"], plain or said
