"""How stateless revisions divide the error codes that JSON-RPC reserves."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Thing, Verdict
from mcp_trace.protocol.names import (
    HEADER_MISMATCH,
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    MODERN_ERRORS,
    PARSE_ERROR,
    RESOURCE_NOT_FOUND,
    URL_ELICITATION_REQUIRED,
)
from mcp_trace.session.listeners import error
from mcp_trace.session.messages import is_legacy_attempt
from mcp_trace.session.subjects import Error

_STANDARD: Final = (PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR)
_WITHDRAWN: Final = {
    RESOURCE_NOT_FOUND: "report a missing resource with -32602",
    URL_ELICITATION_REQUIRED: "ask for a URL elicitation in an input_required result",
}


def _code_of(answer: Error) -> int | None:
    """The code to judge. None if it answers an older client, to which older rules apply."""
    return None if answer.request and is_legacy_attempt(answer.request) else answer.code


def _misused(code: int, why: str) -> Problem:
    return Problem(f"The error code {code} {why}.", "/error/code", Thing("error-code", str(code)))


@check(on=error())
def error_code_is_not_withdrawn(answer: Error) -> Verdict:
    if (code := _code_of(answer)) is None:
        return None
    if code not in _WITHDRAWN:
        return OK
    if code == RESOURCE_NOT_FOUND and answer.request and answer.request.method == "resources/read":
        return None  # `missing_resource_avoids_old_code` reports it under this clause.
    return _misused(code, f"belongs to earlier revisions; {_WITHDRAWN[code]}")


@check(on=error())
def error_code_is_not_legacy(answer: Error) -> Verdict:
    if (code := _code_of(answer)) is None or code in _WITHDRAWN:
        return None
    if not -32019 <= code <= -32000:
        return OK
    return _misused(code, "is in the legacy range, -32000 to -32019")


@check(on=error())
def mcp_error_code_is_used_as_defined(answer: Error) -> Verdict:
    if (code := _code_of(answer)) is None or code in _WITHDRAWN:
        return None
    if code == HEADER_MISMATCH and answer.session.is_stdio:
        return _misused(code, "means that HTTP headers do not match the body, and stdio has none")
    if code in MODERN_ERRORS or not -32099 <= code <= -32020:
        return OK
    return _misused(code, "is in the range that MCP keeps for itself, and MCP does not define it")


@check(on=error())
def own_error_code_is_not_reserved(answer: Error) -> Verdict:
    if (code := _code_of(answer)) is None:
        return None
    if code in _STANDARD or not -32768 <= code <= -32100:
        return OK
    return _misused(code, "is in the range that JSON-RPC reserves, and JSON-RPC does not define it")
