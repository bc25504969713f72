"""Checks of how a client sends its access token."""

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, named
from mcp_trace.protocol.names import OPENERS, SESSION_HEADER
from mcp_trace.session.authorization import challenge_of, parse_url, token_of
from mcp_trace.session.context import Evidence
from mcp_trace.session.exchanges import lacks_header
from mcp_trace.session.listeners import http_request, http_response, session_end
from mcp_trace.session.memos import Memo
from mcp_trace.session.state.oauth import OAuthEvidence
from mcp_trace.session.subjects import CLIENT, HttpRequest, HttpResponse, SessionEnd


@check(on=http_request())
def token_is_not_in_query(request: HttpRequest) -> Verdict:
    target = request.event.target
    if target is None or ("?" not in target and "authorization" not in (request.headers or ())):
        return None
    if not parse_url(target).has_parameter("access_token"):
        return OK
    return Problem(
        "The request's URL has an `access_token` query parameter.",
        thing=named("query", "access_token"),
    )


class RequestsWithoutToken(Memo):
    def __init__(self) -> None:
        self.refused: dict[str | None, HttpRequest] = {}
        """For each verb, a request that lacked the token and has not been sent again with it."""
        self.lost_token = False
        """The server has refused the token, so the client may have none to send."""


@check(on=(http_response(), session_end(of=CLIENT)), blames=CLIENT, needs=Evidence.COMPLETE)
def token_is_on_every_request(
    subject: HttpResponse | SessionEnd, tokenless: RequestsWithoutToken, oauth: OAuthEvidence
) -> Verdict:
    """A client whose token has expired may ask without one, to be challenged and start over."""
    opening = subject.session.initialize
    if opening is None or opening.exchange is None or not opening.exchange.header("authorization"):
        return None
    if token_of(opening.exchange) is None:
        return None
    if isinstance(subject, SessionEnd):
        left = (r for r in tokenless.refused.values() if r.seq > oauth.last_fetch)
        return next(map(_sent_without_token, left), None)
    exchange, request = subject.exchange, subject.exchange.request
    session_id = exchange.header(SESSION_HEADER)
    if request is None or session_id is None or session_id != subject.session.id:
        return None
    if exchange.header("authorization"):
        tokenless.refused.pop(request.verb, None)
        tokenless.lost_token = subject.status == 401
        return OK
    if request.is_deliberate or tokenless.lost_token or not lacks_header(request, "authorization"):
        return None
    if request.verb not in ("POST", "GET", "DELETE") or "access_token" in (
        request.event.target or ""
    ):
        return None
    if subject.status != 401:
        return _sent_without_token(request) if oauth.uses_oauth(subject) else None
    if oauth.uses_oauth(subject) or challenge_of(subject) is not None:
        tokenless.refused.setdefault(request.verb, request)
    return None


def _sent_without_token(request: HttpRequest) -> Problem:
    return Problem(
        f"This {request.verb} has no Authorization header, though the session began with a token.",
        thing=named("header", "authorization", request.verb or ""),
        on=request,
        see=request.session.initialize,
    )


class TokenUse(Memo):
    def __init__(self) -> None:
        self.accepted: HttpRequest | None = None
        """The latest request with a token, unless the server has refused one since."""
        self.tokenless: HttpRequest | None = None
        """A later request that the scripted server refused for having none."""


@check(on=(http_response("POST"), session_end(of=CLIENT)), blames=CLIENT)
def token_is_on_every_stateless_request(
    subject: HttpResponse | SessionEnd, use: TokenUse, oauth: OAuthEvidence
) -> Verdict:
    """With no session, only the scripted server knows that it has one client.

    A client that has lost its token may ask without one, but then it signs in again.
    """
    if isinstance(subject, SessionEnd):
        if use.tokenless is None or use.tokenless.seq < oauth.last_fetch:
            return None
        seen = "This request has no Authorization header, though the one before it had a token."
        return Problem(seen, thing=named("header", "authorization"), on=use.tokenless)
    request = subject.exchange.request
    if request is None or not subject.exchange.numbered:
        return None
    if token_of(subject.exchange) is not None:
        before, use.accepted = use.accepted, request if subject.status != 401 else None
        return OK if before and request.event.oauth else None
    is_opening = any(call.method in OPENERS for call in subject.exchange.calls)
    is_later = use.accepted is not None and use.accepted.seq < request.seq
    if subject.event.protects and is_later and not is_opening:
        use.tokenless = use.tokenless or request
    return None
