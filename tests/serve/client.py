"""A sound client, written on the standard library, that can be given one fault.

usage: client.py FAULT|none URL|COMMAND

It lists the tools and calls each, or makes the calls that the context suggests.
"""

import base64
import itertools
import json
import os
import re
import subprocess
import sys
import threading
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

FAULT, TARGET = sys.argv[1:]
VERSION = os.environ["MCP_CONFORMANCE_PROTOCOL_VERSION"]
if FAULT.startswith("speaks-"):
    VERSION = FAULT.removeprefix("speaks-")
STATELESS = VERSION >= "2026"
CONTEXT = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
INFO = {"name": "test-client", "version": "1"}
CAPABILITIES = {"roots": {}, "sampling": {"tools": {}}, "elicitation": {}}
if os.environ["MCP_TRACE_SCENARIO"] == "undeclared-capabilities":
    CAPABILITIES = {}
NEEDS = {"roots/list": "roots", "sampling/createMessage": "sampling"}
IDS = itertools.count(1)
TOOLS = {}


class Refused(Exception):
    def __init__(self, code):
        self.code = code


class SessionEnded(Exception):
    pass


class Stdio:
    def __init__(self):
        self.server = subprocess.Popen(TARGET, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def send(self, message):
        self.server.stdin.write(json.dumps(message).encode() + b"\n")
        self.server.stdin.flush()
        return map(json.loads, self.server.stdout)

    def close(self):
        if FAULT == "signals-the-server":
            self.server.terminate()
        else:
            self.server.stdin.close()
        self.server.wait()


class Http:
    session = None
    version = VERSION

    def fetch(self, verb, headers, body=None, url=TARGET):
        headers = {"Accept": "application/json, text/event-stream", **headers}
        if FAULT != "omits-the-version":
            headers["MCP-Protocol-Version"] = self.version
        if self.session:
            headers["Mcp-Session-Id"] = self.session
        connection = HTTPConnection(urlsplit(url).netloc)
        connection.request(verb, urlsplit(url).path, body, headers)
        return connection.getresponse()

    def send(self, message):
        headers = {"Content-Type": "application/json", **routing_headers(message)}
        response = self.fetch("POST", headers, json.dumps(message))
        if response.status == 404 and self.session:
            self.session = None
            raise SessionEnded
        if response.status == 401:
            sys.exit("this client has no OAuth")
        self.session = response.getheader("Mcp-Session-Id", self.session)
        if response.getheader("Content-Type") == "text/event-stream":
            if FAULT == "reads-only-json":
                sys.exit("that is not JSON")
            return self.events(response)
        body = response.read()
        return [json.loads(body)] if body else []

    def events(self, response):
        fields = {}
        for line in response:
            name, _, value = line.decode().rstrip("\n").partition(": ")
            fields[name] = value
            if name == "data" and value:
                yield json.loads(value)
        if "id" in fields and FAULT != "never-resumes":
            time.sleep(0 if FAULT == "resumes-at-once" else int(fields["retry"]) / 1000)
            yield from self.events(self.fetch("GET", {"Last-Event-ID": fields["id"]}))

    def close(self):
        if self.session:
            self.fetch("DELETE", {})


def routing_headers(message):
    if "_meta" not in (params := message.get("params", {})):
        return {}
    headers = {"Mcp-Method": message["method"]}
    if "name" in params and FAULT != "omits-the-name":
        headers["Mcp-Name"] = encoded(params["name"])
    for name, schema in properties(TOOLS.get(params.get("name"), {})).items():
        value = params["arguments"].get(name)
        if "x-mcp-header" in schema and value is not None:
            headers[f"Mcp-Param-{schema['x-mcp-header']}"] = encoded(value)
    return headers


def encoded(value):
    text = value if isinstance(value, str) else json.dumps(value)
    looks_encoded = text.startswith("=?base64?") and FAULT != "sends-a-lookalike"
    if re.fullmatch("[!-~]+", text) and not looks_encoded:
        return text
    return f"=?base64?{base64.b64encode(text.encode()).decode()}?="


def properties(tool):
    return tool.get("inputSchema", {}).get("properties", {})


def has_valid_headers(tool):
    marked = [schema for schema in properties(tool).values() if "x-mcp-header" in schema]
    names = {schema["x-mcp-header"].lower() for schema in marked}
    return (
        len(names) == len(marked)
        and all(re.fullmatch(r"[\w-]+", name) for name in names)
        and all(schema["type"] != "object" for schema in marked)
    )


def serve(method, params):
    if method == "ping":
        return {}
    if NEEDS.get(method, "elicitation") not in CAPABILITIES and FAULT != "serves-anything":
        raise Refused(-32601)
    if method == "roots/list":
        return {"roots": [{"uri": "/work" if FAULT == "root-is-a-path" else "file:///work"}]}
    if method == "elicitation/create":
        if params.get("mode") == "url":
            if FAULT != "accepts-any-mode":
                raise Refused(-32602)
            return {"action": "accept"}
        fields = params["requestedSchema"]["properties"]
        content = {name: field["default"] for name, field in fields.items()}
        return {"action": "accept", "content": content | ({"age": -1} if FAULT == "misfit" else {})}
    if len(params["messages"]) > 1 and FAULT != "samples-unbalanced":
        raise Refused(-32602)
    result = {"role": "assistant", "model": "test", "content": {"type": "text", "text": "8"}}
    if params.get("toolChoice") == {"mode": "required"}:
        use = {"type": "tool_use", "id": "1", "name": "add_numbers", "input": {}}
        return result | {"content": [use], "stopReason": "toolUse"}
    return result


def answer(message):
    if message["method"] == "ping" and FAULT == "ignores-pings":
        return
    try:
        outcome = {"result": serve(message["method"], message["params"])}
    except Refused as refusal:
        outcome = {"error": {"code": refusal.code, "message": "Refused"}}
    link.send({"jsonrpc": "2.0", "id": message["id"], **outcome})


def notify(method, **params):
    link.send({"jsonrpc": "2.0", "method": f"notifications/{method}", "params": params})


def request(method, **params):
    if STATELESS and method != "initialize":
        meta = {"protocolVersion": VERSION, "clientInfo": INFO, "clientCapabilities": CAPABILITIES}
        params["_meta"] = {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}
    id = next(IDS)
    if (FAULT, method) == ("cancels-initialize", "initialize"):
        threading.Timer(0.2, lambda: notify("cancelled", requestId=id)).start()
    if (FAULT, method) == ("cancels-without-an-id", "tools/call"):
        threading.Timer(0.2, lambda: notify("cancelled")).start()
    for message in link.send({"jsonrpc": "2.0", "id": id, "method": method, "params": params}):
        if "error" in message:
            raise Refused(message["error"]["code"])
        if "result" in message:
            return message["result"]
        if "id" in message:
            answer(message)
    sys.exit("no answer came")


def initialize(version=VERSION):
    link.version = version
    result = request(
        "initialize", protocolVersion=version, capabilities=CAPABILITIES, clientInfo=INFO
    )
    if result["protocolVersion"] != version and FAULT != "takes-any-version":
        sys.exit("the server has another version")
    link.version = result["protocolVersion"]
    notify("initialized")


def discover():
    try:
        request("server/discover")
    except Refused as refusal:
        if refusal.code != -32022:
            raise
        if FAULT == "falls-back":
            initialize("2025-11-25")
            sys.exit()
        request("server/discover")


def list_tools():
    page = {}
    for _ in range(8):
        try:
            result = request("tools/list", **page)
        except Refused:
            page = page if FAULT == "keeps-a-dead-cursor" else {}
            continue
        for tool in result["tools"]:
            if has_valid_headers(tool) or FAULT == "keeps-invalid-tools":
                TOOLS[tool["name"]] = tool
            if FAULT == "fetches-schemas":
                link.fetch("GET", {}, url=properties(tool)["a"]["$ref"])
        if (cursor := result.get("nextCursor")) is None:
            return
        page = {"cursor": cursor.strip() if FAULT == "trims-cursors" else cursor}


def call(name, arguments, **retry):
    try:
        result = request("tools/call", name=name, arguments=arguments, **retry)
    except SessionEnded:
        if FAULT == "gives-up-a-session":
            raise
        initialize()
        return call(name, arguments)
    except Refused as refusal:
        if refusal.code != -32020:
            raise
        if FAULT != "keeps-stale-tools":
            list_tools()
        return call(name, arguments)
    kind = result.get("resultType", "complete")
    if FAULT == "follows-any-state" and "requestState" in result:
        kind = "input_required"
    if kind == "complete":
        return result
    if kind != "input_required":
        sys.exit("the result has an unknown type")
    retry = {}
    if asks := result.get("inputRequests"):
        retry["inputResponses"] = {key: serve(**ask) for key, ask in asks.items()}
    if state := result.get("requestState"):
        retry["requestState"] = state.strip() if FAULT == "trims-the-state" else state
    return call(name, arguments, **retry)


link = Http() if TARGET.startswith("http") else Stdio()
try:
    discover() if STATELESS else initialize()
    list_tools()
    for each in CONTEXT.get("toolCalls") or [{"name": name, "arguments": {}} for name in TOOLS]:
        call(**each)
finally:
    link.close()
