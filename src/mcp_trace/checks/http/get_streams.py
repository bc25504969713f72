"""Checks that a GET gets an event stream, or else status 405."""

from typing import Final

from mcp_trace.checks.http.statuses import wrong_media
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, named
from mcp_trace.protocol.headers import RESUME_HEADER, accepted_types
from mcp_trace.protocol.names import SESSION_HEADER, STREAM
from mcp_trace.session.context import Evidence
from mcp_trace.session.exchanges import (
    SUCCESSES,
    follows_handshake,
    has_other_flaw,
    is_success,
    lacks_header,
    least_seconds_between,
)
from mcp_trace.session.listeners import http_request, http_response, session_end, stream_end
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.state.lost_sessions import Replicas
from mcp_trace.session.state.outages import Outages
from mcp_trace.session.subjects import SERVER, HttpRequest, HttpResponse, SessionEnd, StreamEnd

_SECONDS_TO_NOTICE: Final = {400: 1.0, 409: 10.0}
"""How long after a client hung up its old stream may still explain each status.

With 409 a server says that it knowingly allows one stream at a time, so it gets longer.
"""


class GetRequests(Memo):
    had_stream = False
    unanswered = 0
    not_found: HttpResponse | None = None
    """A 404 to a valid GET, until a later response shows whether the session is over."""
    unrouted: HttpResponse | None = None
    """The first such 404 after which the session went on."""


class FailedGets(Memo):
    open_streams = 0
    latest_end: StreamEnd | None = None
    failure: HttpResponse | None = None
    """The first refusal of a valid GET since one last succeeded."""
    went_on = False
    """The server has served the session since that refusal."""


@remember(on=http_request("GET"))
def note_get(request: HttpRequest, gets: GetRequests) -> None:
    gets.unanswered += 1


@check(on=http_response("GET"))
def get_gets_stream_or_405(subject: HttpResponse, gets: GetRequests) -> Verdict:
    request, status = subject.exchange.request, subject.status
    gets.unanswered -= 1
    if status == 405 or (is_success(status) and subject.media_type == STREAM):
        gets.had_stream |= status != 405
        return OK
    if request is None or request.headers is None or subject.session.terminated:
        return None
    if subject.exchange.message or STREAM not in accepted_types(request.headers.get("accept", "")):
        return None  # The client did not ask for a stream.
    may_resume = not lacks_header(request, RESUME_HEADER)
    if is_success(status):
        if may_resume and status == 204:  # With 204, SSE tells a client to stop reconnecting.
            return None
        if status in (202, 204):
            return _no_stream(subject)
        return wrong_media(subject, "A GET", STREAM)
    if may_resume or request.is_deliberate or not follows_handshake(request):
        return None
    if has_other_flaw(request) or request.headers.get(SESSION_HEADER) != subject.session.id:
        return None
    if status == 404 and subject.session.id is not None:
        gets.not_found = subject
        return None
    # A server may answer 400 to a GET that precedes `notifications/initialized`, has an Origin, or
    # opens a second stream. An incomplete recording may have missed the first.
    is_settled = subject.session.initialized is not None and subject.session.has(Evidence.COMPLETE)
    is_valid = is_settled and not gets.unanswered and "origin" not in request.headers
    is_refusal = status in (404, 501) or (is_valid and status == 400)
    return _no_stream(subject) if is_refusal and not gets.had_stream else None


@check(on=[http_response("POST", "DELETE", statuses=(*SUCCESSES, 404)), session_end(of=SERVER)])
def get_on_a_live_session_is_found(
    later: HttpResponse | SessionEnd, gets: GetRequests, replicas: Replicas
) -> Verdict:
    """A 404 to a GET may mean that the session is over. A later response shows whether it did."""
    if isinstance(later, SessionEnd):
        return _no_stream(gets.unrouted) if gets.unrouted and not replicas.take_turns else None
    refusal, request = gets.not_found, later.exchange.request
    if refusal is None or request is None or request.seq < refusal.seq:
        return None
    if later.exchange.header(SESSION_HEADER) is None:
        return None
    if later.status == 404:
        if request.verb != "POST":
            return None  # A 404 to a DELETE may only mean that the verb has no route.
        gets.not_found = None
        return OK
    gets.not_found, gets.unrouted = None, gets.unrouted or refusal
    return None


@remember(on=stream_end("GET"))
def note_end_of_get(end: StreamEnd, failed: FailedGets) -> None:
    if end.exchange.end is None and is_success(end.exchange.status):
        failed.open_streams -= 1
        failed.latest_end = end


@remember(on=http_response("POST", "DELETE", statuses=SUCCESSES))
def note_served_request(response: HttpResponse, failed: FailedGets) -> None:
    if failed.failure and response.exchange.request:
        failed.went_on |= response.exchange.request.seq > failed.failure.seq


@check(on=[http_response("GET"), session_end(of=SERVER)], needs=Evidence.COMPLETE)
def get_does_not_keep_failing(
    subject: HttpResponse | SessionEnd, failed: FailedGets, outages: Outages
) -> Verdict:
    """A 500 or the refusal of a new stream may be passing, so a later success excuses it."""
    if isinstance(subject, SessionEnd):
        return _lasting_failure(failed, outages)
    if subject.status == 405 or is_success(subject.status):
        failed.open_streams += subject.status != 405
        has_recovered, failed.failure, failed.went_on = failed.failure is not None, None, False
        return OK if has_recovered else None
    request = subject.exchange.request
    if failed.failure or failed.open_streams or request is None or not _is_valid(request):
        return None
    if subject.status == 500 or _old_stream_is_gone(subject, failed.latest_end):
        failed.failure = subject
    return None


def _is_valid(get: HttpRequest) -> bool:
    """Whether a GET for a new stream gives the server no reason to refuse it."""
    session, header = get.session, get.exchange.header
    if get.is_deliberate or has_other_flaw(get) or not follows_handshake(get):
        return False
    if session.initialized is None or session.terminated or header(SESSION_HEADER) != session.id:
        return False
    is_new = lacks_header(get, RESUME_HEADER) and lacks_header(get, "origin")
    return is_new and STREAM in accepted_types(header("accept") or "")


def _old_stream_is_gone(refusal: HttpResponse, end: StreamEnd | None) -> bool:
    """Whether the server has had time to notice that the previous stream ended."""
    get = refusal.exchange.request
    if end is None or get is None or refusal.status not in _SECONDS_TO_NOTICE:
        return False
    if not refusal.session.has(Evidence.ONE_CLIENT):
        return False
    waited = least_seconds_between(end.event.ts, get.event.ts)
    return waited >= _SECONDS_TO_NOTICE[refusal.status]


def _lasting_failure(failed: FailedGets, outages: Outages) -> Verdict:
    failure = failed.failure
    if failure is None:
        return None
    if failure.status == 500:
        return _no_stream(failure) if failed.went_on and not outages.has_failed else None
    return Problem(
        f"After its earlier stream had ended, a new GET got status {failure.status}, so the client "
        "can no longer hear from the server.",
        thing=named("status", str(failure.status), "reopened"),
        on=failure,
        see=failed.latest_end,
    )


def _no_stream(response: HttpResponse) -> Problem:
    return Problem(
        f"A valid GET got status {response.status}; a server that offers no stream answers 405.",
        thing=named("status", str(response.status)),
        on=response,
    )
