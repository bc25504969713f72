"""Checks that a server rejects headers that disagree with the body, and accepts the others."""

import re
from typing import Final

from mcp_trace.checks.http.metadata_sent import describe, title
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, named, quote
from mcp_trace.protocol.headers import PARAM_PREFIX
from mcp_trace.protocol.names import (
    HEADER_MISMATCH,
    INVALID_PARAMS,
    INVALID_REQUEST,
    NAMED_CALLS,
    SERVER_ERROR,
)
from mcp_trace.protocol.revisions import TRAITS
from mcp_trace.session.listeners import error, response
from mcp_trace.session.messages import declares_its_revision, error_text, is_well_formed
from mcp_trace.session.state.mirrored_headers import (
    CORRECT,
    MISMATCHED,
    MirroredHeader,
    MirroredHeaders,
    Source,
    State,
    has_invalid_characters,
)
from mcp_trace.session.state.versions import SupportedVersions
from mcp_trace.session.subjects import SERVER, Error, Response

_ANSWER: Final = response(by=SERVER)
_CALL_ANSWER: Final = response("tools/call", by=SERVER)
_NAMED_ANSWER: Final = response(*NAMED_CALLS, by=SERVER)
_ROUTING: Final = (Source.METHOD, Source.NAME)
INVALID: Final = (State.MISSING, State.UNENCODED, *MISMATCHED)
_VAGUE_CODES: Final = (INVALID_REQUEST, INVALID_PARAMS, SERVER_ERROR, -32001)
_HEADER_NAME: Final = re.compile(r"mcp-(?:name|method|protocol-version|param-[a-z0-9_-]+)")
_FIRST_WITH_HEADER: Final = min(date for date in TRAITS if TRAITS[date].has_version_header)
_UNUSUAL_FORMS: Final = (State.DECIMAL, State.ENCODED, State.OMITTED_NULL, State.OMITTED_ABSENT)
"""If the error names no header, we take the first of these unusual forms for its cause."""


@check(on=_ANSWER)
def mismatched_version_is_rejected(answer: Response, mirrors: MirroredHeaders) -> Verdict:
    return _expect_rejection(answer, _find(answer, mirrors, (Source.VERSION,), MISMATCHED))


@check(on=_ANSWER)
def missing_version_is_rejected(
    answer: Response, mirrors: MirroredHeaders, known: SupportedVersions
) -> Verdict:
    """A server of older revisions too may take the client for one from before the header."""
    faults = _find(answer, mirrors, (Source.VERSION,), (State.MISSING,))
    if not faults or type(answer) is Error:
        return _expect_rejection(answer, faults)
    if not known.versions or min(known.versions) < _FIRST_WITH_HEADER:
        return None
    is_stateless_answer = "resultType" in getattr(answer, "result", {})
    return _expect_rejection(answer, faults) if is_stateless_answer else None


@check(on=_ANSWER)
def malformed_routing_header_is_rejected(answer: Response, mirrors: MirroredHeaders) -> Verdict:
    return _expect_rejection(
        answer, _find(answer, mirrors, _ROUTING, (State.MISSING, State.UNENCODED))
    )


@check(on=_ANSWER)
def mismatched_routing_header_is_rejected(answer: Response, mirrors: MirroredHeaders) -> Verdict:
    return _expect_rejection(answer, _find(answer, mirrors, _ROUTING, MISMATCHED))


@check(on=_CALL_ANSWER)
def missing_parameter_header_is_rejected(answer: Response, mirrors: MirroredHeaders) -> Verdict:
    return _expect_rejection(answer, _find(answer, mirrors, (Source.PARAM,), (State.MISSING,)))


@check(on=_CALL_ANSWER)
def mismatched_parameter_header_is_rejected(answer: Response, mirrors: MirroredHeaders) -> Verdict:
    faults = _find(answer, mirrors, (Source.PARAM,), (State.UNENCODED, *MISMATCHED))
    return _expect_rejection(answer, [fault for fault in faults if not _is_unreadable(fault)])


@check(on=_CALL_ANSWER)
def unreadable_parameter_header_is_rejected(answer: Response, mirrors: MirroredHeaders) -> Verdict:
    faults = _find(answer, mirrors, (Source.PARAM,), (State.UNENCODED, *MISMATCHED))
    return _expect_rejection(answer, list(filter(_is_unreadable, faults)))


@check(on=error(by=SERVER))
def version_mismatch_gets_400_and_its_code(refusal: Error, mirrors: MirroredHeaders) -> Verdict:
    faults = _find(refusal, mirrors, (Source.VERSION,), MISMATCHED)
    return _judge_refusal(refusal, faults) if faults else None


@check(on=error(by=SERVER))
def header_fault_gets_400_and_its_code(refusal: Error, mirrors: MirroredHeaders) -> Verdict:
    if _find(refusal, mirrors, (Source.VERSION,), MISMATCHED):
        return None
    return _judge_refusal(refusal, _find(refusal, mirrors, tuple(Source), INVALID))


@check(on=_NAMED_ANSWER)
def encoded_header_is_decoded(answer: Response, mirrors: MirroredHeaders) -> Verdict:
    return _expect_acceptance(answer, mirrors, State.ENCODED, "matches the body once it is decoded")


@check(on=_CALL_ANSWER)
def integer_header_is_compared_by_value(answer: Response, mirrors: MirroredHeaders) -> Verdict:
    return _expect_acceptance(
        answer, mirrors, State.DECIMAL, "has the same numeric value as the body"
    )


@check(on=_CALL_ANSWER)
def no_header_is_expected_for_null(answer: Response, mirrors: MirroredHeaders) -> Verdict:
    return _expect_acceptance(
        answer, mirrors, State.OMITTED_NULL, "is rightly left out for a null argument"
    )


@check(on=_CALL_ANSWER)
def no_header_is_expected_for_absent(answer: Response, mirrors: MirroredHeaders) -> Verdict:
    return _expect_acceptance(
        answer, mirrors, State.OMITTED_ABSENT, "is rightly left out with its argument"
    )


def _find(
    answer: Response,
    mirrors: MirroredHeaders,
    sources: tuple[Source, ...],
    states: tuple[State, ...],
) -> list[MirroredHeader]:
    return [
        m for m in mirrors.when_sent(answer.request) if m.state in states and m.source in sources
    ]


def _is_unreadable(mirror: MirroredHeader) -> bool:
    return has_invalid_characters(mirror.sent or "")


def _expect_rejection(answer: Response, faults: list[MirroredHeader]) -> Verdict:
    if not faults or answer.request is None:
        return None
    if type(answer) is Error:  # Any other error may be about another fault of the request.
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


def _judge_refusal(refusal: Error, faults: list[MirroredHeader]) -> Verdict:
    """Judges the status and the error code of a refusal."""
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
    if not (is_about_headers or (status == 400 and _has_no_other_fault(refusal))):
        return None
    if any(other in text for other in ("session", "accept", "origin", "content-type", "_meta")):
        return None
    return Problem(
        f"A request whose {describe(faults[0])} was refused with error {refusal.code}, not "
        f"{HEADER_MISMATCH}.",
        at="/error/code",
        thing=named("error", "header mismatch"),
    )


def _has_no_other_fault(refusal: Error) -> bool:
    call, exchange = refusal.request, refusal.exchange
    if call is None or exchange is None or not is_well_formed(call):
        return False
    if not declares_its_revision(call):
        return False
    if exchange.header("origin") is not None or "version" in error_text(refusal):
        return False
    return refusal.code == INVALID_REQUEST or call.params.keys() == {"_meta"}


def _expect_acceptance(
    answer: Response, mirrors: MirroredHeaders, state: State, why: str
) -> Verdict:
    """Judges whether the server accepted a header that is correct but in an unusual form."""
    call, everything = answer.request, mirrors.when_sent(answer.request)
    if call is None or call.exchange is None or all(m.state is not state for m in everything):
        return None
    if type(answer) is not Error:
        return OK
    if answer.code != HEADER_MISMATCH or any(m.state not in CORRECT for m in everything):
        return None
    causes = [m for form in _UNUSUAL_FORMS for m in everything if m.state is form]
    if names := _HEADER_NAME.findall(error_text(answer)):
        causes = [m for m in causes if m.header in names]
    elif call.method == "tools/call":
        # The server may know of a parameter header that the trace does not.
        sent = call.exchange.request.headers if call.exchange.request else None
        unexplained = set(sent or ()) - {m.header for m in everything}
        is_unknown = mirrors.annotations(call) is None and call.params.get("arguments")
        if is_unknown or any(PARAM_PREFIX in h for h in unexplained):
            return None
    if not causes or causes[0].state is not state:
        return None
    return Problem(
        f"The server reported a header mismatch, but the {title(causes[0])} header {why}.",
        thing=named("header", causes[0].header),
        see=call.exchange.request,
    )
