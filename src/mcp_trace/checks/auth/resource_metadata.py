"""Checks that the protected resource metadata can be found, and of what it holds."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Thing, Verdict, Verdicts, named, quote
from mcp_trace.session.authorization import (
    RESOURCE_METADATA,
    challenge_of,
    fetched_url,
    is_get,
    is_served,
    parse_url,
)
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import http_response, session_end, side_fetch
from mcp_trace.session.memos import Recent, TraceMemo, remember
from mcp_trace.session.state.oauth import MOST_KEPT, OAuthEvidence, same_host
from mcp_trace.session.subjects import CLIENT, SERVER, HttpResponse, SessionEnd, SideFetch

_ABSENT_STATUSES: Final = (401, 404, 405, 410)


def member(name: str) -> Thing:
    return named("document", "oauth-protected-resource", name)


def _absence(fetch: SideFetch) -> str | None:
    """Describes what came in place of the document, if the document surely is not there."""
    if not is_get(fetch):
        return None
    if fetch.event.status in _ABSENT_STATUSES:
        return f"status {fetch.event.status}"
    media = (fetch.headers or {}).get("content-type", "").lower()
    if is_served(fetch) and type(fetch.event.document) is not dict and "text/html" in media:
        return "an HTML page"
    return None


@check(on=side_fetch(by=SERVER))
def named_resource_metadata_is_served(fetch: SideFetch, oauth: OAuthEvidence) -> Verdict:
    line = oauth.line_of_challenge(fetch)
    if line is None:
        return None
    if instead := _absence(fetch):
        return Problem(
            f"The challenge names {quote(fetched_url(fetch).path)} as the resource metadata, "
            f"but fetching it gave {instead}.",
            thing=member(""),
            see=line,
        )
    return OK if is_served(fetch) else None


class MetadataSearch(TraceMemo):
    """A client's search for the metadata, after a 401 that did not say where it is."""

    def __init__(self) -> None:
        self.refusal: HttpResponse | None = None
        self.misses: Recent[str, SideFetch] = Recent(MOST_KEPT)
        self.is_over = False
        self.has_authorization_server = False
        self.unanswered = 0
        """Fetches of the metadata whose answer is missing, or could not be told from another's."""

    def is_exhausted(self, refusal: HttpResponse) -> bool:
        missed = {path for path, fetch in self.misses.items() if same_host(fetch, refusal)}
        target = refusal.exchange.request.event.target if refusal.exchange.request else None
        if target is None:
            return RESOURCE_METADATA in missed and len(missed) > 1
        return missed >= {RESOURCE_METADATA, RESOURCE_METADATA + parse_url(target).path}


@remember(on=side_fetch())
def count_metadata_fetches(fetch: SideFetch, search: MetadataSearch) -> None:
    if fetched_url(fetch).path.startswith(RESOURCE_METADATA):
        search.unanswered += 1 if fetch.sender == CLIENT else -1


@check(on=(http_response(statuses=(401,)), side_fetch(by=SERVER), session_end(of=SERVER)))
def resource_metadata_is_discoverable(
    subject: HttpResponse | SideFetch | SessionEnd, oauth: OAuthEvidence, search: MetadataSearch
) -> Verdict:
    if isinstance(subject, SessionEnd):
        return _failed_search(subject, search)
    if isinstance(subject, HttpResponse):
        if "resource_metadata" in (challenge_of(subject) or ()):
            search.is_over = True
        elif subject.headers is not None and subject.session.has(Evidence.HEADERS):
            search.refusal = search.refusal or subject
    elif oauth.server_metadata(subject):
        search.has_authorization_server = True
    elif (path := fetched_url(subject).path).startswith(RESOURCE_METADATA):
        if _absence(subject):
            search.misses.put(path, subject)
        elif is_served(subject):
            search.is_over = True
            return OK if oauth.resource_metadata(subject) else None
    elif oauth.resource_metadata(subject):
        return OK
    return None


def _failed_search(end: SessionEnd, search: MetadataSearch) -> Verdict:
    refusal = search.refusal
    if refusal is None or search.is_over or refusal.session.revision != end.session.revision:
        return None
    if search.unanswered > 0:
        return None
    challenge = challenge_of(refusal)
    uses_oauth = search.has_authorization_server or "scope" in (challenge or ())
    if not search.is_exhausted(refusal) or not (uses_oauth or challenge is not None):
        return None
    search.is_over = True
    seen = (
        "The 401 names no `resource_metadata` and neither well-known URI serves it, "
        "so a client cannot find the authorization server."
    )
    return Problem(
        seen if uses_oauth else f"{seen} That is fine if the token is an API key of your own.",
        thing=member(""),
        on=refusal,
        see=search.misses[RESOURCE_METADATA],
        notice=not uses_oauth,
    )


@check(on=side_fetch(by=SERVER))
def resource_metadata_is_well_formed(fetch: SideFetch, oauth: OAuthEvidence) -> Verdicts:
    document = oauth.resource_metadata(fetch)
    if document is None:
        if (
            type(fetch.event.document) is list
            and is_served(fetch)
            and oauth.line_of_challenge(fetch)
        ):
            yield Problem("The resource metadata is an array, not an object.", thing=member(""))
        return
    resource, scopes = document.get("resource"), document.get("scopes_supported")
    if resource is None:
        yield Problem("The resource metadata has no `resource`.", thing=member("resource"))
    elif not parse_url(resource).is_web or "#" in resource:
        yield Problem(
            f"The metadata's `resource` is {quote(resource)}; "
            "it must be an absolute URL with no fragment.",
            thing=member("resource"),
        )
    else:
        yield OK
    if scopes is not None and not (type(scopes) is list and all(type(s) is str for s in scopes)):
        yield Problem(
            f"The metadata's `scopes_supported` is {quote(scopes)}, not an array of strings.",
            thing=member("scopes_supported"),
        )


@check(on=side_fetch(by=SERVER))
def resource_metadata_lists_authorization_server(fetch: SideFetch, oauth: OAuthEvidence) -> Verdict:
    document = oauth.resource_metadata(fetch)
    if document is None:
        return None
    servers = document.get("authorization_servers")
    if type(servers) is list and any(parse_url(server).is_web for server in servers):
        return OK
    seen = "The resource metadata has no `authorization_servers`."
    if servers is not None:
        seen = (
            f"The metadata's `authorization_servers` is {quote(servers)}; "
            "it must be an array with at least one issuer URL."
        )
    return Problem(seen, thing=member("authorization_servers"))


@check(on=side_fetch(by=SERVER))
def resource_metadata_names_its_server(fetch: SideFetch, oauth: OAuthEvidence) -> Verdict:
    """RFC 9728 has a client discard metadata that describes another resource than it asked about.

    Clients accept a resource that is above the endpoint, such as its origin, and so do we.
    """
    given = (oauth.resource_metadata(fetch) or {}).get("resource")
    resource, place = parse_url(given), fetched_url(fetch)
    if not resource.is_web or "#" in str(given) or not place.authority:
        return None
    # The metadata that a challenge names may be kept anywhere.
    asked = [url for url in oauth.challenged if url.authority]
    is_unplaced = not asked and oauth.line_of_challenge(fetch) is not None
    if place.path.startswith(RESOURCE_METADATA):
        asked.append(place._replace(path=place.path.removeprefix(RESOURCE_METADATA)))
    elif not asked:
        return None
    if any(resource.covers(url) or url.covers(resource) for url in asked):
        return OK
    if is_unplaced and place.authority != resource.authority and not resource.is_private:
        return None
    if any(url.is_private for url in asked) and all(
        url.authority != resource.authority for url in asked
    ):
        return None  # A test or a proxy reaches the server by another name than its public one.
    return Problem(
        f"The metadata's `resource` is {quote(given)}, but the client asked about "
        f"{quote(asked[0].authority + asked[0].path)}, so it must discard the metadata.",
        thing=member("resource"),
    )
