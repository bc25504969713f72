"""Checks of how a server refuses a token that lacks a scope, and of the scopes that it names."""

from typing import Final

from mcp_trace.checks.auth.resource_metadata import member
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, named, quote
from mcp_trace.protocol.headers import CHALLENGE_HEADER
from mcp_trace.protocol.json_values import as_list, digest
from mcp_trace.session.authorization import challenge_of
from mcp_trace.session.exchanges import only_request
from mcp_trace.session.listeners import http_response, side_fetch
from mcp_trace.session.memos import Recent, TraceMemo
from mcp_trace.session.state.oauth import OAuthEvidence
from mcp_trace.session.subjects import SERVER, HttpResponse, SideFetch

_INSUFFICIENT: Final = "insufficient_scope"


def _scope_challenge(response: HttpResponse) -> dict[str, str] | None:
    challenge = challenge_of(response)
    return challenge if challenge and challenge.get("error") == _INSUFFICIENT else None


@check(on=http_response(statuses=(400, 401, 403, 500)))
def insufficient_scope_gets_403(response: HttpResponse) -> Verdict:
    if _scope_challenge(response) is None:
        return None
    if response.status == 403:
        return OK
    return Problem(
        f"The challenge says `insufficient_scope`, but the status is {response.status}, not 403.",
        thing=named("header", CHALLENGE_HEADER, _INSUFFICIENT),
    )


@check(on=http_response(statuses=(403,)))
def scope_challenge_is_complete(response: HttpResponse) -> Verdict:
    challenge = challenge_of(response) or {}
    if challenge.get("error") == _INSUFFICIENT:
        if "resource_metadata" in challenge:
            return OK
        part, seen = "resource_metadata", "says `insufficient_scope` but has no `resource_metadata`"
    elif "scope" in challenge and "error" not in challenge and not response.is_deliberate:
        part, seen = "error", 'names scopes but lacks `error="insufficient_scope"`'
    else:
        return None
    return Problem(f"The 403's challenge {seen}.", thing=named("header", CHALLENGE_HEADER, part))


@check(on=http_response(statuses=(403,)))
def scope_challenge_names_scopes(response: HttpResponse) -> Verdict:
    challenge = _scope_challenge(response)
    if challenge is None:
        return None
    if challenge.get("scope", "").split():
        return OK
    return Problem(
        "The 403 says `insufficient_scope`, but no `scope` parameter tells what is needed.",
        thing=named("header", CHALLENGE_HEADER, "scope"),
    )


class DemandedScopes(TraceMemo):
    """The scopes that each refused operation was said to need, and on which line."""

    def __init__(self) -> None:
        self.by_operation: Recent[int, tuple[frozenset[str], int]] = Recent(1000)


@check(on=http_response(statuses=(403,)))
def scopes_are_demanded_at_once(response: HttpResponse, demanded: DemandedScopes) -> Verdict:
    request = only_request(response.exchange)
    scopes = frozenset((_scope_challenge(response) or {}).get("scope", "").split())
    if request is None or not scopes:
        return None
    params = {name: value for name, value in request.params.items() if name != "_meta"}
    place = response.exchange.header("host"), request.method
    if (operation := digest([place, params])) is None:
        return None
    earlier = demanded.by_operation.get(operation)
    demanded.by_operation.put(operation, (scopes, response.event.line))
    if earlier is None:
        return None
    before, line = earlier
    if scopes <= before:
        return OK
    return Problem(
        f"The same {quote(request.method)} request was refused for the scopes "
        f"{quote(sorted(before))} and then for {quote(sorted(scopes))}.",
        thing=named("method", request.method),
        see=line,
        # The request may need only the shared scopes, and the rest may be those of each token.
        notice=not scopes.isdisjoint(before),
    )


@check(on=(http_response(statuses=(401, 403)), side_fetch(by=SERVER)))
def offline_access_is_not_demanded(
    subject: HttpResponse | SideFetch, oauth: OAuthEvidence
) -> Verdict:
    if isinstance(subject, SideFetch):
        scopes = as_list((oauth.resource_metadata(subject) or {}).get("scopes_supported"))
        where, thing = "resource metadata's `scopes_supported`", member("scopes_supported")
    else:
        scopes = (challenge_of(subject) or {}).get("scope", "").split()
        where, thing = "challenge's `scope`", named("header", CHALLENGE_HEADER, "scope")
    if "offline_access" in scopes:
        return Problem(f"The {where} lists `offline_access`.", thing=thing)
    return OK if scopes else None
