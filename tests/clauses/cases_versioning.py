from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS
from tests.clauses.asking import variants
from tests.clauses.cases import REFUSES_THE_OPENING, UNKNOWN_REVISION, breaks, keeps, silent
from tests.clauses.cases_envelope import TOOLS, edit
from tests.clauses.cases_lifecycle import send_initialize
from tests.traces import ABSENT, INFO, META, present

OLD = "1900-01-01"


def ask_in(t, version, **members):
    meta = {"_meta": {f"{META}protocolVersion": version}}
    return t.request("tools/list", meta, headers={"mcp-protocol-version": version}, **members)


def refuse(t, status=400, **changes):
    data = present({"requested": OLD, "supported": [t.revision]} | changes)
    return ask_in(t, OLD).error(-32022, "Unsupported version", data, status=status)


@keeps("unsupported_version_is_refused")
@keeps("unsupported_version_is_refused", http=True)
@keeps("unsupported_version_error_lists_versions")
@keeps("unsupported_version_error_lists_versions", http=True)
@keeps("unsupported_version_gets_status_400", http=True)
@keeps("client_picks_a_listed_version")
def refusal_and_retry(t):
    ask_in(refuse(t), t.revision).result({"tools": []})


@breaks("unsupported_version_gets_status_400", http=True)
def refusal_with_200(t):
    refuse(t, status=200)


@breaks("unsupported_version_error_lists_versions", says="is missing")
@breaks("unsupported_version_error_lists_versions", http=True)
def refusal_with_no_list(t):
    refuse(t.open(), supported=ABSENT)


@breaks("unsupported_version_error_lists_versions", says="is []")
@silent("client_picks_a_listed_version", also=["unsupported_version_error_lists_versions"])
def an_empty_list_binds_the_client_to_nothing(t):
    ask_in(refuse(t.open(), supported=[]), "2031-01-01")


@breaks("unsupported_version_error_lists_versions")
def versions_as_numbers(t):
    refuse(t.open(), supported=[20260728])


@breaks("unsupported_version_is_refused", says="a result")
@breaks("unsupported_version_is_refused", http=True)
def unlisted_version_served(t):
    ask_in(t.open(), "2031-01-01").result({"tools": []})


@breaks("unsupported_version_is_refused", says="error -32602")
def refused_in_the_legacy_way(t):
    ask_in(t.open(), OLD, deliberate=True).error(-32602)


@breaks("unsupported_version_is_refused", forced=UNKNOWN_REVISION)
def version_that_is_no_date_served(t):
    ask_in(t, "latest").result({"tools": []})


@breaks("unsupported_version_is_refused", says="error -32602")
def call_refused_for_its_version_in_the_legacy_way(t):
    meta = {f"{META}protocolVersion": "2031-01-01"}
    t.open().request("tools/call", {"name": "greet", "_meta": meta})
    t.error(-32602, "Unsupported protocol version")


@silent("unsupported_version_is_refused", forced=UNKNOWN_REVISION)
def later_version_that_the_server_may_have(t):
    ask_in(t, "2031-01-01").result({"tools": []})


@breaks("client_picks_a_listed_version")
@breaks("client_picks_a_listed_version", http=True)
def retry_with_an_unlisted_version(t):
    ask_in(refuse(t), "2031-01-01")


@breaks("client_picks_a_listed_version", says='declares version "{revision}"')
def the_newest_list_holds(t):
    ask_in(refuse(t, supported=[t.revision, "2031-01-01"]), t.revision)
    t.error(-32022, data={"supported": ["2031-01-01"], "requested": t.revision})
    ask_in(t, t.revision)


@breaks("client_picks_a_listed_version", also=["unsupported_version_error_lists_versions"])
def an_empty_list_does_not_lift_an_earlier_one(t):
    ask_in(refuse(t), t.revision).error(-32022, data={"supported": [], "requested": t.revision})
    ask_in(t, "2031-01-01")


@silent("client_picks_a_listed_version", http=True)
def another_client_has_not_seen_the_list(t):
    ask_in(refuse(t), "2031-01-01")
    t.events[-1]["payload"]["params"]["_meta"][f"{META}clientInfo"] = INFO | {"name": "other"}


@breaks("client_picks_a_listed_version")
def only_client_ignores_the_list_under_another_name(t):
    ask_in(refuse(t), "2031-01-01")
    t.events[-1]["payload"]["params"]["_meta"][f"{META}clientInfo"] = {"name": "b", "version": "1"}


@silent("client_picks_a_listed_version", also=["request_has_required_meta"])
def retry_names_no_version(t):
    ask_in(refuse(t), ABSENT)


@breaks("client_picks_a_listed_version", http=True)
def nameless_retry_with_an_unlisted_version(t):
    ask_in(refuse(t), "2031-01-01")
    del t.events[-1]["payload"]["params"]["_meta"][f"{META}clientInfo"]


def initialize(t):
    params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": INFO}
    return t.request("initialize", params | {"_meta": ABSENT})


@breaks("initialize_refusal_names_a_revision", forced=REFUSES_THE_OPENING)
def refusal_with_no_real_date(t):
    initialize(t).error(-32601, "Method not found (build 2026-13-45)")


@silent("initialize_refusal_names_a_revision")
@silent("initialize_refusal_names_a_revision", http=True)
def initialize_as_a_stateless_request_to_a_server_of_both_eras(t):
    t.open().events[-1]["payload"]["result"]["supportedVersions"] = [t.revision, "2025-11-25"]
    t.request("initialize").error(-32601, "Method not found", status=404)


@breaks("initialize_refusal_names_a_revision")
def initialize_as_a_stateless_request(t):
    t.open().request("initialize").error(-32601, "Method not found")


@breaks("initialize_refusal_names_a_revision", forced=REFUSES_THE_OPENING, http=True)
def refusal_under_405(t):
    initialize(t).error(-32601, "Method not found", status=405)
    t.events[0]["headers"] = {"accept": "application/json, text/event-stream"}


@keeps("initialize_refusal_names_a_revision", forced=REFUSES_THE_OPENING)
def revision_deep_in_the_data(t):
    initialize(t).error(-32601, data={"hints": [{"use": f"v{t.revision}"}]})


def handshake_gets_status(t, status):
    t.stateless = False
    send_initialize(t, protocolVersion=HANDSHAKE_REVISIONS[-1]).error(-32603, status=status)


variants(
    silent("initialize_refusal_names_a_revision", http=True, forced=REFUSES_THE_OPENING),
    handshake_gets_status,
    403,
    429,
    503,
)
variants(
    breaks("initialize_refusal_names_a_revision", http=True, forced=REFUSES_THE_OPENING),
    handshake_gets_status,
    500,
)


@breaks("initialize_refusal_names_a_revision", forced=True)
def server_of_both_eras_refuses_an_older_client(t):
    t.open().events[-1]["payload"]["result"]["supportedVersions"] = [
        t.revision,
        HANDSHAKE_REVISIONS[-1],
    ]
    initialize(t).error(-32601, "Method not found")


@breaks("discovery_is_implemented", forced=REFUSES_THE_OPENING)
@breaks("discovery_is_implemented", forced=REFUSES_THE_OPENING, http=True)
def discovery_unknown(t):
    t.request("server/discover").error(-32601, status=404)


@breaks("discovery_is_implemented", forced=REFUSES_THE_OPENING)
def discovery_needs_a_handshake(t):
    t.request("server/discover").error(-32600, "Not initialized")


@breaks(
    "discovery_is_implemented",
    forced=REFUSES_THE_OPENING,
    says='a valid server/discover request with error -32602: "No clientInfo"',
)
def discovery_needs_an_optional_member(t):
    t.request("server/discover").error(-32602, "No clientInfo")


@silent("discovery_is_implemented")
def a_server_that_refuses_discovery_may_be_legacy(t):
    t.request("server/discover").error(-32601)


@keeps("discovery_is_implemented")
@keeps("dual_era_client_probes_first")
def discovery(t):
    t.open()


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
    breaks("discovery_is_implemented", forced=REFUSES_THE_OPENING),
    discovery_gets,
    (-32601, {"params": {"odd": 1}}),
)


@keeps("discovery_is_implemented")
def second_discovery_is_refused(t):
    discovery_gets(t.open(), -32602, {})


def bare_discovery(t):
    return t.request("server/discover", {"_meta": {f"{META}clientInfo": ABSENT}})


@breaks("discovery_is_implemented", says="which is optional")
def discovery_is_refused_only_without_a_name(t):
    bare_discovery(t.open()).error(-32602)


@breaks(
    "discovery_is_implemented",
    forced=REFUSES_THE_OPENING,
    says="a valid server/discover request with error -32602.",
)
def first_discovery_is_bare_and_refused_without_a_word(t):
    bare_discovery(t).error(-32602, "")


@keeps("discovery_is_implemented")
def bare_discovery_meets_an_internal_error(t):
    bare_discovery(t.open()).error(-32603)


def faulty_discovery_is_refused(t, meta, envelope):
    bare = {f"{META}clientInfo": ABSENT} | meta
    edit(t.open().request("server/discover", {"_meta": bare}, deliberate=True), **envelope)
    t.error(-32602)


variants(
    keeps("discovery_is_implemented", also=["unsupported_version_is_refused"]),
    faulty_discovery_is_refused,
    ({f"{META}protocolVersion": OLD}, {}),
)
variants(
    keeps("discovery_is_implemented"),
    faulty_discovery_is_refused,
    ({}, {"jsonrpc": "1.0"}),
    ({f"{META}clientCapabilities": []}, {}),
)


@breaks("discovery_is_implemented", forced=REFUSES_THE_OPENING, http=True, says="a valid")
def posted_discovery_needs_a_handshake(t):
    t.request("server/discover").error(-32600, "Not initialized", status=400)


@silent("discovery_is_implemented", forced=True, http=True)
def gateway_refuses_the_discovery(t):
    t.request("server/discover").error(-32600, "Too many requests", status=429)


@breaks("dual_era_client_probes_first")
@breaks("dual_era_client_probes_first", forced=True)
def fallback_with_no_probe(t):
    initialize(t.request("tools/list").error(-32601))


@silent("dual_era_client_probes_first")
def a_modern_client_need_not_probe(t):
    t.call("tools/list", result={"tools": []})


@breaks("dual_era_client_probes_first", forced=True, says='"initialize"')
def handshake_first_and_stateless_requests_after(t):
    initialize(t).error(-32601, f"This server speaks {t.revision}.").call(
        "tools/list", result=TOOLS
    )


@silent("dual_era_client_probes_first", forced=True)
def tester_knocks_with_a_handshake(t):
    t.call("tools/list", result=TOOLS).request("initialize", deliberate=True)


@breaks("unsupported_version_is_refused", forced=UNKNOWN_REVISION, says="2099-01-01")
def placeholder_date_is_served(t):
    ask_in(t, "2099-01-01").result({"tools": []})


@breaks("unsupported_version_is_refused", forced=UNKNOWN_REVISION)
def version_older_than_the_protocol_is_served(t):
    ask_in(t, OLD).result(TOOLS)


def old_version_gets(t, code, status):
    ask_in(t.open(), OLD, deliberate=True).error(code, status=status)


variants(silent("unsupported_version_is_refused"), old_version_gets, (-32601, 200))
variants(silent("unsupported_version_is_refused", http=True), old_version_gets, (-32603, 503))


@silent("unsupported_version_is_refused")
def old_version_is_refused_for_its_parameters(t):
    params = {"cursor": "odd", "_meta": {f"{META}protocolVersion": OLD}}
    t.open().request("tools/list", params, deliberate=True).error(-32602)


@breaks("unsupported_version_is_refused", forced=UNKNOWN_REVISION, says="does not implement")
def plausible_version_that_the_tester_made_up_is_served(t):
    ask_in(t, "2031-01-01", deliberate=True).result(TOOLS)


@silent("unsupported_version_is_refused", forced=True)
def real_version_in_a_request_with_some_other_deliberate_fault(t):
    ask_in(t, t.revision, deliberate=True).result(TOOLS)


@silent("unsupported_version_is_refused")
def discovery_is_answered_in_any_version(t):
    found = {"supportedVersions": [t.revision], "capabilities": {}}
    t.open().call("server/discover", {"_meta": {f"{META}protocolVersion": "2031-01-01"}}, found)


@silent("unsupported_version_is_refused")
def old_version_is_refused_for_its_missing_capabilities(t):
    meta = {f"{META}protocolVersion": OLD, f"{META}clientCapabilities": ABSENT}
    t.open().request("tools/list", {"_meta": meta}, deliberate=True).error(-32602)


@silent("unsupported_version_is_refused")
def old_version_is_refused_for_its_envelope(t):
    edit(ask_in(t.open(), OLD, deliberate=True), jsonrpc="1.0")
    t.error(-32600)


@silent("unsupported_version_gets_status_400", http=True)
def status_of_the_refusal_was_not_recorded(t):
    del refuse(t, status=200).events[-2]


@silent("unsupported_version_error_lists_versions")
def another_error_lists_no_versions(t):
    ask_in(t, t.revision).error(-32603, "Unsupported database version")


NO_HANDSHAKE = "request_needs_no_handshake"


def request_is_refused_with(t, method, code, text):
    t.open().request(method, {"name": "add"}).error(code, text)


variants(
    breaks(NO_HANDSHAKE, says="for want of a handshake"),
    request_is_refused_with,
    ("tools/list", -32600, "Received request before initialization was complete"),
    ("tools/call", -32600, "Bad Request: Server not initialized"),
)
variants(
    silent(NO_HANDSHAKE),
    request_is_refused_with,
    ("tools/list", -32603, "Server not initialized"),
    ("tools/call", -32602, "Missing session ID"),
    ("tools/list", -32600, "The index is not initialized"),
)


@keeps(NO_HANDSHAKE)
def list_is_served_with_nothing_before_it(t):
    t.call("tools/list", result={"tools": []})


@breaks("initialize_refusal_names_a_revision", forced=REFUSES_THE_OPENING)
def refusal_only_repeats_the_refused_version(t):
    params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": INFO}
    t.request("initialize", params | {"_meta": ABSENT})
    t.error(-32602, "Unsupported protocol version 2025-11-25")


NEEDS_EXTENSION = "task_needs_its_extension"
TASK = {
    "taskId": "4b0e7d1c-52aa-4f39-9c60-1e8d7a35b2f4",
    "status": "working",
    "createdAt": "2026-09-01T10:00:00Z",
    "lastUpdatedAt": "2026-09-01T10:00:00Z",
    "ttlMs": 60000,
}


def call_becomes_a_task(t, declared):
    t.open({"tools": {}, "extensions": {f"{META}tasks": {}}}, {"extensions": declared})
    t.call("tools/call", {"name": "add"}, TASK | {"resultType": "task"})


variants(breaks(NEEDS_EXTENSION, says="a task"), call_becomes_a_task, {}, {"com.example/a": {}})
variants(keeps(NEEDS_EXTENSION), call_becomes_a_task, {f"{META}tasks": {}})


@silent(NEEDS_EXTENSION)
def tool_has_a_task_id_of_its_own(t):
    t.open().call("tools/call", {"name": "add"}, {"content": [], "taskId": "7"})
