"""Progress tokens, and the notifications that refer to them."""

from collections.abc import Hashable
from typing import Final, NamedTuple

from mcp_trace.checks.base.history import History
from mcp_trace.checks.features.streams import is_running, stream_owner
from mcp_trace.checks.registry import check
from mcp_trace.checks.task_origins import TASKS_REVISION
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Thing, Verdict, named, quote
from mcp_trace.protocol.names import PROGRESS, TASK_KEY
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import notification, request
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.state.recent import Recent
from mcp_trace.session.subjects import (
    PEER,
    SERVER,
    Exchange,
    Notification,
    Party,
    Request,
    as_object,
    wire_key,
)

_TOKEN: Final = "progressToken"
_IN_REQUEST: Final = "/params/_meta/progressToken"
_IN_NOTIFICATION: Final = "/params/progressToken"
_TASKS_EXTENSION: Final = "io.modelcontextprotocol/tasks"
_MOST_TOKENS: Final = 1000


class _Use(NamedTuple):
    request: Request
    is_shared: bool
    """An earlier request with this token may still be reporting."""


class _Report(NamedTuple):
    value: float
    line: int
    exchange: Exchange | None


class Tokens(Memo):
    def __init__(self) -> None:
        self.given: Recent[tuple[Party, Hashable], _Use] = Recent(_MOST_TOKENS)
        self.reports: Recent[int, _Report] = Recent(_MOST_TOKENS)
        """The latest progress of each request, by the request's `seq`."""

    def owner(self, progress: Notification) -> Request | None:
        """The request that this reports on, if it can be only one."""
        token = progress.params.get(_TOKEN)
        if token is None:
            return None
        key, exchange = wire_key(token), progress.exchange
        if exchange is not None and exchange.numbered and progress.sender == SERVER:
            own = exchange.message
            if type(own) is Request and wire_key(own.meta.get(_TOKEN)) == key:
                return own
        use = self.given.get((PEER[progress.sender], key))
        if use is None or use.is_shared or not progress.session.has(Evidence.COMPLETE):
            return None
        return use.request


@remember(on=request(having="_meta"))
def note_progress_token(asked: Request, tokens: Tokens) -> None:
    token = asked.meta.get(_TOKEN)
    if token is not None:
        key = (asked.sender, wire_key(token))
        earlier = tokens.given.pop(key, None)
        is_shared = earlier is not None and (
            earlier.is_shared or not earlier.request.answered or _may_be_task(earlier.request)
        )
        tokens.given.put(key, _Use(asked, is_shared))


def _may_be_task(asked: Request) -> bool:
    """Its token may outlive its response."""
    if asked.session.is_modern:
        return _TASKS_EXTENSION in as_object(as_object(asked.client_capabilities).get("extensions"))
    return asked.session.revision == TASKS_REVISION and "task" in asked.params


def _reporter(asked: Request) -> Thing:
    name = asked.params.get("name")
    is_tool = asked.method == "tools/call" and type(name) is str
    return named("tool", name) if is_tool else named("method", asked.method)


@check(on=request(having="_meta"))
def progress_token_is_string_or_integer(asked: Request) -> Verdict:
    if _TOKEN not in asked.meta:
        return None
    token = asked.meta[_TOKEN]
    if type(wire_key(token)) in (str, int):
        return OK
    text = f"The progress token is {quote(token)}, which is neither a string nor an integer."
    return Problem(text, _IN_REQUEST, SESSION)


@check(on=request(having="_meta"), needs=Evidence.ORDER | Evidence.COMPLETE | Evidence.ONE_CLIENT)
def progress_token_is_unique(asked: Request, tokens: Tokens) -> Verdict:
    token = asked.meta.get(_TOKEN)
    if token is None:
        return None
    use = tokens.given.get((asked.sender, wire_key(token)))
    if use is None or use.request.answered:
        return OK
    if use.request.key == asked.key or not is_running(use.request):
        return None
    text = f"The progress token {quote(token)} already belongs to a request that is still running."
    return Problem(text, _IN_REQUEST, SESSION, see=use.request)


@check(on=notification(PROGRESS), needs=Evidence.ORDER | Evidence.COMPLETE)
def progress_token_was_given(progress: Notification, tokens: Tokens) -> Verdict:
    token, session, asker = progress.params.get(_TOKEN), progress.session, PEER[progress.sender]
    if token is None:
        text = "Progress was reported with no token, so it belongs to no request."
        return Problem(text, _IN_NOTIFICATION, SESSION)
    if (asker, wire_key(token)) in tokens.given:
        return OK
    if TASK_KEY in progress.meta:
        return None
    asker_was_garbled = session.in_flight[progress.sender].last_stray_seq >= 0
    if tokens.given.has_forgotten or asker_was_garbled:
        return None
    if not (session.has(Evidence.START) or (session.is_modern and stream_owner(progress))):
        return None
    text = f"Progress was reported under the token {quote(token)}, which no request gave."
    return Problem(text, _IN_NOTIFICATION, SESSION)


def _follows(progress: Notification, earlier: Exchange | None, history: History) -> bool:
    """It was surely sent after what the same party had sent on `earlier`."""
    session, exchange = progress.session, progress.exchange
    if session.is_stdio:
        return True
    if progress.sender != SERVER:  # each message is a POST of its own
        head = earlier.response if earlier else None
        begun = exchange.request if exchange else None
        return bool(head and begun and head.seq < begun.seq and (head.status or 0) < 300)
    if session.context.transport == "http+sse":
        return True
    if exchange is not None and exchange.numbered:
        return exchange is earlier
    return not history.has_listened


@check(on=notification(PROGRESS), needs=Evidence.ORDER)
def progress_increases(progress: Notification, tokens: Tokens, history: History) -> Verdict:
    value, asked = progress.params.get("progress"), tokens.owner(progress)
    if asked is None or (type(value) is not int and type(value) is not float):
        return None
    if asked.answered and not _may_be_task(asked):
        return None
    last = tokens.reports.get(asked.seq)
    tokens.reports.put(asked.seq, _Report(value, progress.event.line, progress.exchange))
    if last is None:
        return None
    if value > last.value:
        return OK
    is_repeat = value == last.value
    # No reordering explains a repeat, though a replay does.
    is_plain_repeat = is_repeat and progress.sender == SERVER and not history.has_resumed
    if not (is_plain_repeat or _follows(progress, last.exchange, history)):
        return None
    change = "stayed at" if is_repeat else f"fell from {quote(last.value)} to"
    text = f"Progress {change} {quote(value)}; each notification must raise it."
    return Problem(text, "/params/progress", _reporter(asked), see=last.line)


@check(on=notification(PROGRESS), needs=Evidence.ORDER)
def progress_stops_at_response(progress: Notification, tokens: Tokens, history: History) -> Verdict:
    asked = tokens.owner(progress)
    if asked is None or _may_be_task(asked):
        return None
    if not asked.answered:
        return OK
    if not _follows(progress, asked.exchange if progress.sender == SERVER else None, history):
        return None
    text = f"Progress was reported for a {quote(asked.method)} request after its response."
    return Problem(text, _IN_NOTIFICATION, _reporter(asked), see=asked)
