"""Requests without the user's bearer token, and with one that is made up."""

from collections.abc import Iterator

from mcp_trace.capture.probe.authorization import fetch_resource_metadata
from mcp_trace.capture.probe.constants import UNKNOWN_NAME
from mcp_trace.capture.probe.state import RevisionProbe, Step
from mcp_trace.capture.probe.steps.lists import harmless_method


def credential_faults(probe: RevisionProbe) -> Iterator[Step]:
    given = probe.settings.headers.get("authorization", "")
    if probe.thorough and given.lower().startswith("bearer "):
        yield Step("a missing and an invalid token", _try_without_token)


async def _try_without_token(probe: RevisionProbe) -> None:
    client, method = probe.client, harmless_method(probe)
    call = await client.request(method, headers={"authorization": None}, deliberate=True)
    # Try an invalid token only if this request needs a token at all.
    if client.http and call.channel.status == 401:
        await fetch_resource_metadata(client.http.endpoint, call.channel)
        invalid = {"authorization": f"Bearer {UNKNOWN_NAME}"}
        await client.request(method, headers=invalid, deliberate=True)
