"""Legal requests that popular clients send, and that some servers do not serve."""

from collections.abc import Hashable
from typing import Final

from mcp_trace.checks.members import outcome_of
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, named, quote
from mcp_trace.protocol.capabilities import declares
from mcp_trace.protocol.json_values import digest
from mcp_trace.protocol.names import (
    INVALID_PARAMS,
    INVALID_REQUEST,
    LISTEN,
    LISTS,
    METHOD_NOT_FOUND,
    NAMED_CALLS,
)
from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, STATELESS_REVISIONS
from mcp_trace.session.listeners import response, result
from mcp_trace.session.memos import Recent, TraceMemo
from mcp_trace.session.messages import is_final, is_well_formed, may_be_gateway_refusal, says
from mcp_trace.session.state.tools import ToolList
from mcp_trace.session.subjects import SERVER, Error, Request, Response, Result

_SAYS_ABSENT: Final = r"received undefined|\barguments\b.*\b(required|missing)|missing arguments"
_CHANGES: Final = (
    ("tools", "listChanged"),
    ("prompts", "listChanged"),
    ("resources", "listChanged"),
    ("resources", "subscribe"),
)


class Comparisons(TraceMemo):
    """A failure is put down to one member only if the request works in its usual form.

    The two answers may come in either order, and in different sessions.
    """

    def __init__(self) -> None:
        self._worked: Recent[Hashable, int] = Recent(1000)
        self._failed: Recent[Hashable, Problem] = Recent(1000)

    def usual_form_worked(self, key: Hashable, answer: Response) -> Problem | None:
        self._worked.put(key, answer.event.line)
        problem = self._failed.pop(key, None)
        return problem and self.other_form_failed(key, problem)

    def other_form_failed(self, key: Hashable, problem: Problem) -> Problem | None:
        problem.see = self._worked.get(key)
        if problem.see is None:
            self._failed.put(key, problem)
            return None
        return problem


def _succeeded(answer: Response) -> bool:
    """A task or a request for input may yet end in the same failure."""
    if not isinstance(answer, Result) or not is_final(answer):
        return False
    return not answer.result.get("isError") and "task" not in answer.result


def _request_that_was_read(answer: Response) -> Request | None:
    asked = answer.request
    if asked is None or asked.cancelled or not is_well_formed(asked):
        return None
    is_server_error = answer.exchange is not None and answer.exchange.status == 500
    return None if may_be_gateway_refusal(answer) and not is_server_error else asked


@check(on=response("tools/call", by=SERVER))
def call_without_arguments_is_served(
    answer: Response, tools: ToolList, seen: Comparisons
) -> Verdict:
    call = _request_that_was_read(answer)
    if call is None or type(name := call.params.get("name")) is not str:
        return None
    if "arguments" in call.params:
        worked_empty = call.params["arguments"] == {} and _succeeded(answer)
        return seen.usual_form_worked(name, answer) if worked_empty else None
    if isinstance(answer, Result) and not answer.result.get("isError"):
        return OK
    problem = Problem(
        f"Tool {quote(name)} needs no argument, but fails when the optional `arguments` is left "
        "out (reported in SigNoz/signoz-mcp-server#207).",
        thing=named("tool", name),
        on=answer,
    )
    schema = (tools.get(name) or {}).get("inputSchema")
    requires_nothing = type(schema) is dict and not schema.get("required")
    if requires_nothing and says(answer, _SAYS_ABSENT):
        return problem
    return seen.other_form_failed(name, problem)


def _has_harmless_meta(asked: Request) -> bool:
    """A bad token, or a key that belongs to the protocol, is a reason to refuse a request."""
    if type(asked.params["_meta"]) is not dict:
        return False
    has_reserved_key = any(key.startswith("io.modelcontextprotocol/") for key in asked.meta)
    return not has_reserved_key and type(asked.meta.get("progressToken", "")) in (str, int)


@check(on=response(*LISTS, *NAMED_CALLS, "ping", by=SERVER))
def request_with_meta_is_served(answer: Response, seen: Comparisons) -> Verdict:
    asked = _request_that_was_read(answer)
    if asked is None or "cursor" in asked.params:
        return None
    key = (asked.method, digest({k: v for k, v in asked.params.items() if k != "_meta"}))
    if "_meta" not in asked.params:
        return seen.usual_form_worked(key, answer) if _succeeded(answer) else None
    if not _has_harmless_meta(asked):
        return None
    if not isinstance(answer, Error):
        return OK
    got, at = outcome_of(answer)
    text = f"{asked.method} gets {got} when it has `_meta` (reported in affaan-m/ECC#2812)."
    problem = Problem(text, at, named("method", asked.method), on=answer)
    if says(answer, r"\b_meta\b"):
        return problem
    is_called_invalid = answer.code in (INVALID_PARAMS, INVALID_REQUEST)
    return seen.other_form_failed(key, problem) if is_called_invalid else None


@check(on=response(LISTEN, by=SERVER))
def declared_changes_can_be_heard(answer: Response) -> Verdict:
    capabilities = answer.session.server_capabilities
    declared = next((path for path in _CHANGES if declares(capabilities, *path)), None)
    if declared is None:
        return None
    if not isinstance(answer, Error):
        return OK
    if answer.code != METHOD_NOT_FOUND:
        return None
    return Problem(
        f"The server declares {'.'.join(declared)} but does not know {LISTEN}, the only way to "
        "hear of a change (reported in archestra-ai/archestra#6952).",
        at="/error/code",
        thing=SESSION,
    )


@check(on=result("initialize", by=SERVER))
def initialize_selects_a_handshake(answer: Result) -> Verdict:
    version = answer.result.get("protocolVersion")
    if version not in STATELESS_REVISIONS:
        return OK if version in HANDSHAKE_REVISIONS else None
    return Problem(
        f"The answer to initialize names {version}, which has no handshake, so the client cannot "
        "go on (reported in agentrust-io/cmcp#513).",
        at="/result/protocolVersion",
        thing=SESSION,
    )
