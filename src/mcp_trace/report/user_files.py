"""Reads the small files that people edit: the config, the baseline and stored reports."""

import json
import sys
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from mcp_trace.errors import UsageError
from mcp_trace.protocol.strict_json import DECODER, DuplicateKey


def read_text(path: str, what: str) -> str:
    try:
        data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise UsageError(f"{path}: the {what} cannot be read: {cause}") from None
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}:{line}: this is not UTF-8; save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_json(path: str, text: str) -> Any:
    try:
        return DECODER.decode(text)
    except DuplicateKey as error:
        line = line_of(text, f'"{error.key}"')
        raise UsageError(f"{path}:{line}: an object has {error.key!r} twice; keep one") from None
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}:{error.lineno}: this is not JSON: {_why(error)}") from None
    except (RecursionError, ValueError):
        raise UsageError(f"{path}:1: a value is too deep, too long or not JSON") from None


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


def first_fault(error: ValidationError) -> tuple[tuple[int | str, ...], str]:
    """Where a value does not fit its model, and how, in plain words."""
    fault = error.errors()[0]
    if fault["type"] == "missing":
        return fault["loc"], "is missing"
    if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return fault["loc"], "is unknown"
    message = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
    message = message.replace("greater than or equal to", "at least")
    return fault["loc"], message.replace("less than or equal to", "at most")
