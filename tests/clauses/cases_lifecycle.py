from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, MODERN
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_envelope import edit
from tests.clauses.cases_framing import STREAMABLE
from tests.traces import ABSENT, INFO, META, SERVER_CAPABILITIES, present

TOOLS = {"tools": []}
OLDER = ["2024-11-05", "2025-03-26", "2025-06-18"]


def hello(t, deliberate=None, **changes):
    params = {"protocolVersion": t.revision, "capabilities": {"roots": {}}, "clientInfo": INFO}
    return t.request("initialize", params | changes, id="hello", deliberate=deliberate)


def welcome(t, **changes):
    result = {"protocolVersion": t.revision, "capabilities": SERVER_CAPABILITIES}
    return t.result(present(result | {"serverInfo": INFO} | changes), id="hello")


def confirm(t):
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


@breaks("initialize_comes_first", forced=True)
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
    t.modern = True
    t.request("server/discover").error(-32601)
    t.modern = False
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
    meta = {f"{META}protocolVersion": MODERN, f"{META}clientCapabilities": {}}
    t.request("server/discover", {"_meta": meta}, id="probe")
    t.notify("notifications/cancelled", {"requestId": "probe"}).open()


@keeps("initialize_comes_first", also=["request_id_is_string_or_integer"])
def initialize_without_an_id_is_sent_again(t):
    hello(t).events[0]["payload"].pop("id")
    t.open()


@silent("initialize_comes_first", forced=True, also=["request_id_is_string_or_integer"])
def initialize_without_an_id_opens_nothing(t):
    hello(t).events[0]["payload"].pop("id")


@keeps("initialize_comes_first")
def notification_of_the_stateless_era_precedes_the_handshake(t):
    t.notify("com.example/ready", {"_meta": {f"{META}protocolVersion": MODERN}}).open()


@breaks("initialize_names_a_version", says="20251125")
def version_as_a_number(t):
    welcome(hello(t, protocolVersion=20251125))


@breaks("initialize_introduces_client", says="no `clientInfo`")
def nameless_client(t):
    hello(t, clientInfo=ABSENT)


@breaks("initialize_result_introduces_server", says="an array for `capabilities`")
def empty_capabilities_as_an_array(t):
    welcome(hello(t), capabilities=[])


@breaks("client_waits_for_initialize_result")
def request_ahead_of_the_result(t):
    confirm(welcome(hello(t).request("tools/list")))


@silent("client_waits_for_initialize_result")
@silent("server_waits_for_initialized")
def pings_during_the_handshake(t):
    confirm(welcome(hello(t).request("ping")).server_request("ping"))


@keeps("client_waits_for_initialize_result", forced=True)
def request_after_a_refused_handshake_does_not_jump_it(t):
    hello(t).error(-32602, "Only 2024-11-05 is supported.").request("tools/list").error(-32600)
    confirm(welcome(hello(t))).call("tools/list", result=TOOLS)


@silent("client_waits_for_initialize_result", forced=True, also=["payload_is_a_message"])
def garbled_line_may_have_been_the_result(t):
    hello(t).server('{"jsonrpc": "2.0", "id": "hel', raw=True).request("tools/list")


@breaks("server_waits_for_initialized")
def server_asks_too_soon(t):
    confirm(welcome(hello(t)).server_request("roots/list"))


@breaks("server_waits_for_initialized")
def server_asks_before_it_is_greeted(t):
    t.server_request("roots/list").open()


@breaks("server_waits_for_initialized", http=True, revisions=STREAMABLE)
def server_asks_on_the_stream_of_the_handshake(t):
    hello(t).server_request("roots/list")
    welcome(t)


@breaks("client_sends_initialized")
def session_goes_on_unconfirmed(t):
    welcome(hello(t)).call("tools/list", result=TOOLS)


@breaks("client_sends_initialized")
def session_goes_on_with_pings_alone(t):
    welcome(hello(t)).call("ping").call("ping")


@keeps("client_sends_initialized")
def request_just_ahead_of_the_notification(t):
    confirm(welcome(hello(t)).call("tools/list", result=TOOLS))


@silent("client_sends_initialized")
def recording_stops_before_the_notification(t):
    welcome(hello(t)).request("tools/list")


@silent("client_sends_initialized")
def client_declines_the_version(t):
    welcome(hello(t, protocolVersion="2031-01-01")).close(by="client")


@breaks("client_sends_initialized")
def client_pings_and_leaves_unconfirmed(t):
    welcome(hello(t)).call("ping").close("client")


@silent("client_sends_initialized")
def tester_asks_before_confirming(t):
    welcome(hello(t)).request("tools/list", deliberate=True).result(TOOLS)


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
    welcome(hello(t)).call("tools/list", result=TOOLS).request("prompts/list")


@silent("client_sends_initialized")
def tester_asks_and_leaves_unconfirmed(t):
    welcome(hello(t)).request("tools/list", deliberate=True).result(TOOLS).close("client")


@breaks("server_answers_with_a_supported_version", says="no `protocolVersion`")
def result_with_no_version(t):
    welcome(hello(t), protocolVersion=ABSENT)


@breaks("server_answers_with_a_supported_version", forced=True, says="echoed")
def made_up_version_echoed(t):
    welcome(hello(t, deliberate=True, protocolVersion="1900-01-01"), protocolVersion="1900-01-01")


@breaks("server_answers_with_a_supported_version", forced=True, says="from 2024 on")
def version_from_before_the_protocol(t):
    welcome(hello(t), protocolVersion="1999-01-01")


@breaks("server_answers_with_a_supported_version", revisions=OLDER, says="2025-11-25")
def supported_version_turned_down(t):
    welcome(hello(t, protocolVersion="2025-11-25"), protocolVersion="2025-11-25")
    welcome(hello(t, protocolVersion="2025-11-25"))


@keeps("server_answers_with_a_supported_version", revisions=OLDER)
def another_server_is_older(t):
    welcome(hello(t, protocolVersion="2025-11-25"), protocolVersion="2025-11-25")
    welcome(hello(t, protocolVersion="2025-11-25"), serverInfo=INFO | {"name": "other"})


@keeps("server_answers_with_a_supported_version", forced=True)
def unknown_version_gets_a_counter_offer(t):
    welcome(hello(t, protocolVersion="2031-01-01"))


@breaks("server_answers_with_a_supported_version", says="not a string")
def version_in_the_result_as_a_number(t):
    welcome(hello(t), protocolVersion=20251125)


@silent("server_answers_with_a_supported_version", also=["response_has_result_object"])
def null_for_the_whole_result(t):
    edit(welcome(hello(t)), result=None)


@keeps("server_answers_with_a_supported_version", also=["initialize_names_a_version"])
@silent("server_offers_its_latest_version", also=["initialize_names_a_version"])
def array_of_versions_asks_for_none(t):
    welcome(hello(t, protocolVersion=[t.revision]))


@keeps("server_answers_with_a_supported_version", forced=True)
def draft_is_offered(t):
    welcome(hello(t), protocolVersion="DRAFT-2026-v1")


@breaks("server_answers_with_a_supported_version", forced=True, says="no protocol version")
def version_that_only_looks_like_a_date(t):
    welcome(hello(t), protocolVersion="2025-13-45")


@keeps("server_answers_with_a_supported_version", revisions=OLDER, also=["result_has_its_shape"])
def servers_without_a_name_are_not_taken_for_one(t):
    nameless = {"version": "1.0.0"}
    welcome(
        hello(t, protocolVersion=HANDSHAKE_REVISIONS[-1]),
        protocolVersion=HANDSHAKE_REVISIONS[-1],
        serverInfo=nameless,
    )
    welcome(hello(t, protocolVersion=HANDSHAKE_REVISIONS[-1]), serverInfo=nameless)


@breaks("server_offers_its_latest_version", revisions=OLDER)
def older_version_offered(t):
    welcome(hello(t, protocolVersion="2025-11-25"), protocolVersion="2025-11-25")
    welcome(hello(t, protocolVersion="2031-01-01"))


@breaks("server_offers_its_latest_version", revisions=["2025-11-25"], forced=True)
def older_version_offered_after_listing_a_newer(t):
    hello(t, protocolVersion="1.0").error(-32602, data={"supported": ["2025-11-25", "2024-11-05"]})
    welcome(hello(t, protocolVersion="2031-01-01"), protocolVersion="2024-11-05")


@keeps("server_offers_its_latest_version")
def newest_known_version_offered(t):
    welcome(hello(t))
    welcome(hello(t, protocolVersion="2031-01-01"))


@silent("server_offers_its_latest_version", revisions=OLDER)
def offer_with_nothing_to_hold_it_against(t):
    welcome(hello(t, protocolVersion="2025-11-25"))


@keeps("server_offers_its_latest_version", revisions=["2025-11-25"], forced=True)
def stateless_revision_cannot_be_offered_in_a_handshake(t):
    hello(t, protocolVersion="1.0").error(-32602, data={"supported": [MODERN, t.revision]})
    welcome(hello(t, protocolVersion="2031-01-01"))


@silent("server_offers_its_latest_version")
def version_is_agreed_as_asked(t):
    t.open()
