"""Writes the traces that the benchmark judges. Each shape takes a size and yields events."""

import json
import random
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Step = tuple[Json, list[Json]]
"""What the client sends, and what the server sends back."""

WITH_HANDSHAKE = "2025-11-25"
STATELESS = "2026-07-28"
INFO = {"name": "benchmark", "version": "1.0.0"}
OFFERED = {"tools": {}, "resources": {}}
WORDS = ("orchard", "pear", "harvest", "crate", "ladder", "graft", "cider", "frost", "bloom")
KEY = "io.modelcontextprotocol/"


def tool(name: str) -> Json:
    takes = {"phrase": {"type": "string"}, "most": {"type": "integer"}}
    gives = {"rows": {"type": "array", "items": {"type": "string"}}}
    return {
        "name": name,
        "description": "Looks up rows.",
        "inputSchema": {"type": "object", "properties": takes, "required": ["phrase"]},
        "outputSchema": {"type": "object", "properties": gives, "required": ["rows"]},
    }


def ask(number: int, method: str, params: Json, result: Json, *before: Json) -> Step:
    request = {"id": number, "method": method, "params": params}
    return request, [*before, {"id": number, "result": result}]


def opening(tools: int = 1) -> Iterator[Step]:
    request = {"protocolVersion": WITH_HANDSHAKE, "capabilities": {}, "clientInfo": INFO}
    result = {"protocolVersion": WITH_HANDSHAKE, "capabilities": OFFERED, "serverInfo": INFO}
    yield ask(0, "initialize", request, result)
    yield {"method": "notifications/initialized"}, []
    yield ask(1, "tools/list", {}, {"tools": [tool(f"lookup{n}") for n in range(tools)]})


def calls(tools: int = 1, padding: str = "") -> Iterator[Step]:
    """Four tool calls to each read, and progress on one call in seven."""
    chance = random.Random(0)
    for number in count(2):
        phrase = " ".join(chance.choices(WORDS, k=chance.randint(3, 12))) + padding
        if number % 5 == 0:
            uri = f"file:///rows/{number}.txt"
            contents = [{"uri": uri, "mimeType": "text/plain", "text": phrase}]
            yield ask(number, "resources/read", {"uri": uri}, {"contents": contents})
            continue
        params: Json = {
            "name": f"lookup{number % tools}",
            "arguments": {"phrase": phrase, "most": 5},
        }
        rows = {"rows": chance.choices(WORDS, k=3)}
        result = {
            "content": [{"type": "text", "text": json.dumps(rows)}],
            "structuredContent": rows,
        }
        halfway = {"progressToken": number, "progress": 1, "total": 2}
        progress = [{"method": "notifications/progress", "params": halfway}] * (number % 7 == 0)
        meta = {"_meta": {"progressToken": number}} if progress else {}
        yield ask(number, "tools/call", params | meta, result, *progress)


def session() -> Iterator[Step]:
    yield from opening()
    yield from calls()


def stateless_session() -> Iterator[Step]:
    meta = {
        f"{KEY}protocolVersion": STATELESS,
        f"{KEY}clientInfo": INFO,
        f"{KEY}clientCapabilities": {},
    }
    for sent, replies in session():
        if sent["method"] == "initialize":
            found = {"supportedVersions": [STATELESS], "capabilities": OFFERED}
            sent, replies = ask(0, "server/discover", {}, found)
        if replies:
            sent["params"]["_meta"] = meta | sent["params"].get("_meta", {})
            replies[-1]["result"] |= {"resultType": "complete", "_meta": {f"{KEY}serverInfo": INFO}}
            if sent["method"] != "tools/call":
                replies[-1]["result"] |= {"ttlMs": 0, "cacheScope": "private"}
            yield sent, replies


def _event(transport: str, to_server: bool, kind: str, **members: Any) -> Json:
    direction = "client-to-server" if to_server else "server-to-client"
    return {"direction": direction, "transport": transport, "kind": kind, **members}


def _message(transport: str, to_server: bool, body: Json, **members: Any) -> Json:
    return _event(transport, to_server, "message", payload={"jsonrpc": "2.0", **body}, **members)


def over_stdio(steps: Iterator[Step]) -> Iterator[Json]:
    for sent, replies in steps:
        yield _message("stdio", True, sent)
        yield from (_message("stdio", False, reply) for reply in replies)


def over_http(steps: Iterator[Step], stateless: bool = False) -> Iterator[Json]:
    http, given = "streamable-http", {}
    for number, (sent, replies) in enumerate(steps):
        headers = {
            "accept": "application/json, text/event-stream",
            "content-type": "application/json",
        }
        if stateless:
            name = sent["params"].get("name", sent["params"].get("uri"))
            headers |= {"mcp-protocol-version": STATELESS, "mcp-method": sent["method"]}
            headers |= {"mcp-name": name} if name else {}
        elif sent["method"] == "initialize":
            given = {"mcp-session-id": random.Random(number).randbytes(16).hex()}
        else:
            headers |= {"mcp-protocol-version": WITH_HANDSHAKE, **given}
        yield _event(http, True, "http", method="POST", headers=headers, exchange=number)
        yield _message(http, True, sent, exchange=number)
        stream = {"content-type": "text/event-stream", "x-accel-buffering": "no"}
        answer = (stream if replies[1:] else {"content-type": "application/json"}) | given
        status = {"status": 200, "headers": answer} if replies else {"status": 202}
        yield _event(http, False, "http", **status, exchange=number)
        yield from (_message(http, False, reply, exchange=number) for reply in replies)


def _all_at_fault() -> Iterator[Json]:
    for event in over_stdio(session()):
        event["payload"]["jsonrpc"] = "1.0"
        yield event


def _never_answered() -> Iterator[Step]:
    yield from opening()
    yield from ((sent, []) for sent, _ in calls())


def _sessions(size: int) -> Iterator[Step]:
    for _ in range(size):
        yield from islice(session(), 4)


def _tools(size: int) -> Iterator[Step]:
    yield from opening(size)
    yield from islice(calls(size), size)


def _large_messages(size: int) -> Iterator[Step]:
    yield from opening()
    yield from islice(calls(padding="x" * 20 * 2**20), size)


SHAPES: dict[str, Callable[[int], Iterator[Json]]] = {
    "stdio": lambda size: islice(over_stdio(session()), size),
    "http": lambda size: islice(over_http(session()), size),
    "2026-07-28 over HTTP": lambda size: islice(
        over_http(stateless_session(), stateless=True), size
    ),
    "every message at fault": lambda size: islice(_all_at_fault(), size),
    "requests never answered": lambda size: islice(over_stdio(_never_answered()), size),
    "sessions": lambda size: over_http(_sessions(size)),
    "tools": lambda size: over_stdio(_tools(size)),
    "messages of 20 MiB": lambda size: over_stdio(_large_messages(size)),
}


def write(shape: str, size: int, path: Path) -> Path:
    with path.open("w", encoding="utf-8") as file:
        for seq, event in enumerate(SHAPES[shape](size)):
            file.write(json.dumps({"seq": seq, **event}, separators=(",", ":")) + "\n")
    return path
