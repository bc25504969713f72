"""Puts the scripted MCP server behind the mock authorization server."""

from typing import Final

from aiohttp import web

from mcp_trace.capture.jsonrpc import messages_in
from mcp_trace.capture.oauth_parameters import bearer_token
from mcp_trace.capture.serve.auth.authorization_server import AuthorizationServer
from mcp_trace.capture.serve.auth.script import BASIC_SCOPE, RESOURCE_METADATA, WRITE_SCOPE, Script
from mcp_trace.capture.serve.site import Site, Visit
from mcp_trace.protocol.revisions import TRAITS

_MOST_SCOPE_REFUSALS: Final = 12
"""After these the request fails for good, which stops a client that would try for ever."""


class ProtectedServer:
    def __init__(self, script: Script, site: Site) -> None:
        self._script = script
        self._site = site
        self._origin = site.url.origin()
        origins = [site.new_origin() if script.resource_metadata else self._origin]
        if script.on_call == "change issuer":
            origins.append(site.new_origin())
        self._issuers = [AuthorizationServer(origin, script) for origin in origins]
        self._issuer = self._issuers[0]
        self._was_called = False
        self._scope_refusals = 0

    def install(self) -> None:
        self._site.guard = self._guard
        self._site.routes += [self._metadata, *(issuer.route for issuer in self._issuers)]
        if self._script.clients == "known":
            client = self._issuer.add_client({})
            self._site.context |= {name: client[name] for name in ("client_id", "client_secret")}

    async def _metadata(self, visit: Visit) -> web.Response | None:
        script, request = self._script, visit.request
        self._site.was_asked_to_sign_in = True
        if (request.url.port, request.path) != (self._origin.port, script.resource_metadata):
            return None
        resource = str(self._origin if request.path == RESOURCE_METADATA else self._site.url)
        if script.describes_another_server:
            resource, visit.exchange.deliberate = "https://another-server.invalid/mcp", True
        document = {"resource": resource, "authorization_servers": [self._issuer.issuer]}
        if script.listed_scopes is not None:
            document["scopes_supported"] = list(script.listed_scopes)
        return web.json_response(document)

    async def _guard(self, visit: Visit) -> web.Response | None:
        token = bearer_token(visit.request.headers.get("Authorization", ""))
        is_call = any(each.get("method") == "tools/call" for each in messages_in(visit.body))
        if is_call and token in self._issuer.access_tokens and not self._was_called:
            self._was_called = True
            if self._script.on_call == "expire":
                self._issuer.access_tokens.clear()
            self._issuer = self._issuers[-1]
        scopes = self._issuer.access_tokens.get(token)
        if scopes is None:
            error = "invalid_token" if token else None
            return self._challenge(visit, 401, error, self._script.challenged_scope)
        lacks_scope = self._script.on_call == "step up" and WRITE_SCOPE not in scopes
        if is_call and (lacks_scope or self._script.on_call == "refuse"):
            return self._refuse_scope(visit)
        return None

    def _refuse_scope(self, visit: Visit) -> web.Response:
        self._scope_refusals += 1
        if self._scope_refusals > _MOST_SCOPE_REFUSALS:
            visit.exchange.deliberate = True
            return web.Response(status=410)
        # The stateless revisions leave it to the client to keep the scopes that it has.
        kept = f"{BASIC_SCOPE} " if TRAITS[self._site.revision].has_handshake else ""
        return self._challenge(visit, 403, "insufficient_scope", kept + WRITE_SCOPE)

    def _challenge(
        self, visit: Visit, status: int, error: str | None, scope: str | None
    ) -> web.Response:
        script = self._script
        path = script.resource_metadata if script.names_metadata else None
        members = {
            "error": error,
            "scope": scope,
            "resource_metadata": path and f"{self._origin}{path}",
        }
        listed = ", ".join(f'{name}="{value}"' for name, value in members.items() if value)
        visit.exchange.protects = str(self._site.url)
        visit.exchange.deliberate = scope is None
        return web.Response(status=status, headers={"WWW-Authenticate": f"Bearer {listed}".strip()})
