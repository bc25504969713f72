"""Checks how stateless servers and clients tell each other from those with a handshake."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, named, quote
from mcp_trace.protocol.names import (
    JSON,
    METHOD_NOT_FOUND,
    MISSING_CAPABILITY,
    MODERN_ERRORS,
    NAMED_CALLS,
    REQUEST_METHODS,
    SESSION_HEADER,
    STREAM,
    UNSUPPORTED_VERSION,
    VERSION_KEY,
)
from mcp_trace.session.exchanges import is_preempted, is_success, only_request, seconds_between
from mcp_trace.session.listeners import error, http_response, request, session_end
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.messages import declares_its_revision, error_text, is_well_formed
from mcp_trace.session.state.mirrored_headers import CORRECT, MirroredHeaders
from mcp_trace.session.state.versions import SupportedVersions, listed_in
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Error,
    HttpRequest,
    HttpResponse,
    Request,
    SessionEnd,
)

_SECONDS_TO_FALL_BACK: Final = 2.0
_SAYS_UNKNOWN_METHOD: Final = (
    "method not found",
    "method not supported",
    "unknown method",
    "unsupported method",
    "invalid method",
)


class StatelessRefusal(Memo):
    """The latest 400 whose error only a stateless server sends, until the client's next request."""

    error: Error | None = None


@check(on=error(by=SERVER))
def unknown_method_gets_404(refusal: Error, mirrors: MirroredHeaders) -> Verdict:
    exchange, call = refusal.exchange, refusal.request
    if exchange is None or call is None or exchange.status is None:
        return None
    if refusal.code != METHOD_NOT_FOUND:
        if refusal.code is None or call.method in (*NAMED_CALLS, "server/discover"):
            return None
        if not error_text(refusal).startswith(_SAYS_UNKNOWN_METHOD):
            return None
    elif exchange.status == 404:
        return OK
    if VERSION_KEY not in call.meta or any(m.state not in CORRECT for m in mirrors.when_sent(call)):
        return None
    if refusal.code != METHOD_NOT_FOUND:
        return Problem(
            f"The unknown method {quote(call.method)} got error {quote(refusal.code)}, not -32601.",
            at="/error/code",
            thing=named("error", "unknown method"),
        )
    if exchange.replies or (is_preempted(exchange.status) and exchange.status < 500):
        return None
    declared = refusal.session.server_capabilities
    # For these methods, the code may be a wrong way to say that the named thing is unknown.
    if call.method in NAMED_CALLS and (
        declared is None or call.method.partition("/")[0] in declared
    ):
        return None
    return Problem(
        f"The unknown method {quote(call.method)} was refused with status {exchange.status}, "
        "not 404.",
        thing=SESSION,
        on=exchange.response,
    )


def is_for_unknown_method(asked: HttpRequest, mirrors: MirroredHeaders) -> bool:
    """Whether a sound request names a method that no revision defines."""
    call = only_request(asked.exchange)
    if call is None or call.method in REQUEST_METHODS or not is_well_formed(call):
        return False
    if not declares_its_revision(call):
        return False
    return all(m.state in CORRECT for m in mirrors.when_sent(call))


class NotFoundMethods(Memo):
    def __init__(self) -> None:
        self.responses: Recent[HttpResponse, None] = Recent(100)


@check(on=[http_response("POST", statuses=(404,)), session_end(of=SERVER)])
def unknown_method_gets_an_error_body(
    subject: HttpResponse | SessionEnd, not_found: NotFoundMethods, mirrors: MirroredHeaders
) -> Verdicts:
    if isinstance(subject, SessionEnd):
        yield from map(_has_error_body, not_found.responses)
        return
    asked = subject.exchange.request
    is_the_endpoint = subject.session.server_capabilities is not None
    if asked and is_the_endpoint and is_for_unknown_method(asked, mirrors):
        not_found.responses.put(subject, None)


def _has_error_body(response: HttpResponse) -> Verdict:
    body = response.exchange.refusal
    if type(body) is Error and "jsonrpc" in body.payload:
        return OK
    is_empty = (response.headers or {}).get("content-length") == "0"
    if body is None and not is_empty and response.media_type in (None, JSON, STREAM):
        return None  # The body may not have been recorded.
    return Problem(
        "An unknown method got a 404 without error -32601 in its body, so a client takes the "
        "server for one of an older revision.",
        thing=SESSION,
        on=response,
    )


@check(on=http_response())
def modern_server_has_no_sessions(response: HttpResponse, known: SupportedVersions) -> Verdict:
    asked, status = response.exchange.request, response.status
    revision = response.session.revision
    if asked is None or status is None or not known.is_stateless_only:
        return None
    if asked.verb in ("GET", "DELETE") and response.exchange.message is None:
        if status == 405:
            return OK
        # A server that also has an older revision, but does not list it, may refuse in other ways.
        if is_success(status) or (asked.is_deliberate and not is_preempted(status)):
            seen = f"A {asked.verb} got status {status}; a server of {revision} alone answers 405."
            return Problem(seen, thing=named("verb", asked.verb))
        return None
    if response.headers is None or not is_success(status):
        return None
    if SESSION_HEADER in response.headers:
        seen = (
            f"A server of {revision} alone sent an Mcp-Session-Id; that revision has no sessions."
        )
        return Problem(seen, thing=named("header", SESSION_HEADER))
    return OK if SESSION_HEADER in (asked.headers or {}) else None


@remember(on=error(by=SERVER, codes=MODERN_ERRORS))
def note_stateless_refusal(refusal: Error, latest: StatelessRefusal) -> None:
    call = refusal.request
    if call is None or call.is_deliberate or VERSION_KEY not in call.meta:
        return
    if refusal.exchange is None or refusal.exchange.status != 400:
        return
    # The client may fall back if the server offers an older version, or none that it has.
    oldest = min(listed_in(refusal), default="")
    if refusal.code != UNSUPPORTED_VERSION or oldest == refusal.session.revision:
        latest.error = refusal


@check(on=[request(by=CLIENT), session_end(of=CLIENT)])
def modern_error_starts_no_fallback(
    subject: Request | SessionEnd, latest: StatelessRefusal
) -> Verdict:
    refusal = latest.error
    if refusal is None or refusal.request is None:
        return None
    call = subject if isinstance(subject, Request) else _initialize_after(refusal)
    if call is None or call.client_identity != refusal.request.client_identity:
        return None
    latest.error = None
    if call.method != "initialize":
        return OK
    return Problem(
        f"The client fell back to `initialize`, though the error in the 400 showed a server of "
        f"{subject.session.revision}.",
        thing=named("method", "initialize"),
        on=call,
        see=refusal.event.line,
    )


def _initialize_after(refusal: Error) -> Request | None:
    """The `initialize` of another session, if it can only be a reaction to the refusal.

    The same program may also just be run again with an older revision. That is likely after a
    pause, or after a missing capability, which is how a test of capabilities ends.
    """
    initialize = refusal.session.next_initialize
    if initialize is None or initialize.seq < refusal.seq or refusal.code == MISSING_CAPABILITY:
        return None
    waited = seconds_between(refusal.event.ts, initialize.event.ts) or 0
    return initialize if waited <= _SECONDS_TO_FALL_BACK else None
