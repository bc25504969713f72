"""The ways in which an authorization scenario departs from a plain sign-in."""

from dataclasses import dataclass
from typing import Final, Literal

RESOURCE_METADATA: Final = "/.well-known/oauth-protected-resource"
OAUTH_METADATA: Final = "/.well-known/oauth-authorization-server"
OPENID_METADATA: Final = "/.well-known/openid-configuration"
BASIC_SCOPE: Final = "mcp:basic"
WRITE_SCOPE: Final = "mcp:write"


@dataclass(frozen=True)
class Script:
    resource_metadata: str | None = f"{RESOURCE_METADATA}/mcp"
    """Its path. Without any, the MCP server is its own authorization server, as in 2025-03-26."""
    names_metadata: bool = True
    """Whether the challenge gives that URL."""
    describes_another_server: bool = False
    challenged_scope: str | None = BASIC_SCOPE
    listed_scopes: tuple[str, ...] | None = (BASIC_SCOPE,)
    on_call: Literal["serve", "step up", "refuse", "expire", "change issuer"] = "serve"
    """What happens when the client calls a tool."""

    issuer_path: str = ""
    server_metadata: str | None = OAUTH_METADATA
    claims_another_issuer: bool = False
    offers_pkce: bool = True
    offers_offline_access: bool = False
    clients: Literal["register", "metadata URL", "known"] = "register"
    authentication: Literal["none", "client_secret_basic", "client_secret_post"] = "none"
    promises_iss: bool = True
    iss: Literal["right", "absent", "wrong", "with a slash"] = "right"
    alters_state: bool = False
