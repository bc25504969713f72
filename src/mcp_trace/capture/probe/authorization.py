"""What a server that asks for a token publishes about how to get one."""

import asyncio
import re
from contextlib import suppress
from typing import Final

import aiohttp
from yarl import URL

from mcp_trace.capture.probe.http_link import Endpoint
from mcp_trace.capture.probe.link import Flight

_WELL_KNOWN: Final = "/.well-known/oauth-protected-resource"
_NAMED: Final = re.compile(r'resource_metadata="?([^",\s]+)', re.IGNORECASE)


async def fetch_resource_metadata(endpoint: Endpoint, refused: Flight) -> None:
    """Look where a client would, but never at another origin, and send no credentials."""
    origin = endpoint.url.origin()
    places = [origin.with_path(_WELL_KNOWN + path) for path in (endpoint.url.path.rstrip("/"), "")]
    if named := _NAMED.search(refused.headers.get("www-authenticate", "")):
        with suppress(ValueError):
            places = [URL(named[1])] if URL(named[1]).origin() == origin else []
    for url in dict.fromkeys(places):
        if await _fetch(endpoint, url) == 200:
            return


async def _fetch(endpoint: Endpoint, url: URL) -> int | None:
    headers = {"accept": "application/json"}
    endpoint.budget.spend()
    exchange = endpoint.tap.request("GET", url.raw_path_qs, headers, mcp=False)
    try:
        async with (
            asyncio.timeout(endpoint.timeout),
            endpoint.http.get(url, headers=headers, allow_redirects=False) as response,
        ):
            exchange.response(response.status, response.headers)
            async for chunk in response.content.iter_any():
                exchange.body(chunk)
    except (aiohttp.ClientError, OSError):
        return None
    exchange.end()
    return response.status
