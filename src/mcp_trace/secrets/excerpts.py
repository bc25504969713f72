"""Quotes a value from a trace as one short line, with its secrets masked."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from json.encoder import encode_basestring
from typing import Final

from mcp_trace.secrets.patterns import MASK, is_doubtful_secret, is_paired_secret, is_secret_name
from mcp_trace.secrets.text import is_secret_flag, mask

_UNPRINTABLE: Final = (
    "[\x7f-\x9f\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff\ufffe\uffff]"
)
# How far past an excerpt's end a string is read, to recognise a secret that starts inside it.
_LOOKAHEAD: Final = 512
_IN_WORD: Final = r"[^\s\"',;\x80-\U0010ffff]"
_LAST_WORD: Final = rf"(?<!{_IN_WORD}){_IN_WORD}*\Z"


def excerpt(value: object, limit: int = 160) -> str:
    """One line of JSON-like text, of at most `limit` characters, with secrets masked."""
    text = ""
    stack = [_pieces(value, limit, secret=False)]
    while stack and len(text) <= limit:
        piece = next(stack[-1], None)
        if piece is None:
            stack.pop()
        elif isinstance(piece, str):
            text += piece
        else:
            stack.append(_pieces(piece[0], limit, secret=piece[1]))
    return text if len(text) <= limit else text[: max(limit - 1, 0)] + "…"


def _pieces(value: object, limit: int, secret: bool) -> Iterator[str | tuple[object, bool]]:
    """Yields text to show, and for each nested value a pair: the value, and if it is secret."""
    if isinstance(value, str) and not secret:
        yield _quote(value, limit)
    elif isinstance(value, Mapping):
        yield "{"
        for index, (key, item) in enumerate(value.items()):
            yield f"{', ' if index else ''}{_quote(str(key), limit)}: "
            # The object under a secret's name is most often that argument's schema.
            inherited = secret and key not in ("type", "description", "title", "format")
            is_named = is_secret_name(str(key)) or is_paired_secret(key, value)
            yield item, inherited or is_named or is_doubtful_secret(str(key), item)
        yield "}"
    elif isinstance(value, list | tuple):
        yield "["
        for index, item in enumerate(value):
            yield ", " if index else ""
            before = value[index - 1] if index else None
            yield item, secret or (isinstance(before, str) and is_secret_flag(before))
        yield "]"
    elif value is None or isinstance(value, bool):
        yield json.dumps(value)
    elif secret and value != "":
        yield f'"{MASK}"'
    elif isinstance(value, int) and value.bit_length() > 2000:
        yield f"<an integer of {value.bit_length()} bits>"
    elif isinstance(value, int | float):
        yield json.dumps(value)
    else:
        yield _quote(value if isinstance(value, str) else f"<{type(value).__name__}>", limit)


def _quote(text: str, limit: int) -> str:
    return _quote_start(text[: limit + _LOOKAHEAD + 1], limit)


@lru_cache(maxsize=1024)  # A faulty server causes the same few words to be quoted again and again.
def _quote_start(text: str, limit: int) -> str:
    if len(text) <= limit + _LOOKAHEAD:
        shown = mask(text)
    else:
        # The word that the cut splits may be a secret that only its end would give away.
        shown = mask(re.sub(_LAST_WORD, "", text[: limit + _LOOKAHEAD])) + "…"
    quoted = encode_basestring(shown[: limit + 1])
    return re.sub(_UNPRINTABLE, lambda found: f"\\u{ord(found[0]):04x}", quoted)
