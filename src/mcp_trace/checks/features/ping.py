"""A ping is answered with an empty result."""

from typing import Final

from mcp_trace.checks.features.refusals import is_refused_otherwise
from mcp_trace.checks.listeners import response
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, pointer, quote
from mcp_trace.session.subjects import Error, Result

_ON_ANY_RESULT: Final = ("_meta", "resultType")


@check(on=response("ping"))
def ping_gets_empty_result(answer: Result | Error) -> Verdict:
    ping = answer.request
    if isinstance(answer, Result):
        if type(answer.payload.get("result")) is not dict:
            return None
        extra = next((name for name in answer.result if name not in _ON_ANY_RESULT), None)
        if extra is None:
            return OK
        text = f"The result of a ping holds {quote(extra)}; it must be empty."
        return Problem(text, pointer("result", extra), see=ping)
    if ping is None or ping.is_deliberate or is_refused_otherwise(answer):
        return None
    is_plain = ping.payload.get("params", {}) in ({}, {"_meta": ping.meta})
    if not is_plain or ping.payload.get("jsonrpc") != "2.0" or answer.session.terminated:
        return None
    text = f"A ping was answered with error {quote(answer.code)}, not with an empty result."
    return Problem(text, "/error", see=ping)
