"""Keeps text from a trace from acting on a terminal or a CI runner."""

import json
import re
from collections.abc import Callable
from typing import Any, Final

_ESCAPES: Final = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
_NOT_PLAIN_ASCII: Final = re.compile(r"[^ -~]")
# A workflow command starts with `::` or `##[`. The runner's string comparison may skip non-ASCII
# characters, so these patterns allow any of them within those prefixes.
_BRACKET_COMMAND: Final = re.compile(r"(#[^\0-\x7f]*#[^\0-@\[-`{-\x7f]*)\[")
_BRACKET_COMMAND_IN_JSON: Final = re.compile(r"#(?=#[A-Za-z]*\[)")
_COLON_COMMAND: Final = re.compile(r"[^!-~]*:[^\0-\x7f]*(?=:)")


def log_line(text: str) -> str:
    """Any text as one line that is safe to print to a terminal or a runner's log."""
    if not text.isprintable():
        text = _NOT_PLAIN_ASCII.sub(_escape, text)
    if "#" in text:
        text = _BRACKET_COMMAND.sub(r"\1\\[", text)
    opening = _COLON_COMMAND.match(text)
    return f"{opening[0]}\\{text[opening.end() :]}" if opening else text


def short_line(text: str, limit: int = 600) -> str:
    """Like `log_line`, and at most `limit` characters long."""
    line = log_line(text[: limit + 1])
    return line if len(line) <= limit else line[: limit - 3] + "..."


def log_json(value: object, default: Callable[[Any], object] | None = None) -> str:
    """Indented JSON in ASCII, so that lone surrogates survive, with workflow commands escaped."""
    indented = json.dumps(value, default=default, indent=2)
    return _BRACKET_COMMAND_IN_JSON.sub(r"\\u0023", indented) + "\n"


def _escape(match: re.Match[str]) -> str:
    character = match[0]
    if character.isprintable():
        return character
    code = ord(character)
    return _ESCAPES.get(character) or (f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}")
