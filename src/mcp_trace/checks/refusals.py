"""Helps checks to judge whether a request was refused with the right error code."""

from typing import Final

from mcp_trace.checks.members import outcome_of
from mcp_trace.checks.verdicts import OK, Problem, Thing, Verdict
from mcp_trace.protocol.names import (
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    MODERN_ERRORS,
    PARSE_ERROR,
    URL_ELICITATION_REQUIRED,
)
from mcp_trace.session.messages import is_final, says, status_of
from mcp_trace.session.subjects import Error, Response

_ABOUT_THE_ENVELOPE: Final = (PARSE_ERROR, *MODERN_ERRORS, URL_ELICITATION_REQUIRED)
_NAMES_A_PARAMETER: Final = r"\b(resource|prompt|cursor|level|argument)s?\b(?!/)"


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
    elif not is_final(answer):
        return None
    got, at = outcome_of(answer)
    text = f"A request {fault} got {got}, not error {code}. {excuse}".rstrip()
    return Problem(text, at=at, thing=thing, see=answer.request, notice=bool(excuse))
