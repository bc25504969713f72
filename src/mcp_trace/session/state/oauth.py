"""What a trace has shown of its server's use of OAuth.

A 401 and its retry fall in different sessions, so we keep this for the whole trace.
"""

from typing import Final

from mcp_trace.protocol.json_values import Json, as_list
from mcp_trace.session.authorization import (
    OPENID_METADATA,
    RESOURCE_METADATA,
    Url,
    challenge_of,
    fetched_url,
    is_served,
    metadata_locations,
    parse_url,
    server_metadata,
    went_to,
)
from mcp_trace.session.listeners import http_response, side_fetch
from mcp_trace.session.memos import Recent, TraceMemo, remember
from mcp_trace.session.subjects import SERVER, HttpResponse, SideFetch, Subject

_RESOURCE_MEMBERS: Final = frozenset(
    ("resource", "authorization_servers", "scopes_supported", "bearer_methods_supported")
)
MOST_KEPT: Final = 64


class OAuthEvidence(TraceMemo):
    def __init__(self) -> None:
        self.named: Recent[Url, int] = Recent(MOST_KEPT)
        """Each `resource_metadata` URL, and the line of a challenge that gave it."""
        self.oauth_hosts: Recent[str | None, None] = Recent(MOST_KEPT)
        """The hosts that have shown that they use OAuth. The empty string stands for any host."""
        self.last_fetch = -1
        self.challenged: Recent[Url, None] = Recent(MOST_KEPT)
        """The URLs of the MCP requests that got 401 or 403, with no scheme."""
        self.issuers: Recent[str, int] = Recent(MOST_KEPT)
        """Each authorization server that resource metadata named, and the line that did."""

    def issuers_sought(self, fetch: SideFetch) -> list[str]:
        """The named authorization servers whose metadata belongs at the URL of this fetch."""
        if not fetched_url(fetch).authority:
            return []
        return [
            issuer
            for issuer in self.issuers
            if any(went_to(fetch, url) for url in metadata_locations(parse_url(issuer)))
        ]

    def line_of_challenge(self, fetch: SideFetch) -> int | None:
        """The line of the challenge that named the URL of this fetch."""
        return next((line for url, line in self.named.items() if went_to(fetch, url)), None)

    def resource_metadata(self, fetch: SideFetch) -> Json | None:
        """The resource metadata, if the fetch got that and not the answer of a catch-all route."""
        document = fetch.event.document
        if type(document) is not dict or not is_served(fetch):
            return None
        looks_right = not document or not _RESOURCE_MEMBERS.isdisjoint(document)
        if (RESOURCE_METADATA in fetch.path and looks_right) or self.line_of_challenge(fetch):
            return document
        return None

    def server_metadata(self, fetch: SideFetch) -> Json | None:
        """An authorization server's metadata, unless it may belong to the application's own login.

        A browser's or a test suite's recording holds such fetches beside those of MCP.
        """
        document, host = server_metadata(fetch), fetched_url(fetch).authority
        if document is None or not host or not (self.issuers or OPENID_METADATA in fetch.path):
            return document
        named = {url.authority for url in (*map(parse_url, self.issuers), *self.challenged)}
        is_named = host in named or parse_url(document.get("issuer")).authority in named
        return document if is_named else None

    def uses_oauth(self, subject: Subject) -> bool:
        """A server that shows no OAuth may have a scheme of its own, to which no clause applies."""
        if type(subject) is HttpResponse and "resource_metadata" in (challenge_of(subject) or ()):
            return True
        return any(_may_be_same_host(_host(subject), host) for host in self.oauth_hosts)

    def shows_oauth(self, fetch: SideFetch) -> bool:
        return bool(self.resource_metadata(fetch) or self.server_metadata(fetch))

    def note_oauth(self, subject: Subject) -> None:
        self.oauth_hosts.put(_host(subject), None)


def _host(subject: Subject) -> str | None:
    """The request's host.

    It is empty if it was not recorded, and None if the request is unknown.
    """
    holder = subject if type(subject) is SideFetch else subject.exchange
    request = holder.request if holder else None
    return (request.headers or {}).get("host", "") if request else None


def _may_be_same_host(one: str | None, other: str | None) -> bool:
    """A host that was not recorded may be any host."""
    return one == other or "" in (one, other)


def same_host(one: Subject, other: Subject) -> bool:
    """Whether the two went to the same host, as far as the trace shows."""
    return _may_be_same_host(_host(one), _host(other))


@remember(on=http_response(statuses=(401, 403)))
def note_challenge(response: HttpResponse, oauth: OAuthEvidence) -> None:
    if request := response.exchange.request:
        url = parse_url(f"http://{_host(response)}{request.event.target_path or ''}")
        oauth.challenged.put(url._replace(scheme=""), None)
    if named := (challenge_of(response) or {}).get("resource_metadata"):
        oauth.named.put(parse_url(named), response.event.line)
        oauth.note_oauth(response)


@remember(on=side_fetch(by=SERVER))
def note_discovery(fetch: SideFetch, oauth: OAuthEvidence) -> None:
    oauth.last_fetch = max(oauth.last_fetch, fetch.seq)
    if oauth.shows_oauth(fetch):
        oauth.note_oauth(fetch)
    for issuer in as_list((oauth.resource_metadata(fetch) or {}).get("authorization_servers")):
        if parse_url(issuer).is_web:
            oauth.issuers.put(issuer, fetch.event.line)
