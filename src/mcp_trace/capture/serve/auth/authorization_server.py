"""The mock authorization server.

It grants at once, and lets through every fault that a check reports. An OAuth library would refuse
those requests, and the trace would end before the client's other steps were seen.
"""

import secrets
from collections.abc import Callable
from typing import Final

from aiohttp import web
from yarl import URL

from mcp_trace.capture.oauth_parameters import basic_credentials, body_parameters
from mcp_trace.capture.serve.auth.script import Script
from mcp_trace.capture.serve.site import Visit
from mcp_trace.protocol.json_values import Json, as_list

_ANOTHER_ISSUER: Final = "https://another-issuer.invalid"


def new_secret() -> str:
    return secrets.token_urlsafe(18)


def _refusal(error: str, status: int = 400) -> web.Response:
    return web.json_response({"error": error}, status=status)


class AuthorizationServer:
    def __init__(self, origin: URL, script: Script) -> None:
        self._origin = origin
        self._script = script
        self.issuer = f"{origin}{script.issuer_path}"
        self.clients: dict[str, Json] = {}
        self.access_tokens: dict[str, set[str]] = {}
        """The scopes of each token that is valid."""
        self._grants: dict[str, str] = {}
        """The scopes of each code and refresh token that has not been used."""

    async def route(self, visit: Visit) -> web.Response | None:
        if visit.request.url.port != self._origin.port:
            return None
        base = self._script.issuer_path
        routes: dict[tuple[str, str | None], Callable[[Visit], web.Response]] = {
            ("GET", self._script.server_metadata): self._metadata,
            ("GET", f"{base}/authorize"): self._authorize,
            ("POST", f"{base}/token"): self._token,
        }
        if self._script.clients != "known":
            routes["POST", f"{base}/register"] = self._register
        handler = routes.get((visit.request.method, visit.request.path))
        return handler(visit) if handler else None

    def add_client(self, metadata: Json) -> Json:
        method = self._script.authentication
        client = metadata | {"client_id": new_secret(), "token_endpoint_auth_method": method}
        if method != "none":
            client |= {"client_secret": new_secret(), "client_secret_expires_at": 0}
        self.clients[client["client_id"]] = client
        return client

    def _metadata(self, visit: Visit) -> web.Response:
        script = self._script
        visit.exchange.deliberate = (
            script.claims_another_issuer or not script.offers_pkce or script.clients == "known"
        )
        document: Json = {
            "issuer": _ANOTHER_ISSUER if script.claims_another_issuer else self.issuer,
            "authorization_endpoint": f"{self.issuer}/authorize",
            "token_endpoint": f"{self.issuer}/token",
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "token_endpoint_auth_methods_supported": [script.authentication],
            # An OpenID configuration must have these three.
            "jwks_uri": f"{self.issuer}/keys",
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["RS256"],
        }
        if script.clients != "known":
            document["registration_endpoint"] = f"{self.issuer}/register"
        if script.clients == "metadata URL":
            document["client_id_metadata_document_supported"] = True
        if script.offers_pkce:
            document["code_challenge_methods_supported"] = ["S256"]
        if script.promises_iss:
            document["authorization_response_iss_parameter_supported"] = True
        if script.offers_offline_access:
            document["scopes_supported"] = [*(script.listed_scopes or ()), "offline_access"]
        return web.json_response(document)

    def _register(self, visit: Visit) -> web.Response:
        metadata = body_parameters(visit.body)
        if not as_list(metadata.get("redirect_uris")):
            return _refusal("invalid_redirect_uri")
        return web.json_response(self.add_client(metadata), status=201)

    def _authorize(self, visit: Visit) -> web.Response:
        script, query = self._script, visit.request.query
        client_id = query.get("client_id", "")
        # A metadata URL is never fetched. After a change of issuer, the old ID is a fault to see.
        is_known = client_id in self.clients or "://" in client_id
        if not is_known and script.on_call != "change issuer":
            return _refusal("invalid_client")
        registered = as_list(self.clients.get(client_id, {}).get("redirect_uris"))
        answer = {"code": new_secret()}
        self._grants[answer["code"]] = query.get("scope", "")
        if "state" in query:
            answer["state"] = new_secret() if script.alters_state else query["state"]
        issuers = {
            "right": self.issuer,
            "wrong": _ANOTHER_ISSUER,
            "with a slash": f"{self.issuer}/",
        }
        if script.iss in issuers:
            answer["iss"] = issuers[script.iss]
        try:
            callback = query.get("redirect_uri") or registered[0]
            location = URL(callback).extend_query(answer)
        except (ValueError, TypeError, IndexError):
            return _refusal("invalid_request")
        visit.exchange.deliberate = (
            script.alters_state or script.iss != "right" or callback not in registered
        )
        return web.Response(status=302, headers={"Location": str(location)})

    def _token(self, visit: Visit) -> web.Response:
        form = body_parameters(visit.body)
        if not self._authenticates(form, visit.request.headers.get("Authorization", "")):
            return _refusal("invalid_client", 401)
        scope = self._grants.pop(str(form.get("code") or form.get("refresh_token")), None)
        if scope is None:
            return _refusal("invalid_grant")
        access, refresh = new_secret(), new_secret()
        self.access_tokens[access], self._grants[refresh] = set(scope.split()), scope
        tokens = {"access_token": access, "refresh_token": refresh, "token_type": "Bearer"}
        return web.json_response(
            {**tokens, "expires_in": 3600, **({"scope": scope} if scope else {})},
            headers={"Cache-Control": "no-store"},
        )

    def _authenticates(self, form: Json, authorization: str) -> bool:
        method = self._script.authentication
        sent = basic_credentials(authorization) if method == "client_secret_basic" else form
        client = self.clients.get(str(sent.get("client_id")))
        return method == "none" or bool(
            client and client["client_secret"] == sent.get("client_secret")
        )
