"""The first request of a session, and what it means when a server refuses it."""

from mcp_trace.capture.draft import TraceDraft
from mcp_trace.capture.http_recorder import media_type
from mcp_trace.capture.probe.client import Call, Client
from mcp_trace.capture.probe.constants import CLIENT_INFO, UNKNOWN_REVISION
from mcp_trace.capture.probe.transports.base import Headers
from mcp_trace.protocol.json_values import Json, as_object, member
from mcp_trace.protocol.names import MODERN_ERRORS, VERSION_KEY
from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, TRAITS
from mcp_trace.secrets import excerpt

_PROMPT_SECONDS = 3.0
_LATE_ANSWER_SECONDS = 2.0


class SlowStart(Exception):
    """The process does answer `server/discover`, but has been sent `initialize` meanwhile."""


class SessionRefused(Exception):
    """The server would not open a session. The message says how it answered."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.is_silence = call.is_open
        super().__init__(f"answered {call.method} with {_describe_answer(call)}{_advice(call)}")

    @property
    def wants_credentials(self) -> bool:
        return self.call.channel.status in (401, 403)

    @property
    def is_from_stateless_server(self) -> bool:
        code = member(self.call.response, "error", "code")
        return code in MODERN_ERRORS or "supportedVersions" in (self.call.result or {})

    @property
    def is_from_handshake_server(self) -> bool:
        has_code = member(self.call.response, "error", "code") is not None
        return has_code and not self.is_from_stateless_server

    @property
    def is_wrong_call(self) -> bool:
        """True if the URL or the credentials are wrong, which says nothing about the server."""
        status = self.call.channel.status or 200
        is_endpoint = self.call.response is not None or (
            status < 300 and not _is_web_page(self.call)
        )
        return self.wants_credentials or not (is_endpoint or status >= 500)


async def discover(client: Client, long_timeout: float, must_answer: bool) -> Json:
    """Return the server's capabilities. Silence is a hang if `must_answer`, else a refusal."""
    revision = client.traits.date
    if client.http:
        client.http.version = revision
    call = client.start("server/discover")
    if must_answer:
        await client.require_answer(call, long_timeout)
    elif (draft := client.transport.draft) and draft.is_open:
        await _await_first_answer(client, call, draft, long_timeout)
    else:
        await client.wait(call, long_timeout)
    result = call.result or {}
    versions = result.get("supportedVersions")
    # Some older servers answer every method that they do not know with an empty result.
    if not (revision in versions if isinstance(versions, list) else "capabilities" in result):
        raise SessionRefused(call)
    return as_object(result.get("capabilities"))


async def _await_first_answer(
    client: Client, call: Call, draft: TraceDraft, long_timeout: float
) -> None:
    """Tells a process that ignores `server/discover` from one that has not yet read it.

    Only an answer to a later request shows the difference. That request is `initialize`, which a
    stateless server need not survive, so such a process is left out of the trace.
    """
    if await client.wait(call, min(_PROMPT_SECONDS, long_timeout)):
        draft.keep()
        return
    draft.discard()
    client.answers.traits = TRAITS[HANDSHAKE_REVISIONS[-1]]
    later = client.start("initialize", _initialize_params(client, client.traits.date))
    if await client.wait(call, long_timeout, later.answered):
        await client.wait(call, _LATE_ANSWER_SECONDS)
    if call.response is not None:
        raise SlowStart


async def discover_unknown_revision(client: Client, long_timeout: float) -> None:
    call = client.start("server/discover", meta={VERSION_KEY: UNKNOWN_REVISION}, deliberate=True)
    await client.require_answer(call, long_timeout)
    await client.check_alive()


async def initialize(
    client: Client, version: str, long_timeout: float, headers: Headers | None = None
) -> Json:
    """Return the server's capabilities, and switch the client to the revision that it chose."""
    params = _initialize_params(client, version)
    call = client.start(
        "initialize", params, headers=headers, deliberate=version not in HANDSHAKE_REVISIONS
    )
    result = (await client.require_answer(call, long_timeout)).result
    if result is None or result.get("protocolVersion") not in HANDSHAKE_REVISIONS:
        raise SessionRefused(call)
    client.answers.traits = TRAITS[result["protocolVersion"]]
    if client.http and client.traits.has_version_header:
        client.http.version = client.traits.date
    await client.notify("notifications/initialized")
    return as_object(result.get("capabilities"))


def _initialize_params(client: Client, version: str) -> Json:
    declared = client.answers.capabilities
    return {"protocolVersion": version, "capabilities": declared, "clientInfo": CLIENT_INFO}


def _is_web_page(call: Call) -> bool:
    """Many sites answer any path that they do not know with their front page."""
    is_html = media_type(call.channel.headers) == "text/html"
    return call.response is None and call.channel.status == 200 and is_html


def _describe_answer(call: Call) -> str:
    status, error = call.channel.status, member(call.response, "error")
    if _is_web_page(call):
        return "a web page"
    if status and status >= 300:
        return f"HTTP {status}" + (f" and the error {excerpt(error)}" if error else "")
    if error:
        return f"the error {excerpt(error)}"
    if version := member(call.result, "protocolVersion"):
        return f"the revision {excerpt(version, 40)}, which has no known handshake"
    return "no JSON-RPC response" if call.response is None else "a result that names no revision"


def _advice(call: Call) -> str:
    status = call.channel.status or 0
    if status in (401, 403):
        return "; give valid credentials with --header"
    if (status in (404, 405) and call.response is None) or _is_web_page(call):
        return "; --url must be a Streamable HTTP endpoint, often /mcp, and not an HTTP+SSE one"
    if 300 <= status < 400:
        return "; only a 307 or 308 within the origin is followed, so give the final URL"
    return ""
