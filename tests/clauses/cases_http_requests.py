"""What a client's HTTP requests must look like, and what they may carry."""

from mcp_trace.protocol.revisions import STATELESS_REVISIONS
from tests.clauses.cases import NO_REVISION_SHOWN
from tests.clauses.http_steps import (
    STREAM,
    WITH_SESSIONS,
    breaks,
    initialize_params,
    keeps,
    midway,
    silent,
)
from tests.traces import ABSENT


def send_by(t, verb):
    t.open().request("tools/list")
    t.events[-2]["method"] = verb


@breaks("message_rides_post", says="PUT")
def request_sent_by_put(t):
    send_by(t, "PUT")


@breaks("message_rides_post", says="GET")
def server_that_serves_a_message_sent_by_get_owes_no_stream(t):
    send_by(t, "GET")
    t.result({"tools": []})


@keeps("message_rides_post")
def verb_in_lower_case(t):
    send_by(t, "post")


@silent("message_rides_post", http=False)
def stdio_has_no_verbs(t):
    t.open()


@silent("message_rides_post")
@silent("post_accepts_json_and_stream")
@silent("get_accepts_stream")
def no_verb_was_recorded(t):
    t.open().request("tools/list", headers={"accept": ABSENT})
    for event in t.events:
        event.pop("method", None)
        del event["exchange"]


@breaks("message_rides_post", says='The "tools/list" message')
def message_sent_by_patch_is_named(t):
    send_by(t, "PATCH")


@breaks("message_rides_post", says="A message", revisions=WITH_SESSIONS)
def response_sent_by_put(t):
    t.open().request("ping").server_request("ping").client_result().events[-3]["method"] = "PUT"


@keeps("message_rides_post", also=["payload_is_a_message"], revisions=WITH_SESSIONS)
def body_of_a_delete_is_no_message(t):
    t.open().http_request("DELETE").client({}).http_response(200)


@breaks("message_has_its_own_post")
def two_messages_in_one_post(t):
    t.open().request("tools/list").client(t.events[-1]["payload"] | {"id": "second"})


@keeps("message_has_its_own_post")
@keeps("post_accepts_json_and_stream")
@keeps("request_gets_json_or_stream")
@keeps("endpoint_takes_post")
def case_order_spaces_and_parameters(t):
    t.open().request("tools/list", headers={"accept": " Text/Event-Stream;q=0 ,APPLICATION/json"})
    t.http_response(media="Application/JSON; charset=utf-8").result({"tools": []})


def accepting(accept, says):
    @breaks("post_accepts_json_and_stream", says=says)
    def post_accepts_too_little(t):
        t.open().request("tools/list", headers={"accept": accept})


accepting("application/json", "not list text/event-stream")
accepting(STREAM, "not list application/json.")
accepting("*/*", "application/json or text/event-stream")
accepting('application/json;x="a,text/event-stream"', "not list text/event-stream")
accepting(ABSENT, "no Accept header")
accepting("text/*, application/*", "a wildcard does not count")


def posts_to(t, path):
    t.request("ping", headers={"accept": "*/*"}, target=path).http_response(202)


@silent("post_accepts_json_and_stream", revisions=WITH_SESSIONS, forced=NO_REVISION_SHOWN)
@silent("request_gets_json_or_stream", revisions=WITH_SESSIONS, forced=NO_REVISION_SHOWN)
def recording_may_have_missed_the_endpoint_event(t):
    posts_to(t, "/messages/?session_id=1")


@breaks("post_accepts_json_and_stream", revisions=WITH_SESSIONS, forced=NO_REVISION_SHOWN)
def recording_starts_late_on_an_ordinary_path(t):
    posts_to(t, "/mcp")


@breaks(
    "post_accepts_json_and_stream",
    revisions=WITH_SESSIONS,
    forced=NO_REVISION_SHOWN,
    also=["request_gets_json_or_stream"],
)
def session_id_rules_out_the_older_transport(t):
    posts_to(midway(t), "/messages")


@breaks("get_accepts_stream", says=STREAM)
def get_accepts_anything(t):
    t.open().http_request("GET", {"accept": "*/*"}).http_response(406)


@keeps("get_accepts_stream")
@keeps("get_gets_stream_or_405")
def get_owes_one_type_and_delete_none(t):
    t.open().http_request("GET", {"accept": STREAM}).http_response(405)
    t.http_request("DELETE", {"accept": ABSENT}).http_response(204)


@breaks("message_is_not_a_batch", revisions=("2025-06-18", "2025-11-25", *STATELESS_REVISIONS))
def batch_in_a_post(t):
    t.open().request("tools/list")
    t.events[-1]["payload"] = [t.events[-1]["payload"]]
    t.http_response(400)


@breaks("payload_is_a_message", revisions=(*WITH_SESSIONS, *STATELESS_REVISIONS))
def text_in_a_post(t):
    t.open().http_request().client("hello", raw=True).http_response(400)


@breaks("payload_is_a_message", revisions=(*WITH_SESSIONS, *STATELESS_REVISIONS), says="cut short")
def event_is_cut_short_in_a_plain_recording(t):
    t.open().request("tools/list").http_response(200, STREAM)
    t.server('{"jsonrpc":"2.0","id').unnumbered()


@breaks("batch_holds_calls_or_responses")
def mixed_batch_in_a_post(t):
    t.open().request("tools/list").server_request("ping").http_request()
    t.client(
        [
            {"jsonrpc": "2.0", "id": "s1", "result": {}},
            {"jsonrpc": "2.0", "id": 0, "method": "ping"},
        ]
    )


@keeps("batch_holds_calls_or_responses")
@keeps("message_has_its_own_post", revisions=("2025-03-26",))
def batch_of_requests_in_a_post(t):
    t.open().http_request().client([{"jsonrpc": "2.0", "id": n, "method": "ping"} for n in "ab"])


@breaks("client_sends_no_response")
def client_posts_a_response(t):
    t.open().client_result()


@breaks("server_sends_no_request")
def server_asks_on_a_stream(t):
    t.open().request("tools/list").server_request("roots/list")


@keeps("message_is_not_a_batch")
@keeps("payload_is_a_message")
@keeps("client_sends_no_response")
@keeps("server_sends_no_request")
def plain_exchange(t):
    t.open().call("tools/list", result={"tools": []})


@silent("message_has_its_own_post")
def plain_recording_does_not_tell_posts_apart(t):
    t.open().request("tools/list").client({"jsonrpc": "2.0", "method": "notifications/example"})
    t.unnumbered()


@silent("endpoint_takes_post", revisions=WITH_SESSIONS)
def server_of_the_older_transport_refuses_the_first_post(t):
    t.request("initialize", initialize_params(t)).http_response(405)
