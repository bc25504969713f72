"""A small OAuth client that keeps every rule, but for the one fault that it is given."""

import base64
import hashlib
import http.client
import json
import re
import secrets
from urllib.parse import parse_qsl, urlencode, urlsplit

from mcp_trace.protocol.revisions import STATELESS_REVISIONS
from tests.auth.flows import OAUTH, OPENID, ROOT
from tests.traces import INFO, META

CALLBACK = "http://localhost:3000/callback"
CLIENT_URL = "https://client.invalid/metadata.json"


class GivesUp(Exception):
    pass


def demand(holds):
    if not holds:
        raise GivesUp


def send(verb, url, body=None, headers=None):
    parts = urlsplit(url)
    assert parts.hostname == "127.0.0.1"
    connection = http.client.HTTPConnection(parts.netloc, timeout=30)
    try:
        connection.request(verb, url.partition(parts.netloc)[2], body, headers or {})
        response = connection.getresponse()
        return response.status, response.headers, json.loads(response.read() or "null")
    finally:
        connection.close()


def first_document(urls):
    return next(filter(None, (send("GET", url)[2] for url in dict.fromkeys(urls))), None)


class Client:
    def __init__(self, url, revision, context, fault=None):
        self.url, self.revision, self.context, self.fault = url, revision, context, fault
        self.origin = url.removesuffix("/mcp")
        self.headers, self.clients, self.tokens = {}, {}, {}
        self.scopes, self.secrets = [], []
        self.server = None
        self.last_id = 0

    def run(self):
        """Says whether the tool was called in the end."""
        try:
            if self.revision not in STATELESS_REVISIONS:
                offer = {"protocolVersion": self.revision, "capabilities": {}, "clientInfo": INFO}
                self.headers["mcp-session-id"] = self.post("initialize", offer)["mcp-session-id"]
                self.headers["mcp-protocol-version"] = self.revision
                self.post("notifications/initialized", {})
            self.post("tools/list", {})
            self.post("tools/call", {"name": "test-tool", "arguments": {}})
        except GivesUp:
            return False
        return True

    def post(self, method, params):
        headers = {
            "accept": "application/json, text/event-stream",
            "content-type": "application/json",
        }
        if self.revision in STATELESS_REVISIONS:
            meta = {"protocolVersion": self.revision, "clientInfo": INFO, "clientCapabilities": {}}
            params = params | {"_meta": {META + name: value for name, value in meta.items()}}
            headers |= {"mcp-protocol-version": self.revision, "mcp-method": method}
            headers |= {"mcp-name": params["name"]} if "name" in params else {}
        for attempts_left in reversed(range(20 if self.fault == "never gives up" else 3)):
            self.last_id += 1
            message = {"jsonrpc": "2.0", "method": method, "params": params}
            message |= {} if method.startswith("notifications/") else {"id": self.last_id}
            status, answered, _ = send(
                "POST", self.url, json.dumps(message), headers | self.headers
            )
            if status < 300:
                return answered
            demand(status in (401, 403) and attempts_left)
            demand(status == 401 or self.fault != "never steps up")
            self.sign_in(dict(re.findall(r'(\w+)="([^"]*)"', answered["www-authenticate"])))
        raise GivesUp

    def sign_in(self, challenge):
        resource, server = self.discover(challenge)
        self.resource = {"resource": resource.get("resource", self.url)}
        if self.fault == "no resource":
            self.resource = {}
        if server == self.server and challenge.get("error") == "invalid_token":
            grant = {"grant_type": "refresh_token", "refresh_token": self.tokens["refresh_token"]}
            self.get_token(grant | ({} if self.fault == "bare refresh" else self.resource))
            return
        self.server = server
        self.key = None if self.fault == "one client ID" else server["issuer"]
        if self.key not in self.clients:
            self.clients[self.key] = self.register()
        listed = resource.get("scopes_supported", [])
        wanted = challenge.get("scope", "").split() or listed
        instead = {
            "listed scopes": listed,
            "no scopes": [],
            "offline access": [*wanted, "offline_access"],
        }
        kept = [] if self.fault == "drops scopes" else self.scopes
        self.scopes = sorted({*kept, *instead.get(self.fault, wanted)})
        self.get_token(self.authorize() | self.resource)

    def discover(self, challenge):
        places = [f"{self.origin}{ROOT}/mcp", self.origin + ROOT]
        if "resource_metadata" in challenge and self.fault != "guesses the metadata":
            places = [challenge["resource_metadata"]]
        resource = first_document(places[::-1] if self.fault == "root first" else places) or {}
        demand(resource or self.revision == "2025-03-26")
        demand(self.url.startswith(resource.get("resource", "")) or self.fault == "any resource")
        issuer = resource.get("authorization_servers", [self.origin])[0]
        path = urlsplit(issuer).path
        host = issuer.removesuffix(path)
        places = [host + OAUTH + path, host + OPENID + path, issuer + OPENID]
        instead = {"no OpenID": places[:1], "OpenID first": places[::-1]}
        server = first_document(instead.get(self.fault, places))
        if server is None:
            demand(not resource)
            paths = {"authorization": "authorize", "token": "token", "registration": "register"}
            endpoints = {f"{name}_endpoint": f"{issuer}/{path}" for name, path in paths.items()}
            return resource, endpoints | {"issuer": issuer}
        demand(server["issuer"] == issuer or self.fault == "any issuer")
        demand("code_challenge_methods_supported" in server or self.fault == "assumes PKCE")
        return resource, server

    def register(self):
        if self.fault == "made-up ID":
            return {"client_id": "made-up"}
        if self.context:
            return self.context | {"token_endpoint_auth_method": "client_secret_basic"}
        takes_urls = self.server.get("client_id_metadata_document_supported")
        if (takes_urls and self.fault != "always registers") or self.fault == "always a URL":
            return {"client_id": CLIENT_URL}
        metadata = {"redirect_uris": [CALLBACK], "application_type": "native"}
        if self.fault == "no application type":
            del metadata["application_type"]
        return send("POST", self.server["registration_endpoint"], json.dumps(metadata))[2]

    def authorize(self):
        verifier, state = secrets.token_urlsafe(32), secrets.token_urlsafe()
        digest = hashlib.sha256(verifier.encode()).digest()
        challenge = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        query = self.resource | {
            "response_type": "code",
            "client_id": self.clients[self.key]["client_id"],
            "redirect_uri": CALLBACK + "2" * (self.fault == "other callback"),
            "scope": " ".join(self.scopes),
            "state": state,
            "code_challenge": verifier if self.fault == "plain PKCE" else challenge,
            "code_challenge_method": "plain" if self.fault == "plain PKCE" else "S256",
        }
        status, headers, _ = send(
            "GET", f"{self.server['authorization_endpoint']}?{urlencode(query)}"
        )
        demand(status == 302)
        answer = dict(parse_qsl(urlsplit(headers["location"]).query))
        self.secrets += verifier, challenge, state, answer["code"]
        demand(answer["state"] == state or self.fault == "any state")
        is_promised = self.server.get("authorization_response_iss_parameter_supported")
        iss = answer.get("iss", "" if is_promised else self.server["issuer"])
        iss = iss.rstrip("/") if self.fault == "normalizes iss" else iss
        demand(iss == self.server["issuer"] or self.fault == "any iss")
        verifier += "x" * (self.fault == "wrong verifier")
        return {
            "grant_type": "authorization_code",
            "code": answer["code"],
            "code_verifier": verifier,
        }

    def get_token(self, form):
        client = self.clients[self.key]
        headers = {"content-type": "application/x-www-form-urlencoded"}
        names = [] if self.fault == "no secret" else ["client_id", "client_secret"]
        credentials = {name: client[name] for name in names if name in client}
        if client.get("token_endpoint_auth_method") == "client_secret_basic":
            pair = ":".join(credentials.values()).encode()
            headers["authorization"] = f"Basic {base64.b64encode(pair).decode()}"
        else:
            form = form | credentials
        status, _, self.tokens = send(
            "POST", self.server["token_endpoint"], urlencode(form), headers
        )
        demand(status == 200)
        self.secrets += self.tokens["access_token"], self.tokens["refresh_token"]
        self.secrets += filter(None, [client.get("client_secret")])
        self.headers["authorization"] = f"Bearer {self.tokens['access_token']}"
