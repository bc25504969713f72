"""The authorization scenarios, under the names of the official suite where it has one."""

from collections.abc import Sequence
from typing import Final

from mcp_trace.capture.serve.auth.protected_server import ProtectedServer
from mcp_trace.capture.serve.auth.script import (
    BASIC_SCOPE,
    OAUTH_METADATA,
    OPENID_METADATA,
    RESOURCE_METADATA,
    Script,
)
from mcp_trace.capture.serve.scenario import Scenario, tool
from mcp_trace.protocol.revisions import REVISIONS, STATELESS_REVISIONS, TRAITS

_CURRENT: Final = tuple(date for date in REVISIONS if TRAITS[date].has_scope_challenges)
_WITH_RESOURCE_METADATA: Final = tuple(d for d in REVISIONS if TRAITS[d].has_resource_metadata)
_PLAIN: Final = "auth/metadata-default"


def _scenario(
    name: str,
    about: str,
    script: Script,
    revisions: Sequence[str] = _CURRENT,
    *,
    is_ours: bool = False,
    may_give_up: bool = False,
    by_default: bool = False,
) -> Scenario:
    """The default scenarios reach every clause. The rest vary them, and would double the time."""
    return Scenario(
        f"auth/{name}",
        about,
        known_as=_PLAIN if is_ours else None,
        revisions=revisions,
        transports=("http",),
        tools=(tool("test-tool"),),
        set_up=lambda site: ProtectedServer(script, site).install(),
        may_give_up=may_give_up,
        by_default=by_default,
        needs_sign_in=True,
    )


SIGN_IN: Final = _scenario(
    "metadata-default",
    "Demands a token, and says where its metadata is.",
    Script(),
    _WITH_RESOURCE_METADATA,
    by_default=True,
)
SCENARIOS: Final = (
    SIGN_IN,
    _scenario(
        "metadata-var1",
        "Names no metadata in its 401, and has an OpenID configuration alone.",
        Script(names_metadata=False, server_metadata=OPENID_METADATA),
    ),
    _scenario(
        "metadata-var2",
        "Has its metadata at the root, an issuer with a path, and no scope in its 401.",
        Script(
            resource_metadata=RESOURCE_METADATA,
            names_metadata=False,
            challenged_scope=None,
            issuer_path="/tenant1",
            server_metadata=f"{OAUTH_METADATA}/tenant1",
        ),
        by_default=True,
    ),
    _scenario(
        "metadata-var3",
        "Has its metadata at a path of its own, and its issuer's at the last place to look.",
        Script(
            resource_metadata="/custom/metadata/location.json",
            issuer_path="/tenant1",
            server_metadata=f"/tenant1{OPENID_METADATA}",
        ),
        by_default=True,
    ),
    _scenario(
        "metadata-issuer-mismatch",
        "Has an authorization server whose metadata claims another issuer.",
        Script(claims_another_issuer=True),
        STATELESS_REVISIONS,
        may_give_up=True,
        by_default=True,
    ),
    _scenario(
        "resource-mismatch",
        "Serves metadata that describes another server.",
        Script(describes_another_server=True),
        _WITH_RESOURCE_METADATA,
        may_give_up=True,
        by_default=True,
    ),
    _scenario(
        "basic-cimd",
        "Takes a metadata URL as a client ID.",
        Script(clients="metadata URL"),
        by_default=True,
    ),
    _scenario(
        "pre-registration",
        "Knows one client, whose credentials are in the context, and registers no other.",
        Script(clients="known", authentication="client_secret_basic"),
        _WITH_RESOURCE_METADATA,
    ),
    _scenario(
        "scope-from-www-authenticate",
        "Demands a scope that its metadata does not list.",
        Script(listed_scopes=("mcp:profile",)),
    ),
    _scenario(
        "scope-from-scopes-supported",
        "Names its scopes in the metadata alone.",
        Script(challenged_scope=None, listed_scopes=(BASIC_SCOPE, "mcp:read")),
    ),
    _scenario(
        "scope-omitted-when-undefined",
        "Names no scope anywhere.",
        Script(challenged_scope=None, listed_scopes=None),
    ),
    _scenario(
        "scope-step-up",
        "Demands a further scope when a tool is called.",
        Script(listed_scopes=("mcp:profile",), on_call="step up"),
        may_give_up=True,
        by_default=True,
    ),
    _scenario(
        "scope-retry-limit",
        "Refuses every call for want of scope, whatever the token.",
        Script(on_call="refuse"),
        may_give_up=True,
        by_default=True,
    ),
    _scenario(
        "token-endpoint-auth-basic",
        "Takes the client's secret by HTTP Basic alone.",
        Script(authentication="client_secret_basic"),
        _WITH_RESOURCE_METADATA,
    ),
    _scenario(
        "token-endpoint-auth-post",
        "Takes the client's secret in the form alone.",
        Script(authentication="client_secret_post"),
        _WITH_RESOURCE_METADATA,
    ),
    _scenario(
        "token-endpoint-auth-none", "Gives the client no secret.", Script(), _WITH_RESOURCE_METADATA
    ),
    _scenario(
        "offline-access-scope",
        "Offers the scope `offline_access`.",
        Script(offers_offline_access=True),
        STATELESS_REVISIONS,
    ),
    _scenario(
        "offline-access-not-supported",
        "Does not offer `offline_access`.",
        Script(),
        STATELESS_REVISIONS,
    ),
    _scenario(
        "authorization-server-migration",
        "Moves to another authorization server when a tool is called.",
        Script(on_call="change issuer"),
        STATELESS_REVISIONS,
        may_give_up=True,
        by_default=True,
    ),
    _scenario(
        "iss-supported", "Promises `iss`, and sends the right one.", Script(), STATELESS_REVISIONS
    ),
    _scenario(
        "iss-not-advertised",
        "Neither promises nor sends `iss`.",
        Script(promises_iss=False, iss="absent"),
        STATELESS_REVISIONS,
    ),
    _scenario(
        "iss-supported-missing",
        "Promises `iss`, and leaves it out.",
        Script(iss="absent"),
        STATELESS_REVISIONS,
        may_give_up=True,
        by_default=True,
    ),
    _scenario(
        "iss-wrong-issuer",
        "Sends the `iss` of another server.",
        Script(iss="wrong"),
        STATELESS_REVISIONS,
        may_give_up=True,
        by_default=True,
    ),
    _scenario(
        "iss-unexpected",
        "Sends the `iss` of another server, and has promised none.",
        Script(promises_iss=False, iss="wrong"),
        STATELESS_REVISIONS,
        may_give_up=True,
    ),
    _scenario(
        "iss-normalized",
        "Sends its `iss` with a slash added.",
        Script(iss="with a slash"),
        STATELESS_REVISIONS,
        may_give_up=True,
        by_default=True,
    ),
    _scenario(
        "2025-03-26-oauth-metadata-backcompat",
        "Has no resource metadata, and is its own authorization server.",
        Script(resource_metadata=None),
        ("2025-03-26",),
    ),
    _scenario(
        "2025-03-26-oauth-endpoint-fallback",
        "Has no metadata at all, and its endpoints at the default paths.",
        Script(resource_metadata=None, server_metadata=None, iss="absent"),
        ("2025-03-26",),
    ),
    _scenario(
        "pkce-withheld",
        "Lists no PKCE method in its metadata.",
        Script(offers_pkce=False),
        is_ours=True,
        may_give_up=True,
        by_default=True,
    ),
    _scenario(
        "state-altered",
        "Returns another `state` than it was sent.",
        Script(alters_state=True),
        _WITH_RESOURCE_METADATA,
        is_ours=True,
        may_give_up=True,
        by_default=True,
    ),
    _scenario(
        "token-expired",
        "Lets the token expire when a tool is called.",
        Script(on_call="expire"),
        _WITH_RESOURCE_METADATA,
        is_ours=True,
        by_default=True,
    ),
)
