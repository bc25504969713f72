"""Helps checks to judge whether a request was refused with the right error code."""

import re
from typing import Final

from mcp_trace.checks.verdicts import OK, Problem, Thing, Verdict, quote
from mcp_trace.protocol.names import (
    INVALID_PARAMS,
    INVALID_REQUEST,
    LISTS,
    METHOD_NOT_FOUND,
    MODERN_ERRORS,
    PARSE_ERROR,
    URL_ELICITATION_REQUIRED,
)
from mcp_trace.session.listeners import error
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.messages import error_text, status_of
from mcp_trace.session.subjects import SERVER, Error, Response, Result

_ABOUT_THE_ENVELOPE: Final = (PARSE_ERROR, *MODERN_ERRORS, URL_ELICITATION_REQUIRED)
_NAMES_A_PARAMETER: Final = r"\b(resource|prompt|cursor|level|argument)s?\b(?!/)"
_MOST_CHARACTERS: Final = 500


class Outages(Memo):
    """The errors that sound requests got. A faulty request that gets the same shows nothing."""

    def __init__(self) -> None:
        self.errors: Recent[tuple[str, int | None, str], None] = Recent(100)

    def may_explain(self, answer: Response) -> bool:
        if not isinstance(answer, Error) or answer.code == INVALID_PARAMS:
            return False
        return _outage_key(answer) in self.errors


def _outage_key(answer: Error) -> tuple[str, int | None, str]:
    feature = answer.request.method.partition("/")[0] if answer.request else ""
    return feature, answer.code, error_text(answer)[:_MOST_CHARACTERS]


@remember(on=error(*LISTS, "prompts/get", "resources/read", by=SERVER))
def note_outage(answer: Error, outages: Outages) -> None:
    asked = answer.request
    if asked and not asked.is_deliberate and asked.params.get("cursor") is None:
        outages.errors.put(_outage_key(answer), None)


def is_refused_otherwise(answer: Response) -> bool:
    """Whether the request was cancelled, or refused before the server read its parameters."""
    if answer.request is None or answer.request.cancelled:
        return True
    status = status_of(answer)
    if not isinstance(answer, Error):
        return False
    if answer.code is None or answer.code in _ABOUT_THE_ENVELOPE or answer.key is None:
        return True
    if answer.code == INVALID_REQUEST and not says(answer, _NAMES_A_PARAMETER):
        return True
    if status == 400 and answer.session.traits.has_error_statuses:
        return False
    if status == 500 and answer.request.is_deliberate:
        return False  # The error has the request's ID, so the server read the fault.
    return status not in (None, 200)


def is_final(answer: Response) -> bool:
    """Whether this is a result that neither asks for input nor stands for work still to come."""
    if not isinstance(answer, Result) or not answer.is_object:
        return False
    return bool(answer.result.get("resultType", "complete") == "complete")


def says(answer: Response, pattern: str) -> bool:
    """Whether this is an error whose message matches the pattern."""
    text = answer.error.get("message") if isinstance(answer, Error) else None
    return type(text) is str and re.search(pattern, text[:_MOST_CHARACTERS].lower()) is not None


def is_about_the_cursor(answer: Response) -> bool:
    return says(answer, r"(invalid|unknown|malformed|bad|expired) (pagination )?cursor")


def refused_with(
    code: int, answer: Response, fault: str, excuse: str = "", thing: Thing | None = None
) -> Verdict:
    """Judges the answer to a request that is known to be faulty.

    `fault` completes the sentence "A request ...". An `excuse` turns the problem into a notice.
    """
    if isinstance(answer, Error) and answer.code == code:
        return OK
    if is_refused_otherwise(answer):
        return None
    if isinstance(answer, Error):
        if answer.code == METHOD_NOT_FOUND and not says(answer, _NAMES_A_PARAMETER):
            return None
        got, at = f"error {quote(answer.code)}", "/error/code"
    elif is_final(answer):
        got, at = "a result", ""
    else:
        return None
    text = f"A request {fault} got {got}, not error {code}. {excuse}".rstrip()
    return Problem(text, at=at, thing=thing, see=answer.request, notice=bool(excuse))
