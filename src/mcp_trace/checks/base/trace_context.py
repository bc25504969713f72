"""The W3C Trace Context and Baggage values that `_meta` can carry."""

import re
from collections.abc import Callable
from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, Verdicts, named, quote
from mcp_trace.protocol.json_values import as_object
from mcp_trace.session.listeners import notification, request, result
from mcp_trace.session.subjects import Call, Result

_TRACEPARENT: Final = re.compile(
    r"(?!ff)([0-9a-f]{2})-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}(-.*)?"
)
_STATE_ENTRY: Final = re.compile(r"[a-z0-9][a-z0-9_*/@-]{0,255}=[ -+\--<>-~]{1,256}")
_MOST_STATE_ENTRIES: Final = 32
_TOKEN: Final = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_BAGGAGE_VALUE: Final = re.compile(r"[!#-+\--:<-\[\]-~]*")
_SPACE: Final = " \t"


def _is_traceparent(text: str) -> bool:
    """Versions after 00 may add fields."""
    match = _TRACEPARENT.fullmatch(text)
    return match is not None and (match[1] != "00" or match[2] is None)


def _is_tracestate(text: str) -> bool:
    entries = [entry for part in text.split(",") if (entry := part.strip(_SPACE))]
    return len(entries) <= _MOST_STATE_ENTRIES and all(map(_STATE_ENTRY.fullmatch, entries))


def _is_baggage_pair(text: str) -> bool:
    key, _, value = text.partition("=")
    return bool(
        _TOKEN.fullmatch(key.strip(_SPACE)) and _BAGGAGE_VALUE.fullmatch(value.strip(_SPACE))
    )


def _is_baggage(text: str) -> bool:
    members = [member.split(";") for member in text.split(",")] if text else []
    return all("=" in parts[0] and all(map(_is_baggage_pair, parts)) for parts in members)


_FORMATS: Final[dict[str, tuple[Callable[[str], bool], str]]] = {
    "traceparent": (
        _is_traceparent,
        "version, trace ID, parent ID and flags, as 2, 32, 16 and 2 lower-case hex digits "
        "joined by hyphens, with neither ID all zeros",
    ),
    "tracestate": (_is_tracestate, "up to 32 key=value entries with lower-case keys"),
    "baggage": (_is_baggage, "key=value entries with percent-encoded values"),
}


def _verdict(key: str, value: object, holder: str) -> Verdict:
    fits, expected = _FORMATS[key]
    if type(value) is str and fits(value):
        return OK
    text = f"`{key}` is {quote(value)}; the W3C format is a string of {expected}."
    return Problem(text, f"/{holder}/_meta/{key}", named("meta-key", key))


@check(on=[request(having="_meta"), notification(having="_meta"), result(having="_meta")])
def trace_context_is_valid(sent: Call | Result) -> Verdicts | None:
    if isinstance(sent, Call):
        meta, holder = sent.meta, "params"
    else:
        meta, holder = as_object(sent.result["_meta"]), "result"
    if meta.keys().isdisjoint(_FORMATS):
        return None
    return (_verdict(key, meta[key], holder) for key in _FORMATS if key in meta)
