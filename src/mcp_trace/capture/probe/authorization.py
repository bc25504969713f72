"""Fetches the protected resource metadata, which tells a client how to get a token."""

import asyncio
import re
from contextlib import suppress
from typing import Final

from yarl import URL

from mcp_trace.capture.http_client import HttpError
from mcp_trace.capture.probe.transports.base import Channel
from mcp_trace.capture.probe.transports.http import Endpoint
from mcp_trace.protocol.names import JSON

_WELL_KNOWN: Final = "/.well-known/oauth-protected-resource"
_METADATA_URL: Final = re.compile(r'resource_metadata="?([^",\s]+)', re.IGNORECASE)


async def fetch_resource_metadata(endpoint: Endpoint, refused: Channel) -> None:
    """Look where a client would, but never at another origin, and send no credentials."""
    origin, headers = endpoint.url.origin(), {"accept": JSON}
    urls = [origin.with_path(_WELL_KNOWN + path) for path in (endpoint.url.path.rstrip("/"), "")]
    if named := _METADATA_URL.search(refused.headers.get("www-authenticate", "")):
        with suppress(ValueError):
            urls = [URL(named[1])] if URL(named[1]).origin() == origin else []
    for url in dict.fromkeys(urls):
        endpoint.budget.count_request()
        exchange = endpoint.http.recorder.request("GET", url.raw_path_qs, headers, mcp=False)
        with suppress(HttpError, TimeoutError):
            async with (
                asyncio.timeout(endpoint.timeout),
                endpoint.http.send(exchange, "GET", url, headers) as response,
            ):
                async for _ in response.chunks():
                    pass  # Reading the body records it.
                if response.status == 200:
                    return
