from tests.clauses.cases import breaks, keeps, silent
from tests.traces import ABSENT, META

STREAM = "text/event-stream"
FOREIGN = {"origin": "https://elsewhere.invalid"}
COMPLETE = {"resultType": "complete"}
LEGACY = ("2025-03-26", "2025-06-18", "2025-11-25")


def send_by(t, verb):
    t.open().request("tools/list")
    t.events[-2]["method"] = verb


@breaks("message_rides_post", http=True, says="PUT")
def request_sent_by_put(t):
    send_by(t, "PUT")


@breaks("message_rides_post", http=True, says="GET")
def server_that_serves_a_message_sent_by_get_owes_no_stream(t):
    send_by(t, "GET")
    t.result({"tools": []})


@keeps("message_rides_post", http=True)
def verb_in_lower_case(t):
    send_by(t, "post")


@silent("message_rides_post")
def stdio_has_no_verbs(t):
    t.open()


@silent("message_rides_post", http=True)
@silent("post_accepts_json_and_stream", http=True)
@silent("get_accepts_stream", http=True)
def no_verb_was_recorded(t):
    t.open().request("tools/list", headers={"accept": ABSENT})
    for event in t.events:
        event.pop("method", None)
        del event["exchange"]


@breaks("message_has_its_own_post", http=True)
def two_messages_in_one_post(t):
    t.open().request("tools/list").client(t.events[-1]["payload"] | {"id": "second"})


@keeps("message_has_its_own_post", http=True)
@keeps("post_accepts_json_and_stream", http=True)
@keeps("request_gets_json_or_stream", http=True)
@keeps("endpoint_takes_post", http=True)
def case_order_spaces_and_parameters(t):
    t.open().request("tools/list", headers={"accept": " Text/Event-Stream;q=0 ,APPLICATION/json"})
    t.http_response(media="Application/JSON; charset=utf-8").result({"tools": []})


def accepting(accept, says):
    @breaks("post_accepts_json_and_stream", http=True, says=says)
    def post_accepts_too_little(t):
        t.open().request("tools/list", headers={"accept": accept})


accepting("application/json", "not list text/event-stream")
accepting(STREAM, "not list application/json.")
accepting("*/*", "application/json or text/event-stream")
accepting('application/json;x="a,text/event-stream"', "not list text/event-stream")
accepting(ABSENT, "no Accept header")


@breaks("get_accepts_stream", http=True, says=STREAM)
def get_accepts_anything(t):
    t.open().http_request("GET", {"accept": "*/*"}).http_response(406)


@keeps("get_accepts_stream", http=True)
@keeps("get_gets_stream_or_405", http=True)
def get_owes_one_type_and_delete_none(t):
    t.open().http_request("GET", {"accept": STREAM}).http_response(405)
    t.http_request("DELETE", {"accept": ABSENT}).http_response(204)


@breaks("get_gets_stream_or_405", http=True, says="text/html")
def get_is_answered_with_a_page(t):
    t.open().http_request("GET").http_response(200, "text/html")


def get_is_not_found(t):
    return t.open().http_request("GET").http_response(404)


@breaks("get_on_a_live_session_is_found", http=True, says="404")
def get_has_no_route_though_the_session_lives(t):
    get_is_not_found(t).call("tools/call", {"name": "add"}, {"content": []})


@breaks("get_on_a_live_session_is_found", http=True)
def get_has_no_route_and_the_session_is_deleted(t):
    get_is_not_found(t).http_request("DELETE").http_response(200)


@keeps("get_on_a_live_session_is_found", http=True)
def get_finds_the_session_over(t):
    get_is_not_found(t).request("ping").http_response(404)


@silent("get_on_a_live_session_is_found", http=True)
def request_crosses_the_get_that_is_not_found(t):
    t.open().request("ping").http_request("GET").http_response(404).result()


@breaks("get_gets_stream_or_405", http=True, says="404")
def stateless_server_has_no_get_route(t):
    t.open(session_id=None).http_request("GET").http_response(404)


@breaks("get_gets_stream_or_405", http=True, says="400")
def sound_get_is_a_bad_request(t):
    t.open().http_request("GET").http_response(400)


@breaks("get_gets_stream_or_405", http=True, says="204")
def get_has_no_content(t):
    del t.open().http_request("GET").http_response(204).events[-1]["headers"]


@silent("get_gets_stream_or_405", http=True)
def get_is_refused_for_other_reasons(t):
    t.open().http_request("GET").http_response(401).http_request("GET").http_response(409)
    t.http_request("GET", {"last-event-id": "7"}).http_response(400)
    t.http_request("GET").http_response(404)


def post_notification(t):
    params = {"requestId": "unknown"}
    t.open().http_request()
    return t.client({"jsonrpc": "2.0", "method": "notifications/example", "params": params})


@breaks("accepted_input_gets_empty_202", http=True, says="204")
def notification_gets_204(t):
    post_notification(t).http_response(204)


@breaks("accepted_input_gets_empty_202", http=True, forced=True, says="200")
def recorder_keeps_no_request_heads(t):
    del post_notification(t).http_response(200).events[:-2]
    t.unnumbered()


@breaks("accepted_input_gets_empty_202", http=True, says="has a body")
def accepted_with_a_word(t):
    post_notification(t).http_response(202).server("Accepted", raw=True)


@breaks("accepted_input_gets_empty_202", http=True, says="has a body")
def accepted_with_a_length(t):
    post_notification(t).http_response(202, headers={"content-length": "8"})


@breaks("posted_notification_gets_no_result", http=True, says="status 200")
def notification_gets_a_result(t):
    post_notification(t).http_response(200).server({"jsonrpc": "2.0", "id": 0, "result": COMPLETE})


@breaks("posted_notification_gets_no_result", http=True, says="status 202")
def accepted_with_a_result_in_a_plain_recording(t):
    del post_notification(t).http_response(202).events[-1]["headers"]
    t.server({"jsonrpc": "2.0", "id": None, "result": COMPLETE}).unnumbered()


@keeps("posted_notification_gets_no_result", http=True)
@keeps("accepted_input_gets_empty_202", http=True)
def accepted_with_no_length(t):
    post_notification(t).http_response(202, headers={"content-length": "0"})


REFUSAL = {"jsonrpc": "2.0", "error": {"code": -32600, "message": "Refused"}}


@breaks("refused_input_gets_error_status", http=True, says="200")
def notification_is_refused_under_200(t):
    post_notification(t).http_response(200).server(REFUSAL)


@keeps("refused_input_gets_error_status", http=True)
def notification_is_refused_under_400(t):
    post_notification(t).http_response(400).server(REFUSAL)


@breaks("request_gets_json_or_stream", http=True, says="text/plain")
def answer_is_plain_text(t):
    t.open().request("tools/list").http_response(200, "text/plain").result({"tools": []})


@breaks("request_gets_json_or_stream", http=True, says="text/html")
def answer_is_a_web_page(t):
    t.open().request("tools/list").http_response(200, "text/html").server("<p>", raw=True).close()


@breaks("request_gets_json_or_stream", http=True, says="text/html")
def answer_is_an_empty_web_page(t):
    t.open().request("tools/list").http_response(200, "text/html").close()


@breaks("request_gets_json_or_stream", http=True, says="202")
def request_is_only_accepted(t):
    t.open().request("tools/list").http_response(202)


@breaks("endpoint_takes_post", http=True)
def endpoint_stops_taking_posts(t):
    t.open().request("tools/list").http_response(405)


@breaks("stream_turns_off_buffering", http=True)
def stream_may_be_buffered(t):
    t.open().request("tools/list").http_response(200, STREAM, {"x-accel-buffering": ABSENT})


@keeps("stream_turns_off_buffering", http=True)
def stream_is_not_buffered(t):
    t.open().request("tools/list").http_response(200, STREAM, {"x-accel-buffering": "No"})


@breaks("foreign_origin_is_refused", http=True, says="elsewhere.invalid")
def foreign_origin_is_served(t):
    t.open().request("tools/list", headers=FOREIGN, deliberate=True).result({"tools": []})


@breaks("foreign_origin_gets_403", http=True, says="400")
@keeps("foreign_origin_is_refused", http=True, revisions=("2024-11-05", "2025-06-18"))
def foreign_origin_gets_400(t):
    t.open().request("tools/list", headers=FOREIGN, deliberate=True).http_response(400)


@keeps("foreign_origin_is_refused", http=True)
@keeps("foreign_origin_gets_403", http=True)
def foreign_origin_is_forbidden(t):
    t.open().request("tools/list", headers=FOREIGN, deliberate=True).http_response(403)


def served_from(origin):
    def origin_is_served(t):
        t.open().request("tools/list", headers={"origin": origin}).result({"tools": []})

    return origin_is_served


breaks("foreign_origin_is_refused", http=True)(served_from("http://evil.example.com"))
breaks("foreign_origin_is_refused", http=True)(served_from("not an origin"))
silent("foreign_origin_is_refused", http=True)(served_from("https://evilmartians.example"))
silent("foreign_origin_is_refused", http=True)(served_from("vscode-file://vscode-app"))


@breaks("foreign_origin_is_refused", http=True, revisions=LEGACY)
def origin_is_forbidden_for_one_verb_only(t):
    t.open().request("tools/list", headers=FOREIGN).error(-32000, "Invalid Origin", status=403)
    t.http_request("GET", FOREIGN).http_response(200, STREAM)


@silent("foreign_origin_is_refused", http=True)
def the_clients_own_origin_rides_on_a_deliberate_request(t):
    t.open().request("tools/list", headers=FOREIGN).result({"tools": []})
    t.request("tools/list", headers=FOREIGN, deliberate=True).result({"tools": []})


@breaks("unknown_method_gets_404", http=True, says="200")
def unknown_method_under_200(t):
    t.open().request("example/unknown").error(-32601)


@breaks("unknown_method_gets_404", http=True, says="not -32601")
def unknown_method_is_called_invalid(t):
    t.open().request("example/unknown").error(-32600, "Invalid method")


@breaks("unknown_method_gets_404", http=True, says="not -32601")
def unknown_method_with_another_code(t):
    t.open().request("example/unknown").error(-32603, "Unknown method", status=404)


@keeps("unknown_method_gets_404", http=True)
def unknown_method_under_404(t):
    t.open().request("example/unknown").error(-32601, status=404)


@breaks("modern_server_has_no_sessions", http=True, says="GET")
def modern_server_opens_a_get_stream(t):
    t.open().http_request("GET").http_response(200, STREAM)


@breaks("modern_server_has_no_sessions", http=True, says="Mcp-Session-Id")
def modern_server_mints_a_session(t):
    t.open().request("tools/list").http_response(headers={"mcp-session-id": "0c9e4b7a5d1f48e2"})


@keeps("modern_server_has_no_sessions", http=True)
def modern_server_refuses_delete(t):
    t.open().http_request("DELETE").http_response(405)


def refuse_as_modern(t):
    t.open().request("tools/list").error(-32020, status=400)


@breaks("modern_error_starts_no_fallback", http=True, forced=True)
def falls_back_on_a_modern_error(t):
    refuse_as_modern(t)
    info = t.events[1]["payload"]["params"]["_meta"][f"{META}clientInfo"]
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info}
    headers = {"mcp-protocol-version": ABSENT, "mcp-method": ABSENT}
    t.request("initialize", hello | {"_meta": ABSENT}, headers=headers)


@keeps("modern_error_starts_no_fallback", http=True)
def stays_modern_after_a_modern_error(t):
    refuse_as_modern(t)
    t.request("tools/list")


# The checks below are shared with the clauses on messages.


@breaks("message_is_not_a_batch", http=True, revisions=("2025-06-18", "2025-11-25", "2026-07-28"))
def batch_in_a_post(t):
    t.open().request("tools/list")
    t.events[-1]["payload"] = [t.events[-1]["payload"]]
    t.http_response(400)


@breaks("payload_is_a_message", http=True, revisions=(*LEGACY, "2026-07-28"))
def text_in_a_post(t):
    t.open().http_request().client("hello", raw=True).http_response(400)


@breaks("payload_is_a_message", http=True, revisions=(*LEGACY, "2026-07-28"), says="cut short")
def event_is_cut_short_in_a_plain_recording(t):
    t.open().request("tools/list").http_response(200, STREAM)
    t.server('{"jsonrpc":"2.0","id').unnumbered()


@breaks("batch_holds_calls_or_responses", http=True)
def mixed_batch_in_a_post(t):
    t.open().request("tools/list").server_request("ping").http_request()
    t.client(
        [
            {"jsonrpc": "2.0", "id": "s1", "result": {}},
            {"jsonrpc": "2.0", "id": 0, "method": "ping"},
        ]
    )


@keeps("batch_holds_calls_or_responses", http=True)
@keeps("message_has_its_own_post", http=True, revisions=("2025-03-26",))
def batch_of_requests_in_a_post(t):
    t.open().http_request().client([{"jsonrpc": "2.0", "id": n, "method": "ping"} for n in "ab"])


@breaks("client_sends_no_response", http=True)
def client_posts_a_response(t):
    t.open().client_result()


@breaks("server_sends_no_request", http=True)
def server_asks_on_a_stream(t):
    t.open().request("tools/list").server_request("roots/list")


@keeps("message_is_not_a_batch", http=True)
@keeps("payload_is_a_message", http=True)
@keeps("client_sends_no_response", http=True)
@keeps("server_sends_no_request", http=True)
def plain_exchange(t):
    t.open().call("tools/list", result={"tools": []})
