"""Reads bearer challenges, tokens, URLs and the responses to discovery fetches."""

import ipaddress
import re
from typing import Final, NamedTuple

from mcp_trace.protocol.headers import CHALLENGE_HEADER, bearer_parameters
from mcp_trace.protocol.json_values import Json, as_object
from mcp_trace.session.subjects import Exchange, HttpResponse, SideFetch

RESOURCE_METADATA: Final = "/.well-known/oauth-protected-resource"
OAUTH_METADATA: Final = "/.well-known/oauth-authorization-server"
OPENID_METADATA: Final = "/.well-known/openid-configuration"

_PRIVATE_SUFFIXES: Final = (".test", ".local", ".internal", ".localhost")
_URL: Final = (
    r"(?s)(?:([A-Za-z][A-Za-z0-9+.-]*+)://(?:[^/?#@]*+@)?([^/?#]*+))?([^?#]*+)\??([^#]*+).*"
)


class Url(NamedTuple):
    scheme: str
    authority: str
    path: str
    """The path has no trailing slash."""
    query: str

    @property
    def host(self) -> str:
        if self.authority.startswith("["):
            return self.authority.partition("]")[0] + "]"
        return self.authority.partition(":")[0]

    @property
    def is_web(self) -> bool:
        return self.scheme in ("http", "https") and bool(self.host)

    @property
    def is_loopback(self) -> bool:
        host = self.host
        is_address = host.startswith("127.") and host.replace(".", "").isdigit()
        return is_address or host in ("[::1]", "0.0.0.0") or f".{host}".endswith(".localhost")

    @property
    def is_private(self) -> bool:
        """Whether this is a private name or address, such as a test's containers have."""
        try:
            return ipaddress.ip_address(self.host.strip("[]")).is_private
        except ValueError:
            return "." not in self.host or self.host.endswith(_PRIVATE_SUFFIXES)

    def covers(self, other: "Url") -> bool:
        """Whether `other` is this URL or lies below it."""
        return self.authority == other.authority and f"{other.path}/".startswith(f"{self.path}/")

    def has_parameter(self, name: str) -> bool:
        return any(pair.partition("=")[0] == name for pair in self.query.split("&"))


def parse_url(text: object) -> Url:
    """Parses a URL or a bare path. For any other value, every part is empty."""
    found = re.fullmatch(_URL, text) if type(text) is str else None
    scheme, authority, path, query = found.groups("") if found else ("", "", "", "")
    return Url(scheme.lower(), _plain_authority(authority), path.rstrip("/"), query)


def _plain_authority(authority: str) -> str:
    return authority.lower().removesuffix(":443").removesuffix(":80")


def challenge_of(response: HttpResponse) -> dict[str, str] | None:
    """The parameters of the response's Bearer challenge, or None if it has none."""
    header = response.headers.get(CHALLENGE_HEADER) if response.headers else None
    return bearer_parameters(header) if header else None


def token_of(exchange: Exchange | None) -> str | None:
    """The request's bearer token, if it has one.

    It is empty if the recorder kept only the scheme.
    """
    header = exchange.header("authorization") if exchange else None
    scheme, _, token = (header or "").strip().partition(" ")
    return token if scheme.lower() == "bearer" else None


def fetched_url(fetch: SideFetch) -> Url:
    """The URL that was fetched. Its authority is empty if that was not recorded."""
    url = parse_url(fetch.path)
    host = (fetch.request or fetch).headers or {}
    return url._replace(authority=url.authority or _plain_authority(host.get("host", "")))


def went_to(fetch: SideFetch, url: Url) -> bool:
    place = fetched_url(fetch)
    return place.path == url.path and (place.authority in ("", url.authority) or not url.authority)


def metadata_locations(issuer: Url) -> list[Url]:
    """Where an authorization server's metadata may be, in the order in which a client looks."""
    path = issuer.path
    paths = dict.fromkeys((OAUTH_METADATA + path, OPENID_METADATA + path, path + OPENID_METADATA))
    return [issuer._replace(path=place) for place in paths]


def is_get(fetch: SideFetch) -> bool:
    return ((fetch.request or fetch).event.method or "GET").upper() == "GET"


def is_served(fetch: SideFetch) -> bool:
    event = fetch.event
    return is_get(fetch) and (event.status == 200 or (not event.status and bool(event.document)))


def server_metadata(fetch: SideFetch) -> Json | None:
    """The authorization server's metadata, if the fetch got that and not a catch-all answer."""
    if not is_served(fetch) or not (OAUTH_METADATA in fetch.path or OPENID_METADATA in fetch.path):
        return None
    document = as_object(fetch.event.document)
    is_metadata = any(name == "issuer" or name.endswith("_endpoint") for name in document)
    return document if is_metadata else None
