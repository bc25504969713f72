"""One small session, and builders that write it in each format."""

import json
from datetime import UTC, datetime, timedelta

C, S = "client-to-server", "server-to-client"


def request(id, method, **params):
    return notification(method, **params) | {"id": id}


def notification(method, **params):
    return {"jsonrpc": "2.0", "method": method} | ({"params": params} if params else {})


def result(id, **members):
    return {"jsonrpc": "2.0", "id": id, "result": members}


INFO = {"name": "café ☕ 𝄞", "version": "1"}
HELLO = request(0, "initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=INFO)
WELCOME = result(0, protocolVersion="2025-11-25", capabilities={"tools": {}}, serverInfo=INFO)
READY = notification("notifications/initialized")
CALL = request(1, "tools/call", name="ask", _meta={"progressToken": "p"})
PROGRESS = notification("notifications/progress", progressToken="p", progress=0.5)
SAMPLE = request(1, "sampling/createMessage", messages=[], maxTokens=9)
SAMPLED = result(1, role="assistant", model="m", content={"type": "text", "text": 'a\n"b": ['})
CALLED = result(1, content=[])
SESSION = [
    (C, HELLO),
    (S, WELCOME),
    (C, READY),
    (C, CALL),
    (S, PROGRESS),
    (S, SAMPLE),
    (C, SAMPLED),
    (S, CALLED),
]


def event(seq, direction=C, payload=READY, **members):
    base = {"seq": seq, "direction": direction, "transport": "stdio", "kind": "message"}
    return base | {"payload": payload} | members


EVENTS = [event(seq, *sent) for seq, sent in enumerate(SESSION)]


def lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def log_of(party, session=SESSION):
    return lines(payload for sender, payload in session if sender == party)


def frame(seq, direction, transport="stdio", session="one", **members):
    head = {"session_id": session, "seq": seq, "ts": "2026-01-02T03:04:05Z"}
    return head | {"direction": direction, "transport": transport} | members


def mcpsnoop(session=SESSION, **members):
    names = {C: "c2s", S: "s2c"}
    return [
        frame(seq, names[sender], raw=payload, **members)
        for seq, (sender, payload) in enumerate(session, 1)
    ]


def vscode_line(text, level="info"):
    return f"2026-01-02 03:04:05.678 [{level}] {text}\n"


def vscode(session=SESSION, *, local=True):
    marks = {C: "[editor -> server]", S: "[server -> editor]"}
    start = ["Starting server demo", "Starting server from LocalProcess extension host"]
    start += ["Server command line: node demo.js"] * local + ["Connection state: Running"]
    sent = [f"{marks[sender]} {json.dumps(payload)}" for sender, payload in session]
    return "".join(map(vscode_line, start + sent))


def stream(*messages):
    return "".join(f"event: message\ndata: {json.dumps(message)}\n\n" for message in messages)


def entry(at, sent=None, answer=None, *, lasts=2, url="http://localhost:3000/mcp", **given):
    """A HAR entry that starts `at` milliseconds in. An `answer` that is text is an event stream."""
    asked = {"Accept": "application/json, text/event-stream"} | given.get("headers", {})
    answered = {"Date": "today"}
    if sent == HELLO:
        answered["Mcp-Session-Id"] = "s1"
    elif url.endswith("/mcp"):
        asked["Mcp-Session-Id"] = "s1"
    content = {"size": 0, "text": ""}
    if answer is not None:
        is_stream = isinstance(answer, str)
        answered["Content-Type"] = "text/event-stream" if is_stream else "application/json"
        text = answer if is_stream else json.dumps(answer)
        content = {"size": len(text.encode()), "text": text}
    started = datetime(2026, 1, 2, tzinfo=UTC) + timedelta(milliseconds=at)
    return {
        "startedDateTime": started.isoformat(),
        "time": lasts,
        "request": {
            "method": given.get("verb", "GET" if sent is None else "POST"),
            "url": url,
            "headers": [{"name": name, "value": value} for name, value in asked.items()],
            **({} if sent is None else {"postData": {"text": json.dumps(sent)}}),
        },
        "response": {
            "status": given.get("status", 202 if answer is None else 200),
            "headers": [{"name": name, "value": value} for name, value in answered.items()],
            "content": given.get("content", content),
            "_error": given.get("error"),
        },
        "timings": {"connect": -1, "send": 0, "wait": 1, "receive": lasts - 1},
    }


def har(*entries, creator="WebInspector", indent=2):
    log = {"version": "1.2", "creator": {"name": creator}, "entries": entries}
    return json.dumps({"log": log}, indent=indent)


def har_entries():
    """The session over HTTP, in the order of completion."""
    return [
        entry(0, HELLO, WELCOME),
        entry(10, READY),
        entry(30, SAMPLED),
        entry(20, CALL, "id: 1\ndata:\n\n" + stream(PROGRESS, SAMPLE, CALLED), lasts=20),
    ]


# `SESSION` in each format of the table. The tests and the fuzzer try every one of them.
SAMPLES = {
    "HAR": har(*har_entries()),
    "mcpsnoop": lines(mcpsnoop()),
    "VS Code": vscode(),
    "JSON-RPC lines": lines(payload for _, payload in SESSION),
    "Trace": lines(EVENTS),
}


def messages(events):
    return [(event.direction, event.payload) for event in events if event.kind == "message"]


def lacks(events):
    """Each lack, with the line of the event that declares it."""
    return {lack: event.line for event in events for lack in event.lacks or ()}
