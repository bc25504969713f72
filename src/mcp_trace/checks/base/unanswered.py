"""A server answers the requests that it is sent."""

import re
from collections.abc import Iterable
from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.unanswered_calls import unanswered_problem
from mcp_trace.checks.verdicts import OK, Verdict, Verdicts, quote
from mcp_trace.protocol.headers import RESUME_HEADER
from mcp_trace.protocol.names import JSON, LISTEN
from mcp_trace.session.context import COMPLETE_AND_ORDERED
from mcp_trace.session.exchanges import is_event_stream
from mcp_trace.session.listeners import closing, junk, response, session_end, stream_end, unpaired
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.messages import has_wrong_media, is_well_formed, text_of
from mcp_trace.session.state.history import History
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


class UnmatchedResponse(Memo):
    """The server's latest malformed or unpaired response, which other checks report.

    It may have been meant for any earlier request, so those do not count as unanswered.
    """

    seq = -1


@remember(on=[junk(by=SERVER), unpaired(by=SERVER)])
def note_unmatched_response(sent: Junk | Response, unmatched: UnmatchedResponse) -> None:
    if (
        isinstance(sent, Response)
        or not sent.session.is_stdio
        or _RESPONSE_MEMBER.search(text_of(sent)[:2000])
    ):
        unmatched.seq = sent.seq


def _still_unanswered(
    requests: Iterable[Request], session: Session, unmatched: UnmatchedResponse
) -> list[Request]:
    return [
        asked for asked in requests if asked.seq > unmatched.seq and _needs_answer(asked, session)
    ]


def _needs_answer(asked: Request, session: Session) -> bool:
    if asked.answered or asked.cancelled or asked.has_twin or not is_well_formed(asked):
        return False
    if asked.method == "server/discover":
        return not session.traits.has_handshake and session.initialize is None
    return asked.method != LISTEN and session.terminated is None


def _pending(session: Session, unmatched: UnmatchedResponse) -> list[Request]:
    return _still_unanswered(session.in_flight[CLIENT].requests.values(), session, unmatched)


def _how_it_ended(end: Closing) -> str:
    exit = end.event.exit
    if exit is not None and exit.signal is not None:
        return f"died of signal {quote(exit.signal)}"
    if exit is not None and exit.code is not None:
        return f"exited with code {quote(exit.code)}"
    return "closed the connection" if end.event.event == "transport-close" else "broke off"


def _unanswered_problem(what: str, requests: list[Request], on: Subject | None = None) -> Verdict:
    if not requests:
        return None
    return unanswered_problem(f"The server {what} with {{requests}} unanswered.", requests, on)


def _may_be_resumed(exchange: Exchange, session: Session) -> bool:
    """Whether the response is a stream whose requests stay open when it ends."""
    return is_event_stream(exchange) and not session.traits.closed_stream_cancels


def _after_exit(end: Closing, unmatched: UnmatchedResponse, only_pings: bool) -> Verdict:
    session, exit = end.session, end.event.exit
    if not session.is_stdio or session.closed or (exit is not None and exit.by == CLIENT):
        return None
    requests = _pending(session, unmatched)
    are_pings = session.traits.has_ping and all(asked.method == "ping" for asked in requests)
    return _unanswered_problem(_how_it_ended(end), requests) if are_pings == only_pings else None


def _after_exchange(end: StreamEnd, unmatched: UnmatchedResponse) -> Verdict:
    exchange, session = end.exchange, end.session
    if exchange.end is not None or exchange.status not in (None, 200):
        return None
    if session.context.transport != "http" or has_wrong_media(exchange, session):
        return None
    if _may_be_resumed(exchange, session):
        return None  # The HTTP checks judge a stream that ends early.
    requests = _still_unanswered(exchange.calls, session, unmatched)
    is_first_request = session.initialize_result is None and session.server_capabilities is None
    if exchange.response is None and is_first_request:
        return None  # The server may not have been up yet.
    return _unanswered_problem("ended the HTTP exchange", requests)


def _after_recording(end: SessionEnd, unmatched: UnmatchedResponse, history: History) -> Verdicts:
    session = end.session
    if session.context.transport != "http":
        return
    cut_off = []
    for asked in _pending(session, unmatched):
        exchange = asked.exchange
        if exchange is None or exchange.end is not None or exchange.status not in (None, 200):
            continue
        if has_wrong_media(exchange, session):
            continue
        http_response = exchange.response
        if http_response is not None and http_response.media_type == JSON:
            is_empty = (http_response.headers or {}).get("content-length") == "0"
            if is_empty or (exchange.numbered and exchange.replies):
                body = "an empty body" if is_empty else "a body that holds no response"
                yield _unanswered_problem(f"sent HTTP 200 and {body},", [asked], on=http_response)
                continue
        if not _may_be_resumed(exchange, session):
            cut_off.append(asked)
    last, client_closed = session.last, session.closed.get(CLIENT)
    # A closing has no exchange number, so it may belong to a stream that a GET opened.
    if type(last) is not Closing or history.has_listened:
        return
    closed = last if client_closed is None else session.closed.get(SERVER)
    if closed is None or closed.in_doubt:
        return
    if client_closed is None or closed.seq < client_closed.seq:
        earlier = [asked for asked in cut_off if asked.seq < closed.seq]
        yield _unanswered_problem(_how_it_ended(closed), earlier, on=closed)


@check(
    on=[
        response(by=SERVER),
        closing(by=SERVER),
        stream_end("POST", by=SERVER),
        session_end(of=SERVER),
    ],
    needs=COMPLETE_AND_ORDERED,
)
def request_is_answered_before_closing(
    subject: Response | Closing | StreamEnd | SessionEnd,
    unmatched: UnmatchedResponse,
    history: History,
) -> Verdict | Verdicts:
    if isinstance(subject, StreamEnd):
        return _after_exchange(subject, unmatched)
    if isinstance(subject, Closing):
        return _after_exit(subject, unmatched, only_pings=False)
    if isinstance(subject, SessionEnd):
        return _after_recording(subject, unmatched, history)
    return OK if subject.request else None


@check(on=[response("ping", by=SERVER), closing(by=SERVER)], needs=COMPLETE_AND_ORDERED)
def ping_is_answered_before_closing(
    subject: Response | Closing, unmatched: UnmatchedResponse
) -> Verdict:
    """Pings have their own check, because an unanswered one breaks a further clause."""
    return _after_exit(subject, unmatched, only_pings=True) if isinstance(subject, Closing) else OK


@check(
    on=[response(by=SERVER), closing(by=CLIENT), stream_end(by=CLIENT)],
    blames=SERVER,
    needs=COMPLETE_AND_ORDERED,
)
def request_is_answered_in_time(subject: Subject, unmatched: UnmatchedResponse) -> Verdict:
    if isinstance(subject, Response):
        return OK if subject.request else None
    session, exchange, waited = subject.session, subject.exchange, subject.event.timeout
    if waited is None or SERVER in session.closed:
        return None
    if any(not asked.cancelled for asked in session.in_flight[SERVER].requests.values()):
        return None  # The server may be waiting for the client.
    if exchange is None or exchange.header(RESUME_HEADER) is not None:
        requests = _pending(session, unmatched)
    elif (exchange.status or 200) < 300:
        requests = _still_unanswered(exchange.calls, session, unmatched)
    else:
        return None
    if not requests:
        return None
    text = f"The server had not answered {{requests}} after {waited:g} s."
    return unanswered_problem(text, requests[-1:])
