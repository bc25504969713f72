from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS
from tests.clauses.asking import variants
from tests.clauses.cases import (
    NO_REVISION_SHOWN,
    OTHER_REVISION,
    UNKNOWN_REVISION,
    breaks,
    keeps,
    silent,
)
from tests.clauses.cases_envelope import edit
from tests.clauses.cases_framing import STREAMABLE
from tests.traces import ABSENT, INFO, LATEST_STATELESS, META, SERVER_CAPABILITIES, present

TOOLS = {"tools": []}
OLDER = ["2024-11-05", "2025-03-26", "2025-06-18"]


def send_initialize(t, deliberate=None, **changes):
    params = {"protocolVersion": t.revision, "capabilities": {"roots": {}}, "clientInfo": INFO}
    return t.request("initialize", params | changes, id="hello", deliberate=deliberate)


def answer_initialize(t, **changes):
    result = {"protocolVersion": t.revision, "capabilities": SERVER_CAPABILITIES}
    return t.result(present(result | {"serverInfo": INFO} | changes), id="hello")


def send_initialized(t):
    return t.notify("notifications/initialized")


@keeps("initialize_comes_first")
@keeps("initialize_comes_first", http=True)
@keeps("initialize_names_a_version")
@keeps("initialize_introduces_client")
@keeps("initialize_result_introduces_server")
@keeps("server_answers_with_a_supported_version")
@keeps("client_waits_for_initialize_result")
@keeps("server_waits_for_initialized")
def ordinary_session(t):
    t.open().request("tools/list").server_request("roots/list")


@breaks("initialize_comes_first", forced=NO_REVISION_SHOWN)
def no_handshake(t):
    t.call("tools/list", result=TOOLS)


@breaks("initialize_comes_first")
def handshake_comes_late(t):
    t.request("tools/list").error(-32600).open()


@keeps("initialize_comes_first")
def ping_ahead_of_the_handshake(t):
    t.call("ping").open()


@keeps("initialize_comes_first")
@keeps("initialize_comes_first", forced=True)
def probe_and_fallback(t):
    t.stateless = True
    t.request("server/discover").error(-32601)
    t.stateless = False
    t.open()


@silent("initialize_comes_first", http=True, forced=True)
def http_recording_starts_in_mid_flow(t):
    t.call(
        "tools/list",
        result=TOOLS,
    )
    t.events[0]["headers"]["mcp-protocol-version"] = t.revision


@keeps("initialize_comes_first")
def client_of_both_eras_probes_and_gives_up(t):
    meta = {f"{META}protocolVersion": LATEST_STATELESS, f"{META}clientCapabilities": {}}
    t.request("server/discover", {"_meta": meta}, id="probe")
    t.notify("notifications/cancelled", {"requestId": "probe"}).open()


@keeps("initialize_comes_first", also=["request_id_is_string_or_integer"])
def initialize_without_an_id_is_sent_again(t):
    send_initialize(t).events[0]["payload"].pop("id")
    t.open()


@silent(
    "initialize_comes_first", forced=NO_REVISION_SHOWN, also=["request_id_is_string_or_integer"]
)
def initialize_without_an_id_opens_nothing(t):
    send_initialize(t).events[0]["payload"].pop("id")


@keeps("initialize_comes_first")
def notification_of_the_stateless_era_precedes_the_handshake(t):
    t.notify("com.example/ready", {"_meta": {f"{META}protocolVersion": LATEST_STATELESS}}).open()


@breaks("initialize_names_a_version", says="20251125")
def version_as_a_number(t):
    answer_initialize(send_initialize(t, protocolVersion=20251125))


@breaks("initialize_introduces_client", says="no `clientInfo`")
def nameless_client(t):
    send_initialize(t, clientInfo=ABSENT)


@breaks("initialize_result_introduces_server", says="an array for `capabilities`")
def empty_capabilities_as_an_array(t):
    answer_initialize(send_initialize(t), capabilities=[])


@breaks("client_waits_for_initialize_result")
def request_ahead_of_the_result(t):
    send_initialized(answer_initialize(send_initialize(t).request("tools/list")))


@silent("client_waits_for_initialize_result")
@silent("server_waits_for_initialized")
def pings_during_the_handshake(t):
    send_initialized(answer_initialize(send_initialize(t).request("ping")).server_request("ping"))


@keeps("client_waits_for_initialize_result", forced=True)
def request_after_a_refused_handshake_does_not_jump_it(t):
    send_initialize(t).error(-32602, "Only 2024-11-05 is supported.").request("tools/list").error(
        -32600
    )
    send_initialized(answer_initialize(send_initialize(t))).call("tools/list", result=TOOLS)


@silent("client_waits_for_initialize_result", forced=True, also=["payload_is_a_message"])
def garbled_line_may_have_been_the_result(t):
    send_initialize(t).server('{"jsonrpc": "2.0", "id": "hel', raw=True).request("tools/list")


@breaks("server_waits_for_initialized")
def server_asks_too_soon(t):
    send_initialized(answer_initialize(send_initialize(t)).server_request("roots/list"))


@breaks("server_waits_for_initialized")
def server_asks_before_it_is_greeted(t):
    t.server_request("roots/list").open()


@breaks("server_waits_for_initialized", http=True, revisions=STREAMABLE)
def server_asks_on_the_stream_of_the_handshake(t):
    send_initialize(t).server_request("roots/list")
    answer_initialize(t)


@breaks("client_sends_initialized")
def session_goes_on_unconfirmed(t):
    answer_initialize(send_initialize(t)).call("tools/list", result=TOOLS)


@breaks("client_sends_initialized")
def session_goes_on_with_pings_alone(t):
    answer_initialize(send_initialize(t)).call("ping").call("ping")


@keeps("client_sends_initialized")
def request_just_ahead_of_the_notification(t):
    send_initialized(answer_initialize(send_initialize(t)).call("tools/list", result=TOOLS))


@silent("client_sends_initialized")
def recording_stops_before_the_notification(t):
    answer_initialize(send_initialize(t)).request("tools/list")


@silent("client_sends_initialized")
def client_declines_the_version(t):
    answer_initialize(send_initialize(t, protocolVersion="2031-01-01")).close(by="client")


@breaks("client_sends_initialized")
def client_pings_and_leaves_unconfirmed(t):
    answer_initialize(send_initialize(t)).call("ping").close("client")


@silent("client_sends_initialized")
def tester_asks_before_confirming(t):
    answer_initialize(send_initialize(t)).request("tools/list", deliberate=True).result(TOOLS)


@breaks("client_sends_initialized", http=True, revisions=STREAMABLE)
def client_pings_and_deletes_the_session_unconfirmed(t):
    del t.open().events[-3:]
    t.call("ping").http_request("DELETE").http_response(200)


@silent("client_sends_initialized", http=True, revisions=STREAMABLE)
def one_connection_closing_is_no_farewell(t):
    del t.open().events[-3:]
    t.call("ping").close("client").unnumbered()


@breaks("client_sends_initialized")
def first_request_is_answered_and_the_latest_is_not(t):
    answer_initialize(send_initialize(t)).call("tools/list", result=TOOLS).request("prompts/list")


@silent("client_sends_initialized")
def tester_asks_and_leaves_unconfirmed(t):
    answer_initialize(send_initialize(t)).request("tools/list", deliberate=True).result(
        TOOLS
    ).close("client")


@breaks("server_answers_with_a_supported_version", says="no `protocolVersion`")
def result_with_no_version(t):
    answer_initialize(send_initialize(t), protocolVersion=ABSENT)


@breaks("server_answers_with_a_supported_version", forced=UNKNOWN_REVISION, says="echoed")
def made_up_version_echoed(t):
    answer_initialize(
        send_initialize(t, deliberate=True, protocolVersion="1900-01-01"),
        protocolVersion="1900-01-01",
    )


@breaks("server_answers_with_a_supported_version", forced=UNKNOWN_REVISION, says="from 2024 on")
def version_from_before_the_protocol(t):
    answer_initialize(send_initialize(t), protocolVersion="1999-01-01")


@breaks("server_answers_with_a_supported_version", revisions=OLDER, says="2025-11-25")
def supported_version_turned_down(t):
    answer_initialize(
        send_initialize(t, protocolVersion="2025-11-25"), protocolVersion="2025-11-25"
    )
    answer_initialize(send_initialize(t, protocolVersion="2025-11-25"))


@keeps("server_answers_with_a_supported_version", revisions=OLDER)
def another_server_is_older(t):
    answer_initialize(
        send_initialize(t, protocolVersion="2025-11-25"), protocolVersion="2025-11-25"
    )
    answer_initialize(
        send_initialize(t, protocolVersion="2025-11-25"), serverInfo=INFO | {"name": "other"}
    )


@keeps("server_answers_with_a_supported_version", forced=True)
def unknown_version_gets_a_counter_offer(t):
    answer_initialize(send_initialize(t, protocolVersion="2031-01-01"))


@breaks("server_answers_with_a_supported_version", says="not a string")
def version_in_the_result_as_a_number(t):
    answer_initialize(send_initialize(t), protocolVersion=20251125)


@silent("server_answers_with_a_supported_version", also=["response_has_result_object"])
def null_for_the_whole_result(t):
    edit(answer_initialize(send_initialize(t)), result=None)


@keeps("server_answers_with_a_supported_version", also=["initialize_names_a_version"])
@silent("server_offers_its_latest_version", also=["initialize_names_a_version"])
def array_of_versions_asks_for_none(t):
    answer_initialize(send_initialize(t, protocolVersion=[t.revision]))


@keeps("server_answers_with_a_supported_version", forced=UNKNOWN_REVISION)
def draft_is_offered(t):
    answer_initialize(send_initialize(t), protocolVersion="DRAFT-2026-v1")


@breaks(
    "server_answers_with_a_supported_version", forced=UNKNOWN_REVISION, says="no protocol version"
)
def version_that_only_looks_like_a_date(t):
    answer_initialize(send_initialize(t), protocolVersion="2025-13-45")


@keeps("server_answers_with_a_supported_version", revisions=OLDER, also=["result_has_its_shape"])
def servers_without_a_name_are_not_taken_for_one(t):
    nameless = {"version": "1.0.0"}
    answer_initialize(
        send_initialize(t, protocolVersion=HANDSHAKE_REVISIONS[-1]),
        protocolVersion=HANDSHAKE_REVISIONS[-1],
        serverInfo=nameless,
    )
    answer_initialize(
        send_initialize(t, protocolVersion=HANDSHAKE_REVISIONS[-1]), serverInfo=nameless
    )


@breaks("server_offers_its_latest_version", revisions=OLDER)
def older_version_offered(t):
    answer_initialize(
        send_initialize(t, protocolVersion="2025-11-25"), protocolVersion="2025-11-25"
    )
    answer_initialize(send_initialize(t, protocolVersion="2031-01-01"))


@breaks("server_offers_its_latest_version", revisions=["2025-11-25"], forced=OTHER_REVISION)
def older_version_offered_after_listing_a_newer(t):
    send_initialize(t, protocolVersion="1.0").error(
        -32602, data={"supported": ["2025-11-25", "2024-11-05"]}
    )
    answer_initialize(
        send_initialize(t, protocolVersion="2031-01-01"), protocolVersion="2024-11-05"
    )


@keeps("server_offers_its_latest_version")
def newest_known_version_offered(t):
    answer_initialize(send_initialize(t))
    answer_initialize(send_initialize(t, protocolVersion="2031-01-01"))


@silent("server_offers_its_latest_version", revisions=OLDER)
def offer_with_nothing_to_hold_it_against(t):
    answer_initialize(send_initialize(t, protocolVersion="2025-11-25"))


@keeps("server_offers_its_latest_version", revisions=["2025-11-25"], forced=True)
def stateless_revision_cannot_be_offered_in_a_handshake(t):
    send_initialize(t, protocolVersion="1.0").error(
        -32602, data={"supported": [LATEST_STATELESS, t.revision]}
    )
    answer_initialize(send_initialize(t, protocolVersion="2031-01-01"))


@silent("server_offers_its_latest_version")
def version_is_agreed_as_asked(t):
    t.open()


@silent("initialize_result_introduces_server")
def refusal_introduces_no_server(t):
    send_initialize(t).error(-32603)


@silent(
    "initialize_introduces_client", forced=NO_REVISION_SHOWN, also=["initialize_names_a_version"]
)
def initialize_without_parameters_is_one_fault(t):
    t.request("initialize")


@silent("initialize_names_a_version", http=True, revisions=HANDSHAKE_REVISIONS[2:])
def initialize_predates_the_recording(t):
    t.open().start_recording()
    t.call("tools/list", result=TOOLS)


@silent("initialize_result_introduces_server", also=["response_has_result_object"])
def result_that_is_no_object_is_one_fault(t):
    edit(answer_initialize(send_initialize(t)), result=None)


NOT_REFUSED = "supported_version_is_not_refused"
FORMS = {"roots": {}, "elicitation": {"form": {}}}


def next_client(t, **changes):
    t.open(client={})
    if not t.http:
        t.close("client").close().event("client-to-server", "lifecycle", event="transport-open")
    t.session_id, t._opened = None, False
    return send_initialize(t, **changes)


def second_client_gets(t, code, text, status):
    next_client(t).error(code, text, status=status)


variants(
    breaks(NOT_REFUSED, http=True, says="from a second client"),
    second_client_gets,
    (-32600, "Invalid Request: Server already initialized", 400),
    (-32603, "Already connected to a transport", 500),
)
variants(
    silent(NOT_REFUSED, http=True),
    second_client_gets,
    (-32600, "Too many sessions", 400),
    (-32603, "The database is down", 500),
    (-32000, "Already serving a client", 503),
    (-32000, "One client at a time, and one is already here", 400),
)


@breaks(NOT_REFUSED, says="over a capability")
@breaks(NOT_REFUSED, http=True, says="over a capability")
def member_of_a_capability_is_refused(t):
    next_client(t, capabilities=FORMS).error(-32603, 'Unrecognized field "form"')


@keeps(NOT_REFUSED, http=True)
def second_client_is_welcome(t):
    answer_initialize(next_client(t))


@silent(NOT_REFUSED)
def one_process_is_initialized_twice(t):
    send_initialize(t.open()).error(-32600, "Already initialized")


@silent(NOT_REFUSED, http=True)
def session_is_initialized_twice(t):
    send_initialize(t.open()).error(-32600, "Already initialized", status=400)
