"""Checks of how a server assigns session IDs, and how a client sends them back."""

import re
from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, named
from mcp_trace.protocol.names import SESSION_HEADER
from mcp_trace.secrets import MASK
from mcp_trace.session.context import Evidence
from mcp_trace.session.exchanges import (
    CLIENT_ERRORS,
    follows_handshake,
    is_preempted,
    lacks_header,
    only_request,
)
from mcp_trace.session.listeners import (
    http_request,
    http_response,
    notification,
    result,
    session_end,
)
from mcp_trace.session.memos import Recent, TraceMemo, remember
from mcp_trace.session.state.lost_sessions import LostSessions
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    HttpRequest,
    HttpResponse,
    Notification,
    Response,
    Result,
    Session,
    SessionEnd,
)

_HEADER: Final = named("header", SESSION_HEADER)
_INVISIBLE: Final = re.compile(r"[^\x21-\x7e]")
_SHORTEST_ID: Final = 8
_LONGEST_COUNTER: Final = 16
_LARGEST_STEP: Final = 1000
_NUMBER: Final = re.compile(r"[0-9]{1,16}")
_TIME: Final = r"20[0-9]{2}-?[0-9]{2}-?[0-9]{2}[T_-][0-9:.+Z-]{4,24}"
_WORD_AND_NUMBER: Final = re.compile(
    rf"(?:[a-z_.:-]{{1,16}}[_.:-])?(?:{_TIME}|[0-9]{{1,16}}(?:\.[0-9]{{1,9}})?)"
)
_PLACEHOLDERS: Final = ("", "undefined", "null", "none")


class AssignedIds(TraceMemo):
    """The line on which the server assigned each session ID, and the latest session to get one."""

    def __init__(self) -> None:
        self.lines: Recent[str, int] = Recent()
        self.latest: Session | None = None


@check(on=[result("initialize", by=SERVER), session_end(of=SERVER)])
def session_id_is_visible_ascii(subject: Result | SessionEnd) -> Verdict:
    """If the recording has the header but not the result, this judges when the session ends."""
    session = subject.session
    if session.id is None or session.initialize_result is not None:
        return None
    if found := _INVISIBLE.search(session.id.strip(" \t")):
        return Problem(
            f"The session ID holds U+{ord(found[0]):04X}, which is not visible ASCII.",
            thing=_HEADER,
            on=session.assigned,
        )
    return OK


@check(on=result("initialize", by=SERVER))
def session_id_is_unguessable(answer: Result, assigned: AssignedIds) -> Verdict:
    name, response = answer.session.id, answer.session.assigned
    if name is None or response is None or MASK in name or "redacted" in name.lower():
        return None
    earlier, request = assigned.lines.get(name, response.event.line), response.exchange.request
    # A server may simply echo the ID that an `initialize` request carried.
    if earlier != response.event.line and request and lacks_header(request, SESSION_HEADER):
        seen = "Two sessions were given the same ID."
        return Problem(seen, thing=_HEADER._replace(part="reused"), on=response, see=earlier)
    if len(name) < _SHORTEST_ID or (name.isdecimal() and len(name) <= _LONGEST_COUNTER):
        kind = "digits" if name.isdecimal() else "characters"
        seen = f"The session ID has only {len(name)} {kind}, so it can be guessed."
        return Problem(seen, thing=_HEADER, on=response)
    if _WORD_AND_NUMBER.fullmatch(name):
        seen = "The session ID is only a word and a counter or a time, so it can be guessed."
        return Problem(seen, thing=_HEADER, on=response)
    latest = assigned.latest
    if latest and latest.id and _counts_on(latest.id, name):
        seen = "The session ID differs from the previous one only by a count, so it can be guessed."
        return Problem(seen, thing=_HEADER, on=response, see=latest.assigned)
    return OK


def _counts_on(earlier: str, later: str) -> bool:
    """Whether the IDs differ only in their last two characters, or by a small step in a number."""
    if earlier == later:
        return False
    if earlier[:-2] == later[:-2]:
        return True
    if _NUMBER.split(earlier) != _NUMBER.split(later):
        return False
    numbers = zip(_NUMBER.findall(earlier), _NUMBER.findall(later), strict=True)
    return sum(abs(int(first) - int(second)) for first, second in numbers) <= _LARGEST_STEP


@remember(on=result("initialize", by=SERVER))
def note_assigned(answer: Result, assigned: AssignedIds) -> None:
    session = answer.session
    if session.id is not None and session.assigned is not None:
        assigned.lines.put(session.id, session.assigned.event.line)
        assigned.latest = session


@check(on=http_request("POST", "GET"))
def session_id_is_sent(request: HttpRequest, lost: LostSessions) -> Verdict:
    session = request.session
    if not session.id or request.headers is None:
        return None
    if SESSION_HEADER in request.headers:
        return OK
    if session.id in lost.first:
        return None
    return _missing_id(request)


@check(on=http_request("DELETE"))
def delete_names_its_session(request: HttpRequest) -> Verdict:
    if not request.session.id:
        return None
    return OK if request.exchange.header(SESSION_HEADER) else _missing_id(request)


@check(
    on=[notification("notifications/initialized", by=CLIENT), session_end(of=CLIENT)],
    needs=Evidence.COMPLETE,
)
def session_id_is_sent_unchanged(sent: Notification | SessionEnd, assigned: AssignedIds) -> Verdict:
    """An unknown ID may be older than the recording, so we need a sign that it is a wrong copy."""
    if isinstance(sent, SessionEnd):
        return _session_with_wrong_id(sent.session, assigned)
    exchange, latest = sent.exchange, assigned.latest
    name = exchange.header(SESSION_HEADER) if exchange else None
    if exchange is None or name is None or latest is None or latest.assigned is None:
        return None
    if name == sent.session.id:
        return OK
    if _was_sent_by_server(name, latest):
        return None
    if name in assigned.lines or latest.initialized or sent.seq < latest.assigned.seq:
        return None
    if sent.session.has(Evidence.START) or not latest.has(Evidence.COMPLETE):
        return None
    if len(assigned.lines) > 1 and not _is_garbled(name, latest.id or ""):
        return None  # With several clients, this one need not belong to the latest session.
    return Problem(
        "The client finished the handshake with another session ID than the server assigned.",
        thing=_HEADER,
        on=exchange.request,
        see=latest.assigned,
    )


def _session_with_wrong_id(session: Session, assigned: AssignedIds) -> Verdict:
    """Reports a session that was never opened, if its ID is a wrong copy of an assigned one."""
    first, known = session.first, assigned.latest
    if not isinstance(first, HttpRequest) or session.initialize or session.initialized:
        return None
    name = first.exchange.header(SESSION_HEADER)
    if name is None or name in assigned.lines or MASK in name:
        return None
    if known is None or known.assigned is None or first.seq < known.assigned.seq:
        return None
    if _was_sent_by_server(name, known):
        return None
    is_only_session = len(assigned.lines) == 1
    if not (_is_garbled(name, known.id or "") or (is_only_session and _continues(first, known))):
        return None
    return Problem(
        "After the handshake, the client sent another session ID than the server assigned.",
        thing=_HEADER,
        on=first,
        see=known.assigned,
    )


def _was_sent_by_server(name: str, known: Session) -> bool:
    """Whether the client only echoes an ID that the server sent in a later response."""
    head = known.last.exchange.response if known.last and known.last.exchange else None
    return head is not None and (head.headers or {}).get(SESSION_HEADER) == name


def _is_garbled(sent: str, assigned: str) -> bool:
    """Whether the ID was quoted, repeated, cut short, changed in case, or left unset."""
    if sent.strip(" \t") == assigned.strip(" \t"):
        return False
    sent, assigned = sent.lower(), assigned.lower()
    is_long = min(len(sent), len(assigned)) >= _SHORTEST_ID
    is_part = is_long and (assigned in sent or assigned.startswith(sent))
    return is_part or sent == assigned or sent in _PLACEHOLDERS


def _continues(request: HttpRequest, known: Session) -> bool:
    """Whether the known session stops here, and this request continues its request IDs."""
    call, last = only_request(request.exchange), known.last
    if call is None or last is None or last.seq > request.seq or known.terminated:
        return False
    latest = last if isinstance(last, Response) else known.initialize
    return latest is not None and type(latest.key) is int and call.key == latest.key + 1


@check(on=http_response("POST", "GET", "DELETE", statuses=CLIENT_ERRORS))
def missing_session_id_gets_400(response: HttpResponse) -> Verdict:
    request, status = response.exchange.request, response.status
    if request is None or status is None or not lacks_session_id(request):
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


def lacks_session_id(request: HttpRequest) -> bool:
    is_owed = bool(request.session.id) and follows_handshake(request)
    return is_owed and lacks_header(request, SESSION_HEADER)


def _missing_id(request: HttpRequest) -> Verdict:
    if not lacks_session_id(request):
        return None
    return Problem(
        f"The {request.verb} has no Mcp-Session-Id header, though the server assigned an ID.",
        thing=_HEADER,
        see=request.session.assigned,
    )
