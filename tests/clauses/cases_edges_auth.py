"""Traces on either side of the guards in the checks on authorization."""

from tests.auth.flows import (
    ISSUER,
    OAUTH,
    OPENID,
    ORIGIN,
    PATH,
    RESOURCE,
    ROOT,
    SERVER,
    TOKEN,
    bearer,
    discover,
    fetch,
    knock,
    refuse,
    sign_in,
)
from tests.clauses.asking import variants
from tests.clauses.cases_auth_discovery import authorize, breaks, keeps, silent
from tests.clauses.cases_auth_tokens import NO_TOOLS, lacks_scope, try_made_up_token
from tests.traces import ABSENT

EVERY_REQUEST = "token_is_on_every_request"
DISCOVERABLE = "resource_metadata_is_discoverable"


@breaks("authorization_server_uses_https")
def resource_metadata_names_a_plain_http_issuer(t):
    discover(t, authorization_servers=["http://auth.example.com"])


def issued_by(t, issuer):
    fetch(t.open(), OAUTH, {"issuer": issuer})


variants(
    breaks("server_metadata_is_well_formed", says="not a URL"), issued_by, "ftp://a", "https://"
)
variants(breaks("authorization_server_uses_https"), issued_by, "http://93.184.216.34")
variants(silent("authorization_server_uses_https"), issued_by, "http://127.0.0.2")


@silent("server_metadata_is_well_formed")
@silent("openid_metadata_lists_pkce_methods")
def other_documents_are_no_metadata(t):
    endpoint = {"token_endpoint": f"{ISSUER}/token"}
    fetch(fetch(t.open(), OPENID, endpoint, 404), "/.well-known/other", endpoint)
    fetch(t, OPENID, endpoint, verb="POST")


@silent("resource_metadata_is_well_formed")
def document_elsewhere_has_a_member_of_the_same_name(t):
    fetch(fetch(t.open(), "/.well-known/other", {"resource": 7}), "/.well-known/list", [RESOURCE])


@keeps("resource_metadata_is_well_formed")
def metadata_is_where_the_challenge_says(t):
    fetch(knock(t, bearer(resource_metadata=f"{ORIGIN}/about")), "/about", RESOURCE)


def described(t, changes):
    discover(t, **changes)


variants(
    breaks("resource_metadata_is_well_formed"),
    described,
    {"resource": "mcp.example.com"},
    {"scopes_supported": ["read", 7]},
)


@silent("redirect_uris_are_local_or_https")
def refused_registration_registers_nothing(t):
    uris = {"redirect_uris": ["http://app.example/back"]}
    fetch(t.open(), "/register", uris | {"client_id": "a"}, 400, verb="POST")
    fetch(t, "/register", uris, 200, verb="POST")


@breaks("redirect_uris_are_local_or_https")
def registration_is_answered_with_200(t):
    registered = {"client_id": "a", "redirect_uris": ["http://app.example/back"]}
    fetch(t.open(), "/register", registered, 200, verb="POST")


@silent("authorization_response_names_issuer")
def code_comes_from_an_endpoint_that_no_metadata_describes(t):
    elsewhere = SERVER | {"authorization_endpoint": f"{ISSUER}/other"}
    authorize(fetch(t.open(), OAUTH, elsewhere), "code=[masked]")


def challenged(t, header):
    fetch(knock(t, header), PATH, RESOURCE)


NAMED = f'Bearer resource_metadata="{ORIGIN}{PATH}"'
variants(breaks("challenge_names_scope"), challenged, f'{NAMED}, DPoP scope="read"')
variants(
    keeps("challenge_names_scope"),
    challenged,
    f'{NAMED} stray scope="read"',
    f'{NAMED}, scope="read", Bearer realm="again"',
)


@silent("challenge_names_resource_metadata")
def oauth_belongs_to_another_host(t):
    fetch(t, OAUTH, SERVER, host="other.example.com")
    knock(t, ABSENT, headers={"host": "mcp.example.com"})


@breaks("challenge_names_resource_metadata")
def oauth_was_shown_by_the_same_host(t):
    fetch(t, PATH, RESOURCE, host="mcp.example.com")
    knock(t, ABSENT, headers={"host": "mcp.example.com"})


@breaks("challenge_names_resource_metadata")
def oauth_is_shown_afterwards_by_the_same_host(t):
    knock(t, ABSENT, headers={"host": "mcp.example.com"})
    fetch(t, PATH, RESOURCE, host="mcp.example.com")


def misses(t, paths, host=ABSENT):
    knock(t, bearer(resource_metadata=ABSENT), headers={"host": "mcp.example.com"})
    for path in paths:
        fetch(t, path, status=404, host=host)


UNNAMED = ["challenge_names_resource_metadata"]
variants(breaks(DISCOVERABLE, also=UNNAMED), misses, [PATH, ROOT])
variants(
    silent(DISCOVERABLE, also=UNNAMED),
    misses,
    [ROOT],
    [PATH, f"{ROOT}/other"],
    ([PATH, ROOT], "other.example.com"),
)


@keeps(DISCOVERABLE, also=UNNAMED)
def metadata_turns_up_after_two_misses(t):
    misses(t, [PATH, ROOT])
    fetch(t, PATH, RESOURCE)


@silent("scope_challenge_is_complete")
def deliberate_request_is_forbidden_with_a_plain_challenge(t):
    refuse(sign_in(t).request("tools/list", headers=TOKEN, deliberate=True), bearer(), 403)


@silent("offline_access_is_not_demanded")
def no_scope_is_named(t):
    knock(t, "Bearer")


@breaks("scopes_are_demanded_at_once")
def same_call_under_another_progress_token(t):
    lacks_scope(sign_in(t), scope="a")
    t.request("tools/call", {"name": "write", "_meta": {"progressToken": 2}}, headers=TOKEN)
    refuse(t, bearer(error="insufficient_scope", scope="b"), 403)


@silent("token_is_not_in_query")
def target_has_no_query(t):
    knock(t, bearer(), target="/mcp")


@keeps(EVERY_REQUEST)
def tester_leaves_the_token_out(t):
    sign_in(discover(t)).request("tools/list", deliberate=True).result(NO_TOOLS)


@keeps(EVERY_REQUEST)
def preflight_has_no_token(t):
    sign_in(discover(t)).http_request("OPTIONS").http_response(204)


@keeps(EVERY_REQUEST)
def server_shows_no_sign_of_oauth(t):
    sign_in(t).call("tools/list", result=NO_TOOLS)


@keeps(EVERY_REQUEST, also=["token_is_not_in_query"])
def token_in_the_query_is_one_fault(t):
    sign_in(discover(t)).call("tools/list", result=NO_TOOLS)
    t.events[-4]["target"] = "/mcp?access_token=[masked]"


@keeps(EVERY_REQUEST)
def client_asks_without_a_token_to_start_over(t):
    refuse(sign_in(t).request("tools/list"), bearer())
    fetch(t, PATH, RESOURCE)


@silent(EVERY_REQUEST)
def session_opened_under_another_scheme(t):
    sign_in(discover(t)).call("tools/list", result=NO_TOOLS)
    for event in t.events:
        if "authorization" in event.get("headers", ()):
            event["headers"]["authorization"] = "Basic"


def served_with(t, token):
    sign_in(discover(t)).request("tools/list", headers={"authorization": token}).result(NO_TOOLS)


variants(
    silent("invalid_token_is_not_served"),
    served_with,
    "Bearer invalid-scope-token",
    "Bearer invalidator",
    "Basic invalid",
)


def follows_the_trial(t, params, members):
    refuse(sign_in(t).request("tools/list", deliberate=True), bearer())
    fetch(t, PATH, RESOURCE).request("tools/list", params, headers=TOKEN, **members).result(
        NO_TOOLS
    )


variants(
    silent("invalid_token_is_not_served"),
    follows_the_trial,
    (None, {}),
    ({"odd": 1}, {"deliberate": True}),
    (None, {"deliberate": True, "id": "text"}),
)


def made_up_token_gets(t, status):
    refuse(try_made_up_token(t), bearer(error="invalid_request"), status)


variants(silent("invalid_token_gets_401"), made_up_token_gets, 400, 403, 404, 500)


@silent("invalid_token_gets_401")
def key_of_the_servers_own_scheme_is_forbidden(t):
    knock(t, ABSENT, 403, {"authorization": "Bearer invalid"})


@silent("missing_token_gets_401")
def malformed_request_is_no_missing_token(t):
    knock(t, bearer(error="invalid_request"), 403)


@silent("missing_token_gets_401")
def token_was_there(t):
    knock(t, bearer(scope=ABSENT), 403, TOKEN)


@breaks("missing_token_gets_401")
def tester_without_a_token_is_forbidden(t):
    knock(t, bearer(), 403, deliberate=True)
