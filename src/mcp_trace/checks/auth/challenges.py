"""Checks of the challenge in a 401.

A 401 without one is a fault only if the server uses OAuth. Often only the discovery fetches
that follow show this, so each check defers its problem until then.
"""

from collections.abc import Iterator
from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, Verdicts, named, quote
from mcp_trace.protocol.headers import CHALLENGE_HEADER
from mcp_trace.session.authorization import challenge_of, is_served, parse_url, token_of, went_to
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import http_response, side_fetch
from mcp_trace.session.memos import TraceMemo
from mcp_trace.session.state.oauth import OAuthEvidence, same_host
from mcp_trace.session.subjects import SERVER, HttpResponse, SideFetch

_401_OR_DISCOVERY: Final = (http_response(statuses=(401,)), side_fetch(by=SERVER))


class DeferredProblems(TraceMemo):
    """The problems that we report only if the server turns out to use OAuth."""

    def __init__(self) -> None:
        self._problems: dict[str, Problem] = {}

    def report_or_defer(
        self, part: str, subject: HttpResponse, seen: str, oauth: OAuthEvidence
    ) -> Problem | None:
        problem = Problem(seen, thing=named("header", CHALLENGE_HEADER, part), on=subject)
        if oauth.uses_oauth(subject) or "scope" in (challenge_of(subject) or ()):
            return problem
        self._problems.setdefault(part, problem)
        return None

    def release(self, part: str, fetch: SideFetch, oauth: OAuthEvidence) -> Iterator[Problem]:
        problem = self._problems.get(part)
        if problem and problem.on and oauth.shows_oauth(fetch):
            is_same_revision = problem.on.session.revision == fetch.session.revision
            if is_same_revision and same_host(problem.on, fetch):
                problem.see = fetch
                yield self._problems.pop(part)


def _surely_lacks_challenge(response: HttpResponse) -> bool:
    if response.headers is None or challenge_of(response) is not None:
        return False
    return CHALLENGE_HEADER in response.headers or response.session.has(Evidence.HEADERS)


@check(on=_401_OR_DISCOVERY)
def refused_token_gets_challenge(
    subject: HttpResponse | SideFetch, oauth: OAuthEvidence, deferred: DeferredProblems
) -> Verdicts:
    if isinstance(subject, SideFetch):
        yield from deferred.release("Bearer", subject, oauth)
    elif token_of(subject.exchange) is not None:
        if _surely_lacks_challenge(subject):
            seen = "The 401 that refused a bearer token has no `WWW-Authenticate: Bearer` header."
            yield deferred.report_or_defer("Bearer", subject, seen, oauth)
        elif challenge_of(subject) is not None:
            yield OK


@check(on=_401_OR_DISCOVERY)
def challenge_names_resource_metadata(
    subject: HttpResponse | SideFetch, oauth: OAuthEvidence, deferred: DeferredProblems
) -> Verdicts:
    if isinstance(subject, SideFetch):
        yield from deferred.release("resource_metadata", subject, oauth)
        return
    challenge = challenge_of(subject)
    if challenge is not None and "resource_metadata" in challenge:
        yield OK
    elif challenge is not None or (
        _surely_lacks_challenge(subject) and token_of(subject.exchange) is None
    ):
        seen = "The 401 does not give `resource_metadata` in a `WWW-Authenticate: Bearer` header."
        yield deferred.report_or_defer("resource_metadata", subject, seen, oauth)


@check(on=(http_response(statuses=(401, 403)), side_fetch(by=SERVER)))
def resource_metadata_url_is_absolute(
    subject: HttpResponse | SideFetch, oauth: OAuthEvidence
) -> Verdict:
    """A sound URL counts only once it has led to a document, or the clause would pass unseen."""
    if isinstance(subject, SideFetch):
        is_named = any(url.is_web and went_to(subject, url) for url in oauth.named)
        return OK if is_named and is_served(subject) else None
    url = (challenge_of(subject) or {}).get("resource_metadata")
    if url is None or parse_url(url).is_web:
        return None
    return Problem(
        f"The challenge's `resource_metadata` is {quote(url)}, which is no absolute URL.",
        thing=named("header", CHALLENGE_HEADER, "resource_metadata"),
    )


@check(on=_401_OR_DISCOVERY)
def challenge_names_scope(
    subject: HttpResponse | SideFetch, oauth: OAuthEvidence, deferred: DeferredProblems
) -> Verdicts:
    if isinstance(subject, SideFetch):
        yield from deferred.release("scope", subject, oauth)
        return
    challenge = challenge_of(subject)
    if challenge is None or challenge.get("error") == "insufficient_scope":
        return
    if "scope" in challenge:
        yield OK
    else:
        seen = "The 401's challenge has no `scope`, so a client must work out what to ask for."
        yield deferred.report_or_defer("scope", subject, seen, oauth)
