"""A server that promised to announce changes to a list does so.

A notification may follow the list that shows the change, so we report at the end of the session.
"""

from collections import defaultdict
from typing import Final, NamedTuple

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, quote
from mcp_trace.protocol.capabilities import declares
from mcp_trace.protocol.names import list_changed
from mcp_trace.session.context import COMPLETE_AND_ORDERED, Evidence
from mcp_trace.session.exchanges import is_event_stream, seconds_between
from mcp_trace.session.listeners import http_response, notification, result, session_end
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.state.listings import names_in
from mcp_trace.session.state.rounds import caller_of
from mcp_trace.session.state.subscriptions import Subscriptions
from mcp_trace.session.subjects import (
    SERVER,
    HttpResponse,
    Notification,
    Request,
    Result,
    SessionEnd,
    Subject,
)

_KEY_OF: Final = {"tools": "name", "prompts": "name", "resources": "uri"}
_SECONDS_TO_ANNOUNCE: Final = 5
_SECONDS_TO_BE_UNRELATED: Final = 60
"""A notification that comes this long after a change may well be about another one."""


class _Listing(NamedTuple):
    names: set[str]
    asked_seq: int
    line: int


class _Change(NamedTuple):
    problem: Problem
    page: Result
    stream: Subject
    """What opened the way for a notification: a subscription, a GET or the handshake."""


class _Changes:
    def __init__(self) -> None:
        self.by_next_cursor: Recent[str, _Listing] = Recent(16)
        self.latest: Recent[int | None, _Listing] = Recent(16)
        """The latest complete listing for each caller, since a list may vary with its caller."""
        self.announced_seq = -1
        self.verdict: Verdict = None
        self.unannounced: _Change | None = None
        self.was_listed_again = False
        self.announced_late: _Change | None = None


class ListChanges(Memo):
    def __init__(self) -> None:
        self.of: defaultdict[str, _Changes] = defaultdict(_Changes)
        self.get_stream: HttpResponse | None = None


@remember(on=http_response("GET", statuses=(200,)))
def note_stream_for_changes(response: HttpResponse, lists: ListChanges) -> None:
    if response.exchange.numbered and is_event_stream(response.exchange):
        lists.get_stream = response


@remember(on=notification(*map(list_changed, _KEY_OF), by=SERVER))
def note_announcement(sent: Notification, lists: ListChanges) -> None:
    changes = lists.of[sent.method.split("/")[1]]
    change, changes.unannounced, changes.announced_seq = changes.unannounced, None, sent.seq
    if change is None:
        return
    if (seconds_between(change.page.event.ts, sent.event.ts) or 0) >= _SECONDS_TO_BE_UNRELATED:
        changes.announced_late = change
    else:
        changes.verdict = changes.verdict or OK


def _completed_by(page: Result, asked: Request, feature: str, changes: _Changes) -> _Listing | None:
    """Adds the page to its listing, and gives that if this page is the last."""
    cursor, following = asked.params.get("cursor"), page.result.get("nextCursor")
    earlier = changes.by_next_cursor.pop(cursor, None) if type(cursor) is str else None
    items, names = page.result.get(feature), names_in(page, feature, _KEY_OF[feature])
    if (cursor is not None and earlier is None) or type(items) is not list:
        return None
    if len(names) != len(items):
        return None  # We cannot tell which item a malformed one is.
    listing = (earlier or _Listing(set(), asked.seq, 0))._replace(line=page.event.line)
    listing.names.update(names)
    # Two passes that overlap get the same cursor, and their pages cannot be told apart.
    if type(following) is str and changes.by_next_cursor.pop(following, None) is None:
        changes.by_next_cursor.put(following, listing)
    return listing if following is None else None


def _has_one_caller(page: Result, asked: Request) -> bool:
    """Masked credentials look alike, so on a stateless server only a public list is comparable."""
    if page.session.has(Evidence.ONE_CLIENT):
        return True
    if page.session.traits.has_handshake or asked.exchange is None:
        return False
    is_public = page.result.get("cacheScope") == "public"
    return is_public or asked.exchange.header("authorization") is None


def _stream_open_since(
    since: int, page: Result, feature: str, lists: ListChanges, known: Subscriptions
) -> Subject | None:
    session = page.session
    streams: list[Subject | None]
    if session.traits.has_listen_streams:
        streams = [
            each.request
            for each in known.by_id.values()
            if list_changed(feature) in each.agreed
            and each.agreed_seq < since
            and not (each.request.answered or each.request.cancelled)
        ]
    else:
        streams = [session.initialized if session.is_stdio else lists.get_stream]
    for stream in streams:
        exchange = stream.exchange if stream else None
        is_open = session.is_stdio or (exchange and exchange.numbered and not exchange.end)
        if stream and stream.seq < since and is_open:
            return stream
    return None


@remember(on=result(*(f"{feature}/list" for feature in _KEY_OF), by=SERVER))
def note_listing(page: Result, lists: ListChanges, known: Subscriptions) -> None:
    asked = page.request
    feature = asked.method.removesuffix("/list") if asked else ""
    if asked is None or not declares(page.session.server_capabilities, feature, "listChanged"):
        return
    changes = lists.of[feature]
    listing = _completed_by(page, asked, feature, changes)
    if listing is None or asked.is_deliberate or not _has_one_caller(page, asked):
        return
    caller = None if page.session.traits.has_handshake else caller_of(asked)
    earlier = changes.latest.get(caller)
    changes.latest.put(caller, listing)
    if earlier is None:
        return
    differing = earlier.names ^ listing.names
    if changes.announced_late and listing.asked_seq > changes.announced_seq:
        # If the list has changed again, the notification was about that.
        late, changes.announced_late = changes.announced_late, None
        changes.verdict = late.problem if differing else changes.verdict or OK
    elif changes.unannounced:
        changes.was_listed_again = listing.asked_seq > changes.unannounced.page.seq
    elif differing and changes.announced_seq > earlier.asked_seq:
        changes.verdict = changes.verdict or OK
    elif differing:
        stream = _stream_open_since(earlier.asked_seq, page, feature, lists, known)
        name = min(differing)
        text = (
            f"{feature[:-1].title()} {quote(name)} "
            f"{'appeared in' if name in listing.names else 'left'} the list, but the server, "
            f"which declared `listChanged`, sent no {list_changed(feature)}."
        )
        problem = Problem(text, thing=SESSION, on=page, see=earlier.line)
        changes.unannounced = _Change(problem, page, stream) if stream else None
        changes.was_listed_again = False


def _had_time_to_announce(change: _Change, was_listed_again: bool, end: SessionEnd) -> bool:
    stream, session = change.stream, end.session
    cancelled = stream.cancelled if isinstance(stream, Request) else None
    cut = cancelled or (stream.exchange.end if stream.exchange else None)
    if (seconds_between(change.page.event.ts, (cut or end).event.ts) or 0) >= _SECONDS_TO_ANNOUNCE:
        return True
    if isinstance(stream, Request) and stream.answered and not cancelled:
        return True  # The server itself ended the subscription.
    if cut or not session.is_stdio:
        return False
    endings = [closing.event.event for closing in session.closed.values()]
    return was_listed_again or (bool(endings) and "transport-abort" not in endings)


def _judge(end: SessionEnd, changes: _Changes) -> Verdict:
    change = changes.unannounced
    if change and _had_time_to_announce(change, changes.was_listed_again, end):
        return change.problem
    is_in_doubt = change or changes.announced_late
    return None if is_in_doubt and changes.verdict is OK else changes.verdict


@check(on=session_end(of=SERVER), needs=COMPLETE_AND_ORDERED)
def tool_change_is_announced(end: SessionEnd, lists: ListChanges) -> Verdict:
    return _judge(end, lists.of["tools"])


@check(on=session_end(of=SERVER), needs=COMPLETE_AND_ORDERED)
def prompt_changes_are_announced(end: SessionEnd, lists: ListChanges) -> Verdict:
    return _judge(end, lists.of["prompts"])


@check(on=session_end(of=SERVER), needs=COMPLETE_AND_ORDERED)
def resource_changes_are_announced(end: SessionEnd, lists: ListChanges) -> Verdict:
    return _judge(end, lists.of["resources"])
