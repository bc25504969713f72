"""Session IDs: how a server hands them out and ends them, and how a client carries them."""

import re
from typing import Final

from mcp_trace.checks.http.reading import (
    follows_handshake,
    has_other_flaw,
    is_initialize,
    is_preempted,
    is_success,
    lacks_header,
    only_request,
    seconds_between,
)
from mcp_trace.checks.listeners import error, http_request, http_response, notification, result
from mcp_trace.checks.recent import Recent
from mcp_trace.checks.registry import TraceMemo, check, remember
from mcp_trace.checks.verdicts import OK, Problem, Verdict, named, quote
from mcp_trace.session.context import Evidence
from mcp_trace.session.state import Session
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    SESSION_HEADER,
    Error,
    HttpRequest,
    HttpResponse,
    Notification,
    Result,
)
from mcp_trace.trace.redaction import MASK

_HEADER: Final = named("header", SESSION_HEADER)
_INVISIBLE: Final = re.compile(r"[^\x21-\x7e]")
_SHORTEST_ID: Final = 8
_LONGEST_COUNTER: Final = 16
_SECONDS_TO_NOTICE: Final = 2.0


class Assigned(TraceMemo):
    def __init__(self) -> None:
        self.lines: Recent[str, int] = Recent()
        self.latest: Session | None = None


class Lost(TraceMemo):
    """The sessions on which a POST got 404."""

    def __init__(self) -> None:
        self.first: Recent[str | None, HttpResponse] = Recent(1000)
        self.again: Recent[str | None, int] = Recent(1000)
        """The `seq` of a second 404, to a request that came after the first."""
        self.awaits_restart = False


@check(on=result("initialize", by=SERVER))
def session_id_is_visible_ascii(welcome: Result) -> Verdict:
    session = welcome.session
    if session.id is None:
        return None
    if found := _INVISIBLE.search(session.id.strip(" \t")):
        return Problem(
            f"The session ID holds U+{ord(found[0]):04X}, which is not visible ASCII.",
            thing=_HEADER,
            on=session.assigned,
        )
    return OK


@check(on=result("initialize", by=SERVER))
def session_id_is_unguessable(welcome: Result, assigned: Assigned) -> Verdict:
    name, response = welcome.session.id, welcome.session.assigned
    if name is None or response is None or MASK in name or "redacted" in name.lower():
        return None
    earlier = assigned.lines.get(name, response.event.line)
    # An `initialize` that names a session may just get that name back.
    if earlier != response.event.line and response.exchange.header(SESSION_HEADER) is None:
        seen = "Two sessions were given the same ID."
        return Problem(seen, thing=_HEADER._replace(part="reused"), on=response, see=earlier)
    if len(name) < _SHORTEST_ID or (name.isdecimal() and len(name) <= _LONGEST_COUNTER):
        kind = "digits" if name.isdecimal() else "characters"
        seen = f"The session ID has only {len(name)} {kind}, so it can be guessed."
        return Problem(seen, thing=_HEADER, on=response)
    return OK


@remember(on=result("initialize", by=SERVER))
def note_assigned(welcome: Result, assigned: Assigned) -> None:
    session = welcome.session
    if session.id is not None and session.assigned is not None:
        assigned.lines.put(session.id, session.assigned.event.line)
        assigned.latest = session


@check(on=http_request("POST", "GET"), only_reads=True)
def session_id_is_sent(request: HttpRequest) -> Verdict:
    session = request.session
    if session.id is None or request.headers is None:
        return None
    if SESSION_HEADER in request.headers:
        return OK
    if session.id in session.trace_memos[Lost].first:
        return None
    return _omission(request)


@check(on=http_request("DELETE"))
def delete_names_its_session(request: HttpRequest) -> Verdict:
    if request.session.id is None:
        return None
    return OK if request.exchange.header(SESSION_HEADER) else _omission(request)


@check(on=notification("notifications/initialized", by=CLIENT), needs=Evidence.COMPLETE)
def session_id_is_sent_unchanged(sent: Notification, assigned: Assigned) -> Verdict:
    """Elsewhere an unknown ID may predate the recording; in the handshake it hardly can."""
    exchange, latest = sent.exchange, assigned.latest
    name = exchange.header(SESSION_HEADER) if exchange else None
    if exchange is None or name is None or latest is None or latest.assigned is None:
        return None
    if name == sent.session.id:
        return OK
    if name in assigned.lines or latest.initialized or sent.seq < latest.assigned.seq:
        return None
    if sent.session.has(Evidence.START) or not latest.has(Evidence.COMPLETE):
        return None
    return Problem(
        "The client finished the handshake with another session ID than the server assigned.",
        thing=_HEADER,
        on=exchange.request,
        see=latest.assigned,
    )


@check(on=http_response("POST", "GET", "DELETE", statuses=tuple(range(400, 500))))
def missing_session_id_gets_400(response: HttpResponse) -> Verdict:
    request, status = response.exchange.request, response.status
    if request is None or status is None or response.session.id is None:
        return None
    if not (lacks_header(request, SESSION_HEADER) and follows_handshake(request)):
        return None
    if status == 400:
        return OK
    # A 404 to a GET or DELETE may only mean that the verb has no route.
    if is_preempted(status) and (status, request.verb) != (404, "POST"):
        return None
    return Problem(
        f"A request without a session ID was refused with status {status}, not 400.",
        thing=_HEADER,
        see=request,
    )


@check(on=http_response("POST", "GET", "DELETE"))
def ended_session_gets_404(response: HttpResponse) -> Verdict:
    ended = response.session.terminated
    if ended is None:
        return None
    request, status = response.exchange.request, response.status
    if request is None or status is None or request.seq < ended.seq or is_initialize(request):
        return None
    if response.exchange.header(SESSION_HEADER) != response.session.id:
        return None
    if status == 404:
        return OK
    if is_preempted(status) or (not is_success(status) and has_other_flaw(request)):
        return None
    return Problem(
        f"A request on a session that the server had ended got status {status}, not 404.",
        thing=_HEADER,
        see=ended,
    )


@remember(on=http_response("POST", statuses=(404,)))
def note_lost_session(response: HttpResponse, lost: Lost) -> None:
    request, name = response.exchange.request, response.exchange.header(SESSION_HEADER)
    if request is None or name is None or request.is_deliberate:
        return
    lost.awaits_restart = True
    if name not in lost.first:
        lost.first.put(name, response)
    elif request.seq > lost.first[name].seq and name not in lost.again:
        lost.again.put(name, response.seq)


@remember(on=error(by=SERVER, codes=(-32601, -32602, -32002)))
def note_other_meaning_of_404(refusal: Error, lost: Lost) -> None:
    """The method or the resource was not found, and the session lives."""
    name = refusal.exchange.header(SESSION_HEADER) if refusal.exchange else None
    if name in lost.first and lost.first[name].exchange is refusal.exchange:
        del lost.first[name]


@check(on=http_request("POST"), needs=Evidence.ORDER)
def lost_session_is_replaced(request: HttpRequest, lost: Lost) -> Verdict:
    if not lost.first or request.headers is None:
        return None
    call, name = only_request(request.exchange), request.headers.get(SESSION_HEADER)
    if call is None:
        return None
    if call.method == "initialize" and name is None:
        restarts, lost.awaits_restart = lost.awaits_restart, False
        return OK if restarts else None
    refusal = lost.first.get(name or request.session.id)
    if refusal is None or request.seq < refusal.seq:
        return None
    if call.method == "initialize":
        seen = "the new `initialize` still carries the old session ID"
    elif name is None and lacks_header(request, SESSION_HEADER):
        seen = f"the client dropped the ID and sent {quote(call.method)} without a new `initialize`"
    elif name is not None and _knew(request, refusal, lost.again.get(name)):
        seen = f"the client sent {quote(call.method)} on it and did not initialize again"
    else:
        return None
    return Problem(
        f"After a 404 showed that the session was over, {seen}.", "", _HEADER, see=refusal
    )


def _knew(request: HttpRequest, refusal: HttpResponse, second_refusal: int | None) -> bool:
    """The request did not merely cross the 404 on the wire."""
    call, refused = only_request(request.exchange), only_request(refusal.exchange)
    return (
        (second_refusal is not None and request.seq > second_refusal)
        or (call is not None and refused is not None and call.key == refused.key)
        or (seconds_between(refusal.event.ts, request.event.ts) or 0) > _SECONDS_TO_NOTICE
    )


def _omission(request: HttpRequest) -> Verdict:
    if not (lacks_header(request, SESSION_HEADER) and follows_handshake(request)):
        return None
    return Problem(
        f"The {request.verb} has no Mcp-Session-Id header, though the server assigned an ID.",
        thing=_HEADER,
        see=request.session.assigned,
    )
