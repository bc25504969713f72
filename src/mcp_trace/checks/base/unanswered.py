"""A server answers the requests that it is sent."""

import re
from collections.abc import Iterable
from typing import Final

from mcp_trace.checks.base.common import OPENING_METHODS, UNPAIRED, has_wrong_media, is_well_formed
from mcp_trace.checks.base.history import History
from mcp_trace.checks.base.split_lines import text_of
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, Verdicts, named, quote
from mcp_trace.protocol.names import LISTEN, STREAM
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import closing, junk, response, session_end, stream_end
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Closing,
    Exchange,
    Junk,
    Request,
    Response,
    Session,
    SessionEnd,
    StreamEnd,
    Subject,
)

_RESPONSE_MEMBER: Final = re.compile(r"""["'](?:jsonrpc|result|id)\\?["']""")
_NOTHING_LOST: Final = Evidence.COMPLETE | Evidence.ORDER
_ANSWERS: Final = response(*OPENING_METHODS, by=SERVER)


class Botched(Memo):
    """The server's latest attempt at a response that reached no request. Other checks report it."""

    seq = -1


@remember(on=[junk(by=SERVER), response(UNPAIRED, by=SERVER)])
def note_botched_response(sent: Junk | Response, botched: Botched) -> None:
    if (
        isinstance(sent, Response)
        or not sent.session.is_stdio
        or _RESPONSE_MEMBER.search(text_of(sent)[:2000])
    ):
        botched.seq = sent.seq


def _owed(requests: Iterable[Request], session: Session, botched: Botched) -> list[Request]:
    return [asked for asked in requests if asked.seq > botched.seq and _is_owed(asked, session)]


def _is_owed(asked: Request, session: Session) -> bool:
    if asked.answered or asked.cancelled or asked.has_twin or not is_well_formed(asked):
        return False
    if asked.method == "server/discover":
        return session.is_modern and session.initialize is None
    return asked.method != LISTEN and session.terminated is None


def _pending(session: Session, botched: Botched) -> list[Request]:
    return _owed(session.in_flight[CLIENT].requests.values(), session, botched)


def _left(requests: list[Request]) -> str:
    others = f" and {len(requests) - 1} more" if len(requests) > 1 else ""
    return f"with the {quote(requests[0].method)} request{others} unanswered"


def _how_it_ended(end: Closing) -> str:
    exit = end.event.exit
    if exit is not None and exit.signal is not None:
        return f"died of signal {quote(exit.signal)}"
    if exit is not None and exit.code is not None:
        return f"exited with code {quote(exit.code)}"
    return "closed the connection" if end.event.event == "transport-close" else "broke off"


def _dropped(what: str, requests: list[Request], on: Subject | None = None) -> Verdict:
    if not requests:
        return None
    thing = named("method", requests[0].method)
    return Problem(f"The server {what} {_left(requests)}.", thing=thing, on=on, see=requests[0])


def _media_type(exchange: Exchange | None) -> str | None:
    return exchange.response.media_type if exchange and exchange.response else None


def _after_exit(end: Closing, botched: Botched, only_pings: bool) -> Verdict:
    session, exit = end.session, end.event.exit
    if not session.is_stdio or session.closed or (exit is not None and exit.by == CLIENT):
        return None
    requests = _pending(session, botched)
    are_pings = not session.is_modern and all(asked.method == "ping" for asked in requests)
    return _dropped(_how_it_ended(end), requests) if are_pings == only_pings else None


def _after_exchange(end: StreamEnd, botched: Botched) -> Verdict:
    exchange, session = end.exchange, end.session
    if exchange.end is not None or exchange.status not in (None, 200):
        return None
    if session.context.transport != "http" or has_wrong_media(exchange, session):
        return None
    if _media_type(exchange) == STREAM and not session.is_modern:
        return None  # it may be resumed, and the transport's clauses say what it owes
    requests = _owed(exchange.calls, session, botched)
    is_first_contact = session.initialize_result is None and session.server_capabilities is None
    if exchange.response is None and is_first_contact:
        return None  # the server may not have been up yet
    return _dropped("ended the HTTP exchange", requests)


def _after_recording(end: SessionEnd, botched: Botched, history: History) -> Verdicts:
    session = end.session
    if session.context.transport != "http":
        return
    cut_off = []
    for asked in _pending(session, botched):
        exchange = asked.exchange
        if exchange is None or exchange.end is not None or exchange.status not in (None, 200):
            continue
        if has_wrong_media(exchange, session):
            continue
        head = exchange.response
        if head is not None and head.media_type == "application/json":
            is_empty = (head.headers or {}).get("content-length") == "0"
            if is_empty or (exchange.numbered and exchange.replies):
                body = "an empty body" if is_empty else "a body that holds no response"
                yield _dropped(f"sent HTTP 200 and {body},", [asked], on=head)
                continue
        if session.is_modern or _media_type(exchange) != STREAM:
            cut_off.append(asked)
    last, left = session.last, session.closed.get(CLIENT)
    # With no exchange number on it, a closing could as well be that of a GET's stream.
    if type(last) is not Closing or history.has_listened:
        return
    closed = last if left is None else session.closed.get(SERVER)
    if closed is not None and (left is None or closed.seq < left.seq):
        earlier = [asked for asked in cut_off if asked.seq < closed.seq]
        yield _dropped(_how_it_ended(closed), earlier, on=closed)


@check(
    on=[_ANSWERS, closing(by=SERVER), stream_end("POST", by=SERVER), session_end(of=SERVER)],
    needs=_NOTHING_LOST,
)
def request_is_answered_before_closing(
    subject: Subject, botched: Botched, history: History
) -> Verdict | Verdicts:
    if isinstance(subject, StreamEnd):
        return _after_exchange(subject, botched)
    if isinstance(subject, Closing):
        return _after_exit(subject, botched, only_pings=False)
    if isinstance(subject, SessionEnd):
        return _after_recording(subject, botched, history)
    return OK


@check(on=[response("ping", by=SERVER), closing(by=SERVER)], needs=_NOTHING_LOST)
def ping_is_answered_before_closing(subject: Response | Closing, botched: Botched) -> Verdict:
    """Apart from other requests, since the clause on pings is broken too."""
    return _after_exit(subject, botched, only_pings=True) if isinstance(subject, Closing) else OK


@check(on=[_ANSWERS, closing(by=CLIENT), stream_end(by=CLIENT)], blames=SERVER, needs=_NOTHING_LOST)
def request_is_answered_in_time(subject: Subject, botched: Botched) -> Verdict:
    if isinstance(subject, Response):
        return OK
    session, exchange, waited = subject.session, subject.exchange, subject.event.timeout
    if waited is None or SERVER in session.closed:
        return None
    if any(not asked.cancelled for asked in session.in_flight[SERVER].requests.values()):
        return None  # the server may be waiting for the client
    if exchange is None or exchange.header("last-event-id") is not None:
        requests = _pending(session, botched)
    else:
        requests = _owed(exchange.calls, session, botched) if (exchange.status or 200) < 300 else []
    if not requests:
        return None
    asked = requests[-1]
    return Problem(
        f"The server had not answered the {quote(asked.method)} request after {waited:g} s.",
        thing=named("method", asked.method),
        see=asked,
    )
