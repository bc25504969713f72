"""Checks that a server serves what it declares."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict
from mcp_trace.protocol.capabilities import declares
from mcp_trace.protocol.names import METHOD_NOT_FOUND
from mcp_trace.session.listeners import response
from mcp_trace.session.messages import says
from mcp_trace.session.subjects import SERVER, Error, Response

_CAPABILITY_FOR: Final = {
    "tools/list": ("tools",),
    "prompts/list": ("prompts",),
    "resources/list": ("resources",),
    "resources/subscribe": ("resources", "subscribe"),
    "logging/setLevel": ("logging",),
}
_SAYS_NO_SUCH_THING: Final = r"\bresource\b"
"""An error that matches this is about the parameter, so the method exists."""


def _served(answer: Response, feature: str) -> Verdict:
    if not declares(answer.session.server_capabilities, feature):
        return None
    if not isinstance(answer, Error):
        return OK
    if answer.code != METHOD_NOT_FOUND or answer.request is None or answer.request.is_deliberate:
        return None
    text = f"The server declares {feature} but answers {feature}/list with error -32601."
    return Problem(text, "/error/code", see=answer.request)


@check(on=response("prompts/list", by=SERVER))
def declared_prompts_are_listed(answer: Response) -> Verdict:
    return _served(answer, "prompts")


@check(on=response("resources/list", by=SERVER))
def declared_resources_are_listed(answer: Response) -> Verdict:
    return _served(answer, "resources")


@check(on=response(*_CAPABILITY_FOR, by=SERVER))
def declared_capability_is_served(answer: Response) -> Verdict:
    asked = answer.request
    if asked is None or not declares(
        answer.session.server_capabilities, *_CAPABILITY_FOR[asked.method]
    ):
        return None
    if not isinstance(answer, Error):
        return OK
    if answer.code != METHOD_NOT_FOUND or asked.is_deliberate or says(answer, _SAYS_NO_SUCH_THING):
        return None
    capability = ".".join(_CAPABILITY_FOR[asked.method])
    text = f"The server declares {capability} but answers {asked.method} with error -32601."
    return Problem(text, "/error/code", see=asked)
