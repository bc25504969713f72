"""The order and the content of `initialize`, its result and `notifications/initialized`."""

from typing import Final

from mcp_trace.checks.members import kind_of
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, named, quote
from mcp_trace.protocol.json_values import Json
from mcp_trace.protocol.names import CANCELLED, VERSION_KEY
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import notification, request, result, session_end
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.subjects import CLIENT, SERVER, Call, Request, Result, SessionEnd

_ONE_CLIENT_FROM_START: Final = Evidence.START | Evidence.COMPLETE | Evidence.ONE_CLIENT
_MAY_COME_FIRST: Final = ("initialize", "ping", "server/discover", CANCELLED)
"""A client may first find out whether the server is up, and whether it needs a handshake."""


@check(on=[request(by=CLIENT), notification(by=CLIENT)], needs=Evidence.START | Evidence.COMPLETE)
def initialize_comes_first(call: Call) -> Verdict:
    session = call.session
    if session.initialize is not None:
        return None
    if call.method == "initialize" and isinstance(call, Request):
        return OK
    # Over HTTP, what precedes `initialize` may belong to an earlier session.
    if not session.is_stdio or call.method in _MAY_COME_FIRST or VERSION_KEY in call.meta:
        return None
    text = f"The client sent {quote(call.method)} without having sent `initialize`."
    return Problem(text, "/method", SESSION)


def _require_objects(holder: Json, at: str, what: str, names: tuple[str, ...]) -> Verdicts:
    for name in names:
        if type(holder.get(name)) is dict:
            yield OK
        else:
            seen = f"{kind_of(holder[name])} for" if name in holder else "no"
            text = f"{what} has {seen} `{name}`, which must be an object."
            yield Problem(text, f"{at}/{name}", named("method", "initialize", name))


@check(on=request("initialize", by=CLIENT))
def initialize_names_a_version(asked: Request) -> Verdict:
    params = asked.params
    if type(params.get("protocolVersion")) is str:
        return OK
    if "protocolVersion" in params:
        text = f"`protocolVersion` is {quote(params['protocolVersion'])}, not a string."
    else:
        text = "The `initialize` request has no `protocolVersion`."
    return Problem(text, "/params/protocolVersion")


@check(on=request("initialize", by=CLIENT))
def initialize_introduces_client(asked: Request) -> Verdicts:
    if asked.params:
        what = "The `initialize` request"
        yield from _require_objects(asked.params, "/params", what, ("capabilities", "clientInfo"))


@check(on=result("initialize", by=SERVER))
def initialize_result_introduces_server(answer: Result) -> Verdicts:
    if answer.is_object:
        what = "The result of `initialize`"
        yield from _require_objects(answer.result, "/result", what, ("capabilities", "serverInfo"))


@check(on=request(by=CLIENT), needs=_ONE_CLIENT_FROM_START | Evidence.ORDER)
def client_waits_for_initialize_result(asked: Request) -> Verdict:
    session = asked.session
    if session.initialize_result is not None:
        return OK
    opening, in_flight = session.initialize, session.in_flight[CLIENT]
    if opening is None or asked.method in ("ping", "initialize"):
        return None
    if in_flight.requests.get(opening.key) is not opening or in_flight.may_have_ended(opening):
        return None
    text = f"The client sent {quote(asked.method)} before `initialize` was answered."
    return Problem(text, "/method", SESSION, see=opening)


@check(on=request(by=SERVER), needs=_ONE_CLIENT_FROM_START | Evidence.ORDER)
def server_waits_for_initialized(asked: Request) -> Verdict:
    session = asked.session
    if asked.method == "ping" or (session.initialize is None and not session.is_stdio):
        return None
    if session.initialized is not None:
        return OK
    text = f"The server sent {quote(asked.method)} before notifications/initialized."
    return Problem(text, "/method")


class EarlyRequests(Memo):
    """Requests that the client sent after `initialize` but before `notifications/initialized`."""

    first: Request | None = None
    first_real: Request | None = None
    """The first one that is not a ping, or that was sent after a ping had been answered."""


@remember(on=request(by=CLIENT))
def note_early_request(asked: Request, early: EarlyRequests) -> None:
    session = asked.session
    if (
        session.initialized is None
        and session.initialize_result is not None
        and not asked.is_deliberate
    ):
        early.first = early.first or asked
        if asked.method != "ping" or early.first.answered:
            early.first_real = early.first_real or asked


@check(on=session_end(of=CLIENT), needs=_ONE_CLIENT_FROM_START)
def client_sends_initialized(end: SessionEnd, early: EarlyRequests) -> Verdict:
    session, real = end.session, early.first_real
    if session.initialize_result is None:
        return None
    if session.initialized is not None:
        return OK
    has_left = (session.is_stdio and CLIENT in session.closed) or session.terminated is not None
    # Unless the session went on or ended, the recording may have stopped before the notification.
    if not ((real and real.answered) or (early.first and has_left)):
        return None
    return Problem(
        "The client went on to use the session and never sent notifications/initialized.",
        thing=SESSION,
        on=real or early.first,
        see=session.initialize_result,
    )
