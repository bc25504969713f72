"""A 2026-07-28 server rejects headers that disagree with the body, and only those."""

import re
from typing import Final

from mcp_trace.checks.base.common import error_text, is_well_formed
from mcp_trace.checks.base.versions import Supported
from mcp_trace.checks.http.metadata_sent import describe, title
from mcp_trace.checks.http.mirroring import (
    MISMATCHED,
    PARAM_PREFIX,
    SOUND,
    Mirror,
    Mirrors,
    Source,
    State,
    has_invalid_characters,
)
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, named, quote
from mcp_trace.protocol.names import (
    HEADER_MISMATCH,
    INVALID_PARAMS,
    INVALID_REQUEST,
    NAMED_CALLS,
    SERVER_ERROR,
    VERSION_KEY,
)
from mcp_trace.protocol.revisions import MODERN
from mcp_trace.session.listeners import error, response
from mcp_trace.session.subjects import EMPTY, SERVER, Error, Response

_ANSWER: Final = response(by=SERVER)
_CALL_ANSWER: Final = response("tools/call", by=SERVER)
_NAMED_ANSWER: Final = response(*NAMED_CALLS, by=SERVER)
_ROUTING: Final = (Source.METHOD, Source.NAME)
_INVALID: Final = (State.MISSING, State.UNENCODED, *MISMATCHED)
_VAGUE_CODES: Final = (INVALID_REQUEST, INVALID_PARAMS, SERVER_ERROR, -32001)
_HEADER_NAME: Final = re.compile(r"mcp-(?:name|method|protocol-version|param-[a-z0-9_-]+)")
_ODD_YET_SOUND: Final = (State.DECIMAL, State.ENCODED, State.OMITTED_NULL, State.OMITTED_ABSENT)
"""Where a request has several and the error names none, the first is taken for the cause."""


@check(on=_ANSWER)
def mismatched_version_is_rejected(answer: Response, mirrors: Mirrors) -> Verdict:
    return _rejects(answer, _find(answer, mirrors, (Source.VERSION,), MISMATCHED))


@check(on=_ANSWER)
def missing_version_is_rejected(answer: Response, mirrors: Mirrors, known: Supported) -> Verdict:
    """A server that still serves clients from before the header may take it for one of those."""
    faults = _find(answer, mirrors, (Source.VERSION,), (State.MISSING,))
    if not faults or type(answer) is Error:
        return _rejects(answer, faults)
    if not known.versions or any(version < "2025-06-18" for version in known.versions):
        return None
    is_modern_answer = "resultType" in getattr(answer, "result", EMPTY)
    return _rejects(answer, faults) if is_modern_answer else None


@check(on=_ANSWER)
def malformed_routing_header_is_rejected(answer: Response, mirrors: Mirrors) -> Verdict:
    return _rejects(answer, _find(answer, mirrors, _ROUTING, (State.MISSING, State.UNENCODED)))


@check(on=_ANSWER)
def mismatched_routing_header_is_rejected(answer: Response, mirrors: Mirrors) -> Verdict:
    return _rejects(answer, _find(answer, mirrors, _ROUTING, MISMATCHED))


@check(on=_CALL_ANSWER)
def missing_parameter_header_is_rejected(answer: Response, mirrors: Mirrors) -> Verdict:
    return _rejects(answer, _find(answer, mirrors, (Source.PARAM,), (State.MISSING,)))


@check(on=_CALL_ANSWER)
def mismatched_parameter_header_is_rejected(answer: Response, mirrors: Mirrors) -> Verdict:
    faults = _find(answer, mirrors, (Source.PARAM,), (State.UNENCODED, *MISMATCHED))
    return _rejects(answer, [fault for fault in faults if not _is_unreadable(fault)])


@check(on=_CALL_ANSWER)
def unreadable_parameter_header_is_rejected(answer: Response, mirrors: Mirrors) -> Verdict:
    faults = _find(answer, mirrors, (Source.PARAM,), (State.UNENCODED, *MISMATCHED))
    return _rejects(answer, list(filter(_is_unreadable, faults)))


@check(on=error(by=SERVER))
def version_mismatch_gets_400_and_its_code(refusal: Error, mirrors: Mirrors) -> Verdict:
    faults = _find(refusal, mirrors, (Source.VERSION,), MISMATCHED)
    return _is_proper(refusal, faults) if faults else None


@check(on=error(by=SERVER))
def header_fault_gets_400_and_its_code(refusal: Error, mirrors: Mirrors) -> Verdict:
    if _find(refusal, mirrors, (Source.VERSION,), MISMATCHED):
        return None
    return _is_proper(refusal, _find(refusal, mirrors, tuple(Source), _INVALID))


@check(on=_NAMED_ANSWER)
def encoded_header_is_decoded(answer: Response, mirrors: Mirrors) -> Verdict:
    return _accepts(answer, mirrors, State.ENCODED, "matches the body once it is decoded")


@check(on=_CALL_ANSWER)
def integer_header_is_compared_by_value(answer: Response, mirrors: Mirrors) -> Verdict:
    return _accepts(answer, mirrors, State.DECIMAL, "has the same numeric value as the body")


@check(on=_CALL_ANSWER)
def no_header_is_expected_for_null(answer: Response, mirrors: Mirrors) -> Verdict:
    return _accepts(answer, mirrors, State.OMITTED_NULL, "is rightly left out for a null argument")


@check(on=_CALL_ANSWER)
def no_header_is_expected_for_absent(answer: Response, mirrors: Mirrors) -> Verdict:
    return _accepts(answer, mirrors, State.OMITTED_ABSENT, "is rightly left out with its argument")


def _find(
    answer: Response, mirrors: Mirrors, sources: tuple[Source, ...], states: tuple[State, ...]
) -> list[Mirror]:
    return [m for m in mirrors.recall(answer.request) if m.state in states and m.source in sources]


def _is_unreadable(mirror: Mirror) -> bool:
    return has_invalid_characters(mirror.sent or "")


def _rejects(answer: Response, faults: list[Mirror]) -> Verdict:
    if not faults or answer.request is None:
        return None
    if type(answer) is Error:  # any other error may be one that the request earned as well
        return OK if answer.code == HEADER_MISMATCH else None
    exchange = answer.request.exchange
    return Problem(
        f"The server served a {quote(answer.request.method)} request whose {describe(faults[0])}; "
        f"it must answer 400 with error {HEADER_MISMATCH}.",
        thing=named(
            "header", "mcp-param" if faults[0].source is Source.PARAM else faults[0].header
        ),
        on=exchange.response if exchange else None,
        see=exchange.request if exchange else None,
    )


def _is_proper(refusal: Error, faults: list[Mirror]) -> Verdict:
    exchange = refusal.exchange
    status = exchange.status if exchange else None
    if exchange is None or status is None:
        return None
    if refusal.code == HEADER_MISMATCH:
        if status == 400:
            return OK
        seen = f"Error {HEADER_MISMATCH} (header mismatch) came with status {status}, not 400."
        return Problem(seen, thing=named("status", "header mismatch"), on=exchange.response)
    if not faults or refusal.code not in _VAGUE_CODES or status not in (200, 400):
        return None
    text = error_text(refusal)
    is_about_headers = "header" in text or "version mismatch" in text or _HEADER_NAME.search(text)
    if not (is_about_headers or (status == 400 and _earns_no_other_refusal(refusal))):
        return None
    if any(other in text for other in ("session", "accept", "origin", "content-type", "_meta")):
        return None
    return Problem(
        f"A request whose {describe(faults[0])} was refused with error {refusal.code}, not "
        f"{HEADER_MISMATCH}.",
        at="/error/code",
        thing=named("error", "header mismatch"),
    )


def _earns_no_other_refusal(refusal: Error) -> bool:
    call, exchange = refusal.request, refusal.exchange
    if call is None or exchange is None or not is_well_formed(call):
        return False
    if call.meta.get(VERSION_KEY) != MODERN or call.client_capabilities is None:
        return False
    if exchange.header("origin") is not None or "version" in error_text(refusal):
        return False
    return refusal.code == INVALID_REQUEST or call.params.keys() == {"_meta"}


def _accepts(answer: Response, mirrors: Mirrors, state: State, why: str) -> Verdict:
    call, everything = answer.request, mirrors.recall(answer.request)
    if call is None or call.exchange is None or all(m.state is not state for m in everything):
        return None
    if type(answer) is not Error:
        return OK
    if answer.code != HEADER_MISMATCH or any(m.state not in SOUND for m in everything):
        return None
    suspects = [m for odd in _ODD_YET_SOUND for m in everything if m.state is odd]
    if names := _HEADER_NAME.findall(error_text(answer)):
        suspects = [m for m in suspects if m.header in names]
    elif call.method == "tools/call":
        # The server may know of a parameter header that the trace does not.
        sent = call.exchange.request.headers if call.exchange.request else None
        unexplained = set(sent or ()) - {m.header for m in everything}
        is_unknown = mirrors.annotations(call) is None and call.params.get("arguments")
        if is_unknown or any(PARAM_PREFIX in h for h in unexplained):
            return None
    if not suspects or suspects[0].state is not state:
        return None
    return Problem(
        f"The server reported a header mismatch, but the {title(suspects[0])} header {why}.",
        thing=named("header", suspects[0].header),
        see=call.exchange.request,
    )
