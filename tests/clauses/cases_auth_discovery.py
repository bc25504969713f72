from functools import partial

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
    sign_in,
)
from tests.clauses import cases
from tests.traces import ABSENT

breaks, keeps, silent = (partial(c, http=True) for c in (cases.breaks, cases.keeps, cases.silent))
PKCE = "code_challenge_methods_supported"
ISS = "authorization_response_iss_parameter_supported"


@keeps("named_resource_metadata_is_served")
@keeps("resource_metadata_is_well_formed")
@keeps("resource_metadata_url_is_absolute")
@keeps("resource_metadata_is_discoverable")
@keeps("resource_metadata_lists_authorization_server")
@keeps("challenge_names_resource_metadata")
@keeps("challenge_names_scope")
@keeps("missing_token_gets_401")
@keeps("server_metadata_is_well_formed")
@keeps("openid_metadata_lists_pkce_methods")
@keeps("authorization_server_uses_https")
@keeps("client_stops_without_pkce")
@keeps("redirect_uris_are_local_or_https")
@keeps("authorization_response_names_issuer")
@keeps("issuer_parameter_is_advertised")
def whole_flow(t):
    fetch(discover(t), OAUTH, status=404)
    fetch(t, OPENID, SERVER | {ISS: True})
    register(t, "http://127.0.0.1:3000/back", "http://localhost/back", "https://app.example/back")
    sign_in(authorize(t, "code=[masked]&iss=[masked]"))


def register(t, *uris):
    return fetch(t, "/register", {"client_id": "a", "redirect_uris": list(uris)}, 201, verb="POST")


def authorize(t, query):
    return fetch(t, "/authorize", status=302, headers={"location": f"http://localhost/b?{query}"})


@keeps("challenge_names_resource_metadata")
@keeps("challenge_names_scope")
@keeps("resource_metadata_url_is_absolute")
def challenge_among_others(t):
    knock(t, f'Basic realm="a, b", BEARER Scope = read,resource_metadata={ORIGIN}{PATH}, DPoP')


@breaks("named_resource_metadata_is_served", says="status 404")
def named_document_missing(t):
    fetch(knock(t, bearer()), PATH, status=404)


@breaks("named_resource_metadata_is_served", says="status 401")
def named_document_behind_the_token_check(t):
    fetch(knock(t, bearer(resource_metadata=f"{ORIGIN}/meta")), "/meta", status=401)


@breaks("named_resource_metadata_is_served", says="HTML")
def named_document_is_the_home_page(t):
    fetch(knock(t, bearer()), PATH, headers={"content-type": "text/html"})


@silent("named_resource_metadata_is_served")
def misses_that_are_not_the_named_document(t):
    fetch(knock(t, bearer()), ROOT, status=404)
    fetch(t, PATH, status=404, host="other.example")
    fetch(t, PATH, status=405, verb="OPTIONS")
    fetch(t, PATH, status=503)


@breaks("resource_metadata_url_is_absolute")
def relative_metadata_url(t):
    knock(t, bearer(resource_metadata=PATH))


@breaks("resource_metadata_is_well_formed", says="no `resource`")
def no_resource(t):
    discover(t, resource=ABSENT)


@breaks("resource_metadata_is_well_formed", says="fragment")
def resource_with_fragment(t):
    discover(t, resource=f"{ORIGIN}#mcp")


@breaks("resource_metadata_is_well_formed", says="array of strings")
def scopes_in_one_string(t):
    discover(t, scopes_supported="read write")


@breaks("resource_metadata_lists_authorization_server", says="has no")
def no_authorization_servers(t):
    discover(t, authorization_servers=ABSENT)


@breaks("resource_metadata_lists_authorization_server", says="at least one")
def empty_authorization_servers(t):
    discover(t, authorization_servers=[])


@breaks("resource_metadata_lists_authorization_server", says="array")
def authorization_server_as_string(t):
    discover(t, authorization_servers=ISSUER)


@silent("resource_metadata_lists_authorization_server")
@silent("resource_metadata_is_well_formed")
@silent("server_metadata_is_well_formed")
def catch_all_route_and_error_bodies(t):
    fetch(t.open(), ROOT, {"status": "ok"})
    fetch(t, OAUTH, {"status": "ok"})
    fetch(t, PATH, {"resource": "not found"}, 404)
    fetch(t, PATH)


def search_in_vain(t, challenge):
    knock(t, challenge, target="/mcp")
    return fetch(fetch(t, PATH, status=404), ROOT, status=404)


@breaks("resource_metadata_is_discoverable", says="cannot find")
def no_way_to_the_metadata(t):
    fetch(search_in_vain(t, ABSENT), OAUTH, SERVER)


@breaks("resource_metadata_is_discoverable", says="API key")
def bearer_challenge_that_may_be_for_an_api_key(t):
    search_in_vain(t, 'Bearer realm="mcp"')


@silent("resource_metadata_is_discoverable")
@silent("challenge_names_resource_metadata")
@silent("challenge_names_scope")
@silent("missing_token_gets_401")
def own_scheme(t):
    search_in_vain(t, ABSENT)
    knock(t, 'ApiKey realm="Bearer scope=a"')


@silent("resource_metadata_is_discoverable")
def only_one_place_tried(t):
    fetch(knock(t, 'Bearer scope="read"', target="/mcp"), ROOT, status=404)


@keeps("resource_metadata_is_discoverable")
@breaks("challenge_names_resource_metadata")
def bare_401_and_metadata_at_the_root(t):
    fetch(fetch(knock(t, ABSENT), PATH, status=404), ROOT, RESOURCE)


@breaks("challenge_names_scope")
def no_scope(t):
    knock(t, bearer(scope=ABSENT))


@breaks("challenge_names_scope")
def no_scope_from_a_server_that_turns_out_to_use_oauth(t):
    fetch(knock(t, "Bearer"), PATH, RESOURCE)


@breaks("refused_token_gets_challenge")
def token_refused_with_no_challenge(t):
    fetch(knock(t, ABSENT, headers=TOKEN), OAUTH, SERVER)


@silent("refused_token_gets_challenge")
def api_key_refused_with_no_challenge(t):
    fetch(knock(t, ABSENT, headers=TOKEN, target="/mcp"), ROOT, status=404)


@silent("refused_token_gets_challenge")
def oauth_on_another_host(t):
    knock(t, ABSENT, headers=TOKEN | {"host": "keys.example"})
    fetch(t, ROOT, RESOURCE, host="mcp.example.com")


@breaks("server_metadata_is_well_formed", says="missing")
def no_issuer(t):
    fetch(t.open(), OAUTH, SERVER | {"issuer": ABSENT})


@breaks("openid_metadata_lists_pkce_methods")
def openid_without_pkce(t):
    fetch(t.open(), f"/tenant{OPENID}", SERVER | {PKCE: ABSENT})


@breaks("client_stops_without_pkce")
@silent("openid_metadata_lists_pkce_methods", also=["client_stops_without_pkce"])
def goes_on_without_pkce(t):
    fetch(fetch(t.open(), OAUTH, SERVER | {PKCE: ABSENT}), "/authorize")


@breaks("authorization_server_uses_https")
def plain_token_endpoint(t):
    fetch(t.open(), OAUTH, SERVER | {"token_endpoint": "http://127.0.0.1.example.com/token"})


@silent("authorization_server_uses_https")
def issuer_on_loopback(t):
    discover(t, authorization_servers=["http://localhost:9000", "http://[::1]:9000/"])


@breaks("redirect_uris_are_local_or_https")
def plain_redirect_uri(t):
    register(t.open(), "http://localhost@app.example/back")


@breaks("authorization_response_names_issuer")
def no_iss(t):
    authorize(fetch(t.open(), OAUTH, SERVER), "code=[masked]")


@breaks("issuer_parameter_is_advertised")
def iss_not_advertised(t):
    authorize(fetch(t.open(), OAUTH, SERVER), "code=[masked]&iss=[masked]")


@silent("authorization_response_names_issuer")
def redirect_to_a_login_page(t):
    authorize(fetch(t.open(), OAUTH, SERVER), "response_type=code&code_challenge=[masked]")


@breaks("challenge_names_resource_metadata")
def challenge_with_a_scope_and_no_metadata(t):
    knock(t, 'Bearer scope="read"')
