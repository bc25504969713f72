from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, STATELESS_REVISIONS
from tests.clauses.asking import variants
from tests.clauses.cases import (
    NO_REVISION_SHOWN,
    OTHER_REVISION,
    REFUSES_THE_OPENING,
    breaks,
    keeps,
    silent,
)
from tests.clauses.cases_envelope import edit, lacking
from tests.clauses.cases_lifecycle import answer_initialize, send_initialize
from tests.traces import ABSENT, INFO, META

TOOLS = {"tools": []}
TRACE = "0af7651916cd43dd8448eb211c80319c-00f067aa0ba902b7-01"


def meta_cases(check, broken, kept):
    for expect, metas in ((breaks, broken), (keeps, kept)):
        for index, meta in enumerate(metas):

            def in_request(t, meta=meta):
                t.open().request("tools/list", {"_meta": meta})

            def in_result(t, meta=meta):
                t.open().call("tools/list", result=TOOLS | {"_meta": meta})

            for case in (in_request, in_result):
                case.__name__ += f"_{'broken' if expect is breaks else 'kept'}_{index}"
                expect(check)(case)


def keys(*names):
    return [{name: 1} for name in names]


meta_cases(
    "meta_key_prefix_is_valid",
    keys("1com.example/a", "com.example-/a", "com..example/a", "/a", "a/b/c", "my_app/a"),
    keys("x/a", "com.ex-ample2/"),
)
meta_cases(
    "meta_key_name_is_valid",
    keys("_private", "com.example/a-", "two words", "é", "a\n"),
    keys("a", "com.example/a_b.c-1", ""),
)
meta_cases(
    "meta_key_prefix_is_reverse_dns",
    keys("example.com/a", "api.example.org/a"),
    keys("com.example/a", "com.example.app/a", "de.dev/a", "ui/resourceUri"),
)


meta_cases("meta_key_prefix_is_reverse_dns", keys("shop.example.com/a"), keys("com.example.org/a"))


meta_cases("meta_key_prefix_is_reverse_dns", keys("example.dev/a"), keys("cloud.example.dev/a"))


@keeps("meta_key_prefix_is_reverse_dns", also=["meta_key_prefix_is_valid"])
def malformed_host_name_is_one_fault(t):
    t.open().request("tools/list", {"_meta": {"my_shop.com/a": 1, "com.example/a": 1}})


meta_cases(
    "trace_context_is_valid",
    [
        *({"traceparent": v} for v in (f"00-{TRACE}-x", f"ff-{TRACE}", f"00-{TRACE.upper()}", 7)),
        {"traceparent": f"00-{'0' * 32}-00f067aa0ba902b7-01"},
        {"tracestate": "Vendor=1"},
        {"baggage": "user=Ada Lovelace"},
        {"baggage": "user"},
    ],
    [
        {"traceparent": f"00-{TRACE}", "tracestate": "a=1, tenant@b=x y,"},
        {"traceparent": f"01-{TRACE}-more"},
        {"baggage": "user = Ada%20L;flag;ttl=1, empty="},
    ],
)


def states(count):
    return {"tracestate": ",".join(f"v{n}=1" for n in range(count))}


meta_cases(
    "trace_context_is_valid", [states(33), {"baggage": "a b=1"}], [states(32), {"baggage": ""}]
)


@breaks("meta_key_name_is_valid")
def key_on_a_content_block(t):
    block = {"type": "text", "text": "Done", "_meta": {"_private": 1}}
    t.open().call("tools/call", {"name": "run"}, {"content": [block]})


@breaks("meta_key_prefix_is_valid")
def key_on_a_tool(t):
    tool = {"name": "run", "inputSchema": {"type": "object"}, "_meta": {"a/b/c": 1}}
    t.open().call("tools/list", result={"tools": [tool]})


@breaks("meta_key_prefix_is_valid", says="more than one slash")
def path_for_a_key(t):
    t.open().request("tools/list", {"_meta": {"com.example/ui/theme": 1}})


@silent("meta_key_prefix_is_valid", revisions=HANDSHAKE_REVISIONS)
def key_without_a_prefix(t):
    block = {"type": "text", "text": "Hello", "_meta": {"private": 1}}
    t.open().call("tools/call", {"name": "greet", "_meta": {"a": 1}}, {"content": [block]})


@keeps("meta_key_name_is_valid")
def keys_in_the_users_data(t):
    data = {"_meta": {"_private": 1}}
    t.open().request("tools/call", {"name": "run", "arguments": data, "_meta": {"a": 1}})
    text = {"type": "text", "text": '{"_meta": {"_private": 1}}'}
    t.result({"content": [text], "structuredContent": data})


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


@silent("meta_key_name_is_valid", revisions=HANDSHAKE_REVISIONS)
def empty_meta(t):
    t.open().request("tools/list", {"_meta": {}})


@breaks("meta_key_name_is_valid", also=["result_answers_an_open_request"])
def odd_key_in_a_result_for_no_request(t):
    t.open().result(ODD, id=99)


@breaks("meta_key_name_is_valid", also=["result_has_its_shape"])
def odd_key_beside_a_list_that_is_none(t):
    t.open().call("tools/list", result={"tools": 0} | ODD)


def declare_extension(t, name, by):
    declared = {"extensions": {name: {}}}
    t.open(**{by: declared})


@breaks("extension_identifier_is_valid", says="no prefix")
def client_extension_with_no_prefix(t):
    declare_extension(t, "ui", "client")


@breaks("extension_identifier_is_valid", says="malformed name")
def server_extension_with_a_bad_name(t):
    declare_extension(t, "com.example/-ui", "server")


@keeps("extension_identifier_is_valid")
def extension_with_a_prefix(t):
    declare_extension(t, "com.example/ui", "server")


variants(breaks("extension_identifier_is_valid"), declare_extension, ("1com.example/a", "server"))


def lacking_capabilities(t, **members):
    meta = {f"{META}clientCapabilities": ABSENT}
    return t.open().request("tools/list", {"_meta": meta}, **members)


@breaks("request_has_required_meta", says="clientCapabilities")
def client_is_rightly_refused(t):
    lacking_capabilities(t).error(-32602)


@breaks("request_has_required_meta", says="protocolVersion and")
def no_meta_at_all(t):
    t.open().request("tools/list", {"_meta": ABSENT})


@silent("request_has_required_meta", forced=REFUSES_THE_OPENING)
@keeps("initialize_refusal_names_a_revision", forced=REFUSES_THE_OPENING)
def legacy_client_is_refused(t):
    t.stateless = False
    params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": INFO}
    t.request("initialize", params).error(-32601, f"This server speaks {t.revision}.")
    t.request("tools/list").error(-32600)


@keeps("request_has_required_meta")
@keeps("request_names_client")
@keeps("result_names_server")
@keeps("discovery_names_server")
@keeps("result_has_a_type")
def ordinary_call(t):
    t.open(client={}).call("tools/list", result=TOOLS)


@breaks("request_has_required_meta", says="lacks io.modelcontextprotocol/clientCapabilities.")
def only_what_is_missing_is_named(t):
    lacking_capabilities(t)


def after_a_refused_handshake(t, method, meta):
    t.stateless = False
    send_initialize(t).error(-32601, f"This server speaks {t.revision}.").request(
        method, {"_meta": meta}
    )


variants(
    breaks("request_has_required_meta", forced=REFUSES_THE_OPENING),
    after_a_refused_handshake,
    ("server/discover", ABSENT),
)
# With no version anywhere, the first stateless revision is assumed.
variants(
    breaks("request_has_required_meta", forced=True, revisions=STATELESS_REVISIONS[:1]),
    after_a_refused_handshake,
    ("tools/list", {f"{META}clientCapabilities": {}}),
)
variants(
    silent("request_names_client", forced=True),
    after_a_refused_handshake,
    ("tools/list", {"progressToken": 1}),
)


@breaks("request_has_required_meta", forced=True, also=["dual_era_client_probes_first"])
def version_alone_after_a_refused_handshake(t):
    after_a_refused_handshake(t, "tools/list", {f"{META}protocolVersion": t.revision})


@breaks("missing_meta_is_refused", says="a result")
def served_all_the_same(t):
    lacking_capabilities(t, deliberate=True).result(TOOLS)


@breaks("missing_meta_is_refused", says="error -32600")
def refused_with_another_code(t):
    lacking_capabilities(t, deliberate=True).error(-32600)


@silent("missing_meta_is_refused")
def server_of_both_eras_takes_it_for_legacy(t):
    found = {"supportedVersions": [t.revision, "2025-11-25"], "capabilities": {"tools": {}}}
    t.call("server/discover", result=found)
    t.request("tools/list", {"_meta": ABSENT}, deliberate=True).error(-32600, "Not initialized")


@keeps("missing_meta_is_refused", http=True)
@keeps("missing_meta_gets_status_400", http=True)
def refused_with_400(t):
    lacking_capabilities(t, deliberate=True).error(-32602, status=400)


@silent("missing_meta_is_refused")
def method_is_refused_before_its_metadata_is_read(t):
    lacking_capabilities(t, deliberate=True).error(-32601)


@silent("missing_meta_is_refused", http=True)
def gateway_refuses_before_the_metadata_is_read(t):
    lacking_capabilities(t, deliberate=True).error(-32603, status=503)


def versionless_is_served(t, older):
    versions = [t.revision, *older]
    t.call("server/discover", result={"supportedVersions": versions, "capabilities": {"tools": {}}})
    t.request("tools/list", {"_meta": {f"{META}protocolVersion": ABSENT}}, deliberate=True)
    t.result(TOOLS)


variants(breaks("missing_meta_is_refused"), versionless_is_served, [])
variants(silent("missing_meta_is_refused"), versionless_is_served, [HANDSHAKE_REVISIONS[-1]])


@silent("missing_meta_is_refused", also=["error_code_is_integer"])
def refused_with_a_code_that_is_text(t):
    lacking_capabilities(t, deliberate=True).error("-32602")


@breaks("missing_meta_is_refused")
def server_of_both_eras_serves_a_modern_request_without_capabilities(t):
    lacking_capabilities(t, deliberate=True).result(TOOLS)
    t.events[1]["payload"]["result"]["supportedVersions"] = [t.revision, HANDSHAKE_REVISIONS[-1]]


@breaks("missing_meta_gets_status_400", http=True, says="HTTP 200")
def refused_with_200(t):
    lacking_capabilities(t, deliberate=True).error(-32602)


@silent("missing_meta_gets_status_400", http=True)
def other_invalid_params_may_come_with_200(t):
    t.open().request("prompts/get", {"name": "unknown"}).error(-32602)


@silent("missing_meta_gets_status_400", http=True)
def status_of_the_refusal_was_not_recorded(t):
    lacking_capabilities(t, deliberate=True).error(-32602, status=ABSENT)


def needs_sampling(t, status):
    t.open(client={}).request("tools/call", {"name": "ask"})
    t.error(-32021, data={"requiredCapabilities": {"sampling": {}}}, status=status)


@breaks("missing_capability_gets_status_400", http=True)
def missing_capability_with_500(t):
    needs_sampling(t, 500)


@keeps("missing_capability_gets_status_400", http=True)
def missing_capability_with_400(t):
    needs_sampling(t, 400)


@breaks("request_names_client")
def nameless_client(t):
    t.open().request("tools/list", {"_meta": {f"{META}clientInfo": ABSENT}})


@silent("request_names_client", forced=NO_REVISION_SHOWN, also=["request_has_required_meta"])
def missing_metadata_is_one_fault(t):
    t.stateless = False
    t.request("tools/list", {"_meta": {"progressToken": 1}})


@breaks("result_names_server")
def nameless_result(t):
    t.open().call("tools/list", result=TOOLS | {"_meta": ABSENT})


@silent("result_names_server", also=["discovery_names_server"])
def nameless_server_is_reported_once(t):
    nameless_discovery(t)
    t.call("tools/list", result=TOOLS | {"_meta": ABSENT})


@keeps("result_names_server", also=["discovery_names_server"])
def only_the_discovery_is_nameless(t):
    nameless_discovery(t)
    t.call("tools/list", result=TOOLS)


@silent("result_names_server", also=["response_has_result_object"])
def null_result_names_nobody(t):
    edit(t.open().call("tools/list", result=TOOLS), result=None)


@silent("discovery_names_server", also=["result_has_its_shape"])
def discovery_with_text_for_its_meta(t):
    t.open().events[-1]["payload"]["result"]["_meta"] = "example"


@breaks("discovery_names_server")
def nameless_discovery(t):
    del t.open().events[-1]["payload"]["result"]["_meta"]


@breaks("result_has_a_type", says="no `resultType`")
def result_with_no_type(t):
    del t.open().call("tools/list", result=TOOLS).events[-1]["payload"]["result"]["resultType"]


@breaks("result_has_a_type", says='"done"')
def type_of_no_extension(t):
    t.open().call("tools/call", {"name": "run"}, {"resultType": "done", "content": []})


@keeps("result_has_a_type")
def type_of_an_extension(t):
    declared = {"tools": {}, "extensions": {"com.example/later": {}}}
    t.open(declared, {"extensions": declared["extensions"]})
    t.call("tools/call", {"name": "run"}, {"resultType": "later"})


@breaks("result_has_a_type", says="not a string")
def result_type_as_a_number(t):
    t.open().call("tools/call", {"name": "add"}, {"content": [], "resultType": 1})


@silent("result_has_a_type", forced=OTHER_REVISION)
@silent("result_names_server", forced=OTHER_REVISION)
def server_of_both_eras_welcomes_an_older_client(t):
    t.stateless = False
    answer_initialize(
        send_initialize(t, protocolVersion=HANDSHAKE_REVISIONS[-1]),
        protocolVersion=HANDSHAKE_REVISIONS[-1],
    )


@silent("result_has_a_type", forced=NO_REVISION_SHOWN)
def type_of_an_extension_that_an_unseen_request_may_have_declared(t):
    lacking(t.result({"resultType": "later"}, id=99), "events")


@silent("result_has_a_type", forced=True, also=["request_has_its_shape"])
def type_of_an_extension_for_unreadable_capabilities(t):
    t.request("tools/call", {"name": "run", "_meta": {f"{META}clientCapabilities": []}})
    t.result({"resultType": "later"})


@keeps("result_has_a_type", forced=True)
def only_result_has_the_type_of_an_extension(t):
    t.client_capabilities = {"extensions": {"com.example/later": {}}}
    t.call("tools/call", {"name": "run"}, {"resultType": "later"})


@silent("meta_key_prefix_is_reverse_dns", revisions=HANDSHAKE_REVISIONS)
def key_has_no_prefix(t):
    t.open().request("tools/list", {"_meta": {"example.com": 1}})


@silent("trace_context_is_valid")
def trace_context_under_a_prefix_is_the_vendors_own(t):
    t.open().request("tools/list", {"_meta": {"com.example/traceparent": "?"}})


@silent("extension_identifier_is_valid")
def experimental_capability_is_no_extension(t):
    t.open({"experimental": {"ui": {}}}, {"experimental": {"ui": {}}})


@silent("missing_capability_gets_status_400", http=True)
def status_for_a_missing_capability_was_not_recorded(t):
    needs_sampling(t, 200)
    del t.events[-2]
