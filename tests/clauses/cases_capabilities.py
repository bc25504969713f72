from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, REVISIONS, STATELESS_REVISIONS
from tests.clauses.cases import breaks, keeps, silent

COMPLETE = {"ref": {"type": "ref/prompt", "name": "greet"}, "argument": {"name": "a", "value": ""}}
SAMPLE = {
    "messages": [{"role": "user", "content": {"type": "text", "text": "Hello"}}],
    "maxTokens": 10,
}
ELICIT = {"message": "Go on?", "requestedSchema": {"type": "object", "properties": {}}}
URI = {"uri": "file:///notes.txt"}
CALLER = {"client_calls_declared_capability": HANDSHAKE_REVISIONS}


def log(t):
    asking = {"_meta": {"io.modelcontextprotocol/logLevel": "info"}} if t.stateless else None
    t.request("tools/list", asking)
    t.server_notify("notifications/message", {"level": "info", "data": "Listing"})
    t.result({"tools": []})


def server_feature(capability, use, others=None, also=CALLER):
    check = f"{capability}_capability_declared"

    @breaks(check, also=also, says=f"did not declare the {capability} capability")
    def undeclared(t):
        use(t.open(server=others or {}))

    @keeps(check)
    def declared_with_no_options(t):
        use(t.open(server={capability: {}, **(others or {})}))

    @silent(check, revisions=STATELESS_REVISIONS)
    def never_discovered(t):
        use(t)


server_feature("tools", lambda t: t.call("tools/list", result={"tools": []}))
server_feature("resources", lambda t: t.call("resources/list", result={"resources": []}))
server_feature(
    "prompts",
    lambda t: t.call("prompts/list", result={"prompts": []}),
    also=["client_calls_declared_prompts"],
)
server_feature("logging", log, {"tools": {}}, also=())
server_feature(
    "completions",
    lambda t: t.call("completion/complete", COMPLETE, {"completion": {"values": []}}),
    {"prompts": {}},
)


def client_feature(capability, method, params):
    def ask(t):
        t.request("tools/call", {"name": "ask"}).server_request(method, params)

    @breaks(f"{capability}_capability_declared", revisions=HANDSHAKE_REVISIONS, says=method)
    def undeclared(t):
        ask(t.open(client={}))

    @keeps(f"{capability}_capability_declared", revisions=HANDSHAKE_REVISIONS)
    def declared(t):
        ask(t.open(client={capability: {}}))


client_feature("sampling", "sampling/createMessage", SAMPLE)
client_feature("roots", "roots/list", None)
client_feature("elicitation", "elicitation/create", ELICIT)


@breaks("client_calls_declared_capability", says="did not declare tools")
def only_the_caller_is_at_fault_when_the_server_refuses(t):
    t.open(server={}).request("tools/list").error(-32601)


@breaks("client_calls_declared_capability", says="resources.subscribe")
def subscribing_where_it_is_not_offered(t):
    t.open(server={"resources": {"subscribe": False}})
    t.request("resources/subscribe", URI).error(-32601)


@keeps("client_calls_declared_capability")
@keeps("subscribe_capability_declared", revisions=HANDSHAKE_REVISIONS)
def subscribing_where_it_is_offered(t):
    t.open().call("resources/subscribe", URI).server_notify("notifications/resources/updated", URI)


@silent("client_calls_declared_capability", revisions=["2024-11-05"])
def completion_before_it_had_a_capability(t):
    t.open(server={"prompts": {}})
    t.call("completion/complete", COMPLETE, {"completion": {"values": []}})


@breaks("client_calls_declared_prompts")
def listing_prompts_that_are_not_offered(t):
    t.open(server={"tools": {}}).request("prompts/list").error(-32601)


@keeps("client_calls_declared_prompts")
def listing_prompts_that_are_offered(t):
    t.open().call("prompts/list", result={"prompts": []})


@breaks("list_changed_capability_declared", revisions=HANDSHAKE_REVISIONS, says="tools.listChanged")
def tools_change_undeclared(t):
    t.open(server={"tools": {"listChanged": False}})
    t.server_notify("notifications/tools/list_changed")


@breaks("list_changed_capability_declared", revisions=HANDSHAKE_REVISIONS, says="roots.listChanged")
def roots_change_undeclared(t):
    t.open(client={}).notify("notifications/roots/list_changed")


@keeps("list_changed_capability_declared", revisions=HANDSHAKE_REVISIONS)
def changes_declared(t):
    t.open().notify("notifications/roots/list_changed")
    t.server_notify("notifications/prompts/list_changed")


@breaks("tools_capability_declared", revisions=HANDSHAKE_REVISIONS)
def a_change_with_no_capability_at_all_is_one_fault(t):
    t.open(server={}).server_notify("notifications/tools/list_changed")


@breaks("subscribe_capability_declared", revisions=HANDSHAKE_REVISIONS, also=CALLER)
def update_undeclared(t):
    t.open(server={"resources": {}}).call("resources/subscribe", URI)
    t.server_notify("notifications/resources/updated", URI)


@silent("tools_capability_declared", also=CALLER)
def undeclared_call_is_refused_with_a_tool_error(t):
    t.open(server={}).call("tools/call", {"name": "add"}, {"content": [], "isError": True})


@breaks("client_calls_declared_capability", revisions=REVISIONS[1:])
def completion_is_asked_of_a_server_without_it(t):
    t.open(server={"prompts": {}}).request("completion/complete", COMPLETE).error(-32601)


@keeps("client_calls_declared_capability")
def declared_tools_are_listed(t):
    t.open().call("tools/list", result={"tools": []})


@silent("sampling_capability_declared", http=True, revisions=HANDSHAKE_REVISIONS[2:])
@silent("roots_capability_declared", http=True, revisions=HANDSHAKE_REVISIONS[2:])
@silent("elicitation_capability_declared", http=True, revisions=HANDSHAKE_REVISIONS[2:])
@silent("subscribe_capability_declared", http=True, revisions=HANDSHAKE_REVISIONS[2:])
@silent("list_changed_capability_declared", http=True, revisions=HANDSHAKE_REVISIONS[2:])
@silent("client_calls_declared_prompts", http=True, revisions=HANDSHAKE_REVISIONS[2:])
def capabilities_were_declared_before_the_recording(t):
    t.open().start_recording()
    t.call("prompts/list", result={"prompts": []}).call("resources/subscribe", URI)
    t.request("tools/call", {"name": "ask"}).server_request("roots/list", id="s1")
    t.server_request("sampling/createMessage", SAMPLE, id="s2")
    t.server_request("elicitation/create", ELICIT, id="s3")
    t.server_notify("notifications/resources/updated", URI)
    t.server_notify("notifications/prompts/list_changed")
