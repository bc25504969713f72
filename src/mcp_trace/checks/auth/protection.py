"""What a trace has shown of how its server is protected.

A 401 and its retry fall in different sessions, so this is kept for the whole trace.
"""

from typing import Final

from mcp_trace.checks.auth.reading import (
    RESOURCE_METADATA,
    Url,
    challenge_of,
    is_served,
    parse_url,
    server_metadata,
    went_to,
)
from mcp_trace.session.listeners import http_response, side_fetch
from mcp_trace.session.memos import TraceMemo, remember
from mcp_trace.session.state.recent import Recent
from mcp_trace.session.subjects import (
    EMPTY,
    SERVER,
    HttpResponse,
    Json,
    SideFetch,
    Subject,
)

_RESOURCE_MEMBERS: Final = frozenset(
    ("resource", "authorization_servers", "scopes_supported", "bearer_methods_supported")
)
MOST_KEPT: Final = 64


class Protection(TraceMemo):
    def __init__(self) -> None:
        self.named: Recent[Url, int] = Recent(MOST_KEPT)
        """Each `resource_metadata` URL, and the line of a challenge that gave it."""
        self.oauth_hosts: Recent[str | None, None] = Recent(MOST_KEPT)
        """The hosts that have shown that they use OAuth; the empty one stands for any."""
        self.last_fetch = -1

    def naming(self, fetch: SideFetch) -> int | None:
        """The line of the challenge that sent the client to this place."""
        return next((line for url, line in self.named.items() if went_to(fetch, url)), None)

    def resource_metadata(self, fetch: SideFetch) -> Json | None:
        """The server's own metadata, if this is it and not some catch-all route's answer."""
        document = fetch.event.document
        if type(document) is not dict or not is_served(fetch):
            return None
        looks_right = not document or not _RESOURCE_MEMBERS.isdisjoint(document)
        if (RESOURCE_METADATA in fetch.path and looks_right) or self.naming(fetch):
            return document
        return None

    def uses_oauth(self, subject: Subject) -> bool:
        """Without this, the server may have a scheme of its own, which no clause binds."""
        if type(subject) is HttpResponse and "resource_metadata" in (challenge_of(subject) or ()):
            return True
        return any(_agree(_host(subject), host) for host in self.oauth_hosts)

    def shows_oauth(self, fetch: SideFetch) -> bool:
        return bool(self.resource_metadata(fetch) or server_metadata(fetch))

    def note_oauth(self, subject: Subject) -> None:
        self.oauth_hosts.put(_host(subject), None)


def _host(subject: Subject) -> str | None:
    """Empty if the request's was not recorded; None if the request itself is in doubt."""
    holder = subject if type(subject) is SideFetch else subject.exchange
    request = holder.request if holder else None
    return (request.headers or EMPTY).get("host", "") if request else None


def _agree(one: str | None, other: str | None) -> bool:
    """Where hosts are recorded, a request in doubt may have gone to any of them."""
    return one == other or "" in (one, other)


def same_host(one: Subject, other: Subject) -> bool:
    """As far as the trace tells."""
    return _agree(_host(one), _host(other))


@remember(on=http_response(statuses=(401, 403)))
def note_challenge(response: HttpResponse, protection: Protection) -> None:
    if named := (challenge_of(response) or EMPTY).get("resource_metadata"):
        protection.named.put(parse_url(named), response.event.line)
        protection.note_oauth(response)


@remember(on=side_fetch(by=SERVER))
def note_discovery(fetch: SideFetch, protection: Protection) -> None:
    protection.last_fetch = max(protection.last_fetch, fetch.seq)
    if protection.shows_oauth(fetch):
        protection.note_oauth(fetch)
