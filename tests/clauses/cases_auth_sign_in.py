"""The steps of a sign-in: discovery, registration, authorization and tokens."""

from mcp_trace.protocol.revisions import REVISIONS
from tests.auth.flows import ISSUER, OAUTH, OPENID, ORIGIN, PATH, ROOT, breaks, keeps, silent
from tests.auth.sign_in import (
    CALLBACK,
    METADATA,
    URL,
    authorized,
    challenged,
    described,
    discovered,
    found,
    in_session,
    lacks_scope,
    missed,
    ready,
    redeemed,
    refreshed,
    registered,
    signed_in,
    visit,
)
from tests.traces import ABSENT

OTHER = "https://other.example"
TENANT = f"{ISSUER}/a"
CLIENT_URL = "https://app.example/client.json"
CLIENT_TOO = {"redirect_uri_is_registered": REVISIONS[REVISIONS.index("2025-06-18") :]}
TAKES_URLS = {"client_id_metadata_document_supported": True}


def deliberately(t):
    t.events[-1]["deliberate"] = True
    return t


def attempts(t, count):
    in_session(signed_in(t))
    for number in range(2, count + 2):
        authorized(lacks_scope(t), number=number, scope="read write")


@breaks("client_reads_resource_metadata")
def endpoints_are_built_in(t):
    authorized(found(challenged(t)))


@breaks("client_reads_resource_metadata")
def metadata_of_another_server_is_used(t):
    registered(found(deliberately(described(challenged(t), resource=f"{OTHER}/mcp"))))


@keeps("client_reads_resource_metadata")
def metadata_comes_first(t):
    ready(t)


@silent("client_reads_resource_metadata")
def metadata_may_be_cached(t):
    authorized(found(challenged(t, is_scripted=False)))


@breaks("named_resource_metadata_is_fetched")
def challenge_is_not_read(t):
    missed(challenged(t, resource_metadata=f"{ORIGIN}/about"), ORIGIN + ROOT)


@keeps("named_resource_metadata_is_fetched")
def challenge_is_followed(t):
    described(challenged(t))


@silent("named_resource_metadata_is_fetched")
def client_has_no_oauth(t):
    challenged(t)


@breaks("resource_metadata_is_sought_in_order")
def root_comes_first(t):
    described(challenged(t, resource_metadata=ABSENT), ROOT)


@breaks("resource_metadata_is_sought_in_order")
def root_is_never_tried(t):
    missed(challenged(t, resource_metadata=ABSENT), ORIGIN + PATH)


@keeps("resource_metadata_is_sought_in_order")
def path_and_then_root(t):
    described(missed(challenged(t, resource_metadata=ABSENT), ORIGIN + PATH), ROOT)


@silent("resource_metadata_is_sought_in_order")
def client_may_remember_the_root(t):
    described(challenged(t, False, resource_metadata=ABSENT), ROOT)


@breaks("server_metadata_is_sought_everywhere")
def openid_is_never_tried(t):
    missed(described(challenged(t)), ISSUER + OAUTH)


@keeps("server_metadata_is_sought_everywhere")
def openid_after_a_miss(t):
    found(missed(described(challenged(t)), ISSUER + OAUTH), path=OPENID)


@silent("server_metadata_is_sought_everywhere")
def first_place_answers(t):
    discovered(t)


@breaks("tenant_metadata_is_sought_in_order")
def appended_path_comes_first(t):
    found(described(challenged(t), authorization_servers=[TENANT]), TENANT, f"/a{OPENID}")


@keeps("tenant_metadata_is_sought_in_order")
def inserted_path_comes_first(t):
    found(described(challenged(t), authorization_servers=[TENANT]), TENANT, f"{OAUTH}/a")


@silent("tenant_metadata_is_sought_in_order")
def issuer_has_no_path(t):
    discovered(t)


@breaks("root_metadata_is_sought_in_order")
def openid_comes_first(t):
    discovered(t, path=OPENID)


@keeps("root_metadata_is_sought_in_order")
def oauth_comes_first(t):
    discovered(t)


@silent("root_metadata_is_sought_in_order")
def client_may_remember_openid(t):
    discovered(t, is_scripted=False, path=OPENID)


@breaks("metadata_of_another_issuer_is_not_used", also=["server_metadata_names_its_issuer"])
def false_issuer_is_believed(t):
    registered(
        visit(described(challenged(t)), ISSUER + OAUTH, document=METADATA | {"issuer": OTHER})
    )


@keeps("metadata_of_another_issuer_is_not_used")
def false_issuer_stops_the_client(t):
    deliberately(
        visit(described(challenged(t)), ISSUER + OAUTH, document=METADATA | {"issuer": OTHER})
    )


@silent("metadata_of_another_issuer_is_not_used")
def issuer_is_true(t):
    ready(t)


@breaks("authorization_has_a_client_id")
def no_client_id(t):
    authorized(discovered(t), client_id=ABSENT)


@breaks("authorization_has_a_client_id")
def made_up_client_id(t):
    authorized(discovered(t), status=400, document={"error": "invalid_client"})


@keeps("authorization_has_a_client_id")
def registered_client_id(t):
    authorized(ready(t))


@silent("authorization_has_a_client_id")
def client_id_may_be_configured(t):
    authorized(discovered(t, is_scripted=False))


@breaks("metadata_url_is_used_where_offered")
def registers_although_urls_are_taken(t):
    authorized(ready(t, **TAKES_URLS))


@keeps("metadata_url_is_used_where_offered")
def url_where_urls_are_taken(t):
    authorized(discovered(t, **TAKES_URLS), client_id=CLIENT_URL)


@silent("metadata_url_is_used_where_offered")
def deployed_client_registers(t):
    authorized(ready(t, is_scripted=False, **TAKES_URLS))


@breaks("metadata_url_is_used_only_where_offered")
def url_where_none_is_taken(t):
    authorized(discovered(t), client_id=CLIENT_URL)


@keeps("metadata_url_is_used_only_where_offered")
def registers_where_no_url_is_taken(t):
    authorized(ready(t))


@silent("metadata_url_is_used_only_where_offered")
def url_may_be_registered_beforehand(t):
    authorized(discovered(t, is_scripted=False), client_id=CLIENT_URL)


@breaks("metadata_url_is_https_with_a_path")
def client_url_has_no_path(t):
    authorized(discovered(t, **TAKES_URLS), client_id="https://app.example/")


@keeps("metadata_url_is_https_with_a_path")
def client_url_has_a_path(t):
    authorized(discovered(t, **TAKES_URLS), client_id=CLIENT_URL)


@silent("metadata_url_is_https_with_a_path")
def client_id_is_no_url(t):
    authorized(ready(t))


@breaks("registration_states_application_type")
def no_application_type(t):
    registered(discovered(t), application_type=ABSENT)


@keeps("registration_states_application_type")
def hosted_client_says_web(t):
    registered(discovered(t), application_type="web", redirect_uris=[CLIENT_URL])


@silent("registration_states_application_type")
def nothing_is_registered(t):
    discovered(t)


@breaks("local_client_registers_as_native")
def local_client_says_web(t):
    registered(discovered(t), application_type="web")


@keeps("local_client_registers_as_native")
def local_client_says_native(t):
    ready(t)


@silent("local_client_registers_as_native")
def native_client_claims_a_url(t):
    registered(discovered(t), redirect_uris=[CLIENT_URL])


@breaks("redirect_uri_is_registered")
def other_callback_path(t):
    authorized(ready(t), redirect_uri=f"{CALLBACK}2", status=400)


@keeps("redirect_uri_is_registered")
def other_loopback_port(t):
    authorized(ready(t), redirect_uri="http://localhost:4000/callback")


@silent("redirect_uri_is_registered")
def registered_at_another_time(t):
    authorized(discovered(t))


@breaks("unregistered_redirect_gets_no_code", also=CLIENT_TOO)
def code_goes_anywhere(t):
    authorized(ready(t), redirect_uri=CLIENT_URL)


@keeps("unregistered_redirect_gets_no_code", also=CLIENT_TOO)
def unknown_callback_is_refused(t):
    authorized(ready(t), redirect_uri=CLIENT_URL, status=400)


@silent("unregistered_redirect_gets_no_code")
def callback_is_registered(t):
    authorized(ready(t))


@breaks("requested_redirect_is_local_or_https")
def callback_by_plain_http(t):
    authorized(discovered(t), redirect_uri="http://app.example/back")


@keeps("requested_redirect_is_local_or_https")
def callback_by_https(t):
    authorized(discovered(t), redirect_uri=CLIENT_URL)


@silent("requested_redirect_is_local_or_https")
def callback_is_left_to_the_registration(t):
    authorized(ready(t), redirect_uri=ABSENT)


@breaks("credentials_stay_with_their_issuer")
def old_client_id_at_the_new_issuer(t):
    authorized(found(ready(t, is_scripted=False), OTHER), OTHER)


@keeps("credentials_stay_with_their_issuer")
def new_client_id_at_the_new_issuer(t):
    authorized(
        registered(found(ready(t, is_scripted=False), OTHER), OTHER, "#new"),
        OTHER,
        client_id="#new",
    )


@silent("credentials_stay_with_their_issuer")
def issuer_never_changes(t):
    signed_in(t)


@breaks("code_is_protected_by_pkce")
def no_challenge(t):
    authorized(ready(t), code_challenge=ABSENT, code_challenge_method=ABSENT)


@breaks("code_is_protected_by_pkce")
def no_verifier(t):
    redeemed(authorized(ready(t)), code_verifier=ABSENT)


@breaks("code_is_protected_by_pkce")
def other_verifier(t):
    redeemed(authorized(ready(t)), code_verifier_s256="#other")


@keeps("code_is_protected_by_pkce")
def verifier_matches(t):
    signed_in(t)


@keeps("code_is_protected_by_pkce")
def mock_server_repeats_its_code(t):
    authorized(signed_in(t, is_scripted=False), number=2, got={"code": "#code1"})
    redeemed(t, code_verifier_s256="#challenge2")


@silent("code_is_protected_by_pkce")
def browser_went_past_the_recorder(t):
    redeemed(ready(t, is_scripted=False))


@silent("code_is_protected_by_pkce")
def server_goes_to_its_identity_provider(t):
    authorized(ready(t, is_scripted=False), OTHER, code_challenge=ABSENT)


@silent("code_is_protected_by_pkce")
def request_was_pushed(t):
    authorized(ready(t), code_challenge=ABSENT, request_uri="#pushed")


@breaks("pkce_method_is_s256")
def plain_by_default(t):
    authorized(ready(t), code_challenge_method=ABSENT)


@keeps("pkce_method_is_s256")
def hashed_challenge(t):
    authorized(ready(t))


@silent("pkce_method_is_s256")
def server_offers_only_plain(t):
    authorized(ready(t, code_challenge_methods_supported=["plain"]), code_challenge_method="plain")


@breaks("state_is_sent_and_verified")
def no_state(t):
    authorized(ready(t), state=ABSENT)


@breaks("state_is_sent_and_verified")
def altered_state_is_accepted(t):
    redeemed(authorized(ready(t), got={"state": "#other"}))


@keeps("state_is_sent_and_verified")
def altered_state_is_dropped(t):
    authorized(ready(t), got={"state": "#other"})


@silent("state_is_sent_and_verified")
def state_comes_back(t):
    signed_in(t)


@breaks("code_from_another_issuer_is_dropped")
def wrong_iss_is_accepted(t):
    redeemed(authorized(ready(t), got={"iss": OTHER}))


@breaks("code_from_another_issuer_is_dropped")
def promised_iss_is_not_missed(t):
    redeemed(authorized(ready(t), got={"iss": ABSENT}))


@keeps("code_from_another_issuer_is_dropped")
def wrong_iss_is_dropped(t):
    authorized(ready(t), got={"iss": OTHER})


@silent("code_from_another_issuer_is_dropped")
def no_iss_was_promised(t):
    redeemed(
        authorized(
            ready(t, authorization_response_iss_parameter_supported=ABSENT), got={"iss": ABSENT}
        )
    )


@breaks("issuers_are_compared_exactly")
def iss_with_a_slash_is_accepted(t):
    redeemed(authorized(ready(t), got={"iss": f"{ISSUER}/"}))


@keeps("issuers_are_compared_exactly")
def iss_in_capitals_is_dropped(t):
    authorized(ready(t), got={"iss": ISSUER.upper()})


@silent("issuers_are_compared_exactly")
def iss_is_exact(t):
    signed_in(t)


@breaks("resource_is_sent")
def authorization_names_no_resource(t):
    authorized(ready(t), resource=ABSENT)


@breaks("resource_is_sent")
def refresh_names_no_resource(t):
    refreshed(signed_in(t), resource=ABSENT)


@keeps("resource_is_sent")
def every_request_names_it(t):
    refreshed(signed_in(t))


@silent("resource_is_sent")
def server_publishes_no_resource(t):
    authorized(found(challenged(t, is_scripted=False)), resource=ABSENT)


@breaks("resource_identifies_the_server")
def resource_is_the_issuer(t):
    authorized(ready(t), resource=ISSUER)


@breaks("resource_identifies_the_server")
def resource_has_no_scheme(t):
    authorized(ready(t, is_scripted=False), resource="mcp.example.com")


@keeps("resource_identifies_the_server")
def resource_in_capitals(t):
    authorized(ready(t), resource="HTTPS://MCP.example.com/mcp")


@silent("resource_identifies_the_server")
def token_may_be_for_another_server(t):
    authorized(ready(t, is_scripted=False), resource=OTHER)


@breaks("resource_is_specific")
def resource_is_cut_to_its_origin(t):
    authorized(ready(t), resource=ORIGIN)


@keeps("resource_is_specific")
def metadata_gives_the_origin(t):
    authorized(found(described(challenged(t), resource=ORIGIN)), resource=ORIGIN)


@silent("resource_is_specific")
def resource_is_unrelated(t):
    authorized(ready(t, is_scripted=False), resource=OTHER)


@breaks("resource_gains_no_slash")
def slash_is_added(t):
    authorized(ready(t), resource=f"{URL}/")


@keeps("resource_gains_no_slash")
def no_slash_is_added(t):
    authorized(ready(t))


@silent("resource_gains_no_slash")
def server_publishes_the_slash(t):
    authorized(found(described(challenged(t), resource=f"{URL}/")), resource=f"{URL}/")


@breaks("challenged_scopes_are_requested")
def challenge_is_ignored(t):
    authorized(ready(t), scope="profile")


@breaks("challenged_scopes_are_requested")
def old_scopes_after_a_403(t):
    authorized(lacks_scope(in_session(signed_in(t))), number=2)


@keeps("challenged_scopes_are_requested")
def new_scopes_after_a_403(t):
    authorized(lacks_scope(in_session(signed_in(t))), number=2, scope="write read")


@silent("challenged_scopes_are_requested")
def scopes_may_be_configured(t):
    authorized(ready(t, is_scripted=False), scope="profile")


@breaks("listed_scopes_are_the_fallback")
def listed_scope_is_left_out(t):
    authorized(found(described(challenged(t, scope=ABSENT), scopes_supported=["read", "b"])))


@keeps("listed_scopes_are_the_fallback")
def all_listed_scopes(t):
    authorized(found(described(challenged(t, scope=ABSENT), scopes_supported=["read"])))


@silent("listed_scopes_are_the_fallback")
def challenge_has_a_scope(t):
    authorized(found(described(challenged(t), scopes_supported=["b"])))


@breaks("no_further_scopes_are_requested")
def scope_of_the_clients_own(t):
    authorized(ready(t), scope="read admin")


@keeps("no_further_scopes_are_requested")
def offline_access_is_on_offer(t):
    authorized(ready(t, scopes_supported=["offline_access"]), scope="read offline_access")


@silent("no_further_scopes_are_requested")
def further_scopes_may_be_configured(t):
    authorized(ready(t, is_scripted=False), scope="read admin")


@breaks("earlier_scopes_are_kept")
def earlier_scope_is_dropped(t):
    authorized(lacks_scope(in_session(signed_in(t))), number=2, scope="write")


@keeps("earlier_scopes_are_kept")
def scopes_are_joined(t):
    authorized(lacks_scope(in_session(signed_in(t))), number=2, scope="read write")


@silent("earlier_scopes_are_kept")
def only_one_authorization(t):
    signed_in(t)


@breaks("scope_error_leads_to_step_up")
def no_step_up(t):
    lacks_scope(in_session(signed_in(t)))


@keeps("scope_error_leads_to_step_up")
def steps_up(t):
    authorized(lacks_scope(in_session(signed_in(t))), number=2, scope="read write")


@silent("scope_error_leads_to_step_up")
def client_acts_for_itself(t):
    lacks_scope(in_session(challenged(t)))


@breaks("step_up_is_limited")
def tries_seven_times(t):
    attempts(t, 7)


@keeps("step_up_is_limited")
def tries_three_times(t):
    attempts(t, 3)


@silent("step_up_is_limited")
def tries_once(t):
    attempts(t, 1)


@breaks("token_is_from_the_servers_issuer")
def token_from_an_unlisted_issuer(t):
    in_session(redeemed(found(discovered(t), OTHER), OTHER))


@keeps("token_is_from_the_servers_issuer")
def token_from_the_listed_issuer(t):
    in_session(signed_in(t))


@silent("token_is_from_the_servers_issuer")
def token_was_issued_earlier(t):
    in_session(discovered(t))


@breaks("refresh_token_stays_with_the_issuer")
def refresh_token_as_bearer(t):
    in_session(signed_in(t), "#refresh")


@keeps("refresh_token_stays_with_the_issuer")
def access_token_as_bearer(t):
    in_session(signed_in(t))


@silent("refresh_token_stays_with_the_issuer")
def no_refresh_token_was_issued(t):
    in_session(redeemed(authorized(ready(t)), got={"refresh_token": ABSENT}))


@breaks("refresh_token_is_rotated")
def same_refresh_token_again(t):
    refreshed(signed_in(t), got={"refresh_token": "#refresh"})


@keeps("refresh_token_is_rotated")
def new_refresh_token(t):
    refreshed(signed_in(t))


@silent("refresh_token_is_rotated")
def client_is_confidential(t):
    refreshed(signed_in(t), got={"refresh_token": ABSENT}, client_secret="#secret")


@breaks("token_is_on_every_stateless_request")
def token_is_forgotten(t):
    challenged(in_session(signed_in(t)))


@keeps("token_is_on_every_stateless_request")
def token_is_repeated(t):
    in_session(in_session(signed_in(t)))


@silent("token_is_on_every_stateless_request")
def request_may_be_another_clients(t):
    challenged(in_session(signed_in(t)), is_scripted=False)
