from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, REVISIONS
from tests.clauses.asking import variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_envelope import edit
from tests.clauses.cases_framing import STREAM
from tests.clauses.cases_lifecycle import answer_initialize, send_initialize
from tests.traces import SESSION_ID

STREAMABLE = REVISIONS[1:]
TOOLS = {"tools": []}


def listed(t, id):
    return t.request("tools/list", id=id).result(TOOLS)


@breaks("request_id_is_unused")
@breaks("request_id_is_unused", http=True)
@keeps("request_id_is_not_in_flight")
def id_used_again_after_its_answer(t):
    listed(listed(listed(t.open(), 70), 72), 70.0)


@breaks("request_id_is_unused")
def server_uses_a_string_again(t):
    t.open().server_request("ping").client_result().server_request("ping")


@keeps("request_id_is_unused")
def a_number_a_string_and_the_peers_id_all_differ(t):
    listed(listed(t.open(), 70), "70").server_request("ping", id=70)


@keeps("request_id_is_unused", http=True, revisions=STREAMABLE)
def sent_again_after_a_redirect(t):
    t.open().request("tools/list", id=70).http_response(307, headers={"location": "/mcp/"})
    listed(t, 70)


@keeps("request_id_is_unused", also=["error_answers_an_open_request"])
@keeps("request_id_is_unused", http=True, also=["error_answers_an_open_request"])
def sent_again_after_an_error_with_no_id(t):
    edit(t.open().request("tools/list", id=70).error(-32603), id=None)
    listed(t, 70)


@keeps("request_id_is_unused", http=True, revisions=STREAMABLE)
def two_sessions_use_the_same_ids(t):
    listed(t.open(), 70)
    listed(t.open(session_id=SESSION_ID[:-4] + "7be1"), 70)


@breaks("request_id_is_unused")
@breaks("request_id_is_not_in_flight")
def id_used_twice_at_once(t):
    t.open().request("tools/list", id=70).request("prompts/list", id=70).result(TOOLS)


@silent("request_id_is_not_in_flight", http=True)
def two_modern_clients_use_one_id(t):
    t.open().request("tools/list", id=70).request("prompts/list", id=70)


@keeps("request_id_is_not_in_flight")
def id_used_again_after_a_cancellation(t):
    t.open().request("tools/list", id=70).notify("notifications/cancelled", {"requestId": 70})
    t.request("tools/list", id=70)


@keeps("request_id_is_not_in_flight", also=["payload_is_a_message"])
def garbled_line_may_have_freed_the_id(t):
    t.open().request("tools/list", id=70).server('{"jsonrpc": "2.0", "id": 70, "res', raw=True)
    t.request("tools/list", id=70)


@keeps("request_id_is_unused")
def unanswered_initialize_is_sent_to_a_new_process(t):
    t.open().events.insert(0, dict(t.events[0]))
    for seq, event in enumerate(t.events):
        event["seq"] = seq


@keeps("request_id_is_unused", http=True, revisions=STREAMABLE)
def server_without_sessions_counts_afresh_on_each_stream(t):
    t.open(session_id=None)
    for _ in range(2):
        t.request("tools/list", id=f"list-{t.exchange}").server_request("ping").client_result()
        t.result(TOOLS)


@breaks("request_id_is_unused", revisions=HANDSHAKE_REVISIONS)
def id_of_a_refused_request_is_used_again(t):
    listed(t.open().request("tools/list", id=70).error(-32603), 70)


@breaks("request_id_is_unused", revisions=HANDSHAKE_REVISIONS)
@breaks("request_id_is_not_in_flight")
def stdio_loses_nothing_that_has_to_be_sent_again(t):
    t.open().request("tools/list", id="a").request("tools/list", id="a")


def sent_twice(t, second):
    t.open().request("tools/list", id=70).request(second, id=70)


variants(keeps("request_id_is_unused", http=True, revisions=STREAMABLE), sent_twice, "tools/list")
variants(breaks("request_id_is_unused", http=True, revisions=STREAMABLE), sent_twice, "ping")


@keeps("request_id_is_unused", http=True, revisions=STREAMABLE)
def refused_initialize_is_sent_again_under_its_id(t):
    send_initialize(t, protocolVersion="2031-01-01").error(
        -32602, "Only older versions are supported."
    )
    answer_initialize(send_initialize(t))


@breaks("request_id_is_unused")
def id_of_a_ping_is_used_again_before_the_handshake(t):
    t.request("ping", id=70).result().request("ping", id=70).result().open()


@breaks("request_id_is_unused", http=True, revisions=STREAMABLE)
def server_uses_an_id_again_on_another_stream(t):
    t.open()
    for _ in range(2):
        t.request("tools/list").server_request("ping").client_result().result(TOOLS)


@breaks("request_id_is_unused", http=True, revisions=STREAMABLE)
def request_is_sent_again_though_its_stream_is_open(t):
    t.open().request("tools/list", id=70).http_response(200, STREAM).request("tools/list", id=70)


@breaks("request_id_is_unused")
def server_repeats_a_request_on_stdio(t):
    t.open().server_request("ping").server_request("ping")


@keeps("request_id_is_unused", http=True, revisions=STREAMABLE)
def resumed_stream_replays_a_request_that_was_answered(t):
    t.open().request("tools/list").server_request("ping", sse={"id": "2"}, sse_before=[{"id": "1"}])
    t.close("client").client_result().http_request("GET", {"last-event-id": "1"})
    t.server_request("ping", exchange=t.exchange, sse={"id": "2"})


@silent("request_id_is_unused", http=True, revisions=HANDSHAKE_REVISIONS[2:])
def ids_too_long_to_remember(t):
    t.open().start_recording()
    listed(listed(t, "a" * 1000), "a" * 1000)
