"""Builds small traces, and judges them without touching the disk."""

import json

import msgspec

from mcp_trace.engine.judge import Judge
from mcp_trace.protocol.revisions import STATELESS_REVISIONS, TRAITS
from mcp_trace.report.gate import Gate
from mcp_trace.report.judgement import combine
from mcp_trace.trace.events import TO_CLIENT, TO_SERVER, Event

LATEST_STATELESS = STATELESS_REVISIONS[-1]
"""For a test that needs one stateless revision, and does not care which."""
ABSENT = object()
"""As the value of a member or header: leave it out."""
INFO = {"name": "example", "version": "1.0.0"}
META = "io.modelcontextprotocol/"
SESSION_ID = "0c9e4b7a5d1f48e2a6b3c8d07f15e94a"
SERVER_CAPABILITIES = {
    "tools": {"listChanged": True},
    "resources": {"listChanged": True, "subscribe": True},
    "prompts": {"listChanged": True},
    "logging": {},
    "completions": {},
}
CLIENT_CAPABILITIES = {"sampling": {}, "roots": {"listChanged": True}, "elicitation": {}}
CACHEABLE = ("/list", "resources/read", "server/discover")


def present(members):
    return {name: value for name, value in members.items() if value is not ABSENT}


class Trace:
    """A faultless session of one revision, to which a test adds what it is about.

    The first group of methods writes single events. The second writes whole, well-formed steps:
    over HTTP they add the exchange, and on a stateless revision the metadata that it requires.
    """

    def __init__(self, revision="2025-11-25", http=False):
        self.revision = revision
        self.http = http
        self.stateless = revision in STATELESS_REVISIONS
        self.events = []
        self.session_id = None
        self.client_capabilities = CLIENT_CAPABILITIES
        self.last_id = 0
        self.exchange = 0
        self._opened = False
        self._answered = set()
        self._requests = {}

    def event(self, direction, kind, **members):
        transport = "streamable-http" if self.http else "stdio"
        if self.http:
            members = {"exchange": self.exchange, **members}
        event = {"seq": len(self.events), "direction": direction, "transport": transport}
        self.events.append(present({**event, "kind": kind, **members}))
        return self

    def client(self, payload, **members):
        return self.event(TO_SERVER, "message", payload=payload, **members)

    def server(self, payload, **members):
        return self.event(TO_CLIENT, "message", payload=payload, **members)

    def http_request(self, verb="POST", headers=None, **members):
        """Starts the next exchange, with the headers that the session owes."""
        self.exchange += 1
        owed = {"accept": "application/json, text/event-stream", "content-type": "application/json"}
        if self.session_id:
            owed["mcp-session-id"] = self.session_id
        if self.stateless or (self._opened and self._has_version_header()):
            owed["mcp-protocol-version"] = self.revision
        headers = present(owed | (headers or {}))
        return self.event(TO_SERVER, "http", method=verb, headers=headers, **members)

    def http_response(self, status=200, media="application/json", headers=None, **members):
        self._answered.add(members.get("exchange", self.exchange))
        owed = {} if status == 202 else {"content-type": media}
        if media == "text/event-stream":
            owed["x-accel-buffering"] = "no"
        headers = present(owed | (headers or {}))
        return self.event(TO_CLIENT, "http", status=status, headers=headers, **members)

    def close(self, by="server", event="transport-close", **members):
        """Over HTTP it ends the current exchange's stream, unless `exchange` says otherwise."""
        return self.event(
            TO_SERVER if by == "client" else TO_CLIENT, "lifecycle", event=event, **members
        )

    def open(self, server=SERVER_CAPABILITIES, client=CLIENT_CAPABILITIES, session_id=SESSION_ID):
        """The handshake, or on a stateless revision `server/discover`."""
        self.client_capabilities = client
        if self.stateless:
            found = {"supportedVersions": [self.revision], "capabilities": server}
            return self.request("server/discover").result(found)
        self._opened, self.session_id = False, None
        params = {"protocolVersion": self.revision, "capabilities": client, "clientInfo": INFO}
        self.request("initialize", params)
        if self.http:
            self.http_response(headers={"mcp-session-id": session_id or ABSENT})
            self.session_id = session_id
        self.result({"protocolVersion": self.revision, "capabilities": server, "serverInfo": INFO})
        self._opened = True
        return self.notify("notifications/initialized")

    def request(self, method, params=None, *, id=None, headers=None, **members):
        """A request from the client."""
        self.last_id = len(self.events) + 1 if id is None else id
        params = dict(params or {})
        routing = {}
        if self.stateless:
            meta = {
                f"{META}protocolVersion": self._declared_version(),
                f"{META}clientInfo": INFO,
                f"{META}clientCapabilities": self.client_capabilities,
            }
            if params.get("_meta") is not ABSENT:
                params["_meta"] = present(meta | params.get("_meta", {}))
            routing = {"mcp-method": method}
            if method in ("tools/call", "prompts/get", "resources/read"):
                routing["mcp-name"] = str(params.get("name", params.get("uri")))
        if self.http:
            self.http_request(headers=routing | (headers or {}), **members)
        self._requests[repr(self.last_id)] = (method, self.exchange)
        return self.client(_rpc(id=self.last_id, method=method, params=params), **members)

    def notify(self, method, params=None, **members):
        """A notification from the client."""
        return self._post(_rpc(method=method, params=params), **members)

    def result(self, result=None, *, id=None, status=200, **members):
        """The server's result for the latest request, or for the one with this `id`."""
        id = self.last_id if id is None else id
        result = dict(result or {})
        if self.stateless:
            method, _ = self._requests.get(repr(id), ("", 0))
            owed = {"resultType": "complete", "_meta": {f"{META}serverInfo": INFO}}
            if method.endswith(CACHEABLE) and result.get("resultType", "complete") == "complete":
                owed |= {"ttlMs": 0, "cacheScope": "private"}
            result = owed | result
        return self._reply(_rpc(id=id) | {"result": present(result)}, id, status, **members)

    def error(self, code, message="Refused", data=ABSENT, *, id=None, status=200, **members):
        id = self.last_id if id is None else id
        error = present({"code": code, "message": message, "data": data})
        return self._reply(_rpc(id=id, error=error), id, status, **members)

    def call(self, method, params=None, result=None):
        return self.request(method, params).result(result)

    def server_notify(self, method, params=None, **members):
        """Over HTTP, on the stream of the latest request."""
        return self._stream(_rpc(method=method, params=params), **members)

    def server_request(self, method, params=None, *, id="s1", **members):
        return self._stream(_rpc(id=id, method=method, params=params), **members)

    def client_result(self, result=None, *, id="s1", **members):
        return self._post(_rpc(id=id) | {"result": result or {}}, **members)

    def client_error(self, code, message="Refused", *, id="s1", **members):
        return self._post(_rpc(id=id, error={"code": code, "message": message}), **members)

    def _declared_version(self):
        """A client may try a stateless revision before it falls back to the trace's own."""
        return self.revision if self.revision in STATELESS_REVISIONS else LATEST_STATELESS

    def _has_version_header(self):
        return self.revision in TRAITS and TRAITS[self.revision].has_version_header

    def _post(self, payload, **members):
        if not self.http:
            return self.client(payload, **members)
        return self.http_request(**members).client(payload, **members).http_response(202)

    def _stream(self, payload, **members):
        return self._reply(payload, self.last_id, 200, "text/event-stream", **members)

    def _reply(self, payload, id, status, media="application/json", **members):
        if self.http:
            members.setdefault("exchange", self._requests.get(repr(id), ("", self.exchange))[1])
            if members["exchange"] not in self._answered:
                self.http_response(status, media, exchange=members["exchange"])
        return self.server(payload, **members)

    def start_recording(self):
        """Drops the events so far, as if the recorder had been started only now."""
        self.events.clear()
        return self

    def unnumbered(self):
        """As a recorder that keeps no `exchange` numbers would have written it."""
        for event in self.events:
            event.pop("exchange", None)
        return self

    def write(self, path):
        path.write_text("".join(json.dumps(event) + "\n" for event in self.events), "utf-8")
        return str(path)


def _rpc(params=None, **members):
    return present({"jsonrpc": "2.0", **members, "params": present(params) if params else ABSENT})


def as_read(events):
    read = []
    for line, members in enumerate(getattr(events, "events", events), 1):
        event = msgspec.convert(members, Event)
        event.line = line
        read.append(event)
    return read


def judgement_of(events, revision=None, portability=()):
    """The findings and counts alone. A report costs more, since it lists every clause."""
    return Judge("trace.jsonl", revision, frozenset(portability)).judge(lambda: as_read(events))


def judge(events, revision=None, portability=(), **gate):
    """The report on a `Trace` or a list of events."""
    return Gate(**gate).apply(combine([judgement_of(events, revision, portability)]))


def outcome(report, clause_id, revision=None):
    rows = [r for r in report.clauses if r.id == clause_id and revision in (None, r.revision)]
    return rows[0].outcome


def faults(report):
    """The errors and warnings, as (check, party, line)."""
    return [
        (finding.check, finding.party, finding.occurrences[0].line)
        for finding in report.findings
        if finding.severity != "notice"
    ]
