from tests.auth.flows import (
    ISSUER,
    OAUTH,
    OPENID,
    ORIGIN,
    PATH,
    RESOURCE,
    SERVER,
    breaks,
    discover,
    fetch,
    silent,
)
from tests.clauses.asking import variants
from tests.traces import ABSENT

PKCE = "code_challenge_methods_supported"


def register(t, *uris):
    return fetch(t, "/register", {"client_id": "a", "redirect_uris": list(uris)}, 201, verb="POST")


def authorize(t, query):
    return fetch(t, "/authorize", status=302, headers={"location": f"http://localhost/b?{query}"})


@breaks("server_metadata_is_well_formed", says="missing")
def no_issuer(t):
    fetch(t.open(), OAUTH, SERVER | {"issuer": ABSENT})


def issued_by(t, issuer):
    fetch(t.open(), OAUTH, {"issuer": issuer})


variants(
    breaks("server_metadata_is_well_formed", says="not a URL"), issued_by, "ftp://a", "https://"
)


@silent("server_metadata_is_well_formed")
@silent("openid_metadata_lists_pkce_methods")
def other_documents_are_no_metadata(t):
    endpoint = {"token_endpoint": f"{ISSUER}/token"}
    fetch(fetch(t.open(), OPENID, endpoint, 404), "/.well-known/other", endpoint)
    fetch(t, OPENID, endpoint, verb="POST")


@silent("server_metadata_is_well_formed")
def document_elsewhere_names_an_endpoint(t):
    fetch(t.open(), "/.well-known/other", {"upload_endpoint": f"{ORIGIN}/upload"})


@breaks("openid_metadata_lists_pkce_methods")
def openid_without_pkce(t):
    fetch(t.open(), f"/tenant{OPENID}", SERVER | {PKCE: ABSENT})


@silent("openid_metadata_lists_pkce_methods")
@silent("server_metadata_is_well_formed")
def application_has_a_login_of_its_own(t):
    fetch(t.open(), OPENID, {"issuer": "login.example"}, host="login.example")


@silent("authorization_server_offers_registration")
def metadata_is_of_no_listed_issuer(t):
    login = {"issuer": "https://login.example", "authorization_endpoint": "https://login.example/a"}
    fetch(fetch(t.open(), PATH, RESOURCE), OAUTH, login, host="login.example")


@breaks("openid_metadata_lists_pkce_methods")
def listed_issuer_redirects_to_another_host(t):
    fetch(fetch(t.open(), PATH, RESOURCE), OPENID, SERVER | {PKCE: ABSENT}, host="cdn.example")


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


@breaks("authorization_server_uses_https")
def resource_metadata_names_a_plain_http_issuer(t):
    discover(t, authorization_servers=["http://auth.example.com"])


variants(breaks("authorization_server_uses_https"), issued_by, "http://93.184.216.34")
variants(silent("authorization_server_uses_https"), issued_by, "http://127.0.0.2")


@breaks("redirect_uris_are_local_or_https")
def plain_redirect_uri(t):
    register(t.open(), "http://localhost@app.example/back")


@silent("redirect_uris_are_local_or_https")
def refused_registration_registers_nothing(t):
    uris = {"redirect_uris": ["http://app.example/back"]}
    fetch(t.open(), "/register", uris | {"client_id": "a"}, 400, verb="POST")
    fetch(t, "/register", uris, 200, verb="POST")


@breaks("redirect_uris_are_local_or_https")
def registration_is_answered_with_200(t):
    registered = {"client_id": "a", "redirect_uris": ["http://app.example/back"]}
    fetch(t.open(), "/register", registered, 200, verb="POST")


@silent("redirect_uris_are_local_or_https")
def only_the_answer_to_a_registration_was_recorded(t):
    register(t.open(), "http://app.example/back")
    del t.events[-2]
    t.events[-1]["path"] = "/register"


@breaks("authorization_response_names_issuer")
def no_iss(t):
    authorize(fetch(t.open(), OAUTH, SERVER), "code=[masked]")


@silent("authorization_response_names_issuer")
def redirect_to_a_login_page(t):
    authorize(fetch(t.open(), OAUTH, SERVER), "response_type=code&code_challenge=[masked]")


@silent("authorization_response_names_issuer")
def code_comes_from_an_endpoint_that_no_metadata_describes(t):
    elsewhere = SERVER | {"authorization_endpoint": f"{ISSUER}/other"}
    authorize(fetch(t.open(), OAUTH, elsewhere), "code=[masked]")


@breaks("issuer_parameter_is_advertised")
def iss_not_advertised(t):
    authorize(fetch(t.open(), OAUTH, SERVER), "code=[masked]&iss=[masked]")


@silent("client_stops_without_pkce")
@silent("issuer_parameter_is_advertised")
def metadata_was_fetched_before_the_recording(t):
    authorize(t.open(), f"code=a&iss={ISSUER}")
