from functools import partial

from tests.auth.flows import PATH, RESOURCE, TOKEN, bearer, discover, fetch, knock, refuse, sign_in
from tests.clauses import cases
from tests.traces import ABSENT

breaks, keeps, silent = (partial(c, http=True) for c in (cases.breaks, cases.keeps, cases.silent))
NO_TOOLS = {"tools": []}
STREAM = {"accept": "text/event-stream"}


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


@breaks("invalid_token_gets_401", says="403")
def made_up_token_forbidden(t):
    refuse(try_made_up_token(t), ABSENT, 403)


@breaks("invalid_token_gets_401", says="200")
def made_up_token_refused_in_band(t):
    try_made_up_token(t).error(-32603, "Unauthorized")


@breaks("invalid_token_gets_401", says="invalid_token")
def invalid_token_under_403(t):
    knock(t, bearer(error="invalid_token"), 403, TOKEN)


@silent("invalid_token_gets_401")
@silent("missing_token_gets_401")
@silent("scope_challenge_is_complete")
def forbidden_for_some_other_reason(t):
    knock(fetch(t, PATH, RESOURCE), ABSENT, 403)
    knock(t, ABSENT, 403, TOKEN)


@breaks("missing_token_gets_401")
def no_token_forbidden(t):
    knock(t, bearer(scope=ABSENT), 403)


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


@breaks("scope_challenge_names_scopes")
def scope_refusal_without_scopes(t):
    lacks_scope(sign_in(t), scope=ABSENT)


@breaks("scopes_are_demanded_at_once")
def one_scope_at_a_time(t):
    lacks_scope(lacks_scope(sign_in(t), scope="a"), scope="b")


@silent("scopes_are_demanded_at_once")
def another_tool_needs_another_scope(t):
    lacks_scope(lacks_scope(sign_in(t), scope="a"), name="other", scope="b")


@breaks("offline_access_is_not_demanded", says="challenge")
def offline_access_in_challenge(t):
    knock(t, bearer(scope="read offline_access"))


@breaks("offline_access_is_not_demanded", says="scopes_supported")
def offline_access_in_metadata(t):
    discover(t, scopes_supported=["offline_access"])


@breaks("token_is_not_in_query")
def token_in_query(t):
    knock(t, bearer(), target="/mcp?tenant=[masked]&access_token=[masked]")


@keeps("token_is_not_in_query")
def other_query(t):
    knock(t, bearer(), target="/mcp?no_access_token=[masked]")


@keeps("token_is_not_in_query")
def no_query(t):
    knock(t, bearer(), target="/mcp", headers={"authorization": "Bearer"})


@silent("token_is_not_in_query")
@silent("token_is_on_every_request")
def no_authorization_at_all(t):
    t.open().call("tools/list", result=NO_TOOLS)


@breaks("token_is_on_every_request", says="GET")
def stream_opened_without_token(t):
    refuse(sign_in(t).http_request("GET", STREAM), bearer())
    t.request("tools/list", headers=TOKEN).result(NO_TOOLS)


@breaks("token_is_on_every_request", says="POST")
def token_only_on_the_handshake(t):
    sign_in(discover(t)).call("tools/list", result=NO_TOOLS)


@keeps("token_is_on_every_request")
def expired_token_dropped_and_replaced(t):
    refuse(sign_in(t).request("tools/list", id=7), bearer())
    t.request("tools/list", id=7, headers=TOKEN).result(NO_TOOLS)


@keeps("token_is_on_every_request")
def asks_again_without_the_refused_token(t):
    refuse(sign_in(t).request("tools/list", headers=TOKEN), bearer(error="invalid_token"))
    refuse(t.request("tools/list"), bearer())
