"""Reads bearer challenges, tokens, URLs and the responses to discovery fetches."""

import re
from functools import lru_cache
from typing import Final, NamedTuple

from mcp_trace.session.subjects import EMPTY, Exchange, HttpResponse, Json, SideFetch, as_object

CHALLENGE: Final = "www-authenticate"
RESOURCE_METADATA: Final = "/.well-known/oauth-protected-resource"
OAUTH_METADATA: Final = "/.well-known/oauth-authorization-server"
OPENID_METADATA: Final = "/.well-known/openid-configuration"

# A scheme, or a parameter with its quoted or bare value. Servers do leave URLs unquoted.
_ITEM: Final = r'([^\s,="]++)(?:\s*+(=)\s*+(?:"((?:[^"\\]|\\.)*+)"?|([^\s,]*+)))?'
_URL: Final = (
    r"(?s)(?:([A-Za-z][A-Za-z0-9+.-]*+)://(?:[^/?#@]*+@)?([^/?#]*+))?([^?#]*+)\??([^#]*+).*"
)


class Url(NamedTuple):
    scheme: str
    authority: str
    path: str
    """With no trailing slash."""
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

    def has_parameter(self, name: str) -> bool:
        return any(pair.partition("=")[0] == name for pair in self.query.split("&"))


def parse_url(text: object) -> Url:
    """A URL or a bare path. Anything else has every part empty."""
    found = re.fullmatch(_URL, text) if type(text) is str else None
    scheme, authority, path, query = found.groups("") if found else ("", "", "", "")
    return Url(scheme.lower(), _plain_authority(authority), path.rstrip("/"), query)


def _plain_authority(authority: str) -> str:
    return authority.lower().removesuffix(":443").removesuffix(":80")


def challenge_of(response: HttpResponse) -> dict[str, str] | None:
    """The parameters of the Bearer challenge; None if there is none. Never write to them."""
    header = response.headers.get(CHALLENGE) if response.headers else None
    return _bearer_parameters(header) if header else None


@lru_cache(maxsize=64)
def _bearer_parameters(header: str) -> dict[str, str] | None:
    bearer: dict[str, str] | None = None
    is_inside = False
    after = 0
    for item in re.finditer(_ITEM, header):
        name, equals, quoted, bare = item.groups()
        if equals and is_inside and bearer is not None:
            bearer.setdefault(name.lower(), re.sub(r"\\(.)", r"\1", quoted or bare or ""))
        elif not equals and (not after or "," in header[after : item.start()]):
            is_inside = name.lower() == "bearer"
            if is_inside and bearer is None:
                bearer = {}
        after = item.end()
    return bearer


def token_of(exchange: Exchange | None) -> str | None:
    """The request's bearer token: empty if only the scheme was kept, None if there is none."""
    header = exchange.header("authorization") if exchange else None
    scheme, _, token = (header or "").strip().partition(" ")
    return token if scheme.lower() == "bearer" else None


def place_of(fetch: SideFetch) -> Url:
    """Where a fetch went. The authority is empty if it was not recorded."""
    url = parse_url(fetch.path)
    host = (fetch.request or fetch).headers or EMPTY
    return url._replace(authority=url.authority or _plain_authority(host.get("host", "")))


def went_to(fetch: SideFetch, url: Url) -> bool:
    place = place_of(fetch)
    return place.path == url.path and (place.authority in ("", url.authority) or not url.authority)


def is_get(fetch: SideFetch) -> bool:
    return ((fetch.request or fetch).event.method or "GET").upper() == "GET"


def is_served(fetch: SideFetch) -> bool:
    event = fetch.event
    return is_get(fetch) and (event.status == 200 or (not event.status and bool(event.document)))


def server_metadata(fetch: SideFetch) -> Json | None:
    """The authorization server's metadata, if this is it and not some catch-all route's answer."""
    if not is_served(fetch) or not (OAUTH_METADATA in fetch.path or OPENID_METADATA in fetch.path):
        return None
    document = as_object(fetch.event.document)
    is_metadata = any(name == "issuer" or name.endswith("_endpoint") for name in document)
    return document if is_metadata else None
