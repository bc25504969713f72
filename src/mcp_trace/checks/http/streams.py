"""Checks of which stream a server's message travels on, and when that stream ends."""

import re
from itertools import islice
from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, quote
from mcp_trace.protocol.headers import RESUME_HEADER
from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.names import PROGRESS, REQUEST_CANCELLED
from mcp_trace.session.exchanges import (
    is_event_stream,
    is_from_own_client,
    lacks_header,
    may_be_old_transport,
    only_request,
    seconds_between,
)
from mcp_trace.session.listeners import message, notification, request, response, stream_end
from mcp_trace.session.messages import error_text
from mcp_trace.session.state.event_log import EventLog
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Call,
    Error,
    Notification,
    Request,
    Response,
    StreamEnd,
)

_MOST_SEARCHED: Final = 64
_SECONDS_TO_CLOSE: Final = 2.0
_SAYS_CANCELLED: Final = re.compile(
    r"^request (?:was )?cancell?ed\.?$"
    # Any other word before "client" may name a client of the server's own, such as a database's.
    r"|(?:^|\W |\b(?:the|mcp|http|because|as|after|since|to) )"
    r"client (?:has |was )?(?:disconnect|hung up|went away|(?:closed|dropped) the connection)"
    r"|(?:cancell?ed|aborted|closed) by (?:the )?client"
)


@check(on=response(by=SERVER))
def response_rides_its_own_post(answer: Response) -> Verdict:
    exchange, asked = answer.exchange, answer.request
    if exchange is None or asked is None or asked.exchange is None or not exchange.numbered:
        return None
    if asked.exchange is exchange:
        return OK
    if exchange.verb != "POST" or not is_from_own_client(answer):
        return None
    return Problem(
        f"The response to {quote(asked.method)} came back on the stream of another POST.",
        thing=SESSION,
        see=asked,
    )


@check(on=message(by=SERVER))
def get_stream_carries_no_response(sent: Response | Call) -> Verdict:
    exchange = sent.exchange
    if exchange is None or exchange.request is None or exchange.request.verb != "GET":
        return None
    if not exchange.numbered or exchange.status != 200 or exchange.message is not None:
        return None
    if isinstance(sent, Call) or exchange.header(RESUME_HEADER) is not None:
        return OK
    if not lacks_header(exchange.request, RESUME_HEADER) or may_be_old_transport(sent):
        return None
    return Problem(
        "A response was sent on a GET stream that resumes nothing.",
        thing=SESSION,
        see=exchange.request,
    )


@check(on=notification(PROGRESS, by=SERVER))
def post_stream_is_about_its_request(progress: Notification) -> Verdict:
    exchange = progress.exchange
    own = only_request(exchange)
    if exchange is None or own is None or not exchange.numbered:
        return None
    if _reports_on(progress, own):
        return OK
    # The stream of `tasks/result` carries the progress of the call that made the task.
    if own.method.startswith(("tasks/", "subscriptions/")):
        return None
    other = _running_request(progress)
    if other is None:
        return None
    return Problem(
        f"Progress of one request was sent on the stream of another ({quote(own.method)}).",
        at="/params/progressToken",
        thing=SESSION,
        see=other,
    )


@check(on=notification(by=SERVER))
def get_stream_is_about_no_request(sent: Notification) -> Verdict:
    exchange = sent.exchange
    if exchange is None or exchange.request is None or exchange.request.verb != "GET":
        return None
    if not exchange.numbered or not lacks_header(exchange.request, RESUME_HEADER):
        return None
    if sent.method.endswith("/list_changed"):
        return OK
    running = _running_request(sent) if sent.method == PROGRESS else None
    if running is None or "task" in running.params or not is_from_own_client(sent):
        return None
    if running.exchange is None or running.exchange.end or not is_event_stream(running.exchange):
        return None
    return Problem(
        f"Progress of a running {quote(running.method)} was sent on the GET stream, though that "
        "request has a stream of its own.",
        thing=SESSION,
        see=running,
    )


@check(on=[stream_end("POST"), notification(by=SERVER), request(by=SERVER)], blames=SERVER)
def stream_ends_after_response(subject: StreamEnd | Call, log: EventLog) -> Verdict:
    exchange = subject.exchange
    if exchange is None or not exchange.numbered or exchange.end is not None:
        return None
    calls = exchange.calls
    if not calls or not all(call.answered for call in calls) or not is_event_stream(exchange):
        return None
    if isinstance(subject, Call):
        if subject.method == PROGRESS:  # Another check reports late progress.
            return None
        seen = f"The stream went on after its response, with {quote(subject.method)}."
        return Problem(seen, thing=SESSION, see=calls[0])
    if subject.sender == SERVER:
        return OK
    stream = log.streams.get(subject.event.exchange)
    waited = seconds_between(stream.answered_at, subject.event.ts) if stream else None
    if waited is None or waited < _SECONDS_TO_CLOSE:
        return None
    return Problem(
        f"The stream was still open {waited:.0f} seconds after its response, when the client "
        "hung up.",
        thing=SESSION,
        on=exchange.response,
        see=subject,
    )


@check(on=response(by=SERVER))
def disconnection_cancels_nothing(answer: Response) -> Verdict:
    asked = answer.request
    end = asked.exchange.end if asked and asked.exchange else None
    if end is None or asked is None or end.sender != CLIENT or asked.cancelled:
        return None
    if type(answer) is not Error:
        return OK
    says_so = _SAYS_CANCELLED.search(error_text(answer)[:500])
    if not (says_so or answer.code == REQUEST_CANCELLED) or not is_from_own_client(answer):
        return None
    return Problem(
        f"The server reports {quote(asked.method)} as cancelled, but the client only disconnected.",
        thing=SESSION,
        see=end,
    )


def _reports_on(progress: Notification, call: Request) -> bool:
    token = call.meta.get("progressToken")
    return token is not None and id_key(token) == id_key(progress.params.get("progressToken"))


def _running_request(progress: Notification) -> Request | None:
    latest = islice(reversed(progress.session.in_flight[CLIENT].requests.values()), _MOST_SEARCHED)
    return next((call for call in latest if _reports_on(progress, call)), None)
