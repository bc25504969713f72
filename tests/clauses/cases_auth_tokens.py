from mcp_trace.protocol.revisions import REVISIONS
from tests.auth.flows import (
    PATH,
    RESOURCE,
    TOKEN,
    bearer,
    breaks,
    discover,
    fetch,
    keeps,
    open_and_refuse,
    refuse,
    sign_in,
    silent,
)
from tests.clauses.asking import variants
from tests.traces import ABSENT

NO_TOOLS = {"tools": []}
MADE_UP = {"authorization": "Bearer invalid"}


def try_made_up_token(t, headers=None):
    """What `probe` sends."""
    refuse(sign_in(t).request("tools/list", deliberate=True), bearer())
    fetch(t, PATH, RESOURCE)
    return t.request("tools/list", headers=TOKEN | (headers or {}), deliberate=True)


@keeps("invalid_token_is_not_served")
@keeps("invalid_token_gets_401")
@keeps("refused_token_gets_challenge")
def made_up_token_refused(t):
    refuse(try_made_up_token(t), bearer(error="invalid_token"))
    t.request("tools/list", headers=TOKEN).result(NO_TOOLS)


@breaks("invalid_token_is_not_served")
def made_up_token_served(t):
    try_made_up_token(t).result(NO_TOOLS)


@breaks("invalid_token_is_not_served")
def placeholder_token_served(t):
    sign_in(discover(t))
    t.request("tools/list", headers={"authorization": "Bearer an-invalid-token"}).result(NO_TOOLS)


@silent("invalid_token_is_not_served")
def good_token_with_another_deliberate_oddity(t):
    try_made_up_token(t, {"x-odd": "1"}).result(NO_TOOLS)


@silent("invalid_token_is_not_served")
def retry_with_a_good_token(t):
    refuse(t.open().request("tools/list", id=7), bearer())
    t.request("tools/list", id=7, headers=TOKEN).result(NO_TOOLS)


@silent("invalid_token_is_not_served")
def server_that_needs_no_token(t):
    t.open().request("tools/list", headers={"authorization": "Bearer invalid"}).result(NO_TOOLS)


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


@breaks("invalid_token_is_not_served")
def any_key_opens_a_method_that_needs_one(t):
    refuse(t.open().request("tools/list"), ABSENT)
    t.request("tools/list", headers=MADE_UP).result(NO_TOOLS)


@silent("invalid_token_is_not_served")
def open_method_ignores_the_key_that_another_needs(t):
    refuse(t.open().request("prompts/list"), ABSENT)
    t.request("tools/list", headers=MADE_UP).result(NO_TOOLS)


@silent("invalid_token_is_not_served")
def refusal_of_a_key_does_not_show_that_the_method_needs_one(t):
    refuse(t.open().request("tools/list", headers=TOKEN), ABSENT)
    t.request("tools/list", headers=MADE_UP).result(NO_TOOLS)


@breaks("invalid_token_is_not_served")
def placeholder_token_is_served_by_a_server_that_published_metadata(t):
    sign_in(fetch(t, PATH, RESOURCE)).request("tools/list", headers=MADE_UP).result(NO_TOOLS)


@silent("invalid_token_is_not_served")
def good_token_comes_with_a_deliberately_wrong_envelope(t):
    try_made_up_token(t).events[-1]["payload"]["jsonrpc"] = "1.0"
    t.result(NO_TOOLS)


@silent("invalid_token_is_not_served")
def tester_goes_on_with_a_good_token_and_no_trial(t):
    sign_in(discover(t)).request("tools/list", headers=TOKEN, deliberate=True).result(NO_TOOLS)


@breaks("invalid_token_gets_401", says="403")
def made_up_token_forbidden(t):
    refuse(try_made_up_token(t), ABSENT, 403)


@breaks("invalid_token_gets_401", says="200")
def made_up_token_refused_in_band(t):
    try_made_up_token(t).error(-32603, "Unauthorized")


@breaks("invalid_token_gets_401", says="invalid_token")
def invalid_token_under_403(t):
    open_and_refuse(t, bearer(error="invalid_token"), 403, TOKEN)


@silent("invalid_token_gets_401")
@silent("missing_token_gets_401")
@silent("scope_challenge_is_complete")
def forbidden_for_some_other_reason(t):
    open_and_refuse(fetch(t, PATH, RESOURCE), ABSENT, 403)
    open_and_refuse(t, ABSENT, 403, TOKEN)


def made_up_token_gets(t, status):
    refuse(try_made_up_token(t), bearer(error="invalid_request"), status)


variants(silent("invalid_token_gets_401"), made_up_token_gets, 400, 403, 404)


@breaks("invalid_token_gets_no_500", says="500")
def made_up_token_crashes_the_server(t):
    refuse(try_made_up_token(t), ABSENT, 500)


@silent("invalid_token_gets_401")
@silent("invalid_token_gets_no_500")
def good_token_gets_500_too(t):
    refuse(try_made_up_token(t), ABSENT, 500)
    refuse(t.request("tools/list", headers=TOKEN), ABSENT, 500)


@silent("invalid_token_gets_401")
def key_of_the_servers_own_scheme_is_forbidden(t):
    open_and_refuse(t, ABSENT, 403, {"authorization": "Bearer invalid"})


@keeps("invalid_token_gets_401")
@keeps("invalid_token_gets_no_500")
def made_up_token_gets_a_401_that_names_no_error(t):
    refuse(try_made_up_token(t), bearer())


@silent("invalid_token_gets_401")
def made_up_token_runs_into_a_rate_limit(t):
    try_made_up_token(t).error(-32603, "Too many requests", status=429)


@breaks("missing_token_gets_401")
def no_token_forbidden(t):
    open_and_refuse(t, bearer(scope=ABSENT), 403)


@silent("missing_token_gets_401")
def malformed_request_is_no_missing_token(t):
    open_and_refuse(t, bearer(error="invalid_request"), 403)


@silent("missing_token_gets_401")
def token_was_there(t):
    open_and_refuse(t, bearer(scope=ABSENT), 403, TOKEN)


@breaks("missing_token_gets_401")
def tester_without_a_token_is_forbidden(t):
    open_and_refuse(t, bearer(), 403, deliberate=True)


@silent("missing_token_gets_401")
def malformed_request_without_a_token_is_forbidden(t):
    open_and_refuse(t, bearer(error="invalid_request", scope=ABSENT), 403)


@silent("missing_token_gets_401", also={"scope_challenge_is_complete": REVISIONS[3:]})
def token_that_lacked_a_scope_may_not_have_been_recorded(t):
    open_and_refuse(t, bearer(), 403)


@breaks("missing_token_gets_401", says="200")
def challenge_comes_with_an_error_under_200(t):
    t.open().request("tools/list").http_response(headers={"www-authenticate": bearer()})
    t.error(-32603, "Unauthorized")


def lacks_scope(t, status=403, name="write", **changes):
    t.request("tools/call", {"name": name}, headers=TOKEN)
    return refuse(t, bearer(**{"error": "insufficient_scope"} | changes), status)


@keeps("insufficient_scope_gets_403")
@keeps("scope_challenge_is_complete")
@keeps("scope_challenge_names_scopes")
@keeps("scopes_are_demanded_at_once")
@keeps("offline_access_is_not_demanded")
def same_scopes_twice(t):
    lacks_scope(lacks_scope(sign_in(t), scope="a b"), scope="b a")


@breaks("insufficient_scope_gets_403")
def scope_refusal_under_401(t):
    lacks_scope(sign_in(t), 401)


@breaks("scope_challenge_is_complete", says="resource_metadata")
def scope_refusal_without_metadata(t):
    lacks_scope(sign_in(t), resource_metadata=ABSENT)


@breaks("scope_challenge_is_complete", says="lacks")
def scope_refusal_without_error(t):
    lacks_scope(sign_in(t), error=ABSENT)


@silent("scope_challenge_is_complete")
def deliberate_request_is_forbidden_with_a_plain_challenge(t):
    refuse(sign_in(t).request("tools/list", headers=TOKEN, deliberate=True), bearer(), 403)


@breaks("scope_challenge_names_scopes")
def scope_refusal_without_scopes(t):
    lacks_scope(sign_in(t), scope=ABSENT)


@breaks("scopes_are_demanded_at_once")
def one_scope_at_a_time(t):
    lacks_scope(lacks_scope(sign_in(t), scope="a"), scope="b")


@silent("scopes_are_demanded_at_once")
def another_tool_needs_another_scope(t):
    lacks_scope(lacks_scope(sign_in(t), scope="a"), name="other", scope="b")


@breaks("scopes_are_demanded_at_once")
def same_call_under_another_progress_token(t):
    lacks_scope(sign_in(t), scope="a")
    t.request("tools/call", {"name": "write", "_meta": {"progressToken": 2}}, headers=TOKEN)
    refuse(t, bearer(error="insufficient_scope", scope="b"), 403)


@silent("scopes_are_demanded_at_once")
def call_is_forbidden_twice_with_no_word_of_scopes(t):
    for _ in range(2):
        refuse(t.request("tools/call", {"name": "write"}, headers=TOKEN), ABSENT, 403)


@silent("scopes_are_demanded_at_once")
def request_whose_body_was_not_recorded_lacks_a_scope(t):
    refuse(sign_in(t).http_request(headers=TOKEN), bearer(error="insufficient_scope"), 403)


@breaks("offline_access_is_not_demanded", says="challenge")
def offline_access_in_challenge(t):
    open_and_refuse(t, bearer(scope="read offline_access"))


@breaks("offline_access_is_not_demanded", says="scopes_supported")
def offline_access_in_metadata(t):
    discover(t, scopes_supported=["offline_access"])


@silent("offline_access_is_not_demanded")
def no_scope_is_named(t):
    open_and_refuse(t, "Bearer")


@silent("scope_challenge_names_scopes")
@silent("insufficient_scope_gets_403")
def forbidden_for_a_reason_that_is_no_scope(t):
    refuse(sign_in(t).request("tools/call", {"name": "write"}, headers=TOKEN), ABSENT, 403)
