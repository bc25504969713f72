"""Decodes JSON without losing anything: no duplicate key, NaN or overflowing number gets by."""

import json
import math
import re
import sys
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, Final

import msgspec

from mcp_trace.protocol.capabilities import CAPABILITY_FOR
from mcp_trace.protocol.json_values import as_list, member

# What decoding can raise, whether msgspec or the standard library does it.
FAILURES: Final = (ValueError, RecursionError, msgspec.MsgspecError)

REPLACED: Final = "mcp-trace:replaced"
"""Two input requests under one key break a clause, so they are kept for a check to find: the last
one holds the earlier ones in this member."""

_ESCAPED_COLON: Final = re.compile(rb"\\u003[aA]")
# What is left of a literal, a number or an escape when the text stops in the middle of it.
_UNFINISHED: Final = re.compile(
    r"(?:t(?:ru?)?|f(?:a(?:ls?)?)?|n(?:ul?)?|-|\.|[eE][-+]?|\\|\\?u[0-9a-fA-F]{0,4})?\s*"
)
_PIECE_BYTES: Final = 1 << 18
_ALL_BUT_QUOTES_AND_BRACKETS: Final = bytes(set(range(256)) - set(b'"[]{}'))
# Read as signed bytes, an opening bracket becomes +1 and a closing one -1.
_BRACKETS_TO_STEPS: Final = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")


class DuplicateKey(ValueError):
    """An object gives `key` two different values."""

    def __init__(self, key: str) -> None:
        super().__init__("an object gives one key two values")
        self.key = key


class NumberTooLarge(ValueError):
    """A number is valid JSON, but Python cannot hold it."""


def _is_input_request(value: object) -> bool:
    method = member(value, "method")
    return type(method) is str and method in CAPABILITY_FOR and member(value, "id") is None


def _parse_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        for key, value in pairs:
            if value is not members[key] and _is_input_request(members[key]):
                members[key][REPLACED] = earlier = as_list(members[key].get(REPLACED))
                earlier.append(value)
            # The values are compared by repr, since 1, 1.0 and True are equal.
            elif value is not members[key] and repr(value) != repr(members[key]):
                raise DuplicateKey(key)
    return members


def refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def _parse_float(text: str) -> float:
    if math.isinf(number := float(text)):
        raise NumberTooLarge("a number is too large for a double")
    return number


def _parse_int(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        digits = sys.get_int_max_str_digits()
        raise NumberTooLarge(f"an integer has more than {digits} digits") from None


DECODER: Final = json.JSONDecoder(
    object_pairs_hook=_parse_object,
    parse_constant=refuse_constant,
    parse_float=_parse_float,
    parse_int=_parse_int,
)


def decode(text: bytes) -> Any:
    """The value of one JSON text in UTF-8. Raises one of `FAILURES`."""
    try:
        value = msgspec.json.decode(text)
        if kept_every_member(text, value):
            return value
    except FAILURES:
        pass
    # The standard library is slower, but sees duplicate keys and says where a text goes wrong.
    return DECODER.decode(text.decode())


def kept_every_member(text: bytes, decoded: object) -> bool:
    """Whether decoding surely dropped no member, such as the first of two with one key.

    Each member has a colon, so none was dropped if encoding the value again gives as many colons.
    """
    if b"\\" in text and _ESCAPED_COLON.search(text):
        return False
    return text.count(b":") == msgspec.json.encode(decoded).count(b":")


def stops_early(error: json.JSONDecodeError) -> bool:
    """Whether decoding failed only because the text ends before the value does."""
    return error.msg.startswith("Unterminated string") or bool(
        _UNFINISHED.fullmatch(error.doc, error.pos)
    )


def is_start_of_value(text: str) -> bool:
    """Whether the text begins a JSON object or batch, and stops before its end."""
    if not text.lstrip().startswith(("{", "[{")):
        return False
    try:
        DECODER.decode(text)
    except FAILURES as failure:
        return isinstance(failure, json.JSONDecodeError) and stops_early(failure)
    return False


def is_too_deep(text: bytes, limit: int) -> bool:
    if len(text) <= limit or text.count(b"{") + text.count(b"[") <= limit:
        return False
    return any(max(levels) > limit for levels in depths(text))


def depths(text: bytes) -> Iterator[list[int]]:
    """The nesting depth after each bracket outside a string, a piece of the text at a time."""
    # With the escapes gone, each quote opens or closes a string.
    text = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    depth, in_string = 0, False
    for start in range(0, len(text), _PIECE_BYTES):
        piece = text[start : start + _PIECE_BYTES]
        parts = piece.translate(_BRACKETS_TO_STEPS, _ALL_BUT_QUOTES_AND_BRACKETS).split(b'"')
        outside_strings = parts[1::2] if in_string else parts[::2]
        steps = memoryview(b"".join(outside_strings)).cast("b")
        if len(parts) % 2 == 0:
            in_string = not in_string
        if levels := list(accumulate(steps, initial=depth))[1:]:
            depth = levels[-1]
            yield levels
