"""What the cases on HTTP share: their decorators, and steps that lead up to a situation."""

import base64
from functools import partial

from tests.clauses import cases
from tests.traces import ABSENT, INFO, SESSION_ID

breaks, keeps, silent = (partial(c, http=True) for c in (cases.breaks, cases.keeps, cases.silent))

STREAM = "text/event-stream"
OTHER_ID = "7d1c52e09b3f4a68b1e4c7a20f9d8356"
LATER_ID = f"{SESSION_ID[:12]}{OTHER_ID[12:]}"
NO_ID = {"mcp-session-id": ABSENT}
NO_VERSION = {"mcp-protocol-version": ABSENT}
PROGRESS = "notifications/progress"
CHANGED = {"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}
TOOLS = {"tools": []}
DONE = {"content": []}
REGION = "mcp-param-region"
VERSION = "mcp-protocol-version"
WITH_SESSIONS = ("2025-03-26", "2025-06-18", "2025-11-25")
MARCH = ("2025-03-26",)
WITH_VERSION_HEADER = ("2025-06-18", "2025-11-25")


def post_notification(t):
    params = {"requestId": "unknown"}
    t.open().http_request()
    return t.client({"jsonrpc": "2.0", "method": "notifications/example", "params": params})


def refuse(t, status, text):
    error = {"code": -32000, "message": text}
    t.http_response(status).server({"jsonrpc": "2.0", "id": None, "error": error})


def at(seconds):
    return f"2026-01-01T00:00:{seconds:06.3f}Z"


def ask(t, id, token=None):
    """A request whose stream is open."""
    t.request("tools/list", {"_meta": {"progressToken": token}} if token else None, id=id)
    return t.http_response(200, STREAM).exchange


def listen(t, last=None, **members):
    t.http_request("GET", {"last-event-id": last} if last else None, **members)
    return t.http_response(200, STREAM).exchange


def interrupt(t, id="a", retry=1000):
    ask(t, id)
    how = "transport-close" if t.revision == "2025-11-25" else "transport-abort"
    return t.close(event=how, sse_before=[{"id": f"{id}-0", "retry": retry}], ts=at(0))


def header(name, type="string"):
    return {"type": type, "x-mcp-header": name}


PROPERTIES = {
    "region": header("Region", ["string", "null"]),
    "page": {"type": "object", "properties": {"size": header("Size", "integer")}},
    "dry": header("Dry", "boolean"),
}


def encoded(text):
    return f"=?base64?{base64.b64encode(text.encode()).decode()}?="


def offer(t, properties=PROPERTIES, **keywords):
    schema = {"type": "object", "properties": properties, **keywords}
    return t.open().call("tools/list", result={"tools": [{"name": "query", "inputSchema": schema}]})


def call(t, arguments, headers, **members):
    params = {"name": "query", "arguments": arguments}
    return t.request("tools/call", params, headers=headers, **members)


def reject(t, message="Header mismatch"):
    return t.error(-32020, message, status=400)


def cancel(t):
    return t.notify("notifications/cancelled", {"requestId": "a"})


def midway(t):
    """A session whose handshake predates the recording."""
    t.open()
    t.start_recording()
    t.last_id = 0
    return t


def two_nameless_clients(t):
    """With no session IDs, nothing shows whose the later traffic is."""
    return t.open(session_id=None).open(session_id=None)


def initialize_params(t):
    return {"protocolVersion": t.revision, "capabilities": {}, "clientInfo": INFO}
