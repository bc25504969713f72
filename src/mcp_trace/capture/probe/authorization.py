"""Fetches the metadata that tells a client how to get a token."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Final

from yarl import URL

from mcp_trace.capture.probe.transports.base import Channel
from mcp_trace.protocol.headers import CHALLENGE_HEADER
from mcp_trace.protocol.json_values import as_list, member

if TYPE_CHECKING:
    from mcp_trace.capture.probe.transports.http import Endpoint

_WELL_KNOWN: Final = "/.well-known/oauth-protected-resource"
_OAUTH_SERVER: Final = "/.well-known/oauth-authorization-server"
_OPENID: Final = "/.well-known/openid-configuration"
_METADATA_URL: Final = re.compile(r'resource_metadata="?([^",\s]+)', re.IGNORECASE)


async def fetch_resource_metadata(endpoint: "Endpoint", refused: Channel) -> None:
    """Look where a client would, but never at another origin, and send no credentials."""
    origin = endpoint.url.origin()
    urls = [origin.with_path(_WELL_KNOWN + path) for path in (endpoint.url.path.rstrip("/"), "")]
    if named := _METADATA_URL.search(refused.headers.get(CHALLENGE_HEADER, "")):
        urls = _on_origin(origin, [named[1]])
    metadata = await _fetch_first(endpoint, urls)
    for issuer in _on_origin(origin, as_list(member(metadata, "authorization_servers")))[:1]:
        path = issuer.path.rstrip("/")
        places = (_OAUTH_SERVER + path, _OPENID + path, path + _OPENID)
        await _fetch_first(endpoint, [origin.with_path(place) for place in places])


def _on_origin(origin: URL, texts: list[Any]) -> list[URL]:
    urls = []
    for text in texts:
        with suppress(ValueError, TypeError):
            urls += [URL(text)] if URL(text).origin() == origin else []
    return urls


async def _fetch_first(endpoint: "Endpoint", urls: list[URL]) -> Any:
    """The document at the first of the URLs that has one."""
    for url in dict.fromkeys(urls):
        if (document := await endpoint.fetch_json(url)) is not None:
            return document
    return None
