from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, REVISIONS, STATELESS_REVISIONS
from tests.clauses.cases import NO_REVISION_SHOWN, breaks, keeps, silent
from tests.traces import ABSENT, present

TOOLS = {"tools": []}
NO_SERVER_REQUEST = {"server_sends_no_request": STATELESS_REVISIONS}
NO_CLIENT_RESPONSE = {"client_sends_no_response": STATELESS_REVISIONS}
REUSED_ID = {
    "request_id_is_unused": HANDSHAKE_REVISIONS,
    "request_id_is_not_in_flight": STATELESS_REVISIONS,
}
NO_ID = {"jsonrpc": "2.0", "id": None, "error": {"code": -32603, "message": "Failed"}}


def edit(t, **members):
    """Changes members of the latest message."""
    event = next(event for event in reversed(t.events) if event["kind"] == "message")
    event["payload"] = present(event["payload"] | members)


def lacking(t, what):
    """The recording says that it did not keep `what`."""
    t.events[0]["lacks"] = [what]
    return t


def ask(t, **members):
    edit(t.open().request("tools/list"), **members)


def answer(t, **members):
    edit(t.open().call("tools/list", result=TOOLS), **members)


def refuse(t, **members):
    edit(t.open().request("tools/list").error(-32603), **members)


def server_ping(t, **members):
    edit(t.open().server_request("ping"), **members)


def client_answer(t, **members):
    edit(t.open().server_request("ping").client_result(), **members)


def client_refusal(t, **members):
    """On a stateless revision no request from the server can come before it."""
    t.open()
    if not t.stateless:
        t.server_request("roots/list")
    edit(t.client_error(-32603), **members)


def for_both_parties(check, server, client, broken, kept, says=""):
    """Each of `broken` and `kept` is a change to the message of either party."""
    forbidden = {server_ping: NO_SERVER_REQUEST, client_refusal: NO_CLIENT_RESPONSE}
    for party, build in (("server", server), ("client", client)):
        for expect, changes in ((breaks, broken), (keeps, kept)):
            for index, members in enumerate(changes):

                def case(t, build=build, members=members):
                    build(t, **members)

                case.__name__ = f"{party}_{'breaks' if expect is breaks else 'keeps'}_{index}"
                expect(check, also=forbidden.get(build, ()), says=says)(case)


for_both_parties(
    "message_follows_jsonrpc",
    answer,
    ask,
    [{"jsonrpc": "1.0"}, {"jsonrpc": 2.0}, {"jsonrpc": ABSENT}],
    [{}],
    says="jsonrpc",
)
for_both_parties(
    "request_id_is_string_or_integer",
    server_ping,
    ask,
    [{"id": True}, {"id": 1.5}, {"id": [7]}],
    [{"id": 60000.0}, {"id": 2**70}, {"id": ""}],
)
for_both_parties("request_id_is_not_null", server_ping, ask, [{"id": None}], [{"id": 0}])
for_both_parties("response_has_one_outcome", refuse, client_refusal, [{"result": None}], [{}])


@silent("response_has_one_outcome", http=True)
@silent("error_code_is_integer", http=True)
def refusal_page_has_an_error_of_its_own_kind(t):
    page = {"jsonrpc": "2.0", "result": None, "error": {"code": "busy", "message": "Busy"}}
    t.open().request("tools/list").http_response(503).server(page)


for_both_parties(
    "error_has_code_and_message",
    refuse,
    client_refusal,
    [{"error": "Failed"}, {"error": {"code": -32603}}, {"error": {"code": 1, "message": None}}],
    [{"error": {"code": -32603, "message": "", "data": None}}],
)
for_both_parties(
    "error_code_is_integer",
    refuse,
    client_refusal,
    [{"error": {"code": code, "message": "Failed"}} for code in ("ENOENT", 1.5, True)],
    [{"error": {"code": -32603.0, "message": "Failed"}}],
)


@breaks("message_follows_jsonrpc", says="error: null")
def null_error_beside_a_result(t):
    answer(t, error=None)


@breaks("message_follows_jsonrpc", revisions=HANDSHAKE_REVISIONS, says="is null")
def null_params(t):
    ask(t, params=None)


@breaks("message_follows_jsonrpc", says="`method` is a number")
def method_that_is_no_string(t):
    ask(t, method=7)


@keeps("message_follows_jsonrpc", revisions=HANDSHAKE_REVISIONS, also=["request_has_its_shape"])
def parameters_by_position_are_sound_json_rpc(t):
    ask(t, params=[1])


@breaks("message_follows_jsonrpc", says="is missing")
def request_with_no_version_of_json_rpc(t):
    ask(t, jsonrpc=ABSENT)


@breaks("message_follows_jsonrpc", says='is "1.0"', http=True, revisions=HANDSHAKE_REVISIONS[1:])
def refusal_does_not_excuse_the_request(t):
    t.open().events[1]["payload"]["jsonrpc"] = "1.0"
    del t.events[2:]
    t.http_response(400)


@breaks("message_follows_jsonrpc", revisions=HANDSHAKE_REVISIONS, says="is null")
def notification_with_null_params(t):
    edit(t.open(), params=None)


@keeps("message_follows_jsonrpc")
def empty_name_for_a_method(t):
    t.open().request("", {"cursor": "a"}).error(-32601)


@keeps("message_follows_jsonrpc", revisions=HANDSHAKE_REVISIONS)
def recording_of_one_request(t):
    del t.open().events[1:]


@keeps("message_follows_jsonrpc", revisions=HANDSHAKE_REVISIONS)
def recording_of_one_response(t):
    t.events = t.open().events[1:2]


@keeps("message_follows_jsonrpc", http=True, revisions=REVISIONS[1:], forced=True)
@keeps("response_has_result_object", http=True, revisions=REVISIONS[1:], forced=True)
def refusal_page_has_an_id_of_its_own(t):
    t.open().request("tools/list").http_response(503).server({"id": "trace-7f3a", "result": "busy"})


@breaks("request_id_is_string_or_integer", says="no `id`")
def request_with_no_id(t):
    ask(t, id=ABSENT)


@breaks("response_has_result_object", says="neither")
def response_with_only_an_id(t):
    answer(t, result=ABSENT)


@breaks("response_has_result_object", says="is null")
def null_result(t):
    answer(t, result=None)


@breaks("response_has_result_object", revisions=HANDSHAKE_REVISIONS)
def null_result_from_the_client(t):
    client_answer(t, result=None)


@breaks(
    "response_has_result_object", revisions=STATELESS_REVISIONS, also=["client_sends_no_response"]
)
def null_result_from_a_modern_client(t):
    edit(t.open().client_result(), result=None)


@keeps("response_has_result_object")
@keeps("server_sends_no_request")
@keeps("client_sends_no_response")
def ordinary_call(t):
    answer(t)


@keeps("response_has_result_object", also=NO_SERVER_REQUEST | NO_CLIENT_RESPONSE)
def empty_result_from_the_client(t):
    client_answer(t)


def notify_both_ways(t, **members):
    t.open().request("tools/list", {"_meta": {"progressToken": 1}})
    edit(t.server_notify("notifications/progress", {"progressToken": 1, "progress": 1}), **members)
    edit(t.notify("notifications/cancelled", {"requestId": t.last_id}), **members)


@breaks("notification_has_no_id")
def notifications_with_a_null_id(t):
    notify_both_ways(t, id=None)


@keeps("notification_has_no_id")
def notifications_with_no_id(t):
    notify_both_ways(t)


@silent("error_has_code_and_message", http=True)
def oauth_error_in_a_refusal(t):
    t.open().request("tools/list")
    t.http_response(403).server({"jsonrpc": "2.0", "error": "access_denied"})


@breaks("error_has_code_and_message", says="a string, not an object")
def error_as_text(t):
    edit(t.open().request("tools/list").error(-32603), error="code and message")


@breaks("error_has_code_and_message", http=True, says="no `message`")
def refusal_that_answers_by_id_is_json_rpc(t):
    t.open().request("tools/list").error(-32603, ABSENT, status=500)


@breaks("server_sends_no_request")
def server_pings(t):
    server_ping(t)


@breaks("client_sends_no_response")
def client_responds(t):
    t.open().client_result()


@silent(
    "request_id_is_string_or_integer",
    revisions=STATELESS_REVISIONS,
    also=["request_id_is_not_null"],
)
def null_id_is_one_fault(t):
    edit(t.request("tools/list"), id=None)


@silent("response_has_result_object", revisions=STATELESS_REVISIONS)
def error_has_no_result(t):
    t.request("tools/list").error(-32603)


@silent("notification_has_no_id", revisions=STATELESS_REVISIONS)
def request_and_response_carry_ids(t):
    t.open().call("tools/list", result=TOOLS)


@silent("server_sends_no_request")
def server_only_refuses(t):
    t.request("tools/list").error(-32603)


@silent("request_id_is_not_null", forced=NO_REVISION_SHOWN)
def notification_needs_no_id(t):
    t.notify("notifications/cancelled", {"requestId": "earlier"})
    lacking(t, "events")


@silent("client_sends_no_response", forced=NO_REVISION_SHOWN)
def only_the_servers_response_was_recorded(t):
    del t.open().events[0]
    lacking(t, "events")


@silent("message_follows_jsonrpc", http=True, revisions=HANDSHAKE_REVISIONS[2:])
def gateway_refuses_in_json_of_its_own(t):
    t.open().start_recording().http_request().http_response(502)
    t.server({"jsonrpc": "1.0", "id": None, "error": {"code": 502, "message": "Bad gateway"}})


@silent("response_has_result_object", http=True, revisions=HANDSHAKE_REVISIONS[2:])
def body_of_a_refusal_need_not_be_a_response(t):
    t.open().start_recording().http_request("GET").http_response(403)
    t.server({"jsonrpc": "2.0", "id": None, "result": "Forbidden"})
