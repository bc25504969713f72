"""Requests without the user's bearer token, and with one that is made up."""

from collections.abc import Iterator

from mcp_trace.capture.probe.authorization import fetch_resource_metadata
from mcp_trace.capture.probe.steps.lists import harmless_method
from mcp_trace.capture.probe.steps.refusals import UNKNOWN
from mcp_trace.capture.probe.visit import Step, Visit


def credential_faults(visit: Visit) -> Iterator[Step]:
    given = visit.settings.headers.get("authorization", "")
    if visit.thorough and given.lower().startswith("bearer "):
        yield Step("a missing and an invalid token", _try_without_token)


async def _try_without_token(visit: Visit) -> None:
    client, method = visit.client, harmless_method(visit)
    call = await client.request(method, headers={"authorization": None}, deliberate=True)
    # A server that needs no token for this request owes no check of one.
    if client.http and call.flight.status == 401:
        await fetch_resource_metadata(client.http.endpoint, call.flight)
        invalid = {"authorization": f"Bearer {UNKNOWN}"}
        await client.request(method, headers=invalid, deliberate=True)
