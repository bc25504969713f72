"""Checks that a client lists the tools again after its parameter headers were rejected."""

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, named, quote
from mcp_trace.protocol.headers import PARAM_PREFIX
from mcp_trace.protocol.names import HEADER_MISMATCH
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import error, request
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.messages import error_text
from mcp_trace.session.state.mirrored_headers import CORRECT, MirroredHeaders
from mcp_trace.session.subjects import CLIENT, SERVER, Error, Request


class RejectedCall(Memo):
    """The latest call that was rejected for a parameter header."""

    attempt: int | None = None
    line = 0


@remember(on=error("tools/call", by=SERVER, codes=(HEADER_MISMATCH,)))
def note_rejected_call(refusal: Error, rejected: RejectedCall) -> None:
    call = refusal.request
    if call and not call.is_deliberate and PARAM_PREFIX in error_text(refusal):
        rejected.attempt, rejected.line = _attempt(call), refusal.event.line


@check(
    on=request("tools/call", "tools/list", by=CLIENT), needs=Evidence.COMPLETE | Evidence.HEADERS
)
def rejected_call_refreshes_tools(
    call: Request, rejected: RejectedCall, mirrors: MirroredHeaders
) -> Verdict:
    if rejected.attempt is None:
        return None
    if call.method == "tools/list":
        rejected.attempt = None
        return OK
    # Another check reports a header that is wrong by the known definition.
    if _attempt(call) != rejected.attempt or any(m.state not in CORRECT for m in mirrors.of(call)):
        return None
    name = call.params.get("name")
    return Problem(
        f"After a header mismatch, the client called {quote(name)} again with the same headers, "
        "and did not list the tools to see whether the schema had changed.",
        thing=named("tool", name),
        see=rejected.line,
    )


def _attempt(call: Request) -> int | None:
    """A hash of the call and its parameter headers, or None if the headers are unknown."""
    post = call.exchange.request if call.exchange else None
    if post is None or post.headers is None:
        return None
    mirrored = sorted(item for item in post.headers.items() if item[0].startswith(PARAM_PREFIX))
    parts = call.client_identity, call.params.get("name"), call.params.get("arguments"), mirrored
    return hash(repr(parts))
