"""Decodes JSON without changing it: what cannot be kept as it was written is refused."""

import json
import math
import re
import sys
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, Final

import msgspec

from mcp_trace.trace import errors
from mcp_trace.trace.source import Source

_PIECE_BYTES: Final = 1 << 18
_ALL_BUT_STRUCTURE: Final = bytes(set(range(256)) - set(b'"[]{}'))
_TO_STEPS: Final = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_ESCAPED_COLON: Final = re.compile(rb"\\u003[aA]")
# What is left of a literal, a number or an escape when the text stops in the middle of it.
_UNFINISHED: Final = re.compile(
    r"(?:t(?:ru?)?|f(?:a(?:ls?)?)?|n(?:ul?)?|-|\.|[eE][-+]?|\\|\\?u[0-9a-fA-F]{0,4})?\s*"
)

decode_quickly: Final = msgspec.json.Decoder().decode
_encode: Final = msgspec.json.Encoder().encode
# What msgspec raises for text that the standard library may still read, or explain.
QUICK_FAILURES: Final = (msgspec.MsgspecError, ValueError, RecursionError)


class Refusal(Exception):
    """A value that cannot be kept. Whoever knows its place makes it an error."""

    def __init__(self, kind: type[errors.TraceError], cause: str, fix: str) -> None:
        self.kind, self.cause, self.fix = kind, cause, fix

    def at(self, source: Source, line: int) -> errors.TraceError:
        return self.kind(source.path, line, self.cause, self.fix)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        for key, value in pairs:
            # By repr, since 1, 1.0 and True are equal.
            if value is not members[key] and repr(value) != repr(members[key]):
                from mcp_trace.trace.redaction import excerpt

                cause = f"the key {excerpt(key, 60)} is a duplicate: one object gives it two values"
                fix = "parsers disagree on which counts, so have the sender write it once"
                raise Refusal(errors.DuplicateKey, cause, fix)
    return members


def _constant(name: str) -> None:
    fix = "JSON has no such number, so write null, or record the message's text with `raw: true`"
    raise Refusal(errors.NotJson, f"{name} is not JSON", fix)


def _float(text: str) -> float:
    if math.isinf(number := float(text)):
        raise Refusal(errors.TooLarge, "a number is too large for a double", "send it as a string")
    return number


def _int(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        cause = f"an integer has more than {sys.get_int_max_str_digits()} digits"
        raise Refusal(errors.TooLarge, cause, "send it as a string") from None


DECODER: Final = json.JSONDecoder(
    object_pairs_hook=_object, parse_constant=_constant, parse_float=_float, parse_int=_int
)


def decode(text: bytes, source: Source, line: int) -> Any:
    """The value of one JSON text. Raises `NotJson` or `BadEncoding` if it is not one."""
    try:
        value = decode_quickly(text)
        if kept_every_member(text, value):
            check_depth(text, source, line)
            return value
    except QUICK_FAILURES:
        pass
    try:
        value = DECODER.decode(text.decode())
    except UnicodeDecodeError as error:
        raise not_utf8(error, source, line) from None
    except json.JSONDecodeError as error:
        raise not_json(error, source, line) from None
    except Refusal as refusal:
        raise refusal.at(source, line) from None
    except RecursionError:
        raise too_deep(source, line, past_limit=is_too_deep(text, source)) from None
    check_depth(text, source, line)
    return value


def kept_every_member(text: bytes, decoded: object) -> bool:
    """A cheap proof that no duplicate key was lost: each member has a colon, and none went."""
    return text.count(b":") == _encode(decoded).count(b":") and not (
        b"\\" in text and _ESCAPED_COLON.search(text)
    )


def stops_early(error: json.JSONDecodeError) -> bool:
    """Whether the text is the beginning of a JSON value."""
    return error.msg.startswith("Unterminated string") or bool(
        _UNFINISHED.fullmatch(error.doc, error.pos)
    )


def depths(text: bytes) -> Iterator[list[int]]:
    """The nesting depth after each bracket outside a string, a piece of the text at a time."""
    text = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    depth, in_string = 0, False
    for start in range(0, len(text), _PIECE_BYTES):
        parts = text[start : start + _PIECE_BYTES].translate(_TO_STEPS, _ALL_BUT_STRUCTURE)
        between_quotes = parts.split(b'"')
        steps = memoryview(b"".join(between_quotes[in_string::2])).cast("b")
        in_string ^= len(between_quotes) % 2 == 0
        if levels := list(accumulate(steps, initial=depth))[1:]:
            depth = levels[-1]
            yield levels


def is_too_deep(text: bytes, source: Source) -> bool:
    limit = source.limits.max_depth
    if len(text) <= limit or text.count(b"{") + text.count(b"[") <= limit:
        return False
    return any(max(levels) > limit for levels in depths(text))


def check_depth(text: bytes, source: Source, line: int) -> None:
    if is_too_deep(text, source):
        raise too_deep(source, line, past_limit=True)


def too_deep(source: Source, line: int, *, past_limit: bool) -> errors.TooDeep:
    if past_limit:
        cause = f"the JSON is nested more than {source.limits.max_depth} levels deep"
        return errors.TooDeep(source.path, line, cause, "raise --max-depth to read it")
    cause = "the JSON is nested more deeply than Python can decode"
    return errors.TooDeep(source.path, line, cause, "no flag lifts this, so flatten the value")


def not_json(error: json.JSONDecodeError, source: Source, line: int) -> errors.NotJson:
    what = error.msg.removesuffix(" at").removesuffix(" starting")
    cause = f"this is not valid JSON ({what[0].lower()}{what[1:]} at column {error.colno})"
    return errors.NotJson(source.path, line, cause, "correct the line or record again")


def not_utf8(error: UnicodeDecodeError, source: Source, line: int) -> errors.BadEncoding:
    cause = f"the byte 0x{error.object[error.start]:02X} is not valid UTF-8"
    return errors.BadEncoding(source.path, line, cause, "save the file as UTF-8")


def is_start_of_value(text: str) -> bool:
    """Whether the text begins a JSON object or batch, and stops before its end."""
    if not text.lstrip().startswith(("{", "[{")):
        return False
    try:
        DECODER.decode(text)
    except json.JSONDecodeError as error:
        return stops_early(error)
    except (Refusal, RecursionError):
        pass
    return False
