"""Checks of progress tokens, and of the notifications that refer to them."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Thing, Verdict, named, quote
from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.names import PROGRESS, TASK_KEY
from mcp_trace.session.context import COMPLETE_AND_ORDERED, Evidence
from mcp_trace.session.exchanges import is_running, stream_owner
from mcp_trace.session.listeners import notification, request
from mcp_trace.session.state.history import History
from mcp_trace.session.state.progress import TOKEN_MEMBER, ProgressTokens, Report, may_be_task
from mcp_trace.session.subjects import PEER, SERVER, Exchange, Notification, Request

_IN_REQUEST: Final = "/params/_meta/progressToken"
_IN_NOTIFICATION: Final = "/params/progressToken"


def _tool_or_method(asked: Request) -> Thing:
    name = asked.params.get("name")
    is_tool = asked.method == "tools/call" and type(name) is str
    return named("tool", name) if is_tool else named("method", asked.method)


@check(on=request(having="_meta"))
def progress_token_is_string_or_integer(asked: Request) -> Verdict:
    if TOKEN_MEMBER not in asked.meta:
        return None
    token = asked.meta[TOKEN_MEMBER]
    if type(id_key(token)) in (str, int):
        return OK
    text = f"The progress token is {quote(token)}, which is neither a string nor an integer."
    return Problem(text, _IN_REQUEST, SESSION)


@check(on=request(having="_meta"), needs=Evidence.ORDER | Evidence.COMPLETE | Evidence.ONE_CLIENT)
def progress_token_is_unique(asked: Request, tokens: ProgressTokens) -> Verdict:
    token = asked.meta.get(TOKEN_MEMBER)
    if token is None:
        return None
    use = tokens.given.get((asked.sender, id_key(token)))
    if use is None or use.request.answered:
        return OK
    if use.request.key == asked.key or not is_running(use.request):
        return None
    text = f"The progress token {quote(token)} already belongs to a request that is still running."
    return Problem(text, _IN_REQUEST, SESSION, see=use.request)


@check(on=notification(PROGRESS), needs=COMPLETE_AND_ORDERED)
def progress_token_was_given(progress: Notification, tokens: ProgressTokens) -> Verdict:
    token, session = progress.params.get(TOKEN_MEMBER), progress.session
    if token is None:
        text = "Progress was reported with no token, so it belongs to no request."
        return Problem(text, _IN_NOTIFICATION, SESSION)
    if (PEER[progress.sender], id_key(token)) in tokens.given:
        return OK
    if TASK_KEY in progress.meta:
        return None
    request_may_be_lost = session.in_flight[progress.sender].last_stray_seq >= 0
    if tokens.given.has_forgotten or request_may_be_lost:
        return None
    # Without a handshake, a stream carries only the progress of its own request.
    is_on_own_stream = not session.traits.has_handshake and stream_owner(progress)
    if not (session.has(Evidence.START) or is_on_own_stream):
        return None
    text = f"Progress was reported under the token {quote(token)}, which no request gave."
    return Problem(text, _IN_NOTIFICATION, SESSION)


def _follows(progress: Notification, earlier: Exchange | None, history: History) -> bool:
    """Whether this was surely sent after what the same party sent on the exchange `earlier`."""
    session, exchange = progress.session, progress.exchange
    if session.is_stdio:
        return True
    if progress.sender != SERVER:  # A client sends each message in a POST of its own.
        head = earlier.response if earlier else None
        begun = exchange.request if exchange else None
        return bool(head and begun and head.seq < begun.seq and (head.status or 0) < 300)
    if session.context.transport == "http+sse":
        return True
    if exchange is not None and exchange.numbered:
        return exchange is earlier
    return not history.has_listened


@check(on=notification(PROGRESS), needs=Evidence.ORDER)
def progress_increases(progress: Notification, tokens: ProgressTokens, history: History) -> Verdict:
    value, asked = progress.params.get("progress"), tokens.owner(progress)
    if asked is None or (type(value) is not int and type(value) is not float):
        return None
    if asked.answered and not may_be_task(asked):
        return None
    last = tokens.reports.get(asked.seq)
    tokens.reports.put(asked.seq, Report(value, progress.event.line, progress.exchange))
    if last is None:
        return None
    if value > last.value:
        return OK
    is_repeat = value == last.value
    # Reordering cannot explain a repeated value, but a replay can.
    is_plain_repeat = is_repeat and progress.sender == SERVER and not history.has_resumed
    if not (is_plain_repeat or _follows(progress, last.exchange, history)):
        return None
    change = "stayed at" if is_repeat else f"fell from {quote(last.value)} to"
    text = f"Progress {change} {quote(value)}; each notification must raise it."
    return Problem(text, "/params/progress", _tool_or_method(asked), see=last.line)


@check(on=notification(PROGRESS), needs=Evidence.ORDER)
def progress_stops_at_response(
    progress: Notification, tokens: ProgressTokens, history: History
) -> Verdict:
    asked = tokens.owner(progress)
    if asked is None or may_be_task(asked):
        return None
    if not asked.answered:
        return OK
    if not _follows(progress, asked.exchange if progress.sender == SERVER else None, history):
        return None
    text = f"Progress was reported for a {quote(asked.method)} request after its response."
    return Problem(text, _IN_NOTIFICATION, _tool_or_method(asked), see=asked)
