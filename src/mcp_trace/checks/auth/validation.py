"""Checks of how a server treats a token that is missing or not valid."""

import re
from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, named, quote
from mcp_trace.protocol.headers import CHALLENGE_HEADER
from mcp_trace.session.authorization import challenge_of, token_of
from mcp_trace.session.exchanges import is_success, lacks_header, only_request
from mcp_trace.session.listeners import error, http_response, result, session_end
from mcp_trace.session.memos import Recent, TraceMemo, remember
from mcp_trace.session.state.oauth import MOST_KEPT, OAuthEvidence
from mcp_trace.session.state.outages import Outages
from mcp_trace.session.subjects import (
    SERVER,
    Error,
    Exchange,
    HttpResponse,
    Result,
    SessionEnd,
    Subject,
)

_REFUSALS: Final = (400, 401, 403, 404, 500)


class TokenRefusals(TraceMemo):
    """The requests that the server refused because they had no token."""

    def __init__(self) -> None:
        self.methods: Recent[str, int] = Recent(MOST_KEPT)
        """The line of the 401 for each refused method."""
        self.deliberate: Exchange | None = None
        """The latest deliberate one, until the tester repeats it with a token."""
        self.retry: Exchange | None = None
        self.served: Exchange | None = None
        """The latest proper request that carried a token and succeeded."""

    def repeats_served_request(self, response: HttpResponse) -> bool:
        """Whether a deliberate fault looks just like a request that worked, but for its token.

        A tester also repeats pings to find replicas, and requests of a session that has ended.
        """
        exchange, request = response.exchange, only_request(response.exchange)
        if not (self.served and request and request.is_deliberate) or token_of(exchange) is None:
            return False
        if request.method == "ping" or response.session.terminated:
            return False
        return _differs_only_in_token(exchange, self.served)

    def has_invalid_token(self, exchange: Exchange | None) -> bool:
        """Tokens are masked, so we look for two other signs that one is invalid.

        A tester repeats a refused request on purpose, and adds nothing but a token. Or the token
        is a placeholder with the word "invalid" in it.
        """
        token = token_of(exchange)
        if exchange is None or token is None:
            return False
        if (
            self.deliberate is not None
            and (request := only_request(exchange))
            and request.is_deliberate
        ):
            self.retry = exchange if _differs_only_in_token(exchange, self.deliberate) else None
            self.deliberate = None
        return exchange is self.retry or _calls_itself_invalid(token.lower())


def _calls_itself_invalid(token: str) -> bool:
    return "scope" not in token and "invalid" in re.split("[^a-z]+", token)


def _differs_only_in_token(exchange: Exchange, deliberate: Exchange) -> bool:
    (ours,), (theirs,) = exchange.calls, deliberate.calls
    return (
        (ours.method, ours.params) == (theirs.method, theirs.params)
        and ours.payload.get("jsonrpc") == "2.0"
        and type(ours.key) is type(theirs.key)
        and _other_headers(exchange) == _other_headers(deliberate)
    )


def _other_headers(exchange: Exchange) -> dict[str, str]:
    headers = (exchange.request.headers if exchange.request else None) or {}
    return {k: v for k, v in headers.items() if k not in ("authorization", "content-length")}


@remember(on=http_response(statuses=(401,)))
def note_token_refusal(response: HttpResponse, refusals: TokenRefusals) -> None:
    exchange = response.exchange
    request = only_request(exchange)
    if request and exchange.request and lacks_header(exchange.request, "authorization"):
        refusals.methods.put(request.method, response.event.line)
        if request.is_deliberate:
            refusals.deliberate = exchange


@remember(on=http_response("POST", statuses=(200,)))
def note_served_token(response: HttpResponse, refusals: TokenRefusals) -> None:
    exchange = response.exchange
    if token_of(exchange) is not None and only_request(exchange) and not response.is_deliberate:
        refusals.served = exchange


@check(on=(result(by=SERVER), http_response(statuses=(401,))))
def invalid_token_is_not_served(
    subject: Result | HttpResponse, refusals: TokenRefusals, oauth: OAuthEvidence
) -> Verdict:
    if not refusals.methods and not oauth.oauth_hosts:
        return None
    if not refusals.has_invalid_token(subject.exchange):
        return None
    if isinstance(subject, HttpResponse):
        return OK
    method = subject.request.method if subject.request else ""
    uses_oauth = oauth.uses_oauth(subject)
    if not method or not (uses_oauth or method in refusals.methods):
        return None
    return Problem(
        f"The server gave a result for {quote(method)}, though the bearer token was made up.",
        thing=SESSION,
        see=refusals.methods.get(method),
        notice=not uses_oauth,
    )


@check(on=(http_response(statuses=_REFUSALS), error(by=SERVER)))
def invalid_token_gets_401(
    subject: HttpResponse | Error, refusals: TokenRefusals, oauth: OAuthEvidence
) -> Verdict:
    response = _deciding_response(subject)
    if response is None:
        return None
    status = response.status
    if (challenge_of(response) or {}).get("error") == "invalid_token":
        seen = f"The challenge says `invalid_token`, but the status is {status}, not 401."
    elif refusals.has_invalid_token(response.exchange) and oauth.uses_oauth(response):
        if status in (400, 404, 500) or (status == 403 and challenge_of(response)):
            # The token may be malformed or lack a scope, or something else may have failed.
            return None
        seen = f"A token that is not valid was refused with status {status}, not 401."
    else:
        return None
    return (
        OK if status == 401 else Problem(seen, thing=named("header", CHALLENGE_HEADER), on=response)
    )


@check(on=(http_response(statuses=(401, 500)), session_end(of=SERVER)))
def invalid_token_gets_no_500(
    subject: HttpResponse | SessionEnd,
    refusals: TokenRefusals,
    oauth: OAuthEvidence,
    outages: Outages,
) -> Verdicts:
    """The verdict waits for the session's end, since the server may be out of order altogether."""
    if isinstance(subject, SessionEnd):
        for response in outages.confirmed(subject.session, "invalid token"):
            text = "A token that is not valid got status 500, not 401."
            yield Problem(text, thing=SESSION, on=response, see=response.exchange.request)
    elif oauth.uses_oauth(subject) and (
        refusals.has_invalid_token(subject.exchange) or refusals.repeats_served_request(subject)
    ):
        if subject.status == 401:
            yield OK
        elif (challenge_of(subject) or {}).get("error") != "invalid_token":
            outages.suspect(subject, "invalid token")


def _deciding_response(subject: Subject) -> HttpResponse | None:
    """The HTTP refusal, or the 2xx response that carries a JSON-RPC error."""
    if isinstance(subject, HttpResponse):
        return subject
    exchange = subject.exchange
    return exchange.response if exchange and is_success(exchange.status) else None


@check(on=(http_response(statuses=(401, 403)), error(by=SERVER)))
def missing_token_gets_401(subject: HttpResponse | Error) -> Verdict:
    response = _deciding_response(subject)
    challenge = challenge_of(response) if response else None
    if response is None or challenge is None or "error" in challenge:
        return None
    request = response.exchange.request
    if request is None or not lacks_header(request, "authorization"):
        return None
    if response.status == 401:
        return OK
    if "scope" in challenge and response.status == 403 and not response.is_deliberate:
        return None  # The recorder may have dropped a token that lacked this scope.
    return Problem(
        f"A request with no token was challenged under status {response.status}, not 401.",
        thing=named("header", CHALLENGE_HEADER),
        on=response,
    )
