"""The start of a session in each era, and what it means when a server refuses it."""

from mcp_trace.capture.probe.client import Call, Client
from mcp_trace.capture.probe.draft import Draft
from mcp_trace.capture.probe.protocol import (
    CLIENT_INFO,
    HANDSHAKE_REVISIONS,
    STATELESS,
    UNSUPPORTED_VERSION,
    Json,
    as_object,
)
from mcp_trace.capture.routing import member
from mcp_trace.protocol.names import VERSION_KEY
from mcp_trace.secrets import excerpt

_STATELESS_ERRORS = (-32020, -32021, -32022)
_PROMPT_SECONDS = 3.0
_OVERTAKEN_SECONDS = 2.0


class SlowStart(Exception):
    """The process does answer `server/discover`, but has been sent `initialize` meanwhile."""


class Refused(Exception):
    """The server would not open a session. The message says how it answered."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.is_silence = call.is_open
        super().__init__(f"answered {call.method} with {_answer(call)}{_advice(call)}")

    @property
    def wants_credentials(self) -> bool:
        return self.call.flight.status in (401, 403)

    @property
    def is_from_older_era(self) -> bool:
        code = member(self.call.response, "error", "code")
        return code is not None and code not in _STATELESS_ERRORS

    @property
    def is_mcp(self) -> bool:
        """Otherwise the URL or the credentials are wrong, which is no verdict on the server."""
        status = self.call.flight.status or 200
        is_endpoint = self.call.response is not None or (status < 300 and not _is_page(self.call))
        return is_endpoint and not self.wants_credentials


async def discover(client: Client, patience: float, owed: bool) -> Json:
    """The server's capabilities on 2026-07-28. Unless an answer is `owed`, silence refuses."""
    if client.http:
        client.http.version = STATELESS
    call = client.start("server/discover")
    if owed:
        await client.insist(call, patience)
    elif (draft := client.link.draft) and draft.is_open:
        await _await_first_answer(client, call, draft, patience)
    else:
        await client.wait(call, patience)
    result = call.result or {}
    versions = result.get("supportedVersions")
    # Some older servers answer every method that they do not know with an empty result.
    if not (STATELESS in versions if isinstance(versions, list) else "capabilities" in result):
        raise Refused(call)
    return as_object(result.get("capabilities"))


async def _await_first_answer(client: Client, call: Call, draft: Draft, patience: float) -> None:
    """Tells a process that ignores `server/discover` from one that has not yet read it.

    Only an answer to a later request shows the difference. That mixes the eras, and a server may
    die of it blamelessly, so such a process is left out of the trace.
    """
    if await client.wait(call, min(_PROMPT_SECONDS, patience)):
        draft.keep()
        return
    draft.discard()
    client.answers.revision = HANDSHAKE_REVISIONS[0]
    later = client.start("initialize", _greeting(client, client.answers.revision))
    if await client.wait(call, patience, later.answered):
        await client.wait(call, _OVERTAKEN_SECONDS)
    if call.response is not None:
        raise SlowStart


async def discover_unsupported(client: Client, patience: float) -> None:
    call = client.start("server/discover", meta={VERSION_KEY: UNSUPPORTED_VERSION}, deliberate=True)
    await client.insist(call, patience)
    await client.check_alive()


async def initialize(client: Client, version: str, patience: float) -> Json:
    """The server's capabilities. The client goes on in the revision that the server chose."""
    params = _greeting(client, version)
    call = client.start("initialize", params, deliberate=version not in HANDSHAKE_REVISIONS)
    result = (await client.insist(call, patience)).result
    if result is None or result.get("protocolVersion") not in HANDSHAKE_REVISIONS:
        raise Refused(call)
    client.answers.revision = result["protocolVersion"]
    if client.http and client.answers.revision >= "2025-06-18":
        client.http.version = client.answers.revision
    await client.notify("notifications/initialized")
    return as_object(result.get("capabilities"))


def _greeting(client: Client, version: str) -> Json:
    offer = client.answers.capabilities
    return {"protocolVersion": version, "capabilities": offer, "clientInfo": CLIENT_INFO}


def _is_page(call: Call) -> bool:
    """Many sites answer any path that they do not know with their front page."""
    media_type = call.flight.headers.get("content-type", "").lower()
    return call.response is None and call.flight.status == 200 and "text/html" in media_type


def _answer(call: Call) -> str:
    status, error = call.flight.status, member(call.response, "error")
    if _is_page(call):
        return "a web page"
    if status and status >= 300:
        return f"HTTP {status}" + (f" and the error {excerpt(error)}" if error else "")
    if error:
        return f"the error {excerpt(error)}"
    if version := member(call.result, "protocolVersion"):
        return f"the revision {excerpt(version, 40)}, which has no known handshake"
    return "no JSON-RPC response" if call.response is None else "a result that names no revision"


def _advice(call: Call) -> str:
    status = call.flight.status or 0
    if status in (401, 403):
        return "; give valid credentials with --header"
    if (status in (404, 405) and call.response is None) or _is_page(call):
        return "; --url must be a Streamable HTTP endpoint, often /mcp, and not an HTTP+SSE one"
    if 300 <= status < 400:
        return "; only a 307 or 308 within the origin is followed, so give the final URL"
    return ""
