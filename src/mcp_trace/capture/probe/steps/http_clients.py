"""What real clients do over HTTP: they share a server, reconnect, and run in web pages."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Final

from mcp_trace.capture.probe.errors import SessionLost
from mcp_trace.capture.probe.opening import SessionRefused, initialize
from mcp_trace.capture.probe.state import RevisionProbe, Step
from mcp_trace.capture.probe.steps.lists import harmless_method
from mcp_trace.capture.probe.steps.notifications import open_stream
from mcp_trace.capture.probe.transports.base import Headers
from mcp_trace.protocol.headers import METHOD_HEADER, NAME_HEADER
from mcp_trace.protocol.names import SESSION_HEADER, VERSION_HEADER

_LOCAL_PAGE: Final = "http://localhost:6274"
# A server needs a moment to notice that a stream was closed. A busy one gets a second chance.
_REOPEN_AFTER_SECONDS: Final = (0.1, 1.0)
_RETRIES_OF_A_LOST_SESSION: Final = 3


def http_clients(probe: RevisionProbe) -> Iterator[Step]:
    yield Step("a reopened GET stream", _reopen_stream)
    yield Step("a second client", _second_client)
    yield Step("a client in a web page", _web_page)


async def _reopen_stream(probe: RevisionProbe) -> None:
    if probe.stream is None or probe.stream.status != 200:
        return
    for seconds in _REOPEN_AFTER_SECONDS:
        probe.stream.close()
        await probe.client.pause(seconds)
        await open_stream(probe)
        if probe.stream.status in (None, 200):
            return


async def _second_client(probe: RevisionProbe, headers: Headers | None = None) -> None:
    first = probe.client
    # Without session IDs, a trace could not tell the two clients apart.
    if not (first.http and first.http.session_id):
        return
    second = first.another()
    try:
        with suppress(SessionRefused):
            await initialize(second, probe.traits.date, probe.settings.long_timeout, headers)
            await second.request(harmless_method(probe))
        await first.check_alive()
    finally:
        await second.transport.close()
    await first.check_alive()


async def _web_page(probe: RevisionProbe) -> None:
    if await _preflight(probe):
        await _second_client(probe, {"origin": _LOCAL_PAGE})


async def _preflight(probe: RevisionProbe) -> bool:
    """Ask as a browser would, and return whether a page on localhost may call the server."""
    assert probe.client.http
    wanted = ["content-type", VERSION_HEADER]
    wanted += [SESSION_HEADER] if probe.client.http.session_id else []
    wanted += [METHOD_HEADER, NAME_HEADER] if probe.traits.has_routing_headers else []
    headers: dict[str, str | None] = {
        # A browser sends no credentials with a preflight.
        **dict.fromkeys([*probe.settings.headers, SESSION_HEADER, VERSION_HEADER]),
        "origin": _LOCAL_PAGE,
        "access-control-request-method": "POST",
        "access-control-request-headers": ",".join(sorted(wanted)),
    }
    channel = probe.client.http.request_without_body("OPTIONS", headers)
    await probe.client.wait_for_any(probe.client.timeout, channel.closed)
    channel.close()
    allowed = channel.headers.get("access-control-allow-origin") in ("*", _LOCAL_PAGE)
    return allowed and 200 <= (channel.status or 0) < 300


async def retry_lost_session(probe: RevisionProbe) -> None:
    """After a 404, show whether the session has ended, or only one replica does not know it."""
    if not probe.client.http or not (lost := probe.client.http.lost_session_id):
        return
    client = probe.client.another()
    assert client.http
    client.http.session_id, client.http.version = lost, probe.client.http.version
    with suppress(SessionLost):
        for _ in range(_RETRIES_OF_A_LOST_SESSION):
            call = await client.request(harmless_method(probe), deliberate=True)
            if call.channel.status != 404:
                await client.transport.close()
                return
