"""One small session, and builders that write it in each format."""

import json
from datetime import UTC, datetime, timedelta

import yaml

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


def claude_line(text, level="info", name="demo"):
    return f"2026-01-02T03:04:05.678Z [{name}] [{level}] {text}\n"


def claude_desktop(session=SESSION, *, name="demo", suffix=" { metadata: undefined }"):
    marks = {C: "Message from client:", S: "Message from server:"}
    sent = [f"{marks[sender]} {json.dumps(payload)}" for sender, payload in session]
    return "".join(
        claude_line(text + suffix, name=name) for text in ["Initializing server...", *sent]
    )


def inspector(session=SESSION):
    """The entries of the Protocol screen. A response goes into its request's entry."""
    entries, unanswered = [], {}
    for at, (sender, payload) in enumerate(session):
        key = sender == C, json.dumps(payload.get("id"))
        if "method" not in payload and (not key[0], key[1]) in unanswered:
            asked, saved = unanswered.pop((not key[0], key[1]))
            saved |= {"response": payload, "duration": at - asked}
            continue
        time = datetime(2026, 1, 2, tzinfo=UTC) + timedelta(milliseconds=at)
        saved = {"timestamp": time.isoformat(), "direction": "request", "message": payload}
        entries.append(saved | {"origin": "client" if sender == C else "server"})
        if "method" in payload and "id" in payload:
            unanswered[key] = at, entries[-1]
    return entries


def _headers(part):
    return {header["name"]: header["value"] for header in part["headers"]}


def network_entry(saved):
    """A HAR entry as the Inspector's Network screen has it."""
    request, response = saved["request"], saved["response"]
    return {
        "timestamp": saved["startedDateTime"],
        "method": request["method"],
        "url": request["url"],
        "requestHeaders": _headers(request),
        "requestBody": request.get("postData", {}).get("text"),
        "responseStatus": response["status"],
        "responseHeaders": _headers(response),
        "responseBody": response["content"]["text"],
        "duration": 1,
    }


def interaction(saved):
    """A HAR entry as VCR.py has it."""
    request, response = saved["request"], saved["response"]
    return {
        "request": {
            "body": request.get("postData", {}).get("text"),
            "headers": {name: [value] for name, value in _headers(request).items()},
            "method": request["method"],
            "uri": request["url"],
        },
        "response": {
            "body": {"string": response["content"]["text"]},
            "headers": {name: [value] for name, value in _headers(response).items()},
            "status": {"code": response["status"]},
        },
    }


def cassette(*entries):
    return yaml.dump({"interactions": list(map(interaction, entries)), "version": 1})


def simple_entries(sent):
    """A HAR entry for each message of the client, answered by the next if the server sent it."""
    answers = [*(payload if sender == S else None for sender, payload in sent[1:]), None]
    pairs = enumerate(zip(sent, answers, strict=True))
    return [entry(10 * n, asked, answer) for n, ((by, asked), answer) in pairs if by == C]


# For each format of the table, a function that writes a session in it. The tests and the fuzzer
# try every one of them.
WRITERS = {
    "HAR": lambda sent: har(*simple_entries(sent)),
    "VCR": lambda sent: cassette(*simple_entries(sent)),
    "mcpsnoop": lambda sent: lines(mcpsnoop(sent)),
    "Inspector: Protocol": lambda sent: json.dumps(inspector(sent), indent=2),
    "Inspector: Network": lambda sent: json.dumps(list(map(network_entry, simple_entries(sent)))),
    "Claude Desktop": claude_desktop,
    "VS Code": vscode,
    "JSON-RPC lines": lambda sent: lines(payload for _, payload in sent),
    "Trace": lambda sent: lines(event(n, *pair) for n, pair in enumerate(sent)),
}
SAMPLES = {name: write(SESSION) for name, write in WRITERS.items()} | {
    # Over HTTP, the server's request in `SESSION` needs a stream.
    "HAR": har(*har_entries()),
    "VCR": cassette(*har_entries()),
    "Inspector: Network": json.dumps(list(map(network_entry, har_entries())), indent=2),
}


def messages(events):
    return [(event.direction, event.payload) for event in events if event.kind == "message"]


def lacks(events):
    """Each lack, with the line of the event that declares it."""
    return {lack: event.line for event in events for lack in event.lacks or ()}
