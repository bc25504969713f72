"""Each request has an ID that its sender has not used for another."""

from collections.abc import Hashable

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, quote
from mcp_trace.session.context import Evidence
from mcp_trace.session.exchanges import REDIRECTS_AND_ERRORS
from mcp_trace.session.listeners import error, http_response, request
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.state.history import History
from mcp_trace.session.state.issued_ids import UsedIds
from mcp_trace.session.subjects import CLIENT, SERVER, Error, HttpResponse, Request


class RequestIds(Memo):
    def __init__(self) -> None:
        self.used = {CLIENT: UsedIds(), SERVER: UsedIds()}
        self.refused: Recent[Hashable, None] = Recent()
        """The IDs of requests that the server refused unread. The client may use them again."""


@remember(on=http_response(statuses=REDIRECTS_AND_ERRORS))
def note_http_refusal(refusal: HttpResponse, ids: RequestIds) -> None:
    for asked in refusal.exchange.calls:
        ids.refused.put(asked.key, None)


@remember(on=error(by=SERVER))
def note_unread_request(answer: Error, ids: RequestIds) -> None:
    """A refused `initialize` counts too, because it opens no session."""
    asked = answer.request
    if asked is not None and (answer.key is None or asked.method == "initialize"):
        ids.refused.put(asked.key, None)


def _may_be_sent_again(asked: Request, earlier: Request) -> bool:
    """Whether the earlier request with this ID may have ended, or is only being repeated."""
    session = asked.session
    if earlier.seq < session.in_flight[asked.sender].last_stray_seq:
        return True
    if asked.sender != CLIENT and asked.event.exchange != earlier.event.exchange:
        # The transport checks report one request that is sent on two streams.
        return earlier.payload == asked.payload
    # Most recordings do not show that a connection failed.
    is_unacknowledged = earlier.exchange is None or earlier.exchange.response is None
    return not session.is_stdio and is_unacknowledged and earlier.payload == asked.payload


@check(on=request(), needs=Evidence.ONE_CLIENT)
def request_id_is_unused(asked: Request, ids: RequestIds, history: History) -> Verdict:
    is_new = ids.used[asked.sender].add(asked.key)
    if is_new is not False:
        return is_new
    session = asked.session
    if asked.sender == CLIENT:
        if asked.key in ids.refused:
            del ids.refused[asked.key]
            return None
        if asked.method == "initialize" and session.initialize_result is None:
            return None  # No session has begun, and the server may have been restarted.
        if ids.refused.has_forgotten:
            return None
    elif history.has_resumed or (session.context.transport == "http" and session.id is None):
        return None  # The server may be replaying events, or may keep no session.
    earlier = session.in_flight[asked.sender].requests.get(asked.key)
    if earlier is not None and _may_be_sent_again(asked, earlier):
        return None
    return Problem(
        f"The {asked.sender} has already used the request ID {quote(asked.key)} in this session.",
        at="/id",
        thing=SESSION,
        see=earlier,
    )


@check(on=request(by=CLIENT), needs=Evidence.ONE_CLIENT | Evidence.ORDER | Evidence.COMPLETE)
def request_id_is_not_in_flight(asked: Request) -> Verdict:
    if type(asked.key) is not int and type(asked.key) is not str:
        return None
    earlier = asked.session.in_flight[CLIENT].requests.get(asked.key)
    if earlier is None:
        return OK
    if earlier.cancelled or earlier.has_twin or _may_be_sent_again(asked, earlier):
        return None
    return Problem(
        f"The request ID {quote(asked.key)} is still held by an unanswered "
        f"{quote(earlier.method)} request.",
        at="/id",
        thing=SESSION,
        see=earlier,
    )
