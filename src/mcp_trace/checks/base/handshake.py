"""The order and the content of `initialize`, its result and `notifications/initialized`."""

from typing import Final

from mcp_trace.checks.base.common import kind_of
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, named, quote
from mcp_trace.protocol.names import CANCELLED, VERSION_KEY
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import notification, request, result, session_end
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.subjects import CLIENT, SERVER, Call, Json, Request, Result, SessionEnd

_WHOLE: Final = Evidence.START | Evidence.COMPLETE | Evidence.ONE_CLIENT
_PROBING: Final = ("ping", "server/discover", CANCELLED)
"""What a client sends to find out whether the server is up, and which era it is of."""


@check(on=[request(by=CLIENT), notification(by=CLIENT)], needs=Evidence.START | Evidence.COMPLETE)
def initialize_comes_first(call: Call) -> Verdict:
    session = call.session
    if session.initialize is not None:
        return None
    if call.method == "initialize" and isinstance(call, Request):
        return OK
    # Over HTTP, what precedes `initialize` may belong to an earlier session.
    if not session.is_stdio or call.method in ("initialize", *_PROBING) or VERSION_KEY in call.meta:
        return None
    text = f"The client sent {quote(call.method)} without having sent `initialize`."
    return Problem(text, "/method", SESSION)


def _objects(holder: Json, at: str, what: str, names: tuple[str, ...]) -> Verdicts:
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
        yield from _objects(asked.params, "/params", what, ("capabilities", "clientInfo"))


@check(on=result("initialize", by=SERVER))
def initialize_result_introduces_server(welcome: Result) -> Verdicts:
    if type(welcome.payload.get("result")) is dict:
        what = "The result of `initialize`"
        yield from _objects(welcome.result, "/result", what, ("capabilities", "serverInfo"))


@check(on=request(by=CLIENT), needs=_WHOLE | Evidence.ORDER)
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


@check(on=request(by=SERVER), needs=_WHOLE | Evidence.ORDER)
def server_waits_for_initialized(asked: Request) -> Verdict:
    session = asked.session
    if asked.method == "ping" or (session.initialize is None and not session.is_stdio):
        return None
    if session.initialized is not None:
        return OK
    text = f"The server sent {quote(asked.method)} before notifications/initialized."
    return Problem(text, "/method")


class Unconfirmed(Memo):
    """The client's first requests between the result of `initialize` and its confirmation."""

    first: Request | None = None
    first_work: Request | None = None
    """The first that is no ping, or that follows the answer to one."""


@remember(on=request(by=CLIENT))
def note_unconfirmed_request(asked: Request, unconfirmed: Unconfirmed) -> None:
    session = asked.session
    if (
        session.initialized is None
        and session.initialize_result is not None
        and not asked.is_deliberate
    ):
        unconfirmed.first = unconfirmed.first or asked
        if asked.method != "ping" or unconfirmed.first.answered:
            unconfirmed.first_work = unconfirmed.first_work or asked


@check(on=session_end(of=CLIENT), needs=_WHOLE)
def client_sends_initialized(end: SessionEnd, unconfirmed: Unconfirmed) -> Verdict:
    session, work = end.session, unconfirmed.first_work
    if session.initialize_result is None:
        return None
    if session.initialized is not None:
        return OK
    has_left = (session.is_stdio and CLIENT in session.closed) or session.terminated is not None
    # Else the recording may have stopped with the notification just behind a request.
    if not ((work and work.answered) or (unconfirmed.first and has_left)):
        return None
    return Problem(
        "The client went on to use the session and never sent notifications/initialized.",
        thing=SESSION,
        on=work or unconfirmed.first,
        see=session.initialize_result,
    )
