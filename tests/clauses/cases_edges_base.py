"""Traces on either side of the guards and limits in the checks on the base protocol."""

from mcp_trace.revisions import LEGACY, MODERN
from tests.clauses.asking import variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_envelope import TOOLS, ask, edit
from tests.clauses.cases_framing import BATCHES, gather
from tests.clauses.cases_ids import NO_ID, listed
from tests.clauses.cases_lifecycle import confirm, hello, welcome
from tests.clauses.cases_metadata import declare_extension, keys, lacking_capabilities, meta_cases
from tests.clauses.cases_unanswered import CLOSING, IN_TIME, asking, crash, give_up, stopped
from tests.clauses.cases_versioning import OLD, ask_in, refuse
from tests.traces import ABSENT, META

STREAMABLE = LEGACY[1:]
REFUSED = "unsupported_version_is_refused"
EXITS = "server_exits_when_input_ends"


@breaks("message_is_not_a_batch", revisions=["2025-06-18"], says="server")
def batch_of_requests_is_no_answer_in_kind(t):
    gather(t.open().request("ping", deliberate=True), 1)
    gather(t.server_request("ping"), 1)


@silent("array_of_responses_answers_a_batch")
def server_batches_its_own_requests(t):
    gather(t.open().server_request("ping"), 1)


@silent("array_of_responses_answers_a_batch", http=True)
def stream_gathers_a_lone_response(t):
    gather(t.open().request("ping").http_response(200, "text/event-stream").result(), 1)


def batch_is_refused(t, members, change):
    edit(t.open().request("ping", **members), **change)
    gather(t, 1).http_response(400)


variants(
    silent("batch_is_accepted", http=True, also=["message_follows_jsonrpc"]),
    batch_is_refused,
    ({"deliberate": True}, {}),
    ({}, {"jsonrpc": "1.0"}),
)


@silent("batch_is_accepted", http=True, also=["session_id_is_sent"])
def batch_without_its_session_is_refused(t):
    batch_is_refused(t, {"headers": {"mcp-session-id": ABSENT}}, {})


@silent("batch_is_accepted", revisions=BATCHES)
def error_without_an_id_may_be_for_the_garbled_line(t):
    gather(t.open().client("{", raw=True, deliberate=True).request("ping"), 1).server(NO_ID)


@keeps("message_follows_jsonrpc", revisions=LEGACY, also=["request_has_its_shape"])
def parameters_by_position_are_sound_json_rpc(t):
    ask(t, params=[1])


@silent("response_has_one_outcome", http=True)
@silent("error_code_is_integer", http=True)
def refusal_page_has_an_error_of_its_own_kind(t):
    page = {"jsonrpc": "2.0", "result": None, "error": {"code": "busy", "message": "Busy"}}
    t.open().request("tools/list").http_response(503).server(page)


@breaks("error_has_code_and_message", says="a string, not an object")
def error_as_text(t):
    edit(t.open().request("tools/list").error(-32603), error="code and message")


def discovery_gets(t, code, members):
    t.request("server/discover", **members).error(code)


variants(
    silent("discovery_is_implemented", forced=True),
    discovery_gets,
    (-32603, {}),
    (-32600, {"deliberate": True}),
    (-32602, {"params": {"odd": 1}}),
)
variants(
    breaks("discovery_is_implemented", forced=True),
    discovery_gets,
    (-32601, {"params": {"odd": 1}}),
)


@keeps("discovery_is_implemented")
def second_discovery_is_refused(t):
    discovery_gets(t.open(), -32602, {})


@keeps("initialize_comes_first")
def client_of_both_eras_probes_and_gives_up(t):
    meta = {f"{META}protocolVersion": MODERN, f"{META}clientCapabilities": {}}
    t.request("server/discover", {"_meta": meta}, id="probe")
    t.notify("notifications/cancelled", {"requestId": "probe"}).open()


@keeps("client_waits_for_initialize_result", forced=True)
def request_after_a_refused_handshake_does_not_jump_it(t):
    hello(t).error(-32602, "Only 2024-11-05 is supported.").request("tools/list").error(-32600)
    confirm(welcome(hello(t))).call("tools/list", result=TOOLS)


@breaks("client_sends_initialized")
def client_pings_and_leaves_unconfirmed(t):
    welcome(hello(t)).call("ping").close("client")


@silent("client_sends_initialized")
def tester_asks_before_confirming(t):
    welcome(hello(t)).request("tools/list", deliberate=True).result(TOOLS)


meta_cases("meta_key_prefix_is_reverse_dns", keys("shop.example.com/a"), keys("com.example.org/a"))
meta_cases("meta_key_prefix_is_reverse_dns", keys("example.dev/a"), keys("cloud.example.dev/a"))

ODD = {"_meta": {"_private": 1}}


@breaks("meta_key_name_is_valid")
def odd_key_in_a_prompts_content(t):
    message = {"role": "user", "content": {"type": "text", "text": "Hello"} | ODD}
    t.open().call("prompts/get", {"name": "greet"}, {"messages": [message]})


@breaks("meta_key_name_is_valid")
def odd_key_in_an_embedded_resource(t):
    block = {"type": "resource", "resource": {"uri": "note://a", "text": "a"} | ODD}
    t.open().call("tools/call", {"name": "read"}, {"content": [block]})


@keeps("meta_key_name_is_valid")
def sound_key_in_a_content_block(t):
    block = {"type": "text", "text": "Hello", "_meta": {"private": 1}}
    t.open().call("tools/call", {"name": "greet"}, {"content": [block]})


variants(breaks("extension_identifier_is_valid"), declare_extension, ("1com.example/a", "server"))


@silent("missing_meta_is_refused")
def method_is_refused_before_its_metadata_is_read(t):
    lacking_capabilities(t, deliberate=True).error(-32601)


@silent("missing_meta_is_refused", http=True)
def gateway_refuses_before_the_metadata_is_read(t):
    lacking_capabilities(t, deliberate=True).error(-32603, status=503)


def versionless_is_served(t, versions):
    t.call("server/discover", result={"supportedVersions": versions, "capabilities": {"tools": {}}})
    t.request("tools/list", {"_meta": {f"{META}protocolVersion": ABSENT}}, deliberate=True)
    t.result(TOOLS)


variants(breaks("missing_meta_is_refused"), versionless_is_served, [MODERN])
variants(silent("missing_meta_is_refused"), versionless_is_served, [MODERN, LEGACY[-1]])


@breaks("result_has_a_type", says="not a string")
def result_type_as_a_number(t):
    t.open().call("tools/call", {"name": "add"}, {"content": [], "resultType": 1})


@keeps("server_answers_with_a_supported_version", forced=True)
def unknown_version_gets_a_counter_offer(t):
    welcome(hello(t, protocolVersion="2031-01-01"))


@keeps("request_id_is_unused", http=True, revisions=STREAMABLE)
def server_without_sessions_counts_afresh_on_each_stream(t):
    t.open(session_id=None)
    for _ in range(2):
        t.request("tools/list", id=f"list-{t.exchange}").server_request("ping").client_result()
        t.result(TOOLS)


@breaks("request_id_is_unused", revisions=LEGACY)
def id_of_a_refused_request_is_used_again(t):
    listed(t.open().request("tools/list", id=70).error(-32603), 70)


@breaks("request_id_is_unused", revisions=LEGACY)
@breaks("request_id_is_not_in_flight")
def stdio_loses_nothing_that_has_to_be_sent_again(t):
    t.open().request("tools/list", id="a").request("tools/list", id="a")


def sent_twice(t, second):
    t.open().request("tools/list", id=70).request(second, id=70)


variants(keeps("request_id_is_unused", http=True, revisions=STREAMABLE), sent_twice, "tools/list")
variants(breaks("request_id_is_unused", http=True, revisions=STREAMABLE), sent_twice, "ping")


@silent("error_answers_an_open_request")
def deliberately_faulty_request_is_refused_without_its_id(t):
    t.open().request("tools/list", deliberate=True).server(NO_ID)


@silent(EXITS)
def server_is_still_at_work_when_it_is_stopped(t):
    stopped(t, 9)
    ending, t.events = t.events[-2:], t.events[:-2]
    t.request("tools/list")
    t.events += [event | {"seq": len(t.events) + n} for n, event in enumerate(ending)]


variants(breaks(EXITS), stopped, 4)
variants(silent(EXITS), stopped, 3)


def states(count):
    return {"tracestate": ",".join(f"v{n}=1" for n in range(count))}


meta_cases(
    "trace_context_is_valid", [states(33), {"baggage": "a b=1"}], [states(32), {"baggage": ""}]
)


@breaks(CLOSING, says="and 1 more")
def crash_in_two_calls(t):
    crash(asking(t).request("prompts/list"))


@keeps(CLOSING, also=["message_follows_jsonrpc"])
def malformed_request_is_owed_no_answer(t):
    ask(t, jsonrpc="1.0")
    crash(t)


@keeps(CLOSING, http=True)
@keeps(IN_TIME, http=True)
def refusal_by_status_is_an_answer(t):
    give_up(asking(t).http_response(503, "text/plain"))
    t.request("tools/list").http_response(503, "text/plain").close()


@keeps(IN_TIME)
def client_gives_up_with_nothing_asked(t):
    give_up(t.open())


@breaks("unsupported_version_error_lists_versions")
def versions_as_numbers(t):
    refuse(t, [20260728])


@breaks(REFUSED, forced=True)
def version_older_than_the_protocol_is_served(t):
    ask_in(t, OLD).result(TOOLS)


def old_version_gets(t, code, status):
    ask_in(t.open(), OLD, deliberate=True).error(code, status=status)


variants(silent(REFUSED), old_version_gets, (-32601, 200))
variants(silent(REFUSED, http=True), old_version_gets, (-32603, 503))


@silent(REFUSED)
def old_version_is_refused_for_its_parameters(t):
    params = {"cursor": "odd", "_meta": {f"{META}protocolVersion": OLD}}
    t.open().request("tools/list", params, deliberate=True).error(-32602)


@breaks("client_picks_a_listed_version")
def only_client_ignores_the_list_under_another_name(t):
    ask_in(refuse(t), "2031-01-01")
    t.events[-1]["payload"]["params"]["_meta"][f"{META}clientInfo"] = {"name": "b", "version": "1"}
