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
    with_some_headers,
)
from tests.clauses.cases_auth_tokens import NO_TOOLS
from tests.traces import ABSENT, SESSION_ID

STREAM = {"accept": "text/event-stream"}
EVERY_REQUEST = "token_is_on_every_request"


@breaks("token_is_not_in_query")
def token_in_query(t):
    open_and_refuse(t, bearer(), target="/mcp?tenant=[masked]&access_token=[masked]")


@keeps("token_is_not_in_query")
def other_query(t):
    open_and_refuse(t, bearer(), target="/mcp?no_access_token=[masked]")


@keeps("token_is_not_in_query")
def no_query(t):
    open_and_refuse(t, bearer(), target="/mcp", headers={"authorization": "Bearer"})


@silent("token_is_not_in_query")
@silent("token_is_on_every_request")
def no_authorization_at_all(t):
    t.open().call("tools/list", result=NO_TOOLS)


@silent("token_is_not_in_query")
def target_has_no_query(t):
    open_and_refuse(t, bearer(), target="/mcp")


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


@keeps(EVERY_REQUEST)
def recorder_may_have_dropped_the_token(t):
    with_some_headers(sign_in(discover(t)).call("tools/list", result=NO_TOOLS))


@silent(EVERY_REQUEST, revisions=["2025-06-18", "2025-11-25"])
def recording_begins_after_the_handshake(t):
    session = {"mcp-session-id": SESSION_ID, "mcp-protocol-version": t.revision}
    t.request("tools/list", headers=session | TOKEN).result(NO_TOOLS)
    refuse(t.request("tools/list", headers=session), bearer())


@silent(EVERY_REQUEST)
def without_sessions_a_tokenless_request_may_be_a_strangers(t):
    sign_in(discover(t), session_id=None)
    refuse(t.request("tools/list"), bearer())


@breaks(EVERY_REQUEST)
def tokenless_request_gets_a_bearer_challenge_and_is_never_repeated(t):
    refuse(sign_in(t).request("tools/list"), "Bearer")


@breaks(EVERY_REQUEST, also={"challenge_names_resource_metadata": ["2025-06-18"]})
def tokenless_request_gets_a_bare_401_from_a_server_with_oauth(t):
    refuse(sign_in(discover(t)).request("tools/list"), ABSENT)


@keeps(EVERY_REQUEST)
def tokenless_request_gets_a_bare_401_from_a_server_with_its_own_keys(t):
    refuse(sign_in(t).request("tools/list"), ABSENT)


@breaks(EVERY_REQUEST)
def later_token_does_not_excuse_a_request_that_was_served_without(t):
    sign_in(discover(t)).call("tools/list", result=NO_TOOLS)
    t.request("tools/list", headers=TOKEN).result(NO_TOOLS)
