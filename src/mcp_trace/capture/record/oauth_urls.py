"""Translates the URLs of OAuth between the real servers and the proxy.

A client refuses metadata that describes another URL than the one that it uses. So the client is
shown the proxy's URLs, and the servers are shown their own. The trace holds the servers' view.
"""

import json
import re
from collections.abc import Awaitable, Callable
from typing import Final
from urllib.parse import quote, unquote_plus

from yarl import URL

from mcp_trace.capture.addresses import is_loopback
from mcp_trace.capture.oauth_parameters import body_parameters
from mcp_trace.protocol.headers import bearer_parameters

_ORIGIN: Final = re.compile(r"(?i)https?://[^/?#@\s]+(?=[/?#]|\Z)")
_ENDPOINTS: Final = ("authorization_endpoint", "token_endpoint", "registration_endpoint")
_MOST_ORIGINS: Final = 8


def _split(url: object) -> tuple[URL, str] | None:
    """The origin of a URL, and the rest as it was spelled."""
    found = _ORIGIN.match(url) if isinstance(url, str) else None
    try:
        return (URL(found[0]).origin(), found.string[found.end() :]) if found else None
    except ValueError:
        return None


def _with_parameter(query: str, name: str, change: Callable[[str], str]) -> str:
    """Changes one parameter of a query or a form, and leaves all other bytes as they are."""

    def replace(found: re.Match[str]) -> str:
        value = unquote_plus(found[2])
        return found[0] if change(value) == value else found[1] + quote(change(value), safe="")

    return re.sub(rf"((?:\A|[?&]){name}=)([^&#]*)", replace, query)


class OAuthUrls:
    def __init__(self, upstream: URL, relay_to: Callable[[URL], Awaitable[URL | None]]) -> None:
        """`relay_to` opens a port of the proxy for another origin, and gives its URL."""
        self._upstream = upstream.origin()
        self._relay_to = relay_to
        self._local: dict[URL, str] = {}
        """The proxy's origin for each real one that a server has named."""
        self._issuers: dict[str, str] = {}
        self._named_paths: set[str] = set()
        self._front = ""
        self._has_changed_resource = False
        """If not, the server knows the proxy's URL, and the client can sign in without us."""

    def note_front(self, host: str) -> None:
        """The client may call the proxy by any of its names."""
        self._front = f"http://{host}"

    def is_translated(self, origin: URL) -> bool:
        return origin in self._local

    def is_metadata(self, path: str) -> bool:
        return "/.well-known/" in path or path in self._named_paths

    def for_server(self, parameters: str) -> str:
        """A query or a form, with the real server as its `resource`."""
        return _with_parameter(parameters, "resource", self._real)

    def location(self, location: str) -> str:
        """A redirect must stay in the recording, and its `iss` must be the issuer as shown."""
        if parts := _split(location):
            origin, rest = parts
            local = self._front if origin == self._upstream else self._local.get(origin)
            location = local + rest if local else location
        return _with_parameter(location, "iss", lambda iss: self._issuers.get(iss, iss))

    async def challenge(self, header: str) -> str:
        url = (bearer_parameters(header) or {}).get("resource_metadata")
        if not url or not (parts := _split(url)):
            return header
        if len(self._named_paths) < _MOST_ORIGINS:
            self._named_paths.add(parts[1].partition("?")[0])
        return header.replace(url, await self._shown(url, must_relay=True))

    async def metadata(self, body: bytes) -> bytes:
        given = body_parameters(body) if body.lstrip().startswith(b"{") else {}
        shown = dict(given)
        if (resource := _split(given.get("resource"))) and resource[0] == self._upstream:
            shown["resource"] = await self._shown(given["resource"])
            self._has_changed_resource = True
        if type(issuers := given.get("authorization_servers")) is list:
            shown["authorization_servers"] = [
                await self._shown(each) if type(each) is str else each for each in issuers
            ]
        for name in ("issuer", *_ENDPOINTS):
            if type(url := given.get(name)) is str:
                shown[name] = await self._shown(url)
        if type(issuer := given.get("issuer")) is str:
            self._issuers[issuer] = shown["issuer"]
        return body if shown == given else json.dumps(shown).encode()

    async def _shown(self, url: str, must_relay: bool = False) -> str:
        parts = _split(url)
        if parts is None or url.startswith(f"{self._front}/") or url == self._front:
            return url
        origin, rest = parts
        if origin == self._upstream:
            self._local[origin] = self._front
        # A client must still get to refuse an authorization server on plain HTTP.
        is_safe = origin.scheme == "https" or is_loopback(origin.host)
        is_new = origin not in self._local and len(self._local) < _MOST_ORIGINS
        is_needed = must_relay or self._has_changed_resource
        if is_new and is_safe and is_needed and (relay := await self._relay_to(origin)):
            self._local.setdefault(origin, str(relay))
        return self._local[origin] + rest if origin in self._local else url

    def _real(self, url: str) -> str:
        parts, front = _split(url), _split(self._local.get(self._upstream))
        return f"{self._upstream}{parts[1]}" if parts and front and parts[0] == front[0] else url
