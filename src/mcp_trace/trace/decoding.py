"""Decodes JSON within a file's limits, and turns each failure into an error for the user."""

import json
from typing import Any

from mcp_trace.protocol import strict_json
from mcp_trace.secrets import excerpt
from mcp_trace.trace import errors
from mcp_trace.trace.source import Source


def decode(text: bytes, source: Source, line: int) -> Any:
    """The value of one JSON text. Raises `NotJson` or `BadEncoding` if it is not one."""
    try:
        value = strict_json.decode(text)
    except strict_json.FAILURES as failure:
        raise explain(failure, text, source, line) from None
    check_depth(text, source, line)
    return value


def check_depth(text: bytes, source: Source, line: int) -> None:
    if strict_json.is_too_deep(text, source.limits.max_depth):
        raise source.too_deep(line)


def explain(failure: Exception, text: bytes, source: Source, line: int) -> errors.TraceError:
    """The error to report when decoding `text` raised `failure`."""
    path = source.path
    match failure:
        case UnicodeDecodeError():
            cause = f"the byte 0x{failure.object[failure.start]:02X} is not valid UTF-8"
            return errors.BadEncoding(path, line, cause, "save the file as UTF-8")
        case json.JSONDecodeError():
            what = failure.msg.removesuffix(" at").removesuffix(" starting")
            what = f"{what[0].lower()}{what[1:]} at column {failure.colno}"
            cause = f"this is not valid JSON ({what})"
            return errors.NotJson(path, line, cause, "correct the line or record again")
        case strict_json.DuplicateKey():
            key = excerpt(failure.key, 60)
            cause = f"the key {key} is a duplicate: one object gives it two values"
            fix = "parsers disagree on which counts, so have the sender write it once"
            return errors.DuplicateKey(path, line, cause, fix)
        case strict_json.NumberTooLarge():
            return errors.TooLarge(path, line, str(failure), "send it as a string")
        case RecursionError() if strict_json.is_too_deep(text, source.limits.max_depth):
            return source.too_deep(line)
        case RecursionError():
            cause = "the JSON is nested more deeply than Python can decode"
            return errors.TooDeep(path, line, cause, "no flag lifts this, so flatten the value")
    fix = "JSON has no such number, so write null, or record the message's text with `raw: true`"
    return errors.NotJson(path, line, str(failure), fix)
