"""The scripted server over Streamable HTTP, on loopback."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.probe.scripted import REVISIONS, Server

METADATA = "/.well-known/oauth-protected-resource/mcp"


class Handler(BaseHTTPRequestHandler):
    def handle_request(self):
        site, quirks = self.server, self.server.scripted.quirks
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        message = json.loads(body) if body else {}
        site.seen.append((self.path, dict(self.headers)))
        session, path = self.headers.get("mcp-session-id"), self.path.partition("?")[0]
        if path == METADATA:
            issuer = quirks.get("issuer", site.origin)
            return self.reply(200, {"resource": site.url, "authorization_servers": [issuer]})
        if path == "/moved":
            return self.reply(307, location=quirks.get("location", "/mcp"))
        if path == "/":
            return self.send(200, b"<html></html>", {"Content-Type": "text/html; charset=utf-8"})
        if path != "/mcp":
            return self.reply(404)
        if "token" in quirks and self.headers.get("authorization") != f"Bearer {quirks['token']}":
            place = quirks.get("metadata-at", site.origin) + METADATA
            challenge = f'Bearer resource_metadata="{place}", scope="read"'
            return self.reply(401, **{"www-authenticate": challenge})
        if "origin" in self.headers:
            return self.reply(403)
        if self.headers.get("mcp-protocol-version", REVISIONS[0]) not in REVISIONS:
            return self.reply(400)
        if message.get("method") == "initialize":
            site.sessions.add(session := uuid.uuid4().hex)
            return self.reply(200, site.scripted.answer(message), **{"mcp-session-id": session})
        if session not in site.sessions:
            return self.reply(404 if session else 400)
        return self.in_session(session, message)

    def in_session(self, session, message):
        site = self.server
        if self.command == "DELETE":
            site.sessions.remove(session)
            return self.reply(200)
        if self.command == "GET":
            if (last := self.headers.get("last-event-id")) in site.held:
                return self.stream(f"id: {last}-2\ndata: {json.dumps(site.held.pop(last))}\n\n")
            return self.reply(405)
        if message.get("method") == site.scripted.quirks.get("stop-at", ""):
            site.shutdown()
            return site.socket.close()
        if message.get("method") == site.scripted.quirks.get("break-at", ""):
            site.broken.add(session)
        if session in site.broken:
            return self.stream("")
        if "id" not in message:
            return self.reply(202)
        if (response := site.scripted.answer(message)) is None:
            return site.closing.wait()
        if "poll" in site.scripted.quirks and message["method"] == "tools/call":
            site.held[event := uuid.uuid4().hex] = response
            return self.stream(f"id: {event}\nretry: 50\ndata:\n\n")
        return self.reply(200, response)

    def reply(self, status, body=None, **headers):
        data = b"" if body is None else json.dumps(body).encode()
        self.send(status, data, headers | ({"content-type": "application/json"} if data else {}))

    def stream(self, text):
        self.send(200, text.encode(), {"content-type": "text/event-stream"})

    def send(self, status, data, headers):
        self.send_response(status)
        for name, value in (headers | {"content-length": len(data)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass

    do_POST = do_GET = do_DELETE = handle_request


@contextmanager
def serving(*quirks, tls=None, port=0):
    """Gives the site. `url` is its endpoint, and `seen` has each request's path and headers."""
    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as site:
        site.scripted, site.sessions, site.held, site.seen = Server(*quirks), set(), {}, []
        site.broken, site.closing = set(), threading.Event()
        if tls:
            site.socket = tls.wrap_socket(site.socket, server_side=True)
        site.origin = f"{'https' if tls else 'http'}://127.0.0.1:{site.server_port}"
        site.url = f"{site.origin}/mcp"
        threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield site
        finally:
            site.closing.set()
            site.shutdown()
