from tests.auth.flows import (
    ISSUER,
    OAUTH,
    OPENID,
    ORIGIN,
    PATH,
    RESOURCE,
    ROOT,
    SERVER,
    bearer,
    breaks,
    discover,
    fetch,
    keeps,
    open_and_refuse,
    sign_in,
    silent,
    with_some_headers,
    without_headers,
)
from tests.clauses.asking import variants
from tests.clauses.cases_auth_server import authorize, register
from tests.traces import ABSENT

ISS = "authorization_response_iss_parameter_supported"
DISCOVERABLE = "resource_metadata_is_discoverable"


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


@breaks("named_resource_metadata_is_served", says="status 404")
def named_document_missing(t):
    fetch(open_and_refuse(t, bearer()), PATH, status=404)


@breaks("named_resource_metadata_is_served", says="status 401")
def named_document_behind_the_token_check(t):
    fetch(open_and_refuse(t, bearer(resource_metadata=f"{ORIGIN}/meta")), "/meta", status=401)


@breaks("named_resource_metadata_is_served", says="HTML")
def named_document_is_the_home_page(t):
    fetch(open_and_refuse(t, bearer()), PATH, headers={"content-type": "text/html"})


@silent("named_resource_metadata_is_served")
def misses_that_are_not_the_named_document(t):
    fetch(open_and_refuse(t, bearer()), ROOT, status=404)
    fetch(t, PATH, status=404, host="other.example")
    fetch(t, PATH, status=405, verb="OPTIONS")
    fetch(t, PATH, status=503)


@silent("named_resource_metadata_is_served")
def same_path_is_missing_at_another_full_url(t):
    fetch(open_and_refuse(t, bearer()), f"https://other.example{PATH}", status=404)


@breaks("named_resource_metadata_is_served", also=["resource_metadata_url_is_absolute"])
def document_named_by_a_bare_path_is_missing(t):
    fetch(
        open_and_refuse(t, bearer(resource_metadata=PATH)), PATH, status=404, host="mcp.example.com"
    )


@silent("named_resource_metadata_is_served")
def redirect_to_the_document_comes_with_a_page(t):
    fetch(open_and_refuse(t, bearer()), PATH, status=301, headers={"content-type": "text/html"})


@keeps("named_resource_metadata_is_served")
def document_is_labelled_as_a_page(t):
    fetch(open_and_refuse(t, bearer()), PATH, RESOURCE, headers={"content-type": "text/html"})


@keeps("named_resource_metadata_is_served")
def body_of_the_document_was_not_recorded(t):
    fetch(open_and_refuse(t, bearer()), PATH, headers={"content-type": "application/json"})


@keeps("named_resource_metadata_is_served")
def document_was_recorded_without_its_status(t):
    fetch(open_and_refuse(t, bearer()), PATH, RESOURCE, ABSENT)


@silent("named_resource_metadata_is_served")
def neither_status_nor_document_was_recorded(t):
    fetch(open_and_refuse(t, bearer()), PATH, status=ABSENT)


@breaks("resource_metadata_is_well_formed", says="no `resource`")
def no_resource(t):
    discover(t, resource=ABSENT)


@breaks("resource_metadata_is_well_formed", says="fragment")
def resource_with_fragment(t):
    discover(t, resource=f"{ORIGIN}#mcp")


@breaks("resource_metadata_is_well_formed", says="array of strings")
def scopes_in_one_string(t):
    discover(t, scopes_supported="read write")


@silent("resource_metadata_is_well_formed")
def document_elsewhere_has_a_member_of_the_same_name(t):
    fetch(fetch(t.open(), "/.well-known/other", {"resource": 7}), "/.well-known/list", [RESOURCE])


@keeps("resource_metadata_is_well_formed")
def metadata_is_where_the_challenge_says(t):
    fetch(open_and_refuse(t, bearer(resource_metadata=f"{ORIGIN}/about")), "/about", RESOURCE)


def described(t, changes):
    discover(t, **changes)


variants(
    breaks("resource_metadata_is_well_formed"),
    described,
    {"resource": "mcp.example.com"},
    {"scopes_supported": ["read", 7]},
)


@breaks(
    "resource_metadata_is_well_formed",
    says="no `resource`",
    also=["resource_metadata_lists_authorization_server"],
)
def empty_object_at_the_well_known_uri(t):
    fetch(t.open(), ROOT, {})


@breaks("resource_metadata_is_well_formed", says="an array")
def named_document_is_an_array(t):
    fetch(open_and_refuse(t, bearer()), PATH, [RESOURCE])


@silent("resource_metadata_is_well_formed")
def failure_is_described_in_an_array(t):
    fetch(open_and_refuse(t, bearer()), PATH, [{"error": "Try again"}], 503)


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
    open_and_refuse(t, challenge, target="/mcp")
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
    open_and_refuse(t, 'ApiKey realm="Bearer scope=a"')


@silent("resource_metadata_is_discoverable")
def only_one_place_tried(t):
    fetch(open_and_refuse(t, 'Bearer scope="read"', target="/mcp"), ROOT, status=404)


@keeps("resource_metadata_is_discoverable")
@breaks("challenge_names_resource_metadata")
def bare_401_and_metadata_at_the_root(t):
    fetch(fetch(open_and_refuse(t, ABSENT), PATH, status=404), ROOT, RESOURCE)


def misses(t, paths, host=ABSENT):
    open_and_refuse(t, bearer(resource_metadata=ABSENT), headers={"host": "mcp.example.com"})
    for path in paths:
        fetch(t, path, status=404, host=host)


variants(breaks(DISCOVERABLE), misses, [PATH, ROOT])
variants(
    silent(DISCOVERABLE),
    misses,
    [ROOT],
    [PATH, f"{ROOT}/other"],
    ([PATH, ROOT], "other.example.com"),
)


@keeps(DISCOVERABLE)
def metadata_turns_up_after_two_misses(t):
    misses(t, [PATH, ROOT])
    fetch(t, PATH, RESOURCE)


@keeps(DISCOVERABLE)
def challenge_says_where_the_metadata_is(t):
    fetch(open_and_refuse(t, bearer(resource_metadata=f"{ORIGIN}/about")), "/about", RESOURCE)


@silent(DISCOVERABLE)
def named_metadata_is_never_fetched(t):
    open_and_refuse(t, bearer())


@silent(DISCOVERABLE)
def catch_all_route_answers_the_search(t):
    fetch(
        fetch(open_and_refuse(t, "Bearer", target="/mcp"), PATH, status=404), ROOT, {"status": "ok"}
    )


@silent(DISCOVERABLE)
def search_follows_a_401_whose_headers_were_not_recorded(t):
    without_headers(open_and_refuse(t, ABSENT, target="/mcp"))
    fetch(fetch(fetch(t, PATH, status=404), ROOT, status=404), OAUTH, SERVER)


@silent(DISCOVERABLE)
def search_follows_a_401_whose_challenge_may_have_been_dropped(t):
    with_some_headers(fetch(search_in_vain(t, ABSENT), OAUTH, SERVER))


@breaks(DISCOVERABLE)
def endpoint_at_the_root_has_one_place_to_try(t):
    fetch(open_and_refuse(t, 'Bearer scope="read"', target="/"), ROOT, status=404)
