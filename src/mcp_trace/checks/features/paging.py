"""Checks of what a client asks for after a page of a list, or after a refused cursor."""

import base64
from contextlib import suppress
from typing import Final, NamedTuple
from urllib.parse import unquote_plus

from mcp_trace.checks.refusals import is_about_the_cursor
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, quote
from mcp_trace.protocol.json_values import is_number
from mcp_trace.protocol.names import INVALID_PARAMS, LISTS
from mcp_trace.session.context import COMPLETE_AND_ORDERED, Evidence
from mcp_trace.session.exchanges import seconds_between
from mcp_trace.session.listeners import request, response, session_end
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.state.listings import Cursors
from mcp_trace.session.subjects import CLIENT, SERVER, Error, Request, Response, Result, SessionEnd

_LAST_PAGES_ALLOWED: Final = 3
_REFUSALS_ALLOWED: Final = 2
"""A client may well ask once more, so only one that keeps on asking is at fault."""


class _Answered(NamedTuple):
    asked: Request
    answer: Response
    times: int
    """How often in a row the client has had this kind of answer to this cursor."""


class LatestPages(Memo):
    def __init__(self) -> None:
        self.by_method: dict[str, _Answered] = {}

    def before(self, asked: Request) -> _Answered | None:
        """The latest answer for the same list, if the sender of `asked` surely had it."""
        latest = self.by_method.get(asked.method)
        if latest is None or asked.seq < latest.answer.seq:
            return None
        if asked.session.has(Evidence.ONE_CLIENT):
            return latest
        is_next_id = type(latest.asked.key) is int and asked.key == latest.asked.key + 1
        is_same_client = asked.client_identity == latest.asked.client_identity
        return latest if is_next_id and is_same_client else None


def _cursor(asked: Request) -> object:
    return asked.params.get("cursor")


def _ends_a_paged_list(latest: _Answered) -> bool:
    page = latest.answer
    is_last = isinstance(page, Result) and page.is_object and page.result.get("nextCursor") is None
    return is_last and type(_cursor(latest.asked)) is str


@remember(on=response(*LISTS, by=SERVER))
def note_latest_page(answer: Response, pages: LatestPages) -> None:
    if asked := answer.request:
        times, earlier = 1, pages.before(asked)
        if earlier and _cursor(earlier.asked) == _cursor(asked):
            times += earlier.times if type(earlier.answer) is type(answer) else 0
        pages.by_method[asked.method] = _Answered(asked, answer, times)


def _has_no_reason_to_ask_again(asked: Request, page: Result) -> bool:
    """Where pages have lifetimes, a client rightly fetches a stale one again by its cursor."""
    waited, lifetime = seconds_between(page.event.ts, asked.event.ts), page.result.get("ttlMs", 0)
    if asked.session.traits.has_handshake:
        return (waited or 0) < 1
    return waited is not None and waited < 1 and is_number(lifetime) and waited * 1000 < lifetime


@check(
    on=[request(*LISTS, by=CLIENT, having="cursor"), session_end(of=CLIENT)],
    needs=COMPLETE_AND_ORDERED,
)
def paging_stops_at_the_last_page(subject: Request | SessionEnd, pages: LatestPages) -> Verdict:
    if isinstance(subject, SessionEnd):
        ended = filter(_ends_a_paged_list, pages.by_method.values())
        has_stopped = any(last.times == 1 and last.answer.seq < subject.seq for last in ended)
        return OK if has_stopped else None
    latest = pages.before(subject)
    if latest is None or latest.times < _LAST_PAGES_ALLOWED or not _ends_a_paged_list(latest):
        return None
    page = latest.answer
    if _cursor(subject) != _cursor(latest.asked) or not isinstance(page, Result):
        return None
    if not _has_no_reason_to_ask_again(subject, page):
        return None
    text = f"The client keeps asking for a page of {subject.method} that has no `nextCursor`."
    return Problem(text, "/params/cursor", see=page)


@check(on=request(*LISTS, by=CLIENT), needs=COMPLETE_AND_ORDERED)
def dead_cursor_is_given_up(asked: Request, pages: LatestPages, cursors: Cursors) -> Verdict:
    latest = pages.before(asked)
    if latest is None or not isinstance(refusal := latest.answer, Error):
        return None
    dead = _cursor(latest.asked)
    if type(dead) is not str or dead not in cursors.issued:
        return None
    if refusal.code != INVALID_PARAMS and not is_about_the_cursor(refusal):
        return None
    if _cursor(asked) is None:
        return OK
    if _cursor(asked) != dead or latest.times < _REFUSALS_ALLOWED:
        return None
    text = f"The client keeps sending the refused cursor {quote(dead)} instead of starting again."
    return Problem(text, "/params/cursor", see=refusal)


def _is_altered_from(given: str, sent: str) -> bool:
    """Whether one is the other decoded, escaped or trimmed. Chance cannot explain that."""
    with suppress(ValueError):
        if sent and base64.b64decode(given, validate=True).decode() == sent:
            return True
    bare = {unquote_plus(unquote_plus(cursor)).strip(' \t\r\n="') for cursor in (given, sent)}
    return len(bare) == 1


@check(on=request(*LISTS, by=CLIENT, having="cursor"), needs=COMPLETE_AND_ORDERED)
def cursor_is_sent_back_unchanged(asked: Request, pages: LatestPages, cursors: Cursors) -> Verdict:
    sent, latest = _cursor(asked), pages.before(asked)
    if type(sent) is not str:
        return None
    if sent in cursors.issued:
        return OK
    page = latest.answer if latest else None
    given = page.result.get("nextCursor") if isinstance(page, Result) else None
    if type(given) is not str or not _is_altered_from(given, sent):
        return None
    text = f"The server gave the cursor {quote(given)}, and the client sent back {quote(sent)}."
    return Problem(text, "/params/cursor", see=page)
